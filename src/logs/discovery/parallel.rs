//! Looking at many files at once, with progress.

use crate::data::{Result, map_in_parallel};

/// The bytes that looking at one file counts as, for progress.
const FILE_WORK: u64 = 4 << 10;

/// What every search of the data runs under.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub threads: usize,
    /// Gets the bytes newly read, and those newly known to be left. Its error stops the search.
    pub progress: &'a (dyn Fn(u64, u64) -> Result<()> + Sync),
}

impl Search<'_> {
    /// Works on the items in parallel. Gives the results in order, or the first error in that order.
    pub(super) fn each<T: Sync, U: Send>(&self, items: &[T], work: impl Fn(&T) -> Result<U> + Sync) -> Result<Vec<U>> {
        (self.progress)(0, FILE_WORK * items.len() as u64)?;
        map_in_parallel(self.threads, items, |item| {
            work(item).and_then(|result| (self.progress)(FILE_WORK, 0).map(|()| result))
        })
    }
}
