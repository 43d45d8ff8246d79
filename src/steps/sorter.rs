//! The map side of a sort.
//!
//! A run has its groups in the order of their hashes. Each is a record with the group's hash and key and no value,
//! and then a record for each row, with its sort key and its columns.

use std::sync::Arc;

use super::groups::{Groups, partition_of};
use super::merge::prefix;
use super::{Segment, Sort, Task};
use crate::data::{Batch, Column, Result, Window, row};

/// A record's place, with the start of its key, which settles most comparisons.
#[derive(Clone, Copy, Default)]
struct Entry {
    prefix: u128,
    start: usize,
    len: u32,
    group: u32,
}

/// Collects a map task's rows, and empties into a sorted segment whenever it is full.
pub struct Sorter<'a> {
    sort: &'a Sort,
    partitions: usize,
    groups: Groups,
    records: Vec<u8>,
    entries: Vec<Entry>,
    /// With a limit: no key from this one on can be among the first rows.
    cutoff: Option<Vec<u8>>,
    segments: Vec<Arc<Segment>>,
    rows: usize,
}

impl<'a> Sorter<'a> {
    pub fn new(sort: &'a Sort, partitions: usize) -> Self {
        let (partitions, (records, entries, segments)) = (sort.partitions(partitions), Default::default());
        Self { sort, partitions, groups: Groups::new(0), records, entries, cutoff: None, segments, rows: 0 }
    }

    /// How many rows it was given.
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn push(&mut self, batch: &Batch, task: &mut Task) -> Result<()> {
        let group: Vec<&Column> = self.sort.group.iter().map(|name| &**batch.column(name)).collect();
        let carried: Vec<&Column> = self.sort.carried.iter().map(|(name, _)| &**batch.column(name)).collect();
        let (keys, mut groups) = (self.sort.key.as_ref().map(|name| batch.column(name).texts()), Vec::new());
        self.groups.assign_rows(&group, batch.rows(), &mut groups);
        for (index, group) in groups.into_iter().enumerate() {
            let (key, len) = keys.and_then(|keys| keys.onward(keys.spans()[index])).unwrap_or((&[0; Window::BYTES], 0));
            if self.cutoff.as_ref().is_some_and(|cutoff| key[..len] >= **cutoff) {
                continue;
            }
            let start = self.records.len();
            row::write_onward(Some((key, len)), &mut self.records);
            row::write_appended(&mut self.records, |value| {
                carried.iter().for_each(|column| row::encode(column, index, value))
            });
            self.entries.push(Entry {
                prefix: prefix(key, len),
                start,
                len: (self.records.len() - start) as u32,
                group,
            });
        }
        self.rows += batch.rows();
        if let Some(limit) = self.sort.limit.filter(|limit| self.entries.len() / 2 > *limit) {
            self.keep_first(limit);
        }
        // Writing a run copies both.
        let memory = 2 * (self.records.len() + self.entries.len() * size_of::<Entry>()) + self.groups.memory();
        if memory > task.memory { self.flush(task) } else { Ok(()) }
    }

    fn keep_first(&mut self, limit: usize) {
        put_in_order(&mut self.entries, &self.records);
        self.cutoff = Some(key_of(&self.entries[limit], &self.records).to_vec());
        self.entries.truncate(limit);
        let mut kept = Vec::new();
        for entry in &mut self.entries {
            let start = std::mem::replace(&mut entry.start, kept.len());
            Window::append(&self.records[start..], entry.len as usize, &mut kept);
        }
        self.records = kept;
    }

    /// The entries, with each group's together, and where each group's end.
    fn by_group(&self) -> (Vec<Entry>, Vec<usize>) {
        let mut next = vec![0; self.groups.len()];
        self.entries.iter().for_each(|entry| next[entry.group as usize] += 1);
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut gathered = vec![Entry::default(); self.entries.len()];
        for entry in &self.entries {
            gathered[next[entry.group as usize]] = *entry;
            next[entry.group as usize] += 1;
        }
        (gathered, next)
    }

    fn flush(&mut self, task: &mut Task) -> Result<()> {
        let (mut entries, group_ends) = self.by_group();
        let mut groups: Vec<(u64, usize)> =
            (0..self.groups.len()).map(|group| (self.groups.hash(group), group)).collect();
        groups.sort_unstable_by_key(|(hash, _)| *hash);
        for same_hash in groups.chunk_by_mut(|left, right| left.0 == right.0).filter(|groups| groups.len() > 1) {
            same_hash.sort_by_key(|(_, group)| self.groups.with_key(*group, |key, len| key[..len].to_vec()));
        }
        let (mut run, mut ends) = (Vec::with_capacity(self.records.len() + self.groups.memory()), Vec::new());
        for (hash, group) in groups {
            ends.resize(partition_of(hash, self.partitions), run.len());
            row::write_appended(&mut run, |header| {
                header.extend_from_slice(&hash.to_le_bytes());
                self.groups.with_key(group, |key, len| Window::append(key, len, header));
            });
            row::write_bytes(None, &mut run);
            let members = &mut entries[group.checked_sub(1).map_or(0, |before| group_ends[before])..group_ends[group]];
            put_in_order(members, &self.records);
            for entry in members.iter().take(self.sort.limit.unwrap_or(usize::MAX)) {
                Window::append(&self.records[entry.start..], entry.len as usize, &mut run);
            }
        }
        ends.resize(self.partitions, run.len());
        self.groups = Groups::new(0);
        self.entries.clear();
        self.records.clear();
        self.segments.push(Arc::new(task.store.keep(run, ends, task.tally)?));
        Ok(())
    }

    pub fn finish(&mut self, task: &mut Task) -> Result<Vec<Arc<Segment>>> {
        if !self.entries.is_empty() {
            self.flush(task)?;
        }
        Ok(std::mem::take(&mut self.segments))
    }
}

fn key_of<'r>(entry: &Entry, records: &'r [u8]) -> &'r [u8] {
    row::read_bytes(&mut &records[entry.start..]).unwrap_or_default()
}

/// Rows that tie stay in the order they came in.
#[inline]
fn put_in_order(entries: &mut [Entry], records: &[u8]) {
    entries.sort_unstable_by(|left, right| {
        let whole = || key_of(left, records).cmp(key_of(right, records)).then(left.start.cmp(&right.start));
        left.prefix.cmp(&right.prefix).then_with(whole)
    });
}
