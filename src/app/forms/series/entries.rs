//! A setting that is a table of named texts, and what must follow when one of its names changes.

use egui::{Frame, Ui};
use toml::Value;

use crate::app::forms::Change;
use crate::app::forms::controls::row_with_trailing;
use crate::app::forms::slot::Slot;
use crate::app::forms::value::as_text;
use crate::app::theme::{self, RADIUS, TIGHT, icon};
use crate::app::widgets::{self, settled_text_box};
use crate::expr::quote_field;
use crate::expr::syntax::{Dialect, TokenKind, tokenize};
use crate::graph::Cell;

pub type Entries = Vec<(String, String)>;

/// What the one series of a plain segment is called.
pub const VALUE: &str = "value";

pub fn entries(cell: &Cell, key: &str) -> Entries {
    let table = cell.settings.get(key).and_then(Value::as_table).into_iter().flatten();
    table.map(|(name, value)| (name.clone(), as_text(value))).collect()
}

pub fn names_in(cell: &Cell, key: &str) -> Vec<String> {
    match cell.settings.get(key) {
        Some(Value::Array(names)) => names.iter().map(as_text).collect(),
        name => name.map(as_text).into_iter().collect(),
    }
}

/// The series, then the formulas.
pub fn metric_names(cell: &Cell) -> Vec<String> {
    let mut names: Vec<String> = entries(cell, "series").into_iter().map(|(name, _)| name).collect();
    if names.is_empty() {
        names.push(VALUE.into());
    }
    names.extend(entries(cell, "formulas").into_iter().map(|(name, _)| name));
    names
}

pub fn set(key: &str, entries: Entries) -> Change {
    let table: toml::Table = entries.into_iter().map(|(name, text)| (name, text.into())).collect();
    (key.into(), (!table.is_empty()).then_some(Value::Table(table)))
}

/// `words` as a name that needs no quotes, and that no other column has.
pub fn free_name(words: &str, taken: &[String]) -> String {
    let parts = words.split(|letter: char| !letter.is_alphanumeric()).filter(|part| !part.is_empty());
    let stem = Some(Vec::from_iter(parts).join("_")).filter(|stem| !stem.is_empty()).unwrap_or_else(|| "series".into());
    let is_free = |name: &String| {
        !taken
            .iter()
            .map(String::as_str)
            .chain(["period", "group", "partial"])
            .any(|other| other.eq_ignore_ascii_case(name))
    };
    let numbered = (2..).map(|number| format!("{stem}_{number}"));
    [stem.clone()].into_iter().chain(numbered).find(is_free).expect("the numbers outlast the names")
}

/// What became of a name: another, or nothing.
pub type Renaming = (String, Option<String>);

/// A card for each entry, with its name, a button that removes it, and `body`.
pub fn edit_each(
    ui: &mut Ui,
    slot: Slot,
    cell: &Cell,
    entries: &mut Entries,
    mut body: impl FnMut(&mut Ui, Slot, usize, &mut String),
) -> Option<Renaming> {
    let frame = Frame::new()
        .stroke((1.0, theme::colors(ui).muted.gamma_multiply(0.3)))
        .corner_radius(RADIUS)
        .inner_margin(TIGHT);
    let mut renaming = None;
    for (index, (name, text)) in entries.iter_mut().enumerate() {
        let slot = Slot { name: &format!("{} {}", slot.name, index + 1), ..slot };
        let mut typed = name.clone();
        let card = |ui: &mut Ui| {
            let remove = |ui: &mut Ui| widgets::icon_button(ui, icon::X, &slot.part("remove"));
            let remove =
                row_with_trailing(ui, remove, |ui| settled_text_box(ui, &slot.part("name"), "Name", &mut typed));
            body(ui, slot, index, text);
            remove.clicked()
        };
        let is_removed = ui.push_id(index, |ui| frame.show(ui, card).inner).inner;
        let typed = typed.trim();
        if is_removed {
            renaming = Some((name.clone(), None));
        } else if !typed.is_empty() && !metric_names(cell).iter().any(|taken| taken == typed) && typed != name.trim() {
            renaming = Some((std::mem::replace(name, typed.into()), Some(typed.into())));
        }
    }
    entries.retain(|(name, _)| !matches!(&renaming, Some((removed, None)) if removed == name));
    renaming
}

/// The changes that give the cell these formulas, with them and its second axis following a name that changed.
pub fn follow(cell: &Cell, mut formulas: Entries, renaming: Option<Renaming>) -> Vec<Change> {
    let mut changes = Vec::new();
    if let Some((old, new)) = renaming {
        if let Some(new) = &new {
            formulas.iter_mut().for_each(|(_, text)| *text = renamed(text, &old, new));
        }
        let before = names_in(cell, "second_axis");
        if before.contains(&old) {
            let names: Vec<String> = before.into_iter().filter(|name| *name != old).chain(new).collect();
            changes.push(("second_axis".into(), (!names.is_empty()).then(|| names.into())));
        }
    }
    changes.extend((formulas != entries(cell, "formulas")).then(|| set("formulas", formulas)));
    changes
}

fn renamed(formula: &str, old: &str, new: &str) -> String {
    let mut text = formula.to_owned();
    for token in tokenize(formula, Dialect::Expression).into_iter().rev() {
        let is_name = matches!(token.kind, TokenKind::Word | TokenKind::QuotedName)
            && !formula[token.span.end..].trim_start().starts_with('(');
        if is_name && formula[token.span.clone()].trim_matches('`').eq_ignore_ascii_case(old) {
            text.replace_range(token.span, &quote_field(new));
        }
    }
    text
}
