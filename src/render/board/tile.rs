//! From a board's results to the content of one tile.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::query::{BoardQuery, LIST_ROWS, MOST_ROWS, Results};
use super::ranking::{has_few_figures, reads_as_list};
use super::{TileBody, TileContent, charts, list};
use crate::chart::{Note, spelling};
use crate::data::{Error, Result, Table};
use crate::notebook::{Tile, TileKind};
use crate::ops::NOTE;
use crate::render::CellCharts;

impl BoardQuery {
    /// `None` while its result is not there.
    pub fn content(&self, tile: &Tile, results: &Results) -> Option<Result<TileContent>> {
        let notes = Vec::from_iter(Some(tile.note.clone()).filter(|note| !note.is_empty()).map(Note::from));
        let Some(cell) = self.graph.source_of(&tile.cell) else {
            let error = Error::usage(format!("there is no cell `{}`", tile.cell));
            return Some(Err(error.with_help("remove the tile, or give it another cell")));
        };
        if cell.is(&NOTE) {
            let text = cell.settings.get("text").and_then(toml::Value::as_str).unwrap_or_default();
            return Some(Ok(TileContent {
                body: TileBody::Note(text.into()),
                notes,
                wire: tile.cell.clone(),
                table: None,
                table_before: None,
            }));
        }
        let wire = self.wire_for(&tile.cell, tile.kind == TileKind::Chart)?;
        Some(results.get(self.view_for(tile, wire))?.clone().and_then(|table| {
            let mut notes = notes;
            let subject = CellCharts::of(&self.graph, wire, self.env.clone())?.with_targets();
            let body = self.body(tile, &subject, wire, &table, results, &mut notes)?;
            let table_before = self.table_before(results, wire).cloned();
            Ok(TileContent { body, notes, wire: wire.clone(), table: Some(table), table_before })
        }))
    }

    fn body(
        &self,
        tile: &Tile,
        subject: &CellCharts,
        wire: &str,
        table: &Arc<Table>,
        results: &Results,
        notes: &mut Vec<Note>,
    ) -> Result<TileBody> {
        if table.rows() == 0 {
            let why = if self.graph.filters.is_empty() { "None in this data." } else { "None with these filters." };
            return Ok(TileBody::Empty(why.into()));
        }
        let kind = if tile.kind == TileKind::Auto { suited_kind(subject, table) } else { tile.kind };
        let most = if kind == TileKind::Map { LIST_ROWS } else { MOST_ROWS };
        if table.rows() > most && kind != TileKind::List {
            notes.push(format!("From the first {} only.", spelling::counted(most, "row")).into());
        }
        Ok(match kind {
            TileKind::Number => TileBody::Headline(self.headline(tile, wire, table, results)?),
            TileKind::List => TileBody::List(list::list(self, tile, table)?),
            TileKind::Map => TileBody::Chart(charts::map(tile, table, notes)?),
            TileKind::Table => TileBody::Table(table.clone()),
            TileKind::Chart | TileKind::Auto => {
                match charts::chart(tile, subject, table, self.table_before(results, wire), notes)? {
                    Some(chart) => TileBody::Chart(chart),
                    None => TileBody::Table(table.clone()),
                }
            }
        })
    }
}

fn suited_kind(subject: &CellCharts, table: &Table) -> TileKind {
    // Where a label repeats, a further column is a key too, and no figure.
    let has_one_key = || BTreeSet::from_iter((0..table.rows()).map(|row| table.value(row, 0))).len() == table.rows();
    match &table.fields[..] {
        _ if subject.is_meant_as_chart => TileKind::Chart,
        [only] if table.rows() == 1 && only.holds_numbers() => TileKind::Number,
        fields if reads_as_list(fields) && has_one_key() => TileKind::List,
        fields if has_few_figures(fields) && !reads_as_list(fields) => TileKind::Chart,
        _ => TileKind::Table,
    }
}
