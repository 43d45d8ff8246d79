//! Finds where each session begins, in a user's rows in order of time.

use crate::data::{Batch, Column, Field, Name, Number, Result, SECOND, Type};
use crate::expr::Expr;
use crate::ops::{Builder, Relation};
use crate::steps::{Downstream, Transform, Worker};

#[derive(Clone, Debug, Hash)]
pub struct Numbering {
    pub gap: i64,
    pub time: Name,
    /// Where a row stands for several events: the time of the last, and how many there are.
    pub extent: Option<[Name; 2]>,
    pub session: Field,
    /// The session's seconds and its events, up to and with this row.
    pub elapsed: Field,
    pub counted: Field,
    /// Whether a session begins with this row.
    pub begins: Name,
}

impl Numbering {
    pub fn new(builder: &mut Builder, time: &Field, gap: i64) -> Self {
        let [session, elapsed, counted] =
            ["session", "elapsed", "counted"].map(|name| builder.column(name, Type::Number));
        let begins = builder.column("#begins", Type::Bool).column;
        Self { gap, time: time.column.clone(), extent: None, session, elapsed, counted, begins }
    }

    /// `key` starts with the time.
    pub fn add_to(&self, builder: &mut Builder, rows: &mut Relation, user: &Field, key: Vec<Expr>) {
        let starts = builder.sort_groups(rows, vec![Expr::field(user)], key);
        self.add_to_sorted(builder, rows, starts);
    }

    /// `starts` is true on each user's first row.
    pub fn add_to_sorted(&self, builder: &mut Builder, rows: &mut Relation, starts: Name) {
        builder.transform(rows, Sessions { numbering: self.clone(), starts });
    }
}

#[derive(Debug, Hash)]
struct Sessions {
    numbering: Numbering,
    starts: Name,
}

impl Transform for Sessions {
    fn reads(&self) -> Vec<Name> {
        [&self.starts, &self.numbering.time]
            .into_iter()
            .chain(self.numbering.extent.iter().flatten())
            .cloned()
            .collect()
    }

    fn makes(&self) -> Vec<Name> {
        let Numbering { session, elapsed, counted, begins, .. } = &self.numbering;
        [&session.column, &elapsed.column, &counted.column, begins].map(Name::clone).into()
    }

    fn keeps_order(&self) -> bool {
        true
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Numberer { plan: self, session: 0, began: 0, last_seen: 0, events: 0 })
    }
}

struct Numberer<'a> {
    plan: &'a Sessions,
    session: i64,
    began: i64,
    last_seen: i64,
    events: i64,
}

impl Worker for Numberer<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let Numbering { gap, time, extent, session, elapsed, counted, begins } = &self.plan.numbering;
        let times = batch.column(time).times();
        let untils = extent.as_ref().map_or(times, |[until, _]| batch.column(until).times());
        let weights = extent.as_ref().map(|[_, events]| batch.column(events).numbers());
        let [mut sessions, mut seconds, mut counts] = [(); 3].map(|()| Vec::with_capacity(batch.rows()));
        let mut beginnings = Vec::with_capacity(batch.rows());
        for (row, starts) in batch.column(&self.plan.starts).bools().iter().enumerate() {
            let time = times[row].unwrap_or(self.last_seen);
            let is_new_user = *starts == Some(true);
            let is_new_session = is_new_user || time - self.last_seen > *gap;
            if is_new_session {
                self.session = if is_new_user { 1 } else { self.session + 1 };
                (self.began, self.last_seen, self.events) = (time, time, 0);
            }
            self.last_seen = self.last_seen.max(untils[row].unwrap_or(time));
            self.events += weights.and_then(|weights| weights[row]?.as_int()).unwrap_or(1);
            let micros = self.last_seen - self.began;
            sessions.push(Some(Number::Int(self.session)));
            counts.push(Some(Number::Int(self.events)));
            seconds.push(match micros % SECOND {
                0 => Some(Number::Int(micros / SECOND)),
                _ => Number::from_float(micros as f64 / SECOND as f64),
            });
            beginnings.push(Some(is_new_session));
        }
        let numbers = [(session, sessions), (elapsed, seconds), (counted, counts)].into_iter();
        let batch =
            numbers.fold(batch, |batch, (field, values)| batch.with(field.column.clone(), Column::Number(values)));
        out.emit(batch.with(begins.clone(), Column::Bool(beginnings)))
    }
}
