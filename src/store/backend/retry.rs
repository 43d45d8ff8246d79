//! Trying a request again after throttling or a broken connection, with pauses that double.

use std::time::Duration;

pub const USUAL_ATTEMPTS: u32 = 5;

/// The first outcome that is final, or else the last. `may_pass` says whether trying again could change an outcome.
pub fn with_backoff<T>(attempts: u32, mut attempt: impl FnMut() -> T, may_pass: impl Fn(&T) -> bool) -> T {
    let mut made = 0;
    loop {
        let outcome = attempt();
        made += 1;
        if made >= attempts || !may_pass(&outcome) {
            return outcome;
        }
        tracing::debug!(attempts = made, "a request failed, and is tried again");
        std::thread::sleep(Duration::from_millis(fastrand::u64(50..100) << made.min(6)));
    }
}
