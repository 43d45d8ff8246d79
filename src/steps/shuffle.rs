//! What crosses from one stage to the next: key and value records, by partition, in memory or on disk.
//!
//! A record is its key and then its value, each as `row::write_bytes` writes it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::run_index::RunIndex;
use crate::data::{Result, Tally, row};
use crate::store::SpillFile;

/// Keeps segments in memory up to a budget, and the rest on disk.
#[derive(Debug)]
pub struct ShuffleStore {
    budget: usize,
    resident: Arc<AtomicUsize>,
    /// The file being filled, and how much it holds. A file is freed with its last segment.
    current: Mutex<(Weak<SpillFile>, usize)>,
}

impl ShuffleStore {
    const FILE_BYTES: usize = 256 << 20;

    pub fn new(budget: usize) -> Self {
        Self { budget, resident: Arc::default(), current: Mutex::default() }
    }

    /// Partition `n` of `bytes` ends at `ends[n]`.
    pub fn keep(&self, mut bytes: Vec<u8>, ends: Vec<usize>, tally: &mut Tally) -> Result<Segment> {
        let fits = |held: usize| Some(held + bytes.len()).filter(|total| *total <= self.budget);
        if self.resident.fetch_update(Ordering::Relaxed, Ordering::Relaxed, fits).is_ok() {
            bytes.shrink_to_fit();
            return Ok(Segment { place: Place::Memory(bytes, self.resident.clone()), ends, index: None });
        }
        let file = self.file_for(bytes.len())?;
        let start = file.append(&bytes)?;
        tally.counts.spilled_bytes += bytes.len() as u64;
        Ok(Segment { place: Place::Disk(file, start), ends, index: None })
    }

    fn file_for(&self, bytes: usize) -> Result<Arc<SpillFile>> {
        let mut current = self.current.lock();
        if let Some(file) = current.0.upgrade().filter(|_| current.1 < Self::FILE_BYTES) {
            current.1 += bytes;
            return Ok(file);
        }
        let file = Arc::new(SpillFile::create()?);
        *current = (Arc::downgrade(&file), bytes);
        Ok(file)
    }
}

#[derive(Debug)]
enum Place {
    /// With the store's count of resident bytes.
    Memory(Vec<u8>, Arc<AtomicUsize>),
    Disk(Arc<SpillFile>, u64),
}

/// The records that one task gave a shuffle at one time.
#[derive(Debug)]
pub struct Segment {
    place: Place,
    ends: Vec<usize>,
    /// For a sorted run that this process wrote.
    pub(super) index: Option<RunIndex>,
}

impl Segment {
    pub fn ends(&self) -> &[usize] {
        &self.ends
    }

    pub fn size(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    pub fn range(&self, partition: usize) -> Range<usize> {
        partition.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[partition]
    }

    pub fn bytes(&self, range: Range<usize>) -> Result<Cow<'_, [u8]>> {
        match &self.place {
            Place::Memory(bytes, _) => Ok(Cow::Borrowed(&bytes[range])),
            Place::Disk(file, start) => {
                let mut bytes = vec![0; range.len()];
                file.read(start + range.start as u64, &mut bytes)?;
                Ok(Cow::Owned(bytes))
            }
        }
    }

    /// One partition as blocks of whole records. From disk, they are about `block_bytes` long.
    pub(super) fn blocks(&self, partition: usize, block_bytes: usize) -> Blocks<'_> {
        self.blocks_in(self.range(partition), block_bytes)
    }

    pub(super) fn blocks_in(&self, bytes: Range<usize>, block_bytes: usize) -> Blocks<'_> {
        Blocks { segment: self, left: bytes, block_bytes }
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        if let Place::Memory(bytes, resident) = &self.place {
            resident.fetch_sub(bytes.len(), Ordering::Relaxed);
        }
    }
}

pub(super) struct Blocks<'a> {
    segment: &'a Segment,
    left: Range<usize>,
    block_bytes: usize,
}

impl<'a> Blocks<'a> {
    pub(super) fn next_block(&mut self) -> Result<Option<Cow<'a, [u8]>>> {
        let mut wanted = if matches!(self.segment.place, Place::Memory(..)) { usize::MAX } else { self.block_bytes };
        while !self.left.is_empty() {
            let mut block = self.segment.bytes(self.left.start..self.left.start + wanted.min(self.left.len()))?;
            if block.len() < self.left.len() {
                let whole = whole_records(&block);
                block.to_mut().truncate(whole);
            }
            if !block.is_empty() {
                self.left.start += block.len();
                return Ok(Some(block));
            }
            wanted *= 2;
        }
        Ok(None)
    }
}

/// How many bytes at the start of `block` are whole records.
fn whole_records(block: &[u8]) -> usize {
    const LONGEST_VARINT: usize = 10;
    let after_part = |mut rest: &[u8]| {
        let len = (rest.len() >= LONGEST_VARINT).then(|| row::read_varint(&mut rest).saturating_sub(1) as usize)?;
        rest.len().checked_sub(len).map(|left| &block[block.len() - left..])
    };
    let mut rest = block;
    while let Some(after) = after_part(rest).and_then(after_part) {
        rest = after;
    }
    block.len() - rest.len()
}
