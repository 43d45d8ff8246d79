//! From a result to its figures: one file for each analysis, and `chosen` for any table.

mod chosen;
mod columns;
mod funnel;
mod lifecycle;
mod paths;
mod retention;
mod retention_charts;
mod rows;
mod segment;
mod sessions;
mod stickiness;

pub use chosen::{as_chosen, suggested};
pub use segment::of_other_groups as segment_of_other_groups;

use self::rows::Rows;
use super::{Chart, Numbers, spelling};
use crate::data::{Interval, Result, Unit};
use crate::ops::Settings;

/// The operators that have charts of their own.
pub const ANALYSES: [&str; 7] = ["segment", "retention", "funnel", "lifecycle", "stickiness", "sessions", "paths"];

/// A breakdown draws this many groups, the largest.
const MOST_GROUPS: usize = 20;
const OTHER: &str = "(other)";
const INCOMPLETE: &str = "Dashed: the data covers only part of the period.";

/// `op` is one of `ANALYSES`.
pub fn of_analysis(op: &str, settings: &Settings, numbers: &Numbers) -> Result<Vec<Chart>> {
    let rows = Rows(&numbers.table);
    match op {
        "segment" => segment::charts(settings, rows, numbers.other.as_ref().map(Rows)),
        "retention" => retention_charts::charts(settings, rows),
        "funnel" => Ok(vec![funnel::chart(settings, rows)?]),
        "lifecycle" => Ok(vec![lifecycle::chart(settings, rows)?]),
        "sessions" => sessions::charts(settings, rows),
        "stickiness" => Ok(vec![stickiness::chart(rows)?]),
        _ => Ok(vec![paths::chart(settings, rows)?]),
    }
}

/// What a period is called: `week`, or `3 days`.
fn period_name(step: Interval) -> String {
    if step.count == 1 { step.unit.name().into() } else { step.to_string() }
}

/// What goes before a period's start to name it.
fn period_prefix(step: Interval) -> String {
    if step == (Interval { count: 1, unit: Unit::Day }) {
        String::new()
    } else {
        capitalised(&period_name(step)) + " from"
    }
}

fn capitalised(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}

/// A note about what a chart has no room for, if anything.
fn left_out(shown: usize, all: usize, noun: &str) -> Option<String> {
    (all > shown).then(|| {
        format!("{} of {} are drawn. The table has them all.", spelling::count(shown), spelling::counted(all, noun))
    })
}

fn pooled_note(groups: usize) -> Option<String> {
    (groups > MOST_GROUPS).then(|| {
        format!(
            "{OTHER} holds the {} after the {MOST_GROUPS} largest.",
            spelling::counted(groups - MOST_GROUPS, "group")
        )
    })
}
