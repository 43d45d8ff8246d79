//! Framing: where a record starts and ends, so that a stream can be cut into blocks of whole records.

mod blocks;
mod envelope;
mod line_groups;
mod marks;
mod quote_runs;
mod quoted;
mod regular_table;
mod values;

use std::sync::Arc;

pub use blocks::{Block, Blocks, LONGEST_RECORD};
pub use envelope::{PathStep, RecordPath, Token, Walk, members, value_end};
pub use line_groups::LineGroups;
pub use marks::{Line, Marks, Stops, after_padding, before_return, byte_at, is_escaped, line_feeds, lines};
pub use quote_runs::QuotedCuts;
pub use quoted::{Dialect, QuotedCell, Quotes, Records};
pub use values::Values;

/// What ends a record.
#[derive(Clone)]
pub enum Framing {
    Lines,
    /// A line feed outside quotes.
    Quoted(Dialect),
    JsonValues,
    /// The end of an element of a list inside JSON objects.
    Envelope(RecordPath),
    /// The line that starts the next record.
    LineGroups(Arc<dyn LineGroups>),
}

impl Framing {
    /// The first end of a record at or after `wanted`, or else the last before it. `bytes` start with a record.
    pub fn cut(&self, bytes: &[u8], wanted: usize, ended: bool, marks: &mut Marks) -> Option<usize> {
        let mut last = None;
        let reaches = |end: &usize| *last.insert(*end) >= wanted;
        let found = match self {
            Self::Quoted(dialect) if memchr::memchr(b'"', bytes).is_some() => {
                let from = wanted.saturating_sub(1).min(bytes.len());
                let line_feed = memchr::memchr(b'\n', &bytes[from..]).map(|at| from + at);
                let sure = line_feed.filter(|at| dialect.surely_ends_record(bytes, *at));
                sure.map(|at| at + 1).or_else(|| dialect.record_ends(bytes, ended, marks).find(reaches))
            }
            Self::JsonValues => {
                Values::new(bytes).filter(|(_, closed)| *closed).map(|(value, _)| value.end).find(reaches)
            }
            Self::Envelope(path) => Walk::among_records(bytes, path).filter_map(Token::record_end).find(reaches),
            Self::LineGroups(groups) => line_groups::cut(&**groups, bytes, wanted, ended),
            Self::Lines | Self::Quoted(_) => {
                let from = wanted.saturating_sub(1).min(bytes.len());
                last = memchr::memrchr(b'\n', &bytes[..from]).map(|at| at + 1);
                memchr::memchr(b'\n', &bytes[from..]).map(|at| from + at + 1)
            }
        };
        found.or(if ended { Some(bytes.len()) } else { last })
    }

    /// Whether records are JSON values, which line ends mean nothing to.
    pub fn is_json(&self) -> bool {
        matches!(self, Self::JsonValues | Self::Envelope(_))
    }

    /// How much of a block is records that no further input could change.
    pub fn closed_length(&self, block: &Block) -> usize {
        match self {
            Self::LineGroups(_) if !block.is_last => block.bytes.len(),
            _ => self.cut(&block.bytes, usize::MAX, false, &mut Marks::default()).unwrap_or(0),
        }
    }
}
