//! Rows that a reducer must hold back, however many there are.

use std::ops::Range;
use std::sync::Arc;

use super::Task;
use crate::data::{Batch, Column, Name, Result};
use crate::store::SpilledBatches;

/// A queue of batches with the same columns, which moves to disk when it outgrows its task's memory.
#[derive(Default)]
pub struct Spool {
    /// These come before those in memory.
    spilled: SpilledBatches,
    held: Vec<Batch>,
    held_bytes: usize,
    rows: usize,
}

impl Spool {
    /// What a batch costs besides its values, which matters when batches have few rows.
    const COLUMN_OVERHEAD: usize = 200;

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn push(&mut self, batch: &Batch, task: &mut Task) -> Result<()> {
        self.rows += batch.rows();
        self.held_bytes += batch.memory() + Self::COLUMN_OVERHEAD * (1 + batch.columns().len());
        self.held.push(batch.detached());
        if self.held_bytes > task.memory / 2 {
            self.held_bytes = 0;
            for batch in self.held.drain(..) {
                task.tally.counts.spilled_bytes += self.spilled.push(&batch)? as u64;
            }
        }
        Ok(())
    }

    /// The batches, in the order they were pushed. They can be read any number of times.
    pub fn batches(&self) -> impl Iterator<Item = Result<Batch>> {
        self.spilled.batches().chain(self.held.iter().cloned().map(Ok))
    }

    /// One of the batches, by its place among them.
    pub fn batch(&self, index: usize) -> Result<Batch> {
        self.spilled.get(index).unwrap_or_else(|| Ok(self.held[index - self.spilled.count()].clone()))
    }

    pub fn cursor(&self, names: Vec<Name>) -> SpoolCursor<'_> {
        SpoolCursor { batches: Box::new(self.batches()), rows: self.rows, names, columns: Vec::new(), loaded: 0..0 }
    }
}

/// Reads some of a spool's columns by row number, moving only forwards.
pub struct SpoolCursor<'a> {
    batches: Box<dyn Iterator<Item = Result<Batch>> + 'a>,
    rows: usize,
    names: Vec<Name>,
    columns: Vec<Arc<Column>>,
    loaded: Range<usize>,
}

impl SpoolCursor<'_> {
    /// The columns of the batch that holds a row, and the row's index in them.
    #[inline]
    pub fn seek(&mut self, row: usize) -> Result<(&[Arc<Column>], usize)> {
        while row >= self.loaded.end {
            let batch = self.batches.next().expect("the row is in the spool")?;
            self.columns = self.names.iter().map(|name| batch.column(name).clone()).collect();
            self.loaded = self.loaded.end..self.loaded.end + batch.rows();
        }
        Ok((&self.columns, row - self.loaded.start))
    }

    /// Where the group that starts at a row ends, if the first column is true where each group starts.
    pub fn end_of_group(&mut self, start: usize) -> Result<usize> {
        let mut row = start + 1;
        while row < self.rows {
            let (columns, index) = self.seek(row)?;
            match columns[0].bools()[index..].iter().position(|starts| *starts == Some(true)) {
                Some(distance) => return Ok(row + distance),
                None => row = self.loaded.end,
            }
        }
        Ok(self.rows)
    }
}
