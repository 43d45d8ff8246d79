//! From a remote path to files, by the same rules as for local files, folders and globs.

use std::time::{Duration, SystemTime};

use glob::{MatchOptions, Pattern};

use super::{Entry, FileVersion, Listed, Location};
use crate::data::{Cancel, Error, Result};
use crate::store::paths::is_bookkeeping;

pub const WILDCARDS: [char; 3] = ['*', '?', '['];
/// Only links that lead in a circle make folders so deep.
const DEEPEST: usize = 32;
const AS_FOR_FILES: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

/// The files of one bucket or server. A path has `/` between its names and at neither end, and the root is empty.
pub trait Tree {
    /// As the user would write it, and as `Store::open` will be given it.
    fn url(&self, path: &str) -> String;

    /// The file or folder at a path. Its `name` is not used. A store of objects may leave folders out.
    fn entry(&self, path: &str) -> Result<Option<Entry>>;

    /// What lies directly in a folder, or `None` if there is no such folder. It may stop once it has `most`.
    fn children(&self, folder: &str, most: usize) -> Result<Option<Vec<Entry>>>;

    /// The files whose paths start with `prefix` and are wanted, each named by its path. `None` if the store can only
    /// list one folder at a time.
    fn starting_with(&self, _prefix: &str, _wanted: &dyn Fn(&str) -> bool) -> Result<Option<Vec<Entry>>> {
        Ok(None)
    }
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

/// What comes between a URL's `://` and its path, and that path without its empty names and `.`. A last `/` stays.
pub fn authority_and_path(url: &str) -> (&str, String) {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let names = Vec::from_iter(path.split('/').filter(|name| !matches!(*name, "" | "."))).join("/");
    (authority, if path.ends_with('/') { join(&names, "") } else { names })
}

/// All that most protocols give, so that a file is the same however it was found.
pub fn whole_seconds(seconds: i64) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds.try_into().ok()?))
}

/// Several at a time, since each waits for a server. The results are in order.
pub fn concurrently<T: Send, U: Send>(items: Vec<T>, ask: impl Fn(T) -> Result<U> + Sync) -> Result<Vec<U>> {
    const AT_ONCE: usize = 16;
    if items.len() < 2 {
        return items.into_iter().map(ask).collect();
    }
    let share = items.len().div_ceil(AT_ONCE);
    let mut items = items.into_iter();
    let shares = std::iter::repeat_with(|| Vec::from_iter(items.by_ref().take(share))).take_while(|it| !it.is_empty());
    let cancel = Cancel::current();
    let ask_each = |share: Vec<T>| {
        let _current = cancel.enter();
        share.into_iter().map(&ask).collect()
    };
    std::thread::scope(|scope| {
        let threads = Vec::from_iter(shares.map(|share| scope.spawn(|| ask_each(share))));
        let done = threads.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        Ok(done.collect::<Result<Vec<Vec<U>>>>()?.into_iter().flatten().collect())
    })
}

impl Entry {
    pub fn listed(self, url: String) -> Listed {
        let Self { size, modified, etag, .. } = self;
        let version = FileVersion { path: url.clone().into(), size, modified, inode: None, etag };
        Listed { name: url, location: Location::File(version), sheet: None }
    }
}

/// The file that `path` names, or else those under the folders and among the files that it matches.
pub fn list(tree: &dyn Tree, path: &str) -> Result<Vec<Listed>> {
    let (files, sheet) = find(tree, path)?;
    let listed = |file: Entry| {
        let url = tree.url(&file.name);
        Listed { sheet: sheet.map(String::from), ..file.listed(url) }
    };
    Ok(files.into_iter().map(listed).collect())
}

/// The same files, each named by its path, and the sheet that `book.xlsx#Orders` names.
pub fn find<'p>(tree: &dyn Tree, path: &'p str) -> Result<(Vec<Entry>, Option<&'p str>)> {
    let url = tree.url(path);
    let failed = |cause| Error::file("read", &url, cause);
    let name = path.trim_end_matches('/');
    let file_at = |path: &str| -> Result<Option<Entry>> {
        Ok(tree.entry(path).map_err(failed)?.map(|entry| Entry { name: path.into(), ..entry }))
    };
    // Asking for one file needs no right to list. Some stores answer for a folder too, as if it were an empty file.
    let exact = if name.is_empty() { None } else { file_at(name)? };
    let is_folder = exact.as_ref().is_some_and(|entry| entry.is_folder);
    let exact = exact.filter(|_| !is_folder && name == path);
    if exact.as_ref().is_some_and(|file| file.size > 0) {
        return Ok((Vec::from_iter(exact), None));
    }
    if let Some((book, sheet)) = name.rsplit_once('#').filter(|_| exact.is_none() && !is_folder)
        && let Some(book) = file_at(book)?.filter(|book| book.size > 0 && !book.is_folder)
    {
        return Ok((vec![book], Some(sheet)));
    }
    let (prefix, pattern) = match name.find(WILDCARDS).filter(|_| !is_folder && exact.is_none()) {
        Some(first) => (name[..first].to_owned(), name.to_owned()),
        None => (join(name, ""), Pattern::escape(name)),
    };
    let pattern =
        Pattern::new(&pattern).map_err(|error| Error::usage(format!("`{url}` is no valid glob: {}", error.msg)))?;
    let mut files = match tree.starting_with(&prefix, &|path| is_matched(&pattern, path)).map_err(failed)? {
        Some(files) => files,
        None if exact.is_some() => Vec::new(),
        None => {
            let start = prefix.rsplit_once('/').map_or("", |(folder, _)| folder);
            let mut files = walk(tree, start, &|folder| may_hold_matches(&pattern, folder)).map_err(failed)?;
            files.retain(|file| is_matched(&pattern, &file.name));
            files
        }
    };
    files.extend(exact.filter(|_| files.is_empty()));
    if files.is_empty() {
        return Err(Error::run(format!("no file matches {url}")));
    }
    files.sort_by(|left, right| left.name.split('/').cmp(right.name.split('/')));
    Ok((files, None))
}

/// The files in a folder, and in those of its folders that are worth entering, each named by its path.
pub fn walk(tree: &dyn Tree, start: &str, enters: &dyn Fn(&str) -> bool) -> Result<Vec<Entry>> {
    let mut files = Vec::new();
    let mut folders = vec![(start.to_owned(), 0)];
    while let Some((folder, depth)) = folders.pop() {
        if depth > DEEPEST {
            return Err(Error::run(format!("{} lies too deep: do links lead in a circle?", tree.url(&folder))));
        }
        for child in tree.children(&folder, usize::MAX)?.into_iter().flatten() {
            let name = join(&folder, &child.name);
            if !child.is_folder {
                files.push(Entry { name, ..child });
            } else if enters(&name) {
                folders.push((name, depth + 1));
            }
        }
    }
    Ok(files)
}

/// Whether the pattern matches a path, or a folder in which the path is no hidden file or marker.
fn is_matched(pattern: &Pattern, path: &str) -> bool {
    let folders = path.match_indices('/').map(|(end, _)| (&path[..end], &path[end + 1..]));
    let mut cuts = folders.chain([(path, "")]).chain(pattern.as_str().is_empty().then_some(("", path)));
    cuts.any(|(named, rest)| pattern.matches_with(named, AS_FOR_FILES) && !rest.split('/').any(is_bookkeeping))
}

fn may_hold_matches(pattern: &Pattern, folder: &str) -> bool {
    let mut globs = pattern.as_str().split('/');
    for name in folder.split('/') {
        match globs.next().filter(|glob| !glob.is_empty()) {
            None => return is_matched(pattern, folder),
            Some("**") => return true,
            Some(glob) if Pattern::new(glob).is_ok_and(|glob| !glob.matches_with(name, AS_FOR_FILES)) => return false,
            Some(_) => {}
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATHS: [&str; 6] = ["a.log", "logs/1.gz", "logs/_SUCCESS", "logs/.tmp/2.gz", "logs/d=1/3.gz", "logs2/4.gz"];

    struct Paths {
        has_folders: bool,
    }

    fn file(name: &str) -> Entry {
        Entry { name: name.into(), size: 1, ..Entry::default() }
    }

    impl Tree for Paths {
        fn url(&self, path: &str) -> String {
            path.into()
        }

        fn entry(&self, path: &str) -> Result<Option<Entry>> {
            Ok(PATHS.contains(&path).then(|| file(path)))
        }

        fn children(&self, folder: &str, _: usize) -> Result<Option<Vec<Entry>>> {
            let within = PATHS.iter().filter_map(|path| path.strip_prefix(&join(folder, "")));
            let child = |rest: &str| rest.split_once('/').map_or_else(|| file(rest), |(name, _)| Entry::folder(name));
            let mut children = Vec::from_iter(within.map(child));
            children.dedup();
            Ok(Some(children))
        }

        fn starting_with(&self, prefix: &str, wanted: &dyn Fn(&str) -> bool) -> Result<Option<Vec<Entry>>> {
            let found = PATHS.into_iter().filter(|path| path.starts_with(prefix) && wanted(path));
            Ok((!self.has_folders).then(|| found.map(file).collect()))
        }
    }

    #[test]
    fn paths_match_as_local_files_would_with_folders_or_without() {
        for has_folders in [false, true] {
            let matched = |glob| list(&Paths { has_folders }, glob).unwrap().into_iter().map(|file| file.name);
            assert!(matched("").eq(["a.log", "logs/1.gz", "logs/d=1/3.gz", "logs2/4.gz"]));
            assert!(matched("logs").eq(["logs/1.gz", "logs/d=1/3.gz"]));
            assert!(matched("logs/").eq(["logs/1.gz", "logs/d=1/3.gz"]));
            assert!(matched("log*/*.gz").eq(["logs/1.gz", "logs2/4.gz"]));
            assert!(matched("logs/**/*.gz").eq(["logs/1.gz", "logs/d=1/3.gz"]));
            assert!(matched("logs/d=?").eq(["logs/d=1/3.gz"]));
            assert!(matched("a.log#Orders").eq(["a.log"]));
            assert!(list(&Paths { has_folders }, "log").is_err());
        }
    }
}
