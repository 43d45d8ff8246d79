//! The overview of product events, orders, and whatever else has a time and a user or an event.

use super::draft::{Draft, LOGS, chart, line, number, segment, titled, top, totals};
use super::sample::Sample;
use super::{properties, table};
use crate::data::ROLES;
use crate::expr::quote_text;
use crate::graph::Cell;
use crate::notebook::{Tile, TileKind, TileUnit};

/// `None` if the data is not events.
pub fn add_tiles(draft: &mut Draft) -> Option<()> {
    let sample = draft.sample;
    let has_users = sample.has("user");
    (sample.has("time") && (has_users || sample.has("event"))).then_some(())?;
    let identity = sample.input().identity().filter(|_| !sample.has_chosen_user);
    let rows = &identity.map_or_else(|| LOGS.into(), |identity| draft.add(identity.reading(LOGS)));
    let summable = summable_amount(sample);

    let mut measures = vec!["count(*) AS events".to_owned()];
    measures.extend(has_users.then(|| "count(DISTINCT user) AS users".into()));
    measures.extend(summable.iter().map(|(amount, _)| format!("sum({amount}) AS revenue")));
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
    let sums = |amount: &str| in_money(segment("revenue", rows).with("measure", format!("sum({amount})")), "value");
    let title = match sample.input().amount().filter(|_| !sample.input().is_revenue()) {
        Some(amount) => &format!("Total {amount}"),
        None => "Revenue",
    };
    let revenue = match summable {
        Some((amount, note)) => {
            let trend = draft.over_time(sums(&amount));
            draft.headline(rising(Tile { note, ..number(&total, "revenue", title, trend.clone()) }));
            trend.map(|cell| line(&cell, title))
        }
        None => sample.input().amount().zip(sample.input().kept_apart()).and_then(|(amount, group)| {
            let apart = sums(&amount).with("where", format!("{amount} IS NOT NULL")).with("by", group);
            Some(chart(&draft.over_time(apart)?, title))
        }),
    };
    let [active, volume] =
        [(active, "Active users"), (volume, "Events")].map(|(cell, title)| Some(line(&cell?, title)));
    draft.card([active, volume, revenue]);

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

/// The amount, and a note on it. `None` where one total would add up several currencies or kinds of event.
fn summable_amount(sample: &Sample) -> Option<(String, String)> {
    let input = sample.input();
    let mut amount = input.amount().filter(|_| input.payment_state().is_none())?;
    let mut note = format!("The sum of {amount}");
    let mut others = Vec::new();
    // Rows after the sample may have other events and currencies.
    if let [only] = input.events_with_amounts
        && !sample.is_whole()
    {
        amount = format!("if(event = {}, {amount}, NULL)", quote_text(only));
        note += &format!(" of {only}");
        others.push("event");
    }
    if let Some(field) = sample.filled(input.currency_field()) {
        let spellings = &sample.fields().find(|own| own.expression == field)?.commonest;
        let only = &spellings.first()?.0.to_uppercase();
        spellings.iter().all(|(other, _)| other.to_uppercase() == *only).then_some(())?;
        amount = format!("if(coalesce(upper({field}), {0}) = {0}, {amount}, NULL)", quote_text(only));
        note += &format!(" in {only}");
        others.push("currency");
    }
    let left_out = (!others.is_empty()).then(|| format!(" Any other {} is left out.", others.join(" or ")));
    Some((amount, format!("{note}.{}", left_out.unwrap_or_default())))
}
