//! Running a plan a share at a time, in several processes. Whoever moves the parcels between them is the cluster.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::pipeline::TaskOutput;
use super::queue::TaskId;
use super::run::{self, Elsewhere, Run, Shuffles};
use super::sinks;
use super::stage::Finished;
use super::{Control, Engine, Options, Report};
use crate::data::{Result, Tally};
use crate::plan::Plan;
use crate::steps::{NodeId, Segment, ShuffleStore};
use crate::store::Sink;

/// Somewhere else to run plans.
pub trait Cluster: Send + Sync {
    fn run(&self, engine: &Engine, plan: &Plan, views: Vec<&mut dyn Sink>, control: &Control) -> Result<Report>;
}

/// Some tasks of one feed: splits of a file, or a partition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Portion {
    pub feed: usize,
    pub tasks: Range<usize>,
}

impl Portion {
    pub fn whole(feed: usize) -> Self {
        Self { feed, tasks: 0..usize::MAX }
    }
}

/// A segment's records for one bucket, which is a run of partitions.
#[derive(Serialize, Deserialize)]
pub struct Parcel {
    pub shuffle: NodeId,
    pub bucket: usize,
    /// Its stage, its task and its number there, which put it where it would be on one machine.
    place: (usize, TaskId, usize),
    ends: Vec<usize>,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

/// What the tasks of one share noticed.
#[derive(Serialize, Deserialize)]
pub struct Receipt {
    stage: usize,
    tallies: Vec<(TaskId, Tally)>,
    shuffled_bytes: u64,
}

impl Receipt {
    pub fn has_rejected(&self) -> bool {
        self.tallies.iter().any(|(_, tally)| tally.counts.rejected > 0)
    }
}

/// What one process was sent by the others.
pub struct Gathered {
    store: ShuffleStore,
    segments: BTreeMap<(NodeId, (usize, TaskId, usize)), Arc<Segment>>,
    /// For each stage that ran elsewhere, its tasks and the bytes that they shuffled.
    stages: HashMap<usize, (Finished, u64)>,
}

impl Gathered {
    pub fn new(options: &Options, stages_elsewhere: impl IntoIterator<Item = usize>) -> Self {
        let stages = stages_elsewhere.into_iter().map(|stage| (stage, Default::default())).collect();
        Self { store: ShuffleStore::new(options.shuffle_memory()), segments: BTreeMap::new(), stages }
    }

    pub fn add_parcel(&mut self, parcel: Parcel) -> Result<()> {
        let segment = self.store.keep(parcel.bytes, parcel.ends, &mut Tally::default())?;
        self.segments.insert((parcel.shuffle, parcel.place), Arc::new(segment));
        Ok(())
    }

    pub fn add_receipt(&mut self, receipt: Receipt) {
        let (finished, shuffled_bytes) = self.stages.entry(receipt.stage).or_default();
        finished
            .extend(receipt.tallies.into_iter().map(|(id, tally)| (id, TaskOutput { tally, ..TaskOutput::default() })));
        *shuffled_bytes += receipt.shuffled_bytes;
    }

    fn shuffles(&mut self) -> Shuffles {
        let mut shuffles = Shuffles::new();
        for ((shuffle, _), segment) in std::mem::take(&mut self.segments) {
            shuffles.entry(shuffle).or_default().push(segment);
        }
        shuffles
    }

    /// Runs some portions of a stage, commits what they write, and sends their shuffle output.
    pub fn run_share(
        mut self,
        plan: &Plan,
        (index, portions): (usize, &[Portion]),
        options: &Options,
        control: &Control,
        partitions_per_bucket: usize,
        send: &mut dyn FnMut(Parcel) -> Result<()>,
    ) -> Result<Receipt> {
        let (stage, shuffles) = (&plan.stages[index], self.shuffles());
        let finished = sinks::filling(plan, stage.ends(), Vec::new(), control, |sinks| {
            let mut run = Run::new(plan, options, control, &self.store, shuffles, sinks);
            run.portions = Some(portions);
            run.tasks(index, &mut Tally::default())
        })?;
        let mut receipt = Receipt { stage: index, tallies: Vec::new(), shuffled_bytes: 0 };
        for ((portion, number), output) in finished {
            let id = (portions[portion].feed, portions[portion].tasks.start + number);
            receipt.shuffled_bytes += output.shuffled_bytes();
            let shuffles = stage.ends().filter(|end| plan.flow.nodes[*end].step.is_shuffle());
            for (shuffle, segments) in shuffles.zip(&output.segments) {
                for (number, segment) in segments.iter().enumerate() {
                    for (bucket, ends) in segment.ends().chunks(partitions_per_bucket).enumerate() {
                        let range = segment.range(bucket * partitions_per_bucket).start..ends[ends.len() - 1];
                        if !range.is_empty() {
                            let ends = ends.iter().map(|end| end - range.start).collect();
                            send(Parcel {
                                shuffle,
                                bucket,
                                place: (index, id, number),
                                ends,
                                bytes: segment.bytes(range)?.into(),
                            })?;
                        }
                    }
                }
            }
            receipt.tallies.push((id, output.tally));
        }
        Ok(receipt)
    }

    /// Runs the stages that are left, which deliver the views, and reports on them all.
    pub fn finish(
        mut self,
        plan: &Plan,
        views: Vec<&mut dyn Sink>,
        options: &Options,
        control: &Control,
    ) -> Result<Report> {
        let elsewhere = Elsewhere { shuffles: self.shuffles(), stages: self.stages };
        run::to_completion(plan, views, options, control, elsewhere)
    }
}
