//! Rows that are held for sorting. Each is one value of a record: its sort key as a text, and then its columns.
//!
//! They leave as a run, or straight as batches. A run has its groups in the order of their hashes. Each is a record
//! with the group's hash and key and no value, and then a record for each row, with its sort key and its columns.

use std::ops::Range;
use std::sync::Arc;

use super::key_order::KeyOrder;
use super::run_index::RunIndex;
use super::{Segment, Task};
use crate::data::{BATCH_ROWS, Buffer, Bytes32, EncodedRows, Groups, Result, prefetch, row};

/// Sorting more at once is no quicker than merging.
const MOST_BYTES: usize = 256 << 20;
/// What sorting needs for each row besides its record.
const ROW_OVERHEAD: usize = 28;
/// A record is fetched from memory this many rows before it is read.
const AHEAD: usize = 24;

#[derive(Default)]
pub(super) struct SortBuffer {
    groups: Groups,
    records: Vec<u8>,
    /// Where each row's value starts, with its length.
    rows: Vec<u32>,
    row_groups: Vec<u32>,
}

/// Bytes that start with a row's sort key, and the key's length.
#[inline(always)]
fn key_at(records: &[u8], row: u32) -> (&[u8], usize) {
    let mut rest = &records[row as usize..];
    row::read_varint(&mut rest);
    let len = row::read_varint(&mut rest) as usize - 1;
    (rest, len)
}

/// Where a row's columns are.
#[inline(always)]
fn columns_at(records: &[u8], row: u32) -> Range<usize> {
    let mut rest = &records[row as usize..];
    let mut value = row::read_bytes(&mut rest).unwrap_or_default();
    row::read_bytes(&mut value);
    let end = records.len() - rest.len();
    end - value.len()..end
}

fn offset(at: usize) -> u32 {
    u32::try_from(at).expect("a batch holds less than 4 GB")
}

impl SortBuffer {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn reserve(&mut self, bytes: usize, memory: usize) {
        self.records.reserve(bytes.min(memory / 2).min(MOST_BYTES));
    }

    /// Adds rows that have no group.
    pub fn add_rows(&mut self, rows: &EncodedRows) {
        for value in rows.iter() {
            self.rows.push(offset(self.records.len()));
            row::write_onward(Some(value), &mut self.records);
        }
        self.groups.assign_rows(&[], 0, &mut Vec::new());
        self.row_groups.resize(self.rows.len(), 0);
    }

    /// Adds records whose keys are their groups'.
    pub fn add_records(&mut self, block: &[u8]) {
        let start = self.records.len();
        self.records.extend_from_slice(block);
        let end = offset(self.records.len()) as usize;
        let mut rest = &self.records[start..];
        let mut keys = Vec::with_capacity(BATCH_ROWS.min(block.len()));
        let mut groups = Vec::new();
        while !rest.is_empty() {
            keys.clear();
            while !rest.is_empty() && keys.len() < BATCH_ROWS {
                let len = row::read_bytes(&mut rest).unwrap_or_default().len();
                keys.push((end - rest.len() - len, len));
                self.rows.push((end - rest.len()) as u32);
                row::read_bytes(&mut rest);
            }
            self.groups.assign(&self.records, &keys, &mut groups);
            self.row_groups.extend_from_slice(&groups);
        }
    }

    pub fn is_full(&self, memory: usize) -> bool {
        // Writing a run copies the records.
        2 * self.records.len() + self.rows.len() * ROW_OVERHEAD + self.groups.memory() > memory
            || self.records.len() > MOST_BYTES
    }

    /// Drops all but the first `limit` of rows that have no group, and gives the key of the first that it dropped.
    pub fn keep_first(&mut self, limit: usize) -> Vec<u8> {
        KeyOrder::default().sort(&mut self.rows, &self.records, key_at);
        let (cutoff, len) = key_at(&self.records, self.rows[limit]);
        let cutoff = cutoff[..len].to_vec();
        self.rows.truncate(limit);
        self.row_groups.truncate(limit);
        let mut kept = Vec::new();
        for row in &mut self.rows {
            let len = columns_at(&self.records, *row).end - *row as usize;
            let start = std::mem::replace(row, kept.len() as u32);
            Bytes32::append(&self.records[start as usize..], len, &mut kept);
        }
        self.records = kept;
        cutoff
    }

    pub fn into_sorted(self) -> Sorted {
        let mut order = Vec::from_iter((0..self.groups.len()).map(|group| (self.groups.hash(group), group)));
        order.sort_unstable_by_key(|(hash, _)| *hash);
        for same_hash in order.chunk_by_mut(|left, right| left.0 == right.0).filter(|groups| groups.len() > 1) {
            same_hash.sort_by_key(|(_, group)| self.groups.with_key(*group, |key, len| key[..len].to_vec()));
        }
        let mut ends = vec![0; self.groups.len()];
        self.row_groups.iter().for_each(|group| ends[*group as usize] += 1);
        order.iter().fold(0, |start, (_, group)| start + std::mem::replace(&mut ends[*group], start));
        let mut rows = vec![0; self.rows.len()];
        for (row, group) in self.rows.iter().zip(&self.row_groups) {
            rows[ends[*group as usize] as usize] = *row;
            ends[*group as usize] += 1;
        }
        let order = Vec::from_iter(order.into_iter().map(|(_, group)| (group, ends[group] as usize))).into_iter();
        let records = self.records.into();
        Sorted { groups: self.groups, records, rows, order, start: 0, key_order: KeyOrder::default() }
    }

    /// Empties it into a run of at most `limit` rows for each group. With `places`, each row's place here comes before
    /// its columns.
    pub fn write_run(&mut self, limit: usize, places: bool, task: &mut Task) -> Result<Arc<Segment>> {
        let mut sorted = std::mem::take(self).into_sorted();
        let mut run = Vec::with_capacity(sorted.records.len() + sorted.groups.memory());
        let mut index = RunIndex::new(sorted.records.len());
        while let Some((group, rows)) = sorted.sort_next() {
            row::write_appended(&mut run, |header| {
                header.extend_from_slice(&sorted.groups.hash(group).to_le_bytes());
                sorted.groups.with_key(group, |key, len| Bytes32::append(key, len, header));
            });
            row::write_bytes(None, &mut run);
            for place in rows.take(limit) {
                sorted.prefetch_after(place);
                let (key, len) = key_at(&sorted.records, sorted.rows[place]);
                let columns = columns_at(&sorted.records, sorted.rows[place]);
                index.note(run.len(), &key[..len]);
                row::write_onward(Some((key, len)), &mut run);
                if places {
                    let place = sorted.rows[place].to_le_bytes();
                    row::write_appended(&mut run, |value| value.extend(place.iter().chain(&sorted.records[columns])));
                } else {
                    row::write_onward(Some((&sorted.records[columns.start..], columns.len())), &mut run);
                }
            }
        }
        let ends = vec![run.len()];
        let mut segment = task.store.keep(run, ends, task.tally)?;
        segment.index = (sorted.groups.len() == 1).then_some(index);
        Ok(Arc::new(segment))
    }
}

/// Each group is sorted just before it is read, so that its records are fetched from memory once.
pub(super) struct Sorted {
    groups: Groups,
    records: Buffer,
    rows: Vec<u32>,
    /// The groups that are left, each with the end of its rows.
    order: std::vec::IntoIter<(usize, usize)>,
    start: usize,
    key_order: KeyOrder,
}

impl Sorted {
    pub fn records(&self) -> &Buffer {
        &self.records
    }

    #[inline(always)]
    fn prefetch_after(&self, index: usize) {
        if let Some(row) = self.rows.get(index + AHEAD) {
            let record = self.records.as_ptr().wrapping_add(*row as usize);
            prefetch(record);
            prefetch(record.wrapping_add(Bytes32::BYTES + Bytes32::BYTES / 2));
        }
    }

    #[inline]
    fn sort_next(&mut self) -> Option<(usize, Range<usize>)> {
        let (group, end) = self.order.next()?;
        let rows = std::mem::replace(&mut self.start, end)..end;
        let records = &self.records[..];
        (rows.start..rows.end.min(rows.start + AHEAD)).for_each(|index| self.prefetch_after(index));
        self.key_order.sort(&mut self.rows[rows.clone()], records, key_at);
        Some((group, rows))
    }

    /// For each of the next group's rows, bytes that start with its sort key, and where its columns are in `records`.
    /// It sets `group_key`.
    #[inline]
    pub fn next_group<'s>(
        &'s mut self,
        group_key: &mut Vec<u8>,
    ) -> Option<impl Iterator<Item = (&'s [u8], Range<usize>)> + use<'s>> {
        let (group, rows) = self.sort_next()?;
        group_key.clear();
        self.groups.with_key(group, |key, len| Bytes32::append(key, len, group_key));
        let records = &self.records[..];
        Some(self.rows[rows].iter().map(|row| (key_at(records, *row).0, columns_at(records, *row))))
    }
}
