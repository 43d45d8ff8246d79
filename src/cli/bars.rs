//! Bars beside the numbers of a summary on a terminal.

use unicode_width::UnicodeWidthStr;

use super::messages::escape_controls;
use crate::data::{Table, Value};
use crate::graph::{Cell, Graph};
use crate::lang;
use crate::ops::Category;

const NARROWEST: usize = 8;
const WIDEST: usize = 30;
const GAP: &str = "  ";

/// Whether a wire's rows sum records up. The numbers in records themselves are as often ids or codes as amounts.
pub fn is_summary(graph: &Graph, wire: &str) -> bool {
    let summarises = |cell: &Cell| {
        let plain = lang::plain_or_aggregate(cell);
        let operator = plain.as_ref().and_then(Cell::operator);
        operator.is_some_and(|operator| operator.category == Category::Summarise || operator.charts.is_some())
    };
    graph.source_of(wire).is_some_and(|cell| graph.upstream(cell).any(summarises))
}

/// `lines` are a heading, a rule and the rows of `table`. They stay as they are if `columns` leaves no room.
pub fn add(table: &Table, lines: &mut [String], columns: usize) {
    let used = lines.iter().map(|line| line.width()).max().unwrap_or(0);
    let width = columns.saturating_sub(used + GAP.len() + 1).min(WIDEST);
    let Some(column) = measure(table).filter(|_| table.rows() > 1 && width >= NARROWEST) else { return };
    let values = Vec::from_iter(numbers(table, column).map(Option::unwrap_or_default));
    let least = values.iter().copied().fold(0.0, f64::min);
    let most = values.iter().copied().fold(0.0, f64::max);
    let name = escape_controls(&table.fields[column].name);
    if least == most || name.width() > width {
        return;
    }
    let scale = width as f64 / (most - least);
    let zero = (-least * scale).round() as usize;
    let partial = table.position("partial");
    let bars = values.iter().enumerate().map(|(row, value)| {
        let is_partial = partial.is_some_and(|partial| table.value(row, partial) == Value::Bool(true));
        bar(value * scale, zero, is_partial)
    });
    for (line, added) in lines.iter_mut().zip([name, "─".repeat(width)].into_iter().chain(bars)) {
        *line += &format!("{}{GAP}{added}", " ".repeat(used - line.width()));
    }
}

/// The column that an analysis draws, or else the last one of numbers. The first column says what a row is about.
fn measure(table: &Table) -> Option<usize> {
    let named = ["value", "users"].into_iter().filter_map(|name| table.position(name));
    let mut candidates = named.chain((0..table.fields.len()).rev()).filter(|column| *column > 0);
    candidates.find(|column| numbers(table, *column).any(|number| number.is_some()))
}

fn numbers(table: &Table, column: usize) -> impl Iterator<Item = Option<f64>> {
    (0..table.rows()).map(move |row| match table.value(row, column) {
        Value::Number(number) => Some(number.as_float()),
        _ => None,
    })
}

/// `length` is in letters, and `zero` letters lie left of the axis.
fn bar(length: f64, zero: usize, is_partial: bool) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let block = if is_partial { "░" } else { "█" };
    if length < 0.0 {
        let blocks = (-length.round() as usize).min(zero);
        return " ".repeat(zero - blocks) + &block.repeat(blocks);
    }
    // Only zero has no bar at all.
    let eighths = ((length * 8.0).round() as usize).max(usize::from(length > 0.0));
    " ".repeat(zero) + &block.repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{Batch, Column, Field, Type, Zone};

    /// What is added to the lines of a table of these values, on a terminal with room for `room` letters of bar.
    fn added(values: &[Option<i64>], room: usize) -> Vec<String> {
        let values = Vec::from_iter(values.iter().map(|value| value.map_or(Value::Null, Value::int)));
        let fields = ["day", "hits"].map(|name| Field::new(name, name.into(), Type::Number));
        let columns = fields.iter().map(|field| (field.column.clone(), Column::from_values(Type::Number, &values)));
        let batch = Batch::from_columns(values.len(), columns);
        let mut table = Table::new(fields.to_vec(), Zone::UTC);
        table.push(&batch);
        let mut lines = vec![String::new(); values.len() + 2];
        add(&table, &mut lines, room + GAP.len() + 1);
        lines.iter().map(|line| line.trim_end().replacen(GAP, "", 1)).collect()
    }

    #[test]
    fn bars_start_at_zero_and_are_in_proportion() {
        let lines = added(&[Some(800), Some(450), Some(1), Some(0), None], 8);
        assert_eq!(lines, ["hits", "────────", "████████", "████▌", "▏", "", ""]);
        assert_eq!(added(&[Some(-2), Some(6)], 8)[2..], ["██", "  ██████"]);
    }

    #[test]
    fn there_are_none_without_room_or_anything_to_compare() {
        for lines in [added(&[Some(1), Some(2)], 7), added(&[Some(1)], 20), added(&[Some(0), None], 20)] {
            assert_eq!(lines.concat(), "");
        }
    }
}
