//! Where the paths in a notebook lead.

use std::io;
use std::path::{Path, PathBuf};

use crate::platform;

pub fn is_url(path: &str) -> bool {
    path.contains("://")
}

/// One letter is a drive's.
pub(super) fn is_scheme(word: &str) -> bool {
    word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

pub(super) fn scheme(path: &str) -> Option<&str> {
    path.split_once("://").map(|(scheme, _)| scheme).filter(|scheme| is_scheme(scheme))
}

pub(super) fn is_web(url: &str) -> bool {
    url.split_once("://").is_some_and(|(scheme, _)| matches!(scheme.to_lowercase().as_str(), "http" | "https"))
}

/// A URL up to its query, and the rest. In other schemes than HTTP's, `?` is a wildcard.
pub fn split_query(url: &str) -> (&str, &str) {
    url.split_at(url.find('?').filter(|_| is_web(url)).unwrap_or(url.len()))
}

/// Refuses a local path such as `s3:/bucket/key`, unless there is a folder of that name.
pub(super) fn check_not_mistyped_url(path: &Path) -> io::Result<()> {
    let is_start = |folder: &Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        name.strip_suffix(':').is_some_and(is_scheme) && !folder.exists()
    };
    if path.ancestors().skip(1).any(is_start) {
        return Err(io::Error::other("it looks like a URL with a slash missing: write `://`"));
    }
    Ok(())
}

/// The part of a path or URL whose extension says what it holds.
pub fn without_query(path: &Path) -> &Path {
    path.to_str().map_or(path, |text| Path::new(split_query(text).0))
}

/// The folder that `path` starts from, and the rest of it. `folder` is the notebook's.
pub(super) fn base_and_rest(folder: &Path, path: &str) -> (PathBuf, String) {
    if is_url(path) {
        return (PathBuf::new(), path.into());
    }
    let path = platform::native(folder, path);
    match platform::in_home(&path) {
        Some((home, rest)) => (home, rest.into()),
        None if platform::is_absolute_anywhere(&path) => (PathBuf::new(), path.into()),
        None => (folder.to_owned(), path.into()),
    }
}

pub fn resolve(folder: &Path, path: &str) -> PathBuf {
    // Files are known by one spelling, so that an output is seen to be an input.
    if let Some(rest) = path.strip_prefix("s3a://") {
        return format!("s3://{rest}").into();
    }
    let (base, rest) = base_and_rest(folder, path);
    base.join(rest)
}

/// Hidden files, markers such as `_SUCCESS`, and what desktops leave in folders.
pub fn is_bookkeeping(name: &str) -> bool {
    name.starts_with(['.', '_']) && !name.contains('=') || is_left_by_desktop(name)
}

/// Excel's sign that a workbook is open, and what Finder and Explorer keep about a folder.
pub(super) fn is_left_by_desktop(name: &str) -> bool {
    name.starts_with("~$") || matches!(name, ".DS_Store" | "Thumbs.db" | "desktop.ini")
}
