//! Cuts a stream into blocks of whole records.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::Arc;

use super::{Framing, Marks};
use crate::data::{Buffer, Error};

/// Small enough that a block and its columns stay in the processor's cache.
const BLOCK: usize = 256 << 10;
/// Read beyond a block's wanted end, to find its last record's.
const SLACK: usize = 4 << 10;
/// Enough for the splits that two tasks hold.
const MOST_BUFFERS: usize = 160;
pub const LONGEST_RECORD: usize = 64 << 20;
/// A longer record is not even passed over, since it may never end.
const LONGEST_PASSED: usize = 1 << 30;

#[derive(Clone)]
pub struct Block {
    /// Where it starts in the stream.
    pub offset: u64,
    pub bytes: Buffer,
    /// Whether it is only the start of a record that is over the limit.
    pub overlong: bool,
    /// Whether the stream ends with it.
    pub is_last: bool,
}

impl Block {
    pub fn whole(bytes: Vec<u8>) -> Self {
        Self { offset: 0, bytes: Arc::new(bytes), overlong: false, is_last: true }
    }
}

pub struct Blocks<R> {
    input: Input<R>,
    framing: Framing,
    offset: u64,
    size: usize,
    /// Those of the latest blocks, oldest first. One is used again once nothing borrows from it.
    buffers: VecDeque<Buffer>,
    marks: Marks,
}

impl<R: Read> Blocks<R> {
    /// `reader` is at the start of a record, `offset` bytes into its stream.
    pub fn new(reader: R, framing: Framing, offset: u64) -> Self {
        let input = Input { reader, ahead: Vec::new(), taken: 0 };
        Self { input, framing, offset, size: BLOCK, buffers: VecDeque::new(), marks: Marks::default() }
    }

    /// The work on many fields would push a block out of the cache anyway, and costs less in fewer batches.
    pub fn for_fields(self, fields: usize) -> Self {
        const FEW_FIELDS: usize = 5;
        Self { size: if fields > FEW_FIELDS { 2 * BLOCK } else { BLOCK }, ..self }
    }

    /// Where the next block starts.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The next block, which ends no later than the first record to end at or after `until`.
    pub fn next(&mut self, until: u64) -> io::Result<Option<Block>> {
        let is_spent = self.buffers.len() >= MOST_BUFFERS;
        let oldest = self.buffers.pop_front_if(|buffer| is_spent || Arc::strong_count(buffer) == 1);
        let mut bytes = oldest.and_then(Arc::into_inner).unwrap_or_default();
        let mut filled = 0;
        let mut size = 0;
        let (length, overlong, is_last) = loop {
            let wanted = until.saturating_sub(self.offset).clamp(1, self.size as u64) as usize;
            size = (2 * size).clamp(wanted + SLACK, LONGEST_RECORD + 1);
            let ended = self.input.fill(&mut bytes, filled, size)?;
            // Truncating a log that is still being written leaves a hole of any size.
            let hole = bytes.iter().take_while(|byte| **byte == 0).count();
            if hole > 0 {
                bytes.drain(..hole);
                self.offset += hole as u64;
                filled = bytes.len();
                size = bytes.len();
                continue;
            }
            filled = bytes.len();
            match self.framing.cut(&bytes, wanted, ended, &mut self.marks) {
                Some(length) => break (without_hole(&bytes[..length]), false, ended && length == filled),
                None if filled > LONGEST_RECORD => break (self.pass_record(&mut bytes)?, true, false),
                None => {}
            }
        };
        if !overlong {
            self.input.unread(&bytes[length..]);
            bytes.truncate(length);
        }
        let offset = self.offset;
        let bytes = Arc::new(bytes);
        self.offset += length as u64;
        self.buffers.push_back(bytes.clone());
        Ok((length > 0).then_some(Block { offset, bytes, overlong, is_last }))
    }

    /// Passes the record that `bytes` start, keeps only its first part there, and returns its length.
    fn pass_record(&mut self, bytes: &mut Vec<u8>) -> io::Result<usize> {
        let start = bytes[..SLACK].to_vec();
        let groups_lines = matches!(self.framing, Framing::LineGroups(_));
        let framing = if groups_lines { &self.framing } else { &Framing::Lines };
        let mut length = 0;
        let mut ended = false;
        loop {
            if let Some(end) = framing.cut(bytes, 1, ended, &mut self.marks) {
                self.input.unread(&bytes[end..]);
                length += end;
                break;
            }
            // A line that is not yet whole may start the next record, and the one before it may say that it does not.
            let kept = memchr::memrchr_iter(b'\n', bytes).nth(1).filter(|end| bytes.len() - end < 8 * BLOCK);
            length += bytes.drain(..kept.map_or(bytes.len(), |end| end + 1)).len();
            if length > LONGEST_PASSED {
                let message =
                    format!("the record at byte {} has no end within 1 GB, and the limit is 64 MB", self.offset);
                return Err(io::Error::other(Error::run(message)));
            }
            ended = self.input.fill(bytes, bytes.len(), bytes.len() + BLOCK)?;
        }
        *bytes = start[..length.min(SLACK)].trim_ascii_end().to_vec();
        Ok(length)
    }
}

/// The length without NULs after the last line end, which are no line whether or not a block starts with them.
fn without_hole(bytes: &[u8]) -> usize {
    match bytes.iter().rposition(|byte| *byte != 0) {
        Some(last) if bytes[last] == b'\n' => last + 1,
        _ => bytes.len(),
    }
}

/// A reader that takes back what was read too far.
struct Input<R> {
    reader: R,
    ahead: Vec<u8>,
    taken: usize,
}

impl<R: Read> Input<R> {
    /// Keeps the first `filled` of `bytes` and reads until there are `size`. True if the stream ended first.
    fn fill(&mut self, bytes: &mut Vec<u8>, mut filled: usize, size: usize) -> io::Result<bool> {
        /// A new buffer is zeroed in such steps, so that a small file does not pay for a whole block.
        const STEP: usize = 64 << 10;
        let ahead = &self.ahead[self.taken..];
        let start = size.min(filled + ahead.len());
        bytes.reserve_exact(size.saturating_sub(bytes.len()));
        bytes.resize(if bytes.is_empty() { start } else { size }, 0);
        bytes[filled..start].copy_from_slice(&ahead[..start - filled]);
        self.taken += start - filled;
        filled = start;
        while filled < size {
            if filled == bytes.len() {
                bytes.resize(size.min(filled + STEP), 0);
            }
            match self.reader.read(&mut bytes[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        bytes.truncate(filled);
        Ok(filled < size)
    }

    /// `last` is the end of what was read so far.
    fn unread(&mut self, last: &[u8]) {
        if self.taken < self.ahead.len() {
            self.taken -= last.len();
        } else {
            last.clone_into(&mut self.ahead);
            self.taken = 0;
        }
    }
}
