//! `take`: the first rows.

use super::{Body, Builder, Category, Filtering, Kind, Operator, Relation, Setting, Settings};
use crate::data::Result;

pub static TAKE: Operator = Operator {
    icon: Some("SCISSORS"),
    help: "Keeps the first rows. After `sort` it is a top-N that never sorts the rest; after `read` it stops reading early.",
    settings: &[Setting::new("rows", "Rows", Kind::Count, "How many rows to keep.").or("10")],
    filtering: |_| Filtering::Before,
    ..Operator::new("take", "Take", Category::Rows, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    builder.put_in_order(&mut rows, settings.number("rows"));
    Ok(rows)
}
