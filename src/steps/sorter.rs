//! The map side of a sort.

use std::cmp::Ordering;
use std::sync::Arc;

use super::partitioned::Partitioned;
use super::sort_buffer::SortBuffer;
use super::{Segment, Sort, Task};
use crate::data::{Batch, Bytes32, Column, EncodedRows, Result, Tally, hash_of_key, row};
use crate::expr::Expr;

enum Held {
    /// Rows with no group. With a limit, no key from the cutoff on can be among the first rows.
    Run {
        buffer: Box<SortBuffer>,
        cutoff: Option<Vec<u8>>,
    },
    Scattered {
        records: Partitioned,
        groups: EncodedRows,
    },
}

/// Collects a map task's rows, and empties into a segment whenever it is full.
pub struct Sorter<'a> {
    sort: &'a Sort,
    key: Expr,
    held: Held,
    /// Scratch space for a batch.
    values: EncodedRows,
    segments: Vec<Arc<Segment>>,
    rows: usize,
}

impl<'a> Sorter<'a> {
    pub fn new(sort: &'a Sort, partitions: usize) -> Self {
        let held = if sort.group.is_empty() {
            Held::Run { buffer: Box::default(), cutoff: None }
        } else {
            Held::Scattered { records: Partitioned::new(partitions), groups: EncodedRows::default() }
        };
        let key = Expr::joined_keys(sort.key.clone());
        Self { sort, key, held, values: EncodedRows::default(), segments: Vec::new(), rows: 0 }
    }

    /// How many rows it was given.
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn push(&mut self, mut batch: Batch, task: &mut Task) -> Result<()> {
        // A few rows give a cutoff that spares most others their keys.
        let few = self.sort.limit.map_or(usize::MAX, |limit| limit.saturating_mul(8).max(32));
        if self.rows == 0 && batch.rows() / 4 > few {
            self.push(batch.slice(0..few), task)?;
            batch = batch.slice(few..batch.rows());
        }
        self.rows += batch.rows();
        if let Held::Run { cutoff: Some(cutoff), .. } = &self.held {
            batch = batch.take(&rows_before(cutoff, &self.sort.key, &batch, task.tally)?);
        }
        let keys = self.key.evaluate(&batch, task.tally)?;
        let carried = self.sort.carried.iter().map(|(name, _)| &**batch.column(name));
        self.values.encode(&Vec::from_iter([&*keys].into_iter().chain(carried)), batch.rows());
        let is_full = match &mut self.held {
            Held::Run { buffer, cutoff } => {
                buffer.add_rows(&self.values);
                if let Some(limit) = self.sort.limit.filter(|limit| buffer.len() / 2 > *limit) {
                    *cutoff = Some(buffer.keep_first(limit));
                }
                buffer.is_full(task.memory)
            }
            Held::Scattered { records, groups } => {
                let columns: Vec<&Column> = self.sort.group.iter().map(|name| &**batch.column(name)).collect();
                groups.encode(&columns, batch.rows());
                for (group, value) in groups.iter().zip(self.values.iter()) {
                    let part = records.part(hash_of_key(group.0, group.1));
                    row::write_onward(Some(group), part);
                    row::write_onward(Some(value), part);
                }
                records.is_full(task.memory)
            }
        };
        if is_full { self.flush(task) } else { Ok(()) }
    }

    fn flush(&mut self, task: &mut Task) -> Result<()> {
        self.segments.push(match &mut self.held {
            Held::Run { buffer, .. } if buffer.len() > 0 => {
                buffer.write_run(self.sort.limit.unwrap_or(usize::MAX), false, task)?
            }
            Held::Scattered { records, .. } if records.size() > 0 => records.write_segment(task)?,
            _ => return Ok(()),
        });
        Ok(())
    }

    pub fn finish(&mut self, task: &mut Task) -> Result<Vec<Arc<Segment>>> {
        self.flush(task)?;
        Ok(std::mem::take(&mut self.segments))
    }
}

/// The rows whose key is less than `cutoff`. Most are settled by the key's first part, and need no other.
fn rows_before(mut cutoff: &[u8], parts: &[Expr], batch: &Batch, tally: &mut Tally) -> Result<Vec<u32>> {
    let mut before = Vec::new();
    let mut tied = Vec::from_iter(0..batch.rows() as u32);
    for part in parts {
        let keys = Expr::joined_keys(vec![part.clone()]).evaluate_rows(batch, &tied, tally)?;
        let start = Bytes32::of(cutoff);
        let mut shared = 0;
        for (row, (key, len)) in std::mem::take(&mut tied).into_iter().zip(keys.texts().iter_onward().flatten()) {
            let compared = len.min(cutoff.len());
            let same = (Bytes32::of(key).same(start).trailing_ones() as usize).min(compared);
            let order = match same {
                _ if same == len => Ordering::Equal,
                ..Bytes32::BYTES => key.get(same).cmp(&cutoff.get(same)),
                _ => key[..len].cmp(&cutoff[..compared]),
            };
            match order {
                Ordering::Less => before.push(row),
                Ordering::Equal => {
                    tied.push(row);
                    shared = len;
                }
                Ordering::Greater => {}
            }
        }
        cutoff = &cutoff[shared..];
    }
    before.sort_unstable();
    Ok(before)
}
