//! One run on its own thread, and the record that it leaves.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::board_job::BoardJob;
use crate::app::job::Job;
use crate::app::outline::Outline;
use crate::data::{Result, Table};
use crate::engine::{Control, Engine, Report};
use crate::graph::Goal;
use crate::ops::Purpose;

/// Dropping a run cancels it.
pub struct BackgroundRun {
    pub goal: Goal,
    /// Whether it is of the board's tiles, which get their results from the job itself. Its goal is then empty.
    pub is_board: bool,
    /// The graph as it was when the run began.
    pub outline: Arc<Outline>,
    pub control: Arc<Control>,
    partial: Arc<Mutex<Option<Table>>>,
    job: Option<Job<(Vec<Table>, Report)>>,
    started: Instant,
}

/// A line of the run history.
pub struct Record {
    pub ended: jiff::ZonedDateTime,
    pub name: String,
    pub seconds: f64,
    pub result: Result<Arc<Report>>,
}

impl BackgroundRun {
    pub fn start(ctx: &egui::Context, engine: Engine, outline: Arc<Outline>, goal: Goal) -> Self {
        let partial = Arc::new(Mutex::new(None));
        let mut control = Control::default();
        let slot = partial.clone();
        let window = ctx.clone();
        control.on_partial = Some(Box::new(move |views| {
            *slot.lock() = views.into_iter().next().flatten();
            window.request_repaint();
        }));
        let control = Arc::new(control);
        let purpose = if goal.sinks.is_empty() { Purpose::Preview } else { Purpose::Run };
        let graph = outline.graph.clone();
        let wanted = goal.clone();
        let watched = control.clone();
        let job = Job::spawn(ctx, move |_| engine.run_goal(&graph, &wanted, purpose, &watched));
        Self { goal, is_board: false, outline, control, partial, job: Some(job), started: Instant::now() }
    }

    pub(super) fn of_board(ctx: &egui::Context, outline: Arc<Outline>, tiles: BoardJob) -> Self {
        let control = Arc::new(Control::default());
        let watched = control.clone();
        let job = Some(Job::spawn(ctx, move |_| Ok((Vec::new(), tiles.run(&watched)?))));
        Self {
            goal: Goal::default(),
            is_board: true,
            outline,
            control,
            partial: Arc::default(),
            job,
            started: Instant::now(),
        }
    }

    /// The wire that it shows, or else its sinks.
    pub fn name(&self) -> String {
        if self.is_board {
            return "the board".into();
        }
        self.goal.views.first().map_or_else(|| self.goal.sinks.join(", "), |view| view.wire.clone())
    }

    pub fn take_partial(&self) -> Option<Table> {
        self.partial.lock().take()
    }

    /// Once it has ended, its record and its table if it has one.
    pub fn finished(&mut self) -> Option<(Record, Option<Table>)> {
        let mut table = None;
        let result = Job::finished(&mut self.job)?.map(|(mut tables, report)| {
            table = tables.pop();
            Arc::new(report)
        });
        let seconds = self.started.elapsed().as_secs_f64();
        Some((Record { ended: jiff::ZonedDateTime::now(), name: self.name(), seconds, result }, table))
    }
}

impl Drop for BackgroundRun {
    fn drop(&mut self) {
        self.control.cancel.cancel();
    }
}
