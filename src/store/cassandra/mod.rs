//! Cassandra's tables, as a source and as a sink.

mod address;
mod connection;
mod parse;
mod settings;
mod sink;
mod table;
#[cfg(test)]
mod tests;
#[cfg(feature = "cassandra-tls")]
mod tls;
mod values;

pub use address::TableAddress;
pub use sink::TableOutput;
pub use table::{CassandraTable, TableColumn};
