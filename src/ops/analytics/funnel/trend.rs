//! A funnel over time: the share of each period's entrants who got to a step.

use std::collections::BTreeMap;

use super::charts::rules_note;
use crate::chart::captions::{MOST_GROUPS, left_out, period_name, period_prefix};
use crate::chart::figure::{Datum, Plot, Series, Style};
use crate::chart::rows::{ChartRows, Group, breakdown};
use crate::chart::{Chart, ChartData, Dashed, Figure, Note, Scale, SeriesColor, spelling};
use crate::data::{Interval, Result, Value};
use crate::ops::Settings;
use crate::ops::analytics::parts::annotated;

const INCOMPLETE: Dashed = Dashed("the period is not over, or those who entered in it still have time to convert.");

/// For each period in order, the rows of step 1 and of `step`.
pub fn pairs(rows: ChartRows, own: &[usize], step: usize) -> Vec<[usize; 2]> {
    let at = |step: usize| -> BTreeMap<Value, usize> {
        let own = own.iter().filter(|row| rows.count(**row, "step") as usize == step);
        own.map(|row| (rows.value(*row, "period"), *row)).collect()
    };
    let entered = at(1);
    at(step).into_iter().filter_map(|(period, row)| Some([*entered.get(&period)?, row])).collect()
}

pub fn draw(settings: &Settings, numbers: &ChartData) -> Result<Vec<Chart>> {
    let rows = numbers.rows(&["period", "step", "event", "users"])?;
    let step: Interval = settings.read("step", str::parse)?;
    let groups = rows.groups(|row| if rows.count(row, "step") == 1.0 { rows.count(row, "users") } else { 0.0 });
    let last = settings.list("steps").len();
    // Groups are compared at the last step. Without them, there is room for every step.
    let lines = |steps: Vec<usize>, is_share: bool| -> Vec<Series> {
        let line = |(index, (group, step)): (usize, (&Group, usize))| {
            let pairs = pairs(rows, &group.rows, step);
            let event = pairs.first().map(|[_, row]| rows.label(*row, "event")).unwrap_or_default();
            let name = if rows.has("group") { group.name.clone() } else { format!("{step}. {event}") };
            let data = pairs.into_iter().map(|[entry, row]| {
                let [entered, users] = [entry, row].map(|row| rows.count(row, "users"));
                let datum = rows.datum(row, "period", "users");
                let remark = format!("{} of {}", spelling::number(users), spelling::counted(entered as usize, "user"));
                if is_share {
                    Datum { y: (entered > 0.0).then(|| users / entered), remark: Some(remark), ..datum }
                } else {
                    datum
                }
            });
            let color = if rows.has("group") { index } else { last - step };
            Series::new(name, SeriesColor::Series(color), data.collect())
        };
        let drawn = groups.iter().take(MOST_GROUPS).flat_map(|group| steps.iter().map(move |step| (group, *step)));
        drawn.enumerate().map(line).collect()
    };
    let chart = |name, subject: String, y, series| -> Result<Chart> {
        let plot = Plot::new(Style::Lines, rows.calendar("period"), y, series).with_prefix(period_prefix(step));
        let title =
            format!("{subject}, by {} of entry{}", period_name(step), breakdown(settings.optional("by"), &groups));
        let chart = Chart::new(name, title, Figure::Plot(annotated(plot, settings, &rows.0.zone)?));
        let rest =
            left_out(MOST_GROUPS, groups.len(), "group").map(|note| Note::left_out(format!("The largest {note}")));
        Ok(chart.noting(rules_note(settings)).noting(rest).noting(rows.any_partial().then_some(INCOMPLETE)))
    };
    let from = |first: usize| if rows.has("group") { vec![last] } else { (first.min(last)..=last).collect() };
    let counted = if rows.has("group") { "Users who convert" } else { "Users at each step" };
    Ok(vec![
        chart("Chart", format!("Conversion within {}", settings.text("within")), Scale::Percent, lines(from(2), true))?,
        chart("Users", counted.into(), Scale::Whole, lines(from(1), false))?,
    ])
}
