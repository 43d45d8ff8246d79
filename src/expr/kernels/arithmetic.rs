//! Arithmetic on numbers. Integers stay exact or fail, and what is undefined is null.

use std::sync::Arc;

use crate::data::{Batch, Column, Error, Number, Result, Tally, Type, each_present};
use crate::expr::Expr;
use crate::expr::syntax::Arithmetic;
use crate::expr::tree::LazyKernel;

impl Expr {
    /// Applies operators to numbers from left to right. There is one more operand than operators.
    pub fn arithmetic(operators: Vec<Arithmetic>, operands: Vec<Self>) -> Self {
        Self::lazy(Chain(operators), operands, Type::Number).folded()
    }
}

#[derive(Debug, Hash)]
struct Chain(Vec<Arithmetic>);

impl LazyKernel for Chain {
    fn evaluate(&self, args: &[Expr], batch: &Batch, tally: &mut Tally) -> Result<Column> {
        let mut lefts = args[0].evaluate(batch, tally)?;
        for (operator, arg) in self.0.iter().zip(&args[1..]) {
            let rights = arg.evaluate(batch, tally)?;
            let rights = rights.numbers();
            let mut results = vec![None; rights.len()];
            each_present(lefts.numbers(), |row, left| {
                results[row] = match (left, rights[row]) {
                    (Number::Int(left), Some(Number::Int(right))) => on_integers(left, *operator, right)?,
                    (left, Some(right)) => on_floats(left.as_float(), *operator, right.as_float()),
                    (_, None) => None,
                };
                Ok::<_, Error>(())
            })?;
            lefts = Arc::new(Column::Number(results));
        }
        Ok(Arc::unwrap_or_clone(lefts))
    }
}

#[inline]
fn on_integers(left: i64, operator: Arithmetic, right: i64) -> Result<Option<Number>> {
    let exact = match operator {
        Arithmetic::Add => left.checked_add(right),
        Arithmetic::Subtract => left.checked_sub(right),
        Arithmetic::Multiply => left.checked_mul(right),
        _ if right == 0 => return Ok(None),
        Arithmetic::Remainder => Some(left.wrapping_rem(right)),
        Arithmetic::Divide if left.wrapping_rem(right) != 0 => {
            return Ok(on_floats(left as f64, operator, right as f64));
        }
        Arithmetic::Divide | Arithmetic::Quotient => left.checked_div(right),
    };
    exact
        .map(|value| Some(Number::Int(value)))
        .ok_or_else(|| overflow(&format!("{left} {} {right}", operator.symbol())))
}

#[inline]
fn on_floats(left: f64, operator: Arithmetic, right: f64) -> Option<Number> {
    Number::from_float(match operator {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide => left / right,
        Arithmetic::Quotient => (left / right).trunc(),
        Arithmetic::Remainder => left % right,
    })
}

#[cold]
pub fn overflow(calculation: &str) -> Error {
    Error::run(format!("integer overflow: {calculation} does not fit in 64 bits"))
        .with_help("for an approximate result, first make one side a float with CAST(… AS DOUBLE)")
}
