//! The operators: one file each, with its settings, its output schema and the steps that it expands to.

mod aggregate;
pub mod analytics;
mod builder;
mod chart;
mod definition;
mod filter;
mod grouping;
mod concat;
mod explode;
mod join;
mod map;
mod pivot;
mod quantiles;
mod random;
mod reduce;
mod script;
mod split;
mod unique;
mod window;
mod note;
mod project;
mod query;
mod read;
mod settings;
mod sort;
mod take;
mod union;
mod write;

pub use builder::{Builder, Evaluate, Purpose, Relation, Surroundings};
pub use definition::{Body, Category, Inputs, Kind, Operator, Setting};
pub use script::{Closure, Closures};
pub use settings::Settings;
pub use window::FUNCTIONS as WINDOW_FUNCTIONS;

use crate::data::{Error, Result};

/// In the order of the palette and the manual.
pub static OPERATORS: &[&Operator] = &[
    &read::READ,
    &filter::FILTER,
    &project::PROJECT,
    &aggregate::AGGREGATE,
    &sort::SORT,
    &take::TAKE,
    &unique::UNIQUE,
    &random::RANDOM,
    &split::SPLIT,
    &explode::EXPLODE,
    &window::WINDOW,
    &pivot::PIVOT,
    &join::JOIN,
    &concat::CONCAT,
    &analytics::SEGMENT,
    &analytics::RETENTION,
    &analytics::FUNNEL,
    &analytics::LIFECYCLE,
    &analytics::STICKINESS,
    &analytics::PATHS,
    &analytics::SESSIONS,
    &analytics::COHORT,
    &analytics::ATTRIBUTE,
    &analytics::PROPERTY,
    &query::QUERY,
    &map::MAP,
    &reduce::REDUCE,
    &write::WRITE,
    &chart::CHART,
    &note::NOTE,
];

pub fn operator(name: &str) -> Result<&'static Operator> {
    OPERATORS.iter().copied().find(|operator| operator.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        Error::usage(format!("there is no operator `{name}`"))
            .suggesting(name, OPERATORS.iter().map(|known| known.name))
    })
}
