//! JSON records, one a line or spread over several. All of a record is checked, whichever keys are wanted.

use std::ops::Range;

use super::escapes::unescape;
use super::json_tokens::{self, scalar_end};
use super::rows::Rows;
use super::shapes::Shapes;
use crate::logs::framing::{Marks, Values, after_padding, before_return, byte_at, line_feeds};

const DEEPEST: u32 = u128::BITS;

#[derive(Clone, Copy)]
enum Flaw {
    NoObject,
    Unexpected,
    BadString,
    TooDeep,
    Trailing,
}

impl Flaw {
    fn reason(self, cut_off: bool) -> &'static str {
        match self {
            Self::NoObject => "not a JSON object",
            Self::TooDeep => "JSON nested more than 128 deep",
            Self::Trailing => "text after the JSON object",
            _ if cut_off => "the JSON is cut off",
            Self::Unexpected => "malformed JSON",
            Self::BadString => "a JSON string is not closed, or has a control character or a bad escape",
        }
    }
}

/// A place in a block whose quotes, backslashes and control characters are marked. Its methods are all inlined, so
/// that it stays in registers.
#[derive(Clone, Copy)]
struct Cursor<'a, const MULTILINE: bool> {
    bytes: &'a [u8],
    marks: &'a [u32],
    at: usize,
    /// The first mark at or after `at`.
    mark: usize,
}

pub fn scan_lines(shapes: &mut Shapes, marks: &mut Marks, rows: &mut Rows) {
    let parse = |line: Range<usize>, rows: &mut Rows| {
        let bytes = &rows.bytes[..line.end];
        let start = after_padding(rows.bytes, line.start);
        let marks = marks.in_line::<2, true>(bytes, start..line.end, *b"\"\\");
        let mut cursor = Cursor::<false> { bytes, marks, at: start, mark: 0 };
        let verdict = cursor.record(rows).and_then(|()| cursor.line_end());
        match verdict {
            Ok(()) => rows.accept(start),
            Err(flaw) => {
                rows.reject_line(start..before_return(bytes, start, line.end), flaw.reason(cursor.at == line.end))
            }
        }
        verdict.is_ok()
    };
    shapes.scan(rows, *b"\"\\", parse, json_tokens::holes);
}

/// The elements of an array, or objects that follow each other, however they are laid out.
pub fn scan_values(marks: &mut Marks, rows: &mut Rows) {
    let bytes = rows.bytes;
    let mut elements = Elements::new(bytes, marks);
    let brackets = |gap: &[u8]| gap.iter().map(|byte| i64::from(*byte == b'[') - i64::from(*byte == b']')).sum();
    let mut last_end = 0;
    for (value, closed) in Values::new(bytes) {
        let gap = &bytes[std::mem::replace(&mut last_end, value.end)..value.start];
        rows.tally.counts.skipped += line_feeds(gap).saturating_sub(1);
        rows.count_opened(brackets(gap));
        elements.scan(value, closed, rows);
    }
    let rest = &bytes[last_end..];
    rows.tally.counts.skipped += line_feeds(rest.strip_suffix(b"\n").unwrap_or(rest));
    rows.count_opened(brackets(rest));
}

/// Scans records that may span lines, in the order in which they lie in a block.
pub struct Elements<'a>(Cursor<'a, true>);

impl<'a> Elements<'a> {
    pub fn new(bytes: &'a [u8], marks: &'a mut Marks) -> Self {
        Self(Cursor { bytes, marks: marks.with_controls(bytes, *b"\"\\"), at: 0, mark: 0 })
    }

    pub fn scan(&mut self, value: Range<usize>, closed: bool, rows: &mut Rows) {
        self.0.jump(value.start);
        match (Cursor { bytes: &self.0.bytes[..value.end], ..self.0 }).record(rows) {
            Ok(()) => rows.accept(value.start),
            Err(flaw) => rows.reject(value, flaw.reason(!closed)),
        }
    }
}

impl<const MULTILINE: bool> Cursor<'_, MULTILINE> {
    #[inline(always)]
    fn peek(&self) -> u8 {
        byte_at(self.bytes, self.at)
    }

    #[inline(always)]
    fn jump(&mut self, to: usize) {
        self.at = to;
        while (self.marks[self.mark] as usize) < to {
            self.mark += 1;
        }
    }

    /// Moves to the next byte that is not white space, and returns it.
    #[inline(always)]
    fn token(&mut self) -> u8 {
        loop {
            match self.peek() {
                byte @ b'!'.. => return byte,
                b' ' => {}
                b'\t' | b'\r' => self.mark += 1,
                b'\n' if MULTILINE && self.at < self.bytes.len() => self.mark += 1,
                byte => return byte,
            }
            self.at += 1;
        }
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte || self.token() == byte;
        self.at += usize::from(found);
        found
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Result<(), Flaw> {
        if self.eat(byte) { Ok(()) } else { Err(Flaw::Unexpected) }
    }

    /// A comma may stay behind where an array was turned into lines.
    #[inline(always)]
    fn line_end(&mut self) -> Result<(), Flaw> {
        if self.token() == b'\n' || self.eat(b',') && self.token() == b'\n' { Ok(()) } else { Err(Flaw::Trailing) }
    }

    #[inline(always)]
    fn record(&mut self, rows: &mut Rows) -> Result<(), Flaw> {
        let bytes = self.bytes;
        self.expect(b'{').map_err(|_| Flaw::NoObject)?;
        if self.eat(b'}') {
            return Ok(());
        }
        loop {
            if self.token() != b'"' {
                return Err(Flaw::Unexpected);
            }
            let key = self.at + 1;
            let escaped = self.string()?;
            let key = &bytes[key..self.at - 1];
            let slot = if escaped { escaped_key(key, rows) } else { rows.key(key) };
            self.expect(b':')?;
            let first = self.token();
            let start = self.at;
            if first == b'"' {
                let escaped = self.string()?;
                slot.into_iter().for_each(|slot| rows.set_escaped(slot, start + 1..self.at - 1, escaped));
            } else {
                if matches!(first, b'{' | b'[') {
                    self.nested()?
                } else {
                    self.scalar()?
                }
                match slot {
                    None => {}
                    Some(slot) if first == b'n' => rows.set_null(slot),
                    Some(slot) if MULTILINE => {
                        let raw = &bytes[start..self.at];
                        rows.set_with(slot, |out| compact(raw, out));
                    }
                    Some(slot) => rows.set(slot, start..self.at),
                }
            }
            if !self.eat(b',') {
                return self.expect(b'}');
            }
        }
    }

    /// From an opening quote to just after the closing one. True if there are escapes between them.
    #[inline(always)]
    fn string(&mut self) -> Result<bool, Flaw> {
        let mut escaped = false;
        loop {
            self.mark += 1;
            self.at = self.marks[self.mark] as usize;
            match self.peek() {
                b'"' => break,
                b'\\' => match self.bytes[self.at + 1..] {
                    [b'"' | b'\\', ..] => self.mark += 1,
                    [b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => {}
                    [b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => {}
                    _ => return Err(Flaw::BadString),
                },
                _ => return Err(Flaw::BadString),
            }
            escaped = true;
        }
        self.at += 1;
        self.mark += 1;
        Ok(escaped)
    }

    #[inline(always)]
    fn scalar(&mut self) -> Result<(), Flaw> {
        self.at = scalar_end(self.bytes, self.at).ok_or(Flaw::Unexpected)?;
        Ok(())
    }

    /// Passes over an object or an array, keeping a bit for each open one instead of recursing.
    #[inline(always)]
    fn nested(&mut self) -> Result<(), Flaw> {
        let mut objects = 0u128;
        let mut depth = 1;
        loop {
            if objects & 1 == 1 {
                if self.token() != b'"' {
                    return Err(Flaw::Unexpected);
                }
                self.string()?;
                self.expect(b':')?;
            }
            match self.token() {
                b'"' => _ = self.string()?,
                b'{' | b'[' if depth == DEEPEST => return Err(Flaw::TooDeep),
                open @ (b'{' | b'[') => {
                    self.at += 1;
                    if !self.eat(if open == b'{' { b'}' } else { b']' }) {
                        objects = objects << 1 | u128::from(open == b'{');
                        depth += 1;
                        continue;
                    }
                }
                _ => self.scalar()?,
            }
            while depth > 1 && !self.eat(b',') {
                self.expect(if objects & 1 == 1 { b'}' } else { b']' })?;
                objects >>= 1;
                depth -= 1;
            }
            if depth == 1 {
                return Ok(());
            }
        }
    }
}

#[cold]
fn escaped_key(raw: &[u8], rows: &mut Rows) -> Option<usize> {
    let mut key = Vec::new();
    unescape(raw, &mut key);
    rows.key(&key)
}

/// Drops the layout of a pretty-printed value, so that equal values are equal text at any indentation.
fn compact(raw: &[u8], out: &mut Vec<u8>) {
    let mut in_string = false;
    let mut escaped = false;
    for byte in raw {
        in_string ^= *byte == b'"' && !escaped;
        escaped = *byte == b'\\' && !escaped;
        if in_string || !byte.is_ascii_whitespace() {
            out.push(*byte);
        }
    }
}
