//! Results as files.

mod csv;

use std::io::Write;
use std::path::PathBuf;

pub use csv::{CsvEncoder, would_run};

use super::{Destination, Sink, WholeFile};
use crate::data::{Batch, Error, Field, Result, Zone};

/// One file that holds a whole result.
#[derive(Clone, Debug)]
pub struct Export {
    pub path: PathBuf,
    pub fields: Vec<Field>,
    pub zone: Zone,
    /// Leaves text that a spreadsheet would run as it is.
    pub verbatim: bool,
}

impl Destination for Export {
    fn name(&self) -> String {
        self.path.display().to_string()
    }

    fn open(&self) -> Result<Box<dyn Sink>> {
        let encoder = CsvEncoder::new(self.fields.clone(), self.zone.clone(), self.verbatim);
        let mut sink = CsvFile { file: Some(WholeFile::create(&self.path)?), path: self.path.clone(), encoder };
        sink.append(&sink.encoder.header())?;
        Ok(Box::new(sink))
    }
}

struct CsvFile {
    file: Option<WholeFile>,
    path: PathBuf,
    encoder: CsvEncoder,
}

impl CsvFile {
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let file = self.file.as_mut().expect("nothing is written after the commit");
        file.write_all(bytes).map_err(|cause| Error::file("write", &self.path, cause))
    }
}

impl Sink for CsvFile {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.append(&self.encoder.rows(batch))
    }

    fn commit(&mut self) -> Result<()> {
        self.file.take().map_or(Ok(()), WholeFile::commit)
    }
}
