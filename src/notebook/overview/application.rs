//! The overview of an application's log.

use super::draft::{Draft, LOGS, chart, commonest, line, number, segment, totals};
use super::properties;
use crate::graph::Cell;
use crate::notebook::{BOARD_COLUMNS, Tile};

pub const ERROR_LEVELS: &[&str] = &[
    "err",
    "erro",
    "eror",
    "error",
    "severe",
    "crit",
    "critical",
    "alert",
    "emerg",
    "emergency",
    "fatal",
    "fata",
    "ftl",
    "panic",
    "e",
    "f",
];
pub const WARNING_LEVELS: &[&str] = &["warn", "warning", "wrn", "w"];

/// About how many a log has.
const LEVELS: u64 = 5;

/// `None` if the data has no messages, or is users' events that only happen to have one.
pub fn add_tiles(draft: &mut Draft) -> Option<()> {
    let sample = draft.sample;
    let input = sample.input();
    let level = sample.filled(input.field(&["level", "severity", "log_level", "levelname"]));
    let is_plain_text = sample.profile.schema.listed().count() == 1;
    let message = input.field(&["message", "msg"]).or_else(|| input.field(&["line"]).filter(|_| is_plain_text))?;
    (level.is_some() || !sample.has("event") || !sample.is_of_users()).then_some(())?;
    let template = draft.field("template", &format!("template({message})"));

    let grave =
        [("errors", "Errors", ERROR_LEVELS), ("warnings", "Warnings", WARNING_LEVELS)].map(|(name, title, words)| {
            Some((name, title, format!("lower({}) IN ('{}')", level.as_ref()?, words.join("', '"))))
        });
    let mut measures = vec!["count(*) AS records".to_owned(), format!("count(DISTINCT {template}) AS kinds")];
    measures.extend(
        grave.iter().flatten().map(|(name, _, condition)| format!("count(*) FILTER (WHERE {condition}) AS {name}")),
    );
    let total = draft.add(totals("totals", LOGS, &measures));
    let volume = draft.over_time(segment("volume", LOGS));
    draft.headline(number(&total, "records", "Records", volume.clone()));
    for (name, title, condition) in grave.iter().flatten() {
        let trend = draft.over_time(segment(name, LOGS).with("where", &**condition));
        draft.headline(Tile { lower_is_better: Some(true), ..number(&total, name, title, trend) });
    }
    let kinds = draft.over_time(segment("kind_trend", LOGS).with("measure", format!("count(DISTINCT {template})")));
    draft.headline(number(&total, "kinds", "Kinds of message", kinds));
    let by_level =
        level.as_ref().and_then(|level| draft.over_time(segment("volume_by_level", LOGS).with("by", &**level)));
    draft.card([by_level.map(|cell| chart(&cell, "Records by level")).or(volume.map(|cell| line(&cell, "Records")))]);

    let headings = ["Message", "", "Records"];
    let messages = draft.list(commonest("messages", LOGS, &template), "Commonest messages", &headings);
    let errors = grave[0].as_ref().map(|(.., condition)| {
        draft.list(commonest("error_messages", LOGS, &template).with("where", &**condition), "Errors", &headings)
    });
    draft.card([Some(Tile { width: BOARD_COLUMNS, ..messages }), errors]);
    if sample.has("time") {
        new_and_rising(draft, &template);
    }
    let levels =
        level.as_ref().map(|level| draft.list(commonest("levels", LOGS, level), "Levels", &["Level", "", "Records"]));
    draft.card([levels.map(|list| properties::sized(list, LEVELS))]);
    properties::add_tiles(draft, LOGS, "Records", level.as_deref().as_slice());
    Some(())
}

/// The last quarter of the time is set against the three before it.
fn new_and_rising(draft: &mut Draft, template: &str) {
    let unit = if draft.sample.step() == "minute" { "second" } else { "minute" };
    let keys = vec![format!("{template} AS message"), format!("epoch(date_trunc('{unit}', time)) AS moment")];
    let counts = draft.add(totals("message_counts", LOGS, &["count(*) AS records"]).with("by", keys));
    // The filters narrow the counts, but a segment knows the times that the whole log covers.
    let step = match draft.sample.step() {
        "minute" => "1 minute",
        "hour" => "10 minutes",
        _ => "1 hour",
    };
    let periods = draft.add(segment("log_periods", LOGS).with("step", step).with("partial", "mark"));
    let text = format!(
        "WITH moments AS (SELECT moment FROM {counts} UNION ALL SELECT epoch(period) FROM {periods} WHERE NOT partial)\n\
         SELECT message,\n  coalesce(sum(records) FILTER (WHERE moment > turn), 0) AS lately,\n  \
         coalesce(sum(records) FILTER (WHERE moment <= turn), 0) / 3 AS usually\n\
         FROM {counts}, (SELECT max(moment) - (max(moment) - min(moment)) / 4 AS turn FROM moments) AS span\n\
         GROUP BY message"
    );
    let changes = draft.add(Cell::new("message_changes", "query").reading(counts).reading(periods).with("text", text));
    let mut list = |id, title, text: String, headings: &[&str], note: &str| {
        let tile = draft.list(Cell::new(id, "query").reading(&changes).with("text", text), title, headings);
        Tile { height: 6, filter: Some(template.into()), note: note.into(), ..tile }
    };
    let new = list(
        "new_messages",
        "New messages",
        format!("SELECT message, lately FROM {changes} WHERE usually = 0 AND lately > 0 ORDER BY lately DESC, message"),
        &["Message", "Records"],
        "Seen only in the last quarter of the time.",
    );
    // Counts vary by about their square root, so a smaller rise may be chance.
    let rising = list(
        "rising_messages",
        "Rising messages",
        format!(
            "SELECT message, lately, round(usually, 1) AS usually FROM {changes}\n\
             WHERE usually > 0 AND lately >= 2 * usually AND lately > usually + 3 * sqrt(usually + 1)\n\
             ORDER BY lately DESC, message"
        ),
        &["Message", "Lately", "Usually"],
        "At least twice as frequent in the last quarter of the time as in an earlier quarter, and by more than chance.",
    );
    draft.card([Some(new)]);
    draft.card([Some(rising)]);
}
