//! A copy of a compressed or piped archive that can be read from any offset.
//!
//! Without it, each member could be reached only by decompressing all those before it. The copy is on disk, in small
//! blocks that are compressed one by one, so it takes about as much room as the archive does.

use std::collections::HashMap;
use std::fmt;
use std::io;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;

use crate::data::{Error, Result};
use crate::store::backend::{Block, ReadAt};
use crate::store::spill::SpillFile;

const BLOCK_BYTES: u64 = 32 << 10;

/// A thread that finds a copy being made waits for it.
type Slot = Arc<Mutex<Weak<Unpacked>>>;

/// By the fingerprint of the archive.
static COPIES: LazyLock<Mutex<HashMap<u128, Slot>>> = LazyLock::new(Mutex::default);
/// All copies share one file, since there may be more archives than a process can keep open.
static FILE: Mutex<Weak<SpillFile>> = Mutex::new(Weak::new());

pub struct Unpacked {
    file: Arc<SpillFile>,
    /// Where each block starts in the file, and its length there.
    blocks: Vec<(u64, usize)>,
    size: u64,
    was_replaced: bool,
}

impl Unpacked {
    /// The copy that is in use, or else a new one.
    pub fn shared(archive: u128, make: impl FnOnce() -> Result<Self>) -> Result<Arc<Self>> {
        let slot = {
            let mut copies = COPIES.lock();
            copies.retain(|_, slot| Arc::strong_count(slot) > 1 || slot.lock().strong_count() > 0);
            copies.entry(archive).or_default().clone()
        };
        let mut known = slot.lock();
        let copy = known.upgrade().map_or_else(|| make().map(Arc::new), Ok)?;
        *known = Arc::downgrade(&copy);
        Ok(copy)
    }

    /// `read_block` appends the next bytes of the archive, as many as it is asked for until the end.
    pub fn make(mut read_block: impl FnMut(&mut Vec<u8>, u64) -> Result<()>, was_replaced: bool) -> Result<Self> {
        let failed = |cause: io::Error| Error::run(format!("cannot keep a copy of the archive: {cause}"));
        let mut compressor = zstd::bulk::Compressor::new(1).map_err(failed)?;
        let mut copy = Self { file: shared_file()?, blocks: Vec::new(), size: 0, was_replaced };
        let mut block = Vec::new();
        loop {
            read_block(&mut block, BLOCK_BYTES)?;
            if block.is_empty() {
                return Ok(copy);
            }
            let compressed = compressor.compress(&block).map_err(failed)?;
            copy.blocks.push((copy.file.append(&compressed)?, compressed.len()));
            copy.size += block.len() as u64;
            block.clear();
        }
    }
}

impl ReadAt for Unpacked {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, wanted: Range<u64>, block: &mut Block, into: &mut [u8]) -> io::Result<usize> {
        let at = wanted.start;
        if at >= self.size {
            return Ok(0);
        }
        if !block.range().contains(&at) {
            let number = at / BLOCK_BYTES;
            let (start, length) = self.blocks[number as usize];
            let mut compressed = vec![0; length];
            self.file.read(start, &mut compressed).map_err(io::Error::other)?;
            let bytes = zstd::bulk::decompress(&compressed, BLOCK_BYTES as usize)?;
            *block = Block::new(number * BLOCK_BYTES, bytes.into());
        }
        block.read_at(at, into)
    }

    fn was_replaced(&self) -> bool {
        self.was_replaced
    }
}

impl fmt::Debug for Unpacked {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Unpacked").field("size", &self.size).finish_non_exhaustive()
    }
}

fn shared_file() -> Result<Arc<SpillFile>> {
    let mut shared = FILE.lock();
    let file = shared.upgrade().map_or_else(|| SpillFile::create().map(Arc::new), Ok)?;
    *shared = Arc::downgrade(&file);
    Ok(file)
}
