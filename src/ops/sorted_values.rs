//! Aggregates that need all of a group's values, such as `set`: those are sorted, so they spill like any rows.
//!
//! Any number of such aggregates share one sort, in which each has rows of its own.

use std::ops::Range;
use std::sync::Arc;

use super::grouping::combine_step;
use super::{Builder, Relation};
use crate::data::{Batch, Column, Field, Name, Result, Texts, Type, Value, row};
use crate::expr::{AggregateCall, Expr};
use crate::monoid::{Count, Found, SortedValues, Summary, write_rank};
use crate::steps::{Downstream, Spool, SpoolCursor, Transform, Worker};

impl Builder<'_> {
    /// One row for each key with the results of `calls`. Each of them then only passes its result on.
    pub(super) fn sorted_values(
        &mut self,
        mut rows: Relation,
        keys: &[Field],
        calls: Vec<&mut AggregateCall>,
    ) -> Relation {
        let mut arguments = Vec::new();
        for call in &calls {
            arguments.push(call.args.iter().map(|arg| self.compute(&mut rows, "#value", arg.clone()).column).collect());
        }
        let [rank, value] = ["#rank", "#encoded"].map(|name| self.column(name, Type::Bytes));
        let kept = keys.iter().map(|key| key.column.clone()).collect();
        self.transform(
            &mut rows,
            Stack { keys: kept, arguments, rank: rank.column.clone(), value: value.column.clone() },
        );
        let (counting, count) = self.call("#count", Arc::new(Count), vec![Expr::field(&value)]);
        self.add(&mut rows, combine_step(&[keys, &[rank.clone(), value.clone()]].concat(), vec![counting]));
        let sequence = vec![Expr::field(&rank), Expr::field(&value)];
        let starts = self.sort_groups(&mut rows, keys.iter().map(Expr::field).collect(), sequence);

        let mut wanted = Vec::new();
        for call in calls {
            let result = self.column("#summary", call.monoid.output_type());
            let summary = Summary::of(&call.monoid);
            let nothing = SortedValues { distinct: 0, total: 0, counted: &mut std::iter::empty() };
            call.monoid = Arc::new(Found { ty: result.ty, empty: summary.finish(nothing).unwrap_or(Value::Null) });
            let ty = std::mem::replace(&mut call.args, vec![Expr::field(&result)])[0].ty;
            wanted.push(Wanted { summary, ty, distinct: std::mem::take(&mut call.distinct), result });
        }
        self.transform(&mut rows, Summarise { starts, columns: [rank.column, value.column, count.column], wanted });
        rows
    }
}

/// Gives a row for each row and aggregate: the keys, the aggregate's number and the value's place in its order, and
/// the encoded value. A null value keeps its group in the result.
#[derive(Debug, Hash)]
struct Stack {
    keys: Vec<Name>,
    arguments: Vec<Vec<Name>>,
    rank: Name,
    value: Name,
}

impl Transform for Stack {
    fn reads(&self) -> Vec<Name> {
        self.arguments.concat()
    }

    fn makes(&self) -> Vec<Name> {
        vec![self.rank.clone(), self.value.clone()]
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(self)
    }
}

impl Worker for &Stack {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let keys = self.keys.iter().map(|name| (name.clone(), batch.column(name).clone()));
        let keys = Batch::from_columns(batch.rows(), keys);
        for (number, names) in (0u32..).zip(&self.arguments) {
            let args: Vec<Arc<Column>> = names.iter().map(|name| batch.column(name).clone()).collect();
            let mut ranks = Texts::default();
            let mut values = Texts::default();
            for index in 0..batch.rows() {
                let is_null = args[0].is_null(index);
                ranks.push_with(|out| {
                    out.extend(number.to_be_bytes());
                    // A key is never the start of another.
                    if is_null { out.push(0) } else { write_rank(&args, index, out) }
                });
                if is_null { values.push(None) } else { values.push_with(|out| row::encode(&args[0], index, out)) }
            }
            let stacked = keys.clone().with(self.rank.clone(), Column::Bytes(ranks));
            out.emit(stacked.with(self.value.clone(), Column::Bytes(values)))?;
        }
        Ok(())
    }
}

#[derive(Debug, Hash)]
struct Wanted {
    summary: Summary,
    /// Of its values.
    ty: Type,
    distinct: bool,
    result: Field,
}

/// Reads each key's stacked values in order. Keeps its first row, and adds the results.
#[derive(Debug, Hash)]
struct Summarise {
    starts: Name,
    /// The rank, the value and its count.
    columns: [Name; 3],
    wanted: Vec<Wanted>,
}

impl Transform for Summarise {
    fn reads(&self) -> Vec<Name> {
        self.columns.iter().chain([&self.starts]).cloned().collect()
    }

    fn makes(&self) -> Vec<Name> {
        self.wanted.iter().map(|wanted| wanted.result.column.clone()).collect()
    }

    fn adds_rows(&self) -> bool {
        false
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Summarising { plan: self, rows: Spool::default() })
    }
}

struct Summarising<'a> {
    plan: &'a Summarise,
    rows: Spool,
}

impl Worker for Summarising<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        self.rows.push(&batch, out.task())
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let Summarise { starts, columns, wanted } = self.plan;
        let rows = std::mem::take(&mut self.rows);
        let mut groups = rows.cursor(vec![starts.clone()]);
        let mut reader = Reader { ahead: rows.cursor(columns.to_vec()), behind: rows.cursor(columns.to_vec()) };
        let mut group = 0..0;
        for batch in rows.batches() {
            out.task().cancel.check()?;
            let batch = batch?;
            let firsts = batch.clone().filter(batch.column(starts).bools());
            let mut results: Vec<Column> = wanted.iter().map(|wanted| Column::empty(wanted.result.ty)).collect();
            for _ in 0..firsts.rows() {
                group.end = groups.end_of_group(group.start)?;
                for ((number, wanted), results) in (0..).zip(wanted).zip(&mut results) {
                    results.push(&reader.summarise(number, wanted, &mut group)?);
                }
            }
            let results = self.plan.makes().into_iter().zip(results);
            out.emit(results.fold(firsts, |batch, (name, column)| batch.with(name, column)))?;
        }
        Ok(())
    }
}

/// Goes over an aggregate's rows twice, since some must know how many values will come.
struct Reader<'a> {
    ahead: SpoolCursor<'a>,
    behind: SpoolCursor<'a>,
}

impl Reader<'_> {
    /// Takes the aggregate's rows from the front of `group`.
    fn summarise(&mut self, number: u32, wanted: &Wanted, group: &mut Range<usize>) -> Result<Value> {
        let count = |columns: &[Arc<Column>], index: usize| {
            let count = columns[2].numbers()[index].map_or(0, |count| count.as_float() as u64);
            if wanted.distinct { count.min(1) } else { count }
        };
        let first = group.start;
        let mut distinct = 0;
        let mut total = 0;
        while group.start < group.end {
            let (columns, index) = self.ahead.seek(group.start)?;
            if !columns[0].texts().get(index).unwrap_or_default().starts_with(&number.to_be_bytes()) {
                break;
            }
            distinct += count(columns, index).min(1);
            total += count(columns, index);
            group.start += 1;
        }
        let entry = |row| {
            let (columns, index) = self.behind.seek(row)?;
            let mut decoded = Column::empty(wanted.ty);
            row::decode(&mut columns[1].texts().get(index).unwrap_or_default(), &mut decoded);
            Ok((decoded.value(0), count(columns, index)))
        };
        // The null value, if there is one, is first.
        let with_values = (first..group.start).skip(group.start - first - distinct as usize);
        wanted.summary.finish(SortedValues { distinct, total, counted: &mut with_values.map(entry) })
    }
}
