//! The overview of product events, orders, and whatever else has a time and a user or an event.

use super::draft::{Draft, LOGS, chart, line, number, segment, titled, top, totals};
use super::{properties, table};
use crate::data::ROLES;
use crate::graph::Cell;
use crate::notebook::{Tile, TileKind, TileUnit};

/// `None` if the data is not events.
pub fn add_tiles(draft: &mut Draft) -> Option<()> {
    let sample = draft.sample;
    let has_users = sample.has("user");
    (sample.has("time") && (has_users || sample.has("event"))).then_some(())?;
    let rows = &sample.input().identity().map_or_else(|| LOGS.into(), |identity| draft.add(identity.reading(LOGS)));
    let amount = sample.input().amount();

    let mut measures = vec!["count(*) AS events".to_owned()];
    measures.extend(has_users.then(|| "count(DISTINCT user) AS users".into()));
    measures.extend(amount.iter().map(|amount| format!("sum({amount}) AS revenue")));
    let in_money = |cell: Cell, column: &str| match sample.input().currency {
        Some(sign) => cell.with("formats", toml::Table::from_iter([(column.into(), format!("money {sign} 0").into())])),
        None => cell,
    };
    let total = draft.add(in_money(totals("totals", rows, &measures), "revenue"));
    let active = has_users.then(|| draft.daily(segment("active", rows).with("unique", true))).flatten();
    if has_users {
        draft.headline(rising(number(&total, "users", "Users", active.clone())));
        recent_users(draft, rows);
    }
    let volume = draft.over_time(segment("event_trend", rows));
    draft.headline(number(&total, "events", "Events", volume.clone()));
    let revenue = amount.and_then(|amount| {
        let trend =
            draft.over_time(in_money(segment("revenue", rows).with("measure", format!("sum({amount})")), "value"));
        let note = format!("The sum of {amount}.");
        draft.headline(rising(Tile { note, ..number(&total, "revenue", "Revenue", trend.clone()) }));
        trend
    });
    let charts = [(active, "Active users"), (volume, "Events"), (revenue, "Revenue")];
    draft.card(charts.map(|(cell, title)| Some(line(&cell?, title))));

    let events = sample
        .has("event")
        .then(|| draft.list(top("events", rows, "event"), "Top events", &["Event", "Users", "Events"]));
    draft.card([events]);
    let returns = has_users && !sample.is_shorter_than(1);
    let step = sample.cohort_step();
    if returns {
        new_and_returning(draft, rows, step);
        let retention = Cell::new("retention", "retention").reading(rows).with("step", step).with("periods", 12);
        let retention = draft.add(retention);
        draft.card([Some(Tile { height: 9, ..chart(&retention, "Retention") })]);
    }
    properties::add_tiles(draft, rows, "Events", &ROLES);
    if !has_users {
        table::add_profile(draft);
    }
    Some(())
}

fn rising(tile: Tile) -> Tile {
    Tile { lower_is_better: Some(false), ..tile }
}

/// Each is the latest complete value of a series.
fn recent_users(draft: &mut Draft, rows: &str) {
    if draft.sample.is_shorter_than(1) {
        return;
    }
    draft.headline(rising(titled("active", "Daily users")));
    let trailing = |id, span: &str| segment(id, rows).with("unique", true).with("span", span);
    if !draft.sample.is_shorter_than(7) {
        let weekly = draft.add(trailing("weekly_users", "7 days"));
        draft.headline(rising(Tile { note: "Distinct users in 7 days.".into(), ..titled(&weekly, "Weekly users") }));
    }
    if !draft.sample.is_shorter_than(30) {
        let monthly = draft.add(trailing("monthly_users", "30 days").with("ratio", true));
        draft.headline(rising(Tile { note: "Distinct users in 30 days.".into(), ..titled(&monthly, "Monthly users") }));
        let note = "Daily users, as a share of monthly users.".into();
        draft.headline(rising(Tile { unit: TileUnit::Percent, note, ..number(&monthly, "ratio", "Stickiness", None) }));
    }
}

fn new_and_returning(draft: &mut Draft, rows: &str, step: &str) {
    let lifecycle = draft.add(Cell::new("new_and_returning", "lifecycle").reading(rows).with("step", step));
    let days = draft.add(Cell::new("stickiness", "stickiness").reading(rows));
    let half = |cell: &str, title| Some(Tile { kind: TileKind::Chart, height: 8, ..titled(cell, title) });
    draft.card([half(&lifecycle, "New and returning"), half(&days, "Days active")]);
}
