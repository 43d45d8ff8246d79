//! Which entries stand for a file's content, so that a file that did not change, or only grew, need not be read.

use serde::{Deserialize, Serialize};

use super::folder::{Folder, Key};
use crate::logs::Chunk;
use crate::store::input::{Change, Stamp};

/// Each append leaves a small piece. Past this many, they are read again as one.
const MOST_SMALL_PIECES: usize = 64;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub stamp: Stamp,
    /// From the start of the file, with no gap.
    pub pieces: Vec<Piece>,
    /// Whether they reach its end.
    pub is_complete: bool,
}

/// A split that was scanned.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub chunk: Chunk,
    pub stored_bytes: u64,
}

impl Manifest {
    pub fn load(folder: &Folder, key: Key) -> Option<Self> {
        postcard::from_bytes(&folder.read(key)?.take()?).ok()
    }

    pub fn save(&self, folder: &Folder, key: Key) {
        if let Ok(bytes) = postcard::to_stdvec(self) {
            folder.write(key, bytes.len() as u64, |frames| frames.put(&bytes));
        }
    }

    /// Keeps what still holds after `change`, for a run that reads up to the offset `end`.
    pub fn keep_valid(&mut self, change: Change, end: u64, split_bytes: u64) {
        let known = self.pieces.len();
        self.pieces.retain(|piece| change != Change::Unknown && piece.chunk.end <= end);
        self.is_complete &= change == Change::None && self.pieces.len() == known;
        if self.is_complete {
            return;
        }
        self.pieces.truncate(self.pieces.iter().take_while(|piece| piece.chunk.is_closed).count());
        // A split that has filled up is read as one too, as it will be once the file is compressed.
        let split = self.pieces.last().map_or(0, |last| last.chunk.end / split_bytes);
        let before = self.pieces.partition_point(|piece| piece.chunk.end / split_bytes < split);
        let full = before + usize::from(split > 0);
        if end / split_bytes > split || self.pieces.len() - full > MOST_SMALL_PIECES {
            self.pieces.truncate(full);
        }
    }
}
