//! Finding the files that a path names, and getting at what they hold.

mod content;
mod file;
mod formulas;
mod layer;
mod listing;
mod parquet;
mod pipe;
mod stamp;
mod tar;
mod unpacked;
mod workbook;

pub use content::{Content, Holds, Stream};
pub use file::{Handle, Location, StoredFile};
pub(super) use listing::is_bookkeeping;
pub use listing::list;
pub use parquet::ParquetFile;
pub use stamp::{Change, Stamp};
