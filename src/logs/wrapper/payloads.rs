//! The payloads of a wrapper's lines as lines of their own: rejoined where they were cut, and without colours.

use super::{Cut, Wrapper};
use crate::data::Texts;

/// The rest of a cut line is looked for in so many lines after it, among those of other streams.
pub const LONGEST_GAP: usize = 16;

pub struct Payloads {
    pub bytes: Vec<u8>,
    pub all: Vec<Payload>,
}

pub struct Payload {
    pub start: usize,
    /// The wrapper's record that it starts in.
    pub row: usize,
    /// Whether it is whole, and no earlier payload goes on after its start.
    pub is_clear: bool,
}

impl Payloads {
    /// `columns` start with the wrapper's own. A payload's further lines are kept only if `keeps_lines`.
    pub fn join(wrapper: &Wrapper, columns: &[Texts], keeps_lines: bool) -> Self {
        let [texts, marks, streams, ..] = columns else { unreachable!("a wrapper has three columns of its own") };
        let is_cut = |row: usize| match &wrapper.cut {
            None => false,
            Some(Cut::Unterminated) => texts.get(row).is_some_and(|text| !text.ends_with(b"\n")),
            Some(Cut::Marked { value, .. }) => marks.get(row) == Some(value.as_bytes()),
        };
        let mut joined = Self { bytes: Vec::with_capacity(texts.memory()), all: Vec::with_capacity(texts.len()) };
        let mut is_taken = vec![false; texts.len()];
        // The first row that no payload so far reaches.
        let mut reached = 0;
        for row in 0..texts.len() {
            if is_taken[row] {
                continue;
            }
            let start = joined.bytes.len();
            let mut is_clear = reached <= row;
            let mut last = row;
            joined.bytes.extend_from_slice(texts.get(row).unwrap_or_default());
            while is_cut(last) {
                let mut following = last + 1..texts.len().min(last + 1 + LONGEST_GAP);
                let Some(next) = following.find(|next| streams.get(*next) == streams.get(row)) else {
                    // Its rest may lie beyond these lines.
                    is_clear &= last + LONGEST_GAP < texts.len();
                    last += LONGEST_GAP;
                    break;
                };
                is_taken[next] = true;
                joined.bytes.extend_from_slice(texts.get(next).unwrap_or_default());
                last = next;
            }
            reached = reached.max(last + 1);
            joined.end_line(start, keeps_lines);
            joined.all.push(Payload { start, row, is_clear });
        }
        joined
    }

    fn end_line(&mut self, start: usize, keeps_lines: bool) {
        if let Some(at) = memchr::memchr2(ESCAPE, b'\n', &self.bytes[start..]) {
            let rest = self.bytes.split_off(start + at);
            let first_end = memchr::memchr(b'\n', &rest).filter(|_| !keeps_lines);
            without_colours(&rest[..first_end.unwrap_or(rest.len())], &mut self.bytes);
        }
        if !self.bytes[start..].ends_with(b"\n") {
            self.bytes.push(b'\n');
        }
    }
}

const ESCAPE: u8 = 0x1b;

/// Leaves out a terminal's control sequences, such as `ESC[32m`.
fn without_colours(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr(ESCAPE, text) {
        out.extend_from_slice(&text[..at]);
        let parameters = text[at + 1..].strip_prefix(b"[").unwrap_or_default();
        match parameters.iter().position(|byte| !(b'0'..=b'?').contains(byte)) {
            Some(count) if parameters[count].is_ascii_alphabetic() => text = &parameters[count + 1..],
            _ => {
                out.push(ESCAPE);
                text = &text[at + 1..];
            }
        }
    }
    out.extend_from_slice(text);
}
