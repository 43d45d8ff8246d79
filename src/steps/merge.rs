//! Merges sorted runs into one stream of records.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;
use std::sync::Arc;

use super::shuffle::Blocks;
use super::{KeyRange, Segment};
use crate::data::{Bytes32, Result, row};

/// The first 16 bytes of a key of length `len`, as a number that compares as they do.
#[inline(always)]
fn prefix(key: &[u8], len: usize) -> u128 {
    let [first, second, ..] = Bytes32::of(key).first(len).0;
    u128::from(first.swap_bytes()) << 64 | u128::from(second.swap_bytes())
}

struct RunCursor<'a> {
    number: usize,
    blocks: Blocks<'a>,
    block: Cow<'a, [u8]>,
    group: Vec<u8>,
    key: Range<usize>,
    value: Range<usize>,
}

/// A run at its current record.
struct Head<'a> {
    group_hash: u64,
    prefix: u128,
    /// Whether the record is its run's first of its group.
    is_first: bool,
    run: Box<RunCursor<'a>>,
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
        self.is_first = false;
        loop {
            if run.value.end == run.block.len() {
                let Some(block) = run.blocks.next_block()? else { return Ok(false) };
                run.block = block;
                run.value = 0..0;
            }
            let block = &*run.block;
            let mut rest = &run.block[run.value.end..];
            let key = row::read_bytes(&mut rest).unwrap_or_default();
            run.key = block.len() - rest.len() - key.len()..block.len() - rest.len();
            let value = row::read_bytes(&mut rest);
            run.value = block.len() - rest.len() - value.map_or(0, <[u8]>::len)..block.len() - rest.len();
            let mut onward = &block[run.key.start..];
            if value.is_some() {
                self.prefix = prefix(onward, key.len());
                return Ok(true);
            }
            self.group_hash = u64::from_le_bytes(row::read_array(&mut onward));
            self.is_first = true;
            run.group.clear();
            Bytes32::append(onward, key.len() - size_of::<u64>(), &mut run.group);
        }
    }
}

/// Reversed, since the heap gives its greatest first.
impl Ord for Head<'_> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        let whole = || other.key().cmp(self.key()).then(other.run.number.cmp(&self.run.number));
        let group = || if self.run.group.is_empty() { Ordering::Equal } else { other.run.group.cmp(&self.run.group) };
        other
            .group_hash
            .cmp(&self.group_hash)
            .then_with(|| group().then(other.prefix.cmp(&self.prefix)).then_with(whole))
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

pub(super) struct Merge<'a> {
    heads: BinaryHeap<Head<'a>>,
    /// The hash and key of the group that the last record was in.
    group: (Option<u64>, Vec<u8>),
    /// The key at which it stops, after that key's prefix.
    end: Option<(u128, &'a [u8])>,
}

impl<'a> Merge<'a> {
    /// With a range, the runs have no groups, and each has an index.
    pub fn new(segments: &'a [Arc<Segment>], range: Option<&'a KeyRange>, memory: usize) -> Result<Self> {
        let block_bytes = (memory / segments.len().max(1)).clamp(4 << 10, 256 << 10);
        let mut heads = BinaryHeap::new();
        for (number, segment) in segments.iter().enumerate() {
            let start = segment.index.as_ref().zip(range).map_or(0, |(index, range)| index.seek(&range.start));
            let blocks = segment.blocks_in(start..segment.size(), block_bytes);
            let run = Box::new(RunCursor {
                number,
                blocks,
                block: Cow::default(),
                group: Vec::new(),
                key: 0..0,
                value: 0..0,
            });
            let mut head = Head { group_hash: 0, prefix: 0, is_first: false, run };
            while head.advance()? {
                if range.is_none_or(|range| head.key() >= &range.start[..]) {
                    heads.push(head);
                    break;
                }
            }
        }
        let end = range.and_then(|range| range.end.as_deref()).map(|end| (prefix(end, end.len()), end));
        Ok(Self { heads, group: (None, Vec::new()), end })
    }

    /// The least record that is left: whether it starts a group, bytes that start with its value, and the value's
    /// length. Ask once for each.
    #[inline(always)]
    pub fn current(&mut self) -> Option<(bool, &[u8], usize)> {
        let head = self.heads.peek().filter(|head| self.end.is_none_or(|end| (head.prefix, head.key()) < end))?;
        let starts = head.is_first && (self.group.0 != Some(head.group_hash) || self.group.1 != head.run.group);
        if starts {
            self.group.0 = Some(head.group_hash);
            self.group.1.clone_from(&head.run.group);
        }
        Some((starts, &head.run.block[head.run.value.start..], head.run.value.len()))
    }

    /// Which run the least record that is left is in.
    #[inline(always)]
    pub fn run_number(&self) -> usize {
        self.heads.peek().map_or(0, |head| head.run.number)
    }

    /// The sort key of the record that `current` gave.
    #[inline(always)]
    pub fn key(&self) -> &[u8] {
        self.heads.peek().map_or(&[], Head::key)
    }

    /// Of the same record.
    #[inline(always)]
    pub fn group_key(&self) -> &[u8] {
        &self.group.1
    }

    #[inline(always)]
    pub fn advance(&mut self) -> Result<()> {
        if let Some(mut head) = self.heads.peek_mut()
            && !head.advance()?
        {
            PeekMut::pop(head);
        }
        Ok(())
    }
}
