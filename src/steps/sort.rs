//! Sorting: each map task writes sorted runs, and each partition's runs are merged.

use std::sync::Arc;

use super::merge::{Merge, prefix};
use super::shuffle::{hash, read_record, write_record};
use super::{Downstream, Segment, Task};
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
        let (mut left, mut group) = (self.limit.unwrap_or(usize::MAX), None::<Vec<u8>>);
        loop {
            let mut columns: Vec<Column> = self.carried.iter().map(|(_, ty)| Column::empty(*ty)).collect();
            let (mut starts, mut bytes) = (Vec::new(), 0);
            while starts.len() < BATCH_ROWS.min(left) && bytes < BATCH_BYTES {
                let Some((key, mut value)) = merge.current() else { break };
                bytes += value.len();
                let row_group = &key[..row::read_varint(&mut value) as usize];
                let is_start = group.as_deref() != Some(row_group);
                if is_start {
                    row_group.clone_into(group.get_or_insert_default());
                }
                starts.push(Some(is_start));
                columns.iter_mut().for_each(|column| row::decode(&mut value, column));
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

/// A record's place in a `Sorter`, with the start of its key, which settles most comparisons.
#[derive(Clone, Copy)]
struct Entry {
    prefix: (u64, u64),
    start: usize,
    end: usize,
}

/// Collects a map task's rows, and empties into a sorted segment whenever it is full.
///
/// A record's key is its group's hash, its group and its sort key, so that one order serves partitions and groups too.
pub struct Sorter<'a> {
    sort: &'a Sort,
    partitions: usize,
    records: Vec<u8>,
    entries: Vec<Entry>,
    /// With a limit: no key from this one on can be among the first rows.
    cutoff: Option<Vec<u8>>,
    segments: Vec<Arc<Segment>>,
    rows: usize,
}

impl<'a> Sorter<'a> {
    pub fn new(sort: &'a Sort, partitions: usize) -> Self {
        let partitions = sort.partitions(partitions);
        Self { sort, partitions, records: Vec::new(), entries: Vec::new(), cutoff: None, segments: Vec::new(), rows: 0 }
    }

    /// How many rows it was given.
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn push(&mut self, batch: &Batch, task: &mut Task) -> Result<()> {
        let group: Vec<&Column> = self.sort.group.iter().map(|name| &**batch.column(name)).collect();
        let carried: Vec<&Column> = self.sort.carried.iter().map(|(name, _)| &**batch.column(name)).collect();
        let sort_keys = self.sort.key.as_ref().map(|name| batch.column(name).texts());
        let (mut key, mut value) = (Vec::new(), Vec::new());
        for index in 0..batch.rows() {
            key.clear();
            if !group.is_empty() {
                key.extend_from_slice(&[0; 8]);
                group.iter().for_each(|column| row::encode(column, index, &mut key));
                let hash = hash(&key[8..], 0);
                key[..8].copy_from_slice(&hash.to_be_bytes());
            }
            value.clear();
            row::write_varint(key.len() as u64, &mut value);
            key.extend_from_slice(sort_keys.and_then(|keys| keys.get(index)).unwrap_or_default());
            if self.cutoff.as_ref().is_some_and(|cutoff| key >= *cutoff) {
                continue;
            }
            carried.iter().for_each(|column| row::encode(column, index, &mut value));
            let start = self.records.len();
            write_record(&key, &value, &mut self.records);
            self.entries.push(Entry { prefix: prefix(&key), start, end: self.records.len() });
        }
        self.rows += batch.rows();
        if self.sort.limit.is_some_and(|limit| self.entries.len() / 2 > limit) {
            self.arrange();
        }
        // Arranging copies the records.
        let memory = 2 * self.records.len() + self.entries.len() * size_of::<Entry>();
        if memory > task.memory { self.flush(task) } else { Ok(()) }
    }

    /// Puts the records in order, and drops those past the limit.
    fn arrange(&mut self) {
        let key = |entry: &Entry| read_record(&mut &self.records[entry.start..]).0;
        self.entries.sort_unstable_by(|left, right| {
            left.prefix.cmp(&right.prefix).then_with(|| key(left).cmp(key(right)).then(left.start.cmp(&right.start)))
        });
        if let Some(limit) = self.sort.limit.filter(|limit| *limit < self.entries.len()) {
            self.cutoff = Some(key(&self.entries[limit]).to_vec());
            self.entries.truncate(limit);
        }
        let mut arranged = Vec::with_capacity(self.records.len());
        for entry in &mut self.entries {
            let start = arranged.len();
            arranged.extend_from_slice(&self.records[entry.start..entry.end]);
            (entry.start, entry.end) = (start, arranged.len());
        }
        self.records = arranged;
    }

    fn flush(&mut self, task: &mut Task) -> Result<()> {
        self.arrange();
        let partition = |entry: &Entry| ((entry.prefix.0 >> 32) as usize * self.partitions) >> 32;
        let end = |number| {
            let next = self.entries.partition_point(|entry| partition(entry) <= number);
            self.entries.get(next).map_or(self.records.len(), |entry| entry.start)
        };
        let ends = (0..self.partitions).map(end).collect();
        self.entries.clear();
        self.segments.push(Arc::new(task.store.keep(std::mem::take(&mut self.records), ends, task.tally)?));
        Ok(())
    }

    pub fn finish(&mut self, task: &mut Task) -> Result<Vec<Arc<Segment>>> {
        if !self.entries.is_empty() {
            self.flush(task)?;
        }
        Ok(std::mem::take(&mut self.segments))
    }
}
