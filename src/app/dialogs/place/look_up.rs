//! Finding out what is at a place. This waits for the network, so it runs off the window's thread.

use std::path::{Path, is_separator};

use jiff::tz::TimeZone;

use crate::data::{Error, Result};
use crate::notebook::is_notebook;
use crate::store::{Entry, WILDCARDS, is_url, split_query, store_of};

pub const MOST_ENTRIES: usize = 5000;

pub struct Folder {
    /// It ends with a separator.
    pub place: String,
    /// Folders first, and then by name.
    pub entries: Vec<Entry>,
    /// For their times. Finding it reads the disk.
    pub zone: TimeZone,
}

pub enum Found {
    Folder(Folder),
    /// A file, or a pattern that matches some.
    Files(String),
}

/// A place's folder, with its last separator, and the rest.
pub fn split(place: &str) -> (&str, &str) {
    match place.rfind(is_separator).map(|at| place.split_at(at + 1)) {
        Some((scheme, _)) if scheme.ends_with("://") => (place, ""),
        parts => parts.unwrap_or(("", place)),
    }
}

/// `None` for the top of a bucket or a server.
pub fn parent(folder: &str) -> Option<&str> {
    let (parent, name) = split(folder.strip_suffix(is_separator)?);
    (!name.is_empty() && !parent.is_empty() && !folder.ends_with("://")).then_some(parent)
}

pub fn look_up(place: &str) -> Result<Found> {
    if !is_url(place) && !Path::new(place).is_absolute() {
        return Err(Error::usage("this is no URL").with_help("start it with its kind, as in ssh://HOST/var/log"));
    }
    let store = store_of(place.as_ref())?;
    let check_files = || store.list(&[place.into()], Path::new("")).map(|_| Found::Files(place.into()));
    if !split_query(place).1.is_empty() {
        return check_files();
    }
    let name = split(place).1;
    let folder = if place.ends_with(is_separator) { place.into() } else { format!("{place}/") };
    let browsed = if name.contains(WILDCARDS) { Ok(None) } else { store.browse(&folder, MOST_ENTRIES) };
    match browsed {
        Ok(Some(mut entries)) if name.is_empty() || !entries.is_empty() => {
            entries.sort_by_cached_key(|entry| (!entry.is_folder, entry.name.to_lowercase()));
            Ok(Found::Folder(Folder { place: folder, entries, zone: TimeZone::system() }))
        }
        Ok(_) if name.is_empty() => Err(Error::run("there is no such folder")),
        Err(error) if name.is_empty() => Err(error),
        _ if is_url(place) && is_notebook(place.as_ref()) => {
            Err(Error::usage("a notebook opens only from this computer").with_help("copy it here first"))
        }
        // One may be allowed to read a file and not to list it.
        _ => check_files(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn going_up_ends_at_the_top_of_a_server() {
        let up = |start| Vec::from_iter(std::iter::successors(parent(start), |folder| parent(folder)));
        assert_eq!(up("ssh://web/var/log/"), ["ssh://web/var/", "ssh://web/"]);
        assert_eq!(up("hdfs:///logs/"), ["hdfs:///"]);
        assert_eq!(up("s3://"), [""; 0]);
        assert_eq!(split("s3://logs"), ("s3://logs", ""));
    }
}
