//! An aggregate defined on the state of one group. The loops over a batch are written once, here, and compiled for each.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use super::{Monoid, States};
use crate::data::{Column, Error, Result, Type, Value, prefetch};

pub trait Fold: Clone + Debug + Hash + Send + Sync + 'static {
    /// The default is the identity, and should own no memory: there may be millions of groups.
    type State: Default + Send;

    fn result_type(&self) -> Type;

    /// Adds a row whose first argument is not null. `scratch` is empty, and free to use.
    fn add(&self, state: &mut Self::State, args: &[Arc<Column>], row: usize, scratch: &mut Vec<u8>) -> Result<()>;

    /// Adds a whole batch to the one group that it has, if there is a quicker way than row by row.
    fn add_all(&self, _state: &mut Self::State, _args: &[Arc<Column>]) -> bool {
        false
    }

    /// Adds each row to its group's state, if there is a quicker way than `add`.
    fn add_each(&self, _states: &mut [Self::State], _groups: &[u32], _args: &[Arc<Column>]) -> bool {
        false
    }

    fn write(&self, state: &Self::State, out: &mut Vec<u8>);

    fn merge(&self, state: &mut Self::State, input: &mut &[u8]) -> Result<()>;

    fn finish(&self, state: &mut Self::State) -> Result<Value>;

    /// Finishes many groups, if there is a quicker way than one by one.
    fn finish_all(&self, _states: &[Self::State]) -> Option<Column> {
        None
    }

    /// The bytes that a state owns besides its own size.
    fn heap(_state: &Self::State) -> usize {
        0
    }
}

impl<F: Fold> Monoid for F {
    fn output_type(&self) -> Type {
        self.result_type()
    }

    fn states(&self) -> Box<dyn States> {
        Box::new(Groups { fold: self.clone(), states: Vec::new(), heap: 0 })
    }
}

/// Where states take more room than this, each is fetched from memory so many rows before it is changed.
const CACHED_BYTES: usize = 256 << 10;
const AHEAD: usize = 32;

struct Groups<F: Fold> {
    fold: F,
    states: Vec<F::State>,
    heap: usize,
}

impl<F: Fold> Groups<F> {
    #[inline(always)]
    fn change<T>(&mut self, group: usize, change: impl FnOnce(&F, &mut F::State) -> T) -> T {
        let state = &mut self.states[group];
        self.heap -= F::heap(state);
        let outcome = change(&self.fold, state);
        self.heap += F::heap(state);
        outcome
    }

    /// Like `change` for each group and its input, with the running size in a register.
    #[inline(always)]
    fn change_each<I>(
        &mut self,
        inputs: impl Iterator<Item = (u32, I)>,
        mut change: impl FnMut(&F, &mut F::State, I) -> Result<()>,
    ) -> Result<()> {
        let states = &mut self.states[..];
        let mut heap = self.heap;
        for (group, input) in inputs {
            let state = &mut states[group as usize];
            heap -= F::heap(state);
            change(&self.fold, state, input)?;
            heap += F::heap(state);
        }
        self.heap = heap;
        Ok(())
    }
}

impl<F: Fold> States for Groups<F> {
    fn grow(&mut self, groups: usize) {
        self.states.resize_with(groups.max(self.states.len()), F::State::default);
    }

    fn reserve(&mut self, groups: usize) {
        self.states.reserve_exact(groups.saturating_sub(self.states.len()));
    }

    fn update(&mut self, groups: &[u32], args: &[Arc<Column>]) -> Result<()> {
        if self.states.len() == 1 && self.change(0, |fold, state| fold.add_all(state, args)) {
            return Ok(());
        }
        let far_states = (size_of_val(&self.states[..]) > CACHED_BYTES).then_some(self.states.as_ptr());
        if far_states.is_none() && self.fold.add_each(&mut self.states, groups, args) {
            return Ok(());
        }
        let present = args[0].has_nulls().then(|| args[0].present_rows());
        let rows = (0..present.as_ref().map_or(groups.len(), Vec::len))
            .map(|index| present.as_ref().map_or(index, |rows| rows[index] as usize));
        let mut scratch = Vec::new();
        self.change_each(rows.map(|row| (groups[row], row)), |fold, state, row| {
            // One row may change the next one's state, so the processor would wait for each in turn.
            if let Some((states, later)) = far_states.zip(groups.get(row + AHEAD)) {
                prefetch(states.wrapping_add(*later as usize));
                prefetch(states.wrapping_add(*later as usize + 1).wrapping_byte_sub(1));
            }
            scratch.clear();
            fold.add(state, args, row, &mut scratch)
        })
    }

    fn update_first(&mut self, args: &[Arc<Column>], rows: Range<usize>) -> Result<()> {
        let mut scratch = Vec::new();
        self.change_each(rows.filter(|row| !args[0].is_null(*row)).map(|row| (0, row)), |fold, state, row| {
            scratch.clear();
            fold.add(state, args, row, &mut scratch)
        })
    }

    fn finish_first(&mut self) -> Result<Value> {
        self.change(0, F::finish)
    }

    fn write(&self, group: usize, out: &mut Vec<u8>) {
        self.fold.write(&self.states[group], out);
    }

    fn merge(&mut self, groups: &[u32], inputs: &mut [&[u8]]) -> Result<()> {
        self.change_each(groups.iter().copied().zip(inputs), |fold, state, input| fold.merge(state, input))
    }

    fn finish(&mut self, groups: Range<usize>) -> Result<Column> {
        if let Some(column) = self.fold.finish_all(&self.states[groups.clone()]) {
            return Ok(column);
        }
        let mut column = Column::empty(self.fold.result_type());
        for group in groups {
            column.push(&self.change(group, F::finish)?);
        }
        Ok(column)
    }

    fn memory(&self) -> usize {
        self.states.len() * size_of::<F::State>() + self.heap
    }
}

/// The value that `row::encode` wrote.
pub fn decoded(ty: Type, mut encoded: &[u8]) -> Value {
    let mut column = Column::empty(ty);
    crate::data::row::decode(&mut encoded, &mut column);
    column.value(0)
}

pub fn damaged(cause: impl Display) -> Error {
    Error::run(format!("the state of an aggregate is damaged: {cause}"))
}
