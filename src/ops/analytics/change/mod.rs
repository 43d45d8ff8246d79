//! `change`: the slices that account for a move between two periods. `docs/causes.md` gives the method.
//!
//! A first pass searches a bounded sample of whole users, and a second computes the exact values of what it found.

mod blocks;
mod charts;
mod coding;
mod dispersion;
mod evidence;
mod findings;
pub(super) mod periods;
mod quantity;
mod sample;
mod search;
mod sums;
mod table;

use std::sync::Arc;

use self::blocks::{Packing, UnitHash};
use self::findings::{Finding, Findings};
use self::periods::{ComparedPeriods, PERIOD_NAMES, period_label};
use self::quantity::Quantity;
use self::table::{COLUMNS, ChangeTable, TOTALS, for_each_condition};
use super::dimensions::{self, DIMENSIONS};
use super::parts::{Events, PeriodMeasure, TableColumns, keep_fields, order_by, role, tabulate};
use super::{ANY_EVENT, EVENT, PER_USER, SINCE, TIME, UNTIL, USER, WHERE};
use crate::data::{Error, Field, Remedy, Result, Schema, Type, Value, Warning};
use crate::expr::syntax::{Comparison, parse};
use crate::expr::{Expr, all_of, quote_text};
use crate::ops::{
    Body, Builder, Category, Cell, Charts, DrillDown, Kind, Operator, QuerySyntax, Relation, Setting, Settings,
    Template, TemplateInput,
};
use crate::steps::{Sort, Step};

pub static CHANGE: Operator = Operator {
    icon: Some("DETECTIVE"),
    help: "Finds the slices, such as one country on one app, that account for a change between two periods.",
    settings: &[
        EVENT,
        WHERE,
        Setting::new("unique", "Count users", Kind::Flag, "Compares distinct users instead of events."),
        Setting::new(
            "measure",
            "Measure",
            Kind::Measure,
            "A count, sum, average, quantile or ratio to compare instead.",
        ),
        Setting::new(
            "before",
            "Before",
            Kind::List(&Kind::Day),
            "A day, or the first and the last. By default, the same days of the week before `after`.",
        )
        .when_unset("The same days of an earlier week"),
        Setting::new(
            "after",
            "After",
            Kind::List(&Kind::Day),
            "A day, or the first and the last. By default, the data's last seven whole days.",
        )
        .when_unset("The last seven whole days"),
        DIMENSIONS,
        Setting { help: "The first day that a period may have, if it is left to its default.", ..SINCE }.advanced(),
        Setting { help: "The last such day.", ..UNTIL }.advanced(),
        PER_USER,
        USER,
        TIME,
    ],
    query: Some(QuerySyntax {
        subject: "event",
        clauses: &["where", "unique", "measure", "before", "after", "dimensions"],
        exclusive: Some(["unique", "measure"]),
    }),
    charts: Some(Charts { reading: Some(charts::reading), is_reading_needed: true, ..Charts::new(charts::draw) }),
    drill_down: |_, column| {
        PERIOD_NAMES.contains(&column).then(|| DrillDown::by(&["condition"]).where_text("period", column))
    },
    templates: &[Template {
        title: "What changed",
        help: "The slices that moved differently from the rest in the last week.",
        build: what_changed,
    }],
    ..Operator::new("change", "Explain a change", Category::Analytics, Body::Map(expand))
};

const MOST_VALUES: usize = 10_000;

struct Change<'a> {
    settings: &'a Settings,
    /// Those of the two periods.
    events: Events,
    periods: ComparedPeriods,
    quantity: Quantity,
    user: Option<Field>,
    /// What varies independently: the user, or whatever the measure counts once.
    unit: Option<Field>,
}

fn expand(builder: &mut Builder, settings: &Settings, rows: Relation) -> Result<Relation> {
    if settings.flag("unique") && settings.optional("measure").is_some() {
        let error = Error::usage("a change is one of users or of a measure, not both");
        return Err(error.with_help("turn off counting users (`unique`), or clear `measure`").in_setting("measure"));
    }
    let known_periods = ComparedPeriods::read(builder, settings, &rows)?;
    let is_known = known_periods.is_some();
    let periods = known_periods.unwrap_or(ComparedPeriods([0..1, 1..2]));
    let mut events = Events::choose(builder, settings, rows, &[settings.text("event")])?;
    builder.filter(&mut events.rows, [Expr::any(periods.conditions(&events.time))]);
    let has_user = events.rows.schema.has_role("user");
    let user = match settings.flag("unique") || settings.flag("per_user") && !has_user {
        true => Some(events.user(builder, settings)?),
        false if has_user || settings.optional("user").is_some() => {
            Some(role(builder, settings, &mut events.rows, "user")?)
        }
        false => None,
    };
    let quantity = settings.read_optional("measure", |text| Quantity::of_measure(builder, &events.rows, text))?;
    let quantity = quantity.or_else(|| settings.flag("unique").then(Quantity::users)).unwrap_or_default();
    let counted = quantity.counted.clone().map(|counted| builder.compute(&mut events.rows, "#counted", counted));
    let change = Change { settings, events, periods, quantity, unit: counted.or(user.clone()), user };
    let (question, warning) = change.search(builder)?;
    let answer = if is_known { builder.evaluate(question, 1)? } else { None };
    let mut findings = Findings::decode(answer.unwrap_or_default())?;
    findings.warnings.extend(warning);
    if settings.flag("per_user") { change.list_users(builder, &findings) } else { change.table(builder, findings) }
}

impl Change<'_> {
    fn unit_hash(&self) -> Expr {
        let sources = self.unit.iter().chain((!self.settings.flag("unique")).then_some(&self.events.rows.order));
        Expr::kernel(UnitHash, sources.map(Expr::field).collect(), Type::Number)
    }

    /// The one row that holds the `Findings`, and a warning about the fields that are not even tried.
    fn search(&self, builder: &mut Builder) -> Result<(Relation, Option<Warning>)> {
        let mut rows = self.events.rows.clone();
        let amounts = self.quantity.amounts.iter().map(|amount| builder.compute(&mut rows, "#amount", amount.clone()));
        let amounts = Vec::from_iter(amounts);
        if !amounts.is_empty() {
            builder
                .filter(&mut rows, [Expr::any(amounts.iter().map(|amount| Expr::field(amount).present()).collect())]);
        }
        // A slice by the very value that is averaged would only say the same thing again.
        let roles = self.unit.iter().chain(&self.user).chain([&self.events.time]).map(Expr::field);
        let used = Vec::from_iter(self.quantity.amounts.iter().cloned().chain(roles));
        let (dimensions, warning) = dimensions::choose(builder, self.settings, &mut rows, &used, MOST_VALUES)?;
        let unit = builder.compute(&mut rows, "#unit", self.unit_hash());
        let block = builder.column("#block", Type::Bytes).column;
        let findings = builder.column("findings", Type::Bytes);
        let finding = Finding {
            block: block.clone(),
            amounts: amounts.len(),
            shape: self.quantity.shape,
            dimensions: dimensions.clone(),
            length_ratio: self.periods.length_ratio().to_bits(),
            has_users: self.unit.is_some(),
            zone: builder.env().zone.clone(),
            makes: findings.column.clone(),
        };
        let packing = Packing {
            periods: self.periods.clone(),
            time: self.events.time.column.clone(),
            unit: unit.column,
            amounts: amounts.into_iter().map(|amount| amount.column).collect(),
            dimensions,
            block,
        };
        builder.transform(&mut rows, packing);
        builder.add(&mut rows, Step::Sort(Sort::default()));
        let step = Step::Transform(Arc::new(finding));
        Ok((builder.start(step, vec![rows.node], Schema::closed(vec![findings]), Expr::null(Type::Bytes)), warning))
    }

    fn conditions(&self, builder: &Builder, findings: &Findings) -> Result<Vec<Expr>> {
        findings.slices.iter().map(|slice| builder.scope(&self.events.rows).bind(&slice.condition)).collect()
    }

    fn is_after(&self) -> Expr {
        self.periods.conditions(&self.events.time).remove(1)
    }

    fn table(&self, builder: &mut Builder, mut findings: Findings) -> Result<Relation> {
        let zone = builder.env().zone.clone();
        let mut rows = self.events.rows.clone();
        let mut conditions = vec![Expr::constant(Value::Bool(true))];
        conditions.extend(self.conditions(builder, &findings)?);
        let mut measures = vec![builder.measure(&rows, &[], "count(*) AS records")?];
        if let Some((hash, unit)) = findings.heavy_user.zip(self.unit.as_ref()) {
            let is_heavy = self.unit_hash().compare(Comparison::Equal, Expr::constant(Value::int(hash)));
            let name = Expr::field(unit).convert(Type::Text, "user", builder.env())?.only_where(is_heavy.clone());
            let name = builder.compute(&mut rows, "#heavy", name);
            rows.schema.set(name);
            measures.push(builder.measure(&rows, &[], "any_value(`#heavy`) AS heavy_user")?);
            conditions.push(is_heavy);
        }
        let mut text = self.settings.optional("measure").unwrap_or("count(*)");
        if let Some(user) = self.user.as_ref().filter(|_| self.settings.flag("unique")) {
            rows.schema.set(user.renamed("#user"));
            text = "count(DISTINCT `#user`)";
        }
        let PeriodMeasure { measure, empty } = PeriodMeasure::bind(builder, &rows, text, "value")?;
        if measure.value.ty != Type::Number {
            return Err(Error::usage(format!("`{text}` is not a number")).in_setting("measure"));
        }
        measures.push(measure);
        let is_after = builder.compute(&mut rows, "is_after", self.is_after());
        let slice = for_each_condition(builder, &mut rows, conditions);
        let totals = builder.aggregate(rows, &[slice, is_after], measures);

        if PERIOD_NAMES.iter().any(|key| self.settings.list(key).is_empty()) {
            let [before, after] = self.periods.0.each_ref().map(|period| period_label(period, &zone));
            let warning = Warning::new(format!("this compares {after} with {before}"));
            findings.warnings.push(warning.with_advice("to choose, set `after` and `before`"));
        }
        let shape = self.quantity.shape;
        let is_additive = !shape.is_ratio && (!shape.is_distinct[0] || self.periods.length_ratio() == 1.0);
        let filler = ChangeTable {
            periods: self.periods.clone(),
            are_periods_chosen: PERIOD_NAMES.iter().any(|key| !self.settings.list(key).is_empty()),
            findings,
            is_ratio: shape.is_ratio,
            is_additive,
            as_share: as_share(self.settings),
            empty,
            zone,
        };
        let layout = TableColumns { keys: &[], totals: &TOTALS, table: &COLUMNS, order: &["rank"] };
        tabulate(builder, &self.events.input_coverage, totals, filler, &layout)
    }

    fn list_users(&self, builder: &mut Builder, findings: &Findings) -> Result<Relation> {
        let mut rows = self.events.rows.clone();
        builder.filter(&mut rows, self.user.iter().map(|user| Expr::field(user).present()));
        let text = |text: &str| Expr::constant(Value::Text(text.into()));
        let period = Expr::case(vec![(self.is_after(), text(PERIOD_NAMES[1]))], text(PERIOD_NAMES[0]));
        let period = builder.compute(&mut rows, "period", period);
        let never = Expr::constant(Value::Bool(false));
        let conditions = [never.clone()].into_iter().chain(self.conditions(builder, findings)?).collect();
        let rank = for_each_condition(builder, &mut rows, conditions).renamed("rank");
        let is_rank = |place| Expr::field(&rank).compare(Comparison::Equal, Expr::constant(Value::int(place)));
        let arms = (1..).zip(&findings.slices).map(|(place, slice)| (is_rank(place), text(&slice.condition)));
        let condition = Expr::case(arms.chain([(never, text(""))]).collect(), Expr::null(Type::Text));
        let keys = Vec::from_iter([rank.clone(), period].into_iter().chain(self.user.clone()));
        let mut users = builder.combine(rows, &keys, Vec::new());
        let condition = builder.compute(&mut users, "condition", condition);
        users.schema.set(condition);
        order_by(builder, &mut users, &["rank", "period", "user"]);
        Ok(keep_fields(users, &["rank", "condition", "period", "user"]))
    }
}

/// The label of the remedy that turns a count of some events into their share of all.
pub const AS_SHARE: &str = "Compare their share of all events";

fn as_share(settings: &Settings) -> Option<Remedy> {
    let event = Some(settings.text("event")).filter(|event| *event != ANY_EVENT);
    let conditions = event.map(|event| format!("event = {}", quote_text(event))).into_iter();
    let conditions = conditions.chain(settings.optional("where").map(String::from));
    let condition = all_of(conditions)?;
    let measure = format!("100 * count_if({}) / count(*) AS percent_of_events", parse(&condition).ok()?);
    let changes = [("event", ""), ("where", ""), ("unique", ""), ("measure", &measure)];
    settings.optional("measure").is_none().then(|| Remedy::set(AS_SHARE, &changes))
}

fn what_changed(input: &TemplateInput) -> Option<Vec<Cell>> {
    input.require(&["time"])?;
    let change = Cell::new("what_changed", "change");
    Some(match input.require(&["user"]) {
        Some(()) => input.about_people(vec![change.with("unique", true)]),
        None => vec![change],
    })
}
