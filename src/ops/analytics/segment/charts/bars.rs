//! A segment over the whole range: a bar for each group, the largest first.

use super::titles::{label, scale, subject};
use crate::chart::captions::{left_out, plain_words};
use crate::chart::figure::{Datum, Plot, Series, Style};
use crate::chart::{Chart, ChartRows, Figure, Note, Scale, SeriesColor, spelling};
use crate::ops::Settings;
use crate::ops::analytics::segment::metrics::{Metric, Metrics};

const MOST_GROUPS: usize = 30;

pub fn draw(settings: &Settings, metrics: &Metrics, rows: ChartRows) -> Chart {
    let drawn = rows.all().len().min(MOST_GROUPS);
    let bar = |metric: &Metric, column: &str, row: usize, place: usize| {
        let change = rows.number(row, &metric.column("change")).map(|change| format!("{change:+.1}%"));
        let share = rows.number(row, &metric.column("rate")).map(|rate| spelling::percent(rate / 100.0));
        let remark = change.or(share).filter(|_| column == metric.name);
        Datum { x: place as f64, remark, ..rows.datum(row, "period", column) }
    };
    let earlier = settings.optional("compare").filter(|_| rows.has(&metrics.all[0].column("previous")));
    let mut series = Vec::new();
    let names: Vec<String> = if rows.has("group") {
        for (index, metric) in metrics.all.iter().enumerate() {
            let bars = |column: &str| (0..drawn).map(|row| bar(metric, column, row, row)).collect();
            let name = label(metrics, metric);
            series.push(Series::new(&name, SeriesColor::Series(index), bars(&metric.name)));
            series.extend(earlier.map(|lag| {
                Series::new(
                    format!("{name}, {lag} before"),
                    SeriesColor::Faint(index),
                    bars(&metric.column("previous")),
                )
            }));
        }
        (0..drawn).map(|row| rows.label(row, "group")).collect()
    } else {
        let bars = |column: fn(&Metric) -> String| {
            metrics.all.iter().enumerate().map(|(place, metric)| bar(metric, &column(metric), 0, place)).collect()
        };
        series.push(Series::new("Total", SeriesColor::Series(0), bars(|metric| metric.name.clone())));
        series.extend(earlier.map(|lag| {
            Series::new(format!("{lag} before"), SeriesColor::Faint(0), bars(|metric| metric.column("previous")))
        }));
        metrics.all.iter().map(|metric| label(metrics, metric)).collect()
    };
    let plot = Plot::new(Style::Bars, Scale::Categories(names), scale(metrics, rows, metrics.all.iter()), series);
    let by = settings.optional("by").map_or(" in all".into(), |by| format!(" by {}", plain_words(by)));
    let title = subject(settings, metrics, &Vec::from_iter(&metrics.all)) + &by;
    let rest = left_out(drawn, rows.all().len(), "group").map(|note| Note::left_out(format!("The largest {note}")));
    let may_overlap = drawn > 1 && metrics.series.iter().any(|series| series.unique);
    let chart = Chart::new("Chart", title, Figure::Plot(plot.with_slot(1.0))).noting(rest);
    chart.noting(may_overlap.then_some("A user counts in every group that they have an event in."))
}
