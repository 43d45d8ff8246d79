//! A table with a row for each cohort and each period from its own to the end of the data, or of its projection.

use std::collections::HashMap;

use super::projection::{History, Projection};
use crate::data::{Calendar, Error, Number, Periods, Result, Type, Value, Warning};
use crate::ops::analytics::parts::{InputCoverage, TableColumns, TableFiller, TableWriter, int, tabulate, type_of};
use crate::ops::{Builder, Relation};

#[derive(Debug, Hash)]
pub struct Triangle {
    pub periods: Periods,
    /// The last period to show, counted from the cohort's own.
    pub most: i64,
    /// The measure of no events.
    pub empty: Value,
    pub cumulative: bool,
    /// Whether a total after a cohort's own period counts those last seen then, who count in all periods up to it.
    pub or_after: bool,
    /// The period to project the measure to.
    pub horizon: Option<i64>,
    /// The warning for when hardly anyone returns.
    pub if_nobody_returns: Option<Warning>,
}

/// One period of one cohort.
#[derive(Clone)]
struct Row {
    age: i64,
    /// Null after the end of the data.
    users: Value,
    /// The measure in this period alone.
    increase: Value,
    is_partial: bool,
    /// Whether the data ends before the period does.
    is_unfinished: bool,
}

impl Triangle {
    /// From `users` and `value` by the numbers of cohort and period, to every column that retention can have.
    pub fn fill(self, builder: &mut Builder, input_coverage: &InputCoverage, totals: Relation) -> Result<Relation> {
        let table = [
            ("cohort", self.periods.label_type()),
            ("group", type_of(&totals, "group")),
            ("period", Type::Number),
            ("users", Type::Number),
            ("cohort_size", Type::Number),
            ("value", type_of(&totals, "value")),
            ("first_cohort", Type::Bool),
            ("partial", Type::Bool),
            ("increase", type_of(&totals, "value")),
            ("projected", Type::Number),
        ];
        // A projection learns from all the cohorts of a group.
        let keys: &[&str] = if self.horizon.is_some() { &["group"] } else { &["group", "cohort"] };
        let order = &["cohort", "group", "period"];
        let layout = TableColumns { keys, totals: &["period", "users", "value", "cohort"], table: &table, order };
        tabulate(builder, input_coverage, totals, self, &layout)
    }

    /// The periods that the data reaches.
    fn observed(
        &self,
        cohort: i64,
        totals: &[&Vec<Value>],
        writer: &TableWriter,
        calendar: &mut Calendar,
    ) -> Result<Vec<Row>> {
        let Some(end) = writer.extent.last() else { return Ok(Vec::new()) };
        let by_period = |column: usize| -> HashMap<i64, &Value> {
            let known = totals.iter().filter(|total| total[column] != Value::Null);
            known.map(|total| (int(&total[0]), &total[column])).collect()
        };
        let users = by_period(1);
        let values = by_period(2);
        let end = calendar.period(end);
        let last = if self.horizon.is_some() { end } else { end.min(cohort.saturating_add(self.most)) };
        let later = totals.iter().filter(|total| int(&total[0]) > cohort);
        let mut remaining: i64 = later.map(|total| int(&total[1])).sum();
        let mut rows = Vec::new();
        for period in writer.extent.periods(cohort, last, calendar)? {
            let mut retained = users.get(&period).copied().map_or(0, int);
            if self.or_after && period > cohort {
                remaining -= retained;
                retained += remaining;
            }
            let increase = values.get(&period).copied().unwrap_or(&self.empty).clone();
            let is_partial = !writer.extent.covers(&calendar.times(period));
            let is_unfinished = is_partial && period == end;
            rows.push(Row { age: period - cohort, users: Value::int(retained), increase, is_partial, is_unfinished });
        }
        Ok(rows)
    }

    /// `projection` has the last period to project, and the measure that is expected in each.
    fn write(
        &self,
        cohort: i64,
        group: &Value,
        rows: &[Row],
        projection: Option<(i64, &dyn Fn(i64) -> f64)>,
        writer: &mut TableWriter,
    ) -> Result<()> {
        let Some((first, last)) = rows.first().zip(rows.last()) else { return Ok(()) };
        let mut calendar = self.periods.calendar();
        let label = calendar.label(cohort);
        let is_first = Value::Bool(writer.extent.first().is_some_and(|time| cohort == calendar.period(time)));
        let future =
            |age| Row { age, users: Value::Null, increase: Value::Null, is_partial: false, is_unfinished: true };
        let future = (last.age + 1..=projection.map_or(0, |(horizon, _)| horizon)).map(future);
        let mut value = self.empty.clone();
        let mut expected = 0.0;
        for row in rows.iter().cloned().chain(future).take_while(|row| row.age <= self.most) {
            value = match (&value, &row.increase) {
                (Value::Number(total), Value::Number(more)) if self.cumulative => Value::Number(added(*total, *more)?),
                (_, own) => own.clone(),
            };
            let projection = projection.filter(|(horizon, _)| row.is_unfinished && row.age <= *horizon);
            let so_far = as_float(&row.increase);
            let own = projection.filter(|_| row.age > 0).map_or(so_far, |(_, expect)| expect(row.age).max(so_far));
            expected = if self.cumulative { expected + own } else { own };
            let projected = projection.and_then(|_| Number::from_float(expected)).map_or(Value::Null, Value::Number);
            let age = Value::int(row.age);
            let is_partial = Value::Bool(row.is_partial);
            writer.push([
                &label,
                group,
                &age,
                &row.users,
                &first.users,
                &value,
                &is_first,
                &is_partial,
                &row.increase,
                &projected,
            ]);
            writer.partial.extend(row.is_partial.then(|| calendar.label(cohort + row.age)));
        }
        if last.age > 0 {
            *writer.sums.entry("could return").or_default() += int(&first.users);
            *writer.sums.entry("returned").or_default() += rows[1..].iter().map(|row| int(&row.users)).sum::<i64>();
        }
        Ok(())
    }
}

impl TableFiller for Triangle {
    const FILLS_PERIODS: bool = true;

    fn series(&self, key: &[Value], totals: &[Vec<Value>], writer: &mut TableWriter) -> Result<()> {
        let mut calendar = self.periods.calendar();
        let mut totals = Vec::from_iter(totals);
        totals.sort_by_key(|total| int(&total[3]));
        let mut cohorts = Vec::new();
        for own in totals.chunk_by(|one, other| one[3] == other[3]) {
            let cohort = int(&own[0][3]);
            cohorts.push((cohort, self.observed(cohort, own, writer, &mut calendar)?));
        }
        let mut projection = None;
        let mut histories = Vec::new();
        if let Some(horizon) = self.horizon.filter(|_| !cohorts.is_empty()) {
            histories.extend(cohorts.iter().map(|(_, rows)| history(rows)));
            let group = (key[0] != Value::Null).then(|| key[0].to_text(&self.periods.zone));
            projection = Projection::checked(&histories, horizon, group.as_deref(), &mut writer.tally);
        }
        for (index, (cohort, rows)) in cohorts.iter().enumerate() {
            match &projection {
                Some((projection, horizon)) => {
                    self.write(*cohort, &key[0], rows, Some((*horizon, &projection.of(&histories[index]))), writer)?;
                }
                None => self.write(*cohort, &key[0], rows, None, writer)?,
            }
        }
        Ok(())
    }

    fn finish(&self, writer: &mut TableWriter) {
        let [could, did] = ["could return", "returned"].map(|name| writer.sums.get(name).copied().unwrap_or(0));
        // An event such as a sign-up is sent twice now and then.
        if let Some(warning) = self.if_nobody_returns.as_ref().filter(|_| 50 * did < could) {
            writer.tally.warn_with(warning);
        }
    }
}

fn history(rows: &[Row]) -> History {
    let complete = || rows.iter().skip(1).take_while(|row| !row.is_unfinished);
    History {
        size: rows.first().map_or(0.0, |row| as_float(&row.users)),
        values: complete().map(|row| as_float(&row.increase)).collect(),
        returns: complete().map(|row| int(&row.users)).sum(),
    }
}

fn as_float(value: &Value) -> f64 {
    if let Value::Number(number) = value { number.as_float() } else { 0.0 }
}

fn added(left: Number, right: Number) -> Result<Number> {
    let sum = match (left, right) {
        (Number::Int(left), Number::Int(right)) => left.checked_add(right).map(Number::Int),
        _ => Number::from_float(left.as_float() + right.as_float()),
    };
    sum.ok_or_else(|| Error::run("overflow: a running total is too large for a number"))
}
