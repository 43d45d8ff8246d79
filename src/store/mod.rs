//! Reading and writing files wherever they are kept, and the indexes and rollups that are made of them.

mod appendable;
mod backend;
pub mod cassandra;
mod cluster_url;
mod draft;
pub mod export;
mod folder_names;
pub mod index;
mod index_folder;
pub mod input;
pub mod kafka;
mod paths;
pub mod rollup;
mod runtime;
mod sink;
mod spill;
pub mod url_secrets;
mod whole_file;
mod whole_folder;

pub use appendable::{AppendableStore, Update};
#[cfg(feature = "gui")]
pub use backend::{Entry, WILDCARDS, store_of};
pub use backend::{is_file_store, real_path, save};
pub use paths::{is_url, resolve, split_query, without_query};
pub use sink::{Destination, LineEncoder, LineSink, Sink};
pub use spill::{SpillFile, SpilledBatches};
pub use whole_file::WholeFile;
