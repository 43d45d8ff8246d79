//! A look-up's right side, reduced to one row for each key before any way of joining sees it.

use std::collections::HashMap;
use std::sync::Arc;

use super::JoinRules;
use crate::data::{Column, Error, Field, Name, Result, Tally};
use crate::expr::{Expr, Kernel};
use crate::monoid::{End, Pick};
use crate::ops::{Builder, Relation, Settings};

pub fn has_condition(settings: &Settings) -> Error {
    let error = Error::usage("a look-up matches on its keys alone");
    let help = "filter its right input first, or choose the kind `left` with `any` or `nearest` matches";
    error.with_help(help).in_setting(if settings.optional("where").is_some() { "where" } else { "matches" })
}

/// The first row of each key, and the key. Each column has aggregates of its own, so one that nothing reads costs
/// nothing and is not warned of.
pub fn first_of_each_key(builder: &mut Builder, rules: &JoinRules, mut rows: Relation, key: Expr) -> (Relation, Expr) {
    let key = builder.compute(&mut rows, "#key", key);
    builder.filter(&mut rows, [Expr::field(&key).present()]);
    let mut schema = rows.schema.clone();
    let mut calls = Vec::new();
    let mut values: Vec<(&Field, Expr)> = Vec::new();
    let mut columns = HashMap::<Name, Option<Name>>::new();
    // A role that only repeats a field is warned of under the field's name.
    for field in rows.schema.listed().chain(&rows.schema.fields) {
        if columns.insert(field.column.clone(), None).is_some() {
            continue;
        }
        let mut pick = |end, by: Expr| {
            let (call, picked) =
                builder.call("#picked", Arc::new(Pick::any(end, field.ty)), vec![by, Expr::field(field)]);
            calls.push(call);
            Expr::field(&picked)
        };
        let mut value = pick(End::Least, Expr::field(&rows.order));
        if rules.warns && !field.name.starts_with('#') {
            let ends = [End::Least, End::Greatest].map(|end| pick(end, Expr::joined_keys(vec![Expr::field(field)])));
            let args = [value].into_iter().chain(ends.map(|end| Expr::joined_keys(vec![end]))).collect();
            value =
                Expr::kernel(CountDiffering { cell: rules.cell.clone(), field: field.name.clone() }, args, field.ty);
        }
        values.push((field, value));
    }
    let mut firsts = builder.combine(rows.clone(), std::slice::from_ref(&key), calls);
    for (field, value) in values {
        columns.insert(field.column.clone(), Some(builder.compute(&mut firsts, &field.name, value).column));
    }
    for field in &mut schema.fields {
        field.column = columns[&field.column].clone().expect("every column was picked");
    }
    (Relation { schema, ..firsts }, Expr::field(&key))
}

/// Passes on its first argument, and counts the keys whose least and greatest values, the other two, differ.
#[derive(Debug, Hash)]
struct CountDiffering {
    cell: String,
    field: String,
}

impl Kernel for CountDiffering {
    fn call(&self, args: &[Arc<Column>], _: usize, tally: &mut Tally) -> Result<Column> {
        let differing = args[1].texts().iter().zip(args[2].texts().iter()).filter(|(least, most)| least != most);
        let description = format!(
            "keys are repeated on the right of `{}` with different values, and the first row is used",
            self.cell
        );
        tally.count_in_field(differing.count() as u64, "key", &description, &self.field);
        Ok(Column::clone(&args[0]))
    }
}
