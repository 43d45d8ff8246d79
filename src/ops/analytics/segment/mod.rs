//! `segment`: events, users or any measure, period by period.

mod charts;
mod derived;
mod metrics;
mod series;
mod totals;
mod whole_range;

use self::metrics::{Metric, Metrics};
pub use self::series::SegmentSeries;
use self::totals::{Chosen, needs_periods};
pub use self::whole_range::WHOLE_RANGE;
use self::whole_range::{FirstDay, WholeRange, is_whole};
use super::parts::{EachPeriod, PeriodWindows, Timeline, TimelineColumn};
use super::parts::{act_on_partial, add_field, check_annotations, keep_fields, summarise, unfold};
use super::{ANNOTATIONS, BY, EVENT, MARK_PARTIAL, PARTIAL, PER_USER, SINCE, TIME, UNTIL, USER, USERS_OF, WHERE};
use crate::data::{Error, Interval, Result, Unit};
use crate::expr::quote_field;
use crate::ops::{
    Body, Builder, Category, Cell, Charts, DrillDown, Kind, Operator, QuerySyntax, Relation, Setting, Settings,
};

pub static SEGMENT: Operator = Operator {
    help: "Counts events or distinct users in each period, such as daily active users.",
    settings: &[
        EVENT,
        WHERE,
        Setting::new("unique", "Count users", Kind::Flag, "Counts distinct users instead of events."),
        Setting::new("measure", "Measure", Kind::Measure, "An aggregate to give instead, such as `sum(amount)`.").when_unset("None, just count"),
        Setting::new(
            "series",
            "Series",
            Kind::Series,
            "Several things to count, each a column: an event with any of `WHERE`, `UNIQUE`, `MEASURE` and `SPAN`.",
        ),
        Setting::new("formulas", "Formulas", Kind::Formulas, "Columns computed from the series, such as `revenue / buyers`."),
        Setting::new(
            "second_axis",
            "Right axis",
            Kind::List(&Kind::SeriesName),
            "The series and formulas that the chart measures on a second axis.",
        ),
        BY,
        SINCE,
        UNTIL,
        Setting::new("step", "Period", Kind::Period, "The length of a calendar period. With `all` there is one, and its groups are ranked.")
            .or("1 day"),
        Setting::new("span", "Trailing window", Kind::Interval, "Each value covers this long, up to its period's end.")
            .when_unset("None"),
        Setting::new("average", "Moving average", Kind::Count, "Adds `average`, the mean of this many periods up to each one.")
            .when_unset("None"),
        ANNOTATIONS,
        Setting::new("compare", "Compare with", Kind::Interval, "Adds `previous`, the value this long before, and `change` in percent.")
            .when_unset("Nothing")
            .advanced(),
        Setting::new(
            "ratio",
            "DAU/MAU ratio",
            Kind::Flag,
            "With a `span`, adds `active`, the value for the period alone, and `ratio`, its percentage of the window's.",
        )
        .advanced(),
        Setting::new("rates", "Percentages", Kind::Flag, "Adds `rate`, the group's percentage of its period's total.").advanced(),
        PARTIAL,
        PER_USER,
        USERS_OF,
        USER,
        TIME,
    ],
    query: Some(QuerySyntax {
        subject: "event",
        clauses: &["where", "unique", "measure", "formulas", "by", "since", "step", "span", "compare", "average", "second_axis", "annotations"],
        exclusive: Some(["unique", "measure"]),
    }),
    charts: Some(Charts { details: |_| &[MARK_PARTIAL], other_groups: charts::other_groups, reading: Some(charts::reading), ..Charts::new(charts::draw) }),
    drill_down,
    ..Operator::new("segment", "Segment", Category::Analytics, Body::Map(expand))
};

/// Which times a segment's values cover.
struct Timing {
    windows: PeriodWindows,
    is_whole: bool,
    /// The windows that it is compared with, and how many periods earlier they are.
    earlier: Option<(PeriodWindows, i64)>,
    /// How many periods a moving average has.
    averaged: Option<i64>,
}

impl Timing {
    fn read(builder: &Builder, settings: &Settings) -> Result<Self> {
        const LONGEST_AVERAGE: i64 = 10_000;
        let is_whole = is_whole(settings);
        if let Some(key) = ["span", "average"].into_iter().find(|key| is_whole && settings.optional(key).is_some()) {
            return Err(needs_periods().in_setting(key));
        }
        let read = if is_whole { whole_range::windows } else { PeriodWindows::read };
        let windows = read(settings, builder.env())?;
        let earlier = settings.read_optional("compare", |text| {
            let (interval, lag) = if is_whole { (text.parse()?, 1) } else { whole_steps(text, windows.periods.step)? };
            let range = windows.range.earlier_by(interval, &mut windows.periods.calendar());
            Ok((PeriodWindows { range, ..windows.clone() }, lag))
        })?;
        let averaged = settings.read_optional("average", |text| {
            let periods = text.parse().ok().filter(|periods| (1..=LONGEST_AVERAGE).contains(periods));
            periods.ok_or_else(|| Error::usage(format!("a moving average has from 1 to {LONGEST_AVERAGE} periods")))
        })?;
        Ok(Self { windows, is_whole, earlier, averaged })
    }

    fn first_day(&self) -> FirstDay {
        FirstDay(self.windows.range, self.windows.periods.zone.clone())
    }
}

fn expand(builder: &mut Builder, settings: &Settings, rows: Relation) -> Result<Relation> {
    let metrics = Metrics::read(settings)?;
    let timing = Timing::read(builder, settings)?;
    check_annotations(settings, &builder.env().zone)?;
    let step = (!timing.is_whole).then_some(timing.windows.periods.step);
    let chosen = Chosen::new(builder, settings, rows, &metrics, step)?;
    if settings.flag("per_user") {
        return list_users(builder, settings, &metrics, &timing, &chosen);
    }

    let mut table = series_table(builder, settings, &metrics, &timing, &chosen)?;
    derived::add_formulas(builder, &metrics, &mut table, |metric| metric.name.clone())?;
    if timing.earlier.is_some() {
        derived::add_formulas(builder, &metrics, &mut table, |metric| metric.column("previous"))?;
    }
    derived::mark_formulas(builder, &metrics, &mut table)?;
    derived::add_percentages(builder, settings, &metrics, &mut table)?;
    if let Some(periods) = timing.averaged {
        table = derived::add_averages(builder, &metrics, table, periods)?;
    }
    if timing.is_whole {
        WholeRange::rank(builder, &mut table, &metrics.all[0].name)?;
    }
    let drops_own = |metric: &&Metric| metrics.has_own_span(metric) && settings.text("partial") == "drop";
    for metric in metrics.all.iter().filter(drops_own) {
        add_field(builder, &mut table, &format!("partial OR {} AS partial", quote_field(&metric.column("partial"))))?;
    }
    let outputs = metrics.outputs(settings);
    let names = ["period", "group"].into_iter().chain(outputs.iter().map(|output| output.name.as_str()));
    act_on_partial(builder, settings, keep_fields(table, &Vec::from_iter(names.chain(["partial"]))))
}

/// The columns that come from events, with a row for every period and group.
fn series_table(
    builder: &mut Builder,
    settings: &Settings,
    metrics: &Metrics,
    timing: &Timing,
    chosen: &Chosen,
) -> Result<Relation> {
    let windows = &timing.windows;
    let mut parts = Vec::new();
    for (metric, events) in metrics.all.iter().zip(&chosen.series) {
        let (totals, column) = events.totals(builder, windows, &metric.name)?;
        let own_span = events.own_span.map(|span| (span, metric.column("partial")));
        parts.push((totals, TimelineColumn { own_span, ..column }));
        if let Some((earlier, lag)) = &timing.earlier {
            let (totals, column) = events.totals(builder, earlier, &metric.column("previous"))?;
            parts.push((totals, TimelineColumn { lag: *lag, ..column }));
        }
    }
    if settings.flag("ratio") {
        if windows.span.is_none() {
            let error = Error::usage("`ratio` compares each period with its trailing window, and there is none");
            return Err(error.with_help("set `span`, such as `30 days`").in_setting("ratio"));
        }
        parts.push(chosen.series[0].totals(builder, &PeriodWindows { span: None, ..windows.clone() }, "active")?);
    }
    let (totals, series) = parts.into_iter().unzip();
    let totals = builder.union(totals)?;
    if timing.is_whole {
        let earlier = timing.earlier.as_ref().map(|(earlier, _)| earlier.range);
        return WholeRange { first_day: timing.first_day(), series, earlier }.fill(
            builder,
            &chosen.input_coverage,
            totals,
        );
    }
    Timeline { windows: windows.clone(), series }.fill(builder, &chosen.input_coverage, totals)
}

/// The users behind the column `users_of`, or else those of any series, each under the period of the row that counts them.
fn list_users(
    builder: &mut Builder,
    settings: &Settings,
    metrics: &Metrics,
    timing: &Timing,
    chosen: &Chosen,
) -> Result<Relation> {
    const FIELDS: [&str; 3] = ["period", "group", "user"];
    let outputs = metrics.outputs(settings);
    let output = settings.read_optional("users_of", |name| {
        let names = outputs.iter().map(|output| output.name.as_str());
        let unknown = || Error::usage(format!("the totals have no column `{name}`")).suggesting(name, names);
        outputs.iter().find(|output| output.name.eq_ignore_ascii_case(name)).ok_or_else(unknown)
    })?;
    let about = output.map_or("", |output| output.about);
    let (windows, lag) = match (about, &timing.earlier) {
        ("previous", Some(earlier)) => earlier.clone(),
        ("active", _) => (PeriodWindows { span: None, ..timing.windows.clone() }, 0),
        _ => (timing.windows.clone(), 0),
    };
    let sources = output.map(|output| &output.metric.sources).filter(|sources| !sources.is_empty());
    let listed = chosen.series.iter().enumerate().filter(|(index, _)| sources.is_none_or(|own| own.contains(index)));
    let users: Vec<Relation> = listed.map(|(_, events)| events.active_users(builder, &windows)).collect();
    let averaged = timing.averaged.filter(|_| about == "average");
    let may_repeat = users.len() > 1 || averaged.is_some();
    let mut users = builder.union(users)?;
    if let Some(periods) = averaged {
        add_field(builder, &mut users, &format!("period + {} AS last", periods - 1))?;
        let ends = [users.schema.resolve("period")?, users.schema.resolve("last")?];
        let [period] = unfold(builder, &mut users, EachPeriod::FromFirstToLast, &ends, ["period"]);
        users.schema.set(period);
    }
    if may_repeat {
        users = summarise(builder, users, &FIELDS, &[])?;
    }
    if timing.is_whole {
        return Ok(timing.first_day().list(builder, &chosen.input_coverage, users));
    }
    if lag > 0 {
        add_field(builder, &mut users, &format!("period + {lag} AS period"))?;
    }
    timing.windows.list(builder, &chosen.input_coverage, users, &FIELDS)
}

/// An interval, and how many steps it is.
fn whole_steps(text: &str, step: Interval) -> Result<(Interval, i64)> {
    let interval: Interval = text.parse()?;
    if (interval.unit == Unit::Month) != (step.unit == Unit::Month) || interval.elapsed() % step.elapsed() != 0 {
        let error = Error::usage(format!("{interval} is not a whole number of periods of {step}"));
        return Err(error.with_help(format!("compare with `{step}` or a multiple of it")));
    }
    Ok((interval, interval.elapsed() / step.elapsed()))
}

fn drill_down(cell: &Cell, column: &str) -> Option<DrillDown> {
    let users = DrillDown::by(&["period", "group"]).without(&["users_of", "second_axis", "annotations"]);
    Some(match column {
        "value" if !cell.settings.contains_key("series") => {
            users.without(&["measure", "formulas", "compare", "average", "ratio", "rates", "partial"])
        }
        "period" | "group" | "partial" => users,
        _ => users.with("partial", "mark").with("users_of", column),
    })
}
