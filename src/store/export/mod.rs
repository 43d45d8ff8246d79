//! Results as files.

mod arrow;
mod compression;
mod csv;
mod json;
mod parquet;
mod partitions;
mod sink;
mod workbook;
mod xlsx;

use std::io::Write;
use std::path::PathBuf;

pub use arrow::write_arrow;
pub use compression::Compression;
pub use csv::CsvEncoder;
pub use json::JsonEncoder;
pub use partitions::partition_folders;
pub use workbook::{CellStyle, Sheet, write_workbook};

use super::backend::{DraftKind, store_of};
use super::draft::Draft;
use super::{Destination, LineEncoder, Sink};
use crate::data::{Batch, DecimalMark, Error, Field, Looks, Name, Result, Zone};

/// Excel reads a text file as UTF-8 only if it starts with this.
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
    JsonLines,
    Parquet,
    Xlsx,
}

impl Format {
    /// By its name, or an extension that it goes by.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "csv" => Self::Csv,
            "tsv" | "tab" => Self::Tsv,
            "json" | "jsonl" | "ndjson" => Self::JsonLines,
            "parquet" => Self::Parquet,
            "xlsx" => Self::Xlsx,
            _ => return None,
        })
    }

    fn extension(self) -> &'static str {
        ["csv", "tsv", "jsonl", "parquet", "xlsx"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileLayout {
    File,
    /// A folder of `part-*` files that must not exist yet, as Hadoop and Pig write.
    Parts,
    /// A folder for each value of this column. Equal values arrive together, so one file is open at a time.
    Partitioned(Name),
}

/// The file or folder that holds a whole result.
#[derive(Clone, Debug)]
pub struct Export {
    pub path: PathBuf,
    pub format: Format,
    pub layout: FileLayout,
    pub fields: Vec<Field>,
    pub zone: Zone,
    /// How many encode Parquet, which happens once the last stage has ended.
    pub threads: usize,
    /// Leaves text that a spreadsheet would run as it is.
    pub verbatim: bool,
    pub header: bool,
    /// Starts CSV and TSV with `BYTE_ORDER_MARK`.
    pub bom: bool,
    /// In place of CSV's comma or TSV's tab.
    pub delimiter: Option<u8>,
}

impl Export {
    /// For CSV and TSV.
    pub fn line_encoder(&self) -> Option<CsvEncoder> {
        let encoder = CsvEncoder::new(self.fields.clone(), self.zone.clone(), self.verbatim);
        match self.format {
            Format::Csv => Some(encoder.delimited(self.delimiter.unwrap_or(b','))),
            Format::Tsv => Some(encoder.unquoted(self.delimiter.unwrap_or(b'\t'))),
            _ => None,
        }
    }

    pub(super) fn sink(&self, draft: Box<dyn Draft>) -> Box<dyn Sink> {
        Box::new(sink::Exporting::new(self.clone(), draft))
    }
}

impl Destination for Export {
    fn name(&self) -> String {
        self.path.display().to_string()
    }

    fn open(&self) -> Result<Box<dyn Sink>> {
        let kind = match self.layout {
            FileLayout::File => DraftKind::File,
            FileLayout::Parts => DraftKind::Folder { replaces: false },
            FileLayout::Partitioned(_) => DraftKind::Folder { replaces: true },
        };
        let mut draft = store_of(&self.path)?.create(&self.path, kind)?;
        if let Some(compression) = Compression::of(&self.path).filter(|_| kind == DraftKind::File) {
            draft = compression.around(draft).map_err(|cause| Error::file("write", &self.path, cause))?;
        }
        Ok(self.sink(draft))
    }
}

/// What stops a file from being written. The sink adds the file's name.
type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Makes one file's bytes.
trait Encoder: Send {
    fn write(&mut self, batch: &Batch, out: &mut (dyn Write + Send)) -> Result<(), Failure>;

    fn finish(&mut self, _out: &mut (dyn Write + Send)) -> Result<(), Failure> {
        Ok(())
    }
}

impl<E: LineEncoder> Encoder for E {
    fn write(&mut self, batch: &Batch, out: &mut (dyn Write + Send)) -> Result<(), Failure> {
        Ok(out.write_all(&self.lines(batch))?)
    }
}

/// Whether a text is safely a number for another program: its field holds numbers, and no zero or digit would be lost.
fn is_plain_number(field: &Field, text: &str) -> bool {
    const EXACT_DIGITS: usize = 15;
    field.reading.looks == Looks::Number
        && text.bytes().all(|byte| byte.is_ascii_digit() || matches!(byte, b'-' | b'.'))
        && (field.reading.decimal_mark == DecimalMark::Point || !text.contains('.'))
        && text.bytes().filter(u8::is_ascii_digit).count() <= EXACT_DIGITS
        && text.parse::<serde_json::Number>().is_ok()
}
