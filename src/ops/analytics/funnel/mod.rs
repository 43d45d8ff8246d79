//! `funnel`: how many users do a series of steps in order, within a window.

mod attempts;
mod charts;
mod facts;
mod matching;
mod reading;
mod rules;
mod table;
mod trend;

use self::facts::Definition;
use self::table::{EXTRAS, StepTable};
use super::parts::{act_on_partial, add_field, check_annotations, keep_fields, label_periods, order_by, summarise};
use super::{ANNOTATIONS, BY, MARK_PARTIAL, PARTIAL, PER_USER, SINCE, TIME, UNTIL, USER, WHERE};
use crate::data::Result;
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
        Setting::new(
            "order",
            "Order",
            Kind::Choice(&["sequence", "strict", "any"]),
            "`strict` allows no other event between two steps. With `any`, step 2 is any two of the steps, and so on.",
        )
        .or("sequence"),
        Setting::new(
            "exclude",
            "Excluded events",
            Kind::List(&Kind::FunnelStep),
            "Each ends the attempt that it falls in.",
        ),
        Setting::new(
            "same",
            "Hold constant",
            Kind::Expression,
            "A value that all the steps of an attempt share, such as the item.",
        ),
        BY,
        SINCE,
        UNTIL,
        Setting::new(
            "step",
            "Trend by",
            Kind::Interval,
            "Adds `period`, with a funnel for the attempts that start in each.",
        )
        .when_unset("No trend"),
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
        ANNOTATIONS.advanced(),
        PARTIAL,
        PER_USER,
        USER,
        TIME,
    ],
    query: Some(QuerySyntax {
        subject: "steps",
        clauses: &["where", "within", "order", "exclude", "same", "by", "since", "step", "annotations"],
        exclusive: None,
    }),
    charts: Some(Charts {
        details: |settings| match settings.optional("by") {
            _ if settings.optional("step").is_some() => &[MARK_PARTIAL],
            Some(_) => &[("timing", "true"), ("waiting", "true"), ("confidence", "true")],
            None => &[("timing", "true"), ("waiting", "true")],
        },
        reading: Some(reading::reading),
        ..Charts::new(|settings, numbers| match settings.optional("step") {
            Some(_) => trend::draw(settings, numbers),
            None => charts::draw(settings, numbers),
        })
    }),
    drill_down,
    when_filtered: Some("Every step must meet the filters."),
    ..Operator::new("funnel", "Funnel", Category::Analytics, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, rows: Relation) -> Result<Relation> {
    let definition = Definition::read(builder, settings)?;
    check_annotations(settings, &builder.env().zone)?;
    let (mut facts, input_coverage) = definition.facts(builder, settings, rows)?;
    if settings.flag("waiting") || settings.flag("per_user") {
        input_coverage.add_end(builder, &mut facts);
        let outcome =
            "CASE WHEN deadline IS NULL THEN 'reached' WHEN deadline > data_end THEN 'waiting' ELSE 'dropped' END";
        add_field(builder, &mut facts, &format!("{outcome} AS outcome"))?;
    }
    if settings.flag("per_user") {
        order_by(builder, &mut facts, &["period", "step", "group", "user"]);
        if let Some(windows) = &definition.windows {
            label_periods(builder, &mut facts, "period", &windows.periods)?;
        }
        return Ok(keep_fields(facts, &["period", "step", "group", "user", "outcome", "seconds"]));
    }

    let mut measures = vec!["count(*) - count(deadline) AS users"];
    measures.extend(settings.flag("timing").then_some("median(seconds) AS median_seconds"));
    measures.extend(settings.flag("waiting").then_some("count(*) FILTER (WHERE outcome = 'waiting') AS waiting"));
    let totals = summarise(builder, facts, &["group", "period", "step"], &measures)?;
    let is_trend = definition.windows.is_some();
    let mut table = StepTable::of(definition).fill(builder, &input_coverage, totals)?;
    table
        .schema
        .fields
        .retain(|field| EXTRAS.iter().all(|(name, setting)| *name != field.name || settings.flag(setting)));
    if is_trend { act_on_partial(builder, settings, table) } else { Ok(table) }
}

fn drill_down(_: &Cell, column: &str) -> Option<DrillDown> {
    let outcome = if matches!(column, "dropped" | "waiting") { column } else { "reached" };
    let users = DrillDown::by(&["period", "step", "group"]).where_text("outcome", outcome);
    Some(users.without(&["rates", "confidence", "timing", "waiting", "partial", "annotations"]))
}
