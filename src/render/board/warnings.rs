//! A run's warnings, as a board shows them.

use std::collections::BTreeMap;

use super::{BoardQuery, Results};
use crate::data::Warning;
use crate::engine::Report;

/// Between a cell's name and a filter, in the warning that the filter does not apply there.
const NOT_FILTERED: &str = " is not filtered by ";
const MOST_NAMED_CELLS: usize = 5;

/// Whether it says that some tiles ignore a filter.
pub(super) fn is_about_filter(warning: &Warning) -> bool {
    warning.text.contains(" not filtered by ")
}

impl BoardQuery {
    /// Without those that a board shows in its own way. Cells that ignore one filter share one, which comes first.
    pub fn warnings(&self, report: &Report, results: &Results) -> Vec<Warning> {
        let all = report.warnings_with_remedies();
        let mut unfiltered: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        let mut others = Vec::new();
        for warning in all.iter().filter(|warning| !self.is_needless(&warning.text)) {
            match warning.text.split_once(NOT_FILTERED) {
                Some((cell, filter)) => unfiltered.entry(filter).or_default().push(cell),
                None => others.push(warning.clone()),
            }
        }
        let merged = unfiltered.into_iter().map(|(filter, cells)| Warning::new(not_filtered(&cells, filter)));
        merged.chain(self.stray_warnings(results)).chain(others).collect()
    }

    fn is_needless(&self, text: &str) -> bool {
        // A member is looked for only in the records that the filters keep, unless they name it themselves.
        let filters = &self.graph.filters;
        let is_filtered_out = |member: &str| {
            let key = member.rsplit_once('.').map(|(_, key)| key.trim_matches('`'));
            !filters.is_empty() && key.is_some_and(|key| filters.conditions.iter().all(|own| !own.contains(key)))
        };
        text.contains(" incomplete: covered only in part")
            || text.starts_with("the time range lies outside the data")
            || text.strip_prefix("no record has `").and_then(|rest| rest.strip_suffix('`')).is_some_and(is_filtered_out)
    }
}

fn not_filtered(cells: &[&str], filter: &str) -> String {
    if let [only] = cells {
        return format!("{only}{NOT_FILTERED}{filter}");
    }
    let filter = filter.replacen("since its rows", "since their rows", 1);
    let text = format!("{} cells are not filtered by {filter}", cells.len());
    let stop = if filter.ends_with('?') { "" } else { "." };
    if cells.len() > MOST_NAMED_CELLS { text } else { format!("{text}{stop} They are {}", cells.join(", ")) }
}
