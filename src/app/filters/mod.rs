//! The notebook's filters on screen: its time range, and a chip for each condition. They act on every view.

mod chip;
mod condition;
mod presets;
mod range;

pub use condition::negated;
use egui::{Align, Button, Frame, Id, Layout, Modal, RichText, ScrollArea, Ui};
pub use range::with_range;

use self::chip::ChipEvent;
use self::range::RangePicker;
use super::forms;
use super::session::OpenNotebook;
use super::theme::{self, GAP, ROW, icon};
use super::widgets;
use crate::expr::syntax::parse;
use crate::graph::{Cell, Filters};
use crate::notebook::Edit;

#[derive(Default)]
pub struct FilterBar {
    range: RangePicker,
    draft: Option<Draft>,
}

/// A condition that is being written.
struct Draft {
    /// The condition that it is to replace, if it is not a new one.
    replaced: Option<String>,
    text: String,
}

/// The filters with `condition` added in place of its opposite, or without it if they have it already.
pub fn toggled(filters: &Filters, condition: String) -> Filters {
    let opposite = negated(&condition);
    let mut toggled = filters.clone();
    toggled.conditions.retain(|other| *other != condition && *other != opposite);
    toggled.conditions.extend((!filters.conditions.contains(&condition)).then_some(condition));
    toggled
}

/// The edit that takes away the range and every condition.
pub fn cleared(filters: &Filters) -> Edit {
    Edit::Filters(Filters { compare: filters.compare, ..Filters::default() })
}

impl FilterBar {
    /// One row: what `leading` draws, the chips, and at the right the range and then what `trailing` draws.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        session: &OpenNotebook,
        leading: impl FnOnce(&mut Ui),
        trailing: impl FnOnce(&mut Ui),
    ) {
        let row = |ui: &Ui| egui::vec2(ui.available_width(), ROW);
        ui.allocate_ui_with_layout(row(ui), Layout::right_to_left(Align::Min), |ui| {
            trailing(ui);
            if range::has_time(session) {
                self.range.show(ui, session);
            }
            ui.allocate_ui_with_layout(row(ui), Layout::left_to_right(Align::Center).with_main_wrap(true), |ui| {
                leading(ui);
                self.chips(ui, session);
            });
        });
        self.dialog(ui, session);
    }

    fn chips(&mut self, ui: &mut Ui, session: &OpenNotebook) {
        let filters = &session.document.graph().filters;
        ui.spacing_mut().item_spacing.x = 6.0;
        for condition in &filters.conditions {
            match chip::show(ui, condition) {
                Some(ChipEvent::Edit) => {
                    self.draft = Some(Draft { replaced: Some(condition.clone()), text: condition.clone() });
                }
                Some(ChipEvent::Negate) => session.edit(replacing(filters, Some(condition), &negated(condition))),
                Some(ChipEvent::Remove) => session.edit(replacing(filters, Some(condition), "")),
                None => {}
            }
        }
        let quiet = |ui: &mut Ui, text: &str, name: &str| {
            let button = Button::new(RichText::new(text).weak()).frame_when_inactive(false);
            widgets::named(ui.add(button.wrap_mode(egui::TextWrapMode::Extend)), name).on_hover_text(name).clicked()
        };
        if quiet(ui, &format!("{}  Filter", icon::FUNNEL_SIMPLE), "Add a filter") {
            self.draft = Some(Draft { replaced: None, text: String::new() });
        }
        if !filters.is_empty() && quiet(ui, "Clear", "Clear all filters") {
            session.edit(cleared(filters));
        }
    }

    /// The form is that of a `filter` cell, so its fields and values come from lists.
    fn dialog(&mut self, ui: &Ui, session: &OpenNotebook) {
        let Some(draft) = &mut self.draft else { return };
        let graph = session.document.graph();
        let runner = &session.runner;
        let source = session.first_source().map_or("", |cell| &cell.id);
        let profile = session.profile(ui.ctx(), source);
        let inputs = Vec::from_iter(runner.graph_check.schema(&runner.outline, source).cloned());
        let context = session.form_context(&inputs, profile.as_deref());
        let frame = Frame::window(ui.style()).inner_margin(2.0 * GAP);
        let shown = Modal::new(Id::new("filter")).frame(frame).show(ui.ctx(), |ui| {
            ui.set_width(420.0);
            ui.label(RichText::new("Filter the whole notebook").font(theme::strong(16.0)));
            let cell = Cell::new("filters", "filter").with("where", draft.text.as_str());
            let form = ScrollArea::vertical().max_height(ui.ctx().content_rect().height() * 0.6);
            for (_, value) in form.show(ui, |ui| forms::cell_form(ui, &cell, &context)).inner {
                draft.text = value.as_ref().and_then(toml::Value::as_str).unwrap_or_default().into();
            }
            let error = parse(&draft.text).err().filter(|_| !draft.text.trim().is_empty());
            error.iter().for_each(|error| widgets::error_notice(ui, error));
            ui.add_space(GAP);
            ui.allocate_ui_with_layout(egui::vec2(420.0, ROW), Layout::right_to_left(Align::Center), |ui| {
                let apply = ui.add_enabled_ui(error.is_none(), |ui| widgets::primary_button(ui, "Apply")).inner;
                if apply.clicked() {
                    session.edit(replacing(&graph.filters, draft.replaced.as_ref(), draft.text.trim()));
                }
                if ui.button("Cancel").clicked() || apply.clicked() {
                    ui.close();
                }
            });
        });
        if shown.should_close() {
            self.draft = None;
            ui.ctx().request_repaint();
        }
    }
}

/// The edit that puts `new` in the place of `old`, or else at the end. An empty condition is none.
fn replacing(filters: &Filters, old: Option<&String>, new: &str) -> Edit {
    let mut conditions = filters.conditions.clone();
    match conditions.iter_mut().find(|condition| Some(&**condition) == old) {
        Some(condition) => *condition = new.into(),
        None => conditions.push(new.into()),
    }
    conditions.retain(|condition| !condition.is_empty());
    Edit::Filters(Filters { conditions, ..filters.clone() })
}
