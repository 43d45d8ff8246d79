//! `CASE` and `coalesce`. A branch sees only the rows that take it, so the others can neither fail it nor be counted.

use std::sync::Arc;

use crate::data::{Batch, Column, Result, Tally, Type, Value, rows_where};
use crate::expr::Expr;
use crate::expr::tree::LazyKernel;

impl Expr {
    /// The value where `condition` is true, else null.
    pub fn only_where(self, condition: Self) -> Self {
        let ty = self.ty;
        let reading = self.reading;
        Self::case(vec![(condition, self)], Self::null(ty)).read_as(reading)
    }

    /// The value beside the first true condition. All values have one type.
    pub fn case(arms: Vec<(Self, Self)>, otherwise: Self) -> Self {
        let ty = otherwise.ty;
        let args = arms.into_iter().flat_map(<[Self; 2]>::from).chain([otherwise]).collect();
        Self::lazy(Case, args, ty).folded()
    }

    /// The first value that is not null. All have the type `ty`.
    pub fn coalesce(values: Vec<Self>, ty: Type) -> Self {
        Self::lazy(Coalesce(ty), values, ty).folded()
    }
}

#[derive(Debug, Hash)]
struct Case;

impl LazyKernel for Case {
    fn skips_rows(&self) -> bool {
        true
    }

    fn evaluate(&self, args: &[Expr], batch: &Batch, tally: &mut Tally) -> Result<Column> {
        // As `count(*) FILTER (WHERE ...)` is.
        if let [condition, value, otherwise] = args
            && let Some(&Value::Bool(value)) = value.as_constant().filter(|_| otherwise.is_null_constant())
        {
            let holds = condition.evaluate(batch, tally)?;
            return Ok(Column::Bool(
                holds.bools().iter().map(|holds| (*holds == Some(true)).then_some(value)).collect(),
            ));
        }
        let arms = args.chunks_exact(2);
        let otherwise = &args[args.len() - 1];
        let mut choices = Choices::new(batch);
        let mut open: Vec<u32> = (0..batch.rows() as u32).collect();
        for arm in arms {
            let condition = arm[0].evaluate_rows(batch, &open, tally)?;
            let holding = condition.bools().iter().fold(0, |count, holds| count + u32::from(*holds == Some(true)));
            if holding == 0 {
                continue;
            }
            if holding as usize == batch.rows() && arm[1].as_constant().is_none() {
                return arm[1].evaluate(batch, tally).map(Arc::unwrap_or_clone);
            }
            let taken = picked(&open, rows_where(condition.bools(), |holds| *holds == Some(true)));
            open = picked(&open, rows_where(condition.bools(), |holds| *holds != Some(true)));
            choices.evaluate(&arm[1], batch, &taken, tally)?;
        }
        choices.evaluate(otherwise, batch, &open, tally)?;
        Ok(choices.assemble(otherwise.ty))
    }
}

#[derive(Debug, Hash)]
struct Coalesce(Type);

impl LazyKernel for Coalesce {
    fn skips_rows(&self) -> bool {
        true
    }

    fn evaluate(&self, args: &[Expr], batch: &Batch, tally: &mut Tally) -> Result<Column> {
        // As a filter that leaves a value out is.
        if let [condition, otherwise] = args
            && let Some(&Value::Bool(otherwise)) = otherwise.as_constant()
        {
            let holds = condition.evaluate(batch, tally)?;
            return Ok(Column::Bool(holds.bools().iter().map(|holds| Some(holds.unwrap_or(otherwise))).collect()));
        }
        let mut choices = Choices::new(batch);
        let mut open: Vec<u32> = (0..batch.rows() as u32).collect();
        for arg in args {
            let Some(values) = choices.evaluate(arg, batch, &open, tally)? else { continue };
            open = if values.has_nulls() { picked(&open, values.null_rows()) } else { Vec::new() };
        }
        Ok(choices.assemble(self.0))
    }
}

fn picked(rows: &[u32], mut indexes: Vec<u32>) -> Vec<u32> {
    indexes.iter_mut().for_each(|index| *index = rows[*index as usize]);
    indexes
}

/// The values of the branches, and where each row's is among them.
struct Choices {
    branches: Vec<Arc<Column>>,
    /// How many values the branches have.
    len: u32,
    /// Counted from 1, since 0 is null.
    places: Vec<u32>,
}

impl Choices {
    fn new(batch: &Batch) -> Self {
        Self { branches: Vec::new(), len: 0, places: vec![0; batch.rows()] }
    }

    /// Gives these rows the branch's values, of which a constant has one for all. `None` if that changes no row.
    fn evaluate(
        &mut self,
        branch: &Expr,
        batch: &Batch,
        rows: &[u32],
        tally: &mut Tally,
    ) -> Result<Option<Arc<Column>>> {
        if rows.is_empty() || branch.is_null_constant() {
            return Ok(None);
        }
        let (values, stride) = match branch.as_constant() {
            Some(value) => (Arc::new(Column::repeat(branch.ty, value, 1)), 0),
            None => (branch.evaluate_rows(batch, rows, tally)?, 1),
        };
        (0..).zip(rows).for_each(|(index, row)| self.places[*row as usize] = self.len + 1 + index * stride);
        self.len += values.len() as u32;
        self.branches.push(values.clone());
        Ok(Some(values))
    }

    fn assemble(self, ty: Type) -> Column {
        if self.branches.is_empty() {
            return Column::repeat(ty, &Value::Null, self.places.len());
        }
        let are_constants = self.branches.len() == self.len as usize;
        if let ([only], false) = (&self.branches[..], are_constants) {
            return only.gather(self.places.iter().map(|place| (*place as usize).checked_sub(1)));
        }
        let mut values = Column::repeat(ty, &Value::Null, 1);
        self.branches.iter().for_each(|branch| values.append(branch));
        // As a dictionary, labels are grouped without hashing.
        if are_constants { values.into_dictionary() } else { values }.take(&self.places)
    }
}
