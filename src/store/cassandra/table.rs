//! A table's columns, and reading it a range of tokens at a time.

use std::fmt::Display;
use std::sync::Arc;

use scylla::client::session::Session;
use scylla::deserialize::row::DeserializeRow;
use scylla::errors::ExecutionError;
use scylla::response::query_result::QueryResult;
use scylla::response::{PagingState, PagingStateResponse};
use scylla::serialize::row::SerializeRow;
use scylla::statement::Statement;
use scylla::statement::prepared::PreparedStatement;
use scylla::value::Row;
use serde::{Deserialize, Serialize};

use super::connection::{retrying, session};
use super::{TableAddress, values};
use crate::data::{Column, Error, Result, Type, Value};
use crate::store::runtime::wait_for;

const RANGES: usize = 64;
const PAGE_ROWS: i32 = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TableColumn {
    pub name: String,
    pub(super) cql_type: String,
    pub(super) kind: ColumnKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum ColumnKind {
    PartitionKey,
    Clustering,
    Static,
    Regular,
}

impl TableColumn {
    pub fn ty(&self) -> Type {
        values::type_of(&self.cql_type)
    }
}

pub struct CassandraTable {
    pub(super) address: TableAddress,
    pub(super) session: Arc<Session>,
    /// In the order of `SELECT *`.
    pub columns: Vec<TableColumn>,
    /// Whether its tokens are the 64-bit numbers of the usual partitioner. If not, it is read as one range.
    has_known_tokens: bool,
}

/// Some rows.
pub struct Page {
    pub rows: usize,
    pub bytes: u64,
    pub columns: Vec<Column>,
    /// For each column, how many of its values are null here only because no number or time is that large.
    pub out_of_range: Vec<u64>,
}

impl CassandraTable {
    pub fn open(url: &str) -> Result<Self> {
        wait_for(async {
            let mut table = Self::connect(url).await?;
            table.read_schema().await.map(|()| table)
        })
    }

    /// The keyspaces at `cassandra://HOST`, or the tables at `cassandra://HOST/KEYSPACE`, and whether they are tables.
    pub fn names_in(url: &str) -> Result<(Vec<String>, bool)> {
        let url = url.trim_end_matches('/');
        let has_keyspace = url.matches('/').count() > 2;
        wait_for(async {
            let any = Self::connect(&format!("{url}/{}", if has_keyspace { "-" } else { "-/-" })).await?;
            let tables = "SELECT table_name FROM system_schema.tables WHERE keyspace_name = ?";
            let names =
                if has_keyspace { any.names(tables, (&any.address.keyspace,)).await } else { any.keyspaces().await };
            Ok((names?, has_keyspace))
        })
    }

    async fn connect(url: &str) -> Result<Self> {
        let address = url.parse()?;
        Ok(Self { session: session(&address).await?, address, columns: Vec::new(), has_known_tokens: false })
    }

    async fn keyspaces(&self) -> Result<Vec<String>> {
        self.names("SELECT keyspace_name FROM system_schema.keyspaces", ()).await
    }

    async fn names(&self, query: &str, values: impl SerializeRow) -> Result<Vec<String>> {
        Ok(self.look_up(query, values).await?.into_iter().map(|(name,): (String,)| name).collect())
    }

    async fn read_schema(&mut self) -> Result<()> {
        let keyspaces = self.keyspaces().await?;
        self.address.keyspace = find(&self.address.keyspace, keyspaces.iter().map(String::as_str), "keyspace")?.into();
        let query =
            "SELECT table_name, kind, position, column_name, type FROM system_schema.columns WHERE keyspace_name = ?";
        let all: Vec<(String, String, i32, String, String)> = self.look_up(query, (&self.address.keyspace,)).await?;
        let mut tables = Vec::from_iter(all.iter().map(|(table, ..)| table.as_str()));
        tables.dedup();
        self.address.table = find(&self.address.table, tables.into_iter(), "table")?.into();
        let mut columns = Vec::new();
        for (_, kind, position, name, cql_type) in all.into_iter().filter(|(table, ..)| *table == self.address.table) {
            let kind = match kind.as_str() {
                "partition_key" => ColumnKind::PartitionKey,
                "clustering" => ColumnKind::Clustering,
                "static" => ColumnKind::Static,
                _ => ColumnKind::Regular,
            };
            columns.push((position, TableColumn { name, cql_type, kind }));
        }
        columns.sort_by_key(|(position, column)| (column.kind, *position));
        self.columns = columns.into_iter().map(|(_, column)| column).collect();
        let partitioners = self.names("SELECT partitioner FROM system.local", ()).await?;
        // The system's own tables have partitioners of their own.
        self.has_known_tokens = !self.address.keyspace.starts_with("system")
            && partitioners.iter().any(|name| name.ends_with("Murmur3Partitioner"));
        Ok(())
    }

    async fn look_up<R: for<'a> DeserializeRow<'a, 'a>>(
        &self,
        query: &str,
        values: impl SerializeRow,
    ) -> Result<Vec<R>> {
        let result =
            retrying(|| self.session.query_unpaged(query, &values)).await.map_err(|cause| self.failure(cause))?;
        let rows = result.into_rows_result().map_err(|cause| self.failure(cause))?;
        let rows = rows.rows().map_err(|cause| self.failure(cause))?;
        rows.map(|row| row.map_err(|cause| self.failure(cause))).collect()
    }

    fn failure(&self, cause: impl Display) -> Error {
        Error::run(format!("cannot read {}: {cause}", self.address))
    }

    pub(super) fn quoted_name(&self) -> String {
        format!("{}.{}", quoted(&self.address.keyspace), quoted(&self.address.table))
    }

    pub(super) async fn prepare(&self, text: &str) -> Result<PreparedStatement, ExecutionError> {
        let mut statement = Statement::new(text).with_page_size(PAGE_ROWS);
        statement.set_is_idempotent(true);
        retrying(|| async { Ok(self.session.prepare(statement.clone()).await?) }).await
    }

    /// Into how many parts it is split.
    pub fn ranges(&self) -> usize {
        if self.has_known_tokens { RANGES } else { 1 }
    }

    /// Gives the rows of one range, a page at a time. A name that no column has gives nulls.
    pub fn scan(&self, range: usize, fields: &[(&str, Type)], emit: &mut dyn FnMut(Page) -> Result<()>) -> Result<()> {
        if !self.has_known_tokens {
            return self.select(fields, "", &[], emit);
        }
        let keys = self.columns.iter().filter(|column| column.kind == ColumnKind::PartitionKey);
        let token = format!("token({})", quoted_list(keys.map(|column| column.name.as_str())));
        // No key has the least token.
        self.select(
            fields,
            &format!("WHERE {token} > ? AND {token} <= ?"),
            &[boundary(range), boundary(range + 1)],
            emit,
        )
    }

    /// At most `rows` first values of a column, from several partitions.
    pub fn sample(&self, name: &str, rows: usize) -> Result<Column> {
        let ty = self.columns.iter().find(|column| column.name == name).map_or(Type::Text, TableColumn::ty);
        let sample = |limits: String| {
            let mut values = Column::empty(ty);
            let mut keep = |page: Page| {
                values.append(&page.columns[0]);
                Ok(())
            };
            self.select(&[(name, ty)], &limits, &[], &mut keep).map(|()| values)
        };
        // Cassandra before 3.6, and some of its imitations, have no limit for each partition.
        sample(format!("PER PARTITION LIMIT {} LIMIT {rows}", rows.div_ceil(10)))
            .or_else(|_| sample(format!("LIMIT {rows}")))
    }

    fn select(
        &self,
        fields: &[(&str, Type)],
        clauses: &str,
        tokens: &[i64],
        emit: &mut dyn FnMut(Page) -> Result<()>,
    ) -> Result<()> {
        let exists = |name: &&str| self.columns.iter().any(|column| column.name == *name);
        let mut names = Vec::from_iter(fields.iter().map(|(name, _)| *name).filter(exists));
        // Even counting rows takes a column.
        names.extend(names.is_empty().then(|| self.columns[0].name.as_str()));
        let text = format!("SELECT {} FROM {} {clauses}", quoted_list(names.iter().copied()), self.quoted_name());
        let statement = wait_for(async { self.prepare(&text).await.map_err(|cause| self.failure(cause)) })?;
        let mut state = PagingState::start();
        loop {
            let fetch = retrying(|| self.session.execute_single_page(&statement, tokens, state.clone()));
            let (result, more) = wait_for(async { fetch.await.map_err(|cause| self.failure(cause)) })?;
            emit(self.page(result, &names, fields)?)?;
            match more {
                PagingStateResponse::HasMorePages { state: next } => state = next,
                PagingStateResponse::NoMorePages => return Ok(()),
            }
        }
    }

    /// `names` are those that were selected.
    fn page(&self, result: QueryResult, names: &[&str], fields: &[(&str, Type)]) -> Result<Page> {
        let result = result.into_rows_result().map_err(|cause| self.failure(cause))?;
        let mut page = Page {
            rows: result.rows_num(),
            bytes: result.rows_bytes_size() as u64,
            columns: fields.iter().map(|(_, ty)| Column::empty(*ty)).collect(),
            out_of_range: vec![0; fields.len()],
        };
        let places = Vec::from_iter(fields.iter().map(|(name, _)| names.iter().position(|own| own == name)));
        for row in result.rows::<Row>().map_err(|cause| self.failure(cause))? {
            let row = row.map_err(|cause| self.failure(cause))?;
            for (index, (name, ty)) in fields.iter().enumerate() {
                let cell = places[index].and_then(|place| row.columns.get(place)?.as_ref());
                let value = cell.map_or(Some(Value::Null), values::value_of);
                page.out_of_range[index] += u64::from(value.is_none());
                let value = value.unwrap_or(Value::Null);
                if value.ty().is_some_and(|own| own != *ty) {
                    return Err(self
                        .failure(format_args!("the type of `{name}` has changed"))
                        .with_help("run it again"));
                }
                page.columns[index].push(&value);
            }
        }
        Ok(page)
    }
}

/// The token at which a range starts.
pub(super) fn boundary(range: usize) -> i64 {
    let token = i128::from(i64::MIN) + (1 << 64) * range as i128 / RANGES as i128;
    token.try_into().unwrap_or(i64::MAX)
}

/// The name as it is spelt, or else in another letter case, since CQL takes a name without quotes as lower case.
pub(super) fn find<'a>(name: &str, names: impl Iterator<Item = &'a str> + Clone, kind: &str) -> Result<&'a str> {
    let same = names.clone().find(|own| *own == name);
    let found = same.or_else(|| names.clone().find(|own| own.eq_ignore_ascii_case(name)));
    found.ok_or_else(|| Error::run(format!("Cassandra has no {kind} `{name}`")).suggesting(name, names))
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) fn quoted_list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(names.map(quoted)).join(", ")
}
