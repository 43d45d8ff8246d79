//! Results on standard output: CSV into a pipe or file, a table on a terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use super::{bars, messages, progress};
use crate::data::{Batch, Error, Result, Table, Type};
use crate::platform;
use crate::store::export::CsvEncoder;
use crate::store::{LineEncoder, LineSink, Sink};

/// `table` has the result's fields and no rows. On a terminal, a summary gets bars beside its numbers.
pub fn printer(table: Table, verbatim: bool, is_summary: bool) -> Box<dyn Sink> {
    if io::stdout().is_terminal() {
        return Box::new(Aligned { table, widths: None, is_summary });
    }
    let encoder = CsvEncoder::new(table.fields, table.zone, verbatim);
    Box::new(Csv { header: encoder.header(), encoder: Arc::new(encoder) })
}

pub fn print(bytes: &[u8]) -> Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush()).map_err(|cause| match platform::is_closed_pipe(&cause) {
        true => Error::cancelled(),
        false => Error::file("write to", "standard output", cause),
    })
}

struct Csv {
    /// Held until there is a result, so that a run that fails first prints nothing.
    header: Vec<u8>,
    encoder: Arc<CsvEncoder>,
}

impl Sink for Csv {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.write_lines(&self.encoder.lines(batch))
    }

    fn as_lines(&mut self) -> Option<&mut dyn LineSink> {
        Some(self)
    }

    fn finish(&mut self) -> Result<()> {
        print(&std::mem::take(&mut self.header))
    }
}

impl LineSink for Csv {
    fn encoder(&self) -> Arc<dyn LineEncoder> {
        self.encoder.clone()
    }

    fn write_lines(&mut self, lines: &[u8]) -> Result<()> {
        self.finish()?;
        print(lines)
    }
}

/// Columns are as wide as the first rows need, so that a long result still streams.
struct Aligned {
    table: Table,
    widths: Option<Vec<usize>>,
    is_summary: bool,
}

impl Aligned {
    const MEASURED_ROWS: usize = 1000;
    /// A longer value is printed whole, and pushes the rest of its row aside.
    const WIDEST: usize = 60;

    fn line(&self, cells: &[String], widths: &[usize]) -> String {
        let padded = cells.iter().zip(widths).zip(&self.table.fields).map(|((cell, width), field)| {
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            if field.ty == Type::Number { padding + cell } else { format!("{cell}{padding}") }
        });
        padded.collect::<Vec<_>>().join("  ")
    }
}

impl Sink for Aligned {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.table.push(batch);
        if self.table.rows() >= Self::MEASURED_ROWS { self.finish() } else { Ok(()) }
    }

    fn finish(&mut self) -> Result<()> {
        let fields = self.table.fields.clone();
        let zone = self.table.zone.clone();
        let spelt =
            |row| self.table.row(row).iter().map(|value| messages::escape_controls(&value.to_text(&zone))).collect();
        let mut lines: Vec<Vec<String>> = (0..self.table.rows()).map(spelt).collect();
        let is_whole = self.widths.is_none() && self.table.rows() < Self::MEASURED_ROWS;
        let widths = self.widths.take().unwrap_or_else(|| {
            lines.insert(0, fields.iter().map(|field| messages::escape_controls(&field.name)).collect());
            let widest = |column: usize| lines.iter().map(|cells| cells[column].width()).max().unwrap_or(0);
            let widths: Vec<usize> = (0..fields.len()).map(|column| widest(column).min(Self::WIDEST)).collect();
            lines.insert(1, widths.iter().map(|width| "─".repeat(*width)).collect());
            widths
        });
        let mut lines = Vec::from_iter(lines.iter().map(|cells| self.line(cells, &widths)));
        if self.is_summary && is_whole {
            bars::add(&self.table, &mut lines, console::Term::stdout().size().1.into());
        }
        let text: String = lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect();
        self.table = Table::new(fields, zone);
        self.widths = Some(widths);
        progress::clear();
        print(text.as_bytes())
    }
}
