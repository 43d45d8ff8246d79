//! `retention`: of the users who started in each period, how many came back in each later one.

mod charts;
mod cohorts;

use std::sync::Arc;

use super::parts::{CoveredTimes, Events, PeriodMeasure, PeriodSet, PeriodWindows, Triangle, Unfold};
use super::parts::{act_on_partial, add_field, attach, keep_fields, label_periods, order_by, period_of};
use super::parts::{period_set, summarise, unfold};
use super::{ANY_EVENT, BY, MARK_PARTIAL, PARTIAL, PER_USER, SINCE, STEP, TIME, UNTIL, USER, WHERE};
use crate::data::{Column, Error, Field, Number, Periods, Result, Type, Value};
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
        Setting::new("return", "Return event", Kind::Event, "What counts as coming back, if not the start event."),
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
        ),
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
        ),
        Setting::new(
            "cumulative",
            "Running total",
            Kind::Flag,
            "Makes `value` a running total, such as lifetime value.",
        ),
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
        USER,
        TIME,
    ],
    query: Some(QuerySyntax {
        subject: "start",
        clauses: &["return", "where", "by", "since", "step", "periods"],
        exclusive: None,
    }),
    charts: Some(Charts {
        details: |settings| if settings.flag("pooled") { &[] } else { &[("mark_first", "true"), MARK_PARTIAL] },
        ..Charts::new(charts::draw)
    }),
    drill_down,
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

    let most = settings.number::<u64>("periods").map_or(i64::MAX, |most| most.min(u32::MAX.into()) as i64);
    let mut facts = users.clone();
    let cohort = users.schema.resolve("cohort")?;
    let or_after = settings.text("mode") == "on-or-after";
    let mut reads = vec![cohort, set];
    let counted = match (or_after, settings.flag("per_user")) {
        (false, _) => Counted::Each,
        (true, false) => Counted::Last,
        (true, true) => {
            reads.push(events.input_coverage.add_coverage(builder, &mut facts));
            Counted::UpToLast(windows.periods.clone())
        }
    };
    let [period] = unfold(builder, &mut facts, Returns { counted, most }, &reads, ["period"]);
    facts.schema.set(period);
    if settings.flag("per_user") {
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
    if (cumulative || settings.flag("pooled") && empty.is_some()) && empty != Some(Value::int(0)) {
        let error = Error::usage("a running total or an average curve needs a measure that adds up");
        return Err(error.with_help("set `measure` to a sum or a count").in_setting("measure"));
    }
    let triangle =
        Triangle { periods: windows.periods, most, empty: empty.unwrap_or(Value::Null), cumulative, or_after };
    let table = triangle.fill(builder, &events.input_coverage, totals)?;
    present(builder, settings, table)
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

/// Keeps the columns that were asked for, and pools the cohorts if that was.
fn present(builder: &mut Builder, settings: &Settings, mut table: Relation) -> Result<Relation> {
    let has_value = settings.optional("measure").is_some();
    table.schema.fields.retain(|field| match field.name.as_str() {
        "value" => has_value,
        "first_cohort" => settings.flag("mark_first"),
        _ => true,
    });
    if settings.flag("pooled") {
        let complete = builder.scope(&table).bind("NOT partial")?;
        builder.filter(&mut table, [complete]);
        let sums = ["sum(users) AS users", "sum(cohort_size) AS cohort_size", "sum(value) AS value"];
        table = summarise(builder, table, &["group", "period"], &sums[..2 + usize::from(has_value)])?;
    }
    if settings.flag("rates") {
        add_field(builder, &mut table, "100 * users / cohort_size AS rate")?;
        if has_value {
            add_field(builder, &mut table, "value / cohort_size AS value_per_user")?;
        }
    }
    if settings.flag("pooled") { Ok(table) } else { act_on_partial(builder, settings, table) }
}

/// From a user's cohort and return periods, the periods that they count in.
#[derive(Debug, Hash)]
struct Returns {
    counted: Counted,
    most: i64,
}

/// The periods after the cohort's own.
#[derive(Debug, Hash)]
enum Counted {
    Each,
    /// For the table to add up, so that the cost does not follow how long a user stayed.
    Last,
    /// All that the table has rows for. It reads the data's coverage too.
    UpToLast(Periods),
}

impl Unfold<1> for Returns {
    fn facts(&self, columns: &[&Column], row: usize, out: &mut Vec<[i64; 1]>) -> Result<()> {
        let Some(Number::Int(cohort)) = columns[0].numbers()[row] else { return Ok(()) };
        let later = PeriodSet::members(columns[1], row).filter(|period| *period > cohort);
        out.push([cohort]);
        let limit = cohort.saturating_add(self.most);
        match &self.counted {
            Counted::Each => out.extend(later.take_while(|period| *period <= limit).map(|period| [period])),
            Counted::Last => {
                out.extend(later.last().map(|last| last.min(limit)).filter(|last| *last > cohort).map(|last| [last]));
            }
            Counted::UpToLast(periods) => {
                let Some(last) = later.last() else { return Ok(()) };
                let extent = CoveredTimes::read(&columns[2].value(row), &periods.zone)?;
                let stayed = extent.periods(cohort, last.min(limit), &mut periods.calendar())?;
                out.extend(stayed.into_iter().skip(1).map(|period| [period]));
            }
        }
        Ok(())
    }
}

fn drill_down(cell: &Cell, column: &str) -> Option<DrillDown> {
    let users = match column {
        _ if cell.is_on("pooled") => return None,
        "cohort_size" => DrillDown { condition: Some("period = 0".into()), ..DrillDown::by(&["cohort", "group"]) },
        _ => DrillDown::by(&["cohort", "group", "period"]),
    };
    Some(users.without(&["measure", "cumulative", "rates", "mark_first", "partial"]))
}
