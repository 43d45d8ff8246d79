//! The results that a page or a workbook has, all from one plan.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::subject::CHART_ROWS;
use super::{CellCharts, coverage};
use crate::chart::{Chart, ChartData, spelling};
use crate::data::{Field, Result, Table, Value};
use crate::engine::{Control, Engine, Report};
use crate::expr::Env;
use crate::graph::{Cell, Goal, Graph, View};
use crate::ops::Purpose;

pub struct ShownResult {
    pub wire: String,
    /// Its cell's title, or else the wire.
    pub name: String,
    pub subject: CellCharts,
    pub charts: Vec<Chart>,
    /// In the order to show it in. It has one row more than was asked for if the result is longer.
    pub table: Arc<Table>,
    pub is_whole: bool,
    /// One row, with the columns that are added up.
    pub totals: Option<Table>,
    /// What it says, in one sentence.
    pub reading: Option<String>,
    /// Its days and time zone.
    pub context: String,
    /// What it leaves out.
    pub notes: Vec<String>,
}

impl ShownResult {
    /// That of a whole `table` that was run already. With `gathers`, the cell runs again for all that its charts show.
    pub fn of_table(
        engine: &Engine,
        graph: &Graph,
        wire: &str,
        table: Arc<Table>,
        gathers: bool,
        control: &Control,
    ) -> Result<Self> {
        let env = engine.env(graph)?;
        let subject = CellCharts::of(graph, wire, env.clone())?;
        let numbers = match gathers && subject.is_analysis() {
            true => subject.gather(engine, graph, table.clone(), control)?,
            false => ChartData::from(table.clone()),
        };
        let context = coverage::context(&subject.lineage, None, &env);
        Ok(Self {
            name: graph.source_of(wire).map_or(wire, Cell::name).into(),
            wire: wire.into(),
            charts: drawn(&subject, &numbers, true, &context)?,
            notes: subject.notes(&numbers),
            reading: subject.reading(&numbers.table),
            is_whole: true,
            totals: None,
            subject,
            table,
            context,
        })
    }

    /// A value for each column: its total, or the word for that in the first column that has none.
    pub fn totals_row(&self) -> Option<Vec<Value>> {
        let totals = self.totals.as_ref()?;
        let mut label = Some(Value::Text("Total".into()));
        let total = |field: &Field| totals.position(&field.name).map(|column| totals.value(0, column));
        Some(
            self.table
                .fields
                .iter()
                .map(|field| total(field).or_else(|| label.take()).unwrap_or(Value::Null))
                .collect(),
        )
    }
}

/// The wires that are drawn, or that no cell reads.
pub fn shown_wires(graph: &Graph, env: &Env) -> Result<Vec<String>> {
    let mut wires = Vec::new();
    let showable = graph.cells.iter().filter(|cell| !cell.is_sink());
    for (cell, wire) in showable.flat_map(|cell| cell.output_wires().into_iter().map(move |wire| (cell, wire))) {
        let subject = CellCharts::of(graph, &wire, env.clone()).map_err(|error| error.in_cell(&cell.id))?;
        let mut readers = graph.cells.iter().filter(|other| other.from.contains(&wire) && !other.is_sink()).peekable();
        let is_last = readers.peek().is_none();
        let is_drawn_later = readers
            .any(|reader| CellCharts::of(graph, &reader.id, env.clone()).is_ok_and(|later| later.cell.id == cell.id));
        wires.extend((is_last || (subject.is_meant_as_chart && !is_drawn_later)).then_some(wire));
    }
    Ok(wires)
}

/// The fields on a wire. Only planning finds those of a pivot.
fn fields(engine: &Engine, graph: &Graph, wire: &str, control: &Control) -> Result<Vec<Field>> {
    Ok(engine.plan(graph, &Goal::show(wire), Purpose::Run, control)?.empty_views().remove(0).fields)
}

/// The cell that puts a wire's rows in the order that was saved for showing them, if one was.
pub fn sort_cell(engine: &Engine, graph: &Graph, wire: &str, control: &Control) -> Result<Option<Cell>> {
    let presentation = graph.source_of(wire).map(crate::ops::Presentation::of).filter(|own| own.sort.is_some());
    let Some(presentation) = presentation else { return Ok(None) };
    Ok(presentation.sort_cell(wire, &fields(engine, graph, wire, control)?))
}

/// Runs `wires` and `sinks`. A table that is not drawn is cut after `table_rows`.
pub fn run_results(
    engine: &Engine,
    graph: &Graph,
    wires: &[String],
    sinks: Vec<String>,
    table_rows: usize,
    control: &Control,
) -> Result<(Vec<ShownResult>, Report)> {
    let env = engine.env(graph)?;
    let checked = engine.check(graph, control)?;
    let mut extended = graph.clone();
    let mut limits = BTreeMap::new();
    let mut ask = |cell: Option<Cell>, wire: &str, rows: usize| {
        let wire = cell.as_ref().map_or(wire, |cell| &cell.id).to_owned();
        if limits.insert(wire.clone(), rows + 1).is_none() {
            extended.cells.extend(cell);
        }
        wire
    };
    let mut asked = Vec::new();
    for wire in wires {
        let subject = CellCharts::of(graph, wire, env.clone())?;
        let most = if subject.is_meant_as_chart { CHART_ROWS.max(table_rows) } else { table_rows };
        let shown = match subject.detailed() {
            Some(detailed) => Some(Cell { id: format!("{wire} (chart)"), ..detailed }),
            None if subject.is_analysis() => None,
            None => sort_cell(engine, graph, wire, control)?,
        };
        let totals = match &subject.presentation {
            presentation if presentation.totals.is_empty() => None,
            presentation => presentation.totals_cell(wire, &fields(engine, graph, wire, control)?),
        };
        let extent = coverage::extent_cell(&subject.lineage, &checked);
        let [totals, extent] = [totals, extent].map(|cell| cell.map(|cell| ask(Some(cell), "", 1)));
        asked.push((wire, ask(shown, wire, most), most, totals, extent, subject));
    }
    let views = limits.iter().map(|(wire, limit)| View { wire: wire.clone(), limit: Some(*limit) }).collect();
    let (tables, report) = engine.run_goal(&extended, &Goal { sinks, views }, Purpose::Run, control)?;
    let tables = BTreeMap::from_iter(limits.into_keys().zip(tables.into_iter().map(Arc::new)));

    let mut results = Vec::new();
    for (wire, shown, most, totals, extent, subject) in asked {
        let cell = graph.source_of(wire).expect("it was run");
        let numbers = subject.with_other(engine, graph, tables[&shown].clone(), control)?;
        let is_whole = numbers.table.rows() <= most;
        let context = coverage::context(&subject.lineage, extent.map(|extent| &*tables[&extent]), &env);
        let charts = drawn(&subject, &numbers, is_whole, &context).map_err(|error| error.in_cell(&cell.id))?;
        results.push(ShownResult {
            name: if *wire == cell.id { cell.name().into() } else { wire.replacen(&cell.id, cell.name(), 1) },
            wire: wire.clone(),
            table: subject.presentation.sorted(&numbers.table, &env)?.map_or_else(|| numbers.table.clone(), Arc::new),
            totals: totals.map(|totals| Table::clone(&tables[&totals])),
            notes: subject.notes(&numbers),
            reading: subject.reading(&numbers.table).filter(|_| is_whole),
            subject,
            charts,
            is_whole,
            context,
        });
    }
    Ok((results, report))
}

fn drawn(subject: &CellCharts, numbers: &ChartData, is_whole: bool, context: &str) -> Result<Vec<Chart>> {
    let charts = if is_whole || subject.is_meant_as_chart { subject.charts(numbers)? } else { Vec::new() };
    let rows = spelling::counted(numbers.table.rows().saturating_sub(1), "row");
    let cut = (!is_whole).then(|| format!("Drawn from the first {rows} only."));
    Ok(charts.into_iter().map(|chart| Chart { context: context.into(), ..chart }.noting(cut.clone())).collect())
}

/// A result's days and time zone. Finding the days takes a pass over its source.
#[cfg(feature = "gui")]
pub fn context_of(engine: &Engine, graph: &Graph, wire: &str, may_run: bool, control: &Control) -> Result<String> {
    let env = engine.env(graph)?;
    let lineage = CellCharts::of(graph, wire, env.clone())?.lineage;
    let cell = coverage::extent_cell(&lineage, &engine.check(graph, control)?).filter(|_| may_run);
    let extent = cell.map(|cell| super::subject::run_aside(engine, graph, cell, control)).transpose()?;
    Ok(coverage::context(&lineage, extent.as_ref(), &env))
}
