//! The few primitives that the engine knows. Every operator expands into these.

mod clustered;
mod combine;
mod constants;
mod flow;
mod key_order;
mod key_range;
mod merge;
mod partitioned;
mod recurrence;
mod route;
mod run_aggregate;
mod run_index;
mod shuffle;
mod sort;
mod sort_buffer;
mod sorter;
mod spool;
mod task;

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use clustered::{ClusterAggregate, ClusterStarts};
pub use combine::{Combine, Combiner};
pub use constants::Constants;
pub use flow::{Flow, Node, NodeId};
pub use key_range::KeyRange;
pub use route::Route;
pub use run_aggregate::{RunAggregate, RunEnd};
pub use shuffle::{Segment, ShuffleStore};
pub use sort::Sort;
pub use sorter::Sorter;
pub use spool::{Spool, SpoolCursor};
pub use task::{Downstream, Task};

pub use crate::data::Cancel;

use crate::data::{Batch, DynHash, Field, Name, Result};
use crate::expr::Expr;
use crate::logs::Source;
use crate::store::Destination;

pub type Names = BTreeSet<Name>;

#[derive(Clone, Debug)]
pub enum Step {
    /// Reads records. Each field's `name` is the one that the source knows.
    Scan {
        source: Arc<Source>,
        fields: Vec<Field>,
    },
    /// Adds columns in turn, so that each may read those before it. A field's name is that in the cell that made it.
    Compute(Vec<(Field, Expr)>),
    Filter(Expr),
    /// Passes on the rows of all its inputs, which carry the same columns.
    Union,
    /// The end of a cell, where its rows are counted under this label.
    Mark(String),
    /// With no input, it runs as one task that gets no rows.
    Transform(Arc<dyn Transform>),
    /// Its second input is small, and is given whole to every task of its first.
    Lookup(Arc<dyn Lookup>),
    Combine(Combine),
    Sort(Sort),
    /// Delivers rows in the order they come: to a destination, or else to whoever runs the plan.
    Output {
        fields: Vec<Field>,
        destination: Option<Arc<dyn Destination>>,
    },
}

/// All that its rows depend on, besides its inputs and a scan's files.
impl Hash for Step {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::Scan { source, fields } => (source, fields).hash(state),
            Self::Compute(columns) => columns.hash(state),
            Self::Filter(condition) => condition.hash(state),
            Self::Union => {}
            Self::Mark(label) => label.hash(state),
            Self::Transform(transform) => (**transform).dyn_hash(state),
            Self::Lookup(lookup) => (**lookup).dyn_hash(state),
            Self::Combine(combine) => combine.hash(state),
            Self::Sort(sort) => sort.hash(state),
            Self::Output { fields, destination } => (fields, destination.as_ref().map(|it| it.name())).hash(state),
        }
    }
}

impl Step {
    pub fn compute(field: Field, value: Expr) -> Self {
        Self::Compute(vec![(field, value)])
    }

    /// Nothing, unless it is a `Compute`.
    pub fn computed(&self) -> &[(Field, Expr)] {
        if let Self::Compute(columns) = self { columns } else { &[] }
    }

    /// Whether columns that are computed after it may as well come to it ready made.
    pub fn takes_supplied_columns(&self) -> bool {
        matches!(self, Self::Compute(_) | Self::Filter(_) | Self::Mark(_))
    }

    /// Whether rows cross from one stage to the next here.
    pub fn is_shuffle(&self) -> bool {
        matches!(self, Self::Combine(_) | Self::Sort(_))
    }

    /// How many tasks a stage that starts here has, if a shuffle by key has `most`. Not for a scan.
    pub fn partitions(&self, most: usize) -> usize {
        match self {
            Self::Combine(combine) => combine.partitions(most),
            Self::Sort(sort) => sort.partitions(most),
            _ => 1,
        }
    }

    /// The columns that it needs from its input number `input`, so as to give `wanted`.
    pub fn needs(&self, input: usize, wanted: &Names) -> Names {
        let passed = |made: &[Name], read: Vec<Name>| -> Names {
            let made: BTreeSet<&Name> = made.iter().collect();
            wanted.iter().filter(|name| !made.contains(name)).cloned().chain(read).collect()
        };
        match self {
            Self::Scan { .. } => Names::new(),
            Self::Compute(columns) => columns.iter().rev().fold(wanted.clone(), |mut needed, (field, value)| {
                if needed.remove(&field.column) {
                    needed.extend(value.columns());
                }
                needed
            }),
            Self::Union | Self::Mark(_) => wanted.clone(),
            Self::Filter(condition) => wanted | &condition.columns(),
            Self::Transform(transform) => {
                let transform = transform.narrowed(wanted).unwrap_or_else(|| transform.clone());
                passed(&transform.makes(), transform.reads())
            }
            Self::Lookup(lookup) if input == 0 => passed(&lookup.makes(), lookup.reads()),
            Self::Lookup(lookup) => lookup.side_reads(wanted).into_iter().collect(),
            Self::Combine(combine) => combine.needs(wanted),
            Self::Sort(sort) => passed(&sort.makes(), Vec::from_iter(sort.reads())),
            Self::Output { fields, .. } => fields.iter().map(|field| field.column.clone()).collect(),
        }
    }
}

/// Any other work on a task's batches. Straight after a `Sort`, it is a reducer: it sees each group whole and in order.
///
/// One that keeps rows must pass on every column that it is given. Its `Hash` is part of a cache key.
pub trait Transform: DynHash + Debug + Send + Sync {
    fn reads(&self) -> Vec<Name>;

    /// The columns that it adds.
    fn makes(&self) -> Vec<Name>;

    /// The same without the work for columns that are not `wanted`, if it can leave any out.
    fn narrowed(&self, _wanted: &Names) -> Option<Arc<dyn Transform>> {
        None
    }

    /// Its state for one task.
    fn start(&self) -> Box<dyn Worker + '_>;

    /// Whether it may emit more rows than it is given.
    fn adds_rows(&self) -> bool {
        true
    }

    /// Whether it gives rows in the order that it got them, and needs no order but that of a `Sort` next to it.
    fn keeps_order(&self) -> bool {
        false
    }

    /// The program that it runs, which needs the user's trust.
    fn command(&self) -> Option<&str> {
        None
    }

    /// Whether its output follows from its input and its `Hash` alone, so that it may be cached or run early.
    fn is_pure(&self) -> bool {
        self.command().is_none()
    }
}

pub trait Worker {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()>;

    fn finish(&mut self, _out: &mut dyn Downstream) -> Result<()> {
        Ok(())
    }
}

/// A transform that is built, once for its stage, from the rows of a small side input.
pub trait Lookup: DynHash + Debug + Send + Sync {
    fn reads(&self) -> Vec<Name>;

    /// The columns that it adds.
    fn makes(&self) -> Vec<Name>;

    /// The side's columns that it needs so as to give `wanted`.
    fn side_reads(&self, wanted: &Names) -> Vec<Name>;

    /// The transform, if the size of the side's records settles it, so that they need not be read.
    fn build_from_size(&self, _side_bytes: usize) -> Option<Arc<dyn Transform>> {
        None
    }

    fn build(&self, side: Vec<Batch>, task: &mut Task) -> Result<Arc<dyn Transform>>;
}
