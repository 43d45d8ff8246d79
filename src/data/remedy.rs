//! A change to a notebook that puts a warning or an error right. The window shows each as a button.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Remedy {
    /// The words on its button, such as "Leave out duplicates".
    pub label: String,
    /// The cell to change. Without one, it is the nearest that can take the change, from the result upstream.
    pub cell: Option<String>,
    pub change: CellChange,
}

/// Values are written as a user would type them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CellChange {
    /// Keys and their values. An empty value removes its setting.
    Set(Vec<(String, String)>),
    /// Adds an item to a list.
    Include { key: String, item: String },
    /// Replaces a misspelt name in the cell's settings.
    Respell { wrong: String, right: String },
    /// Makes the cell's rows go through a new cell straight after they are read.
    AfterSource { op: String, settings: Vec<(String, String)> },
}

impl Remedy {
    fn new(label: impl Into<String>, change: CellChange) -> Self {
        Self { label: label.into(), cell: None, change }
    }

    pub fn set(label: impl Into<String>, settings: &[(&str, &str)]) -> Self {
        Self::new(label, CellChange::Set(owned(settings)))
    }

    pub fn include(label: impl Into<String>, key: &str, item: &str) -> Self {
        Self::new(label, CellChange::Include { key: key.into(), item: item.into() })
    }

    pub fn respell(wrong: &str, right: &str) -> Self {
        Self::new(format!("Use {right}"), CellChange::Respell { wrong: wrong.into(), right: right.into() })
    }

    pub fn after_source(label: impl Into<String>, op: &str, settings: &[(&str, &str)]) -> Self {
        Self::new(label, CellChange::AfterSource { op: op.into(), settings: owned(settings) })
    }

    pub fn in_cell(self, cell: &str) -> Self {
        Self { cell: Some(cell.into()), ..self }
    }
}

fn owned(settings: &[(&str, &str)]) -> Vec<(String, String)> {
    settings.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
}
