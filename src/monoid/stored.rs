//! Aggregates that stop short of a result, or start from states, so that a store can keep the states between runs.

use std::ops::Range;
use std::sync::Arc;

use super::{Monoid, States};
use crate::data::{Column, Result, Texts, Type};

/// Wraps another monoid.
#[derive(Debug, Hash)]
pub enum Stored {
    /// Takes its rows, and gives its state as bytes.
    Saving(Arc<dyn Monoid>),
    /// Takes such states, and gives its result.
    Resuming(Arc<dyn Monoid>),
}

impl Monoid for Stored {
    fn output_type(&self) -> Type {
        match self {
            Self::Saving(_) => Type::Bytes,
            Self::Resuming(monoid) => monoid.output_type(),
        }
    }

    fn states(&self) -> Box<dyn States> {
        let (Self::Saving(monoid) | Self::Resuming(monoid)) = self;
        Box::new(StoredStates { inner: monoid.states(), saves: matches!(self, Self::Saving(_)) })
    }
}

struct StoredStates {
    inner: Box<dyn States>,
    saves: bool,
}

impl States for StoredStates {
    fn grow(&mut self, groups: usize) {
        self.inner.grow(groups);
    }

    fn update(&mut self, groups: &[u32], args: &[Arc<Column>]) -> Result<()> {
        if self.saves {
            return self.inner.update(groups, args);
        }
        let states = groups.iter().zip(args[0].texts().iter()).filter_map(|(group, state)| Some((*group, state?)));
        let (groups, mut states): (Vec<u32>, Vec<&[u8]>) = states.unzip();
        self.inner.merge(&groups, &mut states)
    }

    fn write(&self, group: usize, out: &mut Vec<u8>) {
        self.inner.write(group, out);
    }

    fn merge(&mut self, groups: &[u32], inputs: &mut [&[u8]]) -> Result<()> {
        self.inner.merge(groups, inputs)
    }

    fn finish(&mut self, groups: Range<usize>) -> Result<Column> {
        if !self.saves {
            return self.inner.finish(groups);
        }
        let mut states = Texts::default();
        let mut state = Vec::new();
        for group in groups {
            state.clear();
            self.inner.write(group, &mut state);
            states.push(Some(&state));
        }
        Ok(Column::Bytes(states))
    }

    fn memory(&self) -> usize {
        self.inner.memory()
    }
}
