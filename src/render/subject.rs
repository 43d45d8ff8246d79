//! What a cell's charts are about: an analysis, a `chart` cell's choices, or whatever its table suggests.

use std::sync::Arc;

use crate::chart::{Chart, ChartData, ChartRows, Extent, Figure, Scale};
use crate::data::{DAY, Error, Periods, Result, Table, Value};
use crate::engine::{Control, Engine};
use crate::expr::Env;
use crate::graph::{Cell, Graph};
use crate::lang;
use crate::ops::{CHART, Charts, QUERY, Settings, chart};

#[derive(Clone, Debug)]
pub struct CellCharts {
    /// The cell that the numbers come from: the one asked for, or the analysis that a plain `chart` cell reads.
    pub cell: Cell,
    /// `cell` as an analytics cell, if it is one or is a query that is one.
    analysis: Option<Cell>,
    /// Those of the analysis, or else of a `chart` cell.
    settings: Settings,
    title: Option<String>,
    /// Whether someone asked for a chart, so that a table that cannot be drawn is an error.
    pub is_meant_as_chart: bool,
    env: Env,
}

impl CellCharts {
    pub fn of(graph: &Graph, wire: &str, env: Env) -> Result<Self> {
        let asked = graph.source_of(wire).ok_or_else(|| Error::usage(format!("there is no cell `{wire}`")))?;
        let is_chart = asked.is(&CHART);
        let choices = if is_chart { asked.settings.clone() } else { toml::Table::new() };
        let choices = CHART.read_settings(&choices, &env)?;
        let is_plain =
            choices.text("kind") == "auto" && ["x", "y", "by"].iter().all(|key| choices.list(key).is_empty());
        let input = asked.from.first().and_then(|input| graph.source_of(input)).filter(|_| is_chart && is_plain);
        let title = choices.optional("title").map(String::from);
        let cell = input.unwrap_or(asked);
        if let Some((analysis, settings)) = analysis_of(cell, &env)? {
            return Ok(Self {
                cell: cell.clone(),
                analysis: Some(analysis),
                settings,
                title,
                is_meant_as_chart: true,
                env,
            });
        }
        Ok(Self { cell: asked.clone(), analysis: None, settings: choices, title, is_meant_as_chart: is_chart, env })
    }

    fn own_charts(&self) -> Option<Charts> {
        self.analysis.as_ref()?.operator()?.charts
    }

    /// The analysis with the further columns that its charts show, if it lacks any.
    pub(super) fn detailed(&self) -> Option<Cell> {
        let analysis = self.analysis.as_ref()?;
        let operator = analysis.operator()?;
        let is_unset = |key: &str| {
            let default = operator.setting(key).and_then(|setting| setting.default);
            self.settings.optional(key).is_none_or(|value| value == default.unwrap_or("false"))
        };
        let details = (operator.charts?.details)(&self.settings).iter().filter(|(key, _)| is_unset(key));
        let added: toml::Table = details.map(|(key, value)| (key.to_string(), (*value).into())).collect();
        let mut detailed = analysis.clone();
        (!added.is_empty()).then(|| {
            detailed.settings.extend(added);
            detailed
        })
    }

    /// Whether `gather` may find more than the cell's own result has.
    pub fn may_gather(&self) -> bool {
        self.detailed().is_some() || (self.analysis.is_some() && self.settings.optional("by").is_some())
    }

    /// Runs the analysis again for what its charts show beyond `table`, which is the cell's own result.
    pub fn gather(&self, engine: &Engine, graph: &Graph, table: Arc<Table>, control: &Control) -> Result<ChartData> {
        let detailed = self.detailed().map(|cell| run_aside(engine, graph, cell, control)).transpose()?;
        self.with_other(engine, graph, detailed.map_or(table, Arc::new), control)
    }

    /// Adds the numbers of the groups that are too small to draw, taken together.
    pub(super) fn with_other(
        &self,
        engine: &Engine,
        graph: &Graph,
        table: Arc<Table>,
        control: &Control,
    ) -> Result<ChartData> {
        let analysis = self.detailed().or_else(|| self.analysis.clone());
        let other = analysis.and_then(|cell| (self.own_charts()?.other_groups)(cell, &self.settings, &table));
        Ok(ChartData { other: other.map(|cell| run_aside(engine, graph, cell, control)).transpose()?, table })
    }

    /// None if there are no rows, or if the table suggests no chart and none was asked for.
    pub fn charts(&self, numbers: &ChartData) -> Result<Vec<Chart>> {
        let mut charts = match self.own_charts() {
            _ if numbers.table.rows() == 0 => Vec::new(),
            Some(charts) => (charts.draw)(&self.settings, numbers)?,
            None if self.is_meant_as_chart => vec![chart::as_chosen(&self.settings, &numbers.table, &self.env)?],
            None => Vec::from_iter(chart::suggested(&self.settings, &numbers.table, &self.env)),
        };
        if let Some(title) = &self.title {
            charts.iter_mut().for_each(|chart| chart.title = title.clone());
        }
        Ok(charts)
    }

    pub fn has_reading(&self) -> bool {
        self.own_charts().is_some_and(|charts| charts.reading.is_some())
    }

    /// What an analysis's result says, in one sentence.
    pub fn reading(&self, table: &Table) -> Option<String> {
        self.own_charts()?.reading?(&self.settings, ChartRows(table))
    }

    pub fn has_time_range(&self) -> bool {
        ["since", "until"].iter().any(|key| self.settings.optional(key).is_some())
    }

    /// The values of `since` and `until` that keep the whole periods of a chart that start within `extent`.
    pub fn time_range(&self, figure: &Figure, extent: Extent) -> Option<[String; 2]> {
        let (Figure::Plot(plot), Some(analysis)) = (figure, &self.analysis) else { return None };
        analysis.operator()?.setting("since")?;
        let [first, last] = plot.places_within(extent).filter(|_| plot.x.is_calendar())?;
        let step = self.settings.text("step").parse().ok()?;
        let zone = plot.x.zone();
        let mut calendar = Periods { step, zone: zone.clone() }.calendar();
        let [start, last] = [first, last].map(|place| calendar.period(Scale::micros(place)));
        let ends = [calendar.start(start), calendar.start(last + 1) - 1];
        let spell = |time: i64| {
            if plot.x == Scale::Date { Value::Date(time.div_euclid(DAY) as i32) } else { Value::Time(time) }
        };
        Some(ends.map(|time| spell(time).to_text(zone)))
    }

    /// The changes to `cell` that give it a time range, or with `None` take it away. A query has its text rewritten.
    pub fn with_time_range(&self, range: Option<[String; 2]>) -> Vec<(&'static str, Option<toml::Value>)> {
        let [since, until] = range.map_or([None, None], |range| range.map(|end| Some(toml::Value::from(end))));
        let changes = vec![("since", since), ("until", until)];
        let Some(mut analysis) = self.analysis.clone().filter(|_| self.cell.is(&QUERY)) else {
            return changes;
        };
        for (key, value) in changes {
            analysis.settings.remove(key);
            analysis.settings.extend(value.map(|value| (key.into(), value)));
        }
        Vec::from_iter(lang::query_of_cell(&analysis).map(|text| ("text", Some(text.into()))))
    }
}

/// The cell as an analysis that has a chart, and its settings.
fn analysis_of(cell: &Cell, env: &Env) -> Result<Option<(Cell, Settings)>> {
    let Some(analysis) = lang::plain_cell(cell) else { return Ok(None) };
    let Some(operator) = analysis.operator() else { return Ok(None) };
    let Some(charts) = operator.charts else { return Ok(None) };
    let settings = operator.read_settings(&analysis.settings, env)?;
    let analysis = Cell { id: cell.id.clone(), from: cell.from.iter().take(1).cloned().collect(), ..analysis };
    let has_totals = !settings.flag("per_user") && (charts.applies)(&settings);
    Ok(has_totals.then_some((analysis, settings)))
}

/// Runs `cell` in the place of the one with its id, so that its stages are those that the cache already holds.
fn run_aside(engine: &Engine, graph: &Graph, cell: Cell, control: &Control) -> Result<Table> {
    let mut graph = graph.clone();
    let id = cell.id.clone();
    graph.cells.retain(|other| other.id != id);
    graph.cells.push(cell);
    Ok(engine.show(&graph, &id, control)?.0)
}
