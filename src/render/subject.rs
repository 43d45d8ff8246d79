//! What a cell's charts are about: an analysis, a `chart` cell's choices, or whatever its table suggests.

use std::sync::Arc;

use super::lineage::Lineage;
use crate::chart::{Chart, ChartData, ChartRows, Extent, Figure, Note, Scale};
use crate::data::{DAY, Error, Periods, Result, Table, Value};
use crate::engine::{Control, Engine};
use crate::expr::Env;
use crate::graph::{Cell, Goal, Graph, View};
use crate::lang;
use crate::ops::chart::{self, Order};
use crate::ops::{CHART, Charts, Presentation, Purpose, QUERY, Settings, TemplateInput};

pub(super) const CHART_ROWS: usize = 1_000_000;
/// A table this long may be only the first rows of its result.
const LONG_TABLE: usize = 50_000;

#[derive(Clone, Debug)]
pub struct CellCharts {
    /// The cell that the numbers come from: the one asked for, or the analysis that a plain `chart` cell reads.
    pub cell: Cell,
    /// `cell` as an analytics cell, if it is one or is a query that is one.
    analysis: Option<Cell>,
    /// Those of the analysis, or else of a `chart` cell.
    settings: Settings,
    wire: String,
    /// Whether the cell asked for is a `chart` cell, so that a table that cannot be drawn is an error.
    is_chart: bool,
    pub is_meant_as_chart: bool,
    has_targets: bool,
    /// Whether the notebook's filters have conditions.
    is_filtered: bool,
    pub presentation: Presentation,
    pub(super) lineage: Lineage,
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
        let mut presentation = Presentation::of(asked);
        let lineage = Lineage::of(graph, asked);
        // A table is drawn in the order that it was left in.
        let drawn = lineage.cells().get(1).filter(|_| is_chart);
        presentation.sort = presentation.sort.or_else(|| Presentation::of(drawn?).sort);
        let cell = input.unwrap_or(asked);
        let (cell, analysis, settings) = match analysis_of(cell, &env)? {
            Some((analysis, settings)) => (cell.clone(), Some(analysis), settings),
            None => (asked.clone(), None, choices),
        };
        let is_meant_as_chart = is_chart || analysis.is_some() || presentation.show.as_deref() == Some("Chart");
        Ok(Self {
            cell,
            analysis,
            settings,
            wire: wire.into(),
            is_chart,
            is_meant_as_chart,
            has_targets: false,
            is_filtered: !graph.filters.conditions.is_empty(),
            presentation,
            lineage,
            env,
        })
    }

    /// Has the marks of any table's chart name their rows, as those of an analysis always do.
    pub(super) fn with_targets(self) -> Self {
        Self { has_targets: true, ..self }
    }

    pub(super) fn is_analysis(&self) -> bool {
        self.analysis.is_some()
    }

    pub(super) fn analysis_settings(&self) -> Option<&Settings> {
        self.is_analysis().then_some(&self.settings)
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
        self.is_meant_as_chart
    }

    /// Runs the analysis again for what its charts show beyond `table`, which is the cell's own result.
    pub fn gather(&self, engine: &Engine, graph: &Graph, table: Arc<Table>, control: &Control) -> Result<ChartData> {
        // The largest values may be in any row.
        if !self.is_analysis() && table.rows() >= LONG_TABLE {
            let views = vec![View { wire: self.wire.clone(), limit: Some(CHART_ROWS) }];
            let mut tables = engine.run_goal(graph, &Goal { sinks: Vec::new(), views }, Purpose::Run, control)?.0;
            return self.with_other(engine, graph, Arc::new(tables.remove(0)), control);
        }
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
        let other = other.map(|cell| run_aside(engine, graph, cell, control)).transpose()?;
        Ok(ChartData { other, table, includes_bots: self.includes_bots(engine, graph, control)? })
    }

    fn includes_bots(&self, engine: &Engine, graph: &Graph, control: &Control) -> Result<bool> {
        let Some(source) = self.lineage.cells().last().filter(|_| !self.lineage.minds_bots()) else { return Ok(false) };
        let outputs = engine.check(graph, control)?.remove(&source.id).and_then(Result::ok).unwrap_or_default();
        Ok(outputs.iter().any(|schema| TemplateInput::new(schema).agent().is_some()))
    }

    /// What the result leaves out, and whether it counts bots.
    pub(super) fn notes(&self, numbers: &ChartData) -> Vec<String> {
        let bots = numbers.includes_bots.then(|| "Bots are included.".into());
        self.lineage.notes(&self.env).into_iter().chain(bots).collect()
    }

    fn plain_chart(&self, table: &Table) -> Result<Option<Chart>> {
        let sorted = self.presentation.sorted(table, &self.env)?;
        let order = if sorted.is_some() || self.lineage.is_sorted() { Order::Given } else { Order::Ranked };
        let table = sorted.as_ref().unwrap_or(table);
        let chosen = || chart::as_chosen(&self.settings, table, order, self.has_targets, &self.env);
        match (self.is_chart, self.is_meant_as_chart) {
            (true, _) => chosen().map(Some),
            (false, true) => Ok(chosen().ok()),
            (false, false) => Ok(chart::suggested(&self.settings, table, order, self.has_targets, &self.env)),
        }
    }

    /// A cell's title may outlive its settings, so only a `chart` cell's replaces what the chart says that it is.
    fn titled(&self, made: &str) -> String {
        let Some(title) = &self.presentation.title else { return made.into() };
        let (subject, rest) = made.split_once(' ').unwrap_or((made, ""));
        // "Active users" and "Users per day" make "Active users per day".
        let names_subject = title.split(' ').any(|word| word.eq_ignore_ascii_case(subject));
        let is_period = |word: &str| ["per", "hourly", "daily", "weekly", "monthly"].contains(&&*word.to_lowercase());
        let names_period = title.split(' ').any(is_period);
        match () {
            () if self.is_chart => title.clone(),
            () if made.to_lowercase().starts_with(&title.to_lowercase()) => made.into(),
            () if names_subject && rest.starts_with("per ") && !names_period => format!("{title} {rest}"),
            () => format!("{title}: {made}"),
        }
    }

    /// None if there are no rows, or if the table suggests no chart and none was asked for.
    pub fn charts(&self, numbers: &ChartData) -> Result<Vec<Chart>> {
        let mut charts = match self.own_charts() {
            _ if numbers.table.rows() == 0 => Vec::new(),
            Some(charts) => (charts.draw)(&self.settings, numbers)?,
            None => Vec::from_iter(self.plain_chart(&numbers.table)?),
        };
        for chart in &mut charts {
            if let Figure::Plot(plot) = &mut chart.figure {
                chart.notes.extend(plot.mark_unusual().map(Note::ringed));
            }
            let operator = self.analysis.as_ref().and_then(Cell::operator).filter(|_| self.is_filtered);
            chart.notes.splice(0..0, operator.and_then(|operator| operator.when_filtered).map(Note::from));
            chart.title = self.titled(&chart.title);
            chart.notes.splice(0..0, self.notes(numbers).into_iter().map(Note::from));
        }
        Ok(charts)
    }

    pub fn has_reading(&self) -> bool {
        self.own_charts().is_some_and(|charts| charts.reading.is_some())
    }

    pub fn is_reading_needed(&self) -> bool {
        self.own_charts().is_some_and(|charts| charts.is_reading_needed)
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
pub(super) fn run_aside(engine: &Engine, graph: &Graph, cell: Cell, control: &Control) -> Result<Table> {
    let mut graph = graph.clone();
    let id = cell.id.clone();
    graph.cells.retain(|other| other.id != id);
    graph.cells.push(cell);
    Ok(engine.show(&graph, &id, control)?.0)
}
