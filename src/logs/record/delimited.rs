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
        let bytes = rows.bytes;
        let slots: Vec<usize> = self.columns.iter().map(|name| rows.slot(name)).collect();
        let mut records = Records::new(bytes, self.dialect, marks);
        // Spaces around cells are how people lay out a table. In a bare log they are data.
        let trims = !self.header.is_empty();
        loop {
            let (mut count, mut filled, mut label) = (0, 0, 0..0);
            let found = |cell: Cell| {
                let trimmed = cell.trimmed(bytes);
                let text = if trims { trimmed.clone() } else { cell.text };
                count += 1;
                if !trimmed.is_empty() {
                    (label, filled) = (if filled == 0 { trimmed } else { label.clone() }, count);
                }
                match slots.get(count - 1) {
                    Some(slot) if self.dialect.backslashes && cell.quoted && bytes[text.clone()].contains(&b'\\') => {
                        rows.set_with(*slot, |out| unquote(&bytes[text], out))
                    }
                    Some(slot) if cell.doubled => rows.set_with(*slot, |out| undouble(&bytes[text], out)),
                    Some(slot) if !text.is_empty() => rows.set(*slot, text),
                    _ => {}
                }
            };
            let Some((record, quotes)) = records.next(found) else { return };
            let text = &bytes[record.clone()];
            if quotes != Quotes::Sound {
                rows.reject(record, "a quote is not closed");
            } else if filled == 0 || slots.len() > 1 && (text == self.header || count == 1 && is_remark(text)) {
                rows.skip();
            } else if count < slots.len() && is_prose(count, text)
                || count > slots.len() + self.spare
                || filled > slots.len()
            {
                rows.reject(record, &wrong_count(count, slots.len()));
            } else {
                if count < slots.len() {
                    rows.tally.count(1, "row", "with too few cells: the last are taken to be empty", Some(text));
                }
                if matches!(
                    &bytes[label],
                    b"Total" | b"TOTAL" | b"Totals" | b"Total:" | b"Grand Total" | b"Grand total"
                ) {
                    let description =
                        "labelled as a total, yet counted as a record: filter it out if it sums the others";
                    rows.tally.count(1, "row", description, Some(text));
                }
                rows.accept(record.start);
            }
        }
    }
}

/// Whether a short row is a note, such as `(3 rows)`, and not a record that lacks its last cells.
fn is_prose(cells: usize, text: &[u8]) -> bool {
    cells == 1 && text.contains(&b' ') && find_time(text) != Some(0..text.len())
}

pub fn wrong_count(found: usize, expected: usize) -> String {
    format!("{found} cell{} instead of {expected}", if found == 1 { "" } else { "s" })
}
