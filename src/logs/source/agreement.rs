//! What another machine must know of a source's files, so as to read the lines that this one would.

use serde::{Deserialize, Serialize};

use super::Source;
use super::extent::FileExtent;
use crate::data::{Error, Result};

#[derive(Serialize, Deserialize)]
pub struct Agreement {
    extents: Vec<FileExtent>,
    /// A hash of the start of each file on a disk, since every server has an access.log of its own.
    heads: Vec<Option<u64>>,
}

impl Source {
    pub fn agreement(&self) -> Result<Agreement> {
        let files = 0..self.file_count();
        let extents = files.clone().map(|file| self.to_read(file)).collect();
        Ok(Agreement { extents, heads: files.map(|file| self.head(file)).collect::<Result<_>>()? })
    }

    /// Fails if one of `files` is not the same here.
    pub fn check_agreement(&self, agreement: &Agreement, files: impl Iterator<Item = usize>) -> Result<()> {
        for file in files {
            if self.head(file)? != agreement.heads[file] {
                return Err(Error::file("read", self.file_name(file), "it is another file there, or was just rotated"));
            }
        }
        self.limit(agreement.extents.clone());
        Ok(())
    }

    fn head(&self, file: usize) -> Result<Option<u64>> {
        let content = &self.files[file].probe.content;
        content.file.location.local_path().map(|_| content.head_hash()).transpose()
    }
}
