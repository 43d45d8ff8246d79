//! `experiment`: an A/B test, in which each user is one observation.

mod charts;
mod lift;
mod split;
mod table;

use self::split::Weights;
use self::table::{COLUMNS, ExperimentTable, TOTALS};
use super::parts::{Events, TableColumns, TimeRange, Unfold};
use super::parts::{add_field, attach, keep_fields, order_by, period_of, present, summarise, tabulate, unfold};
use super::{ANY_EVENT, PER_USER, SINCE, TIME, UNTIL, USER, WHERE};
use crate::data::{
    Column, DAY, Field, Interval, Looks, Number, Periods, Reading, Result, SECOND, Schema, Type, Unit, Value,
};
use crate::expr::{Expr, escape_parameters, substitute};
use crate::ops::{
    Body, Builder, Category, Cell, Charts, DrillDown, Kind, Operator, QuerySyntax, Relation, Setting, Settings,
    Template, TemplateInput,
};

pub static EXPERIMENT: Operator = Operator {
    icon: Some("FLASK"),
    help: "Compares the variants of an A/B test by user: the lift with its interval, and a check of the split.",
    settings: &[
        Setting::new("exposure", "Exposure", Kind::Event, "The event at which a user meets a variant.").or(ANY_EVENT),
        Setting::new("variant", "Variant", Kind::Expression, "What names the variant in that event.").required(),
        Setting::new(
            "control",
            "Control",
            Kind::Text,
            "The variant to compare with. By default `control`, or the first by name.",
        )
        .when_unset("control, or the first by name")
        .among_values_of("variant"),
        Setting::new("goal", "Goal", Kind::Event, "The event that the variants should bring about.").required(),
        Setting::new(
            "measure",
            "Measure",
            Kind::Measure,
            "A user's value over their goal events, such as `sum(amount)`. Without it, 100 if they have any.",
        ),
        Setting::new("within", "Within", Kind::Interval, "How long after a user's first exposure goal events count.")
            .or("14 days"),
        Setting::new(
            "weights",
            "Intended split",
            Kind::List(&Kind::Text),
            "Each variant's share, as `{ a = 90, b = 10 }` or in the order of the rows. By default they are equal.",
        )
        .or_table()
        .when_unset("Equal"),
        WHERE,
        Setting { help: "The first day on which a user may first be exposed.", ..SINCE },
        Setting { help: "The last such day.", ..UNTIL },
        Setting::new(
            "trend",
            "Over time",
            Kind::Flag,
            "Adds `period`, with the result as it stood at the end of each.",
        )
        .advanced(),
        PER_USER,
        USER,
        TIME,
    ],
    query: Some(QuerySyntax {
        subject: "exposure",
        clauses: &["variant", "control", "goal", "measure", "within", "weights", "where", "since", "trend"],
        exclusive: None,
    }),
    charts: Some(Charts {
        reading: Some(charts::reading),
        is_reading_needed: true,
        details: |_| &[("trend", "true")],
        ..Charts::new(charts::draw)
    }),
    drill_down: |_, column| {
        matches!(column, "users" | "value").then(|| DrillDown::by(&["variant"]).without(&["trend"]))
    },
    templates: &[Template { title: "A/B test", help: "How each variant did against the control.", build: ab_test }],
    when_filtered: Some("Goal events must meet the filters too."),
    ..Operator::new("experiment", "Experiment", Category::Analytics, Body::Map(expand))
};

/// A goal event is repeated for each period of its window, so a long window gets longer periods.
const MOST_PERIODS_IN_WINDOW: i64 = 14;
/// Far more than the most variants can have, so it cuts short only a result that is refused anyway.
const MOST_TOTALS: usize = 1_000_000;

fn expand(builder: &mut Builder, settings: &Settings, rows: Relation) -> Result<Relation> {
    let within: Interval = settings.read("within", str::parse)?;
    let weights = Weights::parse(&settings.each("weights", |text| substitute(text, builder.env()))?)?;
    let control = settings.read_optional("control", |text| substitute(text, builder.env()))?;
    let days = (within.elapsed() + DAY - 1) / DAY;
    let step = Interval { count: (days + MOST_PERIODS_IN_WINDOW - 1) / MOST_PERIODS_IN_WINDOW, unit: Unit::Day };
    let has_trend = settings.flag("trend") && !settings.flag("per_user");
    let periods = has_trend.then(|| Periods { step, zone: builder.env().zone.clone() });
    let window =
        Window { length: within.elapsed(), periods: if has_trend { (days + step.count - 1) / step.count } else { 0 } };

    let mut events = Events::choose(builder, settings, rows, &[settings.text("exposure"), settings.text("goal")])?;
    let user = events.user(builder, settings)?;
    let mut users = exposed_users(builder, settings, &events, &user)?;
    let values = goal_values(builder, settings, &events, (&user, users.clone()), window, periods.as_ref())?;
    if settings.flag("per_user") {
        let variant = users.schema.resolve("variant")?;
        builder.filter(&mut users, [Expr::field(&variant).present()]);
        let both = builder.union(vec![users, values])?;
        let mut listed = summarise(builder, both, &["variant", "user"], &["coalesce(max(value), 0) AS value"])?;
        order_by(builder, &mut listed, &["variant", "user"]);
        return Ok(keep_fields(listed, &["variant", "user", "value"]));
    }

    let exposed = users.schema.resolve("exposed")?;
    let period = builder.compute(&mut users, "period", period_number(&exposed, periods.as_ref()));
    users.schema.set(period);
    events.input_coverage.add_end(builder, &mut users);
    let open = format!("count(*) FILTER (WHERE data_end - exposed < {}) AS open", within.elapsed() / SECOND);
    let arrivals = summarise(builder, users, &["variant", "period"], &["count(*) AS exposed", &open])?;
    let moments =
        ["count(value) AS users", "avg(value) AS mean", "var_pop(value) AS variance", "max(abs(value)) AS largest"];
    let values = summarise(builder, values, &["variant", "period", "is_final"], &moments)?;
    let mut totals = builder.union(vec![arrivals, values])?;
    builder.put_in_order(&mut totals, Some(MOST_TOTALS));
    let table = [&[("period", Type::Date)][..], &COLUMNS].concat();
    let layout = TableColumns { keys: &[], totals: &TOTALS, table: &table, order: &["period", "place"] };
    let filler = ExperimentTable { control, weights, within, periods };
    let mut table = tabulate(builder, &events.input_coverage, totals, filler, &layout)?;
    table.schema.fields.retain(|field| field.name != "place" && (has_trend || field.name != "period"));
    Ok(table)
}

fn period_number(time: &Field, periods: Option<&Periods>) -> Expr {
    periods.map_or(Expr::constant(Value::int(0)), |periods| period_of(time, periods))
}

/// `user`, when they were first `exposed`, and their `variant`, which is null if they had several.
fn exposed_users(builder: &mut Builder, settings: &Settings, events: &Events, user: &Field) -> Result<Relation> {
    let mut rows = events.rows.clone();
    builder.filter(&mut rows, events.matches[0].clone());
    let env = builder.env();
    let variant = settings.read("variant", |text| builder.scope(&rows).bind(text)?.convert(Type::Text, text, env))?;
    let as_words = Reading { looks: Looks::Words, ..Reading::default() };
    let variant = Field { reading: as_words, ..builder.compute(&mut rows, "variant", variant) };
    // Where any event may be an exposure, most have no variant, and that is no fault.
    let has_variant = if events.matches[0].is_some() {
        present(&variant)
    } else {
        Expr::field(&variant).among(vec![Value::Text(String::new())]).negated()
    };
    builder.filter(&mut rows, [has_variant]);
    rows.schema = Schema::closed(vec![user.clone(), events.time.clone(), variant]);
    let only_variant = "CASE WHEN min(variant) = max(variant) THEN min(variant) END AS variant";
    let mut users = summarise(builder, rows, &["user"], &["min(time) AS exposed", only_variant])?;
    let exposed = users.schema.resolve("exposed")?;
    builder.filter(&mut users, TimeRange::read(settings, env)?.condition(&exposed));
    Ok(users)
}

/// `user,variant,period,is_final,value` for each user with a goal event, as of each period of their window.
fn goal_values(
    builder: &mut Builder,
    settings: &Settings,
    events: &Events,
    (user, users): (&Field, Relation),
    window: Window,
    periods: Option<&Periods>,
) -> Result<Relation> {
    let mut rows = events.rows.clone();
    builder.filter(&mut rows, events.matches[1].clone());
    rows.schema.set(user.renamed("#user"));
    rows.schema.set(events.time.renamed("#time"));
    let facts = [users.schema.resolve("exposed")?, users.schema.resolve("variant")?];
    let [exposed, variant] =
        <[Field; 2]>::try_from(attach(builder, &mut rows, user, users, &facts)?).expect("two were asked for");
    builder.filter(&mut rows, [Expr::field(&variant).present()]);
    let time = rows.schema.resolve("#time")?;
    let numbers = [&time, &exposed].map(|time| builder.compute(&mut rows, "#period", period_number(time, periods)));
    let reads = [[time, exposed], numbers].concat();
    let [period, remaining] = unfold(builder, &mut rows, window, &reads, ["period", "remaining"]);

    let text = settings.optional("measure").unwrap_or("max(100)");
    let mut measure = builder.measure(&rows, &[], text).map_err(|error| error.in_setting("measure"))?;
    measure.name = "value".into();
    measure.value =
        measure.value.convert(Type::Number, text, builder.env()).map_err(|error| error.in_setting("measure"))?;
    let keys = [rows.schema.resolve("#user")?.renamed("user"), variant, period, remaining];
    let mut values = builder.aggregate(rows, &keys, vec![measure]);
    add_field(builder, &mut values, "remaining = 0 AS is_final")?;
    Ok(values)
}

/// From a goal event's time, its user's exposure and their periods: each period in which it counts towards an open
/// window, and how many more of those follow.
#[derive(Clone, Copy, Debug, Hash)]
struct Window {
    length: i64,
    /// How many periods after the exposure's it ends.
    periods: i64,
}

impl Unfold<2> for Window {
    fn facts(&self, columns: &[&Column], row: usize, out: &mut Vec<[i64; 2]>) -> Result<()> {
        let age = columns[0].times()[row].zip(columns[1].times()[row]).map(|(time, exposed)| time - exposed);
        if age.is_some_and(|age| (0..=self.length).contains(&age)) {
            let [own, exposed] =
                [2, 3].map(|index| columns[index].numbers()[row].and_then(Number::as_int).unwrap_or(0));
            let last = exposed + self.periods;
            out.extend((own.min(last)..=last).map(|period| [period, last - period]));
        }
        Ok(())
    }
}

fn ab_test(input: &TemplateInput) -> Option<Vec<Cell>> {
    const VARIANTS: [&str; 10] = [
        "variant",
        "variation",
        "variant_name",
        "variation_name",
        "variant_id",
        "variation_id",
        "arm",
        "ab_group",
        "test_group",
        "experiment_group",
    ];
    const EXPOSURES: [&str; 5] =
        ["exposure", "exposed", "experiment_viewed", "experiment_started", "experiment_exposure"];
    const GOALS: [&str; 9] =
        ["purchase", "purchased", "pay", "paid", "order", "order_completed", "subscribe", "convert", "conversion"];
    input.require(&["time", "user", "event"])?;
    let nested = VARIANTS.map(|name| format!("properties.{name}"));
    let variant = input.field(&VARIANTS).or_else(|| input.field(&nested.each_ref().map(String::as_str)))?;
    let exposure = input.event(&EXPOSURES);
    // Failing a usual name, the event that the fewest users have is the likeliest to be the goal.
    let rarest = || input.events.iter().rfind(|event| Some(*event) != exposure);
    let goal = escape_parameters(input.event(&GOALS).or_else(rarest)?);
    let exposure = exposure.map_or(ANY_EVENT.into(), |event| escape_parameters(event));
    let cell = Cell::new("experiment", "experiment").with("exposure", exposure).with("variant", variant);
    Some(input.narrowed(input.is_person(), vec![cell.with("goal", goal)]))
}
