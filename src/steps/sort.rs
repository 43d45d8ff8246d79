//! Sorting. Rows with a group are scattered to partitions, and each reducer sorts its own, which mostly fit in the
//! processor's cache. Rows with none are sorted into runs by the map tasks, so that the reducer only merges.

use std::collections::HashMap;
use std::sync::Arc;

use super::merge::Merge;
use super::sort_buffer::SortBuffer;
use super::{Downstream, KeyRange, Names, Segment};
use crate::data::{
    BATCH_ROWS, Batch, Buffer, Bytes32, Column, Name, Number, Result, Type, decode_column, row, sort_key,
};
use crate::expr::Expr;

/// Brings the rows of each `group` together in one task, ordered by `key`. Rows that tie keep the order of their tasks.
#[derive(Clone, Debug, Default, Hash)]
pub struct Sort {
    /// With none, all rows go to one task.
    pub group: Vec<Name>,
    /// The values whose plain ascending keys order the rows. With a `limit`, none may warn or fail, since each is
    /// computed only for the rows that those before it leave undecided.
    pub key: Vec<Expr>,
    /// Keeps only so many first rows. Never with a `group`.
    pub limit: Option<usize>,
    /// Whether rows arrive in order already, so that reading may stop at the limit.
    pub presorted: bool,
    /// A boolean column to add, true on each group's first row.
    pub starts: Option<Name>,
    /// A column of numbers to add, which rise in the order that a group's rows came in. Only with a `group`.
    pub arrival: Option<Name>,
    /// The columns that cross with each row, which `carry` fills in, as it does the next two.
    pub carried: Vec<(Name, Type)>,
    /// The types of the `group` columns if any is wanted afterwards. Those are read back from each group's key.
    pub group_types: Vec<Type>,
    /// The column of times that is the whole `key`, if it is wanted afterwards. It is read back from each row's key.
    pub key_time: Option<Name>,
}

/// A batch is emitted at this size even if it has few rows.
const BATCH_BYTES: usize = 1 << 20;
const BLOCK_BYTES: usize = 128 << 10;

/// The rows of the next batch.
#[derive(Default)]
struct NextBatch {
    /// Where each one's encoded columns start.
    offsets: Vec<u32>,
    /// Whether each starts a group.
    starts: Vec<Option<bool>>,
    /// The keys of their groups, and where each starts.
    group_keys: Vec<u8>,
    group_offsets: Vec<u32>,
    /// Empty unless the sort has a `key_time`.
    times: Vec<Option<i64>>,
    /// Empty unless it has an `arrival`.
    arrivals: Vec<Option<Number>>,
    bytes: usize,
}

impl NextBatch {
    #[inline(always)]
    fn push(&mut self, offset: usize, len: usize, is_start: bool, group_key: &[u8]) {
        if is_start || self.offsets.is_empty() {
            self.group_offsets.push(self.group_keys.len() as u32);
            self.group_keys.extend_from_slice(group_key);
        }
        self.offsets.push(offset as u32);
        self.starts.push(Some(is_start));
        self.bytes += len + group_key.len();
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        self.offsets.len() == BATCH_ROWS || self.bytes >= BATCH_BYTES
    }

    fn emit(&mut self, sort: &Sort, buffer: &Buffer, out: &mut dyn Downstream) -> Result<()> {
        let mut batch = Batch::new(self.offsets.len());
        for (name, ty) in &sort.carried {
            batch = batch.with(name.clone(), decode_column(*ty, buffer, &mut self.offsets));
        }
        self.group_keys.extend([0; Bytes32::BYTES]);
        let group_keys = Buffer::new(std::mem::take(&mut self.group_keys));
        for (name, ty) in sort.group.iter().zip(&sort.group_types) {
            let mut group = 0;
            let row_groups = self.starts.iter().enumerate().map(|(row, is_start)| {
                group += usize::from(row > 0 && *is_start == Some(true));
                Some(group)
            });
            batch =
                batch.with(name.clone(), decode_column(*ty, &group_keys, &mut self.group_offsets).gather(row_groups));
        }
        if let Some(name) = &sort.key_time {
            let emptied = Vec::with_capacity(self.times.len());
            batch = batch.with(name.clone(), Column::Time(std::mem::replace(&mut self.times, emptied)));
        }
        if let Some(name) = &sort.arrival {
            batch = batch.with(name.clone(), Column::Number(std::mem::take(&mut self.arrivals)));
        }
        if let Some(name) = &sort.starts {
            batch = batch.with(name.clone(), Column::Bool(self.starts.clone()));
        }
        self.offsets.clear();
        self.starts.clear();
        self.group_offsets.clear();
        self.bytes = 0;
        out.emit(batch)
    }
}

impl Sort {
    pub(super) fn reads(&self) -> Names {
        self.key.iter().flat_map(Expr::columns).chain(self.group.iter().cloned()).collect()
    }

    pub(super) fn makes(&self) -> Vec<Name> {
        self.starts.iter().chain(&self.arrival).cloned().collect()
    }

    /// Has only the `wanted` columns cross, and none twice. It drops an `arrival` that is not wanted.
    pub fn carry(&mut self, wanted: &Names, types: &HashMap<Name, Type>) {
        if self.group.iter().any(|name| wanted.contains(name)) {
            self.group_types = self.group.iter().map(|name| types[name]).collect();
        }
        if let [key] = &self.key[..] {
            self.key_time = key.as_column().filter(|name| key.ty == Type::Time && wanted.contains(*name)).cloned();
        }
        self.arrival.take_if(|name| !wanted.contains(name));
        let made = self.makes();
        let is_restored = |name: &Name| self.group.iter().chain(&made).chain(&self.key_time).any(|own| own == name);
        self.carried =
            wanted.iter().filter(|name| !is_restored(name)).map(|name| (name.clone(), types[name])).collect();
    }

    pub fn partitions(&self, most: usize) -> usize {
        if self.group.is_empty() { 1 } else { most }
    }

    /// Emits one partition of every segment, in order.
    pub fn reduce(&self, segments: &[Arc<Segment>], partition: usize, out: &mut dyn Downstream) -> Result<()> {
        if self.group.is_empty() {
            return self.emit_merged(segments, None, out);
        }
        let mut buffer = SortBuffer::default();
        buffer.reserve(segments.iter().map(|segment| segment.range(partition).len()).sum(), out.task().memory);
        let mut runs = Vec::new();
        for segment in segments {
            let mut blocks = segment.blocks(partition, BLOCK_BYTES);
            while let Some(block) = blocks.next_block()? {
                out.task().cancel.check()?;
                buffer.add_records(&block);
                if buffer.is_full(out.task().memory) {
                    runs.push(buffer.write_run(usize::MAX, self.arrival.is_some(), out.task())?);
                }
            }
        }
        if runs.is_empty() {
            return self.emit_held(buffer, out);
        }
        runs.push(buffer.write_run(usize::MAX, self.arrival.is_some(), out.task())?);
        drop(buffer);
        self.emit_merged(&runs, None, out)
    }

    /// Parts of the order that tasks of their own may emit, if it is long enough for that.
    pub fn ranges(&self, segments: &[Arc<Segment>]) -> Option<Vec<KeyRange>> {
        (self.group.is_empty() && self.limit.is_none() && self.starts.is_none())
            .then(|| KeyRange::dividing(segments))?
    }

    pub fn reduce_range(&self, segments: &[Arc<Segment>], range: &KeyRange, out: &mut dyn Downstream) -> Result<()> {
        self.emit_merged(segments, Some(range), out)
    }

    fn emit_held(&self, buffer: SortBuffer, out: &mut dyn Downstream) -> Result<()> {
        let mut sorted = buffer.into_sorted();
        let records = sorted.records().clone();
        let mut next = NextBatch::default();
        let mut group_key = Vec::new();
        while let Some(rows) = sorted.next_group(&mut group_key) {
            for (index, (key, columns)) in rows.enumerate() {
                if self.key_time.is_some() {
                    next.times.push(sort_key::time_of(key));
                }
                if self.arrival.is_some() {
                    next.arrivals.push(Some(Number::Int(columns.start as i64)));
                }
                next.push(columns.start, columns.len(), index == 0, &group_key);
                if next.is_full() {
                    next.emit(self, &records, out)?;
                }
            }
        }
        if next.offsets.is_empty() { Ok(()) } else { next.emit(self, &records, out) }
    }

    fn emit_merged(&self, runs: &[Arc<Segment>], range: Option<&KeyRange>, out: &mut dyn Downstream) -> Result<()> {
        let mut merge = Merge::new(runs, range, out.task().memory)?;
        let mut next = NextBatch::default();
        let mut values = Vec::new();
        for _ in 0..self.limit.unwrap_or(usize::MAX) {
            let run = merge.run_number();
            let Some((is_start, mut value, mut len)) = merge.current() else { break };
            if self.arrival.is_some() {
                let in_run = u32::from_le_bytes(row::read_array(&mut value));
                len -= size_of::<u32>();
                next.arrivals.push(Some(Number::Int((run as i64) << u32::BITS | i64::from(in_run))));
            }
            let offset = values.len();
            Bytes32::append(value, len, &mut values);
            next.push(offset, len, is_start, merge.group_key());
            if self.key_time.is_some() {
                next.times.push(sort_key::time_of(merge.key()));
            }
            merge.advance()?;
            if next.is_full() {
                let emptied = Vec::with_capacity(values.len() + values.len() / 8);
                next.emit(self, &Buffer::new(std::mem::replace(&mut values, emptied)), out)?;
            }
        }
        if next.offsets.is_empty() { Ok(()) } else { next.emit(self, &Buffer::new(values), out) }
    }
}
