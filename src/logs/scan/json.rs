//! JSON records, one a line or spread over several. All of a record is checked, whichever keys are wanted.

use super::escapes::unescape;
use super::json_values::Values;
use super::marks::{Marks, after_padding, before_return, byte_at};
use super::rows::{Rows, line_feeds};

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

pub fn scan_lines(marks: &mut Marks, rows: &mut Rows) {
    let bytes = rows.bytes;
    let mut cursor = Cursor::<false> { bytes, marks: marks.with_controls(bytes, *b"\"\\"), at: 0, mark: 0 };
    while cursor.at < bytes.len() {
        if cursor.peek() != b'{' {
            cursor.jump(after_padding(bytes, cursor.at));
        }
        let start = cursor.at;
        if let Err(flaw) = cursor.record(rows).and_then(|()| cursor.line_end()) {
            let end = memchr::memchr(b'\n', &bytes[cursor.at..]).map_or(bytes.len(), |length| cursor.at + length);
            rows.turn_down(start..before_return(bytes, start, end), flaw.reason(cursor.at == end));
            cursor.jump(end);
        } else {
            rows.accept(start);
        }
        (cursor.at, cursor.mark) = (cursor.at + 1, cursor.mark + 1);
    }
}

/// The elements of an array, or objects that follow each other, however they are laid out.
pub fn scan_values(marks: &mut Marks, rows: &mut Rows) {
    let bytes = rows.bytes;
    let mut cursor = Cursor::<true> { bytes, marks: marks.with_controls(bytes, *b"\"\\"), at: 0, mark: 0 };
    let mut last_end = 0;
    for (value, closed) in Values::new(bytes) {
        rows.tally.counts.skipped += line_feeds(&bytes[last_end..value.start]).saturating_sub(1);
        last_end = value.end;
        cursor.jump(value.start);
        let mut inside = Cursor { bytes: &bytes[..value.end], ..cursor };
        match inside.record(rows) {
            Ok(()) => rows.accept(value.start),
            Err(flaw) => rows.reject(value, flaw.reason(!closed)),
        }
    }
    let rest = &bytes[last_end..];
    rows.tally.counts.skipped += line_feeds(rest.strip_suffix(b"\n").unwrap_or(rest));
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
                match (self.string()?, slot) {
                    (_, None) => {}
                    (false, Some(slot)) => rows.set(slot, start + 1..self.at - 1),
                    (true, Some(slot)) => {
                        let raw = &bytes[start + 1..self.at - 1];
                        rows.set_with(slot, |out| unescape(raw, out));
                    }
                }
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
        (self.at, self.mark) = (self.at + 1, self.mark + 1);
        Ok(escaped)
    }

    #[inline(always)]
    fn scalar(&mut self) -> Result<(), Flaw> {
        self.at += scalar_length(&self.bytes[self.at..]).ok_or(Flaw::Unexpected)?;
        Ok(())
    }

    /// Passes over an object or an array, keeping a bit for each open one instead of recursing.
    #[inline(always)]
    fn nested(&mut self) -> Result<(), Flaw> {
        let (mut objects, mut depth) = (0u128, 1);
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
                        (objects, depth) = (objects << 1 | u128::from(open == b'{'), depth + 1);
                        continue;
                    }
                }
                _ => self.scalar()?,
            }
            while depth > 1 && !self.eat(b',') {
                self.expect(if objects & 1 == 1 { b'}' } else { b']' })?;
                (objects, depth) = (objects >> 1, depth - 1);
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

/// The length of the number or word that `text` starts with. Python writes `NaN` and `Infinity`, so they pass too.
#[inline]
fn scalar_length(text: &[u8]) -> Option<usize> {
    let digits = |from: usize| {
        let count = text[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(from + count)
    };
    let sign = usize::from(text.first() == Some(&b'-'));
    let mut end = match text.get(sign)? {
        b'0' => sign + 1,
        b'1'..=b'9' => digits(sign)?,
        _ => {
            let words: [&[u8]; 6] = [b"null", b"true", b"false", b"NaN", b"Infinity", b"-Infinity"];
            return words.into_iter().find(|word| text.starts_with(word)).map(<[u8]>::len);
        }
    };
    if text.get(end) == Some(&b'.') {
        end = digits(end + 1)?;
    }
    if matches!(text.get(end), Some(b'e' | b'E')) {
        end = digits(end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some(end)
}

/// Drops the layout of a pretty-printed value, so that equal values are equal text at any indentation.
fn compact(raw: &[u8], out: &mut Vec<u8>) {
    let (mut in_string, mut escaped) = (false, false);
    for byte in raw {
        in_string ^= *byte == b'"' && !escaped;
        escaped = *byte == b'\\' && !escaped;
        if in_string || !byte.is_ascii_whitespace() {
            out.push(*byte);
        }
    }
}
