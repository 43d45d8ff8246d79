//! Where a result's rows go.

use std::fmt::Debug;
use std::sync::Arc;

use crate::data::{Batch, Result, Table};

/// Takes one result's batches, in order. Dropped before `commit`, it leaves everything as it was.
pub trait Sink: Send {
    fn write(&mut self, batch: &Batch) -> Result<()>;

    /// Itself, if each row becomes a line whatever the others are. Tasks then encode their rows side by side.
    fn as_lines(&mut self) -> Option<&mut dyn LineSink> {
        None
    }

    /// Does all that may still fail for lack of space. Every sink of a run finishes before any commits.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }

    /// Makes the result visible.
    fn commit(&mut self) -> Result<()> {
        Ok(())
    }
}

pub trait LineSink {
    fn encoder(&self) -> Arc<dyn LineEncoder>;

    /// As `Sink::write`, for what the encoder made of a batch.
    fn write_lines(&mut self, lines: &[u8]) -> Result<()>;
}

pub trait LineEncoder: Send + Sync {
    fn lines(&self, batch: &Batch) -> Vec<u8>;
}

/// A sink cell's target. Nothing is touched until it is opened.
pub trait Destination: Debug + Send + Sync {
    /// What messages call it, such as its path.
    fn name(&self) -> String;

    fn open(&self) -> Result<Box<dyn Sink>>;

    /// What to say of each run that writes to it.
    fn warnings(&self) -> &[String] {
        &[]
    }

    /// Whether opening it decides which lines are read, which other processes would not know.
    fn keeps_ledger(&self) -> bool {
        false
    }
}

impl Sink for Table {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.push(batch);
        Ok(())
    }
}
