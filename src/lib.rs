//! Felucca answers questions about raw log files. `docs/architecture.md` is the map of these modules.

mod data;
mod expr;
mod logs;
mod monoid;
mod store;
