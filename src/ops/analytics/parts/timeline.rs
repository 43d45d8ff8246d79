//! A table with a row for every period and group, whether or not anything happened.

use std::collections::HashMap;

use super::input_coverage::InputCoverage;
use super::{
    CoveredTimes, PeriodWindows, TableColumns, TableFiller, TableWriter, int, keep_fields, label_periods, order_by,
    period_of, tabulate, type_of,
};
use crate::data::{Calendar, Interval, Result, Type, Value};
use crate::expr::Expr;
use crate::ops::{Builder, Relation, Settings};

/// A column of the totals.
#[derive(Debug, Hash)]
pub struct TimelineColumn {
    pub name: String,
    /// Its value in a period with no total.
    pub empty: Value,
    /// How many periods earlier than its row its total is.
    pub lag: i64,
    /// A span of its own, and the name of the column that says where the data does not cover that.
    pub own_span: Option<(Interval, String)>,
}

impl TimelineColumn {
    pub fn new(name: &str, empty: Value) -> Self {
        Self { name: name.into(), empty, lag: 0, own_span: None }
    }
}

#[derive(Debug, Hash)]
pub struct Timeline {
    pub windows: PeriodWindows,
    pub series: Vec<TimelineColumn>,
}

impl Timeline {
    /// From totals by period number and perhaps group, to `period,[group,]partial` and the series.
    pub fn fill(self, builder: &mut Builder, input_coverage: &InputCoverage, totals: Relation) -> Result<Relation> {
        let own: Vec<String> = self.series.iter().map(|series| series.name.clone()).collect();
        let flags: Vec<String> = self.series.iter().filter_map(|series| Some(series.own_span.clone()?.1)).collect();
        let names: Vec<&str> = ["period"].into_iter().chain(own.iter().map(String::as_str)).collect();
        let mut table = vec![("period", self.windows.periods.label_type()), ("group", type_of(&totals, "group"))];
        table.extend(own.iter().map(|name| (name.as_str(), type_of(&totals, name))));
        table.push(("partial", Type::Bool));
        table.extend(flags.iter().map(|name| (name.as_str(), Type::Bool)));
        let layout = TableColumns { keys: &["group"], totals: &names, table: &table, order: &["period", "group"] };
        tabulate(builder, input_coverage, totals, self, &layout)
    }
}

impl TableFiller for Timeline {
    const FILLS_PERIODS: bool = true;

    fn series(&self, group: &[Value], totals: &[Vec<Value>], writer: &mut TableWriter) -> Result<()> {
        let mut calendar = self.windows.periods.calendar();
        let Some((first, last)) = self.windows.ends(&writer.extent, &mut calendar) else { return Ok(()) };
        let own_spans = self.series.iter().filter_map(|series| series.own_span.as_ref());
        let own_windows = own_spans.map(|(span, _)| PeriodWindows { span: Some(*span), ..self.windows.clone() });
        let own_windows: Vec<PeriodWindows> = own_windows.collect();
        let data_starts = writer.extent.first().map_or(i64::MAX, |time| calendar.period(time));
        let mut known = HashMap::new();
        for total in totals {
            let values = total[1..].iter().enumerate().filter(|(_, value)| **value != Value::Null);
            known.extend(values.map(|(index, value)| ((int(&total[0]), index), value)));
        }
        for period in writer.extent.periods(first, last, &mut calendar)? {
            let label = calendar.label(period);
            let all_windows = [&self.windows].into_iter().chain(&own_windows);
            let flags = all_windows.map(|windows| windows.is_partial(period, &writer.extent, &mut calendar));
            let flags: Vec<Value> = flags.map(Value::Bool).collect();
            let values = self.series.iter().enumerate().map(|(index, TimelineColumn { empty, lag, .. })| {
                let otherwise = if *lag > 0 && period - lag < data_starts { &Value::Null } else { empty };
                known.get(&(period - lag, index)).copied().unwrap_or(otherwise)
            });
            writer.push([&label, &group[0]].into_iter().chain(values).chain(&flags));
            writer.partial.extend(flags.contains(&Value::Bool(true)).then_some(label));
            // A comparison with an incomplete period misleads as much as that period does.
            for earlier in self.series.iter().filter(|series| series.lag > 0).map(|series| period - series.lag) {
                if (data_starts..first).contains(&earlier) && !writer.extent.covers(&calendar.times(earlier)) {
                    writer.partial.insert(calendar.label(earlier));
                }
            }
        }
        Ok(())
    }
}

impl PeriodWindows {
    /// The first and last period of a table: those of the time range, or else of the data.
    pub fn ends(&self, extent: &CoveredTimes, calendar: &mut Calendar) -> Option<(i64, i64)> {
        let first = self.range.start.or(extent.first())?;
        let last = self.range.end.map(|end| end - 1).or(extent.last())?;
        (first <= last).then(|| (calendar.period(first), calendar.period(last)))
    }

    pub fn is_partial(&self, period: i64, extent: &CoveredTimes, calendar: &mut Calendar) -> bool {
        let times = self.of(period, calendar);
        !extent.covers(&times) || self.span.is_none() && times != calendar.times(period)
    }

    /// Lists facts about users by period, in the order of `fields`.
    pub fn list(
        &self,
        builder: &mut Builder,
        input_coverage: &InputCoverage,
        mut facts: Relation,
        fields: &[&str],
    ) -> Result<Relation> {
        // A window or a lapse may reach past the data, where the table has no rows.
        let last_time = match self.range.end {
            Some(end) => builder.compute(&mut facts, "end", Expr::constant(Value::Time(end - 1))),
            None => {
                input_coverage.add_end(builder, &mut facts);
                facts.schema.resolve("data_end")?
            }
        };
        let last = builder.compute(&mut facts, "last_period", period_of(&last_time, &self.periods));
        facts.schema.set(last);
        let condition = builder.scope(&facts).bind("period <= last_period")?;
        builder.filter(&mut facts, [condition]);
        order_by(builder, &mut facts, fields);
        label_periods(builder, &mut facts, "period", &self.periods)?;
        Ok(keep_fields(facts, fields))
    }
}

/// Does what the setting `partial` says. The column of that name is last if it stays.
pub fn act_on_partial(builder: &mut Builder, settings: &Settings, mut table: Relation) -> Result<Relation> {
    let partial = table.schema.resolve("partial")?;
    if settings.text("partial") == "drop" {
        let condition = builder.scope(&table).bind("NOT partial")?;
        builder.filter(&mut table, [condition]);
    }
    table.schema.fields.retain(|field| *field != partial);
    table.schema.fields.extend((settings.text("partial") == "mark").then_some(partial));
    Ok(table)
}
