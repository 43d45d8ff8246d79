//! A store as a destination: opening it limits its sources to their new lines, and it commits its ledger with them.

use std::sync::Arc;

use super::{Admitted, Ledger, Rewritten};
use crate::data::{Batch, Error, Result};
use crate::logs::Source;
use crate::store::{AppendableStore, Destination, Sink, Update};

#[derive(Debug)]
pub struct EachLineOnce {
    pub store: Box<dyn AppendableStore>,
    /// No other output may read these.
    pub sources: Vec<Arc<Source>>,
    pub warnings: Vec<String>,
}

impl Destination for EachLineOnce {
    fn name(&self) -> String {
        self.store.name()
    }

    fn open(&self) -> Result<Box<dyn Sink>> {
        let (update, stored) = self.store.begin()?;
        let damaged = |cause| Error::file("read the ledger of", self.name(), cause);
        let mut ledger: Ledger = stored.map(serde_json::from_value).transpose().map_err(damaged)?.unwrap_or_default();
        let admitted = ledger.admit(&self.sources, Rewritten::Refuse)?;
        Ok(Box::new(NewLines { update, ledger, admitted }))
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn keeps_ledger(&self) -> bool {
        true
    }
}

struct NewLines {
    update: Box<dyn Update>,
    ledger: Ledger,
    admitted: Admitted,
}

impl Sink for NewLines {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.update.write(batch)
    }

    fn finish(&mut self) -> Result<()> {
        self.admitted.confirm()?;
        self.update.finish(serde_json::to_value(&self.ledger).expect("a ledger is plain data"))
    }

    fn commit(&mut self) -> Result<()> {
        self.update.commit()
    }
}
