//! `AND`, `OR`, `NOT` and `IS NULL`, with SQL's three truth values.

use std::sync::Arc;

use super::convert::map;
use crate::data::{Batch, Bounds, Column, Result, Tally, Type, Value};
use crate::expr::tree::LazyKernel;
use crate::expr::{Expr, Kernel};

impl Expr {
    /// True where all are. With no conditions, true.
    pub fn all(conditions: Vec<Self>) -> Self {
        Junction { decisive: false }.of(conditions)
    }

    /// True where any is. With no conditions, false.
    pub fn any(conditions: Vec<Self>) -> Self {
        Junction { decisive: true }.of(conditions)
    }

    pub fn negated(self) -> Self {
        Self::kernel(Not, vec![self], Type::Bool).folded()
    }

    /// The same condition. A warning counts the rows that fail it, as "3 rows `description`".
    pub fn counting_failures(self, description: String) -> Self {
        Self::kernel(CountFailures(description), vec![self], Type::Bool)
    }

    pub fn absent(self) -> Self {
        Self::kernel(IsNull(true), vec![self], Type::Bool).folded()
    }

    pub fn present(self) -> Self {
        Self::kernel(IsNull(false), vec![self], Type::Bool).folded()
    }
}

#[derive(Debug, Hash)]
struct Junction {
    /// The value of one operand that settles the result: false for `AND`, true for `OR`.
    decisive: bool,
}

impl Junction {
    fn of(self, mut conditions: Vec<Expr>) -> Expr {
        conditions.retain(|condition| condition.as_constant() != Some(&Value::Bool(!self.decisive)));
        if conditions.len() == 1 { conditions.remove(0) } else { Expr::lazy(self, conditions, Type::Bool).folded() }
    }
}

impl LazyKernel for Junction {
    fn evaluate(&self, args: &[Expr], batch: &Batch, tally: &mut Tally) -> Result<Column> {
        let mut results = vec![Some(!self.decisive); batch.rows()];
        for arg in args {
            join(&mut results, arg.evaluate(batch, tally)?.bools(), self.decisive);
        }
        Ok(Column::Bool(results))
    }

    fn result_bounds(&self, args: &[Option<Bounds>]) -> Option<Bounds> {
        let mut may_be_true = args.iter().map(|arg| !arg.as_ref().is_some_and(Bounds::is_never_true));
        Some(Bounds::of_condition(if self.decisive { may_be_true.any(|may| may) } else { may_be_true.all(|may| may) }))
    }
}

/// Adds one more operand to the results of an `AND` or an `OR`.
pub(super) fn join(results: &mut [Option<bool>], operand: &[Option<bool>], decisive: bool) {
    for (result, value) in results.iter_mut().zip(operand) {
        let stands = (*result == Some(decisive)) | (*value == Some(!decisive));
        *result = if stands { *result } else { *value };
    }
}

#[derive(Debug, Hash)]
struct Not;

impl Kernel for Not {
    fn call(&self, args: &[Arc<Column>], _: usize, _: &mut Tally) -> Result<Column> {
        Ok(Column::Bool(map(args[0].bools(), |value| !value)))
    }
}

#[derive(Debug, Hash)]
struct IsNull(bool);

impl Kernel for IsNull {
    fn call(&self, args: &[Arc<Column>], rows: usize, _: &mut Tally) -> Result<Column> {
        Ok(Column::Bool(match &*args[0] {
            Column::Text(texts) => texts.spans().iter().map(|span| Some(span.is_null() == self.0)).collect(),
            column => (0..rows).map(|row| Some(column.is_null(row) == self.0)).collect(),
        }))
    }
}

#[derive(Debug, Hash)]
struct CountFailures(String);

impl Kernel for CountFailures {
    fn call(&self, args: &[Arc<Column>], _: usize, tally: &mut Tally) -> Result<Column> {
        let failures = args[0].bools().iter().filter(|holds| **holds != Some(true));
        tally.count(failures.count() as u64, "row", &self.0, None);
        Ok(Column::clone(&args[0]))
    }
}
