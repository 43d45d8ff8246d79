//! The notebook's own settings: its title, its time zone and its parameters.

use egui::{RichText, Ui};

use super::labelled;
use super::{split_row, title};
use crate::app::forms::Picker;
use crate::app::session::OpenNotebook;
use crate::app::theme::icon;
use crate::app::{time_zones, widgets};
use crate::notebook::Edit;

pub fn show(ui: &mut Ui, session: &OpenNotebook) {
    title(ui, "This notebook");
    ui.label(RichText::new("Select a cell to see its settings.").small().weak());
    labelled(ui, "Title", |ui| {
        let mut text = session.document.title().to_owned();
        if widgets::text_box(ui, "Notebook title", "Untitled", &mut text).changed() {
            session.edit(Edit::Title(text));
        }
    });
    labelled(ui, "Time zone", |ui| time_zone(ui, session));
    widgets::section(ui, "Parameters");
    ui.label(RichText::new("Write ${name} in any setting to use one.").small().weak());
    let params = &session.document.graph().params;
    for (name, value) in params {
        let remove = |ui: &mut Ui| {
            if widgets::icon_button(ui, icon::TRASH, &format!("Remove {name}")).clicked() {
                session.edit(Edit::Param { name: name.clone(), value: None });
            }
        };
        split_row(ui, |ui| labelled(ui, name, |ui| parameter(ui, session, name, value)), remove);
    }
    let mut typed = String::new();
    widgets::settled_text_box(ui, "New parameter", "Name a new parameter", &mut typed);
    let name = typed.trim().replace(|c: char| !c.is_alphanumeric(), "_");
    if !name.is_empty() && !params.contains_key(&name) {
        session.edit(Edit::Param { name, value: Some(String::new()) });
    }
}

/// A switch for a parameter that is true or false, and a text box for any other.
pub fn parameter(ui: &mut Ui, session: &OpenNotebook, name: &str, value: &str) {
    let label = format!("Parameter {name}");
    let mut text = value.to_owned();
    match value.parse::<bool>() {
        Ok(mut is_on) => {
            widgets::named(ui.checkbox(&mut is_on, ""), &label);
            text = is_on.to_string();
        }
        Err(_) => widgets::settled_text_box(ui, &label, "Empty", &mut text),
    }
    if text != value {
        session.edit(Edit::Param { name: name.into(), value: Some(text) });
    }
}

fn time_zone(ui: &mut Ui, session: &OpenNotebook) {
    let current = session.document.graph().timezone.as_deref().unwrap_or("UTC");
    if let Some(name) = Picker::CLOSED.select(ui, "Choose the time zone", current, "", time_zones::offers) {
        session.edit(Edit::Timezone(Some(name)));
    }
}
