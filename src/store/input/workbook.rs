//! An xlsx sheet as CSV text, so that titles, headers and empty rows are dealt with as in any other table.

use std::fmt::Write;
use std::io::{BufReader, Read, Seek};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::Handle;
use crate::data::{Error, Result};

/// The sheet that was named, or else the first with a table on it, and a warning if others hold something too.
pub fn choose_sheet(file: &str, sheet: Option<&str>, handle: &Handle) -> Result<(String, Option<String>)> {
    let failed = |error: XlsxError| Error::file("read", file, error);
    let mut book = Xlsx::new(BufReader::new(handle.whole())).map_err(failed)?;
    let names = book.sheet_names();
    if let Some(wanted) = sheet {
        let missing = || {
            Error::usage(format!("{} has no sheet `{wanted}`", file))
                .suggesting(wanted, names.iter().map(String::as_str))
        };
        return Ok((names.iter().find(|name| name.eq_ignore_ascii_case(wanted)).ok_or_else(missing)?.clone(), None));
    }
    let mut used = Vec::new();
    for sheet in book.sheets_metadata().to_vec() {
        if sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet {
            used.extend(has_table(&mut book, &sheet.name).map_err(failed)?.map(|has_table| (sheet.name, has_table)));
        }
    }
    let chosen = used.iter().find(|(_, has_table)| *has_table).or(used.first()).map(|(name, _)| name).or(names.first());
    let chosen = chosen.ok_or_else(|| Error::file("read", file, "it has no sheets"))?;
    let others: Vec<&str> = used.iter().map(|(name, _)| name.as_str()).filter(|name| name != chosen).collect();
    let warning = others.first().map(|other| {
        let name = file;
        let others = others.join("`, `");
        format!("{name}: the sheet `{chosen}` is read, not `{others}`; name another as {name}#{other}")
    });
    Ok((chosen.clone(), warning))
}

/// Whether a sheet starts with two rows of several cells, unlike a cover. `None` if it is empty.
fn has_table<R: Read + Seek>(book: &mut Xlsx<R>, sheet: &str) -> Result<Option<bool>, XlsxError> {
    const LOOKED_AT: usize = 2000;
    let mut cells = book.worksheet_cells_reader(sheet)?;
    let mut rows = Vec::new();
    while let Some(cell) = cells.next_cell()?.filter(|_| rows.len() < LOOKED_AT) {
        rows.extend((*cell.get_value() != DataRef::Empty).then_some(cell.get_position().0));
    }
    Ok((!rows.is_empty()).then(|| rows.chunk_by(u32::eq).filter(|row| row.len() > 1).count() > 1))
}

/// A line for each row, all of one width. Columns that are empty throughout are left out.
pub fn sheet_as_csv(book: impl Read + Seek, sheet: &str) -> Result<Vec<u8>, XlsxError> {
    const MOST_ROWS: u32 = 1 << 20;
    let mut book = Xlsx::new(book)?;
    let mut reader = book.worksheet_cells_reader(sheet)?;
    let mut cells = Vec::new();
    let mut texts = String::new();
    while let Some(cell) = reader.next_cell()? {
        let start = texts.len();
        write_cell(cell.get_value(), &mut texts);
        cells.extend((texts.len() > start).then_some((cell.get_position(), start..texts.len())));
    }
    cells.sort_by_key(|(position, _)| *position);
    let columns: std::collections::BTreeSet<u32> = cells.iter().map(|((_, column), _)| *column).collect();
    let mut csv = Vec::new();
    let mut lines = 0;
    for row in cells.chunk_by(|left, right| left.0.0 == right.0.0) {
        let number = row[0].0.0.min(MOST_ROWS);
        csv.resize(csv.len() + number.saturating_sub(lines) as usize, b'\n');
        lines = number + 1;
        let mut row = row.iter().peekable();
        for column in &columns {
            if let Some((_, text)) = row.next_if(|((_, own), _)| own == column) {
                csv.extend_from_slice(texts[text.clone()].as_bytes());
            }
            csv.push(b',');
        }
        csv.pop();
        csv.push(b'\n');
    }
    Ok(csv)
}

fn write_cell(value: &DataRef, out: &mut String) {
    match value {
        DataRef::Int(number) => _ = write!(out, "{number}"),
        DataRef::Float(number) => write_number(*number, out),
        DataRef::Bool(value) => _ = write!(out, "{value}"),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => write_text(text, out),
        DataRef::SharedString(text) => write_text(text, out),
        DataRef::DateTime(time) => write_time(time, out),
        DataRef::Error(error) => _ = write!(out, "{error}"),
        DataRef::Empty => {}
    }
}

/// A spreadsheet shows 15 digits; those after them are the noise of its arithmetic.
fn write_number(number: f64, out: &mut String) {
    let shown = if number.fract() == 0.0 { number } else { format!("{number:.14e}").parse().unwrap_or(number) };
    _ = write!(out, "{shown}");
}

fn write_text(text: &str, out: &mut String) {
    let text = text.trim_matches(' ');
    if text.contains([',', '"', '\n', '\r']) {
        _ = write!(out, "\"{}\"", text.replace('"', "\"\""));
    } else {
        out.push_str(text);
    }
}

fn write_time(time: &ExcelDateTime, out: &mut String) {
    let days = time.as_f64();
    if time.is_duration() || days < 1.0 {
        let sign = if days < 0.0 { "-" } else { "" };
        let seconds = (days.abs() * 86_400.0).round() as u64;
        _ = write!(out, "{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        return;
    }
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    _ = write!(out, "{year:04}-{month:02}-{day:02}");
    if (hour, minute, second, milli) != (0, 0, 0, 0) {
        _ = write!(out, " {hour:02}:{minute:02}:{second:02}");
    }
    if milli > 0 {
        _ = write!(out, ".{milli:03}");
    }
}
