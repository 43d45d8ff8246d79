//! `sessions`: numbers each user's visits, and sums them up if asked.

use super::parts::{
    Events, PeriodWindows, Timeline, TimelineColumn, act_on_partial, keep_fields, period_of, summarise,
};
use super::{ANY_EVENT, MARK_PARTIAL, PARTIAL, PER_USER, STEP, TIME, USER, WHERE};
use crate::chart::captions::{INCOMPLETE, period_name, period_prefix};
use crate::chart::figure::{Datum, Plot, Series, Style};
use crate::chart::{Chart, ChartData, Figure, Scale, SeriesColor};
use crate::data::{Batch, Column, Error, Field, Interval, Name, Number, Result, SECOND, Schema, Type, Value};
use crate::expr::syntax::Term;
use crate::expr::{Expr, Measure, quote_field};
use crate::ops::project::claim_name;
use crate::ops::{
    Body, Builder, Category, Cell, Charts, DrillDown, Filtering, Kind, Operator, Relation, Setting, Settings,
};
use crate::steps::{Downstream, Transform, Worker};

pub static SESSIONS: Operator = Operator {
    icon: Some("TIMER"),
    help: "Numbers each user's visits in the field `session`. With a row for each period, it charts their length and \
           bounce rate.",
    settings: &[
        Setting::new("gap", "Gap", Kind::Interval, "The longest pause within a session.").or("30 minutes"),
        Setting::new(
            "summary",
            "One row for each",
            Kind::Choice(&["event", "session", "period"]),
            "`session` gives `user,session,time,events,seconds`. `period` gives \
             `period,sessions,users,median_seconds,avg_seconds,bounce_rate`.",
        )
        .or("event"),
        Setting::new(
            "compute",
            "Compute",
            Kind::List(&Kind::Measure),
            "With a row for each session, measures of its events, such as `first(path) AS entry`.",
        ),
        WHERE,
        Setting::new(
            "whole",
            "Filter whole sessions",
            Kind::Flag,
            "With a row for each session, each of the notebook's conditions keeps those in which any event meets it. \
             One with `NOT` keeps the others.",
        )
        .advanced(),
        STEP.advanced(),
        PARTIAL,
        PER_USER,
        USER,
        TIME,
    ],
    charts: Some(Charts {
        applies: |settings| settings.text("summary") == "period",
        details: |_| &[MARK_PARTIAL],
        ..Charts::new(charts)
    }),
    drill_down,
    filtering,
    ..Operator::new("sessions", "Sessions", Category::Analytics, Body::Map(expand))
};

fn drill_down(cell: &Cell, column: &str) -> Option<DrillDown> {
    let condition = (column == "bounce_rate").then(|| "bounces > 0".into());
    let is_by_period = cell.settings.get("summary")?.as_str()?.eq_ignore_ascii_case("period");
    is_by_period.then(|| DrillDown { condition, ..DrillDown::by(&["period"]).without(&["partial"]) })
}

fn filtering(settings: &Settings) -> Filtering {
    match settings.text("summary") {
        "event" => Filtering::Later,
        "session" if settings.flag("whole") => Filtering::InBody,
        _ => Filtering::AsSettings,
    }
}

fn expand(builder: &mut Builder, settings: &Settings, rows: Relation) -> Result<Relation> {
    let gap: Interval = settings.read("gap", str::parse)?;
    if settings.optional("compute").is_some() && settings.text("summary") != "session" {
        let error = Error::usage("measures are computed for each session, and these rows are not sessions");
        return Err(error.with_help("set `summary` to `session`").in_setting("compute"));
    }
    if settings.flag("per_user") && settings.text("summary") != "period" {
        let error = Error::usage("users are listed for each period, and these rows are not periods");
        return Err(error.with_help("set `summary` to `period`").in_setting("per_user"));
    }
    let mut events = Events::choose(builder, settings, rows, &[ANY_EVENT])?;
    let user = events.user(builder, settings)?;
    let sequence = events.sequence();
    let time = events.time;
    let mut rows = events.rows;
    let mut conditions = Vec::new();
    if filtering(settings) == Filtering::InBody {
        builder.apply_range(&mut rows, settings.optional("time"))?;
        conditions = builder.mark_conditions(&mut rows)?;
    }
    // Only the user's own measures can tell events of the same time apart.
    let key = if settings.optional("compute").is_some() { sequence.clone() } else { vec![Expr::field(&time)] };
    let starts = builder.sort_groups(&mut rows, vec![Expr::field(&user)], key);
    let [session, elapsed] = ["session", "elapsed"].map(|name| builder.column(name, Type::Number));
    let begins = builder.column("#begins", Type::Bool).column;
    let makes = [session.column.clone(), elapsed.column.clone(), begins.clone()];
    builder.transform(&mut rows, Numbering { gap: gap.elapsed(), starts, time: time.column.clone(), makes });
    rows.schema.set(session);
    if settings.text("summary") == "event" {
        return Ok(rows);
    }

    // `first` and `last` go by the cell's own time.
    rows.schema.set(time);
    let keys = [user, rows.schema.resolve("session")?];
    let mut computed = computed(builder, settings, &rows, &keys)?;
    for (field, is_negation) in &conditions {
        // A condition and its negation divide the sessions between them.
        let function = if *is_negation { "bool_and" } else { "bool_or" };
        computed.push(builder.measure(&rows, &keys, &format!("{function}({0}) AS {0}", quote_field(&field.name)))?);
    }
    rows = keep_fields(rows, &["time"]);
    rows.schema.set(elapsed);
    let own = ["first(time) AS time", "count(*) AS events", "last(elapsed) AS seconds"];
    let own: Vec<Measure> = own.iter().map(|text| builder.measure(&rows, &keys, text)).collect::<Result<_>>()?;
    let mut sessions = builder.aggregate_runs(rows, begins, sequence, &keys, [own, computed].concat());
    for (field, _) in conditions {
        let is_kept = sessions.schema.resolve(&field.name)?;
        builder.filter(&mut sessions, [Expr::field(&is_kept)]);
        sessions.schema.fields.retain(|field| *field != is_kept);
    }
    if settings.text("summary") == "session" {
        return Ok(sessions);
    }

    let windows = PeriodWindows::read(settings, builder.env())?;
    let period = period_of(&sessions.schema.resolve("time")?, &windows.periods);
    let period = builder.compute(&mut sessions, "period", period);
    sessions.schema.set(period);
    if settings.flag("per_user") {
        let counts = ["count(*) AS sessions", "count(*) FILTER (WHERE events = 1) AS bounces"];
        let users = summarise(builder, sessions, &["period", "user"], &counts)?;
        return windows.list(builder, &events.input_coverage, users, &["period", "user", "sessions", "bounces"]);
    }
    let measures = [
        "count(*) AS sessions",
        "count(DISTINCT user) AS users",
        "median(seconds) AS median_seconds",
        "avg(seconds) AS avg_seconds",
        "100 * count(*) FILTER (WHERE events = 1) / count(*) AS bounce_rate",
    ];
    let totals = summarise(builder, sessions, &["period"], &measures)?;
    let counts = ["sessions", "users"].map(|name| TimelineColumn::new(name, Value::int(0)));
    let others = ["median_seconds", "avg_seconds", "bounce_rate"].map(|name| TimelineColumn::new(name, Value::Null));
    let table = Timeline { windows, series: counts.into_iter().chain(others).collect() }.fill(
        builder,
        &events.input_coverage,
        totals,
    )?;
    act_on_partial(builder, settings, table)
}

/// The measures that the user asked for.
fn computed(builder: &mut Builder, settings: &Settings, rows: &Relation, keys: &[Field]) -> Result<Vec<Measure>> {
    let mut names = ["user", "session", "time", "events", "seconds"].map(String::from).into();
    let keys = Schema::closed(keys.to_vec());
    settings.each_term("compute", Term::parse_column, |text, measure| {
        let measure = builder.measure_by(rows, &keys, text, measure)?;
        claim_name(&mut names, &measure.name).map(|()| measure)
    })
}

#[derive(Debug, Hash)]
struct Numbering {
    gap: i64,
    starts: Name,
    time: Name,
    /// The session's number, the seconds since it began, and whether it begins with this row.
    makes: [Name; 3],
}

impl Transform for Numbering {
    fn reads(&self) -> Vec<Name> {
        vec![self.starts.clone(), self.time.clone()]
    }

    fn makes(&self) -> Vec<Name> {
        self.makes.to_vec()
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Numberer { plan: self, session: 0, began: 0, last_seen: 0 })
    }
}

struct Numberer<'a> {
    plan: &'a Numbering,
    session: i64,
    began: i64,
    last_seen: i64,
}

impl Worker for Numberer<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let Numbering { gap, starts, time, makes: [session, elapsed, begins] } = self.plan;
        let mut sessions = Vec::with_capacity(batch.rows());
        let mut seconds = Vec::with_capacity(batch.rows());
        let mut beginnings = Vec::with_capacity(batch.rows());
        for (starts, time) in batch.column(starts).bools().iter().zip(batch.column(time).times()) {
            let time = time.unwrap_or(self.last_seen);
            let is_new_user = *starts == Some(true);
            let is_new_session = is_new_user || time - self.last_seen > *gap;
            if is_new_session {
                self.session = if is_new_user { 1 } else { self.session + 1 };
                self.began = time;
            }
            self.last_seen = time;
            let micros = time - self.began;
            sessions.push(Some(Number::Int(self.session)));
            seconds.push(match micros % SECOND {
                0 => Some(Number::Int(micros / SECOND)),
                _ => Number::from_float(micros as f64 / SECOND as f64),
            });
            beginnings.push(Some(is_new_session));
        }
        let batch =
            batch.with(session.clone(), Column::Number(sessions)).with(elapsed.clone(), Column::Number(seconds));
        out.emit(batch.with(begins.clone(), Column::Bool(beginnings)))
    }
}

fn charts(settings: &Settings, numbers: &ChartData) -> Result<Vec<Chart>> {
    let rows = numbers.rows(&["period", "sessions", "bounce_rate"])?;
    let step = settings.read("step", str::parse)?;
    let chart = |name, title: &str, scale: Scale, columns: &[(&str, &'static str)]| {
        let whole = if scale == Scale::Percent { 100.0 } else { 1.0 };
        let line = |(index, (label, column)): (usize, &(&str, &'static str))| {
            let data = rows.all().map(|row| rows.datum(row, "period", column));
            let data = data.map(|datum| Datum { y: datum.y.map(|y| y / whole), ..datum });
            Series::new(*label, SeriesColor::Series(index), data.collect())
        };
        let plot =
            Plot::new(Style::Lines, rows.calendar("period"), scale, columns.iter().enumerate().map(line).collect());
        let figure = Figure::Plot(plot.with_prefix(period_prefix(step)));
        Chart::new(name, format!("{title} per {}", period_name(step)), figure)
            .noting(rows.any_partial().then_some(INCOMPLETE))
    };
    Ok(vec![
        chart("Chart", "Sessions", Scale::Whole, &[("Sessions", "sessions"), ("Users", "users")]),
        chart(
            "Length",
            "Seconds in a session,",
            Scale::Number,
            &[("Median", "median_seconds"), ("Mean", "avg_seconds")],
        ),
        chart("Bounces", "Sessions of one event,", Scale::Percent, &[("Bounce rate", "bounce_rate")]),
    ])
}
