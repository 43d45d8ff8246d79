//! What the rows on a wire look like, found by asking the engine. All of it runs off the window's thread.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::offers;
use crate::data::{Number, Rejected, Result, Schema, Table, Type, Value};
use crate::engine::{Control, Engine, Report};
use crate::expr::quote_field;
use crate::graph::{Cell, Goal, Graph, View};
use crate::logs::Source;
use crate::notebook::templates::Subject;
use crate::ops::Purpose;
use crate::steps::{Cancel, Step};

const SAMPLED_ROWS: usize = 10_000;
const MOST_FIELDS: usize = 300;
const MOST_VALUES: usize = 100;
const MOST_EVENTS: usize = 500;

#[derive(Clone, Default)]
pub struct Profile {
    pub(super) schema: Schema,
    pub(super) sources: Vec<Arc<Source>>,
    /// How many first rows the fields were profiled from.
    pub(super) sampled: u64,
    pub(super) fields: Vec<FieldProfile>,
    /// The members of the objects among the fields.
    pub(super) members: Vec<FieldProfile>,
    derived: Vec<FieldProfile>,
    /// The sampled events that most users have, the most first, without static assets.
    pub widest_events: Vec<String>,
    /// It takes a whole pass, so it comes later.
    pub(super) census: Option<Census>,
    /// For a source, the fields that the notebook's cells make it extract.
    pub(super) in_use: BTreeSet<String>,
}

#[derive(Clone)]
pub struct FieldProfile {
    pub expression: String,
    /// What its values seem to be.
    pub ty: Type,
    pub nulls: u64,
    pub distinct: u64,
    /// With how many sampled rows have each.
    pub commonest: Vec<(String, u64)>,
}

#[derive(Clone)]
pub struct Census {
    pub rows: u64,
    /// The first and last times.
    pub span: Option<[i64; 2]>,
    /// The same, as dates in the notebook's zone.
    pub days: Option<[String; 2]>,
    pub events: Vec<(String, u64)>,
    pub rejected_count: u64,
    pub rejected: Arc<[Rejected]>,
    pub warnings: Vec<String>,
}

impl Profile {
    pub(super) fn of(&self, expression: &str) -> Option<&FieldProfile> {
        self.fields.iter().chain(&self.members).chain(&self.derived).find(|field| field.expression == expression)
    }

    /// A number of sampled rows as a percentage, which is never rounded to none or all.
    pub(super) fn share(&self, rows: u64) -> String {
        match (rows * 100 + self.sampled / 2) / self.sampled.max(1) {
            0 if rows > 0 => "<1%".into(),
            100 if rows < self.sampled => ">99%".into(),
            percent => format!("{percent}%"),
        }
    }
}

/// Asks questions about one wire.
pub struct Survey<'a> {
    pub engine: &'a Engine,
    pub graph: &'a Graph,
    pub wire: &'a str,
    pub cancel: &'a Cancel,
}

impl Survey<'_> {
    /// Everything but the census and the fields in use.
    pub fn sample(&self) -> Result<Profile> {
        let control = Control::cancelled_by(self.cancel);
        let plan = self.engine.plan(self.graph, &Goal::show(self.wire), Purpose::Check, &control)?;
        let scanned = plan.flow.nodes.iter().filter_map(|node| match &node.step {
            Step::Scan { source, .. } => Some(source.clone()),
            _ => None,
        });
        let (sources, schema): (Vec<_>, _) = (scanned.collect(), self.schema()?);

        let fields = offers::visible(&schema).into_iter().take(MOST_FIELDS).map(|field| quote_field(&field.name));
        let paths = sources.iter().flat_map(|source| &source.members).map(|(path, _)| path);
        let paths = paths.filter(|path| schema.get(&path[0]).is_some()).take(MOST_FIELDS);
        let members: BTreeSet<String> =
            paths.map(|path| path.iter().map(|key| quote_field(key)).collect::<Vec<_>>().join(".")).collect();
        let derived = offers::derived(&schema).into_iter().map(|(expression, _)| expression);
        let groups: [Vec<String>; 3] = [fields.collect(), members.into_iter().collect(), derived.collect()];

        let columns =
            groups.iter().flatten().enumerate().map(|(index, expression)| format!("{expression} AS c{index}"));
        let sample = Cell::new("#sample", "project").reading(self.wire).with("columns", Vec::from_iter(columns));
        let views = vec![View { wire: sample.id.clone(), limit: Some(SAMPLED_ROWS) }];
        let table = self.ask(vec![sample], views)?.0.remove(0);
        let mut columns = 0..;
        let mut profiles = |group: Vec<String>| {
            group
                .into_iter()
                .zip(&mut columns)
                .map(|(expression, column)| field_profile(expression, &table, column))
                .collect()
        };
        let [fields, members, derived] = groups.map(&mut profiles);
        // Rows may have no user or no event.
        let (sampled, widest_events) = (table.rows() as u64, self.widest_events(&schema).unwrap_or_default());
        Ok(Profile { schema, sources, sampled, fields, members, derived, widest_events, ..Profile::default() })
    }

    fn widest_events(&self, schema: &Schema) -> Result<Vec<String>> {
        let user = Subject { wire: self.wire, schema, events: &[] }.device().unwrap_or("user".into());
        let measures = vec![format!("count(DISTINCT {user}) AS users"), "min(time) AS start".into()];
        let cells = vec![
            Cell::new("#first", "take").reading(self.wire).with("rows", SAMPLED_ROWS as u32),
            Cell::new("#pages", "filter").reading("#first").with("where", "NOT is_asset(event)"),
            Cell::new("#reach", "aggregate").reading("#pages").with("by", "event").with("compute", measures),
            Cell::new("#widest", "sort").reading("#reach").with("by", vec!["users DESC", "start"]),
        ];
        let table = self.ask(cells, vec![View { wire: "#widest".into(), limit: Some(MOST_VALUES) }])?.0.remove(0);
        Ok((0..table.rows()).map(|row| table.value(row, 0).to_text(&table.zone)).collect())
    }

    fn schema(&self) -> Result<Schema> {
        // A cell that passes its input on saves telling a cell's outputs apart.
        let mut graph = self.graph.clone();
        graph.cells.push(Cell::new("#all", "filter").reading(self.wire).with("where", "true"));
        Ok(self.engine.check(&graph)?.remove("#all").expect("every cell is checked")?.remove(0))
    }

    pub fn census(&self, schema: &Schema) -> Result<Census> {
        let mut totals = vec!["count(*)"];
        if schema.get("time").is_some_and(|time| time.ty == Type::Time) {
            totals.extend(["min(time)", "max(time)", "date(min(time))", "date(max(time))"]);
        }
        let mut cells = vec![Cell::new("#totals", "aggregate").reading(self.wire).with("compute", totals)];
        let mut views = vec![View { wire: "#totals".into(), limit: None }];
        if schema.get("event").is_some() {
            cells.push(
                Cell::new("#counts", "aggregate")
                    .reading(self.wire)
                    .with("by", "event")
                    .with("compute", "count(*) AS n"),
            );
            cells.push(Cell::new("#events", "sort").reading("#counts").with("by", "n DESC"));
            views.push(View { wire: "#events".into(), limit: Some(MOST_EVENTS) });
        }
        let (tables, report) = self.ask(cells, views)?;
        let (totals, zone) = (tables[0].row(0), &tables[0].zone);
        let events = tables.get(1).into_iter().flat_map(|table| (0..table.rows()).map(|row| table.row(row)));
        let (span, days) = match &totals[1..] {
            [Value::Time(first), Value::Time(last), from, to] => {
                (Some([*first, *last]), Some([from, to].map(|day| day.to_text(zone))))
            }
            _ => (None, None),
        };
        Ok(Census {
            rows: count(&totals[0]),
            span,
            days,
            events: events
                .filter(|row| row[0] != Value::Null)
                .map(|row| (row[0].to_text(zone), count(&row[1])))
                .collect(),
            rejected_count: report.tally.counts.rejected,
            warnings: report.tally.warnings(),
            rejected: report.tally.rejected.into(),
        })
    }

    /// What the cells at the ends of the graph make this source extract. One that has an error adds nothing.
    pub fn fields_in_use(&self) -> Result<BTreeSet<String>> {
        let cells = &self.graph.cells;
        let read: BTreeSet<&str> = cells
            .iter()
            .flat_map(|cell| &cell.from)
            .filter_map(|wire| Some(self.graph.source_of(wire)?.id.as_str()))
            .collect();
        let mut in_use = BTreeSet::new();
        for end in cells.iter().filter(|cell| !cell.from.is_empty() && !read.contains(cell.id.as_str())) {
            self.cancel.check()?;
            let plan = self.engine.plan(self.graph, &Goal::show(&end.id), Purpose::Check, &Control::default());
            let stages = plan.map(|plan| plan.summary()).unwrap_or_default().into_iter();
            let scans = stages.filter(|stage| stage.cells.first().is_some_and(|cell| cell == self.wire));
            in_use.extend(scans.flat_map(|stage| stage.fields));
        }
        Ok(in_use)
    }

    fn ask(&self, cells: Vec<Cell>, views: Vec<View>) -> Result<(Vec<Table>, Report)> {
        let (mut graph, control) = (self.graph.clone(), Control::cancelled_by(self.cancel));
        graph.cells.extend(cells);
        let plan = self.engine.plan(&graph, &Goal { sinks: Vec::new(), views }, Purpose::Preview, &control)?;
        self.engine.collect(&plan, &control)
    }
}

fn count(value: &Value) -> u64 {
    if let Value::Number(Number::Int(count)) = value { count.unsigned_abs() } else { 0 }
}

fn field_profile(expression: String, table: &Table, column: usize) -> FieldProfile {
    let (mut counts, mut nulls) = (HashMap::<String, u64>::new(), 0);
    for row in 0..table.rows() {
        match table.value(row, column) {
            Value::Null => nulls += 1,
            value => *counts.entry(value.to_text(&table.zone)).or_default() += 1,
        }
    }
    let distinct = counts.len() as u64;
    let mut commonest = Vec::from_iter(counts);
    commonest.sort_by(|(one, ones), (other, others)| (Reverse(ones), one).cmp(&(Reverse(others), other)));
    commonest.truncate(MOST_VALUES);
    FieldProfile { expression, ty: offers::apparent_type(&table.fields[column]), nulls, distinct, commonest }
}
