//! Where the paths in a notebook lead.

use std::path::{Path, PathBuf};

pub fn is_url(path: &str) -> bool {
    path.contains("://")
}

/// The folder that `path` starts from, and the rest of it. `folder` is the notebook's.
pub(super) fn base_and_rest<'p>(folder: &Path, path: &'p str) -> (PathBuf, &'p str) {
    match (path.strip_prefix("~/"), dirs::home_dir()) {
        (Some(rest), Some(home)) => (home, rest),
        _ if is_url(path) || Path::new(path).is_absolute() => (PathBuf::new(), path),
        _ => (folder.to_owned(), path),
    }
}

pub fn resolve(folder: &Path, path: &str) -> PathBuf {
    let (base, rest) = base_and_rest(folder, path);
    base.join(rest)
}

/// Hidden files, markers such as `_SUCCESS`, and what desktops leave in folders.
pub fn is_bookkeeping(name: &str) -> bool {
    name.starts_with(['.', '_']) && !name.contains('=')
        || name.starts_with("~$")
        || matches!(name, "Thumbs.db" | "desktop.ini")
}
