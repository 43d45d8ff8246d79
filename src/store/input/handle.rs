//! Reading ranges of an open file. Everything else reads through this, wherever the file is.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use super::pipe::Pipe;
use crate::store::backend::{Block, Location, ReadAt, store_of};

/// An open file, which stays the same file when it is renamed or deleted.
#[derive(Clone)]
pub struct Handle {
    opened: Opened,
    /// Whether another file had taken the listed one's name by the time it was opened.
    pub replaced: bool,
}

#[derive(Clone)]
enum Opened {
    File(Arc<dyn ReadAt>),
    Pipe { pipe: Arc<Pipe>, keep: bool },
    Part(Arc<Handle>, Range<u64>),
}

impl Handle {
    pub(super) fn open(location: &Location) -> io::Result<Self> {
        Ok(match location {
            Location::File(file) => Self::of(store_of(&file.path).map_err(io::Error::other)?.open(file)?),
            Location::Table { .. } => return Err(io::Error::other("it is a table, and not a file")),
            Location::Pipe(path) => {
                Self { opened: Opened::Pipe { pipe: Pipe::at(path.as_deref())?, keep: true }, replaced: false }
            }
        })
    }

    pub(super) fn of(file: Arc<dyn ReadAt>) -> Self {
        Self { replaced: file.was_replaced(), opened: Opened::File(file) }
    }

    /// A range of it, as a file of its own.
    pub(super) fn part(self, range: Range<u64>) -> Self {
        Self { replaced: self.replaced, opened: Opened::Part(self.into(), range) }
    }

    /// Says that what is read from now on need not be kept for another pass.
    pub fn for_last_pass(mut self) -> Self {
        if let Opened::Pipe { keep, .. } = &mut self.opened {
            *keep = false;
        }
        self
    }

    pub fn whole(&self) -> Reader {
        self.range(0..u64::MAX)
    }

    pub fn range(&self, range: Range<u64>) -> Reader {
        Reader { handle: self.clone(), at: range.start, end: range.end, last: Block::default() }
    }

    /// The bytes of these ranges, end to end.
    pub(super) fn read_ranges(&self, ranges: &[Range<u64>]) -> io::Result<Vec<u8>> {
        if let Opened::File(file) = &self.opened
            && let Some(bytes) = file.read_together(ranges)
        {
            return bytes;
        }
        let mut bytes = Vec::new();
        for range in ranges {
            self.range(range.clone()).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }

    pub(super) fn size(&self) -> io::Result<u64> {
        match &self.opened {
            Opened::File(file) => Ok(file.size()),
            Opened::Pipe { .. } => io::copy(&mut self.whole(), &mut io::sink()),
            Opened::Part(_, part) => Ok(part.end - part.start),
        }
    }

    /// Fills some of `into` from the start of `wanted`, which is as far as the reader will go.
    fn read(&self, wanted: Range<u64>, last: &mut Block, into: &mut [u8]) -> io::Result<usize> {
        let at = wanted.start;
        let length = wanted.end.saturating_sub(at).min(into.len() as u64) as usize;
        let into = &mut into[..length];
        match &self.opened {
            _ if into.is_empty() => Ok(0),
            Opened::File(file) => file.read_at(wanted, last, into),
            Opened::Pipe { pipe, keep } => pipe.read_at(at, into, *keep),
            Opened::Part(whole, part) => {
                let within = |offset: u64| part.start.saturating_add(offset).min(part.end);
                whole.read(within(at)..within(wanted.end), last, into)
            }
        }
    }
}

/// Reads a file up to some offset. Readers of one file do not disturb each other.
pub struct Reader {
    handle: Handle,
    at: u64,
    end: u64,
    last: Block,
}

impl Read for Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.handle.read(self.at..self.end, &mut self.last, into)?;
        self.at += count as u64;
        Ok(count)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::Current(by) => self.at.checked_add_signed(by),
            SeekFrom::End(by) => self.handle.size()?.checked_add_signed(by),
        };
        self.at = at.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "it points before its own start"))?;
        Ok(self.at)
    }
}
