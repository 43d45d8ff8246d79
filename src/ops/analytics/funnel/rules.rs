//! How far one user gets through a funnel with another order, excluded events, a constant value or periods.
//!
//! Open attempts wait in a queue for each number of steps done. An older attempt is never behind a newer one, and those
//! in one queue need the same records from then on. So a record is tested once for each queue, however long that is,
//! and an attempt is touched only when it gains a step or ends.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use super::attempts::write_attempt;
use super::matching::{FilledSteps, TiedRecords};
use crate::data::{Column, Number, Value};
use crate::ops::analytics::parts::{Journey, JourneyRows};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Sequence,
    Strict,
    Any,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Rules {
    pub steps: usize,
    pub within: i64,
    pub order: Order,
}

/// Reads each event's time, its steps, the period of an attempt that starts with it, whether it is excluded, the value
/// that is held constant, and its group. Gives the rows of `Attempts` and their `period`, for each period that the user entered.
#[derive(Clone, Debug, Hash)]
pub struct RuledAttempts {
    rules: Rules,
    entries: Vec<Entry>,
    /// By the value that is held constant.
    open: BTreeMap<Value, Queues>,
    /// The values that have tied records at `now`.
    tied: Vec<Value>,
    now: i64,
    /// How many values there were when those that had run out of time were last dropped.
    kept: usize,
}

/// A user in one period.
#[derive(Clone, Debug, Hash)]
struct Entry {
    period: i64,
    group: Value,
    /// The times of the steps of the attempt that first got furthest.
    best: Vec<i64>,
}

#[derive(Clone, Debug, Hash)]
struct Attempt {
    entry: usize,
    start: i64,
    times: Vec<i64>,
}

#[derive(Clone, Debug, Default, Hash)]
struct Queue {
    /// Oldest first, and only the latest of each period, which has the most time left.
    attempts: VecDeque<Attempt>,
    filled: FilledSteps,
}

#[derive(Clone, Debug, Hash)]
struct Queues {
    /// By the number of steps done.
    by_steps: Vec<Queue>,
    tied: TiedRecords,
}

impl Entry {
    fn consider(&mut self, times: &[i64]) {
        fn merit(times: &[i64]) -> impl Ord {
            (times.len(), Reverse(times.last()), times.first(), Reverse(times))
        }
        if merit(times) > merit(&self.best) {
            times.clone_into(&mut self.best);
        }
    }
}

impl Queue {
    fn push(&mut self, attempt: Attempt) {
        match self.attempts.back_mut().filter(|last| last.entry == attempt.entry) {
            Some(last) if last.start < attempt.start => *last = attempt,
            Some(_) => {}
            None => self.attempts.push_back(attempt),
        }
    }
}

impl Queues {
    fn attempts(&self) -> impl Iterator<Item = &Attempt> {
        self.by_steps.iter().flat_map(|queue| &queue.attempts)
    }

    /// Extends every attempt with the tied records. The longest go first, so that none uses a record twice.
    fn advance(&mut self, rules: Rules, now: i64, entries: &mut [Entry]) {
        for done in (0..rules.steps).rev() {
            let queue = &mut self.by_steps[done];
            while queue.attempts.pop_front_if(|attempt| now - attempt.start > rules.within).is_some() {}
            let gained = match rules.order {
                _ if queue.attempts.is_empty() => continue,
                Order::Any => usize::from(queue.filled.add(self.tied.offered(), rules.steps)),
                _ => self.tied.steps_filled_from(done, rules.steps),
            };
            if gained == 0 {
                if rules.order == Order::Strict {
                    queue.attempts.clear();
                }
                continue;
            }
            let Queue { attempts, filled } = std::mem::take(queue);
            let mut next = self.by_steps.get_mut(done + gained);
            for mut attempt in attempts {
                attempt.times.resize(done + gained, now);
                entries[attempt.entry].consider(&attempt.times);
                if let Some(next) = &mut next {
                    next.push(attempt);
                }
            }
            if let Some(next) = next {
                next.filled = filled;
            }
        }
        self.tied.clear();
    }
}

impl RuledAttempts {
    pub fn new(rules: Rules) -> Self {
        Self { rules, entries: Vec::new(), open: BTreeMap::new(), tied: Vec::new(), now: 0, kept: 0 }
    }

    fn advance(&mut self) {
        for value in self.tied.drain(..) {
            if let Some(queues) = self.open.get_mut(&value) {
                queues.advance(self.rules, self.now, &mut self.entries);
            }
        }
        // Doing this only when they have doubled keeps its cost for each record constant.
        if self.open.len() > 2 * self.kept + 8 {
            let has_time =
                |queue: &Queue| queue.attempts.back().is_some_and(|last| self.now - last.start <= self.rules.within);
            self.open.retain(|_, queues| queues.by_steps.iter().any(has_time));
            self.kept = self.open.len();
        }
    }
}

impl Journey for RuledAttempts {
    fn visit(&mut self, columns: &[&Column], row: usize, _: &mut JourneyRows) {
        let [times, records, periods, exclusions, values, groups] = columns else { return };
        let Some(time) = times.times()[row] else { return };
        let Rules { steps, order, .. } = self.rules;
        let is_excluded = exclusions.bools()[row] == Some(true);
        if time != self.now || is_excluded || order != Order::Sequence {
            self.advance();
        }
        self.now = time;
        let mut record = records.numbers()[row].and_then(Number::as_int).unwrap_or(0) as u32;
        let value = values.value(row);
        if is_excluded {
            self.open.clear();
            // It may still start the next attempt.
            record &= if order == Order::Any { u32::MAX } else { 1 };
        } else if order == Order::Strict {
            self.open.retain(|held, _| *held == value && record != 0);
        }
        if record == 0 {
            return;
        }
        let new = || Queues { by_steps: vec![Queue::default(); steps], tied: TiedRecords::default() };
        let queues = self.open.entry(value.clone()).or_insert_with(new);
        if queues.tied.is_empty() {
            self.tied.push(value);
        }
        queues.tied.add(record, steps);
        if let Some(Number::Int(period)) = periods.numbers()[row].filter(|_| order == Order::Any || record & 1 == 1) {
            if self.entries.last().is_none_or(|entry| entry.period != period) {
                self.entries.push(Entry { period, group: groups.value(row), best: Vec::new() });
            }
            queues.by_steps[0].push(Attempt { entry: self.entries.len() - 1, start: time, times: Vec::new() });
        }
    }

    fn leave(&mut self, facts: &mut JourneyRows) {
        self.advance();
        // A user whose attempts were all ended has no time left.
        let mut deadlines: Vec<i64> = self.entries.iter().map(|entry| entry.best[0]).collect();
        for attempt in self.open.values().flat_map(Queues::attempts) {
            deadlines[attempt.entry] = deadlines[attempt.entry].max(attempt.start + self.rules.within);
        }
        for (Entry { period, group, best }, deadline) in self.entries.drain(..).zip(deadlines) {
            let deadline = (best.len() < self.rules.steps).then_some(deadline);
            let period = Value::int(period);
            write_attempt(&best, deadline, |[step, seconds, deadline]| {
                facts.push(&[&group, step, seconds, deadline, &period])
            });
        }
        self.open.clear();
        self.kept = 0;
    }
}
