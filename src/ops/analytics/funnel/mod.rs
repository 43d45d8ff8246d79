//! `funnel`: how many users do a series of steps in order, within a window.

mod attempts;
mod charts;

use std::sync::Arc;

use self::attempts::{Attempts, MOST_STEPS};
use super::parts::{Events, TableColumns, TableFiller, TableWriter, TimeRange};
use super::parts::{add_field, follow, int, keep_fields, order_by, summarise, tabulate, type_of};
use super::{BY, FunnelStep, PER_USER, SINCE, TIME, UNTIL, USER, WHERE};
use crate::data::{Column, Error, Field, Interval, Number, Result, Tally, Type, Value};
use crate::expr::{self, Expr, Kernel};
use crate::ops::{
    Body, Builder, Category, Cell, Charts, DrillDown, Kind, Operator, QuerySyntax, Relation, Setting, Settings,
};

pub static FUNNEL: Operator = Operator {
    icon: Some("FUNNEL_SIMPLE"),
    help: "Counts the users who reach each step, having done those before it in order.",
    settings: &[
        Setting::new(
            "steps",
            "Steps",
            Kind::List(&Kind::FunnelStep),
            "Each is an event, or `(\"pay\" WHERE amount > 20)`.",
        )
        .required(),
        WHERE,
        Setting::new("within", "Within", Kind::Interval, "The most time from the first step to the last.")
            .or("14 days"),
        BY,
        SINCE,
        UNTIL,
        Setting::new(
            "rates",
            "Percentages",
            Kind::Flag,
            "Adds `rate`, the percentage of step 1, and `step_rate`, of the step before.",
        ),
        Setting::new(
            "confidence",
            "Confidence intervals",
            Kind::Flag,
            "Adds `rate_low` and `rate_high`, a 95% interval for `rate`.",
        ),
        Setting::new("timing", "Time between steps", Kind::Flag, "Adds `median_seconds`, since the step before."),
        Setting::new(
            "waiting",
            "Still in the window",
            Kind::Flag,
            "Divides those who got no further than the step before into `dropped` and `waiting`, whose window is still open.",
        ),
        PER_USER,
        USER,
        TIME,
    ],
    query: Some(QuerySyntax { subject: "steps", clauses: &["where", "within", "by", "since"], exclusive: None }),
    charts: Some(Charts {
        details: |settings| match settings.optional("by") {
            Some(_) => &[("timing", "true"), ("waiting", "true"), ("confidence", "true")],
            None => &[("timing", "true"), ("waiting", "true")],
        },
        ..Charts::new(charts::draw)
    }),
    drill_down,
    ..Operator::new("funnel", "Funnel", Category::Analytics, Body::Map(expand))
};

/// The optional columns, each with the setting that adds it.
const EXTRAS: [(&str, &str); 7] = [
    ("rate", "rates"),
    ("step_rate", "rates"),
    ("rate_low", "confidence"),
    ("rate_high", "confidence"),
    ("median_seconds", "timing"),
    ("dropped", "waiting"),
    ("waiting", "waiting"),
];

fn expand(builder: &mut Builder, settings: &Settings, rows: Relation) -> Result<Relation> {
    let steps = settings.each("steps", |text| {
        let step = FunnelStep::from_setting(text);
        Ok(FunnelStep { event: expr::substitute(&step.event, builder.env())?, ..step })
    })?;
    if steps.len() > MOST_STEPS {
        return Err(Error::usage(format!("a funnel has at most {MOST_STEPS} steps")).in_setting("steps"));
    }
    let names: Vec<&str> = steps.iter().map(|step| step.event.as_str()).collect();
    let mut events = Events::choose(builder, settings, rows, &names)?;
    let mut facts = attempts(builder, settings, &mut events, &steps)?;
    if settings.flag("waiting") || settings.flag("per_user") {
        events.input_coverage.add_end(builder, &mut facts);
        let outcome =
            "CASE WHEN deadline IS NULL THEN 'reached' WHEN deadline > data_end THEN 'waiting' ELSE 'dropped' END";
        add_field(builder, &mut facts, &format!("{outcome} AS outcome"))?;
    }
    if settings.flag("per_user") {
        order_by(builder, &mut facts, &["step", "group", "user"]);
        return Ok(keep_fields(facts, &["step", "group", "user", "outcome", "seconds"]));
    }

    let mut measures = vec!["count(*) - count(deadline) AS users"];
    measures.extend(settings.flag("timing").then_some("median(seconds) AS median_seconds"));
    measures.extend(settings.flag("waiting").then_some("count(*) FILTER (WHERE outcome = 'waiting') AS waiting"));
    let totals = summarise(builder, facts, &["group", "step"], &measures)?;
    let mut table = vec![
        ("step", Type::Number),
        ("event", Type::Text),
        ("group", type_of(&totals, "group")),
        ("users", Type::Number),
    ];
    table.extend(EXTRAS.map(|(name, _)| (name, Type::Number)));
    let layout = TableColumns {
        keys: &["group"],
        totals: &["step", "users", "median_seconds", "waiting"],
        table: &table,
        order: &["step", "group"],
    };
    let report = Steps(steps.iter().map(|step| step.event.clone()).collect());
    let mut table = tabulate(builder, &events.input_coverage, totals, report, &layout)?;
    table
        .schema
        .fields
        .retain(|field| EXTRAS.iter().all(|(name, setting)| *name != field.name || settings.flag(setting)));
    Ok(table)
}

/// The rows of `Attempts` for every user.
fn attempts(builder: &mut Builder, settings: &Settings, events: &mut Events, steps: &[FunnelStep]) -> Result<Relation> {
    let within: Interval = settings.read("within", str::parse)?;
    let mut range = TimeRange::read(settings, builder.env())?.condition(&events.time);
    let mut tests = Vec::new();
    for (step, matches) in steps.iter().zip(&events.matches) {
        let own = step.condition.as_ref().map(|text| builder.scope(&events.rows).bind_conditions(text));
        let own = own.transpose().map_err(|error| error.in_setting("steps"))?.unwrap_or_default();
        tests.push(Expr::all(matches.iter().cloned().chain(own).chain(range.take()).collect()));
    }
    let bits = builder.compute(&mut events.rows, "#steps", Expr::kernel(StepBits, tests, Type::Number));
    builder.filter(&mut events.rows, [Expr::field(&bits).present()]);
    let user = events.user(builder, settings)?;
    let group = events.group(builder, settings)?;
    // Equal times are in order either way, so the order of the files only chooses between groups.
    let sequence = if group.is_some() { events.sequence() } else { vec![Expr::field(&events.time)] };
    let reads: Vec<Field> = [events.time.clone(), bits].into_iter().chain(group.clone()).collect();
    let group_type = group.as_ref().map_or(Type::Bool, |group| group.ty);
    let makes = [("group", group_type), ("step", Type::Number), ("seconds", Type::Number), ("deadline", Type::Time)];
    let user = (&user, settings.flag("per_user"));
    let journey = Attempts::new(steps.len(), within.elapsed());
    let mut facts = follow(builder, events.rows.clone(), user, sequence, journey, &reads, &makes);
    match group {
        Some(group) => facts.schema.fields[0].reading = group.reading,
        None => _ = facts.schema.fields.remove(0),
    }
    Ok(facts)
}

/// A bit for each argument that is true, or null if none is.
#[derive(Debug, Hash)]
struct StepBits;

impl Kernel for StepBits {
    fn call(&self, args: &[Arc<Column>], rows: usize, _: &mut Tally) -> Result<Column> {
        let mut bits = vec![0u32; rows];
        for (step, tests) in args.iter().enumerate() {
            bits.iter_mut().zip(tests.bools()).for_each(|(bits, test)| *bits |= u32::from(*test == Some(true)) << step);
        }
        Ok(Column::Number(bits.into_iter().map(|bits| (bits != 0).then_some(Number::Int(bits.into()))).collect()))
    }
}

/// Gives a group a row for each of these events.
#[derive(Debug, Hash)]
struct Steps(Vec<String>);

impl TableFiller for Steps {
    const FILLS_PERIODS: bool = false;

    fn series(&self, group: &[Value], totals: &[Vec<Value>], writer: &mut TableWriter) -> Result<()> {
        let total = |step: i64, column: usize| {
            totals.iter().find(|total| int(&total[0]) == step).map_or(&Value::Null, |total| &total[column])
        };
        let percent = |fraction: f64| Number::from_float(100.0 * fraction).map_or(Value::Null, Value::Number);
        let entered = int(total(1, 1)) as f64;
        for (step, event) in (1..).zip(&self.0) {
            let users = int(total(step, 1));
            let before = int(total((step - 1).max(1), 1));
            let waiting = int(total(step, 3));
            let rate = users as f64 / entered;
            let (low, high) = if step == 1 { (rate, rate) } else { wilson(users as f64, entered) };
            let rates = [rate, users as f64 / before as f64, low, high].map(percent);
            let leading = [Value::int(step), Value::Text(event.clone()), group[0].clone(), Value::int(users)];
            let missed = [before - users - waiting, waiting].map(Value::int);
            writer.push(leading.iter().chain(&rates).chain([total(step, 2)]).chain(&missed));
        }
        Ok(())
    }
}

/// Wilson's 95% score interval for a proportion, which holds for small groups and for rates near 0 or 1.
fn wilson(successes: f64, trials: f64) -> (f64, f64) {
    const Z: f64 = 1.959_963_984_540_054;
    let centre = successes + Z * Z / 2.0;
    let margin = Z * (successes * (trials - successes) / trials + Z * Z / 4.0).sqrt();
    (((centre - margin) / (trials + Z * Z)).clamp(0.0, 1.0), ((centre + margin) / (trials + Z * Z)).clamp(0.0, 1.0))
}

fn drill_down(_: &Cell, column: &str) -> Option<DrillDown> {
    let outcome = if matches!(column, "dropped" | "waiting") { column } else { "reached" };
    let users = DrillDown::by(&["step", "group"]).where_text("outcome", outcome);
    Some(users.without(&["rates", "confidence", "timing", "waiting"]))
}

#[cfg(test)]
mod tests {
    #[test]
    fn intervals_match_known_values() {
        for (successes, trials, expected) in [(81.0, 263.0, "0.2553 0.3662"), (1.0, 29.0, "0.0061 0.1718")] {
            let (low, high) = super::wilson(successes, trials);
            assert_eq!(format!("{low:.4} {high:.4}"), expected);
        }
    }
}
