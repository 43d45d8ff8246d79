//! `drivers`: the early actions and properties that go with reaching a goal later.

mod charts;
mod factors;
mod table;

use self::factors::{EVERYONE, FACTS, Factors, FirstRows};
use self::table::{COLUMNS, DriversTable, MOST_ACTIONS, TOTALS};
use super::dimensions::{self, DIMENSIONS};
use super::parts::{Events, TableColumns, TimeRange, follow, keep_fields, order_by, role, summarise, tabulate};
use super::{ANY_EVENT, PER_USER, SINCE, TIME, UNTIL, USER, WHERE};
use crate::data::{Error, Interval, Result, SECOND, Type, Value};
use crate::expr::{Expr, escape_parameters};
use crate::ops::{
    Body, Builder, Category, Cell, Charts, DrillDown, Kind, Operator, QuerySyntax, Relation, Setting, Settings,
    Template, TemplateInput,
};

pub static DRIVERS: Operator = Operator {
    icon: Some("STEERING_WHEEL"),
    help: "Finds the early actions and properties that go with reaching a goal later. That is association, not cause.",
    settings: &[
        Setting::new("start", "Start", Kind::Event, "The event whose first time starts a user's clock.").or(ANY_EVENT),
        Setting::new("goal", "Goal", Kind::Event, "The event that counts as success, or `*` for coming back at all.")
            .required(),
        Setting::new("early", "Early", Kind::Interval, "Factors are what is known this long after the start.")
            .or("7 days"),
        Setting::new("within", "Within", Kind::Interval, "The goal counts from then until this long after the start.")
            .or("28 days"),
        DIMENSIONS,
        WHERE,
        Setting { help: "The first day on which a user may start.", ..SINCE },
        Setting { help: "The last such day.", ..UNTIL },
        PER_USER,
        USER,
        TIME,
    ],
    query: Some(QuerySyntax {
        subject: "start",
        clauses: &["goal", "early", "within", "where", "dimensions", "since"],
        exclusive: None,
    }),
    charts: Some(Charts { reading: Some(charts::reading), is_reading_needed: true, ..Charts::new(charts::draw) }),
    drill_down: |_, column| matches!(column, "users" | "rate").then(|| users_behind(column)),
    templates: &[Template {
        title: "What goes with staying",
        help: "What the users who come back did early on.",
        build: staying,
    }],
    when_filtered: Some("Only events that meet the filters count as a start, a factor or the goal."),
    ..Operator::new("drivers", "Drivers", Category::Analytics, Body::Map(expand))
};

const MOST_VALUES: usize = 250;

fn expand(builder: &mut Builder, settings: &Settings, rows: Relation) -> Result<Relation> {
    let early: Interval = settings.read("early", str::parse)?;
    let within: Interval = settings.read("within", str::parse)?;
    if early.elapsed() >= within.elapsed() {
        let error = Error::usage(format!("the goal must come after {early} and within {within}, which leaves no time"));
        return Err(error.with_help("make `within` longer than `early`").in_setting("within"));
    }
    let mut events =
        Events::choose(builder, settings, rows, &[settings.text("start"), settings.text("goal"), ANY_EVENT])?;
    let user = events.user(builder, settings)?;
    let sequence = events.sequence();
    let mut rows = events.rows;
    let event = match rows.schema.get("event").filter(|_| rows.schema.check_role("event").is_ok()) {
        Some(_) => role(builder, settings, &mut rows, "event")?,
        None => builder.compute(&mut rows, "event", Expr::null(Type::Text)),
    };
    let roles = [&events.time, &user, &event].map(Expr::field);
    let (dimensions, warning) = dimensions::choose(builder, settings, &mut rows, &roles, MOST_VALUES)?;
    let mut reads = vec![events.time];
    for matches in &events.matches[..2] {
        reads.push(builder.compute(
            &mut rows,
            "#matches",
            matches.clone().unwrap_or(Expr::constant(Value::Bool(true))),
        ));
    }
    reads.push(event);
    for dimension in &dimensions {
        let text = Expr::field(&dimension.field).convert(Type::Text, &dimension.text, builder.env())?;
        reads.push(builder.compute(&mut rows, "#text", text));
    }
    let journey = Factors::new(early.elapsed(), within.elapsed(), &dimensions);
    let mut facts = follow(builder, rows, (&user, settings.flag("per_user")), sequence, journey, &reads, &FACTS);
    let started = facts.schema.resolve("started")?;
    builder.filter(&mut facts, TimeRange::read(settings, builder.env())?.condition(&started));
    events.input_coverage.add_end(builder, &mut facts);

    let has_ended = format!("data_end - started >= {}", within.elapsed() / SECOND);
    let kept = match settings.flag("per_user") {
        true => format!("{has_ended} AND source <> {EVERYONE}"),
        false => format!("{has_ended} OR source = {EVERYONE}"),
    };
    let kept = builder.scope(&facts).bind(&kept)?;
    builder.filter(&mut facts, [kept]);
    if settings.flag("per_user") {
        order_by(builder, &mut facts, &["factor", "user"]);
        return Ok(keep_fields(facts, &["factor", "user", "succeeded"]));
    }
    let users = format!("count(*) FILTER (WHERE {has_ended}) AS users");
    let successes = format!("count(*) FILTER (WHERE {has_ended} AND succeeded) AS successes");
    let totals = summarise(builder, facts, &["source", "factor"], &[&users, &successes, "count(*) AS starters"])?;
    let totals = commonest(builder, totals)?;
    let layout = TableColumns { keys: &[], totals: &TOTALS.map(|(name, _)| name), table: &COLUMNS, order: &["place"] };
    let filler = DriversTable { within, dimensions, warning };
    let mut table = tabulate(builder, &events.input_coverage, totals, filler, &layout)?;
    table.schema.fields.retain(|field| field.name != "place");
    Ok(table)
}

/// Of each source's factors, as many as it takes to see that there are too many.
fn commonest(builder: &mut Builder, totals: Relation) -> Result<Relation> {
    let reads = TOTALS.iter().map(|(name, _)| totals.schema.resolve(name)).collect::<Result<Vec<_>>>()?;
    let sequence = vec![builder.scope(&totals).bind("-users")?, Expr::field(&reads[1])];
    let first = FirstRows { most: MOST_ACTIONS, seen: 0 };
    Ok(follow(builder, totals, (&reads[0], false), sequence, first, &reads, &TOTALS))
}

fn users_behind(column: &str) -> DrillDown {
    let mut users = DrillDown::by(&["factor"]);
    users.condition = (column == "rate").then(|| "succeeded".into());
    users
}

fn staying(input: &TemplateInput) -> Option<Vec<Cell>> {
    input.require(&["time", "user", "event"])?;
    // Enough users must have had the whole window.
    let [early, within] = match input.days {
        None | Some(42..) => ["7 days", "28 days"],
        Some(21..) => ["3 days", "14 days"],
        Some(10..) => ["1 day", "7 days"],
        Some(_) => return None,
    };
    let start = input.sign_up().map_or(ANY_EVENT.into(), |event| escape_parameters(event));
    let drivers = Cell::new("drivers", "drivers").with("start", start).with("goal", ANY_EVENT);
    Some(input.about_people(vec![drivers.with("early", early).with("within", within)]))
}
