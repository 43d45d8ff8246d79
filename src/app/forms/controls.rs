//! The plain controls that forms are made of.

use egui::{Align, AtomExt, Button, Layout, Response, RichText, Ui, vec2};

use crate::app::theme::{self, ROW, SMALL, icon};
use crate::app::widgets;

/// The words above a control. A screen reader skips them, since the control says the same name.
pub fn caption(ui: &mut Ui, text: &str) -> Response {
    let response = ui.label(RichText::new(text).font(theme::strong(SMALL)).color(theme::colors(ui).muted));
    ui.ctx().accesskit_node_builder(response.id, |node| {
        node.clear_value();
        node.set_hidden();
    });
    response
}

/// A row that `trailing` fills from the right, and `main` fills the rest of.
pub fn row_with_trailing<T>(ui: &mut Ui, trailing: impl FnOnce(&mut Ui) -> T, main: impl FnOnce(&mut Ui)) -> T {
    let row = |ui: &mut Ui| {
        let row_with_trailing = trailing(ui);
        ui.with_layout(Layout::top_down(Align::Min), main);
        row_with_trailing
    };
    ui.allocate_ui_with_layout(vec2(ui.available_width(), ROW), Layout::right_to_left(Align::Min), row).inner
}

/// A row in which `first` is `width` wide, and `second` fills the rest.
pub fn divided<T>(ui: &mut Ui, width: f32, first: impl FnOnce(&mut Ui) -> T, second: impl FnOnce(&mut Ui)) -> T {
    let row = |ui: &mut Ui| {
        let first = ui.allocate_ui_with_layout(vec2(width, ROW), Layout::top_down_justified(Align::Min), first);
        ui.with_layout(Layout::top_down(Align::Min), second);
        first.inner
    };
    ui.allocate_ui_with_layout(vec2(ui.available_width(), ROW), Layout::left_to_right(Align::Min), row).inner
}

/// A button as wide as its place, that shows a choice and opens a list.
pub fn select_button(ui: &mut Ui, name: &str, chosen: &str, hint: &str) -> Response {
    let text = if chosen.is_empty() { RichText::new(hint).weak() } else { RichText::new(one_line(chosen)) };
    let button = Button::new(text.atom_shrink(true)).right_text(RichText::new(icon::CARET_DOWN).weak()).truncate();
    let response = widgets::named(ui.add(button.min_size(vec2(ui.available_width(), ROW))), name);
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_value(chosen));
    response
}

/// A quiet button that adds to a list.
pub fn add_button(ui: &mut Ui, text: &str, name: &str) -> Response {
    let text = RichText::new(format!("{}  {text}", icon::PLUS)).color(theme::colors(ui).accent);
    widgets::named(ui.add(Button::new(text).frame_when_inactive(false)), name)
}

/// The start of a text that may be long or have line breaks, as a log's values do.
pub fn one_line(text: &str) -> String {
    const LONGEST: usize = 200;
    text.chars().take(LONGEST).map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}
