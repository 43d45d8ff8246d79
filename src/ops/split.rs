//! `split`: sends each row one of two ways.

use super::{Body, Builder, Category, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Result, Value};
use crate::expr::Expr;

pub static SPLIT: Operator = Operator {
    icon: Some("ARROWS_SPLIT"),
    help: "Sends the rows for which a condition is true to `ID.yes`, and all others to `ID.no`.",
    outputs: &["yes", "no"],
    settings: &[Setting::new("where", "Yes where", Kind::Condition, "The condition. Null goes to `no`.").required()],
    ..Operator::new("split", "Split", Category::Rows, Body::General(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut inputs: Vec<Relation>) -> Result<Vec<Relation>> {
    let mut yes = inputs.remove(0);
    let condition = Expr::all(settings.read("where", |text| builder.scope(&yes).bind_conditions(text))?);
    let [truth, falsehood] = [true, false].map(|value| Expr::constant(Value::Bool(value)));
    // One column for both ways, so that the condition's warnings count each row once.
    let holds = Expr::field(&builder.compute(&mut yes, "#holds", Expr::case(vec![(condition, truth)], falsehood)));
    let mut no = yes.clone();
    builder.filter(&mut yes, [holds.clone()]);
    builder.filter(&mut no, [holds.negated()]);
    Ok(vec![yes, no])
}
