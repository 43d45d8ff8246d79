//! A funnel in one sentence.

use std::collections::BTreeMap;

use crate::chart::{ChartRows, spelling};
use crate::data::Value;
use crate::ops::Settings;

/// With fewer users, a percentage would claim more than is known.
const FEWEST_USERS: f64 = 30.0;

pub fn reading(settings: &Settings, rows: ChartRows) -> Option<String> {
    let steps = settings.list("steps").len();
    // A user is in one group of a period, so the groups add up.
    let mut periods: BTreeMap<Value, (usize, Vec<f64>)> = BTreeMap::new();
    for row in rows.all().filter(|row| !rows.flag(*row, "partial")) {
        let (_, users) = periods.entry(rows.value(row, "period")).or_insert_with(|| (row, vec![0.0; steps]));
        *users.get_mut((rows.count(row, "step") as usize).checked_sub(1)?)? += rows.count(row, "users");
    }
    periods.retain(|_, (_, users)| users[0] > 0.0);
    let (row, users) = periods.values().next_back().filter(|_| steps > 1)?;
    if rows.has("period") {
        // Without `partial`, the latest periods may be low only because their users still have time.
        let is_known = rows.has("partial") || settings.text("partial") == "drop";
        let (first_row, first) = periods.values().next().filter(|_| is_known)?;
        let [first_period, period] = [first_row, row].map(|row| rows.label(*row, "period"));
        let earlier = if periods.len() > 1 {
            format!(", against {} in that of {first_period}", converted(first))
        } else {
            String::new()
        };
        return Some(format!(
            "{} converted in the period of {period}, the latest that is complete{earlier}.",
            converted(users)
        ));
    }
    let name =
        |step: usize| Some(rows.label(rows.all().find(|row| rows.count(*row, "step") as usize == step + 1)?, "event"));
    let kept = |step: usize| users[step] / users[step - 1];
    let weakest =
        (1..steps).filter(|step| users[step - 1] > 0.0).min_by(|one, other| kept(*one).total_cmp(&kept(*other)))?;
    let loss = match steps > 2 && users[weakest - 1] >= FEWEST_USERS && kept(weakest) < 1.0 {
        true => format!(
            "; the weakest step is from {} to {}, which {} take",
            name(weakest - 1)?,
            name(weakest)?,
            spelling::percent(kept(weakest))
        ),
        false => String::new(),
    };
    Some(format!("{} converted within {}{loss}.", converted(users), settings.text("within")))
}

fn converted(users: &[f64]) -> String {
    let [entered, done] = [users[0], users[users.len() - 1]];
    let share =
        if entered < FEWEST_USERS { String::new() } else { format!(" ({})", spelling::percent(done / entered)) };
    format!("{} of {}{share}", spelling::number(done), spelling::counted(entered as usize, "user"))
}
