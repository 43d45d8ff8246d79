//! RFC 4180 CSV, in which text from a log cannot run as a spreadsheet formula.

use crate::data::{Batch, Column, Field, Zone};

pub struct CsvEncoder {
    fields: Vec<Field>,
    zone: Zone,
    verbatim: bool,
}

impl CsvEncoder {
    pub fn new(fields: Vec<Field>, zone: Zone, verbatim: bool) -> Self {
        Self { fields, zone, verbatim }
    }

    pub fn header(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write_line(&mut out, |index, out| self.write_text(self.fields[index].name.as_bytes(), out));
        out
    }

    pub fn rows(&self, batch: &Batch) -> Vec<u8> {
        let columns: Vec<&Column> = self.fields.iter().map(|field| &**batch.column(&field.column)).collect();
        let (mut out, mut spelt) = (Vec::new(), String::new());
        for row in 0..batch.rows() {
            self.write_line(&mut out, |index, out| match columns[index] {
                Column::Text(texts) => self.write_text(texts.get(row).unwrap_or_default(), out),
                other => {
                    spelt.clear();
                    other.value(row).write(&self.zone, &mut spelt);
                    out.extend_from_slice(spelt.as_bytes());
                }
            });
        }
        out
    }

    fn write_line(&self, out: &mut Vec<u8>, mut write_cell: impl FnMut(usize, &mut Vec<u8>)) {
        let start = out.len();
        for index in 0..self.fields.len() {
            if index > 0 {
                out.push(b',');
            }
            write_cell(index, out);
        }
        // Most readers skip a blank line, which would lose the row.
        if out.len() == start {
            out.extend_from_slice(b"\"\"");
        }
        out.push(b'\n');
    }

    fn write_text(&self, text: &[u8], out: &mut Vec<u8>) {
        let quoted = text.iter().fold(false, |found, byte| found | matches!(byte, b',' | b'"' | b'\n' | b'\r'));
        out.extend(quoted.then_some(b'"'));
        out.extend((!self.verbatim && would_run(text)).then_some(b'\''));
        if quoted {
            text.iter().for_each(|byte| out.extend(std::iter::repeat_n(byte, 1 + usize::from(*byte == b'"'))));
            out.push(b'"');
        } else {
            out.extend_from_slice(text);
        }
    }
}

/// Whether a spreadsheet would take this text for a formula.
pub fn would_run(text: &[u8]) -> bool {
    let is_number = || str::from_utf8(text).is_ok_and(|text| text.parse::<f64>().is_ok_and(f64::is_finite));
    matches!(text, [b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r', ..]) && text != b"-" && !is_number()
}
