//! Drivers: the rate of success with and without each factor, and what that comes to in words.

use super::table::FEWEST_USERS;
use crate::chart::captions::left_out;
use crate::chart::figure::{Datum, Plot, Series, Style};
use crate::chart::{Chart, ChartData, ChartRows, Figure, Scale, SeriesColor, spelling};
use crate::data::Result;
use crate::ops::Settings;
use crate::ops::analytics::ANY_EVENT;
use crate::ops::analytics::wording::{percentage, probability};

const MOST_FACTORS: usize = 12;
const FALSE_DISCOVERIES: f64 = 0.05;

fn is_clear(rows: ChartRows, row: usize) -> bool {
    rows.count(row, "q_value") < FALSE_DISCOVERIES
}

fn success(settings: &Settings) -> String {
    match settings.text("goal") {
        ANY_EVENT => "came back".into(),
        goal => format!("went on to {goal}"),
    }
}

pub fn draw(settings: &Settings, numbers: &ChartData) -> Result<Vec<Chart>> {
    let rows = numbers.rows(&["factor", "users", "rate", "rate_without", "q_value"])?;
    let shown = 0..rows.all().len().min(MOST_FACTORS);
    let bars = |name: &str, rate: &'static str, users: &str, color| {
        let bar = |row| {
            let datum = rows.datum(row, "users", rate);
            let users = spelling::counted(rows.count(row, users) as usize, "user");
            Datum {
                x: row as f64,
                y: datum.y.map(|rate| rate / 100.0),
                remark: Some(format!("of {users}, {}", probability("q", rows.count(row, "q_value")))),
                target: datum.target.filter(|_| rate == "rate"),
                ..datum
            }
        };
        Series::new(name, color, shown.clone().map(bar).collect())
    };
    let series = vec![
        bars("With the factor", "rate", "users", SeriesColor::Series(0)),
        bars("Without it", "rate_without", "users_without", SeriesColor::Neutral),
    ];
    let name = |row| format!("{}{}", if is_clear(rows, row) { "" } else { "? " }, rows.label(row, "factor"));
    let plot = Plot::new(Style::Bars, Scale::Categories(shown.clone().map(name).collect()), Scale::Percent, series);
    let title =
        format!("Users who {} after {}, within {}", success(settings), settings.text("early"), settings.text("within"));
    let chance = shown.clone().any(|row| !is_clear(rows, row)).then_some("? marks a difference that may be chance.");
    let chart = Chart::new("Chart", title, Figure::Plot(plot))
        .noting(["This is association: keen users do more of everything."]);
    Ok(vec![chart.noting(chance).noting(left_out(shown.len(), rows.all().len(), "factor"))])
}

pub fn reading(settings: &Settings, rows: ChartRows) -> Option<String> {
    if !rows.has("users_without") {
        return None;
    }
    if rows.all().is_empty() {
        return Some("There is no factor that some users have and others lack.".into());
    }
    let users = rows.count(0, "users") + rows.count(0, "users_without");
    let tried = spelling::counted(rows.all().len(), "factor");
    if users < FEWEST_USERS as f64 {
        return Some(format!("{users} are too few users to tell a driver from chance."));
    }
    if !is_clear(rows, 0) {
        return Some(format!("Of {tried} tried, none goes with the goal by more than chance allows."));
    }
    Some(format!(
        "Of {tried} tried, “{}” stands out most: {} of the users with it {}, against {} of the others ({}), \
         which is an association and need not be a cause.",
        rows.label(0, "factor"),
        percentage(rows.count(0, "rate")),
        success(settings),
        percentage(rows.count(0, "rate_without")),
        probability("q", rows.count(0, "q_value")),
    ))
}
