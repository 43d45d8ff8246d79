//! What a segment's charts call its metrics, and the axes that those need.

use crate::chart::captions::{capitalised, heading};
use crate::chart::{ChartRows, Scale};
use crate::ops::Settings;
use crate::ops::analytics::ANY_EVENT;
use crate::ops::analytics::segment::metrics::{Metric, Metrics};

/// In a legend.
pub fn label(metrics: &Metrics, metric: &Metric) -> String {
    let series = &metrics.series[0];
    match &series.measure {
        _ if !metrics.is_plain || metric.formula.is_some() => capitalised(&metric.name.replace('_', " ")),
        Some(measure) => heading(measure),
        None => if series.unique { "Users" } else { "Events" }.into(),
    }
}

/// What a title starts with.
pub fn subject(settings: &Settings, metrics: &Metrics, drawn: &[&Metric]) -> String {
    let labels = Vec::from_iter(drawn.iter().map(|metric| label(metrics, metric)));
    let listed = match &labels[..] {
        [first, _, _, _, _, ..] => format!("{first} and {} more", labels.len() - 1),
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => labels.concat(),
    };
    let event = Some(settings.text("event")).filter(|event| *event != ANY_EVENT).map(|event| format!(" ({event})"));
    listed + &event.unwrap_or_default()
}

/// In the format of the columns, if they share one. Counts have no labels between the whole numbers.
pub fn scale<'a>(metrics: &Metrics, rows: ChartRows, drawn: impl Iterator<Item = &'a Metric>) -> Scale {
    let drawn = Vec::from_iter(drawn);
    let format = drawn.first().and_then(|first| rows.format(&first.name));
    if let Some(format) = format.filter(|_| drawn.iter().all(|metric| rows.format(&metric.name) == format)) {
        return Scale::Formatted(format);
    }
    let is_count = |metric: &Metric| {
        metric.formula.is_none() && metric.sources.iter().all(|index| metrics.series[*index].measure.is_none())
    };
    if drawn.into_iter().all(is_count) { Scale::Whole } else { Scale::Number }
}

pub fn is_on_second_axis(settings: &Settings, metric: &Metric) -> bool {
    settings.list("second_axis").iter().any(|name| name.eq_ignore_ascii_case(&metric.name))
}
