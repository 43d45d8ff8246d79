//! A segment over time: a line for each metric and group.

use std::sync::Arc;

use super::titles::{is_on_second_axis, label, scale, subject};
use crate::chart::captions::{INCOMPLETE, MOST_GROUPS, OTHER, left_out, period_name, period_prefix, pooled_note};
use crate::chart::figure::{Datum, Plot, Series, Style};
use crate::chart::rows::{ChartRows, Group, breakdown};
use crate::chart::{Chart, ChartData, Figure, Note, Scale, SeriesColor, Target, spelling};
use crate::data::{Interval, Result, Table, Value};
use crate::expr;
use crate::ops::analytics::parts::annotated;
use crate::ops::analytics::segment::metrics::{Metric, Metrics};
use crate::ops::analytics::segment::whole_range::is_whole;
use crate::ops::{Cell, Settings};

fn groups(metrics: &Metrics, rows: ChartRows) -> Vec<Group> {
    rows.groups(|row| rows.count(row, &metrics.all[0].name))
}

/// Distinct users and averages do not add up over groups, so the engine computes "other" as it does any group:
/// `segment` with no breakdown, over the events of the groups in its result that get no line. `None` if all get one.
pub fn other_groups(mut segment: Cell, settings: &Settings, result: &Table) -> Option<Cell> {
    // A line break ends a comment in the user's text.
    let by = format!("({}\n)", settings.optional("by")?);
    let metrics = Metrics::read(settings).ok().filter(|metrics| metrics.all.len() == 1 && !is_whole(settings))?;
    let groups = groups(&metrics, ChartRows(result));
    if groups.len() <= MOST_GROUPS {
        return None;
    }
    let drawn: Vec<String> =
        groups[..MOST_GROUPS].iter().map(|group| expr::equals(&by, &group.value, &result.zone)).collect();
    let own = settings.optional("where").map(|condition| format!("({condition}\n) AND ")).unwrap_or_default();
    segment.settings.retain(|key, _| !["by", "rates"].contains(&key));
    Some(segment.with("where", format!("{own}NOT coalesce({}, false)", drawn.join(" OR "))))
}

struct Lines<'a> {
    settings: &'a Settings,
    metrics: &'a Metrics,
    rows: ChartRows<'a>,
    other: Option<ChartRows<'a>>,
    groups: Vec<Group>,
    step: Interval,
}

pub fn draw(settings: &Settings, metrics: &Metrics, numbers: &ChartData) -> Result<Vec<Chart>> {
    let rows = ChartRows(&numbers.table);
    let other = numbers.other.as_ref().map(ChartRows);
    let step = settings.read("step", str::parse)?;
    let lines = Lines { settings, metrics, rows, other, groups: groups(metrics, rows), step };
    let mut charts = vec![lines.of_metrics("Chart", &Vec::from_iter(&metrics.all))?];
    // A ratio is often too small to be seen beside what it is made of.
    let formulas = Vec::from_iter(metrics.all.iter().filter(|metric| metric.formula.is_some()));
    if !formulas.is_empty() {
        charts.push(lines.of_metrics("Formulas", &formulas)?);
    }
    if settings.flag("ratio") && rows.has("ratio") {
        let mut series = lines.of_column(&[&metrics.all[0]], |_| "ratio".into());
        for datum in series.iter_mut().flat_map(|line| &mut line.data) {
            datum.y = datum.y.map(|ratio| ratio / 100.0);
        }
        let title = format!("Each {} as a share of the last {}", period_name(step), settings.text("span"));
        charts.push(lines.chart(
            "Ratio",
            title,
            Plot::new(Style::Lines, rows.calendar("period"), Scale::Percent, series),
            1,
        )?);
    }
    Ok(charts)
}

impl Lines<'_> {
    /// How many groups are drawn when each has so many metrics.
    fn drawn_groups(&self, metrics: usize) -> usize {
        (MOST_GROUPS / metrics).max(1).min(self.groups.len())
    }

    fn datum(&self, rows: ChartRows, row: usize, metric: &Metric, column: &str) -> Datum {
        let change = rows.number(row, &metric.column("change")).map(|change| format!("{change:+.1}%"));
        let share = rows.number(row, &metric.column("rate")).map(|rate| spelling::percent(rate / 100.0));
        let remark = change.or(share).filter(|_| column == metric.name);
        Datum {
            remark,
            is_incomplete: rows.flag(row, &self.metrics.partial_column(metric)),
            ..rows.datum(row, "period", column)
        }
    }

    /// A line for each of the metrics and the groups that are drawn.
    fn of_column(&self, drawn: &[&Metric], column: impl Fn(&Metric) -> String) -> Vec<Series> {
        let groups = &self.groups[..self.drawn_groups(drawn.len())];
        let has_two_axes = !drawn.iter().all(|metric| is_on_second_axis(self.settings, metric));
        let mut lines = Vec::new();
        for metric in drawn {
            let column = column(metric);
            let is_on_second_axis = has_two_axes && is_on_second_axis(self.settings, metric);
            for group in groups {
                let name = match (self.rows.has("group"), drawn.len()) {
                    (false, _) => label(self.metrics, metric),
                    (true, 1) => group.name.clone(),
                    (true, _) => format!("{} · {}", label(self.metrics, metric), group.name),
                };
                let name = name + if is_on_second_axis { " (right axis)" } else { "" };
                let data = group.rows.iter().map(|row| self.datum(self.rows, *row, metric, &column)).collect();
                lines.push(Series { is_on_second_axis, ..Series::new(name, SeriesColor::Series(lines.len()), data) });
            }
            lines.extend(self.other.map(|other| {
                let except: Arc<[Value]> = groups.iter().map(|group| group.value.clone()).collect();
                let datum = |(row, alike): (usize, &usize)| {
                    let target = Target { except_groups: Some(except.clone()), ..Target::new(*alike, &column) };
                    Datum { target: Some(target), ..self.datum(other, row, metric, &column) }
                };
                Series::new(OTHER, SeriesColor::Neutral, other.all().zip(&groups[0].rows).map(datum).collect())
            }));
        }
        lines
    }

    fn of_metrics(&self, name: &'static str, drawn: &[&Metric]) -> Result<Chart> {
        let settings = self.settings;
        let period = period_name(self.step);
        let beside = |about: &str, words: String| {
            let mut lines = self.of_column(drawn, |metric| metric.column(about));
            lines.iter_mut().for_each(|line| line.name += &words);
            lines.iter_mut().flat_map(|line| &mut line.data).for_each(|datum| datum.is_incomplete = false);
            lines
        };
        let has = |about: &str| self.rows.has(&drawn[0].column(about));
        let mut series = self.of_column(drawn, |metric| metric.name.clone());
        if let Some(periods) = settings.optional("average").filter(|_| has("average")) {
            let averages = beside("average", format!(", average of {periods}"));
            let averages = averages.into_iter().map(|line| Series { is_smoothed: true, ..line });
            series = averages.chain(series.into_iter().map(in_background)).collect();
        }
        if let Some(lag) = settings.optional("compare").filter(|_| has("previous")) {
            series.extend(beside("previous", format!(", {lag} before")).into_iter().map(in_background));
        }
        let [first, second] = [false, true].map(|wanted| {
            scale(
                self.metrics,
                self.rows,
                drawn.iter().copied().filter(|metric| is_on_second_axis(settings, metric) == wanted),
            )
        });
        let y = if drawn.iter().all(|metric| is_on_second_axis(settings, metric)) { second.clone() } else { first };
        let plot = Plot::new(Style::Lines, self.rows.calendar("period"), y, series).with_second_axis(second);
        let span = settings.optional("span").map(|span| format!(", over the last {span}")).unwrap_or_default();
        let by = breakdown(settings.optional("by"), &self.groups);
        let subject = subject(settings, self.metrics, drawn);
        // "Revenue per user per day" reads as another ratio.
        let each = if self.metrics.is_plain && drawn.len() == 1 { " per" } else { ", each" };
        self.chart(name, format!("{subject}{each} {period}{span}{by}"), plot, drawn.len())
    }

    fn chart(&self, name: &'static str, title: String, plot: Plot, metrics: usize) -> Result<Chart> {
        let is_incomplete = plot.series.iter().flat_map(|line| &line.data).any(|datum| datum.is_incomplete);
        let plot = annotated(plot.with_prefix(period_prefix(self.step)), self.settings, &self.rows.0.zone)?;
        let rest = match self.other {
            Some(_) => pooled_note(self.groups.len()),
            None => left_out(self.drawn_groups(metrics), self.groups.len(), "group")
                .map(|note| Note::left_out(format!("The largest {note}"))),
        };
        Ok(Chart::new(name, title, Figure::Plot(plot)).noting(rest).noting(is_incomplete.then_some(INCOMPLETE)))
    }
}

fn in_background(line: Series) -> Series {
    let series_color =
        if let SeriesColor::Series(index) = line.series_color { SeriesColor::Faint(index) } else { line.series_color };
    Series { series_color, is_reference: true, ..line }
}
