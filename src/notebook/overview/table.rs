//! The overview of any other table: a profile of its fields.

use super::draft::{Draft, LOGS, line, number, segment, titled, totals};
use super::properties;
use crate::data::{Field, Type};
use crate::expr::{quote_field, quote_text};
use crate::graph::Cell;
use crate::notebook::profile::apparent_type;
use crate::notebook::{BOARD_COLUMNS, Tile, TileKind};

const MOST_FIELDS: usize = 60;

pub fn add_tiles(draft: &mut Draft) {
    let total = draft.add(totals("totals", LOGS, &["count(*) AS records"]));
    let volume = draft.over_time(segment("volume", LOGS));
    draft.headline(number(&total, "records", "Rows", volume.clone()));
    draft.card([volume.map(|cell| line(&cell, "Rows"))]);
    add_profile(draft);
    properties::add_tiles(draft, LOGS, "Rows");
}

/// One aggregate measures every field, and a query turns its row into a row for each field.
pub fn add_profile(draft: &mut Draft) {
    let all = Vec::from_iter(draft.sample.profile.schema.listed());
    let fields = &all[..all.len().min(MOST_FIELDS)];
    if fields.is_empty() {
        return;
    }
    let mut measures = vec!["count(*) AS records".to_owned()];
    let mut selects = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        measures.extend(measures_of(field).into_iter().map(|(name, measure)| format!("{measure} AS {name}_{index}")));
        let mean = if field.holds_numbers() { format!("mean_{index}") } else { "NULL".into() };
        selects.push(format!(
            "SELECT {} AS field, '{}' AS type, records - filled_{index} AS empty, kinds_{index} AS different, \
             CAST(least_{index} AS TEXT) AS least, CAST(greatest_{index} AS TEXT) AS greatest, {mean} AS mean FROM field_measures",
            quote_text(&field.name),
            apparent_type(field),
        ));
    }
    let measured = draft.add(totals("field_measures", LOGS, &measures));
    let profile = draft.add(Cell::new("fields", "query").reading(measured).with("text", selects.join("\nUNION ALL ")));
    let mut note = "The counts of different values are approximate, within 2%.".to_owned();
    if all.len() > fields.len() {
        note += &format!(" These are the first {MOST_FIELDS} of {} fields.", all.len());
    }
    let height = (2 + fields.len() * 2 / 3).clamp(4, 14) as u8;
    draft.card([Some(Tile {
        kind: TileKind::Table,
        width: BOARD_COLUMNS,
        height,
        note,
        ..titled(&profile, "Fields")
    })]);
}

fn measures_of(field: &Field) -> Vec<(&'static str, String)> {
    let name = quote_field(&field.name);
    let ordered = match apparent_type(field) {
        Type::Time if field.ty == Type::Text => format!("CAST({name} AS TIMESTAMP)"),
        _ => name.clone(),
    };
    let mut measures = vec![
        ("filled", format!("count({name})")),
        ("kinds", format!("approx_distinct({name})")),
        ("least", format!("min({ordered})")),
        ("greatest", format!("max({ordered})")),
    ];
    measures.extend(field.holds_numbers().then(|| ("mean", format!("avg({name})"))));
    measures
}
