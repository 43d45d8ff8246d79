//! Running a plan: its stages in turn, the shuffles between them, and its sinks.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::partial::Partials;
use super::pipeline::{Pipeline, TaskInput, blaming};
use super::stage::{Finished, StageRun};
use super::{Control, Options, Report, StageReport};
use crate::data::{Batch, Error, Result, Tally};
use crate::plan::{Plan, Stage};
use crate::steps::{Downstream, NodeId, Segment, ShuffleStore, Step, Task, Transform};
use crate::store::Sink;

pub(super) type Shuffles = HashMap<NodeId, Vec<Arc<Segment>>>;

/// A reduce stage is taken to cost this share of reading the sources, for progress.
const REDUCE_SHARE: u64 = 20;

pub(super) fn to_completion(
    plan: &Plan,
    views: Vec<&mut dyn Sink>,
    options: &Options,
    control: &Control,
) -> Result<Report> {
    let (started, mut report) = (Instant::now(), Report::default());
    let node = |output: &NodeId| &plan.flow.nodes[*output];
    let mut opened = Vec::new();
    for output in &plan.outputs {
        if let Step::Output { destination: Some(destination), .. } = &node(output).step {
            opened.push(blaming(node(output), || destination.open())?);
            report.written.push(destination.name());
        }
    }
    let views = views.into_iter().map(|sink| sink as &mut dyn Sink);
    let mut sinks: Vec<&mut dyn Sink> =
        views.chain(opened.iter_mut().map(|sink| &mut **sink as &mut dyn Sink)).collect();
    let store = ShuffleStore::new(options.shuffle_memory());
    let mut run =
        Run::new(plan, options, control, &store, Shuffles::new(), sinks.iter_mut().map(|sink| &mut **sink as _));
    for (index, summary) in plan.summary().into_iter().enumerate() {
        let (stage, tally) = run.stage(index)?;
        report.stages.push(StageReport { cells: summary.cells, ..stage });
        report.tally.merge(tally);
        if let Some(summary) = report.rejected_summary().filter(|_| options.strict) {
            return Err(Error::run(summary).with_help("without --strict, such lines are counted and left out"));
        }
    }
    drop(run);
    plan.outputs.iter().zip(&mut sinks).try_for_each(|(output, sink)| blaming(node(output), || sink.finish()))?;
    control.cancel.check()?;
    plan.outputs.iter().zip(&mut sinks).try_for_each(|(output, sink)| blaming(node(output), || sink.commit()))?;
    Ok(Report { seconds: started.elapsed().as_secs_f64(), ..report })
}

pub(super) struct Run<'a> {
    pub plan: &'a Plan,
    pub options: &'a Options,
    pub control: &'a Control,
    pub store: &'a ShuffleStore,
    pub shuffles: Shuffles,
    sinks: HashMap<NodeId, Mutex<&'a mut dyn Sink>>,
    /// The progress that one reduce stage stands for.
    reduce_work: u64,
}

impl<'a> Run<'a> {
    /// `sinks` has one for each of the plan's outputs.
    pub fn new(
        plan: &'a Plan,
        options: &'a Options,
        control: &'a Control,
        store: &'a ShuffleStore,
        shuffles: Shuffles,
        sinks: impl Iterator<Item = &'a mut dyn Sink>,
    ) -> Self {
        let scans = plan.flow.nodes.iter().filter_map(|node| match &node.step {
            Step::Scan { source, .. } => Some(source.stored_bytes()),
            _ => None,
        });
        let reduces = plan.stages.len() - scans.clone().count();
        let source_bytes = scans.sum::<Option<u64>>().unwrap_or(0);
        let reduce_work = source_bytes / REDUCE_SHARE;
        control.begin(source_bytes + reduce_work * reduces as u64);
        let sinks = plan.outputs.iter().copied().zip(sinks.map(Mutex::new)).collect();
        Self { plan, options, control, store, shuffles, sinks, reduce_work }
    }

    pub fn stage(&mut self, index: usize) -> Result<(StageReport, Tally)> {
        let (started, plan, stage) = (Instant::now(), self.plan, &self.plan.stages[index]);
        let mut tally = Tally::default();
        let finished = self.tasks(index, &mut tally)?;
        let mut report = StageReport { tasks: finished.len(), ..StageReport::default() };
        add_segments(&mut self.shuffles, plan, stage, &finished);
        let mut lines_before = 0;
        for ((file, number), mut output) in finished {
            if let Step::Scan { source, .. } = &plan.flow.nodes[stage.root()].step {
                lines_before = if number == 0 { 0 } else { lines_before };
                for rejected in &mut output.tally.rejected {
                    (rejected.file, rejected.line) = (source.file_name(file).into(), lines_before + rejected.line);
                }
                lines_before += output.tally.lines;
            }
            report.shuffled_bytes += output.segments.iter().flatten().map(|segment| segment.size() as u64).sum::<u64>();
            tally.merge(output.tally);
        }
        let later = &plan.stages[index + 1..];
        self.shuffles.retain(|shuffle, _| later.iter().any(|stage| stage.waits_for.contains(shuffle)));
        if !stage.waits_for.is_empty() {
            self.control.advance(self.reduce_work);
        }
        Ok((
            StageReport { seconds: started.elapsed().as_secs_f64(), bytes_read: tally.counts.bytes_read, ..report },
            tally,
        ))
    }

    fn tasks(&self, index: usize, tally: &mut Tally) -> Result<Finished> {
        let (flow, stage) = (&self.plan.flow, &self.plan.stages[index]);
        let holds_rows = |step: &&Step| step.is_shuffle() || matches!(step, Step::Transform(_) | Step::Output { .. });
        let holding_steps = stage.steps.iter().map(|step| &flow.nodes[step.node].step).filter(holds_rows).count();
        let mut pipeline = Pipeline {
            flow,
            stage,
            segments: self.segments(stage.root()),
            lookups: HashMap::new(),
            partitions: self.options.partitions,
            step_memory: self.options.step_memory(holding_steps),
            store: self.store,
            cancel: &self.control.cancel.child(),
        };
        pipeline.lookups = self.build_lookups(stage, pipeline.task(tally))?;
        let partials = Partials::of(self, index);
        let deliver = |output: NodeId, batch: &Batch| {
            let mut sink = self.sinks[&output].lock().expect("a sink's panic is caught under this lock");
            blaming(&flow.nodes[output], || sink.write(batch))
        };
        let on_task = |input: &TaskInput, finished: &Mutex<Finished>| {
            if let TaskInput::Split(split) = input {
                self.control.advance(split.stored_bytes);
                partials.iter().for_each(|partials| partials.offer(finished));
            }
        };
        let Options { threads, split_bytes, .. } = *self.options;
        StageRun { pipeline: &pipeline, threads, split_bytes, deliver: &deliver, on_task: &on_task }.run()
    }

    fn segments(&self, shuffle: NodeId) -> &[Arc<Segment>] {
        self.shuffles.get(&shuffle).map_or(&[], Vec::as_slice)
    }

    fn build_lookups(&self, stage: &Stage, task: Task) -> Result<HashMap<NodeId, Arc<dyn Transform>>> {
        let (mut built, mut side) = (HashMap::new(), Collected { batches: Vec::new(), task });
        for (id, node) in stage.steps.iter().map(|step| (step.node, &self.plan.flow.nodes[step.node])) {
            let Step::Lookup(lookup) = &node.step else { continue };
            let Step::Sort(gather) = &self.plan.flow.nodes[node.inputs[1]].step else {
                unreachable!("a lookup's side is gathered by a sort")
            };
            let transform = blaming(node, || {
                gather.reduce(self.segments(node.inputs[1]), 0, &mut side)?;
                lookup.build(std::mem::take(&mut side.batches), &mut side.task)
            })?;
            built.insert(id, transform);
        }
        Ok(built)
    }
}

/// Adds what a stage's finished tasks wrote to its shuffles, in task order.
pub(super) fn add_segments(shuffles: &mut Shuffles, plan: &Plan, stage: &Stage, finished: &Finished) {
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
