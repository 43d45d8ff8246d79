//! How many people there are, whether they come back, and when.

use crate::expr::escape_parameters;
use crate::ops::{Cell, Template, TemplateInput};

pub const QUESTIONS: &[Template] = &[
    Template { title: "Active users", help: "Distinct people each day, without bots.", build: active_users },
    Template { title: "Daily count", help: "The number of records each day.", build: daily_count },
    Template { title: "Retention", help: "How many of each period's new users come back.", build: retention },
    Template {
        title: "Retention of sign-ups",
        help: "How many of those who signed up in each period come back, for any event.",
        build: retention_of_sign_ups,
    },
    Template {
        title: "Activity per user",
        help: "People and their events each day, with events per person on a second axis.",
        build: activity_per_user,
    },
    Template { title: "Busiest hour", help: "The average activity in each hour of the day.", build: busiest_hour },
];

fn active_users(input: &TemplateInput) -> Option<Vec<Cell>> {
    input.require(&["time", "user"])?;
    Some(input.about_people(vec![input.over_time("active_users").with("unique", true)]))
}

fn activity_per_user(input: &TemplateInput) -> Option<Vec<Cell>> {
    input.require(&["time", "user"])?;
    let counted = if input.is_web() { "page_views" } else { "events" };
    let table = |entries: &[(&str, &str)]| {
        toml::Table::from_iter(entries.iter().map(|(name, text)| (name.to_string(), (*text).into())))
    };
    let cell = Cell::new("activity", "segment").with("series", table(&[("users", "* UNIQUE"), (counted, "*")]));
    let cell = cell.with("formulas", table(&[("per_user", &format!("{counted} / users"))]));
    Some(input.about_people(vec![cell.with("second_axis", vec!["per_user"]).with("partial", "mark")]))
}

/// For a log with no user, which would otherwise have no daily chart.
fn daily_count(input: &TemplateInput) -> Option<Vec<Cell>> {
    input.require(&["time"]).filter(|()| input.require(&["user"]).is_none())?;
    Some(vec![input.over_time("daily_count")])
}

fn cohorts(input: &TemplateInput, id: &str) -> Option<Cell> {
    // Nobody can come back on a later day of a log that has only one.
    input.require(&["time", "user"]).filter(|()| input.days != Some(0))?;
    let cell = Cell::new(id, "retention").with("return", "*").with("step", input.period());
    Some(cell.with("rates", true).with("partial", "mark"))
}

fn retention(input: &TemplateInput) -> Option<Vec<Cell>> {
    Some(input.about_people(vec![cohorts(input, "retention")?.with("mark_first", true)]))
}

fn retention_of_sign_ups(input: &TemplateInput) -> Option<Vec<Cell>> {
    let start = escape_parameters(input.sign_up()?);
    Some(input.narrowed(input.is_person(), vec![cohorts(input, "sign_up_retention")?.with("start", start)]))
}

/// A total would favour the hours that a log covers once more than the others, as one that starts at noon does.
fn busiest_hour(input: &TemplateInput) -> Option<Vec<Cell>> {
    input.require(&["time"]).filter(|()| input.has_hours)?;
    let counted = if input.is_web() { "page_views" } else { "events" };
    let mut hourly = Cell::new("each_hour", "segment").with("step", "1 hour").with("partial", "drop");
    hourly.settings.extend(input.activity().map(|condition| ("where".into(), condition.into())));
    let averages = Cell::new("hours", "aggregate").with("by", vec!["hour(period) AS hour"]);
    let averages = averages.with("compute", vec![format!("round(avg(value), 1) AS average_{counted}")]);
    Some(vec![hourly, averages.with("show", "Chart")])
}
