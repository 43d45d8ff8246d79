//! Moving and resizing a card with the pointer. The others make way at once, and letting go is one edit.

use egui::{CursorIcon, Id, Key, Pos2, Rect, Response, Sense, Ui, Vec2, style::ScrollAnimation, vec2};

use super::grid::{Grid, Size};
use crate::app::{theme, widgets};
use crate::notebook::Tile;

/// How near the top or bottom of the view a drag scrolls it.
const SCROLLING_EDGE: f32 = 36.0;
const CORNER_SIZE: f32 = 16.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Grip {
    Heading,
    Corner,
}

#[derive(Clone, Copy)]
pub struct Gesture {
    /// The card, by its place in the document.
    pub card: usize,
    pub grip: Grip,
    /// From the card's top left corner, or for `Grip::Corner` its bottom right one, to the pointer.
    offset: Vec2,
}

/// The cards as they are drawn in this frame.
pub struct Arrangement {
    /// Each card's place in the document, and its size.
    cards: Vec<(usize, Size)>,
}

impl Arrangement {
    pub fn of(tiles: &[Tile]) -> Self {
        Self { cards: tiles.iter().map(|tile| [tile.width, tile.height]).enumerate().collect() }
    }

    fn sizes(&self) -> Vec<Size> {
        self.cards.iter().map(|(_, size)| *size).collect()
    }

    /// Each card's place in the document, and on the page.
    pub fn rects(&self, grid: Grid) -> Vec<(usize, Rect)> {
        self.cards.iter().map(|(card, _)| *card).zip(grid.rects(&self.sizes())).collect()
    }

    pub fn applied_to(&self, tiles: &[Tile]) -> Vec<Tile> {
        self.cards.iter().map(|&(card, [width, height])| Tile { width, height, ..tiles[card].clone() }).collect()
    }

    /// As they would be if the gesture ended with the pointer at this point of the page.
    pub fn after(mut self, gesture: Gesture, grid: Grid, pointer: Pos2) -> Self {
        let held = pointer - gesture.offset;
        match gesture.grip {
            Grip::Heading => {
                let index = grid.index_for(&self.sizes(), gesture.card, held);
                let card = self.cards.remove(gesture.card);
                self.cards.insert(index, card);
            }
            Grip::Corner => {
                let corner = grid.rects(&self.sizes())[gesture.card].min;
                self.cards[gesture.card].1 = grid.size_for(held - corner);
            }
        }
        self
    }
}

impl Gesture {
    /// The gesture that `grip` begins in this frame, if any.
    pub fn begun(ui: &Ui, response: &Response, card: usize, grip: Grip, rect: Rect) -> Option<Self> {
        let pressed = ui.input(|input| input.pointer.press_origin());
        let pressed = pressed.filter(|_| response.drag_started_by(egui::PointerButton::Primary))?;
        Some(Self { card, grip, offset: pressed - if grip == Grip::Heading { rect.min } else { rect.max } })
    }

    /// The pointer, unless the gesture was given up.
    pub fn pointer(ui: &Ui) -> Option<Pos2> {
        ui.ctx().pointer_interact_pos().filter(|_| !ui.input(|input| input.key_pressed(Key::Escape)))
    }

    /// Marks where the card will go, and scrolls if the pointer is at an edge.
    pub fn show(self, ui: &Ui, rect: Rect, pointer: Pos2) {
        let accent = theme::colors(ui).accent;
        let radius = theme::RADIUS + 2;
        ui.painter().rect_stroke(rect, radius, (2.0, accent), egui::StrokeKind::Middle);
        if self.grip == Grip::Heading {
            let held = Rect::from_min_size(pointer - self.offset, rect.size());
            ui.painter().rect(held, radius, accent.gamma_multiply(0.1), (1.0, accent), egui::StrokeKind::Inside);
        }
        ui.ctx().set_cursor_icon(if self.grip == Grip::Heading {
            CursorIcon::Grabbing
        } else {
            CursorIcon::ResizeNwSe
        });
        let calm = ui.clip_rect().y_range().shrink(SCROLLING_EDGE);
        let beyond = (calm.clamp(pointer.y) - pointer.y).clamp(-SCROLLING_EDGE, SCROLLING_EDGE);
        if beyond != 0.0 {
            ui.scroll_with_delta_animation(vec2(0.0, beyond / 2.0), ScrollAnimation::none());
            ui.ctx().request_repaint();
        }
    }
}

/// The grip that resizes a card. It shows while the pointer is on the card.
pub fn corner(ui: &Ui, id: Id, card: Rect, name: &str) -> Response {
    let area = Rect::from_min_max(card.max - Vec2::splat(CORNER_SIZE), card.max);
    let response = ui.interact(area, id, Sense::DRAG).on_hover_cursor(CursorIcon::ResizeNwSe);
    if ui.rect_contains_pointer(card) {
        let colors = theme::colors(ui);
        let color = if response.hovered() { colors.accent } else { colors.outline };
        let tip = card.max - Vec2::splat(4.0);
        for length in [4.0, 8.0] {
            ui.painter().line_segment([tip - vec2(length, 0.0), tip - vec2(0.0, length)], (1.2, color));
        }
    }
    widgets::named(response, &format!("Resize {name}"))
}
