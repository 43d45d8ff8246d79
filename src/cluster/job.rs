//! A plan as Spark's tasks: what every worker is told, and what the driver script is.

use serde::{Deserialize, Serialize};

use crate::data::{Error, Result};
use crate::engine::{Engine, Options, Portion};
use crate::logs::{Snapshot, Source};
use crate::plan::{Origin, Plan, Rules, Stage};
use crate::steps::{NodeId, Step};

/// One of Spark's tasks reads about this many splits, so that starting it is a small part of its cost.
const SPLITS_PER_TASK: u64 = 16;
/// There is a reduce task for this many map tasks, and each has this many partitions.
const MAP_TASKS_PER_BUCKET: usize = 4;
pub const PARTITIONS_PER_BUCKET: usize = 16;
const MOST_BUCKETS: usize = 4096;
/// A task is no part of the executor's heap, so it must keep to what an executor has beside that.
const MOST_TASK_MEMORY: usize = 512 << 20;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub origin: Origin,
    /// The options that the plan was made under, and its size, which shows if a worker made another.
    pub planned_with: (Options, usize),
    /// As each task has them.
    pub options: Options,
    /// What was learnt about the files, so that no worker samples them again or comes to another view.
    pub catalog: Snapshot,
    /// For each stage, the portions of each of its tasks.
    pub tasks: Vec<Vec<Vec<Portion>>>,
}

impl Job {
    pub fn new(engine: &Engine, plan: &Plan) -> Result<Self> {
        let split_bytes = engine.options.split_bytes;
        let scan = |stage: &Stage| match &plan.flow.nodes[stage.root()].step {
            Step::Scan { source, .. } => scan_tasks(source, split_bytes).map(Some),
            _ => Ok(None),
        };
        let scans = plan.stages.iter().map(scan).collect::<Result<Vec<_>>>()?;
        let map_tasks: usize = scans.iter().flatten().map(Vec::len).sum();
        let buckets = (map_tasks / MAP_TASKS_PER_BUCKET).clamp(2, MOST_BUCKETS);
        let options = Options {
            threads: 1,
            memory: engine.options.memory.min(MOST_TASK_MEMORY),
            partitions: buckets * PARTITIONS_PER_BUCKET,
            cache: false,
            ..engine.options.clone()
        };
        let reduce = |stage: &Stage| {
            let partitions: Vec<Portion> =
                (0..plan.flow.nodes[stage.root()].step.partitions(options.partitions)).map(Portion::whole).collect();
            partitions.chunks(PARTITIONS_PER_BUCKET).map(Vec::from).collect()
        };
        let tasks = plan.stages.iter().zip(scans).map(|(stage, scan)| scan.unwrap_or_else(|| reduce(stage))).collect();
        let mut origin = plan.origin.clone();
        origin.graph.folder =
            std::path::absolute(origin.graph.folder.join(".")).map_err(|cause| Error::file("find", ".", cause))?;
        let rules = Rules { isolate_outputs: true, ..engine.options.rules };
        let planned_with = (Options { rules, ..engine.options.clone() }, plan.flow.nodes.len());
        Ok(Self { origin, planned_with, options, catalog: engine.catalog.snapshot()?, tasks })
    }
}

/// A large plain file is shared among tasks. Others must be read from their start, and small ones go together.
fn scan_tasks(source: &Source, split_bytes: u64) -> Result<Vec<Vec<Portion>>> {
    if source.stored_bytes().is_none() {
        return Err(
            Error::usage("Spark's workers cannot read standard input").with_help("save it to a path that they share")
        );
    }
    let task_bytes = SPLITS_PER_TASK * split_bytes;
    let (mut tasks, mut filled) = (vec![Vec::new()], 0);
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
            tasks[last].push(Portion { feed: file, tasks: first_split(piece)..end });
            filled += bytes / pieces;
        }
    }
    Ok(tasks)
}

/// The stages that Spark runs, and the shuffles that come back from it.
#[derive(Serialize)]
pub struct Schedule {
    pub stages: Vec<ScheduledStage>,
    views: Vec<NodeId>,
    strict: bool,
}

#[derive(Serialize)]
pub struct ScheduledStage {
    pub number: usize,
    pub tasks: usize,
    /// The shuffle at its root.
    reads: Option<NodeId>,
    /// The shuffles that each of its tasks gets whole.
    sides: Vec<NodeId>,
    /// The shuffles that it ends in. With none, it writes to a destination.
    feeds: Vec<NodeId>,
}

impl Schedule {
    /// In a plan for a cluster each output is a stage of its own, so a view's stage can stay here.
    pub fn new(plan: &Plan, job: &Job) -> Self {
        let step = |node: NodeId| &plan.flow.nodes[node].step;
        let mut schedule = Self { stages: Vec::new(), views: Vec::new(), strict: job.options.strict };
        for (number, stage) in plan.stages.iter().enumerate() {
            if stage.ends().any(|end| matches!(step(end), Step::Output { destination: None, .. })) {
                schedule.views.push(stage.root());
                continue;
            }
            schedule.stages.push(ScheduledStage {
                number,
                tasks: job.tasks[number].len(),
                reads: Some(stage.root()).filter(|root| step(*root).is_shuffle()),
                sides: stage.waits_for.iter().copied().filter(|shuffle| *shuffle != stage.root()).collect(),
                feeds: stage.ends().filter(|end| step(*end).is_shuffle()).collect(),
            });
        }
        schedule
    }
}
