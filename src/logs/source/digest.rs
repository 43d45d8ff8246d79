//! Hashing the records of a split as they are read.

use twox_hash::XxHash3_128;

use crate::logs::framing::{Block, Framing};
use crate::logs::wrapper::Stack;

/// Consecutive records of a file.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Chunk {
    /// An offset in the decoded content.
    pub end: u64,
    pub hash: u128,
    /// Whether its last record has ended, so that more content cannot change it.
    pub is_closed: bool,
}

/// A chunk so far.
pub(super) struct Digest {
    hasher: XxHash3_128,
    end: u64,
    framing: Framing,
    is_closed: bool,
}

impl Digest {
    pub fn new(stack: &Stack, start: u64) -> Self {
        let mut hasher = XxHash3_128::new();
        hasher.write(&postcard::to_stdvec(stack).expect("a stack is plain data"));
        Self { hasher, end: start, framing: stack.framing(), is_closed: true }
    }

    pub fn add(&mut self, block: &Block) {
        // Neither a hole before a block nor most of an overlong record is among its bytes.
        if block.overlong || block.offset != self.end {
            self.hasher.write(&(block.offset - self.end).to_le_bytes());
        }
        self.hasher.write(&block.bytes);
        self.end = block.offset + block.bytes.len() as u64;
        self.is_closed = !block.is_last && !block.overlong || self.framing.closed_length(block) == block.bytes.len();
    }

    pub fn chunk(&self) -> Chunk {
        Chunk { end: self.end, hash: self.hasher.finish_128(), is_closed: self.is_closed }
    }
}
