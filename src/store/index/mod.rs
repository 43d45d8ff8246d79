//! Adding rows to an index, and merging its files. `index_folder` keeps the folder whole while they do.

mod append;
mod compact;
mod staging;

pub use append::Append;

pub use super::index_folder::Index;
use super::index_folder::IndexWriter;
