//! A chart's annotations: a date from the calendar, and a text.

use egui::Ui;

use super::entries::{entries, set};
use crate::app::forms::controls::{add_button, divided, row_with_trailing, select_button};
use crate::app::forms::slot::Slot;
use crate::app::forms::{Change, day};
use crate::app::theme::icon;
use crate::app::widgets::{self, text_box};
use crate::graph::Cell;

const DATE_WIDTH: f32 = 118.0;

pub fn edit(ui: &mut Ui, slot: Slot, cell: &Cell) -> Vec<Change> {
    let before = entries(cell, "annotations");
    let is_free = |date: &String| before.iter().all(|(taken, _)| taken != date);
    let mut kept = Vec::new();
    for (index, (date, text)) in before.iter().enumerate() {
        let slot = Slot { name: &format!("{} {}", slot.name, index + 1), ..slot };
        let mut text = text.clone();
        let mut moved = None;
        let row = |ui: &mut Ui| {
            let calendar = |ui: &mut Ui| {
                day::calendar_under(&select_button(ui, &slot.part("date"), date, ""), slot.context, date, &[])
            };
            moved = divided(ui, DATE_WIDTH, calendar, |ui| {
                _ = text_box(ui, &slot.part("text"), "What happened", &mut text)
            });
        };
        let remove = |ui: &mut Ui| widgets::icon_button(ui, icon::X, &slot.part("remove"));
        if !ui.push_id(index, |ui| row_with_trailing(ui, remove, row)).inner.clicked() {
            kept.push((moved.filter(is_free).unwrap_or_else(|| date.clone()), text));
        }
    }
    let button = add_button(ui, "Add a note on a date", &slot.part("add"));
    kept.extend(day::calendar_under(&button, slot.context, "", &[]).filter(is_free).map(|date| (date, String::new())));
    Vec::from_iter((kept != before).then(|| set("annotations", kept)))
}
