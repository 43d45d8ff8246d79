//! The changes that can be made to a document. Nothing else changes one.

use std::collections::BTreeMap;

use crate::graph::Cell;

/// Where each cell sits on the canvas.
pub type Layout = BTreeMap<String, [f32; 2]>;

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Sets one of a cell's settings, or removes it.
    Set {
        cell: String,
        key: String,
        value: Option<toml::Value>,
    },
    /// Adds cells, which may read each other, after a cell or else at the end. An id that is taken gets a number.
    Add {
        cells: Vec<Cell>,
        after: Option<String>,
    },
    /// Removes a cell. What read it reads its input instead.
    Remove(String),
    Rename {
        cell: String,
        to: String,
    },
    /// Replaces a cell's inputs.
    Wire {
        cell: String,
        from: Vec<String>,
    },
    /// Moves a cell to another place in the notebook's order.
    Reorder {
        cell: String,
        to: usize,
    },
    /// Moves cells on the canvas.
    Place(Layout),
    Title(String),
    Timezone(Option<String>),
    /// Sets a parameter, or removes it.
    Param {
        name: String,
        value: Option<String>,
    },
}
