//! Cuts files into splits. Where a cut falls depends only on the decoded content before it, and on the record there.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Source;
use super::head::Layout;
use super::probe::Probe;
use super::scan::{Block, Blocks, Syntax};
use crate::data::Result;
use crate::store::input::{Handle, ParquetFile, Stream};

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
}

pub(super) enum Part {
    /// Of a plain file, which the task reads itself.
    Range {
        handle: Handle,
        range: Range<u64>,
        syntax: Arc<Syntax>,
    },
    /// Of what can only be read from its start: a compressed file, a pipe, or records that may span lines.
    Blocks {
        blocks: Vec<Block>,
        syntax: Syntax,
    },
    RowGroup {
        file: Arc<ParquetFile>,
        group: usize,
        rows: Range<usize>,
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
        let is_context_free = probe.layout.as_ref().is_some_and(|layout| layout.syntax.is_context_free());
        (probe.content.stored_bytes().unwrap_or(0), is_context_free && probe.content.plain_size().is_some())
    }

    /// Cuts a file at the first record boundary at or after each multiple of `split_bytes` of its decoded content.
    pub fn feed(&self, file: usize, split_bytes: u64) -> Result<Feed<'_>> {
        let probe = &self.files[file].probe;
        let handle = probe.content.file.open()?;
        let was_replaced = handle.replaced;
        let next_cut = move |offset: u64| (offset / split_bytes + 1).saturating_mul(split_bytes);
        let parts = match (&probe.layout, probe.content.plain_size()) {
            (None, _) => row_groups(ParquetFile::open(&probe.content.file)?),
            (Some(layout), Some(size)) if layout.syntax.is_context_free() => ranges(handle, layout, size, next_cut),
            (Some(layout), _) => {
                let (blocks, consumed) = probe.blocks(layout, &handle.for_last_pass())?;
                owned(blocks, consumed, layout.syntax.clone(), next_cut)
            }
        };
        Ok(Box::new(parts.enumerate().map(move |(index, part)| {
            let (part, stored_bytes) = part.map_err(|error| probe.content.failure(&error))?;
            Ok(Split { file, stored_bytes, is_first: index == 0, was_replaced, part })
        })))
    }
}

impl Probe {
    /// All its records from the first on, and a count of the stored bytes read for them.
    pub(super) fn blocks(&self, layout: &Layout, handle: &Handle) -> Result<(Blocks<Stream>, Arc<AtomicU64>)> {
        let mut stream = self.content.open(handle)?;
        io::copy(&mut stream.by_ref().take(layout.start), &mut io::sink())
            .map_err(|error| self.content.failure(&error))?;
        let consumed = stream.consumed.clone();
        Ok((Blocks::new(stream, layout.syntax.framing(), layout.start), consumed))
    }
}

fn ranges(
    handle: Handle,
    layout: &Layout,
    size: u64,
    next_cut: impl Fn(u64) -> u64 + Send + 'static,
) -> Parts<'static> {
    let (syntax, mut next, mut counted) = (Arc::new(layout.syntax.clone()), Some(layout.start.min(size)), 0);
    Box::new(std::iter::from_fn(move || {
        let start = next.take()?;
        let from = (next_cut(start) - 1).min(size);
        Some(BufReader::new(handle.range(from..size)).skip_until(b'\n').map(|length| {
            // If nothing is there, the file was truncated, which the task will find and report.
            let end = if length == 0 { size } else { from + length as u64 };
            next = (end < size).then_some(end);
            (
                Part::Range { handle: handle.clone(), range: start..end, syntax: syntax.clone() },
                end - std::mem::replace(&mut counted, end),
            )
        }))
    }))
}

fn owned(
    mut stream: Blocks<Stream>,
    consumed: Arc<AtomicU64>,
    mut syntax: Syntax,
    next_cut: impl Fn(u64) -> u64 + Send + 'static,
) -> Parts<'static> {
    let (mut ended, mut is_first) = (false, true);
    Box::new(std::iter::from_fn(move || {
        let (until, at_start, mut blocks) = (next_cut(stream.offset()), syntax.clone(), Vec::new());
        while !ended && (blocks.is_empty() || stream.offset() < until) {
            match stream.next(until) {
                Ok(Some(block)) => {
                    syntax.pass(&block);
                    blocks.push(block);
                }
                Ok(None) => ended = true,
                Err(error) => {
                    (ended, is_first) = (true, false);
                    return Some(Err(error));
                }
            }
        }
        (std::mem::take(&mut is_first) || !blocks.is_empty())
            .then(|| Ok((Part::Blocks { blocks, syntax: at_start }, consumed.swap(0, Ordering::Relaxed))))
    }))
}

fn row_groups(file: ParquetFile) -> Parts<'static> {
    let (groups, file, mut first) = (file.row_groups(), Arc::new(file), 0);
    Box::new(groups.into_iter().enumerate().map(move |(group, (rows, bytes))| {
        first += rows;
        Ok((Part::RowGroup { file: file.clone(), group, rows: first - rows..first }, bytes))
    }))
}
