//! Rows and values as callers see them.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::{Error, Result};
use crate::data::{self, Number, Zone, days_from_civil};

/// One value. A field of a text log stays `Text` until an expression gives it a type, as `CAST(bytes AS integer)` does.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// No value.
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// Any other number.
    Float(f64),
    /// Text, or a list or an object as JSON.
    Text(String),
    /// A moment, to the microsecond.
    Time(SystemTime),
    /// A year, a month and a day.
    Date(i32, u8, u8),
}

impl Value {
    /// The text, if it is `Text`.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The number, if it is an `Int` or a `Float`.
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    fn of(value: data::Value) -> Self {
        match value {
            data::Value::Bool(value) => Self::Bool(value),
            data::Value::Number(number) => number.as_int().map_or(Self::Float(number.as_float()), Self::Int),
            data::Value::Text(text) => Self::Text(text),
            data::Value::Time(micros) => {
                let since = Duration::from_micros(micros.unsigned_abs());
                Self::Time(if micros < 0 { SystemTime::UNIX_EPOCH - since } else { SystemTime::UNIX_EPOCH + since })
            }
            data::Value::Date(days) => {
                let date = Zone::civil_date(days);
                Self::Date(date.year().into(), date.month() as u8, date.day() as u8)
            }
            data::Value::Bytes(_) | data::Value::Null => Self::Null,
        }
    }

    /// What is no number, time or date at all is null, as it is in expressions.
    pub(super) fn into_inner(self) -> data::Value {
        match self {
            Self::Null => None,
            Self::Bool(value) => Some(data::Value::Bool(value)),
            Self::Int(value) => Some(data::Value::int(value)),
            Self::Float(value) => Number::from_float(value).map(data::Value::Number),
            Self::Text(text) => Some(data::Value::Text(text)),
            Self::Time(time) => {
                jiff::Timestamp::try_from(time).ok().map(|time| data::Value::Time(time.as_microsecond()))
            }
            Self::Date(year, month, day) => days_from_civil(year, month, day).map(data::Value::Date),
        }
        .unwrap_or(data::Value::Null)
    }
}

/// As CSV spells it, with times in UTC.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.clone().into_inner().to_text(&Zone::UTC))
    }
}

/// Values under their columns' names.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    names: Arc<[String]>,
    values: Vec<Value>,
}

impl Row {
    pub(super) fn new(names: &Arc<[String]>, values: Vec<data::Value>) -> Self {
        Self { names: names.clone(), values: values.into_iter().map(Value::of).collect() }
    }

    /// The value in a column. It is an error if there is no such column.
    pub fn get(&self, column: &str) -> Result<&Value> {
        self.names.iter().position(|name| name == column).map(|index| &self.values[index]).ok_or_else(|| {
            let error = data::Error::usage(format!("there is no field `{column}`"));
            Error(error.suggesting(column, self.names.iter().map(String::as_str)))
        })
    }

    /// All its values, in the order of the columns.
    pub fn values(&self) -> &[Value] {
        &self.values
    }
}
