//! Waiting for an asynchronous client on one of the engine's threads.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

use crate::data::{Cancel, Result};

/// Its threads keep connections alive between the waits.
pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(2).enable_all().build().expect("two threads can be started")
});

/// Gives up if the thread's run is cancelled.
pub fn wait_for<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    const PATIENCE: Duration = Duration::from_millis(50);
    let cancel = Cancel::current();
    cancel.check()?;
    RUNTIME.block_on(async {
        let mut work = Box::pin(work);
        loop {
            match tokio::time::timeout(PATIENCE, &mut work).await {
                Ok(result) => return result,
                Err(_) => cancel.check()?,
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Error;

    #[test]
    fn cancelling_ends_a_wait() {
        let cancel = Cancel::default();
        let entered = cancel.enter();
        let endless = async {
            cancel.cancel();
            std::future::pending::<Result<()>>().await
        };
        assert_eq!(wait_for(endless), Err(Error::cancelled()));
        drop(entered);
        assert_eq!(wait_for(async { Ok(1) }), Ok(1));
    }
}
