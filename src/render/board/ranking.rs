//! The order of a tile's rows. It is a cell of the run, since a tile gets only the first of them.

use crate::data::{Field, Type};
use crate::expr::quote_field;
use crate::graph::Cell;
use crate::notebook::{Tile, TileKind};
use crate::ops::{SORT, TOP};
use crate::render::CellCharts;

/// Whether `sort_cell` may give one, as far as can be told without the fields.
pub(super) fn may_need_sorting(tile: &Tile, subject: &CellCharts) -> bool {
    subject.presentation.sort.is_some() && !subject.is_analysis() || may_be_ranked(tile, subject)
}

fn may_be_ranked(tile: &Tile, subject: &CellCharts) -> bool {
    let may_be_list = match tile.kind {
        TileKind::List | TileKind::Map => true,
        TileKind::Auto => !subject.is_meant_as_chart && subject.cell.terms("by").len() < 2,
        _ => false,
    };
    may_be_list && !subject.lineage.is_sorted() && !subject.cell.is(&TOP)
}

/// Whether these are a name and a few figures.
pub(super) fn reads_as_list(fields: &[Field]) -> bool {
    let is_name = |label: &Field| label.name == "value" || label.ty == Type::Text && !label.holds_numbers();
    has_few_figures(fields) && is_name(&fields[0])
}

/// Whether the first is followed by a few of numbers, and no others.
pub(super) fn has_few_figures(fields: &[Field]) -> bool {
    (2..=4).contains(&fields.len()) && fields[1..].iter().all(Field::holds_numbers)
}

/// In the cell's own order, or else a list with its longest bar first.
pub(super) fn sort_cell(tile: &Tile, subject: &CellCharts, wire: &str, fields: &[Field]) -> Option<Cell> {
    if let Some(own) = subject.presentation.sort_cell(wire, fields) {
        return Some(own);
    }
    let labels = fields.iter().position(|field| field.name == "group");
    // Days have an order of their own, as have an analysis's steps and periods.
    let has_order = matches!(fields.get(labels.unwrap_or(0))?.ty, Type::Date | Type::Time)
        || subject.is_analysis() && (labels.is_none() || fields.iter().all(|field| field.name != "value"));
    let is_list = may_be_ranked(tile, subject) && (tile.kind != TileKind::Auto || reads_as_list(fields));
    let mut figures = Vec::from_iter(fields[labels.unwrap_or(0) + 1..].iter().filter(|field| field.holds_numbers()));
    figures.sort_by_key(|field| Some(&field.name) != tile.column.as_ref());
    let keys = Vec::from_iter(figures.iter().map(|field| quote_field(&field.name) + " DESC"));
    (is_list && !has_order && !keys.is_empty())
        .then(|| Cell::new(format!("{wire} (sorted)"), SORT.name).reading(wire).with("by", keys))
}
