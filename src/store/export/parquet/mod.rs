//! Parquet, a bounded row group at a time, with statistics.

mod column_types;
mod pages;
mod plain;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::sync::Arc;

pub use column_types::ColumnTypes;
use parking_lot::Mutex;
use polars_error::PolarsResult;
use polars_parquet::write::{
    CompressionOptions, DynIter, DynStreamingIterator, FileWriter, StatisticsOptions, Version, WriteOptions, compress,
    fallible_streaming_iterator,
};

use super::{Encoder, Failure};
use crate::data::{BATCH_ROWS, Batch, map_in_parallel};

const GROUP_ROWS: usize = 128 << 10;
const GROUP_BYTES: usize = 32 << 20;
const COMPRESSION: CompressionOptions = CompressionOptions::Zstd(None);

/// What the writer, which must own its output, has made and we have not yet passed on.
#[derive(Clone, Default)]
struct SharedBuffer(Arc<Mutex<Vec<u8>>>);

impl SharedBuffer {
    fn empty_into(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&std::mem::take(&mut *self.0.lock()))
    }
}

impl Write for SharedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct ParquetEncoder {
    column_types: ColumnTypes,
    writer: FileWriter<SharedBuffer>,
    outbox: SharedBuffer,
    group: Vec<Batch>,
    rows: usize,
    bytes: usize,
    threads: usize,
}

impl ParquetEncoder {
    pub fn new(column_types: &ColumnTypes, threads: usize) -> PolarsResult<Self> {
        let outbox = SharedBuffer::default();
        let statistics = StatisticsOptions::default();
        let options = WriteOptions { statistics, version: Version::V1, compression: COMPRESSION, data_page_size: None };
        let writer = FileWriter::try_new(outbox.clone(), column_types.schema(), options)?;
        Ok(Self { column_types: column_types.clone(), writer, outbox, group: Vec::new(), rows: 0, bytes: 0, threads })
    }

    /// Encodes the columns side by side.
    fn end_group(&mut self) -> PolarsResult<()> {
        let batches = std::mem::take(&mut self.group);
        let rows = std::mem::take(&mut self.rows);
        self.bytes = 0;
        if rows == 0 {
            return Ok(());
        }
        let columns = Vec::from_iter(self.column_types.0.iter().zip(self.writer.parquet_schema().columns()));
        let threads = if rows < BATCH_ROWS { 1 } else { self.threads };
        let chunks = map_in_parallel(threads, &columns, |(column, stored)| {
            let pages = column.pages(&batches, &stored.descriptor).into_iter();
            pages.map(|page| compress(page, Vec::new(), COMPRESSION)).collect::<Result<Vec<_>, _>>()
        })?;
        let chunks = chunks
            .iter()
            .map(|pages| Ok(DynStreamingIterator::new(fallible_streaming_iterator::convert(pages.iter().map(Ok)))));
        self.writer.write(rows as u64, DynIter::new(chunks))
    }
}

impl Encoder for ParquetEncoder {
    fn write(&mut self, batch: &Batch, out: &mut (dyn Write + Send)) -> Result<(), Failure> {
        self.rows += batch.rows();
        self.bytes += batch.memory();
        self.group.push(batch.clone());
        if self.rows >= GROUP_ROWS || self.bytes >= GROUP_BYTES {
            self.end_group()?;
        }
        Ok(self.outbox.empty_into(out)?)
    }

    fn finish(&mut self, out: &mut (dyn Write + Send)) -> Result<(), Failure> {
        self.end_group()?;
        self.writer.end(None)?;
        Ok(self.outbox.empty_into(out)?)
    }
}
