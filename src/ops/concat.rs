//! `concat`: puts inputs end to end.

use super::{Body, Builder, Category, Inputs, Operator, Relation, Settings};
use crate::data::Result;

pub static CONCAT: Operator = Operator {
    icon: Some("ROWS_PLUS_BOTTOM"),
    help: "Gives the rows of each input in turn. Columns are matched by name: one that an input lacks is null there, \
           and one whose types differ is text.",
    inputs: Inputs::Many,
    ..Operator::new("concat", "Concatenate", Category::Combine, Body::General(expand))
};

fn expand(builder: &mut Builder, _: &Settings, inputs: Vec<Relation>) -> Result<Vec<Relation>> {
    Ok(vec![builder.union(inputs)?])
}
