//! The right panel: the selected cell's name, inputs and settings.

use egui::{Button, CollapsingHeader, RichText, ScrollArea, Ui};

use super::labelled;
use super::{notebook_settings, notices, split_row, title};
use crate::app::action::Action;
use crate::app::forms::{self, Change, FormContext};
use crate::app::menus::cell_menu;
use crate::app::outline::most_inputs;
use crate::app::session::{OpenNotebook, unwired};
use crate::app::theme::{self, icon};
use crate::app::{cell_summary, widgets, wording};
use crate::data::{Error, Fault};
use crate::graph::Cell;
use crate::notebook::Edit;
use crate::notebook::profile::likely_keys;
use crate::notebook::templates::break_down_by_user;
use crate::ops::{JOIN, READ, Setting};

pub fn show(ui: &mut Ui, session: &OpenNotebook) {
    let area = ScrollArea::vertical().id_salt(session.selection.last()).auto_shrink(false);
    area.content_margin(theme::PAD).show(ui, |ui| match session.selected() {
        Some(cell) => _ = ui.push_id(&cell.id, |ui| cell_settings(ui, session, cell)),
        None => notebook_settings::show(ui, session),
    });
}

fn cell_settings(ui: &mut Ui, session: &OpenNotebook, cell: &Cell) {
    heading(ui, session, cell);
    labelled(ui, "Name", |ui| name_box(ui, session, cell));
    let runner = &session.runner;
    let error = runner.own_error(&cell.id);
    inputs(ui, session, cell);
    ui.separator();
    forms::focus::give(ui, &cell.id, None);
    widgets::optional(ui, |ui| problem(ui, session, cell, error));
    let error = error.map(|error| wording::in_form(error, session.document.graph()));
    let error = error.as_ref();
    let schemas = cell.from.iter().map(|wire| runner.graph_check.schema(&runner.outline, wire).cloned());
    let profile = session.profile(ui.ctx(), cell.from.first().unwrap_or(&cell.id));
    let inputs = schemas.collect::<Option<Vec<_>>>().unwrap_or_default();
    let context = FormContext { error, ..session.form_context(&inputs, profile.as_deref()) };
    let form = |ui: &mut Ui| apply(session, cell, &context, forms::cell_form(ui, cell, &context));
    if !cell.is(&READ) {
        return form(ui);
    }
    // What was found in a log matters more than settings that seldom need changing.
    let heading = RichText::new("Files and settings").font(theme::strong(theme::SMALL)).weak();
    let is_needed = error.is_some_and(|error| error.setting.is_some()) || forms::focus::wanted_setting(ui).is_some();
    CollapsingHeader::new(heading).open(is_needed.then_some(true)).show_unindented(ui, form);
    let card = forms::source_card(ui, cell, context.profile);
    session.set(&cell.id, card.changes);
    if card.wants_pattern {
        session.ask(Action::MarkFields(cell.id.clone()));
    }
}

/// A breakdown by each user's first or last value takes a cell before this one.
fn apply(session: &OpenNotebook, cell: &Cell, context: &FormContext, changes: Vec<Change>) {
    if let ([(key, Some(toml::Value::String(text)))], Some(input)) = (&changes[..], context.inputs.first())
        && cell.operator().and_then(|operator| operator.setting(key)).is_some_and(Setting::is_breakdown)
        && let Some((value, end)) = forms::user_value(text)
    {
        return session.ask(Action::Edit(break_down_by_user(session.document.graph(), &cell.id, input, &value, end)));
    }
    session.set(&cell.id, changes);
}

fn heading(ui: &mut Ui, session: &OpenNotebook, cell: &Cell) {
    let name = |ui: &mut Ui| {
        ui.label(RichText::new(cell_summary::cell_icon(cell)).size(18.0).color(theme::colors(ui).accent));
        title(ui, cell.name());
    };
    let buttons = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        egui::Popup::menu(&widgets::icon_button(ui, icon::DOTS_THREE, "More")).show(|ui| cell_menu(ui, session));
        if widgets::icon_button(ui, icon::QUESTION, "Help for this cell").clicked() {
            session.ask(Action::ShowManual(format!("cells.md#{}", cell.op.to_lowercase())));
        }
        let Some(goal) = session.goal_of(cell) else { return };
        let run = if cell.is_sink() { widgets::primary_button(ui, "Run") } else { ui.add(Button::new("Run")) };
        if widgets::named(run, &format!("Run {}", cell.id)).clicked() {
            session.ask(Action::Run(goal));
        }
    };
    split_row(ui, name, buttons);
    if let Some(operator) = cell.operator() {
        ui.label(RichText::new(format!("{}. {}", operator.title, wording::sentence(operator.help))).small().weak());
    }
}

/// The name becomes the id too, and is kept as the title where an id cannot hold it.
fn name_box(ui: &mut Ui, session: &OpenNotebook, cell: &Cell) {
    let mut typed = cell.name().to_owned();
    widgets::settled_text_box(ui, "Cell name", "", &mut typed);
    let typed = typed.trim();
    let id =
        Vec::from_iter(typed.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).filter(|it| !it.is_empty()))
            .join("_");
    if typed == cell.name().trim() || id.is_empty() {
        return;
    }
    let free =
        |id| crate::notebook::with_free_ids(session.document.graph(), vec![Cell::new(id, &cell.op)]).remove(0).id;
    let to = if id == cell.id { id } else { free(id) };
    let title = Edit::Set { cell: cell.id.clone(), key: "title".into(), value: (typed != to).then(|| typed.into()) };
    session.ask(Action::Edit(vec![title, Edit::Rename { cell: cell.id.clone(), to }]));
}

/// Wiring without the canvas.
fn inputs(ui: &mut Ui, session: &OpenNotebook, cell: &Cell) {
    let outline = &session.runner.outline;
    let (Some(index), most) = (outline.index(&cell.id), most_inputs(cell)) else { return };
    for input in 0..most.min(cell.from.len().max(1) + 1).max(cell.from.len()) {
        let label = if most == 2 && input < 2 { ["Left", "Right"][input] } else { "Input" };
        let choices = |ui: &mut Ui| {
            for wire in outline.graph.cells.iter().flat_map(Cell::output_wires) {
                let Some(edit) = session.connect(&wire, index, input) else { continue };
                if ui.selectable_label(cell.from.get(input) == Some(&wire), outline.name(&wire)).clicked() {
                    session.edit(edit);
                }
            }
            if input < cell.from.len() && ui.selectable_label(false, RichText::new("Nothing").weak()).clicked() {
                session.edit(unwired(cell, input));
            }
        };
        if input == cell.from.len() && (input == 0 || most == 2) {
            forms::focus::give(ui, &cell.id, None);
        }
        labelled(ui, label, |ui| {
            let current = cell
                .from
                .get(input)
                .map_or_else(|| RichText::new("Choose a cell").weak(), |wire| outline.name(wire).into());
            let name = format!("Choose input {}", input + 1);
            widgets::named(widgets::drop_down(ui, &name, current).show_ui(ui, choices).response, &name);
        });
    }
}

/// Whether the error is that of a `read` cell whose files are not where it says.
pub(super) fn lacks_its_log(cell: &Cell, error: &Error) -> bool {
    let is_of_path = error.setting.as_deref() == Some("path");
    cell.is(&READ) && is_of_path && (error.fault == Fault::Run || !cell.settings.contains_key("path"))
}

fn problem(ui: &mut Ui, session: &OpenNotebook, cell: &Cell, error: Option<&Error>) {
    if let Some(error) = error.filter(|error| !forms::shows_error(cell, error)) {
        match wording::request(cell, error) {
            Some(request) => _ = ui.colored_label(theme::colors(ui).accent, format!("{request} above.")),
            None => notices::error(ui, session, &cell.id, error),
        }
    }
    if cell.is(&JOIN) && error.is_some_and(|error| wording::request(cell, error).is_some()) {
        propose_key(ui, session, cell);
    }
    let is_lost =
        error.is_some_and(|error| lacks_its_log(cell, error)) && session.unread_lines(ui.ctx(), cell).is_none();
    if is_lost && widgets::primary_button(ui, "Find the log…").clicked() {
        session.ask(Action::FindLog(cell.id.clone()));
    }
}

fn propose_key(ui: &mut Ui, session: &OpenNotebook, join: &Cell) {
    let profiles = Vec::from_iter(join.from.iter().filter_map(|wire| session.profile(ui.ctx(), wire)));
    let [left, right] = &profiles[..] else { return };
    let Some(key) = likely_keys(left, right).into_iter().next() else { return };
    if widgets::primary_button(ui, &format!("Match on {}", key.replace('`', ""))).clicked() {
        session.set(&join.id, vec![("on".into(), Some(vec![key].into()))]);
    }
}
