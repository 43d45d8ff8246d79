//! Cuts sorted runs into ranges of keys, so that several tasks can each merge a part of one order.

use std::sync::Arc;

use super::Segment;
use super::run_index::{MOST_RANGES, RANGE_BYTES};

/// The keys from `start` on, and before `end`.
#[derive(Clone, Debug, Default)]
pub struct KeyRange {
    pub(super) start: Vec<u8>,
    pub(super) end: Option<Vec<u8>>,
}

impl KeyRange {
    /// Ranges of about equal size that cover all keys, in order. `None` if the runs are small, or some have no index.
    pub fn dividing(runs: &[Arc<Segment>]) -> Option<Vec<Self>> {
        let total: usize = runs.iter().map(|run| run.size()).sum();
        let range_bytes = RANGE_BYTES.max(total / MOST_RANGES);
        let mut samples = Vec::new();
        for run in runs {
            let index = run.index.as_ref()?;
            samples.extend(index.entries.iter().map(|(_, key)| (key, run.size() / index.entries.len())));
        }
        samples.sort_unstable();
        let mut ranges = Vec::new();
        let mut start = Vec::new();
        let mut bytes = 0;
        for (key, weight) in samples {
            if bytes >= range_bytes && **key > *start {
                ranges.push(Self { start: std::mem::replace(&mut start, key.to_vec()), end: Some(key.to_vec()) });
                bytes = 0;
            }
            bytes += weight;
        }
        ranges.push(Self { start, end: None });
        (ranges.len() > 1).then_some(ranges)
    }
}
