//! Searching and sorting a table's rows, for a thread other than the window's.

use std::collections::BTreeMap;

use crate::chart::spelling;
use crate::data::{Column, Error, Field, Result, Table, Tally, Value};
use crate::expr::{Env, Expr};
use crate::steps::Cancel;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arrangement {
    pub search: String,
    /// A field's name, and whether it descends.
    pub sort: Option<(String, bool)>,
}

impl Arrangement {
    /// The rows that hold the search text in any column and letter case, in the order that a `sort` cell would give.
    pub fn rows(&self, table: &Table, cancel: &Cancel) -> Result<Vec<u32>> {
        let mut rows = self.matching(table, cancel)?;
        let sort = self.sort.as_ref().and_then(|(name, descends)| Some((table.position(name)?, *descends)));
        if let Some((column, descends)) = sort {
            let keys = sort_keys(table, column, descends, cancel)?;
            let keys: Vec<&[u8]> =
                keys.iter().flat_map(|keys| keys.texts().iter()).map(Option::unwrap_or_default).collect();
            rows.sort_by_key(|row| keys[*row as usize]);
        }
        Ok(rows)
    }

    fn matching(&self, table: &Table, cancel: &Cancel) -> Result<Vec<u32>> {
        let search = self.search.trim();
        if search.is_empty() {
            return Ok((0..table.rows() as u32).collect());
        }
        let pattern = regex::bytes::RegexBuilder::new(&regex::escape(search)).case_insensitive(true).build();
        let pattern = pattern.map_err(|_| Error::usage("the search text is too long"))?;
        let holds = |(field, column): &(&Field, &Column), row: usize| match column {
            Column::Text(texts) if field.reading.format.is_none() => {
                texts.get(row).is_some_and(|text| pattern.is_match(text))
            }
            // As it is shown, and as it is exported.
            _ => Some(column.value(row)).filter(|value| *value != Value::Null).is_some_and(|value| {
                pattern.is_match(value.to_text(&table.zone).as_bytes())
                    || pattern.is_match(spelling::field_value(&value, field, &table.zone).as_bytes())
            }),
        };
        let mut rows = Vec::new();
        let mut first = 0;
        for batch in table.batches() {
            cancel.check()?;
            let columns = Vec::from_iter(table.fields.iter().map(|field| (field, &**batch.column(&field.column))));
            let found = (0..batch.rows()).filter(|row| columns.iter().any(|column| holds(column, *row)));
            rows.extend(found.map(|row| (first + row) as u32));
            first += batch.rows();
        }
        Ok(rows)
    }
}

/// What reading a finished table's own values depends on.
pub fn env_of(table: &Table) -> Env {
    Env { zone: table.zone.clone(), now: 0, params: BTreeMap::new() }
}

/// For each batch, bytes that order as the column's values do.
pub fn sort_keys(table: &Table, column: usize, descends: bool, cancel: &Cancel) -> Result<Vec<std::sync::Arc<Column>>> {
    let key = Expr::field(&table.fields[column]).sort_key(descends, &env_of(table));
    table
        .batches()
        .iter()
        .map(|batch| cancel.check().and_then(|()| key.evaluate(batch, &mut Tally::default())))
        .collect()
}
