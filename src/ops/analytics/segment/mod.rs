//! `segment`: events, users or any measure, period by period.

mod charts;

use super::parts::{EachPeriod, Events, PeriodMeasure, PeriodWindows, Timeline, TimelineColumn};
use super::parts::{act_on_partial, add_field, attach, order_by, period_set, summarise, unfold};
use super::{BY, EVENT, MARK_PARTIAL, PARTIAL, PER_USER, SINCE, STEP, TIME, UNTIL, USER, WHERE};
use crate::data::{Error, Field, Interval, Result, Unit, Value};
use crate::expr::Expr;
use crate::ops::{
    Body, Builder, Category, Cell, Charts, DrillDown, Kind, Operator, QuerySyntax, Relation, Setting, Settings,
};

pub static SEGMENT: Operator = Operator {
    help: "Counts events or distinct users in each period, such as daily active users.",
    settings: &[
        EVENT,
        WHERE,
        Setting::new("unique", "Count users", Kind::Flag, "Counts distinct users instead of events."),
        Setting::new("measure", "Measure", Kind::Measure, "An aggregate to give instead, such as `sum(amount)`."),
        BY,
        SINCE,
        UNTIL,
        STEP,
        Setting::new("span", "Trailing window", Kind::Interval, "Each value covers this long, up to its period's end."),
        Setting::new("compare", "Compare with", Kind::Interval, "Adds `previous`, the value this long before, and `change` in percent.")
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
        USER,
        TIME,
    ],
    query: Some(QuerySyntax {
        subject: "event",
        clauses: &["where", "unique", "measure", "by", "since", "step", "span"],
        exclusive: Some(["unique", "measure"]),
    }),
    charts: Some(Charts { details: |_| &[MARK_PARTIAL], other_groups: charts::other_groups, ..Charts::new(charts::draw) }),
    drill_down,
    ..Operator::new("segment", "Segment", Category::Analytics, Body::Map(expand))
};

struct Segment<'a> {
    settings: &'a Settings,
    events: Events,
    group: Option<Field>,
    /// Set if users are counted.
    user: Option<Field>,
}

fn expand(builder: &mut Builder, settings: &Settings, rows: Relation) -> Result<Relation> {
    if settings.flag("unique") && settings.optional("measure").is_some() {
        let error = Error::usage("a segment counts users or gives a measure, not both");
        return Err(error.with_help("turn off counting users (`unique`), or clear `measure`").in_setting("measure"));
    }
    let windows = PeriodWindows::read(settings, builder.env())?;
    let mut events = Events::choose(builder, settings, rows, &[settings.text("event")])?;
    let user =
        (settings.flag("unique") || settings.flag("per_user")).then(|| events.user(builder, settings)).transpose()?;
    let segment = Segment { settings, group: events.group(builder, settings)?, user, events };
    if let Some(user) = segment.user.as_ref().filter(|_| settings.flag("per_user")) {
        let facts = segment.active_users(builder, &windows, user);
        return windows.list(builder, &segment.events.input_coverage, facts, &["period", "group", "user"]);
    }

    let mut parts = vec![segment.totals(builder, &windows, "value")?];
    if let Some((interval, lag)) = settings.read_optional("compare", |text| whole_steps(text, windows.periods.step))? {
        let range = windows.range.earlier_by(interval, &mut windows.periods.calendar());
        let (totals, series) = segment.totals(builder, &PeriodWindows { range, ..windows.clone() }, "previous")?;
        parts.push((totals, TimelineColumn { lag, ..series }));
    }
    if settings.flag("ratio") {
        if windows.span.is_none() {
            let error = Error::usage("`ratio` compares each period with its trailing window, and there is none");
            return Err(error.with_help("set `span`, such as `30 days`").in_setting("ratio"));
        }
        parts.push(segment.totals(builder, &PeriodWindows { span: None, ..windows.clone() }, "active")?);
    }
    let (totals, series) = parts.into_iter().unzip();
    let totals = builder.union(totals)?;
    let mut table = Timeline { windows, series }.fill(builder, &segment.events.input_coverage, totals)?;
    add_percentages(builder, settings, &mut table)?;
    act_on_partial(builder, settings, table)
}

impl Segment<'_> {
    /// A row for each user and group, and each period that they count in.
    fn active_users(&self, builder: &mut Builder, windows: &PeriodWindows, user: &Field) -> Relation {
        let mut rows = self.events.rows.clone();
        let periods = windows.place(builder, &mut rows, &self.events.time);
        let (call, set) = period_set(builder, periods.iter().map(Expr::field).collect());
        let mut users =
            builder.combine(rows, &Vec::from_iter([user].into_iter().chain(&self.group).cloned()), vec![call]);
        let [period] = unfold(builder, &mut users, EachPeriod::OfSet, &[set], ["period"]);
        users.schema.set(period);
        users
    }

    /// The value, as `name`, for each group and period that has events.
    fn totals(
        &self,
        builder: &mut Builder,
        windows: &PeriodWindows,
        name: &'static str,
    ) -> Result<(Relation, TimelineColumn)> {
        if let Some(user) = &self.user {
            let users = self.active_users(builder, windows, user);
            let totals = summarise(builder, users, &["group", "period"], &[&format!("count(*) AS {name}")])?;
            return Ok((totals, TimelineColumn::new(name, Value::int(0))));
        }
        let mut rows = self.events.rows.clone();
        let text = self.settings.optional("measure").unwrap_or("count(*)");
        let PeriodMeasure { measure, empty } =
            PeriodMeasure::bind(builder, &rows, text, name).map_err(|error| error.in_setting("measure"))?;
        let mut keys = windows.place(builder, &mut rows, &self.events.time);
        if windows.span.is_some() {
            keys = unfold(builder, &mut rows, EachPeriod::FromFirstToLast, &keys, ["period"]).into();
        }
        keys.extend(self.group.clone());
        Ok((builder.aggregate(rows, &keys, vec![measure]), TimelineColumn::new(name, empty)))
    }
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

fn add_percentages(builder: &mut Builder, settings: &Settings, table: &mut Relation) -> Result<()> {
    if settings.optional("compare").is_some() {
        add_field(builder, table, "100 * (value - previous) / abs(previous) AS change")?;
    }
    if settings.flag("ratio") {
        add_field(builder, table, "100 * active / value AS ratio")?;
    }
    if settings.flag("rates") {
        let sums = summarise(builder, table.clone(), &["period"], &["sum(value) AS rate"])?;
        let period = table.schema.resolve("period")?;
        let sum = sums.schema.resolve("rate")?;
        attach(builder, table, &period, sums, &[sum])?.into_iter().for_each(|field| table.schema.set(field));
        add_field(builder, table, "100 * value / rate AS rate")?;
        order_by(builder, table, &["period", "group"]);
    }
    Ok(())
}

fn drill_down(_: &Cell, column: &str) -> Option<DrillDown> {
    let users = DrillDown::by(&["period", "group"]).without(&["measure", "compare", "ratio", "rates", "partial"]);
    match column {
        "previous" | "change" => None,
        "active" => Some(users.without(&["span"])),
        _ => Some(users),
    }
}
