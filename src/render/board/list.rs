//! A ranked list, and the filter that a click on a value stands for.

use super::content::spelt;
use super::query::{BoardQuery, LIST_ROWS};
use super::{List, ListRow};
use crate::chart::captions::{capitalised, plain_words};
use crate::chart::rows::label;
use crate::chart::{ChartRows, Country};
use crate::data::{Error, Field, Result, Table, Type, Value};
use crate::expr::syntax::{Form, Term};
use crate::expr::{all_of, equals};
use crate::graph::Cell;
use crate::lang;
use crate::notebook::{Tile, TileUnit};
use crate::ops::{Category, Kind};

/// The column that names a row's value.
pub(super) fn label_column(table: &Table) -> usize {
    table.position("group").unwrap_or(0)
}

/// The columns of numbers after the labels, without those that are empty. That of the bars comes first.
pub(super) fn figure_columns(tile: &Tile, table: &Table) -> Result<Vec<usize>> {
    let has_numbers =
        |column: &usize| (0..table.rows()).any(|row| matches!(table.value(row, *column), Value::Number(_)));
    let mut columns = Vec::from_iter((label_column(table) + 1..table.fields.len()).filter(has_numbers));
    columns.sort_by_key(|column| Some(&table.fields[*column].name) != tile.column.as_ref());
    if columns.is_empty() {
        return Err(
            Error::usage(format!("`{}` has no numbers beside its values", tile.cell)).with_help("show it as a table")
        );
    }
    Ok(columns)
}

pub(super) fn heading(tile: &Tile, table: &Table, column: usize) -> String {
    let own = tile.headings.get(column).filter(|heading| !heading.is_empty()).cloned();
    own.unwrap_or_else(|| capitalised(&plain_words(&table.fields[column].name)))
}

pub(super) fn list(query: &BoardQuery, tile: &Tile, table: &Table) -> Result<List> {
    let labels = label_column(table);
    let columns = figure_columns(tile, table)?;
    let size = |row| ChartRows(table).count(row, &table.fields[columns[0]].name).abs();
    let shown = 0..table.rows().min(LIST_ROWS);
    let largest = shown.clone().map(size).fold(f64::MIN_POSITIVE, f64::max);
    let row = |row| {
        let figure = |column: &usize| {
            let unit = if *column == columns[0] { tile.unit } else { TileUnit::Number };
            let [short, exact] = spelt(&table.value(row, *column), &table.fields[*column], unit);
            (short, exact)
        };
        let (figures, exact): (Vec<String>, Vec<String>) = columns.iter().map(figure).unzip();
        let label = match table.value(row, labels) {
            Value::Null => "(unknown)".into(),
            Value::Text(code)
                if tile.country_names
                    && let Some(country) = Country::named(&code) =>
            {
                country.name.into()
            }
            value => label(&value, table),
        };
        ListRow { label, share: size(row) / largest, figures, exact, condition: query.condition(tile, table, row), row }
    };
    let headings = [labels].into_iter().chain(columns.clone()).map(|column| heading(tile, table, column)).collect();
    Ok(List {
        headings,
        column: table.fields[columns[0]].name.clone(),
        rows: shown.map(row).collect(),
        is_truncated: table.rows() > LIST_ROWS,
    })
}

impl BoardQuery {
    /// The filter that keeps the records behind one row of a tile's table. `None` if the row is not of one value.
    pub fn condition(&self, tile: &Tile, table: &Table, row: usize) -> Option<String> {
        (row < table.rows()).then_some(())?;
        let is_summary = |cell: &Cell| {
            cell.operator()
                .is_some_and(|operator| matches!(operator.category, Category::Summarise | Category::Analytics))
        };
        let mut keys = Vec::from_iter(tile.filter.clone().map(|text| (label_column(table), text)));
        if keys.is_empty() {
            let upstream = self.graph.upstream(self.graph.source_of(&tile.cell)?);
            // What any other query does to its columns is not known.
            let summary =
                upstream.map(lang::plain_or_aggregate).find(|cell| cell.as_ref().is_none_or(is_summary))??;
            let key = |(column, field): (usize, &Field)| Some((column, key_named(&summary, &field.name)?));
            keys.extend(table.fields.iter().enumerate().filter_map(key));
        }
        // A line over time stands for all of its days.
        if keys.len() > 1 {
            keys.retain(|(column, _)| !matches!(table.fields[*column].ty, Type::Date | Type::Time));
        }
        let test = |(column, text): (usize, String)| {
            let is_one_term = matches!(Term::parse(&text).ok()?.ast.form, Form::Path(_) | Form::Call { .. });
            let expression = if is_one_term { text } else { format!("({text})") };
            Some(equals(&expression, &table.value(row, column), &table.zone))
        };
        all_of(keys.into_iter().map(test).collect::<Option<Vec<_>>>()?)
    }
}

/// The expression among a cell's `by` that gives the column `name`.
fn key_named(cell: &Cell, name: &str) -> Option<String> {
    let by = cell.operator()?.setting("by")?;
    let texts = match cell.settings.get("by") {
        Some(toml::Value::Array(keys)) => keys.iter().filter_map(toml::Value::as_str).collect(),
        key => Vec::from_iter(key.and_then(toml::Value::as_str).or(by.default)),
    };
    texts.into_iter().find_map(|text| {
        let term = Term::parse_column(text).ok()?;
        let own = if by.default.is_some() { "value" } else { "group" };
        let is_it = if by.kind == Kind::Expression { name == own } else { term.name == name };
        is_it.then(|| term.ast.label(text).into())
    })
}
