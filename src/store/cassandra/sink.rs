//! Rows into a table that exists.
//!
//! Cassandra cannot write many rows at one stroke. So all are checked and kept on disk, and none is sent until the
//! run has succeeded. Each replaces the row that has its key, so sending it again does no harm.

use std::collections::HashSet;
use std::sync::Arc;

use scylla::errors::ExecutionError;
use scylla::frame::response::result::ColumnType;
use scylla::statement::prepared::PreparedStatement;
use scylla::value::CqlValue;
use tokio::task::JoinSet;

use super::connection::retrying;
use super::parse::Parser;
use super::table::{ColumnKind, find, quoted_list};
use super::values::text_of;
use super::{CassandraTable, TableAddress, TableColumn};
use crate::data::{Batch, DecimalMark, Error, Fault, Field, Result, Type, Value, Zone, fingerprint};
use crate::store::runtime::wait_for;
use crate::store::{Destination, Sink, SpilledBatches};

/// How many rows are on their way at once.
const IN_FLIGHT: usize = 128;

#[derive(Clone, Debug)]
pub struct TableOutput {
    pub address: TableAddress,
    pub fields: Vec<Field>,
    pub zone: Zone,
}

impl TableOutput {
    fn failure(&self, cause: impl std::fmt::Display) -> Error {
        Error::run(format!("cannot write to {}: {cause}", self.address))
    }

    /// The column of each field.
    fn columns_in(&self, table: &CassandraTable) -> Result<Vec<TableColumn>> {
        if table.columns.iter().any(|column| column.cql_type == "counter") {
            return Err(self.failure("it holds counters, which can only be added to"));
        }
        let mut columns = Vec::new();
        for field in &self.fields {
            let names = table.columns.iter().map(|column| column.name.as_str());
            let name = find(&field.name, names, "column").map_err(|error| {
                error.reworded(|words| words.replace("Cassandra has", &format!("{} has", self.address)))
            })?;
            columns.extend(table.columns.iter().find(|column| column.name == name).cloned());
        }
        match table.columns.iter().find(|column| is_key(column) && !columns.contains(column)) {
            Some(key) => Err(self.failure(format_args!("the rows lack `{}`, which is in its primary key", key.name))),
            None => Ok(columns),
        }
    }
}

fn is_key(column: &TableColumn) -> bool {
    matches!(column.kind, ColumnKind::PartitionKey | ColumnKind::Clustering)
}

impl Destination for TableOutput {
    fn name(&self) -> String {
        self.address.to_string()
    }

    fn open(&self) -> Result<Box<dyn Sink>> {
        let table = CassandraTable::open(&self.name())?;
        let columns = self.columns_in(&table)?;
        let names = quoted_list(columns.iter().map(|column| column.name.as_str()));
        let text =
            format!("INSERT INTO {} ({names}) VALUES ({})", table.quoted_name(), vec!["?"; columns.len()].join(", "));
        let insert = wait_for(async { table.prepare(&text).await.map_err(|cause| self.failure(cause)) })?;
        let types = insert.get_variable_col_specs().iter().map(|spec| spec.typ().clone().into_owned()).collect();
        Ok(Box::new(Inserting {
            output: self.clone(),
            table,
            columns,
            types,
            insert: Arc::new(insert),
            keys: HashSet::default(),
            rows: SpilledBatches::default(),
        }))
    }
}

struct Inserting {
    output: TableOutput,
    table: CassandraTable,
    /// Those of the fields.
    columns: Vec<TableColumn>,
    types: Vec<ColumnType<'static>>,
    insert: Arc<PreparedStatement>,
    /// Hashes of the primary keys so far.
    keys: HashSet<u128, foldhash::fast::RandomState>,
    rows: SpilledBatches,
}

type Row = Vec<Option<CqlValue>>;

impl Inserting {
    fn converted(&self, batch: &Batch) -> Result<Vec<Row>> {
        let zone = &self.output.zone;
        let mut rows = vec![Row::new(); batch.rows()];
        for ((field, column), ty) in self.output.fields.iter().zip(&self.columns).zip(&self.types) {
            let mut reading = field.reading;
            if field.ty != Type::Text {
                reading.decimal_mark = DecimalMark::Point;
            }
            let mut parser = Parser::new(reading, zone);
            let takes_text = matches!(column.cql_type.as_str(), "text" | "ascii");
            let is_partition_key = column.kind == ColumnKind::PartitionKey;
            let is_whole_partition_key =
                is_partition_key && self.columns.iter().filter(|other| other.kind == column.kind).count() == 1;
            let values = batch.column(&field.column);
            for (index, row) in rows.iter_mut().enumerate() {
                let value = values.value(index);
                let text = value.to_text(zone);
                let is_null = value == Value::Null || text.is_empty() && (!takes_text || is_whole_partition_key);
                if is_null && is_key(column) {
                    let error = self
                        .output
                        .failure(format_args!("a row has no `{}`, which is in its primary key", column.name));
                    return Err(error.with_help("filter such rows out, or give them a value with `coalesce`"));
                }
                let unfit = || {
                    let shown = String::from_iter(text.chars().take(80));
                    self.output
                        .failure(format_args!("{shown:?} does not fit `{}`, which is {}", column.name, column.cql_type))
                };
                row.push(if is_null { None } else { Some(parser.parse(&text, ty).ok_or_else(unfit)?) });
            }
        }
        Ok(rows)
    }

    async fn send(&self, rows: Vec<Row>) -> Result<(), ExecutionError> {
        let mut sending = JoinSet::<Result<(), ExecutionError>>::new();
        for row in rows {
            if sending.len() >= IN_FLIGHT
                && let Some(sent) = sending.join_next().await
            {
                sent.expect("sending does not panic")?;
            }
            let session = self.table.session.clone();
            let insert = self.insert.clone();
            sending.spawn(async move { retrying(|| session.execute_unpaged(&insert, &row)).await.map(drop) });
        }
        sending.join_all().await.into_iter().collect()
    }
}

impl Sink for Inserting {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        for row in self.converted(batch)? {
            let parts = self.columns.iter().zip(&row).filter(|(column, _)| is_key(column));
            let key = Vec::from_iter(parts.map(|(column, value)| (&column.name, value.as_ref().map(text_of))));
            if !self.keys.insert(fingerprint(&key)) {
                let key = key.into_iter().map(|(name, value)| format!("{name} = {:?}", value.unwrap_or_default()));
                let key = Vec::from_iter(key).join(", ");
                let error =
                    self.output.failure(format_args!("two rows have the primary key {key}, so one would be lost"));
                return Err(error.with_help("keep one row for each key, as a `unique` or `aggregate` cell does"));
            }
        }
        self.rows.push(batch).map(drop)
    }

    fn commit(&mut self) -> Result<()> {
        let sent = self.rows.batches().try_for_each(|batch| {
            let rows = self.converted(&batch?)?;
            wait_for(async { self.send(rows).await.map_err(|cause| self.output.failure(cause)) })
        });
        sent.map_err(|error| match error.fault {
            Fault::Cancelled => error,
            _ => error.with_help("some rows may have been written: running it again writes them all, and doubles none"),
        })
    }
}
