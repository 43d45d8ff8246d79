//! Results as one workbook, with a sheet for each.

use std::collections::HashMap;

use super::results::{ShownResult, run_results};
use crate::chart::captions::{capitalised, heading};
use crate::chart::figure::{Grid, GridRow};
use crate::chart::{Figure, NoteKind, Palette, spelling};
use crate::data::{Batch, Column, Error, Field, Number, Result, Table, Type, Value, Zone};
use crate::engine::{Control, Engine, Report};
use crate::graph::Graph;
use crate::ops::TOP;
use crate::store::export::{CellStyle, Sheet, write_workbook};

/// Runs `wires` in one plan with `sinks`. Returns the file's bytes and the run's report.
pub fn workbook(
    engine: &Engine,
    graph: &Graph,
    wires: &[String],
    sinks: Vec<String>,
    control: &Control,
) -> Result<(Vec<u8>, Report)> {
    let (results, report) = run_results(engine, graph, wires, sinks, Sheet::MOST_ROWS, control)?;
    let sheets = results.iter().map(sheet).collect::<Result<_>>()?;
    Ok((with_warnings(sheets, &report, control)?, report))
}

/// The file, with the run's warnings on a last sheet.
pub(super) fn with_warnings(mut sheets: Vec<Sheet>, report: &Report, control: &Control) -> Result<Vec<u8>> {
    if sheets.is_empty() {
        return Err(Error::usage("the notebook has no result to put in a workbook"));
    }
    // A warning's advice is for whoever has the notebook, and its later lines are examples with the paths of files.
    let worded = |text: &str| Some(Value::Text(capitalised(&text.lines().next()?.replace('`', "\""))));
    let warnings = Vec::from_iter(report.warnings_with_remedies().iter().filter_map(|warning| worded(&warning.text)));
    if !warnings.is_empty() {
        let table = table_of([("Warning".to_owned(), Type::Text, warnings)], &Zone::UTC);
        sheets.push(Sheet::new("Warnings", "What to know before relying on these figures", table));
    }
    write_workbook(&sheets, || control.cancel.check())
}

pub(super) fn sheet(result: &ShownResult) -> Result<Sheet> {
    if !result.is_whole {
        let most = spelling::count(Sheet::MOST_ROWS);
        let error = Error::usage(format!("`{}` has more than the {most} rows that fit on a sheet", result.name));
        return Err(error.with_help("summarise or filter it, or write it as CSV or Parquet"));
    }
    let shown = result.subject.presentation.show.as_deref();
    let chart = result.charts.iter().find(|chart| Some(chart.name) == shown);
    let chart = chart.or(result.charts.first().filter(|_| result.subject.is_meant_as_chart));
    let title = chart.map_or_else(|| heading(&result.name), |chart| chart.title.clone());
    let title = if chart.is_none() && result.name != result.wire { result.name.clone() } else { title };
    let context = [result.context.clone()].into_iter().chain(result.reading.clone());
    // A heat map that leaves rows out is no substitute for the table.
    if let Some(chart) =
        chart.filter(|chart| shown != Some("Table") && !chart.notes.iter().any(|note| note.kind == NoteKind::LeftOut))
        && let Figure::Grid(grid) = &chart.figure
    {
        let notes = chart.notes.iter().map(|note| note.marked_by("In italics"));
        let sheet = Sheet::new(&result.name, &title, grid_table(grid, &result.table.zone));
        return Ok(Sheet { notes: context.chain(notes).collect(), styles: grid_styles(grid), ..sheet });
    }
    let mut table = Table::clone(&result.table);
    for (field, heading) in table.fields.iter_mut().zip(result.subject.headings(&result.table)) {
        field.reading.format = result.subject.format_of(field);
        field.name = heading;
    }
    let notes = context.chain(result.notes.iter().cloned()).chain(cut_note(result)).collect();
    Ok(Sheet { notes, totals: result.totals_row(), ..Sheet::new(&result.name, &title, table) })
}

/// For a `top` cell that has as many rows as it may.
fn cut_note(result: &ShownResult) -> Option<String> {
    let cell = Some(&result.subject.cell).filter(|cell| cell.is(&TOP))?;
    let given = cell.settings.get("rows").map(ToString::to_string);
    let most: usize = given.as_deref().or(TOP.setting("rows")?.default)?.parse().ok()?;
    (result.table.rows() == most).then(|| format!("Only the top {}.", spelling::count(most)))
}

pub(super) fn table_of(columns: impl IntoIterator<Item = (String, Type, Vec<Value>)>, zone: &Zone) -> Table {
    let mut fields = Vec::new();
    let mut filled = Vec::new();
    for (index, (name, ty, values)) in columns.into_iter().enumerate() {
        fields.push(Field::new(name, index.to_string().into(), ty));
        filled.push((fields[index].column.clone(), Column::from_values(ty, &values)));
    }
    let mut table = Table::new(fields, zone.clone());
    table.push(&Batch::from_columns(filled.first().map_or(0, |(_, column)| column.len()), filled));
    table
}

/// How many columns stand before a heat map's cells: its labels, and its sizes if it has any.
fn side_columns(grid: &Grid) -> usize {
    1 + usize::from(!grid.corner[1].is_empty())
}

/// A heat map's numbers as they are laid out, such as the triangle of retention.
fn grid_table(grid: &Grid, zone: &Zone) -> Table {
    let number = |value: Option<f64>| value.and_then(Number::from_float).map_or(Value::Null, Value::Number);
    let column = |name: &String, ty, value: &dyn Fn(&GridRow) -> Value| {
        (name.clone(), ty, grid.rows.iter().map(value).collect())
    };
    let sides = [
        column(&grid.corner[0], Type::Text, &|row| Value::Text(row.label.clone())),
        column(&grid.corner[1], Type::Number, &|row| number(row.remark.replace(',', "").parse().ok())),
    ];
    let cells = grid.columns.iter().enumerate().map(|(index, name)| {
        column(name, Type::Number, &|row| number(row.cells.get(index).and_then(Option::as_ref).map(|cell| cell.value)))
    });
    let mut table = table_of(sides.into_iter().take(side_columns(grid)).chain(cells), zone);
    let are_shares =
        grid.rows.iter().flat_map(|row| &row.cells).flatten().all(|cell| cell.text == spelling::percent(cell.value));
    for field in &mut table.fields[side_columns(grid)..] {
        field.reading.format = "percent".parse().ok().filter(|_| are_shares);
    }
    table
}

fn grid_styles(grid: &Grid) -> HashMap<[usize; 2], CellStyle> {
    let mut styles = HashMap::new();
    for (index, row) in grid.rows.iter().enumerate() {
        styles.insert([index, 0], CellStyle { is_bold: row.is_summary, ..CellStyle::default() });
        for (column, cell) in row.cells.iter().enumerate().filter_map(|(column, cell)| Some((column, cell.as_ref()?))) {
            // Pale enough for black text, which any spreadsheet prints.
            let fill = Palette::LIGHT.heat(cell.heat.min(1.0) * if cell.is_incomplete { 0.15 } else { 0.55 });
            let style = CellStyle {
                fill: Some(u32::from_be_bytes(fill.0) >> 8),
                is_bold: row.is_summary,
                is_italic: cell.is_incomplete,
                ..CellStyle::default()
            };
            styles.insert([index, side_columns(grid) + column], style);
        }
    }
    styles
}

/// A heat map as CSV. Shares are written as percentages, and what is incomplete is left empty, since CSV cannot mark it.
#[cfg(feature = "gui")]
pub fn grid_csv(grid: &Grid) -> Vec<u8> {
    use crate::store::LineEncoder;
    use crate::store::export::{BYTE_ORDER_MARK, CsvEncoder};

    let mut grid = grid.clone();
    grid.rows.iter_mut().flat_map(|row| &mut row.cells).for_each(|cell| _ = cell.take_if(|cell| cell.is_incomplete));
    let numbers = grid_table(&grid, &Zone::UTC);
    let columns = numbers.fields.iter().enumerate().map(|(column, field)| {
        let values = (0..numbers.rows()).map(|row| match (numbers.value(row, column), field.reading.format) {
            (Value::Number(share), Some(format)) => Value::Text(spelling::formatted(share, format.with_decimals(2))),
            (value, _) => value,
        });
        (field.name.clone(), if field.reading.format.is_some() { Type::Text } else { field.ty }, values.collect())
    });
    let table = table_of(columns, &Zone::UTC);
    let encoder = CsvEncoder::new(table.fields.clone(), Zone::UTC, false);
    [BYTE_ORDER_MARK.to_vec(), encoder.header(), encoder.lines(&table.batches()[0])].concat()
}
