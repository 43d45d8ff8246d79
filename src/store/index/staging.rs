//! Where an export's files go when they are for an index.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;

use super::Index;
use crate::data::Result;
use crate::platform;
use crate::store::draft::Draft;
use crate::store::folder_names::FolderNames;

/// The names that the staged files will have, by their numbers.
#[derive(Clone, Default)]
pub(super) struct Staged(Arc<Mutex<Vec<String>>>);

impl Staged {
    pub fn names(&self) -> Vec<String> {
        self.0.lock().clone()
    }

    /// A draft whose files are each named `stem` in the end, in the folder and with the extension that they ask for.
    pub fn draft(&self, index: &Index, stem: String) -> Box<dyn Draft> {
        Box::new(Staging {
            index: index.clone(),
            folders: index.folder_names(),
            staged: self.clone(),
            stem,
            file: None,
        })
    }
}

struct Staging {
    index: Index,
    folders: FolderNames,
    staged: Staged,
    stem: String,
    file: Option<File>,
}

impl Write for Staging {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_mut().expect("a file is started first").write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Draft for Staging {
    fn start_file(&mut self, name: &str) -> io::Result<()> {
        self.finish()?;
        let name = self.folders.distinct(name);
        let (folder, file) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
        let extension = file.find('.').map_or("", |dot| &file[dot..]);
        let mut names = self.staged.0.lock();
        self.file = Some(File::create_new(self.index.staged(names.len()))?);
        names.push(format!("{folder}{}{extension}", self.stem));
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.file.take().map_or(Ok(()), |file| platform::sync_file(&file))
    }

    /// The index's own commit does that.
    fn publish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
