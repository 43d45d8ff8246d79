//! A sparse index of a sorted run.

/// A range stands for about this many bytes of runs, unless there would be too many.
pub const RANGE_BYTES: usize = if cfg!(test) { 1 << 10 } else { 4 << 20 };

pub const MOST_RANGES: usize = 64;

/// Where some evenly spaced records of a run start, each with the first bytes of its key. The first record is one.
#[derive(Debug, Default)]
pub(super) struct RunIndex {
    pub spacing: usize,
    pub entries: Vec<(usize, Box<[u8]>)>,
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

    /// The start of a record before which every key is less than `start`.
    pub fn seek(&self, start: &[u8]) -> usize {
        let earlier = self.entries.partition_point(|(_, key)| **key < *start);
        self.entries.get(earlier.saturating_sub(1)).map_or(0, |(offset, _)| *offset)
    }
}
