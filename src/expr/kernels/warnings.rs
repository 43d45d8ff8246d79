//! Values that pass through unchanged, and leave a warning when they are computed.

use std::sync::Arc;

use twox_hash::XxHash3_64;

use crate::data::{Batch, Bounds, Column, Repeats, Result, Tally, Type, Warning};
use crate::expr::tree::LazyKernel;
use crate::expr::{Expr, Kernel};

impl Expr {
    pub fn with_warning(self, warning: impl Into<Warning>) -> Self {
        self.passed_through(Warn(warning.into()), None)
    }

    /// A warning counts the rows for which `condition` is true, as "3 records `description`".
    pub fn counting(self, condition: Self, description: impl Into<Warning>) -> Self {
        self.passed_through(Count(description.into()), Some(condition))
    }

    /// A warning counts the rows whose `id`, which is text, an earlier row has.
    pub fn counting_repeats(self, id: Self, description: impl Into<Warning>) -> Self {
        self.passed_through(CountRepeats(description.into()), Some(id))
    }

    /// Without the warning that no record has a member, for members that a format only tries.
    pub fn with_optional_members(self) -> Self {
        let Self { ty, reading, .. } = self;
        Self::lazy(OptionalMembers, vec![self], ty).read_as(reading)
    }

    fn passed_through(self, kernel: impl Kernel + 'static, other: Option<Self>) -> Self {
        debug_assert!(other.as_ref().is_none_or(|other| matches!(other.ty, Type::Bool | Type::Text)));
        let Self { ty, reading, .. } = self;
        Self::kernel(kernel, [self].into_iter().chain(other).collect(), ty).read_as(reading)
    }
}

#[derive(Debug, Hash)]
struct OptionalMembers;

impl LazyKernel for OptionalMembers {
    fn evaluate(&self, args: &[Expr], batch: &Batch, tally: &mut Tally) -> Result<Column> {
        let mut own = Tally::default();
        let column = args[0].evaluate(batch, &mut own)?;
        tally.merge(own.without_conditional_warnings());
        Ok(Arc::unwrap_or_clone(column))
    }
}

#[derive(Debug, Hash)]
struct Warn(Warning);

impl Kernel for Warn {
    fn call(&self, args: &[Arc<Column>], _: usize, tally: &mut Tally) -> Result<Column> {
        tally.warn_with(&self.0);
        Ok(Column::clone(&args[0]))
    }

    fn bounds(&self, args: &[Option<Bounds>]) -> Option<Bounds> {
        args[0].clone()
    }
}

#[derive(Debug, Hash)]
struct Count(Warning);

impl Kernel for Count {
    fn call(&self, args: &[Arc<Column>], _: usize, tally: &mut Tally) -> Result<Column> {
        let count = args[1].bools().iter().filter(|holds| **holds == Some(true)).count();
        tally.count_with(count as u64, "record", &self.0, None);
        Ok(Column::clone(&args[0]))
    }
}

#[derive(Debug, Hash)]
struct CountRepeats(Warning);

impl Kernel for CountRepeats {
    fn call(&self, args: &[Arc<Column>], _: usize, tally: &mut Tally) -> Result<Column> {
        let ids = args[1].texts().iter().flatten().filter(|id| !id.is_empty());
        tally.count_repeats(Repeats::of_batch(ids.map(XxHash3_64::oneshot).collect()), &self.0.text);
        tally.advise(&self.0);
        Ok(Column::clone(&args[0]))
    }
}
