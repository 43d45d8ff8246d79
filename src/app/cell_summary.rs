//! How a cell or an operator is shown in a few signs: an icon, a title and a line of its settings.

use super::theme::icon;
use crate::graph::Cell;
use crate::ops::analytics::ANY_EVENT;
use crate::ops::{Category, Kind, Operator};

pub const CATEGORIES: [(Category, &str, &str); 7] = [
    (Category::Source, "Sources", icon::FILE_TEXT),
    (Category::Analytics, "Analytics", icon::CHART_LINE_UP),
    (Category::Rows, "Rows", icon::ROWS),
    (Category::Summarise, "Summarise", icon::SIGMA),
    (Category::Combine, "Combine", icon::GIT_MERGE),
    (Category::Code, "Code", icon::CODE),
    (Category::Output, "Output", icon::EXPORT),
];

pub fn operator_icon(operator: &Operator) -> &'static str {
    let own = operator.icon.and_then(named_icon);
    own.or_else(|| CATEGORIES.iter().find(|it| it.0 == operator.category).map(|it| it.2)).unwrap_or(icon::CUBE)
}

fn named_icon(name: &str) -> Option<&'static str> {
    icon::ICONS.iter().find(|(known, _)| *known == name).map(|(_, glyph)| *glyph)
}

pub fn cell_icon(cell: &Cell) -> &'static str {
    cell.operator().map_or(icon::QUESTION, operator_icon)
}

pub fn title(cell: &Cell) -> &str {
    cell.operator().map_or(&cell.op, |operator| operator.title)
}

/// Its main settings on one line, or its operator's title if it has none.
pub fn summary(cell: &Cell) -> String {
    const LONGEST: usize = 160;
    let settings = cell.operator().map_or(&[][..], |operator| operator.settings);
    let parts = settings.iter().filter(|setting| !setting.advanced).filter_map(|setting| {
        let value = cell.settings.get(setting.key)?;
        let is_obvious = setting.required || setting.kind == Kind::Markdown;
        match value {
            toml::Value::Boolean(is_on) => is_on.then(|| setting.label.to_owned()),
            _ if is_obvious => Some(plain(value)),
            toml::Value::String(event) if setting.kind == Kind::Event && event == ANY_EVENT => None,
            _ => Some(format!("{}: {}", setting.label, plain(value))),
        }
    });
    let line: String = Vec::from_iter(parts).join(" · ").chars().take(LONGEST).collect();
    let line = Vec::from_iter(line.trim_start_matches('#').split_whitespace()).join(" ");
    if line.is_empty() { title(cell).into() } else { line }
}

fn plain(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.clone(),
        toml::Value::Array(items) => Vec::from_iter(items.iter().map(plain)).join(", "),
        toml::Value::Table(table) => Vec::from_iter(table.keys().map(String::as_str)).join(", "),
        other => other.to_string(),
    }
}

/// A new cell of this operator.
pub fn blank_cell(operator: &Operator) -> Cell {
    operator.new_cell()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_icon_that_an_operator_names_exists() {
        for name in crate::ops::OPERATORS.iter().filter_map(|operator| operator.icon) {
            assert!(super::named_icon(name).is_some(), "there is no icon {name}");
        }
    }
}
