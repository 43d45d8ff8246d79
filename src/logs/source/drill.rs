//! From rows back to the raw lines that they came from.

use super::OFFSET_BITS;
use super::Source;
use crate::data::{Result, Value};
use crate::logs::discovery::{Probe, TextLayout};
use crate::logs::framing::{Marks, line_feeds};
use crate::store::input::{Holds, ParquetFile};

#[derive(Clone, Debug, PartialEq)]
pub struct RawRecord {
    pub position: i64,
    pub file: String,
    /// From 1. In Parquet, the row.
    pub line: u64,
    pub text: String,
}

impl Source {
    /// The records at those of `positions` that are in this source, in order. Each file is read once, up to its last.
    pub fn raw_records(&self, positions: &[i64]) -> Result<Vec<RawRecord>> {
        let mut records = Vec::new();
        for file in &self.files {
            let base = (file.number as i64) << OFFSET_BITS;
            let own = positions.iter().filter(|position| **position >> OFFSET_BITS == file.number as i64);
            let mut offsets: Vec<u64> = own.map(|position| (position - base) as u64).collect();
            offsets.sort_unstable();
            let found = match &file.probe.layout {
                _ if offsets.is_empty() => continue,
                Some(layout) => lines_at(&file.probe, layout, &offsets)?,
                None if file.probe.content.holds == Holds::Table => {
                    self.table_rows_at(&file.probe.content.name, &offsets)?
                }
                None => self.rows_at(&file.probe, &offsets)?,
            };
            let name = &file.probe.content.name;
            let record =
                |(offset, (line, text))| RawRecord { position: base + offset as i64, file: name.clone(), line, text };
            records.extend(offsets.into_iter().zip(found).map(record));
        }
        Ok(records)
    }

    fn rows_at(&self, probe: &Probe, mut rows: &[u64]) -> Result<Vec<(u64, String)>> {
        let file = ParquetFile::open(&probe.content.file)?;
        let mut found = Vec::new();
        let mut first = 0;
        for (group, (count, _)) in file.row_groups().into_iter().enumerate() {
            let here;
            (here, rows) = rows.split_at(rows.partition_point(|row| *row < first + count as u64));
            let mut objects = vec![serde_json::Map::new(); here.len()];
            for field in probe.findings.fields.iter().filter(|_| !here.is_empty()) {
                let Some((chunk, _)) = file.read(group, &field.name, count)? else { continue };
                for (row, object) in here.iter().zip(&mut objects) {
                    let value = chunk.slice((row - first) as usize, 1, &self.zone).value(0);
                    object.insert(field.name.clone(), (value != Value::Null).then(|| value.to_text(&self.zone)).into());
                }
            }
            found.extend(
                here.iter().zip(objects).map(|(row, object)| (row + 1, serde_json::Value::from(object).to_string())),
            );
            first += count as u64;
        }
        Ok(found)
    }
}

fn lines_at(probe: &Probe, layout: &TextLayout, offsets: &[u64]) -> Result<Vec<(u64, String)>> {
    let (mut blocks, ..) = probe.blocks_in(layout, &probe.content.file.open()?, 0..u64::MAX)?;
    let mut found = Vec::new();
    let mut lines = layout.skipped;
    let mut marks = Marks::default();
    let framing = layout.stack.framing();
    while found.len() < offsets.len() {
        let Some(block) = blocks.next(u64::MAX).map_err(|error| probe.content.failure(&error))? else { break };
        for offset in offsets[found.len()..].iter().take_while(|offset| **offset < blocks.offset()) {
            let (before, rest) =
                block.bytes.split_at(block.bytes.len().min(offset.saturating_sub(block.offset) as usize));
            let length = framing.cut(rest, 1, true, &mut marks).unwrap_or(rest.len());
            let text = String::from_utf8_lossy(&rest[..length]).trim_end_matches(['\r', '\n']).into();
            found.push((lines + line_feeds(before) + 1, text));
        }
        lines += line_feeds(&block.bytes) + u64::from(block.overlong);
    }
    Ok(found)
}
