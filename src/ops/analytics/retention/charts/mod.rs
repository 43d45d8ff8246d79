//! Retention as a heat map and as curves, for its users and for its measure.

mod curves;

use super::cohorts::{Cohort, Population, is_observed};
use crate::chart::captions::{
    INCOMPLETE, MOST_GROUPS, capitalised, heading, left_out, period_name, plain_words, pooled_note,
};
use crate::chart::figure::{Grid, GridCell, GridRow};
use crate::chart::rows::ChartRows;
use crate::chart::{Chart, ChartData, Figure, Note, Target, Tip, spelling};
use crate::data::{Interval, Result};
use crate::ops::Settings;
use crate::ops::analytics::ANY_EVENT;

const MOST_PERIODS: usize = 400;
const MOST_ROWS: usize = 1000;
const FIRST_COHORT: &str = "* Also holds everyone who started before the data.";
const FAINT: &str = "Faint: under a quarter of the users have got this far.";
const AVERAGE: &str = "Averages pool complete periods only.";

/// As a target's column, those who returned in an average's period.
pub const AVERAGE_USERS: &str = "average";
/// As a target's column, the users of all the cohorts.
pub const EVERYONE: &str = "everyone";

#[derive(Clone, Copy, PartialEq)]
enum Metric {
    Retained,
    /// The measure as it is, which may not add up over cohorts.
    Value,
    /// A running total, divided by the cohort's size.
    ValuePerUser,
}

impl Metric {
    fn column(self) -> &'static str {
        if self == Self::Retained { "users" } else { "value" }
    }

    fn of(self, rows: ChartRows, row: usize) -> Option<f64> {
        let divisor = if self == Self::Value { 1.0 } else { rows.count(row, "cohort_size") };
        rows.number(row, self.column()).map(|total| total / divisor)
    }

    fn spell(self, value: f64) -> String {
        if self == Self::Retained { spelling::percent(value) } else { spelling::short_number(value) }
    }
}

struct Retention<'a> {
    rows: ChartRows<'a>,
    populations: Vec<Population>,
    groups: usize,
    /// What a period is called, as in "Week".
    period: String,
    /// Whether the incomplete periods are known, without which there is no honest average.
    can_pool: bool,
    is_cumulative: bool,
    /// What the star beside the first cohort means.
    first_cohort_note: String,
}

pub fn draw(settings: &Settings, numbers: &ChartData) -> Result<Vec<Chart>> {
    let rows = numbers.rows(&["period", "users", "cohort_size"])?;
    let step: Interval = settings.read("step", str::parse)?;
    let (populations, groups) = Population::all(rows);
    let period = if step.count == 1 { capitalised(step.unit.name()) } else { "Period".into() };
    let can_pool = rows.has("partial") || settings.text("partial") == "drop" || !rows.has("cohort");
    let start = settings.text("start");
    let first_cohort_note = match start {
        ANY_EVENT => FIRST_COHORT.into(),
        _ => format!("* The data starts here, so an earlier {start} is not seen."),
    };
    let is_cumulative = settings.flag("cumulative");
    let retention = Retention { rows, populations, groups, period, can_pool, is_cumulative, first_cohort_note };
    let by = settings.optional("by").map(|by| format!(", by {}", plain_words(by))).unwrap_or_default();
    let title = |what: &str| format!("{what} per {}{by}", period_name(step));
    let measure = &heading(settings.text("measure"));

    let mut charts = Vec::new();
    charts.extend(rows.has("cohort").then(|| retention.heat_map("Heat map", title("Retention"), Metric::Retained)));
    charts.push(retention.curves("Curves", title("Retention"), Metric::Retained));
    if rows.has("value") && rows.has("cohort") {
        charts.push(retention.heat_map("Value", title(measure), Metric::Value));
    }
    let has_projection = rows.has("projected_per_user");
    let has_per_user =
        if rows.has("cohort") { retention.is_cumulative || has_projection } else { rows.has("value_per_user") };
    if rows.has("value") && has_per_user {
        let so_far = if retention.is_cumulative { ", running total" } else { "" };
        let chart = retention.curves("Value per user", format!("{measure} per user{so_far}{by}"), Metric::ValuePerUser);
        charts.insert(if has_projection { 0 } else { charts.len() }, chart);
    }
    let events = events_note(start, settings.optional("return").unwrap_or(start));
    charts.iter_mut().for_each(|chart| _ = chart.notes.splice(0..0, events.clone().map(Note::from)));
    Ok(charts)
}

fn events_note(start: &str, returning: &str) -> Option<String> {
    let [from, to] = [start, returning].map(|event| if event == ANY_EVENT { "any event" } else { event });
    (start != ANY_EVENT || returning != ANY_EVENT).then(|| format!("Start: {from}. Return: {to}."))
}

impl Retention<'_> {
    fn cohort_name(cohort: &Cohort) -> String {
        cohort.name.clone() + if cohort.is_first { " *" } else { "" }
    }

    fn target(population: &Population, row: usize, column: &str) -> Option<Target> {
        Some(Target { except_groups: population.except_groups.clone(), ..Target::new(row, column) })
    }

    fn cohorts(&self) -> impl Iterator<Item = &Cohort> {
        self.populations.iter().flat_map(|population| &population.cohorts)
    }

    fn cohort_notes(&self) -> impl Iterator<Item = Note> {
        let first = self.cohorts().any(|cohort| cohort.is_first).then_some(&*self.first_cohort_note);
        self.rows.any_partial().then(|| INCOMPLETE.into()).into_iter().chain(first.map(Note::from))
    }

    fn heat_map(&self, name: &'static str, title: String, metric: Metric) -> Chart {
        let rows = self.rows;
        let observed = rows.all().filter(|row| is_observed(rows, *row));
        let periods = observed.map(|row| rows.count(row, "period") as usize + 1).max().unwrap_or(0);
        let shown = periods.min(MOST_PERIODS);
        // Period 0 is everyone, and would leave the rest too pale to tell apart.
        let telling = rows.all().filter(|row| metric != Metric::Retained || rows.count(*row, "period") > 0.0);
        let hottest = telling.filter_map(|row| metric.of(rows, row)).fold(f64::MIN_POSITIVE, f64::max);
        let cell = |value: f64, is_incomplete, tip| GridCell {
            heat: value / hottest,
            value,
            text: metric.spell(value),
            is_incomplete,
            tip,
        };

        // The averages come first, so that groups can be compared at a glance.
        let mut averages = Vec::new();
        let mut lines = Vec::new();
        let mut has_faint = false;
        for population in &self.populations {
            let has_average = self.can_pool && metric == Metric::Retained;
            let pools = if has_average { population.pooled(rows, metric.column()) } else { Default::default() };
            let average = |period: usize| {
                let pool = pools.get(&period)?;
                let tip = Tip::new(
                    format!("{} · {} {period}", population.name, self.period),
                    Self::target(population, pool.row, AVERAGE_USERS),
                );
                let tip =
                    tip.with("users", spelling::number(pool.total)).with("cohort sizes", spelling::number(pool.size));
                let cell = cell(pool.average, false, tip);
                Some(GridCell { heat: if pool.is_small { 0.0 } else { cell.heat }, ..cell })
            };
            if has_average {
                has_faint |= pools.values().any(|pool| pool.is_small);
                let cells = (0..shown).map(average).collect();
                let remark = spelling::count(population.size(rows));
                averages.push(GridRow { label: population.name.clone(), remark, is_summary: true, cells });
            }
            let group = if rows.has("group") { format!("{} · ", population.name) } else { String::new() };
            for cohort in population.cohorts.iter().take(MOST_ROWS / self.populations.len()) {
                let own = |period: usize| {
                    let row = *cohort.periods.get(&period)?;
                    Some(cell(metric.of(rows, row)?, rows.flag(row, "partial"), self.tip(cohort, row)))
                };
                let size = cohort.periods.values().next().map_or(0.0, |row| rows.count(*row, "cohort_size"));
                let label = format!("{group}{}", Self::cohort_name(cohort));
                let cells = (0..shown).map(own).collect();
                lines.push(GridRow { label, remark: spelling::number(size), is_summary: false, cells });
            }
        }
        let drawn = lines.len();
        let lines = averages.into_iter().chain(lines).collect();
        let columns = (0..shown).map(|period| format!("{} {period}", self.period)).collect();
        let grid = Grid::new(["Cohort".into(), "Users".into()], columns, lines);
        let limits = [left_out(shown, periods, "period"), left_out(drawn, self.cohorts().count(), "cohort")];
        let rest = if metric == Metric::Retained {
            pooled_note(self.groups)
        } else {
            left_out(MOST_GROUPS, self.groups, "group")
        };
        let chart = Chart::new(name, title, Figure::Grid(grid)).noting(limits.into_iter().flatten()).noting(rest);
        let chart = chart.noting(self.cohort_notes()).noting(has_faint.then_some(FAINT));
        chart.noting((self.can_pool && metric == Metric::Retained).then_some(AVERAGE))
    }

    fn tip(&self, cohort: &Cohort, row: usize) -> Tip {
        let rows = self.rows;
        let group = if rows.has("group") { rows.label(row, "group") + " · " } else { String::new() };
        let state = if rows.flag(row, "partial") { " (incomplete)" } else { "" };
        let title = format!("{group}{} · {} {}{state}", cohort.name, self.period, rows.count(row, "period"));
        let [users, size] = ["users", "cohort_size"].map(|column| rows.count(row, column));
        let tip = Tip::new(title, Some(Target::new(row, "users"))).with("users", spelling::number(users));
        let tip = tip.with("cohort size", spelling::number(size)).with("retained", spelling::percent(users / size));
        rows.number(row, "value").into_iter().fold(tip, |tip, value| tip.with("value", spelling::number(value)))
    }
}
