//! From files to records with fields and roles.
//!
//! Under a file's containers, which `store::input` opens, a format is a stack of layers, each with its folder: the
//! `framing` of records, any `wrapper`s, the `record` itself, and its `roles`. A `format` file describes them.
//! `discovery` finds out which a file has. Files that read alike make a `source`, which is cut into splits and
//! scanned. The `ledger` remembers what a store has counted, across rotation.

mod discovery;
mod fields;
mod format;
mod framing;
mod ledger;
mod record;
mod roles;
mod settings;
mod source;
mod wrapper;

pub use discovery::{Catalog, Demand, Difference, DiscoveredFiles, FileSet, Search, Snapshot};
pub use fields::{POSITION, members, path_expression};
#[cfg(feature = "gui")]
pub use format::Formats;
pub use format::{Branch, Caveat, DefinedBy};
pub use ledger::{EachLineOnce, Ledger, Rewritten};
pub use roles::{Role, role_doubt};
pub use settings::{LayoutSettings, ReadSettings};
pub use source::{Agreement, Chunk, FieldNode, Layer, RawRecord, Section, Source, Split};
