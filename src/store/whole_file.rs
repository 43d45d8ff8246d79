//! Writing a file whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::draft::{self, Draft};
use crate::data::{Error, Result};
use crate::platform;

/// Bytes go to a hidden neighbour, which takes the file's place on `commit` and is removed otherwise.
pub struct WholeFile {
    path: PathBuf,
    draft: NamedTempFile,
}

impl WholeFile {
    pub fn create(path: &Path) -> Result<Self> {
        if super::is_url(&path.to_string_lossy()) {
            return Err(Error::usage("this can be saved only on disk, not at a URL").with_help("give a local path"));
        }
        Self::start(path).map_err(|cause| Error::file("write", path, cause))
    }

    fn start(path: &Path) -> io::Result<Self> {
        let path = draft::resolved(path)?;
        let earlier = fs::metadata(&path).ok();
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        platform::check_not_held(&path)?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        // Made like any new file, since a temporary one would be readable by its owner alone.
        let create = |path: &Path| draft::claim(path, fs::File::create_new(path)?);
        let draft = tempfile::Builder::new().prefix(draft::PREFIX).make_in(folder, create)?;
        if let Some(earlier) = earlier {
            draft.as_file().set_permissions(earlier.permissions())?;
        }
        Ok(Self { path, draft })
    }

    pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
        let mut file = Self::create(path)?;
        file.write_all(bytes).map_err(|cause| Error::file("write", path, cause))?;
        file.commit()
    }

    pub fn commit(self) -> Result<()> {
        let Self { path, mut draft } = self;
        let moved = platform::sync_file(draft.as_file()).and_then(|()| platform::rename(draft.path(), &path));
        draft.disable_cleanup(moved.is_ok());
        moved.map_err(|cause| Error::file("write", &path, cause))
    }
}

impl Draft for WholeFile {
    fn finish(&mut self) -> io::Result<()> {
        platform::check_not_held(&self.path)?;
        platform::sync_file(self.draft.as_file())
    }

    fn publish(self: Box<Self>) -> Result<()> {
        self.commit()
    }
}

impl Write for WholeFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.draft.as_file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.draft.as_file().flush()
    }
}
