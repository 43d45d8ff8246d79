//! The views behind some tiles. Sparklines and the period before are views too, so that one pass gives them all.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::ranking::{may_need_sorting, sort_cell};
use crate::data::{DAY, Field, Result, SECOND, Schema, Table, Value};
use crate::engine::{Control, Engine};
use crate::expr::Env;
use crate::graph::{Cell, Filters, Graph, View};
use crate::lang;
use crate::notebook::{Tile, TileKind};
use crate::ops::analytics::TimeRange;
use crate::ops::{CHART, NOTE, READ, TOP};
use crate::render::CellCharts;

/// A list has no more rows than this.
pub(super) const LIST_ROWS: usize = 250;
/// Nor has any other tile than this.
pub(super) const MOST_ROWS: usize = 100_000;
pub(super) const SPAN: &str = "(times of the data)";
const MATCHED: &str = "(filtered records)";

/// By cell, the condition that keeps records with a wrong clock out of its input.
pub type StrayFilters = BTreeMap<String, String>;

/// By wire, the views that have finished.
pub type Results = BTreeMap<String, Result<Arc<Table>>>;

#[derive(Clone)]
pub struct BoardQuery {
    /// The notebook's, with the further cells that the tiles need.
    pub graph: Graph,
    pub views: Vec<View>,
    pub(super) env: Env,
    pub(super) range: TimeRange,
    /// The period before, if it is compared with.
    pub before: Option<Filters>,
    /// The tiles' `read` cells that have a time.
    pub(super) timed_sources: Vec<String>,
    pub(super) stray_filters: StrayFilters,
    /// The same for every cell, if totals leave them out too.
    pub(super) condition_for_all: Option<String>,
    /// Whether the range is so short that charts go by the hour.
    is_hourly: bool,
    /// The wire that is run for a tile's wire, by whether its step follows the range.
    wires: BTreeMap<(String, bool), String>,
    /// The tiles whose rows are sorted before they are cut, each with the wire that has them so.
    sorted: Vec<(Tile, String)>,
}

impl BoardQuery {
    /// For `tiles` alone, without their tabs.
    pub fn new(engine: &Engine, graph: &Graph, tiles: &[Tile], control: &Control) -> Result<Self> {
        let env = engine.env(graph)?;
        graph.filters.check(&env)?;
        let range = graph.filters.range(&env)?;
        let before = graph.filters.period_before(&env)?.filter(|_| graph.filters.compare);
        let source = tiles.iter().find_map(|tile| source_of(graph, &tile.cell));
        let schema = source.map(|source| schema_of(engine, graph, source, control)).transpose()?.unwrap_or_default();
        let time = time_in(&schema);
        let is_short = range.start.is_some_and(|start| range.end.unwrap_or(env.now) - start <= 3 * DAY);
        let is_hourly = is_short && time.is_some_and(|time| !time.reading.whole_days);

        let mut query = Self {
            graph: graph.clone(),
            views: Vec::new(),
            env,
            range,
            before,
            timed_sources: Vec::new(),
            stray_filters: StrayFilters::new(),
            condition_for_all: None,
            is_hourly,
            wires: BTreeMap::new(),
            sorted: Vec::new(),
        };
        let has_rows = |tile: &&Tile| !graph.cell(&tile.cell).is_some_and(|cell| cell.is(&NOTE));
        let wires = Vec::from_iter(tiles.iter().filter(has_rows).map(|tile| (tile, query.add_tile(tile))));
        query.add_tile_views(engine, wires, control)?;
        if let Some(source) = source {
            let total = |id: &str, measures: &[&str]| {
                Cell::new(id, "aggregate").reading(&source.id).with("compute", measures.to_vec())
            };
            if time.is_some() {
                query.add_cell(total(SPAN, &["min(time)", "max(time)"]), Some(Filters::default()));
            }
            if !graph.filters.is_empty() {
                query.add_cell(total(MATCHED, &["count(*)"]), None);
            }
        }
        let mut sources = Vec::from_iter(tiles.iter().filter_map(|tile| source_of(graph, &tile.cell)));
        sources.sort_by_key(|source| &source.id);
        sources.dedup_by_key(|source| &source.id);
        for own in sources {
            let other = (source != Some(own)).then(|| schema_of(engine, graph, own, control)).transpose()?;
            if time_in(other.as_ref().unwrap_or(&schema)).is_some() {
                let days = Cell::new(days_wire(&own.id), "aggregate").reading(&own.id).with("by", "date(time) AS day");
                query.add_cell(days.with("compute", "count(*)"), Some(Filters::default()));
                query.timed_sources.push(own.id.clone());
            }
        }
        Ok(query)
    }

    /// For every tab of some cards.
    pub fn of_cards(engine: &Engine, graph: &Graph, cards: &[Tile], control: &Control) -> Result<Self> {
        Self::new(engine, graph, &Vec::from_iter(cards.iter().flat_map(Tile::with_tabs).cloned()), control)
    }

    /// Adds what the tile needs beside its own rows, and gives the wire that has those.
    fn add_tile(&mut self, tile: &Tile) -> String {
        let wire = self.add_wire(&tile.cell, tile.kind == TileKind::Chart, limit_of(tile));
        if let Some(trend) = &tile.trend {
            let trend = self.add_wire(trend, true, MOST_ROWS);
            self.add_view(&trend, MOST_ROWS);
        }
        let Some(cell) = self.graph.source_of(&wire) else { return wire };
        let is_of_one_period = tile.kind == TileKind::Number && is_series(cell) && !is_total(cell);
        let is_compared = match tile.kind {
            TileKind::Number => !is_of_one_period,
            TileKind::Chart | TileKind::Auto => is_series(cell) && !cell.settings.contains_key("by"),
            _ => false,
        };
        if let Some(before) = self.before.clone().filter(|_| is_compared) {
            self.add_cell(Cell::new(before_wire(&wire), CHART.name).reading(&wire), Some(before));
        }
        if is_of_one_period && self.graph.filters.compare && self.range.start.is_some() {
            let from_the_start = Filters { since: None, ..self.graph.filters.clone() };
            self.add_cell(Cell::new(history_wire(&wire), CHART.name).reading(&wire), Some(from_the_start));
        }
        wire
    }

    fn add_tile_views(&mut self, engine: &Engine, wires: Vec<(&Tile, String)>, control: &Control) -> Result<()> {
        let mut checked = None;
        for (tile, mut wire) in wires {
            let subject = CellCharts::of(&self.graph, &wire, self.env.clone()).ok();
            if let Some(subject) = subject.filter(|subject| may_need_sorting(tile, subject)) {
                if checked.is_none() {
                    checked = Some(engine.check(&self.graph, control)?);
                }
                let outputs = self.graph.source_of(&wire).and_then(|cell| checked.as_ref()?.get(&cell.id));
                let schema = outputs.and_then(|outputs| outputs.as_ref().ok()?.first());
                let fields = Vec::from_iter(schema.into_iter().flat_map(|schema| schema.listed().cloned()));
                if let Some(sort) = sort_cell(tile, &subject, &wire, &fields) {
                    wire = format!("{} {}", sort.id, self.sorted.len());
                    self.graph.cells.push(Cell { id: wire.clone(), ..sort });
                    self.sorted.push((tile.clone(), wire.clone()));
                }
            }
            self.add_view(&wire, limit_of(tile));
        }
        Ok(())
    }

    /// Asks for an analysis with the columns that its charts show, or for a longer list. Gives the wire that has them.
    fn add_wire(&mut self, wire: &str, follows_range: bool, limit: usize) -> String {
        let subject = CellCharts::of(&self.graph, wire, self.env.clone());
        let mut detailed = subject.ok().and_then(|subject| subject.detailed());
        let is_daily = |cell: &Cell| {
            is_series(cell) && ["step", "span", "compare"].iter().all(|key| !cell.settings.contains_key(*key))
        };
        let mut suffix = "chart";
        if let Some(cell) = detailed.as_mut().filter(|cell| follows_range && self.is_hourly && is_daily(cell)) {
            cell.settings.insert("step".into(), "1 hour".into());
            suffix = "by hour";
        }
        let is_short_list = |cell: &&Cell| limit == LIST_ROWS && cell.is(&TOP) && !cell.settings.contains_key("rows");
        if let Some(list) = self.graph.cell(wire).filter(is_short_list) {
            detailed = Some(list.clone().with("rows", LIST_ROWS as i64 + 1));
            suffix = "list";
        }
        let detailed = detailed.map(|cell| Cell { id: format!("{wire} ({suffix})"), ..cell });
        let run = detailed.as_ref().map_or(wire, |cell| &cell.id).to_owned();
        if self.graph.cell(&run).is_none() {
            self.graph.cells.extend(detailed);
        }
        self.wires.insert((wire.into(), follows_range), run.clone());
        run
    }

    fn add_cell(&mut self, cell: Cell, filters: Option<Filters>) {
        if self.graph.cell(&cell.id).is_none() {
            self.views.push(View { wire: cell.id.clone(), limit: Some(MOST_ROWS) });
            self.graph.other_filters.extend(filters.map(|filters| (cell.id.clone(), filters)));
            self.graph.cells.push(cell);
        }
    }

    /// One row more than the limit shows that there are more.
    fn add_view(&mut self, wire: &str, limit: usize) {
        match self.views.iter_mut().find(|view| view.wire == wire) {
            Some(view) => view.limit = view.limit.max(Some(limit + 1)),
            // A tile whose cell is gone says so itself.
            None if self.graph.source_of(wire).is_none() => {}
            None => self.views.push(View { wire: wire.into(), limit: Some(limit + 1) }),
        }
    }

    pub(super) fn wire_for(&self, wire: &str, follows_range: bool) -> Option<&String> {
        self.wires.get(&(wire.into(), follows_range))
    }

    /// The view that has a tile's rows, which are those of `wire`.
    pub(super) fn view_for<'a>(&'a self, tile: &Tile, wire: &'a str) -> &'a str {
        self.sorted.iter().find(|(own, _)| own == tile).map_or(wire, |(_, sorted)| sorted)
    }

    /// The first and last time in the data, whatever the filters.
    pub fn span(&self, results: &Results) -> Option<[i64; 2]> {
        let table = table_of(results, SPAN).filter(|table| table.rows() == 1)?;
        if let [Value::Time(first), Value::Time(last)] = table.row(0)[..] { Some([first, last]) } else { None }
    }

    pub fn matches_nothing(&self, results: &Results) -> bool {
        table_of(results, MATCHED).is_some_and(|table| table.rows() == 1 && table.value(0, 0) == Value::int(0))
    }

    /// A wire's table for the period before, unless the data covers too little of that period to compare with it.
    pub(super) fn table_before<'r>(&self, results: &'r Results, wire: &str) -> Option<&'r Arc<Table>> {
        let before = self.before.as_ref()?.range(&self.env).ok()?;
        let [first, last] = self.span(results)?;
        let (start, end) = before.start.zip(before.end)?;
        let slack = slack(end - start);
        table_of(results, &before_wire(wire)).filter(|_| first <= start + slack && end - slack.max(DAY) <= last)
    }

    /// Whether the data reaches the end of the range.
    pub(super) fn covers_range(&self, results: &Results) -> bool {
        let ends = self.span(results).zip(self.range.start.zip(self.range.end));
        // Data with dates alone ends at a midnight.
        ends.is_some_and(|([_, last], (start, end))| last >= end - slack(end - start) || last == end - DAY)
    }
}

/// Few logs have a record at a period's very first and last moment.
pub(super) fn slack(length: i64) -> i64 {
    (length / 20).min(3600 * SECOND)
}

pub(super) fn table_of<'r>(results: &'r Results, wire: &str) -> Option<&'r Arc<Table>> {
    results.get(wire)?.as_ref().ok()
}

fn limit_of(tile: &Tile) -> usize {
    if matches!(tile.kind, TileKind::List | TileKind::Map) { LIST_ROWS } else { MOST_ROWS }
}

/// A series from the start of the data to the end of the range.
pub(super) fn history_wire(wire: &str) -> String {
    format!("{wire} (history)")
}

/// A source's records for each day, whatever the filters.
pub(super) fn days_wire(source: &str) -> String {
    format!("{source} (days)")
}

fn time_in(schema: &Schema) -> Option<&Field> {
    schema.get("time").filter(|_| schema.check_role("time").is_ok())
}

fn before_wire(wire: &str) -> String {
    format!("{wire} (before)")
}

/// Whether it gives one measure for each period.
fn is_series(cell: &Cell) -> bool {
    cell.operator()
        .is_some_and(|operator| ["step", "span", "measure"].iter().all(|key| operator.setting(key).is_some()))
}

/// Whether it is a series whose one period is the whole range.
pub fn is_total(cell: &Cell) -> bool {
    let step = |cell: Cell| Some(cell.settings.get("step")?.as_str()?.eq_ignore_ascii_case("all"));
    lang::plain_cell(cell).and_then(step) == Some(true)
}

fn source_of<'g>(graph: &'g Graph, wire: &str) -> Option<&'g Cell> {
    graph.upstream(graph.source_of(wire)?).find(|cell| cell.is(&READ))
}

/// Empty if the cell fails, which its tiles will say.
fn schema_of(engine: &Engine, graph: &Graph, source: &Cell, control: &Control) -> Result<Schema> {
    let alone = Graph { cells: vec![source.clone()], ..graph.unfiltered() };
    let outputs = engine.check(&alone, control)?.remove(&source.id).and_then(Result::ok);
    Ok(outputs.into_iter().flatten().next().unwrap_or_default())
}
