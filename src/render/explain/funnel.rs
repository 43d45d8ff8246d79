//! A funnel's conversion as a mean over those who entered it, so that `change` can divide it among slices.

use super::Question;
use crate::chart::ChartRows;
use crate::data::Table;
use crate::expr::{all_of, bracketed, equals, quote_text};
use crate::graph::Cell;
use crate::lang;
use crate::ops::analytics::{ANY_EVENT, FunnelStep};

impl Question {
    /// About a funnel's trend, at the step and in the group of a row of its table, or else at its last step. A user
    /// has the fields of the event with which they entered.
    pub fn about_funnel(cell: &Cell, row: Option<(&Table, usize)>, is_share: bool) -> Option<Self> {
        let input = cell.from.first()?;
        let funnel = lang::plain_cell(cell).filter(|funnel| funnel.op.eq_ignore_ascii_case("funnel"))?;
        let text = |key: &str| funnel.settings.get(key)?.as_str().filter(|text| !text.trim().is_empty());
        text("step")?;
        let steps = funnel.settings.get("steps")?.as_array()?;
        let step = row.map_or(steps.len(), |(table, row)| ChartRows(table).count(row, "step") as usize);
        let group = row
            .and_then(|(table, row)| Some(equals("`group`", &table.value(row, table.position("group")?), &table.zone)));
        let can_start =
            if text("order").is_some_and(|order| order.eq_ignore_ascii_case("any")) { steps.len() } else { 1 };
        let starts = Vec::from_iter(steps.iter().take(can_start).filter_map(toml::Value::as_str).map(step_condition));
        let is_entry = all_of([starts.join(" OR ")].into_iter().chain(text("where").map(String::from)))?;
        let time = text("time").unwrap_or("time");

        let mut attempts = Cell::new("funnel_attempts", "funnel").reading(input);
        let is_rule = |key: &str| {
            ["steps", "where", "within", "order", "exclude", "same", "by", "since", "until", "step", "user", "time"]
                .contains(&key)
        };
        attempts.settings.extend(funnel.settings.clone().into_iter().filter(|(key, _)| is_rule(key)));
        let mut cells = vec![attempts.with("per_user", true)];
        cells.extend(
            group.map(|group| Cell::new("funnel_group", "filter").reading("funnel_attempts").with("where", group)),
        );
        let outcomes = Cell::new("funnel_outcomes", "aggregate").reading(&cells[cells.len() - 1].id);
        let converted = format!("count_if(step = {step} AND outcome = 'reached') AS converted");
        let entrants = Cell::new("funnel_entrants", "join").reading("funnel_outcomes").reading("funnel_entries");
        let entrants = entrants.with("on", format!("entrant = ({})", text("user").unwrap_or("user")));
        cells.extend([
            outcomes.with("by", vec!["period AS entry_period", "user AS entrant"]).with("compute", vec![converted]),
            Cell::new("funnel_entries", "filter").reading(input).with("where", is_entry),
            entrants.with("where", format!("({time}) >= entry_period")).with("matches", "nearest").with("warn", false),
        ]);
        let measure = if is_share { "100 * avg(converted) AS Conversion" } else { "sum(converted) AS Users" };
        let mut change = Cell::new("why", "change").reading("funnel_entrants").with("measure", measure);
        change.settings.extend(text("time").map(|time| ("time".into(), time.into())));
        Some(Self { preparation: cells, change: change.with("user", "entrant"), is_exact: true })
    }
}

fn step_condition(setting: &str) -> String {
    let FunnelStep { event, condition } = FunnelStep::from_setting(setting);
    let is_event = (event != ANY_EVENT).then(|| format!("event = {}", quote_text(&event)));
    all_of(is_event.into_iter().chain(condition)).map_or("true".into(), |condition| bracketed(&condition))
}
