//! Finds the ends of a block's cells without a look at each, if its quotes and its rows are all as RFC 4180 has them.

use super::{Dialect, Marks, byte_at};

/// What is carried from one 64 bytes to the next. Each mask has the last byte before them in its lowest bit.
struct Checker {
    /// All ones inside a quoted cell.
    inside: u64,
    may_open: u64,
    closed: u64,
    closed_and_returned: u64,
    flaws: u64,
    line_ends: usize,
}

impl Checker {
    /// The delimiters and line feeds that are outside quotes.
    #[inline(always)]
    fn cell_ends(&mut self, [delimiters, line_feeds, returns, quotes]: [u64; 4]) -> u64 {
        let inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |parity, shift| parity ^ parity << shift) ^ self.inside;
        self.inside = (inside as i64 >> 63) as u64;
        let ends = (delimiters | line_feeds) & !inside;
        let closing = quotes & !inside;
        let after = |mask: u64, carry: &mut u64| mask << 1 | std::mem::replace(carry, mask >> 63);
        // A doubled quote closes its cell and opens it again.
        let after_closing = after(closing, &mut self.closed);
        self.flaws |= quotes & inside & !after(ends | closing, &mut self.may_open)
            | after_closing & !(ends | quotes | returns)
            | after(after_closing & returns, &mut self.closed_and_returned) & !line_feeds;
        self.line_ends += (line_feeds & !inside).count_ones() as usize;
        ends
    }
}

impl Dialect {
    /// Where each cell ends, if every row has `width` of them and every quote is in its place.
    pub fn regular_cell_ends<'m>(self, bytes: &[u8], width: usize, marks: &'m mut Marks) -> Option<&'m [u32]> {
        if self.backslashes || !bytes.ends_with(b"\n") {
            return None;
        }
        let mut checker = Checker { inside: 0, may_open: 1, closed: 0, closed_and_returned: 0, flaws: 0, line_ends: 0 };
        let counted = if self.quotes { u64::MAX } else { 0 };
        let (_, ends) = marks
            .chosen(
                bytes,
                [self.delimiter, b'\n', b'\r', b'"'],
                #[inline(always)]
                |[delimiters, line_feeds, returns, quotes]| {
                    checker.cell_ends([delimiters, line_feeds, returns, quotes & counted])
                },
            )
            .split_last()?;
        let is_regular = (checker.flaws | checker.inside) == 0
            && ends.len() == checker.line_ends * width
            && ends.chunks_exact(width).all(|row| byte_at(bytes, row[width - 1] as usize) == b'\n');
        is_regular.then_some(ends)
    }
}
