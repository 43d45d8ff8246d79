//! Applying a notebook's filters. `plan/filtering.rs` decides where.

mod range;
mod steps;

pub use steps::is_carried_filter;
