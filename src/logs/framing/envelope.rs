//! JSON records inside envelopes, as in `{"Records":[…]}`.
//!
//! After any record a reader is in the same place: inside the innermost list. So a block that starts there can be
//! framed with no knowledge of those before it, and an envelope of any size takes no more memory than a record.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::values::Values;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PathStep {
    /// Into an object, and on to its member of this name.
    Member(String),
    /// Into a list, and on to each element.
    Each,
}

/// The way from an envelope to its records. The last step is `Each`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordPath {
    pub steps: Vec<PathStep>,
    /// How each envelope starts and no record does, which shows where one follows another that was cut off.
    pub opening: Option<String>,
}

impl RecordPath {
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|step| if let PathStep::Member(key) = step { Some(key.as_str()) } else { None })
    }
}

pub enum Token {
    /// With whether its end was seen.
    Record(Range<usize>, bool),
    /// Of an object on the way to the records, which is so many steps in.
    Member { depth: usize, key: Range<usize>, value: Range<usize> },
    /// All that lay deeper than this has ended.
    Left(usize),
    /// An outermost value that is no envelope.
    Stray(Range<usize>),
    /// An envelope starts before the last has ended.
    Restart,
}

impl Token {
    pub(super) fn record_end(self) -> Option<usize> {
        if let Self::Record(record, true) = self { Some(record.end) } else { None }
    }
}

/// The tokens of envelopes, up to the first that is not all there.
pub struct Walk<'a> {
    bytes: &'a [u8],
    path: &'a RecordPath,
    at: usize,
    /// How many of the path's objects and lists are open.
    pub depth: usize,
    /// Where the envelope started, until its first step is taken.
    empty_since: Option<usize>,
}

impl<'a> Walk<'a> {
    pub fn from_outside(bytes: &'a [u8], path: &'a RecordPath) -> Self {
        Self { bytes, path, at: 0, depth: 0, empty_since: None }
    }

    pub fn among_records(bytes: &'a [u8], path: &'a RecordPath) -> Self {
        Self { depth: path.steps.len(), ..Self::from_outside(bytes, path) }
    }

    /// Goes into the value at `at`, if it is what the next step needs.
    fn enter(&mut self, at: usize) -> bool {
        let opener = if self.path.steps[self.depth] == PathStep::Each { b'[' } else { b'{' };
        let fits = self.bytes.get(at) == Some(&opener);
        if fits {
            self.empty_since = (self.depth == 0 && opener == b'{').then_some(at);
            self.at = at + 1;
            self.depth += 1;
        }
        fits
    }

    fn record(&mut self) -> Option<Token> {
        let start = self.at;
        let rest = &self.bytes[self.at..];
        let starts_line = start > 0 && self.bytes[start - 1] == b'\n';
        if starts_line && self.path.opening.as_ref().is_some_and(|opening| rest.starts_with(opening.as_bytes())) {
            self.depth = 0;
            return Some(Token::Restart);
        }
        let (length, closed) = match rest[0] {
            b'{' => Values::new(rest).next().map(|(value, closed)| (value.end, closed))?,
            _ => value_end(rest, 0).map_or((rest.len(), false), |end| (end, true)),
        };
        self.at += length;
        Some(Token::Record(start..self.at, closed))
    }
}

impl Iterator for Walk<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        loop {
            let start = next_token(self.bytes, self.at)?;
            self.at = start;
            if self.depth == 0 {
                if !self.enter(start) {
                    self.at = memchr::memchr(b'\n', &self.bytes[start..]).map_or(self.bytes.len(), |end| start + end);
                    return Some(Token::Stray(start..self.at));
                }
            } else if matches!(self.bytes[start], b'}' | b']') {
                self.at += 1;
                self.depth -= 1;
                let stray = self.empty_since.take().map(|since| Token::Stray(since..self.at));
                return stray.or(Some(Token::Left(self.depth)));
            } else if self.depth == self.path.steps.len() {
                return self.record();
            } else if let PathStep::Member(wanted) = &self.path.steps[self.depth - 1] {
                let (key, value) = key_and_value(self.bytes, start)?;
                let is_wanted = self.bytes[key.clone()] == *wanted.as_bytes();
                self.empty_since.take_if(|_| is_wanted);
                if !(is_wanted && self.enter(value)) {
                    self.at = value_end(self.bytes, value)?;
                    return Some(Token::Member { depth: self.depth, key, value: value..self.at });
                }
            } else if !self.enter(start) {
                self.at = value_end(self.bytes, start)?;
            }
        }
    }
}

fn next_token(bytes: &[u8], from: usize) -> Option<usize> {
    let is_token = |byte: &u8| !byte.is_ascii_whitespace() && !matches!(byte, b',' | b':' | 0);
    Some(from + bytes[from..].iter().position(is_token)?)
}

/// A member's key without its quotes, and where its value starts.
fn key_and_value(bytes: &[u8], start: usize) -> Option<(Range<usize>, usize)> {
    let end = value_end(bytes, start)?;
    Some((start + 1..(end - 1).max(start + 1), next_token(bytes, end)?))
}

/// Where the value at `start` ends, by its brackets and quotes alone. `None` if the bytes end first.
pub fn value_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut depth = 0usize;
    let mut at = start;
    loop {
        at += 1;
        match *bytes.get(at - 1)? {
            b'"' => loop {
                at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)? + 1;
                if bytes[at - 1] == b'"' {
                    break;
                }
                at += 1;
            },
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ if depth == 0 && !b",}] \t\r\n".contains(bytes.get(at)?) => continue,
            _ => {}
        }
        if depth == 0 {
            return Some(at);
        }
    }
}

/// The keys and values of the object at `start`. The last value ends with the bytes, if they end first.
pub fn members(bytes: &[u8], start: usize) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let mut at = start + 1;
    std::iter::from_fn(move || {
        let (key, value) = key_and_value(bytes, next_token(bytes, at).filter(|at| bytes[*at] == b'"')?)?;
        at = value_end(bytes, value).unwrap_or(bytes.len());
        Some((key, value..at))
    })
}
