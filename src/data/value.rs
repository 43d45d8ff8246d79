//! Types, and single values for literals and finished results. Hot paths use columns instead.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

use super::{Number, Zone};

/// Lists and objects have no type of their own: they are text that holds JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Bool,
    Number,
    Text,
    /// Microseconds since 1970-01-01 UTC.
    Time,
    /// Days since 1970-01-01.
    Date,
    /// Sort keys and aggregate states, which users never see.
    Bytes,
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Bool => "boolean",
            Self::Number => "number",
            Self::Text => "text",
            Self::Time => "time",
            Self::Date => "date",
            Self::Bytes => "bytes",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Value {
    Bool(bool),
    Number(Number),
    Text(String),
    Time(i64),
    Date(i32),
    Bytes(Vec<u8>),
    /// Last, so that it sorts last.
    Null,
}

impl Value {
    pub fn int(value: i64) -> Self {
        Self::Number(Number::Int(value))
    }

    pub fn ty(&self) -> Option<Type> {
        Some(match self {
            Self::Bool(_) => Type::Bool,
            Self::Number(_) => Type::Number,
            Self::Text(_) => Type::Text,
            Self::Time(_) => Type::Time,
            Self::Date(_) => Type::Date,
            Self::Bytes(_) => Type::Bytes,
            Self::Null => return None,
        })
    }

    /// Appends the value as exports spell it. Null is empty.
    pub fn write(&self, zone: &Zone, out: &mut String) {
        match self {
            Self::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
            Self::Number(value) => _ = write!(out, "{value}"),
            Self::Text(value) => out.push_str(value),
            Self::Time(micros) => zone.write_time(*micros, out),
            Self::Date(days) => _ = write!(out, "{}", Zone::civil_date(*days)),
            Self::Bytes(bytes) => bytes.iter().for_each(|byte| _ = write!(out, "{byte:02x}")),
            Self::Null => {}
        }
    }

    pub fn to_text(&self, zone: &Zone) -> String {
        let mut text = String::new();
        self.write(zone, &mut text);
        text
    }
}
