//! The plain controls that forms are made of.

use egui::{Align, AtomExt, Button, Layout, Rect, Response, RichText, Ui, UiBuilder, vec2};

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

/// A row that `trailing` fills from the right, and `main` fills the rest of. Tab goes in the order of drawing, so `main`
/// is drawn first, in the room that was left for it in the frame before.
pub fn row_with_trailing<T>(ui: &mut Ui, trailing: impl FnOnce(&mut Ui) -> T, main: impl FnOnce(&mut Ui)) -> T {
    let row = |ui: &mut Ui| {
        let id = ui.next_auto_id().with("trailing width");
        let whole = Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), ROW));
        let taken = ui.data(|data| data.get_temp(id)).unwrap_or(ROW);
        let room = vec2((whole.width() - taken - ui.spacing().item_spacing.x).max(0.0), ROW);
        ui.allocate_ui_with_layout(room, Layout::top_down(Align::Min), main);
        let mut end = ui.new_child(UiBuilder::new().max_rect(whole).layout(Layout::right_to_left(Align::Min)));
        let given = trailing(&mut end);
        let width = end.min_rect().width();
        ui.expand_to_include_rect(whole);
        if (width - taken).abs() > 0.5 {
            ui.data_mut(|data| data.insert_temp(id, width));
            ui.ctx().request_repaint();
        }
        given
    };
    ui.allocate_ui_with_layout(vec2(ui.available_width(), ROW), Layout::top_down(Align::Min), row).inner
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
