//! Framing, formats and parse trees.
//!
//! The `Catalog` lists files, `probe`s each from its first bytes, and groups those that read alike into a `Source`.
//! A source is cut into `Split`s, from which a scanner in `scan` extracts the fields at the root of the `tree`.

mod agreement;
mod catalog;
mod detect;
mod drill;
mod extent;
mod format;
mod groups;
mod head;
mod identity;
mod ledger;
mod outline;
mod probe;
mod roles;
mod sample;
mod scan;
mod search;
mod sections;
mod settings;
mod source;
mod split;
mod table;
#[cfg(test)]
mod tests;
mod tree;
mod watch;

pub use agreement::Agreement;
pub use catalog::{Catalog, Demand, Snapshot};
pub use drill::RawRecord;
#[cfg(feature = "gui")]
pub use format::Formats;
pub use identity::Chunk;
pub use ledger::{EachLineOnce, Ledger, Rewritten};
pub use outline::Twig;
pub use sections::Section;
pub use settings::{LayoutSettings, ReadSettings};
pub use source::{POSITION, Source};
pub use split::Split;
pub use tree::{Branch, Origin};
pub use watch::Difference;
