//! Putting a cell on the board, and taking it off.

use super::session::OpenNotebook;
use crate::graph::Cell;
use crate::notebook::{BOARD_COLUMNS, Edit, Tile};

/// A note has no wire, so its tile names the cell.
fn pinned_name(session: &OpenNotebook, cell: &Cell) -> String {
    session.shown_wire(cell).unwrap_or_else(|| cell.id.clone())
}

pub fn is_pinned(session: &OpenNotebook, cell: &Cell) -> bool {
    let name = pinned_name(session, cell);
    session.document.board().iter().flat_map(Tile::with_tabs).any(|tile| tile.cell == name)
}

/// The edit that adds a tile for the cell at the end of the board, or takes away those that it has.
pub fn toggle(session: &OpenNotebook, cell: &Cell) -> Edit {
    let name = pinned_name(session, cell);
    let board = session.document.board();
    if is_pinned(session, cell) {
        return Edit::Board(board.iter().filter_map(|card| without(card, |tile| tile.cell == name)).collect());
    }
    let usual = Tile::pinned(&name);
    let tile = match session.runner.rows(&name).map(|rows| [rows.table.rows(), rows.table.fields.len()]) {
        _ if cell.output_wires().is_empty() => Tile { width: BOARD_COLUMNS, height: 3, ..usual },
        Some([1, 1]) => Tile { width: 3, height: 3, ..usual },
        _ => usual,
    };
    Edit::Board(board.iter().cloned().chain([tile]).collect())
}

/// The card without some of its tabs, unless none is left.
pub fn without(card: &Tile, is_dropped: impl Fn(&Tile) -> bool) -> Option<Tile> {
    let mut kept = card.with_tabs().filter(|tile| !is_dropped(tile)).cloned();
    let first = kept.next()?;
    Some(Tile { width: card.width, height: card.height, tabs: kept.collect(), ..first })
}
