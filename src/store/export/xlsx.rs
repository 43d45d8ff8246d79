//! A workbook of one sheet. Text is stored as strings, which no spreadsheet runs.

use std::io::Write;

use rust_xlsxwriter::{Format, Workbook, XlsxError};

use super::{Encoder, Export, Failure, is_plain_number};
use crate::data::{Batch, Clock, DAY, Field, Number, Value, Zone, read_number};

const MOST_ROWS: usize = 1 << 20;
const MOST_COLUMNS: usize = 1 << 14;
/// A spreadsheet rounds whole numbers from here on.
const INEXACT: u64 = 10u64.pow(15);
/// Spreadsheets count days so that 1970-01-01 is this, and count rightly from March 1900.
const EPOCH_SERIAL: f64 = 25_569.0;
const FIRST_SERIAL: f64 = 61.0;

pub(super) struct XlsxEncoder {
    book: Workbook,
    fields: Vec<Field>,
    zone: Zone,
    rows: u32,
}

impl XlsxEncoder {
    pub fn new(export: &Export) -> Result<Self, Failure> {
        if export.fields.len() > MOST_COLUMNS {
            return Err(format!("a sheet holds at most {MOST_COLUMNS} columns: write CSV or Parquet instead").into());
        }
        let mut book = Workbook::new();
        let sheet = book.add_worksheet_with_constant_memory()?;
        for (column, field) in (0..).zip(&export.fields) {
            sheet.set_column_width(column, field.name.chars().count().clamp(18, 60) as f64 + 2.0)?;
            if export.header {
                sheet
                    .write_string_with_format(0, column, &field.name, &Format::new().set_bold())?
                    .set_freeze_panes(1, 0)?;
            }
        }
        Ok(Self { book, fields: export.fields.clone(), zone: export.zone.clone(), rows: export.header.into() })
    }
}

impl Encoder for XlsxEncoder {
    fn write(&mut self, batch: &Batch, _: &mut (dyn Write + Send)) -> Result<(), Failure> {
        if self.rows as usize + batch.rows() > MOST_ROWS {
            return Err(format!("a sheet holds at most {MOST_ROWS} rows: write CSV or Parquet instead").into());
        }
        let [date, time] = ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"].map(|pattern| Format::new().set_num_format(pattern));
        let sheet = self.book.worksheet_from_index(0)?;
        let mut clock = Clock::new(&self.zone);
        for index in 0..batch.rows() {
            for (column, field) in (0..).zip(&self.fields) {
                let row = self.rows;
                let value = batch.column(&field.column).value(index);
                let serial = match value {
                    Value::Date(days) => Some((f64::from(days) + EPOCH_SERIAL, &date)),
                    Value::Time(micros) => Some((clock.local(micros) as f64 / DAY as f64 + EPOCH_SERIAL, &time)),
                    _ => None,
                };
                let written = match (&value, serial) {
                    (Value::Null, _) => continue,
                    (_, Some((days @ FIRST_SERIAL.., format))) => {
                        sheet.write_number_with_format(row, column, days, format)
                    }
                    (Value::Bool(value), _) => sheet.write_boolean(row, column, *value),
                    (Value::Number(Number::Int(long)), _) if long.unsigned_abs() >= INEXACT => {
                        sheet.write_string(row, column, long.to_string())
                    }
                    (Value::Number(number), _) => sheet.write_number(row, column, number.as_float()),
                    (Value::Text(text), _) if is_plain_number(field, text) => {
                        sheet.write_number_with_format(row, column, text.parse::<f64>()?, &as_written(text))
                    }
                    (Value::Text(text), _) if let Some(amount) = amount(field, text) => {
                        sheet.write_number(row, column, amount)
                    }
                    _ => sheet.write_string(row, column, value.to_text(&self.zone)),
                };
                written.map_err(|cause| in_cell(cause, field, row))?;
            }
            self.rows += 1;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut (dyn Write + Send)) -> Result<(), Failure> {
        Ok(self.book.save_to_writer(out)?)
    }
}

/// Shows the zeros at the end of a plain number, which tell version 1.10 from 1.1.
fn as_written(number: &str) -> Format {
    match number.split_once('.') {
        Some((_, decimals)) if decimals.ends_with('0') => {
            Format::new().set_num_format(format!("0.{}", "0".repeat(decimals.len())))
        }
        _ => Format::new(),
    }
}

/// A number such as `1,200.50` or `$5`. As text, a spreadsheet's SUM would pass over it. Digits alone may be an id.
fn amount(field: &Field, text: &str) -> Option<f64> {
    if !field.holds_numbers() {
        return None;
    }
    let is_marked = text.contains(|letter: char| !letter.is_ascii_digit() && !" +-eE".contains(letter));
    let is_exact = text.bytes().filter(u8::is_ascii_digit).count() <= INEXACT.ilog10() as usize;
    let number = read_number(text.as_bytes(), field.reading.decimal_mark).ok()?;
    (is_marked && is_exact).then(|| number.as_float())
}

fn in_cell(cause: XlsxError, field: &Field, row: u32) -> String {
    format!("`{}` in row {}: {cause}", field.name, row + 1)
}
