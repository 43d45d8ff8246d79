//! What is inside a tile: its content, or why it has none. What the user does to that becomes an edit or a drill-down.

use std::sync::Arc;

use egui::{Label, Rect, RichText, ScrollArea, Ui, vec2};
use egui_commonmark::CommonMarkCache;

use super::drilling::{self, TileDialog};
use super::headline;
use super::list::{self, ListEvent};
use crate::app::action::Action;
use crate::app::panels::output;
use crate::app::results::{ChartEvent, ChartView, ShownChart, TableView};
use crate::app::runner::ReadyTile;
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, SMALL, icon};
use crate::app::{filters, wording};
use crate::chart::{Target, Tip};
use crate::data::Error;
use crate::notebook::{Edit, Tile, TileKind};
use crate::ops::NOTE;
use crate::render::board::TileBody;

#[derive(Default)]
pub struct TileView {
    chart: ChartView,
    table: TableView,
    shows_whole_list: bool,
}

impl TileView {
    /// Fills `ui`, and gives the dialog that a click opened.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        session: &OpenNotebook,
        tile: &Tile,
        markdown: &mut CommonMarkCache,
    ) -> Option<TileDialog> {
        let runner = &session.runner;
        if let Some(note) = runner.outline.cell(&tile.cell).filter(|cell| cell.is(&NOTE)) {
            let scrolled = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0);
            scrolled.show(ui, |ui| output::note(ui, note, markdown));
            return None;
        }
        let Some(result) = runner.board.get(tile) else {
            match runner.is_running_board() && !runner.is_held(&tile.cell) {
                true => placeholder(ui, tile),
                false => remark(ui, icon::HOURGLASS_MEDIUM, "Not computed yet"),
            }
            return None;
        };
        let is_stale = runner.board.is_stale(result);
        if is_stale {
            ui.multiply_opacity(0.5);
        }
        match &result.outcome {
            Ok(ready) => self.content(ui, session, tile, ready, !is_stale && !result.is_partial),
            Err(error) => {
                failure(ui, session, error);
                None
            }
        }
    }

    fn content(
        &mut self,
        ui: &mut Ui,
        session: &OpenNotebook,
        tile: &Tile,
        ready: &Arc<ReadyTile>,
        is_final: bool,
    ) -> Option<TileDialog> {
        let in_force = &session.document.graph().filters;
        let filter = |condition: String| session.edit(Edit::Filters(filters::toggled(in_force, condition)));
        let clicked = match &ready.content.body {
            TileBody::Headline(number) => {
                headline::show(ui, tile.label(), number).then(|| Tip::new(tile.label(), Some(number.target.clone())))
            }
            TileBody::List(ranked) => {
                let in_card = list::show(ui, ranked, &in_force.conditions);
                let whole = self.shows_whole_list.then(|| list::dialog(ui, tile.label(), ranked, &in_force.conditions));
                let event = in_card.or(whole.flatten())?;
                self.shows_whole_list = matches!(event, ListEvent::ShowAll);
                ui.ctx().request_repaint();
                match event {
                    ListEvent::Filter(condition) => {
                        filter(condition);
                        None
                    }
                    ListEvent::Drill(line) => {
                        let row = &ranked.rows[line];
                        let target = Target::new(row.row, &ranked.column);
                        Some(Tip::new(format!("{}: {}", tile.label(), row.label), Some(target)))
                    }
                    ListEvent::ShowAll | ListEvent::Close => None,
                }
            }
            TileBody::Chart(_) => {
                let drawn = ready.chart.as_ref()?;
                let engine = session.runner.engine();
                let input = drilling::result_input(session, &engine, ready, is_final)?;
                let subject = drawn.subject.as_ref();
                let shown = ShownChart {
                    chart: &drawn.chart,
                    subject,
                    input: &input,
                    tile_conditions: Some(&drawn.conditions),
                };
                match self.chart.show(ui, shown)? {
                    ChartEvent::ListUsers(tip) => return TileDialog::drill(ui.ctx(), session, tile, ready, tip),
                    ChartEvent::SetRange(ends) => {
                        session.edit(Edit::Filters(filters::with_range(in_force, Some(ends))))
                    }
                    ChartEvent::Filter(condition) => filter(condition),
                    ChartEvent::Explain(request) => return Some(TileDialog::explain(ui.ctx(), input, ready, *request)),
                    ChartEvent::Zoom(_) => {}
                }
                None
            }
            TileBody::Table(table) => {
                self.table.show(ui, table, None);
                None
            }
            TileBody::Note(text) | TileBody::Empty(text) => {
                remark(ui, icon::TRAY, text);
                None
            }
        };
        TileDialog::drill(ui.ctx(), session, tile, ready, clicked.filter(|_| is_final)?)
    }
}

/// The outline of what is to come. It does not move, so waiting costs no frames.
fn placeholder(ui: &Ui, tile: &Tile) {
    let room = ui.max_rect();
    let fill = theme::colors(ui).subtle;
    let bar = |top: f32, share: f32, height: f32| {
        let area = Rect::from_min_size(room.min + vec2(0.0, top), vec2(room.width() * share, height));
        ui.painter().rect_filled(area.intersect(room), theme::RADIUS - 2, fill);
    };
    match tile.kind {
        TileKind::Number => bar(4.0, 0.5, 26.0),
        TileKind::List => (0..(room.height() / 26.0) as u8)
            .map(f32::from)
            .for_each(|line| bar(line * 26.0, 0.9 / (1.0 + line / 2.0), 22.0)),
        _ => bar(0.0, 1.0, room.height()),
    }
}

fn remark(ui: &mut Ui, sign: &str, words: &str) {
    const HEIGHT_WITH_SIGN: f32 = 110.0;
    ui.vertical_centered(|ui| {
        if ui.available_height() > HEIGHT_WITH_SIGN {
            ui.add_space((ui.available_height() - HEIGHT_WITH_SIGN) / 2.0);
            ui.label(RichText::new(sign).size(26.0).color(theme::colors(ui).outline));
        }
        ui.add(Label::new(RichText::new(words).weak()).wrap());
    });
}

fn failure(ui: &mut Ui, session: &OpenNotebook, error: &Error) {
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let message = RichText::new(format!("{}  {}", icon::WARNING_CIRCLE, wording::sentence(&error.message)));
        ui.add(Label::new(message.color(theme::colors(ui).error)).wrap().selectable(true));
        if let Some(help) = error.help.as_deref().and_then(wording::advice) {
            ui.add(Label::new(RichText::new(help).size(SMALL).weak()).wrap());
        }
        if let Some(cell) = &error.cell {
            crate::app::panels::notices::remedies_of_error(ui, session, cell, error);
        }
        if let Some(cell) = error.cell.as_ref().and_then(|id| session.runner.outline.cell(id))
            && ui.button("Show the cell").clicked()
        {
            session.ask(Action::Reveal(cell.id.clone()));
        }
    });
}
