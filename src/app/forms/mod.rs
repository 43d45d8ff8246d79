//! A cell's settings as a form, generated from its operator's definition, and the card that describes a source.
//!
//! Every control edits the text that the notebook holds, so whatever is picked can also be typed, and the other way round.

mod breakdown;
mod choices;
mod code;
mod columns;
mod condition;
mod condition_builder;
mod controls;
mod day;
pub mod focus;
mod list;
mod offers;
mod path;
mod picker;
mod profiler;
mod series;
mod setting;
mod slot;
mod source;
#[cfg(test)]
mod tests;
mod value;

use std::path::Path;

pub use breakdown::user_value;
pub use columns::key_sides;
pub use condition_builder::first_condition;
pub use controls::one_line;
pub use day::{month_grid, month_heading};
use egui::{CollapsingHeader, RichText, Ui};
pub use picker::{Offer, Picker};
pub use profiler::Profiler;
pub use source::source_card;
pub use value::lone_control;

use super::theme::{GAP, TIGHT, icon};
use super::widgets;
use crate::data::{Error, Schema};
use crate::expr::Env;
use crate::graph::Cell;
pub use crate::notebook::profile::Profile;
use crate::ops::Setting;

/// A setting's key and its new value; `None` removes it.
pub type Change = (String, Option<toml::Value>);

/// What a form knows besides its cell.
pub struct FormContext<'a> {
    /// The fields of each input, in the order of `from`. Empty while an input has an error.
    pub inputs: &'a [Schema],
    /// That of the first input or, for a cell that has none, of the cell itself.
    pub profile: Option<&'a Profile>,
    /// The cell's own error.
    pub error: Option<&'a Error>,
    pub env: &'a Env,
    /// What relative paths start from.
    pub folder: &'a Path,
}

impl FormContext<'_> {
    /// The fields that the cell's expressions may name.
    fn schema(&self) -> Option<&Schema> {
        self.inputs.first().or(self.profile.map(|profile| &profile.schema))
    }
}

/// Draws the form. Text changes on every keystroke, so the caller merges the edits of one key into one step to undo.
pub fn cell_form(ui: &mut Ui, cell: &Cell, context: &FormContext) -> Vec<Change> {
    let Some(operator) = cell.operator() else { return Vec::new() };
    let mut changes = Vec::new();
    ui.push_id(&cell.id, |ui| {
        ui.spacing_mut().item_spacing = egui::Vec2::splat(TIGHT);
        let mut show = |ui: &mut Ui, settings: &[&Setting]| {
            for setting in settings {
                focus::give(ui, &cell.id, Some(setting.key));
                match series::show(ui, setting, cell, context) {
                    Some(own) => changes.extend(own),
                    None => changes.extend(setting::show(ui, setting, cell, context)),
                }
            }
        };
        let (advanced, usual): (Vec<_>, Vec<_>) = operator.settings.iter().partition(|setting| setting.advanced);
        show(ui, &usual);
        if !advanced.is_empty() {
            let needed = focus::wanted_setting(ui).or(context.error.and_then(|error| error.setting.as_deref()));
            ui.add_space(GAP);
            CollapsingHeader::new(RichText::new("More settings").weak())
                .default_open(advanced.iter().any(|setting| cell.settings.contains_key(setting.key)))
                .open(advanced.iter().any(|setting| needed == Some(setting.key)).then_some(true))
                .show_unindented(ui, |ui| show(ui, &advanced));
        }
        for key in crate::ops::Presentation::other_settings(&cell.settings)
            .keys()
            .filter(|key| operator.setting(key).is_none())
        {
            if widgets::button(ui, icon::TRASH, &format!("Remove the unknown setting “{key}”")).clicked() {
                changes.push((key.clone(), None));
            }
        }
    });
    changes
}

/// Whether `cell_form` shows the error under its setting, so that the caller need not.
pub fn shows_error(cell: &Cell, error: &Error) -> bool {
    let setting = error.setting.as_ref().and_then(|key| cell.operator()?.setting(key));
    setting.is_some() && error.cell.as_ref().is_none_or(|id| *id == cell.id)
}
