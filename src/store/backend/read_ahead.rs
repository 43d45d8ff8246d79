//! Reading a remote file in blocks, for a store in which each range costs a request.

use std::io;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{Block, ReadAt};
use crate::data::Result;

/// A reader that only peeks fetches little, and one that reads on soon fetches much at a time.
pub const FIRST_BLOCK: u64 = 256 << 10;
const GROWTH: u64 = 8;
const LARGEST_BLOCK: u64 = 8 << 20;

pub struct ReadAhead<F> {
    size: u64,
    fetch: F,
    /// Several readers look at the start, to find out what the file holds.
    first: OnceLock<Arc<Vec<u8>>>,
}

impl<F: Fn(Range<u64>) -> Result<Vec<u8>>> ReadAhead<F> {
    /// `fetch` gives exactly the bytes of a range, which is never empty.
    pub fn new(size: u64, fetch: F) -> Self {
        Self { size, fetch, first: OnceLock::new() }
    }

    fn block(&self, range: Range<u64>) -> Result<Block> {
        let fetch = |range| (self.fetch)(range).map(Arc::new);
        if range.start >= FIRST_BLOCK {
            return Ok(Block::new(range.start, fetch(range)?));
        }
        let first = self.first.get().cloned().map_or_else(|| fetch(0..FIRST_BLOCK.min(self.size)), Ok)?;
        Ok(Block::new(0, self.first.get_or_init(|| first).clone()))
    }
}

impl<F: Fn(Range<u64>) -> Result<Vec<u8>> + Send + Sync> ReadAt for ReadAhead<F> {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, wanted: Range<u64>, block: &mut Block, into: &mut [u8]) -> io::Result<usize> {
        let at = wanted.start;
        let end = wanted.end.min(self.size);
        if at >= end {
            return Ok(0);
        }
        if !block.range().contains(&at) {
            let length = if at == block.range().end { block.bytes.len() as u64 * GROWTH } else { 0 };
            *block =
                self.block(at..end.min(at + length.clamp(FIRST_BLOCK, LARGEST_BLOCK))).map_err(io::Error::other)?;
        }
        block.read_at(at, into)
    }
}
