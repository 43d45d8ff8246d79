//! The operators: one file each, with its settings, its output schema and the steps that it expands to.

mod aggregate;
pub mod analytics;
mod builder;
mod cell;
pub mod chart;
mod closure;
mod concat;
mod definition;
mod exclusions;
mod explode;
mod facts;
mod filter;
mod filtering;
mod filters;
mod grouping;
mod join;
mod map;
mod new_lines;
mod note;
mod pig;
mod pivot;
mod presentation;
mod project;
#[cfg(test)]
mod python_tests;
mod quantiles;
mod query;
mod questions;
mod random;
mod read;
mod recall;
mod reduce;
#[cfg(test)]
mod reference_tests;
mod rollup;
mod script;
mod series;
mod setting_definition;
mod settings;
mod sort;
mod sorted_values;
mod split;
mod take;
mod template;
mod top;
mod union;
mod unique;
mod values;
mod window;
mod write;
mod write_rows;

pub use aggregate::AGGREGATE;
pub use analytics::attribute::ATTRIBUTE;
pub use analytics::property::PROPERTY;
#[cfg(feature = "gui")]
pub use analytics::segment::SEGMENT;
pub use analytics::sessions::SESSIONS;
pub use builder::{Builder, PlanContext, Purpose, Relation};
pub use cell::Cell;
pub use chart::CHART;
pub use closure::{Closure, Closures};
pub use definition::{Body, Category, Charts, DrillDown, Filtering, Inputs, Operator, QuerySyntax};
pub use facts::{Answers, CommandOutputs, Facts, Need, Target};
pub use filter::FILTER;
pub use filtering::is_carried_filter;
pub use filters::{ActiveFilters, Filters};
pub use join::JOIN;
pub use note::NOTE;
pub use pig::{PIG, has_store_statement};
pub use pivot::PIVOT;
pub use presentation::Presentation;
pub use project::PROJECT;
pub use query::QUERY;
pub use questions::QUESTIONS;
pub use random::RANDOM;
pub use read::READ;
pub use recall::RECALL;
pub use rollup::ROLLUP;
pub use script::{command_output, with_parameters};
pub use setting_definition::{Kind, Setting};
pub use settings::{Settings, Trees};
pub use sort::SORT;
pub use take::TAKE;
pub use template::{Template, TemplateInput, is_amount};
pub use top::TOP;
pub use values::VALUES;
pub use window::FUNCTIONS as WINDOW_FUNCTIONS;

use crate::data::{Error, Result};

/// In the order of the palette and the manual.
pub static OPERATORS: &[&Operator] = &[
    &read::READ,
    &recall::RECALL,
    &values::VALUES,
    &filter::FILTER,
    &project::PROJECT,
    &aggregate::AGGREGATE,
    &top::TOP,
    &sort::SORT,
    &take::TAKE,
    &unique::UNIQUE,
    &random::RANDOM,
    &split::SPLIT,
    &explode::EXPLODE,
    &series::SERIES,
    &window::WINDOW,
    &pivot::PIVOT,
    &join::JOIN,
    &concat::CONCAT,
    &analytics::segment::SEGMENT,
    &analytics::retention::RETENTION,
    &analytics::funnel::FUNNEL,
    &analytics::lifecycle::LIFECYCLE,
    &analytics::stickiness::STICKINESS,
    &analytics::paths::PATHS,
    &analytics::change::CHANGE,
    &analytics::drivers::DRIVERS,
    &analytics::experiment::EXPERIMENT,
    &analytics::sessions::SESSIONS,
    &analytics::cohort::COHORT,
    &analytics::attribute::ATTRIBUTE,
    &analytics::property::PROPERTY,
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
