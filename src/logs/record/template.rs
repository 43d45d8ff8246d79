//! Lines of fields between fixed pieces of text, as a server's log format describes them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::escapes::unescape;
use super::rows::Rows;
use crate::data::{Bytes32, Needle};
use crate::logs::framing::{Marks, byte_at, is_escaped, lines};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LineTemplate {
    pub prefix: String,
    pub parts: Vec<Part>,
    pub time_layout: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    pub shape: Shape,
    /// The text after the field. Only the last field may have none.
    pub suffix: String,
}

/// What is known of a field's text, which decides where it ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Any,
    /// Digits, or a dash.
    Count,
    /// One word, or several with `, ` or ` : ` between them.
    List,
    /// Text with this many spaces of its own.
    Spaces(usize),
}

impl LineTemplate {
    pub fn scan(&self, marks: &mut Marks, rows: &mut Rows) {
        let bytes = rows.bytes;
        let prefix = Literal::new(&self.prefix);
        let steps: Vec<_> =
            self.parts.iter().map(|part| (part, rows.slot(&part.name), Literal::new(&part.suffix))).collect();
        let has_backslashes = memchr::memchr(b'\\', bytes).is_some();
        'lines: for line in lines(bytes, marks.of(bytes, *b"\"\n")) {
            let mut quotes = line.marks;
            let is_blank = bytes[line.start..line.end].iter().all(u8::is_ascii_whitespace);
            if is_blank || !self.prefix.is_empty() && !prefix.is_at(bytes, line.start..line.end) {
                rows.reject_line(line.start..line.end, &format!("it does not start with `{}`", self.prefix));
                continue;
            }
            let mut at = line.start + self.prefix.len();
            for (part, slot, suffix) in &steps {
                let Some(end) = part.end(bytes, at..line.end, suffix, &mut quotes) else {
                    rows.reject_line(line.start..line.end, &format!("it does not fit the pattern at `{}`", part.name));
                    continue 'lines;
                };
                if has_backslashes && rows.is_wanted(*slot) && bytes[at..end].contains(&b'\\') {
                    rows.set_with(*slot, |out| unescape(&bytes[at..end], out));
                } else {
                    rows.set_unless_dash(*slot, at..end);
                }
                at = end + suffix.text.len();
            }
            match byte_at(bytes, line.end) {
                b'\n' => rows.accept_line(line.start, line.end + 1),
                _ => rows.accept(line.start),
            }
        }
    }
}

/// Fixed text. Fields are so short that a search must start at once, as a window's does.
struct Literal<'a> {
    text: &'a [u8],
    needle: Needle<'a>,
}

impl<'a> Literal<'a> {
    fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), needle: Needle::new(text.as_bytes()) }
    }

    /// Whether `rest` starts with it.
    #[inline(always)]
    fn is_at(&self, bytes: &[u8], rest: Range<usize>) -> bool {
        rest.start + self.text.len() <= rest.end && self.needle.is((&bytes[rest.start..], self.text.len()))
    }

    /// Where it first is in `rest`. An escaped quote does not count. `quotes` are the line's that were not yet passed.
    #[inline(always)]
    fn find(&self, bytes: &[u8], mut rest: Range<usize>, quotes: &mut &[u32]) -> Option<usize> {
        let first = self.text[0];
        // Quoted fields are the long ones, and stepping over them takes no loop whose length varies.
        if first == b'"' {
            let mut later = std::iter::from_fn(|| quotes.split_off_first()).map(|at| *at as usize);
            return later.find(|&at| {
                at >= rest.start
                    && self.is_at(bytes, at..rest.end)
                    && !is_escaped(&bytes[rest.start..], at - rest.start)
            });
        }
        loop {
            let at = find_byte(bytes, rest.clone(), first)?;
            if self.text.len() == 1 || self.is_at(bytes, at..rest.end) {
                return Some(at);
            }
            rest.start = at + 1;
        }
    }
}

#[inline(always)]
fn find_byte(bytes: &[u8], mut rest: Range<usize>, byte: u8) -> Option<usize> {
    while rest.start < rest.end {
        match Bytes32::of(&bytes[rest.start..]).equal(byte) {
            0 => rest.start += Bytes32::BYTES,
            found => return Some(rest.start + found.trailing_zeros() as usize).filter(|at| *at < rest.end),
        }
    }
    None
}

impl Part {
    /// Where this field ends, with which the `rest` of a line starts.
    #[inline(always)]
    fn end(&self, bytes: &[u8], mut rest: Range<usize>, suffix: &Literal, quotes: &mut &[u32]) -> Option<usize> {
        match self.shape {
            Shape::Count => {
                let digits = Bytes32::find(bytes, rest.start, |window| !window.between(b'0', b'9'));
                let end = digits + usize::from(byte_at(bytes, rest.start) == b'-');
                let ends = match suffix.text {
                    [] => byte_at(bytes, end).is_ascii_whitespace(),
                    _ => suffix.is_at(bytes, end..rest.end),
                };
                return (end > rest.start && ends).then_some(end);
            }
            Shape::Spaces(count) if suffix.text.starts_with(b" ") => {
                for _ in 0..count {
                    rest.start = find_byte(bytes, rest.clone(), b' ')? + 1;
                }
            }
            Shape::List if matches!(suffix.text, [] | [b' ']) => {
                let text = &bytes[rest.clone()];
                let joins = |at: usize| {
                    text[..at].ends_with(b",") || text[..at].ends_with(b" :") || text[at..].starts_with(b" : ")
                };
                let space_from = |from: usize| find_byte(bytes, from..rest.end, b' ');
                let mut space = space_from(rest.start);
                while let Some(joining) = space.filter(|space| joins(space - rest.start)) {
                    space = space_from(joining + 1);
                }
                return space.or(suffix.text.is_empty().then_some(rest.end));
            }
            _ => {}
        }
        if suffix.text.is_empty() { Some(rest.end) } else { suffix.find(bytes, rest, quotes) }
    }
}
