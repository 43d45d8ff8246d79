//! A retention table as cohorts, and their average.

use std::collections::BTreeMap;

use crate::chart::SeriesColor;
use crate::chart::captions::{MOST_GROUPS, OTHER};
use crate::chart::rows::{ChartRows, label};
use crate::data::Value;

pub struct Cohort {
    pub name: String,
    /// It also holds everyone who started before the data does.
    pub is_first: bool,
    /// Its rows by period.
    pub periods: BTreeMap<usize, usize>,
}

/// The rows of one group, or of all the small ones.
pub struct Population {
    pub name: String,
    pub series_color: SeriesColor,
    /// None for the small groups.
    pub cohorts: Vec<Cohort>,
    rows: Vec<usize>,
}

/// The total of a column over several cohorts in one period, and the total of their sizes.
#[derive(Clone, Copy, Default)]
pub struct Pool {
    pub total: f64,
    pub size: f64,
}

impl Population {
    /// The largest groups and the rest, and how many groups there are.
    pub fn all(rows: ChartRows) -> (Vec<Self>, usize) {
        let mut groups =
            rows.groups(|row| if rows.count(row, "period") == 0.0 { rows.count(row, "users") } else { 0.0 });
        let count = groups.len();
        let rest: Vec<usize> =
            groups.split_off(count.min(MOST_GROUPS)).into_iter().flat_map(|group| group.rows).collect();
        let own = groups.into_iter().enumerate().map(|(index, group)| {
            let name = if rows.has("group") { group.name } else { "Average".into() };
            Self {
                name,
                series_color: SeriesColor::Series(index),
                cohorts: cohorts(rows, &group.rows),
                rows: group.rows,
            }
        });
        let other = (!rest.is_empty()).then(|| Self {
            name: OTHER.into(),
            series_color: SeriesColor::Neutral,
            cohorts: Vec::new(),
            rows: rest,
        });
        (own.chain(other).collect(), count)
    }

    /// By period, over the cohorts that the data covers for the whole of it: one that has had less time to return
    /// would drag the average down.
    pub fn pooled(&self, rows: ChartRows, column: &str) -> BTreeMap<usize, Pool> {
        let mut pools: BTreeMap<usize, Pool> = BTreeMap::new();
        for row in self.rows.iter().copied().filter(|row| !rows.flag(*row, "partial")) {
            let pool = pools.entry(rows.count(row, "period") as usize).or_default();
            pool.total += rows.count(row, column);
            pool.size += rows.count(row, "cohort_size");
        }
        pools
    }
}

fn cohorts(rows: ChartRows, own: &[usize]) -> Vec<Cohort> {
    let mut cohorts: BTreeMap<Value, Cohort> = BTreeMap::new();
    for row in own.iter().copied().filter(|_| rows.has("cohort")) {
        let new = |start: &Value| Cohort {
            name: label(start, rows.0),
            is_first: rows.flag(row, "first_cohort"),
            periods: BTreeMap::new(),
        };
        let cohort = cohorts.entry(rows.value(row, "cohort")).or_insert_with_key(new);
        cohort.periods.insert(rows.count(row, "period") as usize, row);
    }
    cohorts.into_values().collect()
}
