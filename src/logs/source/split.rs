//! Cuts files into splits. Where a cut falls depends only on the decoded content before it, and on the record there.

use std::io::{self, BufRead, BufReader};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use super::digest::Digest;
use super::{Section, Source};
use crate::data::Result;
use crate::logs::discovery::{Probe, TextLayout};
use crate::logs::framing::{Block, Blocks, Framing, QuotedCuts};
use crate::logs::record::Syntax;
use crate::logs::wrapper::Stack;
use crate::store::cassandra::CassandraTable;
use crate::store::input::{Handle, Holds, ParquetFile, Stream};

/// Whole records of one file, with the context needed to read them.
pub struct Split {
    /// Which of the source's files.
    pub file: usize,
    /// Roughly how much of `Source::stored_bytes` it stands for, for progress.
    pub stored_bytes: u64,
    /// The first split also accounts for the lines above the first record.
    pub(super) is_first: bool,
    pub(super) was_replaced: bool,
    pub(super) part: Part,
    /// A hash of what its task has read, if that is wanted.
    pub(super) digest: Option<Box<Mutex<Digest>>>,
}

pub(super) enum Part {
    /// Of a plain file, which the task reads itself.
    Range {
        handle: Handle,
        range: Range<u64>,
        stack: Arc<Stack>,
    },
    /// Of what can only be read from its start: a compressed file, a pipe, or records that may span lines.
    Blocks {
        blocks: Vec<Block>,
        stack: Stack,
    },
    RowGroup {
        file: Arc<ParquetFile>,
        group: usize,
        rows: Range<usize>,
    },
    TokenRange {
        table: Arc<CassandraTable>,
        range: usize,
    },
}

/// One file's splits, in order. Taking one may do real work, such as decompressing it.
pub type Feed<'a> = Box<dyn Iterator<Item = Result<Split>> + Send + 'a>;

/// Parts, each with the stored bytes that it stands for.
type Parts<'a> = Box<dyn Iterator<Item = io::Result<(Part, u64)>> + Send + 'a>;

impl Source {
    /// A file's size as stored, and whether a split of it can be found without reading what comes before.
    pub fn extent(&self, file: usize) -> (u64, bool) {
        let probe = &self.files[file].probe;
        let is_context_free = probe.layout.as_ref().is_some_and(|layout| layout.stack.is_context_free());
        (probe.content.stored_bytes().unwrap_or(0), is_context_free && probe.content.plain_size().is_some())
    }

    /// Cuts a file at the first record boundary at or after each multiple of `split_bytes` of its decoded content.
    pub fn feed(&self, file: usize, split_bytes: u64) -> Result<Feed<'_>> {
        self.feed_from(file, split_bytes, None)
    }

    /// The splits that start in some of a file's stretches of `split_bytes`. Only a seekable file has several.
    pub fn feed_part(&self, file: usize, split_bytes: u64, stretches: Range<usize>) -> Result<Feed<'_>> {
        let probe = &self.files[file].probe;
        let (size, _) = self.extent(file);
        let first =
            probe.layout.as_ref().map_or(0, |layout| layout.start).max(self.to_read(file).bytes.start).min(size);
        let [from, to] = [stretches.start, stretches.end].map(|number| split_bytes.saturating_mul(number as u64));
        let start = move |split: &Split| if let Part::Range { range, .. } = &split.part { range.start } else { first };
        // Resuming just before the stretch gives the end of a record that is not its own, and then whole splits.
        let splits = if from > first {
            self.feed_from(file, split_bytes, Some(from - 1))
        } else {
            self.feed(file, split_bytes)
        }?;
        let own = splits.skip_while(move |split| split.as_ref().is_ok_and(|split| start(split) < from));
        Ok(Box::new(own.take_while(move |split| !split.as_ref().is_ok_and(|split| start(split) >= to))))
    }

    /// The splits that follow `resumed`, which is the end of an earlier one, or else all.
    pub fn feed_from(&self, file: usize, split_bytes: u64, resumed: Option<u64>) -> Result<Feed<'_>> {
        let probe = &self.files[file].probe;
        let extent = self.to_read(file).bytes;
        let wanted = resumed.unwrap_or(extent.start)..extent.end;
        let is_fresh = resumed.is_none();
        let split = move |is_first, was_replaced, part, stored_bytes| Split {
            file,
            stored_bytes,
            is_first,
            was_replaced,
            part,
            digest: None,
        };
        if self.skips_all_of(file) {
            return Ok(Box::new(std::iter::empty()));
        }
        if wanted.is_empty() || !is_fresh && probe.content.plain_size() == resumed {
            // The first split brings the file's warnings, so there always is one.
            let nothing = Part::Blocks { blocks: Vec::new(), stack: Syntax::Access.into() };
            return Ok(Box::new(is_fresh.then(|| Ok(split(true, false, nothing, 0))).into_iter()));
        }
        if probe.content.holds == Holds::Table {
            let table = Arc::new(CassandraTable::open(&probe.content.name)?);
            let ranges = 0..table.ranges();
            let part = move |range| Part::TokenRange { table: table.clone(), range };
            return Ok(Box::new(ranges.map(move |range| Ok(split(range == 0, false, part(range), 0)))));
        }
        let handle = probe.content.file.open()?;
        let was_replaced = handle.replaced;
        let next_cut = move |offset: u64| (offset / split_bytes + 1).saturating_mul(split_bytes);
        let parts = match (&probe.layout, probe.content.plain_size()) {
            (None, _) => row_groups(ParquetFile::open(&probe.content.file)?),
            (Some(layout), Some(size)) if layout.stack.is_context_free() => {
                ranges(handle, layout, wanted.start..size.min(wanted.end), next_cut)
            }
            (Some(layout), _) => {
                let (blocks, consumed, stack) = probe.blocks_in(layout, &handle.for_last_pass(), wanted)?;
                owned(blocks, consumed, stack, next_cut)
            }
        };
        let parts = parts.filter(move |part| {
            !matches!(part, Ok((Part::RowGroup { group, .. }, _)) if self.skipped.contains(&Section { file, group: *group }))
        });
        Ok(Box::new(parts.enumerate().map(move |(index, part)| {
            let (part, stored_bytes) = part.map_err(|error| probe.content.failure(&error))?;
            Ok(split(is_fresh && index == 0, was_replaced, part, stored_bytes))
        })))
    }
}

impl Probe {
    /// Its records within `part`, a count of the stored bytes read for them, and the stack that holds at the first.
    pub(in crate::logs) fn blocks_in(
        &self,
        layout: &TextLayout,
        handle: &Handle,
        part: Range<u64>,
    ) -> Result<(Blocks<Stream>, Arc<AtomicU64>, Stack)> {
        let mut stack = layout.stack.clone();
        let start = if stack.outermost().has_state() { layout.start } else { layout.start.max(part.start) };
        let stream = self.content.open_part(handle, start..part.end)?;
        let consumed = stream.consumed.clone();
        let mut blocks = Blocks::new(stream, stack.framing(), start);
        while blocks.offset() < part.start
            && let Some(block) = blocks.next(part.start).map_err(|error| self.content.failure(&error))?
        {
            stack.pass(&block);
        }
        Ok((blocks, consumed, stack))
    }
}

fn ranges(
    handle: Handle,
    layout: &TextLayout,
    Range { start: mut counted, end: size }: Range<u64>,
    next_cut: impl Fn(u64) -> u64 + Send + 'static,
) -> Parts<'static> {
    let stack = Arc::new(layout.stack.clone());
    let mut next = Some(layout.start.max(counted).min(size));
    let mut quoted = if let Framing::Quoted(dialect) = stack.framing() { Some(QuotedCuts::new(dialect)) } else { None };
    Box::new(std::iter::from_fn(move || {
        let start = next.take()?;
        let from = (next_cut(start) - 1).min(size);
        let mut rest = BufReader::with_capacity(64 << 10, handle.range(from..size));
        let cut = match &mut quoted {
            Some(cuts) => cuts.next(&mut rest, from),
            None => rest.skip_until(b'\n').map(|length| from + length as u64),
        };
        Some(cut.map(|cut| {
            // If nothing is there, the file was truncated, which the task will find and report.
            let end = if cut == from { size } else { cut };
            next = (end < size).then_some(end);
            let part = Part::Range { handle: handle.clone(), range: start..end, stack: stack.clone() };
            (part, end - std::mem::replace(&mut counted, end))
        }))
    }))
}

fn owned(
    mut stream: Blocks<Stream>,
    consumed: Arc<AtomicU64>,
    mut stack: Stack,
    next_cut: impl Fn(u64) -> u64 + Send + 'static,
) -> Parts<'static> {
    let mut ended = false;
    let mut is_first = true;
    Box::new(std::iter::from_fn(move || {
        let until = next_cut(stream.offset());
        let at_start = stack.clone();
        let mut blocks = Vec::new();
        while !ended && (blocks.is_empty() || stream.offset() < until) {
            match stream.next(until) {
                Ok(Some(block)) => {
                    stack.pass(&block);
                    blocks.push(block);
                }
                Ok(None) => ended = true,
                Err(error) => {
                    ended = true;
                    is_first = false;
                    return Some(Err(error));
                }
            }
        }
        (std::mem::take(&mut is_first) || !blocks.is_empty())
            .then(|| Ok((Part::Blocks { blocks, stack: at_start }, consumed.swap(0, Ordering::Relaxed))))
    }))
}

fn row_groups(file: ParquetFile) -> Parts<'static> {
    let groups = file.row_groups();
    let file = Arc::new(file);
    let mut first = 0;
    Box::new(groups.into_iter().enumerate().map(move |(group, (rows, bytes))| {
        first += rows;
        Ok((Part::RowGroup { file: file.clone(), group, rows: first - rows..first }, bytes))
    }))
}
