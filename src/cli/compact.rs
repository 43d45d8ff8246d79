//! `felucca compact`.

use std::path::PathBuf;

use super::{messages, session};
use crate::data::{Error, Result};
use crate::store::index::Index;
use crate::store::rollup::RollupFolder;

/// Merge an index's small files, beside its readers, or shrink a rollup that nothing has open
#[derive(clap::Args)]
pub struct Compact {
    /// What a `write` cell with `append`, or a `rollup` cell, made
    folder: PathBuf,
}

impl Compact {
    pub fn run(self) -> Result<()> {
        let rollup = RollupFolder(self.folder.clone());
        let name = self.folder.display();
        if rollup.exists() {
            return rollup.compact().map(|()| messages::note(&format!("compacted {name}")));
        }
        self.folder.metadata().map_err(|cause| Error::file("compact", &self.folder, cause))?;
        let index = Index::at(&self.folder).ok_or_else(|| {
            let error = Error::usage(format!("{name} is neither an index nor a rollup"));
            error.with_help("name the `path` of a `write` cell with `append = true`, or a `rollup` cell's `store`")
        })?;
        let cancel = session::control().cancel;
        messages::note(&match index.compact(&|| cancel.check())? {
            (0, _) => format!("{name} has no small files to merge"),
            (before, after) => format!("merged {before} files of {name} into {after}"),
        });
        Ok(())
    }
}
