//! A combiner for sessions. A map task sums up each *fragment*: events of one user that come in order of time, with no
//! pause longer than the gap. All of a fragment is in one session, so fragments are sorted and numbered in place of events.

use std::any::Any;
use std::hint::select_unpredictable;
use std::sync::Arc;

use super::latest::Latest;
use super::numbering::Numbering;
use crate::data::{BATCH_ROWS, Batch, Column, Field, Groups, Name, Number, Result, Tally, Type};
use crate::expr::{AggregateCall, Expr, Measure};
use crate::monoid::{End, ExtremeBool, States, Stored};
use crate::ops::grouping::needs_branch;
use crate::ops::{Builder, Relation};
use crate::steps::{Downstream, Names, RunEnd, Transform, Worker};

/// A task holds no more, so that they stay in the processor's cache.
const MOST_HELD: usize = if cfg!(test) { 50 } else { 4 * BATCH_ROWS };
const MOST_BYTES: usize = 4 << 20;
/// Each has a bit in `Fragment::nulls`.
const MOST_ENDS: usize = u64::BITS as usize;

/// Gives a row for each fragment, in the order they began. It has the user, and the time of the first event.
#[derive(Clone, Debug, Hash)]
pub struct Fragments {
    user: Field,
    time: Name,
    gap: i64,
    /// The time of its last event, and how many events it has.
    extent: [Name; 2],
    ends: Vec<RunEnd>,
    /// Each gives its state, or a result that serves as one.
    calls: Vec<AggregateCall>,
}

impl Fragments {
    /// Events of equal times are told apart by the order that they flow in, and their sessions are not known yet.
    pub fn can_give(measures: &[Measure], rows: &Relation, numbering: &Numbering) -> bool {
        let reads_session = |arg: &Expr| arg.columns().contains(&numbering.session.column);
        let can_merge = |call: &AggregateCall| !needs_branch(call) && !call.args.iter().any(reads_session);
        let mut calls = measures.iter().flat_map(|measure| &measure.calls).peekable();
        calls.peek().is_none() || rows.in_order && calls.all(can_merge)
    }

    /// Turns events into numbered fragments, and has the measures read those.
    pub fn replace_events(
        builder: &mut Builder,
        rows: &mut Relation,
        user: &Field,
        numbering: &mut Numbering,
        sequence: &[Expr],
        measures: &mut [Measure],
    ) {
        let extent =
            [("#until", Type::Time), ("#events", Type::Number)].map(|(name, ty)| builder.column(name, ty).column);
        let (mut ends, mut calls, mut lasts) = (Vec::new(), Vec::new(), Vec::new());
        for call in measures.iter_mut().flat_map(|measure| &mut measure.calls) {
            if let Some(end) = RunEnd::of(call, sequence).filter(|_| ends.len() < MOST_ENDS) {
                let mut value = builder.column("#end", end.value.ty);
                let is_last = end.end == End::Greatest;
                ends.push(RunEnd { output: value.column.clone(), ..end });
                if is_last {
                    let of_fragment = std::mem::replace(&mut value, builder.column("#latest", call.args[0].ty));
                    lasts.push([of_fragment.column, value.column.clone()]);
                }
                call.args[0] = Expr::field(&value);
            } else if (&*call.monoid as &dyn Any).is::<ExtremeBool>() {
                let result = builder.column("#holds", Type::Bool);
                calls.push(AggregateCall { output: result.column.clone(), ..call.clone() });
                call.args = vec![Expr::field(&result)];
            } else {
                let state = builder.column("#state", Type::Bytes);
                let monoid = Arc::new(Stored::Saving(call.monoid.clone()));
                calls.push(AggregateCall { output: state.column.clone(), monoid, ..call.clone() });
                call.monoid = Arc::new(Stored::Resuming(call.monoid.clone()));
                call.args = vec![Expr::field(&state)];
            }
        }
        let (time, gap) = (numbering.time.clone(), numbering.gap);
        builder.transform(rows, Self { user: user.clone(), time, gap, extent: extent.clone(), ends, calls });
        let starts = builder.sort_groups(rows, vec![Expr::field(user)], sequence[..1].into());
        let arrival = builder.number_arrivals(rows);
        let latest = Latest { begins: numbering.begins.clone(), until: extent[0].clone(), arrival, lasts };
        numbering.extent = Some(extent);
        numbering.add_to_sorted(builder, rows, starts);
        builder.transform(rows, latest);
    }

    /// The fragments of a batch that has each user's events together, so that each is a run of rows.
    fn of_runs(
        &self,
        batch: &Batch,
        users: &[u32],
        values: &[Arc<Column>],
        nulls: &[u64],
        tally: &mut Tally,
    ) -> Result<Batch> {
        let times = batch.column(&self.time).times();
        let mut runs = vec![0; batch.rows()];
        let mut first_rows = vec![0; batch.rows()];
        let mut run = 0;
        for row in 1..batch.rows() {
            let pause = times[row].unwrap_or_default().wrapping_sub(times[row - 1].unwrap_or_default());
            let continues =
                (pause as u64 <= self.gap as u64) & (users[row] == users[row - 1]) & (nulls[row] == nulls[row - 1]);
            first_rows[run + 1] = row as u32;
            run += usize::from(!continues);
            runs[row] = run as u32;
        }
        first_rows.truncate(run + 1);
        let last_rows = Vec::from_iter(first_rows[1..].iter().map(|next| next - 1).chain([batch.rows() as u32 - 1]));
        let count = |(first, last): (&u32, &u32)| Some(Number::Int((last - first + 1).into()));
        let [until, events] = self.extent.clone();
        let keys = [&self.user.column, &self.time].map(|name| (name.clone(), batch.column(name).take(&first_rows)));
        let mut fragments = Batch::from_columns(first_rows.len(), keys)
            .with(until, batch.column(&self.time).take(&last_rows))
            .with(events, Column::Number(first_rows.iter().zip(&last_rows).map(count).collect()));
        for (end, values) in self.ends.iter().zip(values) {
            let rows = if end.end == End::Least { &first_rows } else { &last_rows };
            fragments = fragments.with(end.output.clone(), values.take(rows));
        }
        for call in &self.calls {
            let args = call.arguments(batch, tally)?;
            let mut states = call.monoid.states();
            states.grow(first_rows.len());
            states.update(&runs, &args)?;
            fragments = fragments.with(call.output.clone(), states.finish(0..first_rows.len())?);
        }
        Ok(fragments)
    }
}

impl Transform for Fragments {
    fn reads(&self) -> Vec<Name> {
        let values = self.ends.iter().map(|end| &end.value).chain(self.calls.iter().flat_map(|call| &call.args));
        values.flat_map(Expr::columns).chain([self.user.column.clone(), self.time.clone()]).collect()
    }

    fn makes(&self) -> Vec<Name> {
        let outputs = self.ends.iter().map(|end| &end.output).chain(self.calls.iter().map(|call| &call.output));
        outputs.chain(&self.extent).cloned().collect()
    }

    fn narrowed(&self, wanted: &Names) -> Option<Arc<dyn Transform>> {
        let mut narrowed = self.clone();
        narrowed.ends.retain(|end| wanted.contains(&end.output));
        narrowed.calls.retain(|call| wanted.contains(&call.output));
        Some(Arc::new(narrowed))
    }

    fn keeps_order(&self) -> bool {
        true
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Collector { plan: self, users: Groups::default(), held: Held::new(self) })
    }
}

#[derive(Clone, Copy)]
struct Fragment {
    /// Its number in `Collector::users`.
    user: u32,
    events: u32,
    until: i64,
    /// Which ends are null. A fragment stops where that changes, so its first and last events have the values to pick.
    nulls: u64,
    /// Its last event's row in the latest batch that had any, and that event's place among the values held.
    last_row: u32,
    last_place: u32,
}

const UNUSED: Fragment = Fragment { user: u32::MAX, events: 0, until: 0, nulls: 0, last_row: 0, last_place: 0 };

struct Collector<'a> {
    plan: &'a Fragments,
    users: Groups,
    held: Held,
}

struct Held {
    fragments: Vec<Fragment>,
    /// For each user, the fragment that an event may continue, or else any.
    open: Vec<u32>,
    users: Column,
    times: Column,
    /// For a `first`, a value for each fragment. For a `last`, one for each batch that a fragment had events in.
    values: Vec<Column>,
    last_places: u32,
    states: Vec<Box<dyn States>>,
    bytes: usize,
}

impl Held {
    fn new(plan: &Fragments) -> Self {
        Self {
            fragments: Vec::new(),
            open: Vec::new(),
            users: Column::empty(plan.user.ty),
            times: Column::empty(Type::Time),
            values: plan.ends.iter().map(|end| Column::empty(end.value.ty)).collect(),
            last_places: 0,
            states: plan.calls.iter().map(|call| call.monoid.states()).collect(),
            bytes: 0,
        }
    }

    /// Turns each row's user into its fragment, and gives the rows that begin one. Which do cannot be predicted, so
    /// that takes no branch.
    fn assign(&mut self, users: &mut [u32], times: &[Option<i64>], nulls: &[u64], gap: i64) -> Vec<u32> {
        let earlier = self.fragments.len();
        let mut first_rows = vec![0; users.len()];
        let mut begun = 0;
        self.fragments.resize(earlier + users.len(), UNUSED);
        for (row, (user, (time, &nulls))) in (0..).zip(users.iter_mut().zip(times.iter().zip(nulls))) {
            let time = time.unwrap_or_default();
            let open = &mut self.open[*user as usize];
            let latest = &self.fragments[*open as usize];
            let follows = time.wrapping_sub(latest.until) as u64 <= gap as u64;
            let continues = follows & (latest.user == *user) & (latest.nulls == nulls);
            *open = select_unpredictable(continues, *open, (earlier + begun) as u32);
            first_rows[begun] = row;
            begun += usize::from(!continues);
            let own = &mut self.fragments[*open as usize];
            *own = Fragment { user: *user, events: own.events + 1, until: time, nulls, last_row: row, last_place: 0 };
            *user = *open;
        }
        self.fragments.truncate(earlier + begun);
        first_rows.truncate(begun);
        first_rows
    }

    /// The rows that are their fragments' last so far, whose values are about to be held.
    fn place_last_rows(&mut self, row_fragments: &[u32]) -> Vec<u32> {
        let mut last_rows = vec![0; row_fragments.len()];
        let mut found = 0;
        for (row, fragment) in (0..).zip(row_fragments) {
            let fragment = &mut self.fragments[*fragment as usize];
            fragment.last_place = self.last_places + found;
            last_rows[found as usize] = row;
            found += u32::from(fragment.last_row == row);
        }
        self.last_places += found;
        last_rows.truncate(found as usize);
        last_rows
    }
}

impl Worker for Collector<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let Self { plan, held, .. } = self;
        let [users, times] = [&plan.user.column, &plan.time].map(|name| &**batch.column(name));
        let tally = &mut *out.task().tally;
        let values = plan.ends.iter().map(|end| end.value.evaluate(&batch, tally)).collect::<Result<Vec<_>>>()?;
        let mut nulls = vec![0; batch.rows()];
        for (bit, values) in values.iter().enumerate().filter(|(_, values)| values.has_nulls()) {
            values.null_rows().into_iter().for_each(|row| nulls[row as usize] |= 1 << bit);
        }
        if let Some((_, codes)) = users.distinct_codes().filter(|(_, codes)| codes.is_sorted()) {
            let fragments = plan.of_runs(&batch, codes, &values, &nulls, tally)?;
            self.finish(out)?;
            return out.emit(fragments);
        }
        let mut groups = Vec::new();
        self.users.assign_rows(&[users], batch.rows(), &mut groups);
        held.open.resize(self.users.len(), 0);
        let first_rows = held.assign(&mut groups, times.times(), &nulls, plan.gap);
        let has_last = plan.ends.iter().any(|end| end.end == End::Greatest);
        let last_rows = if has_last { held.place_last_rows(&groups) } else { Vec::new() };

        let mut hold = |held_values: &mut Column, values: &Column, end: End| {
            let taken = values.take(if end == End::Least { &first_rows } else { &last_rows });
            held.bytes += taken.memory();
            held_values.append(&taken);
        };
        hold(&mut held.users, users, End::Least);
        hold(&mut held.times, times, End::Least);
        held.values.iter_mut().zip(&values).zip(&plan.ends).for_each(|((own, values), end)| hold(own, values, end.end));
        for (call, states) in plan.calls.iter().zip(&mut held.states) {
            let args = call.arguments(&batch, tally)?;
            states.grow(held.fragments.len());
            states.update(&groups, &args)?;
        }
        let memory = held.bytes + held.states.iter().map(|states| states.memory()).sum::<usize>();
        let is_full = held.fragments.len() >= MOST_HELD || memory > out.task().memory.min(MOST_BYTES);
        if is_full { self.finish(out) } else { Ok(()) }
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        if self.held.fragments.is_empty() {
            return Ok(());
        }
        let Fragments { user, time, extent: [until, events], ends, calls, .. } = self.plan;
        let Held { fragments, users, times, values, states, .. } =
            std::mem::replace(&mut self.held, Held::new(self.plan));
        self.users.clear();
        let count = |fragment: &Fragment| Some(Number::Int(fragment.events.into()));
        let mut batch = Batch::from_columns(fragments.len(), [(user.column.clone(), users), (time.clone(), times)])
            .with(until.clone(), Column::Time(fragments.iter().map(|fragment| Some(fragment.until)).collect()))
            .with(events.clone(), Column::Number(fragments.iter().map(count).collect()));
        for (end, values) in ends.iter().zip(values) {
            let last_places = fragments.iter().map(|fragment| Some(fragment.last_place as usize));
            batch =
                batch.with(end.output.clone(), if end.end == End::Least { values } else { values.gather(last_places) });
        }
        for (call, mut states) in calls.iter().zip(states) {
            batch = batch.with(call.output.clone(), states.finish(0..fragments.len())?);
        }
        out.emit(batch)
    }
}
