//! Where cards go: twelve columns, filled in order as a CSS grid is, so that the window and the exported page agree.

use egui::{Pos2, Rect, Vec2, pos2, vec2};

use crate::app::theme::PAD;
use crate::notebook::BOARD_COLUMNS;

const COLUMNS: usize = BOARD_COLUMNS as usize;
/// From the top of one row to the top of the next.
const ROW_PITCH: f32 = 44.0;
const LEAST_SIZE: Size = [2, 2];
const MOST_ROWS: u8 = 24;

/// A card's columns and rows.
pub type Size = [u8; 2];

/// The grid on a page of some width. Positions count from the page's top left corner.
#[derive(Clone, Copy)]
pub struct Grid {
    pitch: Vec2,
}

impl Grid {
    pub fn new(width: f32) -> Self {
        Self { pitch: vec2((width + PAD) / COLUMNS as f32, ROW_PITCH) }
    }

    pub fn rects(self, sizes: &[Size]) -> Vec<Rect> {
        let corner = |column: usize, row: usize| pos2(column as f32 * self.pitch.x, row as f32 * self.pitch.y).round();
        let rect = |[column, row, width, height]: [usize; 4]| {
            Rect::from_min_max(corner(column, row), corner(column + width, row + height) - Vec2::splat(PAD))
        };
        pack(sizes).into_iter().map(rect).collect()
    }

    /// The size nearest to so many points.
    pub fn size_for(self, points: Vec2) -> Size {
        let cells = ((points + Vec2::splat(PAD)) / self.pitch).round();
        [(cells.x as u8).clamp(LEAST_SIZE[0], COLUMNS as u8), (cells.y as u8).clamp(LEAST_SIZE[1], MOST_ROWS)]
    }

    /// The place in the order that brings a card's top left corner nearest to `corner`. Its own place wins a tie.
    pub fn index_for(self, sizes: &[Size], moved: usize, corner: Pos2) -> usize {
        let distance = |index: usize| {
            let mut sizes = sizes.to_vec();
            let size = sizes.remove(moved);
            sizes.insert(index, size);
            self.rects(&sizes[..=index])[index].min.distance(corner)
        };
        let places = std::iter::once(moved).chain(0..sizes.len()).map(|index| (distance(index), index));
        places.min_by(|one, other| one.0.total_cmp(&other.0)).map_or(moved, |(_, index)| index)
    }
}

/// Each card's column, row, width and height. A card takes the first free place after the one before it.
fn pack(sizes: &[Size]) -> Vec<[usize; 4]> {
    let mut first_free_rows = [0; COLUMNS];
    let mut column = 0;
    let mut row = 0;
    let place = |&[width, height]: &Size| {
        let width = usize::from(width).clamp(1, COLUMNS);
        let height = usize::from(height).max(1);
        while first_free_rows.get(column..column + width).is_none_or(|rows| rows.iter().any(|free| *free > row)) {
            column = (column + 1) % COLUMNS;
            row += usize::from(column == 0);
        }
        first_free_rows[column..column + width].fill(row + height);
        [column, row, width, height]
    };
    sizes.iter().map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cards_flow_around_a_tall_one_and_never_go_back() {
        let places = pack(&[[8, 6], [4, 3], [4, 2], [6, 2], [8, 1], [2, 1]]);
        let corners = Vec::from_iter(places.iter().map(|place| [place[0], place[1]]));
        assert_eq!(corners, [[0, 0], [8, 0], [8, 3], [0, 6], [0, 8], [8, 8]]);
    }

    #[test]
    fn no_two_cards_overlap_or_leave_the_page() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..100 {
            let sizes = Vec::from_iter((0..15).map(|_| [random.u8(0..15), random.u8(0..9)]));
            let rects = Grid::new(1000.0).rects(&sizes);
            for (index, rect) in rects.iter().enumerate() {
                assert!(rect.left() >= 0.0 && rect.right() <= 1000.0, "{sizes:?}");
                assert!(rects[..index].iter().all(|other| !other.intersects(*rect)), "{sizes:?}");
            }
        }
    }
}
