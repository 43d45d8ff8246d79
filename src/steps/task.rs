//! What a step may use while it runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::ShuffleStore;
use crate::data::{Batch, Error, Result, Tally};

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
}

pub struct Task<'a> {
    pub tally: &'a mut Tally,
    /// The bytes that one step may hold before it spills.
    pub memory: usize,
    pub store: &'a ShuffleStore,
    pub cancel: &'a Cancel,
    /// The file that its rows come from, once it has read them all.
    pub file: Option<&'a str>,
}

/// The rest of a stage, as one step sees it.
pub trait Downstream<'a> {
    fn emit(&mut self, batch: Batch) -> Result<()>;

    fn task(&mut self) -> &mut Task<'a>;
}
