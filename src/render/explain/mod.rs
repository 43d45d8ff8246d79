//! "Explain": from some times on a chart to the slices that account for them, as ordinary cells that are run aside.

mod funnel;
mod question;

use std::ops::Range;
use std::sync::Arc;

pub use question::Question;

use super::subject::CellCharts;
use crate::chart::figure::Plot;
use crate::chart::{ChartData, ChartRows, Figure, Scale};
use crate::data::{CellChange, Clock, DAY, Result, Table, Value, Warning, Zone};
use crate::engine::{Control, Engine};
use crate::expr::{all_of, bracketed};
use crate::graph::{Cell, Filters, Goal, Graph, View};
use crate::notebook::{chain, with_free_ids};
use crate::ops::Purpose;
use crate::ops::analytics::{AS_SHARE, period_before, period_ends, period_label};

pub struct Explanation {
    /// Names the two periods.
    pub title: String,
    /// The `change` cell after any that it needs, under ids that are free.
    pub cells: Vec<Cell>,
    pub reading: Option<String>,
    /// The last cell's result.
    pub table: Table,
    /// For each of its rows, the slice's value around the two periods, or for a change of mix its share of the records.
    pub figures: Vec<Option<Figure>>,
    pub warnings: Vec<Warning>,
}

/// Compares the times `selected` with an earlier period. `charted` are all the times on the chart.
pub fn explain(
    engine: &Engine,
    graph: &Graph,
    question: &Question,
    selected: &Range<i64>,
    charted: &Range<i64>,
    control: &Control,
) -> Result<Explanation> {
    let env = engine.env(graph)?;
    let zone = &env.zone;
    // The period to compare with may lie before the notebook's range, and before the chart.
    let graph = &Graph { filters: Filters { since: None, until: None, ..graph.filters.clone() }, ..graph.clone() };
    let mut before = period_before(selected, charted.start, zone);
    if before != period_before(selected, i64::MIN, zone) {
        let first = first_time(engine, graph, question, control)?;
        before = period_before(selected, first.map_or(charted.start, |first| first.min(charted.start)), zone);
    }
    let ask = |change: &Cell| {
        let change =
            change.clone().with("before", period_ends(&before, zone)).with("after", period_ends(selected, zone));
        let cells = with_free_ids(graph, [&question.preparation[..], &[change]].concat());
        let graph = Graph { cells: [&graph.cells[..], &cells].concat(), ..graph.clone() };
        let (table, report) = engine.show(&graph, &cells[cells.len() - 1].id, control)?;
        Ok((graph, cells, table, report.warnings_with_remedies()))
    };
    let mut change = question.change.clone();
    let mut answer: Result<_> = ask(&change);
    // A spike of errors from nearly none has nothing to be compared with, except as a share of all events.
    let remedies = match &answer {
        Ok((.., table, _)) if table.rows() > 0 => Vec::new(),
        Ok((.., warnings)) => warnings.iter().flat_map(|warning| warning.remedies.clone()).collect(),
        Err(error) => error.remedies.clone(),
    };
    if let Some(CellChange::Set(settings)) = remedies.into_iter().find(|it| it.label == AS_SHARE).map(|it| it.change) {
        change.settings.extend(settings.into_iter().map(|(key, value)| (key, value.into())));
        change.settings.retain(|_, value| value.as_str() != Some(""));
        answer = ask(&change);
    }
    let (mut graph, cells, table, warnings) = answer?;
    let cell = &cells[cells.len() - 1];
    let reading = CellCharts::of(&graph, &cell.id, env.clone())?.reading(&table);

    let margin = selected.start - before.start;
    let shown = (before.start - margin).max(charted.start).min(before.start)..(selected.end + margin).min(charted.end);
    let mut views = Vec::new();
    for row in 0..table.rows() {
        let segment = over_time(slice_of(&change, ChartRows(&table), row), selected, &shown, zone);
        let segment = chain(&graph, &cell.from[0], vec![segment]).remove(0);
        views.push(View { wire: segment.id.clone(), limit: None });
        graph.cells.push(segment);
    }
    let goal = Goal { sinks: Vec::new(), views };
    let tables =
        if goal.views.is_empty() { Vec::new() } else { engine.run_goal(&graph, &goal, Purpose::Run, control)?.0 };
    let figure = |(view, table): (&View, Table)| {
        let charts = CellCharts::of(&graph, &view.wire, env.clone())?.charts(&ChartData::from(Arc::new(table)))?;
        let Some(Figure::Plot(plot)) = charts.into_iter().next().map(|chart| chart.figure) else { return Ok(None) };
        let place = |time: i64| match plot.x {
            Scale::Date => Scale::date_place(Clock::new(zone).date(time)),
            _ => Scale::time_place(time),
        };
        let starts = vec![(place(before.start), "Before".into()), (place(selected.start), "After".into())];
        // Drawn anew, since rings would compete with the two periods.
        Ok(Some(Figure::Plot(Plot::new(plot.style, plot.x, plot.y, plot.series).with_annotations(starts))))
    };
    Ok(Explanation {
        title: format!("{} against {}", period_label(selected, zone), period_label(&before, zone)),
        figures: goal.views.iter().zip(tables).map(figure).collect::<Result<_>>()?,
        warnings,
        cells,
        reading,
        table,
    })
}

/// Of the records that a question is about, whatever the filters.
fn first_time(engine: &Engine, graph: &Graph, question: &Question, control: &Control) -> Result<Option<i64>> {
    let Question { preparation, change, .. } = question;
    let time = bracketed(change.settings.get("time").and_then(toml::Value::as_str).unwrap_or("time"));
    let first = Cell { from: change.from.clone(), ..Cell::new("first_time", "aggregate") };
    let first = first.with("compute", format!("min(CAST({time} AS TIMESTAMP)) AS earliest"));
    let cells = with_free_ids(graph, [&preparation[..], &[first]].concat());
    let graph = Graph { cells: [&graph.cells[..], &cells].concat(), ..graph.unfiltered() };
    let table = engine.show(&graph, &cells[cells.len() - 1].id, control)?.0;
    Ok(if let Value::Time(first) = table.value(0, 0) { Some(first) } else { None })
}

/// The segment that measures what moved in the slice of a row.
fn slice_of(change: &Cell, rows: ChartRows, row: usize) -> Cell {
    let segment = Cell { id: "slice".into(), op: "segment".into(), ..change.clone() };
    let condition = rows.label(row, "condition");
    if rows.label(row, "kind") == "mix" {
        return segment.with("measure", format!("100 * count_if({condition}) / count(*)"));
    }
    let own = change.settings.get("where").and_then(toml::Value::as_str).map(String::from);
    segment.with("where", all_of(own.into_iter().chain([condition])).unwrap_or_default())
}

fn over_time(segment: Cell, selected: &Range<i64>, shown: &Range<i64>, zone: &Zone) -> Cell {
    const HOUR: i64 = DAY / 24;
    let step = match (selected.end - selected.start, shown.end - shown.start) {
        (length, _) if length >= 60 * DAY => "1 week",
        (length, _) if length >= DAY - HOUR => "1 day",
        (length, all) if length >= HOUR || all > DAY => "1 hour",
        _ => "1 minute",
    };
    let ends = period_ends(shown, zone);
    let segment = segment.with("step", step).with("partial", "mark");
    segment.with("since", ends[0].as_str()).with("until", ends[ends.len() - 1].as_str())
}
