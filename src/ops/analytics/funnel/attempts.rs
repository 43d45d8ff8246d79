//! How far one user gets through a funnel that has no `Rules`.
//!
//! Of the attempts that have reached a step, the one that started last has the most time left, so only it is kept.

use super::matching::TiedRecords;
use crate::data::{Column, Number, SECOND, Value};
use crate::ops::analytics::parts::{Journey, JourneyRows};

/// Reads each event's time, its steps, and perhaps its group. Gives `group,step,seconds,deadline`: a row for each step
/// reached, with the time since the one before, then a row for the step missed, with the end of the user's last window.
#[derive(Clone, Debug, Hash)]
pub struct Attempts {
    within: i64,
    /// For each step, the times of the steps up to it in the latest attempt that reached it; empty if none did.
    latest: Vec<Vec<i64>>,
    /// The attempt that first got furthest.
    best: Vec<i64>,
    /// The records at `now`.
    tied: TiedRecords,
    now: i64,
    group: Option<Value>,
}

impl Attempts {
    pub fn new(steps: usize, within: i64) -> Self {
        Self {
            within,
            latest: vec![Vec::new(); steps],
            best: Vec::new(),
            tied: TiedRecords::default(),
            now: 0,
            group: None,
        }
    }

    /// Extends every attempt with the records at `now`. The longest go first, so that none uses a record twice.
    fn advance(&mut self) {
        let offered = self.tied.offered();
        for next in (0..self.latest.len()).rev().filter(|next| offered >> next & 1 == 1) {
            let start = if next == 0 { Some(&self.now) } else { self.latest[next - 1].first() };
            let Some(&start) = start.filter(|start| self.now - **start <= self.within) else { continue };
            for step in next..next + self.tied.steps_filled_from(next, self.latest.len()) {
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
}

/// The rows for a user's best attempt, whose steps were at `times`. `deadline` is set if it missed one.
pub fn write_attempt(times: &[i64], deadline: Option<i64>, mut push: impl FnMut([&Value; 3])) {
    for (index, time) in times.iter().enumerate() {
        let waited = index.checked_sub(1).map(|before| (time - times[before]) as f64 / SECOND as f64);
        let seconds = waited.and_then(Number::from_float).map_or(Value::Null, Value::Number);
        push([&Value::int(index as i64 + 1), &seconds, &Value::Null]);
    }
    if let Some(deadline) = deadline {
        push([&Value::int(times.len() as i64 + 1), &Value::Null, &Value::Time(deadline)]);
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
        self.tied.add(steps as u32, self.latest.len());
        if self.group.is_none() && steps & 1 == 1 {
            self.group = Some(columns.get(2).map_or(Value::Null, |groups| groups.value(row)));
        }
    }

    fn leave(&mut self, facts: &mut JourneyRows) {
        self.advance();
        let Some(group) = self.group.take() else { return };
        let deadline = (self.best.len() < self.latest.len()).then(|| self.latest[0][0] + self.within);
        write_attempt(&self.best, deadline, |[step, seconds, deadline]| facts.push(&[&group, step, seconds, deadline]));
        self.best.clear();
        self.latest.iter_mut().for_each(Vec::clear);
    }
}
