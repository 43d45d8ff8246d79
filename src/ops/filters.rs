//! A notebook's filters: a time range and conditions that narrow every result. `docs/overview.md` says where they act.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Filters {
    /// A day or a time, as an analysis takes it.
    pub since: Option<String>,
    /// It is included.
    pub until: Option<String>,
    pub conditions: Vec<String>,
    /// Whether a board compares the range with the period before it.
    pub compare: bool,
}

#[derive(Clone, Copy)]
pub struct ActiveFilters<'a> {
    pub filters: &'a Filters,
    /// False for those that the user did not write, such as the period before.
    pub warns: bool,
}

impl Filters {
    pub const NONE: &'static Self = &Self { since: None, until: None, conditions: Vec::new(), compare: false };

    /// Whether they keep every row.
    pub fn is_empty(&self) -> bool {
        self.since.is_none() && self.until.is_none() && self.conditions.is_empty()
    }

    /// Each in a few words, the range first.
    pub fn labels(&self) -> Vec<String> {
        self.range_label().into_iter().chain(self.conditions.iter().cloned()).collect()
    }

    pub(super) fn range_label(&self) -> Option<String> {
        match (&self.since, &self.until) {
            (Some(since), Some(until)) => Some(format!("from {since} to {until}")),
            (Some(since), None) => Some(format!("since {since}")),
            (None, until) => until.as_ref().map(|until| format!("until {until}")),
        }
    }
}
