//! Early results: while a source is still being read, the later stages are run on what its finished tasks wrote.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{PlanRun, add_segments};
use crate::data::{Result, Table};
use crate::engine::control::OnPartial;
use crate::engine::pipeline::Shuffles;
use crate::engine::sinks::Sinks;
use crate::engine::stage::Finished;
use crate::engine::threads::ThreadBudget;
use crate::engine::{Control, Options};
use crate::steps::Step;
use crate::store::Sink;

/// A run shorter than this gives none.
const FIRST_AFTER: Duration = Duration::from_millis(60);
const LEAST_PAUSE: Duration = Duration::from_millis(150);
/// The pause after one is this many times what it took, which bounds their share of the run.
const PAUSE_FACTOR: u32 = 8;

pub(super) struct Partials<'a, 'r> {
    run: &'a PlanRun<'a, 'r>,
    stage: usize,
    /// Those of the stages before it.
    shuffles: &'a Shuffles,
    on_partial: &'a OnPartial,
    due: Mutex<Instant>,
}

impl<'a, 'r> Partials<'a, 'r> {
    /// `None` if nobody wants them, or if running the plan twice could be noticed.
    pub fn of(run: &'a PlanRun<'a, 'r>, stage: usize, shuffles: &'a Shuffles) -> Option<Self> {
        let is_harmless = |step: &Step| match step {
            Step::Transform(transform) => transform.is_pure(),
            Step::Output { destination, .. } => destination.is_none(),
            _ => true,
        };
        let on_partial = run.control.on_partial.as_ref()?;
        let due = Mutex::new(Instant::now() + FIRST_AFTER.max(run.control.partials_after));
        run.plan.flow.nodes.iter().all(|node| is_harmless(&node.step)).then_some(Self {
            run,
            stage,
            shuffles,
            on_partial,
            due,
        })
    }

    pub fn offer(&self, finished: &Mutex<Finished>) {
        let started = Instant::now();
        if let Some(mut due) = self.due.try_lock().filter(|due| started >= **due) {
            // A failure here will come again in the run itself, or was an accident of the missing rows.
            _ = self.views(finished).map(self.on_partial);
            *due = Instant::now() + LEAST_PAUSE.max(started.elapsed() * PAUSE_FACTOR);
        }
    }

    fn views(&self, finished: &Mutex<Finished>) -> Result<Vec<Option<Table>>> {
        let plan = self.run.plan;
        let mut shuffles = self.shuffles.clone();
        add_segments(&mut shuffles, plan, &plan.stages[self.stage], &finished.lock());
        let is_reduce = |index: &usize| plan.flow.nodes[plan.stages[*index].root()].step.is_shuffle();
        let later: Vec<usize> = (self.stage + 1..plan.stages.len()).filter(is_reduce).collect();
        let options = Options { threads: 1, ..self.run.options.clone() };
        let control = Control::cancelled_by(&self.run.control.cancel);
        let mut tables = plan.empty_views();
        let views = tables.iter_mut().map(|table| table as &mut dyn Sink);
        let sinks = Sinks::new(plan, plan.outputs.iter().copied().zip(views));
        let early = PlanRun::new(plan, &options, &control, self.run.store, &sinks);
        // The task that asks for them waits meanwhile, so this is its thread.
        let threads = ThreadBudget::new(1);
        for index in &later {
            for (shuffle, segments) in early.stage(*index, &shuffles, &control.cancel, threads.take())?.shuffles {
                shuffles.entry(shuffle).or_default().extend(segments);
            }
        }
        let was_run = |output| later.iter().any(|index| plan.stages[*index].ends().any(|end| end == output));
        Ok(plan.outputs.iter().zip(tables).map(|(output, table)| was_run(*output).then_some(table)).collect())
    }
}
