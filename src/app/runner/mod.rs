//! Reactive runs. Each frame the panels say which wires they show, and whichever of those an edit outdated is run.

mod board;
mod board_job;
mod consent;
mod follow;
mod graph_check;
mod run;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use board::BoardResults;
pub use board_job::ReadyTile;
use consent::Consent;
pub use consent::{Effect, effects};
use graph_check::GraphCheck;
pub use run::{BackgroundRun, Record};

use super::job::Job;
use super::outline::Outline;
use crate::cluster::Spark;
use crate::data::{Error, Fault, Table, Zone};
use crate::engine::{Engine, Report};
use crate::expr::Env;
use crate::graph::{Goal, Graph, View};
use crate::ops::ROLLUP;

/// The rows fetched of a long result at first, and when more are asked for.
const FIRST_ROWS: usize = 50_000;
pub const MOST_ROWS: usize = 1_000_000;
const RECORDS_KEPT: usize = 200;
const PROGRESS_TICK: Duration = Duration::from_millis(250);

/// The last rows that came down a wire.
pub struct WireRows {
    pub table: Arc<Table>,
    pub is_truncated: bool,
    /// `None` while the table is partial.
    pub report: Option<Arc<Report>>,
    fingerprint: Option<u64>,
}

#[derive(Default)]
struct WireState {
    rows: Option<WireRows>,
    /// The fingerprint that was last tried, so that a failed or stopped run is not tried again unasked.
    tried: Option<u64>,
    failure: Option<Error>,
    wants_most_rows: bool,
}

pub struct Runner {
    /// It is never trusted with commands: see `engine`.
    untrusted: Engine,
    pub outline: Arc<Outline>,
    pub env: Env,
    pub graph_check: GraphCheck,
    pub board: BoardResults,
    pub is_paused: bool,
    /// Where runs go, if not to this computer. Checks and profiles never do.
    pub spark: Option<Spark>,
    /// The newest first.
    pub history: VecDeque<Record>,
    consent: Consent,
    /// For each cell, whether it runs only when asked.
    held: Vec<bool>,
    wires: HashMap<String, WireState>,
    /// By wire, a fingerprint and the rows that it had then.
    row_counts: HashMap<String, (Option<u64>, u64)>,
    /// What the panels showed in this frame, the most important first.
    wanted: Vec<String>,
    requested: VecDeque<Goal>,
    running: Option<BackgroundRun>,
    /// Ends when a followed file changes.
    watching: Option<Job<()>>,
}

impl Runner {
    pub fn new(engine: Engine) -> Self {
        Self {
            untrusted: engine,
            outline: Arc::default(),
            env: Env { zone: Zone::UTC, now: 0, params: Default::default() },
            graph_check: GraphCheck::default(),
            board: BoardResults::default(),
            is_paused: false,
            spark: None,
            history: VecDeque::new(),
            consent: Consent::default(),
            held: Vec::new(),
            wires: HashMap::new(),
            row_counts: HashMap::new(),
            wanted: Vec::new(),
            requested: VecDeque::new(),
            running: None,
            watching: None,
        }
    }

    /// Starts a frame: takes in an edited graph, and whatever the threads have finished.
    pub fn update(&mut self, ctx: &egui::Context, graph: &Arc<Graph>) {
        self.take_in(ctx, graph);
        self.graph_check.poll();
        self.wanted.clear();
        self.board.start_frame();
        let Some(mut run) = self.running.take() else { return };
        let is_outdated = |view: &View| run.outline.fingerprint(&view.wire) != self.outline.fingerprint(&view.wire);
        if run.goal.views.iter().any(is_outdated) {
            return;
        }
        if let Some((record, table)) = run.finished() {
            let is_store = |id: &String| {
                run.outline.cell(id).is_some_and(|cell| cell.is(&ROLLUP) || cell.settings.contains_key("append"))
            };
            let has_stored = record.result.is_ok() && run.goal.sinks.iter().any(is_store);
            self.finish(&run, record, table);
            // Other cells may read the store.
            if has_stored {
                self.refresh(ctx);
            }
            return;
        }
        if let Some(table) = run.take_partial() {
            self.keep_rows(&run, table, None);
        }
        self.running = Some(run);
    }

    fn take_in(&mut self, ctx: &egui::Context, graph: &Arc<Graph>) {
        if !Arc::ptr_eq(graph, &self.outline.graph) {
            let is_changed = **graph != *self.outline.graph;
            self.outline = Arc::new(Outline::of(graph.clone()));
            self.wires.retain(|wire, _| self.outline.index(wire).is_some());
            if is_changed {
                self.recheck(ctx);
                self.board.note_edit();
            }
        }
    }

    /// After a frame's edits. If they changed only the filters, the board need not wait for that frame to be drawn.
    pub fn start_filtering(&mut self, ctx: &egui::Context, graph: &Arc<Graph>) {
        let before = &self.outline.graph;
        if self.board.is_wanted() && graph.filters != before.filters && graph.cells == before.cells {
            self.take_in(ctx, graph);
            self.schedule_board(ctx);
        }
    }

    fn recheck(&mut self, ctx: &egui::Context) {
        self.board.outdate();
        self.running.take_if(|run| run.is_board);
        let graph = &self.outline.graph;
        let without_zone = Graph { params: graph.params.clone(), ..Graph::default() };
        if let Ok(env) = self.untrusted.env(graph).or_else(|_| self.untrusted.env(&without_zone)) {
            self.env = env;
        }
        self.consent.collect_effects(&self.outline, &self.env);
        let remote = self.consent.behind_hosts(&self.outline);
        self.held = self.consent.behind_commands(&self.outline).iter().zip(&remote).map(|(a, b)| a | b).collect();
        let local = graph.cells.iter().zip(remote).filter(|(_, is_remote)| !is_remote).map(|(cell, _)| cell.clone());
        let local = Graph { cells: local.collect(), ..Graph::clone(graph) };
        self.graph_check.start(ctx, &self.untrusted, Arc::new(local));
    }

    fn keep_rows(&mut self, run: &BackgroundRun, mut table: Table, report: Option<Arc<Report>>) {
        let Some(View { wire, limit }) = run.goal.views.first() else { return };
        let is_truncated = limit.is_some_and(|limit| table.rows() >= limit);
        limit.iter().for_each(|limit| table.truncate(limit - 1));
        let fingerprint = run.outline.fingerprint(wire);
        if report.is_some() && !is_truncated {
            self.row_counts.insert(wire.clone(), (fingerprint, table.rows() as u64));
        }
        let rows = WireRows { table: Arc::new(table), is_truncated, report, fingerprint };
        self.wires.entry(wire.clone()).or_default().rows = Some(rows);
    }

    fn finish(&mut self, run: &BackgroundRun, record: Record, table: Option<Table>) {
        if let Some(report) = record.result.as_ref().ok().filter(|report| !report.tally.stopped_early) {
            let counted = |(wire, rows): (&String, &u64)| (wire.clone(), (run.outline.fingerprint(wire), *rows));
            self.row_counts.extend(report.tally.cell_rows.iter().map(counted));
        }
        if let Some(table) = table {
            self.keep_rows(run, table, record.result.clone().ok());
        }
        for wire in run.goal.views.iter().map(|view| &view.wire) {
            let state = self.wires.entry(wire.clone()).or_default();
            state.tried = run.outline.fingerprint(wire);
            state.failure = record.result.clone().err();
        }
        for sink in &run.goal.sinks {
            let state = self.wires.entry(sink.clone()).or_default();
            match &record.result {
                Err(error) => (state.tried, state.failure) = (run.outline.fingerprint(sink), Some(error.clone())),
                Ok(_) if state.failure.is_some() => (state.tried, state.failure) = (None, None),
                Ok(_) => {}
            }
        }
        if run.is_board {
            self.board.finish(&record);
        }
        self.history.push_front(record);
        self.history.truncate(RECORDS_KEPT);
    }

    pub fn want(&mut self, wire: &str) {
        self.wanted.push(wire.into());
    }

    /// Finding them would slow a board, which shows none.
    pub fn want_stages(&mut self, ctx: &egui::Context) {
        self.graph_check.plan(ctx, &self.untrusted, &self.outline);
    }

    /// Ends a frame: starts what was requested, or else the first wanted wire that is out of date.
    pub fn schedule(&mut self, ctx: &egui::Context) {
        self.schedule_board(ctx);
        let next = self.requested.front().cloned().or_else(|| self.next_outdated().map(|wire| self.view(wire)));
        let is_needed = |run: &BackgroundRun| match run.is_board {
            true => self.board.is_wanted(),
            false => run.goal.views.iter().all(|view| self.wanted.contains(&view.wire)),
        };
        if let Some(goal) = next.filter(|_| !self.running.as_ref().is_some_and(is_needed)) {
            let mut engine = self.engine();
            engine.options.trusted = self.requested.pop_front().is_some();
            // The graph may have been edited while the request waited its turn.
            if self.missing_consent(&goal).is_empty() {
                self.forget_long_tables();
                self.running = Some(BackgroundRun::start(ctx, engine, self.outline.clone(), goal));
            }
        }
        if self.running.is_some() || !self.requested.is_empty() {
            // A board is repainted as its tiles come in.
            ctx.request_repaint_after(if self.is_running_board() { 3 * PROGRESS_TICK } else { PROGRESS_TICK });
        }
    }

    fn next_outdated(&self) -> Option<&String> {
        let can_run = |wire: &str| self.graph_check.schema(&self.outline, wire).is_some() && !self.is_held(wire);
        let is_due = |wire: &&String| self.current(wire).is_none() && can_run(wire);
        self.wanted.iter().find(is_due).filter(|_| !self.is_paused && !self.graph_check.is_checking())
    }

    /// Bounds the memory held for results that are not on screen.
    fn forget_long_tables(&mut self) {
        let is_long = |state: &WireState| state.rows.as_ref().is_some_and(|rows| rows.table.rows() >= FIRST_ROWS);
        self.wires.retain(|wire, state| !is_long(state) || self.wanted.contains(wire));
    }

    pub fn view(&self, wire: &str) -> Goal {
        let wants_most = self.wires.get(wire).is_some_and(|state| state.wants_most_rows);
        // One more than is kept tells a result that is cut from one that just fits.
        let limit = Some(1 + if wants_most { MOST_ROWS } else { FIRST_ROWS });
        Goal { sinks: Vec::new(), views: vec![View { wire: wire.into(), limit }] }
    }

    pub fn fetch_most_rows(&mut self, wire: &str) -> Goal {
        self.wires.entry(wire.into()).or_default().wants_most_rows = true;
        self.view(wire)
    }

    pub fn missing_consent(&self, goal: &Goal) -> Vec<Effect> {
        let wires = goal.sinks.iter().chain(goal.views.iter().map(|view| &view.wire));
        let cells: Vec<usize> = wires.filter_map(|wire| self.outline.index(wire)).collect();
        self.consent.missing(&self.outline, &cells, !goal.sinks.is_empty())
    }

    pub fn agree(&mut self, ctx: &egui::Context, effects: Vec<Effect>) {
        self.consent.agree(effects);
        self.recheck(ctx);
    }

    /// Runs a goal even while paused. Only such a run may start a command or deliver a sink.
    pub fn request(&mut self, goal: Goal) {
        if !self.requested.contains(&goal) && self.running.as_ref().is_none_or(|run| run.goal != goal) {
            self.requested.push_back(goal);
        }
    }

    /// A cluster is too slow to start, and too dear, for a run after every edit.
    pub fn run_on(&mut self, spark: Option<Spark>) {
        self.is_paused = spark.is_some();
        self.spark = spark;
    }

    /// Outdates every result, for files that may have changed.
    pub fn refresh(&mut self, ctx: &egui::Context) {
        for state in self.wires.values_mut() {
            state.tried = None;
            state.rows.iter_mut().for_each(|rows| rows.fingerprint = None);
        }
        self.row_counts.clear();
        self.running.take_if(|run| run.goal.sinks.is_empty());
        self.recheck(ctx);
    }

    /// Stops the run, and those that would have followed it.
    pub fn stop(&mut self) {
        self.requested.clear();
        self.board.stop();
        self.running.iter().for_each(|run| run.control.cancel.cancel());
        for wire in &self.wanted {
            let state = self.wires.entry(wire.clone()).or_default();
            let fingerprint = self.outline.fingerprint(wire);
            if state.tried != fingerprint {
                state.tried = fingerprint;
                state.failure = Some(Error::cancelled());
            }
        }
    }

    fn current(&self, wire: &str) -> Option<&WireState> {
        self.wires.get(wire).filter(|state| state.tried == self.outline.fingerprint(wire))
    }

    pub fn running(&self) -> Option<&BackgroundRun> {
        self.running.as_ref()
    }

    pub fn is_running(&self, wire: &str) -> bool {
        let has_it = |run: &BackgroundRun| run.goal.views.iter().any(|it| it.wire == wire) || run.name() == wire;
        self.running.as_ref().is_some_and(has_it)
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some()
            || !self.requested.is_empty()
            || self.graph_check.is_checking()
            || self.graph_check.is_planning()
    }

    pub fn is_held(&self, wire: &str) -> bool {
        self.outline.index(wire).is_some_and(|index| self.held.get(index) == Some(&true))
    }

    pub fn was_stopped(&self, wire: &str) -> bool {
        self.current(wire).and_then(|state| state.failure.as_ref()).is_some_and(|error| error.fault == Fault::Cancelled)
    }

    /// What stops a wire: its cell's error or an upstream cell's, found by checking or by running.
    pub fn error(&self, wire: &str) -> Option<&Error> {
        let failure = || self.current(wire)?.failure.as_ref().filter(|error| error.fault != Fault::Cancelled);
        self.graph_check.error(&self.outline.cell(wire)?.id).or_else(failure)
    }

    /// The error that this cell caused, wherever it came to light.
    pub fn own_error(&self, id: &str) -> Option<&Error> {
        let failed = self.wires.iter().filter(|(_, state)| state.failure.is_some());
        let mut errors = self.error(id).into_iter().chain(failed.filter_map(|(wire, _)| self.error(wire)));
        errors.find(|error| error.cell.as_deref() == Some(id))
    }

    pub fn rows(&self, wire: &str) -> Option<&WireRows> {
        self.wires.get(wire)?.rows.as_ref()
    }

    pub fn is_stale(&self, wire: &str) -> bool {
        self.rows(wire).is_some_and(|rows| rows.fingerprint != self.outline.fingerprint(wire))
    }

    pub fn row_count(&self, wire: &str) -> Option<u64> {
        self.row_counts.get(wire).filter(|(counted, _)| *counted == self.outline.fingerprint(wire)).map(|it| it.1)
    }

    /// For work that the user starts from a result. It runs commands only once all of the notebook's were agreed to.
    pub fn engine(&self) -> Engine {
        let mut engine = self.untrusted.clone();
        engine.options.trusted = self.consent.covers_every_command();
        engine.cluster = self.spark.clone().map(|spark| Arc::new(spark) as _);
        engine
    }

    /// For work that starts by itself.
    pub fn untrusted_engine(&self) -> &Engine {
        &self.untrusted
    }
}
