//! Where the records of a JSON array start and end. It only matches braces: checking is the scanner's job.

use std::ops::Range;

/// Each value between the brackets, commas and white space of an array, and whether its end was seen.
pub struct Values<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Values<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// Moves past a string's closing quote. No string has a line feed, so one ends a broken string too.
    fn pass_string(&mut self) {
        while let Some(length) = memchr::memchr3(b'"', b'\\', b'\n', &self.bytes[self.at..]) {
            self.at += length + 1;
            if self.bytes[self.at - 1] != b'\\' {
                return;
            }
            self.at = self.bytes.len().min(self.at + 1);
        }
        self.at = self.bytes.len();
    }
}

fn is_separator(byte: u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, b'[' | b']' | b',' | 0)
}

impl Iterator for Values<'_> {
    type Item = (Range<usize>, bool);

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.at + self.bytes[self.at..].iter().position(|byte| !is_separator(*byte))?;
        // A bit for each open bracket or brace, the innermost lowest, which is set for a bracket.
        let mut depth = 0usize;
        let mut brackets = 0u128;
        let mut last = start;
        self.at = start;
        while let Some(&byte) = self.bytes.get(self.at) {
            if depth == 0 && self.at > start && (is_separator(byte) || byte == b'{') {
                return Some((start..self.at, true));
            }
            // In an object, a brace can only follow a colon. Any other starts the record after a broken one.
            if byte == b'{' && depth > 0 && brackets & 1 == 0 && self.bytes[last] != b':' {
                return Some((start..last + 1, false));
            }
            self.at += 1;
            match byte {
                b'"' => self.pass_string(),
                b'{' => (depth, brackets) = (depth + 1, brackets << 1),
                b'[' => brackets = brackets << 1 | 1,
                b']' => brackets >>= brackets & 1,
                b'}' if depth <= 1 => return Some((start..self.at, true)),
                b'}' => (depth, brackets) = (depth - 1, brackets.unbounded_shr(brackets.trailing_ones() + 1)),
                _ if byte.is_ascii_whitespace() => continue,
                _ => {}
            }
            last = self.at - 1;
        }
        Some((start..self.at, false))
    }
}
