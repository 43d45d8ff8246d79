//! Finding the files that a path names, and getting at what they hold.

mod content;
mod delta;
mod detect;
mod formulas;
mod handle;
mod layer;
mod listing;
mod parquet;
mod pipe;
mod stamp;
mod table;
mod tar;
mod unpacked;
mod workbook;

pub use content::{Content, Holds, StoredFile, Stream};
pub use handle::Handle;
pub use listing::list;
pub use parquet::ParquetFile;
#[cfg(test)]
pub use parquet::fixture::written_by_polars;
pub use stamp::{Change, Stamp};

use crate::data::Result;

/// Is told how many stored bytes were newly read. Its error stops the reading.
type Progress<'a> = &'a dyn Fn(u64) -> Result<()>;
