//! What stands in for a shuffle where the rows with one value of a column, a *cluster*, already flow together in one task.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::run_aggregate::run_numbers;
use super::{Combine, Downstream, Transform, Worker};
use crate::data::{Batch, Column, Dictionary, Groups, Name, Number, Result, Value, prefetch, rows_where};
use crate::monoid::States;

/// Finds where the value of a column changes, from batch to batch.
#[derive(Default)]
struct Changes {
    last: Option<Value>,
}

impl Changes {
    /// For each row, whether it is the first of its cluster.
    fn starts(&mut self, column: &Column) -> Vec<bool> {
        let mut numbered = Vec::new();
        let codes = column.distinct_codes().map(|(_, codes)| codes).unwrap_or_else(|| {
            Groups::default().assign_rows(&[column], column.len(), &mut numbered);
            &numbered
        });
        let is_new = self.last.replace(column.value(column.len() - 1)) != Some(column.value(0));
        let mut starts = Vec::with_capacity(codes.len());
        starts.push(is_new);
        starts.extend(codes.iter().zip(&codes[1..]).map(|(before, code)| before != code));
        starts
    }
}

/// Adds the columns that a `Sort` would, to clusters that are each in order already.
#[derive(Debug, Hash)]
pub struct ClusterStarts {
    pub cluster: Name,
    pub starts: Option<Name>,
    pub arrival: Option<Name>,
}

impl Transform for ClusterStarts {
    fn reads(&self) -> Vec<Name> {
        vec![self.cluster.clone()]
    }

    fn makes(&self) -> Vec<Name> {
        self.starts.iter().chain(&self.arrival).cloned().collect()
    }

    fn keeps_order(&self) -> bool {
        true
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Marker { plan: self, changes: Changes::default(), rows: 0 })
    }
}

struct Marker<'a> {
    plan: &'a ClusterStarts,
    changes: Changes,
    rows: i64,
}

impl Worker for Marker<'_> {
    fn push(&mut self, mut batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let places = self.rows..self.rows + batch.rows() as i64;
        self.rows = places.end;
        if let Some(name) = &self.plan.starts {
            let starts = self.changes.starts(batch.column(&self.plan.cluster));
            batch = batch.with(name.clone(), Column::Bool(starts.into_iter().map(Some).collect()));
        }
        if let Some(name) = &self.plan.arrival {
            batch = batch.with(name.clone(), Column::Number(places.map(|place| Some(Number::Int(place))).collect()));
        }
        out.emit(batch)
    }
}

/// Gives what `combine` would, if one of its keys is `cluster`. Groups come in the order of their first rows.
#[derive(Debug, Hash)]
pub struct ClusterAggregate {
    pub combine: Combine,
    pub cluster: Name,
}

impl Transform for ClusterAggregate {
    fn reads(&self) -> Vec<Name> {
        self.combine.reads().into_iter().collect()
    }

    fn makes(&self) -> Vec<Name> {
        self.combine.calls.iter().map(|call| call.output.clone()).collect()
    }

    fn keeps_order(&self) -> bool {
        true
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Aggregator {
            plan: self,
            changes: Changes::default(),
            values: OtherKeys::default(),
            latest: Vec::new(),
            first_held: 1,
            first_of_cluster: 1,
            next: 1,
            keys: Vec::new(),
            states: self.combine.empty_states(),
        })
    }
}

/// Groups are numbered from 1 through the whole task, so that `latest` need not be cleared for each cluster.
struct Aggregator<'a> {
    plan: &'a ClusterAggregate,
    changes: Changes,
    values: OtherKeys,
    /// For each value of the other keys, the last group that had it.
    latest: Vec<u32>,
    first_held: u32,
    first_of_cluster: u32,
    next: u32,
    /// Of the groups that are held, or none if there are none.
    keys: Vec<Column>,
    states: Vec<Box<dyn States>>,
}

/// Numbers the values of the keys besides the cluster's.
#[derive(Default)]
struct OtherKeys {
    groups: Groups,
    /// If there is one such key, the dictionary whose codes serve.
    dictionary: Option<Arc<Dictionary>>,
}

impl OtherKeys {
    /// Each row's number, and a bound on them. They agree with the earlier ones unless `may_restart`.
    fn number(&mut self, columns: &[&Column], rows: usize, may_restart: bool) -> (Vec<u32>, usize) {
        let coded = if let [only] = columns { only.distinct_codes() } else { None };
        if may_restart {
            self.dictionary = coded.map(|(dictionary, _)| dictionary.clone());
        }
        let mut numbers = Vec::new();
        match (&self.dictionary, coded) {
            (Some(own), Some((other, codes))) if Arc::ptr_eq(own, other) => return (codes.into(), own.entries().len()),
            (Some(own), _) => {
                // Distinct entries get their codes as their numbers.
                self.groups.clear();
                self.groups.assign_rows(&[&Column::Text(own.entries().clone())], own.entries().len(), &mut numbers);
                self.dictionary = None;
            }
            (None, _) => {}
        }
        self.groups.assign_rows(columns, rows, &mut numbers);
        (numbers, self.groups.len())
    }
}

impl Aggregator<'_> {
    /// Each row's group among those held, and the rows that begin one. Which do cannot be predicted, so that takes no branch.
    fn assign(&mut self, values: &[u32], starts: &[bool]) -> (Vec<u32>, Vec<u32>) {
        const AHEAD: usize = 32;
        let Self { first_held, mut first_of_cluster, mut next, .. } = *self;
        let latest = &mut self.latest[..];
        let mut are_new = vec![false; values.len()];
        let mut groups = vec![0; values.len()];
        for (row, ((group, is_new), (value, starts))) in
            groups.iter_mut().zip(&mut are_new).zip(values.iter().zip(starts)).enumerate()
        {
            prefetch(latest.as_ptr().wrapping_add(values.get(row + AHEAD).map_or(0, |later| *later as usize)));
            first_of_cluster = select_unpredictable(*starts, next, first_of_cluster);
            let latest = &mut latest[*value as usize];
            *is_new = *latest < first_of_cluster;
            *latest = select_unpredictable(*is_new, next, *latest);
            next += u32::from(*is_new);
            *group = *latest - first_held;
        }
        (self.first_of_cluster, self.next) = (first_of_cluster, next);
        (groups, rows_where(&are_new, |is_new| *is_new))
    }

    /// The same, but looks up only the first of each run of equal rows if runs are long, as those of a user's browser are.
    fn assign_runs(&mut self, values: &[u32], starts: &[bool]) -> (Vec<u32>, Vec<u32>) {
        let mut differs = vec![true];
        differs.extend(
            values
                .iter()
                .zip(&values[1..])
                .zip(&starts[1..])
                .map(|((before, value), starts)| starts | (before != value)),
        );
        if differs.iter().map(|differs| u32::from(*differs)).sum::<u32>() as usize > values.len() / 2 {
            return self.assign(values, starts);
        }
        let run_rows = rows_where(&differs, |differs| *differs);
        let (values, starts): (Vec<u32>, Vec<bool>) =
            run_rows.iter().map(|row| (values[*row as usize], starts[*row as usize])).unzip();
        let (run_groups, mut first_rows) = self.assign(&values, &starts);
        let mut groups = run_numbers(differs.into_iter(), u32::MAX);
        groups.iter_mut().for_each(|run| *run = run_groups[*run as usize]);
        first_rows.iter_mut().for_each(|run| *run = run_rows[*run as usize]);
        (groups, first_rows)
    }

    /// The same where the cluster is the only key.
    fn assign_clusters(&mut self, starts: &[bool]) -> (Vec<u32>, Vec<u32>) {
        let groups = run_numbers(starts.iter().copied(), (self.next - self.first_held).wrapping_sub(1));
        let first_rows = rows_where(starts, |starts| *starts);
        self.next += first_rows.len() as u32;
        (groups, first_rows)
    }
}

impl Worker for Aggregator<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let ClusterAggregate { combine: Combine { keys, calls, .. }, cluster } = self.plan;
        let starts = self.changes.starts(batch.column(cluster));
        if starts[0] {
            self.finish(out)?;
        }
        let others = keys.iter().filter(|key| key.column != *cluster).map(|key| &**batch.column(&key.column));
        let (groups, first_rows) = match &Vec::from_iter(others)[..] {
            [] => self.assign_clusters(&starts),
            others => {
                let (values, bound) = self.values.number(others, batch.rows(), starts[0]);
                self.latest.resize(bound.max(self.latest.len()), 0);
                self.assign_runs(&values, &starts)
            }
        };
        let new_keys = keys.iter().map(|key| batch.column(&key.column).take(&first_rows));
        match self.keys.is_empty() {
            true => self.keys.extend(new_keys),
            false => self.keys.iter_mut().zip(new_keys).for_each(|(held, new)| held.append(&new)),
        }
        for (call, states) in calls.iter().zip(&mut self.states) {
            let args = call.arguments(&batch, out.task().tally)?;
            states.grow((self.next - self.first_held) as usize);
            states.update(&groups, &args)?;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let combine = &self.plan.combine;
        let groups = (self.next - self.first_held) as usize;
        if groups == 0 {
            return Ok(());
        }
        let names = combine.keys.iter().map(|key| key.column.clone());
        let mut batch = Batch::from_columns(groups, names.zip(self.keys.drain(..)));
        for (call, states) in combine.calls.iter().zip(&mut self.states) {
            batch = batch.with(call.output.clone(), states.finish(0..groups)?);
        }
        self.states = combine.empty_states();
        self.first_held = self.next;
        if self.values.groups.memory() > out.task().memory {
            self.values.groups.clear();
        }
        // Numbers start again long before they could overflow.
        if self.next > u32::MAX / 2 {
            self.latest.clear();
            (self.first_held, self.next) = (1, 1);
        }
        out.emit(batch)
    }
}
