//! The board: the pinned cells as tiles on one page. It is a view of the document, as the canvas and the notebook are.

mod arrange;
mod body;
mod card;
mod drilling;
mod export;
mod grid;
mod header;
mod headline;
mod list;
mod notices;

use std::collections::HashMap;

use egui::{Frame, Id, Panel, Rect, ScrollArea, Ui, UiBuilder, vec2};
use egui_commonmark::CommonMarkCache;
pub use export::BoardFormat;

use self::arrange::{Arrangement, Gesture, Grip};
use self::body::TileView;
use self::card::Card;
use self::drilling::TileDialog;
use self::export::BoardExport;
use self::grid::Grid;
use super::filters::FilterBar;
use super::session::OpenNotebook;
use super::theme::{self, PAD, WIDE};
use crate::notebook::{Edit, Tile};

const WIDEST: f32 = 1560.0;
const MARGIN: f32 = 20.0;

#[derive(Default)]
pub struct Board {
    pub export: BoardExport,
    /// A wire whose tile is to be scrolled to.
    pub to_reveal: Option<String>,
    /// The wire and title of each tile that the user turned to among its card's tabs.
    chosen_tabs: Vec<[String; 2]>,
    /// By the wire and title of the tile.
    views: HashMap<[String; 2], TileView>,
    gesture: Option<Gesture>,
    dialog: Option<TileDialog>,
}

fn key(tile: &Tile) -> [String; 2] {
    [tile.cell.clone(), tile.title.clone()]
}

/// A tile without what only places it, so that moving or resizing it outdates nothing.
pub fn unplaced(tile: &Tile) -> Tile {
    let Tile { width, height, .. } = Tile::default();
    Tile { width, height, tabs: Vec::new(), ..tile.clone() }
}

impl Board {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        session: &mut OpenNotebook,
        filter_bar: &mut FilterBar,
        markdown: &mut CommonMarkCache,
    ) {
        let shown = Vec::from_iter(session.document.board().iter().map(|card| unplaced(self.shown_tab(card))));
        session.runner.want_tiles(shown.clone());
        let side = ((ui.available_width() - WIDEST) / 2.0).max(MARGIN).round();
        let frame = Frame::new().fill(theme::colors(ui).ground).inner_margin(vec2(0.0, PAD));
        let top = Panel::top("board header").frame(frame).resizable(false).show_separator_line(false).show(ui, |ui| {
            let page = ui.available_rect_before_wrap().shrink2(vec2(side, 0.0));
            ui.scope_builder(UiBuilder::new().max_rect(page), |ui| {
                header::show(ui, session, filter_bar, &mut self.export);
                self.export.show(ui, session);
                notices::show(ui, session, &shown);
            });
        });
        if shown.is_empty() {
            return notices::empty_board(ui, session);
        }
        let scrolled = ScrollArea::vertical().id_salt("board").auto_shrink(false).show(ui, |ui| {
            let page = ui.available_rect_before_wrap().shrink2(vec2(side, 0.0));
            let height = self.cards(ui, session, page, &shown, markdown);
            ui.allocate_space(vec2(ui.available_width(), height + WIDE));
        });
        header::underline(ui, session, top.response.rect, scrolled.state.offset.y > 0.0);
        TileDialog::show(&mut self.dialog, ui, session);
    }

    fn shown_tab<'a>(&self, card: &'a Tile) -> &'a Tile {
        card.tabs.iter().find(|tab| self.chosen_tabs.contains(&key(tab))).unwrap_or(card)
    }

    /// Draws those that are in view, and gives the height of all.
    fn cards(
        &mut self,
        ui: &mut Ui,
        session: &OpenNotebook,
        page: Rect,
        shown: &[Tile],
        markdown: &mut CommonMarkCache,
    ) -> f32 {
        let tiles = session.document.board();
        let grid = Grid::new(page.width());
        let dragged = self.gesture.take().filter(|gesture| gesture.card < tiles.len()).zip(Gesture::pointer(ui));
        let mut arrangement = Arrangement::of(tiles);
        if let Some((gesture, pointer)) = dragged {
            arrangement = arrangement.after(gesture, grid, pointer - page.min.to_vec2());
            match ui.input(|input| input.pointer.any_down()) {
                true => self.gesture = Some(gesture),
                false => session.edit(Edit::Board(arrangement.applied_to(tiles))),
            }
        }
        let rects = arrangement.rects(grid);
        let on_screen = |rect: &Rect| rect.translate(page.min.to_vec2());
        for (index, rect) in rects.iter().map(|(index, rect)| (*index, on_screen(rect))) {
            if self.to_reveal.take_if(|wire| *wire == tiles[index].cell).is_some() {
                ui.scroll_to_rect(rect, Some(egui::Align::Center));
            }
            if ui.is_rect_visible(rect) {
                let builder = UiBuilder::new().id(Id::new(("tile", index))).max_rect(rect);
                self.card(&mut ui.new_child(builder), Card { session, index, tile: &shown[index] }, markdown);
            }
        }
        if let Some((gesture, pointer)) = dragged {
            let held = rects.iter().filter(|(index, _)| *index == gesture.card);
            held.for_each(|(_, rect)| gesture.show(ui, on_screen(rect), pointer));
        }
        rects.iter().map(|(_, rect)| rect.bottom()).fold(0.0, f32::max)
    }

    fn card(&mut self, ui: &mut Ui, card: Card, markdown: &mut CommonMarkCache) {
        let rect = ui.max_rect();
        let frame = card.show(ui);
        if let Some(tab) = frame.chosen_tab {
            self.chosen_tabs.retain(|chosen| card.whole().with_tabs().all(|tab| key(tab) != *chosen));
            self.chosen_tabs.push(key(tab));
            ui.ctx().request_repaint();
        }
        let mut inside = ui.new_child(UiBuilder::new().id_salt(key(card.tile)).max_rect(frame.body));
        inside.shrink_clip_rect(rect);
        let view = self.views.entry(key(card.tile)).or_default();
        if let Some(dialog) = view.show(&mut inside, card.session, card.tile, markdown) {
            self.dialog = Some(dialog);
        }
        let corner = arrange::corner(ui, ui.id().with("corner"), rect, card.tile.label());
        for (response, grip) in [(&frame.heading, Grip::Heading), (&corner, Grip::Corner)] {
            self.gesture = Gesture::begun(ui, response, card.index, grip, rect).or(self.gesture);
        }
    }
}
