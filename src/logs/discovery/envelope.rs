//! Finds the list of records in JSON that wraps it, such as an API's response or a batch of events.

use std::ops::Range;

use crate::logs::framing::{PathStep, RecordPath, Values, members, value_end};
use crate::logs::record::Envelope;
use crate::logs::roles::looks_like_time;

/// An object with a time of its own is a record, unless its list has one of these names.
const USUAL_KEYS: [&str; 11] =
    ["records", "events", "logevents", "batch", "results", "hits", "entries", "logs", "data", "value", "rows"];
const DEEPEST: usize = 8;
/// The first envelopes may be empty.
const SAMPLED_ENVELOPES: usize = 20;

/// The envelope of the JSON that `bytes` start with, if it has one, and where its first record is.
pub fn find(bytes: &[u8]) -> Option<(Envelope, usize)> {
    let is_in_list = bytes.starts_with(b"[");
    let outermost = Values::new(bytes).map(|(value, _)| value).filter(|value| bytes[value.start] == b'{');
    let objects: Vec<Range<usize>> = outermost.take(SAMPLED_ENVELOPES).collect();
    let is_alone = objects.len() == 1 && !is_in_list;
    let (object, list) = objects.iter().find_map(|object| {
        let mut lists = Vec::new();
        lists_in(bytes, object.start, &mut Vec::new(), &mut lists);
        let timed = lists.iter().filter(|list| has_time(bytes, list.first.start, 2)).min_by_key(|list| {
            (list.steps.iter().filter(|step| **step == PathStep::Each).count(), std::cmp::Reverse(list.size))
        });
        let largest = lists.iter().find(|list| is_alone && 5 * list.size > 3 * object.len());
        Some((object, timed.or(largest.filter(|list| list.has_usual_key() || list.has_several(bytes)))?.clone()))
    })?;
    let is_record = has_time(bytes, object.start, 1) && !(list.has_usual_key() && has_time(bytes, list.first.start, 2));
    let has_list = |object: &&Range<usize>| {
        members(bytes, object.start)
            .any(|(key, _)| matches!(&list.steps[0], PathStep::Member(own) if own.as_bytes() == &bytes[key]))
    };
    if is_record || 2 * objects.iter().filter(has_list).count() <= objects.len() {
        return None;
    }
    let opening = |start: usize| members(bytes, start).next().map(|(key, _)| &bytes[start..=key.end]);
    let opening = opening(object.start).filter(|own| !is_in_list && Some(*own) != opening(list.first.start));
    let steps = is_in_list.then_some(PathStep::Each).into_iter().chain(list.steps).collect();
    let path = RecordPath { steps, opening: opening.map(|text| String::from_utf8_lossy(text).into()) };
    Envelope::at_first_record(bytes, path, !is_alone)
}

/// A list of objects.
#[derive(Clone)]
struct List {
    steps: Vec<PathStep>,
    first: Range<usize>,
    size: usize,
}

impl List {
    fn has_usual_key(&self) -> bool {
        let is_usual = |key: &str| USUAL_KEYS.iter().any(|usual| key.eq_ignore_ascii_case(usual));
        matches!(&self.steps[..], [.., PathStep::Member(key), _] if is_usual(key))
    }

    fn has_several(&self, bytes: &[u8]) -> bool {
        bytes[self.first.end..].trim_ascii_start().starts_with(b",")
    }
}

/// Adds those in the object at `start`, outer ones first.
fn lists_in(bytes: &[u8], start: usize, steps: &mut Vec<PathStep>, lists: &mut Vec<List>) {
    let depth = steps.len();
    for (key, value) in members(bytes, start).take_while(|_| depth < DEEPEST) {
        steps.push(PathStep::Member(String::from_utf8_lossy(&bytes[key]).into()));
        let inside = value.end - bytes[value.start + 1..value.end].trim_ascii_start().len();
        match (bytes[value.start], bytes.get(inside)) {
            (b'{', _) => lists_in(bytes, value.start, steps, lists),
            (b'[', Some(b'{')) => {
                steps.push(PathStep::Each);
                let first = inside..value_end(bytes, inside).unwrap_or(bytes.len());
                lists.push(List { steps: steps.clone(), first, size: value.len() });
                lists_in(bytes, inside, steps, lists);
            }
            _ => {}
        }
        steps.truncate(depth);
    }
}

/// Whether the object at `start` has a time, at most `depth` objects down.
fn has_time(bytes: &[u8], start: usize, depth: usize) -> bool {
    members(bytes, start).any(|(key, value)| match &bytes[value.clone()] {
        [b'{', ..] => depth > 1 && has_time(bytes, value.start, depth - 1),
        text if text.len() > 100 => false,
        text => looks_like_time(&String::from_utf8_lossy(&bytes[key]), String::from_utf8_lossy(text).trim_matches('"')),
    })
}
