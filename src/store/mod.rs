//! Files, S3, Parquet and rollups.

mod draft;
pub mod export;
pub mod index;
pub mod input;
mod lasting;
mod paths;
pub mod rollup;
pub mod s3;
mod sink;
mod spill;
mod whole_file;
mod whole_folder;

pub use lasting::{Store, Update};
pub use paths::{is_url, resolve};
pub use sink::{Destination, LineEncoder, LineSink, Sink};
pub use spill::{SpillFile, SpilledBatches};
pub use whole_file::WholeFile;
