//! Stopping a run.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Error, Result};

thread_local! {
    static CURRENT: RefCell<Cancel> = RefCell::default();
}

/// A switch that stops a run at its next batch.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    own: Arc<AtomicBool>,
    parent: Option<Arc<Cancel>>,
}

impl Cancel {
    /// A switch that this one throws too, but not the other way round.
    pub fn child(&self) -> Self {
        Self { own: Arc::default(), parent: Some(Arc::new(self.clone())) }
    }

    pub fn cancel(&self) {
        self.own.store(true, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.own.load(Ordering::Relaxed) {
            return Err(Error::cancelled());
        }
        self.parent.as_ref().map_or(Ok(()), |parent| parent.check())
    }

    /// Makes it this thread's `current` switch, until the guard is dropped.
    pub fn enter(&self) -> impl Drop + use<> {
        struct Restore(Cancel);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.clone());
            }
        }
        Restore(CURRENT.replace(self.clone()))
    }

    /// That of the run that this thread works for. It lets a store stop waiting for a server.
    pub fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }
}
