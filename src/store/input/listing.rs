//! From files, folders and globs to a list of files: each once, and rotated sets oldest first.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::table::Table;
use super::{StoredFile, delta};
use crate::data::{Error, Result};
use crate::store::backend::{ARCHIVED, FileVersion, Location, may_be_open, store_of};
use crate::store::paths::{is_url, scheme};

const COMPRESSED: [&str; 5] = [".gz", ".zst", ".bz2", ".xz", ".zip"];

/// The files that `paths` name, and warnings about them. Relative paths start from `folder`.
pub fn list(paths: &[String], folder: &Path) -> Result<(Vec<StoredFile>, Vec<String>)> {
    let mut files = each_once(paths, folder)?;
    // A file that is asked for by its name is read, whatever a table's log says of it.
    let spelt = Vec::from_iter(paths.iter().map(|path| crate::platform::portable(path.as_ref())));
    let named = HashSet::<&str>::from_iter(paths.iter().chain(&spelt).map(|path| without_scheme(path)));
    let is_named = |file: &StoredFile| {
        let url = file.location.file().and_then(|file| file.path.to_str()).filter(|path| is_url(path));
        url.into_iter().chain([file.name.as_str()]).any(|name| named.contains(without_scheme(name)))
    };
    let (tables, mut warnings) = Table::around(files.iter().filter(|file| !is_named(file)), delta::LOG, paths)?;
    if !tables.is_empty() {
        let current = tables.iter().map(delta::current_files).collect::<Result<Vec<_>>>()?;
        let is_current = |file: &FileVersion| {
            current.iter().any(|files| files.contains(&file.path)) || !tables.iter().any(|table| table.holds(file))
        };
        // A version that was committed meanwhile has files that the first listing lacks.
        files = each_once(paths, folder)?;
        files.retain(|file| is_named(file) || file.location.file().is_none_or(is_current));
    }
    warnings.extend(leave_out_archived(&mut files, &is_named)?);
    if files.is_empty() {
        return Err(Error::run(format!("there are no files in {}", paths.join(", "))));
    }
    put_in_rotation_order(&mut files);
    let unread_log = |table: Table| {
        format!(
            "{table} is a Hudi table, whose log is not read: rows that were changed or removed are counted too. Export \
             its current version, and read that"
        )
    };
    warnings.extend(compressed_copies(&files));
    warnings.extend(still_open(&files));
    let unnamed = files.iter().filter(|file| file.location.local_path().is_some() || !is_named(file));
    warnings.extend(Table::around(unnamed, ".hoodie", &[])?.0.into_iter().map(unread_log));
    Ok((files, warnings))
}

fn without_scheme(path: &str) -> &str {
    path.split_once("://").map_or(path, |(_, rest)| rest)
}

/// The warning, if there are any. One that is asked for by its name is an error, and so are all if no other is left.
fn leave_out_archived(files: &mut Vec<StoredFile>, is_named: &dyn Fn(&StoredFile) -> bool) -> Result<Option<String>> {
    let is_archived =
        |file: &mut StoredFile| file.location.file().is_some_and(|it| it.etag.as_deref() == Some(ARCHIVED));
    let archived = Vec::from_iter(files.extract_if(.., is_archived));
    if let Some(file) = archived.iter().find(|file| files.is_empty() || is_named(file)) {
        return Err(Error::file("read", &file.name, "it is archived").with_help("restore it first"));
    }
    Ok(match &archived[..] {
        [] => None,
        [only] => Some(format!("{} is archived, so its rows are left out. Restore it to have them counted", only.name)),
        [first, .., last] => Some(format!(
            "{} files are archived, from {} to {}, so their rows are left out. Restore them to have them counted",
            archived.len(),
            first.name,
            last.name
        )),
    })
}

fn still_open(files: &[StoredFile]) -> Option<String> {
    let mut open = files.iter().filter(|file| file.location.file().is_some_and(may_be_open));
    let first = &open.next()?.name;
    let others = Some(open.count()).filter(|count| *count > 0).map(|count| format!(" and {count} more"));
    Some(format!(
        "{first}{} may still be open for writing. HDFS gives only the finished blocks of such a file, so its latest \
         rows would be missing",
        others.unwrap_or_default()
    ))
}

fn each_once(paths: &[String], folder: &Path) -> Result<Vec<StoredFile>> {
    let mut files = Vec::new();
    let mut seen = HashSet::new();
    for paths in paths.chunk_by(|one, other| scheme(one) == scheme(other)) {
        for listed in store_of(paths[0].as_ref())?.list(paths, folder)? {
            let path = match &listed.location {
                Location::File(file) => Some(file.path.clone()),
                Location::Pipe(path) => path.clone(),
                Location::Table { url, .. } => Some(url.into()),
            };
            if seen.insert((path, listed.sheet.clone())) {
                files.push(listed.into());
            }
        }
    }
    Ok(files)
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
    use std::fs;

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
