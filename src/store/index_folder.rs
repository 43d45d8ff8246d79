//! An index: a Hive-style folder that gains files run after run, with its ledger in `_felucca/`.
//!
//! New files are staged out of sight. Writing `next.json`, which lists the moves that put them in place, is the commit.
//! Making those moves can be repeated, so whoever next reads or writes the index finishes what a killed run began.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use super::WholeFile;
use super::appendable::{StoredLedger, WriterLock, read_versioned};
use super::folder_names::FolderNames;
use super::paths::is_bookkeeping;
use crate::data::{Error, Result};
use crate::platform;

const VERSION: u64 = 1;
const OWN_FOLDER: &str = "_felucca";
const STATE: &str = "index.json";
const NEXT_STATE: &str = "next.json";
const STAGED: &str = "staged";
const RETIRED: &str = "retired";
/// Shared while the files are listed, and held alone while they are moved.
const LISTING_LOCK: &str = "listing.lock";
/// How long a merged file stays for the readers that had listed it.
const GRACE: Duration = Duration::from_hours(1);

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    version: u64,
    /// Counts commits, and numbers their files.
    pub commits: u64,
    pub partition_by: Vec<String>,
    /// What the last run's rows were made by: the zone, and the settings and parameters upstream.
    #[serde(default)]
    pub made_by: Vec<String>,
    /// The last commit's files, in the order of their numbers in `staged/`.
    added: Vec<String>,
    removed: Vec<String>,
    pub ledger: Option<StoredLedger>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Index(pub(super) PathBuf);

impl Index {
    pub fn at(folder: &Path) -> Option<Self> {
        folder.join(OWN_FOLDER).is_dir().then(|| Self(platform::canonical(folder).unwrap_or_else(|_| folder.into())))
    }

    /// The index that a path is, or lies in.
    pub fn around(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    /// What the last rows of the index in a folder were made by. Nothing, if there is none or it cannot be read.
    pub fn made_by(folder: &Path) -> Vec<String> {
        Self::at(folder).and_then(|index| index.read_state(STATE).ok()?).map_or(Vec::new(), |state| state.made_by)
    }

    fn own(&self, name: &str) -> PathBuf {
        self.0.join(OWN_FOLDER).join(name)
    }

    pub(super) fn staged(&self, number: usize) -> PathBuf {
        self.own(STAGED).join(number.to_string())
    }

    pub(super) fn folder_names(&self) -> FolderNames {
        FolderNames::under(&self.0, &self.0.join(OWN_FOLDER))
    }

    /// It has no extension, so that no other program takes it for data.
    fn retired(&self, file: &Path) -> PathBuf {
        let parts: Vec<_> = file.iter().map(|part| part.to_string_lossy()).collect();
        self.own(RETIRED).join(format!("{:032x}", XxHash3_128::oneshot(parts.join("/").as_bytes())))
    }

    /// Opens a file that was merged into another since it was listed.
    pub(super) fn open_retired(path: &Path) -> Option<File> {
        let index = Self::around(path)?;
        File::open(index.retired(path.strip_prefix(&index.0).ok()?)).ok()
    }

    fn failed(&self) -> impl Fn(io::Error) -> Error {
        |cause| Error::file("use the index", &self.0, cause)
    }

    fn listing_lock(&self) -> Result<File> {
        let path = self.own(LISTING_LOCK);
        File::open(&path).or_else(|_| File::create(&path)).map_err(self.failed())
    }

    /// No file comes or goes for as long as the result is kept.
    pub(super) fn lock_listing(&self) -> Result<File> {
        let lock = self.listing_lock()?;
        lock.lock_shared().map_err(self.failed())?;
        if self.own(NEXT_STATE).exists() {
            // Windows would wait for this handle's own shared lock.
            lock.unlock().and_then(|()| lock.lock()).map_err(self.failed())?;
            self.finish_commit()?;
        }
        Ok(lock)
    }

    fn read_state(&self, name: &str) -> Result<Option<State>> {
        match fs::read(self.own(name)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            json => read_versioned(&json.map_err(self.failed())?, VERSION, &self.own(name)).map(Some),
        }
    }

    /// Needs the listing lock, held alone.
    fn finish_commit(&self) -> Result<()> {
        let Some(State { added, removed, .. }) = self.read_state(NEXT_STATE)? else { return Ok(()) };
        let is_inside = |name: &String| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        if !added.iter().chain(&removed).all(is_inside) {
            return Err(Error::file("read", self.own(NEXT_STATE), "it is damaged"));
        }
        let additions = added.iter().enumerate().map(|(number, name)| (self.staged(number), self.0.join(name)));
        let removals = removed.iter().map(|name| (self.0.join(name), self.retired(name.as_ref())));
        let ending = (self.own(NEXT_STATE), self.own(STATE));
        let make = |(from, to): (PathBuf, PathBuf)| {
            fs::create_dir_all(to.parent().unwrap_or(&to))?;
            platform::rename(&from, &to)
        };
        additions
            .chain(removals)
            .chain([ending])
            .filter(|(from, _)| from.exists())
            .try_for_each(make)
            .map_err(self.failed())
    }
}

/// The one process that may change an index.
pub struct IndexWriter {
    pub index: Index,
    pub state: State,
    _lock: WriterLock,
}

impl IndexWriter {
    pub fn open(folder: &Path) -> Result<Self> {
        let is_data = |entry: fs::DirEntry| !is_bookkeeping(&entry.file_name().to_string_lossy());
        let has_data = || fs::read_dir(folder).is_ok_and(|entries| entries.flatten().any(is_data));
        if folder.is_file() || has_data() && Index::at(folder).is_none() {
            let error = Error::file("append to", folder, "it has files that no ledger accounts for");
            return Err(error.with_help("remove it, or name a new folder"));
        }
        let lock = WriterLock::take(&folder.join(OWN_FOLDER))?;
        let index = Index(folder.into());
        drop(index.lock_listing()?);
        let state = index.read_state(STATE)?;
        if state.is_none() && has_data() {
            return Err(Error::file("use the index", folder, format_args!("{OWN_FOLDER}/{STATE} is missing")));
        }
        let writer = Self { index, state: state.unwrap_or_default(), _lock: lock };
        writer.tidy().map_err(writer.index.failed())?;
        Ok(writer)
    }

    /// Removes what killed runs staged, and the merged files that no reader needs any more.
    fn tidy(&self) -> io::Result<()> {
        _ = fs::remove_dir_all(self.index.own(STAGED));
        let retired = self.index.own(RETIRED);
        let last_used = retired.metadata().and_then(|folder| folder.modified());
        if last_used.is_ok_and(|time| time + GRACE < SystemTime::now()) {
            fs::remove_dir_all(retired)?;
        }
        super::draft::remove_abandoned(&self.index.own(STATE));
        fs::create_dir(self.index.own(STAGED))
    }

    /// What the names of the next commit's files end in.
    pub fn next_number(&self) -> String {
        format!("{:06}", self.state.commits + 1)
    }

    pub fn commit(&mut self, added: Vec<String>, removed: Vec<String>) -> Result<()> {
        let index = &self.index;
        let state = &mut self.state;
        state.version = VERSION;
        state.commits += 1;
        state.added = added;
        state.removed = removed;
        // Not every system can flush a folder.
        let flush = |folder: &str| _ = platform::sync_folder(&index.own(folder));
        flush(STAGED);
        let lock = index.listing_lock()?;
        lock.lock().map_err(index.failed())?;
        WholeFile::save(&index.own(NEXT_STATE), &serde_json::to_vec(state).expect("it is plain data"))?;
        flush("");
        index.finish_commit()
    }
}

impl Drop for IndexWriter {
    fn drop(&mut self) {
        if !self.index.own(NEXT_STATE).exists() {
            _ = fs::remove_dir_all(self.index.own(STAGED));
        }
    }
}
