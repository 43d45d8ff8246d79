//! What is known of a column's values in some rows without reading them.

use serde::{Deserialize, Serialize};

use super::Value;

/// Both ends are null if every value is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub least: Value,
    pub greatest: Value,
    pub may_be_null: bool,
}

impl Bounds {
    pub fn exactly(value: Value) -> Self {
        Self { may_be_null: value == Value::Null, least: value.clone(), greatest: value }
    }

    /// Those of a condition, which may be false or null in any case.
    pub fn of_condition(may_be_true: bool) -> Self {
        Self { least: Value::Bool(false), greatest: Value::Bool(may_be_true), may_be_null: true }
    }

    /// The value, if every row has the same.
    pub fn only_value(&self) -> Option<&Value> {
        Some(&self.least).filter(|value| **value == self.greatest && (**value == Value::Null || !self.may_be_null))
    }

    pub fn is_never_true(&self) -> bool {
        matches!(self.greatest, Value::Bool(false) | Value::Null)
    }
}
