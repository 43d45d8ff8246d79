//! A segment: a line for each group.

use crate::chart::captions::{INCOMPLETE, MOST_GROUPS, OTHER, left_out, period_name, period_prefix, pooled_note};
use crate::chart::figure::{Datum, Plot, Series, Style};
use crate::chart::rows::{ChartRows, Group, breakdown};
use crate::chart::{Chart, ChartData, Figure, Scale, SeriesColor, spelling};
use crate::data::{Interval, Result, Table};
use crate::expr;
use crate::ops::{Cell, Settings};

fn groups(rows: ChartRows) -> Vec<Group> {
    rows.groups(|row| rows.count(row, "value"))
}

/// Distinct users and averages do not add up over groups, so the engine computes "other" as it does any group:
/// `segment` with no breakdown, over the events of the groups in its result that get no line. `None` if all get one.
pub fn other_groups(mut segment: Cell, settings: &Settings, result: &Table) -> Option<Cell> {
    // A line break ends a comment in the user's text.
    let groups = groups(ChartRows(result));
    let by = format!("({}\n)", settings.optional("by")?);
    if groups.len() <= MOST_GROUPS {
        return None;
    }
    let drawn: Vec<String> =
        groups[..MOST_GROUPS].iter().map(|group| expr::equals(&by, &group.value, &result.zone)).collect();
    let own = settings.optional("where").map(|condition| format!("({condition}\n) AND ")).unwrap_or_default();
    segment.settings.retain(|key, _| !["by", "rates"].contains(&key));
    Some(segment.with("where", format!("{own}NOT coalesce({}, false)", drawn.join(" OR "))))
}

pub fn draw(settings: &Settings, numbers: &ChartData) -> Result<Vec<Chart>> {
    let rows = numbers.rows(&["period", "value"])?;
    let other = numbers.other.as_ref().map(ChartRows);
    let step: Interval = settings.read("step", str::parse)?;
    let groups = groups(rows);
    let measure = settings.optional("measure").unwrap_or(if settings.flag("unique") { "Users" } else { "Events" });
    let lines = |column: &'static str, point: &dyn Fn(ChartRows, usize, Datum) -> Datum| {
        let data = |rows: ChartRows, own: &[usize]| {
            own.iter().map(|row| point(rows, *row, rows.datum(*row, "period", column))).collect()
        };
        let named = |group: &Group| if rows.has("group") { group.name.clone() } else { measure.into() };
        let line = |(index, group): (usize, &Group)| {
            Series::new(named(group), SeriesColor::Series(index), data(rows, &group.rows))
        };
        let mut lines: Vec<Series> = groups.iter().take(MOST_GROUPS).enumerate().map(line).collect();
        lines.extend(other.map(|other| {
            let mut data: Vec<Datum> = data(other, &Vec::from_iter(other.all()));
            data.iter_mut().for_each(|datum| datum.target = None);
            Series::new(OTHER, SeriesColor::Neutral, data)
        }));
        lines
    };
    let chart = |name, title: String, y, series| {
        let plot = Plot::new(Style::Lines, rows.calendar("period"), y, series).with_prefix(period_prefix(step));
        let rest =
            if other.is_some() { pooled_note(groups.len()) } else { left_out(MOST_GROUPS, groups.len(), "group") };
        Chart::new(name, title, Figure::Plot(plot)).noting(rest).noting(rows.any_partial().then_some(INCOMPLETE))
    };

    let change = |rows: ChartRows, row| rows.number(row, "change").map(|change| format!("{change:+.1}%"));
    let share = |rows: ChartRows, row| rows.number(row, "rate").map(|rate| spelling::percent(rate / 100.0));
    let mut series =
        lines("value", &|rows, row, datum| Datum { remark: change(rows, row).or(share(rows, row)), ..datum });
    if let Some(lag) = settings.optional("compare").filter(|_| rows.has("previous")) {
        let earlier = lines("previous", &|_, _, datum| Datum { is_incomplete: false, target: None, ..datum });
        let renamed = |line: Series| Series {
            name: format!("{}, {lag} before", line.name),
            series_color: if let SeriesColor::Series(index) = line.series_color {
                SeriesColor::Faint(index)
            } else {
                line.series_color
            },
            is_reference: true,
            ..line
        };
        series.extend(earlier.into_iter().map(renamed));
    }
    let scale = if settings.optional("measure").is_some() { Scale::Number } else { Scale::Whole };
    let mut charts = vec![chart("Chart", title(settings, measure, step, &groups), scale, series)];
    if rows.has("ratio") {
        let series =
            lines("ratio", &|_, _, datum| Datum { y: datum.y.map(|ratio| ratio / 100.0), target: None, ..datum });
        let title = format!("Each {} as a share of the last {}", period_name(step), settings.text("span"));
        charts.push(chart("Ratio", title, Scale::Percent, series));
    }
    Ok(charts)
}

fn title(settings: &Settings, measure: &str, step: Interval, groups: &[Group]) -> String {
    let event = Some(settings.text("event")).filter(|event| *event != "*").map(|event| format!(" ({event})"));
    let span = settings.optional("span").map(|span| format!(", over the last {span}"));
    let by = breakdown(settings.optional("by"), groups);
    let [event, span] = [event, span].map(Option::unwrap_or_default);
    format!("{measure}{event} per {}{span}{by}", period_name(step))
}
