//! Any monoid with a small state, over a frame that moves forwards.
//!
//! Monoids cannot subtract, so the frame is a queue made of two stacks: rows enter one running state, and when the
//! oldest must leave, they are turned into a state for each of their tails. That is done a block at a time, so that a
//! frame of any width takes little memory.

use std::ops::Range;

use crate::data::{Result, Value};
use crate::monoid::{Monoid, States};
use crate::steps::SpoolCursor;

const BLOCK_ROWS: usize = 1024;

/// An aggregate of some rows. From one call to the next, neither end of them moves back.
pub trait FrameAggregate {
    /// `None` if it is as it was.
    fn over(&mut self, rows: Range<usize>) -> Result<Option<Value>>;
}

pub struct TwoStacks<'a> {
    monoid: &'a dyn Monoid,
    /// The arguments: read as rows enter, as their blocks are summed up, and as their tails are made.
    entering: SpoolCursor<'a>,
    summing: SpoolCursor<'a>,
    leaving: SpoolCursor<'a>,
    covered: Range<usize>,
    /// For each row left in the oldest block, the state of the older rows from it on. The oldest is last.
    tails: Vec<Vec<u8>>,
    /// The other blocks of older rows, each with the state of those after it. The oldest is last.
    blocks: Vec<(Range<usize>, Vec<u8>)>,
    newer: Box<dyn States>,
}

fn one_state(monoid: &dyn Monoid) -> Box<dyn States> {
    let mut states = monoid.states();
    states.grow(1);
    states
}

fn written(state: &dyn States) -> Vec<u8> {
    let mut bytes = Vec::new();
    state.write(0, &mut bytes);
    bytes
}

fn add_rows(state: &mut dyn States, args: &mut SpoolCursor, mut rows: Range<usize>) -> Result<()> {
    while !rows.is_empty() {
        let (columns, first) = args.seek(rows.start)?;
        let count = rows.len().min(columns[0].len() - first);
        state.update_first(columns, first..first + count)?;
        rows.start += count;
    }
    Ok(())
}

impl<'a> TwoStacks<'a> {
    pub fn new(monoid: &'a dyn Monoid, args: impl Fn() -> SpoolCursor<'a>) -> Self {
        Self {
            monoid,
            entering: args(),
            summing: args(),
            leaving: args(),
            covered: 0..0,
            tails: Vec::new(),
            blocks: Vec::new(),
            newer: one_state(monoid),
        }
    }

    fn drop_before(&mut self, start: usize) -> Result<()> {
        if start >= self.covered.end {
            self.tails.clear();
            self.blocks.clear();
            self.covered = start..start;
            self.newer = one_state(self.monoid);
        }
        while self.covered.start < start {
            if self.tails.is_empty() {
                self.make_blocks()?;
                self.make_tails()?;
            }
            self.tails.pop();
            self.covered.start += 1;
            if self.tails.is_empty() {
                self.make_tails()?;
            }
        }
        Ok(())
    }

    /// Makes all the rows older ones.
    fn make_blocks(&mut self) -> Result<()> {
        let end = self.covered.end;
        let blocks = self.covered.clone().step_by(BLOCK_ROWS).map(|start| start..end.min(start + BLOCK_ROWS));
        let blocks: Vec<Range<usize>> = blocks.collect();
        let mut states = Vec::new();
        for block in &blocks[1..] {
            let mut state = one_state(self.monoid);
            add_rows(&mut *state, &mut self.summing, block.clone())?;
            states.push(written(&*state));
        }
        let mut later = one_state(self.monoid);
        for block in blocks.into_iter().rev() {
            self.blocks.push((block, written(&*later)));
            states.pop().map_or(Ok(()), |own| later.merge(&[0], &mut [&own]))?;
        }
        self.newer = one_state(self.monoid);
        Ok(())
    }

    fn make_tails(&mut self) -> Result<()> {
        let Some((block, later)) = self.blocks.pop() else { return Ok(()) };
        let rows = block.map(|row| self.leaving.seek(row).map(|(columns, index)| (columns.to_vec(), index)));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let mut tail = one_state(self.monoid);
        tail.merge(&[0], &mut [&later])?;
        for (args, index) in rows.iter().rev() {
            tail.update_first(args, *index..index + 1)?;
            self.tails.push(written(&*tail));
        }
        Ok(())
    }
}

impl FrameAggregate for TwoStacks<'_> {
    fn over(&mut self, rows: Range<usize>) -> Result<Option<Value>> {
        self.drop_before(rows.start)?;
        add_rows(&mut *self.newer, &mut self.entering, self.covered.end..rows.end)?;
        self.covered.end = rows.end;
        let Some(older) = self.tails.last() else { return self.newer.finish_first().map(Some) };
        let mut whole = one_state(self.monoid);
        whole.merge(&[0, 0], &mut [older, &written(&*self.newer)])?;
        whole.finish_first().map(Some)
    }
}
