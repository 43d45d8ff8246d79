//! A progress bar on a terminal, for runs that are long enough to need one.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::engine::Control;

const TICK: Duration = Duration::from_millis(200);
const STEPS: u64 = 1000;

static BAR: LazyLock<Mutex<ProgressBar>> = LazyLock::new(|| Mutex::new(ProgressBar::hidden()));

fn bar() -> ProgressBar {
    BAR.lock().expect("no panic happens under this lock").clone()
}

pub fn shown_while<T>(control: &Control, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let style =
        ProgressStyle::with_template("{spinner} {wide_bar} {percent:>3}% {elapsed}").expect("the template is sound");
    *BAR.lock().expect("no panic happens under this lock") = ProgressBar::new(STEPS).with_style(style);
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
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
    std::mem::replace(&mut *BAR.lock().expect("no panic happens under this lock"), ProgressBar::hidden())
        .finish_and_clear();
}
