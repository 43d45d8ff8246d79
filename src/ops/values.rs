//! `values`: a small table that is typed in. SQL's `VALUES` lowers to it.

use std::collections::HashSet;
use std::sync::Arc;

use super::project::claim_name;
use super::{Body, Builder, Category, Inputs, Kind, Operator, Relation, Setting, Settings};
use crate::data::{BATCH_ROWS, Batch, Column, Error, Field, Name, Result, Schema, Tally, Type, Value};
use crate::expr::syntax::Term;
use crate::expr::{Expr, Scope};
use crate::steps::{Downstream, Step, Transform, Worker};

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

#[derive(Debug, Hash)]
struct Constants(Vec<(Field, Vec<Value>)>);

impl Transform for Constants {
    fn reads(&self) -> Vec<Name> {
        Vec::new()
    }

    fn makes(&self) -> Vec<Name> {
        self.0.iter().map(|(field, _)| field.column.clone()).collect()
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(self)
    }
}

impl Worker for &Constants {
    fn push(&mut self, _: Batch, _: &mut dyn Downstream) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let count = self.0[0].1.len();
        (0..count).step_by(BATCH_ROWS).try_for_each(|start| {
            let rows = start..count.min(start + BATCH_ROWS);
            let columns = self.0.iter().map(|(field, values)| Column::from_values(field.ty, &values[rows.clone()]));
            out.emit(Batch::from_columns(rows.len(), self.makes().into_iter().zip(columns)))
        })
    }
}
