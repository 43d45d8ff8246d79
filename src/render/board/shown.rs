//! A whole board, run to its end, for the terminal and the page.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{BoardQuery, Results, TileContent};
use crate::data::{Result, Warning, Zone};
use crate::engine::{Control, Engine, Report};
use crate::graph::Graph;
use crate::notebook::Tile;
use crate::ops::Purpose;

pub struct ShownBoard<'a> {
    /// Each card's tabs. The first has the card's size.
    pub cards: Vec<Vec<(&'a Tile, Result<TileContent>)>>,
    /// What the data covers, and in which zone.
    pub about: String,
    pub filters: Vec<String>,
    pub matches_nothing: bool,
    pub report: Report,
}

impl<'a> ShownBoard<'a> {
    /// A tile that fails holds its error. If all do, so does the board.
    pub fn run(engine: &Engine, graph: &Graph, cards: &'a [Tile], control: &Control) -> Result<Self> {
        let query = BoardQuery::of_cards(engine, graph, cards, control)?;
        let (tables, report) = engine.run_views(&query.graph, &query.views, Purpose::Run, control)?;
        let wires = query.views.iter().map(|view| view.wire.clone());
        let results: Results = wires.zip(tables.into_iter().map(|table| table.map(Arc::new))).collect();
        let shown = |tile: &'a Tile| Some((tile, query.content(tile, &results)?));
        let cards = Vec::from_iter(cards.iter().map(|card| Vec::from_iter(card.with_tabs().filter_map(shown))));
        let has_rows =
            |(_, content): &(_, Result<TileContent>)| content.as_ref().is_ok_and(|content| content.table.is_some());
        if !cards.iter().flatten().any(has_rows) {
            cards.iter().flatten().try_for_each(|(_, content)| content.as_ref().map(drop).map_err(Clone::clone))?;
        }

        let zone = &query.env.zone;
        let spell = |time| zone.rules().to_datetime(Zone::timestamp(time)).strftime("%-d %b %Y, %H:%M");
        let times = query
            .span(&results)
            .map(|[first, last]| format!("Data from {} to {} ({})", spell(first), spell(last), zone.name()));
        let matches_nothing = query.matches_nothing(&results);
        Ok(Self { cards, about: times.unwrap_or_default(), filters: graph.filters.labels(), matches_nothing, report })
    }
}

/// Between a cell's name and a filter, in the warning that the filter does not apply there.
const NOT_FILTERED: &str = " is not filtered by ";

/// Whether it says that some tiles ignore a filter.
pub(super) fn is_about_filter(warning: &Warning) -> bool {
    warning.text.contains(" not filtered by ")
}

/// A run's warnings, without those that a board shows in its own way. Cells that ignore one filter share one, which
/// comes first.
pub fn warnings(report: &Report) -> Vec<Warning> {
    let is_shown = |Warning { text, .. }: &Warning| {
        text.contains(" incomplete: covered only in part") || text.starts_with("the time range lies outside the data")
    };
    let all = report.warnings_with_remedies();
    let mut unfiltered: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut others = Vec::new();
    for warning in all.iter().filter(|warning| !is_shown(warning)) {
        match warning.text.split_once(NOT_FILTERED) {
            Some((cell, filter)) => unfiltered.entry(filter).or_default().push(cell),
            None => others.push(warning.clone()),
        }
    }
    let merged = unfiltered.into_iter().map(|(filter, cells)| match &cells[..] {
        [only] => Warning::new(format!("{only}{NOT_FILTERED}{filter}")),
        _ => {
            let filter = filter.replacen("since its rows", "since their rows", 1);
            let stop = if filter.ends_with('?') { "" } else { "." };
            Warning::new(format!(
                "{} cells are not filtered by {filter}{stop} They are {}",
                cells.len(),
                cells.join(", ")
            ))
        }
    });
    merged.chain(others).collect()
}
