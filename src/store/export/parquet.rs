//! Parquet, a bounded row group at a time, with statistics.

use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use polars::io::parquet::write::BatchedWriter;
use polars::prelude::{
    BooleanChunked, DataFrame, Float64Chunked, Int32Chunked, Int64Chunked, IntoColumn, IntoSeries, ParquetWriter,
    PolarsResult, Series, StringChunked, TimeUnit, TimeZone,
};

use super::{Encoder, Failure};
use crate::data::{Batch, Column, Field, Number, Type};

const GROUP_ROWS: usize = 128 << 10;
const GROUP_BYTES: usize = 32 << 20;

/// What the numbers of a column have been so far.
#[derive(Clone, Copy, Default)]
struct Numbers {
    any_fraction: bool,
    any_too_long_for_a_float: bool,
}

/// Settles each column's Parquet type, once it has seen every row.
#[derive(Clone)]
pub struct ColumnTypes(Vec<(Field, Numbers)>);

impl ColumnTypes {
    pub fn new(fields: Vec<Field>) -> Self {
        Self(fields.into_iter().map(|field| (field, Numbers::default())).collect())
    }

    pub fn observe(&mut self, batch: &Batch) {
        for (field, seen) in self.0.iter_mut().filter(|(field, _)| field.ty == Type::Number) {
            for number in batch.column(&field.column).numbers().iter().flatten() {
                seen.any_fraction |= number.as_int().is_none();
                seen.any_too_long_for_a_float |= Number::Float(number.as_float()) != *number;
            }
        }
    }

    fn frame(&self, batches: &[Batch]) -> PolarsResult<DataFrame> {
        let column = |(field, numbers): &(Field, Numbers)| {
            let parts: Vec<&Column> = batches.iter().map(|batch| &**batch.column(&field.column)).collect();
            series(field.ty, *numbers, &parts).with_name(field.name.as_str().into()).into_column()
        };
        DataFrame::new(batches.iter().map(Batch::rows).sum(), self.0.iter().map(column).collect())
    }
}

fn series(ty: Type, seen: Numbers, parts: &[&Column]) -> Series {
    let (parts, numbers) = (parts.iter(), || parts.iter().flat_map(|part| part.numbers()));
    match ty {
        Type::Bool => BooleanChunked::from_iter(parts.flat_map(|part| part.bools()).copied()).into_series(),
        Type::Number if !seen.any_fraction => {
            Int64Chunked::from_iter(numbers().map(|number| number.and_then(Number::as_int))).into_series()
        }
        Type::Number if !seen.any_too_long_for_a_float => {
            Float64Chunked::from_iter(numbers().map(|number| number.map(Number::as_float))).into_series()
        }
        Type::Number => StringChunked::from_iter(numbers().map(|number| number.map(|n| n.to_string()))).into_series(),
        Type::Date => Int32Chunked::from_iter(parts.flat_map(|part| part.dates()).copied()).into_date().into_series(),
        Type::Time => Int64Chunked::from_iter(parts.flat_map(|part| part.times()).copied())
            .into_datetime(TimeUnit::Microseconds, Some(TimeZone::UTC))
            .into_series(),
        Type::Text | Type::Bytes => {
            StringChunked::from_iter(parts.flat_map(|part| (0..part.len()).map(|row| part.texts().str(row))))
                .into_series()
        }
    }
}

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
    writer: BatchedWriter<SharedBuffer>,
    outbox: SharedBuffer,
    group: Vec<Batch>,
    rows: usize,
    bytes: usize,
}

impl ParquetEncoder {
    pub fn new(column_types: &ColumnTypes) -> PolarsResult<Self> {
        let outbox = SharedBuffer::default();
        let writer =
            ParquetWriter::new(outbox.clone()).set_parallel(false).batched(column_types.frame(&[])?.schema())?;
        Ok(Self { column_types: column_types.clone(), writer, outbox, group: Vec::new(), rows: 0, bytes: 0 })
    }

    fn end_group(&mut self) -> PolarsResult<()> {
        let frame = self.column_types.frame(&std::mem::take(&mut self.group))?;
        self.rows = 0;
        self.bytes = 0;
        if frame.height() > 0 { self.writer.write_batch(&frame) } else { Ok(()) }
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
        self.writer.finish()?;
        Ok(self.outbox.empty_into(out)?)
    }
}
