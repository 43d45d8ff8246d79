//! `min` and `max` of the types that have a fixed size. Text is ordered by a key, so it goes through `Pick`.

use std::sync::Arc;

use super::fold::Fold;
use crate::data::{Column, Number, Result, Type, Value, row, time_bounds};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum End {
    Least,
    Greatest,
}

impl End {
    #[inline(always)]
    pub(super) fn prefers<T: Ord>(self, new: T, old: T) -> bool {
        match self {
            Self::Least => new < old,
            Self::Greatest => new > old,
        }
    }
}

#[derive(Clone, Debug, Hash)]
pub struct Extreme {
    pub end: End,
    /// A number, a time or a date.
    pub ty: Type,
}

impl Extreme {
    #[inline(always)]
    fn offer(&self, best: &mut Option<Number>, new: Option<Number>) {
        if new.is_some_and(|new| best.is_none_or(|old| self.end.prefers(new, old))) {
            *best = new;
        }
    }
}

impl Fold for Extreme {
    type State = Option<Number>;

    fn result_type(&self) -> Type {
        self.ty
    }

    #[inline(always)]
    fn add(&self, best: &mut Option<Number>, args: &[Arc<Column>], row: usize, _: &mut Vec<u8>) -> Result<()> {
        let new = match &*args[0] {
            Column::Time(values) => values[row].map(Number::Int),
            Column::Date(values) => values[row].map(|value| Number::Int(value.into())),
            numbers => numbers.numbers()[row],
        };
        self.offer(best, new);
        Ok(())
    }

    fn add_all(&self, best: &mut Option<Number>, args: &[Arc<Column>]) -> bool {
        let Column::Time(times) = &*args[0] else { return false };
        let (least, greatest, present) = time_bounds(times);
        self.offer(best, (present > 0).then_some(Number::Int(if self.end == End::Least { least } else { greatest })));
        true
    }

    fn write(&self, best: &Option<Number>, out: &mut Vec<u8>) {
        row::write_number(*best, out);
    }

    fn merge(&self, best: &mut Option<Number>, input: &mut &[u8]) -> Result<()> {
        self.offer(best, row::read_number(input));
        Ok(())
    }

    fn finish(&self, best: &mut Option<Number>) -> Result<Value> {
        Ok(match (*best, self.ty) {
            (None, _) => Value::Null,
            (Some(Number::Int(value)), Type::Time) => Value::Time(value),
            (Some(Number::Int(value)), Type::Date) => Value::Date(value as i32),
            (Some(number), _) => Value::Number(number),
        })
    }
}

/// The least or greatest of booleans: `bool_and` or `bool_or`. Its results may be aggregated again.
#[derive(Clone, Debug, Hash)]
pub struct ExtremeBool(pub End);

impl ExtremeBool {
    #[inline(always)]
    fn offer(&self, best: &mut Option<bool>, new: Option<bool>) {
        let flipped = |value: Option<bool>| value.map(|value| value ^ (self.0 == End::Least));
        *best = flipped(flipped(*best).max(flipped(new)));
    }
}

impl Fold for ExtremeBool {
    type State = Option<bool>;

    fn result_type(&self) -> Type {
        Type::Bool
    }

    #[inline(always)]
    fn add(&self, best: &mut Option<bool>, args: &[Arc<Column>], row: usize, _: &mut Vec<u8>) -> Result<()> {
        self.offer(best, args[0].bools()[row]);
        Ok(())
    }

    /// It only notes which values each group has, so that no row waits for the one before.
    fn add_each(&self, best: &mut [Option<bool>], groups: &[u32], args: &[Arc<Column>]) -> bool {
        if best.len() > groups.len() {
            return false;
        }
        let winner = Some(self.0 == End::Greatest);
        let mut seen = vec![[false; 3]; best.len()];
        for (group, value) in groups.iter().zip(args[0].bools()) {
            seen[*group as usize][usize::from(value.is_some()) + usize::from(*value == winner)] = true;
        }
        for (best, [_, has_other, has_winner]) in best.iter_mut().zip(seen) {
            self.offer(best, (has_other | has_winner).then_some(has_winner == (self.0 == End::Greatest)));
        }
        true
    }

    /// As a number, which is how rollups hold it.
    fn write(&self, best: &Option<bool>, out: &mut Vec<u8>) {
        row::write_number(best.map(|value| Number::Int(value.into())), out);
    }

    fn merge(&self, best: &mut Option<bool>, input: &mut &[u8]) -> Result<()> {
        self.offer(best, row::read_number(input).map(|value| value == Number::Int(1)));
        Ok(())
    }

    fn finish(&self, best: &mut Option<bool>) -> Result<Value> {
        Ok(best.map_or(Value::Null, Value::Bool))
    }

    fn finish_all(&self, best: &[Option<bool>]) -> Option<Column> {
        Some(Column::Bool(best.into()))
    }
}
