//! Tells from the quotes near a line feed that it ends a record, without reading the file from its start.
//!
//! Inside a quoted cell, quotes come in pairs. So a line feed can be inside one only if the last run of an odd number
//! of quotes before it may open a cell, and the first such run after it may close one.

use std::io::{self, BufRead};
use std::ops::Range;

use super::Dialect;

impl Dialect {
    /// Whether the line feed at `at` surely ends a record. `bytes` start with a record.
    pub(super) fn surely_ends_record(self, bytes: &[u8], at: usize) -> bool {
        let cannot_open = || last_odd_run(&bytes[..at]).is_none_or(|run| !self.may_open(&bytes[..run.start]));
        let cannot_close =
            || first_odd_run(&bytes[at..]).is_some_and(|run| self.may_close(&bytes[at + run.end..]) == Some(false));
        !self.backslashes && (cannot_open() || cannot_close())
    }

    fn may_open(self, before: &[u8]) -> bool {
        // Padding may stand before a line's first cell: NULs, or a byte-order mark.
        let last = before.iter().rfind(|byte| **byte == self.delimiter || **byte != b' ');
        last.is_none_or(|byte| *byte == self.delimiter || matches!(byte, b'\n' | 0 | 0xbf))
    }

    /// `None` if `after` ends before that is clear.
    fn may_close(self, after: &[u8]) -> Option<bool> {
        let next = after.iter().find(|byte| **byte == self.delimiter || !matches!(byte, b' ' | b'\r'))?;
        Some(*next == self.delimiter || *next == b'\n')
    }
}

fn first_odd_run(bytes: &[u8]) -> Option<Range<usize>> {
    let mut end = 0;
    loop {
        let start = end + memchr::memchr(b'"', &bytes[end..])?;
        end = start + bytes[start..].iter().take_while(|byte| **byte == b'"').count();
        if (end - start) % 2 == 1 {
            return Some(start..end);
        }
    }
}

fn last_odd_run(bytes: &[u8]) -> Option<Range<usize>> {
    let mut start = bytes.len();
    loop {
        let end = memchr::memrchr(b'"', &bytes[..start])? + 1;
        start = end - bytes[..end].iter().rev().take_while(|byte| **byte == b'"').count();
        if (end - start) % 2 == 1 {
            return Some(start..end);
        }
    }
}

/// Finds places to cut a file, in rising order, by the quotes after them alone. So a cut is the same wherever a reader
/// started, and no byte is searched twice.
pub struct QuotedCuts {
    dialect: Dialect,
    /// Offsets within which every line feed ends a record.
    clear: Range<u64>,
}

impl QuotedCuts {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, clear: 0..0 }
    }

    /// The offset just after the first line feed that surely ends a record, or else the end of `rest`, which is the
    /// file from the offset `from` on.
    pub fn next(&mut self, rest: &mut impl BufRead, from: u64) -> io::Result<u64> {
        let mut at = from;
        loop {
            at += rest.skip_until(b'\n')? as u64;
            let cut = at;
            if self.clear.contains(&cut) {
                return Ok(cut);
            }
            if !self.passes_closing_quote(rest, &mut at)? {
                self.clear = cut..at;
                return Ok(cut);
            }
        }
    }

    /// Moves past the next odd run of quotes, and says whether it may close a cell. False if there is none.
    fn passes_closing_quote(&self, rest: &mut impl BufRead, at: &mut u64) -> io::Result<bool> {
        loop {
            let before = skip_to(rest, at, |bytes| memchr::memchr(b'"', bytes))?;
            if before.is_none() {
                return Ok(false);
            }
            let start = *at;
            skip_to(rest, at, |bytes| bytes.iter().position(|byte| *byte != b'"'))?;
            if (*at - start) % 2 == 1 {
                let settles = |bytes: &[u8]| bytes.iter().position(|byte| self.dialect.may_close(&[*byte]).is_some());
                let next = skip_to(rest, at, settles)?;
                return Ok(next.is_none_or(|byte| self.dialect.may_close(&[byte]) == Some(true)));
            }
        }
    }
}

/// Moves to the first byte that `find` points at, and returns it.
fn skip_to(rest: &mut impl BufRead, at: &mut u64, find: impl Fn(&[u8]) -> Option<usize>) -> io::Result<Option<u8>> {
    loop {
        let bytes = rest.fill_buf()?;
        let length = find(bytes).unwrap_or(bytes.len());
        let found = bytes.get(length).copied();
        rest.consume(length);
        *at += length as u64;
        if found.is_some() || length == 0 {
            return Ok(found);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::*;
    use crate::logs::framing::Marks;

    #[test]
    fn every_cut_is_one_that_reading_from_the_start_finds() {
        let dialect = Dialect { delimiter: b',', quotes: true, backslashes: false };
        let mut random = fastrand::Rng::with_seed(1);
        let mut inner_cuts = 0;
        for _ in 0..3000 {
            let pieces = ["\"", "\"", "\"\"", ",", ",", "\n", "\n", "\r\n", " ", "a", "b", "\0"];
            let text = String::from_iter((0..random.usize(..40)).map(|_| pieces[random.usize(..pieces.len())]));
            let bytes = text.as_bytes();
            let mut ends: Vec<usize> = dialect.record_ends(bytes, true, &mut Marks::default()).collect();
            ends.push(bytes.len());
            for at in memchr::memchr_iter(b'\n', bytes).filter(|at| dialect.surely_ends_record(bytes, *at)) {
                assert!(ends.contains(&(at + 1)), "{text:?} at {at}");
            }
            let mut cuts = QuotedCuts::new(dialect);
            for from in 0..bytes.len() {
                let rest = || BufReader::with_capacity(3, &bytes[from..]);
                let cut = cuts.next(&mut rest(), from as u64).unwrap();
                assert!(ends.contains(&(cut as usize)), "{text:?} from {from}");
                assert_eq!(cut, QuotedCuts::new(dialect).next(&mut rest(), from as u64).unwrap(), "{text:?}");
                inner_cuts += usize::from(cut < bytes.len() as u64);
            }
        }
        assert!(inner_cuts > 10_000);
    }
}
