//! Reading a file in ranges that are passed on as they arrive. One that breaks off goes on from where it was.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::sync::OnceLock;

use super::Body;
use super::reply::SHORT_REPLY;
use crate::data::{Error, Result};
use crate::store::backend::retry::{USUAL_ATTEMPTS, with_backoff};
use crate::store::backend::{Block, OpenRange, ReadAt};

/// Several readers look at the start, to find out what the file holds.
pub const FIRST_BLOCK: u64 = SHORT_REPLY;
/// A reader that may only be looking for a line's end is sent little, and one that reads on soon much at a time.
const SHORTEST_RANGE: u64 = 16 << 10;
const GROWTH: u64 = 16;
const LONGEST_RANGE: u64 = 64 << 20;

/// One version of a file.
pub trait Ranges: Send + Sync {
    /// The bytes of a range, which is never empty. It fails if they would be those of another version.
    fn open(&self, range: &Range<u64>) -> Result<Body>;

    /// Fails if the file was changed while a long range was arriving, where the store allows that.
    fn confirm(&self) -> Result<()> {
        Ok(())
    }
}

pub fn changed() -> Error {
    Error::run("it was replaced while it was being read").with_help("run again")
}

pub struct Streamed<R> {
    size: u64,
    ranges: R,
    first: OnceLock<Vec<u8>>,
}

impl<R: Ranges> Streamed<R> {
    pub fn new(size: u64, ranges: R) -> Self {
        Self { size, ranges, first: OnceLock::new() }
    }

    fn first(&self) -> Result<&[u8]> {
        if let Some(first) = self.first.get() {
            return Ok(first);
        }
        let mut first = vec![0; FIRST_BLOCK.min(self.size) as usize];
        let mut open = OpenRange::new(0..first.len() as u64);
        while !open.left.is_empty() {
            let filled = open.left.start as usize;
            self.read_on(&mut open, &mut first[filled..])?;
        }
        Ok(self.first.get_or_init(|| first))
    }

    fn read_on(&self, open: &mut OpenRange, into: &mut [u8]) -> Result<usize> {
        let most = (open.left.end - open.left.start).min(into.len() as u64) as usize;
        let attempt = || {
            let mut body = open.body.take().map_or_else(|| self.ranges.open(&open.left), Ok)?;
            Ok(match body.read(&mut into[..most]) {
                Ok(0) => Err(io::Error::from(ErrorKind::UnexpectedEof)),
                read => read.inspect(|_| open.body = Some(body)),
            })
        };
        let read = with_backoff(USUAL_ATTEMPTS, attempt, |read: &Result<_>| matches!(read, Ok(Err(_))))?;
        let count = read.map_err(|cause| Error::run(format!("the server keeps breaking off: {cause}")))?;
        open.left.start += count as u64;
        if open.left.is_empty() && open.length > SHORT_REPLY {
            open.body = None;
            self.ranges.confirm()?;
        }
        Ok(count)
    }
}

impl<R: Ranges> ReadAt for Streamed<R> {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, wanted: Range<u64>, block: &mut Block, into: &mut [u8]) -> io::Result<usize> {
        let at = wanted.start;
        let end = wanted.end.min(self.size);
        if at >= end {
            return Ok(0);
        }
        if at < FIRST_BLOCK {
            return (&self.first().map_err(io::Error::other)?[at as usize..]).read(into);
        }
        let open = match block.open.take().filter(|open| open.left.start == at) {
            Some(open) if !open.left.is_empty() => open,
            finished => {
                let read_so_far = finished.map_or(if at == FIRST_BLOCK { at } else { 0 }, |range| range.length);
                // A reader that names an end of its own means to get there.
                let length = if end < self.size { end - at } else { read_so_far * GROWTH };
                OpenRange::new(at..end.min(at + length.clamp(SHORTEST_RANGE, LONGEST_RANGE)))
            }
        };
        self.read_on(block.open.insert(open), into).map_err(io::Error::other)
    }
}
