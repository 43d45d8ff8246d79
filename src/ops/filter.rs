//! `filter`: keeps the rows that meet a condition.

use super::{Body, Builder, Category, Kind, Operator, Relation, Setting, Settings};
use crate::data::Result;

pub static FILTER: Operator = Operator {
    icon: Some("FUNNEL"),
    help: "Keeps the rows for which a condition is true. A row for which it is null is dropped.",
    settings: &[
        Setting::new("where", "Keep rows where", Kind::Condition, "The condition, such as `status = 200`.").required()
    ],
    ..Operator::new("filter", "Filter", Category::Rows, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let conditions = settings.read_tree("where", |text, ast| builder.scope(&rows).bind_conjuncts(text, ast))?;
    builder.filter(&mut rows, conditions);
    Ok(rows)
}
