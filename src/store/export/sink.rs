//! Sends an export's rows to its files, one file after another.

use std::sync::Arc;

use super::json::JsonEncoder;
use super::parquet::{ColumnTypes, ParquetEncoder};
use super::xlsx::XlsxEncoder;
use super::{BYTE_ORDER_MARK, Encoder, Export, Failure, FileLayout, Format};
use crate::data::{Batch, Error, Result};
use crate::store::draft::Draft;
use crate::store::{LineEncoder, LineSink, Sink, SpilledBatches};

pub(super) struct Exporting {
    export: Export,
    draft: Option<Box<dyn Draft>>,
    /// The file being written, and the folder that it is in.
    current: Option<(String, Box<dyn Encoder>)>,
    /// Parquet needs each column's type first, and only the last row settles whether numbers are whole.
    waiting: SpilledBatches,
    column_types: ColumnTypes,
}

impl Exporting {
    pub fn new(export: Export, draft: Box<dyn Draft>) -> Self {
        let column_types = ColumnTypes::new(export.fields.clone());
        Self { export, draft: Some(draft), current: None, waiting: SpilledBatches::default(), column_types }
    }

    fn encode(&mut self, batch: &Batch) -> Result<(), Failure> {
        let FileLayout::Partitioned(column) = &self.export.layout else { return self.append("", batch) };
        let folders = batch.column(column).texts();
        let mut start = 0;
        for end in (1..=batch.rows()).filter(|end| *end == batch.rows() || folders.get(*end) != folders.get(end - 1)) {
            self.append(folders.str(start).unwrap_or_default(), &batch.slice(start..end))?;
            start = end;
        }
        Ok(())
    }

    fn append(&mut self, folder: &str, batch: &Batch) -> Result<(), Failure> {
        if self.current.as_ref().is_none_or(|(own, _)| own != folder) {
            self.end_file()?;
            self.start_file(folder)?;
        }
        let open = self.current.as_mut().zip(self.draft.as_mut());
        open.map_or(Ok(()), |((_, encoder), draft)| encoder.write(batch, draft))
    }

    fn append_lines(&mut self, lines: &[u8]) -> Result<(), Failure> {
        if self.current.is_none() {
            self.start_file("")?;
        }
        Ok(self.draft.as_mut().map_or(Ok(()), |draft| draft.write_all(lines))?)
    }

    fn start_file(&mut self, folder: &str) -> Result<(), Failure> {
        let export = &self.export;
        let draft = self.draft.as_mut().expect("nothing is written after the commit");
        match export.layout {
            FileLayout::File => {}
            FileLayout::Parts if !export.header => draft.start_file("part-00000")?,
            _ => draft.start_file(&format!("{folder}part-00000.{}", export.format.extension()))?,
        }
        let encoder: Box<dyn Encoder> = match (export.line_encoder(), export.format) {
            (Some(encoder), _) => {
                draft.write_all(if export.bom { BYTE_ORDER_MARK } else { &[] })?;
                draft.write_all(&if export.header { encoder.header() } else { Vec::new() })?;
                Box::new(encoder)
            }
            (_, Format::Parquet) => Box::new(ParquetEncoder::new(&self.column_types, export.threads)?),
            (_, Format::Xlsx) => Box::new(XlsxEncoder::new(export)?),
            _ => Box::new(JsonEncoder::new(&export.fields, &export.zone)),
        };
        self.current = Some((folder.into(), encoder));
        Ok(())
    }

    fn end_file(&mut self) -> Result<(), Failure> {
        let open = self.current.take().zip(self.draft.as_mut());
        open.map_or(Ok(()), |((_, mut encoder), draft)| encoder.finish(draft))
    }

    fn end_all(&mut self) -> Result<(), Failure> {
        for batch in std::mem::take(&mut self.waiting).batches() {
            self.encode(&batch?)?;
        }
        // A result with no rows still has its columns.
        if self.current.is_none() && !matches!(self.export.layout, FileLayout::Partitioned(_)) {
            self.start_file("")?;
        }
        self.end_file()?;
        Ok(self.draft.as_mut().map_or(Ok(()), |draft| draft.finish())?)
    }

    fn failure(&self, cause: Failure) -> Error {
        Error::file("write", &self.export.path, cause)
    }
}

impl Sink for Exporting {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        if self.export.format == Format::Parquet {
            self.column_types.observe(batch);
            return self.waiting.push(batch).map(drop);
        }
        self.encode(batch).map_err(|cause| self.failure(cause))
    }

    fn as_lines(&mut self) -> Option<&mut dyn LineSink> {
        let has_lines = matches!(self.export.format, Format::Csv | Format::Tsv | Format::JsonLines);
        (has_lines && !matches!(self.export.layout, FileLayout::Partitioned(_))).then_some(self)
    }

    fn finish(&mut self) -> Result<()> {
        self.end_all().map_err(|cause| self.failure(cause))
    }

    fn commit(&mut self) -> Result<()> {
        self.draft.take().map_or(Ok(()), Draft::publish)
    }
}

impl LineSink for Exporting {
    fn encoder(&self) -> Arc<dyn LineEncoder> {
        match self.export.line_encoder() {
            Some(encoder) => Arc::new(encoder),
            None => Arc::new(JsonEncoder::new(&self.export.fields, &self.export.zone)),
        }
    }

    fn write_lines(&mut self, lines: &[u8]) -> Result<()> {
        self.append_lines(lines).map_err(|cause| self.failure(cause))
    }
}
