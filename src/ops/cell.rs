//! One use of an operator: its id, its inputs and its settings as they were written.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub id: String,
    pub op: String,
    /// Its inputs: each a cell's id, or `ID.OUTPUT`.
    pub from: Vec<String>,
    pub settings: toml::Table,
}

impl Cell {
    pub fn new(id: impl Into<String>, op: &str) -> Self {
        Self { id: id.into(), op: op.into(), ..Self::default() }
    }

    pub fn reading(mut self, input: impl Into<String>) -> Self {
        self.from.push(input.into());
        self
    }

    pub fn with(mut self, key: &str, value: impl Into<toml::Value>) -> Self {
        self.settings.insert(key.into(), value.into());
        self
    }

    /// Whether a flag is written as on. One that holds a parameter is not.
    pub fn is_on(&self, key: &str) -> bool {
        self.settings.get(key).is_some_and(|value| value.to_string().trim_matches('"').eq_ignore_ascii_case("true"))
    }
}
