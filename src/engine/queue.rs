//! Hands a stage's tasks to its threads.

use std::collections::BTreeMap;

use parking_lot::{Condvar, Mutex};

use super::pipeline::{TaskInput, catching_panics};
use crate::data::Result;

/// A task's place in its stage's order: its feed (a file or a partition), then its number there.
pub(super) type TaskId = (usize, usize);

pub(super) type Feed<'a> = Box<dyn Iterator<Item = Result<TaskInput>> + Send + 'a>;

pub(super) struct Job {
    pub id: TaskId,
    /// Counts the jobs in the order they were handed out.
    pub ticket: usize,
    pub input: Result<TaskInput>,
}

/// Taking a split from a feed may mean decompressing it, so threads take from different feeds at once.
pub(super) struct Queue<'a> {
    feeds: usize,
    open: &'a (dyn Fn(usize) -> Result<Feed<'a>> + Sync),
    /// Whether tickets must follow task ids, which allows one open feed at a time.
    in_order: bool,
    state: Mutex<State<'a>>,
    returned: Condvar,
}

#[derive(Default)]
struct State<'a> {
    opened: usize,
    /// The open feeds that no thread is taking from, each with its next task's number.
    idle: BTreeMap<usize, (Feed<'a>, usize)>,
    busy: usize,
    tickets: usize,
}

impl<'a> Queue<'a> {
    pub fn new(feeds: usize, open: &'a (dyn Fn(usize) -> Result<Feed<'a>> + Sync), in_order: bool) -> Self {
        Self { feeds, open, in_order, state: Mutex::default(), returned: Condvar::new() }
    }

    pub fn next(&self) -> Option<Job> {
        let lock = || self.state.lock();
        let mut state = lock();
        loop {
            let (number, feed, index) = if let Some((number, (feed, index))) = state.idle.pop_first() {
                (number, Some(feed), index)
            } else if state.opened < self.feeds && !(self.in_order && state.busy > 0) {
                state.opened += 1;
                (state.opened - 1, None, 0)
            } else if state.busy > 0 {
                self.returned.wait(&mut state);
                continue;
            } else {
                return None;
            };
            state.busy += 1;
            drop(state);
            let taken = catching_panics(|| {
                let mut feed = feed.map_or_else(|| (self.open)(number), Ok)?;
                Ok(feed.next().transpose()?.map(|input| (feed, input)))
            });
            state = lock();
            state.busy -= 1;
            self.returned.notify_all();
            if let Some(taken) = taken.transpose() {
                let input = taken.map(|(feed, input)| {
                    state.idle.insert(number, (feed, index + 1));
                    input
                });
                state.tickets += 1;
                return Some(Job { id: (number, index), ticket: state.tickets - 1, input });
            }
        }
    }
}
