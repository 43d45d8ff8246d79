//! What surrounds a tile: its card, its title or tabs, what a reader should know of it, and its menu.

use egui::{Align2, CursorIcon, FontId, Popup, Rect, Response, Sense, StrokeKind, Ui, pos2, vec2};

use crate::app::action::Action;
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, BODY, GAP, PAD, RADIUS, SMALL, icon};
use crate::app::{pinning, widgets};
use crate::chart::Note;
use crate::notebook::{Edit, Tile, TileKind};
use crate::ops::NOTE;
use crate::render::board::TileBody;

const INSET: f32 = 14.0;
const HEADING_HEIGHT: f32 = 42.0;
const HEADLINE_HEADING_HEIGHT: f32 = 31.0;
const SIGN_WIDTH: f32 = 22.0;
const FOOTNOTE_HEIGHT: f32 = 18.0;

#[derive(Clone, Copy)]
pub struct Card<'a> {
    pub session: &'a OpenNotebook,
    /// Its place on the board.
    pub index: usize,
    /// The tab on show.
    pub tile: &'a Tile,
}

pub struct CardFrame<'a> {
    /// Where the card is picked up.
    pub heading: Response,
    pub chosen_tab: Option<&'a Tile>,
    pub body: Rect,
}

impl<'a> Card<'a> {
    pub fn whole(self) -> &'a Tile {
        &self.session.document.board()[self.index]
    }

    fn is_shown(self, tab: &Tile) -> bool {
        (&tab.cell, &tab.title) == (&self.tile.cell, &self.tile.title)
    }

    fn name(self, tile: &'a Tile) -> &'a str {
        let cell = self.session.runner.outline.cell(&tile.cell).filter(|_| tile.title.is_empty());
        cell.map_or(tile.label(), |cell| cell.name())
    }

    pub fn show(self, ui: &Ui) -> CardFrame<'a> {
        let colors = theme::colors(ui);
        let rect = ui.max_rect();
        ui.painter().rect(rect, RADIUS + 2, colors.surface, (1.0, colors.border), StrokeKind::Inside);
        let result = self.session.runner.board.get(self.tile);
        let ready = result.and_then(|result| result.outcome.as_ref().ok());
        let is_headline = self.tile.kind == TileKind::Number
            || ready.is_some_and(|ready| matches!(ready.content.body, TileBody::Headline(_)));
        let top = rect.with_max_y(rect.top() + if is_headline { HEADLINE_HEADING_HEIGHT } else { HEADING_HEIGHT });
        let name = self.name(self.tile);
        let heading =
            widgets::named(ui.interact(top, ui.id().with("heading"), Sense::click_and_drag()), &format!("Tile {name}"));
        let heading = heading.on_hover_cursor(CursorIcon::Grab);
        heading.context_menu(|ui| self.menu(ui));
        if heading.double_clicked() {
            self.open_as_graph();
        }

        let notes = ready.map_or(&[][..], |ready| &ready.content.notes);
        let mut line = top.shrink2(vec2(INSET, 0.0)).translate(vec2(0.0, if is_headline { 3.0 } else { 1.0 }));
        line.max.x += 6.0;
        let more = sign(ui, &mut line, icon::DOTS_THREE, &format!("More for {name}"), rect);
        Popup::menu(&more).show(|ui| self.menu(ui));
        if !is_headline || ui.rect_contains_pointer(rect) {
            let graph = sign(ui, &mut line, icon::FLOW_ARROW, &format!("Open {name} as a graph"), rect);
            if graph.on_hover_text("Open as a graph").clicked() {
                self.open_as_graph();
            }
        }
        if result.is_some_and(|result| result.is_partial) {
            partial_badge(ui, &mut line);
        }
        let mut body = rect.shrink2(vec2(INSET, PAD - 2.0)).with_min_y(top.bottom());
        let is_note = self.session.runner.outline.cell(&self.tile.cell).is_some_and(|cell| cell.is(&NOTE));
        let chosen_tab = match () {
            () if !self.whole().tabs.is_empty() => self.tabs(ui, line),
            () if is_note && self.tile.title.is_empty() => {
                body.min.y = rect.top() + PAD;
                body.max.x -= 2.0 * SIGN_WIDTH;
                None
            }
            () => {
                title(ui, name, line, is_headline, notes);
                None
            }
        };
        if !notes.is_empty() && !is_headline {
            body.max.y -= FOOTNOTE_HEIGHT - 4.0;
            footnote(ui, notes, Rect::from_min_size(body.left_bottom(), vec2(body.width(), FOOTNOTE_HEIGHT)));
        }
        CardFrame { heading, chosen_tab, body }
    }

    fn tabs(self, ui: &Ui, line: Rect) -> Option<&'a Tile> {
        let colors = theme::colors(ui);
        let count = self.whole().tabs.len() + 1;
        let mut left = line.left();
        let mut chosen = None;
        for (index, tab) in self.whole().with_tabs().enumerate() {
            let room = line.right() - left - (count - index - 1) as f32 * 3.0 * PAD;
            let text = widgets::one_line(ui, self.name(tab), theme::strong(BODY), colors.text, room);
            let area = line.with_min_x(left).with_max_x(left + text.size().x);
            let response = ui.interact(area.expand2(vec2(6.0, -6.0)), ui.id().with(("tab", index)), Sense::click());
            let is_lit = self.is_shown(tab) || response.hovered() || response.has_focus();
            let corner = area.left_center() - vec2(0.0, text.size().y / 2.0);
            ui.painter().galley_with_override_text_color(corner, text, if is_lit { colors.text } else { colors.muted });
            if self.is_shown(tab) {
                ui.painter().hline(area.x_range(), area.center().y + 12.0, (2.0, colors.accent));
            }
            let response = widgets::named(response, &format!("Show {}", self.name(tab)));
            chosen = chosen.or(response.on_hover_cursor(CursorIcon::PointingHand).clicked().then_some(tab));
            left = area.right() + 2.0 * GAP;
        }
        chosen
    }

    fn open_as_graph(self) {
        let cell = self.session.runner.outline.cell(&self.tile.cell);
        cell.into_iter().for_each(|cell| self.session.ask(Action::Reveal(cell.id.clone())));
    }

    fn menu(self, ui: &mut Ui) {
        if widgets::button(ui, icon::FLOW_ARROW, "Open as a graph").clicked() {
            self.open_as_graph();
        }
        let others = || {
            let mut tiles = self.session.document.board().to_vec();
            let own = tiles.remove(self.index);
            (tiles, own)
        };
        let last = self.session.document.board().len() - 1;
        let moves = [
            (icon::ARROW_LINE_UP, "Move to the top", 0),
            (icon::ARROW_LEFT, "Move earlier", self.index.saturating_sub(1)),
            (icon::ARROW_RIGHT, "Move later", last.min(self.index + 1)),
        ];
        ui.separator();
        for (sign, name, to) in moves {
            if ui.add_enabled_ui(to != self.index, |ui| widgets::button(ui, sign, name)).inner.clicked() {
                let (mut tiles, own) = others();
                tiles.insert(to, own);
                self.session.edit(Edit::Board(tiles));
            }
        }
        ui.separator();
        if widgets::button(ui, icon::PUSH_PIN_SLASH, "Remove from the board").clicked() {
            let (mut tiles, own) = others();
            tiles.splice(self.index..self.index, pinning::without(&own, |tab| self.is_shown(tab)));
            self.session.edit(Edit::Board(tiles));
        }
    }
}

/// A small button, cut from the right of `line`. It is faint until the pointer is on the card.
fn sign(ui: &Ui, line: &mut Rect, sign: &str, name: &str, card: Rect) -> Response {
    let colors = theme::colors(ui);
    line.max.x -= SIGN_WIDTH;
    let area =
        Rect::from_center_size(pos2(line.right() + SIGN_WIDTH / 2.0, line.center().y), vec2(SIGN_WIDTH, SIGN_WIDTH));
    let response = ui.interact(area, ui.id().with(sign), Sense::click());
    let is_hot = response.hovered() || response.has_focus();
    if is_hot {
        ui.painter().rect_filled(area, RADIUS - 1, colors.subtle);
    }
    if is_hot || ui.rect_contains_pointer(card) {
        let color = if is_hot { colors.text } else { colors.muted };
        ui.painter().text(area.center(), Align2::CENTER_CENTER, sign, FontId::proportional(15.0), color);
    }
    widgets::named(response, name)
}

/// It is cut from the right of `line`.
fn partial_badge(ui: &Ui, line: &mut Rect) {
    let color = theme::colors(ui).warning;
    let text = ui.painter().layout_no_wrap("Partial".into(), FontId::proportional(SMALL), color);
    let pill = Align2::RIGHT_CENTER.anchor_size(line.right_center(), text.size() + vec2(10.0, 3.0));
    ui.painter().rect_filled(pill, RADIUS, color.gamma_multiply(0.12));
    ui.painter().galley(pill.center() - text.size() / 2.0, text, color);
    let response = widgets::named(ui.interact(pill, ui.id().with("partial"), Sense::hover()), "Partial");
    response.on_hover_text("The logs are still being read, so these numbers will change.");
    line.max.x = pill.left() - theme::TIGHT;
}

/// A headline has no room for a footnote, so its notes are behind a sign.
fn title(ui: &Ui, name: &str, line: Rect, is_headline: bool, notes: &[Note]) {
    let colors = theme::colors(ui);
    let font = if is_headline { FontId::proportional(BODY) } else { theme::strong(BODY) };
    let color = if is_headline { colors.muted } else { colors.text };
    let has_sign = is_headline && !notes.is_empty();
    let text = widgets::one_line(ui, name, font, color, line.width() - if has_sign { 16.0 } else { 0.0 });
    let end = line.left_center() + vec2(text.size().x + theme::TIGHT, 0.0);
    ui.painter().galley(line.left_center() - vec2(0.0, text.size().y / 2.0), text, color);
    if has_sign {
        let area = ui.painter().text(end, Align2::LEFT_CENTER, icon::INFO, FontId::proportional(BODY), colors.outline);
        explain(ui, area.expand(theme::TIGHT), notes);
    }
}

fn footnote(ui: &Ui, notes: &[Note], area: Rect) {
    let color = theme::colors(ui).muted;
    let text = widgets::one_line(ui, &notes.join("  "), FontId::proportional(SMALL), color, area.width());
    ui.painter().galley(area.left_center() - vec2(0.0, text.size().y / 2.0), text, color);
    explain(ui, area, notes);
}

fn explain(ui: &Ui, area: Rect, notes: &[Note]) {
    let text = notes.join("\n");
    widgets::named(ui.interact(area, ui.id().with("notes"), Sense::hover()), &text).on_hover_text(text);
}
