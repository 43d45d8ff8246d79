//! Records of cells that may be quoted. One routine finds them for framing, sniffing and scanning, so the three agree.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::marks::{Marks, after_padding, before_return, byte_at, is_escaped};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    pub delimiter: u8,
    /// Whether a quote at the start of a cell opens a quoted one, or is text.
    pub quotes: bool,
    /// Whether a quote in a quoted cell has a backslash before it, as MySQL and PHP write it, or is doubled.
    pub backslashes: bool,
}

pub struct QuotedCell {
    pub text: Range<usize>,
    pub quoted: bool,
    /// Whether it has escaped quotes.
    pub doubled: bool,
}

impl QuotedCell {
    #[inline(always)]
    pub fn trimmed(&self, bytes: &[u8]) -> Range<usize> {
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
pub enum Quotes {
    Sound,
    /// One was not closed, and the record was ended with its line.
    Broken,
    /// The same, but more input might have closed it.
    Open,
}

#[derive(Clone, Copy)]
pub struct Records<'a> {
    bytes: &'a [u8],
    marks: &'a [u32],
    at: usize,
    backslashes: bool,
}

impl<'a> Records<'a> {
    pub fn new(bytes: &'a [u8], dialect: Dialect, marks: &'a mut Marks) -> Self {
        let quote = if dialect.quotes { b'"' } else { b'\n' };
        Self {
            bytes,
            marks: marks.of(bytes, [dialect.delimiter, quote, b'\n']),
            at: 0,
            backslashes: dialect.backslashes,
        }
    }

    /// Gives each cell of the next record to `found`, and returns the record's text.
    #[inline(always)]
    pub fn next(&mut self, mut found: impl FnMut(QuotedCell)) -> Option<(Range<usize>, Quotes)> {
        let bytes = self.bytes;
        if self.at >= bytes.len() {
            return None;
        }
        let first = after_padding(bytes, self.at);
        let mut start = first;
        let mut quotes = Quotes::Sound;
        let mut quoted = None;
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
                    found(quoted.take().unwrap_or(QuotedCell { text: start..end, quoted: false, doubled: false }));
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
    fn quoted(&mut self, open: usize) -> Result<Option<QuotedCell>, Quotes> {
        let bytes = self.bytes;
        let mut index = 0;
        let mut doubled = false;
        let close = loop {
            let at = self.marks[index] as usize;
            index += 1;
            match bytes[at..] {
                [] => return Err(Quotes::Open),
                [b'"', ..] if self.backslashes && is_escaped(bytes, at) => doubled = true,
                [b'"', b'"', ..] => (index, doubled) = (index + 1, true),
                [b'"', ..] => break at,
                _ => {}
            }
        };
        let next = self.marks[index] as usize;
        if byte_at(bytes, next) != b'"' && bytes[close + 1..next].iter().all(|byte| matches!(byte, b' ' | b'\r')) {
            self.marks = &self.marks[index..];
            return Ok(Some(QuotedCell { text: open + 1..close, quoted: true, doubled }));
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

    /// How many cells start with a quote that does not enclose them.
    pub fn broken_cells(self, bytes: &[u8]) -> usize {
        let mut marks = Marks::default();
        let mut records = Records::new(bytes, self, &mut marks);
        let mut broken = 0;
        while records.next(|cell| broken += usize::from(!cell.quoted && bytes[cell.text].starts_with(b"\""))).is_some()
        {
        }
        broken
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
