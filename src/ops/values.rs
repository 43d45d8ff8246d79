//! `values`: a small table that is typed in. SQL's `VALUES` lowers to it.

use std::collections::HashSet;
use std::sync::Arc;

use super::project::claim_name;
use super::{Body, Builder, Category, Inputs, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Batch, Error, Result, Schema, Tally, Type, Value};
use crate::expr::syntax::Term;
use crate::expr::{Expr, Scope};
use crate::steps::{Constants, Step};

pub static VALUES: Operator = Operator {
    help: "Gives the rows that are typed into it, such as a list of prices to join.",
    inputs: Inputs::None,
    settings: &[
        Setting::new("columns", "Columns", Kind::List(&Kind::Text), "The names of the columns.").required(),
        Setting::new("rows", "Rows", Kind::List(&Kind::Text), "Each row's values, such as `'pro', 9`.").required(),
    ],
    ..Operator::new("values", "Typed-in table", Category::Source, Body::General(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, _: Vec<Relation>) -> Result<Vec<Relation>> {
    let mut taken = HashSet::new();
    let names = settings.each("columns", |name| claim_name(&mut taken, name).map(|()| name.to_string()))?;
    let rows = settings.each_term("rows", Term::parse_row, |text, term| {
        let row = term.ast.children.clone();
        if row.len() != names.len() {
            let message = format!("this row has {} values, but there are {} columns", row.len(), names.len());
            return Err(Error::usage(message).at(text, term.ast.span.clone()));
        }
        Ok((text, row))
    })?;
    let scope = Scope { schema: &Schema::default(), env: builder.env() };
    let mut columns = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let written = rows.iter().map(|(text, row)| (*text, &row[index]));
        let values = scope.bind_alike(&Vec::from_iter(written)).map_err(|error| error.in_setting("rows"))?;
        let constant = |value: &Expr| Ok(value.evaluate(&Batch::new(1), &mut Tally::default())?.value(0));
        columns.push((builder.column(name, values[0].ty), values.iter().map(constant).collect::<Result<_>>()?));
    }
    let schema = Schema::closed(columns.iter().map(|(field, _)| field.clone()).collect());
    let number = builder.column("#number", Type::Number);
    let order = Expr::joined_keys(vec![Expr::field(&number)]);
    columns.push((number, (0..rows.len() as i64).map(Value::int).collect()));
    Ok(vec![builder.start(Step::Transform(Arc::new(Constants(columns))), Vec::new(), schema, order)])
}
