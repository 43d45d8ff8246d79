//! Felucca answers questions about raw log files. `docs/architecture.md` is the map of these modules.
#![cfg_attr(
    not(feature = "gui"),
    allow(dead_code, unused_imports, reason = "the window uses the rest, and the default build checks that")
)]

#[warn(missing_docs)]
pub mod api;
#[cfg(feature = "gui")]
mod app;
mod capture;
mod chart;
mod cli;
mod cluster;
mod data;
mod engine;
mod expr;
mod graph;
mod lang;
mod logs;
mod monoid;
mod notebook;
mod ops;
mod plan;
mod platform;
mod render;
mod steps;
mod store;

/// The `felucca` program, which is no part of the library's interface.
#[doc(hidden)]
pub use cli::main;
