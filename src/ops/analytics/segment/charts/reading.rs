//! A segment in one sentence.

use super::titles::label;
use crate::chart::captions::period_name;
use crate::chart::{ChartRows, spelling};
use crate::data::{Interval, Number, NumberFormat};
use crate::ops::Settings;
use crate::ops::analytics::segment::metrics::{Metric, Metrics};
use crate::ops::analytics::segment::whole_range::is_whole;

/// It is about the last formula, which the series are there for, or else about the first series.
pub fn reading(settings: &Settings, rows: ChartRows) -> Option<String> {
    let metrics = Metrics::read(settings).ok()?;
    if is_whole(settings) {
        return ranking(settings, &metrics, rows);
    }
    let metric = metrics.all.last().filter(|metric| metric.formula.is_some()).unwrap_or(&metrics.all[0]);
    let step: Interval = settings.text("step").parse().ok()?;
    let group = rows.groups(|row| rows.count(row, &metrics.all[0].name)).into_iter().next()?;
    let partial = metrics.partial_column(metric);
    let mut complete = group.rows;
    if rows.has(&partial) {
        complete.retain(|row| !rows.flag(*row, &partial));
    } else if settings.text("partial") != "drop" {
        // Nothing says whether the ends are whole.
        complete = complete.get(1..complete.len() - 1)?.into();
    }
    let (last, earlier) = complete.split_last()?;
    let value = rows.number(*last, &metric.name)?;
    let (before, lag) = match settings.optional("compare") {
        Some(lag) => (rows.number(*last, &metric.column("previous")), lag.into()),
        // A Saturday is not to be judged by a Friday.
        None if period_name(step) == "day" && earlier.len() >= 7 => {
            (rows.number(earlier[earlier.len() - 7], &metric.name), "a week".into())
        }
        None => (earlier.last().and_then(|row| rows.number(*row, &metric.name)), format!("the {}", period_name(step))),
    };
    let whose = if rows.has("group") { format!(" for {}, the largest group", group.name) } else { String::new() };
    let when = format!("in the {} of {}", period_name(step), rows.label(*last, "period"));
    let when = if period_name(step) == "day" { format!("on {}", rows.label(*last, "period")) } else { when };
    let format = rows.format(&metric.name);
    let change = compared(value, before, &lag, format);
    Some(format!("{}{whose}: {} {when}{change}.", label(&metrics, metric), spell(value, format)))
}

fn ranking(settings: &Settings, metrics: &Metrics, rows: ChartRows) -> Option<String> {
    let metric: &Metric = &metrics.all[0];
    let value = rows.number(rows.all().next()?, &metric.name)?;
    let subject = label(metrics, metric);
    let format = rows.format(&metric.name);
    let spell = |value| spell(value, format);
    if !rows.has("group") {
        let change = compared(value, rows.number(0, &metric.column("previous")), settings.text("compare"), format);
        return Some(format!("{subject}: {} in all{change}.", spell(value)));
    }
    let next = rows.all().nth(1).and_then(|row| rows.number(row, &metric.name)).map(|next| {
        format!(
            ", {} {} with {}",
            if next < value { "ahead of" } else { "level with" },
            rows.label(1, "group"),
            spell(next)
        )
    });
    Some(format!("{subject}: {} is first with {}{}.", rows.label(0, "group"), spell(value), next.unwrap_or_default()))
}

fn spell(value: f64, format: Option<NumberFormat>) -> String {
    match format {
        Some(format) => spelling::formatted(Number::Float(value), format),
        None => spelling::number(if value.abs() < 1.0 { value } else { (value * 100.0).round() / 100.0 }),
    }
}

fn compared(value: f64, before: Option<f64>, lag: &str, format: Option<NumberFormat>) -> String {
    match before {
        None => String::new(),
        Some(before) if before == value => format!(", the same as {lag} before"),
        Some(before) => {
            let way = if value > before { "up" } else { "down" };
            let share = if before == 0.0 {
                String::new()
            } else {
                format!(" {}", spelling::percent(((value - before) / before).abs()))
            };
            format!(", {way}{share} from {} {lag} before", spell(before, format))
        }
    }
}
