//! The board's runs. The tiles on show that are out of date share one plan, and fill in while it runs.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use super::board_job::{BoardJob, TileOutcome, Update, keep_in_memory};
use super::{BackgroundRun, Record, Runner};
use crate::app::job::Job;
use crate::data::{Error, Fault, Warning};
use crate::engine::{Control, Engine, Resident};
use crate::graph::Goal;
use crate::notebook::Tile;
use crate::render::board::UsualDays;

/// After an edit, a board keeps its old numbers this long. New ones that are whole by then replace them in one step.
const WAIT_FOR_WHOLE_RESULTS: Duration = Duration::from_millis(700);

pub struct TileResult {
    pub outcome: TileOutcome,
    pub is_partial: bool,
    generation: u64,
}

#[derive(Default)]
pub struct BoardResults {
    /// The first and last time of the data, whatever the filters.
    pub span: Option<[i64; 2]>,
    pub matches_nothing: bool,
    pub warnings: Vec<Warning>,
    usual_days: UsualDays,
    results: Vec<(Tile, TileResult)>,
    /// The tiles on show in this frame.
    wanted: Vec<Tile>,
    /// Those of the newest run.
    running: Vec<Tile>,
    updates: Option<Receiver<Update>>,
    /// Counts the edits of the graph, and the times that the files were to be read again.
    generation: u64,
    /// The generation that the last edit began.
    edited_at: u64,
    is_stopped: bool,
    resident: Arc<Resident>,
    loading: Option<Job<()>>,
    /// The generation and the tiles that `resident` was last brought up to.
    loaded_for: Option<(u64, Vec<Tile>)>,
}

impl BoardResults {
    pub fn get(&self, tile: &Tile) -> Option<&TileResult> {
        self.results.iter().find(|(known, _)| known == tile).map(|(_, result)| result)
    }

    /// Whether the graph has been edited since it was computed.
    pub fn is_stale(&self, result: &TileResult) -> bool {
        result.generation < self.edited_at
    }

    pub fn is_due(&self, tile: &Tile) -> bool {
        self.get(tile).is_none_or(|result| result.is_partial || result.generation < self.generation)
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    #[cfg(test)]
    pub fn is_at_rest(&self) -> bool {
        self.loaded_for.is_some() && self.loading.is_none()
    }

    pub(super) fn is_wanted(&self) -> bool {
        !self.wanted.is_empty()
    }

    pub(super) fn outdate(&mut self) {
        self.generation += 1;
        self.updates = None;
        self.is_stopped = false;
    }

    /// Follows `outdate`, if the cause was an edit.
    pub(super) fn note_edit(&mut self) {
        self.edited_at = self.generation;
        self.matches_nothing = false;
    }

    pub(super) fn stop(&mut self) {
        self.is_stopped |= self.is_wanted();
        self.stop_loading();
    }

    fn stop_loading(&mut self) {
        if self.loading.take().is_some() {
            self.loaded_for = None;
        }
    }

    pub(super) fn start_frame(&mut self) {
        self.wanted.clear();
        self.take_updates();
    }

    fn take_updates(&mut self) {
        let Some(update) = self.updates.as_ref().and_then(|updates| updates.try_iter().last()) else { return };
        let is_partial = update.warnings.is_none();
        tracing::debug!(tiles = update.tiles.len(), is_partial, "tiles shown");
        if let Some(warnings) = update.warnings {
            // The warnings of the tiles that were not run again still hold.
            let others_are_current = self.results.iter().any(|(tile, _)| !self.is_due(tile));
            self.warnings.retain(|_| others_are_current);
            let new =
                Vec::from_iter(warnings.into_iter().filter(|new| !self.warnings.iter().any(|own| are_alike(own, new))));
            self.warnings.extend(new);
            self.span = update.span.or(self.span);
            self.usual_days.update(update.usual_days);
            self.matches_nothing = update.matches_nothing;
        }
        let is_new = |tile: &Tile| update.tiles.iter().any(|(new, _)| new == tile);
        let old = Vec::from_iter(self.results.extract_if(.., |(tile, _)| is_new(tile)));
        // Freeing them waits for the allocator of the run's thread, which is giving the run's memory back.
        std::thread::spawn(move || drop(old));
        for (tile, outcome) in update.tiles {
            self.keep(tile, outcome, is_partial);
        }
    }

    fn keep(&mut self, tile: Tile, outcome: TileOutcome, is_partial: bool) {
        self.results.retain(|(known, _)| *known != tile);
        self.results.push((tile, TileResult { outcome, is_partial, generation: self.generation }));
    }

    /// A tile that the run left without a result gets an error, so that it is not run again unasked.
    pub(super) fn finish(&mut self, record: &Record) {
        self.take_updates();
        let error = record.result.clone().err().unwrap_or_else(|| Error::run("this tile has no result"));
        for tile in std::mem::take(&mut self.running) {
            if self.is_due(&tile) && error.fault != Fault::Cancelled {
                self.keep(tile, Err(error.clone()), false);
            }
        }
    }
}

/// Whether they say the same, though one was counted by several cells and so says "at least".
fn are_alike(one: &Warning, other: &Warning) -> bool {
    one.text.trim_start_matches("at least ") == other.text.trim_start_matches("at least ")
}

impl Runner {
    /// A tile is known by all that it says, so each is to come without its size and its tabs.
    pub fn want_tiles(&mut self, tiles: Vec<Tile>) {
        self.board.wanted = tiles;
    }

    /// What to request for the board to run although it is paused or stopped, or has commands.
    pub fn board_goal(&self) -> Goal {
        let wires = self.board.wanted.iter().map(|tile| &tile.cell);
        Goal { sinks: Vec::new(), views: wires.flat_map(|wire| self.view(wire).views).collect() }
    }

    pub fn is_running_board(&self) -> bool {
        self.running.as_ref().is_some_and(|run| run.is_board)
    }

    /// Starts the tiles that are due, unless the run in hand has them all or is one that the user asked for.
    pub(super) fn schedule_board(&mut self, ctx: &egui::Context) {
        if !self.board.is_wanted() {
            self.board.stop_loading();
        }
        if !self.board.is_wanted() || self.running.as_ref().is_some_and(|run| !run.goal.sinks.is_empty()) {
            return;
        }
        let is_requested = self.requested.pop_front_if(|goal| goal.sinks.is_empty()).is_some();
        let may_run = |tile: &&Tile| match self.is_held(&tile.cell) {
            true => is_requested && self.missing_consent(&Goal::show(&tile.cell)).is_empty(),
            false => is_requested || !self.is_paused && !self.board.is_stopped,
        };
        let due = Vec::from_iter(self.board.wanted.iter().filter(|it| self.board.is_due(it)).filter(may_run).cloned());
        if due.is_empty() && self.running.is_none() {
            self.load_board(ctx);
        }
        let is_in_hand = |tile: &Tile| self.is_running_board() && self.board.running.contains(tile);
        if due.iter().all(is_in_hand) || !self.requested.is_empty() {
            return;
        }
        let partials_after = |tile: &Tile| match self.board.get(tile).filter(|result| !result.is_partial) {
            Some(result) => self.board.is_stale(result).then_some(WAIT_FOR_WHOLE_RESULTS),
            None => Some(Duration::ZERO),
        };
        tracing::debug!(tiles = due.len(), "tiles wanted");
        let mut engine = Engine { resident: Some(self.board.resident.clone()), ..self.engine() };
        engine.options.trusted = is_requested;
        let (sender, updates) = channel();
        let job = BoardJob {
            graph: Arc::clone(&self.graph_check.graph),
            partials_after: due.iter().filter_map(partials_after).min(),
            tiles: due.clone(),
            usual_days: self.board.usual_days.clone(),
            engine,
            updates: sender,
            window: ctx.clone(),
        };
        self.running = Some(BackgroundRun::of_board(ctx, self.outline.clone(), job));
        self.board.running = due;
        self.board.updates = Some(updates);
        self.board.is_stopped = false;
    }

    /// While nothing else runs, gets the records of the tiles on show into memory for the next filter.
    fn load_board(&mut self, ctx: &egui::Context) {
        // A failure is of no consequence, since runs then read the files.
        Job::finished(&mut self.board.loading);
        let board = &self.board;
        let has_result = |tile: &&Tile| !board.is_due(tile) && !self.is_held(&tile.cell);
        let tiles = || board.wanted.iter().filter(has_result);
        let is_loaded = board.loaded_for.as_ref().is_some_and(|(at, own)| *at == board.generation && tiles().eq(own));
        if is_loaded || board.loading.is_some() || self.is_paused || board.is_stopped || self.spark.is_some() {
            return;
        }
        let tiles = Vec::from_iter(tiles().cloned());
        let engine = Engine { resident: Some(board.resident.clone()), ..self.untrusted_engine().clone() };
        let graph = Arc::clone(&self.graph_check.graph);
        let days = board.usual_days.clone();
        self.board.loaded_for = Some((self.board.generation, tiles.clone()));
        let load = move |cancel: &_| keep_in_memory(&engine, &graph, &tiles, &days, &Control::cancelled_by(cancel));
        self.board.loading = Some(Job::spawn_for_one_frame(ctx, load));
    }
}
