//! Scanning one row group of a Parquet file.

use std::ops::Range;

use super::Output;
use crate::data::{BATCH_ROWS, Column, Result, Tally, Type, Value};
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
        let chunks = stored.iter().map(|name| file.read(group, name, rows.len())).collect::<Result<Vec<_>>>()?;
        tally.counts.bytes_read += chunks.iter().flatten().map(|(_, read)| read).sum::<u64>();
        (tally.lines, tally.counts.records) =
            (tally.lines + rows.len() as u64, tally.counts.records + rows.len() as u64);
        let ty =
            |name: &str| source.fields.iter().find(|field| field.name == name).map_or(Type::Text, |field| field.ty);
        for start in (0..rows.len()).step_by(BATCH_ROWS) {
            let count = BATCH_ROWS.min(rows.len() - start);
            let columns = stored.iter().zip(&chunks).map(|(name, chunk)| match chunk {
                Some((chunk, _)) => chunk.slice(start, count, &source.zone),
                None => Column::repeat(ty(name), &Value::Null, count),
            });
            self.emit(columns, (0..count).map(|row| (rows.start + start + row) as u64), tally)?;
        }
        Ok(())
    }
}
