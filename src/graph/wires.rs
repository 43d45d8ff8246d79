//! Checking a cell's wires.

use super::Cell;
use crate::data::{Error, Result};
use crate::ops::{Inputs, Operator};

/// The cell that a wire starts at, and the name of its output.
pub fn split<'a, 'w>(cells: &'a [Cell], wire: &'w str) -> Result<(&'a Cell, &'w str)> {
    let find = |(id, output)| cells.iter().find(|cell| cell.id == id).map(|cell| (cell, output));
    find((wire, "")).or_else(|| wire.rsplit_once('.').and_then(find)).ok_or_else(|| {
        Error::usage(format!("there is no cell `{wire}`")).suggesting(wire, cells.iter().map(|cell| cell.id.as_str()))
    })
}

pub fn output_index(cell: &Cell, operator: &Operator, output: &str) -> Result<usize> {
    operator.outputs.iter().position(|name| *name == output).ok_or_else(|| {
        let id = &cell.id;
        let wires: Vec<String> = operator.outputs.iter().map(|name| format!("`{}`", label(id, name))).collect();
        match (wires.is_empty(), output) {
            (true, _) => Error::usage(format!("`{id}` has no rows")),
            (_, "") => {
                Error::usage(format!("`{id}` has several outputs")).with_help(format!("use {}", wires.join(" or ")))
            }
            _ => Error::usage(format!("`{id}` has no output `{output}`"))
                .with_help(format!("use {}", wires.join(" or "))),
        }
    })
}

/// The wire from one output of a cell.
pub fn label(id: &str, output: &str) -> String {
    if output.is_empty() { id.into() } else { format!("{id}.{output}") }
}

pub fn check_input_count(cell: &Cell, operator: &Operator) -> Result<()> {
    let (wanted, help) = match (operator.inputs, cell.from.len()) {
        (Inputs::None, 0) | (Inputs::One, 1) | (Inputs::Two, 2) | (Inputs::Many, 1..) => return Ok(()),
        (Inputs::Any, _) => return Ok(()),
        (Inputs::None, _) => ("takes no input", "remove its `from`"),
        (Inputs::One | Inputs::Many, 0) => ("needs an input", "wire a cell into it, or name one in `from`"),
        (Inputs::One, _) => ("takes one input", "put several end to end with a `concat` cell"),
        (Inputs::Two, _) => ("needs two inputs", "wire two cells into it, or name them in `from`"),
    };
    Err(Error::usage(format!("`{}` {wanted}", operator.name)).with_help(help).in_setting("from"))
}
