//! Any monoid over a frame that moves forwards.
//!
//! Monoids cannot subtract, so the frame is a queue made of two stacks: rows enter one running state, and when the
//! oldest must leave, they are turned into a state for each of their tails.

use std::ops::Range;
use std::sync::Arc;

use crate::data::{Column, Error, Result};
use crate::expr::syntax::{Bound, Frame};
use crate::monoid::{Monoid, States};
use crate::steps::Cursor;

/// The most rows in a frame whose start moves, since they are held in memory.
pub const WIDEST_FRAME: i64 = 100_000;
/// Only states that grow with their rows, such as a median's, can come near this.
const MOST_TAIL_BYTES: usize = 256 << 20;

pub struct Moving<'a> {
    monoid: &'a dyn Monoid,
    args: Cursor<'a>,
    /// Whether rows leave one at a time, rather than all at once.
    slides: bool,
    covered: Range<usize>,
    /// The states of the older rows: the last covers them all, and the first only the newest.
    tails: Vec<Vec<u8>>,
    newer: Box<dyn States>,
    newer_rows: Vec<Vec<Arc<Column>>>,
    value: Option<Column>,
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

impl<'a> Moving<'a> {
    pub fn new(monoid: &'a dyn Monoid, args: Cursor<'a>, frame: Frame) -> Self {
        let (slides, newer) = (frame.rows && frame.start != Bound::Unbounded, one_state(monoid));
        Self { monoid, args, slides, covered: 0..0, tails: Vec::new(), newer, newer_rows: Vec::new(), value: None }
    }

    /// The aggregate of `rows`, as a column of one value.
    pub fn over(&mut self, rows: Range<usize>) -> Result<&Column> {
        let value = match self.value.take() {
            Some(value) if rows == self.covered => value,
            _ => {
                self.drop_before(rows.start)?;
                self.extend_to(rows.end)?;
                self.finish()?
            }
        };
        Ok(self.value.insert(value))
    }

    fn drop_before(&mut self, start: usize) -> Result<()> {
        if start >= self.covered.end {
            self.tails.clear();
            self.newer_rows.clear();
            (self.covered, self.newer) = (start..start, one_state(self.monoid));
        }
        while self.covered.start < start {
            if self.tails.is_empty() {
                self.make_tails()?;
            }
            self.tails.pop();
            self.covered.start += 1;
        }
        Ok(())
    }

    fn make_tails(&mut self) -> Result<()> {
        let (mut tail, mut bytes) = (one_state(self.monoid), 0);
        for args in self.newer_rows.drain(..).rev() {
            tail.update(&[0], &args)?;
            let state = written(&*tail);
            bytes += state.len();
            if bytes > MOST_TAIL_BYTES {
                return Err(Error::run("the moving frame is too wide for this aggregate").with_help("use fewer rows"));
            }
            self.tails.push(state);
        }
        self.newer = one_state(self.monoid);
        Ok(())
    }

    fn extend_to(&mut self, end: usize) -> Result<()> {
        while self.covered.end < end {
            let (columns, first) = self.args.seek(self.covered.end)?;
            let count = if self.slides { 1 } else { (end - self.covered.end).min(columns[0].len() - first) };
            let args: Vec<_> =
                columns.iter().map(|column| column.gather((first..first + count).map(Some)).into()).collect();
            self.newer.update(&vec![0; count], &args)?;
            self.newer_rows.extend(self.slides.then_some(args));
            self.covered.end += count;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<Column> {
        let Some(older) = self.tails.last() else { return self.newer.finish(0..1) };
        let mut whole = one_state(self.monoid);
        whole.merge(&[0, 0], &mut [older, &written(&*self.newer)])?;
        whole.finish(0..1)
    }
}
