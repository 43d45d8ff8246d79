//! A whole board, run to its end, for the terminal and the page.

use std::sync::Arc;

use super::{BoardQuery, TileContent, UsualDays};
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
    pub warnings: Vec<Warning>,
    pub report: Report,
}

impl<'a> ShownBoard<'a> {
    /// A tile that fails holds its error. If all do, so does the board.
    pub fn run(engine: &Engine, graph: &Graph, cards: &'a [Tile], control: &Control) -> Result<Self> {
        let mut query = BoardQuery::of_cards(engine, graph, cards, control)?;
        let (results, report) = query.run(engine, &UsualDays::default(), control, |query, graph| {
            let (tables, report) = engine.run_views(graph, &query.views, Purpose::Run, control)?;
            let wires = query.views.iter().map(|view| view.wire.clone());
            Ok((wires.zip(tables.into_iter().map(|table| table.map(Arc::new))).collect(), report))
        })?;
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
        let (filters, warnings) = (graph.filters.labels(), query.warnings(&report, &results));
        Ok(Self { cards, about: times.unwrap_or_default(), filters, matches_nothing, warnings, report })
    }
}
