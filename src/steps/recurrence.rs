//! Judges whether a combiner's keys recur often enough for its table to be worth keeping.

use crate::data::BATCH_ROWS;

/// A table of fewer groups stays in the processor's cache, and costs little.
const GROUPS_TO_JUDGE: usize = 4 * BATCH_ROWS - BATCH_ROWS / 2;
/// Looking a row up costs about a third of shuffling it.
const MOST_UNIQUE_PERCENT: usize = 80;
/// With fewer keys than this, a table that has combined little so far will do better as it grows.
const MOST_KEYS: usize = 150_000;

#[derive(Default)]
pub(super) struct Recurrence {
    rows: usize,
    /// How many groups there were before the last batch, and after it.
    groups: [usize; 2],
    /// The rows whose group is older than the batch before theirs. A visit's burst of rows says nothing of the keys.
    returns: usize,
    /// For each row, how many such groups it could have had.
    chances: usize,
}

impl Recurrence {
    /// Takes each row's group in a batch, and how many groups there are now.
    pub fn observe(&mut self, row_groups: &[u32], groups: usize) {
        let [old, recent] = self.groups;
        self.rows += row_groups.len();
        self.returns += row_groups.iter().map(|group| u32::from(*group < old as u32)).sum::<u32>() as usize;
        self.chances = self.chances.saturating_add(row_groups.len() * old);
        self.groups = [recent, groups];
    }

    pub fn is_too_rare(&self) -> bool {
        let [_, groups] = self.groups;
        let likely_keys = self.chances / self.returns.max(1);
        groups >= GROUPS_TO_JUDGE && groups * 100 > self.rows * MOST_UNIQUE_PERCENT && likely_keys > MOST_KEYS
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    fn gives_up(mut key: impl FnMut(usize) -> usize) -> bool {
        let mut recurrence = Recurrence::default();
        let mut groups = HashMap::new();
        (0..20).any(|batch| {
            let group = |row| {
                let next = groups.len() as u32;
                *groups.entry(key(batch * BATCH_ROWS + row)).or_insert(next)
            };
            let row_groups = Vec::from_iter((0..BATCH_ROWS).map(group));
            recurrence.observe(&row_groups, groups.len());
            recurrence.is_too_rare()
        })
    }

    #[test]
    fn a_table_is_kept_if_it_combines_now_or_will_later() {
        let mut random = fastrand::Rng::with_seed(1);
        assert!(gives_up(|row| row));
        assert!(gives_up(|row| row - usize::from(row % 10 == 9)));
        assert!(gives_up(|_| random.usize(..1_000_000)));
        assert!(!gives_up(|row| row / 3));
        assert!(!gives_up(|_| random.usize(..80_000)));
    }
}
