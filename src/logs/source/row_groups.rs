//! Scanning one row group of a Parquet file.

use std::ops::Range;

use super::Output;
use crate::data::{BATCH_ROWS, Column, Result, Tally, Value};
use crate::store::input::ParquetFile;

impl Output<'_> {
    pub(super) fn read_group(
        &mut self,
        file: &ParquetFile,
        group: usize,
        rows: &Range<usize>,
        stored: &[String],
        tally: &mut Tally,
    ) -> Result<()> {
        let source = self.source;
        let readers = stored.iter().map(|name| file.column(group, name, &source.zone));
        let mut readers = readers.collect::<Result<Vec<_>>>()?;
        tally.counts.bytes_read += readers.iter().flatten().map(|reader| reader.stored_bytes).sum::<u64>();
        tally.lines += rows.len() as u64;
        tally.counts.records += rows.len() as u64;
        for start in (0..rows.len()).step_by(BATCH_ROWS) {
            let count = BATCH_ROWS.min(rows.len() - start);
            let columns = stored.iter().zip(&mut readers).map(|(name, reader)| match reader {
                Some(reader) => reader.read(count),
                None => Ok(Column::repeat(source.type_of(name), &Value::Null, count)),
            });
            let columns = columns.collect::<Result<Vec<_>>>()?;
            self.emit(columns.into_iter(), (0..count).map(|row| (rows.start + start + row) as u64), tally)?;
        }
        for (name, reader) in stored.iter().zip(readers) {
            let infinities = reader.map_or(0, |reader| reader.infinities);
            tally.count(infinities, "value", &format!("of `{name}` held an infinity: taken as null"), None);
        }
        Ok(())
    }
}
