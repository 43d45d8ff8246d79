//! `paths`: where users go after an event, move by move.

use super::parts::{AsCounted, Events, Facts, Journey, Layout, TimeRange};
use super::parts::{follow, order_by, present, role, summarise, tabulate};
use super::{ANY_EVENT, PER_USER, SINCE, TIME, UNTIL, USER, WHERE};
use crate::data::{Column, Result, Type, Value};
use crate::ops::{Body, Builder, Category, Kind, Operator, Relation, Setting, Settings};

pub static PATHS: Operator = Operator {
    help: "Shows where users go after their first start event, and where they stop. Repeats of an event are collapsed.",
    settings: &[
        Setting::new("start", "Start event", Kind::Event, "A user's path begins at their first one.").or(ANY_EVENT),
        Setting::new("steps", "Moves", Kind::Count, "How many moves to follow.").or("4"),
        WHERE,
        SINCE,
        UNTIL,
        PER_USER,
        USER,
        TIME,
    ],
    ..Operator::new("paths", "Paths", Category::Analytics, Body::Map(expand))
};

const MOVE: [(&str, Type); 3] = [("step", Type::Number), ("source", Type::Text), ("target", Type::Text)];

fn expand(builder: &mut Builder, settings: &Settings, rows: Relation) -> Result<Relation> {
    let start = settings.text("start");
    let mut events = Events::choose(builder, settings, rows, &[start, ANY_EVENT])?;
    let (range, event) =
        (TimeRange::read(settings, builder.env())?, role(builder, settings, &mut events.rows, "event")?);
    builder.filter(&mut events.rows, range.condition(&events.time).into_iter().chain([present(&event)]));
    let (user, sequence) = (events.user(builder, settings)?, events.sequence());
    let start = (start != ANY_EVENT).then(|| start.into());
    let walk = Walk { start, most: settings.number("steps").unwrap_or(i64::MAX), moves: 0, at: Value::Null };
    let mut facts = follow(builder, events.rows, (&user, settings.flag("per_user")), sequence, walk, &[event], &MOVE);
    if settings.flag("per_user") {
        order_by(builder, &mut facts, &["step", "source", "target", "user"]);
        return Ok(facts);
    }
    let keys = MOVE.map(|(name, _)| name);
    let totals = summarise(builder, facts, &keys, &["count(*) AS users"])?;
    let table = [&MOVE[..], &[("users", Type::Number)]].concat();
    tabulate(
        builder,
        &events.survey,
        totals,
        AsCounted,
        &Layout { keys: &keys, totals: &["users"], table: &table, order: &keys },
    )
}

#[derive(Clone, Debug, Hash)]
struct Walk {
    start: Option<String>,
    most: i64,
    moves: i64,
    /// The user's last event, or null before their path starts.
    at: Value,
}

impl Walk {
    fn move_to(&mut self, target: Value, facts: &mut Facts) {
        if self.at != Value::Null && self.moves < self.most {
            self.moves += 1;
            facts.push(&[&Value::int(self.moves), &self.at, &target]);
        }
        self.at = target;
    }
}

impl Journey for Walk {
    fn visit(&mut self, columns: &[&Column], row: usize, facts: &mut Facts) {
        let event = columns[0].texts().get(row).unwrap_or_default();
        let moves_on = match &self.at {
            Value::Text(at) => self.moves < self.most && at.as_bytes() != event,
            _ => self.start.as_ref().is_none_or(|start| start.as_bytes() == event),
        };
        if moves_on {
            self.move_to(columns[0].value(row), facts);
        }
    }

    fn leave(&mut self, facts: &mut Facts) {
        self.move_to(Value::Null, facts);
        self.moves = 0;
    }
}
