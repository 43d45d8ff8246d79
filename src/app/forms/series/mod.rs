//! The settings of a chart over time that refer to each other: its series, formulas, second axis and annotations.

mod annotations;
mod entries;
mod formulas;
mod series_list;

use egui::{Checkbox, Ui};

use self::entries::{metric_names, names_in};
use super::controls::caption;
use super::slot::Slot;
use super::{Change, FormContext};
use crate::app::theme::GAP;
use crate::app::widgets;
use crate::graph::Cell;
use crate::ops::{Kind, Setting};

/// `None` for a setting that has an ordinary control.
pub fn show(ui: &mut Ui, setting: &Setting, cell: &Cell, context: &FormContext) -> Option<Vec<Change>> {
    let is_set = |key: &str| cell.settings.contains_key(key);
    let is_moot = match setting.kind {
        Kind::List(Kind::SeriesName) => metric_names(cell).len() < 2,
        _ => is_set("series") && ["event", "unique", "measure", "ratio", "rates"].contains(&setting.key),
    };
    if is_moot && !is_set(setting.key) {
        return Some(Vec::new());
    }
    let editor = match setting.kind {
        Kind::Series => series_list::edit,
        Kind::Formulas => formulas::edit,
        Kind::Annotations => annotations::edit,
        Kind::List(Kind::SeriesName) => second_axis,
        _ => return None,
    };
    let form = |ui: &mut Ui| {
        ui.add_space(GAP);
        caption(ui, setting.label).on_hover_text(setting.help);
        let changes = editor(ui, Slot::of(setting, context), cell);
        if let Some(error) = context.error.filter(|error| error.setting.as_deref() == Some(setting.key)) {
            widgets::error_notice(ui, error);
        }
        changes
    };
    Some(ui.push_id(setting.key, form).inner)
}

fn second_axis(ui: &mut Ui, slot: Slot, cell: &Cell) -> Vec<Change> {
    let before = names_in(cell, "second_axis");
    let mut offered = metric_names(cell);
    // A name that nothing has is offered too, so that it can be taken off.
    offered.extend(Vec::from_iter(before.iter().filter(|name| !offered.contains(name)).cloned()));
    let mut chosen = before.clone();
    for name in offered {
        let mut is_on = chosen.contains(&name);
        if widgets::named(ui.add(Checkbox::new(&mut is_on, name.as_str())), &slot.part(&name)).changed() {
            chosen.retain(|other| *other != name);
            chosen.extend(is_on.then_some(name));
        }
    }
    Vec::from_iter((chosen != before).then(|| ("second_axis".into(), (!chosen.is_empty()).then(|| chosen.into()))))
}
