//! Aggregates as commutative monoids. One merge serves the combiner, the reducer, the cache and rollups.

mod aggregates;
mod bloom;
mod catalog;
mod count;
mod extreme;
mod fold;
mod moments;
mod pick;
mod quantile;
mod set;
mod sketches;
mod sorted;
mod stored;
mod sum;
#[cfg(test)]
mod tests;

use std::any::Any;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

#[cfg(test)]
pub use aggregates::AGGREGATE_SYNONYMS;
pub use aggregates::AGGREGATES;
pub use bloom::Membership;
pub use catalog::{Aggregate, Input};
pub use count::{Count, SumOfCounts};
pub use extreme::{End, Extreme, ExtremeBool};
pub use fold::Fold;
pub use pick::Pick;
pub use quantile::Quantile;
pub use set::{DistinctCount, json_list, write_json};
pub use sketches::{ApproxDistinct, ApproxQuantile, TopK};
pub use sorted::{Found, SortedValues, Summary, discrete_place, write_rank};
pub use stored::Stored;
pub use sum::Sum;

use crate::data::{Column, DynHash, Result, Type, Value};

/// Its `Hash` is part of a cache key, so it must cover all that it depends on.
pub trait Monoid: Any + DynHash + Debug + Send + Sync {
    fn output_type(&self) -> Type;

    /// The states of no groups yet.
    fn states(&self) -> Box<dyn States>;
}

/// One aggregate's state for each of many groups, numbered from 0.
pub trait States: Send {
    /// Adds empty states until there are `groups`.
    fn grow(&mut self, groups: usize);

    /// Makes room for so many groups in all, if it can.
    fn reserve(&mut self, _groups: usize) {}

    /// Adds each row to its group. A row whose first argument is null is ignored.
    fn update(&mut self, groups: &[u32], args: &[Arc<Column>]) -> Result<()>;

    /// Adds some rows to group 0, as a window's frame does with one or two at a time.
    fn update_first(&mut self, args: &[Arc<Column>], rows: Range<usize>) -> Result<()> {
        let slices = Vec::from_iter(args.iter().map(|column| Arc::new(column.gather(rows.clone().map(Some)))));
        self.update(&vec![0; rows.len()], &slices)
    }

    /// The result of group 0.
    fn finish_first(&mut self) -> Result<Value> {
        Ok(self.finish(0..1)?.value(0))
    }

    /// Appends a group's state, in a form that shows its own end.
    fn write(&self, group: usize, out: &mut Vec<u8>);

    /// Merges the state at the front of each input into its group, and moves that input past it.
    fn merge(&mut self, groups: &[u32], inputs: &mut [&[u8]]) -> Result<()>;

    fn finish(&mut self, groups: Range<usize>) -> Result<Column>;

    /// Roughly the bytes held. It is asked after every batch, so it must not walk the groups.
    fn memory(&self) -> usize;
}

impl Hash for dyn Monoid {
    fn hash<H: Hasher>(&self, state: &mut H) {
        DynHash::dyn_hash(self, state);
    }
}
