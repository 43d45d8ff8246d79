//! `min` and `max` of the types that have a fixed size. Text is ordered by a key, so it goes through `Pick`.

use std::sync::Arc;

use super::fold::Fold;
use crate::data::{Column, Number, Result, Type, Value, row};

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
    /// Neither `Text` nor `Bytes`.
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
            Column::Bool(values) => values[row].map(|value| Number::Int(value.into())),
            Column::Time(values) => values[row].map(Number::Int),
            Column::Date(values) => values[row].map(|value| Number::Int(value.into())),
            numbers => numbers.numbers()[row],
        };
        self.offer(best, new);
        Ok(())
    }

    fn add_all(&self, best: &mut Option<Number>, args: &[Arc<Column>]) -> bool {
        let Column::Time(times) = &*args[0] else { return false };
        let times = times.iter().filter_map(|time| *time);
        self.offer(best, if self.end == End::Least { times.min() } else { times.max() }.map(Number::Int));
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
            (Some(Number::Int(value)), Type::Bool) => Value::Bool(value == 1),
            (Some(Number::Int(value)), Type::Time) => Value::Time(value),
            (Some(Number::Int(value)), Type::Date) => Value::Date(value as i32),
            (Some(number), _) => Value::Number(number),
        })
    }
}
