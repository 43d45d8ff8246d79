//! Reading an analysis's result by the names of its columns, some of which are optional.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::figure::Datum;
use super::{Scale, Target, spelling};
use crate::data::{Error, Result, Table, Type, Value};

/// What charts are drawn from.
#[derive(Clone, Debug)]
pub struct ChartData {
    pub table: Arc<Table>,
    /// A segment of the groups that get no line of their own, taken together.
    pub other: Option<Table>,
    /// Whether the log tells bots from people, and nothing leaves them out.
    pub includes_bots: bool,
}

impl From<Arc<Table>> for ChartData {
    fn from(table: Arc<Table>) -> Self {
        Self { table, other: None, includes_bots: false }
    }
}

impl ChartData {
    /// The table, if it has these columns. A result that is out of date may be that of another operator.
    pub fn rows(&self, columns: &[&str]) -> Result<ChartRows<'_>> {
        match columns.iter().find(|column| self.table.position(column).is_none()) {
            Some(column) => Err(Error::usage(format!("the result has no column `{column}` to draw"))),
            None => Ok(ChartRows(&self.table)),
        }
    }
}

#[derive(Clone, Copy)]
pub struct ChartRows<'a>(pub &'a Table);

/// The rows that share a value of `group`.
pub struct Group {
    pub value: Value,
    pub name: String,
    pub rows: Vec<usize>,
}

impl ChartRows<'_> {
    pub fn has(self, column: &str) -> bool {
        self.0.position(column).is_some()
    }

    pub fn all(self) -> std::ops::Range<usize> {
        0..self.0.rows()
    }

    /// Null if there is no such column.
    pub fn value(self, row: usize, column: &str) -> Value {
        self.0.position(column).map_or(Value::Null, |column| self.0.value(row, column))
    }

    pub fn number(self, row: usize, column: &str) -> Option<f64> {
        if let Value::Number(number) = self.value(row, column) { Some(number.as_float()) } else { None }
    }

    pub fn count(self, row: usize, column: &str) -> f64 {
        self.number(row, column).unwrap_or(0.0)
    }

    pub fn flag(self, row: usize, column: &str) -> bool {
        self.value(row, column) == Value::Bool(true)
    }

    pub fn label(self, row: usize, column: &str) -> String {
        label(&self.value(row, column), self.0)
    }

    /// The axis for a column of periods.
    pub fn calendar(self, column: &str) -> Scale {
        let is_time = self.0.position(column).is_some_and(|column| self.0.fields[column].ty == Type::Time);
        if is_time { Scale::Time(self.0.zone.clone()) } else { Scale::Date }
    }

    /// A point of the number in `y` over the period or number in `x`.
    pub fn datum(self, row: usize, x: &str, y: &str) -> Datum {
        let x = place(&self.value(row, x)).unwrap_or_default();
        let target = Some(Target::new(row, y));
        Datum { x, y: self.number(row, y), is_incomplete: self.flag(row, "partial"), target, ..Datum::default() }
    }

    pub fn any_partial(self) -> bool {
        self.has("partial") && self.all().any(|row| self.flag(row, "partial"))
    }

    pub fn format(self, column: &str) -> Option<crate::data::NumberFormat> {
        self.0.fields[self.0.position(column)?].reading.format
    }

    /// The groups, largest first. A result with no `group` is one group.
    pub fn groups(self, weight: impl Fn(usize) -> f64) -> Vec<Group> {
        let mut found: BTreeMap<Value, (f64, Vec<usize>)> = BTreeMap::new();
        for row in self.all() {
            let (total, rows) = found.entry(self.value(row, "group")).or_default();
            *total += weight(row).abs();
            rows.push(row);
        }
        let mut found = Vec::from_iter(found);
        found.sort_by(|(_, (one, _)), (_, (other, _))| other.total_cmp(one));
        found.into_iter().map(|(value, (_, rows))| Group { name: label(&value, self.0), value, rows }).collect()
    }
}

/// The end of a title. One group gets no legend, so it is named here.
pub fn breakdown(by: Option<&str>, groups: &[Group]) -> String {
    match (by.map(super::wording::plain_words), groups) {
        (None, _) => String::new(),
        (Some(by), [only]) => format!(", by {by}: only {}", only.name),
        (Some(by), _) => format!(", by {by}"),
    }
}

/// A value as a name. A number that names something, such as a year or a status, gets no separators.
pub fn label(value: &Value, table: &Table) -> String {
    match value {
        Value::Number(number) => number.to_string(),
        Value::Text(text) if text.is_empty() => "(empty)".into(),
        other => spelling::value(other, &table.zone),
    }
}

/// Where a value lies on an axis of numbers or on a calendar.
pub fn place(value: &Value) -> Option<f64> {
    match value {
        Value::Number(number) => Some(number.as_float()),
        Value::Date(days) => Some(Scale::date_place(*days)),
        Value::Time(micros) => Some(Scale::time_place(*micros)),
        _ => None,
    }
}
