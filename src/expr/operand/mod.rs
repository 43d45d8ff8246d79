//! The typing rules: which one type several values are given to be compared, or to be chosen between.

pub(super) mod long_ids;

use super::syntax::Direction;
use super::{Env, Expr};
use crate::data::{Error, Looks, Reading, Result, Subtype, Type, Value};

/// The least whole number that is read as a date.
pub(super) const FIRST_DATE: i64 = 19_000_101;

/// A bound expression, with what messages call it.
#[derive(Clone)]
pub(super) struct Operand {
    pub expr: Expr,
    pub label: String,
}

impl Operand {
    pub fn to(&self, ty: Type, env: &Env) -> Result<Expr> {
        self.expr.clone().convert(ty, &self.label, env)
    }

    pub fn is(&self, subtype: Subtype) -> bool {
        self.expr.reading.subtype == subtype
    }

    /// If it is the difference of two times or dates, how many seconds 1 stands for.
    pub fn duration_unit(&self) -> Option<u32> {
        if let Subtype::Duration(seconds) = self.expr.reading.subtype { Some(seconds) } else { None }
    }

    /// Whether a function made it as a list. One from a file is only text that may hold a list.
    pub fn is_list(&self) -> bool {
        matches!(self.expr.reading.subtype, Subtype::List | Subtype::JsonList)
    }

    /// Whether it is a time or a date, or text that was seen to hold them.
    pub fn is_temporal(&self) -> bool {
        let Reading { looks, whole_days, .. } = self.expr.reading;
        match self.expr.ty {
            Type::Text => looks == Looks::Time || looks == Looks::Number && whole_days,
            ty => matches!(ty, Type::Time | Type::Date),
        }
    }

    /// The value of a constant that is a whole number.
    pub fn as_whole_number(&self, env: &Env) -> Option<i64> {
        self.expr.as_constant()?.to_text(&env.zone).trim().parse().ok()
    }

    /// Whether it is a date, or text or a constant that names a day and no time of it.
    pub fn is_whole_day(&self, env: &Env) -> bool {
        let is_midnight = || -> Result<bool> {
            let midnight = self.to(Type::Date, env)?.convert(Type::Time, &self.label, env)?;
            Ok(midnight.as_constant() == self.to(Type::Time, env)?.as_constant())
        };
        match self.expr.as_constant() {
            Some(Value::Text(text)) if text.contains(':') => false,
            Some(Value::Text(_) | Value::Number(_)) => is_midnight().unwrap_or(false),
            _ => self.expr.ty == Type::Date || self.is_temporal() && self.expr.reading.whole_days,
        }
    }
}

fn present(operands: &[Operand]) -> impl Iterator<Item = &Operand> {
    operands.iter().filter(|operand| !operand.expr.is_null_constant())
}

/// Text gives way to any other type, since text is typed by its use.
fn strongest_type(operands: &[Operand], env: &Env) -> Type {
    let has = |ty: &Type| present(operands).any(|operand| operand.expr.ty == *ty);
    match [Type::Bytes, Type::Time, Type::Date, Type::Number, Type::Bool].into_iter().find(has) {
        Some(Type::Date) if !present(operands).all(|operand| operand.is_whole_day(env)) => Type::Time,
        strongest => strongest.unwrap_or(Type::Text),
    }
}

/// What the text that varies has in common. Literals say nothing of how a file was written.
pub(super) fn shared_reading(operands: &[Operand]) -> Option<Reading> {
    let varying = operands.iter().filter(|operand| operand.expr.as_constant().is_none());
    varying.map(|operand| operand.expr.reading).reduce(Reading::shared_with)
}

/// The type in which values are equal or not. A date equals itself however it is spelt.
pub(super) fn equality_type(operands: &[Operand], env: &Env) -> Result<Type> {
    refuse_part_of_date(operands, env)?;
    let holds_numbers = shared_reading(operands).is_some_and(|reading| reading.looks == Looks::Number);
    let is_time = |operand: &Operand| match operand.expr.as_constant() {
        // The numbers may be epochs.
        Some(_) => operand.to(Type::Time, env).is_ok() && operand.to(Type::Number, env).is_err(),
        None => operand.is_temporal() || holds_numbers,
    };
    // Two constants, or two fields of numbers, give no sign that times are meant.
    let varying = operands.iter().filter(|operand| operand.expr.as_constant().is_none()).count();
    let may_be_times = varying == 1 || varying > 1 && !holds_numbers;
    Ok(match strongest_type(operands, env) {
        Type::Text if may_be_times && operands.iter().all(is_time) => Type::Time,
        strongest => strongest,
    })
}

/// In `month(time) = 2`, the 2 would be the second second of 1970.
fn refuse_part_of_date(operands: &[Operand], env: &Env) -> Result<()> {
    let date = operands.iter().find(|operand| operand.expr.ty == Type::Date);
    let number = operands.iter().find_map(|operand| operand.as_whole_number(env).filter(|number| *number < FIRST_DATE));
    let (Some(date), Some(number)) = (date, number) else { return Ok(()) };
    let error = Error::usage(format!("`{}` is a date such as '2026-02-01', and {number} is not", date.label));
    Err(error.with_help("for the number of a month, a week or a day, write as in date_part('month', time)"))
}

pub(super) fn for_equality(operands: &[Operand], env: &Env) -> Result<Vec<Expr>> {
    let ty = equality_type(operands, env)?;
    operands.iter().map(|operand| operand.to(ty, env)).collect()
}

/// Text is replaced by keys that order as what it looks like.
pub(super) fn for_ordering(operands: &[Operand], env: &Env) -> Result<Vec<Expr>> {
    if long_ids::are_among(operands) {
        return operands.iter().map(|operand| long_ids::key(operand, env)).collect();
    }
    let looks = shared_reading(operands).unwrap_or_default().looks;
    if strongest_type(operands, env) != Type::Text || looks == Looks::Words {
        return for_equality(operands, env);
    }
    // A constant that is not what the field holds would sort after every value, so the test would always pass or fail.
    let constants = || operands.iter().filter(|operand| operand.expr.as_constant().is_some());
    if looks == Looks::Time {
        constants().try_for_each(|constant| constant.to(Type::Time, env).map(drop))?;
    } else if looks == Looks::Number
        && let Some(error) = constants().find_map(|constant| constant.to(Type::Number, env).err())
    {
        // The numbers may be epochs.
        return operands.iter().map(|operand| operand.to(Type::Time, env)).collect::<Result<_>>().map_err(|_| error);
    }
    let key = |Operand { expr, label }: &Operand| {
        let text = expr.clone().convert(Type::Text, label, env)?.read_as(Reading { looks, ..expr.reading });
        Ok(text.directed_key(Direction::default(), label, env).only_where(expr.clone().present()))
    };
    operands.iter().map(key).collect()
}

/// The branches of a `CASE` or `coalesce` in one type, which is text unless the text among them suits another.
pub(super) fn for_choice(operands: &[Operand], env: &Env) -> Result<(Vec<Expr>, Type, Reading)> {
    let strongest = strongest_type(operands, env);
    let suits = |operand: &Operand| match (operand.expr.ty, operand.expr.as_constant(), strongest) {
        (Type::Text, Some(_), _) => operand.to(strongest, env).is_ok(),
        (Type::Text, None, Type::Number) => {
            operand.expr.reading.looks == Looks::Number && !operand.expr.reading.long_ids
        }
        (_, _, Type::Time | Type::Date) => operand.is_temporal(),
        (ty, _, _) => ty == strongest,
    };
    let ty = if present(operands).all(suits) { strongest } else { Type::Text };
    let values = operands.iter().map(|operand| operand.to(ty, env)).collect::<Result<_>>()?;
    let reading = shared_reading(operands).unwrap_or_default();
    Ok((
        values,
        ty,
        if ty == Type::Text { reading } else { Reading { subtype: reading.subtype, ..Reading::default() } },
    ))
}
