//! Retention in one sentence, about all the groups together.

use super::cohorts::Population;
use crate::chart::{ChartRows, spelling};
use crate::data::Interval;
use crate::ops::Settings;

/// With fewer users, an average would claim more than is known.
const FEWEST_USERS: f64 = 30.0;

pub fn reading(settings: &Settings, rows: ChartRows) -> Option<String> {
    let step: Interval = settings.text("step").parse().ok()?;
    let unit = if step.count == 1 { step.unit.name() } else { "period" };
    let everyone = Population::everyone(rows, settings.text("partial") == "drop");
    if settings.flag("cumulative") && (rows.has("cohort") || rows.has("value_per_user")) {
        let pools = everyone.pooled_running(rows);
        let (period, pool) = pools.iter().rfind(|(_, pool)| !pool.is_small && pool.size >= FEWEST_USERS)?;
        let projected =
            if rows.has("group") { None } else { Population::all(rows).0.first()?.projected(rows).pop_last() };
        let later = projected.map(|(period, value)| {
            format!(", and is projected to bring {} by {unit} {period}", spelling::short_number(value))
        });
        let value = spelling::short_number(pool.average);
        let who = if settings.optional("where").is_some() { "user with such an event" } else { "user" };
        return Some(format!("The average {who} has brought {value} by {unit} {period}{}.", later.unwrap_or_default()));
    }
    let pools = everyone.pooled(rows, "users");
    let first = pools.get(&1)?;
    let or_later = if settings.text("mode") == "on" { "" } else { " or later" };
    if first.size < FEWEST_USERS {
        let users = spelling::counted(first.size as usize, "user");
        return Some(format!(
            "{} of {users} came back in {unit} 1{or_later}, too few to give a rate.",
            spelling::number(first.total)
        ));
    }
    let last = pools.range(2..).rfind(|(_, pool)| !pool.is_small && pool.size >= FEWEST_USERS);
    let later =
        last.map(|(period, pool)| format!(", and {} in {unit} {period}{or_later}", spelling::percent(pool.average)));
    Some(format!(
        "{} of users came back in {unit} 1{or_later}{}.",
        spelling::percent(first.average),
        later.unwrap_or_default()
    ))
}
