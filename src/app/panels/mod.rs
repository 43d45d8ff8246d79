//! The parts of the window. Each draws from the session, and asks it for actions.

pub mod column;
pub mod history;
pub mod inspector;
pub mod library;
mod notebook_settings;
pub mod notices;
pub mod output;
pub mod plan;
mod run_on;
pub mod start;
pub mod status;
pub mod toolbar;
mod unread;

use egui::{RichText, Ui};

use super::theme;

fn labelled(ui: &mut Ui, label: &str, control: impl FnOnce(&mut Ui)) {
    const LABEL_WIDTH: f32 = 64.0;
    ui.horizontal(|ui| {
        let width = ui.weak(label).rect.width();
        ui.add_space((LABEL_WIDTH - width).max(0.0));
        control(ui);
    });
}

fn title(ui: &mut Ui, text: &str) {
    ui.add(egui::Label::new(RichText::new(text).font(theme::strong(14.0))).truncate());
}

/// A row whose `right` part keeps its size, and whose `left` part has the rest.
fn split_row(ui: &mut Ui, left: impl FnOnce(&mut Ui), right: impl FnOnce(&mut Ui)) {
    egui::Sides::new().height(theme::ROW).shrink_left().truncate().show(ui, left, right);
}
