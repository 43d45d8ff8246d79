//! Running a whole plan, here or on a cluster. A thread that no running stage can use starts the next that is ready.

use std::sync::mpsc;
use std::time::Instant;

use super::pipeline::{Shuffles, catching_panics};
use super::precedence::predecessors;
use super::run::{PlanRun, StageOutput, source_bytes, total_tasks};
use super::stage::spawn;
use super::threads::ThreadBudget;
use super::{Control, Engine, Gathered, Report, StageReport, runs_on_driver, sinks};
use crate::data::{Error, Result, Tally};
use crate::plan::{Plan, Stage};
use crate::steps::{Cancel, NodeId, ShuffleStore};
use crate::store::Sink;

pub(super) fn to_completion(
    engine: &Engine,
    plan: &Plan,
    views: Vec<&mut dyn Sink>,
    control: &Control,
) -> Result<Report> {
    let started = Instant::now();
    let cluster = engine.cluster.as_ref();
    let served = engine.resident.as_ref().filter(|_| cluster.is_none()).and_then(|resident| resident.serve(plan));
    let plan = served.as_ref().map_or(plan, |(clustered, _)| clustered);
    // A cluster chooses its own partitions.
    let options = &match served {
        Some(_) => engine.options.for_resident(),
        None => engine.options.for_input(source_bytes(plan).filter(|_| cluster.is_none()).unwrap_or(0)),
    };
    let is_here = |stage: &Stage| cluster.is_none() || runs_on_driver(plan, stage);
    let ends = plan.stages.iter().filter(|stage| is_here(stage)).flat_map(Stage::ends);
    let store = ShuffleStore::new(options.shuffle_memory());
    let report = sinks::filling(plan, ends, views, control, |sinks| {
        let mut gathered = cluster.map_or(Ok(Gathered::new(options)), |cluster| cluster.run(engine, plan, control))?;
        let mut run = PlanRun::new(plan, options, control, &store, sinks);
        run.resident = served.as_ref().map(|(_, scan)| scan);
        let mut schedule = Schedule::new(&run, gathered.take_shuffles());
        for index in (0..plan.stages.len()).filter(|index| !is_here(&plan.stages[*index])) {
            let (finished, shuffled_bytes) = gathered.take_stage(index);
            schedule.finish(index, Ok(total_tasks(plan, index, finished, Tally::default(), shuffled_bytes)));
        }
        schedule.run()
    })?;
    Ok(Report { seconds: started.elapsed().as_secs_f64(), ..report })
}

enum State {
    Waiting,
    Running(Cancel),
    Finished(Box<StageOutput>),
    /// It is in the report, as are all those before it.
    Reported,
    Failed,
}

struct Schedule<'a, 's> {
    run: &'a PlanRun<'a, 's>,
    predecessors: Vec<Vec<usize>>,
    states: Vec<State>,
    shuffles: Shuffles,
    /// The cells of each stage.
    cells: Vec<Vec<String>>,
    report: Report,
    /// That of the earliest stage, so that which error is given does not depend on timing.
    failure: Option<(usize, Error)>,
}

impl<'a, 's> Schedule<'a, 's> {
    fn new(run: &'a PlanRun<'a, 's>, shuffles: Shuffles) -> Self {
        let plan = run.plan;
        Self {
            run,
            predecessors: predecessors(plan, run.control.on_partial.is_some()),
            states: plan.stages.iter().map(|_| State::Waiting).collect(),
            shuffles,
            cells: plan.summary().into_iter().map(|summary| summary.cells).collect(),
            report: Report { written: plan.destinations(), ..Report::default() },
            failure: None,
        }
    }

    fn run(mut self) -> Result<Report> {
        let run = self.run;
        let threads = ThreadBudget::new(run.options.threads);
        let (sender, outcomes) = mpsc::channel();
        std::thread::scope(|scope| {
            loop {
                let permit = self.next_ready().map(|_| threads.take_spare());
                outcomes.try_iter().for_each(|(index, outcome)| self.finish(index, outcome));
                match (self.next_ready(), permit) {
                    (Some(index), Some(permit)) => {
                        let cancel = run.control.cancel.child();
                        self.states[index] = State::Running(cancel.clone());
                        let shuffles = self.shuffles_for(index);
                        let sender = sender.clone();
                        let work = move || {
                            let outcome = catching_panics(|| run.stage(index, &shuffles, &cancel, permit));
                            drop(shuffles);
                            _ = sender.send((index, outcome));
                        };
                        if let Err(error) = spawn(scope, work) {
                            self.finish(index, Err(error));
                        }
                    }
                    (Some(_), None) => {}
                    (None, permit) if self.states.iter().any(|state| matches!(state, State::Running(_))) => {
                        drop(permit);
                        let (index, outcome) = outcomes.recv().expect("a sender is kept here");
                        self.finish(index, outcome);
                    }
                    (None, _) => break,
                }
            }
        });
        self.failure.map_or(Ok(self.report), |(_, error)| Err(error))
    }

    fn is_done(&self, index: usize) -> bool {
        matches!(self.states[index], State::Finished(_) | State::Reported)
    }

    fn next_ready(&self) -> Option<usize> {
        let end = self.failure.as_ref().map_or(self.states.len(), |(index, _)| *index);
        let mut waiting = (0..end).filter(|index| matches!(self.states[*index], State::Waiting));
        waiting.find(|index| self.predecessors[*index].iter().rev().all(|earlier| self.is_done(*earlier)))
    }

    /// A scan gets them all, for its early results.
    fn shuffles_for(&self, index: usize) -> Shuffles {
        let plan = self.run.plan;
        let stage = &plan.stages[index];
        let wants_all = self.run.control.on_partial.is_some() && plan.flow.nodes[stage.root()].source().is_some();
        let wanted = self.shuffles.iter().filter(|(shuffle, _)| wants_all || stage.waits_for.contains(shuffle));
        wanted.map(|(shuffle, segments)| (*shuffle, segments.clone())).collect()
    }

    fn finish(&mut self, index: usize, outcome: Result<StageOutput>) {
        let mut output = match outcome {
            Ok(output) => output,
            Err(error) => return self.fail(index, error),
        };
        for (shuffle, segments) in output.shuffles.drain() {
            self.shuffles.entry(shuffle).or_default().extend(segments);
        }
        self.states[index] = State::Finished(Box::new(output));
        let stages = &self.run.plan.stages;
        let left = Vec::from_iter((0..stages.len()).filter(|index| !self.is_done(*index)));
        let is_wanted = |shuffle: &NodeId| left.iter().any(|index| stages[*index].waits_for.contains(shuffle));
        self.shuffles.retain(|shuffle, _| is_wanted(shuffle));
        self.report_finished();
    }

    fn fail(&mut self, index: usize, error: Error) {
        self.states[index] = State::Failed;
        if self.failure.as_ref().is_none_or(|(first, _)| index < *first) {
            self.failure = Some((index, error));
        }
        for state in &self.states[index..] {
            if let State::Running(cancel) = state {
                cancel.cancel();
            }
        }
    }

    /// Adds stages to the report in the plan's order.
    fn report_finished(&mut self) {
        while let index = self.report.stages.len()
            && let Some(state @ State::Finished(_)) = self.states.get_mut(index)
            && let State::Finished(output) = std::mem::replace(state, State::Reported)
        {
            let cells = std::mem::take(&mut self.cells[index]);
            let StageReport { tasks, seconds, bytes_read, shuffled_bytes, .. } = output.report;
            tracing::info!(stage = index + 1, ?cells, tasks, seconds, bytes_read, shuffled_bytes, "stage finished");
            self.report.stages.push(StageReport { cells, ..output.report });
            self.report.tally.merge(output.tally);
            if let Some(summary) = self.report.rejected_summary().filter(|_| self.run.options.strict) {
                let error = Error::run(summary).with_help("without --strict, such lines are counted and left out");
                return self.fail(index, error);
            }
        }
    }
}
