//! `write`: saves its input as a file.

use std::sync::Arc;

use super::{Body, Builder, Category, Kind, Operator, Relation, Setting, Settings};
use crate::data::Result;
use crate::store::export::Export;

pub static WRITE: Operator = Operator {
    help: "Saves its input. The file is replaced whole or not at all.",
    settings: &[
        Setting::new("path", "File", Kind::OutputPath, "Where to write, relative to the notebook.").required(),
        Setting::new("verbatim", "Verbatim", Kind::Flag, "Leave text that a spreadsheet would run as it is.")
            .advanced(),
    ],
    is_sink: true,
    ..Operator::new("write", "Write", Category::Output, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, rows: Relation) -> Result<Relation> {
    let export = Export {
        path: builder.around.folder.join(settings.text("path")),
        fields: rows.schema.every_listed(),
        zone: builder.env().zone.clone(),
        verbatim: builder.around.verbatim || settings.flag("verbatim"),
    };
    let mut ordered = rows.clone();
    builder.put_in_order(&mut ordered, None);
    builder.output(&ordered, export.fields.clone(), Some(Arc::new(export)));
    Ok(rows)
}
