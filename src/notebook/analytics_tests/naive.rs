//! Each analysis as the manual defines it, by brute force. Each function draws its own random settings.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::DateTime;

use super::log::{Event, Log, Period, pick};
use crate::graph::Cell;

const STATUSES: [&str; 4] = ["new", "returning", "resurrected", "dormant"];

pub type Users = BTreeSet<&'static str>;

/// A row of a result as CSV, and the users behind some of its columns.
pub type Row = (String, Vec<(&'static str, Users)>);

/// The settings that most analyses share.
pub struct Question<'a> {
    pub log: &'a Log,
    pub random: Rng,
    pub cell: Cell,
    pub least_amount: i64,
    pub until: Option<DateTime>,
    pub range: Range<i64>,
    grouped: bool,
}

impl<'a> Question<'a> {
    pub fn new(op: &str, log: &'a Log, mut random: Rng) -> Self {
        let mut cell = Cell::new("analysis", op).reading("logs");
        let least_amount = pick(&mut random, &[0, 0, 3]);
        cell = cell.with("where", if least_amount > 0 { "amount >= 3" } else { "" });
        let since = log.first_day + random.i64(-1..5).days();
        let until = since + random.i64(0..Log::DAYS).days();
        let mut range = i64::MIN..i64::MAX;
        if random.bool() {
            cell = cell.with("since", since.to_string());
            range.start = log.moment(since.into());
        }
        let end = random.bool().then(|| DateTime::from(until + 1.day()));
        if let Some(end) = end {
            cell = cell.with("until", until.to_string());
            range.end = log.moment(end);
        }
        Self { log, random, cell, least_amount, until: end, range, grouped: false }
    }

    pub fn set<T: Copy + Into<toml::Value>>(&mut self, key: &str, choices: &[T]) -> T {
        let choice = pick(&mut self.random, choices);
        self.cell.settings.insert(key.into(), choice.into());
        choice
    }

    fn event(&mut self, key: &str) -> impl Fn(&Event) -> bool + use<> {
        let name = self.set(key, &["*", "view", "pay"]);
        let least = self.least_amount;
        move |event| event.amount >= least && (name == "*" || event.name == name)
    }

    pub fn periods(&mut self) -> Vec<Period> {
        self.log.periods(self.set("step", &["6 hours", "1 day", "1 day", "1 week", "1 month"]))
    }

    pub fn maybe_group(&mut self) {
        self.grouped = self.set("by", &["", "plan"]) == "plan";
    }

    /// An event's group as it appears in a row, after a key that sorts null last.
    pub fn group(&self, event: &Event) -> (bool, String) {
        if self.grouped { (event.plan.is_empty(), format!("{},", event.plan)) } else { Default::default() }
    }

    pub fn groups<'e>(&self, events: impl Iterator<Item = &'e Event>) -> BTreeSet<(bool, String)> {
        events.map(|event| self.group(event)).chain((!self.grouped).then(Default::default)).collect()
    }

    pub fn shows(&self, period: &Period) -> bool {
        let start = if self.range.start == i64::MIN { self.log.times().start } else { self.range.start };
        let end = if self.range.end == i64::MAX { self.log.times().end } else { self.range.end };
        start < end && period.times.start < end && start < period.times.end
    }
}

pub fn users<'e>(events: impl IntoIterator<Item = &'e Event>) -> Users {
    events.into_iter().map(|event| event.user).filter(|user| !user.is_empty()).collect()
}

pub fn segment(question: &mut Question) -> Vec<Row> {
    let matches = question.event("event");
    let periods = question.periods();
    let log = question.log;
    let span: Option<jiff::Span> = question.set("span", &["", "", "1 day", "3 days", "1 month"]).parse().ok();
    let measure = question.set("measure", &["", "", "", "sum(amount)", "max(amount)", "count(DISTINCT plan)"]);
    let unique = measure.is_empty() && question.set("unique", &[true, true, false]);
    question.maybe_group();
    let covered = |period: &Period| -> Vec<&Event> {
        let end = question.until.map_or(period.end, |until| until.min(period.end));
        let start = span.map_or(period.times.start.max(question.range.start), |span| log.moment(end - span));
        let counts = |event: &&Event| matches(event) && (start..log.moment(end)).contains(&event.time);
        log.events.iter().filter(counts).filter(|event| !unique || !event.user.is_empty()).collect()
    };
    // A group's events may all be in a window that ends after the data does.
    let reached = periods
        .iter()
        .filter(|period| period.times.end > question.range.start && period.times.start < question.range.end);
    let groups = question.groups(reached.flat_map(covered));
    let mut rows = Vec::new();
    for period in periods.iter().filter(|period| question.shows(period)) {
        for group in &groups {
            let events = || covered(period).into_iter().filter(|event| question.group(event) == *group);
            let amounts = || events().map(|event| event.amount);
            let value = match measure {
                "" if unique => users(events()).len().to_string(),
                "" => events().count().to_string(),
                "sum(amount)" => amounts().sum::<i64>().to_string(),
                "max(amount)" => amounts().max().map_or(String::new(), |most| most.to_string()),
                _ => BTreeSet::from_iter(events().map(|event| event.plan).filter(|plan| !plan.is_empty()))
                    .len()
                    .to_string(),
            };
            rows.push((format!("{},{}{value}", period.name, group.1), vec![("value", users(events()))]));
        }
    }
    rows
}

pub fn retention(question: &mut Question) -> Vec<Row> {
    let starts = question.event("start");
    let returns = question.event("return");
    let periods = question.periods();
    let or_after = question.set("mode", &["on", "on-or-after"]) != "on";
    let most = question.set("periods", &[2, 1000]);
    let measured = question.set("measure", &["", "sum(amount)"]) == "sum(amount)";
    let cumulative = measured && question.set("cumulative", &[true, false]);
    question.maybe_group();
    let index = |time: i64| periods.iter().position(|period| period.times.contains(&time)).unwrap();
    let mut cohorts: BTreeMap<_, Vec<Vec<&Event>>> = BTreeMap::new();
    for events in question.log.by_user(|_| true) {
        if let Some(first) =
            events.iter().find(|event| starts(event)).filter(|first| question.range.contains(&first.time))
        {
            cohorts.entry((index(first.time), question.group(first))).or_default().push(events);
        }
    }
    let mut rows = Vec::new();
    for ((cohort, (_, group)), members) in cohorts {
        let returned = |within: Range<usize>| {
            Vec::from_iter(
                members.iter().flatten().copied().filter(|event| returns(event) && within.contains(&index(event.time))),
            )
        };
        let everyone = users(members.iter().flatten().copied());
        for at in cohort..=index(question.log.times().end - 1).min(cohort + most as usize) {
            let back = if at == cohort {
                everyone.clone()
            } else {
                users(returned(at..if or_after { usize::MAX } else { at + 1 }))
            };
            let value: i64 =
                returned(if cumulative { cohort } else { at }..at + 1).iter().map(|event| event.amount).sum();
            let value = if measured { format!(",{value}") } else { String::new() };
            let text =
                format!("{},{group}{},{},{}{value}", periods[cohort].name, at - cohort, back.len(), everyone.len());
            rows.push((text, vec![("users", back), ("cohort_size", everyone.clone())]));
        }
    }
    rows
}

pub fn lifecycle(question: &mut Question) -> Vec<Row> {
    let matches = question.event("event");
    let periods = question.periods();
    let active = |times: Range<i64>| {
        users(question.log.events.iter().filter(|event| matches(event) && times.contains(&event.time)))
    };
    let row = |pair: &[Period]| {
        let now = active(pair[1].times.start.max(question.range.start)..pair[1].times.end.min(question.range.end));
        let before = active(pair[0].times.clone());
        let ever = active(i64::MIN..pair[1].times.start);
        let sets = [&now - &ever, &now & &before, &(&now & &ever) - &before, &before - &now];
        let counts = sets.each_ref().map(|set| set.len().to_string()).join(",");
        (format!("{},{counts}", pair[1].name), STATUSES.into_iter().zip(sets).collect())
    };
    periods.windows(2).filter(|pair| question.shows(&pair[1])).map(row).collect()
}

pub fn stickiness(question: &mut Question) -> Vec<Row> {
    let matches = question.event("event");
    let days = question.log.periods("1 day");
    let mut by_days: BTreeMap<usize, Users> = BTreeMap::new();
    for events in question.log.by_user(|event| matches(event) && question.range.contains(&event.time)) {
        let active = days.iter().filter(|day| events.iter().any(|event| day.times.contains(&event.time)));
        by_days.entry(active.count()).or_default().insert(events[0].user);
    }
    by_days.into_iter().map(|(days, users)| (format!("{days},{}", users.len()), vec![("users", users)])).collect()
}

pub fn paths(question: &mut Question) -> Vec<Row> {
    let starts = question.event("start");
    let most = question.set("steps", &[1, 3, 99]);
    let mut moves: BTreeMap<_, Users> = BTreeMap::new();
    for events in
        question.log.by_user(|event| event.amount >= question.least_amount && question.range.contains(&event.time))
    {
        let mut names: Vec<_> =
            events.iter().skip_while(|event| !starts(event)).map(|event| event.name).chain([""]).collect();
        names.dedup();
        for (step, pair) in (1..=most).zip(names.windows(2)) {
            moves.entry((step, pair[0], pair[1].is_empty(), pair[1])).or_default().insert(events[0].user);
        }
    }
    let row = |((step, source, _, target), users): (_, Users)| {
        (format!("{step},{source},{target},{}", users.len()), vec![("users", users)])
    };
    moves.into_iter().map(row).collect()
}

pub fn cohort(question: &mut Question) -> Vec<Row> {
    let matches = question.event("event");
    let did = question.set("users", &["did", "did-not"]) == "did";
    let times = question.set("at_least", &[0, 1, 2])..=question.set("at_most", &[2, 99]);
    let counts = |user, event: &Event| event.user == user && matches(event) && question.range.contains(&event.time);
    let count = |user| question.log.events.iter().filter(|event| counts(user, event)).count() as i32;
    let kept =
        question.log.events.iter().filter(|event| !event.user.is_empty() && times.contains(&count(event.user)) == did);
    kept.map(|event| (event.user.to_string(), Vec::new())).collect()
}
