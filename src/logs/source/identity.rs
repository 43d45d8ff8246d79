//! A split is known by its content: a hash of its decoded records, whatever file they are in and however it is stored.

use std::hash::Hash;

use parking_lot::Mutex;

use super::digest::{Chunk, Digest};
use super::split::Part;
use super::{Source, Split};
use crate::logs::framing::{Block, Blocks};
use crate::store::input::{Content, Stamp};

impl Split {
    /// Whether its bytes are still in the file, so that hashing them ahead of the scan means reading them twice.
    pub fn is_read_by_task(&self) -> bool {
        matches!(self.part, Part::Range { .. })
    }

    /// The size of its text, if it has any.
    pub fn decoded_bytes(&self) -> u64 {
        match &self.part {
            Part::Range { range, .. } => range.end - range.start,
            Part::Blocks { blocks, .. } => blocks.iter().map(|block| block.bytes.len() as u64).sum(),
            Part::RowGroup { .. } | Part::TokenRange { .. } => 0,
        }
    }

    /// `None` if the file, which had `stamp`, changed under it.
    pub fn chunk(&self, stamp: &Stamp) -> Option<Chunk> {
        let chunk = match &self.part {
            Part::Range { handle, range, stack } => {
                let mut blocks = Blocks::new(handle.range(range.clone()), stack.framing(), range.start);
                let mut digest = Digest::new(stack, range.start);
                while let Some(block) = blocks.next(u64::MAX).ok()? {
                    digest.add(&block);
                }
                Some(digest.chunk()).filter(|chunk| chunk.end == range.end)?
            }
            Part::Blocks { blocks, stack } => {
                let mut digest = Digest::new(stack, blocks.first().map_or(0, |block| block.offset));
                blocks.iter().for_each(|block| digest.add(block));
                let chunk = digest.chunk();
                Chunk { is_closed: chunk.is_closed && !blocks.is_empty(), ..chunk }
            }
            Part::TokenRange { .. } => return None,
            // Hashing it would read the columns that no question needs.
            Part::RowGroup { group, rows, .. } => Chunk {
                end: rows.end as u64,
                hash: u128::from(stamp.version()?) << 64 | *group as u128,
                is_closed: true,
            },
        };
        (!self.was_replaced).then_some(chunk)
    }

    /// Has a scan hash the bytes that it reads, while they are in the processor's cache.
    pub fn hashed_while_scanned(self) -> Self {
        let Part::Range { range, stack, .. } = &self.part else { return self };
        Self { digest: Some(Box::new(Mutex::new(Digest::new(stack, range.start)))), ..self }
    }

    pub(super) fn note_scanned(&self, block: &Block) {
        self.digest.iter().for_each(|digest| digest.lock().add(block));
    }

    /// What a scan read, unless the file was truncated or replaced under it.
    pub fn scanned_chunk(&self) -> Option<Chunk> {
        let Part::Range { range, .. } = &self.part else { return None };
        let chunk = self.digest.as_ref()?.lock().chunk();
        (chunk.end == range.end && !self.was_replaced).then_some(chunk)
    }
}

impl Source {
    pub fn content(&self, file: usize) -> &Content {
        &self.files[file].probe.content
    }

    pub fn is_text(&self, file: usize) -> bool {
        self.files[file].probe.layout.is_some()
    }

    /// All that a scan takes from a file besides the content of its splits.
    pub fn context(&self, file: usize, with_position: bool) -> impl Hash {
        let number = self.files[file].number;
        let probe = &self.files[file].probe;
        let layout = postcard::to_stdvec(&probe.layout).expect("a layout is plain data");
        let warnings = (&probe.warnings, probe.unlisted_keys_warning(), self.to_read(file).warning);
        (layout, &probe.partitions, warnings, self.cut_off_warning(file), with_position.then_some(number))
    }
}
