//! `CASE` and `coalesce`. A branch sees only the rows that take it, so the others can neither fail it nor be counted.

use std::sync::Arc;

use crate::data::{Batch, Column, Result, Tally, Type, Value};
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
        let arms = args.chunks_exact(2);
        let otherwise = &args[args.len() - 1];
        let mut choices = Choices::new(batch);
        let mut open: Vec<u32> = (0..batch.rows() as u32).collect();
        for arm in arms {
            let condition = arm[0].evaluate_rows(batch, &open, tally)?;
            let mut holds = condition.bools().iter();
            let taken: Vec<u32> = open.extract_if(.., |_| holds.next() == Some(&Some(true))).collect();
            choices.add(arm[1].evaluate_rows(batch, &taken, tally)?, &taken);
        }
        if !otherwise.is_null_constant() {
            choices.add(otherwise.evaluate_rows(batch, &open, tally)?, &open);
        }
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
        let mut choices = Choices::new(batch);
        let mut open: Vec<u32> = (0..batch.rows() as u32).collect();
        for arg in args {
            let values = arg.evaluate_rows(batch, &open, tally)?;
            choices.add(values.clone(), &open);
            let mut rows = 0..;
            open.retain(|_| rows.next().is_some_and(|row| values.is_null(row)));
        }
        Ok(choices.assemble(self.0))
    }
}

/// For each row, which branch has its value, and where.
struct Choices {
    branches: Vec<Arc<Column>>,
    places: Vec<Option<(u32, u32)>>,
}

impl Choices {
    fn new(batch: &Batch) -> Self {
        Self { branches: Vec::new(), places: vec![None; batch.rows()] }
    }

    fn add(&mut self, values: Arc<Column>, rows: &[u32]) {
        if !rows.is_empty() {
            let branch = self.branches.len() as u32;
            (0..).zip(rows).for_each(|(index, row)| self.places[*row as usize] = Some((branch, index)));
            self.branches.push(values);
        }
    }

    fn assemble(self, ty: Type) -> Column {
        if let [only] = &self.branches[..] {
            return only.gather(self.places.iter().map(|place| place.map(|(_, index)| index as usize)));
        }
        let mut column = Column::empty(ty);
        for place in self.places {
            match place {
                Some((branch, index)) => column.push_from(&self.branches[branch as usize], index as usize),
                None => column.push(&Value::Null),
            }
        }
        column
    }
}
