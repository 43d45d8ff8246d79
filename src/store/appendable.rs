//! What an index and a rollup share: rows are added run after run, by one writer at a time, each time with a ledger.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::data::{Batch, Error, Result};
use crate::platform;

/// Says which source lines a store holds. The store only keeps it.
pub type StoredLedger = serde_json::Value;

pub trait AppendableStore: Debug + Send + Sync {
    fn name(&self) -> String;

    /// Waits for any other writer. A new store has no ledger.
    fn begin(&self) -> Result<(Box<dyn Update>, Option<StoredLedger>)>;
}

/// Dropped or killed before `commit` returns, it leaves the store as it was or with all of it.
pub trait Update: Send {
    fn write(&mut self, batch: &Batch) -> Result<()>;

    fn finish(&mut self, ledger: StoredLedger) -> Result<()>;

    fn commit(&mut self) -> Result<()>;
}

/// The locks that this process holds, for which it must not wait.
static HELD: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// The right to change a store. The system ends it with the process.
pub(super) struct WriterLock {
    path: PathBuf,
    _file: File,
}

impl WriterLock {
    /// Makes the folder if need be.
    pub fn take(folder: &Path) -> Result<Self> {
        if super::is_url(&folder.to_string_lossy()) {
            return Err(Error::usage("an index or a rollup must be a local folder"));
        }
        let failed = |cause| Error::file("write", folder, cause);
        platform::check_path(folder).and_then(|()| fs::create_dir_all(folder)).map_err(failed)?;
        let path = platform::canonical(folder).map_err(failed)?.join("writer.lock");
        let file = File::options().create(true).write(true).truncate(false).open(&path).map_err(failed)?;
        if !HELD.lock().insert(path.clone()) {
            let error = Error::usage(format!("two cells write to {}", folder.display()));
            return Err(error.with_help("join their rows with `concat`, or give each a store of its own"));
        }
        let lock = Self { path, _file: file };
        lock._file.lock().map_err(failed)?;
        Ok(lock)
    }
}

impl Drop for WriterLock {
    fn drop(&mut self) {
        HELD.lock().remove(&self.path);
    }
}

/// Reads a store's JSON, which has a `version`.
pub(super) fn read_versioned<T: serde::de::DeserializeOwned>(json: &[u8], known: u64, path: &Path) -> Result<T> {
    let damaged = |cause| Error::file("read", path, format_args!("it is damaged ({cause})"));
    let value: serde_json::Value = serde_json::from_slice(json).map_err(damaged)?;
    if let Some(version) = value["version"].as_u64().filter(|version| *version != known) {
        let cause = format_args!("it has version {version}, and this Felucca reads version {known}");
        return Err(Error::file("read", path, cause).with_help("upgrade Felucca"));
    }
    serde_json::from_value(value).map_err(damaged)
}

/// Names the first item that differs.
pub(super) fn difference<T: AsRef<str>>(what: &str, old: &[T], new: &[T]) -> Option<String> {
    let item = |items: &[T], index| {
        items.get(index).map_or("nothing".into(), |item: &T| format!("`{}`", item.as_ref().trim()))
    };
    let mut pairs = (0..old.len().max(new.len())).map(|index| (item(old, index), item(new, index)));
    pairs.find(|(old, new)| old != new).map(|(old, new)| format!("{what} had {old}, and now has {new}"))
}
