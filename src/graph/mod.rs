//! Cells and wires: the one logical graph that every front end lowers to.

mod expand;
mod wires;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use expand::{Checked, Goal, Translate, TranslateInput, View, check, expand};
use serde::{Deserialize, Serialize};

use crate::ops;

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

    pub fn is_sink(&self) -> bool {
        let text = || self.settings.get("text").and_then(toml::Value::as_str).unwrap_or_default();
        let stores = || text().split(|c: char| !c.is_alphanumeric()).any(|word| word.eq_ignore_ascii_case("store"));
        ops::operator(&self.op).is_ok_and(|operator| operator.is_sink && (operator.name != "pig" || stores()))
    }

    /// The wires that can start at it. One with an unknown operator has the usual one, so that its error can be seen.
    pub fn output_wires(&self) -> Vec<String> {
        let outputs = ops::operator(&self.op).map_or(&[""][..], |operator| operator.outputs);
        outputs.iter().map(|output| wires::label(&self.id, output)).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub cells: Vec<Cell>,
    /// An IANA name; UTC if absent.
    pub timezone: Option<String>,
    pub params: BTreeMap<String, String>,
    /// What relative paths start from.
    pub folder: PathBuf,
}

impl Graph {
    pub fn of(cells: Vec<Cell>) -> Self {
        Self { cells, ..Self::default() }
    }

    pub fn cell(&self, id: &str) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.id == id)
    }

    pub fn sinks(&self) -> Vec<String> {
        self.cells.iter().filter(|cell| cell.is_sink()).map(|cell| cell.id.clone()).collect()
    }

    /// The cell that a wire (`ID` or `ID.OUTPUT`) starts at.
    pub fn source_of(&self, wire: &str) -> Option<&Cell> {
        wires::split(&self.cells, wire).ok().map(|(cell, _)| cell)
    }
}
