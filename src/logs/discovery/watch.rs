//! Noticing that files grew, appeared or went, by listing them again. That works on every file system, and on S3.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard};

use crate::store::input::{self, StoredFile};

/// By a cell's paths and folder, the files that they named. There are none if they could not be listed.
type Seen = HashMap<(Vec<String>, PathBuf), Vec<StoredFile>>;

/// The files that results were made from, each as it was when first listed.
#[derive(Default)]
pub struct Watch(Mutex<Seen>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    None,
    Content,
    /// Files came or went, so a rotation may be under way.
    Names,
}

impl Watch {
    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock()
    }

    pub(super) fn note(&self, paths: &[String], folder: &Path, files: &[StoredFile]) {
        self.seen().entry((paths.into(), folder.into())).or_insert_with(|| files.into());
    }

    /// For when every result is about to be made again.
    pub fn clear(&self) {
        self.seen().clear();
    }

    pub fn is_remote(&self) -> bool {
        self.seen().keys().flat_map(|(paths, _)| paths).any(|path| crate::store::is_url(path))
    }

    pub fn difference(&self) -> Difference {
        let compare = |((paths, folder), before): ((Vec<String>, PathBuf), Vec<StoredFile>)| {
            let now = input::list(&paths, &folder).map(|(files, _)| files).unwrap_or_default();
            match now.iter().map(|file| &file.name).eq(before.iter().map(|file| &file.name)) {
                false => Difference::Names,
                true if now != before => Difference::Content,
                true => Difference::None,
            }
        };
        let seen = self.seen().clone();
        seen.into_iter().map(compare).max().unwrap_or(Difference::None)
    }
}
