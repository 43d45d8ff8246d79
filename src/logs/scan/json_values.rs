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
        let mut depth = 0usize;
        self.at = start;
        while let Some(&byte) = self.bytes.get(self.at) {
            if depth == 0 && self.at > start && (is_separator(byte) || byte == b'{') {
                return Some((start..self.at, true));
            }
            self.at += 1;
            match byte {
                b'"' => self.pass_string(),
                b'{' => depth += 1,
                b'}' if depth <= 1 => return Some((start..self.at, true)),
                b'}' => depth -= 1,
                _ => {}
            }
        }
        Some((start..self.at, false))
    }
}
