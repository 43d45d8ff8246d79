//! The first bytes of a text file, from which everything about it is guessed.

use std::io::Read;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::scan::{Block, Framing, LONGEST_RECORD, Marks, Syntax, after_padding, is_remark, line_feeds};
use crate::data::{Error, Result};
use crate::store::input::Content;

pub const SAMPLED_BYTES: usize = 128 << 10;

/// How a text file's records are written, and where they start.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    pub syntax: Syntax,
    pub start: u64,
    /// The title and header lines before `start`.
    pub skipped: u64,
}

/// The first bytes of a text, with at least one whole record if there is any.
pub struct Head {
    /// How many NULs come before them.
    hole: u64,
    pub bytes: Vec<u8>,
    pub ended: bool,
}

impl Head {
    /// Also settles how the content's lines end.
    pub fn read(content: &mut Content) -> Result<Self> {
        const LONGEST_PIPED_HOLE: u64 = 1 << 28;
        let mut stream = content.open(&content.file.open()?)?;
        let mut head = Self { hole: 0, bytes: Vec::new(), ended: false };
        while !head.ended && !head.has_record() && head.bytes.len() <= LONGEST_RECORD {
            let more = head.bytes.len().clamp(SAMPLED_BYTES, SAMPLED_BYTES.max(LONGEST_RECORD - head.bytes.len()));
            let count = stream.by_ref().take(more as u64).read_to_end(&mut head.bytes);
            head.ended = count.map_err(|error| content.failure(&error))? < more;
            head.hole += head.bytes.drain(..head.bytes.iter().take_while(|byte| **byte == 0).count()).len() as u64;
            if head.hole > LONGEST_PIPED_HOLE && content.file.size().is_none() {
                return Err(Error::file("read", &content.name, "it holds nothing but NUL bytes"));
            }
        }
        if head.bytes.len() > LONGEST_RECORD && memchr::memchr2(b'\n', b'\r', &head.bytes[..LONGEST_RECORD]).is_none() {
            return Err(Error::file("read", &content.name, "its first line is longer than the limit of 64 MB"));
        }
        let is_lone = |at: &usize| !matches!(head.bytes.get(at + 1), Some(b'\n' | b'\r'));
        let lone_returns = memchr::memchr_iter(b'\r', &head.bytes).filter(is_lone).count() as u64;
        let first_end = memchr::memchr2(b'\r', b'\n', &head.bytes);
        if lone_returns > line_feeds(&head.bytes) && first_end.is_some_and(|at| head.bytes[at] == b'\r') {
            content.end_lines_at_returns();
            head.bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        if head.bytes.len() > LONGEST_RECORD {
            head.bytes.truncate(memchr::memrchr(b'\n', &head.bytes).map_or(0, |end| end + 1));
            head.ended = false;
        }
        Ok(head)
    }

    fn has_record(&self) -> bool {
        if self.array_start().is_some() {
            return Framing::JsonValues.cut(&self.bytes, 1, false, &mut Marks::default()).is_some();
        }
        // The first line may be a header.
        let mut start = 0;
        let ends = memchr::memchr2_iter(b'\n', b'\r', &self.bytes);
        ends.filter(|end| !is_remark(&self.bytes[std::mem::replace(&mut start, end + 1)..*end])).nth(1).is_some()
    }

    /// Where the text starts, past blank lines and comments.
    pub fn text_start(&self) -> usize {
        let start = after_padding(&self.bytes, 0);
        let remarks = self.bytes[start..].split_inclusive(|byte| *byte == b'\n').take_while(|line| is_remark(line));
        let text = &self.bytes[start + remarks.map(<[u8]>::len).sum::<usize>()..];
        self.bytes.len() - text.trim_ascii_start().len()
    }

    /// Where the first object of a JSON array is, or the end of an empty one.
    pub fn array_start(&self) -> Option<usize> {
        let inside = self.bytes[self.text_start()..].strip_prefix(b"[")?.trim_ascii_start();
        matches!(inside, [b'{' | b']', ..]).then_some(self.bytes.len() - inside.len())
    }

    /// Whether it has only blank lines and comments.
    pub fn is_blank(&self) -> bool {
        self.text_start() == self.bytes.len()
            || self.array_start().is_some_and(|at| self.bytes[at..].trim_ascii() == b"]")
    }

    pub fn is_binary(&self) -> bool {
        let is_odd = |pair: &&[u8]| pair[1] < b' ' && !b"\t\n\r\x0c\x1b".contains(&pair[1]) && *pair != [0, 0];
        self.bytes.windows(2).filter(is_odd).count() > 2 + self.bytes.len() / 50
    }

    pub fn layout(&self, syntax: Syntax, start: usize) -> Layout {
        Layout { syntax, start: self.hole + start as u64, skipped: line_feeds(&self.bytes[..start]) }
    }

    /// Its whole records.
    pub fn block(&self, layout: &Layout) -> Block {
        let bytes = &self.bytes[(layout.start - self.hole) as usize..];
        let end = layout.syntax.framing().cut(bytes, bytes.len(), self.ended, &mut Marks::default()).unwrap_or(0);
        Block { offset: layout.start, bytes: Arc::new(bytes[..end].to_vec()), overlong: false }
    }
}
