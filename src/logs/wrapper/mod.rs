//! Wrappers: lines, such as syslog's and Docker's, that carry the lines of another format.
//!
//! A wrapper's lines are scanned like any others. Their payloads are put together as a block of their own, which the
//! next layer scans, and each record that it finds gets the fields of the line on which it started.

mod payloads;
mod scanner;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use scanner::Scanner;

use super::framing::{Block, Framing, LineGroups};
use super::record::{RecordScanner, Syntax};
use crate::data::Tally;
use payloads::{LONGEST_GAP, Payloads};

/// How to read the records at some place in a file: all the context that a split needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stack {
    /// Outermost first.
    pub wrappers: Vec<Wrapper>,
    pub syntax: Syntax,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wrapper {
    /// The name of its format.
    pub name: String,
    pub syntax: Syntax,
    /// The field that holds the inner line.
    pub payload: String,
    pub cut: Option<Cut>,
    /// The field that tells apart writers whose cut lines may alternate.
    pub stream: Option<String>,
    /// Whether a line whose payload is no record is one all the same, with only the wrapper's fields.
    pub keeps_others: bool,
    /// Its fields, each with the name that it has beside the inner format's.
    pub fields: Vec<(String, String)>,
}

/// How a line that goes on in the next is marked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cut {
    /// Its payload lacks a line end.
    Unterminated,
    Marked {
        field: String,
        value: String,
    },
}

impl From<Syntax> for Stack {
    fn from(syntax: Syntax) -> Self {
        Self { wrappers: Vec::new(), syntax }
    }
}

impl Stack {
    pub fn framing(&self) -> Framing {
        if !self.wrappers.is_empty() && self.groups_lines(0) {
            return Framing::LineGroups(Arc::new(self.clone()));
        }
        self.outermost().framing()
    }

    /// The syntax of the file's own bytes. No other has any state.
    pub fn outermost(&self) -> &Syntax {
        self.wrappers.first().map_or(&self.syntax, |wrapper| &wrapper.syntax)
    }

    /// Whether a record may take several of the lines that some layer reads.
    fn groups_lines(&self, layer: usize) -> bool {
        let groups = |wrapper: &Wrapper| wrapper.cut.is_some() || wrapper.syntax.groups_lines();
        self.syntax.groups_lines() || self.wrappers[layer..].iter().any(groups)
    }

    /// Whether any line can be read without those before it.
    pub fn is_context_free(&self) -> bool {
        let has_local_cuts = match self.framing() {
            Framing::Lines => true,
            Framing::Quoted(dialect) => !dialect.backslashes,
            _ => false,
        };
        has_local_cuts && !self.outermost().has_state()
    }

    /// Whether each record names its own fields.
    pub fn is_open(&self) -> bool {
        self.syntax.columns().is_none()
    }

    /// The wrappers' fields, by the names that they have beside the inner format's.
    pub fn wrapper_fields(&self) -> impl Iterator<Item = &String> {
        self.wrappers.iter().flat_map(|wrapper| &wrapper.fields).map(|(_, name)| name)
    }

    /// Becomes the stack of what follows `block`.
    pub fn pass(&mut self, block: &Block) {
        self.wrappers.first_mut().map_or(&mut self.syntax, |wrapper| &mut wrapper.syntax).pass(block);
    }

    fn record_starts_at(&self, layer: usize, lines: &[u8]) -> Vec<usize> {
        let Some(wrapper) = self.wrappers.get(layer) else { return self.syntax.record_starts(lines) };
        if wrapper.cut.is_none() && !self.groups_lines(layer + 1) {
            return wrapper.syntax.record_starts(lines);
        }
        let block = Block::whole(lines.into());
        let scanned =
            RecordScanner::new(wrapper.syntax.clone(), wrapper.own_columns()).scan(&block, None, &mut Tally::default());
        let payloads = Payloads::join(wrapper, &scanned.columns, self.groups_lines(layer + 1));
        let inner = self.record_starts_at(layer + 1, &payloads.bytes);
        let starts =
            payloads.all.iter().filter(|payload| payload.is_clear && inner.binary_search(&payload.start).is_ok());
        let line_start = |at: usize| memchr::memrchr(b'\n', &lines[..at]).map_or(0, |end| end + 1);
        starts.map(|payload| line_start(scanned.starts[payload.row] as usize)).collect()
    }
}

impl LineGroups for Stack {
    fn record_starts(&self, lines: &[u8]) -> Vec<usize> {
        self.record_starts_at(0, lines)
    }

    fn look_back(&self) -> usize {
        self.wrappers.iter().filter(|wrapper| wrapper.cut.is_some()).count() * LONGEST_GAP
    }
}

impl Wrapper {
    /// The payloads of a block, as lines.
    pub fn unwrap(&self, block: &Block) -> Vec<u8> {
        let scanned =
            RecordScanner::new(self.syntax.clone(), self.own_columns()).scan(block, None, &mut Tally::default());
        Payloads::join(self, &scanned.columns, false).bytes
    }

    /// What unwrapping takes: the payload, the mark of a cut and the stream. A name that no field has stands for none.
    fn own_columns(&self) -> Vec<String> {
        let mark = if let Some(Cut::Marked { field, .. }) = &self.cut { field } else { "#mark" };
        vec![self.payload.clone(), mark.into(), self.stream.clone().unwrap_or("#stream".into())]
    }
}
