//! Closures as mappers and reducers.

use std::sync::Arc;

use super::{Cell, Error, Result, Row, Value};
use crate::data;
use crate::ops::Closure;

/// What a column that a closure emits holds, besides nulls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// [`Value::Bool`].
    Bool,
    /// [`Value::Int`] and [`Value::Float`].
    Number,
    /// [`Value::Text`].
    Text,
    /// [`Value::Time`].
    Time,
    /// [`Value::Date`].
    Date,
}

/// Takes the rows that a closure makes.
pub struct Output<'a>(&'a mut dyn FnMut(Vec<data::Value>) -> data::Result<()>);

impl Output<'_> {
    /// Adds a row, with a value for each of the declared columns. Pass its error on: it stops the run.
    pub fn emit(&mut self, values: impl IntoIterator<Item = Value>) -> Result<()> {
        (self.0)(values.into_iter().map(Value::into_inner).collect()).map_err(Error)
    }
}

impl Cell {
    /// Calls `mapper` for each row, from several threads. What it emits keeps the order of the rows.
    ///
    /// A closure runs in this process, and what it makes is never cached.
    pub fn map(
        &self,
        columns: &[(&str, Type)],
        mapper: impl Fn(Row, &mut Output) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        with_closure(self.then("map"), columns, move |rows, out| rows.next().map_or(Ok(()), |row| mapper(row, out)))
    }

    /// Calls `reducer` once for each key of `by`, with that key's rows in order. They need not fit in memory.
    pub fn reduce(
        &self,
        by: &[&str],
        columns: &[(&str, Type)],
        reducer: impl Fn(&mut dyn Iterator<Item = Row>, &mut Output) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        with_closure(self.then("reduce").set_list("by", by), columns, reducer)
    }
}

fn with_closure(
    cell: Cell,
    columns: &[(&str, Type)],
    call: impl Fn(&mut dyn Iterator<Item = Row>, &mut Output) -> Result<()> + Send + Sync + 'static,
) -> Cell {
    let inner = |ty| match ty {
        Type::Bool => data::Type::Bool,
        Type::Number => data::Type::Number,
        Type::Text => data::Type::Text,
        Type::Time => data::Type::Time,
        Type::Date => data::Type::Date,
    };
    let (names, types): (Vec<&str>, _) = columns.iter().map(|(name, ty)| (*name, inner(*ty))).unzip();
    cell.set_list("columns", &names).calling(Closure {
        types,
        function: Arc::new(move |names, rows, emit| {
            call(&mut rows.map(|values| Row::new(names, values)), &mut Output(emit)).map_err(|error| error.0)
        }),
    })
}
