//! Repeating a row once for each of the facts that follow from it, such as a user for each of their periods.

use std::fmt::Debug;
use std::hash::Hash;

use super::PeriodSet;
use crate::data::{BATCH_ROWS, Batch, Column, Field, Name, Number, Result, Type};
use crate::ops::{Builder, Relation};
use crate::steps::{Downstream, Transform, Worker};

/// A rule that gives a row's facts, each of `N` whole numbers.
pub trait Unfold<const N: usize>: Debug + Hash + Send + Sync + 'static {
    fn facts(&self, columns: &[&Column], row: usize, out: &mut Vec<[i64; N]>) -> Result<()>;
}

/// Applies the rule to the columns `reads`, and gives the new columns. Period sets are used up.
pub fn unfold<const N: usize>(
    builder: &mut Builder,
    rows: &mut Relation,
    rule: impl Unfold<N>,
    reads: &[Field],
    names: [&str; N],
) -> [Field; N] {
    let fields = names.map(|name| builder.column(name, Type::Number));
    let makes = fields.each_ref().map(|field| field.column.clone());
    builder.transform(rows, Unfolding { rule, reads: reads.to_vec(), makes });
    fields
}

#[derive(Debug, Hash)]
pub enum EachPeriod {
    OfSet,
    FromFirstToLast,
}

impl Unfold<1> for EachPeriod {
    fn facts(&self, columns: &[&Column], row: usize, out: &mut Vec<[i64; 1]>) -> Result<()> {
        let end = |index: usize| columns[index].numbers()[row].and_then(Number::as_int);
        match self {
            Self::OfSet => out.extend(PeriodSet::members(columns[0], row).map(|period| [period])),
            Self::FromFirstToLast => {
                out.extend(
                    end(0).zip(end(1)).into_iter().flat_map(|(first, last)| first..=last).map(|period| [period]),
                );
            }
        }
        Ok(())
    }
}

#[derive(Debug, Hash)]
struct Unfolding<R, const N: usize> {
    rule: R,
    reads: Vec<Field>,
    makes: [Name; N],
}

impl<R: Unfold<N>, const N: usize> Transform for Unfolding<R, N> {
    fn reads(&self) -> Vec<Name> {
        self.reads.iter().map(|field| field.column.clone()).collect()
    }

    fn makes(&self) -> Vec<Name> {
        self.makes.to_vec()
    }

    fn keeps_order(&self) -> bool {
        true
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(self)
    }
}

impl<R: Unfold<N>, const N: usize> Worker for &Unfolding<R, N> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let columns: Vec<&Column> = self.reads.iter().map(|field| &**batch.column(&field.column)).collect();
        let mut kept = batch.clone();
        kept.retain(|name| !self.reads.iter().any(|field| field.ty == Type::Bytes && field.column == *name));
        let mut facts = Vec::new();
        let mut sources = Vec::new();
        for row in 0..batch.rows() {
            self.rule.facts(&columns, row, &mut facts)?;
            sources.resize(facts.len(), row as u32);
            if facts.len() < BATCH_ROWS && row + 1 < batch.rows() {
                continue;
            }
            for (facts, sources) in facts.chunks(BATCH_ROWS).zip(sources.chunks(BATCH_ROWS)) {
                let column =
                    |index: usize| Column::Number(facts.iter().map(|fact| Some(Number::Int(fact[index]))).collect());
                let made = self.makes.iter().enumerate();
                out.emit(
                    made.fold(kept.take(sources), |batch, (index, name)| batch.with(name.clone(), column(index))),
                )?;
            }
            facts.clear();
            sources.clear();
        }
        Ok(())
    }
}
