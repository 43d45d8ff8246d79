//! The operators: one file each, with its settings, its output schema and the steps that it expands to.

mod aggregate;
pub mod analytics;
mod builder;
mod chart;
mod concat;
mod definition;
mod exclusions;
mod explode;
mod facts;
mod filter;
mod grouping;
mod join;
mod map;
mod new_lines;
mod note;
mod pig;
mod pivot;
mod project;
mod quantiles;
mod query;
mod random;
mod read;
mod recall;
mod reduce;
#[cfg(test)]
mod reference_tests;
mod rollup;
mod script;
mod settings;
mod sort;
mod sorted_values;
mod split;
mod take;
mod union;
mod unique;
mod window;
mod write;

pub use builder::{Builder, Purpose, Relation, Surroundings};
pub use definition::{Body, Category, Inputs, Kind, Operator, Setting};
pub use facts::{Answers, Facts, Need, Target};
pub use script::{Closure, Closures, with_parameters};
pub use settings::Settings;
pub use window::FUNCTIONS as WINDOW_FUNCTIONS;

use crate::data::{Error, Result};

/// In the order of the palette and the manual.
pub static OPERATORS: &[&Operator] = &[
    &read::READ,
    &recall::RECALL,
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
    &pig::PIG,
    &map::MAP,
    &reduce::REDUCE,
    &write::WRITE,
    &rollup::ROLLUP,
    &chart::CHART,
    &note::NOTE,
];

pub fn operator(name: &str) -> Result<&'static Operator> {
    OPERATORS.iter().copied().find(|operator| operator.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        Error::usage(format!("there is no operator `{name}`"))
            .suggesting(name, OPERATORS.iter().map(|known| known.name))
    })
}
