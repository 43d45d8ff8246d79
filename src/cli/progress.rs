//! A progress bar on a terminal, for runs that are long enough to need one.

use std::io::IsTerminal;
use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use super::messages;
use crate::engine::Control;

const TICK: Duration = Duration::from_millis(200);
const STEPS: u64 = 1000;

static BAR: LazyLock<Mutex<ProgressBar>> = LazyLock::new(|| Mutex::new(ProgressBar::hidden()));

fn bar() -> ProgressBar {
    BAR.lock().clone()
}

/// It also says where a cluster's page for the run is.
pub fn shown_while<T>(control: &Control, work: impl FnOnce() -> T) -> T {
    if std::io::stderr().is_terminal() {
        let style = ProgressStyle::with_template("{spinner} {wide_bar} {percent:>3}% {elapsed}");
        let bar = ProgressBar::new(STEPS).with_style(style.expect("the template is sound"));
        *BAR.lock() = bar;
    }
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut told = None;
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                if let Some(page) = control.page.get().filter(|page| told.replace(*page).is_none()) {
                    bar().suspend(|| messages::note(&format!("Spark's page for this run is at {page}")));
                }
                bar().set_position((control.progress().unwrap_or(0.0) * STEPS as f32) as u64);
            }
        });
        let result = work();
        drop(running);
        clear();
        result
    })
}

/// Takes the bar away for good, before something else is written to the terminal.
pub fn clear() {
    std::mem::replace(&mut *BAR.lock(), ProgressBar::hidden()).finish_and_clear();
}
