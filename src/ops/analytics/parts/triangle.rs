//! A table with a row for each cohort and each period from its own to the end of the data.

use std::collections::HashMap;

use super::input_coverage::InputCoverage;
use super::{TableColumns, TableFiller, TableWriter, int, tabulate, type_of};
use crate::data::{Error, Number, Periods, Result, Type, Value};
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
        ];
        let order = ["cohort", "group", "period"];
        let layout =
            TableColumns { keys: &order[..2], totals: &["period", "users", "value"], table: &table, order: &order };
        tabulate(builder, input_coverage, totals, self, &layout)
    }
}

impl TableFiller for Triangle {
    const FILLS_PERIODS: bool = true;

    fn series(&self, key: &[Value], totals: &[Vec<Value>], writer: &mut TableWriter) -> Result<()> {
        let Some((first, last)) = writer.extent.first().zip(writer.extent.last()) else { return Ok(()) };
        let mut calendar = self.periods.calendar();
        let cohort = int(&key[0]);
        let by_period = |column: usize| -> HashMap<i64, &Value> {
            let known = totals.iter().filter(|total| total[column] != Value::Null);
            known.map(|total| (int(&total[0]), &total[column])).collect()
        };
        let users = by_period(1);
        let values = by_period(2);
        let nobody = Value::int(0);
        let users = |period: i64| users.get(&period).copied().unwrap_or(&nobody);
        let label = calendar.label(cohort);
        let is_first = Value::Bool(cohort == calendar.period(first));
        let last = calendar.period(last).min(cohort.saturating_add(self.most));
        let mut value = self.empty.clone();
        let later = totals.iter().filter(|total| int(&total[0]) > cohort);
        let mut remaining: i64 = later.map(|total| int(&total[1])).sum();
        for period in writer.extent.periods(cohort, last, &mut calendar)? {
            value = match (&value, values.get(&period).copied().unwrap_or(&self.empty)) {
                (Value::Number(total), Value::Number(more)) if self.cumulative => Value::Number(added(*total, *more)?),
                (_, own) => own.clone(),
            };
            let offset = Value::int(period - cohort);
            let is_partial = !writer.extent.covers(&calendar.times(period));
            let mut retained = users(period).clone();
            if self.or_after && period > cohort {
                retained = Value::int(remaining);
                remaining -= int(users(period));
            }
            writer.push([
                &label,
                &key[1],
                &offset,
                &retained,
                users(cohort),
                &value,
                &is_first,
                &Value::Bool(is_partial),
            ]);
            writer.partial.extend(is_partial.then(|| calendar.label(period)));
        }
        Ok(())
    }
}

fn added(left: Number, right: Number) -> Result<Number> {
    let sum = match (left, right) {
        (Number::Int(left), Number::Int(right)) => left.checked_add(right).map(Number::Int),
        _ => Number::from_float(left.as_float() + right.as_float()),
    };
    sum.ok_or_else(|| Error::run("overflow: a running total is too large for a number"))
}
