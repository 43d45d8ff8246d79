//! Queries, SQL and Pig, each turned into ordinary cells before planning.

mod analytics;
mod cells;
#[cfg(feature = "gui")]
mod keywords;
pub mod pig;
mod sql;

pub use analytics::{cell_of_query, plain_cell, query_of_cell};
#[cfg(feature = "gui")]
pub use {keywords::keywords, sql::is_select};

use crate::data::{Error, Result};
use crate::graph::{Cell, TranslateInput};
use crate::ops::{PIG, PlanContext};

/// The cells that the text of a `query` or `pig` cell stands for. They read its inputs by their wires' names, and
/// the last one is its result.
pub fn translate(op: &str, text: &str, inputs: &[TranslateInput], context: &PlanContext) -> Result<Vec<Cell>> {
    if op == PIG.name {
        return pig::translate(text, inputs, context);
    }
    if sql::is_select(text) {
        return sql::lower(text, inputs, &context.env);
    }
    if let Some(cell) = cell_of_query(text)? {
        return Ok(vec![Cell { from: inputs.iter().take(1).map(|(wire, _)| wire.to_string()).collect(), ..cell }]);
    }
    let statements = Vec::from_iter(analytics::statement_names());
    let first = text.split_whitespace().next().unwrap_or_default();
    let start = text.len() - text.trim_start().len();
    let error = Error::usage(format!("a query does not start with `{first}`")).at(text, start..start + first.len());
    Err(match sql::instead_of_statement(first) {
        Some(help) => error.with_help(help),
        None => error.suggesting(first, statements.iter().map(String::as_str).chain(["SELECT"])),
    })
}

/// What `plain_cell` gives, or else the `aggregate` cell that describes a `SELECT` which only groups its one input.
pub fn plain_or_aggregate(cell: &Cell) -> Option<Cell> {
    let text = || cell.settings.get("text")?.as_str().filter(|_| cell.from.len() == 1);
    plain_cell(cell).or_else(|| sql::as_aggregate(text()?))
}
