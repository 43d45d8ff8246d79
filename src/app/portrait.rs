//! How a cell or an operator is shown in a few signs: an icon, a title and a line of its settings.

use super::theme::icon;
use crate::graph::Cell;
use crate::ops::{self, Category, Kind, Operator};

pub const CATEGORIES: [(Category, &str, &str); 7] = [
    (Category::Source, "Sources", icon::FILE_TEXT),
    (Category::Analytics, "Analytics", icon::CHART_LINE_UP),
    (Category::Rows, "Rows", icon::ROWS),
    (Category::Summarise, "Summarise", icon::SIGMA),
    (Category::Combine, "Combine", icon::GIT_MERGE),
    (Category::Code, "Code", icon::CODE),
    (Category::Output, "Output", icon::EXPORT),
];

/// An operator that is not here has the icon of its category.
const OWN_ICONS: &[(&str, &str)] = &[
    ("attribute", icon::USER_SWITCH),
    ("chart", icon::CHART_BAR),
    ("cohort", icon::USERS),
    ("concat", icon::ROWS_PLUS_BOTTOM),
    ("explode", icon::LIST_DASHES),
    ("filter", icon::FUNNEL),
    ("funnel", icon::FUNNEL_SIMPLE),
    ("lifecycle", icon::ARROWS_CLOCKWISE),
    ("map", icon::TERMINAL_WINDOW),
    ("note", icon::NOTE),
    ("paths", icon::PATH),
    ("pivot", icon::TABLE),
    ("project", icon::COLUMNS),
    ("property", icon::TAG),
    ("random", icon::DICE_FIVE),
    ("recall", icon::DATABASE),
    ("reduce", icon::TERMINAL_WINDOW),
    ("retention", icon::GRID_FOUR),
    ("rollup", icon::DATABASE),
    ("sessions", icon::TIMER),
    ("sort", icon::SORT_ASCENDING),
    ("split", icon::ARROWS_SPLIT),
    ("stickiness", icon::MAGNET),
    ("take", icon::SCISSORS),
    ("unique", icon::FINGERPRINT_SIMPLE),
    ("window", icon::FRAME_CORNERS),
];

pub fn operator_icon(operator: &Operator) -> &'static str {
    let own = OWN_ICONS.iter().find(|(name, _)| *name == operator.name).map(|own| own.1);
    own.or_else(|| CATEGORIES.iter().find(|it| it.0 == operator.category).map(|it| it.2)).unwrap_or(icon::CUBE)
}

pub fn cell_icon(cell: &Cell) -> &'static str {
    ops::operator(&cell.op).map_or(icon::QUESTION, operator_icon)
}

pub fn title(cell: &Cell) -> &str {
    ops::operator(&cell.op).map_or(&cell.op, |operator| operator.title)
}

/// Its main settings on one line, or its operator's title if it has none.
pub fn summary(cell: &Cell) -> String {
    const LONGEST: usize = 160;
    let settings = ops::operator(&cell.op).map_or(&[][..], |operator| operator.settings);
    let parts = settings.iter().filter(|setting| !setting.advanced).filter_map(|setting| {
        let value = cell.settings.get(setting.key)?;
        let is_obvious = setting.required || setting.kind == Kind::Markdown;
        match value {
            toml::Value::Boolean(is_on) => is_on.then(|| setting.key.to_owned()),
            _ if is_obvious => Some(plain(value)),
            _ => Some(format!("{} {}", setting.key, plain(value))),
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
    Cell::new(operator.name, operator.name)
}
