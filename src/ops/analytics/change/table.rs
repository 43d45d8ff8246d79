//! The second pass: each slice's exact values, from its condition as any filter would read it.

use super::findings::{FEWEST_UNITS, Findings};
use super::periods::{ComparedPeriods, PERIOD_NAMES, period_label};
use crate::data::{Column, Error, Field, Remedy, Result, Type, Value, Warning, Zone};
use crate::expr::Expr;
use crate::ops::analytics::parts::{TableFiller, TableWriter, Unfold, float, int, number, unfold};
use crate::ops::analytics::wording::rounded;
use crate::ops::{Builder, Relation};

pub const COLUMNS: [(&str, Type); 14] = [
    ("rank", Type::Number),
    ("condition", Type::Text),
    ("before", Type::Number),
    ("after", Type::Number),
    ("share", Type::Number),
    ("kind", Type::Text),
    ("share_by_size", Type::Number),
    ("share_by_rate", Type::Number),
    ("p_value", Type::Number),
    ("total_before", Type::Number),
    ("total_after", Type::Number),
    ("total_change", Type::Number),
    ("weight_before", Type::Number),
    ("weight_after", Type::Number),
];

pub const TOTALS: [&str; 5] = ["slice", "is_after", "value", "records", "heavy_user"];

/// Repeats each row for every condition that it meets, and gives the column with that condition's place.
pub fn for_each_condition(builder: &mut Builder, rows: &mut Relation, conditions: Vec<Expr>) -> Field {
    let met = Vec::from_iter(conditions.into_iter().map(|condition| builder.compute(rows, "#met", condition)));
    let [slice] = unfold(builder, rows, EachMet, &met, ["slice"]);
    slice
}

#[derive(Debug, Hash)]
struct EachMet;

impl Unfold<1> for EachMet {
    fn facts(&self, conditions: &[&Column], row: usize, out: &mut Vec<[i64; 1]>) -> Result<()> {
        out.extend((0..).zip(conditions).filter(|(_, met)| met.bools()[row] == Some(true)).map(|(place, _)| [place]));
        Ok(())
    }
}

/// Slice 0 of its totals is the whole. The findings' slices follow, and then the heavy user.
#[derive(Debug, Hash)]
pub struct ChangeTable {
    pub periods: ComparedPeriods,
    /// Whether the user named either of them.
    pub are_periods_chosen: bool,
    pub findings: Findings,
    pub is_ratio: bool,
    /// Whether shares follow from the values, and need not be taken from the sample.
    pub is_additive: bool,
    /// For events so rare in one period that only their share of all events can be compared.
    pub as_share: Option<Remedy>,
    /// The value of no records.
    pub empty: Value,
    pub zone: Zone,
}

impl ChangeTable {
    fn check_periods(&self, records: [i64; 2], writer: &mut TableWriter) -> Result<()> {
        let labels = self.periods.0.each_ref().map(|period| period_label(period, &self.zone));
        let is_few = |records: i64| records < FEWEST_UNITS as i64;
        let as_share = self.as_share.clone().filter(|_| !is_few(records[0].max(records[1])));
        let advice = "compare their share of all events, with a measure such as count_if(…) / count(*)";
        // An empty `before` often only follows from an empty `after`.
        for (index, period) in self.periods.0.iter().enumerate().rev() {
            let label = &labels[index];
            if records[index] == 0 {
                let data = writer.extent.first().zip(writer.extent.last()).map(|(first, last)| first..last + 1);
                let error = Error::run(format!("the period {label} is empty: it has no events to compare"));
                let error = match (data.filter(|data| period.end <= data.start || data.end <= period.start), as_share) {
                    (Some(data), _) => error.with_help(format!("the data is from {}", period_label(&data, &self.zone))),
                    (None, Some(remedy)) => error.with_help(advice).with_remedy(remedy),
                    (None, None) => error.with_help("every slice is missing alike, so choose another period"),
                };
                return Err(error.in_setting(PERIOD_NAMES[index]));
            }
            if is_few(records[index]) && !is_few(records[1 - index]) {
                let warning = Warning::new(format!("too few events in {label} to show much: {}", records[index]));
                writer.warn([as_share
                    .iter()
                    .fold(warning, |warning, remedy| warning.with_advice(advice).with_remedy(remedy.clone()))]);
            }
            if !writer.extent.covers(period) {
                let text = format!("the period {label} is incomplete: the data covers only part of it");
                writer.warn([Warning::new(text)]);
            }
        }
        if self.periods.length_ratio() != 1.0 && !self.is_ratio {
            let text = "the periods differ in length, so the change and its shares are worked out per day";
            writer.warn([Warning::new(text)]);
        }
        Ok(())
    }
}

impl TableFiller for ChangeTable {
    const FILLS_PERIODS: bool = false;

    fn series(&self, _: &[Value], totals: &[Vec<Value>], writer: &mut TableWriter) -> Result<()> {
        let column = |slice: usize, column: usize| {
            [false, true].map(|is_after| {
                let is_wanted =
                    |total: &&Vec<Value>| int(&total[0]) == slice as i64 && total[1] == Value::Bool(is_after);
                totals.iter().find(is_wanted).map(|total| &total[column])
            })
        };
        let values = |slice| column(slice, 2).map(|value| value.unwrap_or(&self.empty));
        let spelt = |slice| values(slice).map(|value| float(value).map_or("nothing".into(), rounded));
        match self.check_periods(column(0, 3).map(|records| records.map_or(0, int)), writer) {
            // A cell that was only just added has not been set wrongly.
            Err(error) if !self.are_periods_chosen => {
                writer.warn([Warning::new(error.message.clone()).with_advice("set `after` and `before`")]);
                return Ok(());
            }
            checked => checked?,
        }
        let Findings { slices, whole, warnings, was_searched, .. } = &self.findings;
        writer.warn(warnings.iter().cloned());
        if let Some(Value::Text(user)) = column(slices.len() + 1, 4).into_iter().flatten().next() {
            let [before, after] = spelt(slices.len() + 1);
            writer.warn([Warning::new(format!(
                "one user, {user:?}, went from {before} to {after}, which moves the whole; \
                 a single user is never taken for a slice"
            ))]);
        }
        if slices.is_empty() && *was_searched {
            let [before, after] = spelt(0);
            writer.warn([Warning::new(format!(
                "the whole went from {before} to {after}: that is chance, or it is alike in every slice, \
                 or its cause shows in no field"
            ))]);
        }

        let scale = if self.is_ratio { 1.0 } else { self.periods.length_ratio() };
        let compared = |slice| {
            let [before, after] = values(slice).map(|value| float(value).unwrap_or(f64::NAN));
            [before * scale, after]
        };
        let [before, after] = if self.is_additive || self.is_ratio { compared(0) } else { *whole };
        let total_change = number(100.0 * (after - before) / before.abs());
        for (rank, slice) in (1..).zip(slices) {
            let [by_size, by_rate] = slice.parts;
            let share = match compared(rank) {
                _ if after == before => f64::NAN,
                [own_before, own_after] if self.is_additive => 100.0 * (own_after - own_before) / (after - before),
                _ => 100.0 * (by_size + by_rate) / (whole[1] - whole[0]),
            };
            let kind = match by_rate.abs() > by_size.abs() {
                true => "rate",
                false if self.is_ratio => "mix",
                false => "size",
            };
            let share_by_rate = if by_rate == 0.0 { 0.0 } else { share * by_rate / (by_size + by_rate) };
            let leading = [Value::int(rank as i64), Value::Text(slice.condition.clone())];
            let shares =
                [number(share), Value::Text(kind.into()), number(share - share_by_rate), number(share_by_rate)];
            let p_value = number(slice.p_value);
            let own = leading.iter().chain(values(rank)).chain(&shares).chain([&p_value]);
            let weights = slice.weights.unwrap_or([f64::NAN; 2]).map(number);
            writer.push(own.chain(values(0)).chain([&total_change]).chain(&weights));
        }
        Ok(())
    }
}
