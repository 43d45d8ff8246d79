//! Running a stage of a plan on this machine, from the shuffles that it reads to those that it writes.

mod partial;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use self::partial::Partials;
use super::cache::StageCache;
use super::pipeline::{Pipeline, Shuffles, TaskInput, TaskOutput, attributing_errors};
use super::resident::ResidentScan;
use super::sinks::Sinks;
use super::stage::{Finished, StageRun};
use super::tallies::add_tallies;
use super::threads::Permit;
use super::{Control, Options, StageReport, TaskRange};
use crate::data::{Batch, Result, Tally};
use crate::logs::Split;
use crate::plan::{Plan, Stage};
use crate::steps::{Cancel, Downstream, Node, NodeId, Segment, ShuffleStore, Step, Task, Transform};

/// A reduce stage is taken to cost this share of reading the sources, for progress.
const REDUCE_SHARE: u64 = 20;

/// `None` if a pipe is read.
pub(super) fn source_bytes(plan: &Plan) -> Option<u64> {
    plan.flow.nodes.iter().filter_map(Node::source).map(|source| source.stored_bytes()).sum()
}

pub(super) struct StageOutput {
    pub report: StageReport,
    pub tally: Tally,
    /// What it adds to each, unless it ran on a cluster.
    pub shuffles: Shuffles,
}

pub(super) fn total_tasks(
    plan: &Plan,
    index: usize,
    finished: Finished,
    mut tally: Tally,
    shuffled_bytes: u64,
) -> StageOutput {
    let tasks = finished.len();
    let source = plan.flow.nodes[plan.stages[index].root()].source();
    source.iter().flat_map(|source| &source.warnings).for_each(|warning| tally.warn(warning));
    add_tallies(&mut tally, source.as_deref(), finished.into_iter().map(|((file, _), output)| (file, output.tally)));
    tally.count_each_row_once();
    let report = StageReport { tasks, shuffled_bytes, bytes_read: tally.counts.bytes_read, ..StageReport::default() };
    StageOutput { report, tally, shuffles: Shuffles::new() }
}

pub(super) struct PlanRun<'a, 's> {
    pub plan: &'a Plan,
    pub options: &'a Options,
    pub control: &'a Control,
    pub store: &'a ShuffleStore,
    /// In a cluster's worker, its share of the stage.
    pub task_ranges: Option<&'a [TaskRange]>,
    /// What stands in for one of the plan's scans.
    pub resident: Option<&'a ResidentScan>,
    sinks: &'a Sinks<'s>,
    /// The progress that one reduce stage stands for.
    reduce_work: u64,
}

impl<'a, 's> PlanRun<'a, 's> {
    pub fn new(
        plan: &'a Plan,
        options: &'a Options,
        control: &'a Control,
        store: &'a ShuffleStore,
        sinks: &'a Sinks<'s>,
    ) -> Self {
        let reduces = plan.stages.len() - plan.flow.nodes.iter().filter_map(Node::source).count();
        let source_bytes = source_bytes(plan).unwrap_or(0);
        let reduce_work = source_bytes / REDUCE_SHARE;
        control.set_progress(0, source_bytes + reduce_work * reduces as u64);
        Self { plan, options, control, store, task_ranges: None, resident: None, sinks, reduce_work }
    }

    pub fn stage(&self, index: usize, shuffles: &Shuffles, cancel: &Cancel, permit: Permit) -> Result<StageOutput> {
        let started = Instant::now();
        let stage = &self.plan.stages[index];
        let mut tally = Tally::default();
        let finished = self.tasks(index, shuffles, cancel, permit, &mut tally)?;
        let mut written = Shuffles::new();
        add_segments(&mut written, self.plan, stage, &finished);
        if !stage.waits_for.is_empty() {
            self.control.advance(self.reduce_work);
        }
        let shuffled_bytes = finished.values().map(TaskOutput::shuffled_bytes).sum();
        let mut output = total_tasks(self.plan, index, finished, tally, shuffled_bytes);
        output.report.seconds = started.elapsed().as_secs_f64();
        Ok(StageOutput { shuffles: written, ..output })
    }

    pub fn tasks(
        &self,
        index: usize,
        shuffles: &Shuffles,
        cancel: &Cancel,
        permit: Permit,
        tally: &mut Tally,
    ) -> Result<Finished> {
        let flow = &self.plan.flow;
        let stage = &self.plan.stages[index];
        let resident = self.resident.filter(|resident| resident.node == stage.root());
        tally.merge(resident.map(|resident| resident.tally.clone()).unwrap_or_default());
        let holds_rows = |step: &&Step| match step {
            // Over clusters, such a step holds little more than one user's groups, which the table's size bounds.
            Step::Transform(transform) => resident.is_none() || !transform.keeps_order(),
            step => step.is_shuffle() || matches!(step, Step::Output { .. }),
        };
        let holding_steps = stage.steps.iter().map(|step| &flow.nodes[step.node].step).filter(holds_rows).count();
        let mut pipeline = Pipeline {
            flow,
            stage,
            segments: segments_of(shuffles, stage.root()),
            lookups: HashMap::new(),
            last_groups: stage.steps.iter().map(|_| Default::default()).collect(),
            partitions: self.options.partitions,
            step_memory: self.options.step_memory(holding_steps),
            store: self.store,
            cancel: &cancel.child(),
        };
        pipeline.lookups = self.build_lookups(stage, shuffles, pipeline.task(tally))?;
        let partials = Partials::of(self, index, shuffles).filter(|_| resident.is_none());
        let on_task = |input: &TaskInput, finished: &Mutex<Finished>| {
            if let TaskInput::Split(Split { stored_bytes, .. })
            | TaskInput::Cached(_, stored_bytes)
            | TaskInput::Columns(_, stored_bytes) = input
            {
                self.control.advance(*stored_bytes);
                partials.iter().for_each(|partials| partials.offer(finished));
            }
        };
        let is_cached = self.options.cache && self.task_ranges.is_none() && resident.is_none();
        let cache = is_cached.then(|| StageCache::of(&pipeline, shuffles)).flatten();
        let Options { threads, split_bytes, .. } = *self.options;
        StageRun {
            pipeline: &pipeline,
            cache: cache.as_ref(),
            resident,
            threads,
            split_bytes,
            task_ranges: self.task_ranges,
            sinks: self.sinks,
            on_task: &on_task,
        }
        .run(permit)
    }

    fn build_lookups(
        &self,
        stage: &Stage,
        shuffles: &Shuffles,
        task: Task,
    ) -> Result<HashMap<NodeId, Arc<dyn Transform>>> {
        let mut built = HashMap::new();
        let mut side = Collected { batches: Vec::new(), task };
        for (id, node) in stage.steps.iter().map(|step| (step.node, &self.plan.flow.nodes[step.node])) {
            let Step::Lookup(lookup) = &node.step else { continue };
            let Step::Sort(gather) = &self.plan.flow.nodes[node.inputs[1]].step else {
                unreachable!("a lookup's side is gathered by a sort")
            };
            let segments = segments_of(shuffles, node.inputs[1]);
            let transform = attributing_errors(node, || {
                if let Some(transform) = lookup.build_from_size(segments.iter().map(|segment| segment.size()).sum()) {
                    return Ok(transform);
                }
                for partition in 0..gather.partitions(self.options.partitions) {
                    gather.reduce(segments, partition, &mut side)?;
                }
                lookup.build(std::mem::take(&mut side.batches), &mut side.task)
            })?;
            built.insert(id, transform);
        }
        Ok(built)
    }
}

fn segments_of(shuffles: &Shuffles, shuffle: NodeId) -> &[Arc<Segment>] {
    shuffles.get(&shuffle).map_or(&[], Vec::as_slice)
}

/// Adds what a stage's finished tasks wrote to its shuffles, in task order.
fn add_segments(shuffles: &mut Shuffles, plan: &Plan, stage: &Stage, finished: &Finished) {
    for (index, shuffle) in stage.ends().filter(|end| plan.flow.nodes[*end].step.is_shuffle()).enumerate() {
        shuffles
            .entry(shuffle)
            .or_default()
            .extend(finished.values().flat_map(|output| &output.segments[index]).cloned());
    }
}

struct Collected<'a> {
    batches: Vec<Batch>,
    task: Task<'a>,
}

impl<'a> Downstream<'a> for Collected<'a> {
    fn emit(&mut self, batch: Batch) -> Result<()> {
        self.batches.push(batch);
        Ok(())
    }

    fn task(&mut self) -> &mut Task<'a> {
        &mut self.task
    }
}
