//! The roots of parse trees: scanners that check each line's structure and point at its fields without copying them.
//!
//! A line's verdict never depends on which fields are wanted. Nothing here knows of files or expressions, so the
//! fuzz targets build this folder and `data` alone.

mod access;
mod blocks;
mod delimited;
mod escapes;
mod json;
mod json_tokens;
mod json_values;
mod log_format;
mod marks;
mod pairs;
mod regexes;
mod rows;
mod shapes;
mod spaced;
mod template;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use blocks::{Block, Blocks, Framing, LONGEST_RECORD};
pub use delimited::{Delimited, Dialect};
pub use marks::{Marks, after_padding};
pub use rows::{Keys, MOST_KEYS, Scanned, is_remark, line_feeds};
pub use spaced::{Kind, Spaced, padded_table};

use crate::data::{Error, Result, Tally};
use rows::{Rows, Wanted};

/// How to read the records at some place in a file: all the context that a split needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Syntax {
    Access,
    JsonLines,
    JsonValues,
    Tskv,
    Logfmt,
    Delimited(Delimited),
    Spaced(Spaced),
    Template(template::Template),
    Regexes(regexes::Regexes),
}

impl Syntax {
    /// From one nginx or Apache log format, or from regular expressions with named groups.
    pub fn from_patterns(patterns: &[String]) -> Result<Self> {
        let is_regex = |pattern: &String| pattern.contains("(?<") || pattern.contains("(?P<");
        match patterns {
            [_, ..] if patterns.iter().all(is_regex) => patterns.to_vec().try_into().map(Self::Regexes),
            [pattern] => log_format::parse(pattern).map(Self::Template),
            _ => Err(Error::usage("give one log format, or regular expressions with named groups")),
        }
    }

    pub fn framing(&self) -> Framing {
        match self {
            Self::Delimited(Delimited { dialect, .. }) if dialect.quotes => Framing::Quoted(*dialect),
            Self::JsonValues => Framing::JsonValues,
            _ => Framing::Lines,
        }
    }

    /// The fields, unless each record or directive names its own.
    pub fn columns(&self) -> Option<Vec<String>> {
        match self {
            Self::JsonLines | Self::JsonValues | Self::Tskv | Self::Logfmt => None,
            Self::Spaced(Spaced { kind: Kind::W3c { .. }, .. }) => None,
            Self::Access => Some(access::COLUMNS.map(String::from).into()),
            Self::Delimited(Delimited { columns, .. }) | Self::Spaced(Spaced { columns, .. }) => Some(columns.clone()),
            Self::Template(template) => Some(template.parts.iter().map(|part| part.name.clone()).collect()),
            Self::Regexes(regexes) => Some(regexes.columns()),
        }
    }

    /// Whether any line can be read without those before it.
    pub fn is_context_free(&self) -> bool {
        self.framing() == Framing::Lines && !matches!(self, Self::Spaced(Spaced { kind: Kind::W3c { .. }, .. }))
    }

    /// Becomes the syntax of what follows `block`.
    pub fn pass(&mut self, block: &Block) {
        if let Self::Spaced(spaced) = self {
            spaced.pass(&block.bytes);
        }
    }
}

/// Reads consecutive blocks.
pub struct Scanner {
    syntax: Syntax,
    wanted: Wanted,
    marks: Marks,
    shapes: shapes::Shapes,
}

impl Scanner {
    /// `fields` are distinct.
    pub fn new(syntax: Syntax, fields: Vec<String>) -> Self {
        Self { syntax, wanted: Wanted::new(fields), marks: Marks::default(), shapes: Default::default() }
    }

    /// Counts every line of the block in `tally`, and adds the keys of its records to `keys`.
    pub fn scan(&mut self, block: &Block, keys: Option<&mut Keys>, tally: &mut Tally) -> Scanned {
        let (mut rows, marks) = (Rows::new(&block.bytes, &self.wanted, keys, tally), &mut self.marks);
        match &self.syntax {
            _ if block.overlong => rows.reject(0..block.bytes.len(), "a record is longer than the limit of 64 MB"),
            Syntax::Access => access::scan(marks, &mut rows),
            Syntax::JsonLines => json::scan_lines(&mut self.shapes, marks, &mut rows),
            Syntax::JsonValues => json::scan_values(marks, &mut rows),
            Syntax::Tskv => pairs::scan_tskv(&mut self.shapes, marks, &mut rows),
            Syntax::Logfmt => pairs::scan_logfmt(marks, &mut rows),
            Syntax::Delimited(delimited) => delimited.scan(marks, &mut rows),
            Syntax::Spaced(spaced) => spaced.scan(marks, &mut rows),
            Syntax::Template(template) => template.scan(marks, &mut rows),
            Syntax::Regexes(regexes) => regexes.scan(marks, &mut rows),
        }
        let scanned = rows.finish();
        let ends_mid_line = block.bytes.last() != Some(&b'\n');
        tally.lines += u64::from(ends_mid_line && (block.overlong || self.syntax.framing() != Framing::JsonValues));
        self.syntax.pass(block);
        scanned
    }
}
