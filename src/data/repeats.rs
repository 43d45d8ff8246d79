//! Notices ids that occur more than once, in bounded memory.

use serde::{Deserialize, Serialize};

/// How many ids are compared across all the input.
const KEPT: usize = 4096;

/// Every id is compared with the others of its batch, and those with the least hashes with all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Repeats {
    /// The least hashes in order, each with how many batches had it.
    least: Vec<(u64, u32)>,
    within_batches: u64,
    /// The different ids of each batch, added up.
    counted: u64,
}

impl Repeats {
    pub fn of_batch(mut hashes: Vec<u64>) -> Self {
        let ids = hashes.len();
        hashes.sort_unstable();
        hashes.dedup();
        Self {
            least: hashes.iter().take(KEPT).map(|hash| (*hash, 1)).collect(),
            within_batches: (ids - hashes.len()) as u64,
            counted: hashes.len() as u64,
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.within_batches += other.within_batches;
        self.counted += other.counted;
        self.least.extend(other.least);
        self.least.sort();
        self.least.dedup_by(|later, first| {
            let is_same = later.0 == first.0;
            first.1 += if is_same { later.1 } else { 0 };
            is_same
        });
        self.least.truncate(KEPT);
    }

    /// How many ids repeat an earlier one, and whether that is exact.
    pub fn count(&self) -> (u64, bool) {
        let sampled: u64 = self.least.iter().map(|(_, count)| u64::from(*count)).sum();
        let share = (sampled - self.least.len() as u64) as f64 / sampled.max(1) as f64;
        (self.within_batches + (share * self.counted as f64).round() as u64, sampled == self.counted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(ids: impl Iterator<Item = u64>) -> (u64, bool) {
        let hashes: Vec<u64> = ids.map(|id| fastrand::Rng::with_seed(id).u64(..)).collect();
        let mut all = Repeats::default();
        hashes.chunks(1000).for_each(|batch| all.merge(Repeats::of_batch(batch.into())));
        all.count()
    }

    #[test]
    fn few_ids_are_counted_exactly_and_many_closely() {
        assert_eq!(count((0..3000).chain([7, 2999, 2999])), (3, true));
        assert_eq!(count(0..100_000), (0, false));
        assert!((17_000..23_000).contains(&count((0..100_000).chain(0..20_000)).0));
    }
}
