//! The folder of a table that keeps a log beside its Parquet files, in any store.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::StoredFile;
use crate::data::{Error, Result};
use crate::store::backend::{FileVersion, concurrently, store_of};
use crate::store::paths::split_query;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Table {
    /// A canonical path.
    Local(PathBuf),
    /// `folder` is a URL that ends with a slash. The query of a web server's URL applies to all that is in it.
    Remote { folder: String, query: String },
}

/// That a folder above a Parquet file is its table's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likelihood {
    /// The nearest that is no partition.
    Usual,
    /// The next, since a table has folders such as `_change_data`.
    Possible,
    Unusual,
}

/// Each remote folder costs a request, and partitions may be thousands, so only the outermost are looked into.
const MOST_UNUSUAL: usize = 32;

impl Table {
    /// The folders that hold some of these Parquet files and a folder called `log`, and warnings about those that could
    /// not be looked into. That is an error for a folder within the `paths` that were asked for.
    pub fn around<'a>(
        files: impl Iterator<Item = &'a StoredFile>,
        log: &str,
        paths: &[String],
    ) -> Result<(Vec<Self>, Vec<String>)> {
        let mut candidates = BTreeMap::<Self, Likelihood>::new();
        for file in files.filter(|file| file.name.ends_with(".parquet")).filter_map(|file| file.location.file()) {
            for (table, likelihood) in Self::above(file) {
                let known = candidates.entry(table).or_insert(likelihood);
                *known = likelihood.min(*known);
            }
        }
        let (mut unusual, mut candidates): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|(_, likelihood)| *likelihood == Likelihood::Unusual);
        unusual.sort_by_cached_key(|(table, _)| table.to_string().matches('/').count());
        candidates.extend(unusual.into_iter().take(MOST_UNUSUAL));
        let look = |(table, likelihood): (Self, Likelihood)| match table.has_folder(log) {
            Ok(has_log) => Ok((has_log.then_some(table), None)),
            Err(error) if paths.iter().any(|path| table.to_string().starts_with(path.trim_end_matches('/'))) => {
                Err(error)
            }
            Err(error) => {
                let doubt =
                    format!("if {table} is a table with a log, rows that it has removed are counted too: {error}");
                Ok((None, (likelihood == Likelihood::Usual).then_some(doubt)))
            }
        };
        let (tables, doubts): (Vec<_>, Vec<_>) = concurrently(candidates, look)?.into_iter().unzip();
        Ok((tables.into_iter().flatten().collect(), doubts.into_iter().flatten().take(1).collect()))
    }

    fn above(file: &FileVersion) -> Vec<(Self, Likelihood)> {
        if file.inode.is_some() {
            return file
                .path
                .ancestors()
                .skip(1)
                .map(|folder| (Self::Local(folder.into()), Likelihood::Usual))
                .collect();
        }
        let url = file.path.to_string_lossy();
        let (path, query) = split_query(&url);
        let folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]).take_while(|it| !it.ends_with(":/"));
        let mut likelihoods = [Likelihood::Usual, Likelihood::Possible].into_iter();
        let candidate = |folder: &str| {
            let is_partition = folder.rsplit('/').next().is_some_and(|name| name.contains('='));
            let likelihood = if is_partition { None } else { likelihoods.next() };
            (
                Self::Remote { folder: format!("{folder}/"), query: query.into() },
                likelihood.unwrap_or(Likelihood::Unusual),
            )
        };
        folders.map(candidate).collect()
    }

    /// `path` has nothing that a URL would escape.
    fn within(&self, path: &str) -> String {
        match self {
            Self::Local(folder) => folder.join(path).to_string_lossy().into_owned(),
            Self::Remote { folder, query } => format!("{folder}{path}{query}"),
        }
    }

    fn has_folder(&self, name: &str) -> Result<bool> {
        let folder = self.within(name);
        match self {
            Self::Local(_) => Ok(Path::new(&folder).is_dir()),
            Self::Remote { .. } => Ok(store_of(folder.as_ref())?.browse(&folder, 1)?.is_some()),
        }
    }

    pub fn holds(&self, file: &FileVersion) -> bool {
        match self {
            Self::Local(folder) => file.path.starts_with(folder),
            Self::Remote { folder, .. } => file.path.to_string_lossy().starts_with(folder),
        }
    }

    /// Of what lies directly in one of its folders.
    pub fn names_in(&self, folder: &str) -> Result<Vec<String>> {
        let folder = self.within(folder);
        let entries = store_of(folder.as_ref())?.browse(&folder, usize::MAX)?;
        Ok(entries.into_iter().flatten().map(|entry| entry.name).collect())
    }

    pub fn files(&self, path: &str) -> Result<Vec<StoredFile>> {
        let path = self.within(path);
        let listed = store_of(path.as_ref())?.list(&[path], Path::new(""))?;
        Ok(listed.into_iter().map(StoredFile::from).collect())
    }

    /// The files at these paths within it, as a listing would give them. `missing` is for one that is not there.
    pub fn locate(&self, paths: Vec<String>, missing: impl Fn(&str) -> Error) -> Result<HashSet<PathBuf>> {
        let folder = match self {
            Self::Local(folder) => {
                let found = |path: &str| {
                    crate::platform::canonical(&folder.join(path)).ok().filter(|it| it.starts_with(folder))
                };
                return paths.iter().map(|path| found(path).ok_or_else(|| missing(path))).collect();
            }
            Self::Remote { folder, .. } => folder,
        };
        // A file's name is its URL with nothing escaped.
        let depth = folder.matches('/').count();
        let placed = |file: StoredFile| {
            Some((file.name.splitn(depth + 1, '/').last()?.to_owned(), file.location.file()?.path.clone()))
        };
        let listed: HashMap<String, PathBuf> = self.files("")?.into_iter().filter_map(placed).collect();
        let plain = percent_decode_str(folder).decode_utf8_lossy();
        let found = |path: &str| listed.get(path.strip_prefix(&*plain).unwrap_or(path)).cloned();
        paths.iter().map(|path| found(path).ok_or_else(|| missing(path))).collect()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(folder) => folder.display().fmt(out),
            Self::Remote { folder, .. } => out.write_str(folder.trim_end_matches('/')),
        }
    }
}
