//! Something that may make a result mislead, and what can be done about it.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::Remedy;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Warning {
    /// What happened. It names no notebook key and no flag.
    pub text: String,
    /// What to type, which may name keys and flags. The window shows the remedies instead.
    pub advice: Option<String>,
    pub remedies: Vec<Remedy>,
}

impl Warning {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn with_advice(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    pub fn with_remedy(mut self, remedy: Remedy) -> Self {
        self.remedies.push(remedy);
        self
    }

    /// Says which cell its remedies change.
    pub fn in_cell(self, cell: &str) -> Self {
        Self { remedies: self.remedies.into_iter().map(|remedy| remedy.in_cell(cell)).collect(), ..self }
    }

    /// Takes in the same warning from another task or cell.
    pub(super) fn merge(&mut self, other: &Self) {
        self.advice = self.advice.take().max(other.advice.clone());
        for remedy in &other.remedies {
            if !self.remedies.contains(remedy) {
                self.remedies.push(remedy.clone());
            }
        }
    }
}

impl From<String> for Warning {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)?;
        self.advice.as_ref().map_or(Ok(()), |advice| write!(out, "; {advice}"))
    }
}
