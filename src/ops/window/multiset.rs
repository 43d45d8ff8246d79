//! Ordered values with their counts, to which a frame adds and from which it removes.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

pub struct Multiset<T> {
    pub counts: BTreeMap<T, u64>,
    pub total: u64,
}

impl<T> Default for Multiset<T> {
    fn default() -> Self {
        Self { counts: BTreeMap::new(), total: 0 }
    }
}

impl<T: Ord + Clone> Multiset<T> {
    /// Adds the value once, or removes it once. Gives its count after that.
    pub fn change(&mut self, value: T, enters: bool) -> u64 {
        let step = if enters { 1 } else { -1 };
        self.total = self.total.saturating_add_signed(step);
        match self.counts.entry(value) {
            Entry::Occupied(entry) if !enters && *entry.get() == 1 => entry.remove() - 1,
            entry => {
                let count = entry.or_default();
                *count = count.saturating_add_signed(step);
                *count
            }
        }
    }

    fn least(&self) -> Option<&T> {
        self.counts.keys().next()
    }

    fn greatest(&self) -> Option<&T> {
        self.counts.keys().next_back()
    }
}

/// Values in two parts, so that those on each side of a place that moves little are quick to find.
pub struct Halves<T> {
    lower: Multiset<T>,
    upper: Multiset<T>,
}

impl<T> Default for Halves<T> {
    fn default() -> Self {
        Self { lower: Multiset::default(), upper: Multiset::default() }
    }
}

impl<T: Ord + Clone> Halves<T> {
    pub fn total(&self) -> u64 {
        self.lower.total + self.upper.total
    }

    pub fn change(&mut self, value: T, enters: bool) {
        let is_lower = self.lower.greatest().is_some_and(|greatest| value <= *greatest);
        (if is_lower { &mut self.lower } else { &mut self.upper }).change(value, enters);
    }

    /// The value at a place, from 0, among the sorted values.
    pub fn at(&mut self, place: u64) -> Option<&T> {
        while self.lower.total > place + 1 {
            let value = self.lower.greatest()?.clone();
            self.lower.change(value.clone(), false);
            self.upper.change(value, true);
        }
        while self.lower.total < place {
            let value = self.upper.least()?.clone();
            self.upper.change(value.clone(), false);
            self.lower.change(value, true);
        }
        if self.lower.total == place { self.upper.least() } else { self.lower.greatest() }
    }
}
