//! From files, folders and globs to a list of files: each once, and rotated sets oldest first.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::file::{Location, StoredFile};
use crate::data::{Error, Result};
use crate::store::index::Index;
use crate::store::{paths, s3};

const COMPRESSED: [&str; 5] = [".gz", ".zst", ".bz2", ".xz", ".zip"];

/// The files that `paths` name, and warnings about them. Relative paths start from `folder`.
pub fn list(paths: &[String], folder: &Path) -> Result<(Vec<StoredFile>, Vec<String>)> {
    let mut listing = Listing { folder, files: Vec::new(), seen: HashSet::new(), held: HashMap::new() };
    paths.iter().try_for_each(|path| listing.add_named(path))?;
    let mut files = listing.files;
    if files.is_empty() {
        return Err(Error::run(format!("there are no files in {}", paths.join(", "))));
    }
    put_in_rotation_order(&mut files);
    let warnings = compressed_copies(&files).into_iter().chain(logged_table(&files)).collect();
    Ok((files, warnings))
}

struct Listing<'a> {
    folder: &'a Path,
    files: Vec<StoredFile>,
    seen: HashSet<(PathBuf, Option<String>)>,
    /// The indexes that are being listed, which no commit may change meanwhile.
    held: HashMap<Index, fs::File>,
}

impl Listing<'_> {
    fn add_named(&mut self, name: &str) -> Result<()> {
        if name == "-" {
            self.push("standard input".into(), name.into(), Location::Pipe(None), None);
            return Ok(());
        }
        if s3::is_url(name) {
            for object in s3::list(name)? {
                let url = object.address.to_string();
                self.push(url.clone(), url.into(), Location::S3(object), None);
            }
            return Ok(());
        }
        let (base, relative) = paths::base_and_rest(self.folder, name);
        let path = base.join(relative);
        self.hold(Index::around(&path))?;
        if path.exists() {
            return self.add(&path, None);
        }
        if let Some((book, sheet)) = relative.split_once('#').filter(|(book, _)| base.join(book).is_file()) {
            return self.add(&base.join(book), Some(sheet));
        }
        if !name.contains(['*', '?', '[']) {
            return self.add(&path, None);
        }
        let pattern = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(relative);
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let matches = glob::glob_with(&pattern.to_string_lossy(), options)
            .map_err(|error| Error::usage(format!("`{name}` is no valid glob: {}", error.msg)))?;
        let mut matches = matches.peekable();
        matches.peek().ok_or_else(|| Error::run(format!("no file matches {name}")))?;
        matches.try_for_each(|path| {
            self.add(&path.map_err(|error| Error::file("read", error.path(), error.error()))?, None)
        })
    }

    fn add(&mut self, path: &Path, sheet: Option<&str>) -> Result<()> {
        let name = path.strip_prefix(self.folder).unwrap_or(path).to_string_lossy().into_owned();
        let failed = |error| Error::file("read", &name, error);
        let metadata = fs::metadata(path).map_err(failed)?;
        if !metadata.is_file() && !metadata.is_dir() {
            self.push(name, path.into(), Location::Pipe(Some(path.into())), None);
            return Ok(());
        }
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        if metadata.is_file() {
            self.push(name, real.clone(), Location::Disk(real, (&metadata).into()), sheet);
        } else if self.seen.insert((real, None)) {
            self.hold(Index::at(path))?;
            let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            let mut entries: Vec<PathBuf> = entries.map_err(failed)?;
            entries.retain(|entry| !is_bookkeeping(&entry.file_name().unwrap_or_default().to_string_lossy()));
            entries.sort();
            for entry in entries.iter().filter(|entry| entry.is_file() || entry.is_dir()) {
                self.add(entry, None)?;
            }
        }
        Ok(())
    }

    fn hold(&mut self, index: Option<Index>) -> Result<()> {
        if let Some(index) = index.filter(|index| !self.held.contains_key(index)) {
            self.held.insert(index.clone(), index.hold_still()?);
        }
        Ok(())
    }

    fn push(&mut self, name: String, identity: PathBuf, location: Location, sheet: Option<&str>) {
        let sheet = sheet.map(String::from);
        if self.seen.insert((identity, sheet.clone())) {
            self.files.push(StoredFile { name, location, sheet, member: None });
        }
    }
}

/// Hidden files, markers such as `_SUCCESS`, and what desktops leave in folders.
pub fn is_bookkeeping(name: &str) -> bool {
    name.starts_with(['.', '_']) && !name.contains('=')
        || name.starts_with("~$")
        || matches!(name, "Thumbs.db" | "desktop.ini")
}

/// Such a table keeps the files of its earlier versions, and only its log says which are current.
fn logged_table(files: &[StoredFile]) -> Option<String> {
    let paths = files.iter().filter(|file| file.name.ends_with(".parquet")).filter_map(|file| match &file.location {
        Location::Disk(path, _) => Some(path),
        _ => None,
    });
    let folders: BTreeSet<&Path> = paths.flat_map(|path| path.ancestors().skip(1)).collect();
    let kind = |folder: &Path| {
        [("_delta_log", "Delta"), (".hoodie", "Hudi")].into_iter().find(|(log, _)| folder.join(log).is_dir())
    };
    folders.into_iter().find_map(|folder| {
        Some(format!(
            "{} is a {} table, whose log is not read: rows that were changed or removed are counted too. Export its \
             current version, and read that",
            folder.display(),
            kind(folder)?.1
        ))
    })
}

fn uncompressed_name(name: &str) -> &str {
    COMPRESSED.iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

/// Oldest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Age {
    Dated(String),
    Numbered(Reverse<u16>),
    Live,
}

/// The name of the live file that this one was rotated from, and its place in that set.
fn rotation(name: &str) -> (String, Age) {
    let name = uncompressed_name(name);
    let extension = if name.ends_with(".log") { ".log" } else { "" };
    let rest = &name[..name.len() - extension.len()];
    let stem = rest.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | '-' | '_'));
    let suffix = &rest[stem.len()..];
    // The pieces of a split file are padded with zeros, and count forwards.
    let number = suffix.strip_prefix('.').filter(|digits| *digits == "0" || !digits.starts_with('0'));
    let age = match number.map(str::parse) {
        Some(Ok(number @ ..1000)) => Age::Numbered(Reverse(number)),
        _ if suffix.bytes().filter(u8::is_ascii_digit).count() >= 8 => Age::Dated(suffix.into()),
        _ => return (name.into(), Age::Live),
    };
    (format!("{stem}{extension}"), age)
}

/// Each set goes where its first member was named.
pub(super) fn put_in_rotation_order(files: &mut Vec<StoredFile>) {
    let mut places = HashMap::new();
    let mut keyed: Vec<_> = files
        .drain(..)
        .enumerate()
        .map(|(index, file)| {
            let (set, age) = rotation(&file.name);
            ((*places.entry(set).or_insert(index), age), file)
        })
        .collect();
    keyed.sort_by(|left, right| left.0.cmp(&right.0));
    files.extend(keyed.into_iter().map(|(_, file)| file));
}

pub(super) fn compressed_copies(files: &[StoredFile]) -> Vec<String> {
    let mut originals = HashMap::new();
    let warning = |file: &'_ StoredFile| {
        let other = originals.insert(uncompressed_name(&file.name).to_owned(), file.name.clone())?;
        let both = format!("{other} and {} are both read", file.name);
        (other != file.name).then(|| format!("{both}: if one is a compressed copy of the other, its lines count twice"))
    };
    files.iter().filter(|file| file.size() != Some(0)).filter_map(warning).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotated_sets_are_oldest_first_and_each_file_is_listed_once() {
        let folder = tempfile::Builder::new().prefix("logs [a] ").tempdir().unwrap();
        let expected = [
            "a.log.10.gz",
            "a.log.2.gz",
            "a.log.1",
            "a.log",
            "b.log-20250101.gz",
            "b.log-20250102",
            "b.log",
            "c.2.log",
            "c.1.log",
            "c.log",
            "part.001",
            "part.002",
        ];
        for name in expected.iter().chain(&[".hidden", "_SUCCESS"]) {
            fs::write(folder.path().join(name), "x").unwrap();
        }
        let (files, warnings) = list(&["a.log*".into(), ".".into(), "./b.log".into()], folder.path()).unwrap();
        assert_eq!(files.iter().map(|file| file.name.as_str()).collect::<Vec<_>>(), expected);
        assert_eq!(warnings, [""; 0]);

        fs::write(folder.path().join("a.log.1.gz"), "x").unwrap();
        assert!(list(&["a.*".into()], folder.path()).unwrap().1[0].starts_with("a.log.1 and a.log.1.gz are both read"));
    }
}
