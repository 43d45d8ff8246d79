//! Expands cells into steps, starting from what is wanted, so that a cell that nothing needs is never looked at.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::filtering::{FilterPlacer, WireRows};
use crate::data::{Error, OpenFields, Result, Schema};
use crate::graph::{Cell, Filters, Goal, Graph, TranslateInput, wires};
use crate::lang;
use crate::ops::{self, ActiveFilters, Body, Builder, Filtering, PlanContext, Presentation, Purpose};
use crate::steps::{Flow, NodeId, Step};

/// The most cells on one path through a graph.
const DEEPEST: usize = 500;

pub struct Expanded {
    pub flow: Flow,
    /// The goal's views in order, then its sinks.
    pub outputs: Vec<NodeId>,
}

/// For each cell, the schema of each of its outputs, or the error that stops it, which may be an upstream cell's.
pub type Checked = BTreeMap<String, Result<Vec<Schema>>>;

pub fn expand(graph: &Graph, goal: &Goal, context: &PlanContext) -> Result<Expanded> {
    graph.filters.check(&context.env)?;
    Expander::settle(graph, context, &goal.sinks, |expander| {
        let mut level = Level::top(graph);
        let mut outputs = Vec::new();
        for view in &goal.views {
            let cell = wires::split(&graph.cells, &view.wire)?.0;
            let filters = graph.other_filters.get(&cell.id).unwrap_or(&graph.filters);
            let rows = expander.wire(&mut level, &view.wire, filters)?;
            let (mut builder, placer) = expander.builder(&cell.id, &cell.id, filters);
            let mut rows = placer.filtered(&mut builder, rows).map_err(|error| error.in_cell(&cell.id))?.relation;
            builder.put_in_order(&mut rows, view.limit);
            outputs.push(builder.output(&rows, rows.schema.every_listed(), None));
        }
        for sink in &goal.sinks {
            expander.cell(&mut level, wires::split(&graph.cells, sink)?.0, &graph.filters)?;
        }
        let flow = std::mem::take(&mut expander.flow);
        let is_wanted = |id: &NodeId| {
            matches!(flow.nodes[*id].step, Step::Output { destination: Some(_), .. })
                && goal.sinks.contains(&flow.nodes[*id].cell)
        };
        outputs.extend((0..flow.nodes.len()).filter(is_wanted));
        Ok(Expanded { flow, outputs })
    })
}

pub fn check(graph: &Graph, context: &PlanContext) -> Checked {
    debug_assert_eq!(context.purpose, Purpose::Check);
    Expander::settle(graph, context, &graph.sinks(), |expander| {
        let mut level = Level::top(graph);
        let schemas = |outputs: Vec<WireRows>| outputs.into_iter().map(|rows| rows.relation.schema).collect();
        let checked = |cell| expander.cell(&mut level, cell, &graph.filters).map(schemas);
        graph.cells.iter().map(|cell| cell.id.clone()).zip(graph.cells.iter().map(checked)).collect()
    })
}

/// A cell whose text was translated into other cells.
struct Translated<'a> {
    /// The id that the user sees.
    seen_as: &'a str,
    prefix: &'a str,
    inputs: Vec<(&'a str, WireRows)>,
}

/// The cells of the graph, or those that one of its cells was translated into.
struct Level<'a> {
    cells: &'a [Cell],
    outer: Option<Translated<'a>>,
    /// By id, and by the filters that the cell was expanded under if its rows depend on them.
    done: HashMap<(&'a str, Option<Filters>), Result<Vec<WireRows>>>,
    /// The cells being expanded, each an input of the one before.
    path: Vec<&'a str>,
}

impl<'a> Level<'a> {
    fn top(graph: &'a Graph) -> Self {
        Self { cells: &graph.cells, outer: None, done: HashMap::new(), path: Vec::new() }
    }

    fn check_path(&self, cell: &Cell) -> Result<()> {
        if let Some(start) = self.path.iter().position(|id| *id == cell.id) {
            let circle = format!("{} ← {}", self.path[start..].join(" ← "), cell.id);
            return Err(
                Error::usage(format!("these cells form a cycle: {circle}")).with_help("remove one of its wires")
            );
        }
        if self.path.len() >= DEEPEST {
            return Err(Error::usage(format!("more than {DEEPEST} cells are wired in a row")));
        }
        if self.cells.iter().filter(|other| other.id == cell.id).count() > 1 {
            return Err(Error::usage(format!("two cells have the id `{}`", cell.id)).with_help("rename one"));
        }
        Ok(())
    }
}

struct Expander<'a> {
    graph: &'a Graph,
    context: &'a PlanContext<'a>,
    sinks: &'a [String],
    flow: Flow,
    placer: FilterPlacer,
    open_fields: BTreeMap<String, Arc<OpenFields>>,
    cells: HashMap<String, (&'static str, toml::Table)>,
}

impl<'a> Expander<'a> {
    /// Repeats `pass` until it asks nothing new of an open source. The second pass nearly always settles it.
    fn settle<T>(graph: &'a Graph, context: &'a PlanContext, sinks: &'a [String], pass: impl Fn(&mut Self) -> T) -> T {
        let mut expander = Self {
            graph,
            context,
            sinks,
            flow: Flow::default(),
            placer: FilterPlacer::default(),
            open_fields: BTreeMap::new(),
            cells: HashMap::new(),
        };
        loop {
            let before = expander.asked();
            let result = pass(&mut expander);
            if expander.asked() == before {
                return result;
            }
            expander.flow = Flow::default();
            expander.placer = FilterPlacer::default();
        }
    }

    fn asked(&self) -> Vec<(BTreeSet<String>, bool)> {
        let asked = self.open_fields.values().map(|open| (open.named(), open.all_wanted()));
        asked.filter(|(names, all)| *all || !names.is_empty()).collect()
    }

    fn builder<'b>(
        &'b mut self,
        cell: &'b str,
        prefix: &'b str,
        filters: &'b Filters,
    ) -> (Builder<'b>, &'b mut FilterPlacer) {
        let open_fields = self.open_fields.entry(prefix.into()).or_default().clone();
        let filters = ActiveFilters { filters, warns: *filters == self.graph.filters };
        let Self { flow, context, cells, placer, .. } = self;
        (Builder { flow, context, cell, prefix, open_fields, cells, filters }, placer)
    }

    fn wire(&mut self, level: &mut Level, wire: &str, filters: &Filters) -> Result<WireRows> {
        let mut outer_inputs = level.outer.iter().flat_map(|outer| &outer.inputs);
        if let Some((_, rows)) = outer_inputs.find(|(name, _)| *name == wire) {
            return Ok(rows.clone());
        }
        let (cell, output) = wires::split(level.cells, wire)?;
        let mut outputs = self.cell(level, cell, filters)?;
        Ok(outputs.swap_remove(wires::output_index(cell, ops::operator(&cell.op)?, output)?))
    }

    fn cell<'l>(&mut self, level: &mut Level<'l>, cell: &'l Cell, filters: &Filters) -> Result<Vec<WireRows>> {
        let id = cell.id.as_str();
        if let Some(done) = level.done.get(&(id, None)).or_else(|| level.done.get(&(id, Some(filters.clone())))) {
            return done.clone();
        }
        level.check_path(cell).map_err(|error| error.in_cell(id))?;
        level.path.push(id);
        let fills_store = !filters.is_empty() && self.fills_store(cell);
        let input_filters = if fills_store { Filters::NONE } else { filters };
        let inputs: Result<Vec<_>> = cell.from.iter().map(|wire| self.wire(level, wire, input_filters)).collect();
        level.path.pop();
        let outputs =
            inputs.and_then(|inputs| self.apply(level, cell, inputs, filters)).map_err(|error| error.in_cell(id));
        let is_shared = outputs.as_ref().is_ok_and(|outputs| outputs.iter().all(|rows| !rows.depend_on_filters));
        level.done.insert((id, (!is_shared).then(|| filters.clone())), outputs.clone());
        outputs
    }

    fn fills_store(&self, cell: &Cell) -> bool {
        cell.operator().filter(|operator| operator.is_sink).is_some_and(|operator| {
            let settings = operator.read_settings(&cell.settings, &self.context.env);
            settings.is_ok_and(|settings| (operator.filtering)(&settings) == Filtering::Never)
        })
    }

    fn apply(&mut self, level: &Level, cell: &Cell, inputs: Vec<WireRows>, filters: &Filters) -> Result<Vec<WireRows>> {
        let operator = ops::operator(&cell.op).map_err(|error| error.in_setting("op"))?;
        wires::check_input_count(cell, operator)?;
        let settings = operator.read_settings(&cell.settings, &self.context.env)?.with_trees(&cell.trees);
        let (seen_as, prefix) = match &level.outer {
            Some(outer) => (outer.seen_as, format!("{}/{}", outer.prefix, cell.id)),
            None => (cell.id.as_str(), cell.id.clone()),
        };
        let presentation = Presentation::read(&cell.settings)?;
        self.cells.insert(prefix.clone(), (operator.name, Presentation::other_settings(&cell.settings)));
        let mut outputs = if let Body::Cells = operator.body {
            let inputs = cell.from.iter().map(String::as_str).zip(inputs).collect();
            let outer = Translated { seen_as, prefix: &prefix, inputs };
            vec![settings.read("text", |text| self.translated(operator.name, text, outer, filters))?]
        } else {
            let (mut builder, placer) = self.builder(seen_as, &prefix, filters);
            placer.expand(&mut builder, operator, &settings, inputs, level.outer.is_some())?
        };
        outputs.iter_mut().for_each(|rows| presentation.set_formats(&mut rows.relation.schema));
        if level.outer.is_none() {
            let has_own_filters = *filters == self.graph.filters;
            for (rows, output) in outputs.iter_mut().zip(operator.outputs) {
                let aside = if has_own_filters || !rows.depend_on_filters { "" } else { " (other filters)" };
                let mark = Step::Mark(wires::label(&cell.id, output) + aside);
                self.builder(seen_as, &prefix, filters).0.add(&mut rows.relation, mark);
            }
        }
        Ok(outputs)
    }

    fn translated(&mut self, op: &str, text: &str, outer: Translated, filters: &Filters) -> Result<WireRows> {
        let schemas: Vec<TranslateInput> =
            outer.inputs.iter().map(|(wire, rows)| (*wire, &rows.relation.schema)).collect();
        let cells = lang::translate(op, text, &schemas, self.context)?;
        let runs_sinks = *filters == self.graph.filters && self.sinks.iter().any(|sink| sink == outer.seen_as);
        let mut level = Level { cells: &cells, outer: Some(outer), done: HashMap::new(), path: Vec::new() };
        for sink in cells.iter().filter(|cell| runs_sinks && cell.is_sink()) {
            self.cell(&mut level, sink, filters).map_err(Error::unplaced)?;
        }
        let last = cells.last().ok_or_else(|| Error::usage("the text has no statement"))?;
        let rows = self.cell(&mut level, last, filters).map_err(Error::unplaced)?.swap_remove(0);
        Ok(WireRows { depend_on_filters: true, ..rows })
    }
}
