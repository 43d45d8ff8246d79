//! Records on their way into a segment.

use std::sync::Arc;

use super::{Segment, Task};
use crate::data::Result;

pub(super) struct Partitioned(Vec<Vec<u8>>);

impl Partitioned {
    /// A segment is written once it has this much for each partition, while that is still in the processor's cache.
    const PARTITION_BYTES: usize = 32 << 10;
    const MOST_BYTES: usize = 64 << 20;

    pub fn new(partitions: usize) -> Self {
        Self(vec![Vec::new(); partitions])
    }

    /// Where the records with a hash go. Its high bits decide, so that partitions are in the order of their hashes.
    #[inline(always)]
    pub fn part(&mut self, hash: u64) -> &mut Vec<u8> {
        let partition = ((hash >> 32) * self.0.len() as u64) >> 32;
        &mut self.0[partition as usize]
    }

    /// Makes room for about so many bytes in all, or for a full segment.
    pub fn reserve(&mut self, bytes: usize) {
        let each = (bytes.min(Self::MOST_BYTES) / self.0.len()).min(Self::PARTITION_BYTES);
        self.0.iter_mut().for_each(|part| part.reserve(each.saturating_sub(part.len())));
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    pub fn is_full(&self, memory: usize) -> bool {
        // Writing a segment copies the records.
        self.size() > (self.0.len() * Self::PARTITION_BYTES).min(Self::MOST_BYTES).min(memory / 2)
    }

    pub fn write_segment(&mut self, task: &mut Task) -> Result<Arc<Segment>> {
        let mut bytes = Vec::with_capacity(self.size());
        let mut ends = Vec::with_capacity(self.0.len());
        for part in &mut self.0 {
            bytes.append(part);
            ends.push(bytes.len());
        }
        task.store.keep(bytes, ends, task.tally).map(Arc::new)
    }
}
