//! Which rows the frame around each row covers.

use std::ops::Range;

use super::places::Place;
use crate::data::{Name, Result};
use crate::expr::syntax::{Bound, Frame};
use crate::steps::{Spool, SpoolCursor};

#[derive(Clone, Debug, Hash)]
pub struct BoundFrame {
    pub frame: Frame,
    /// For a start or an end that is a distance: the columns of each row's sort key, and of the key that far from it.
    pub limits: [Option<[Name; 2]>; 2],
}

impl BoundFrame {
    pub fn rows(start: Bound, end: Bound) -> Self {
        Self { frame: Frame { rows: true, start, end }, limits: [None, None] }
    }

    pub fn is_whole_partition(&self) -> bool {
        self.frame.start == Bound::Unbounded && self.frame.end == Bound::Unbounded
    }

    pub fn reads(&self) -> impl Iterator<Item = &Name> {
        self.limits.iter().flatten().flatten()
    }

    pub fn start<'a>(&self, rows: &'a Spool) -> Frames<'a> {
        let search = |columns: &[Name; 2]| {
            let [keys, limits] = columns.each_ref().map(|name| rows.cursor(vec![name.clone()]));
            Search { keys, limits, found: 0 }
        };
        Frames { frame: self.frame, searches: self.limits.each_ref().map(|columns| columns.as_ref().map(search)) }
    }
}

/// Gives each row's frame in turn. From one row to the next, neither end ever moves back.
pub struct Frames<'a> {
    frame: Frame,
    searches: [Option<Search<'a>>; 2],
}

impl Frames<'_> {
    #[inline]
    pub fn around(&mut self, place: &Place) -> Result<Range<usize>> {
        let Range { start: first, end: last } = place.partition;
        let own = if self.frame.rows { place.row..place.row + 1 } else { place.peers.clone() };
        let mut at = |side: usize, bound, from: usize, unbounded| match (bound, &mut self.searches[side]) {
            (_, Some(search)) => search.first_past(place, side == 1),
            (Bound::Offset(rows), None) => Ok(from.saturating_add_signed(rows as isize).clamp(first, last)),
            _ => Ok(unbounded),
        };
        let start = at(0, self.frame.start, own.start, first)?;
        Ok(start..at(1, self.frame.end, own.end, last)?.max(start))
    }
}

struct Search<'a> {
    keys: SpoolCursor<'a>,
    limits: SpoolCursor<'a>,
    found: usize,
}

impl Search<'_> {
    /// The partition's first row whose key is past this row's limit, or else at it, unless `passes_equal`.
    fn first_past(&mut self, place: &Place, passes_equal: bool) -> Result<usize> {
        let (limits, index) = self.limits.seek(place.row)?;
        let limit = limits[0].texts().get(index);
        self.found = self.found.max(place.partition.start);
        while self.found < place.partition.end {
            let (keys, index) = self.keys.seek(self.found)?;
            let order = keys[0].texts().get(index).cmp(&limit);
            if order.is_gt() || order.is_eq() && !passes_equal {
                break;
            }
            self.found += 1;
        }
        Ok(self.found)
    }
}
