//! From what was done in a table to what that does to the notebook.

use super::TableEvent;
use crate::app::results::{ResultAction, ResultInput};
use crate::graph::{Cell, Graph};
use crate::notebook::chain;
use crate::notebook::table_edits::{self, TableChange, TableEdit};
use crate::ops::{Presentation, SORT};

impl TableEvent {
    pub fn action(self, input: &ResultInput) -> Option<ResultAction> {
        let ResultInput { graph, wire, .. } = *input;
        Some(match self {
            Self::Clicked(_) => return None,
            Self::Add(cell) => ResultAction::AddCells(chain(graph, wire, vec![cell])),
            Self::Filter(condition) => ResultAction::filter(graph, wire, condition),
            Self::Edit(TableEdit::Sort(sort @ Some(_))) if input.is_truncated => sort_all_rows(graph, wire, sort)?,
            Self::Edit(edit) => ResultAction::of_edit(graph, wire, edit),
            Self::Ask(question) => ResultAction::Ask(question),
        })
    }
}

impl ResultAction {
    pub fn of_edit(graph: &Graph, wire: &str, edit: TableEdit) -> Self {
        match table_edits::edits(graph, wire, edit) {
            TableChange::Set { cell, settings } => Self::Set { cell, settings },
            TableChange::Add(cells) => Self::AddCells(cells),
        }
    }

    pub fn filter(graph: &Graph, wire: &str, condition: String) -> Self {
        let shown = graph.source_of(wire).cloned().unwrap_or_default();
        let filter = table_edits::shown_like(&shown, Cell::new("filtered", "filter").with("where", condition));
        Self::AddCells(chain(graph, wire, vec![filter]))
    }
}

/// The largest of the first rows are not the largest of all, so a result that was cut is sorted by a cell.
fn sort_all_rows(graph: &Graph, wire: &str, sort: Option<(String, bool)>) -> Option<ResultAction> {
    let by = vec![Presentation { sort, ..Presentation::default() }.sort_key()?];
    let shown = graph.source_of(wire)?;
    if shown.is(&SORT) {
        return Some(ResultAction::Set {
            cell: shown.id.clone(),
            settings: vec![("by", Some(by.into())), ("sort", None)],
        });
    }
    let mut sorted = table_edits::shown_like(shown, Cell::new("sorted", SORT.name).with("by", by));
    sorted.settings.remove("sort");
    Some(ResultAction::AddCells(chain(graph, wire, vec![sorted])))
}

/// The column that a `sort` cell sorts by first, and whether it descends.
pub fn own_order(cell: &Cell) -> Option<(String, bool)> {
    let by = cell.settings.get("by").filter(|_| cell.is(&SORT))?;
    Presentation::of(&Cell::default().with("sort", by.get(0).unwrap_or(by).clone())).sort
}
