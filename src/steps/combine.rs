//! Aggregating by key: a combiner in each map task, and a reducer for each partition, with one merge between them.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::partitioned::Partitioned;
use super::recurrence::Recurrence;
use super::{Downstream, Names, Segment, Task};
use crate::data::{
    BATCH_ROWS, Batch, Buffer, Bytes32, Column, Dictionary, EncodedRows, Field, Groups, Result, Type, decode_column,
    hash_of_key, prefetch, row, rows_where,
};
use crate::expr::AggregateCall;
use crate::monoid::States;

/// Gives one row for each distinct value of `keys`; with no keys, always exactly one row.
#[derive(Clone, Debug, Hash)]
pub struct Combine {
    pub keys: Vec<Field>,
    /// `distinct` is rewritten into another `Combine` before it gets here.
    pub calls: Vec<AggregateCall>,
    /// Whether groups with the same text as their first key go to few partitions, so that an aggregate by that text
    /// finds them together. They still go to several, since one text may have most groups.
    pub clusters: bool,
}

/// A partition too large for memory is cut into this many, at most this often.
const SUB_PARTITIONS: usize = 32;
const DEEPEST_CUT: u64 = 5;
const BLOCK_BYTES: usize = 128 << 10;
const PREFETCHED_BYTES: usize = 1 << 10;
/// Once a map task's table has proved to combine little, so many rows pass it by before it is tried again.
const ROWS_TO_PASS: usize = 56 * BATCH_ROWS;
/// A reducer starts with room for a group for so many bytes of its input, which spares it most of its growing.
const FORESEEN_GROUP_BYTES: usize = 32;
const MOST_FORESEEN_BYTES: usize = 4 << 20;
/// Smaller blocks are merged together, since a merge has a cost of its own.
const SMALL_BLOCK_BYTES: usize = 2 << 10;

impl Combine {
    pub(super) fn needs(&self, wanted: &Names) -> Names {
        let args = self.calls.iter().filter(|call| wanted.contains(&call.output)).flat_map(|call| &call.args);
        args.flat_map(|arg| arg.columns()).chain(self.keys.iter().map(|key| key.column.clone())).collect()
    }

    pub fn reads(&self) -> Names {
        self.needs(&self.calls.iter().map(|call| call.output.clone()).collect())
    }

    pub(super) fn empty_states(&self) -> Vec<Box<dyn States>> {
        self.calls.iter().map(|call| call.monoid.states()).collect()
    }

    /// What picks the partition of a key that has this hash, in a map task.
    #[inline(always)]
    fn clustered_hash(key: &[u8], hash: u64) -> u64 {
        /// A text's groups lie in a sixteenth of the partitions.
        const SPREAD_BITS: u32 = 4;
        let mut later_keys = key;
        row::read_bytes(&mut later_keys);
        hash_of_key(key, key.len() - later_keys.len()).wrapping_add(hash >> SPREAD_BITS)
    }

    pub fn partitions(&self, most: usize) -> usize {
        if self.keys.is_empty() { 1 } else { most }
    }

    /// Merges one partition of every segment, and emits its groups.
    pub fn reduce(&self, segments: &[Arc<Segment>], partition: usize, out: &mut dyn Downstream) -> Result<()> {
        self.reduce_at(1, segments, partition, out)
    }

    fn reduce_at(
        &self,
        depth: u64,
        segments: &[Arc<Segment>],
        partition: usize,
        out: &mut dyn Downstream,
    ) -> Result<()> {
        let mut table = Combiner::at(self, depth, SUB_PARTITIONS);
        let bytes: usize = segments.iter().map(|segment| segment.range(partition).len()).sum();
        table.reserve(bytes.min(out.task().memory / 4).min(MOST_FORESEEN_BYTES) / FORESEEN_GROUP_BYTES);
        let mut gathered = Vec::new();
        for segment in segments {
            let mut blocks = segment.blocks(partition, BLOCK_BYTES);
            while let Some(block) = blocks.next_block()? {
                let is_small = block.len() < SMALL_BLOCK_BYTES;
                if !is_small || gathered.len() > BLOCK_BYTES / 4 {
                    table.merge(&gathered, out.task())?;
                    gathered.clear();
                }
                if is_small { gathered.extend_from_slice(&block) } else { table.merge(&block, out.task())? }
            }
        }
        table.merge(&gathered, out.task())?;
        if table.segments.is_empty() {
            return table.emit(out);
        }
        let segments = table.finish(out.task())?;
        drop(table);
        (0..SUB_PARTITIONS).try_for_each(|partition| self.reduce_at(depth + 1, &segments, partition, out))
    }
}

/// A table of groups and their states, which empties into a segment whenever it is full.
pub struct Combiner<'a> {
    combine: &'a Combine,
    /// 0 in a map task. It seeds the hash, so that each cut divides keys afresh.
    depth: u64,
    clusters: bool,
    groups: Groups,
    states: Vec<Box<dyn States>>,
    expected_groups: Option<&'a AtomicUsize>,
    /// While it is set, `groups` is empty and a state's number is its key's code.
    by_code: Option<ByCode>,
    has_large_states: bool,
    recurrence: Recurrence,
    /// How many more rows are to be records of their own, since their keys hardly repeat.
    rows_to_pass: usize,
    encoded_keys: EncodedRows,
    records: Partitioned,
    segments: Vec<Arc<Segment>>,
    /// Scratch space for each row's group.
    row_groups: Vec<u32>,
}

/// The dictionary of the one key, and which of its entries were met.
struct ByCode {
    dictionary: Arc<Dictionary>,
    /// A bit for each.
    met: Vec<u64>,
}

impl<'a> Combiner<'a> {
    /// `expected_groups` is how many an earlier task had, which spares the table its growing.
    pub fn new(combine: &'a Combine, partitions: usize, expected_groups: &'a AtomicUsize) -> Self {
        let mut combiner = Self::at(combine, 0, combine.partitions(partitions));
        combiner.reserve(expected_groups.load(Ordering::Relaxed));
        let clusters = combine.clusters && combine.keys.first().is_some_and(|key| key.ty == Type::Text);
        Self { expected_groups: Some(expected_groups), clusters, ..combiner }
    }

    fn at(combine: &'a Combine, depth: u64, partitions: usize) -> Self {
        Self {
            combine,
            depth,
            clusters: false,
            groups: Groups::new(depth),
            states: combine.empty_states(),
            expected_groups: None,
            by_code: None,
            has_large_states: false,
            recurrence: Recurrence::default(),
            rows_to_pass: 0,
            encoded_keys: EncodedRows::default(),
            records: Partitioned::new(partitions),
            segments: Vec::new(),
            row_groups: Vec::new(),
        }
    }

    fn reserve(&mut self, groups: usize) {
        self.groups.reserve(groups);
        // Room that may never be used is not made for a thousand measures.
        const MOST_RESERVED: usize = 4;
        self.states.iter_mut().take(MOST_RESERVED).for_each(|states| states.reserve(groups + groups / 8));
    }

    pub fn push(&mut self, batch: &Batch, task: &mut Task) -> Result<()> {
        let keys: Vec<&Column> = self.combine.keys.iter().map(|key| &**batch.column(&key.column)).collect();
        if self.push_by_code(&keys, batch, task)? {
            return Ok(());
        }
        if self.rows_to_pass > 0 {
            return self.pass(&keys, batch, task);
        }
        self.groups.assign_rows(&keys, batch.rows(), &mut self.row_groups);
        self.update(self.groups.len(), batch, task)?;
        self.recurrence.observe(&self.row_groups, self.groups.len());
        if self.recurrence.is_too_rare() {
            self.rows_to_pass = ROWS_TO_PASS;
            return self.write_records(task);
        }
        self.flush_if_full(task)
    }

    /// Keeps a state for every entry of the key's dictionary, so that no key is looked up. False if that does not pay.
    fn push_by_code(&mut self, keys: &[&Column], batch: &Batch, task: &mut Task) -> Result<bool> {
        /// A state that is never used costs about so many times less than a row that is looked up, in a long task.
        const ENTRIES_FOR_A_ROW: usize = 512;
        const USUAL_STATE_BYTES: usize = 32;
        let coded = if let [key] = keys { key.distinct_codes() } else { None };
        let is_same = |own: &ByCode| coded.is_some_and(|(dictionary, _)| Arc::ptr_eq(dictionary, &own.dictionary));
        if !self.by_code.as_ref().is_none_or(is_same) {
            self.write_records(task)?;
        }
        let Some((dictionary, codes)) = coded.filter(|_| self.groups.len() == 0) else { return Ok(false) };
        let entries = dictionary.entries().len();
        let fits = !self.has_large_states && entries * USUAL_STATE_BYTES * self.states.len() <= task.memory;
        if self.by_code.is_none() && !(fits && entries <= batch.rows() * ENTRIES_FOR_A_ROW) {
            return Ok(false);
        }
        let start = || ByCode { dictionary: dictionary.clone(), met: vec![0; entries.div_ceil(64)] };
        let met = &mut self.by_code.get_or_insert_with(start).met[..];
        codes.iter().for_each(|code| met[*code as usize / 64] |= 1 << (code % 64));
        self.row_groups.clear();
        self.row_groups.extend_from_slice(codes);
        self.update(entries, batch, task)?;
        if self.states.iter().map(|states| states.memory()).sum::<usize>() > 2 * task.memory {
            self.has_large_states = true;
            self.flush(task)?;
        }
        Ok(true)
    }

    fn update(&mut self, groups: usize, batch: &Batch, task: &mut Task) -> Result<()> {
        for (call, states) in self.combine.calls.iter().zip(&mut self.states) {
            let args = call.arguments(batch, task.tally)?;
            states.grow(groups);
            states.update(&self.row_groups, &args)?;
        }
        Ok(())
    }

    /// Writes a record for each row. The table is empty.
    fn pass(&mut self, keys: &[&Column], batch: &Batch, task: &mut Task) -> Result<()> {
        self.rows_to_pass = self.rows_to_pass.saturating_sub(batch.rows());
        self.row_groups.clear();
        self.row_groups.extend(0..batch.rows() as u32);
        self.update(batch.rows(), batch, task)?;
        self.write_states(keys, 0..batch.rows() as u32, task)?;
        self.states = self.combine.empty_states();
        Ok(())
    }

    /// Writes a record for each row of `keys`, with the states that have those numbers.
    fn write_states(
        &mut self,
        keys: &[&Column],
        numbers: impl ExactSizeIterator<Item = u32>,
        task: &mut Task,
    ) -> Result<()> {
        self.encoded_keys.encode(keys, numbers.len());
        for (number, (key, len)) in numbers.zip(self.encoded_keys.iter()) {
            let hash = hash_of_key(key, len);
            let part = self.records.part(if self.clusters { Combine::clustered_hash(key, hash) } else { hash });
            row::write_onward(Some((key, len)), part);
            row::write_appended(part, |value| {
                self.states.iter().for_each(|states| states.write(number as usize, value))
            });
        }
        if self.records.is_full(task.memory) {
            self.segments.push(self.records.write_segment(task)?);
        }
        Ok(())
    }

    fn merge(&mut self, block: &[u8], task: &mut Task) -> Result<()> {
        let mut records = block;
        let mut keys = Vec::with_capacity(BATCH_ROWS.min(block.len()));
        let mut values = Vec::with_capacity(keys.capacity());
        while !records.is_empty() {
            task.cancel.check()?;
            keys.clear();
            values.clear();
            while !records.is_empty() && values.len() < BATCH_ROWS {
                // Each record's start is known only from the one before, so the processor would wait for each in turn.
                prefetch(records.as_ptr().wrapping_add(PREFETCHED_BYTES));
                prefetch(records.as_ptr().wrapping_add(PREFETCHED_BYTES + 64));
                let len = row::read_bytes(&mut records).unwrap_or_default().len();
                keys.push((block.len() - records.len() - len, len));
                values.push(row::read_bytes(&mut records).unwrap_or_default());
            }
            self.groups.assign(block, &keys, &mut self.row_groups);
            for states in &mut self.states {
                states.grow(self.groups.len());
                states.merge(&self.row_groups, &mut values)?;
            }
            // Cutting cannot shrink the state of a single group.
            if self.groups.len() > 1 && self.depth < DEEPEST_CUT {
                self.flush_if_full(task)?;
            }
        }
        Ok(())
    }

    fn flush_if_full(&mut self, task: &mut Task) -> Result<()> {
        let memory = self.groups.memory() + self.states.iter().map(|states| states.memory()).sum::<usize>();
        if memory > task.memory || self.groups.len() > u32::MAX as usize / 2 { self.flush(task) } else { Ok(()) }
    }

    /// Empties the table.
    fn write_records(&mut self, task: &mut Task) -> Result<()> {
        if let Some(ByCode { dictionary, met }) = self.by_code.take() {
            let is_met = |code: usize| met[code / 64] >> (code % 64) & 1 == 1;
            let met = rows_where(&Vec::from_iter((0..dictionary.entries().len()).map(is_met)), |is_met| *is_met);
            self.records.reserve(met.len() * Bytes32::BYTES);
            for codes in met.chunks(BATCH_ROWS) {
                let keys = Column::Bytes(dictionary.entries().gather(codes.iter().map(|code| Some(*code as usize))));
                self.write_states(&[&keys], codes.iter().copied(), task)?;
            }
        }
        self.records.reserve(self.groups.len() * Bytes32::BYTES);
        for start in (0..self.groups.len()).step_by(BATCH_ROWS) {
            for group in start..self.groups.len().min(start + BATCH_ROWS) {
                let mut hash = self.groups.hash(group);
                if self.clusters {
                    hash = self.groups.with_key(group, |key, _| Combine::clustered_hash(key, hash));
                }
                let part = self.records.part(hash);
                self.groups.with_key(group, |key, len| row::write_onward(Some((key, len)), part));
                row::write_appended(part, |value| self.states.iter().for_each(|states| states.write(group, value)));
            }
            if self.records.is_full(task.memory) {
                self.segments.push(self.records.write_segment(task)?);
            }
        }
        self.groups.clear();
        self.states = self.combine.empty_states();
        self.recurrence = Recurrence::default();
        Ok(())
    }

    fn flush(&mut self, task: &mut Task) -> Result<()> {
        self.write_records(task)?;
        self.groups = Groups::new(self.depth);
        if self.records.size() > 0 {
            self.segments.push(self.records.write_segment(task)?);
        }
        Ok(())
    }

    pub fn finish(&mut self, task: &mut Task) -> Result<Vec<Arc<Segment>>> {
        self.expected_groups.inspect(|expected| expected.store(self.groups.len(), Ordering::Relaxed));
        self.flush(task)?;
        Ok(std::mem::take(&mut self.segments))
    }

    fn emit(mut self, out: &mut dyn Downstream) -> Result<()> {
        if self.combine.keys.is_empty() {
            self.groups.assign_rows(&[], 0, &mut self.row_groups);
        }
        for start in (0..self.groups.len()).step_by(BATCH_ROWS) {
            let groups = start..self.groups.len().min(start + BATCH_ROWS);
            let mut batch = self.keys_of(groups.clone());
            for (call, states) in self.combine.calls.iter().zip(&mut self.states) {
                states.grow(self.groups.len());
                batch = batch.with(call.output.clone(), states.finish(groups.clone())?);
            }
            out.emit(batch)?;
        }
        Ok(())
    }

    fn keys_of(&self, groups: Range<usize>) -> Batch {
        let mut keys = Vec::with_capacity(groups.len() * Bytes32::BYTES);
        let mut offsets = Vec::with_capacity(groups.len());
        for group in groups {
            offsets.push(keys.len() as u32);
            self.groups.with_key(group, |key, len| Bytes32::append(key, len, &mut keys));
        }
        let keys = Buffer::new(keys);
        let rows = offsets.len();
        let column = |key: &Field| (key.column.clone(), decode_column(key.ty, &keys, &mut offsets));
        Batch::from_columns(rows, self.combine.keys.iter().map(column))
    }
}
