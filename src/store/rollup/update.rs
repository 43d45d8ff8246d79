//! Merging one run's states into a rollup, in one transaction.

use std::sync::Arc;

use redb::{Database, ReadableTable, ReadableTableMetadata, WriteTransaction};

use super::{ABOUT, Definition, RollupFolder, STATES, checksum};
use crate::data::{Batch, Column, Error, Name, Result, Value, row};
use crate::monoid::Monoid;
use crate::store::appendable::{AppendableStore, StoredLedger, Update, WriterLock};

#[derive(Clone, Debug)]
pub struct Rollup {
    pub folder: RollupFolder,
    pub definition: Definition,
    /// The columns of the keys, in the definition's order.
    pub keys: Vec<Name>,
    /// The columns of the states.
    pub states: Vec<(Name, Arc<dyn Monoid>)>,
    /// The oldest bucket to keep.
    pub horizon: Option<Value>,
}

impl Rollup {
    fn refuse(&self, change: Option<String>) -> Result<()> {
        let Some(change) = change else { return Ok(()) };
        let error = Error::usage(format!("the definition of the rollup {} has changed: {change}", self.name()));
        Err(error.with_help("change it back, or name a new `store`"))
    }
}

impl AppendableStore for Rollup {
    fn name(&self) -> String {
        self.folder.0.display().to_string()
    }

    fn begin(&self) -> Result<(Box<dyn Update>, Option<StoredLedger>)> {
        let folder = &self.folder;
        let (database, lock) = folder.open_to_write()?;
        let mut transaction = database.begin_write().map_err(folder.failed())?;
        transaction.set_quick_repair(true);
        let mut about = transaction.open_table(ABOUT).map_err(folder.failed())?;
        let stored = folder.definition_in(&about)?;
        self.refuse(stored.as_ref().and_then(|stored| stored.changed_text(&self.definition)))?;
        // A file with no records yet has no types to show, so they are settled by the first rows.
        let is_empty = transaction.open_table(STATES).map_err(folder.failed())?.is_empty().map_err(folder.failed())?;
        let stored = stored.filter(|_| !is_empty).unwrap_or_else(|| self.definition.clone());
        about.insert("definition", json(&stored).as_slice()).map_err(folder.failed())?;
        let ledger = about.get("ledger").map_err(folder.failed())?.map(|json| serde_json::from_slice(json.value()));
        let ledger = ledger.transpose().map_err(|cause| Error::file("read the ledger of", &folder.0, cause))?;
        drop(about);
        let update = Merging { rollup: self.clone(), stored, transaction: Some(transaction), _held: (database, lock) };
        Ok((Box::new(update), ledger))
    }
}

fn json(value: &impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("it is plain data")
}

struct Merging {
    rollup: Rollup,
    stored: Definition,
    transaction: Option<WriteTransaction>,
    _held: (Database, WriterLock),
}

impl Merging {
    fn transaction(&self) -> &WriteTransaction {
        self.transaction.as_ref().expect("nothing is written after the commit")
    }

    fn remove_expired(&self, horizon: &Value) -> Result<(), redb::Error> {
        let mut about = self.transaction().open_table(ABOUT)?;
        let mark = json(horizon);
        if about.insert("horizon", mark.as_slice())?.is_some_and(|earlier| earlier.value() == mark) {
            return Ok(());
        }
        let types: Vec<_> = self.stored.key_order().iter().map(|key| self.stored.keys[*key].ty).collect();
        let is_kept = |mut key: &[u8], _: &[u8]| {
            let decoded = types.iter().map(|ty| {
                let mut column = Column::empty(*ty);
                row::decode(&mut key, &mut column);
                column
            });
            // The bucket is the last key. A null one sorts last, and so stays.
            Vec::from_iter(decoded)
                .pop()
                .is_none_or(|bucket| Some(bucket.ty()) != horizon.ty() || bucket.value(0) >= *horizon)
        };
        Ok(self.transaction().open_table(STATES)?.retain(is_kept)?)
    }
}

impl Update for Merging {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let Rollup { folder, definition, keys, states, .. } = &self.rollup;
        self.rollup.refuse(self.stored.changed_types(definition))?;
        let mut table = self.transaction().open_table(STATES).map_err(folder.failed())?;
        let keys: Vec<&Column> = definition.key_order().iter().map(|key| &**batch.column(&keys[*key])).collect();
        let mut key = Vec::new();
        let mut value = Vec::new();
        let mut state = Vec::new();
        for index in 0..batch.rows() {
            key.clear();
            keys.iter().for_each(|column| row::encode(column, index, &mut key));
            let earlier = table.get(key.as_slice()).map_err(folder.failed())?;
            let mut earlier_states = earlier.as_ref().map(|value| folder.checked(&key, value.value())).transpose()?;
            value.clear();
            for (column, monoid) in states {
                let mut new = batch.column(column).texts().get(index);
                if let Some((old, added)) = earlier_states.as_mut().and_then(row::read_bytes).zip(new) {
                    let mut merged = monoid.states();
                    merged.grow(1);
                    merged.merge(&[0, 0], &mut [old, added])?;
                    state.clear();
                    merged.write(0, &mut state);
                    new = Some(&state);
                }
                row::write_bytes(new, &mut value);
            }
            drop(earlier);
            value.splice(..0, checksum(&key, &value));
            table.insert(key.as_slice(), value.as_slice()).map_err(folder.failed())?;
        }
        Ok(())
    }

    fn finish(&mut self, ledger: StoredLedger) -> Result<()> {
        let folder = &self.rollup.folder;
        self.rollup.horizon.iter().try_for_each(|horizon| self.remove_expired(horizon)).map_err(folder.failed())?;
        let mut about = self.transaction().open_table(ABOUT).map_err(folder.failed())?;
        if self.rollup.horizon.is_none() {
            about.remove("horizon").map_err(folder.failed())?;
        }
        about.insert("ledger", json(&ledger).as_slice()).map(drop).map_err(folder.failed())
    }

    fn commit(&mut self) -> Result<()> {
        self.transaction.take().map_or(Ok(()), WriteTransaction::commit).map_err(self.rollup.folder.failed())
    }
}
