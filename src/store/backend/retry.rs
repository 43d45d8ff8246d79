//! Trying a request again after throttling or a broken connection, with pauses that double, and giving one up.

use std::time::Duration;

use crate::data::Cancel;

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

/// How often a wait for a server looks up from it.
pub const POLL: Duration = Duration::from_millis(200);

/// Whether to stop waiting for a server that has been silent so long. One that answers is waited for even by a run
/// that is cancelled, which can then still remove its drafts.
pub fn gives_up(silence: Duration) -> bool {
    silence > Duration::from_secs(2) && Cancel::current().check().is_err()
}
