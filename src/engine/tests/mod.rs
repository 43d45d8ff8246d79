//! The engine against a naive evaluator, under every setting that must not change a result.

mod behaviour;
mod joins;
mod keys;
pub mod random_graphs;
mod reshaping;
mod resident;
mod sessions;
mod sorting;
pub mod sql;
pub mod sweep;
mod windows;
