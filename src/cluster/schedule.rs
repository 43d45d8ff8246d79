//! A plan as Spark's stages and tasks, which is all that the driver script knows of it.

use std::ops::Range;

use serde::Serialize;

use crate::data::{Error, Result};
use crate::engine::{Options, PARTITIONS_PER_BUCKET, Share, TaskRange, runs_on_driver};
use crate::logs::Source;
use crate::plan::{Plan, Stage};
use crate::steps::{NodeId, Step};

/// One of Spark's tasks reads about this many splits, so that starting it is a small part of its cost.
const SPLITS_PER_TASK: u64 = 16;
/// There is a reduce task for this many map tasks.
const MAP_TASKS_PER_BUCKET: usize = 4;
const MOST_BUCKETS: usize = 1024;

#[derive(Default, Serialize)]
pub struct Schedule {
    /// Each comes after those that feed it.
    stages: Vec<SparkStage>,
    /// The one task that writes every file, once all else has succeeded.
    writer: Option<SparkStage>,
    /// The shuffles that the stages on the driver read.
    returned: Vec<NodeId>,
    strict: bool,
    /// What each task runs.
    #[serde(skip)]
    pub shares: Vec<Share>,
    /// How many partitions a shuffle by key has.
    #[serde(skip)]
    pub partitions: usize,
}

#[derive(Default, Serialize)]
struct SparkStage {
    shares: Range<usize>,
    /// The shuffles of which each task gets one bucket.
    reads: Vec<NodeId>,
    /// The shuffles that each task gets whole.
    sides: Vec<NodeId>,
    feeds: Vec<NodeId>,
    /// Whether Spark must keep its output, so as not to run it once for each reader.
    is_read_again: bool,
}

impl Schedule {
    /// In a plan for a cluster, a stage that ends in an output has one task and no other end.
    pub fn new(plan: &Plan, options: &Options) -> Result<Self> {
        let step = |node: NodeId| &plan.flow.nodes[node].step;
        let scan = |stage: &Stage| match step(stage.root()) {
            Step::Scan { source, .. } => scan_tasks(source, options.split_bytes).map(Some),
            _ => Ok(None),
        };
        let scans = plan.stages.iter().map(scan).collect::<Result<Vec<_>>>()?;
        let map_tasks: usize = scans.iter().flatten().map(Vec::len).sum();
        let partitions = (map_tasks / MAP_TASKS_PER_BUCKET).clamp(2, MOST_BUCKETS) * PARTITIONS_PER_BUCKET;
        let mut schedule = Self { strict: options.strict, partitions, ..Self::default() };
        let mut writing = Vec::new();
        for (index, (stage, scan)) in plan.stages.iter().zip(scans).enumerate() {
            let root = stage.root();
            if runs_on_driver(plan, stage) {
                schedule.returned.push(root);
            } else if stage.ends().any(|end| matches!(step(end), Step::Output { .. })) {
                writing.push(index);
            } else {
                let tasks = scan.unwrap_or_else(|| reduce_tasks(step(root).partitions(partitions)));
                let stage = SparkStage {
                    shares: schedule.add_shares(&[index], tasks),
                    reads: Vec::from_iter(step(root).is_shuffle().then_some(root)),
                    sides: stage.waits_for.iter().copied().filter(|shuffle| *shuffle != root).collect(),
                    feeds: stage.ends().filter(|end| step(*end).is_shuffle()).collect(),
                    is_read_again: false,
                };
                schedule.stages.push(stage);
            }
        }
        schedule.writer = (!writing.is_empty()).then(|| SparkStage {
            shares: schedule.add_shares(&writing, reduce_tasks(1)),
            reads: writing.iter().map(|index| plan.stages[*index].root()).collect(),
            ..SparkStage::default()
        });
        schedule.mark_stages_read_again();
        Ok(schedule)
    }

    fn add_shares(&mut self, stages: &[usize], tasks: Vec<Vec<TaskRange>>) -> Range<usize> {
        let first = self.shares.len();
        self.shares.extend(tasks.into_iter().map(|task_ranges| Share { stages: stages.into(), task_ranges }));
        first..self.shares.len()
    }

    fn mark_stages_read_again(&mut self) {
        let mut readers = vec![self.returned.clone()];
        for stage in self.stages.iter().chain(&self.writer) {
            readers.extend(stage.sides.iter().map(|side| vec![*side]).chain([stage.reads.clone()]));
        }
        for stage in &mut self.stages {
            let is_fed = |shuffles: &&Vec<NodeId>| shuffles.iter().any(|shuffle| stage.feeds.contains(shuffle));
            stage.is_read_again = readers.iter().filter(is_fed).count() > 1;
        }
    }
}

fn reduce_tasks(partitions: usize) -> Vec<Vec<TaskRange>> {
    Vec::from_iter((0..partitions).map(TaskRange::whole)).chunks(PARTITIONS_PER_BUCKET).map(Vec::from).collect()
}

/// A large plain file is shared among tasks. Others must be read from their start, and small ones go together.
fn scan_tasks(source: &Source, split_bytes: u64) -> Result<Vec<Vec<TaskRange>>> {
    if source.stored_bytes().is_none() {
        let error = Error::usage("Spark's workers cannot read standard input, a pipe or a Cassandra table");
        return Err(error.with_help("save it to a path that they share"));
    }
    let task_bytes = SPLITS_PER_TASK * split_bytes;
    let mut tasks = vec![Vec::new()];
    let mut filled = 0;
    for file in 0..source.file_count() {
        let (bytes, is_seekable) = source.extent(file);
        let pieces = if is_seekable { bytes.div_ceil(task_bytes).max(1) } else { 1 };
        let first_split = |piece: u64| (bytes.div_ceil(split_bytes) * piece / pieces) as usize;
        for piece in 0..pieces {
            if filled > task_bytes / 8 {
                tasks.push(Vec::new());
                filled = 0;
            }
            let end = if piece + 1 == pieces { usize::MAX } else { first_split(piece + 1) };
            let last = tasks.len() - 1;
            tasks[last].push(TaskRange { feed: file, tasks: first_split(piece)..end });
            filled += bytes / pieces;
        }
    }
    Ok(tasks)
}
