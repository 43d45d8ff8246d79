//! How often each row of a table that all tasks share was used: never, once or more.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hits {
    rows: usize,
    /// A bit for each row: used at least once, and at least twice.
    bits: Vec<(u64, u64)>,
}

impl Hits {
    pub fn new(rows: usize) -> Self {
        Self { rows, bits: vec![(0, 0); rows.div_ceil(64)] }
    }

    #[inline]
    pub fn add(&mut self, row: usize) {
        let (once, twice) = &mut self.bits[row / 64];
        let bit = 1 << (row % 64);
        *twice |= *once & bit;
        *once |= bit;
    }

    pub(super) fn merge(&mut self, other: &Self) {
        for (own, other) in self.bits.iter_mut().zip(&other.bits) {
            *own = (own.0 | other.0, own.1 | other.1 | (own.0 & other.0));
        }
    }

    pub(super) fn never(&self) -> u64 {
        self.rows as u64 - self.bits.iter().map(|(once, _)| u64::from(once.count_ones())).sum::<u64>()
    }

    pub(super) fn repeatedly(&self) -> u64 {
        self.bits.iter().map(|(_, twice)| u64::from(twice.count_ones())).sum()
    }
}
