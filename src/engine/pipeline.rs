//! One task: a pure function from a stage and its input to partitioned output.

use std::borrow::Cow;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use crate::data::{Batch, Error, Name, Result, Tally};
use crate::logs::Split;
use crate::plan::{Stage, StageStep};
use crate::steps::{
    Cancel, Combiner, Downstream, Flow, KeyRange, Node, NodeId, Segment, ShuffleStore, Sorter, Step, Task, Transform,
    Worker,
};

pub(super) enum TaskInput {
    Split(Split),
    /// What a split gave on an earlier run, and the stored bytes that it stands for.
    Cached(Box<TaskOutput>, u64),
    /// Columns from the cache or from memory, and the stored bytes that they stand for.
    Columns(Box<dyn Supply + Send>, u64),
    /// Of the shuffle at the stage's root; 0 for a root that has no input.
    Partition(usize),
    /// Of the sort at the stage's root.
    Keys(KeyRange),
}

#[derive(Clone, Default)]
pub(super) struct TaskOutput {
    /// For each shuffle that the stage ends in, in the order of its steps.
    pub segments: Vec<Vec<Arc<Segment>>>,
    /// For each of those, the rows that it was given, if it is a sort.
    pub rows: Vec<usize>,
    pub tally: Tally,
}

impl TaskOutput {
    pub fn shuffled_bytes(&self) -> u64 {
        self.segments.iter().flatten().map(|segment| segment.size() as u64).sum()
    }
}

/// Stands in for a stage's scan, and may bring columns that later steps would compute.
pub(super) trait Supply {
    fn read(&self, tally: &mut Tally, emit: Emit) -> Result<()>;

    /// Whether its batches may have a column that is computed later. If they do, it is not computed again.
    fn supplies(&self, column: &Name) -> bool;

    /// Whether a column is not to be computed even if it is absent, since what is made from it is there.
    fn skips(&self, column: &Name) -> bool;

    /// What was noticed when each of its columns was computed.
    fn warnings(&self) -> &[(Name, Tally)] {
        &[]
    }
}

pub(super) type Emit<'a> = &'a mut dyn FnMut(Batch, &mut Tally) -> Result<()>;

/// Takes the batches that reach an `Output` node.
pub(super) type Deliver<'a> = &'a mut dyn FnMut(NodeId, Batch) -> Result<()>;

/// What all the tasks of a stage share.
pub(super) struct Pipeline<'a> {
    pub flow: &'a Flow,
    pub stage: &'a Stage,
    /// The complete shuffle at its root, if there is one.
    pub segments: &'a [Arc<Segment>],
    /// Each of its lookups, built.
    pub lookups: HashMap<NodeId, Arc<dyn Transform>>,
    /// For each step that combines, how many groups its last task ended with.
    pub last_groups: Vec<AtomicUsize>,
    pub partitions: usize,
    pub step_memory: usize,
    pub store: &'a ShuffleStore,
    pub cancel: &'a Cancel,
}

impl Pipeline<'_> {
    pub fn run(&self, input: &TaskInput, deliver: Deliver) -> Result<TaskOutput> {
        match input {
            TaskInput::Columns(columns, _) => self.run_supplied(&**columns, deliver),
            _ => self.run_steps(None, self.file_of(input), deliver, |out| self.read(input, out)),
        }
    }

    pub fn run_supplied(&self, supply: &dyn Supply, deliver: Deliver) -> Result<TaskOutput> {
        self.run_steps(Some(supply), None, deliver, |Rest { from, later, task, deliver, .. }| {
            supply.warnings().iter().for_each(|(_, warnings)| task.tally.merge(warnings.clone()));
            supply.read(task.tally, &mut |batch, tally| {
                Rest { from, first: 1, later, task: &mut self.task(tally), deliver }.emit(batch)
            })
        })
    }

    fn run_steps(
        &self,
        supply: Option<&dyn Supply>,
        file: Option<&str>,
        deliver: Deliver,
        read: impl FnOnce(Rest) -> Result<()>,
    ) -> Result<TaskOutput> {
        let plans = self.steps_with(supply);
        let steps = plans.iter().zip(self.stage.cell_starts(self.flow)).enumerate();
        let mut running = Vec::from_iter(steps.map(|(index, (step, cell))| self.start(index, step, cell, supply)));
        let mut output = TaskOutput::default();
        let mut task = Task { file, ..self.task(&mut output.tally) };
        let out = Rest { from: &plans[0], first: 1, later: &mut running[1..], task: &mut task, deliver };
        attributing_errors(&self.flow.nodes[self.stage.root()], || read(out))?;
        for index in 0..running.len() {
            let (step, later) = running[index..].split_first_mut().expect("the index is in range");
            task.tally.cell = step.cell;
            let mut out = Rest { from: step.plan, first: index + 1, later, task: &mut task, deliver };
            attributing_errors(step.node, || {
                let (segments, rows) = match &mut step.state {
                    State::Worker(worker) => return worker.finish(&mut out),
                    State::Combiner(combiner) => (combiner.finish(out.task)?, 0),
                    State::Sorter(sorter) => (sorter.finish(out.task)?, sorter.rows()),
                    State::Rows(rows) => {
                        if let Step::Mark(wire) = &step.node.step {
                            out.task.tally.cell_rows.insert(wire.clone(), *rows);
                        }
                        return Ok(());
                    }
                };
                output.segments.push(segments);
                output.rows.push(rows);
                Ok(())
            })?;
        }
        output.tally.cell = 0;
        Ok(output)
    }

    fn file_of(&self, input: &TaskInput) -> Option<&str> {
        match (&self.flow.nodes[self.stage.root()].step, input) {
            (Step::Scan { source, .. }, TaskInput::Split(split)) => Some(source.file_name(split.file)),
            _ => None,
        }
    }

    pub fn task<'t>(&'t self, tally: &'t mut Tally) -> Task<'t> {
        Task { tally, memory: self.step_memory, store: self.store, cancel: self.cancel, file: None }
    }

    /// The stage's steps, which keep each supplied column until it is needed.
    fn steps_with(&self, supply: Option<&dyn Supply>) -> Cow<'_, [StageStep]> {
        let Some(supply) = supply else { return Cow::Borrowed(&self.stage.steps) };
        let mut steps = self.stage.steps.clone();
        for index in (0..steps.len()).rev() {
            for next in steps[index].next.clone() {
                let step = &self.flow.nodes[steps[next].node].step;
                if step.takes_supplied_columns() {
                    let read = step.computed().iter().flat_map(|(_, value)| value.columns());
                    let later = steps[next].keep.iter().cloned().chain(read).filter(|name| supply.supplies(name));
                    let later: Vec<Name> = later.collect();
                    steps[index].keep.extend(later);
                }
            }
        }
        Cow::Owned(steps)
    }

    fn start<'s>(
        &'s self,
        index: usize,
        plan: &'s StageStep,
        cell: usize,
        supply: Option<&'s dyn Supply>,
    ) -> Running<'s> {
        let node = &self.flow.nodes[plan.node];
        let state = match &node.step {
            Step::Transform(transform) => State::Worker(transform.start()),
            Step::Lookup(_) => State::Worker(self.lookups[&plan.node].start()),
            Step::Combine(combine) if index > 0 => {
                State::Combiner(Box::new(Combiner::new(combine, self.partitions, &self.last_groups[index])))
            }
            Step::Sort(sort) if index > 0 => State::Sorter(Box::new(Sorter::new(sort, self.partitions))),
            _ => State::Rows(0),
        };
        Running { plan, node, cell, state, supply }
    }

    /// Pushes the root's rows through the steps after it.
    fn read(&self, input: &TaskInput, mut out: Rest) -> Result<()> {
        match (&self.flow.nodes[out.from.node].step, input) {
            (Step::Scan { source, fields }, TaskInput::Split(split)) => {
                let Rest { from, later, task, deliver, .. } = out;
                let names: Vec<String> = fields.iter().map(|field| field.name.clone()).collect();
                source.scan(split, &names, task.tally, &mut |rows, columns, tally| {
                    let batch = Batch::from_columns(rows, fields.iter().map(|field| field.column.clone()).zip(columns));
                    Rest { from, first: 1, later, task: &mut self.task(tally), deliver }.emit(batch)
                })
            }
            (step, TaskInput::Partition(partition)) => match step {
                Step::Combine(combine) => combine.reduce(self.segments, *partition, &mut out),
                Step::Sort(sort) => sort.reduce(self.segments, *partition, &mut out),
                _ => Ok(()),
            },
            (Step::Sort(sort), TaskInput::Keys(range)) => sort.reduce_range(self.segments, range, &mut out),
            _ => unreachable!("only a scan is given splits, and only a sort keys"),
        }
    }
}

struct Running<'a> {
    plan: &'a StageStep,
    node: &'a Node,
    /// Where its cell starts in its branch of the stage.
    cell: usize,
    state: State<'a>,
    supply: Option<&'a dyn Supply>,
}

enum State<'a> {
    Worker(Box<dyn Worker + 'a>),
    Combiner(Box<Combiner<'a>>),
    Sorter(Box<Sorter<'a>>),
    /// A step that holds nothing, and how many rows it was given.
    Rows(u64),
}

impl Running<'_> {
    fn push(&mut self, batch: Cow<Batch>, out: &mut Rest) -> Result<()> {
        match &mut self.state {
            State::Worker(worker) => return worker.push(batch.into_owned(), out),
            State::Combiner(combiner) => return combiner.push(&batch, out.task),
            State::Sorter(sorter) => return sorter.push(batch.into_owned(), out.task),
            State::Rows(rows) => *rows += batch.rows() as u64,
        }
        match &self.node.step {
            Step::Compute(columns) => {
                let mut batch = batch.into_owned();
                for (field, value) in columns {
                    if self
                        .supply
                        .is_some_and(|supply| supply.skips(&field.column) || batch.get(&field.column).is_some())
                    {
                        continue;
                    }
                    let column = value.evaluate(&batch, out.task.tally)?;
                    batch = batch.with(field.column.clone(), column);
                }
                out.emit(batch)
            }
            Step::Filter(condition) => {
                let keep = condition.evaluate(&batch, out.task.tally)?;
                let kept = batch.columns().iter().filter(|(name, _)| self.plan.keep.contains(name)).cloned();
                out.emit(Batch::from_columns(batch.rows(), kept).filter(keep.bools()))
            }
            Step::Output { .. } => (out.deliver)(self.plan.node, batch.into_owned()),
            _ => out.emit(batch.into_owned()),
        }
    }
}

/// The steps after `from`, of which the first is number `first` in the stage.
struct Rest<'r, 's, 't> {
    from: &'s StageStep,
    first: usize,
    later: &'r mut [Running<'s>],
    task: &'r mut Task<'t>,
    deliver: Deliver<'r>,
}

impl<'t> Downstream<'t> for Rest<'_, '_, 't> {
    fn emit(&mut self, mut batch: Batch) -> Result<()> {
        self.task.cancel.check()?;
        if batch.rows() == 0 {
            return Ok(());
        }
        batch.retain(|name| self.from.keep.contains(name));
        for (index, next) in self.from.next.iter().enumerate() {
            let (step, later) =
                self.later[next - self.first..].split_first_mut().expect("a step feeds only later ones");
            let is_last = index + 1 == self.from.next.len();
            let batch = if is_last { Cow::Owned(std::mem::take(&mut batch)) } else { Cow::Borrowed(&batch) };
            let own_cell = std::mem::replace(&mut self.task.tally.cell, step.cell);
            let mut out = Rest { from: step.plan, first: next + 1, later, task: self.task, deliver: self.deliver };
            attributing_errors(step.node, || step.push(batch, &mut out))?;
            self.task.tally.cell = own_cell;
        }
        Ok(())
    }

    fn task(&mut self) -> &mut Task<'t> {
        self.task
    }
}

/// Puts a failure on the cell whose step it happened in.
pub(super) fn attributing_errors<T>(node: &Node, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catching_panics(work).map_err(|error| error.in_cell(&node.cell))
}

pub(super) fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause =
            panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
        Err(Error::run(format!("an internal error stopped the run: {}", cause.unwrap_or("no cause was given"))))
    })
}

pub(super) type Shuffles = HashMap<NodeId, Vec<Arc<Segment>>>;
