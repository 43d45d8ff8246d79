//! Lets tasks that run side by side deliver their results one after another.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::data::Result;
use crate::steps::Cancel;

#[derive(Default)]
pub(super) struct Turns {
    current: Mutex<usize>,
    changed: Condvar,
}

impl Turns {
    /// How often a waiting task looks whether the run was cancelled.
    const PATIENCE: Duration = Duration::from_millis(20);

    pub fn is_up(&self, ticket: usize) -> bool {
        *self.current.lock() == ticket
    }

    pub fn wait_for(&self, ticket: usize, cancel: &Cancel) -> Result<()> {
        let mut current = self.current.lock();
        while *current != ticket {
            cancel.check()?;
            self.changed.wait_for(&mut current, Self::PATIENCE);
        }
        Ok(())
    }

    pub fn pass(&self) {
        *self.current.lock() += 1;
        self.changed.notify_all();
    }
}
