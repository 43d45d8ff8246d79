//! `concat`: puts inputs end to end.

use super::{Body, Builder, Category, Inputs, Kind, Operator, Relation, Setting, Settings};
use crate::data::Result;

pub static CONCAT: Operator = Operator {
    icon: Some("ROWS_PLUS_BOTTOM"),
    help: "Gives the rows of each input in turn. Columns are matched by name: one that an input lacks is null there, \
           and one whose types differ is text.",
    inputs: Inputs::Many,
    settings: &[Setting::new(
        "convert",
        "Convert text",
        Kind::Flag,
        "Whether text that holds numbers or times is read as those, where another input has them in that column.",
    )
    .or("false")
    .advanced()],
    ..Operator::new("concat", "Concatenate", Category::Combine, Body::General(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, inputs: Vec<Relation>) -> Result<Vec<Relation>> {
    Ok(vec![builder.union_typed(inputs, settings.flag("convert"))?])
}
