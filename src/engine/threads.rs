//! The threads that a run may keep busy, which its stages share.

use parking_lot::{Condvar, Mutex};

pub(super) struct ThreadBudget {
    counts: Mutex<Counts>,
    changed: Condvar,
}

struct Counts {
    free: usize,
    /// Threads of stages that have started.
    waiting: usize,
}

/// Lets one thread work, until it is dropped.
pub(super) struct Permit<'a> {
    pub budget: &'a ThreadBudget,
}

impl ThreadBudget {
    pub fn new(threads: usize) -> Self {
        Self { counts: Mutex::new(Counts { free: threads.max(1), waiting: 0 }), changed: Condvar::new() }
    }

    pub fn take(&self) -> Permit<'_> {
        let mut counts = self.counts.lock();
        counts.waiting += 1;
        self.changed.wait_while(&mut counts, |counts| counts.free == 0);
        counts.waiting -= 1;
        counts.free -= 1;
        Permit { budget: self }
    }

    /// Waits for a thread that no running stage has a use for.
    pub fn take_spare(&self) -> Permit<'_> {
        let mut counts = self.counts.lock();
        self.changed.wait_while(&mut counts, |counts| counts.free <= counts.waiting);
        counts.free -= 1;
        Permit { budget: self }
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.budget.counts.lock().free += 1;
        self.budget.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn no_more_threads_work_than_the_budget_allows() {
        let budget = ThreadBudget::new(3);
        let working = AtomicUsize::new(0);
        let work = |is_spare: bool| {
            for _ in 0..200 {
                let _permit = if is_spare { budget.take_spare() } else { budget.take() };
                assert!(working.fetch_add(1, Ordering::SeqCst) < 3);
                std::thread::yield_now();
                working.fetch_sub(1, Ordering::SeqCst);
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|number| _ = scope.spawn(move || work(number == 0))));
    }
}
