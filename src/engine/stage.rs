//! Running all the tasks of one stage on this machine's threads.

use std::collections::BTreeMap;
use std::ops::Range;
use std::thread::Scope;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::cache::StageCache;
use super::pipeline::{Pipeline, TaskInput, TaskOutput};
use super::queue::{Feed, Job, Queue, TaskId};
use super::resident::ResidentScan;
use super::sinks::{Prepared, Sinks};
use super::threads::Permit;
use super::turns::Turns;
use crate::data::{Batch, Error, Fault, Result, Tally};
use crate::steps::{KeyRange, NodeId, Step};

/// A step calls the next, so a long chain of cells needs a deep stack. Only what is used is ever backed by memory.
const STACK_BYTES: usize = 64 << 20;

/// So few of a task's rejected lines are not worth a look at every other task.
const FEW_REJECTED: usize = 100;

pub(super) type Finished = BTreeMap<TaskId, TaskOutput>;

/// Some tasks of one feed: a partition, or the splits that start in some stretches of a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskRange {
    pub feed: usize,
    pub tasks: Range<usize>,
}

impl TaskRange {
    pub fn whole(feed: usize) -> Self {
        Self { feed, tasks: 0..usize::MAX }
    }
}

pub(super) struct StageRun<'a, 's> {
    pub pipeline: &'a Pipeline<'a>,
    pub cache: Option<&'a StageCache<'a>>,
    /// Stands in for the stage's scan.
    pub resident: Option<&'a ResidentScan>,
    pub threads: usize,
    pub split_bytes: u64,
    /// The tasks to run, if not all. A reduce task's portions are the partitions that its segments hold.
    pub task_ranges: Option<&'a [TaskRange]>,
    /// They get the rows of the stage's outputs in task order.
    pub sinks: &'a Sinks<'s>,
    /// Told of each finished task's input, with all that is finished so far.
    pub on_task: &'a (dyn Fn(&TaskInput, &Mutex<Finished>) + Sync),
}

#[derive(Default)]
struct Shared {
    turns: Turns,
    finished: Mutex<Finished>,
    /// Why the stage stopped before its last task: a failure, or `Ok` once it has enough rows.
    ending: Mutex<Option<Result<()>>>,
}

impl StageRun<'_, '_> {
    /// `permit` is for its first thread. The others wait for theirs.
    pub fn run(&self, permit: Permit) -> Result<Finished> {
        let root = &self.pipeline.flow.nodes[self.pipeline.stage.root()];
        let ranges = self.key_ranges(&root.step);
        let reducers = ranges.as_ref().map_or(root.step.partitions(self.pipeline.partitions), Vec::len);
        let (feeds, most_tasks) = match &root.step {
            Step::Scan { .. } if self.resident.is_some() => (1, usize::MAX),
            Step::Scan { source, .. } => (source.file_count(), usize::MAX),
            _ => (reducers, reducers),
        };
        let feeds = self.task_ranges.map_or(feeds, <[TaskRange]>::len);
        let open = |number: usize| -> Result<Feed> {
            let Step::Scan { source, .. } = &root.step else {
                let keys = ranges.as_ref().map(|ranges| TaskInput::Keys(ranges[number].clone()));
                return Ok(Box::new(std::iter::once(Ok(keys.unwrap_or(TaskInput::Partition(number))))));
            };
            if let Some(resident) = self.resident {
                return Ok(Box::new(resident.tasks(self.threads).map(Ok)));
            }
            if let Some(cache) = self.cache {
                return cache.feed(number, self.split_bytes);
            }
            let TaskRange { feed, tasks } =
                self.task_ranges.map_or(TaskRange::whole(number), |task_ranges| task_ranges[number].clone());
            let splits = source.feed_part(feed, self.split_bytes, tasks)?;
            Ok(Box::new(splits.map(|split| split.map(TaskInput::Split))))
        };
        let queue = Queue::new(feeds, &open, self.in_order());
        let shared = Shared::default();
        let budget = permit.budget;
        let mut first = Some(permit);
        std::thread::scope(|scope| {
            for _ in 0..self.threads.min(most_tasks) {
                let permit = first.take();
                let work = || {
                    let _permit = permit.unwrap_or_else(|| budget.take());
                    self.work(&queue, &shared);
                };
                if let Err(error) = spawn(scope, work) {
                    self.end(&shared, Err(error));
                }
            }
        });
        let ending = shared.ending.into_inner();
        let stopped_early = ending.is_some();
        ending.unwrap_or_else(|| self.pipeline.cancel.check()).map_err(|error| error.in_cell(&root.cell))?;
        let mut finished = shared.finished.into_inner();
        finished.values_mut().for_each(|output| output.tally.stopped_early = stopped_early);
        Ok(finished)
    }

    /// Where sorted rows only go to outputs, which take them in task order, each task can merge a part of them.
    fn key_ranges(&self, root: &Step) -> Option<Vec<KeyRange>> {
        let Step::Sort(sort) = root else { return None };
        let mut later = self.pipeline.stage.steps[1..].iter().map(|step| &self.pipeline.flow.nodes[step.node].step);
        let only_delivers = later.all(|step| step.is_plain_map() || matches!(step, Step::Output { .. }));
        (only_delivers && self.threads > 1 && self.task_ranges.is_none())
            .then(|| sort.ranges(self.pipeline.segments))?
    }

    fn ends(&self) -> impl Iterator<Item = &Step> {
        self.pipeline.stage.ends().map(|end| &self.pipeline.flow.nodes[end].step)
    }

    /// If the stage only takes first rows, how many each of its ends wants.
    fn limits(&self) -> Option<Vec<usize>> {
        self.ends()
            .map(|end| if let Step::Sort(sort) = end { sort.limit.filter(|_| sort.presorted) } else { None })
            .collect()
    }

    fn in_order(&self) -> bool {
        self.limits().is_some() || self.ends().any(|end| matches!(end, Step::Output { .. }))
    }

    fn work(&self, queue: &Queue, shared: &Shared) {
        let _current = self.pipeline.cancel.enter();
        while self.pipeline.cancel.check().is_ok()
            && let Some(job) = queue.next()
        {
            if let Err(error) = self.complete(job, shared) {
                self.end(shared, Err(error));
            }
        }
    }

    /// Stops the other threads. Their own `Cancelled` errors come too late to count.
    fn end(&self, shared: &Shared, ending: Result<()>) {
        shared.ending.lock().get_or_insert(ending);
        self.pipeline.cancel.cancel();
    }

    fn complete(&self, Job { id, ticket, input }: Job, shared: &Shared) -> Result<()> {
        let mut held = Vec::new();
        let mut held_bytes = 0;
        let release = |held: &mut Vec<(NodeId, Prepared)>| {
            shared.turns.wait_for(ticket, self.pipeline.cancel)?;
            held.drain(..).try_for_each(|(output, rows)| self.sinks.write(output, &rows))
        };
        let result = input.and_then(|input| {
            let mut deliver = |output, batch: Batch| {
                let waits = held_bytes < self.pipeline.step_memory && !shared.turns.is_up(ticket);
                let rows = self.sinks.prepare(output, batch, waits);
                held_bytes += rows.memory();
                held.push((output, rows));
                if waits { Ok(()) } else { release(&mut held) }
            };
            let output = match (&input, self.cache) {
                (TaskInput::Cached(output, _), _) => output.as_ref().clone(),
                (_, Some(cache)) => cache.run(id, &input, self.pipeline, &mut deliver)?,
                _ => self.pipeline.run(&input, &mut deliver)?,
            };
            Ok((output, input))
        });
        // A failure waits its turn too, since the tasks before it may be all that is needed.
        if self.in_order() && !result.as_ref().is_err_and(|error| error.fault == Fault::Cancelled) {
            release(&mut held)?;
        }
        let (output, input) = result?;
        let mut finished = shared.finished.lock();
        let has_many_rejected = output.tally.rejected.len() > FEW_REJECTED;
        finished.insert(id, output);
        if has_many_rejected {
            keep_first_rejected(&mut finished);
        }
        let has_enough =
            |(end, limit): (usize, &usize)| finished.values().map(|output| output.rows[end]).sum::<usize>() >= *limit;
        if self.limits().is_some_and(|limits| limits.iter().enumerate().all(has_enough)) {
            finished.values_mut().for_each(|output| output.tally.forget_hits());
            self.end(shared, Ok(()));
            return Ok(());
        }
        drop(finished);
        shared.turns.pass();
        (self.on_task)(&input, &shared.finished);
        Ok(())
    }
}

pub(super) fn spawn<'scope>(scope: &'scope Scope<'scope, '_>, work: impl FnOnce() + Send + 'scope) -> Result<()> {
    let thread = std::thread::Builder::new().name("task".into()).stack_size(STACK_BYTES);
    let failed = |cause| Error::run(format!("cannot start a thread: {cause}")).with_help("use fewer --threads");
    thread.spawn_scoped(scope, work).map(drop).map_err(failed)
}

/// Frees the rejected lines that no report will show, so that they do not grow with the input.
fn keep_first_rejected(finished: &mut Finished) {
    let mut room = Tally::REJECTED_KEPT;
    for rejected in finished.values_mut().map(|output| &mut output.tally.rejected) {
        rejected.truncate(room);
        rejected.shrink_to_fit();
        room -= rejected.len();
    }
}
