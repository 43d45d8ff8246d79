//! Looking at many files at once, with progress.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::data::Result;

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
        let next = AtomicUsize::new(0);
        let take_turns = || {
            let mut done = Vec::new();
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && let Some(item) = items.get(index)
            {
                let result = work(item).and_then(|result| (self.progress)(FILE_WORK, 0).map(|()| result));
                if result.is_err() {
                    next.store(items.len(), Ordering::Relaxed);
                }
                done.push((index, result));
            }
            done
        };
        let mut results = std::thread::scope(|scope| {
            let others: Vec<_> = (1..self.threads.min(items.len())).map(|_| scope.spawn(take_turns)).collect();
            let mut results = take_turns();
            for other in others {
                results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            results
        });
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
