//! What an analysis must know of its whole input: the times that it covers, and whether the named events occur in it.

use std::sync::Arc;

use super::extent::{Coverage, CoveredTimes};
use super::statistics::stand_in;
use super::time_range::TimeRange;
use crate::data::{Batch, Column, Field, Name, Result, Schema, Tally, Type, Value, Zone, nearest, row};
use crate::expr::{Expr, Kernel};
use crate::monoid::Fold;
use crate::ops::{Builder, Relation};
use crate::steps::{Downstream, Lookup, Names, Sort, Step, Task, Transform, Worker};

pub struct InputCoverage {
    data: Relation,
    time: Field,
    event: Option<Field>,
    pub(super) events: Vec<String>,
    /// The times that were asked for.
    pub(super) range: TimeRange,
}

impl InputCoverage {
    pub fn new(data: Relation, time: Field, event: Option<Field>, events: Vec<String>, range: TimeRange) -> Self {
        Self { data, time, event, events, range }
    }

    /// One row: the data's `Coverage`, then the event in the data that is most like each named one.
    pub(super) fn row(&self, builder: &mut Builder) -> Relation {
        let known = stand_in(builder, &self.data, &self.time, self.event.as_ref());
        let (data, time) = known.unwrap_or_else(|| (self.data.clone(), self.time.clone()));
        let coverage = Arc::new(Coverage(builder.env().zone.clone()));
        let mut calls = vec![builder.call("#coverage", coverage, vec![Expr::field(&time)])];
        for (index, name) in self.events.iter().enumerate() {
            let args = self.event.iter().map(Expr::field).collect();
            calls.push(builder.call(&format!("#event {index}"), Arc::new(MostLike(name.clone())), args));
        }
        let (calls, fields) = calls.into_iter().unzip();
        Relation { schema: Schema::closed(fields), ..builder.combine(data, &[], calls) }
    }

    /// Adds the field `data_end`: the last time in the data.
    pub fn add_end(&self, builder: &mut Builder, rows: &mut Relation) {
        let coverage = self.add_coverage(builder, rows);
        let end = Expr::kernel(DataEnd(builder.env().zone.clone()), vec![Expr::field(&coverage)], Type::Time);
        let field = builder.compute(rows, "data_end", end);
        rows.schema.set(field);
    }

    /// Gives every row the data's `Coverage`.
    pub fn add_coverage(&self, builder: &mut Builder, rows: &mut Relation) -> Field {
        let mut input_coverage = self.row(builder);
        let field = builder.column("#coverage", Type::Bytes);
        builder.add(&mut input_coverage, Step::Sort(Sort::default()));
        let coverage = input_coverage.schema.fields[0].column.clone();
        let lookup = CoverageLookup { coverage, makes: field.column.clone() };
        rows.node =
            builder.flow.add(Step::Lookup(Arc::new(lookup)), vec![rows.node, input_coverage.node], builder.cell);
        field
    }
}

/// The value that equals this name or else is the likeliest slip for it, or null.
#[derive(Clone, Debug, Hash)]
struct MostLike(String);

#[derive(Default)]
struct Search {
    best: Option<String>,
    is_over: bool,
    /// Values that were weighed already, since that is slow and most logs have few events.
    weighed: foldhash::HashSet<Box<[u8]>>,
}

impl MostLike {
    #[inline(never)]
    fn weigh(&self, search: &mut Search, value: &[u8]) {
        const REMEMBERED: usize = 4096;
        if value.len().abs_diff(self.0.len()) > self.0.len().div_ceil(2) || search.weighed.contains(value) {
            return;
        }
        if search.weighed.len() == REMEMBERED {
            search.weighed.clear();
        }
        search.weighed.insert(value.into());
        let value = String::from_utf8_lossy(value);
        search.is_over = value == self.0;
        // In order, so that a tie is broken the same way whichever came first.
        let mut rivals =
            Vec::from_iter(search.best.as_deref().filter(|_| !search.is_over).into_iter().chain([&*value]));
        rivals.sort_unstable();
        search.best = nearest(&self.0, rivals).map(String::from);
    }
}

impl Fold for MostLike {
    type State = Search;

    fn result_type(&self) -> Type {
        Type::Text
    }

    #[inline]
    fn add(&self, search: &mut Search, args: &[Arc<Column>], row: usize, _: &mut Vec<u8>) -> Result<()> {
        if !search.is_over {
            self.weigh(search, args[0].texts().get(row).unwrap_or_default());
        }
        Ok(())
    }

    fn add_all(&self, search: &mut Search, _: &[Arc<Column>]) -> bool {
        search.is_over
    }

    fn write(&self, search: &Search, out: &mut Vec<u8>) {
        row::write_bytes(search.best.as_deref().map(str::as_bytes), out);
    }

    fn merge(&self, search: &mut Search, input: &mut &[u8]) -> Result<()> {
        if let Some(value) = row::read_bytes(input).filter(|_| !search.is_over) {
            self.weigh(search, value);
        }
        Ok(())
    }

    fn finish(&self, search: &mut Search) -> Result<Value> {
        Ok(search.best.clone().map_or(Value::Null, Value::Text))
    }
}

#[derive(Debug, Hash)]
struct DataEnd(Zone);

impl Kernel for DataEnd {
    fn call(&self, args: &[Arc<Column>], rows: usize, _: &mut Tally) -> Result<Column> {
        let coverage = if rows == 0 { Value::Null } else { args[0].value(0) };
        let end = CoveredTimes::read(&coverage, &self.0)?.last();
        Ok(Column::repeat(Type::Time, &end.map_or(Value::Null, Value::Time), rows))
    }
}

#[derive(Debug, Hash)]
struct CoverageLookup {
    coverage: Name,
    makes: Name,
}

impl Lookup for CoverageLookup {
    fn reads(&self) -> Vec<Name> {
        Vec::new()
    }

    fn makes(&self) -> Vec<Name> {
        vec![self.makes.clone()]
    }

    fn side_reads(&self, _: &Names) -> Vec<Name> {
        vec![self.coverage.clone()]
    }

    fn build(&self, side: Vec<Batch>, _: &mut Task) -> Result<Arc<dyn Transform>> {
        let coverage = side.first().map_or(Value::Null, |batch| batch.column(&self.coverage).value(0));
        Ok(Arc::new(AddCoverage(self.makes.clone(), coverage)))
    }
}

#[derive(Debug, Hash)]
struct AddCoverage(Name, Value);

impl Transform for AddCoverage {
    fn reads(&self) -> Vec<Name> {
        Vec::new()
    }

    fn makes(&self) -> Vec<Name> {
        vec![self.0.clone()]
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(self)
    }
}

impl Worker for &AddCoverage {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let coverage = Column::repeat(Type::Bytes, &self.1, batch.rows());
        out.emit(batch.with(self.0.clone(), coverage))
    }
}
