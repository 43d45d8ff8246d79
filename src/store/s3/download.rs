//! Reading an object by ranges, each of which is retried alone.

use std::io;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::Object;
use super::client::{Client, Request, not_s3};
use crate::data::Result;

/// A reader that only peeks fetches little, and one that reads on soon fetches much at a time.
const FIRST_BLOCK: u64 = 256 << 10;
const GROWTH: u64 = 8;
const LARGEST_BLOCK: u64 = 8 << 20;

/// What one reader fetched last.
#[derive(Clone, Default)]
pub struct Block {
    start: u64,
    bytes: Arc<Vec<u8>>,
}

impl Block {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

pub struct Download {
    pub object: Object,
    client: Client,
    /// Several readers look at the start, to find out what the object holds.
    first: OnceLock<Block>,
}

impl Download {
    pub fn new(object: &Object) -> Result<Self> {
        Ok(Self { client: Client::new(&object.address.bucket)?, object: object.clone(), first: OnceLock::new() })
    }

    /// Reads from the start of `wanted`, which is all that this reader may come to need.
    pub fn read(&self, wanted: Range<u64>, block: &mut Block, into: &mut [u8]) -> io::Result<usize> {
        let (at, end) = (wanted.start, wanted.end.min(self.object.size));
        if at >= end {
            return Ok(0);
        }
        if !(block.start..block.end()).contains(&at) {
            let length = if at == block.end() { block.bytes.len() as u64 * GROWTH } else { 0 };
            *block =
                self.block(at..end.min(at + length.clamp(FIRST_BLOCK, LARGEST_BLOCK))).map_err(io::Error::other)?;
        }
        io::Read::read(&mut &block.bytes[(at - block.start) as usize..], into)
    }

    fn block(&self, range: Range<u64>) -> Result<Block> {
        if range.start >= FIRST_BLOCK {
            return self.fetch(range);
        }
        let first = self.first.get().cloned().map_or_else(|| self.fetch(0..FIRST_BLOCK.min(self.object.size)), Ok)?;
        Ok(self.first.get_or_init(|| first).clone())
    }

    fn fetch(&self, Range { start, end }: Range<u64>) -> Result<Block> {
        let Object { address, etag, .. } = &self.object;
        let reply = self.client.send(&|bucket, keys| {
            let mut request = Request::of(&bucket.get_object(keys, &address.key));
            request.headers.push(("range", format!("bytes={start}-{}", end - 1)));
            request.headers.extend((!etag.is_empty()).then(|| ("if-match", etag.clone())));
            request
        })?;
        let bytes = reply.0.into_body();
        if bytes.len() as u64 == end - start { Ok(Block { start, bytes: bytes.into() }) } else { Err(not_s3()) }
    }
}
