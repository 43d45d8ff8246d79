//! A board as a workbook: its headline numbers on one sheet, and a sheet for each other tile.

use super::board::is_total;
use super::results::{ShownResult, run_results};
use super::workbook::{sheet, table_of, with_warnings};
use crate::data::{Result, Type, Value};
use crate::engine::{Control, Engine};
use crate::graph::Graph;
use crate::notebook::{Tile, TileKind, TileUnit};
use crate::ops::{NOTE, TOP};
use crate::store::export::{CellStyle, Sheet};

/// A tile has room for a few values of a list, and a sheet for many more.
const LISTED: i64 = 1000;

pub fn board_workbook(engine: &Engine, graph: &Graph, cards: &[Tile], control: &Control) -> Result<Vec<u8>> {
    let has_rows = |tile: &&Tile| graph.source_of(&tile.cell).is_some_and(|cell| !cell.is(&NOTE));
    let tiles = Vec::from_iter(cards.iter().flat_map(Tile::with_tabs).filter(has_rows));
    let mut wires: Vec<String> = Vec::new();
    for tile in &tiles {
        wires.extend((!wires.contains(&tile.cell)).then(|| tile.cell.clone()));
    }
    let (results, report) =
        run_results(engine, &with_long_lists(graph), &wires, Vec::new(), Sheet::MOST_ROWS, control)?;
    let mut headlines = Vec::new();
    let mut sheets = Vec::new();
    for result in &results {
        let own = tiles.iter().copied().filter(|tile| tile.cell == result.wire);
        let (numbers, others): (Vec<&Tile>, Vec<&Tile>) = own.partition(|tile| number(tile, result).is_some());
        headlines.extend(numbers.into_iter().map(|tile| (tile, result)));
        sheets.extend(others.first().map(|tile| tile_sheet(tile, result)).transpose()?);
    }
    with_warnings(summary(&headlines).into_iter().chain(sheets).collect(), &report, control)
}

fn with_long_lists(graph: &Graph) -> Graph {
    let mut longer = graph.clone();
    let is_last = |id: &String| graph.cells.iter().all(|reader| !reader.from.contains(id));
    for list in longer.cells.iter_mut().filter(|cell| cell.is(&TOP) && is_last(&cell.id)) {
        let rows = list.settings.get("rows").and_then(toml::Value::as_integer).unwrap_or(0);
        list.settings.insert("rows".into(), rows.max(LISTED).into());
    }
    longer
}

/// The value of a headline that is one number for the whole range.
fn number(tile: &Tile, result: &ShownResult) -> Option<Value> {
    let column = result.table.position(tile.column.as_ref()?)?;
    let is_of_range = result.table.position("period").is_none() || is_total(&result.subject.cell);
    (tile.kind == TileKind::Number
        && is_of_range
        && result.table.rows() == 1
        && result.table.fields[column].ty == Type::Number)
        .then(|| result.table.value(0, column))
}

fn with_unit(name: &str, unit: TileUnit) -> String {
    match unit {
        TileUnit::Number => name.into(),
        TileUnit::Percent => format!("{name} (%)"),
        TileUnit::Seconds => format!("{name} (seconds)"),
        TileUnit::Milliseconds => format!("{name} (milliseconds)"),
        TileUnit::Bytes => format!("{name} (bytes)"),
    }
}

fn summary(headlines: &[(&Tile, &ShownResult)]) -> Option<Sheet> {
    let (_, first) = headlines.first()?;
    let column = |name: &str, ty, value: &dyn Fn(&Tile, &ShownResult) -> Value| {
        (name.to_owned(), ty, headlines.iter().map(|(tile, result)| value(tile, result)).collect())
    };
    let columns = [
        column("Figure", Type::Text, &|tile, _| Value::Text(with_unit(tile.label(), tile.unit))),
        column("Value", Type::Number, &|tile, result| number(tile, result).unwrap_or(Value::Null)),
        column("Meaning", Type::Text, &|tile, _| Value::Text(tile.note.clone())),
    ];
    let mut sheet = Sheet::new("Summary", "Summary", table_of(columns, &first.table.zone));
    let is_whole =
        |row: &usize| matches!(sheet.table.value(*row, 1), Value::Number(number) if number.as_int().is_some());
    let whole = CellStyle { has_no_decimals: true, ..CellStyle::default() };
    sheet.styles = (0..headlines.len()).filter(is_whole).map(|row| ([row, 1], whole)).collect();
    // One cell may count page views beside all requests, so what it says of bots does not hold for each number.
    let shared = first.notes.iter().filter(|note| headlines.iter().all(|(_, result)| result.notes.contains(note)));
    sheet.notes = [first.context.clone()].into_iter().chain(shared.cloned()).collect();
    Some(sheet)
}

/// Under the tile's own title and headings.
fn tile_sheet(tile: &Tile, result: &ShownResult) -> Result<Sheet> {
    let mut sheet = sheet(result)?;
    if !tile.title.is_empty() {
        sheet.name.clone_from(&tile.title);
    }
    if matches!(tile.kind, TileKind::List | TileKind::Map | TileKind::Chart) {
        let headings = sheet.table.fields.iter_mut().zip(&tile.headings).enumerate();
        for (column, (field, heading)) in headings.filter(|(_, (_, heading))| !heading.is_empty()) {
            field.name = with_unit(heading, if column == 1 { tile.unit } else { TileUnit::Number });
        }
    }
    let is_empty = |column: usize| (0..result.table.rows()).all(|row| result.table.value(row, column) == Value::Null);
    if result.subject.cell.is(&TOP) && sheet.totals.is_none() && sheet.table.fields.len() == 3 && is_empty(1) {
        sheet.table.fields.remove(1);
    }
    sheet.notes.extend(Some(tile.note.clone()).filter(|note| !note.is_empty()));
    Ok(sheet)
}
