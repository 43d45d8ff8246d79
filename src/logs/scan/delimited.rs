//! CSV and TSV. One routine finds a record's cells for framing, for sniffing and for scanning, so the three agree.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::escapes::undouble;
use super::marks::{Marks, after_padding, before_return, byte_at};
use super::rows::{Rows, is_remark};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    pub delimiter: u8,
    /// Whether a quote at the start of a cell opens a quoted one, or is text.
    pub quotes: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delimited {
    pub dialect: Dialect,
    pub columns: Vec<String>,
    /// How many empty cells may follow the last column, where a file ends its rows with separators.
    pub spare: usize,
    /// The header as written, which is skipped where joining files repeated it. Empty if the file has none.
    pub header: Vec<u8>,
}

struct Cell {
    text: Range<usize>,
    quoted: bool,
    doubled: bool,
}

impl Cell {
    #[inline(always)]
    fn trimmed(&self, bytes: &[u8]) -> Range<usize> {
        let Range { mut start, mut end } = self.text;
        while !self.quoted && start < end && bytes[start] == b' ' {
            start += 1;
        }
        while !self.quoted && start < end && bytes[end - 1] == b' ' {
            end -= 1;
        }
        start..end
    }
}

/// What became of a record's quotes.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Quotes {
    Sound,
    /// One was not closed, and the record was ended with its line.
    Broken,
    /// The same, but more input might have closed it.
    Open,
}

struct Records<'a> {
    bytes: &'a [u8],
    marks: &'a [u32],
    at: usize,
}

impl<'a> Records<'a> {
    fn new(bytes: &'a [u8], dialect: Dialect, marks: &'a mut Marks) -> Self {
        let quote = if dialect.quotes { b'"' } else { b'\n' };
        Self { bytes, marks: marks.of(bytes, [dialect.delimiter, quote, b'\n']), at: 0 }
    }

    /// Gives each cell of the next record to `found`, and returns the record's text.
    #[inline(always)]
    fn next(&mut self, mut found: impl FnMut(Cell)) -> Option<(Range<usize>, Quotes)> {
        let bytes = self.bytes;
        if self.at >= bytes.len() {
            return None;
        }
        let first = after_padding(bytes, self.at);
        let (mut start, mut quotes, mut quoted) = (first, Quotes::Sound, None);
        loop {
            let at = self.marks[0] as usize;
            self.marks = &self.marks[1..];
            match byte_at(bytes, at) {
                b'"' if bytes[start..at].iter().all(|byte| *byte == b' ') => match self.quoted(at) {
                    Ok(cell) => quoted = cell,
                    Err(flaw) if flaw > quotes => quotes = flaw,
                    Err(_) => {}
                },
                b'"' => {}
                byte => {
                    let end = if byte == b'\n' { before_return(bytes, start, at) } else { at };
                    found(quoted.take().unwrap_or(Cell { text: start..end, quoted: false, doubled: false }));
                    start = at + 1;
                    if byte == b'\n' {
                        self.at = start;
                        return Some((first..end, quotes));
                    }
                }
            }
        }
    }

    /// The cell that the quote at `open` starts, or none if it is only text, as in `"Big" Joe`.
    #[inline]
    fn quoted(&mut self, open: usize) -> Result<Option<Cell>, Quotes> {
        let (bytes, mut index, mut doubled) = (self.bytes, 0, false);
        let close = loop {
            let at = self.marks[index] as usize;
            index += 1;
            match bytes[at..] {
                [] => return Err(Quotes::Open),
                [b'"', b'"', ..] => (index, doubled) = (index + 1, true),
                [b'"', ..] => break at,
                _ => {}
            }
        };
        let next = self.marks[index] as usize;
        if byte_at(bytes, next) != b'"' && bytes[close + 1..next].iter().all(|byte| matches!(byte, b' ' | b'\r')) {
            self.marks = &self.marks[index..];
            return Ok(Some(Cell { text: open + 1..close, quoted: true, doubled }));
        }
        if bytes[open..close].contains(&b'\n') { Err(Quotes::Broken) } else { Ok(None) }
    }
}

impl Dialect {
    /// The end of each record that more input could not change.
    pub fn record_ends<'a>(self, bytes: &'a [u8], ended: bool, marks: &'a mut Marks) -> impl Iterator<Item = usize> {
        let mut records = Records::new(bytes, self, marks);
        std::iter::from_fn(move || {
            let (_, quotes) = records.next(|_| {})?;
            let is_final = ended || quotes != Quotes::Open && records.at <= bytes.len();
            is_final.then_some(records.at.min(bytes.len()))
        })
    }

    /// The first records, each with its place and its cells.
    pub fn table(self, bytes: &[u8], most: usize) -> Vec<(Range<usize>, Vec<String>)> {
        let mut marks = Marks::default();
        let mut records = Records::new(bytes, self, &mut marks);
        let next = || {
            let mut cells = Vec::new();
            let (record, _) = records.next(|cell| {
                let text = String::from_utf8_lossy(&bytes[cell.text]);
                cells.push(if cell.doubled { text.replace("\"\"", "\"") } else { text.into_owned() });
            })?;
            Some((record, cells))
        };
        std::iter::from_fn(next).take(most).collect()
    }
}

impl Delimited {
    pub fn scan(&self, marks: &mut Marks, rows: &mut Rows) {
        let bytes = rows.bytes;
        let slots: Vec<usize> = self.columns.iter().map(|name| rows.slot(name)).collect();
        let mut records = Records::new(bytes, self.dialect, marks);
        // Spaces around cells are how people lay out a table. In a bare log they are data.
        let trims = !self.header.is_empty();
        loop {
            let (mut count, mut filled, mut label) = (0, 0, 0..0);
            let found = |cell: Cell| {
                let trimmed = cell.trimmed(bytes);
                let text = if trims { trimmed.clone() } else { cell.text };
                count += 1;
                if !trimmed.is_empty() {
                    (label, filled) = (if filled == 0 { trimmed } else { label.clone() }, count);
                }
                match slots.get(count - 1) {
                    Some(slot) if cell.doubled => rows.set_with(*slot, |out| undouble(&bytes[text], out)),
                    Some(slot) if !text.is_empty() => rows.set(*slot, text),
                    _ => {}
                }
            };
            let Some((record, quotes)) = records.next(found) else { return };
            let text = &bytes[record.clone()];
            if quotes != Quotes::Sound {
                rows.reject(record, "a quote is not closed");
            } else if filled == 0 || slots.len() > 1 && (text == self.header || count == 1 && is_remark(text)) {
                rows.skip();
            } else if count < slots.len() || count > slots.len() + self.spare || filled > slots.len() {
                rows.reject(record, &wrong_count(count, slots.len()));
            } else {
                if matches!(
                    &bytes[label],
                    b"Total" | b"TOTAL" | b"Totals" | b"Total:" | b"Grand Total" | b"Grand total"
                ) {
                    let description =
                        "labelled as a total, yet counted as a record: filter it out if it sums the others";
                    rows.tally.count(1, "row", description, Some(text));
                }
                rows.accept(record.start);
            }
        }
    }
}

pub fn wrong_count(found: usize, expected: usize) -> String {
    format!("{found} cell{} instead of {expected}", if found == 1 { "" } else { "s" })
}
