//! Puts rows in the order of their sort keys, eight bytes at a time, so that what is compared is plain numbers.

use std::ops::Range;

use crate::data::{Bytes32, prefetch};

/// Scratch space, which is kept from one group to the next.
#[derive(Default)]
pub(super) struct KeyOrder {
    /// Eight bytes of a row's key, and the row.
    entries: Vec<(u64, u32)>,
    /// Runs of entries whose keys agree in so many first bytes.
    tied: Vec<(Range<usize>, usize)>,
}

impl KeyOrder {
    /// `rows` ascend, and those that tie still do afterwards. Each is an offset in `records`, at which `key_at` finds bytes
    /// that start with its key, and the key's length.
    #[inline]
    pub fn sort<'k>(
        &mut self,
        rows: &mut [u32],
        records: &'k [u8],
        key_at: impl Fn(&'k [u8], u32) -> (&'k [u8], usize),
    ) {
        let key_of = |row: u32| key_at(records, row);
        let window_at = |row: u32, depth: usize| {
            let (key, len) = key_of(row);
            (Bytes32::of(&key[depth.min(len)..]).first(len.saturating_sub(depth)), len)
        };
        // A user's records in a log are nearly always in order of time already.
        let word_pair = |row: &u32| {
            let (Bytes32([high, low, ..]), len) = window_at(*row, 0);
            (len <= size_of::<u128>()).then(|| (high.swap_bytes(), low.swap_bytes(), len))
        };
        if rows.iter().map(word_pair).is_sorted_by(|left, right| left.is_some() && left <= right) {
            return;
        }
        self.tied.push((0..rows.len(), 0));
        while let Some((range, depth)) = self.tied.pop() {
            if let Some((next, _)) = self.tied.iter().nth_back(1) {
                rows[next.clone()]
                    .iter()
                    .take(16)
                    .for_each(|row| prefetch(records.as_ptr().wrapping_add(*row as usize)));
            }
            let rows = &mut rows[range.clone()];
            let (first, first_len) = window_at(rows[0], depth);
            let mut same = u32::MAX;
            let mut lengths = first_len..first_len;
            for (window, len) in rows[1..].iter().map(|row| window_at(*row, depth)) {
                same &= window.same(first);
                lengths = lengths.start.min(len)..lengths.end.max(len);
            }
            let depth = depth + same.trailing_ones() as usize;
            if depth >= lengths.end {
                // The keys differ in nothing but zeros at their ends.
                if !lengths.is_empty() {
                    rows.sort_by_key(|row| key_of(*row).1);
                }
                continue;
            }
            self.entries.clear();
            self.entries.extend(rows.iter().map(|row| (window_at(*row, depth).0.0[0].swap_bytes(), *row)));
            self.entries.sort_unstable_by_key(|(word, row)| u128::from(*word) << 64 | u128::from(*row));
            rows.iter_mut().zip(&self.entries).for_each(|(row, (_, sorted))| *row = *sorted);
            let is_settled = lengths.is_empty() && depth + size_of::<u64>() >= lengths.end;
            if !is_settled {
                self.note_ties(range.start, depth + size_of::<u64>());
            }
        }
    }

    fn note_ties(&mut self, mut start: usize, depth: usize) {
        for equal in self.entries.chunk_by(|left, right| left.0 == right.0) {
            if equal.len() > 1 {
                self.tied.push((start..start + equal.len(), depth));
            }
            start += equal.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut order = KeyOrder::default();
        for _ in 0..500 {
            let shared = vec![random.u8(..2); random.usize(..80)];
            let longest = random.usize(1..30);
            let keys = Vec::from_iter((0..random.usize(..60)).map(|_| {
                let own = (0..random.usize(..longest)).map(|_| [0, 0, 0, 0, 1, 255][random.usize(..6)]);
                Vec::from_iter(shared.iter().copied().chain(own).chain([7, 7]))
            }));
            // The last two bytes follow each key, and are no part of it.
            let key_of = |row: u32| (&keys[row as usize][..], keys[row as usize].len() - 2);
            let mut rows = Vec::from_iter(0..keys.len() as u32);
            let mut wanted = rows.clone();
            wanted.sort_by_key(|row| &key_of(*row).0[..key_of(*row).1]);
            order.sort(&mut rows, &[], |_, row| key_of(row));
            assert_eq!(rows, wanted);
        }
    }
}
