//! Where each row stands among the rows of its task.

use std::ops::Range;

use crate::data::{Name, Result};
use crate::steps::{Spool, SpoolCursor};

#[derive(Clone, Default)]
pub struct Place {
    pub row: usize,
    pub partition: Range<usize>,
    /// The rows that tie with it.
    pub peers: Range<usize>,
    pub dense_rank: usize,
}

/// Gives each row's place in turn, by reading ahead.
pub struct Places<'a> {
    partitions: SpoolCursor<'a>,
    peers: SpoolCursor<'a>,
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
        let row = self.place.row;
        let place = &mut self.place;
        if row == place.partition.end {
            place.partition = row..self.partitions.end_of_group(row)?;
            place.dense_rank = 0;
        }
        if row == place.peers.end {
            place.peers = row..self.peers.end_of_group(row)?;
            place.dense_rank += 1;
        }
        place.row += 1;
        Ok(Place { row, ..place.clone() })
    }
}
