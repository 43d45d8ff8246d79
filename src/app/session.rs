//! One open notebook: what every panel reads, and the edits that take more than one step.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::action::{Action, InsertionPoint};
use super::first_lines::FirstLines;
use super::forms::{Change, FormContext, Profile, Profiler};
use super::node_layout;
use super::outline::{Outline, most_inputs};
use super::results::ResultView;
use super::runner::Runner;
use crate::data::{Error, Result, Schema};
use crate::engine::Engine;
use crate::graph::{Cell, Goal, Graph};
use crate::lang;
use crate::notebook::{self, Document, Edit};
use crate::ops::{Category, QUERY, READ};

pub struct OpenNotebook {
    pub document: Document,
    pub runner: Runner,
    /// Cells, by id. The last is the one whose settings and result are shown.
    pub selection: Vec<String>,
    /// A cell that the canvas or the notebook is to scroll to.
    pub to_reveal: Option<String>,
    /// By wire.
    pub result_views: HashMap<String, ResultView>,
    /// Which output is shown of each cell that has several.
    pub shown_outputs: HashMap<String, usize>,
    profiler: RefCell<Profiler>,
    first_lines: RefCell<FirstLines>,
    actions: RefCell<Vec<Action>>,
}

impl OpenNotebook {
    pub fn new(document: Document, engine: Engine) -> Self {
        let cells = &document.graph().cells;
        let has_rows = |cell: &&Cell| !cell.output_wires().is_empty();
        let is_end = |cell: &&Cell| cells.iter().all(|other| !other.from.contains(&cell.id));
        // Where the board has the results, the canvas starts from the log.
        let first = cells.iter().filter(has_rows).find(|cell| !document.board().is_empty() || is_end(cell));
        Self {
            selection: Vec::from_iter(first.map(|cell| cell.id.clone())),
            document,
            runner: Runner::new(engine),
            to_reveal: None,
            result_views: HashMap::new(),
            shown_outputs: HashMap::new(),
            profiler: RefCell::default(),
            first_lines: RefCell::default(),
            actions: RefCell::default(),
        }
    }

    /// Brings everything else in line with the document.
    pub fn update(&mut self, ctx: &egui::Context) {
        if self.runner.files_have_changed(ctx) {
            self.refresh(ctx);
        }
        self.runner.update(ctx, self.document.graph());
        self.selection.retain(|id| self.runner.outline.index(id).is_some());
        self.result_views.retain(|wire, _| self.runner.rows(wire).is_some());
    }

    pub fn outline(&self) -> Arc<Outline> {
        self.runner.outline.clone()
    }

    pub fn ask(&self, action: Action) {
        self.actions.borrow_mut().push(action);
    }

    pub fn edit(&self, edit: Edit) {
        self.ask(Action::Edit(vec![edit]));
    }

    pub fn set(&self, cell: &str, changes: Vec<Change>) {
        if !changes.is_empty() {
            let edit = |(key, value)| Edit::Set { cell: cell.into(), key, value };
            self.ask(Action::Edit(changes.into_iter().map(edit).collect()));
        }
    }

    pub fn take_actions(&mut self) -> Vec<Action> {
        self.actions.take()
    }

    pub fn selected(&self) -> Option<&Cell> {
        self.runner.outline.cell(self.selection.last()?)
    }

    pub fn first_source(&self) -> Option<&Cell> {
        self.document.graph().cells.iter().find(|cell| cell.is(&READ))
    }

    pub fn is_selected(&self, id: &str) -> bool {
        self.selection.iter().any(|selected| selected == id)
    }

    /// What a click on a cell does: with Shift or Ctrl it adds to the selection, or takes away.
    pub fn select(&mut self, ui: &egui::Ui, id: &str) {
        let extends = ui.input(|input| input.modifiers.shift || input.modifiers.command);
        let takes_away = extends && self.is_selected(id);
        self.selection.retain(|selected| extends && selected != id);
        self.selection.extend((!takes_away).then(|| id.to_owned()));
        ui.ctx().request_repaint();
    }

    pub fn reveal(&mut self, id: &str) {
        self.selection = vec![id.into()];
        self.to_reveal = Some(id.into());
    }

    pub fn shown_wire(&self, cell: &Cell) -> Option<String> {
        cell.output_wires().into_iter().take(self.shown_outputs.get(&cell.id).map_or(1, |tab| tab + 1)).next_back()
    }

    pub fn selected_wire(&self) -> Option<String> {
        self.shown_wire(self.selected()?)
    }

    pub fn after_selected(&self) -> InsertionPoint {
        InsertionPoint { from: self.selected_wire(), ..InsertionPoint::default() }
    }

    /// What running a cell means: delivering it if it is a sink, and otherwise showing it.
    pub fn goal_of(&self, cell: &Cell) -> Option<Goal> {
        let deliver = || Goal { sinks: vec![cell.id.clone()], views: Vec::new() };
        cell.is_sink().then(deliver).or_else(|| Some(self.runner.view(&self.shown_wire(cell)?)))
    }

    /// For a form whose rows have these fields, and no error.
    pub fn form_context<'a>(&'a self, inputs: &'a [Schema], profile: Option<&'a Profile>) -> FormContext<'a> {
        FormContext { inputs, profile, error: None, env: &self.runner.env, folder: &self.document.graph().folder }
    }

    /// The commonest values on a wire, once they are known.
    pub fn profile(&self, ctx: &egui::Context, wire: &str) -> Option<Arc<Profile>> {
        let runner = &self.runner;
        // A profile reads the whole log, so it lets the first rows of the selected cell go ahead.
        let is_awaited =
            |shown: String| runner.is_busy() && runner.rows(&shown).is_none() && runner.error(&shown).is_none();
        if runner.is_held(wire) || runner.is_paused || self.selected_wire().is_some_and(is_awaited) {
            return None;
        }
        runner.graph_check.schema(&runner.outline, wire)?;
        self.profiler.borrow_mut().profile(ctx, runner.untrusted_engine(), &runner.graph_check.graph, wire)
    }

    /// The first lines of a `read` cell's files, if they are text that the cell cannot make records of.
    pub fn unread_lines(&self, ctx: &egui::Context, cell: &Cell) -> Option<Arc<[String]>> {
        let runner = &self.runner;
        let is_of_layout =
            matches!(runner.graph_check.error(&cell.id)?.setting.as_deref(), None | Some("format" | "pattern"));
        if !cell.is(&READ) || !is_of_layout || runner.is_held(&cell.id) {
            return None;
        }
        self.first_lines.borrow_mut().of(ctx, runner.untrusted_engine(), &runner.graph_check.graph, cell)
    }

    /// Forgets what was read, for files that may have changed.
    pub fn refresh(&mut self, ctx: &egui::Context) {
        self.runner.refresh(ctx);
        self.profiler.take();
        self.first_lines.take();
    }

    pub fn is_busy(&self) -> bool {
        self.runner.is_busy() || self.profiler.borrow().is_busy() || self.first_lines.borrow_mut().is_busy()
    }

    pub fn apply(&mut self, edits: &[Edit]) -> Result<()> {
        self.document.edit(edits)?;
        for edit in edits {
            if let Edit::Rename { cell, to } = edit {
                self.selection.iter_mut().filter(|id| *id == cell).for_each(|id| id.clone_from(to));
            }
        }
        Ok(())
    }

    pub fn insert(&mut self, cells: Vec<Cell>, insertion: &InsertionPoint) -> Result<()> {
        let outline = self.outline();
        let mut cells = notebook::with_free_ids(&outline.graph, cells);
        let Some(first) = cells.first_mut() else { return Ok(()) };
        if first.from.is_empty() && most_inputs(first) > 0 {
            let needs_events = first.operator().is_some_and(|operator| operator.category == Category::Analytics);
            let events = insertion.from.as_ref().filter(|_| needs_events && insertion.into.is_none());
            first.from.extend(events.and_then(|wire| self.events_behind(wire)).or(insertion.from.clone()));
        }
        let first = cells[0].clone();
        let last = cells[cells.len() - 1].clone();
        let reader = insertion.into.as_ref().and_then(|(id, input)| Some((outline.cell(id)?, *input)));
        let splice = reader.zip(last.output_wires().pop().filter(|_| !first.from.is_empty()));
        let mut edits = vec![Edit::Add { cells, after: self.place_in_order(&first, splice.is_some()) }];
        if let Some(((reader, input), _)) = splice {
            edits.push(wired(reader, input, &last.output_wires()[0]));
        } else if let Some(at) = insertion.at {
            let mut places =
                node_layout::as_stored(&outline, &node_layout::positions(&outline, self.document.layout()));
            places.insert(first.id, [at.x, at.y]);
            edits.push(Edit::Place(places));
        }
        self.document.edit(&edits)?;
        self.reveal(&last.id);
        Ok(())
    }

    /// The nearest wire, from this one upstream, whose rows have a time: an analysis can do nothing with a summary.
    fn events_behind(&self, wire: &str) -> Option<String> {
        let Runner { outline, graph_check, .. } = &self.runner;
        let inputs = outline.graph.upstream(outline.graph.source_of(wire)?).filter_map(|cell| cell.from.first());
        for wire in [wire].into_iter().chain(inputs.map(String::as_str)) {
            if graph_check.schema(outline, wire)?.get("time").is_some() {
                return Some(wire.into());
            }
        }
        None
    }

    /// The cell that a new one follows in the notebook: its input if it is spliced in, or else that input's branches.
    fn place_in_order(&self, cell: &Cell, is_spliced: bool) -> Option<String> {
        let outline = &self.runner.outline;
        let Some(input) = cell.from.first().and_then(|wire| outline.index(wire)) else {
            return self.selection.last().filter(|_| cell.output_wires().is_empty()).cloned();
        };
        let index = if is_spliced { input } else { outline.downstream([input]).iter().rposition(|is_fed| *is_fed)? };
        Some(outline.graph.cells[index].id.clone())
    }

    /// Wires `wire` into an input of a cell, unless that would close a circle.
    pub fn connect(&self, wire: &str, target: usize, input: usize) -> Option<Edit> {
        let outline = &self.runner.outline;
        let source = outline.index(wire)?;
        let cell = &outline.graph.cells[target];
        (input < most_inputs(cell) && !outline.upstream([source])[target]).then(|| wired(cell, input, wire))
    }

    fn selected_cells(&self) -> Vec<Cell> {
        self.document.graph().cells.iter().filter(|cell| self.is_selected(&cell.id)).cloned().collect()
    }

    /// The selected cells as a notebook, for the clipboard.
    pub fn selection_as_text(&self) -> String {
        notebook::to_text(&Graph::of(self.selected_cells()))
    }

    pub fn paste(&mut self, text: &str) -> Result<()> {
        let no_cells = |_| Error::usage("the clipboard holds no cells").with_help("copy some cells first");
        let mut cells = notebook::parse(text, &PathBuf::new()).map_err(no_cells)?.cells;
        let known = Graph::of(self.document.graph().cells.iter().chain(&cells).cloned().collect());
        cells.iter_mut().for_each(|cell| cell.from.retain(|wire| known.source_of(wire).is_some()));
        let ids = notebook::with_free_ids(self.document.graph(), cells.clone()).into_iter().map(|cell| cell.id);
        self.insert(cells, &InsertionPoint::default())?;
        self.selection = ids.collect();
        Ok(())
    }

    /// The edits that turn the selected analysis into a query, or the selected query into an analysis.
    pub fn conversion(&self) -> Option<Vec<Edit>> {
        let old = self.selected()?;
        let new = match old.is(&QUERY) {
            true => lang::cell_of_query(old.settings.get("text")?.as_str()?).ok()??,
            false => Cell::new("", "query").with("text", lang::query_of_cell(old)?),
        };
        let removed = crate::ops::Presentation::other_settings(&old.settings).into_iter().map(|(key, _)| (key, None));
        let added =
            [("op".into(), new.op.into())].into_iter().chain(new.settings).map(|(key, value)| (key, Some(value)));
        Some(removed.chain(added).map(|(key, value)| Edit::Set { cell: old.id.clone(), key, value }).collect())
    }

    pub fn delete_selection(&mut self) -> Result<()> {
        self.document.edit(&Vec::from_iter(self.selection.iter().cloned().map(Edit::Remove)))
    }
}

/// The edit that gives a cell `wire` as one of its inputs, or as one more.
pub fn wired(cell: &Cell, input: usize, wire: &str) -> Edit {
    let mut from = cell.from.clone();
    from.splice(input.min(from.len())..from.len().min(input + 1), [wire.to_owned()]);
    Edit::Wire { cell: cell.id.clone(), from }
}

pub fn unwired(cell: &Cell, input: usize) -> Edit {
    let kept = cell.from.iter().enumerate().filter(|(index, _)| *index != input);
    Edit::Wire { cell: cell.id.clone(), from: kept.map(|(_, wire)| wire.clone()).collect() }
}
