//! Following each user through their events in order, with a state whose size does not grow with them.

use std::fmt::Debug;
use std::hash::Hash;
use std::sync::Arc;

use crate::data::{Batch, Column, Field, Name, Result, Schema, Type, Value};
use crate::expr::Expr;
use crate::ops::{Builder, Relation};
use crate::steps::{Downstream, Step, Transform, Worker};

/// A state machine over one user's events. Each task has its own copy.
pub trait Journey: Clone + Debug + Hash + Send + Sync + 'static {
    fn visit(&mut self, columns: &[&Column], row: usize, facts: &mut JourneyRows);

    /// Ends a user, and makes ready for the next.
    fn leave(&mut self, facts: &mut JourneyRows);
}

/// The rows that journeys give. The last column is the user, if it is listed.
pub struct JourneyRows {
    columns: Vec<Column>,
    user: Value,
}

impl JourneyRows {
    pub fn push(&mut self, values: &[&Value]) {
        let values = values.iter().copied().chain([&self.user]);
        self.columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
    }
}

/// Sorts each user's rows by `sequence` and shows the journey their columns `reads`. The result has the fields `makes`,
/// and the user if `lists_user`. Its order is left to the caller.
pub fn follow(
    builder: &mut Builder,
    mut rows: Relation,
    (user, lists_user): (&Field, bool),
    sequence: Vec<Expr>,
    journey: impl Journey,
    reads: &[Field],
    makes: &[(&str, Type)],
) -> Relation {
    let starts = builder.sort_groups(&mut rows, vec![Expr::field(user)], sequence);
    let mut fields: Vec<Field> = makes.iter().map(|(name, ty)| builder.column(name, *ty)).collect();
    fields.extend(lists_user.then(|| Field { reading: user.reading, ..builder.column("user", user.ty) }));
    let user = lists_user.then(|| user.column.clone());
    let reads = reads.iter().map(|field| field.column.clone());
    let following = Following { journey, starts, user, reads: reads.collect(), makes: fields.clone() };
    builder.start(
        Step::Transform(Arc::new(following)),
        vec![rows.node],
        Schema::closed(fields),
        Expr::null(Type::Bytes),
    )
}

#[derive(Debug, Hash)]
struct Following<J> {
    journey: J,
    starts: Name,
    user: Option<Name>,
    reads: Vec<Name>,
    makes: Vec<Field>,
}

impl<J: Journey> Transform for Following<J> {
    fn reads(&self) -> Vec<Name> {
        self.reads.iter().chain(&self.user).chain([&self.starts]).cloned().collect()
    }

    fn makes(&self) -> Vec<Name> {
        self.makes.iter().map(|field| field.column.clone()).collect()
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        let facts = JourneyRows {
            columns: self.makes.iter().map(|field| Column::empty(field.ty)).collect(),
            user: Value::Null,
        };
        Box::new(Follower { plan: self, journey: self.journey.clone(), facts })
    }
}

struct Follower<'a, J> {
    plan: &'a Following<J>,
    journey: J,
    facts: JourneyRows,
}

impl<J: Journey> Follower<'_, J> {
    fn flush(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let rows = self.facts.columns[0].len();
        let columns = self.facts.columns.iter_mut().map(|column| std::mem::replace(column, Column::empty(column.ty())));
        if rows == 0 { Ok(()) } else { out.emit(Batch::from_columns(rows, self.plan.makes().into_iter().zip(columns))) }
    }
}

impl<J: Journey> Worker for Follower<'_, J> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let columns: Vec<&Column> = self.plan.reads.iter().map(|name| &**batch.column(name)).collect();
        let users = self.plan.user.as_ref().map(|name| batch.column(name));
        for (row, starts) in batch.column(&self.plan.starts).bools().iter().enumerate() {
            if *starts == Some(true) {
                self.journey.leave(&mut self.facts);
                self.facts.user = users.map_or(Value::Null, |users| users.value(row));
            }
            self.journey.visit(&columns, row, &mut self.facts);
        }
        self.flush(out)
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        self.journey.leave(&mut self.facts);
        self.flush(out)
    }
}
