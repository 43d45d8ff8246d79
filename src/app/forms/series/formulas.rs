//! A segment's formulas, which name its series where other expressions name fields.

use egui::Ui;

use super::entries::{edit_each, entries, follow, free_name, metric_names};
use crate::app::forms::controls::add_button;
use crate::app::forms::picker::{Offer, Picker};
use crate::app::forms::slot::Slot;
use crate::app::forms::{Change, FormContext, columns};
use crate::data::{Field, Schema, Type};
use crate::expr::quote_field;
use crate::graph::Cell;

pub fn edit(ui: &mut Ui, slot: Slot, cell: &Cell) -> Vec<Change> {
    let names = metric_names(cell);
    let mut formulas = entries(cell, "formulas");
    let series = &names[..names.len() - formulas.len()];
    let renaming = edit_each(ui, slot, cell, &mut formulas, |ui, slot, index, text| {
        let known = &names[..series.len() + index];
        let fields = known.iter().map(|name| Field::new(name, name.as_str().into(), Type::Number));
        let inputs = [Schema::closed(fields.collect())];
        let context = FormContext { inputs: &inputs, profile: None, ..*slot.context };
        let offers = || suggestions(known).into_iter().map(|(_, formula)| Offer::new(formula)).collect();
        columns::expression(ui, Slot { context: &context, ..slot }, text, offers);
    });
    let button = add_button(ui, "Add a formula", &slot.part("add"));
    let offers = || suggestions(series).into_iter().map(|(_, formula)| Offer::new(formula)).collect();
    if let Some(chosen) = Picker::OPEN.under(&button, offers) {
        let name = suggestions(series).into_iter().find(|(_, formula)| *formula == chosen).map(|(name, _)| name);
        formulas.push((free_name(name.as_deref().unwrap_or("formula"), &names), chosen));
    }
    follow(cell, formulas, renaming)
}

/// The usual formulas over each two of the names, each with a name of its own.
fn suggestions(names: &[String]) -> Vec<(String, String)> {
    let mut suggestions = Vec::new();
    for (one, other) in names.iter().rev().flat_map(|one| names.iter().map(move |other| (one, other))) {
        let [left, right] = [one, other].map(|name| quote_field(name));
        if one != other {
            suggestions.push((format!("{one} per {other}"), format!("{left} / {right}")));
            suggestions.push((format!("{one} percent of {other}"), format!("100 * {left} / {right}")));
            suggestions.push((format!("{one} less {other}"), format!("{left} - {right}")));
        } else if names.len() == 1 {
            suggestions.push(("thousands".into(), format!("{left} / 1000")));
        }
    }
    suggestions
}
