//! A run of the board's tiles, on its own thread: from the graph to what each tile draws.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use crate::chart::Chart;
use crate::data::{Result, Table, Warning};
use crate::engine::{Control, Engine, OnPartial, Report};
use crate::expr::Env;
use crate::graph::{Goal, Graph, View};
use crate::notebook::Tile;
use crate::ops::Purpose;
use crate::render::CellCharts;
use crate::render::board::{BoardQuery, Results, TileBody, TileContent, UsualDays};

pub type TileOutcome = Result<Arc<ReadyTile>>;

/// All that a tile needs to be drawn and clicked.
pub struct ReadyTile {
    pub content: TileContent,
    /// The content was computed from its graph, less the strays that it filters out.
    pub query: Arc<BoardQuery>,
    pub chart: Option<TileChart>,
}

pub struct TileChart {
    pub chart: Arc<Chart>,
    pub subject: Option<CellCharts>,
    /// For each row of its table, what a click on it filters by.
    pub conditions: Vec<Option<String>>,
}

pub struct Update {
    pub tiles: Vec<(Tile, TileOutcome)>,
    pub span: Option<[i64; 2]>,
    pub usual_days: UsualDays,
    pub matches_nothing: bool,
    /// `None` while the results are partial.
    pub warnings: Option<Vec<Warning>>,
}

#[derive(Clone)]
pub struct BoardJob {
    pub engine: Engine,
    pub graph: Arc<Graph>,
    pub tiles: Vec<Tile>,
    /// Those of the last run, which spare this one a second pass.
    pub usual_days: UsualDays,
    /// `None` if no partial results are wanted.
    pub partials_after: Option<Duration>,
    pub updates: Sender<Update>,
    pub window: egui::Context,
}

impl BoardJob {
    pub fn run(self, watched: &Control) -> Result<Report> {
        let env = self.engine.env(&self.graph)?;
        let mut query = BoardQuery::new(&self.engine, &self.graph, &self.tiles, watched)?;
        // Those that fail are set aside first, so that the others keep their partial results.
        let (views, failures) = sound_views(&self.engine, &query, watched)?;
        let mut partials_after = self.partials_after;
        let (results, report) = query.run(&self.engine, &self.usual_days, watched, |query, graph| {
            let mut control = watched.for_earlier_run();
            if let Some(wait) = partials_after.take() {
                control.partials_after = wait;
                control.on_partial = Some(self.sending_partials(query, &env, &views, &failures));
            }
            let (tables, report) = self.engine.run_views(graph, &views, Purpose::Preview, &control)?;
            let named = views.iter().zip(tables).map(|(view, table)| (view.wire.clone(), table.map(Arc::new)));
            Ok((named.chain(failures.clone()).collect(), report))
        })?;
        let warnings = query.warnings(&report, &results);
        self.send(&Arc::new(query), &env, &results, Some(warnings));
        Ok(report)
    }

    fn sending_partials(&self, query: &BoardQuery, env: &Env, views: &[View], failures: &Results) -> OnPartial {
        let (job, query, env) = (self.clone(), Arc::new(query.clone()), env.clone());
        let (views, failures) = (views.to_vec(), failures.clone());
        Box::new(move |tables: Vec<Option<Table>>| {
            let named = |(view, table): (&View, Option<Table>)| Some((view.wire.clone(), Ok(Arc::new(table?))));
            let results = views.iter().zip(tables).filter_map(named).chain(failures.clone()).collect();
            job.send(&query, &env, &results, None);
        })
    }

    fn send(&self, query: &Arc<BoardQuery>, env: &Env, results: &Results, warnings: Option<Vec<Warning>>) {
        let outcome = |tile: &Tile| {
            let ready = query.content(tile, results)?.map(|content| ReadyTile::new(tile, content, query, env));
            Some((tile.clone(), ready.map(Arc::new)))
        };
        let tiles = self.tiles.iter().filter_map(outcome).collect();
        let matches_nothing = query.matches_nothing(results);
        let (span, usual_days) = (query.span(results), query.usual_days(results));
        if self.updates.send(Update { tiles, span, usual_days, matches_nothing, warnings }).is_ok() {
            self.window.request_repaint();
        }
    }
}

/// Reads what some tiles need into the engine's memory, so that a filter then runs on that.
pub fn keep_in_memory(
    engine: &Engine,
    graph: &Graph,
    tiles: &[Tile],
    days: &UsualDays,
    control: &Control,
) -> Result<()> {
    let mut query = BoardQuery::new(engine, graph, tiles, control)?;
    let (views, _) = sound_views(engine, &query, control)?;
    let plan = engine.plan(
        &query.keep_to(days, engine, control)?,
        &Goal { sinks: Vec::new(), views },
        Purpose::Preview,
        control,
    )?;
    engine.keep_in_memory(&plan, control).map(drop)
}

/// The views that can be planned, and the errors of the others.
fn sound_views(engine: &Engine, query: &BoardQuery, control: &Control) -> Result<(Vec<View>, Results)> {
    let checked = engine.check(&query.graph, control)?;
    let error_of = |view: &View| checked.get(&query.graph.source_of(&view.wire)?.id)?.as_ref().err().cloned();
    let failures: Results =
        query.views.iter().filter_map(|view| Some((view.wire.clone(), Err(error_of(view)?)))).collect();
    Ok((query.views.iter().filter(|view| !failures.contains_key(&view.wire)).cloned().collect(), failures))
}

impl ReadyTile {
    fn new(tile: &Tile, content: TileContent, query: &Arc<BoardQuery>, env: &Env) -> Self {
        let conditions = |table: &Arc<Table>| (0..table.rows()).map(|row| query.condition(tile, table, row)).collect();
        let chart = match &content.body {
            TileBody::Chart(chart) => Some(TileChart {
                chart: Arc::new(chart.clone()),
                subject: CellCharts::of(&query.graph, &content.wire, env.clone()).ok(),
                conditions: content.table.as_ref().map(conditions).unwrap_or_default(),
            }),
            _ => None,
        };
        Self { content, query: query.clone(), chart }
    }
}
