//! Small random logs, full of ties and out of order, around a change of the clocks.

use std::ops::Range;

use fastrand::Rng;
use jiff::civil::{Date, DateTime, Weekday, date};
use jiff::{Span, ToSpan};

use crate::data::{DAY, SECOND, Value, Zone};

pub const HOUR: i64 = 3600 * SECOND;
pub const EVENTS: [&str; 3] = ["view", "cart", "pay"];

#[derive(Clone, Debug)]
pub struct Event {
    pub user: &'static str,
    pub time: i64,
    pub name: &'static str,
    pub plan: &'static str,
    pub amount: i64,
}

pub struct Log {
    pub zone: Zone,
    pub first_day: Date,
    /// In the order of the file. An empty user or plan is null.
    pub events: Vec<Event>,
}

pub struct Period {
    pub name: String,
    pub end: DateTime,
    pub times: Range<i64>,
}

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

impl Log {
    pub const DAYS: i64 = 10;

    pub fn random(random: &mut Rng) -> Self {
        // Each stretch has a new month in it, and an hour that happens twice or a day with no midnight.
        let (zone, first_day) =
            pick(random, &[("America/New_York", date(2025, 10, 27)), ("Africa/Cairo", date(2025, 4, 22))]);
        let mut log = Self { zone: Zone::named(zone).unwrap(), first_day, events: Vec::new() };
        let start = log.moment(first_day.into());
        let moments: Vec<i64> =
            (0..random.usize(1..30)).map(|_| start + random.i64(..).rem_euclid(Self::DAYS * 24) * HOUR).collect();
        for _ in 0..random.usize(1..70) {
            log.events.push(Event {
                user: pick(random, &["ana", "ana", "bo", "007", "7", "o'n", ""]),
                time: pick(random, &moments),
                name: pick(random, &EVENTS),
                plan: pick(random, &["free", "pro", ""]),
                amount: random.i64(0..10),
            });
        }
        log
    }

    pub fn csv(&self) -> String {
        let line = |Event { user, time, name, plan, amount }: &Event| {
            format!("{},{user},{name},{plan},{amount}\n", Zone::timestamp(*time))
        };
        self.events.iter().map(line).fold("time,user,event,plan,amount\n".into(), |text, line| text + &line)
    }

    pub fn moment(&self, local: DateTime) -> i64 {
        self.zone.rules().to_timestamp(local).unwrap().as_microsecond()
    }

    pub fn times(&self) -> Range<i64> {
        let times = || self.events.iter().map(|event| event.time);
        times().min().unwrap()..times().max().unwrap() + 1
    }

    /// Each user's events, by time and then by line.
    pub fn by_user(&self, keep: impl Fn(&Event) -> bool) -> Vec<Vec<&Event>> {
        let mut events: Vec<_> = self.events.iter().filter(|event| !event.user.is_empty() && keep(event)).collect();
        events.sort_by_key(|event| (event.user, event.time));
        events.chunk_by(|left, right| left.user == right.user).map(<[_]>::to_vec).collect()
    }

    /// The periods of `6 hours`, `1 day`, `1 week` or `1 month`, from before the log until after it.
    pub fn periods(&self, step: &str) -> Vec<Period> {
        let span: Span = step.parse().unwrap();
        let origin = match step {
            "1 week" => self.first_day.nth_weekday(-3, Weekday::Monday).unwrap(),
            "1 month" => self.first_day.first_of_month() - 1.month(),
            _ => self.first_day - 4.days(),
        };
        let starts = DateTime::from(origin).series(span);
        let period = |start: DateTime| {
            let times = self.moment(start)..self.moment(start + span);
            let name =
                if step == "6 hours" { Value::Time(times.start).to_text(&self.zone) } else { start.date().to_string() };
            Period { name, end: start + span, times }
        };
        starts.map(period).take_while(|period| period.times.start < self.times().end + 3 * Self::DAYS * DAY).collect()
    }
}
