//! Measures: expressions over aggregates, split into the monoids to run and what to compute from their results.

use std::sync::Arc;

use super::bind::Binder;
use super::syntax::{Ast, Form, Term, parse};
use super::{Expr, Scope, aggregate_call, substitute};
use crate::data::{Batch, Column, Error, Field, Name, Result, Schema, Tally};
use crate::monoid::{Aggregate, Monoid};

/// One aggregate inside a measure, such as the `sum(x)` of `sum(x) / count(*)`.
#[derive(Clone, Debug, Hash)]
pub struct AggregateCall {
    /// The column that holds its result.
    pub output: Name,
    pub monoid: Arc<dyn Monoid>,
    /// Never empty. A row whose first argument is null is ignored: `count(*)` counts a constant, and `FILTER`
    /// makes the first argument null.
    pub args: Vec<Expr>,
    /// Whether equal first arguments count once.
    pub distinct: bool,
}

impl AggregateCall {
    /// Its arguments' values in a batch.
    pub fn arguments(&self, batch: &Batch, tally: &mut Tally) -> Result<Vec<Arc<Column>>> {
        self.args.iter().map(|arg| arg.evaluate(batch, tally)).collect()
    }
}

/// An expression over aggregates.
#[derive(Clone, Debug)]
pub struct Measure {
    pub name: String,
    pub calls: Vec<AggregateCall>,
    /// Reads the outputs of `calls`, and keys.
    pub value: Expr,
}

/// What a measure needs besides its input's scope.
pub struct Grouping<'a> {
    /// The keys as they are after grouping, which a measure may name outside its aggregates.
    pub keys: &'a Schema,
    /// The input's order, which breaks the ties of `first` and `last`.
    pub order: Expr,
    /// Makes a column name that the plan does not have yet.
    pub fresh: &'a mut dyn FnMut(&str) -> Name,
}

/// The state of binding one measure.
pub(super) struct Aggregation<'m> {
    grouping: Grouping<'m>,
    calls: Vec<AggregateCall>,
}

/// Whether this very node calls an aggregate, with or without `ORDER BY` and `FILTER`.
pub fn is_aggregate(ast: &Ast) -> bool {
    match &ast.form {
        Form::Call { name, .. } => Aggregate::named(name).is_some(),
        Form::Filter | Form::Ordered(_) => is_aggregate(&ast.children[0]),
        _ => false,
    }
}

impl Scope<'_> {
    /// A column with aggregates.
    pub fn bind_measure(&self, text: &str, measure: &Term, grouping: &mut Grouping) -> Result<Measure> {
        let grouping = Grouping { keys: grouping.keys, order: grouping.order.clone(), fresh: &mut *grouping.fresh };
        let mut binder = Binder { scope: *self, text, aggregation: Some(Aggregation { grouping, calls: Vec::new() }) };
        let value = binder.bind(&measure.ast)?;
        let calls = binder.aggregation.map(|aggregation| aggregation.calls).unwrap_or_default();
        Ok(Measure { name: substitute(&measure.name, self.env)?, calls, value })
    }
}

impl Binder<'_, '_> {
    /// In a measure, binds an aggregate or a key. `None` for any other node.
    pub fn bind_grouped(&mut self, ast: &Ast) -> Option<Result<Expr>> {
        let scope = self.scope;
        let text = self.text;
        let aggregation = self.aggregation.as_mut()?;
        let keys = aggregation.grouping.keys;
        if is_aggregate(ast) {
            let rows = &mut Binder { scope, text, aggregation: None };
            return Some(aggregate_call::bind(rows, ast, &mut aggregation.grouping).map(|(call, result)| {
                aggregation.calls.push(call);
                result
            }));
        }
        let Form::Path(steps) = &ast.form else {
            // A key without `AS` is named by its text.
            ast.children.first()?;
            let is_word = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let is_key = |key: &&Field| !is_word(&key.name) && parse(&key.name).is_ok_and(|key| key == *ast);
            let may_be_key = !ast.contains(&is_aggregate);
            return may_be_key.then(|| keys.fields.iter().find(is_key))?.map(|key| Ok(Expr::field(key)));
        };
        let name = steps.join(".");
        Some(Scope { schema: keys, ..scope }.bind_ast(text, ast).map_err(|unknown| {
            match scope.schema.find(&steps[0]) {
                Some(field) if field.holds_numbers() => {
                    Error::usage(format!("`{name}` is neither a key nor inside an aggregate"))
                        .with_help(format!("group by it, or aggregate it, as in sum({name})"))
                }
                Some(_) => Error::usage(format!("`{name}` is neither a key nor inside an aggregate"))
                    .with_help(format!("group by it, or pick one of its values, as in first({name})")),
                None => unknown,
            }
        }))
    }
}
