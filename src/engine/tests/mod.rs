//! The engine against a naive evaluator, under every setting that must not change a result.

mod behaviour;
mod random_graphs;
pub mod sweep;
