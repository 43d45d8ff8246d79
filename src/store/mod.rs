//! Files, S3, Parquet and rollups.

mod draft;
pub mod export;
pub mod input;
mod sink;
mod spill;
mod whole_file;
mod whole_folder;

pub use sink::{Destination, Sink};
pub use spill::{SpillFile, SpilledBatches};
pub use whole_file::WholeFile;
