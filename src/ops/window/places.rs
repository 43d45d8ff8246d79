//! Where each row stands among the rows of its task, and which rows a frame around it covers.

use std::ops::Range;

use crate::data::{Name, Result};
use crate::expr::syntax::{Bound, Frame};
use crate::steps::{Cursor, Spool};

#[derive(Clone, Default)]
pub struct Place {
    pub row: usize,
    pub partition: Range<usize>,
    /// The rows that tie with it.
    pub peers: Range<usize>,
    pub dense_rank: usize,
}

impl Place {
    /// From one row to the next, neither end ever moves back.
    #[inline]
    pub fn frame(&self, frame: Frame) -> Range<usize> {
        let Range { start: first, end: last } = self.partition;
        let own = if frame.rows { self.row..self.row + 1 } else { self.peers.clone() };
        let at = |bound, from: usize, unbounded| match bound {
            Bound::Unbounded => unbounded,
            Bound::Offset(rows) => from.saturating_add_signed(rows as isize).clamp(first, last),
        };
        let start = at(frame.start, own.start, first);
        start..at(frame.end, own.end, last).max(start)
    }
}

/// Gives each row's place in turn, by reading ahead.
pub struct Places<'a> {
    partitions: Cursor<'a>,
    peers: Cursor<'a>,
    place: Place,
}

impl<'a> Places<'a> {
    /// The columns are true where a partition starts, and where a run of ties does.
    pub fn new(rows: &'a Spool, partition_starts: &Name, peer_starts: &Name) -> Self {
        let [partitions, peers] = [partition_starts, peer_starts].map(|name| rows.cursor(vec![name.clone()]));
        Self { partitions, peers, place: Place::default() }
    }

    #[inline]
    pub fn advance(&mut self) -> Result<Place> {
        let (row, place) = (self.place.row, &mut self.place);
        if row == place.partition.end {
            (place.partition, place.dense_rank) = (row..self.partitions.end_of_group(row)?, 0);
        }
        if row == place.peers.end {
            (place.peers, place.dense_rank) = (row..self.peers.end_of_group(row)?, place.dense_rank + 1);
        }
        place.row += 1;
        Ok(Place { row, ..place.clone() })
    }
}
