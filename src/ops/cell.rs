//! One use of an operator: its id, its inputs and its settings as they were written.

use serde::{Deserialize, Serialize};

use super::Trees;
use crate::expr::syntax::Term;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub id: String,
    pub op: String,
    /// Its inputs: each a cell's id, or `ID.OUTPUT`.
    pub from: Vec<String>,
    pub settings: toml::Table,
    #[serde(skip)]
    pub trees: Trees,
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

    /// Sets expressions that are already parsed. Their text is kept only to be shown and compared.
    pub fn with_terms(mut self, key: &'static str, terms: Vec<Term>) -> Self {
        let texts = Vec::from_iter(terms.iter().map(Term::to_string));
        self.trees.terms.insert(key, terms.into());
        match &texts[..] {
            [only] => self.with(key, only.as_str()),
            _ => self.with(key, texts),
        }
    }

    /// The items of a setting that lists columns, without any that cannot be read.
    pub fn terms(&self, key: &str) -> Vec<Term> {
        let items = self.settings.get(key).map(|all| all.as_array().map_or(std::slice::from_ref(all), Vec::as_slice));
        items.into_iter().flatten().filter_map(|item| Term::parse_column(item.as_str()?).ok()).collect()
    }

    /// Whether a flag is written as on. One that holds a parameter is not.
    pub fn is_on(&self, key: &str) -> bool {
        self.settings.get(key).is_some_and(|value| value.to_string().trim_matches('"').eq_ignore_ascii_case("true"))
    }
}
