//! CSV and TSV.

use serde::{Deserialize, Serialize};

use super::escapes::{undouble, unquote};
use super::rows::{Rows, is_remark};
use crate::data::find_time;
use crate::logs::framing::{Cell, Dialect, Marks, Quotes, Records};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delimited {
    pub dialect: Dialect,
    pub columns: Vec<String>,
    /// How many empty cells may follow the last column, where a file ends its rows with separators.
    pub spare: usize,
    /// The header as written, which is skipped where joining files repeated it. Empty if the file has none.
    pub header: Vec<u8>,
}

impl Delimited {
    pub fn scan(&self, marks: &mut Marks, rows: &mut Rows) {
        let slots: Vec<usize> = self.columns.iter().map(|name| rows.slot(name)).collect();
        let mut records = Records::new(rows.bytes, self.dialect, marks);
        loop {
            let before = records;
            let mut count = 0;
            let found = |cell: Cell| {
                if let Some(slot) = slots.get(count).filter(|slot| rows.is_wanted(**slot)) {
                    self.set(*slot, cell, rows);
                }
                count += 1;
            };
            let Some((record, quotes)) = records.next(found) else { return };
            if quotes != Quotes::Sound {
                rows.reject(record, "a quote is not closed");
            } else if count == slots.len() && self.is_ordinary(&rows.bytes[record.clone()]) {
                rows.accept(record.start);
            } else {
                self.judge(before, rows);
            }
        }
    }

    #[inline(always)]
    fn set(&self, slot: usize, cell: Cell, rows: &mut Rows) {
        let bytes = rows.bytes;
        // Spaces around cells are how people lay out a table. In a bare log they are data.
        let text = if self.header.is_empty() { cell.text.clone() } else { cell.trimmed(bytes) };
        if self.dialect.backslashes && cell.quoted && bytes[text.clone()].contains(&b'\\') {
            rows.set_with(slot, |out| unquote(&bytes[text], out))
        } else if cell.doubled {
            rows.set_with(slot, |out| undouble(&bytes[text], out))
        } else {
            rows.set_unless_empty(slot, text)
        }
    }

    /// Whether a glance shows that a row is neither empty, nor the header, nor a total.
    #[inline(always)]
    fn is_ordinary(&self, text: &[u8]) -> bool {
        let (&[b'"', first, ..] | &[first, ..]) = text else { return false };
        let may_be_total = matches!(first, b'T' | b'G') && is_total_first(text);
        first != self.dialect.delimiter && !matches!(first, b' ' | b'"') && !may_be_total && text != self.header
    }

    /// The verdict on any other row, which is the next of `records`, and whose cells are set.
    #[cold]
    fn judge(&self, mut records: Records, rows: &mut Rows) {
        let bytes = rows.bytes;
        let expected = self.columns.len();
        let mut count = 0;
        let mut filled = 0;
        let mut label = 0..0;
        let found = |cell: Cell| {
            let text = cell.trimmed(bytes);
            count += 1;
            if !text.is_empty() {
                label = if filled == 0 { text } else { label.clone() };
                filled = count;
            }
        };
        let Some((record, _)) = records.next(found) else { return };
        let text = &bytes[record.clone()];
        if filled == 0 || expected > 1 && (text == self.header || count == 1 && is_remark(text)) {
            return rows.skip();
        }
        if count < expected && is_prose(count, text) || count > expected + self.spare || filled > expected {
            return rows.reject(record, &wrong_count(count, expected));
        }
        if count < expected {
            rows.tally.count(1, "row", "with too few cells: the last are taken to be empty", Some(text));
        }
        if TOTALS.contains(&&bytes[label]) {
            let description = "labelled as a total, yet counted as a record: filter it out if it sums the others";
            rows.tally.count(1, "row", description, Some(text));
        }
        rows.accept(record.start);
    }
}

const TOTALS: [&[u8]; 6] = [b"Total", b"TOTAL", b"Totals", b"Total:", b"Grand Total", b"Grand total"];

fn is_total_first(row: &[u8]) -> bool {
    TOTALS.iter().any(|label| row.strip_prefix(b"\"").unwrap_or(row).starts_with(label))
}

/// Whether a short row is a note, such as `(3 rows)`, and not a record that lacks its last cells.
fn is_prose(cells: usize, text: &[u8]) -> bool {
    cells == 1 && text.contains(&b' ') && find_time(text) != Some(0..text.len())
}

pub fn wrong_count(found: usize, expected: usize) -> String {
    format!("{found} cell{} instead of {expected}", if found == 1 { "" } else { "s" })
}
