//! How far one user gets through a funnel.
//!
//! Of the attempts that have reached a step, the one that started last has the most time left, so only it is kept.

use crate::data::{Column, Number, SECOND, Value};
use crate::ops::analytics::parts::{Journey, JourneyRows};

/// The most steps in a funnel. A record's steps are the bits of a `u32`.
pub const MOST_STEPS: usize = 32;

/// Reads each event's time, its steps, and perhaps its group. Gives `group,step,seconds,deadline`: a row for each step
/// reached, with the time since the one before, then a row for the step missed, with the end of the user's last window.
#[derive(Clone, Debug, Hash)]
pub struct Attempts {
    within: i64,
    /// For each step, the times of the steps up to it in the latest attempt that reached it; empty if none did.
    latest: Vec<Vec<i64>>,
    /// The attempt that first got furthest.
    best: Vec<i64>,
    /// The records at `now`, which may fill steps in any order.
    tied: Vec<u32>,
    now: i64,
    group: Option<Value>,
}

impl Attempts {
    pub fn new(steps: usize, within: i64) -> Self {
        Self { within, latest: vec![Vec::new(); steps], best: Vec::new(), tied: Vec::new(), now: 0, group: None }
    }

    /// Extends every attempt with the records at `now`. The longest go first, so that none uses a record twice.
    fn advance(&mut self) {
        let offered = self.tied.iter().fold(0, |all, steps| all | steps);
        for next in (0..self.latest.len()).rev().filter(|next| offered >> next & 1 == 1) {
            let start = if next == 0 { Some(&self.now) } else { self.latest[next - 1].first() };
            let Some(&start) = start.filter(|start| self.now - **start <= self.within) else { continue };
            for step in next..next + self.steps_filled_from(next) {
                if self.latest[step].first().is_some_and(|known| *known >= start) {
                    continue;
                }
                let (earlier, later) = self.latest.split_at_mut(step);
                later[0].clear();
                later[0].extend(next.checked_sub(1).map_or(&[][..], |before| &earlier[before]));
                later[0].resize(step + 1, self.now);
            }
        }
        if let Some(longer) = self.latest[self.best.len()..].iter().rfind(|times| !times.is_empty()) {
            self.best.clone_from(longer);
        }
        self.tied.clear();
    }

    /// How many steps in a row, from `first`, can each be given a tied record of its own.
    fn steps_filled_from(&self, first: usize) -> usize {
        if self.tied.len() == 1 {
            return 1;
        }
        let mut owners = vec![None; self.tied.len()];
        let steps = first..self.latest.len();
        steps.take_while(|step| self.assign(*step, &mut owners, &mut vec![false; self.tied.len()])).count()
    }

    /// Finds the step a record, moving other steps to other records if need be: an augmenting path of a matching.
    fn assign(&self, step: usize, owners: &mut [Option<usize>], tried: &mut [bool]) -> bool {
        for (record, steps) in self.tied.iter().enumerate() {
            if steps >> step & 1 == 1
                && !std::mem::replace(&mut tried[record], true)
                && owners[record].is_none_or(|other| self.assign(other, owners, tried))
            {
                owners[record] = Some(step);
                return true;
            }
        }
        false
    }

    /// A step that has as many records to choose from as there are steps can always be given one.
    fn is_of_use(&self, steps: u32) -> bool {
        let is_short = |step| self.tied.iter().filter(|tied| *tied >> step & 1 == 1).count() < self.latest.len();
        self.tied.is_empty() || (0..self.latest.len()).any(|step| steps >> step & 1 == 1 && is_short(step))
    }
}

impl Journey for Attempts {
    #[inline]
    fn visit(&mut self, columns: &[&Column], row: usize, _: &mut JourneyRows) {
        let (Some(time), Some(Number::Int(steps))) = (columns[0].times()[row], columns[1].numbers()[row]) else {
            return;
        };
        if time != self.now && !self.tied.is_empty() {
            self.advance();
        }
        self.now = time;
        if self.is_of_use(steps as u32) {
            self.tied.push(steps as u32);
        }
        if self.group.is_none() && steps & 1 == 1 {
            self.group = Some(columns.get(2).map_or(Value::Null, |groups| groups.value(row)));
        }
    }

    fn leave(&mut self, facts: &mut JourneyRows) {
        self.advance();
        let Some(group) = self.group.take() else { return };
        for (index, time) in self.best.iter().enumerate() {
            let waited = index.checked_sub(1).map(|before| (time - self.best[before]) as f64 / SECOND as f64);
            let seconds = waited.and_then(Number::from_float).map_or(Value::Null, Value::Number);
            facts.push(&[&group, &Value::int(index as i64 + 1), &seconds, &Value::Null]);
        }
        if self.best.len() < self.latest.len() {
            let deadline = Value::Time(self.latest[0][0] + self.within);
            facts.push(&[&group, &Value::int(self.best.len() as i64 + 1), &Value::Null, &deadline]);
        }
        self.best.clear();
        self.latest.iter_mut().for_each(Vec::clear);
    }
}
