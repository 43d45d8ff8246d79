//! A segment with several series and a formula, over periods or over the whole range.

use std::cmp::Reverse;
use std::ops::Range;

use super::log::{Event, Period, pick};
use super::naive::{Question, Row, users};
use crate::data::{Clock, Value};

/// Not in the order of the alphabet.
const NAMES: [&str; 3] = ["z", "two words", "a"];

struct Series {
    event: &'static str,
    least: i64,
    counts: &'static str,
    span: Option<jiff::Span>,
}

impl Series {
    /// Sets the cell's `series` and `formulas`.
    fn random(question: &mut Question, spans: &[&str]) -> Vec<Self> {
        let mut texts = toml::Table::new();
        let random = &mut question.random;
        let series = NAMES.map(|name| {
            let event = pick(random, &["*", "view", "pay"]);
            let least = pick(random, &[0, 5]);
            let counts = pick(random, &["", "UNIQUE", "MEASURE sum(amount)"]);
            let span = pick(random, spans);
            let quoted = if event == "*" { event.into() } else { format!("'{event}'") };
            let keyword = if span.is_empty() { "" } else { "SPAN" };
            texts.insert(name.into(), format!("{quoted} {keyword} {span} WHERE amount >= {least} {counts}").into());
            Self { event, least: least.max(question.least_amount), counts, span: span.parse().ok() }
        });
        let formulas = toml::toml! { less = "z - `two words`" };
        question.cell = question.cell.clone().with("series", texts).with("formulas", formulas);
        question.maybe_group();
        series.into()
    }

    fn events<'a>(&self, question: &Question<'a>, times: Range<i64>) -> Vec<&'a Event> {
        let counts = |event: &&Event| {
            ["*", event.name].contains(&self.event)
                && event.amount >= self.least
                && times.contains(&event.time)
                && !(self.counts == "UNIQUE" && event.user.is_empty())
        };
        question.log.events.iter().filter(counts).collect()
    }

    fn value(&self, events: &[&Event]) -> i64 {
        match self.counts {
            "" => events.len() as i64,
            "UNIQUE" => users(events.iter().copied()).len() as i64,
            _ => events.iter().map(|event| event.amount).sum(),
        }
    }
}

/// The row, and the value of its first series.
fn row(
    question: &Question,
    series: &[Series],
    period: &str,
    group: &(bool, String),
    times: impl Fn(&Series) -> Range<i64>,
) -> (Row, i64) {
    let events = |series: &Series| {
        Vec::from_iter(
            series.events(question, times(series)).into_iter().filter(|event| question.group(event) == *group),
        )
    };
    let [z, two, a] = [0, 1, 2].map(|index| series[index].value(&events(&series[index])));
    let mut behind = Vec::from_iter(NAMES.into_iter().zip(series).map(|(name, series)| (name, users(events(series)))));
    behind.push(("less", &behind[0].1 | &behind[1].1));
    ((format!("{period},{}{z},{two},{a},{}", group.1, z - two), behind), z)
}

pub fn by_period(question: &mut Question) -> Vec<Row> {
    let series = Series::random(question, &["", "", "3 days"]);
    let periods = question.periods();
    let times = |series: &Series, period: &Period| {
        let end = question.until.map_or(period.end, |until| until.min(period.end));
        let start =
            series.span.map_or(period.times.start.max(question.range.start), |span| question.log.moment(end - span));
        start..question.log.moment(end)
    };
    let reached = periods
        .iter()
        .filter(|period| period.times.end > question.range.start && period.times.start < question.range.end);
    let events =
        reached.flat_map(|period| series.iter().flat_map(|series| series.events(question, times(series, period))));
    let groups = question.groups(events);
    let mut rows = Vec::new();
    for period in periods.iter().filter(|period| question.shows(period)) {
        rows.extend(
            groups.iter().map(|group| row(question, &series, &period.name, group, |series| times(series, period)).0),
        );
    }
    rows
}

pub fn whole_range(question: &mut Question) -> Vec<Row> {
    let series = Series::random(question, &[""]);
    question.set("step", &["all", "ALL"]);
    let range = question.range.clone();
    let start = if range.start == i64::MIN { question.log.times().start } else { range.start };
    let zone = &question.log.zone;
    let day = Value::Date(Clock::new(zone).date(start)).to_text(zone);
    let groups = question.groups(series.iter().flat_map(|series| series.events(question, range.clone())));
    let groups = groups.iter().filter(|_| start < range.end);
    let mut rows = Vec::from_iter(groups.map(|group| row(question, &series, &day, group, |_| range.clone())));
    rows.sort_by_key(|(_, size)| Reverse(*size));
    rows.into_iter().map(|(row, _)| row).collect()
}
