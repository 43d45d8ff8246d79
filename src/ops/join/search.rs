//! Finds the pairs of two sorted batches that meet a join's condition.

use std::ops::Range;

use crate::data::{BATCH_ROWS, Batch, Name, Number, Result};
use crate::expr::Expr;
use crate::steps::Downstream;

#[derive(Debug, Hash)]
pub struct Search {
    /// A column that numbers the keys, in the order they come.
    pub group: Name,
    /// For each inequality, its column of sort keys, and whether it is strict.
    pub bounds: Vec<(Name, bool)>,
    pub rest: Option<Expr>,
    pub needs_one: bool,
}

pub fn group_of(rows: &Batch, search: &Search, row: usize) -> i64 {
    rows.column(&search.group).numbers()[row].and_then(Number::as_int).unwrap_or_default()
}

pub fn bounds<'a>(rows: &'a Batch, name: &Name) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    rows.column(name).texts().iter().map(Option::unwrap_or_default)
}

/// One inequality's keys in the two batches.
struct Keys<'a> {
    left: Vec<&'a [u8]>,
    right: Vec<&'a [u8]>,
    /// For each right row, the least key in its group up to it, and from it on. Both are sorted, whatever the keys are.
    least_so_far: Vec<&'a [u8]>,
    least_to_come: Vec<&'a [u8]>,
    is_strict: bool,
}

impl Keys<'_> {
    #[inline]
    fn admits(&self, row: usize, key: &[u8]) -> bool {
        if self.is_strict { key < self.left[row] } else { key <= self.left[row] }
    }

    /// From the first of some right rows of one group that a left row admits, to the last.
    fn narrow(&self, row: usize, group: Range<usize>) -> Range<usize> {
        let start = self.least_so_far[group.clone()].partition_point(|key| !self.admits(row, key));
        let end = self.least_to_come[group.clone()].partition_point(|key| self.admits(row, key));
        group.start + start..group.start + end
    }
}

/// Takes a left row and a right one.
type Found<'a> = &'a mut dyn FnMut(usize, usize, &mut dyn Downstream) -> Result<()>;

pub struct Searched<'a> {
    search: &'a Search,
    sides: [&'a Batch; 2],
    groups: [&'a [Option<Number>]; 2],
    keys: Vec<Keys<'a>>,
    /// Pairs that meet the inequalities, and are yet to be tested for the rest.
    candidates: Vec<[u32; 2]>,
    /// The left rows that need no more matches.
    is_settled: Vec<bool>,
}

impl<'a> Searched<'a> {
    pub fn new(search: &'a Search, left: &'a Batch, right: &'a Batch) -> Self {
        let groups = [left, right].map(|side| side.column(&search.group).numbers());
        let keys = search.bounds.iter().map(|(name, is_strict)| {
            let right: Vec<&[u8]> = bounds(right, name).collect();
            let mut least_so_far = right.clone();
            let mut least_to_come = right.clone();
            let continued = (1..right.len()).filter(|row| groups[1][*row] == groups[1][row - 1]);
            continued.clone().for_each(|row| least_so_far[row] = least_so_far[row].min(least_so_far[row - 1]));
            continued.rev().for_each(|row| least_to_come[row - 1] = least_to_come[row - 1].min(least_to_come[row]));
            Keys { left: bounds(left, name).collect(), right, least_so_far, least_to_come, is_strict: *is_strict }
        });
        let is_settled = vec![false; left.rows()];
        Self { search, sides: [left, right], groups, keys: keys.collect(), candidates: Vec::new(), is_settled }
    }

    /// Each left row's matches come last first.
    pub fn find(&mut self, rows: &[usize], out: &mut dyn Downstream, found: Found) -> Result<()> {
        let mut open = Vec::from_iter(rows.iter().map(|row| (*row, self.range_of(*row))));
        // Where one match is enough, a few are tried for each row, then twice as many for those that have none.
        let mut tries = if self.search.needs_one { 1 } else { usize::MAX };
        while !open.is_empty() {
            for (row, range) in &mut open {
                for other in range.rev().take(tries) {
                    if self.keys.iter().all(|keys| keys.admits(*row, keys.right[other])) {
                        self.candidates.push([*row as u32, other as u32]);
                    }
                }
                if self.candidates.len() >= BATCH_ROWS {
                    self.test_candidates(out, found)?;
                }
            }
            self.test_candidates(out, found)?;
            open.retain(|(row, range)| !range.is_empty() && !self.is_settled[*row]);
            tries = tries.saturating_mul(2);
        }
        Ok(())
    }

    /// The right rows among which a left row's matches lie.
    fn range_of(&self, row: usize) -> Range<usize> {
        let own = self.groups[0][row];
        let group =
            self.groups[1].partition_point(|other| *other < own)..self.groups[1].partition_point(|other| *other <= own);
        let narrowed = self.keys.iter().map(|keys| keys.narrow(row, group.clone()));
        narrowed.fold(group.clone(), |range, other| range.start.max(other.start)..range.end.min(other.end))
    }

    fn test_candidates(&mut self, out: &mut dyn Downstream, found: Found) -> Result<()> {
        out.task().cancel.check()?;
        let mut candidates = std::mem::take(&mut self.candidates);
        if let Some(rest) = self.search.rest.as_ref().filter(|_| !candidates.is_empty()) {
            let rows = [0, 1].map(|side| Vec::from_iter(candidates.iter().map(|pair| pair[side])));
            let columns = rest.columns().into_iter().map(|name| {
                let side = usize::from(self.sides[0].get(&name).is_none());
                let column = self.sides[side].column(&name).take(&rows[side]);
                (name, column)
            });
            let holds = rest.evaluate(&Batch::from_columns(candidates.len(), columns), out.task().tally)?;
            let mut holds = holds.bools().iter();
            candidates.retain(|_| holds.next() == Some(&Some(true)));
        }
        for [row, other] in candidates.into_iter().map(|pair| pair.map(|row| row as usize)) {
            if !std::mem::replace(&mut self.is_settled[row], self.search.needs_one) {
                found(row, other, out)?;
            }
        }
        Ok(())
    }
}
