//! `cohort`: keeps all the rows of the users who did, or did not do, something.

use super::parts::{AsCounted, Events, TableColumns, TimeRange, attach, summarise, tabulate};
use super::{EVENT, SINCE, TIME, UNTIL, USER, WHERE};
use crate::data::{Error, Result, Schema, Type};
use crate::ops::{Body, Builder, Category, Filtering, Kind, Operator, Relation, Setting, Settings};

pub static COHORT: Operator = Operator {
    icon: Some("USERS"),
    help: "Keeps all the rows of the users who did an event so many times in a time range, or of those who did not.",
    settings: &[
        Setting::new("users", "Keep users who", Kind::Choice(&["did", "did-not"]), "Which users to keep.").or("did"),
        EVENT,
        WHERE,
        Setting::new("at_least", "At least", Kind::Count, "The fewest times.").or("1"),
        Setting::new("at_most", "At most", Kind::Count, "The most times.").when_unset("No limit"),
        SINCE,
        UNTIL,
        USER,
        TIME,
    ],
    filtering: |_| Filtering::Later,
    ..Operator::new("cohort", "Behavioural cohort", Category::Analytics, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let least = settings.number("at_least").unwrap_or(i64::MAX);
    let most = settings.number("at_most").unwrap_or(i64::MAX);
    if least > most {
        let error = Error::usage(format!("nobody does something at least {least} and at most {most} times"));
        return Err(error
            .with_help("lower `at_least`; for users who never did it, set `users` to `did-not`")
            .in_setting("at_most"));
    }
    let user = Events::user_in(builder, settings, &mut rows)?;

    let mut events = Events::choose(builder, settings, rows.clone(), &[settings.text("event")])?;
    builder.filter(&mut events.rows, TimeRange::read(settings, builder.env())?.condition(&events.time));
    events.rows.schema = Schema::closed(vec![user.clone()]);
    let counts = summarise(builder, events.rows, &["user"], &["count(*) AS times"])?;
    // Tabulating is what points out a misspelt event, which `did-not` would otherwise hide.
    let table = [("user", user.ty), ("times", Type::Number)];
    let layout = TableColumns { keys: &["user"], totals: &["times"], table: &table, order: &["user"] };
    let counts = tabulate(builder, &events.input_coverage, counts, AsCounted, &layout)?;

    let times = counts.schema.resolve("times")?;
    let times = attach(builder, &mut rows, &user, counts, &[times])?;
    let negation = if settings.text("users") == "did" { "" } else { "NOT" };
    let counted = Relation { schema: Schema::closed(times), ..rows.clone() };
    let condition =
        builder.scope(&counted).bind(&format!("coalesce(times, 0) {negation} BETWEEN {least} AND {most}"))?;
    builder.filter(&mut rows, [condition]);
    Ok(rows)
}
