//! Cassandra among the stores. What it lists are tables, whose rows `store::cassandra` reads and writes.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::{DraftKind, Entry, FileVersion, Listed, Location, ReadAt, Store};
use crate::data::{Error, Result};
use crate::store::cassandra::CassandraTable;
use crate::store::draft::Draft;

/// Nothing shows that a table's rows have changed, so it is taken to change this often. Its rows are never cached:
/// this decides only when its roles are sampled again, and when a window that follows it refreshes.
const SECONDS_BETWEEN_VERSIONS: u64 = 10;

pub struct Cassandra;

impl Store for Cassandra {
    fn list(&self, urls: &[String], _: &Path) -> Result<Vec<Listed>> {
        let version = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / SECONDS_BETWEEN_VERSIONS;
        let listed = |url: &String| {
            let location = Location::Table { url: url.clone(), columns: CassandraTable::open(url)?.columns, version };
            Ok(Listed { name: url.clone(), location, sheet: None })
        };
        urls.iter().map(listed).collect()
    }

    fn browse(&self, folder: &str, _: usize) -> Result<Option<Vec<Entry>>> {
        let (names, are_tables) = CassandraTable::names_in(folder)?;
        Ok(Some(names.into_iter().map(|name| Entry { name, is_folder: !are_tables, ..Entry::default() }).collect()))
    }

    fn open(&self, _: &FileVersion) -> io::Result<Arc<dyn ReadAt>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn create(&self, _: &Path, _: DraftKind) -> Result<Box<dyn Draft>> {
        Err(Error::usage("a Cassandra table takes rows, and not a file").with_help("use a `write` cell"))
    }
}
