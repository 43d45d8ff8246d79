//! An experiment: each variant's value, its lift over time, and what that comes to in words.

use std::ops::Range;

use super::split::UNEVEN;
use super::table::{ENOUGH_USERS, ENOUGH_WITH_GOAL};
use crate::chart::figure::{Datum, Plot, Series, Style};
use crate::chart::{Chart, ChartData, ChartRows, Figure, Scale, SeriesColor};
use crate::data::Result;
use crate::expr::syntax::parse_named;
use crate::ops::Settings;
use crate::ops::analytics::wording::{percentage, probability, rounded, signed_percentage};

const SIGNIFICANT: f64 = 0.05;
const PEEKING: &str = "Shaded: the 95% interval. Each holds for one look at a time chosen in advance. \
                       Peeking, and stopping when it first leaves 0, inflates the error: false alarms come far more often than 1 in 20.";

/// The rows as of the data's end. The first is the control.
fn final_rows(rows: ChartRows) -> Range<usize> {
    let last = rows.all().last().map(|row| rows.value(row, "period"));
    rows.all().find(|row| Some(rows.value(*row, "period")) == last).unwrap_or(0)..rows.all().end
}

fn interval(rows: ChartRows, row: usize) -> Option<String> {
    let [low, high] = ["lift_low", "lift_high"].map(|column| rows.number(row, column).map(signed_percentage));
    Some(format!("{} to {}", low?, high?))
}

fn measure(settings: &Settings) -> String {
    let goal = Some(settings.text("goal")).filter(|goal| *goal != "*").unwrap_or("anything");
    settings
        .optional("measure")
        .map(|text| parse_named(text).map_or(text.into(), |(name, _)| name))
        .map_or(format!("the share of users who did {goal}"), |measure| format!("{measure} per user"))
}

pub fn draw(settings: &Settings, numbers: &ChartData) -> Result<Vec<Chart>> {
    let rows = numbers.rows(&["variant", "users", "value", "lift"])?;
    let last = final_rows(rows);
    let is_share = settings.optional("measure").is_none();
    let bar = |row: usize| {
        let datum = rows.datum(row, "users", "value");
        let y = datum.y.map(|value| if is_share { value / 100.0 } else { value });
        Datum {
            x: (row - last.start) as f64,
            y,
            remark: Some(format!("{} users", rounded(rows.count(row, "users")))),
            ..datum
        }
    };
    let name = |row: usize| match (rows.number(row, "lift"), interval(rows, row)) {
        _ if row == last.start && rows.label(row, "variant").eq_ignore_ascii_case("control") => {
            rows.label(row, "variant")
        }
        _ if row == last.start => format!("{} (control)", rows.label(row, "variant")),
        (Some(lift), Some(interval)) => {
            format!("{}: {} ({interval})", rows.label(row, "variant"), signed_percentage(lift))
        }
        _ => rows.label(row, "variant"),
    };
    let values = Series::new("Value", SeriesColor::Series(0), last.clone().map(bar).collect());
    let variants = Scale::Categories(last.clone().map(name).collect());
    let plot = Plot::new(Style::Bars, variants, if is_share { Scale::Percent } else { Scale::Number }, vec![values]);
    let title = format!("By variant, {} within {}", measure(settings), settings.text("within"));
    let note = "Beside each variant is its lift over the control, with a 95% interval.";
    let detectable = last.clone().filter_map(|row| rows.number(row, "detectable_lift")).reduce(f64::max);
    let power = detectable
        .map(|lift| format!("A test of this size finds a true lift of {} four times in five.", percentage(lift)));
    let mut charts = vec![Chart::new("Variants", title, Figure::Plot(plot)).noting([note]).noting(power)];
    if last.start > 0 && last.len() > 1 {
        let title = format!("Lift over {} as it stood at each time", rows.label(0, "variant"));
        charts.push(Chart::new("Over time", title, Figure::Plot(over_time(rows, last.len()))).noting([PEEKING]));
    }
    Ok(charts)
}

fn over_time(rows: ChartRows, arms: usize) -> Plot {
    let line = |arm: usize| {
        let own = rows.all().skip(arm).step_by(arms);
        let ends = |row| Some([rows.number(row, "lift_low")? / 100.0, rows.number(row, "lift_high")? / 100.0]);
        // An early interval may be so wide that nothing else could be seen beside it.
        let width = |row| ends(row).map(|[low, high]| high - low);
        let widest = own.clone().next_back().and_then(width).map_or(f64::MAX, |last| 8.0 * last);
        let is_drawn = |row: &usize| width(*row).is_some_and(|width| width <= widest);
        let point = |row| {
            let datum = rows.datum(row, "period", "lift");
            let y = if arm == 0 { Some(0.0) } else { datum.y.filter(|_| is_drawn(&row)).map(|lift| lift / 100.0) };
            Datum { y, remark: interval(rows, row), target: None, ..datum }
        };
        let color = if arm == 0 { SeriesColor::Neutral } else { SeriesColor::Series(arm - 1) };
        let mut series = Series::new(rows.label(arm, "variant"), color, own.clone().map(point).collect());
        series.is_reference = arm == 0;
        series.band =
            own.filter(is_drawn).filter_map(|row| Some((rows.datum(row, "period", "lift").x, ends(row)?))).collect();
        series
    };
    Plot::new(Style::Lines, rows.calendar("period"), Scale::Percent, (1..arms).chain([0]).map(line).collect())
}

pub fn reading(settings: &Settings, rows: ChartRows) -> Option<String> {
    let last = final_rows(rows);
    let control = last.clone().next().filter(|_| rows.has("split_p_value"))?;
    let variants = last.start + 1..last.end;
    let p_value = |row: &usize| rows.number(*row, "p_value").unwrap_or(2.0);
    let Some(best) = variants.clone().min_by(|one, other| p_value(one).total_cmp(&p_value(other))) else {
        return Some("There is only one arm, so nothing can be compared.".into());
    };
    if rows.number(control, "split_p_value").is_some_and(|split| split < UNEVEN) {
        return Some(
            "The users are not split as intended, so no difference can be trusted until that is explained.".into(),
        );
    }
    if rows.count(best, "users").min(rows.count(control, "users")) < ENOUGH_USERS {
        return Some("There are too few users to compare the variants.".into());
    }
    let with_goal = |row| rows.count(row, "users") * rows.count(row, "value") / 100.0;
    if settings.optional("measure").is_none() && (with_goal(best) + with_goal(control)).round() < 2.0 * ENOUGH_WITH_GOAL
    {
        return Some("Too few users reached the goal to compare the variants.".into());
    }
    let measure = measure(settings);
    let Some(p_value) = rows.number(best, "p_value") else {
        return Some(format!("Within each arm {measure} does not vary, so there is nothing to test."));
    };
    let [name, control_name] = [best, control].map(|row| rows.label(row, "variant"));
    let mut evidence = Vec::from_iter(interval(rows, best).map(|interval| format!("95% interval {interval}")));
    evidence.push(probability("p", p_value));
    let evidence = evidence.join(", ");
    let is_open = last.clone().any(|row| rows.count(row, "open_users") > 0.0);
    let so_far = if is_open { "So far, " } else { "" };
    // With several variants, one of them is more likely to stand out by chance.
    let sentence = if p_value * (variants.len() as f64) < SIGNIFICANT {
        let direction = if rows.count(best, "value") > rows.count(control, "value") { "higher" } else { "lower" };
        let size = rows.number(best, "lift").map(|lift| percentage(lift.abs()) + " ").unwrap_or_default();
        format!("{measure} is {size}{direction} in {name} than in {control_name} ({evidence}).")
    } else {
        let allowing =
            if variants.len() > 1 { format!(", allowing for {} comparisons", variants.len()) } else { String::new() };
        let power = rows
            .number(best, "detectable_lift")
            .map(|lift| format!("; a test of this size finds a lift of {} or more", percentage(lift)));
        format!(
            "{measure} in {name} is within chance of {control_name}{allowing} ({evidence}){}.",
            power.unwrap_or_default()
        )
    };
    Some(match sentence.strip_prefix("the ") {
        Some(rest) if !is_open => format!("The {rest}"),
        _ => format!("{so_far}{sentence}"),
    })
}
