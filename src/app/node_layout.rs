//! Where nodes go when the document does not say: a column for each depth, and a row for each branch.

use egui::{Pos2, Rect, Vec2, pos2, vec2};

use crate::app::outline::Outline;
use crate::notebook::CellPositions;

pub const NODE: Vec2 = vec2(164.0, 52.0);
/// From one node to the next, with room for a row count and a stage's name between them.
const PITCH: Vec2 = vec2(232.0, 100.0);
const NOTES_IN_A_ROW: usize = 5;

/// The top left corner of each cell's node.
pub fn positions(outline: &Outline, stored: &CellPositions) -> Vec<Pos2> {
    let mut positions = automatic(outline);
    let given = Vec::from_iter(outline.graph.cells.iter().map(|cell| stored.get(&cell.id).map(Pos2::from)));
    let mut taken: Vec<Pos2> = given.iter().flatten().copied().collect();
    if taken.is_empty() {
        return positions;
    }
    for index in outline.order.iter().copied() {
        positions[index] = given[index].unwrap_or_else(|| {
            let beside_input = outline.inputs[index].first().map(|input| positions[*input] + vec2(PITCH.x, 0.0));
            let mut at = beside_input.unwrap_or(positions[index]);
            while taken.iter().any(|other| Rect::from_center_size(*other, NODE + PITCH).contains(at)) {
                at.y += PITCH.y;
            }
            taken.push(at);
            at
        });
    }
    positions
}

pub fn as_stored(outline: &Outline, positions: &[Pos2]) -> CellPositions {
    outline.graph.cells.iter().zip(positions).map(|(cell, at)| (cell.id.clone(), [at.x, at.y])).collect()
}

fn automatic(outline: &Outline) -> Vec<Pos2> {
    let cells = &outline.graph.cells;
    let (notes, flow): (Vec<usize>, Vec<usize>) =
        outline.order.iter().partition(|index| cells[**index].output_wires().is_empty());
    let mut grid = vec![(0, 0); cells.len()];
    let mut rows = 0;
    let mut previous = None;
    for index in flow {
        let inputs = &outline.inputs[index];
        rows += usize::from(!previous.is_some_and(|previous| inputs.contains(&previous)));
        grid[index] = (inputs.iter().map(|input| grid[*input].0 + 1).max().unwrap_or(0), rows - 1);
        previous = Some(index);
    }
    for (count, index) in notes.into_iter().enumerate() {
        grid[index] = (count % NOTES_IN_A_ROW, rows + count / NOTES_IN_A_ROW);
    }
    grid.into_iter().map(|(column, row)| pos2(column as f32 * PITCH.x, row as f32 * PITCH.y)).collect()
}
