//! A retention table as cohorts, and their average.

use std::collections::BTreeMap;
use std::sync::Arc;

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
    pub rows: Vec<usize>,
    /// For the small groups, the others.
    pub except_groups: Option<Arc<[Value]>>,
}

/// Several cohorts in one period.
#[derive(Clone, Copy, Default)]
pub struct Pool {
    pub total: f64,
    pub size: f64,
    /// For each user.
    pub average: f64,
    /// Whether so few of the users are in it that it says little about the rest.
    pub is_small: bool,
    /// One of its rows.
    pub row: usize,
}

/// A pool with less than this share of the users is small.
const SMALL_POOL: f64 = 0.25;

/// Whether the row is from the data, and not one that a projection added.
pub fn is_observed(rows: ChartRows, row: usize) -> bool {
    rows.number(row, "users").is_some()
}

impl Population {
    /// The largest groups and the rest, and how many groups there are.
    pub fn all(rows: ChartRows) -> (Vec<Self>, usize) {
        let mut groups =
            rows.groups(|row| if rows.count(row, "period") == 0.0 { rows.count(row, "users") } else { 0.0 });
        let count = groups.len();
        let rest: Vec<usize> =
            groups.split_off(count.min(MOST_GROUPS)).into_iter().flat_map(|group| group.rows).collect();
        let drawn = groups.iter().map(|group| group.value.clone()).collect();
        let own = groups.into_iter().enumerate().map(|(index, group)| {
            let name = if rows.has("group") { group.name } else { "Average".into() };
            Self {
                name,
                series_color: SeriesColor::Series(index),
                cohorts: cohorts(rows, &group.rows),
                rows: group.rows,
                except_groups: None,
            }
        });
        let other = (!rest.is_empty()).then(|| Self {
            name: OTHER.into(),
            series_color: SeriesColor::Neutral,
            cohorts: Vec::new(),
            rows: rest,
            except_groups: Some(drawn),
        });
        (own.chain(other).collect(), count)
    }

    /// All the groups as one. Unless the table says which periods are incomplete, each cohort's last is taken to be.
    pub fn everyone(rows: ChartRows, has_only_complete: bool) -> Self {
        let mut own: Vec<usize> = rows.all().filter(|row| is_observed(rows, *row)).collect();
        if rows.has("cohort") && !rows.has("partial") && !has_only_complete {
            let cohort = |row: usize| (rows.value(row, "cohort"), rows.value(row, "group"));
            let last: BTreeMap<_, usize> = own.iter().map(|row| (cohort(*row), *row)).collect();
            own.retain(|row| last[&cohort(*row)] != *row);
        }
        Self {
            name: String::new(),
            series_color: SeriesColor::Strong,
            cohorts: Vec::new(),
            rows: own,
            except_groups: None,
        }
    }

    /// How many users started.
    pub fn size(&self, rows: ChartRows) -> usize {
        let starts = self.rows.iter().filter(|row| rows.count(**row, "period") == 0.0);
        starts.map(|row| rows.count(*row, "cohort_size") as usize).sum()
    }

    /// By period, over the cohorts that the data covers for the whole of it: one that has had less time to return
    /// would drag the average down.
    pub fn pooled(&self, rows: ChartRows, column: &str) -> BTreeMap<usize, Pool> {
        let mut pools: BTreeMap<usize, Pool> = BTreeMap::new();
        for row in self.complete_rows(rows) {
            let pool = pools.entry(rows.count(row, "period") as usize).or_default();
            pool.total += rows.count(row, column);
            pool.size += rows.count(row, "cohort_size");
            pool.row = row;
        }
        let largest = pools.values().map(|pool| pool.size).fold(0.0, f64::max);
        for pool in pools.values_mut() {
            pool.average = pool.total / pool.size;
            pool.is_small = pool.size < SMALL_POOL * largest;
        }
        pools
    }

    /// For a running total, each period's average increase is added to the one before. The average of the totals
    /// themselves would jump whenever a weak cohort left the pool.
    pub fn pooled_running(&self, rows: ChartRows) -> BTreeMap<usize, Pool> {
        let per_user = |row| {
            rows.number(row, "value_per_user")
                .unwrap_or_else(|| rows.count(row, "value") / rows.count(row, "cohort_size"))
        };
        let place = |row| (rows.value(row, "cohort"), rows.value(row, "group"), rows.count(row, "period") as usize);
        let known: BTreeMap<_, f64> = self.rows.iter().map(|row| (place(*row), per_user(*row))).collect();
        let mut increases: BTreeMap<usize, [f64; 2]> = BTreeMap::new();
        for row in self.complete_rows(rows) {
            let (cohort, group, period) = place(row);
            let Some(before) = period.checked_sub(1).and_then(|before| known.get(&(cohort, group, before))) else {
                continue;
            };
            let [increase, size] = increases.entry(period).or_default();
            *increase += (per_user(row) - before) * rows.count(row, "cohort_size");
            *size += rows.count(row, "cohort_size");
        }
        let mut pools = self.pooled(rows, "value");
        let mut before = None;
        for (period, pool) in &mut pools {
            if let Some((before, [increase, size])) = before.zip(increases.get(period)) {
                pool.average = before + increase / size;
            }
            before = Some(pool.average);
        }
        pools
    }

    /// By period, the value for each user of all the cohorts, with what the data has not reached projected.
    pub fn projected(&self, rows: ChartRows) -> BTreeMap<usize, f64> {
        let period = |row: usize| rows.count(row, "period") as usize;
        let projected =
            self.rows.iter().filter_map(|row| Some((period(*row), rows.number(*row, "projected_per_user")?)));
        let projected: BTreeMap<usize, f64> = projected.filter(|_| self.except_groups.is_none()).collect();
        if !rows.has("cohort") {
            return projected;
        }
        let mean = |period: usize| {
            let own: Vec<usize> =
                self.cohorts.iter().map(|cohort| cohort.periods.get(&period).copied()).collect::<Option<_>>()?;
            let total: f64 =
                own.iter().map(|row| rows.number(*row, "projected").unwrap_or_else(|| rows.count(*row, "value"))).sum();
            Some((period, total / own.iter().map(|row| rows.count(*row, "cohort_size")).sum::<f64>()))
        };
        projected.into_keys().filter_map(mean).collect()
    }

    fn complete_rows(&self, rows: ChartRows) -> impl Iterator<Item = usize> {
        self.rows.iter().copied().filter(move |row| is_observed(rows, *row) && !rows.flag(*row, "partial"))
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
