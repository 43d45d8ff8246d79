//! The sentence that follows an analysis's rows, on standard error.

use std::io::IsTerminal;

use super::messages;
use crate::data::{Batch, Result, Table};
use crate::engine::Engine;
use crate::graph::Graph;
use crate::render::CellCharts;
use crate::store::Sink;

/// A longer result gets no sentence, so that its rows need not be held.
const MOST_ROWS: usize = 100_000;

/// `printer`, followed by the sentence if the cell on `wire` has one. `table` has the result's fields and no rows.
pub fn after(printer: Box<dyn Sink>, table: Table, engine: &Engine, graph: &Graph, wire: &str) -> Box<dyn Sink> {
    match engine.env(graph).and_then(|env| CellCharts::of(graph, wire, env)) {
        Ok(subject) if subject.has_reading() && std::io::stderr().is_terminal() || subject.is_reading_needed() => {
            Box::new(WithReading { printer, subject, table })
        }
        _ => printer,
    }
}

struct WithReading {
    printer: Box<dyn Sink>,
    subject: CellCharts,
    table: Table,
}

impl Sink for WithReading {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        if self.table.rows() <= MOST_ROWS {
            self.table.push(batch);
        }
        self.printer.write(batch)
    }

    fn finish(&mut self) -> Result<()> {
        self.printer.finish()
    }

    fn commit(&mut self) -> Result<()> {
        self.printer.commit()?;
        if let Some(reading) = self.subject.reading(&self.table).filter(|_| self.table.rows() <= MOST_ROWS) {
            super::progress::clear();
            messages::note(&reading);
        }
        Ok(())
    }
}
