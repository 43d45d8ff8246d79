//! The notebook view: the cells in a column, with their results, notes and parameters.

use std::collections::HashMap;

use egui::{Align, Event, Rect, RichText, ScrollArea, Sense, Ui, UiBuilder, vec2};
use egui_commonmark::CommonMarkCache;

use super::{notebook_settings, notices, output, split_row, title};
use crate::app::action::Action;
use crate::app::menus::cell_menu;
use crate::app::results::COMPACT_HEIGHT;
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, GAP, PAD, WIDE, icon};
use crate::app::{cell_summary, widgets, wording};
use crate::graph::Cell;
use crate::notebook::Edit;
use crate::ops::Category;
use crate::ops::NOTE;

const WIDEST: f32 = 1040.0;
const FOLDED_HEIGHT: f32 = 44.0;

#[derive(Default)]
pub struct NotebookColumn {
    /// The cells that the user folded or unfolded.
    is_open: HashMap<String, bool>,
    /// Each cell's height when it was last drawn, so that those out of sight need not be.
    heights: HashMap<String, f32>,
    /// The cell last revealed. It stays in view while those above it find their heights, until the user takes over.
    kept_in_view: Option<String>,
}

impl NotebookColumn {
    pub fn show(&mut self, ui: &mut Ui, session: &mut OpenNotebook, markdown: &mut CommonMarkCache) {
        let outline = session.outline();
        let revealed = session.to_reveal.take();
        if revealed.is_some() || ui.input(|input| input.events.iter().any(takes_over)) {
            self.kept_in_view.clone_from(&revealed);
        }
        let mut has_shifted = false;
        let side = ((ui.available_width() - WIDEST) / 2.0).max(WIDE);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let page = ui.available_rect_before_wrap().shrink2(vec2(side, 0.0)).translate(vec2(0.0, PAD));
            ui.scope_builder(UiBuilder::new().max_rect(page), |ui| {
                ui.spacing_mut().item_spacing.y = GAP;
                parameters(ui, session);
                for (index, cell) in outline.graph.cells.iter().enumerate() {
                    let is_revealed = revealed.as_ref() == Some(&cell.id);
                    if is_revealed {
                        self.is_open.insert(cell.id.clone(), true);
                    }
                    let is_sought = is_revealed || has_shifted && self.kept_in_view.as_ref() == Some(&cell.id);
                    let size = vec2(page.width(), self.heights.get(&cell.id).copied().unwrap_or(FOLDED_HEIGHT));
                    if !is_sought && !ui.is_rect_visible(Rect::from_min_size(ui.cursor().min, size)) {
                        ui.allocate_space(size);
                        continue;
                    }
                    let rect = self.cell(ui, session, index, markdown);
                    self.heights.insert(cell.id.clone(), rect.height());
                    has_shifted |= (rect.height() - size.y).abs() > 1.0;
                    if is_sought {
                        ui.scroll_to_rect(rect, Some(Align::Center));
                    }
                }
                if widgets::button(ui, icon::PLUS, "Add a cell").clicked() {
                    session.ask(Action::ChooseOperator(session.after_selected()));
                }
                ui.add_space(WIDE);
            });
        });
    }

    fn cell(&mut self, ui: &mut Ui, session: &mut OpenNotebook, index: usize, markdown: &mut CommonMarkCache) -> Rect {
        let outline = session.outline();
        let colors = theme::colors(ui);
        let cell = &outline.graph.cells[index];
        let is_note = cell.is(&NOTE);
        let mut frame = widgets::card(ui).inner_margin(vec2(PAD, GAP));
        if is_note {
            frame = frame.fill(colors.ground).stroke((1.0, colors.ground));
        }
        if session.is_selected(&cell.id) {
            frame.stroke.color = colors.accent;
        }
        let builder = UiBuilder::new().id(egui::Id::new(("card", index, &cell.id))).sense(Sense::click());
        let card = ui.scope_builder(builder, |ui| {
            frame.show(ui, |ui| {
                ui.set_width(ui.available_width());
                if is_note { output::note(ui, cell, markdown) } else { self.body(ui, session, index) }
            });
        });
        let card = widgets::named(card.response, &format!("Cell {}", cell.id));
        if card.clicked() || card.secondary_clicked() && !session.is_selected(&cell.id) {
            session.select(ui, &cell.id);
        }
        card.context_menu(|ui| menu(ui, session, cell, index));
        card.rect
    }

    fn body(&mut self, ui: &mut Ui, session: &mut OpenNotebook, index: usize) {
        let outline = session.outline();
        let cell = &outline.graph.cells[index];
        // The ends of branches are what a reader came for. A sink only passes its input on.
        let is_end = !cell.is_sink() && outline.readers[index].iter().all(|it| outline.graph.cells[*it].is_sink());
        let is_source = cell.operator().is_some_and(|operator| operator.category == Category::Source);
        let is_open = self.is_open.get(&cell.id).copied().unwrap_or(is_end || is_source && outline.links.is_empty());
        let mut toggles = false;
        let mut opens_menu = false;
        let buttons = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            let (sign, verb) = if is_open { (icon::CARET_UP, "Fold") } else { (icon::CARET_DOWN, "Unfold") };
            toggles = widgets::icon_button(ui, sign, &format!("{verb} {}", cell.id)).clicked();
            let more = widgets::icon_button(ui, icon::DOTS_THREE, &format!("More for {}", cell.id));
            opens_menu = more.clicked();
            egui::Popup::menu(&more).show(|ui| menu(ui, session, cell, index));
            if let Some(rows) = session.runner.row_count(&cell.id) {
                ui.add_space(GAP);
                ui.label(RichText::new(widgets::rows(rows)).small().weak());
            }
        };
        split_row(ui, |ui| heading(ui, session, cell), buttons);
        if toggles {
            self.is_open.insert(cell.id.clone(), !is_open);
        }
        if opens_menu {
            session.selection = vec![cell.id.clone()];
        }
        let runner = &session.runner;
        let wire = session.shown_wire(cell).unwrap_or_default();
        let rows = runner.rows(&wire).map(|rows| rows.table.rows());
        if is_open && rows.is_none() && (runner.error(&wire).is_some() || runner.is_held(&wire)) {
            output::show(ui, session, cell, true);
        } else if is_open {
            let height = if rows == Some(0) { COMPACT_HEIGHT / 2.0 } else { COMPACT_HEIGHT };
            let (_, rect) = ui.allocate_space(vec2(ui.available_width(), height));
            let mut result = ui.new_child(UiBuilder::new().max_rect(rect).id_salt("result"));
            result.shrink_clip_rect(rect.expand(theme::TIGHT));
            output::show(&mut result, session, cell, true);
        } else if let Some(error) = session.runner.own_error(&cell.id) {
            match wording::request(cell, error) {
                Some(request) => _ = ui.weak(format!("{request} to see a result.")),
                None => notices::error(ui, session, &cell.id, error),
            }
        }
    }
}

fn takes_over(event: &Event) -> bool {
    matches!(
        event,
        Event::MouseWheel { .. } | Event::PointerButton { pressed: true, .. } | Event::Key { pressed: true, .. }
    )
}

fn heading(ui: &mut Ui, session: &OpenNotebook, cell: &Cell) {
    let sign = if session.runner.is_running(&cell.id) { icon::HOURGLASS_MEDIUM } else { cell_summary::cell_icon(cell) };
    ui.label(RichText::new(sign).size(17.0).color(theme::colors(ui).accent));
    title(ui, cell.name());
    let inputs = Vec::from_iter(cell.from.iter().map(|wire| session.runner.outline.name(wire)));
    let inputs = (!inputs.is_empty()).then(|| format!("from {}", inputs.join(", ")));
    let summary = Some(cell_summary::summary(cell)).filter(|summary| summary != cell_summary::title(cell));
    ui.weak(
        Vec::from_iter([cell_summary::title(cell).to_owned()].into_iter().chain(inputs).chain(summary)).join(" · "),
    );
}

fn menu(ui: &mut Ui, session: &OpenNotebook, cell: &Cell, index: usize) {
    cell_menu(ui, session);
    ui.separator();
    for (sign, name, to) in
        [(icon::ARROW_UP, "Move up", index.saturating_sub(1)), (icon::ARROW_DOWN, "Move down", index + 1)]
    {
        if widgets::button(ui, sign, name).clicked() {
            session.edit(Edit::Reorder { cell: cell.id.clone(), to });
        }
    }
}

fn parameters(ui: &mut Ui, session: &OpenNotebook) {
    const WIDTH: f32 = 170.0;
    let params = &session.document.graph().params;
    if params.is_empty() {
        return;
    }
    widgets::card(ui).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.horizontal_wrapped(|ui| {
            for (name, value) in params {
                ui.allocate_ui_with_layout(vec2(WIDTH, 2.0 * theme::ROW), egui::Layout::top_down(Align::Min), |ui| {
                    ui.spacing_mut().item_spacing.y = theme::TIGHT;
                    ui.label(RichText::new(name).small().weak());
                    notebook_settings::parameter(ui, session, name, value);
                });
            }
        });
    });
}
