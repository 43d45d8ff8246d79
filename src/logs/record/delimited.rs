//! CSV and TSV.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::escapes::{undouble, unquote};
use super::rows::{Rows, is_remark};
use crate::data::{Bytes32, Span, Texts, find_time};
use crate::logs::framing::{Dialect, Marks, QuotedCell, Quotes, Records, before_return};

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
        let bytes = rows.bytes;
        if !slots.is_empty()
            && let Some(ends) = self.dialect.regular_cell_ends(bytes, slots.len(), marks)
            && let records = record_texts(bytes, ends, slots.len())
            && records.iter().all(|text| self.is_ordinary(&bytes[text.clone()]))
        {
            self.scan_regular(&records, ends, &slots, rows);
        } else {
            self.scan_any(marks, &slots, rows);
        }
    }

    /// Looks only at the cells that are wanted, a column at a time.
    fn scan_regular(&self, records: &[Range<usize>], ends: &[u32], slots: &[usize], rows: &mut Rows) {
        let bytes = rows.bytes;
        for (index, slot) in slots.iter().enumerate() {
            let Some(column) = rows.column(*slot) else { continue };
            for (record, ends) in records.iter().zip(ends.chunks_exact(slots.len())) {
                let start = if index == 0 { record.start } else { ends[index - 1] as usize + 1 };
                let end = record.end.min(ends[index] as usize);
                let quoted = self.dialect.quotes && bytes[start] == b'"';
                let text = if quoted { start + 1..end - 1 } else { start..end };
                let doubled = quoted && Bytes32::find(bytes, text.start, |window| window.equal(b'"')) < text.end;
                let value = self.value(bytes, QuotedCell { text, quoted, doubled }, column);
                column.push_span(value);
            }
        }
        rows.accept_filled(records.iter().map(|record| record.start));
    }

    fn scan_any(&self, marks: &mut Marks, slots: &[usize], rows: &mut Rows) {
        let bytes = rows.bytes;
        let mut records = Records::new(bytes, self.dialect, marks);
        loop {
            let before = records;
            let mut count = 0;
            let found = |cell: QuotedCell| {
                if let Some(slot) = slots.get(count)
                    && let Some(column) = rows.column(*slot)
                {
                    let value = self.value(bytes, cell, column);
                    rows.set_span(*slot, value);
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
    fn value(&self, bytes: &[u8], cell: QuotedCell, column: &mut Texts) -> Span {
        // Spaces around cells are how people lay out a table. In a bare log they are data.
        let text = if self.header.is_empty() { cell.text.clone() } else { cell.trimmed(bytes) };
        if self.dialect.backslashes && cell.quoted && bytes[text.clone()].contains(&b'\\') {
            column.keep(|out| unquote(&bytes[text], out))
        } else if cell.doubled {
            column.keep(|out| undouble(&bytes[text], out))
        } else {
            std::hint::select_unpredictable(text.is_empty(), Span::NULL, Span::new(text.start, text.end))
        }
    }

    /// Whether a glance shows that a row is neither empty, nor the header, nor a total.
    #[inline(always)]
    fn is_ordinary(&self, text: &[u8]) -> bool {
        let (&[b'"', first, ..] | &[first, ..]) = text else { return false };
        let may_be_total = matches!(first, b'T' | b'G' | b't' | b'g') && is_total_first(text);
        let may_be_padding = matches!(first, b' ' | b'"' | 0 | 0xef);
        first != self.dialect.delimiter && !may_be_padding && !may_be_total && text != self.header
    }

    /// The verdict on any other row, which is the next of `records`, and whose cells are set.
    #[cold]
    fn judge(&self, mut records: Records, rows: &mut Rows) {
        let bytes = rows.bytes;
        let expected = self.columns.len();
        let mut count = 0;
        let mut filled = 0;
        let mut label = 0..0;
        let found = |cell: QuotedCell| {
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
        if TOTALS.iter().any(|total| total.eq_ignore_ascii_case(&bytes[label.clone()])) {
            let description = "labelled as a total, yet counted as a record: filter it out if it sums the others";
            rows.tally.count(1, "row", description, Some(text));
        }
        rows.accept(record.start);
    }
}

/// Where each record is, given the ends of all cells.
fn record_texts(bytes: &[u8], ends: &[u32], width: usize) -> Vec<Range<usize>> {
    let mut next = 0;
    let text = |ends: &[u32]| {
        let line_feed = ends[width - 1] as usize;
        let start = std::mem::replace(&mut next, line_feed + 1);
        start..before_return(bytes, start, line_feed)
    };
    ends.chunks_exact(width).map(text).collect()
}

/// In any letter case.
const TOTALS: [&[u8]; 4] = [b"total", b"totals", b"total:", b"grand total"];

fn is_total_first(row: &[u8]) -> bool {
    let row = row.strip_prefix(b"\"").unwrap_or(row);
    TOTALS.iter().any(|label| row.get(..label.len()).is_some_and(|start| start.eq_ignore_ascii_case(label)))
}

/// Whether a short row is a note, such as `(3 rows)`, and not a record that lacks its last cells.
fn is_prose(cells: usize, text: &[u8]) -> bool {
    cells == 1 && text.contains(&b' ') && find_time(text) != Some(0..text.len())
}

pub fn wrong_count(found: usize, expected: usize) -> String {
    format!("{found} cell{} instead of {expected}", if found == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::super::rows::Wanted;
    use super::*;
    use crate::data::{Buffer, Tally};

    #[test]
    fn a_regular_block_reads_as_any_other_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let cells =
            ["a", "b c", "a long cell of plain words", "", " d ", "\"\"", "\"e,f\"", "\"g\r\n\"\"h\"\"\"", "\"\"\"\""];
        let mut regular = 0;
        for _ in 0..3000 {
            let columns = Vec::from_iter(["x", "y", "z"][..random.usize(1..4)].iter().map(|name| name.to_string()));
            let mut text = Vec::new();
            for _ in 0..random.usize(1..12) {
                let row = (0..columns.len()).map(|column| cells[random.usize(..if column == 0 { 3 } else { 9 })]);
                text.extend(Vec::from_iter(row).join(",").bytes().chain(["\n", "\r\n"][random.usize(..2)].bytes()));
            }
            for _ in 0..random.usize(..3) {
                text.insert(random.usize(..text.len()), b"\"\",\n\r \0x"[random.usize(..8)]);
            }
            let dialect = Dialect { delimiter: b',', quotes: random.u8(..5) > 0, backslashes: false };
            regular += usize::from(dialect.regular_cell_ends(&text, columns.len(), &mut Marks::default()).is_some());
            let slots = Vec::from_iter(0..columns.len());
            let table = Delimited { dialect, columns: columns.clone(), spare: 0, header: b"x".into() };
            let block = Buffer::new(text);
            let wanted = Wanted::new(columns);
            let read = |scan: &dyn Fn(&mut Marks, &mut Rows)| {
                let mut tally = Tally::default();
                let mut rows = Rows::new(&block, &wanted, None, &mut tally);
                scan(&mut Marks::default(), &mut rows);
                let scanned = rows.finish();
                let values = scanned.columns.iter().flat_map(|column| column.iter().map(|value| value.map(Vec::from)));
                (Vec::from_iter(values), scanned.starts, tally)
            };
            let general = read(&|marks, rows| table.scan_any(marks, &slots, rows));
            assert!(read(&|marks, rows| table.scan(marks, rows)) == general, "{:?}", String::from_utf8_lossy(&block));
        }
        assert!(regular > 1000);
    }
}
