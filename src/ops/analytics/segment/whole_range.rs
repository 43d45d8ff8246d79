//! A segment whose one period is the whole time range.

use std::sync::Arc;

use crate::data::{Clock, Column, Error, Interval, Periods, Result, Tally, Type, Unit, Value, Zone};
use crate::expr::{Env, Expr, Kernel};
use crate::ops::analytics::parts::{CoveredTimes, InputCoverage, PeriodWindows, TimeRange, TimelineColumn};
use crate::ops::analytics::parts::{TableColumns, TableFiller, TableWriter, keep_fields, order_by, tabulate, type_of};
use crate::ops::{Builder, Relation, Settings};

/// The `step` that stands for it.
pub const WHOLE_RANGE: &str = "all";

pub fn is_whole(settings: &Settings) -> bool {
    settings.text("step").trim().eq_ignore_ascii_case(WHOLE_RANGE)
}

/// The time range, on a calendar of days.
pub fn windows(settings: &Settings, env: &Env) -> Result<PeriodWindows> {
    let range = TimeRange::read(settings, env)?;
    if settings.optional("compare").is_some() && range.start.zip(range.end).is_none() {
        let error = Error::usage("to be compared with an earlier one, the time range needs a first and a last day");
        return Err(error.with_help("set both of its ends").in_setting("compare"));
    }
    let periods = Periods { step: Interval { count: 1, unit: Unit::Day }, zone: env.zone.clone() };
    Ok(PeriodWindows { periods, range, span: None })
}

/// What names the period: the first day of the time range, or else of the data.
#[derive(Debug, Hash)]
pub struct FirstDay(pub TimeRange, pub Zone);

impl FirstDay {
    fn of(&self, extent: &CoveredTimes) -> Option<Value> {
        let Self(range, zone) = self;
        let first = range.start.or(extent.first()).filter(|first| range.end.is_none_or(|end| *first < end))?;
        Some(Value::Date(Clock::new(zone).date(first)))
    }

    /// Lists users as a segment with periods does.
    pub fn list(self, builder: &mut Builder, input_coverage: &InputCoverage, mut users: Relation) -> Relation {
        let coverage = input_coverage.add_coverage(builder, &mut users);
        let period =
            builder.compute(&mut users, "period", Expr::kernel(self, vec![Expr::field(&coverage)], Type::Date));
        users.schema.set(period);
        order_by(builder, &mut users, &["group", "user"]);
        keep_fields(users, &["period", "group", "user"])
    }
}

impl Kernel for FirstDay {
    fn call(&self, args: &[Arc<Column>], rows: usize, _: &mut Tally) -> Result<Column> {
        let coverage = if rows == 0 { Value::Null } else { args[0].value(0) };
        let day = self.of(&CoveredTimes::read(&coverage, &self.1)?);
        Ok(Column::repeat(Type::Date, &day.unwrap_or(Value::Null), rows))
    }
}

/// Gives each group one row.
#[derive(Debug, Hash)]
pub struct WholeRange {
    pub first_day: FirstDay,
    pub series: Vec<TimelineColumn>,
    /// The times of the series that have a lag.
    pub earlier: Option<TimeRange>,
}

impl WholeRange {
    /// The largest groups come first, by the first series.
    pub fn rank(builder: &mut Builder, table: &mut Relation, name: &str) -> Result<()> {
        let size = Expr::field(&table.schema.resolve(name)?).sort_key(true, builder.env());
        let keys = vec![size, Expr::field(&table.order)];
        builder.reorder(table, keys);
        Ok(())
    }

    pub fn fill(self, builder: &mut Builder, input_coverage: &InputCoverage, totals: Relation) -> Result<Relation> {
        let names: Vec<String> = self.series.iter().map(|series| series.name.clone()).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let mut table = vec![("period", Type::Date), ("group", type_of(&totals, "group"))];
        table.extend(names.iter().map(|name| (*name, type_of(&totals, name))));
        table.push(("partial", Type::Bool));
        let layout = TableColumns { keys: &["group"], totals: &names, table: &table, order: &["period", "group"] };
        tabulate(builder, input_coverage, totals, self, &layout)
    }
}

impl TableFiller for WholeRange {
    const FILLS_PERIODS: bool = false;

    fn series(&self, group: &[Value], totals: &[Vec<Value>], writer: &mut TableWriter) -> Result<()> {
        let Some(day) = self.first_day.of(&writer.extent) else { return Ok(()) };
        let earlier_end = self.earlier.and_then(|earlier| earlier.end);
        let has_earlier = writer.extent.first().zip(earlier_end).is_some_and(|(first, end)| first < end);
        let values = self.series.iter().enumerate().map(|(index, series)| {
            let known = totals.iter().map(|total| &total[index]).find(|value| **value != Value::Null);
            if series.lag > 0 && !has_earlier { &Value::Null } else { known.unwrap_or(&series.empty) }
        });
        writer.push([&day, &group[0]].into_iter().chain(values).chain([&Value::Bool(false)]));
        Ok(())
    }

    fn finish(&self, writer: &mut TableWriter) {
        let is_covered = |range: TimeRange| {
            range.start.zip(range.end).is_some_and(|(start, end)| writer.extent.covers(&(start..end)))
        };
        if self.earlier.is_some_and(|earlier| !is_covered(earlier) || !is_covered(self.first_day.0)) {
            writer.tally.warn("the data does not cover all of the two time ranges that are compared");
        }
    }
}
