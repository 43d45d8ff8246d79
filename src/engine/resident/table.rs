//! The records that are in memory, and the files that they stand for.

use std::collections::HashMap;

use crate::data::{Packed, Result, Tally, fingerprint};
use crate::engine::source_columns::Key;
use crate::logs::Source;
use crate::store::input::{Change, Stamp};

pub struct ResidentTable {
    pub files: Files,
    pub rows: usize,
    /// The columns that the records are sorted by.
    pub user: Key,
    pub time: Option<Key>,
    pub columns: HashMap<Key, Packed>,
    pub positions: Option<Packed>,
    /// Where each batch ends, and whether a user's records end there too.
    pub batch_ends: Vec<(usize, bool)>,
    /// What scanning the files noticed.
    pub tally: Tally,
    /// What computing each column for every record did, also for those that are not kept.
    pub warnings: HashMap<Key, Tally>,
}

/// What a source's files were when they were read.
pub struct Files {
    reading: u128,
    stamps: Vec<Stamp>,
}

impl Files {
    /// `None` if a change to them might not show.
    pub fn of(source: &Source) -> Result<Option<Self>> {
        let stamps =
            (0..source.file_count()).map(|file| Stamp::of(source.content(file))).collect::<Result<Vec<_>>>()?;
        let are_settled = stamps.iter().all(|stamp| stamp.version().is_some());
        Ok(reading(source).filter(|_| are_settled).map(|reading| Self { reading, stamps }))
    }

    pub fn are_those_of(&self, source: &Source) -> bool {
        let is_unchanged = |(file, stamp): (usize, &Stamp)| stamp.change(source.content(file)) == Ok(Change::None);
        reading(source) == Some(self.reading) && self.stamps.iter().enumerate().all(is_unchanged)
    }

    pub fn fingerprint(&self) -> u128 {
        fingerprint((self.reading, Vec::from_iter(self.stamps.iter().map(Stamp::version))))
    }
}

/// All that a scan depends on besides the files' content. `None` if it reads only a part of them.
fn reading(source: &Source) -> Option<u128> {
    let files = 0..source.file_count();
    let context = |file| (source.file_name(file), source.context(file, true));
    let is_whole = files.clone().all(|file| source.to_read(file).bytes == (0..u64::MAX));
    is_whole.then(|| fingerprint((source, Vec::from_iter(files.map(context)))))
}
