//! Readies generated cells to join a graph.

use crate::graph::{Cell, Graph};

/// Wires the first cell to `input` and each other to the one before, under ids that `graph` does not have yet.
pub fn chain(graph: &Graph, input: &str, cells: Vec<Cell>) -> Vec<Cell> {
    let mut chained: Vec<Cell> = Vec::new();
    for cell in cells {
        let mut id = cell.id.clone();
        let mut number = 1;
        while graph.cells.iter().chain(&chained).any(|other| other.id == id) {
            number += 1;
            id = format!("{}_{number}", cell.id);
        }
        let from = vec![chained.last().map_or(input, |last| &last.id).into()];
        chained.push(Cell { id, from, ..cell });
    }
    chained
}
