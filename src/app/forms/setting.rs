//! One setting: its caption, its control and its error.

use egui::{RichText, Ui};

use super::controls::caption;
use super::slot::Slot;
use super::value::{as_text, control, value_of};
use super::{Change, FormContext, breakdown, columns, list};
use crate::app::theme::{self, GAP, SMALL};
use crate::app::{widgets, wording};
use crate::graph::Cell;
use crate::ops::{Kind, Setting};

pub fn show(ui: &mut Ui, setting: &Setting, cell: &Cell, context: &FormContext) -> Option<Change> {
    let given = cell.settings.get(setting.key);
    let values_of = setting.values_of.and_then(|key| cell.settings.get(key)?.as_str());
    let slot = Slot::of(setting, context);
    let help = || wording::sentence(setting.help);
    let form = |ui: &mut Ui| {
        if setting.kind != Kind::Flag {
            ui.add_space(GAP);
            caption(ui, setting.label).on_hover_text(help());
        }
        let edited = match setting.kind {
            Kind::List(kind) => list::of_kind(ui, slot, *kind, given),
            Kind::NamedExpressions => list::of_named_expressions(ui, slot, given),
            kind => {
                let before = given.map(as_text).unwrap_or_default();
                let mut text = before.clone();
                let area = ui
                    .scope(|ui| match values_of {
                        Some(expression) => value_of(ui, slot, expression, &mut text),
                        None if setting.is_breakdown() => {
                            columns::expression(ui, slot, &mut text, || breakdown::offers(context))
                        }
                        None => control(ui, slot, kind, &mut text),
                    })
                    .response;
                if kind == Kind::Flag {
                    area.on_hover_text(help());
                }
                (text != before).then(|| as_value(kind, text))
            }
        };
        match context.error.filter(|error| error.setting.as_deref() == Some(setting.key)) {
            // A new cell is not yet wrong.
            Some(error) if wording::is_still_needed(setting, given, error) => {
                _ = ui.label(RichText::new("Needed for a result").size(SMALL).color(theme::colors(ui).accent))
            }
            Some(error) => widgets::error_notice(ui, error),
            None => {}
        }
        edited
    };
    ui.push_id(setting.key, form).inner.map(|value| (setting.key.into(), value))
}

/// A number is stored as one only if it reads back as it was typed, so that typing `0.50` is not interrupted.
fn as_value(kind: Kind, text: String) -> Option<toml::Value> {
    let plain = match kind {
        Kind::Flag => text.parse().ok().map(toml::Value::Boolean),
        Kind::Count | Kind::Number => {
            text.parse().map(toml::Value::Integer).ok().or(text.parse().ok().map(toml::Value::Float))
        }
        _ => None,
    };
    (!text.is_empty()).then(|| plain.filter(|value| as_text(value) == text).unwrap_or(text.into()))
}
