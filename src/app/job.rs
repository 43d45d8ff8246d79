//! Work on another thread, whose result a later frame picks up.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::data::{Error, Result};
use crate::platform;
use crate::steps::Cancel;

/// Dropping a job cancels it.
pub struct Job<T> {
    result: Receiver<Result<T>>,
    cancel: Cancel,
}

impl<T: Send + 'static> Job<T> {
    /// The window is repainted when `work` ends. A panic in it becomes an error.
    pub fn spawn(ctx: &egui::Context, work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static) -> Self {
        Self::repainting_after(Duration::ZERO, ctx, work)
    }

    /// For a job whose result is taken in before anything is drawn. egui paints twice unless there is a delay.
    pub fn spawn_for_one_frame(ctx: &egui::Context, work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static) -> Self {
        Self::repainting_after(Duration::from_nanos(1), ctx, work)
    }

    fn repainting_after(
        delay: Duration,
        ctx: &egui::Context,
        work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
    ) -> Self {
        let (sender, result) = channel();
        let cancel = Cancel::default();
        let ctx = ctx.clone();
        let switch = cancel.clone();
        std::thread::spawn(move || {
            platform::lower_thread_priority();
            if sender.send(catching_panics(|| work(&switch))).is_ok() {
                ctx.request_repaint_after(delay);
            }
        });
        Self { result, cancel }
    }

    /// Empties the slot and gives the result, if the job in it has ended.
    pub fn finished(slot: &mut Option<Self>) -> Option<Result<T>> {
        let result = slot.as_ref()?.result.try_recv().ok()?;
        *slot = None;
        Some(result)
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

pub fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let panicked = |_| Err(Error::run("Felucca hit a fault of its own").with_help("please report it"));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked)
}
