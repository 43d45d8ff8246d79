//! `pivot`: a wide table, with a column for each value of a key.

use std::collections::HashSet;
use std::sync::Arc;

use super::project::claim_name;
use super::{Body, Builder, Category, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Error, Field, Result, Value};
use crate::expr::Expr;
use crate::expr::syntax::Comparison;
use crate::monoid::{End, Pick};

pub static PIVOT: Operator = Operator {
    icon: Some("TABLE"),
    help: "Gives a row for each key, and a column for each value of another, up to 1,000 of them. \
           Where there was no row, the cell is null.",
    settings: &[
        Setting::new("rows", "Rows", Kind::List(&Kind::Column), "The keys of the rows, each `EXPR [AS NAME]`."),
        Setting::new("columns", "Columns", Kind::Expression, "The key whose values name the columns.").required(),
        Setting::new("value", "Value", Kind::Measure, "What fills the cells, such as `sum(amount)`.").or("count(*)"),
    ],
    ..Operator::new("pivot", "Pivot", Category::Summarise, Body::Map(expand))
};

const MOST_COLUMNS: usize = 1000;

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let mut names = HashSet::new();
    let keys = settings.each("rows", |text| {
        let (name, value) = builder.scope(&rows).bind_named(text)?;
        claim_name(&mut names, &name)?;
        Ok(builder.compute(&mut rows, &name, value))
    })?;
    let heading = settings.read("columns", |text| builder.scope(&rows).bind_named(text))?.1;
    let heading = builder.compute(&mut rows, "#heading", heading);
    let both = [&keys[..], std::slice::from_ref(&heading)].concat();
    let measure = settings.read("value", |text| builder.measure(&rows, &both, text))?;
    let headings = headings(builder, rows.clone(), &heading).map_err(|error| error.in_setting("columns"))?;

    let mut cells = builder.combine(rows, &both, measure.calls);
    let value = builder.compute(&mut cells, "#value", measure.value);
    let mut calls = Vec::new();
    let mut columns = Vec::new();
    for own in headings.iter().flatten() {
        let (mut name, is_own) = match own {
            Value::Null => ("null".into(), Expr::field(&heading).absent()),
            _ => {
                let is_own = Expr::field(&heading).compare(Comparison::Equal, Expr::constant(own.clone()));
                (own.to_text(&builder.env().zone), is_own)
            }
        };
        while name.is_empty() || claim_name(&mut names, &name).is_err() {
            name.push('_');
        }
        // One row at most has a value, so any key picks it.
        let args = vec![Expr::field(&value).only_where(is_own), Expr::joined_keys(Vec::new())];
        let (call, column) = builder.call(&name, Arc::new(Pick::present(End::Least, value.ty)), args);
        calls.push(call);
        columns.push(Field { reading: value.reading, ..column });
    }
    let mut wide = builder.combine(cells, &keys, calls);
    wide.schema.fields.extend(columns);
    if headings.is_none() {
        // Until the data is read, later cells may name any column.
        wide.schema.open.push(Arc::default());
    }
    Ok(wide)
}

/// The key's values in order, or `None` if the data may not be read yet.
fn headings(builder: &mut Builder, rows: Relation, heading: &Field) -> Result<Option<Vec<Value>>> {
    let distinct = builder.combine(rows, std::slice::from_ref(heading), Vec::new());
    let Some(rows) = builder.evaluate(distinct, MOST_COLUMNS + 1)? else { return Ok(None) };
    if rows.len() > MOST_COLUMNS {
        return Err(Error::run(format!("the pivot would have more than {MOST_COLUMNS} columns"))
            .with_help("filter first, or exchange `rows` and `columns`"));
    }
    Ok(Some(rows.iter().map(|row| row[0].clone()).collect()))
}
