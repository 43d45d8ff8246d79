//! A workbook of one sheet. Text is stored as strings, which no spreadsheet runs.

use std::io::Write;

use rust_xlsxwriter::{Format, Workbook, Worksheet};

use super::{Encoder, Export, Failure, is_plain_number};
use crate::data::{
    Batch, Clock, DAY, DayOrder, Field, Looks, Number, NumberFormat, NumberStyle, SECOND, TimeReader, Value, Zone,
    read_number,
};

const MOST_ROWS: usize = 1 << 20;
pub(super) const MOST_COLUMNS: usize = 1 << 14;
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
        let sheet = self.book.worksheet_from_index(0)?;
        let mut writer = ValueWriter::new(&self.zone);
        for index in 0..batch.rows() {
            for (column, field) in (0..).zip(&self.fields) {
                let value = batch.column(&field.column).value(index);
                writer.write(sheet, (self.rows, column), &value, field, Format::new())?;
            }
            self.rows += 1;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut (dyn Write + Send)) -> Result<(), Failure> {
        Ok(self.book.save_to_writer(out)?)
    }
}

/// Writes values as a spreadsheet's own types.
pub(super) struct ValueWriter<'a> {
    zone: &'a Zone,
    clock: Clock,
    /// Each remembers the zone's offsets, which are slow to look up.
    readers: foldhash::HashMap<DayOrder, TimeReader>,
}

impl<'a> ValueWriter<'a> {
    pub fn new(zone: &'a Zone) -> Self {
        Self { zone, clock: Clock::new(zone), readers: Default::default() }
    }

    /// The time that text stands for, unless it is ambiguous or finer than a spreadsheet would show.
    fn spelled_time(&mut self, value: &Value, field: &Field) -> Option<Value> {
        let (Value::Text(text), Looks::Time) = (value, field.reading.looks) else { return None };
        let order = field.reading.day_order;
        let reader = self.readers.entry(order).or_insert_with(|| TimeReader::new(self.zone, order));
        let time = reader.read(text.as_bytes()).ok()?;
        match time % SECOND {
            0 if field.reading.whole_days => Some(Value::Date(self.clock.date(time))),
            0 => Some(Value::Time(time)),
            _ => None,
        }
    }

    /// A number gets the format of its field, or else that of `style`.
    pub fn write(
        &mut self,
        sheet: &mut Worksheet,
        (row, column): (u32, u16),
        value: &Value,
        field: &Field,
        style: Format,
    ) -> Result<(), Failure> {
        let own = field.reading.format.map(pattern);
        let serial = |days: f64, pattern: &str| {
            Some((days + EPOCH_SERIAL, Some(pattern.to_owned()))).filter(|(serial, _)| *serial >= FIRST_SERIAL)
        };
        let time = self.spelled_time(value, field);
        let number = match time.as_ref().unwrap_or(value) {
            Value::Null => return Ok(()),
            Value::Date(days) => serial(f64::from(*days), "yyyy-mm-dd"),
            Value::Time(micros) => serial(self.clock.local(*micros) as f64 / DAY as f64, "yyyy-mm-dd hh:mm:ss"),
            Value::Number(Number::Int(long)) if long.unsigned_abs() >= INEXACT => None,
            Value::Number(number) => Some((number.as_float(), own)),
            Value::Text(text) if is_plain_number(field, text) => {
                Some((text.parse()?, own.or_else(|| as_written(text))))
            }
            Value::Text(text) => amount(field, text).map(|amount| (amount, own)),
            _ => None,
        };
        let written = match (value, number) {
            (_, Some((number, Some(pattern)))) => {
                sheet.write_number_with_format(row, column, number, &style.set_num_format(pattern))
            }
            (_, Some((number, None))) => sheet.write_number_with_format(row, column, number, &style),
            (Value::Bool(value), _) => sheet.write_boolean_with_format(row, column, *value, &style),
            _ => sheet.write_string_with_format(row, column, value.to_text(self.zone), &style),
        };
        written.map(drop).map_err(|cause| format!("`{}` in row {}: {cause}", field.name, row + 1).into())
    }
}

/// The format as a spreadsheet spells it. A currency has no quote in it, so it cannot end the quotes around it.
pub(super) fn pattern(format: NumberFormat) -> String {
    let digits = format!("#,##0{}", &format!("{:.*}", usize::from(format.decimals()), 0.0)[1..]);
    match (format.style, format.prefix()) {
        (NumberStyle::Percent, _) => digits + "%",
        (NumberStyle::Percentage, _) => digits + "\"%\"",
        (_, prefix) if prefix.is_empty() => digits,
        (_, prefix) => format!("\"{prefix}\"{digits}"),
    }
}

/// Shows the zeros at the end of a plain number, which tell version 1.10 from 1.1.
fn as_written(number: &str) -> Option<String> {
    let (_, decimals) = number.split_once('.').filter(|(_, decimals)| decimals.ends_with('0'))?;
    Some(format!("0.{}", "0".repeat(decimals.len())))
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
