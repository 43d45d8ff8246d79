//! The first bytes of a text file, from which everything about it is guessed.

use std::io::Read;

use serde::{Deserialize, Serialize};

use super::envelope;
use crate::data::{Error, Result};
use crate::logs::framing::{Block, Framing, LONGEST_RECORD, Marks, RecordPath, after_padding, line_feeds};
use crate::logs::record::{Syntax, is_remark};
use crate::logs::wrapper::Stack;
use crate::store::input::Content;

pub const SAMPLED_BYTES: usize = 128 << 10;

/// How a text file's records are written, and where they start.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TextLayout {
    pub stack: Stack,
    pub start: u64,
    /// The title and header lines before `start`.
    pub skipped: u64,
    /// How many JSON lists and objects are open at `start`.
    pub open_brackets: i64,
}

impl TextLayout {
    /// The way to its records, if they are in envelopes.
    pub fn envelope(&self) -> Option<&RecordPath> {
        if let Syntax::Envelope(envelope) = self.stack.outermost() { Some(&envelope.path) } else { None }
    }
}

/// The first bytes of a text, with at least one whole record if there is any.
pub struct Head {
    /// How many NULs come before them.
    hole: u64,
    pub bytes: Vec<u8>,
    pub ended: bool,
    /// Whether they came out of a wrapper, and so are lines.
    pub is_payload: bool,
}

impl Head {
    pub fn of_payloads(bytes: Vec<u8>) -> Self {
        Self { hole: 0, bytes, ended: true, is_payload: true }
    }

    /// At least `least` bytes. Also settles how the content's lines end.
    pub fn read(content: &mut Content, least: usize) -> Result<Self> {
        const LONGEST_PIPED_HOLE: u64 = 1 << 28;
        let mut stream = content.open(&content.file.open()?)?;
        let mut head = Self { hole: 0, bytes: Vec::new(), ended: false, is_payload: false };
        while !head.ended && !head.has_record() && head.bytes.len() <= LONGEST_RECORD {
            let more = head.bytes.len().clamp(least, least.max(LONGEST_RECORD - head.bytes.len()));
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
        // One line may be a whole file of records, and need not be read to its end to show that.
        const LONGEST_PLAIN_OBJECT: usize = 1 << 20;
        if self.bytes.len() >= LONGEST_PLAIN_OBJECT && envelope::find(&self.bytes[self.text_start()..]).is_some() {
            return true;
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

    /// JSON that is cut off, or that holds no objects, would pass for a table.
    pub fn looks_like_json(&self) -> bool {
        let text = self.bytes[self.text_start()..].trim_ascii_end();
        let is_numbers = text.iter().all(|byte| b"[]0123456789.,-e \r\n".contains(byte));
        matches!(text, [b'{', b'"', ..] | [b'[', b'[' | b'"', ..]) || is_numbers && matches!(text, [b'[', .., b']'])
    }

    pub fn whole_lines(&self) -> &[u8] {
        &self.bytes
            [..Framing::Lines.cut(&self.bytes, self.bytes.len() + 1, self.ended, &mut Marks::default()).unwrap_or(0)]
    }

    pub fn is_binary(&self) -> bool {
        let is_odd = |pair: &&[u8]| pair[1] < b' ' && !b"\t\n\r\x0c\x1b".contains(&pair[1]) && *pair != [0, 0];
        self.bytes.windows(2).filter(is_odd).count() > 2 + self.bytes.len() / 50
    }

    pub fn layout(&self, syntax: Syntax, start: usize) -> TextLayout {
        let skipped = line_feeds(&self.bytes[..start]);
        TextLayout { stack: syntax.into(), start: self.hole + start as u64, skipped, open_brackets: 0 }
    }

    /// Its whole records.
    pub fn block(&self, layout: &TextLayout) -> Block {
        let bytes = &self.bytes[(layout.start - self.hole) as usize..];
        // The first lines of a record say enough about it.
        let framing = match layout.stack.framing() {
            Framing::LineGroups(_) => Framing::Lines,
            other => other,
        };
        let end = framing.cut(bytes, bytes.len(), self.ended, &mut Marks::default()).unwrap_or(0);
        Block { offset: layout.start, ..Block::whole(bytes[..end].into()) }
    }
}
