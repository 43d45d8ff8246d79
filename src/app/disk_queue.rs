//! Work on files, done in order on a thread of its own, so that a slow disk never holds up a frame.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use super::job::catching_panics;
use crate::data::Result;

type Work<T> = Box<dyn FnOnce() -> Result<T> + Send>;

/// Unlike a `Job`, its work is never cancelled: dropping it waits for all that was queued.
pub struct DiskQueue<T> {
    worker: Option<(Sender<Work<T>>, JoinHandle<()>)>,
    results: Receiver<Result<T>>,
    pending: usize,
}

impl<T: Send + 'static> DiskQueue<T> {
    pub fn start(ctx: &egui::Context) -> Self {
        let (sender, queue) = channel::<Work<T>>();
        let (finished, results) = channel();
        let ctx = ctx.clone();
        let thread = std::thread::spawn(move || {
            for work in queue {
                _ = finished.send(catching_panics(work));
                ctx.request_repaint();
            }
        });
        Self { worker: Some((sender, thread)), results, pending: 0 }
    }

    pub fn push(&mut self, work: impl FnOnce() -> Result<T> + Send + 'static) {
        if self.worker.as_ref().is_some_and(|(sender, _)| sender.send(Box::new(work)).is_ok()) {
            self.pending += 1;
        }
    }

    pub fn next_finished(&mut self) -> Option<Result<T>> {
        self.results.try_recv().ok().inspect(|_| self.pending -= 1)
    }

    pub fn is_busy(&self) -> bool {
        self.pending > 0
    }
}

impl<T> Drop for DiskQueue<T> {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.worker.take() {
            drop(sender);
            _ = thread.join();
        }
    }
}
