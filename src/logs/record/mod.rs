//! Records: scanners that check each record's structure and point at its fields without copying them.
//!
//! A record's verdict never depends on which fields are wanted. Nothing here knows of files or expressions, so the
//! fuzz targets build this folder with `framing`, `wrapper` and `data` alone.

mod access;
mod delimited;
mod envelope;
mod escapes;
mod free_form;
mod hole;
mod json;
mod json_tokens;
mod levels;
mod log_format;
mod messages;
mod multiline;
mod pairs;
mod regexes;
mod rows;
mod shapes;
mod spaced;
mod template;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use delimited::Delimited;
pub use envelope::Envelope;
pub use levels::is_level;
pub use messages::{LeadingTime, Messages};
pub use regexes::RecordLines;
pub use rows::{Keys, MOST_KEYS, Scanned, is_remark};
pub use spaced::{Kind, Spaced, padded_table};

use super::framing::{Block, Framing, LineGroups, Marks};
use crate::data::{Error, Result, Tally};
use regexes::Regexes;
use rows::{Rows, Wanted};

/// How to read the records at some place in a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Syntax {
    Access,
    JsonLines,
    JsonValues,
    Envelope(Envelope),
    Tskv,
    Logfmt,
    Delimited(Delimited),
    Spaced(Spaced),
    Template(template::LineTemplate),
    Regexes(Regexes),
    Messages(Messages),
}

impl Syntax {
    /// From one nginx or Apache log format, or from regular expressions with named groups.
    pub fn from_patterns(patterns: &[String], extent: RecordLines) -> Result<Self> {
        let is_regex = |pattern: &String| pattern.contains("(?<") || pattern.contains("(?P<");
        match patterns {
            [_, ..] if patterns.iter().all(is_regex) => {
                let patterns = patterns.iter().map(|pattern| pattern.clone().try_into()).collect::<Result<_>>()?;
                Ok(Self::Regexes(Regexes { patterns, extent }))
            }
            [pattern] => log_format::parse(pattern).map(Self::Template),
            _ => Err(Error::usage("give one log format, or regular expressions with named groups")),
        }
    }

    pub fn framing(&self) -> Framing {
        match self {
            Self::Delimited(Delimited { dialect, .. }) if dialect.quotes => Framing::Quoted(*dialect),
            Self::JsonValues => Framing::JsonValues,
            Self::Envelope(envelope) => Framing::Envelope(envelope.path.clone()),
            _ if self.groups_lines() => Framing::LineGroups(Arc::new(self.clone())),
            _ => Framing::Lines,
        }
    }

    /// Whether a record goes on until a line starts the next.
    pub fn groups_lines(&self) -> bool {
        match self {
            Self::Regexes(regexes) => !matches!(regexes.extent, RecordLines::One),
            other => matches!(other, Self::Messages(_)),
        }
    }

    /// The fields, unless each record or directive names its own.
    pub fn columns(&self) -> Option<Vec<String>> {
        match self {
            Self::JsonLines | Self::JsonValues | Self::Envelope(_) | Self::Tskv | Self::Logfmt => None,
            Self::Spaced(Spaced { kind: Kind::W3c { .. }, .. }) => None,
            Self::Access => Some(access::COLUMNS.map(String::from).into()),
            Self::Delimited(Delimited { columns, .. }) | Self::Spaced(Spaced { columns, .. }) => Some(columns.clone()),
            Self::Template(template) => Some(template.parts.iter().map(|part| part.name.clone()).collect()),
            Self::Regexes(regexes) => Some(regexes.columns()),
            Self::Messages(messages) => {
                let has = |name: &&str| *name != "time" || messages.stamp != LeadingTime::Absent;
                Some(messages::COLUMNS.into_iter().filter(has).map(String::from).collect())
            }
        }
    }

    /// The `strftime` layout of the field `time`, where its values alone may not say what they mean.
    pub fn time_layout(&self) -> Option<&str> {
        if let Self::Template(template) = self { template.time_layout.as_deref() } else { None }
    }

    /// Whether what a record means depends on what came before it.
    pub fn has_state(&self) -> bool {
        matches!(self, Self::Spaced(Spaced { kind: Kind::W3c { .. }, .. }) | Self::Envelope(_))
    }

    /// Becomes the syntax of what follows `block`.
    pub fn pass(&mut self, block: &Block) {
        match self {
            Self::Spaced(spaced) => spaced.pass(&block.bytes),
            Self::Envelope(envelope) => envelope.pass(&block.bytes),
            _ => {}
        }
    }
}

impl LineGroups for Syntax {
    fn record_starts(&self, lines: &[u8]) -> Vec<usize> {
        multiline::starts(lines, |line| match self {
            Self::Regexes(regexes) => regexes.starts_record(line),
            Self::Messages(messages) => messages.time_in(line).is_some(),
            _ => true,
        })
    }
}

/// Reads consecutive blocks.
pub struct RecordScanner {
    syntax: Syntax,
    wanted: Wanted,
    marks: Marks,
    shapes: shapes::Shapes,
}

impl RecordScanner {
    /// `fields` are distinct.
    pub fn new(syntax: Syntax, fields: Vec<String>) -> Self {
        Self { syntax, wanted: Wanted::new(fields), marks: Marks::default(), shapes: Default::default() }
    }

    /// Counts every line of the block in `tally`, and adds the keys of its records to `keys`.
    pub fn scan(&mut self, block: &Block, keys: Option<&mut Keys>, tally: &mut Tally) -> Scanned {
        let mut rows = Rows::new(&block.bytes, &self.wanted, keys, tally);
        let marks = &mut self.marks;
        match &self.syntax {
            _ if block.overlong => rows.reject(0..block.bytes.len(), "a record is longer than the limit of 64 MB"),
            Syntax::Access => access::scan(marks, &mut rows),
            Syntax::JsonLines => json::scan_lines(&mut self.shapes, marks, &mut rows),
            Syntax::JsonValues => json::scan_values(marks, &mut rows),
            Syntax::Envelope(envelope) => envelope.scan(marks, &mut rows),
            Syntax::Tskv => pairs::scan_tskv(&mut self.shapes, marks, &mut rows),
            Syntax::Logfmt => pairs::scan_logfmt(&mut self.shapes, marks, &mut rows),
            Syntax::Delimited(delimited) => delimited.scan(marks, &mut rows),
            Syntax::Spaced(spaced) => spaced.scan(marks, &mut rows),
            Syntax::Template(template) => template.scan(marks, &mut rows),
            Syntax::Regexes(regexes) => regexes.scan(marks, &mut rows),
            Syntax::Messages(messages) => messages.scan(marks, &mut rows),
        }
        let scanned = rows.finish();
        let ends_mid_line = block.bytes.last() != Some(&b'\n');
        let is_json = matches!(self.syntax, Syntax::JsonValues | Syntax::Envelope(_));
        tally.lines += u64::from(ends_mid_line && (block.overlong || !is_json));
        self.syntax.pass(block);
        scanned
    }
}
