//! RFC 4180 CSV, and TSV, in which text from a log cannot run as a spreadsheet formula.

use crate::data::{Batch, Bytes32, Column, Field, Name, Number, Tally, Type, Zone};
use crate::store::LineEncoder;

#[derive(Debug, Hash)]
pub struct CsvEncoder {
    fields: Vec<Field>,
    zone: Zone,
    verbatim: bool,
    delimiter: u8,
    quotes: bool,
}

impl CsvEncoder {
    pub fn new(fields: Vec<Field>, zone: Zone, verbatim: bool) -> Self {
        Self { fields, zone, verbatim, delimiter: b',', quotes: true }
    }

    pub fn delimited(self, delimiter: u8) -> Self {
        Self { delimiter, ..self }
    }

    /// TSV, in which a quote is text. What would end a cell is spelt as an escape, and a backslash is left alone.
    pub fn unquoted(self, delimiter: u8) -> Self {
        Self { delimiter, quotes: false, ..self }
    }

    pub fn columns(&self) -> impl Iterator<Item = Name> {
        self.fields.iter().map(|field| field.column.clone())
    }

    /// Warns of the values in which `unquoted` spells something as an escape.
    pub fn count_altered(&self, batch: &Batch, tally: &mut Tally) {
        for field in self.fields.iter().filter(|field| field.ty == Type::Text) {
            let altered = batch.column(&field.column).texts().iter().flatten().filter(|text| self.ends_cell(text));
            let description =
                format!("of `{}` held a delimiter or line break: written as an escape, such as \\t", field.name);
            tally.count(altered.count() as u64, "value", &description, None);
        }
    }

    #[inline]
    fn ends_cell(&self, text: &[u8]) -> bool {
        text.iter().fold(false, |found, byte| found | (*byte == self.delimiter) | matches!(byte, b'\n' | b'\r'))
    }

    /// Whether the first `len` of `bytes` surely need no quotes, escapes or defusing.
    #[inline(always)]
    fn is_short_and_plain(&self, bytes: &[u8], len: usize) -> bool {
        let window = Bytes32::of(bytes);
        let special = window.equal(self.delimiter) | window.equal(b'"') | window.between(b'\n', b'\r');
        (1..=special.trailing_zeros() as usize).contains(&len) && bytes[0].is_ascii_alphanumeric()
    }

    pub fn header(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write_line(&mut out, |index, out| self.write_text(self.fields[index].name.as_bytes(), out));
        out
    }

    fn write_line(&self, out: &mut Vec<u8>, mut write_cell: impl FnMut(usize, &mut Vec<u8>)) {
        let start = out.len();
        for index in 0..self.fields.len() {
            if index > 0 {
                out.push(self.delimiter);
            }
            write_cell(index, out);
        }
        // Most readers skip a blank line, which would lose the row.
        if out.len() == start && self.quotes {
            out.extend_from_slice(b"\"\"");
        }
        out.push(b'\n');
    }

    fn write_text(&self, text: &[u8], out: &mut Vec<u8>) {
        // TSV has no quoting, but a spreadsheet still takes a leading quote off.
        let seen = text.strip_prefix(b"\"").filter(|_| !self.quotes).unwrap_or(text);
        self.write_cell(text, !self.verbatim && would_run(seen), out);
    }

    fn write_cell(&self, text: &[u8], defused: bool, out: &mut Vec<u8>) {
        let is_plain = !(self.ends_cell(text) || self.quotes && text.contains(&b'"'));
        let quote = (self.quotes && !is_plain).then_some(b'"');
        out.extend(quote);
        out.extend(defused.then_some(b'\''));
        if is_plain {
            return out.extend_from_slice(text);
        }
        for byte in text {
            match (*byte, self.quotes) {
                (b'"', true) => out.extend_from_slice(b"\"\""),
                (b'\t' | b'\n' | b'\r', false) => out.extend(byte.escape_ascii()),
                (_, false) if *byte == self.delimiter => out.extend(format!("\\x{byte:02x}").bytes()),
                _ => out.push(*byte),
            }
        }
        out.extend(quote);
    }
}

impl LineEncoder for CsvEncoder {
    fn lines(&self, batch: &Batch) -> Vec<u8> {
        let columns: Vec<&Column> = self.fields.iter().map(|field| &**batch.column(&field.column)).collect();
        let mut out = Vec::with_capacity(batch.memory());
        let mut spelt = String::new();
        let is_in_no_number = !matches!(self.delimiter, b'-' | b'0'..=b'9');
        for row in 0..batch.rows() {
            self.write_line(&mut out, |index, out| match columns[index] {
                Column::Text(texts) => match texts.onward(texts.span(row)) {
                    Some((bytes, len)) if self.is_short_and_plain(bytes, len) => Bytes32::append(bytes, len, out),
                    text => self.write_text(text.map_or(&[], |(bytes, len)| &bytes[..len]), out),
                },
                Column::Number(numbers) if is_in_no_number && let Some(Number::Int(whole)) = numbers[row] => {
                    out.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes());
                }
                other => {
                    spelt.clear();
                    other.value(row).write(&self.zone, &mut spelt);
                    self.write_cell(spelt.as_bytes(), false, out);
                }
            });
        }
        out
    }
}

/// Whether a spreadsheet would take this text for a formula.
fn would_run(text: &[u8]) -> bool {
    let is_number = || str::from_utf8(text).is_ok_and(|text| text.parse::<f64>().is_ok_and(f64::is_finite));
    matches!(text, [b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r', ..]) && text != b"-" && !is_number()
}
