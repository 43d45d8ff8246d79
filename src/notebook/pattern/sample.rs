//! The files that a pattern is for, and the lines that it is tried on.

use crate::data::{Error, Result};
use crate::engine::{Control, Engine};
use crate::graph::{Cell, Goal, Graph, View};
use crate::ops::Purpose;
use crate::steps::Cancel;

const SAMPLED_LINES: usize = 200;
/// A longer line is too slow to lay out, and too long to mark.
const LONGEST_LINE: usize = 4000;

/// The files of a `read` cell, without the cell's settings of how to read their lines.
#[derive(Clone)]
pub struct SampledFiles {
    pub engine: Engine,
    /// It has only that cell.
    graph: Graph,
}

impl SampledFiles {
    pub fn of(engine: &Engine, graph: &Graph, cell: &Cell) -> Self {
        let mut cell = cell.clone();
        cell.settings.retain(|key, _| matches!(key, "path" | "encoding"));
        Self { engine: engine.clone(), graph: Graph { cells: vec![cell], ..graph.unfiltered() } }
    }

    pub fn are_detected_as(&self, format: &str, cancel: &Cancel) -> bool {
        let goal = Goal::show(&self.graph.cells[0].id);
        let plan = self.engine.plan(&self.graph, &goal, Purpose::Check, &Control::cancelled_by(cancel));
        plan.is_ok_and(|plan| plan.sources().iter().all(|source| source.format.name == format))
    }

    pub fn first_lines(&self, cancel: &Cancel) -> Result<Vec<String>> {
        let cell = self.graph.cells[0].clone().with("format", "lines");
        let goal = Goal { sinks: Vec::new(), views: vec![View { wire: cell.id.clone(), limit: Some(SAMPLED_LINES) }] };
        let graph = Graph { cells: vec![cell], ..self.graph.clone() };
        let table = self.engine.run_goal(&graph, &goal, Purpose::Preview, &Control::cancelled_by(cancel))?.0.remove(0);
        let column = table.fields.iter().position(|field| field.name == "line");
        let lines = (0..table.rows()).filter_map(|row| Some(table.value(row, column?).to_text(&table.zone)));
        let lines: Vec<String> = lines.filter(|line| !line.is_empty() && line.len() <= LONGEST_LINE).collect();
        if lines.is_empty() || lines.iter().any(|line| line.contains('\0')) {
            return Err(Error::run("these files have no lines of text to mark"));
        }
        Ok(lines)
    }
}

/// The first line that starts as most do, so neither a title nor a line of a stack trace. Indented lines come last.
pub fn typical_line(sample: &[String]) -> usize {
    const COMPARED: usize = 4;
    let shape = |line: &String| {
        let mut kinds: Vec<char> = line.chars().map(kind).collect();
        kinds.dedup();
        kinds.truncate(COMPARED);
        kinds
    };
    let shapes: Vec<_> = sample.iter().map(shape).collect();
    let commonness = |index: &usize| {
        let alike = shapes.iter().filter(|other| **other == shapes[*index]).count();
        (!sample[*index].starts_with(char::is_whitespace), alike)
    };
    (0..sample.len()).rev().max_by_key(commonness).unwrap_or(0)
}

fn kind(letter: char) -> char {
    match letter {
        _ if letter.is_numeric() => '0',
        _ if letter.is_alphabetic() => 'a',
        sign => sign,
    }
}
