//! What a step may use while it runs.

use super::ShuffleStore;
use crate::data::{Batch, Cancel, Result, Tally};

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
