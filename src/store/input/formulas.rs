//! A workbook's formulas that were never computed, as when a program wrote it and no spreadsheet has saved it since.

use std::io::{self, BufReader};

use aho_corasick::AhoCorasick;
use calamine::{DataRef, Reader, Xlsx, XlsxError};
use zip::ZipArchive;

use super::{Handle, Progress};
use crate::data::{Error, Result};

pub fn warning(name: &str, handle: &Handle, sheet: &str, progress: Progress) -> Result<Option<String>> {
    const ADVICE: &str = "open the workbook in a spreadsheet, recalculate it and save it";
    let failed = |error: XlsxError| Error::file("read", name, error);
    let has = |part, texts| mentions(handle, part, texts).map_err(|error| failed(error.into()));
    // Searching the XML is much quicker than parsing it, and most exports have no formulas.
    if !has("xl/worksheets/", &["/f>", ":f>"])? {
        return Ok(None);
    }
    let mut book = Xlsx::new(BufReader::new(handle.whole())).map_err(failed)?;
    let mut cells = book.worksheet_cells_reader(sheet).map_err(failed)?;
    let mut counts = Counts::default();
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(failed)? {
        progress(0)?;
        match cell.value {
            _ if cell.formula.is_none() => {}
            DataRef::Empty => counts.empty += 1,
            DataRef::Float(0.0) => counts.zero += 1,
            DataRef::DateTime(time) if time.as_f64() == 0.0 => counts.zero += 1,
            _ => counts.computed += 1,
        }
    }
    // Some libraries store 0 for every formula, and ask the spreadsheet to compute them all when it opens the file.
    let (count, read_as) = match counts {
        Counts { empty: 1.., .. } => (counts.empty, "null"),
        Counts { zero: 1.., computed: 0, .. } if has("xl/workbook.xml", &["fullCalcOnLoad=\"1\""])? => {
            (counts.zero, "0")
        }
        _ => return Ok(None),
    };
    let cells = if count == 1 { "cell has" } else { "cells have" };
    Ok(Some(format!("{name}: {count} {cells} a formula with no stored value, read as {read_as}: {ADVICE}")))
}

/// Of formulas, by what is stored for them.
#[derive(Default)]
struct Counts {
    empty: u64,
    zero: u64,
    computed: u64,
}

/// Whether one of `texts` is in a part of the workbook whose name starts with `part`.
fn mentions(handle: &Handle, part: &str, texts: &[&str]) -> io::Result<bool> {
    let mut archive = ZipArchive::new(BufReader::new(handle.whole()))?;
    let search = AhoCorasick::new(texts).map_err(io::Error::other)?;
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        if member.name()?.starts_with(part) && search.stream_find_iter(member).next().transpose()?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
