//! Values with white space between them and quotes where needed: W3C logs, load-balancer logs and padded columns.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::delimited::wrong_count;
use super::escapes::{undouble, unescape};
use super::rows::Rows;
use crate::logs::framing::{Line, Marks, is_escaped, lines};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spaced {
    pub columns: Vec<String>,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// `#Fields` lines name the columns. `date` is from the last `#Date` line, for logs that have only a time.
    W3c { date: Option<String> },
    /// A server's fixed columns, to which its later versions add. Quoted values have backslash escapes.
    Fixed { required: usize },
    /// A table with at least `gap` spaces between cells, and its header as written.
    Padded { gap: usize, header: Vec<u8> },
}

impl Spaced {
    pub fn scan(&self, marks: &mut Marks, rows: &mut Rows) {
        let bytes = rows.bytes;
        let mut now = Cow::Borrowed(self);
        let mut slots = now.slots(rows);
        let date_slot = rows.slot("date");
        for line in lines(bytes, marks.of(bytes, *b" \t\"\n")) {
            let text = &bytes[line.start..line.end];
            if matches!(self.kind, Kind::W3c { .. }) && text.starts_with(b"#") {
                now.to_mut().obey(text);
                rows.skip();
                slots = now.slots(rows);
                continue;
            }
            if let Kind::W3c { date: Some(date) } = &now.kind {
                // A column of that name overwrites it.
                rows.set_with(date_slot, |out| out.extend_from_slice(date.as_bytes()));
            }
            let mut count = 0;
            let closed = self.kind.values(bytes, &line, |value, quoted| {
                if let Some(slot) = slots.get(count).filter(|slot| rows.is_wanted(**slot)) {
                    self.kind.set(*slot, value, quoted, rows);
                }
                count += 1;
            });
            let fits = match self.kind {
                Kind::Fixed { required } => count >= required,
                _ => count == slots.len(),
            };
            match &self.kind {
                Kind::Padded { header, .. } if text == header || is_rule(text) => rows.skip(),
                _ if count == 0 || text.starts_with(b"# ") => rows.skip(),
                _ if !closed => rows.reject_line(line.start..line.end, "a quote is not closed"),
                _ if slots.is_empty() => rows.reject_line(line.start..line.end, "no #Fields line comes before it"),
                _ if !fits => rows.reject_line(line.start..line.end, &wrong_count(count, slots.len())),
                _ => rows.accept(line.start),
            }
        }
    }

    fn slots(&self, rows: &mut Rows) -> Vec<usize> {
        let has = |name: &str| self.columns.iter().any(|column| column == name);
        if matches!(self.kind, Kind::W3c { date: Some(_) }) && has("time") && !has("date") {
            rows.announce(&["date".into()]);
        }
        rows.announce(&self.columns);
        self.columns.iter().map(|name| rows.slot(name)).collect()
    }

    /// Takes in the directives of a block, which govern the blocks after it.
    pub fn pass(&mut self, bytes: &[u8]) {
        if matches!(self.kind, Kind::W3c { .. }) && memchr::memchr(b'#', bytes).is_some() {
            let mut marks = Marks::default();
            lines(bytes, marks.of(bytes, *b"\n")).for_each(|line| self.obey(&bytes[line.start..line.end]));
        }
    }

    fn obey(&mut self, line: &[u8]) {
        if let Some(names) = line.strip_prefix(b"#Fields:") {
            self.columns = String::from_utf8_lossy(names).split_whitespace().map(String::from).collect();
        } else if let Some(time) = line.strip_prefix(b"#Date:") {
            self.kind = Kind::W3c { date: String::from_utf8_lossy(time).split_whitespace().next().map(String::from) };
        }
    }
}

/// A line of dashes under a header.
fn is_rule(text: &[u8]) -> bool {
    text.trim_ascii_start().starts_with(b"--") && text.iter().all(|byte| b"- +".contains(byte))
}

impl Kind {
    /// Gives each value of a line to `found`, with whether it was quoted. False if a quote is left open.
    #[inline(always)]
    fn values(&self, bytes: &[u8], line: &Line, mut found: impl FnMut(Range<usize>, bool)) -> bool {
        let bytes = &bytes[..line.end];
        let is_space = |at: usize| bytes.get(at).is_none_or(|byte| matches!(byte, b' ' | b'\t'));
        let mut marks = line.marks.iter().map(|mark| *mark as usize);
        // Where tabs separate a W3C log's values, as in CloudFront's, a space is text.
        let tabbed = matches!(self, Self::W3c { .. }) && memchr::memchr(b'\t', &bytes[line.start..]).is_some();
        let wide = matches!(self, Self::Padded { gap: 2.., .. });
        let mut start = line.start;
        while let Some(at) = marks.next() {
            match bytes[at] {
                b'"' if at == start && !tabbed => {
                    let escaped = |at: usize| matches!(self, Self::Fixed { .. }) && is_escaped(bytes, at);
                    let mut odd = false;
                    let closes = |mark: &usize| {
                        let is_quote = bytes[*mark] == b'"' && !escaped(*mark);
                        odd ^= is_quote;
                        is_quote && (odd || matches!(self, Self::Fixed { .. })) && is_space(mark + 1)
                    };
                    let Some(close) = marks.find(closes) else { return false };
                    found(start + 1..close, true);
                    marks.next();
                    start = close + 2;
                }
                b'"' => {}
                b' ' if tabbed || wide && at > start && !is_space(at + 1) => {}
                _ => {
                    if at > start || tabbed {
                        found(start..at, false);
                    }
                    start = at + 1;
                }
            }
        }
        if start < line.end {
            found(start..line.end, false);
        }
        true
    }

    #[inline]
    fn set(&self, slot: usize, value: Range<usize>, quoted: bool, rows: &mut Rows) {
        let raw = &rows.bytes[value.clone()];
        match self {
            _ if raw.is_empty() => rows.set_null(slot),
            Self::Fixed { .. } if quoted && raw.contains(&b'\\') => rows.set_with(slot, |out| unescape(raw, out)),
            Self::W3c { .. } | Self::Padded { .. } if quoted && raw.contains(&b'"') => {
                rows.set_with(slot, |out| undouble(raw, out));
            }
            Self::W3c { .. } | Self::Fixed { .. } if raw == b"-" => rows.set_null(slot),
            _ => rows.set(slot, value),
        }
    }
}

/// The first lines of padded columns, each with its place and its cells.
pub fn padded_table(bytes: &[u8], gap: usize, most: usize) -> Vec<(Range<usize>, Vec<String>)> {
    let kind = Kind::Padded { gap, header: Vec::new() };
    let mut marks = Marks::default();
    let row = |line: Line| {
        let mut cells = Vec::new();
        kind.values(bytes, &line, |value, _| cells.push(String::from_utf8_lossy(&bytes[value]).into_owned()));
        (line.start..line.end, cells)
    };
    lines(bytes, marks.of(bytes, *b" \t\"\n"))
        .filter(|line| !is_rule(&bytes[line.start..line.end]))
        .take(most)
        .map(row)
        .collect()
}
