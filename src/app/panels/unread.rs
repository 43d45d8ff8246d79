//! In place of a result: the first lines of a file that no format fits.

use egui::{Label, RichText, ScrollArea, TextStyle, Ui};

use super::split_row;
use crate::app::action::Action;
use crate::app::session::OpenNotebook;
use crate::app::{forms, theme, widgets};
use crate::graph::Cell;

pub fn show(ui: &mut Ui, session: &OpenNotebook, cell: &Cell, lines: &[String]) {
    let advice =
        |ui: &mut Ui| _ = ui.label("No format fits these lines. Mark the values in one, and Felucca reads the rest.");
    let offer = |ui: &mut Ui| {
        if widgets::primary_button(ui, "Mark the fields…").clicked() {
            session.ask(Action::MarkFields(cell.id.clone()));
        }
    };
    widgets::notice(ui, theme::colors(ui).accent, |ui| split_row(ui, advice, offer));
    let height = ui.text_style_height(&TextStyle::Monospace);
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, height, lines.len(), |ui, rows| {
        for line in &lines[rows] {
            ui.add(Label::new(RichText::new(forms::one_line(line)).monospace()).truncate().selectable(true));
        }
    });
}
