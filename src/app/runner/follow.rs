//! The Follow switch: whenever a file changes and the window is at rest, every result is made again.

use super::{PROGRESS_TICK, Runner};
use crate::app::job::Job;

impl Runner {
    pub fn is_following(&self) -> bool {
        self.untrusted.options.follow
    }

    /// Refresh afterwards, so that the files that the notebook reads now are the ones that are watched.
    pub fn toggle_following(&mut self) {
        self.untrusted.options.follow ^= true;
        self.untrusted.catalog.watch.clear();
        self.watching = None;
    }

    /// Whether it is time to refresh. A change waits for the runs in hand, or a busy log would let none finish.
    pub fn files_have_changed(&mut self, ctx: &egui::Context) -> bool {
        if !self.is_following() || self.is_paused {
            return false;
        }
        if self.is_busy() {
            ctx.request_repaint_after(PROGRESS_TICK);
            return false;
        }
        if Job::finished(&mut self.watching).is_some() {
            return true;
        }
        let engine = &self.untrusted;
        self.watching.get_or_insert_with(|| {
            let engine = engine.clone();
            Job::spawn(ctx, move |cancel| engine.wait_for_change(cancel))
        });
        false
    }
}
