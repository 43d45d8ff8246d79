//! From a number on a tile to its users, to its rows where it does not count users, or to what explains it.

use std::sync::Arc;

use egui::Ui;

use crate::app::action::{Action, InsertionPoint};
use crate::app::results::{Drill, Explain, ExplainAction, ExplainRequest, ResultInput};
use crate::app::runner::ReadyTile;
use crate::app::session::OpenNotebook;
use crate::chart::{ChartRows, Target, Tip};
use crate::engine::Engine;
use crate::graph::Graph;
use crate::notebook::{ClickedNumber, Tile, behind};

/// A dialog about a tile as it was when its number was clicked.
pub struct TileDialog {
    ready: Arc<ReadyTile>,
    /// The tile's, with the filters that the dialog is about.
    graph: Graph,
    drill: Option<Drill>,
    explain: Option<Explain>,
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

impl TileDialog {
    /// Where the rows behind a number cannot be told exactly, its graph is shown instead.
    pub fn drill(
        ctx: &egui::Context,
        session: &OpenNotebook,
        tile: &Tile,
        ready: &Arc<ReadyTile>,
        mut tip: Tip,
    ) -> Option<Self> {
        let runner = &session.runner;
        let engine = runner.engine();
        let mut input = result_input(session, &engine, ready, true)?;
        let mut target: Target = tip.target.clone()?;
        let mut graph = input.graph.clone();
        if let Some(row) = target.row.checked_sub(input.table.rows()) {
            input.table = ready.content.table_before.as_ref()?;
            graph.filters = ready.query.before.clone()?;
            target.row = row;
            tip.title = ChartRows(input.table).label(row, "period");
        }
        graph.filters.conditions.extend(ready.query.stray_condition(input.wire).cloned());
        let input = ResultInput { graph: &graph, ..input };
        let condition = ready.query.condition(tile, input.table, target.row);
        let number =
            ClickedNumber { wire: input.wire, table: input.table, target: &target, condition: condition.as_deref() };
        let Some(behind) = behind(&graph, number, |wire| runner.graph_check.schema(&runner.outline, wire)) else {
            session.ask(Action::Reveal(runner.outline.cell(&tile.cell)?.id.clone()));
            return None;
        };
        let drill = Some(Drill::of(ctx, &input, &tip, behind));
        Some(Self { ready: ready.clone(), graph, drill, explain: None })
    }

    pub fn explain(ctx: &egui::Context, input: ResultInput, ready: &Arc<ReadyTile>, request: ExplainRequest) -> Self {
        let explain = Some(Explain::open(ctx, &input, request));
        Self { ready: ready.clone(), graph: input.graph.clone(), drill: None, explain }
    }

    pub fn show(slot: &mut Option<Self>, ui: &Ui, session: &OpenNotebook) {
        let Some(Self { ready, graph, drill, explain }) = slot else { return };
        let engine = session.runner.engine();
        let insert = |cells| session.ask(Action::Insert(cells, InsertionPoint::default()));
        let input = result_input(session, &engine, ready, true).map(|input| ResultInput { graph, ..input });
        input.and_then(|input| Drill::show(drill, ui, &input)).into_iter().for_each(insert);
        match Explain::show(explain, ui) {
            Some(ExplainAction::AddCells(cells)) => insert(cells),
            Some(ExplainAction::Filter(condition)) => session.ask(Action::ToggleFilter(condition)),
            None => {}
        }
        slot.take_if(|open| open.drill.is_none() && open.explain.is_none());
    }
}
