//! A name that users see, and the column that holds its values.

use std::sync::Arc;

use super::{Looks, Reading, Type};

/// A column's name inside the engine. It is unique in a plan, unlike the field names that users see.
pub type Name = Arc<str>;

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Field {
    /// What users call it.
    pub name: String,
    /// The column that holds it. Renaming, dropping and hiding a field never touch the data.
    pub column: Name,
    pub ty: Type,
    pub reading: Reading,
    /// Whether `*` and outputs include it. A role that only repeats another field is not listed.
    pub listed: bool,
}

impl Field {
    pub fn new(name: impl Into<String>, column: Name, ty: Type) -> Self {
        Self { name: name.into(), column, ty, reading: Reading::default(), listed: true }
    }

    pub fn renamed(&self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self.clone() }
    }

    /// Whether its values are numbers, or text that mostly reads as numbers.
    pub fn holds_numbers(&self) -> bool {
        self.ty == Type::Number || (self.ty == Type::Text && self.reading.looks == Looks::Number)
    }

    pub fn unlisted(self) -> Self {
        Self { listed: false, ..self }
    }
}
