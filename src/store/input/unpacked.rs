//! A copy of a compressed or piped archive that can be read from any offset.
//!
//! Without it, each member could be reached only by decompressing all those before it. The copy is on disk, in small
//! blocks that are compressed one by one, so it takes about as much room as the archive does.

use std::collections::HashMap;
use std::fmt;
use std::io::{self, Read};
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;

use super::Content;
use super::content::Progress;
use crate::data::Result;
use crate::store::spill::SpillFile;

const BLOCK_BYTES: u64 = 32 << 10;

/// A thread that finds a copy being made waits for it.
type Slot = Arc<Mutex<Weak<Unpacked>>>;

static COPIES: LazyLock<Mutex<HashMap<Content, Slot>>> = LazyLock::new(Mutex::default);
/// All copies share one file, since there may be more archives than a process can keep open.
static FILE: Mutex<Weak<SpillFile>> = Mutex::new(Weak::new());

pub struct Unpacked {
    file: Arc<SpillFile>,
    /// Where each block starts in the file, and its length there.
    blocks: Vec<(u64, usize)>,
    pub size: u64,
    pub was_replaced: bool,
}

/// The block that a reader is in.
#[derive(Default)]
pub struct Block {
    number: Option<usize>,
    bytes: Vec<u8>,
}

impl Unpacked {
    /// The copy that is in use, or else a new one.
    pub fn of(content: &Content, progress: Progress) -> Result<Arc<Self>> {
        let slot = {
            let mut copies = COPIES.lock();
            copies.retain(|_, slot| Arc::strong_count(slot) > 1 || slot.lock().strong_count() > 0);
            copies.entry(content.clone()).or_default().clone()
        };
        let mut known = slot.lock();
        let copy = known.upgrade().map_or_else(|| Self::make(content, progress).map(Arc::new), Ok)?;
        *known = Arc::downgrade(&copy);
        Ok(copy)
    }

    fn make(content: &Content, progress: Progress) -> Result<Self> {
        let failed = |error| content.failure(&error);
        let handle = content.file.open()?.for_last_pass();
        let mut stream = content.open(&handle)?;
        let mut compressor = zstd::bulk::Compressor::new(1).map_err(failed)?;
        let mut copy = Self { file: shared_file()?, blocks: Vec::new(), size: 0, was_replaced: handle.replaced };
        let mut block = Vec::new();
        while stream.by_ref().take(BLOCK_BYTES).read_to_end(&mut block).map_err(failed)? > 0 {
            progress(stream.consumed.swap(0, Ordering::Relaxed))?;
            let compressed = compressor.compress(&block).map_err(failed)?;
            copy.blocks.push((copy.file.append(&compressed)?, compressed.len()));
            copy.size += block.len() as u64;
            block.clear();
        }
        Ok(copy)
    }

    pub fn read(&self, at: u64, block: &mut Block, into: &mut [u8]) -> io::Result<usize> {
        if at >= self.size {
            return Ok(0);
        }
        let number = (at / BLOCK_BYTES) as usize;
        if block.number != Some(number) {
            let (start, length) = self.blocks[number];
            let mut compressed = vec![0; length];
            self.file.read(start, &mut compressed).map_err(io::Error::other)?;
            *block = Block { number: Some(number), bytes: zstd::bulk::decompress(&compressed, BLOCK_BYTES as usize)? };
        }
        (&block.bytes[(at % BLOCK_BYTES) as usize..]).read(into)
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
