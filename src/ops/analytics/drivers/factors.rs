//! Following each user: what was known of them early, and whether they reached the goal afterwards.

use std::collections::BTreeMap;

use crate::data::{Column, Type, Value};
use crate::expr::quote_text;
use crate::ops::analytics::dimensions::Dimension;
use crate::ops::analytics::parts::{Journey, JourneyRows};

/// The `source` of the row that every user has, and of their actions. Those of the dimensions follow.
pub const EVERYONE: i64 = 0;
pub const ACTIONS: i64 = 1;
const OFTEN: u32 = 3;

pub const FACTS: [(&str, Type); 4] =
    [("source", Type::Number), ("factor", Type::Text), ("started", Type::Time), ("succeeded", Type::Bool)];

/// It reads the time, whether the event is a start, whether it is a goal, its name, and each dimension as text.
#[derive(Clone, Debug, Default, Hash)]
pub struct Factors {
    early: i64,
    within: i64,
    /// Each one's expression, and whether its values need quotes.
    dimensions: Vec<(String, bool)>,
    started: Option<i64>,
    succeeded: bool,
    actions: BTreeMap<Vec<u8>, u32>,
    /// Empty until a dimension has a value.
    latest: Vec<Vec<u8>>,
}

impl Factors {
    pub fn new(early: i64, within: i64, dimensions: &[Dimension]) -> Self {
        let spelling =
            |dimension: &Dimension| (dimension.text.clone(), !matches!(dimension.field.ty, Type::Number | Type::Bool));
        let latest = vec![Vec::new(); dimensions.len()];
        Self { early, within, dimensions: dimensions.iter().map(spelling).collect(), latest, ..Self::default() }
    }

    fn write(&self, started: i64, facts: &mut JourneyRows) {
        let mut push = |source: i64, factor: Value| {
            facts.push(&[&Value::int(source), &factor, &Value::Time(started), &Value::Bool(self.succeeded)]);
        };
        push(EVERYONE, Value::Null);
        for (event, times) in &self.actions {
            let event = String::from_utf8_lossy(event);
            push(ACTIONS, Value::Text(format!("did {event}")));
            if *times >= OFTEN {
                push(ACTIONS, Value::Text(format!("did {event} {OFTEN}+ times")));
            }
        }
        for (source, ((text, is_quoted), value)) in (ACTIONS + 1..).zip(self.dimensions.iter().zip(&self.latest)) {
            let value = String::from_utf8_lossy(value);
            if !value.is_empty() {
                push(
                    source,
                    Value::Text(format!("{text} = {}", if *is_quoted { quote_text(&value) } else { value.into() })),
                );
            }
        }
    }
}

impl Journey for Factors {
    fn visit(&mut self, columns: &[&Column], row: usize, _: &mut JourneyRows) {
        let [time, is_start, is_goal, event, dimensions @ ..] = columns else { return };
        let Some(time) = time.times()[row] else { return };
        if is_start.bools()[row] == Some(true) {
            self.started.get_or_insert(time);
        }
        if let Some(age) = self.started.map(|started| time - started).filter(|age| *age > self.early) {
            self.succeeded |= age <= self.within && is_goal.bools()[row] == Some(true);
            return;
        }
        if let Some(event) = event.texts().get(row).filter(|event| !event.is_empty()) {
            match self.actions.get_mut(event) {
                Some(times) => *times = times.saturating_add(1),
                None => _ = self.actions.insert(event.into(), 1),
            }
        }
        for (column, latest) in dimensions.iter().zip(&mut self.latest) {
            if let Some(value) = column.texts().get(row).filter(|value| !value.is_empty()) {
                value.clone_into(latest);
            }
        }
    }

    fn leave(&mut self, facts: &mut JourneyRows) {
        if let Some(started) = self.started.take() {
            self.write(started, facts);
        }
        self.succeeded = false;
        self.actions.clear();
        self.latest.iter_mut().for_each(Vec::clear);
    }
}

/// Passes on only the first rows of each group, so that a field with a value for every user cannot fill memory.
#[derive(Clone, Debug, Hash)]
pub struct FirstRows {
    pub most: usize,
    pub seen: usize,
}

impl Journey for FirstRows {
    fn visit(&mut self, columns: &[&Column], row: usize, facts: &mut JourneyRows) {
        self.seen += 1;
        if self.seen <= self.most {
            let values = Vec::from_iter(columns.iter().map(|column| column.value(row)));
            facts.push(&Vec::from_iter(&values));
        }
    }

    fn leave(&mut self, _: &mut JourneyRows) {
        self.seen = 0;
    }
}
