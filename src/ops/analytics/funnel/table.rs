//! A funnel's table: a row for each step, in each group and perhaps each period.

use std::collections::HashMap;

use super::facts::Definition;
use super::rules::Order;
use crate::data::{Interval, Number, Result, Type, Value};
use crate::ops::analytics::parts::{InputCoverage, PeriodWindows, TableColumns, TableFiller, TableWriter};
use crate::ops::analytics::parts::{int, tabulate, type_of};
use crate::ops::{Builder, Relation};

/// The optional columns, each with the setting that adds it.
pub const EXTRAS: [(&str, &str); 7] = [
    ("rate", "rates"),
    ("step_rate", "rates"),
    ("rate_low", "confidence"),
    ("rate_high", "confidence"),
    ("median_seconds", "timing"),
    ("dropped", "waiting"),
    ("waiting", "waiting"),
];

#[derive(Debug, Hash)]
pub struct StepTable {
    events: Vec<String>,
    within: Interval,
    windows: Option<PeriodWindows>,
}

impl StepTable {
    pub fn of(Definition { steps, order, within, windows, .. }: Definition) -> Self {
        let events = match order {
            Order::Any => (1..=steps.len()).map(|done| format!("any {done} of {}", steps.len())).collect(),
            _ => steps.into_iter().map(|step| step.event).collect(),
        };
        Self { events, within, windows }
    }

    /// Gives every column that a funnel can have.
    pub fn fill(self, builder: &mut Builder, input_coverage: &InputCoverage, totals: Relation) -> Result<Relation> {
        let mut table = Vec::from_iter(self.windows.as_ref().map(|windows| ("period", windows.periods.label_type())));
        table.extend([
            ("step", Type::Number),
            ("event", Type::Text),
            ("group", type_of(&totals, "group")),
            ("users", Type::Number),
        ]);
        table.extend(EXTRAS.map(|(name, _)| (name, Type::Number)));
        table.extend(self.windows.is_some().then_some(("partial", Type::Bool)));
        let layout = TableColumns {
            keys: &["group"],
            totals: &["step", "users", "median_seconds", "waiting", "period"],
            table: &table,
            order: &["period", "step", "group"],
        };
        tabulate(builder, input_coverage, totals, self, &layout)
    }

    /// `period` is its name and whether it is incomplete.
    fn write_steps(
        &self,
        group: &Value,
        totals: &[&Vec<Value>],
        period: Option<(Value, Value)>,
        writer: &mut TableWriter,
    ) {
        let (period, is_partial) = period.unzip();
        let total = |step: i64, column: usize| {
            totals.iter().find(|total| int(&total[0]) == step).map_or(&Value::Null, |total| &total[column])
        };
        let percent = |fraction: f64| Number::from_float(100.0 * fraction).map_or(Value::Null, Value::Number);
        let entered = int(total(1, 1)) as f64;
        for (step, event) in (1..).zip(&self.events) {
            let users = int(total(step, 1));
            let before = int(total((step - 1).max(1), 1));
            let waiting = int(total(step, 3));
            let rate = users as f64 / entered;
            let (low, high) = if step == 1 { (rate, rate) } else { wilson(users as f64, entered) };
            let rates = [rate, users as f64 / before as f64, low, high].map(percent);
            let leading = [Value::int(step), Value::Text(event.clone()), group.clone(), Value::int(users)];
            let missed = [before - users - waiting, waiting].map(Value::int);
            writer.push(
                period.iter().chain(&leading).chain(&rates).chain([total(step, 2)]).chain(&missed).chain(&is_partial),
            );
        }
    }
}

impl TableFiller for StepTable {
    const FILLS_PERIODS: bool = false;

    fn series(&self, group: &[Value], totals: &[Vec<Value>], writer: &mut TableWriter) -> Result<()> {
        let Some(windows) = &self.windows else {
            self.write_steps(&group[0], &Vec::from_iter(totals), None, writer);
            return Ok(());
        };
        let mut calendar = windows.periods.calendar();
        let Some((first, last)) = windows.ends(&writer.extent, &mut calendar) else { return Ok(()) };
        let mut by_period: HashMap<i64, Vec<&Vec<Value>>> = HashMap::new();
        totals.iter().for_each(|total| by_period.entry(int(&total[4])).or_default().push(total));
        for period in writer.extent.periods(first, last, &mut calendar)? {
            let label = calendar.label(period);
            let is_uncovered = windows.is_partial(period, &writer.extent, &mut calendar);
            writer.partial.extend(is_uncovered.then(|| label.clone()));
            let end = calendar.start(period + 1);
            let is_open =
                self.events.len() > 1 && writer.extent.last().is_none_or(|last| last + 1 < end + self.within.elapsed());
            if is_open && !is_uncovered {
                writer.tally.warn(&format!(
                    "users who entered in the last {} of the data may yet convert, so the latest periods will rise",
                    self.within
                ));
            }
            let own = by_period.get(&period).map_or(&[][..], Vec::as_slice);
            self.write_steps(&group[0], own, Some((label, Value::Bool(is_uncovered || is_open))), writer);
        }
        Ok(())
    }

    fn finish(&self, writer: &mut TableWriter) {
        let length = writer.extent.first().zip(writer.extent.last()).map(|(first, last)| last + 1 - first);
        if self.events.len() > 1
            && self.windows.is_none()
            && length.is_some_and(|length| length < self.within.elapsed())
        {
            let within = self.within;
            writer.tally.warn(&format!(
                "the time limit of {within} is longer than the data, so users who stopped may yet convert"
            ));
        }
    }
}

/// Wilson's 95% score interval for a proportion, which holds for small groups and for rates near 0 or 1.
fn wilson(successes: f64, trials: f64) -> (f64, f64) {
    const Z: f64 = 1.959_963_984_540_054;
    let centre = successes + Z * Z / 2.0;
    let margin = Z * (successes * (trials - successes) / trials + Z * Z / 4.0).sqrt();
    (((centre - margin) / (trials + Z * Z)).clamp(0.0, 1.0), ((centre + margin) / (trials + Z * Z)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    #[test]
    fn intervals_match_known_values() {
        for (successes, trials, expected) in [(81.0, 263.0, "0.2553 0.3662"), (1.0, 29.0, "0.0061 0.1718")] {
            let (low, high) = super::wilson(successes, trials);
            assert_eq!(format!("{low:.4} {high:.4}"), expected);
        }
    }
}
