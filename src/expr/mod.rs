//! Expressions: parsed from SQL's syntax, bound to a schema, and evaluated a batch at a time.

mod aggregate_call;
mod bind;
mod functions;
mod impossible;
mod kernels;
mod measure;
mod once_per_value;
mod operand;
mod operators;
mod params;
pub mod syntax;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeMap;

pub use functions::{Function, list_elements};
pub use measure::{AggregateCall, Grouping, Measure, is_aggregate};
pub use params::{escape_parameters, substitute};
pub use syntax::{all_of, bracketed, equals, quote_field, quote_text};
pub use tree::{Expr, Kernel};

use crate::data::{Schema, Zone};

/// What an expression may depend on besides its row.
#[derive(Clone, Debug)]
pub struct Env {
    pub zone: Zone,
    /// The time that `today` and `AGO` count from.
    pub now: i64,
    pub params: BTreeMap<String, String>,
}

/// Where the names in an expression are looked up.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub schema: &'a Schema,
    pub env: &'a Env,
}
