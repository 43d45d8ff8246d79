//! The times that the data covers, as an aggregate. It keeps stretches apart, so that a stray time can be told.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::time_range::TimeRange;
use super::windows::{MOST_PERIODS, too_many_periods};
use crate::data::{
    Calendar, Clock, Column, DAY, Error, Remedy, Result, SECOND, Type, Value, Warning, Zone, row, time_bounds,
};
use crate::monoid::Fold;

/// Data that pauses for this long has stray times.
pub(super) const LONGEST_PAUSE: i64 = 10 * 365 * DAY;

/// Times are kept apart in slots of 2^45 microseconds, which is 407 days.
const SLOT_BITS: u32 = 45;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Stretch {
    first: i64,
    last: i64,
    rows: u64,
}

impl Stretch {
    #[inline]
    fn absorb(&mut self, other: Self) {
        *self =
            Self { first: self.first.min(other.first), last: self.last.max(other.last), rows: self.rows + other.rows };
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Slots {
    /// In order.
    stretches: Vec<Stretch>,
    has_times_of_day: bool,
}

impl Slots {
    #[inline]
    fn add(&mut self, new: Stretch) {
        match self.stretches.binary_search_by_key(&(new.first >> SLOT_BITS), |stretch| stretch.first >> SLOT_BITS) {
            Ok(index) => self.stretches[index].absorb(new),
            Err(index) => self.stretches.insert(index, new),
        }
    }

    fn encoded(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("numbers always serialise")
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        postcard::from_bytes(bytes).map_err(|cause| Error::run(format!("the data's time range is damaged: {cause}")))
    }
}

#[derive(Clone, Debug, Hash)]
pub struct Coverage(pub Zone);

impl Coverage {
    fn is_midnight(&self, time: i64) -> bool {
        self.0.rules().to_datetime(Zone::timestamp(time)).time() == jiff::civil::Time::MIN
    }
}

impl Fold for Coverage {
    type State = Slots;

    fn result_type(&self) -> Type {
        Type::Bytes
    }

    #[inline]
    fn add(&self, slots: &mut Slots, args: &[Arc<Column>], row: usize, _: &mut Vec<u8>) -> Result<()> {
        if let Some(time) = args[0].times()[row] {
            slots.has_times_of_day = slots.has_times_of_day || !self.is_midnight(time);
            slots.add(Stretch { first: time, last: time, rows: 1 });
        }
        Ok(())
    }

    fn add_all(&self, slots: &mut Slots, args: &[Arc<Column>]) -> bool {
        let (first, last, rows) = time_bounds(args[0].times());
        let all = Stretch { first, last, rows: rows as u64 };
        slots.has_times_of_day = slots.has_times_of_day || all.rows > 0 && !self.is_midnight(all.last);
        if !slots.has_times_of_day || rows == 0 {
            return false;
        }
        let border = last >> SLOT_BITS << SLOT_BITS;
        if border <= first {
            slots.add(all);
            return true;
        }
        // Rows in no order mostly span the whole log, which often lies in two slots.
        if first >> SLOT_BITS != (border - 1) >> SLOT_BITS {
            return false;
        }
        let mut early = Stretch { first, last: first, rows: 0 };
        let mut late = Stretch { first: last, last, rows: 0 };
        for time in args[0].times().iter().flatten() {
            early.last = early.last.max(select_unpredictable(*time < border, *time, first));
            late.first = late.first.min(select_unpredictable(*time < border, last, *time));
            early.rows += u64::from(*time < border);
        }
        late.rows = all.rows - early.rows;
        slots.add(early);
        slots.add(late);
        true
    }

    fn write(&self, slots: &Slots, out: &mut Vec<u8>) {
        row::write_bytes(Some(&slots.encoded()), out);
    }

    fn merge(&self, slots: &mut Slots, input: &mut &[u8]) -> Result<()> {
        let other = Slots::decode(row::read_bytes(input).unwrap_or_default())?;
        slots.has_times_of_day |= other.has_times_of_day;
        other.stretches.into_iter().for_each(|stretch| slots.add(stretch));
        Ok(())
    }

    fn finish(&self, slots: &mut Slots) -> Result<Value> {
        Ok(Value::Bytes(slots.encoded()))
    }
}

/// A result of `Coverage`, read back. It has one stretch, unless there are stray times or none at all.
#[derive(Default)]
pub struct CoveredTimes(Vec<Stretch>);

impl CoveredTimes {
    pub fn read(coverage: &Value, zone: &Zone) -> Result<Self> {
        let Value::Bytes(bytes) = coverage else { return Ok(Self::default()) };
        let Slots { mut stretches, has_times_of_day } = Slots::decode(bytes)?;
        stretches.dedup_by(|next, kept| (next.first - kept.last < LONGEST_PAUSE).then(|| kept.absorb(*next)).is_some());
        // Data that has only dates covers the whole of its last day.
        let mut clock = Clock::new(zone);
        for stretch in stretches.iter_mut().filter(|_| !has_times_of_day) {
            let date = clock.date(stretch.last);
            stretch.last = clock.start_of(date + 1) - 1;
        }
        Ok(Self(stretches))
    }

    pub fn first(&self) -> Option<i64> {
        self.0.first().map(|stretch| stretch.first)
    }

    pub fn last(&self) -> Option<i64> {
        self.0.last().map(|stretch| stretch.last)
    }

    /// Few logs have a record at the very first and last moment, so a twentieth of the time, up to an hour, may be
    /// missing at each end.
    pub fn covers(&self, times: &Range<i64>) -> bool {
        let slack = ((times.end - times.start) / 20).min(3600 * SECOND);
        self.0.iter().any(|stretch| stretch.first <= times.start + slack && times.end - slack <= stretch.last + 1)
    }

    /// The periods from `first` to `last`, less long runs of empty ones between stray times and the rest.
    pub fn periods(&self, first: i64, last: i64, calendar: &mut Calendar) -> Result<Vec<i64>> {
        const LONGEST_EMPTY_RUN: i64 = 1000;
        let mut runs = Vec::new();
        let mut next = first;
        for pair in self.0.windows(2) {
            let before = calendar.period(pair[0].last);
            let after = calendar.period(pair[1].first);
            if after.min(last) - before.max(first) > LONGEST_EMPTY_RUN {
                runs.push(next..before + 1);
                next = after;
            }
        }
        runs.push(next..last + 1);
        if runs.iter().map(|run| (run.end - run.start).max(0)).sum::<i64>() > MOST_PERIODS {
            return Err(too_many_periods());
        }
        Ok(runs.into_iter().flatten().collect())
    }

    pub fn outside_warning(&self, range: TimeRange, zone: &Zone) -> Option<Warning> {
        let (first, last) = self.first().zip(self.last())?;
        let is_outside = range.start.is_some_and(|start| last < start) || range.end.is_some_and(|end| end <= first);
        let [first, last] = [first, last].map(|time| Value::Date(Clock::new(zone).date(time)).to_text(zone));
        let warning = Warning::new(format!("the time range lies outside the data, which is from {first} to {last}"));
        is_outside.then(|| warning.with_remedy(Remedy::set("Use all of the data", &[("since", ""), ("until", "")])))
    }

    pub fn stray_warning(&self, fills_periods: bool, zone: &Zone) -> Option<Warning> {
        let main = self.0.iter().max_by_key(|stretch| stretch.rows)?;
        let strays = || self.0.iter().filter(|stretch| stretch.first != main.first);
        let example = strays().next()?.first;
        let rows = strays().map(|stretch| stretch.rows).sum::<u64>();
        let effect = if fills_periods {
            "long runs of empty periods between them are left out"
        } else {
            "counted like any other"
        };
        let [first, last] = [main.first, main.last].map(|time| Value::Date(Clock::new(zone).date(time)).to_text(zone));
        let remedy = Remedy::set(format!("Keep {first} to {last}"), &[("since", &first), ("until", &last)]);
        let warning = Warning::new(format!(
            "{rows} {} a stray time, ten years or more from the rest (such as {}): {effect}",
            if rows == 1 { "row has" } else { "rows have" },
            Value::Time(example).to_text(zone),
        ));
        Some(warning.with_remedy(remedy))
    }
}
