//! Watching and stopping a run from another thread.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::data::Table;
use crate::steps::Cancel;

/// Gets each view as it would be if the input ended here, or `None` for one that cannot be given early.
pub type OnPartial = Box<dyn Fn(Vec<Option<Table>>) + Send + Sync>;

#[derive(Default)]
pub struct Control {
    pub cancel: Cancel,
    pub on_partial: Option<OnPartial>,
    /// How long a source is read before the first of those.
    pub partials_after: Duration,
    /// The address of a cluster's own page for the run, once it has one.
    pub page: OnceLock<String>,
    /// Work is counted in the source bytes that it stands for.
    done: Arc<AtomicU64>,
    total: Arc<AtomicU64>,
}

impl Control {
    pub fn cancelled_by(cancel: &Cancel) -> Self {
        Self { cancel: cancel.child(), ..Self::default() }
    }

    /// For a run within this one, such as one that its plan depends on. It shows its progress here, but not its results.
    pub fn for_earlier_run(&self) -> Self {
        Self { done: self.done.clone(), total: self.total.clone(), ..Self::cancelled_by(&self.cancel) }
    }

    /// From 0 to 1, or `None` before the run starts and while it reads a pipe.
    pub fn progress(&self) -> Option<f32> {
        let done = self.done.load(Ordering::Relaxed);
        let total = self.total.load(Ordering::Relaxed);
        (total > 0).then(|| (done as f32 / total as f32).min(1.0))
    }

    pub fn set_progress(&self, done: u64, total: u64) {
        self.done.store(done, Ordering::Relaxed);
        self.total.store(total, Ordering::Relaxed);
    }

    /// For work whose size is found out as it goes.
    pub(super) fn advance_by(&self, done: u64, added: u64) {
        self.total.fetch_add(added, Ordering::Relaxed);
        self.advance(done);
    }

    pub(super) fn advance(&self, work: u64) {
        self.done.fetch_add(work, Ordering::Relaxed);
    }
}
