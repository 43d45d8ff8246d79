//! Retention as curves over the periods since the start.

use super::{AVERAGE, AVERAGE_USERS, EVERYONE, FAINT, Metric, Retention};
use crate::chart::captions::{INCOMPLETE, MOST_GROUPS, left_out, pooled_note};
use crate::chart::figure::{Datum, Plot, Series, Style};
use crate::chart::{Chart, Dashed, Figure, Scale, SeriesColor, spelling};
use crate::ops::analytics::retention::cohorts::{Cohort, Pool, Population, is_observed};

const INCREASES: &str = "The average adds up each period's average increase.";
const PROJECTED: Dashed = Dashed("projected, not measured.");

fn out_of(total: f64, size: f64) -> Option<String> {
    Some(format!("{} of {}", spelling::number(total), spelling::counted(size as usize, "user")))
}

impl Retention<'_> {
    /// Groups are compared by their averages. Without groups, the cohorts stand behind theirs.
    pub(super) fn curves(&self, name: &'static str, title: String, metric: Metric) -> Chart {
        let rows = self.rows;
        let compares_cohorts = !rows.has("group") && rows.has("cohort");
        let is_running = metric == Metric::ValuePerUser && self.is_cumulative;
        let mut series = Vec::new();
        for population in self.populations.iter().filter(|_| self.can_pool) {
            let color = if compares_cohorts { SeriesColor::Strong } else { population.series_color };
            let average = Series::new(&population.name, color, self.average(population, metric, is_running));
            let projection = (metric == Metric::ValuePerUser).then(|| self.projection(population, &average)).flatten();
            series.extend([average].into_iter().chain(projection));
        }
        let cohorts: Vec<&Cohort> = self.cohorts().filter(|_| compares_cohorts).collect();
        let drawn: Vec<&Cohort> = cohorts.iter().copied().step_by(cohorts.len().div_ceil(MOST_GROUPS).max(1)).collect();
        for (index, cohort) in drawn.iter().enumerate() {
            let line = Series::new(
                Self::cohort_name(cohort),
                SeriesColor::Ranked(index, drawn.len()),
                self.own_curve(cohort, metric),
            );
            series.push(Series { is_reference: true, ..line });
        }
        let has = |test: fn(&Datum) -> bool| series.iter().flat_map(|line| &line.data).any(test);
        let dashed = has(|datum| datum.is_projected).then_some(PROJECTED);
        let dashed = dashed.or(has(|datum| datum.is_incomplete).then_some(INCOMPLETE));
        let notes = [
            has(|datum| datum.is_faint).then_some(FAINT),
            drawn.iter().any(|cohort| cohort.is_first).then_some(&*self.first_cohort_note),
            self.can_pool.then_some(if is_running { INCREASES } else { AVERAGE }),
        ];
        let scale = match metric {
            Metric::Retained => Scale::Percent,
            _ => rows.format("value").map_or(Scale::Number, Scale::Formatted),
        };
        let plot = Plot::new(Style::Lines, Scale::Whole, scale, series)
            .titled(format!("{}s since the start", self.period), "");
        let chart = Chart::new(name, title, Figure::Plot(plot.with_prefix(self.period.clone())));
        let chart = chart.noting(left_out(drawn.len(), cohorts.len(), "cohort")).noting(pooled_note(self.groups));
        chart.noting(dashed).noting(notes.into_iter().flatten()).noting(self.tiny_groups())
    }

    /// A curve of a handful of users looks as sure as any other.
    fn tiny_groups(&self) -> Option<String> {
        const FEW: usize = 30;
        let sizes = self.populations.iter().map(|population| (&population.name, population.size(self.rows)));
        let tiny = sizes.filter(|(_, size)| *size < FEW && self.populations.len() > 1);
        let named = Vec::from_iter(tiny.map(|(name, size)| format!("{name} has {}", spelling::counted(size, "user"))));
        (!named.is_empty()).then(|| format!("Too few to compare: {}.", named.join(", ")))
    }

    fn average(&self, population: &Population, metric: Metric, is_running: bool) -> Vec<Datum> {
        let pools = if is_running {
            population.pooled_running(self.rows)
        } else {
            population.pooled(self.rows, metric.column())
        };
        let datum = |(period, pool): (usize, Pool)| Datum {
            x: period as f64,
            y: Some(pool.average),
            is_faint: pool.is_small,
            remark: if is_running {
                Some(spelling::counted(pool.size as usize, "user"))
            } else {
                out_of(pool.total, pool.size)
            },
            target: Self::target(population, pool.row, AVERAGE_USERS),
            ..Datum::default()
        };
        pools.into_iter().map(datum).collect()
    }

    /// It leaves the average at the last period that every cohort has had.
    fn projection(&self, population: &Population, average: &Series) -> Option<Series> {
        let projected = population.projected(self.rows);
        let first = *projected.keys().next()? as f64;
        let target = Self::target(population, population.rows[0], EVERYONE);
        let datum = |(period, y): (usize, f64)| Datum {
            x: period as f64,
            y: Some(y),
            is_projected: true,
            target: target.clone(),
            ..Datum::default()
        };
        let start = average.data.iter().find(|datum| datum.x == first - 1.0).cloned();
        let name = if self.rows.has("group") {
            format!("{}, projected", population.name)
        } else {
            "All users, projected".into()
        };
        Some(Series::new(
            name,
            average.series_color,
            start.into_iter().chain(projected.into_iter().map(datum)).collect(),
        ))
    }

    fn own_curve(&self, cohort: &Cohort, metric: Metric) -> Vec<Datum> {
        let rows = self.rows;
        let datum =
            |&row: &usize| match rows.number(row, "projected_per_user").filter(|_| metric == Metric::ValuePerUser) {
                Some(_) => Some(Datum {
                    is_projected: true,
                    is_incomplete: false,
                    ..rows.datum(row, "period", "projected_per_user")
                }),
                None => is_observed(rows, row).then(|| {
                    let remark = out_of(rows.count(row, metric.column()), rows.count(row, "cohort_size"));
                    Datum { y: metric.of(rows, row), remark, ..rows.datum(row, "period", "users") }
                }),
            };
        cohort.periods.values().filter_map(datum).collect()
    }
}
