//! The times that a notebook's filters select, and the period before them.

use crate::data::{Clock, Error, Result, Value};
use crate::expr::syntax::parse;
use crate::expr::{Env, substitute};
use crate::ops::Filters;
use crate::ops::analytics::TimeRange;

impl Filters {
    /// Finds the faults that do not depend on any rows.
    pub fn check(&self, env: &Env) -> Result<()> {
        self.range(env)?;
        self.conditions.iter().try_for_each(|condition| parse(condition).map(drop))
    }

    pub fn range(&self, env: &Env) -> Result<TimeRange> {
        let [since, until] = self.ends(env)?;
        TimeRange::between(since.as_deref(), until.as_deref(), env).map_err(Error::unplaced)
    }

    /// `since` and `until`, with their parameters filled in.
    pub(super) fn ends(&self, env: &Env) -> Result<[Option<String>; 2]> {
        let filled = |end: &Option<String>| end.as_deref().map(|text| substitute(text, env)).transpose();
        Ok([filled(&self.since)?, filled(&self.until)?])
    }

    /// The same conditions over as long a time, which ends where this range starts. A range with no end runs to the
    /// end of today. `None` if it has no start.
    pub fn period_before(&self, env: &Env) -> Result<Option<Self>> {
        let range = self.range(env)?;
        let mut clock = Clock::new(&env.zone);
        let tomorrow = clock.date(env.now) + 1;
        let end = range.end.unwrap_or_else(|| clock.start_of(tomorrow));
        let Some(start) = range.start.filter(|start| *start < end) else { return Ok(None) };
        let [first_day, next_day] = [start, end].map(|time| clock.date(time));
        // Whole days are counted on the calendar, since a change of the clocks makes one longer.
        let ends = if clock.start_of(first_day) == start && clock.start_of(next_day) == end {
            [first_day - (next_day - first_day), first_day - 1].map(Value::Date)
        } else {
            [start - (end - start), start - 1].map(Value::Time)
        };
        let [since, until] = ends.map(|end| Some(end.to_text(&env.zone)));
        Ok(Some(Self { since, until, ..self.clone() }))
    }
}
