//! Scanning records whose first line may be followed by others, such as a stack trace.

use std::ops::Range;

use super::rows::Rows;
use crate::logs::framing::{Marks, lines};

/// Where a record is. Its end is that of its last line that is not blank.
pub struct Lines {
    pub first: Range<usize>,
    pub end: usize,
}

/// `start` says what it found in a line that starts a record, and is told whether there is one to go on with.
/// `finish` gets that with the whole record, and gives the verdict.
pub fn scan<T>(
    marks: &mut Marks,
    rows: &mut Rows,
    mut start: impl FnMut(&[u8], bool, &mut Rows) -> Option<T>,
    mut finish: impl FnMut(T, Lines, &mut Rows),
) {
    let bytes = rows.bytes;
    let mut open: Option<(T, Lines)> = None;
    for line in lines(bytes, marks.of(bytes, *b"\n")) {
        let text = &bytes[line.start..line.end];
        let is_blank = matches!(text.trim_ascii(), [] | [0x1a] | b"```");
        let found = if is_blank { None } else { start(text, open.is_some(), rows) };
        match (found, &mut open) {
            (Some(found), _) => {
                let earlier = open.replace((found, Lines { first: line.start..line.end, end: line.end }));
                earlier.into_iter().for_each(|(found, record)| finish(found, record, rows));
            }
            (None, Some(_)) if is_blank => {}
            (None, Some((_, record))) => record.end = line.end,
            (None, None) => rows.reject_line(line.start..line.end, "no record starts on it or before it"),
        }
    }
    open.into_iter().for_each(|(found, record)| finish(found, record, rows));
}

/// The offsets of the lines that pass a test.
pub fn starts(bytes: &[u8], mut is_start: impl FnMut(&[u8]) -> bool) -> Vec<usize> {
    let mut marks = Marks::default();
    let starting = lines(bytes, marks.of(bytes, *b"\n")).filter(|line| {
        let text = &bytes[line.start..line.end];
        !matches!(text.trim_ascii(), [] | [0x1a] | b"```") && is_start(text)
    });
    starting.map(|line| memchr::memrchr(b'\n', &bytes[..line.start]).map_or(0, |end| end + 1)).collect()
}

/// Sets a value that may span lines, with the same line ends whatever the file has.
pub fn set_lines(slot: usize, value: Range<usize>, rows: &mut Rows) {
    let text = &rows.bytes[value.clone()];
    if rows.is_wanted(slot) && memchr::memchr(b'\r', text).is_some() {
        rows.set_with(slot, |out| out.extend(text.iter().filter(|byte| **byte != b'\r')));
    } else {
        rows.set(slot, value);
    }
}
