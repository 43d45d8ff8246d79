//! Cuts sorted runs into ranges of keys, so that several tasks can each merge a part of one order.

use std::sync::Arc;

use super::Segment;

/// A range stands for about this many bytes of runs, unless there would be too many.
const RANGE_BYTES: usize = if cfg!(test) { 1 << 10 } else { 4 << 20 };
const MOST_RANGES: usize = 64;

/// The keys from `start` on, and before `end`.
#[derive(Clone, Debug, Default)]
pub struct KeyRange {
    pub(super) start: Vec<u8>,
    pub(super) end: Option<Vec<u8>>,
}

/// Where some evenly spaced records of a run start, each with the first bytes of its key. The first record is one.
#[derive(Debug, Default)]
pub(super) struct RunIndex {
    spacing: usize,
    entries: Vec<(usize, Box<[u8]>)>,
    next: usize,
}

impl RunIndex {
    const KEY_BYTES: usize = 96;

    /// For a run of about `bytes`.
    pub fn new(bytes: usize) -> Self {
        Self { spacing: (bytes / (4 * MOST_RANGES)).max(RANGE_BYTES / 128), ..Self::default() }
    }

    #[inline(always)]
    pub fn note(&mut self, offset: usize, key: &[u8]) {
        if offset >= self.next {
            self.entries.push((offset, key[..key.len().min(Self::KEY_BYTES)].into()));
            self.next = offset + self.spacing;
        }
    }

    /// The start of a record before which no key is in the range.
    pub fn seek(&self, range: &KeyRange) -> usize {
        let earlier = self.entries.partition_point(|(_, key)| **key < *range.start);
        self.entries.get(earlier.saturating_sub(1)).map_or(0, |(offset, _)| *offset)
    }
}

impl KeyRange {
    /// Ranges of about equal size that cover all keys, in order. `None` if the runs are small, or some have no index.
    pub fn dividing(runs: &[Arc<Segment>]) -> Option<Vec<Self>> {
        let total: usize = runs.iter().map(|run| run.size()).sum();
        let range_bytes = RANGE_BYTES.max(total / MOST_RANGES);
        let mut samples = Vec::new();
        for run in runs {
            let index = run.index.as_ref()?;
            samples.extend(index.entries.iter().map(|(_, key)| (key, run.size() / index.entries.len())));
        }
        samples.sort_unstable();
        let mut ranges = Vec::new();
        let mut start = Vec::new();
        let mut bytes = 0;
        for (key, weight) in samples {
            if bytes >= range_bytes && **key > *start {
                ranges.push(Self { start: std::mem::replace(&mut start, key.to_vec()), end: Some(key.to_vec()) });
                bytes = 0;
            }
            bytes += weight;
        }
        ranges.push(Self { start, end: None });
        (ranges.len() > 1).then_some(ranges)
    }
}
