//! Exact quantiles by sorting, so that they spill even when one key has most of the values.

use std::sync::Arc;

use super::grouping::{as_quantile, combine_step};
use super::{Builder, Relation};
use crate::data::{Batch, Column, Field, Name, Number, Result, Type, Value};
use crate::expr::{AggregateCall, Expr};
use crate::monoid::{Count, End, Extreme, Quantile};
use crate::steps::{Downstream, Spool, SpoolCursor, Transform, Worker};

impl Builder<'_> {
    /// One row for each key with the quantiles `calls`, which have one argument. Each then only passes its value on.
    pub(super) fn quantiles(&mut self, mut rows: Relation, keys: &[Field], calls: Vec<&mut AggregateCall>) -> Relation {
        let value = self.compute(&mut rows, "#value", calls[0].args[0].clone());
        let (counting, mut count) = self.call("#count", Arc::new(Count), vec![Expr::field(&value)]);
        self.add(&mut rows, combine_step(&[keys, std::slice::from_ref(&value)].concat(), vec![counting]));
        if calls[0].distinct {
            let once = Expr::constant(Value::int(1)).only_where(Expr::field(&value).present());
            count = self.compute(&mut rows, "#count", once);
        }
        let starts = self.sort_groups(&mut rows, keys.iter().map(Expr::field).collect(), vec![Expr::field(&value)]);
        let mut wanted = Vec::new();
        for call in calls {
            let result = self.column("#quantile", Type::Number);
            wanted.extend(as_quantile(call).map(|quantile| (result.column.clone(), quantile)));
            call.monoid = Arc::new(Extreme { end: End::Least, ty: Type::Number });
            call.args = vec![Expr::field(&result)];
            call.distinct = false;
        }
        self.transform(&mut rows, Quantiles { starts, value: value.column, count: count.column, wanted });
        rows
    }
}

/// Reads each key's distinct values in order, with their counts. Keeps its first row, and adds the quantiles.
#[derive(Debug, Hash)]
struct Quantiles {
    starts: Name,
    value: Name,
    count: Name,
    wanted: Vec<(Name, Quantile)>,
}

impl Transform for Quantiles {
    fn reads(&self) -> Vec<Name> {
        vec![self.starts.clone(), self.value.clone(), self.count.clone()]
    }

    fn makes(&self) -> Vec<Name> {
        self.wanted.iter().map(|(name, _)| name.clone()).collect()
    }

    fn adds_rows(&self) -> bool {
        false
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Finding { quantiles: self, rows: Spool::default() })
    }
}

struct Finding<'a> {
    quantiles: &'a Quantiles,
    rows: Spool,
}

impl Worker for Finding<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        self.rows.push(&batch, out.task())
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let Quantiles { starts, value, count, wanted } = self.quantiles;
        let rows = std::mem::take(&mut self.rows);
        let values = || rows.cursor(vec![value.clone(), count.clone()]);
        let mut groups = rows.cursor(vec![starts.clone()]);
        let mut counts = values();
        let mut group = 0..0;
        let mut finders: Vec<SpoolCursor> = wanted.iter().map(|_| values()).collect();
        for batch in rows.batches() {
            let batch = batch?;
            let firsts = batch.clone().filter(batch.column(starts).bools());
            let mut found = vec![Vec::new(); wanted.len()];
            for _ in 0..firsts.rows() {
                group = group.end..groups.end_of_group(group.end)?;
                let total = group.clone().map(|row| Ok(entry(&mut counts, row)?.1)).sum::<Result<u64>>()?;
                for (((_, quantile), cursor), found) in wanted.iter().zip(&mut finders).zip(&mut found) {
                    found.push(find(quantile, total, cursor, group.start)?);
                }
            }
            let columns = wanted.iter().map(|(name, _)| name.clone()).zip(found);
            out.emit(columns.fold(firsts, |batch, (name, found)| batch.with(name, Column::Number(found))))?;
        }
        Ok(())
    }
}

/// A row's value, and how often it occurs. Null never does.
fn entry(cursor: &mut SpoolCursor, row: usize) -> Result<(f64, u64)> {
    let (columns, index) = cursor.seek(row)?;
    let [value, count] = [0, 1].map(|column| columns[column].numbers()[index].map_or(0.0, Number::as_float));
    Ok((value, count as u64))
}

fn find(quantile: &Quantile, total: u64, cursor: &mut SpoolCursor, mut row: usize) -> Result<Option<Number>> {
    let mut value = 0.0;
    let mut seen = 0;
    quantile.among(total, |place| {
        while seen <= place {
            let (next, count) = entry(cursor, row)?;
            value = next;
            seen += count;
            row += 1;
        }
        Ok(value)
    })
}
