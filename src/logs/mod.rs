//! Framing, formats and parse trees.

mod pending;

pub use pending::*;
