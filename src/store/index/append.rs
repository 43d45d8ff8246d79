//! Adding one run's rows to an index: a new file in each partition that has any.

use super::IndexWriter;
use super::staging::Staged;
use crate::data::{Batch, Error, Result};
use crate::store::appendable::{AppendableStore, StoredLedger, Update, difference};
use crate::store::export::Export;
use crate::store::{Destination, Sink};

#[derive(Debug)]
pub struct Append {
    pub export: Export,
    /// As typed. Every file must be under the same folders.
    pub partition_by: Vec<String>,
    pub made_by: Vec<String>,
}

impl Append {
    /// An index may change as its logs do, but whoever changed a filter may expect old lines to pass it.
    pub fn change_warning(&self, earlier: &[String]) -> Option<String> {
        let change = difference("it", earlier, &self.made_by).filter(|_| !earlier.is_empty())?;
        let name = self.name();
        Some(format!(
            "what fills {name} has changed: {change}. This holds for new lines only; for all, name a new folder"
        ))
    }
}

impl AppendableStore for Append {
    fn name(&self) -> String {
        self.export.name()
    }

    fn begin(&self) -> Result<(Box<dyn Update>, Option<StoredLedger>)> {
        let mut writer = IndexWriter::open(&self.export.path)?;
        let state = &mut writer.state;
        if state.commits > 0 && state.partition_by != self.partition_by {
            let error =
                Error::usage(format!("the index {} has `partition_by = {:?}`", self.name(), state.partition_by));
            return Err(error.with_help("change it back, or name a new folder").in_setting("partition_by"));
        }
        state.partition_by.clone_from(&self.partition_by);
        state.made_by.clone_from(&self.made_by);
        let ledger = state.ledger.take();
        let staged = Staged::default();
        let files = self.export.sink(staged.draft(&writer.index, format!("part-{}", writer.next_number())));
        Ok((Box::new(Appending { files, has_rows: false, staged, writer }), ledger))
    }
}

struct Appending {
    files: Box<dyn Sink>,
    has_rows: bool,
    staged: Staged,
    writer: IndexWriter,
}

impl Update for Appending {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.has_rows = true;
        self.files.write(batch)
    }

    fn finish(&mut self, ledger: StoredLedger) -> Result<()> {
        self.writer.state.ledger = Some(ledger);
        if self.has_rows { self.files.finish() } else { Ok(()) }
    }

    fn commit(&mut self) -> Result<()> {
        self.writer.commit(self.staged.names(), Vec::new())
    }
}
