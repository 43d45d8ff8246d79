//! From a number on a tile to its users, or to its rows where it does not count users.

use std::sync::Arc;

use egui::Ui;

use crate::app::action::{Action, InsertionPoint};
use crate::app::results::{Drill, ResultInput};
use crate::app::runner::ReadyTile;
use crate::app::session::OpenNotebook;
use crate::chart::Tip;
use crate::engine::Engine;
use crate::notebook::{ClickedNumber, Tile, behind};

/// The dialog, and the tile as it was when its number was clicked.
pub struct OpenDrill {
    ready: Arc<ReadyTile>,
    drill: Option<Drill>,
}

/// `None` for a tile that has no table.
pub fn result_input<'a>(
    session: &'a OpenNotebook,
    engine: &'a Engine,
    ready: &'a ReadyTile,
    is_final: bool,
) -> Option<ResultInput<'a>> {
    Some(ResultInput {
        board: session.document.board(),
        engine,
        graph: &ready.query.graph,
        title: session.document.name(),
        wire: &ready.content.wire,
        table: ready.content.table.as_ref()?,
        warnings: &[],
        is_partial: !is_final,
        is_stale: false,
        is_truncated: false,
        may_rerun: false,
        is_compact: true,
    })
}

impl OpenDrill {
    /// Where the rows behind a number cannot be told exactly, its graph is shown instead.
    pub fn open(
        ctx: &egui::Context,
        session: &OpenNotebook,
        tile: &Tile,
        ready: &Arc<ReadyTile>,
        tip: &Tip,
    ) -> Option<Self> {
        let runner = &session.runner;
        let engine = runner.engine();
        let input = result_input(session, &engine, ready, true)?;
        let target = tip.target.as_ref()?;
        let condition = ready.query.condition(tile, input.table, target.row);
        let number = ClickedNumber { wire: input.wire, table: input.table, target, condition: condition.as_deref() };
        let Some(behind) = behind(input.graph, number, |wire| runner.graph_check.schema(&runner.outline, wire)) else {
            session.ask(Action::Reveal(runner.outline.cell(&tile.cell)?.id.clone()));
            return None;
        };
        Some(Self { ready: ready.clone(), drill: Some(Drill::of(ctx, &input, tip, behind)) })
    }

    pub fn show(slot: &mut Option<Self>, ui: &Ui, session: &OpenNotebook) {
        let Some(Self { ready, drill }) = slot else { return };
        let engine = session.runner.engine();
        let kept = result_input(session, &engine, ready, true).and_then(|input| Drill::show(drill, ui, &input));
        kept.into_iter().for_each(|cells| session.ask(Action::Insert(cells, InsertionPoint::default())));
        slot.take_if(|open| open.drill.is_none());
    }
}
