//! A rollup: aggregate states by key, in one redb file with their definition and their ledger.

mod definition;
mod update;

use std::path::{Path, PathBuf};

pub use definition::{Definition, Typed, VERSION};
use redb::{ConcurrencyMode, Database, ReadOnlyDatabase, ReadableDatabase, ReadableTable, TableDefinition};
use twox_hash::XxHash3_64;
pub use update::Rollup;

use super::appendable::{WriterLock, read_versioned};
use crate::data::{BATCH_ROWS, Column, Error, Result, Type, Value, row};
use crate::platform;

const FILE: &str = "rollup.redb";
/// JSON under the names `definition`, `ledger` and `horizon`.
const ABOUT: TableDefinition<&str, &[u8]> = TableDefinition::new("about");
/// From encoded keys to a checksum, then each aggregate's state after its length.
const STATES: TableDefinition<&[u8], &[u8]> = TableDefinition::new("states");

/// Where a rollup is.
#[derive(Clone, Debug, Hash)]
pub struct RollupFolder(pub PathBuf);

impl RollupFolder {
    fn file(&self) -> PathBuf {
        self.0.join(FILE)
    }

    pub fn exists(&self) -> bool {
        self.file().exists()
    }

    fn failed<E: Into<redb::Error>>(&self) -> impl Fn(E) -> Error {
        |cause| Error::file("use the rollup", &self.0, cause.into())
    }

    fn builder() -> redb::Builder {
        let mut builder = Database::builder();
        builder.set_concurrency_mode(ConcurrencyMode::SingleWriter).set_cache_size(64 << 20);
        builder
    }

    fn open_to_write(&self) -> Result<(Database, WriterLock)> {
        let lock = WriterLock::take(&self.0)?;
        if !self.exists() {
            self.create(&self.0.join("rollup.draft")).map_err(self.failed())?;
        }
        Ok((Self::builder().open(self.file()).map_err(self.failed())?, lock))
    }

    /// Under another name at first, so that a file that is there always opens.
    fn create(&self, draft: &Path) -> Result<(), redb::Error> {
        std::fs::write(draft, b"")?;
        let database = Self::builder().create(draft)?;
        let transaction = database.begin_write()?;
        transaction.open_table(ABOUT)?;
        transaction.open_table(STATES)?;
        transaction.commit()?;
        database.close()?;
        Ok(platform::rename(draft, &self.file())?)
    }

    fn open_to_read(&self) -> Result<ReadOnlyDatabase> {
        Self::builder().open_read_only(self.file()).or_else(|_| {
            // Only a writer can clear up after one that was killed.
            drop(self.open_to_write()?);
            Self::builder().open_read_only(self.file()).map_err(self.failed())
        })
    }

    fn definition_in(&self, about: &impl ReadableTable<&'static str, &'static [u8]>) -> Result<Option<Definition>> {
        let json = about.get("definition").map_err(self.failed())?;
        json.map(|json| read_versioned(json.value(), VERSION, &self.0)).transpose()
    }

    /// `None` until a first run has committed.
    pub fn definition(&self) -> Result<Option<Definition>> {
        if !self.exists() {
            return Ok(None);
        }
        let database = self.open_to_read()?;
        let transaction = database.begin_read().map_err(self.failed())?;
        self.definition_in(&transaction.open_table(ABOUT).map_err(self.failed())?)
    }

    /// Emits batches of keys and then `calls` states. It may leave out the rows whose keys are not among `wanted`.
    pub fn read(
        &self,
        definition: &Definition,
        wanted: &[Option<Vec<Value>>],
        calls: usize,
        emit: &mut dyn FnMut(usize, Vec<Column>) -> Result<()>,
    ) -> Result<()> {
        const BATCH_BYTES: usize = 1 << 20;
        let database = self.open_to_read()?;
        let transaction = database.begin_read().map_err(self.failed())?;
        let table = transaction.open_table(STATES).map_err(self.failed())?;
        let types = definition.keys.iter().map(|key| key.ty).chain(std::iter::repeat_n(Type::Bytes, calls));
        let empty = (0, 0, Vec::from_iter(types.map(Column::empty)));
        let (mut rows, mut bytes, mut columns) = empty.clone();
        let order = definition.key_order();
        for prefix in prefixes(definition, wanted) {
            for entry in table.range(prefix.as_slice()..).map_err(self.failed())? {
                let (key, value) = entry.map_err(self.failed())?;
                let mut key = key.value();
                if !key.starts_with(&prefix) {
                    break;
                }
                let mut states = self.checked(key, value.value())?;
                rows += 1;
                bytes += states.len();
                order.iter().for_each(|index| row::decode(&mut key, &mut columns[*index]));
                columns[order.len()..].iter_mut().for_each(|column| row::decode(&mut states, column));
                if rows == BATCH_ROWS || bytes >= BATCH_BYTES {
                    emit(rows, columns)?;
                    (rows, bytes, columns) = empty.clone();
                }
            }
        }
        emit(rows, columns)
    }

    /// The states in a stored value.
    fn checked<'v>(&self, key: &[u8], value: &'v [u8]) -> Result<&'v [u8]> {
        let sound = value.split_first_chunk().filter(|(sum, states)| **sum == checksum(key, states));
        sound.map(|(_, states)| states).ok_or_else(|| Error::file("use the rollup", &self.0, "it is damaged"))
    }

    /// Gives back the space of what has aged out or been merged.
    pub fn compact(&self) -> Result<()> {
        let (mut database, _lock) = self.open_to_write()?;
        database.compact(redb::CompactionMode::Balanced).map(drop).map_err(self.failed())
    }
}

fn checksum(key: &[u8], states: &[u8]) -> [u8; 4] {
    (XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(key), states) as u32).to_le_bytes()
}

/// The starts of the stored keys that can be among `wanted`, which has for each key its values, or `None` for any.
fn prefixes(definition: &Definition, wanted: &[Option<Vec<Value>>]) -> Vec<Vec<u8>> {
    const MOST: usize = 100_000;
    let mut prefixes = vec![Vec::new()];
    for key in definition.key_order() {
        let Some(values) = wanted[key].as_ref().filter(|values| values.len() * prefixes.len() <= MOST) else { break };
        let values = &Column::from_values(definition.keys[key].ty, values);
        let longer = |prefix: Vec<u8>| {
            (0..values.len()).map(move |index| {
                let mut longer = prefix.clone();
                row::encode(values, index, &mut longer);
                longer
            })
        };
        prefixes = prefixes.into_iter().flat_map(longer).collect();
    }
    prefixes
}
