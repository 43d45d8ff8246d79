//! Merges sorted runs into one stream of records.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;
use std::sync::Arc;

use super::Segment;
use super::shuffle::Blocks;
use crate::data::{Result, row};

/// A key's first 16 bytes, as numbers that compare as the bytes do.
#[inline(always)]
pub(super) fn prefix(key: &[u8]) -> (u64, u64) {
    let bytes = key.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..key.len()].copy_from_slice(key);
        padded
    });
    let both = u128::from_be_bytes(bytes);
    ((both >> 64) as u64, both as u64)
}

struct Run<'a> {
    number: usize,
    blocks: Blocks<'a>,
    block: Cow<'a, [u8]>,
    key: Range<usize>,
    value: Range<usize>,
}

/// A run at its current record.
struct Head<'a> {
    prefix: (u64, u64),
    run: Box<Run<'a>>,
}

impl Head<'_> {
    #[inline(always)]
    fn key(&self) -> &[u8] {
        &self.run.block[self.run.key.clone()]
    }

    /// False at the run's end.
    #[inline(always)]
    fn advance(&mut self) -> Result<bool> {
        let run = &mut *self.run;
        if run.value.end == run.block.len() {
            let Some(block) = run.blocks.next_block()? else { return Ok(false) };
            (run.block, run.value) = (block, 0..0);
        }
        let mut rest = &run.block[run.value.end..];
        let mut next_part = || {
            let len = row::read_bytes(&mut rest).unwrap_or_default().len();
            let end = run.block.len() - rest.len();
            end - len..end
        };
        (run.key, run.value) = (next_part(), next_part());
        self.prefix = prefix(self.key());
        Ok(true)
    }
}

/// Reversed, since the heap gives its greatest first.
impl Ord for Head<'_> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        let whole = || other.key().cmp(self.key()).then(other.run.number.cmp(&self.run.number));
        other.prefix.cmp(&self.prefix).then_with(whole)
    }
}

impl PartialOrd for Head<'_> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Head<'_> {}

pub(super) struct Merge<'a>(BinaryHeap<Head<'a>>);

impl<'a> Merge<'a> {
    pub fn new(segments: &'a [Arc<Segment>], partition: usize, memory: usize) -> Result<Self> {
        let block_bytes = (memory / segments.len().max(1)).clamp(4 << 10, 256 << 10);
        let mut heads = BinaryHeap::new();
        for (number, segment) in segments.iter().enumerate() {
            let blocks = segment.blocks(partition, block_bytes);
            let run = Box::new(Run { number, blocks, block: Cow::default(), key: 0..0, value: 0..0 });
            let mut head = Head { prefix: (0, 0), run };
            if head.advance()? {
                heads.push(head);
            }
        }
        Ok(Self(heads))
    }

    /// The least record that is left: its key and value.
    #[inline(always)]
    pub fn current(&self) -> Option<(&[u8], &[u8])> {
        self.0.peek().map(|head| (head.key(), &head.run.block[head.run.value.clone()]))
    }

    #[inline(always)]
    pub fn advance(&mut self) -> Result<()> {
        if let Some(mut head) = self.0.peek_mut()
            && !head.advance()?
        {
            PeekMut::pop(head);
        }
        Ok(())
    }
}
