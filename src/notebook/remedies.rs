//! Turns the remedies of a warning or an error into edits of the notebook that has it.

use regex::{Captures, Regex};

use super::chain::chain;
use super::edit::Edit;
use crate::data::{CellChange, Error, Remedy, Warning};
use crate::expr::quote_field;
use crate::graph::{Cell, Graph};
use crate::lang;
use crate::ops::{Kind, QUERY, Setting};

/// A remedy that would change this notebook.
#[derive(Clone, Debug)]
pub struct Fix {
    pub label: String,
    /// One step to undo.
    pub edits: Vec<Edit>,
}

/// For a warning of the run that gave the rows on `wire`.
pub fn of_warning(graph: &Graph, wire: &str, warning: &Warning) -> Vec<Fix> {
    // The only names that a run can find misspelt are those of events.
    let names_events = |setting: &Setting| matches!(item_kind(setting), Kind::Event | Kind::FunnelStep | Kind::Query);
    warning.remedies.iter().flat_map(|remedy| fixes(graph, wire, remedy, &names_events)).collect()
}

/// Whether the notebook already has one of the values that the warning offers, so that its user knows of it.
pub fn is_settled(graph: &Graph, wire: &str, warning: &Warning) -> bool {
    warning.remedies.iter().any(|remedy| {
        let sets_value =
            matches!(&remedy.change, CellChange::Set(values) if values.iter().all(|(_, text)| !text.is_empty()));
        let found = targets(graph, wire, remedy, &|_| false);
        sets_value && !found.is_empty() && found.iter().all(|(_, edits)| edits.is_empty())
    })
}

/// For an error that stops the rows on `wire`.
pub fn of_error(graph: &Graph, wire: &str, error: &Error) -> Vec<Fix> {
    let cell = error.cell.as_deref().unwrap_or(wire);
    let is_at_fault = |setting: &Setting| error.setting.as_deref() == Some(setting.key);
    error.remedies.iter().flat_map(|remedy| fixes(graph, cell, remedy, &is_at_fault)).collect()
}

type SettingTest<'a> = &'a dyn Fn(&Setting) -> bool;

fn fixes(graph: &Graph, wire: &str, remedy: &Remedy, may_respell: SettingTest) -> Vec<Fix> {
    let mut found = targets(graph, wire, remedy, may_respell);
    found.retain(|(_, edits)| !edits.is_empty());
    let has_several = found.len() > 1;
    let label =
        |cell: &Cell| if has_several { format!("{} in {}", remedy.label, cell.name()) } else { remedy.label.clone() };
    found.into_iter().map(|(cell, edits)| Fix { label: label(cell), edits }).collect()
}

/// The cell to change in each branch above `wire`, with its edits. `may_respell` says where a name may be replaced.
fn targets<'g>(graph: &'g Graph, wire: &str, remedy: &Remedy, may_respell: SettingTest) -> Vec<(&'g Cell, Vec<Edit>)> {
    let mut found: Vec<(&Cell, Vec<Edit>)> = Vec::new();
    let mut seen: Vec<&str> = Vec::new();
    let mut pending = Vec::from_iter(graph.source_of(wire));
    while let Some(cell) = pending.pop() {
        if seen.contains(&cell.id.as_str()) {
            continue;
        }
        seen.push(&cell.id);
        let is_meant = remedy.cell.as_ref().is_none_or(|id| *id == cell.id);
        match is_meant.then(|| edits(graph, cell, &remedy.change, may_respell)).flatten() {
            Some(edits) => found.push((cell, edits)),
            None => pending.extend(cell.from.iter().rev().filter_map(|wire| graph.source_of(wire))),
        }
    }
    found
}

/// `None` if the cell cannot take the change, and no edits if it has it already.
fn edits(graph: &Graph, cell: &Cell, change: &CellChange, may_respell: SettingTest) -> Option<Vec<Edit>> {
    let changed = match change {
        CellChange::Set(values) => with_values(cell, values)?,
        CellChange::Include { key, item } => with_item(cell, key, item)?,
        CellChange::Respell { wrong, right } => respelt(cell, wrong, right, may_respell)?,
        CellChange::AfterSource { op, settings } => {
            return after_source(graph, cell, with_values(&Cell::new(op, op), settings)?);
        }
    };
    let removed = cell.settings.keys().filter(|key| !changed.settings.contains_key(*key)).map(|key| (key, None));
    let set = changed.settings.iter().filter(|(key, value)| cell.settings.get(*key) != Some(*value));
    let changes = removed.chain(set.map(|(key, value)| (key, Some(value.clone()))));
    Some(changes.map(|(key, value)| Edit::Set { cell: cell.id.clone(), key: key.clone(), value }).collect())
}

fn item_kind(setting: &Setting) -> Kind {
    if let Kind::List(kind) = setting.kind { *kind } else { setting.kind }
}

/// A query that stands for one analysis has its text rewritten.
fn with_values(cell: &Cell, values: &[(String, String)]) -> Option<Cell> {
    let mut changed = lang::plain_cell(cell)?;
    for (key, text) in values {
        let value = match changed.operator()?.setting(key)?.kind {
            Kind::Flag | Kind::Count | Kind::Number => text.parse().ok(),
            _ => Some(toml::Value::from(text.as_str())),
        };
        match value.filter(|_| !text.is_empty()) {
            Some(value) => changed.settings.insert(key.clone(), value),
            None => changed.settings.remove(key),
        };
    }
    if cell.is(&QUERY) { Some(cell.clone().with("text", lang::query_of_cell(&changed)?)) } else { Some(changed) }
}

fn with_item(cell: &Cell, key: &str, item: &str) -> Option<Cell> {
    cell.operator()?.setting(key)?;
    let given = cell.settings.get(key);
    let mut items = given.and_then(toml::Value::as_array).cloned().unwrap_or_else(|| Vec::from_iter(given.cloned()));
    if items.contains(&item.into()) {
        return Some(cell.clone());
    }
    items.push(item.into());
    Some(cell.clone().with(key, items))
}

fn respelt(cell: &Cell, wrong: &str, right: &str, may_respell: SettingTest) -> Option<Cell> {
    // Either all that is between quotes, or a word on its own.
    let pattern = format!(r#"(["'`]){0}(["'`])|(^|[^\w"'`]){0}($|[^\w"'`])"#, regex::escape(wrong));
    let pattern = Regex::new(&pattern).ok()?;
    let mut changed = cell.clone();
    for setting in cell.operator()?.settings.iter().filter(|setting| may_respell(setting)) {
        let is_name =
            matches!(item_kind(setting), Kind::Event | Kind::FunnelStep | Kind::Field | Kind::Choice(_) | Kind::Text);
        let replacement = |found: &Captures| match found.get(1) {
            Some(_) => format!("{}{right}{}", &found[1], &found[2]),
            None => format!("{}{}{}", &found[3], quote_field(right), &found[4]),
        };
        let texts = match changed.settings.get_mut(setting.key) {
            Some(toml::Value::Array(items)) => Vec::from_iter(items),
            one => Vec::from_iter(one),
        };
        for value in texts {
            match value {
                toml::Value::String(text) if is_name && text == wrong => *text = right.into(),
                toml::Value::String(_) if item_kind(setting) == Kind::Event => {}
                toml::Value::String(text) => *text = pattern.replace_all(text, &replacement).into_owned(),
                _ => {}
            }
        }
    }
    (changed != *cell).then_some(changed)
}

/// Only the branch of `cell` is rewired. A cell like `new` that already reads the source is shared.
fn after_source(graph: &Graph, cell: &Cell, new: Cell) -> Option<Vec<Edit>> {
    let branch = Vec::from_iter(graph.upstream(cell));
    let [.., reader, source] = branch[..] else { return None };
    let operator = new.operator()?;
    if branch.iter().any(|cell| cell.is(operator)) {
        return Some(Vec::new());
    }
    let new = chain(graph, &source.id, vec![new]).remove(0);
    let shared =
        graph.cells.iter().find(|old| old.is(operator) && old.from == new.from && old.settings == new.settings);
    let mut from = reader.from.clone();
    from[0].clone_from(&shared.unwrap_or(&new).id);
    let add = shared.is_none().then(|| Edit::Add { cells: vec![new], after: Some(source.id.clone()) });
    Some(add.into_iter().chain([Edit::Wire { cell: reader.id.clone(), from }]).collect())
}
