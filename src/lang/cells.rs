//! The cells that a statement or a script is lowered to, as they are added.

use std::collections::HashMap;

use crate::expr::syntax::Ast;
use crate::expr::{escape_parameters, quote_field};
use crate::graph::Cell;

pub struct Cells {
    pub list: Vec<Cell>,
    ids: Names,
    /// Starts the ids of the cells being added.
    prefix: String,
}

impl Cells {
    /// No cell will take the name of one of `inputs`.
    pub fn beside<'a>(inputs: impl IntoIterator<Item = &'a str>) -> Self {
        Self { list: Vec::new(), ids: inputs.into_iter().collect(), prefix: String::new() }
    }

    /// Names the next cells after the statement that they come from. Says how many there are so far.
    pub fn begin(&mut self, statement: &str) -> usize {
        self.prefix = format!("{statement}_");
        self.list.len()
    }

    /// Gives the newest cell, which nothing reads yet, another id.
    pub fn rename_last(&mut self, id: &str) -> String {
        let id = self.ids.fresh(id);
        self.list.last_mut().into_iter().for_each(|cell| cell.id.clone_from(&id));
        id
    }

    /// Adds a cell, and gives its id: the one it has, with a number if that is taken.
    pub fn add(&mut self, mut cell: Cell) -> String {
        cell.id = self.ids.fresh(&format!("{}{}", self.prefix, cell.id));
        let id = cell.id.clone();
        self.list.push(cell);
        id
    }

    /// Adds a cell with one setting after `wire`, which then leads from it.
    pub fn then(&mut self, wire: &mut String, op: &str, key: &str, value: impl Into<toml::Value>) {
        *wire = self.add(Cell::new(op, op).reading(wire.as_str()).with(key, value));
    }
}

/// Names in use, of cells or of one relation's columns.
#[derive(Clone, Default)]
pub struct Names {
    /// In the order they were taken.
    pub list: Vec<String>,
    /// For each, the last number that was put after it.
    numbers: HashMap<String, usize>,
}

impl Names {
    pub fn contains(&self, name: &str) -> bool {
        self.numbers.contains_key(name)
    }

    /// Takes `wanted`, or else the first of `wanted_1`, `wanted_2`… that is free.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_string();
        while self.contains(&name) {
            let number = self.numbers.entry(wanted.into()).or_default();
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        self.numbers.insert(name.clone(), 0);
        self.list.push(name.clone());
        name
    }
}

impl<'a> FromIterator<&'a str> for Names {
    fn from_iter<I: IntoIterator<Item = &'a str>>(list: I) -> Self {
        let mut names = Self::default();
        for name in list {
            if !names.contains(name) {
                names.fresh(name);
            }
        }
        names
    }
}

/// The field with exactly this name.
pub fn column(name: &str) -> Ast {
    Ast::field(&escape_parameters(name), 0..0)
}

/// `EXPR AS NAME`, or the field alone if it has that name.
pub fn named(value: &Ast, name: &str) -> String {
    if *value == column(name) { value.to_string() } else { format!("{value} AS {}", quote_field(name)) }
}
