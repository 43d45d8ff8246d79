//! Running a plan a share at a time, in several processes. Whoever moves the blocks between them is the cluster.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::block::{self, Place, ShuffleBlock};
use super::pipeline::Shuffles;
use super::pipeline::TaskOutput;
use super::queue::TaskId;
use super::run::PlanRun;
use super::sinks;
use super::stage::{Finished, TaskRange};
use super::threads::ThreadBudget;
use super::{Control, Engine, Options};
use crate::data::{Result, Tally};
use crate::plan::{Plan, Stage};
use crate::steps::{NodeId, Segment, ShuffleStore, Step};

/// Somewhere else to run plans.
pub trait Cluster: Send + Sync {
    /// Runs every stage but those that run on the driver, and brings back what they read.
    fn run(&self, engine: &Engine, plan: &Plan, control: &Control) -> Result<Gathered>;
}

/// Whether a stage ends in a sink that only the process which made the plan can hold: a view, or a store.
pub fn runs_on_driver(plan: &Plan, stage: &Stage) -> bool {
    stage.ends().any(|end| match &plan.flow.nodes[end].step {
        Step::Output { destination, .. } => destination.as_ref().is_none_or(|destination| destination.keeps_ledger()),
        _ => false,
    })
}

/// What one process runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Share {
    /// More than one only if they all write, since no sink may commit until every sink has finished.
    pub stages: Vec<usize>,
    pub task_ranges: Vec<TaskRange>,
}

/// What the tasks of one share noticed.
#[derive(Default, Serialize, Deserialize)]
pub struct TaskResults {
    /// For each task: its stage and place there, its tally, and the bytes that it shuffled.
    tasks: Vec<(usize, TaskId, Tally, u64)>,
}

impl TaskResults {
    pub fn has_rejected(&self) -> bool {
        self.tasks.iter().any(|(_, _, tally, _)| tally.counts.rejected > 0)
    }

    pub fn count_retries(&mut self, retries: u64) {
        self.tasks.iter_mut().take(1).for_each(|(_, _, tally, _)| tally.counts.retries += retries);
    }
}

/// What one process was sent by the others.
pub struct Gathered {
    store: ShuffleStore,
    segments: BTreeMap<(NodeId, Place), Arc<Segment>>,
    /// For each stage that ran elsewhere, its tasks and the bytes that they shuffled.
    stages: HashMap<usize, (Finished, u64)>,
}

impl Gathered {
    pub fn new(options: &Options) -> Self {
        Self { store: ShuffleStore::new(options.shuffle_memory()), segments: BTreeMap::new(), stages: HashMap::new() }
    }

    pub fn add_block(&mut self, block: &ShuffleBlock) -> Result<()> {
        for (place, bytes, ends) in block.pieces() {
            let segment = self.store.keep(bytes.into(), ends.into(), &mut Tally::default())?;
            self.segments.insert((block.shuffle, place), Arc::new(segment));
        }
        Ok(())
    }

    pub fn add_results(&mut self, results: TaskResults) {
        for (stage, id, tally, shuffled_bytes) in results.tasks {
            let (finished, total) = self.stages.entry(stage).or_default();
            finished.insert(id, TaskOutput { tally, ..TaskOutput::default() });
            *total += shuffled_bytes;
        }
    }

    pub(super) fn take_shuffles(&mut self) -> Shuffles {
        let mut shuffles = Shuffles::new();
        for ((shuffle, _), segment) in std::mem::take(&mut self.segments) {
            shuffles.entry(shuffle).or_default().push(segment);
        }
        shuffles
    }

    /// A stage's tasks, and the bytes that they shuffled.
    pub(super) fn take_stage(&mut self, index: usize) -> (Finished, u64) {
        self.stages.remove(&index).unwrap_or_default()
    }

    /// Runs a share, commits what it writes, and sends what it shuffles.
    pub fn run_share(
        mut self,
        plan: &Plan,
        share: &Share,
        options: &Options,
        control: &Control,
        send: &mut dyn FnMut(ShuffleBlock) -> Result<()>,
    ) -> Result<TaskResults> {
        let shuffles = self.take_shuffles();
        let mut results = TaskResults::default();
        let in_stage = |((task_range, number), output): (TaskId, TaskOutput)| {
            let TaskRange { feed, tasks } = &share.task_ranges[task_range];
            ((*feed, tasks.start + number), output)
        };
        let ends = share.stages.iter().flat_map(|index| plan.stages[*index].ends());
        sinks::filling(plan, ends, Vec::new(), control, |sinks| {
            let mut run = PlanRun::new(plan, options, control, &self.store, sinks);
            let threads = ThreadBudget::new(options.threads);
            run.task_ranges = Some(&share.task_ranges);
            for &index in &share.stages {
                let finished = run.tasks(index, &shuffles, &control.cancel, threads.take(), &mut Tally::default())?;
                let finished: Finished = finished.into_iter().map(in_stage).collect();
                block::pack(plan, index, &finished, send)?;
                let takes_first =
                    |end: NodeId| matches!(&plan.flow.nodes[end].step, Step::Sort(sort) if sort.presorted);
                let may_follow_gap = share.task_ranges[0].tasks.start > 0 && plan.stages[index].ends().all(takes_first);
                for (id, mut output) in finished {
                    // An earlier share of the file may have stopped short, and then no line here has a known number.
                    output.tally.rejected.retain(|_| !may_follow_gap);
                    let shuffled_bytes = output.shuffled_bytes();
                    results.tasks.push((index, id, output.tally, shuffled_bytes));
                }
            }
            Ok(())
        })?;
        Ok(results)
    }
}
