//! Shuffle output on its way to another process.

use serde::{Deserialize, Serialize};

use super::queue::TaskId;
use super::stage::Finished;
use crate::data::Result;
use crate::plan::Plan;
use crate::steps::{NodeId, Segment};

/// A bucket is a run of this many partitions, which one process reduces.
pub const PARTITIONS_PER_BUCKET: usize = 16;
const FULL_BYTES: usize = 8 << 20;

/// A segment's stage, its task and its number there, which put it where it would be on one machine.
pub(super) type Place = (usize, TaskId, usize);

/// The records that some segments have for one bucket.
#[derive(Serialize, Deserialize)]
pub struct ShuffleBlock {
    pub shuffle: NodeId,
    pub bucket: usize,
    /// Each with the ends of its partitions.
    pieces: Vec<(Place, Vec<usize>)>,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

impl ShuffleBlock {
    fn new(shuffle: NodeId, bucket: usize) -> Self {
        Self { shuffle, bucket, pieces: Vec::new(), bytes: Vec::new() }
    }

    fn add(&mut self, place: Place, segment: &Segment) -> Result<()> {
        let first = self.bucket * PARTITIONS_PER_BUCKET;
        let start = segment.range(first).start;
        let ends = Vec::from_iter(segment.ends()[first..].iter().take(PARTITIONS_PER_BUCKET).map(|end| end - start));
        if let Some(&length) = ends.last().filter(|length| **length > 0) {
            self.bytes.extend_from_slice(&segment.bytes(start..start + length)?);
            self.pieces.push((place, ends));
        }
        Ok(())
    }

    /// Each one's place, its bytes, and where its partitions end in them.
    pub(super) fn pieces(&self) -> impl Iterator<Item = (Place, &[u8], &[usize])> {
        self.pieces
            .iter()
            .scan(&self.bytes[..], |rest, (place, ends)| Some((*place, rest.split_off(..*ends.last()?)?, &ends[..])))
    }
}

/// Sends all that a stage's tasks shuffled, in as few blocks as their size allows.
pub(super) fn pack(
    plan: &Plan,
    stage: usize,
    finished: &Finished,
    send: &mut dyn FnMut(ShuffleBlock) -> Result<()>,
) -> Result<()> {
    let shuffles = plan.stages[stage].ends().filter(|end| plan.flow.nodes[*end].step.is_shuffle());
    for (index, shuffle) in shuffles.enumerate() {
        let mut segments = Vec::new();
        for (task, output) in finished {
            segments.extend(output.segments[index].iter().zip(0..).map(|(it, number)| ((stage, *task, number), it)));
        }
        let partitions = segments.first().map_or(0, |(_, segment)| segment.ends().len());
        for bucket in 0..partitions.div_ceil(PARTITIONS_PER_BUCKET) {
            let mut block = ShuffleBlock::new(shuffle, bucket);
            for (place, segment) in &segments {
                block.add(*place, segment)?;
                if block.bytes.len() >= FULL_BYTES {
                    send(std::mem::replace(&mut block, ShuffleBlock::new(shuffle, bucket)))?;
                }
            }
            if !block.pieces.is_empty() {
                send(block)?;
            }
        }
    }
    Ok(())
}
