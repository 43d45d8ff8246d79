//! `stickiness`: how many users were active on how many days.

use super::parts::{AsCounted, Events, PeriodSet, TableColumns, TimeRange, Unfold};
use super::parts::{keep_fields, order_by, period_of, period_set, summarise, tabulate, unfold};
use super::{EVENT, PER_USER, SINCE, TIME, UNTIL, USER, WHERE};
use crate::chart::figure::{Datum, Plot, Series, Style};
use crate::chart::{Chart, ChartData, Figure, Scale, SeriesColor, spelling};
use crate::data::{Column, Interval, Periods, Result, Type, Unit};
use crate::ops::{Body, Builder, Category, Charts, DrillDown, Operator, Relation, Settings};

pub static STICKINESS: Operator = Operator {
    icon: Some("MAGNET"),
    help: "Counts the users who were active on exactly one day, two days, and so on.",
    settings: &[EVENT, WHERE, SINCE, UNTIL, PER_USER, USER, TIME],
    charts: Some(Charts::new(charts)),
    drill_down: |_, _| Some(DrillDown::by(&["days"])),
    ..Operator::new("stickiness", "Stickiness", Category::Analytics, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, rows: Relation) -> Result<Relation> {
    let mut events = Events::choose(builder, settings, rows, &[settings.text("event")])?;
    builder.filter(&mut events.rows, TimeRange::read(settings, builder.env())?.condition(&events.time));
    let user = events.user(builder, settings)?;
    let days = Periods { step: Interval { count: 1, unit: Unit::Day }, zone: builder.env().zone.clone() };
    let (call, set) = period_set(builder, vec![period_of(&events.time, &days)]);
    let mut facts = builder.combine(events.rows, &[user], vec![call]);
    let [days] = unfold(builder, &mut facts, SetSize, &[set], ["days"]);
    facts.schema.set(days);
    if settings.flag("per_user") {
        order_by(builder, &mut facts, &["days", "user"]);
        return Ok(keep_fields(facts, &["days", "user"]));
    }
    let totals = summarise(builder, facts, &["days"], &["count(*) AS users"])?;
    let table = [("days", Type::Number), ("users", Type::Number)];
    let layout = TableColumns { keys: &["days"], totals: &["users"], table: &table, order: &["days"] };
    tabulate(builder, &events.input_coverage, totals, AsCounted, &layout)
}

#[derive(Debug, Hash)]
struct SetSize;

impl Unfold<1> for SetSize {
    fn facts(&self, sets: &[&Column], row: usize, out: &mut Vec<[i64; 1]>) -> Result<()> {
        out.push([PeriodSet::members(sets[0], row).count() as i64]);
        Ok(())
    }
}

fn charts(_: &Settings, numbers: &ChartData) -> Result<Vec<Chart>> {
    let rows = numbers.rows(&["days", "users"])?;
    let everyone: f64 = rows.all().map(|row| rows.count(row, "users")).sum();
    let bar = |row| Datum {
        remark: Some(spelling::percent(rows.count(row, "users") / everyone)),
        ..rows.datum(row, "days", "users")
    };
    let series = Series::new("Users", SeriesColor::Series(0), rows.all().map(bar).collect());
    let plot = Plot::new(Style::Bars, Scale::Whole, Scale::Whole, vec![series]).titled("Days active", "Users");
    let plot = plot.with_slot(1.0).with_prefix("Days active:".into());
    Ok(vec![Chart::new("Chart", "Users by how many days they were active", Figure::Plot(plot))])
}
