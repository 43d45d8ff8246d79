//! A file as a ledger reads it: blocks of records, with offsets that count from the first, so that a title may change.

use std::ops::Range;
use std::sync::Arc;

use twox_hash::XxHash3_64;

use crate::data::{Error, Result, Tally};
use crate::logs::discovery::Probe;
use crate::logs::framing::{Block, Blocks, Marks};
use crate::logs::wrapper::{Scanner, Stack};
use crate::store::input::Stream;

pub struct Records<'a> {
    pub probe: &'a Probe,
    /// Whether it ended at a line that may still be half written.
    pub waits: bool,
    /// Whether that line has its end, and only the record that it is part of may not.
    pub ends_line: bool,
    blocks: Blocks<Stream>,
    stack: Stack,
    /// Where the first record is in the content.
    base: u64,
    offset: u64,
    /// A block that was read to learn that the one before it was not the last.
    ahead: Option<Block>,
}

impl<'a> Records<'a> {
    pub fn from(probe: &'a Probe, offset: u64) -> Result<Self> {
        let Some(layout) = &probe.layout else {
            let error = Error::usage(format!(
                "{} is Parquet or a table, whose rows cannot be told from those counted before",
                probe.content.name
            ));
            return Err(error.with_help("fill the store from the text logs themselves"));
        };
        let (blocks, _, stack) =
            probe.blocks_in(layout, &probe.content.file.open()?, layout.start + offset..u64::MAX)?;
        Ok(Self { probe, waits: false, ends_line: false, blocks, stack, base: layout.start, offset, ahead: None })
    }

    /// The end of the last block given.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn in_content(&self, offsets: Range<u64>) -> Range<u64> {
        self.base + offsets.start..self.base + offsets.end
    }

    fn read(&mut self, until: u64) -> Result<Option<Block>> {
        self.blocks.next(self.base.saturating_add(until)).map_err(|error| self.probe.content.failure(&error))
    }

    /// The next block, which ends no later than the first record to end at or after `until`.
    pub fn block_until(&mut self, until: u64) -> Result<Option<Block>> {
        let block = self.ahead.take().map_or_else(|| self.read(until), |block| Ok(Some(block)))?;
        self.offset = self.blocks.offset() - self.base;
        Ok(block)
    }

    /// The next block, less a last record that may yet be continued.
    pub fn whole_block(&mut self) -> Result<Option<Block>> {
        let Some(block) = self.block_until(u64::MAX)? else { return Ok(None) };
        let framing = self.stack.framing();
        let closed = framing.closed_length(&block);
        let (whole, open) = block.bytes.split_at(closed);
        if open.is_empty() || block.overlong {
            return Ok(Some(block));
        }
        self.ahead = self.read(u64::MAX)?;
        // The bracket that closes an array moves when values are added.
        let is_bracket = framing.is_json() && !open.contains(&b'{');
        if self.ahead.is_some() || !(is_bracket || self.probe.may_continue(open)) {
            return Ok(Some(block));
        }
        self.ends_line = open.ends_with(b"\n");
        self.waits = !is_bracket;
        self.offset -= open.len() as u64;
        Ok((closed > 0).then(|| Block { bytes: Arc::new(whole.into()), ..block.clone() }))
    }

    /// One for each record, and none for comments and rejected lines, which different logs have in common.
    pub fn hashes(&mut self, block: &Block) -> Vec<u64> {
        let starts = Scanner::new(&self.stack, &[]).scan(block, None, &mut Tally::default()).starts;
        self.stack.pass(block);
        let folders = self.probe.partitions.iter().flat_map(|(name, value)| [name].into_iter().chain(value));
        let seed = folders.fold(0, |seed, text| XxHash3_64::oneshot_with_seed(seed, text.as_bytes()));
        let ends = starts.iter().skip(1).map(|next| *next as usize).chain([block.bytes.len()]);
        let framing = self.stack.framing();
        let mut marks = Marks::default();
        let hash = |(start, next): (&u32, usize)| {
            let bytes = &block.bytes[*start as usize..next];
            let record = &bytes[..framing.cut(bytes, 1, true, &mut marks).unwrap_or(bytes.len())];
            XxHash3_64::oneshot_with_seed(seed, record.trim_ascii())
        };
        starts.iter().zip(ends).map(hash).collect()
    }
}
