//! Whole numbers too long for 64 bits, such as ids. They stay text, and are ordered by keys that mind every digit.

use std::sync::Arc;

use super::Operand;
use crate::data::{Column, DecimalMark, Looks, Reading, Result, Tally, Type, Value, is_long_id, read_number};
use crate::expr::kernels::convert::Misses;
use crate::expr::syntax::Direction;
use crate::expr::{Env, Expr, Kernel};

/// Whether these are numbers of which some would be rounded.
pub(in crate::expr) fn are_among(operands: &[Operand]) -> bool {
    let is_long = |Operand { expr, .. }: &Operand| match expr.as_constant() {
        Some(Value::Text(text)) => is_long_id(text.as_bytes()),
        _ => expr.ty == Type::Text && expr.reading.looks == Looks::Number && expr.reading.long_ids,
    };
    let is_number = |Operand { expr, .. }: &Operand| match (expr.ty, expr.as_constant()) {
        (Type::Text, Some(Value::Text(text))) => read_number(text.as_bytes(), DecimalMark::Point).is_ok(),
        (ty, _) => {
            ty == Type::Number || ty == Type::Text && matches!(expr.reading.looks, Looks::Number | Looks::Unknown)
        }
    };
    operands.iter().any(is_long) && operands.iter().all(is_number)
}

/// The value as text, or null, with a warning, if it is no number.
pub(in crate::expr) fn text(operand: &Operand, env: &Env) -> Result<Expr> {
    let reading = Reading { looks: Looks::Number, long_ids: true, ..operand.expr.reading };
    let kernel = OnlyNumbers { label: operand.label.clone(), mark: reading.decimal_mark };
    Ok(Expr::kernel(kernel, vec![operand.to(Type::Text, env)?], Type::Text).folded().read_as(reading))
}

/// Null where `text` is.
pub(in crate::expr) fn key(operand: &Operand, env: &Env) -> Result<Expr> {
    let text = text(operand, env)?;
    Ok(text.clone().directed_key(Direction::default(), &operand.label, env).only_where(text.present()))
}

#[derive(Debug, Hash)]
struct OnlyNumbers {
    label: String,
    mark: DecimalMark,
}

impl Kernel for OnlyNumbers {
    fn call(&self, args: &[Arc<Column>], _: usize, tally: &mut Tally) -> Result<Column> {
        let mut misses = Misses::default();
        let numbers = misses.read_all(args[0].texts(), |text| read_number(text, self.mark));
        misses.report(&self.label, Type::Number, tally)?;
        Ok(args[0].gather(numbers.iter().enumerate().map(|(row, number)| number.map(|_| row))))
    }
}
