//! Running cells.

use std::sync::Arc;

use super::cell::Lowered;
use super::{Cell, Error, Result, Row};
use crate::engine::{self, Control, Engine, Options};
use crate::graph::{Goal, Graph};
use crate::ops::Purpose;

/// How cells are run. Relative paths start from the working directory, and commands need no further trust.
#[derive(Clone, Debug)]
#[must_use]
pub struct Session(Options);

impl Default for Session {
    fn default() -> Self {
        Self(Options { trusted: true, ..Options::default() })
    }
}

impl Session {
    /// A thread for each core, a quarter of the machine's memory, and UTC.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many tasks run at once.
    pub fn threads(self, threads: usize) -> Self {
        Self(Options { threads: threads.max(1), ..self.0 })
    }

    /// How many bytes a run may hold before it spills to disk.
    pub fn memory(self, bytes: usize) -> Self {
        Self(Options { memory: bytes, ..self.0 })
    }

    /// The zone of days, and of times without one, such as `Europe/Istanbul`.
    pub fn timezone(self, name: &str) -> Self {
        Self(Options { timezone: Some(name.into()), ..self.0 })
    }

    /// The value of `${name}`. Unlike text pasted into an expression, it cannot change the expression's meaning.
    pub fn param(mut self, name: &str, value: impl ToString) -> Self {
        self.0.params.insert(name.into(), value.to_string());
        self
    }

    /// A cell's whole result, in memory.
    pub fn collect(&self, cell: &Cell) -> Result<Table> {
        let (engine, graph, ids) = self.lower(std::slice::from_ref(cell));
        let (table, report) = engine.show(&graph, &ids[0], &Control::default()).map_err(Error)?;
        let columns: Arc<[String]> = table.fields.iter().map(|field| field.name.clone()).collect();
        let rows = (0..table.rows()).map(|row| Row::new(&columns, table.row(row))).collect();
        Ok(Table { columns, rows, report: Report(report) })
    }

    /// Runs sinks together, with one pass over each source. None is written unless all succeed.
    pub fn run(&self, sinks: &[Cell]) -> Result<Report> {
        let (engine, graph, sinks) = self.lower(sinks);
        let control = Control::default();
        if let Some(id) = sinks.iter().find(|id| !graph.sinks().contains(id)) {
            return Err(Error::new(format!("`{id}` is no sink: end it with `write`, or collect it")));
        }
        let goal = Goal { sinks, views: Vec::new() };
        engine.run_goal(&graph, &goal, Purpose::Run, &control).map(|(_, report)| Report(report)).map_err(Error)
    }

    fn lower(&self, cells: &[Cell]) -> (Engine, Graph, Vec<String>) {
        let mut lowered = Lowered::default();
        let mut engine = Engine::new(self.0.clone());
        let ids = cells.iter().map(|cell| lowered.add(cell)).collect();
        engine.closures = lowered.closures;
        (engine, Graph::of(lowered.cells), ids)
    }
}

/// A result.
#[derive(Clone, Debug)]
pub struct Table {
    columns: Arc<[String]>,
    rows: Vec<Row>,
    report: Report,
}

impl Table {
    /// The columns' names.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The rows, in order.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// What the run noticed besides the rows.
    pub fn report(&self) -> &Report {
        &self.report
    }
}

/// What a run read, and what it would warn of.
#[derive(Clone, Debug)]
pub struct Report(engine::Report);

impl Report {
    /// How many records the sources had.
    pub fn records(&self) -> u64 {
        self.0.tally.counts.records
    }

    /// How many lines were no records, and were left out.
    pub fn rejected(&self) -> u64 {
        self.0.tally.counts.rejected
    }

    /// What `felucca run` would print on standard error.
    pub fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }
}
