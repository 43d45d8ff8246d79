//! `felucca read`.

use super::flags::{RunFlags, SourceFlags};
use super::output::OutputFlag;
use crate::data::Result;
use crate::graph::{Cell, Graph};

/// Print the records of log files
#[derive(clap::Args)]
pub struct Read {
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    records: RecordFlags,
}

/// Which records to take, and how to run.
#[derive(clap::Args)]
pub struct RecordFlags {
    #[command(flatten)]
    source: SourceFlags,
    /// The fields or expressions to print [default: all fields]
    #[arg(long, value_name = "A,B")]
    fields: Vec<String>,
    /// Only the records that meet this condition
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    condition: Option<String>,
    /// Only so many first records
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    #[command(flatten)]
    pub flags: RunFlags,
}

impl Read {
    pub fn run(self) -> Result<()> {
        self.output.deliver_last(&self.records.flags, &self.records.graph())
    }
}

impl RecordFlags {
    /// The `read` cell, then a cell for each flag that acts on its records.
    pub fn graph(&self) -> Graph {
        let columns: Vec<&str> = self.fields.iter().flat_map(|list| split_list(list)).collect();
        let later = [
            self.condition.clone().map(|condition| Cell::new("where", "filter").with("where", condition)),
            (!columns.is_empty()).then(|| Cell::new("fields", "project").with("columns", columns)),
            self.limit.map(|rows| Cell::new("limit", "take").with("rows", rows)),
        ];
        let mut cells = vec![self.source.cell(self.source.files.clone())];
        for cell in later.into_iter().flatten() {
            cells.push(cell.reading(&cells[cells.len() - 1].id));
        }
        Graph::of(cells)
    }
}

/// Splits at the commas that are outside brackets and quotes.
fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let mut quote = None;
    list.split(move |letter| {
        match (letter, quote) {
            (_, Some(open)) => quote = quote.filter(|_| letter != open),
            ('\'' | '"' | '`', None) => quote = Some(letter),
            ('(', None) => depth += 1,
            (')', None) => depth -= 1,
            _ => return letter == ',' && depth == 0,
        }
        false
    })
}
