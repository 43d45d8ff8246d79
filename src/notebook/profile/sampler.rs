//! Finding a profile by asking the engine.

use std::collections::BTreeMap;

use super::{FieldProfile, FullCounts, Profile, apparent_type, visible};
use crate::data::{Field, Number, Result, Schema, Table, Type, Value};
use crate::engine::{Control, Engine, Report};
use crate::expr::quote_field;
use crate::graph::{Cell, Goal, Graph, View};
use crate::logs;
use crate::ops::{Purpose, READ};
use crate::steps::{Cancel, Step};

pub const SAMPLED_ROWS: usize = 10_000;
const SAMPLED_SPLIT_BYTES: u64 = 512 << 10;
const MOST_FIELDS: usize = 300;
pub(super) const MOST_VALUES: usize = 100;
const MOST_EVENTS: usize = 500;

/// Asks questions about one wire.
pub struct WireSampler<'a> {
    pub engine: &'a Engine,
    pub graph: &'a Graph,
    pub wire: &'a str,
    pub cancel: &'a Cancel,
    /// With `Purpose::Run`, whole files are searched for their fields and for how they write dates.
    pub purpose: Purpose,
}

impl WireSampler<'_> {
    /// The sources, and what the first rows hold in their fields and in the expressions that `derive` gives.
    pub fn sample(&self, derive: impl Fn(&Schema) -> Vec<String>) -> Result<Profile> {
        let control = Control::cancelled_by(self.cancel);
        let plan = self.engine.plan(&self.graph.unfiltered(), &Goal::show(self.wire), self.purpose, &control)?;
        let scanned = plan.flow.nodes.iter().filter_map(|node| match &node.step {
            Step::Scan { source, .. } => Some(source.clone()),
            _ => None,
        });
        let sources: Vec<_> = scanned.collect();
        let schema = self.schema()?;

        let names = Vec::from_iter(visible(&schema).into_iter().take(MOST_FIELDS).map(|field| field.name.clone()));
        let own = Vec::from_iter(names.iter().map(|name| quote_field(name)).chain(derive(&schema)));
        let table = self.first_rows(&own)?;
        let profile = |(column, expression)| field_profile(expression, &table, column);
        let mut fields = Vec::from_iter(own.into_iter().enumerate().map(profile));
        let derived = fields.split_off(names.len());
        let members = self.members(&names, &table)?;
        let sampled = table.rows() as u64;
        Ok(Profile { schema, sources, sampled, fields, members, derived, ..Profile::default() })
    }

    fn first_rows(&self, expressions: &[String]) -> Result<Table> {
        let columns = expressions.iter().enumerate().map(|(index, expression)| format!("{expression} AS c{index}"));
        let sample = Cell::new("#sample", "project").reading(self.wire).with("columns", Vec::from_iter(columns));
        let views = vec![View { wire: sample.id.clone(), limit: Some(SAMPLED_ROWS) }];
        Ok(self.ask_of_first_rows(vec![sample], views)?.remove(0))
    }

    /// The members of the objects in a table's first columns, which have these names.
    fn members(&self, names: &[String], table: &Table) -> Result<Vec<FieldProfile>> {
        let objects = |(name, field): (&String, &Field)| {
            let values = table.batches().iter().flat_map(|batch| batch.column(&field.column).texts().iter().flatten());
            (name.clone(), values.filter(|value| value.starts_with(b"{")).map(Some).collect())
        };
        let texts = names.iter().zip(&table.fields).filter(|(_, field)| field.ty == Type::Text);
        let found = logs::members(&Vec::from_iter(texts.map(objects)));
        let typed = found.iter().take(MOST_FIELDS).map(|(path, member)| (logs::path_expression(path), member.reading));
        let (expressions, readings): (Vec<_>, Vec<_>) = BTreeMap::from_iter(typed).into_iter().unzip();
        if expressions.is_empty() {
            return Ok(Vec::new());
        }
        let mut table = self.first_rows(&expressions)?;
        // The source's own, smaller sample may not have had it.
        table.fields.iter_mut().zip(readings).for_each(|(field, reading)| field.reading.looks = reading.looks);
        Ok(expressions.into_iter().enumerate().map(|(column, member)| field_profile(member, &table, column)).collect())
    }

    fn schema(&self) -> Result<Schema> {
        // A cell that passes its input on saves telling a cell's outputs apart.
        let mut graph = self.graph.unfiltered();
        graph.cells.push(Cell::new("#all", "filter").reading(self.wire).with("where", "true"));
        Ok(self
            .engine
            .check(&graph, &Control::cancelled_by(self.cancel))?
            .remove("#all")
            .expect("every cell is checked")?
            .remove(0))
    }

    /// A pass over all rows, which `control` follows.
    pub fn full_counts(&self, schema: &Schema, counts_events: bool, control: &Control) -> Result<FullCounts> {
        let mut totals = vec!["count(*)"];
        if schema.get("time").is_some_and(|time| time.ty == Type::Time) {
            totals.extend(["min(time)", "max(time)", "date(min(time))", "date(max(time))"]);
        }
        let mut cells = vec![Cell::new("#totals", "aggregate").reading(self.wire).with("compute", totals)];
        let mut views = vec![View { wire: "#totals".into(), limit: None }];
        if counts_events && schema.get("event").is_some() {
            let counts = Cell::new("#counts", "aggregate").reading(self.wire).with("by", "event");
            cells.push(counts.with("compute", "count(*) AS n"));
            cells.push(Cell::new("#events", "sort").reading("#counts").with("by", "n DESC"));
            views.push(View { wire: "#events".into(), limit: Some(MOST_EVENTS) });
        }
        let (tables, report) = self.ask(cells, views, control)?;
        let totals = tables[0].row(0);
        let zone = tables[0].zone.clone();
        let events = tables.get(1).into_iter().flat_map(|table| (0..table.rows()).map(|row| table.row(row)));
        let events = events.filter(|row| row[0] != Value::Null).map(|row| (row[0].to_text(&zone), count(&row[1])));
        let (span, days) = match &totals[1..] {
            [Value::Time(first), Value::Time(last), from, to] => {
                (Some([*first, *last]), Some([from, to].map(|day| day.to_text(&zone))))
            }
            _ => (None, None),
        };
        Ok(FullCounts { rows: count(&totals[0]), span, days, events: events.collect(), zone, report: report.into() })
    }

    /// For cells that take only the wire's first rows. Of a log, those lie in a small part of its usual first split.
    pub fn ask_of_first_rows(&self, cells: Vec<Cell>, views: Vec<View>) -> Result<Vec<Table>> {
        let mut engine = self.engine.clone();
        if self.graph.source_of(self.wire).is_some_and(|cell| cell.is(&READ)) {
            engine.options.split_bytes = engine.options.split_bytes.min(SAMPLED_SPLIT_BYTES);
            engine.options.cache = false;
        }
        Ok(WireSampler { engine: &engine, ..*self }.ask(cells, views, &Control::cancelled_by(self.cancel))?.0)
    }

    fn ask(&self, cells: Vec<Cell>, views: Vec<View>, control: &Control) -> Result<(Vec<Table>, Report)> {
        let mut graph = self.graph.unfiltered();
        graph.cells.extend(cells);
        let plan = self.engine.plan(&graph, &Goal { sinks: Vec::new(), views }, self.purpose, control)?;
        self.engine.collect(&plan, control)
    }
}

fn count(value: &Value) -> u64 {
    if let Value::Number(Number::Int(count)) = value { count.unsigned_abs() } else { 0 }
}

fn field_profile(expression: String, table: &Table, column: usize) -> FieldProfile {
    let mut counts = foldhash::HashMap::<String, u64>::default();
    let mut nulls = 0;
    for values in table.batches().iter().map(|batch| batch.column(&table.fields[column].column)) {
        for row in 0..values.len() {
            match values.value(row) {
                Value::Null => nulls += 1,
                Value::Text(text) => *counts.entry(text).or_default() += 1,
                value => *counts.entry(value.to_text(&table.zone)).or_default() += 1,
            }
        }
    }
    let distinct = counts.len() as u64;
    let mut value_hashes = Vec::from_iter(counts.keys().map(|text| twox_hash::XxHash3_64::oneshot(text.as_bytes())));
    value_hashes.sort_unstable();
    let mut commonest = Vec::from_iter(counts);
    let order = |(one, ones): &(String, u64), (other, others): &(String, u64)| (others, one).cmp(&(ones, other));
    if commonest.len() > MOST_VALUES {
        commonest.select_nth_unstable_by(MOST_VALUES, order);
        commonest.truncate(MOST_VALUES);
    }
    commonest.sort_by(order);
    FieldProfile { expression, ty: apparent_type(&table.fields[column]), nulls, distinct, commonest, value_hashes }
}
