//! `sessions`: numbers each user's visits, and sums them up if asked.

mod charts;
mod fragments;
mod latest;
mod numbering;

use self::fragments::Fragments;
use self::numbering::Numbering;
use super::parts::{
    Events, PeriodWindows, Timeline, TimelineColumn, act_on_partial, keep_fields, period_of, summarise,
};
use super::{ANY_EVENT, MARK_PARTIAL, PARTIAL, PER_USER, STEP, TIME, USER, WHERE};
use crate::data::{Error, Field, Interval, Result, Schema, Value};
use crate::expr::syntax::Term;
use crate::expr::{Expr, Measure, quote_field};
use crate::ops::project::claim_name;
use crate::ops::{
    Body, Builder, Category, Cell, Charts, DrillDown, Filtering, Kind, Operator, Relation, Setting, Settings,
};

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
        ..Charts::new(charts::draw)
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
    let mut numbering = Numbering::new(builder, &time, gap.elapsed());
    rows.schema.set(numbering.session.clone());
    if settings.text("summary") == "event" {
        numbering.add_to(builder, &mut rows, &user, vec![Expr::field(&time)]);
        return Ok(rows);
    }

    // `first` and `last` go by the cell's own time.
    rows.schema.set(time.clone());
    let keys = [user.clone(), numbering.session.clone()];
    let mut computed = computed(builder, settings, &rows, &keys)?;
    for (field, is_negation) in &conditions {
        // A condition and its negation divide the sessions between them.
        let function = if *is_negation { "bool_and" } else { "bool_or" };
        computed.push(builder.measure(&rows, &keys, &format!("{function}({0}) AS {0}", quote_field(&field.name)))?);
    }
    if Fragments::can_give(&computed, &rows, &numbering) {
        Fragments::replace_events(builder, &mut rows, &user, &mut numbering, &sequence, &mut computed);
    } else {
        numbering.add_to(builder, &mut rows, &user, sequence.clone());
    }
    rows = keep_fields(rows, &["time"]);
    rows.schema.set(numbering.elapsed);
    rows.schema.set(numbering.counted);
    let own = ["first(time) AS time", "last(counted) AS events", "last(elapsed) AS seconds"];
    let own: Vec<Measure> = own.iter().map(|text| builder.measure(&rows, &keys, text)).collect::<Result<_>>()?;
    let mut sessions = builder.aggregate_runs(rows, numbering.begins, sequence, &keys, [own, computed].concat());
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
