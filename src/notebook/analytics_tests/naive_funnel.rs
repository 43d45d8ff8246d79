//! A funnel with any of its options, by listing every attempt.

use std::cmp::Reverse;

use super::log::{EVENTS, Event, HOUR, pick};
use super::naive::{Question, Row, users};
use crate::data::SECOND;

/// Records of one user, each with the step that it fills.
type Attempt = Vec<(usize, usize)>;

struct Outcome<'a> {
    /// The first event that started an attempt.
    first: &'a Event,
    times: Vec<i64>,
    is_open: bool,
}

pub fn plain(question: &mut Question) -> Vec<Row> {
    funnel(question, "sequence", false, false, false)
}

pub fn with_options(question: &mut Question) -> Vec<Row> {
    let order = question.set("order", &["sequence", "strict", "any"]);
    let excludes = !question.set("exclude", &["", "cart WHERE amount < 5"]).is_empty();
    let holds_plan = question.set("same", &["", "plan"]) == "plan";
    let is_trend = question.random.bool();
    funnel(question, order, excludes, holds_plan, is_trend)
}

fn funnel(question: &mut Question, order: &str, excludes: bool, holds_plan: bool, is_trend: bool) -> Vec<Row> {
    let random = &mut question.random;
    let steps: Vec<(&str, i64)> = (0..random.usize(1..5))
        .map(|_| (pick(random, &[EVENTS[0], EVENTS[1], EVENTS[2], "*"]), pick(random, &[0, 0, 5])))
        .collect();
    let texts = Vec::from_iter(steps.iter().map(|(name, least)| format!("{name} WHERE amount >= {least}")));
    let within = pick(random, &[1, 24, 72]);
    let cell = question.cell.clone().with("steps", texts).with("within", format!("{within} hours"));
    question.cell = cell.with("waiting", true).with("timing", true);
    question.maybe_group();
    let mut periods = vec![(String::new(), i64::MIN..i64::MAX)];
    if is_trend {
        let shown = question.periods().into_iter().filter(|period| question.shows(period));
        periods = shown.map(|period| (format!("{},", period.name), period.times)).collect();
    }

    let is_excluded = |event: &Event| excludes && event.name == "cart" && event.amount < 5;
    // Whether the record may be the attempt's next, as the step.
    let extends = |events: &[&Event], attempt: &Attempt, record: usize, step: usize| {
        let event = events[record];
        let (name, least) = steps[step];
        let fits =
            (name == "*" || name == event.name) && event.amount >= least && !(holds_plan && event.plan.is_empty());
        let Some((&(first, _), &(last, _))) = attempt.first().zip(attempt.last()) else {
            return fits && question.range.contains(&event.time) && (step == 0 || order == "any");
        };
        let follows = match order {
            "strict" => record == last + 1 && step == attempt.len(),
            "any" => record > last,
            _ => event.time >= events[last].time && step == attempt.len() && !is_excluded(event),
        };
        fits && follows
            && attempt.iter().all(|used| used.0 != record && used.1 != step)
            && event.time <= events[first].time + within * HOUR
            && !(holds_plan && event.plan != events[first].plan)
            && !events[first.min(record) + 1..=first.max(record)].iter().any(|event| is_excluded(event))
    };
    let mut outcomes: Vec<Vec<Outcome>> = periods.iter().map(|_| Vec::new()).collect();
    for events in question.log.by_user(|event| event.amount >= question.least_amount) {
        let mut attempts: Vec<Attempt> = vec![Vec::new()];
        let mut next = 0;
        while let Some(attempt) = attempts.get(next).cloned() {
            let choices = (0..events.len()).flat_map(|record| (0..steps.len()).map(move |step| (record, step)));
            let choices = choices.filter(|(record, step)| extends(&events, &attempt, *record, *step));
            attempts.extend(choices.map(|choice| [&attempt, &[choice][..]].concat()));
            next += 1;
        }
        for ((_, times), outcomes) in periods.iter().zip(&mut outcomes) {
            let own = || attempts[1..].iter().filter(|attempt| times.contains(&events[attempt[0].0].time));
            let all_times = own().map(|attempt| Vec::from_iter(attempt.iter().map(|(record, _)| events[*record].time)));
            let best = all_times
                .min_by_key(|times| (Reverse(times.len()), times.last().copied(), Reverse(times[0]), times.clone()));
            let is_open = own().any(|attempt| {
                let (first, _) = attempt[0];
                events[first].time + within * HOUR >= question.log.times().end
                    && !events[first + 1..].iter().any(|event| is_excluded(event))
                    && (order != "strict" || first + attempt.len() == events.len())
            });
            let first = own().map(|attempt| attempt[0].0).min();
            outcomes.extend(first.zip(best).map(|(first, times)| Outcome { first: events[first], times, is_open }));
        }
    }

    let groups = question.groups(outcomes.iter().flatten().map(|outcome| outcome.first));
    let mut rows = Vec::new();
    for ((period, _), outcomes) in periods.iter().zip(&outcomes) {
        for (step, (name, _)) in (1..).zip(&steps) {
            let name = if order == "any" { format!("any {step} of {}", steps.len()) } else { name.to_string() };
            for group in &groups {
                let members = || outcomes.iter().filter(|outcome| question.group(outcome.first) == *group);
                let those = |test: &dyn Fn(&Outcome) -> bool| {
                    users(members().filter(|outcome| test(outcome)).map(|outcome| outcome.first))
                };
                let reached = those(&|outcome| outcome.times.len() >= step);
                let [dropped, waiting] = [false, true]
                    .map(|is_open| those(&|outcome| outcome.times.len() + 1 == step && outcome.is_open == is_open));
                let wait = |times: &[i64]| Some((times.get(step - 1)? - times[step.checked_sub(2)?]) / SECOND);
                let median = median(members().filter_map(|outcome| wait(&outcome.times)).collect());
                let text = format!(
                    "{period}{step},{name},{}{},{median},{},{}",
                    group.1,
                    reached.len(),
                    dropped.len(),
                    waiting.len()
                );
                rows.push((text, vec![("users", reached), ("dropped", dropped), ("waiting", waiting)]));
            }
        }
    }
    rows
}

fn median(mut values: Vec<i64>) -> String {
    values.sort_unstable();
    values
        .get(values.len() / 2)
        .map_or(String::new(), |upper| (values[(values.len() - 1) / 2].midpoint(*upper)).to_string())
}
