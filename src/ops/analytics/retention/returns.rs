//! The periods that one user counts in.

use crate::data::{Column, Number, Periods, Result};
use crate::ops::analytics::parts::{CoveredTimes, PeriodSet, Unfold};

/// From a user's cohort and return periods, the periods that they count in.
#[derive(Debug, Hash)]
pub struct Returns {
    pub counted: Counted,
    pub most: i64,
    /// Set where the data's coverage is read too: to list users, all but `Each` need it.
    pub periods: Option<Periods>,
    /// Whether the periods that the data covers only in part are left out.
    pub is_pooled: bool,
}

/// The periods after the cohort's own.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Counted {
    Each,
    /// For the table to add up, so that the cost does not follow how long a user stayed.
    Last,
    /// All that the table has rows for, up to the last return.
    UpToLast,
    /// All that the table has rows for.
    All,
}

impl Unfold<1> for Returns {
    fn facts(&self, columns: &[&Column], row: usize, out: &mut Vec<[i64; 1]>) -> Result<()> {
        let Some(Number::Int(cohort)) = columns[0].numbers()[row] else { return Ok(()) };
        let later = PeriodSet::members(columns[1], row).filter(|period| *period > cohort);
        let limit = cohort.saturating_add(self.most);
        let Some(periods) = &self.periods else {
            out.push([cohort]);
            if self.counted == Counted::Last {
                out.extend(later.last().map(|last| last.min(limit)).filter(|last| *last > cohort).map(|last| [last]));
            } else {
                out.extend(later.take_while(|period| *period <= limit).map(|period| [period]));
            }
            return Ok(());
        };
        let extent = CoveredTimes::read(&columns[2].value(row), &periods.zone)?;
        let mut calendar = periods.calendar();
        let counted = if self.counted == Counted::Each {
            [cohort].into_iter().chain(later.take_while(|period| *period <= limit)).collect()
        } else {
            let last = if self.counted == Counted::All {
                extent.last().map(|time| calendar.period(time))
            } else {
                later.last()
            };
            extent.periods(cohort, last.unwrap_or(cohort).min(limit), &mut calendar)?
        };
        let counted = counted.into_iter().filter(|period| !self.is_pooled || extent.covers(&calendar.times(*period)));
        out.extend(counted.map(|period| [period]));
        Ok(())
    }
}
