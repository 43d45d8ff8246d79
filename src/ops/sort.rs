//! `sort`: says what order the rows are in. They are moved only where something depends on it.

use super::{Body, Builder, Category, Kind, Operator, Relation, Setting, Settings};
use crate::data::Result;
use crate::expr::Expr;
use crate::expr::syntax::Term;

pub static SORT: Operator = Operator {
    icon: Some("SORT_ASCENDING"),
    help: "Orders the rows. Nulls come last, rows that tie keep their order, and text that holds numbers sorts as numbers.",
    settings: &[Setting::new("by", "Sort by", Kind::List(&Kind::SortKey), "Each is `EXPR [DESC]`.").required()],
    ..Operator::new("sort", "Sort", Category::Rows, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let mut keys =
        settings.each_term("by", Term::parse_sort_key, |text, key| builder.scope(&rows).bind_sort_key(text, key))?;
    keys.push(Expr::field(&rows.order));
    builder.reorder(&mut rows, keys);
    Ok(rows)
}
