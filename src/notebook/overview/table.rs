//! The overview of any other table: a profile of its fields.

use super::draft::{Draft, LOGS, line, number, segment, titled, totals};
use super::properties;
use crate::chart::captions::heading;
use crate::chart::spelling;
use crate::data::{Field, Type};
use crate::expr::{quote_field, quote_text};
use crate::graph::Cell;
use crate::notebook::profile::{FieldProfile, apparent_type};
use crate::notebook::{BOARD_COLUMNS, Tile, TileKind};

const MOST_FIELDS: usize = 60;
const MOST_HISTOGRAMS: usize = 6;
const HISTOGRAM_ROWS: i64 = 50_000;

pub fn add_tiles(draft: &mut Draft) {
    let total = draft.add(totals("totals", LOGS, &["count(*) AS records"]));
    let volume = draft.over_time(segment("volume", LOGS));
    draft.headline(number(&total, "records", "Rows", volume.clone()));
    draft.card([volume.map(|cell| line(&cell, "Rows"))]);
    if draft.sample.profile.sampled == 0 {
        return;
    }
    if let Some(profile) = add_profile(draft) {
        let total = draft.add(totals("field_totals", &profile, &["count(*) AS fields", "sum(empty) AS empty"]));
        draft.headline(number(&total, "fields", "Fields", None));
        draft.headline(number(&total, "empty", "Empty values", None));
    }
    properties::add_tiles(draft, LOGS, "Rows", &["time"]);
    add_histograms(draft);
}

/// Of the fields that measure something. One in which no value repeats is more likely an id.
fn add_histograms(draft: &mut Draft) {
    let sample = draft.sample;
    let is_measure = |field: &&FieldProfile| {
        let is_id = field.distinct + field.nulls == sample.profile.sampled
            && field.commonest.iter().all(|(value, _)| !value.contains('.'));
        field.ty == Type::Number && field.distinct > properties::MOST_NUMBERS && !is_id
    };
    let fields = Vec::from_iter(sample.profile.fields.iter().filter(is_measure).take(MOST_HISTOGRAMS));
    if fields.is_empty() {
        return;
    }
    let columns = fields.iter().map(|field| field.expression.as_str());
    // The filters act at `random`, where the rows still have every field.
    let rows = draft.add(Cell::new("sampled", "random").reading(LOGS).with("rows", HISTOGRAM_ROWS));
    let rows = draft.add(Cell::new("measures", "project").reading(rows).with("columns", Vec::from_iter(columns)));
    let note = match sample.is_whole() {
        true => String::new(),
        false => format!("Of at most {} rows, chosen at random.", spelling::number(HISTOGRAM_ROWS as f64)),
    };
    for field in fields {
        let name = field.expression.replace('`', "").replace("$$", "$");
        let chart = Cell::new("histogram", "chart").reading(&rows).with("kind", "histogram").with("x", &*name);
        let tile = titled(&draft.add(chart), &heading(&name));
        let width = BOARD_COLUMNS / 3;
        draft.card([Some(Tile { kind: TileKind::Chart, width, height: 6, note: note.clone(), ..tile })]);
    }
}

/// One aggregate measures every field, and a query turns its row into a row for each field. Gives that query's id, if
/// it has all the fields.
pub fn add_profile(draft: &mut Draft) -> Option<String> {
    let all = Vec::from_iter(draft.sample.profile.schema.listed());
    let fields = &all[..all.len().min(MOST_FIELDS)];
    fields.first()?;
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
    let height = (26 + fields.len() * 6).div_ceil(10).min(14) as u8;
    draft.card([Some(Tile {
        kind: TileKind::Table,
        width: BOARD_COLUMNS,
        height,
        note,
        ..titled(&profile, "Profile")
    })]);
    (all.len() == fields.len()).then_some(profile)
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
