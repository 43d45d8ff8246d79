//! `lifecycle`: each period's users as new, returning or resurrected, and those who went dormant.

use super::parts::{Events, PeriodSet, PeriodWindows, Timeline, TimelineColumn, Unfold};
use super::parts::{act_on_partial, add_field, period_of, period_set, summarise, unfold};
use super::{EVENT, MARK_PARTIAL, PARTIAL, PER_USER, SINCE, STEP, TIME, UNTIL, USER, WHERE};
use crate::chart::captions::{INCOMPLETE, period_name, period_prefix};
use crate::chart::figure::{Plot, Series, Style};
use crate::chart::{Chart, ChartData, Figure, Scale, SeriesColor};
use crate::data::{Column, Result, Value};
use crate::expr::Expr;
use crate::ops::{Body, Builder, Category, Cell, Charts, DrillDown, Operator, Relation, Settings};

pub static LIFECYCLE: Operator = Operator {
    icon: Some("ARROWS_CLOCKWISE"),
    help: "Divides each period's users into the new, the returning and those back after a gap, and counts those who \
           went dormant.",
    settings: &[EVENT, WHERE, SINCE, UNTIL, STEP, PARTIAL, PER_USER, USER, TIME],
    charts: Some(Charts { details: |_| &[MARK_PARTIAL], ..Charts::new(charts) }),
    drill_down,
    when_filtered: Some("Users are new at their first event that meets the filters, even if they had others before."),
    ..Operator::new("lifecycle", "Lifecycle", Category::Analytics, Body::Map(expand))
};

/// In the order of `Status`.
const STATUSES: [&str; 4] = ["new", "returning", "resurrected", "dormant"];

enum Status {
    New,
    Returning,
    Resurrected,
    Dormant,
}

fn expand(builder: &mut Builder, settings: &Settings, rows: Relation) -> Result<Relation> {
    let windows = PeriodWindows::read(settings, builder.env())?;
    let mut events = Events::choose(builder, settings, rows, &[settings.text("event")])?;
    let user = events.user(builder, settings)?;
    let mut rows = events.rows;
    // What happened before the time range still tells the new from the old.
    builder.filter(&mut rows, windows.range.without_start().condition(&events.time));
    let period = Expr::field(&builder.compute(&mut rows, "#period", period_of(&events.time, &windows.periods)));
    let in_range = windows.range.condition(&events.time).map(|condition| period.clone().only_where(condition));
    let (calls, sets): (_, Vec<_>) =
        [period].into_iter().chain(in_range).map(|period| period_set(builder, vec![period])).unzip();
    let mut facts = builder.combine(rows, &[user], calls);
    let first = windows.range.start.map_or(i64::MIN, |start| windows.periods.calendar().period(start));
    let fields = unfold(builder, &mut facts, Statuses { first }, &sets, ["period", "status"]);
    facts.schema.fields.extend(fields);

    let numbered = || STATUSES.iter().enumerate();
    if settings.flag("per_user") {
        let arms: String = numbered().map(|(number, name)| format!("WHEN status = {number} THEN '{name}' ")).collect();
        add_field(builder, &mut facts, &format!("CASE {arms} END AS status"))?;
        return windows.list(builder, &events.input_coverage, facts, &["period", "status", "user"]);
    }
    let counts: Vec<_> =
        numbered().map(|(number, name)| format!("count(*) FILTER (WHERE status = {number}) AS {name}")).collect();
    let totals = summarise(builder, facts, &["period"], &Vec::from_iter(counts.iter().map(String::as_str)))?;
    let series = STATUSES.map(|name| TimelineColumn::new(name, Value::int(0))).into();
    let table = Timeline { windows, series }.fill(builder, &events.input_coverage, totals)?;
    act_on_partial(builder, settings, table)
}

/// From the periods in which a user was seen and, if there is a time range, those active within it, to their status in
/// each period from `first`.
#[derive(Debug, Hash)]
struct Statuses {
    first: i64,
}

impl Unfold<2> for Statuses {
    fn facts(&self, sets: &[&Column], row: usize, out: &mut Vec<[i64; 2]>) -> Result<()> {
        let seen: Vec<i64> = PeriodSet::members(sets[0], row).collect();
        let active: Vec<i64> = PeriodSet::members(sets[sets.len() - 1], row).collect();
        for period in &active {
            let status = match seen.binary_search(&(period - 1)) {
                Ok(_) => Status::Returning,
                Err(0) => Status::New,
                Err(_) => Status::Resurrected,
            };
            out.push([*period, status as i64]);
        }
        let lapses = seen
            .iter()
            .map(|period| period + 1)
            .filter(|next| *next >= self.first && active.binary_search(next).is_err());
        out.extend(lapses.map(|period| [period, Status::Dormant as i64]));
        Ok(())
    }
}

/// From the axis outwards, each with its colour.
const STACK: [(&str, usize); 4] = [("returning", 0), ("resurrected", 1), ("new", 2), ("dormant", 3)];

fn charts(settings: &Settings, numbers: &ChartData) -> Result<Vec<Chart>> {
    let rows = numbers.rows(&STATUSES)?;
    let step = settings.read("step", str::parse)?;
    let series = STACK.map(|(status, color)| {
        let data = rows.all().map(|row| rows.datum(row, "period", status)).collect();
        Series { is_downward: status == "dormant", ..Series::new(status, SeriesColor::Series(color), data) }
    });
    let plot = Plot::new(Style::StackedBars, rows.calendar("period"), Scale::Whole, series.into());
    let title = format!("Lifecycle of users per {}", period_name(step));
    let chart = Chart::new("Chart", title, Figure::Plot(plot.with_prefix(period_prefix(step))));
    let starts_all_new = ["returning", "resurrected", "dormant"].iter().all(|status| rows.count(0, status) == 0.0);
    let first =
        starts_all_new.then_some("At first everyone looks new, since the data knows nothing of earlier visits.");
    Ok(vec![chart.noting(rows.any_partial().then_some(INCOMPLETE)).noting(first)])
}

fn drill_down(_: &Cell, column: &str) -> Option<DrillDown> {
    STATUSES.contains(&column).then(|| DrillDown::by(&["period"]).where_text("status", column).without(&["partial"]))
}
