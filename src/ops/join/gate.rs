//! The step that lets rows into one of the two ways of an adaptive join.

use crate::data::{Batch, Name, Result};
use crate::steps::{Downstream, Transform, Worker};

/// Passes on all rows or none.
#[derive(Debug, Hash)]
pub struct Gate {
    pub is_open: bool,
}

impl Transform for Gate {
    fn reads(&self) -> Vec<Name> {
        Vec::new()
    }

    fn makes(&self) -> Vec<Name> {
        Vec::new()
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(self)
    }
}

impl Worker for &Gate {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        if self.is_open { out.emit(batch) } else { Ok(()) }
    }
}
