//! `retention`: of the users who started in each period, how many came back in each later one.

mod charts;
mod cohorts;
mod columns;
mod projection;
mod reading;
mod returns;
mod triangle;

use std::sync::Arc;

use self::returns::{Counted, Returns};
use self::triangle::Triangle;
use super::parts::{Events, PeriodMeasure, PeriodWindows};
use super::parts::{add_field, attach, keep_fields, label_periods, order_by, period_of, period_set, summarise, unfold};
use super::{ANY_EVENT, BY, MARK_PARTIAL, PARTIAL, PER_USER, SINCE, STEP, TIME, UNTIL, USER, USERS_OF, WHERE};
use crate::data::{Error, Field, Remedy, Result, Type, Value, Warning};
use crate::expr::Expr;
use crate::monoid::{End, Extreme, Pick};
use crate::ops::{
    Body, Builder, Category, Cell, Charts, DrillDown, Kind, Operator, QuerySyntax, Relation, Setting, Settings,
};

pub static RETENTION: Operator = Operator {
    icon: Some("GRID_FOUR"),
    help: "Groups users by the period of their first start event, and counts those who return in each later period.",
    settings: &[
        Setting::new("start", "Start event", Kind::Event, "A user's first one sets their cohort and group.")
            .or(ANY_EVENT),
        Setting::new("return", "Return event", Kind::Event, "What counts as coming back, if not the start event.")
            .when_unset("Same as the start event")
            .starting_as(ANY_EVENT),
        WHERE,
        BY,
        SINCE,
        UNTIL,
        STEP,
        Setting::new(
            "periods",
            "Periods",
            Kind::Count,
            "The last period to show. Without it, they run to the end of the data.",
        )
        .when_unset("All"),
        Setting::new(
            "mode",
            "Count returns",
            Kind::Choice(&["on", "on-or-after"]),
            "In that very period, or then or later.",
        )
        .or("on"),
        Setting::new(
            "measure",
            "Measure",
            Kind::Measure,
            "Adds `value`: an aggregate of the return events, such as revenue.",
        )
        .when_unset("None"),
        Setting::new(
            "cumulative",
            "Running total",
            Kind::Flag,
            "Makes `value` a running total, such as lifetime value.",
        ),
        Setting::new(
            "project",
            "Project to period",
            Kind::Count,
            "Adds `projected` and `projected_per_user`: what `value` is expected to be, up to this period.",
        )
        .when_unset("No projection"),
        Setting::new("rates", "Percentages", Kind::Flag, "Adds `rate`, the percentage retained, and `value_per_user`.")
            .advanced(),
        Setting::new(
            "pooled",
            "Average curve",
            Kind::Flag,
            "Pools all cohorts over their complete periods, with no `cohort` column.",
        )
        .advanced(),
        Setting::new(
            "mark_first",
            "Flag the first cohort",
            Kind::Flag,
            "Adds `first_cohort`: it also holds everyone older than the data.",
        )
        .advanced(),
        PARTIAL,
        PER_USER,
        USERS_OF,
        USER,
        TIME,
    ],
    query: Some(QuerySyntax {
        subject: "start",
        clauses: &["return", "where", "by", "since", "step", "periods", "measure", "cumulative", "project"],
        exclusive: None,
    }),
    charts: Some(Charts {
        details: |settings| {
            if settings.flag("pooled") { &[("rates", "true")] } else { &[("mark_first", "true"), MARK_PARTIAL] }
        },
        reading: Some(reading::reading),
        ..Charts::new(charts::draw)
    }),
    drill_down,
    when_filtered: Some(
        "Users start at their first event that meets the filters, and only such events count as returns.",
    ),
    ..Operator::new("retention", "Retention", Category::Analytics, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, rows: Relation) -> Result<Relation> {
    let windows = PeriodWindows::read(settings, builder.env())?;
    let start = settings.text("start");
    let names = Vec::from_iter([start].into_iter().chain(settings.optional("return").filter(|name| *name != start)));
    let mut events = Events::choose(builder, settings, rows, &names)?;
    let user = events.user(builder, settings)?;
    // With one event, every row that is left has it.
    let [starts, returns] = <[_; 2]>::try_from(events.matches.clone()).unwrap_or_default();
    let period = builder.compute(&mut events.rows, "#period", period_of(&events.time, &windows.periods));
    let return_period = only_where(Expr::field(&period), &returns);
    let (users, set) = cohorts(builder, settings, &mut events, &user, &windows, &starts, return_period.clone())?;

    let count = |key: &str| settings.number::<u64>(key).map(|count| count.min(u32::MAX.into()) as i64);
    let most = count("periods").unwrap_or(i64::MAX);
    let horizon = count("project");
    let mut facts = users.clone();
    let mut reads = vec![users.schema.resolve("cohort")?, set];
    let or_after = settings.text("mode") == "on-or-after";
    let lists_users = settings.flag("per_user");
    let lists_everyone = settings.read_optional("users_of", |name| match name.to_lowercase().as_str() {
        "users" => Ok(false),
        "cohort_size" => Ok(true),
        _ => Err(Error::usage(format!("`{name}` is not a count of users")).suggesting(name, ["users", "cohort_size"])),
    })?;
    let counted = match (or_after, lists_users) {
        (_, true) if lists_everyone == Some(true) => Counted::All,
        (false, _) => Counted::Each,
        (true, false) => Counted::Last,
        (true, true) => Counted::UpToLast,
    };
    let is_pooled = lists_users && settings.flag("pooled");
    let periods = (is_pooled || lists_users && counted != Counted::Each).then(|| windows.periods.clone());
    reads.extend(periods.is_some().then(|| events.input_coverage.add_coverage(builder, &mut facts)));
    // A projection learns from every period, however few are shown.
    let returns =
        Returns { counted, most: if horizon.is_some() && !lists_users { i64::MAX } else { most }, periods, is_pooled };
    let [period] = unfold(builder, &mut facts, returns, &reads, ["period"]);
    facts.schema.set(period);
    if lists_users {
        const FIELDS: [&str; 4] = ["cohort", "group", "period", "user"];
        add_field(builder, &mut facts, "period - cohort AS period")?;
        order_by(builder, &mut facts, &FIELDS);
        label_periods(builder, &mut facts, "cohort", &windows.periods)?;
        return Ok(keep_fields(facts, &FIELDS));
    }

    let mut totals = vec![summarise(builder, facts, &["cohort", "group", "period"], &["count(*) AS users"])?];
    let measured =
        settings.read_optional("measure", |text| measured(builder, events.rows, &user, users, return_period, text))?;
    let (values, empty) = measured.unzip();
    totals.extend(values);
    let totals = builder.union(totals)?;
    let cumulative = settings.flag("cumulative");
    if (cumulative || horizon.is_some() || settings.flag("pooled") && empty.is_some()) && empty != Some(Value::int(0)) {
        let error = Error::usage("a running total, an average curve or a projection needs a measure that adds up");
        return Err(error.with_help("set `measure` to a sum or a count").in_setting("measure"));
    }
    let if_nobody_returns = (names.len() == 1 && start != ANY_EVENT).then(|| {
        Warning::new(format!("hardly anyone repeats {start:?}, which is the only event that counts as a return"))
            .with_advice("to count any event, set `return` to `*`, or add RETURN * to the query")
            .with_remedy(Remedy::set("Count any event as a return", &[("return", ANY_EVENT)]))
            .in_cell(builder.cell)
    });
    let empty = empty.unwrap_or(Value::Null);
    let triangle = Triangle { periods: windows.periods, most, empty, cumulative, or_after, horizon, if_nobody_returns };
    let table = triangle.fill(builder, &events.input_coverage, totals)?;
    columns::present(builder, settings, table)
}

fn only_where(value: Expr, condition: &Option<Expr>) -> Expr {
    match condition {
        Some(condition) => value.only_where(condition.clone()),
        None => value,
    }
}

/// A row for each user who started in the time range, with `cohort` and `group`, and the set of their return periods.
fn cohorts(
    builder: &mut Builder,
    settings: &Settings,
    events: &mut Events,
    user: &Field,
    windows: &PeriodWindows,
    starts: &Option<Expr>,
    return_period: Expr,
) -> Result<(Relation, Field)> {
    let earliest = Arc::new(Extreme { end: End::Least, ty: Type::Time });
    let (first_call, first_time) =
        builder.call("#first", earliest, vec![only_where(Expr::field(&events.time), starts)]);
    let (set_call, set) = period_set(builder, vec![return_period]);
    let (group_call, group) = Option::unzip(events.group(builder, settings)?.map(|group| {
        let args = vec![only_where(Expr::joined_keys(events.sequence()), starts), Expr::field(&group)];
        let (call, picked) = builder.call("group", Arc::new(Pick::any(End::Least, group.ty)), args);
        (call, Field { reading: group.reading, ..picked })
    }));
    let calls = [first_call, set_call].into_iter().chain(group_call).collect();
    let mut users = builder.combine(events.rows.clone(), std::slice::from_ref(user), calls);
    let started = windows.range.condition(&first_time).unwrap_or_else(|| Expr::field(&first_time).present());
    builder.filter(&mut users, [started]);
    let cohort = builder.compute(&mut users, "cohort", period_of(&first_time, &windows.periods));
    users.schema.fields.extend([cohort].into_iter().chain(group));
    Ok((users, set))
}

/// The measure of the return events by cohort, group and period, and its value where there are none.
fn measured(
    builder: &mut Builder,
    mut rows: Relation,
    user: &Field,
    users: Relation,
    return_period: Expr,
    text: &str,
) -> Result<(Relation, Value)> {
    let period = builder.compute(&mut rows, "#period", return_period);
    builder.filter(&mut rows, [Expr::field(&period).present()]);
    rows.schema.set(period);
    let values = keep_fields(users.clone(), &["cohort", "group"]).schema.fields;
    let mut keys = attach(builder, &mut rows, user, users, &values)?;
    builder.filter(&mut rows, [Expr::field(&keys[0]).present()]);
    keys.push(rows.schema.resolve("#period")?.renamed("period"));
    let PeriodMeasure { measure, empty } = PeriodMeasure::bind(builder, &rows, text, "value")?;
    Ok((builder.aggregate(rows, &keys, vec![measure]), empty))
}

fn drill_down(cell: &Cell, column: &str) -> Option<DrillDown> {
    let members = |keys| DrillDown { condition: Some("period = 0".into()), ..DrillDown::by(keys) };
    let users = match column {
        charts::AVERAGE_USERS => DrillDown::by(&["group", "period"]).with("pooled", true),
        charts::EVERYONE => members(&["group"]).without(&["pooled"]),
        "projected" | "projected_per_user" => members(&["cohort", "group"]).without(&["pooled"]),
        "cohort_size" if cell.is_on("pooled") => DrillDown::by(&["group", "period"]).with("users_of", column),
        "cohort_size" => members(&["cohort", "group"]),
        _ => DrillDown::by(&["cohort", "group", "period"]),
    };
    Some(users.without(&["measure", "cumulative", "project", "rates", "mark_first", "partial", "users_of"]))
}
