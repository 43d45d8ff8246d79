//! Discovery: all the reading that comes before a plan. It lists files, detects their formats and samples their fields.

mod catalog;
mod detect;
mod envelope;
mod general;
mod head;
mod layouts;
mod parallel;
mod probe;
mod search;
mod table;
mod trial;
mod watch;

pub use catalog::{Catalog, DiscoveredFiles, FileSet, Snapshot};
pub use head::TextLayout;
pub use parallel::Search;
pub use probe::{Findings, Probe};
pub use search::Demand;
pub use watch::Difference;
