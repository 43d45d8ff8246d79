//! Building a graph, a cell at a time.

use std::collections::HashMap;
use std::sync::Arc;

use crate::graph;
use crate::ops::{Closure, Closures};

/// A cell, with all that it reads. Building one reads nothing: a [`Session`](super::Session) checks and runs it.
///
/// Expressions and settings are those of notebooks. A cell may be used any number of times, and is computed once a run.
#[derive(Clone, Debug)]
#[must_use]
pub struct Cell(Arc<Node>);

#[derive(Clone, Debug)]
struct Node {
    cell: graph::Cell,
    inputs: Vec<Cell>,
    closure: Option<Closure>,
}

/// Reads a file, a folder, a glob or a URL. [`Cell::set`] gives it a `format`, a `user` and so on.
pub fn read(path: &str) -> Cell {
    Cell::new("read", Vec::new()).set("path", path)
}

impl Cell {
    fn new(op: &str, inputs: Vec<Self>) -> Self {
        Self(Arc::new(Node { cell: graph::Cell::new("", op), inputs, closure: None }))
    }

    fn with(mut self, key: &str, value: impl Into<toml::Value>) -> Self {
        Arc::make_mut(&mut self.0).cell.settings.insert(key.into(), value.into());
        self
    }

    pub(super) fn calling(mut self, closure: Closure) -> Self {
        Arc::make_mut(&mut self.0).closure = Some(closure);
        self.set("command", "closure")
    }

    /// Any operator with one input, as in `logs.then("segment").set("unique", true)`.
    pub fn then(&self, op: &str) -> Self {
        Self::new(op, vec![self.clone()])
    }

    /// Gives this cell a setting.
    pub fn set(self, key: &str, value: impl ToString) -> Self {
        self.with(key, value.to_string())
    }

    /// Gives this cell a setting that is a list.
    pub fn set_list(self, key: &str, values: &[&str]) -> Self {
        self.with(key, values.to_vec())
    }

    /// Keeps the rows that meet a condition.
    pub fn filter(&self, condition: &str) -> Self {
        self.then("filter").set("where", condition)
    }

    /// Chooses and computes columns, each `EXPR [AS NAME]` or `*`.
    pub fn project(&self, columns: &[&str]) -> Self {
        self.then("project").set_list("columns", columns)
    }

    /// One row for each key, with measures such as `count(*) AS hits`.
    pub fn aggregate(&self, by: &[&str], compute: &[&str]) -> Self {
        self.then("aggregate").set_list("by", by).set_list("compute", compute)
    }

    /// Orders the rows by keys, each `EXPR [DESC]`.
    pub fn sort(&self, by: &[&str]) -> Self {
        self.then("sort").set_list("by", by)
    }

    /// Keeps the first rows.
    pub fn take(&self, rows: usize) -> Self {
        self.then("take").set("rows", rows)
    }

    /// An inner join on keys, each `NAME` or `LEFT = RIGHT`. For another kind, add `.set("how", "left")`.
    pub fn join(&self, right: &Self, on: &[&str]) -> Self {
        Self::new("join", vec![self.clone(), right.clone()]).set_list("on", on)
    }

    /// These rows and then the other's, with columns matched by name.
    pub fn concat(&self, other: &Self) -> Self {
        Self::new("concat", vec![self.clone(), other.clone()])
    }

    /// A `SEGMENT`, `RETENTION`, `FUNNEL` or `SELECT` query, in which these rows are `logs`.
    pub fn query(&self, text: &str) -> Self {
        self.then("query").set("text", text)
    }

    /// A sink for [`Session::run`](super::Session::run), which writes the format that the extension names.
    pub fn write(&self, path: &str) -> Self {
        self.then("write").set("path", path)
    }
}

/// Cells as a graph has them.
#[derive(Default)]
pub(super) struct Lowered {
    pub cells: Vec<graph::Cell>,
    pub closures: Closures,
    ids: HashMap<*const Node, String>,
}

impl Lowered {
    /// Adds a cell after all that it reads, and gives its id.
    pub fn add(&mut self, Cell(node): &Cell) -> String {
        if let Some(id) = self.ids.get(&Arc::as_ptr(node)) {
            return id.clone();
        }
        let from = node.inputs.iter().map(|input| self.add(input)).collect();
        let id = format!("{}{}", node.cell.op, self.cells.len() + 1);
        self.cells.push(graph::Cell { id: id.clone(), from, ..node.cell.clone() });
        self.closures.extend(node.closure.clone().map(|closure| (id.clone(), closure)));
        self.ids.insert(Arc::as_ptr(node), id.clone());
        id
    }
}
