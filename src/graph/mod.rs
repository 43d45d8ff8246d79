//! Cells and wires: the one logical graph that every front end lowers to.

mod goal;
pub mod wires;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use goal::{Goal, View};
use serde::{Deserialize, Serialize};

use crate::data::Schema;
use crate::ops::{self, Operator};
pub use crate::ops::{Cell, Filters};

impl Cell {
    /// `None` if its `op` names none.
    pub fn operator(&self) -> Option<&'static Operator> {
        ops::OPERATORS.iter().copied().find(|operator| self.is(operator))
    }

    /// An `op` may be written in any letter case, so this is the way to compare one.
    pub fn is(&self, operator: &Operator) -> bool {
        self.op.eq_ignore_ascii_case(operator.name)
    }

    pub fn is_sink(&self) -> bool {
        let Some(operator) = self.operator().filter(|operator| operator.is_sink) else { return false };
        let mut scripts = operator.settings.iter().filter(|setting| setting.kind == ops::Kind::Pig);
        scripts.all(|script| {
            self.settings.get(script.key).and_then(toml::Value::as_str).is_some_and(ops::has_store_statement)
        })
    }

    /// The wires that can start at it. One with an unknown operator has the usual one, so that its error can be seen.
    pub fn output_wires(&self) -> Vec<String> {
        let outputs = self.operator().map_or(&[""][..], |operator| operator.outputs);
        outputs.iter().map(|output| wires::label(&self.id, output)).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub cells: Vec<Cell>,
    /// An IANA name; UTC if absent.
    pub timezone: Option<String>,
    pub params: BTreeMap<String, String>,
    pub filters: Filters,
    /// By id, cells whose input is computed under other filters, so that one pass can answer for two periods.
    pub other_filters: BTreeMap<String, Filters>,
    /// What relative paths start from.
    pub folder: PathBuf,
}

impl Graph {
    pub fn of(cells: Vec<Cell>) -> Self {
        Self { cells, ..Self::default() }
    }

    pub fn unfiltered(&self) -> Self {
        Self { filters: Filters::default(), ..self.clone() }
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

    /// `cell`, then its first input, and so on to a source. It ends even where the wires make a loop.
    pub(crate) fn upstream<'g>(&'g self, cell: &'g Cell) -> impl Iterator<Item = &'g Cell> {
        std::iter::successors(Some(cell), |cell| self.source_of(cell.from.first()?)).take(self.cells.len() + 1)
    }
}

/// An input of a cell that holds text in a language: the wire's name and its fields.
pub type TranslateInput<'a> = (&'a str, &'a Schema);
