//! The last step of an analysis: from sparse totals and what its input covers, to a table and its warnings.
//!
//! One task sees the coverage and then the totals, one series at a time, so memory follows the longest series.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::hash::Hash;
use std::sync::Arc;

use super::extent::CoveredTimes;
use super::input_coverage::InputCoverage;
use super::order_by;
use super::time_range::TimeRange;
use crate::data::{
    BATCH_ROWS, Batch, Column, Error, Field, Name, Number, Remedy, Result, Schema, Tally, Type, Value, Warning, Zone,
};
use crate::expr::Expr;
use crate::ops::{Builder, Relation};
use crate::steps::{Downstream, Step, Transform, Worker};

const IS_COVERAGE: &str = "#is_coverage";

pub trait TableFiller: Debug + Hash + Send + Sync + 'static {
    /// Whether it has a row for every period of the data's time range.
    const FILLS_PERIODS: bool;

    /// Writes the rows for one key. The totals come in no particular order.
    fn series(&self, key: &[Value], totals: &[Vec<Value>], writer: &mut TableWriter) -> Result<()>;

    /// Comes after the last series, for warnings about the whole table.
    fn finish(&self, _: &mut TableWriter) {}
}

/// Fields by name. One that the totals lack is null to the report, and is left out of the table.
pub struct TableColumns<'a> {
    /// What tells one series from another. If the totals have none of them, there is always one series.
    pub keys: &'a [&'a str],
    pub totals: &'a [&'a str],
    pub table: &'a [(&'a str, Type)],
    pub order: &'a [&'a str],
}

/// What a report writes on.
pub struct TableWriter {
    pub extent: CoveredTimes,
    /// The names of the periods that the data covers only in part.
    pub partial: BTreeSet<Value>,
    /// For the report's own warnings.
    pub tally: Tally,
    /// What the report adds up over all its series.
    pub sums: BTreeMap<&'static str, i64>,
    columns: Vec<Column>,
}

impl TableWriter {
    pub fn push<'a>(&mut self, row: impl IntoIterator<Item = &'a Value>) {
        self.columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
    }

    pub fn warn(&mut self, warnings: impl IntoIterator<Item = Warning>) {
        warnings.into_iter().for_each(|warning| self.tally.warn_with(&warning));
    }
}

pub fn float(value: &Value) -> Option<f64> {
    if let Value::Number(number) = value { Some(number.as_float()) } else { None }
}

/// Null unless it is finite.
pub fn number(value: f64) -> Value {
    Number::from_float(value).map_or(Value::Null, Value::Number)
}

/// A total that is a whole number. Null is 0.
pub fn int(value: &Value) -> i64 {
    if let Value::Number(number) = value { number.as_int().unwrap_or(0) } else { 0 }
}

pub fn tabulate<R: TableFiller>(
    builder: &mut Builder,
    input_coverage: &InputCoverage,
    totals: Relation,
    report: R,
    layout: &TableColumns,
) -> Result<Relation> {
    let mut coverage_row = input_coverage.row(builder);
    let coverage_fields: Vec<String> = coverage_row.schema.fields.iter().map(|field| field.name.clone()).collect();
    // It is null in the totals, and nulls sort last.
    let marker = builder.compute(&mut coverage_row, IS_COVERAGE, Expr::constant(Value::Bool(true)));
    coverage_row.schema.set(marker);
    let mut rows = builder.union(vec![coverage_row, totals])?;
    let column = |name: &str| rows.schema.get(name).map(|field| field.column.clone());
    let keys = layout.keys.iter().map(|name| column(name));
    let totals = layout.totals.iter().map(|name| column(name));
    let keys: Vec<_> = keys.collect();
    let totals: Vec<_> = totals.collect();
    let coverage = column(&coverage_fields[0]);
    let events = input_coverage
        .events
        .iter()
        .cloned()
        .zip(coverage_fields[1..].iter().filter_map(|name| column(name)))
        .collect();

    let mut makes = Vec::new();
    for (name, ty) in layout.table {
        let reading = rows.schema.get(name).map(|field| field.reading).unwrap_or_default();
        makes.push(Field { reading, ..builder.column(name, *ty) });
    }
    let is_shown = |field: &&Field| !layout.keys.contains(&&*field.name) || rows.schema.get(&field.name).is_some();
    let schema = Schema::closed(makes.iter().filter(is_shown).cloned().collect());

    let sequence =
        [IS_COVERAGE].iter().chain(layout.keys).filter_map(|name| rows.schema.get(name)).map(Expr::field).collect();
    builder.reorder(&mut rows, sequence);
    builder.put_in_order(&mut rows, None);
    let range = input_coverage.range;
    let zone = builder.env().zone.clone();
    let tabulation = Tabulation { report, coverage, range, events, keys, totals, makes, zone };
    let step = Step::Transform(Arc::new(tabulation));
    let mut table = builder.start(step, vec![rows.node], schema, Expr::null(Type::Bytes));
    order_by(builder, &mut table, layout.order);
    Ok(table)
}

#[derive(Debug, Hash)]
struct Tabulation<R> {
    report: R,
    coverage: Option<Name>,
    range: TimeRange,
    /// Each named event, and the column with the most similar one in the data.
    events: Vec<(String, Name)>,
    keys: Vec<Option<Name>>,
    totals: Vec<Option<Name>>,
    makes: Vec<Field>,
    zone: Zone,
}

impl<R: TableFiller> Transform for Tabulation<R> {
    fn reads(&self) -> Vec<Name> {
        let optional = self.keys.iter().chain(&self.totals).chain([&self.coverage]).flatten();
        optional.chain(self.events.iter().map(|(_, column)| column)).cloned().collect()
    }

    fn makes(&self) -> Vec<Name> {
        self.makes.iter().map(|field| field.column.clone()).collect()
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        let columns = self.makes.iter().map(|field| Column::empty(field.ty)).collect();
        let writer = TableWriter {
            extent: CoveredTimes::default(),
            partial: BTreeSet::new(),
            tally: Tally::default(),
            sums: BTreeMap::new(),
            columns,
        };
        let key = self.keys.iter().all(Option::is_none).then(|| vec![Value::Null; self.keys.len()]);
        Box::new(Tabulator { plan: self, has_coverage: false, missing_event: None, key, totals: Vec::new(), writer })
    }
}

struct Tabulator<'a, R> {
    plan: &'a Tabulation<R>,
    has_coverage: bool,
    /// About an event that no row has, which is then the likeliest cause of any error.
    missing_event: Option<Warning>,
    key: Option<Vec<Value>>,
    totals: Vec<Vec<Value>>,
    writer: TableWriter,
}

impl<R: TableFiller> Tabulator<'_, R> {
    fn read_coverage(&mut self, batch: &Batch, tally: &mut Tally) -> Result<()> {
        let Tabulation { coverage, range, events, zone, .. } = self.plan;
        if let Some(coverage) = coverage {
            let extent = CoveredTimes::read(&batch.column(coverage).value(0), zone)?;
            let strays = extent.stray_warning(R::FILLS_PERIODS, zone);
            strays.iter().chain(&extent.outside_warning(*range, zone)).for_each(|warning| tally.warn_with(warning));
            self.writer.extent = extent;
        }
        for (name, most_like) in events {
            let warning = match batch.column(most_like).texts().str(0) {
                Some(found) if found == name => continue,
                Some(other) => Warning::new(format!("no row has the event {name:?}: did you mean {other:?}?"))
                    .with_remedy(Remedy::respell(name, other)),
                None => Warning::new(format!("no row has the event {name:?}")),
            };
            tally.warn_with(&warning);
            self.missing_event.get_or_insert(warning);
        }
        self.has_coverage = true;
        Ok(())
    }

    /// Writes the series so far, and emits the writer if it has at least `enough` rows.
    fn end_series(&mut self, enough: usize, out: &mut dyn Downstream) -> Result<()> {
        if let Some(key) = &self.key {
            let written = self.plan.report.series(key, &std::mem::take(&mut self.totals), &mut self.writer);
            written.map_err(|error| match self.missing_event.take() {
                Some(warning) => warning.remedies.into_iter().fold(error.with_help(warning.text), Error::with_remedy),
                None => error,
            })?;
        }
        let rows = self.writer.columns[0].len();
        if rows < enough {
            return Ok(());
        }
        let columns =
            self.writer.columns.iter_mut().map(|column| std::mem::replace(column, Column::empty(column.ty())));
        let batch = Batch::from_columns(rows, self.plan.makes().into_iter().zip(columns));
        (0..rows).step_by(BATCH_ROWS).try_for_each(|start| out.emit(batch.slice(start..rows.min(start + BATCH_ROWS))))
    }

    fn partial_warning(&self) -> Option<Warning> {
        const LISTED: usize = 4;
        let names: Vec<String> = self.writer.partial.iter().map(|period| period.to_text(&self.plan.zone)).collect();
        let listed = match names.as_slice() {
            [] => return None,
            [only] => format!("the period {only} is"),
            [first, .., last] if names.len() > LISTED => {
                format!("{} periods, first {first} and last {last}, are", names.len())
            }
            [others @ .., last] => format!("the periods {} and {last} are", others.join(", ")),
        };
        let warning = Warning::new(format!("{listed} incomplete: covered only in part by the data or the time range"));
        let ways = [("Leave them out", "drop"), ("Mark them", "mark")];
        Some(
            ways.into_iter()
                .map(|(label, way)| Remedy::set(label, &[("partial", way)]))
                .fold(warning, Warning::with_remedy),
        )
    }
}

impl<R: TableFiller> Worker for Tabulator<'_, R> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        for row in 0..batch.rows() {
            if !self.has_coverage {
                self.read_coverage(&batch, out.task().tally)?;
                continue;
            }
            let values = |names: &[Option<Name>]| -> Vec<Value> {
                names
                    .iter()
                    .map(|name| name.as_ref().map_or(Value::Null, |name| batch.column(name).value(row)))
                    .collect()
            };
            let key = Some(values(&self.plan.keys));
            if key != self.key {
                self.end_series(BATCH_ROWS, out)?;
                self.key = key;
            }
            self.totals.push(values(&self.plan.totals));
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        self.end_series(1, out)?;
        self.plan.report.finish(&mut self.writer);
        out.task().tally.merge(std::mem::take(&mut self.writer.tally));
        self.partial_warning().iter().for_each(|warning| out.task().tally.warn_with(warning));
        Ok(())
    }
}

/// The report of totals that need no filling in: each key, then its totals.
#[derive(Debug, Hash)]
pub struct AsCounted;

impl TableFiller for AsCounted {
    const FILLS_PERIODS: bool = false;

    fn series(&self, key: &[Value], totals: &[Vec<Value>], writer: &mut TableWriter) -> Result<()> {
        totals.iter().for_each(|total| writer.push(key.iter().chain(total)));
        Ok(())
    }
}
