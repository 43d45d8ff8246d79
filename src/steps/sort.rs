//! Sorting: each map task's `Sorter` writes sorted runs, and each partition's runs are merged.

use std::sync::Arc;

use super::merge::Merge;
use super::{Downstream, Segment};
use crate::data::{BATCH_ROWS, Batch, Column, Name, Result, Type, row};

/// Brings the rows of each `group` together in one task, ordered by `key`. Rows that tie keep the order of their tasks.
#[derive(Clone, Debug, Default)]
pub struct Sort {
    /// With none, all rows go to one task.
    pub group: Vec<Name>,
    /// A column of sort keys.
    pub key: Option<Name>,
    /// Keeps only so many first rows. Never with a `group`.
    pub limit: Option<usize>,
    /// Whether rows arrive in order already, so that reading may stop at the limit.
    pub presorted: bool,
    /// A boolean column to add, true on each group's first row.
    pub starts: Option<Name>,
    /// The columns that cross, which the planner fills in.
    pub carried: Vec<(Name, Type)>,
}

/// A batch is emitted at this size even if it has few rows.
const BATCH_BYTES: usize = 1 << 20;

impl Sort {
    pub fn partitions(&self, most: usize) -> usize {
        if self.group.is_empty() { 1 } else { most }
    }

    /// Emits one partition of every segment, in order.
    pub fn reduce(&self, segments: &[Arc<Segment>], partition: usize, out: &mut dyn Downstream) -> Result<()> {
        let mut merge = Merge::new(segments, partition, out.task().memory)?;
        let mut left = self.limit.unwrap_or(usize::MAX);
        loop {
            let mut columns: Vec<Column> = self.carried.iter().map(|(_, ty)| Column::empty(*ty)).collect();
            let (mut starts, mut bytes) = (Vec::new(), 0);
            while starts.len() < BATCH_ROWS.min(left) && bytes < BATCH_BYTES {
                let Some((is_start, mut value)) = merge.current() else { break };
                bytes += value.len();
                starts.push(Some(is_start));
                columns.iter_mut().for_each(|column| row::decode(&mut value, column));
                bytes -= value.len();
                merge.advance()?;
            }
            if starts.is_empty() {
                return Ok(());
            }
            left -= starts.len();
            let batch =
                Batch::from_columns(starts.len(), self.carried.iter().map(|(name, _)| name.clone()).zip(columns));
            out.emit(match &self.starts {
                Some(name) => batch.with(name.clone(), Column::Bool(starts)),
                None => batch,
            })?;
        }
    }
}
