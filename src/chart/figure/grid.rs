//! A heat map, whose headings stay in view as it scrolls.

use std::ops::Range;

use super::Tip;
use crate::chart::scene::{fitted, text_width};
use crate::chart::{Anchor, Area, HitArea, Mark, Point, Scene, Shape, Viewport};

const HEADER: f32 = 26.0;
const LEAST_CELL: Point = [24.0, 22.0];
const MOST_CELL: Point = [110.0, 34.0];
const PADDING: f32 = 8.0;

#[derive(Clone, Debug)]
pub struct Grid {
    /// The headings of the rows' labels and of their remarks.
    pub corner: [String; 2],
    pub columns: Vec<String>,
    pub rows: Vec<GridRow>,
    /// What the labels and the remarks need.
    side_width: [f32; 2],
    /// What the widest cell or heading needs.
    cell_width: f32,
}

#[derive(Clone, Debug, Default)]
pub struct GridRow {
    pub label: String,
    /// Stands between the label and the cells, as a cohort's size does.
    pub remark: String,
    /// Whether it sums up other rows.
    pub is_summary: bool,
    pub cells: Vec<Option<GridCell>>,
}

#[derive(Clone, Debug)]
pub struct GridCell {
    /// From 0 to 1.
    pub heat: f64,
    /// The number that `text` spells.
    pub value: f64,
    pub text: String,
    pub is_incomplete: bool,
    pub tip: Tip,
}

impl Grid {
    pub fn new(corner: [String; 2], columns: Vec<String>, rows: Vec<GridRow>) -> Self {
        let widest = |heading: &str, text: fn(&GridRow) -> &str| {
            let width = rows.iter().map(text).chain([heading]).map(text_width).fold(0.0, f32::max);
            if width > 0.0 { width.min(240.0) + 2.0 * PADDING } else { 0.0 }
        };
        let side_width = [widest(&corner[0], |row| &row.label), widest(&corner[1], |row| &row.remark)];
        let texts = rows.iter().flat_map(|row| &row.cells).flatten().map(|cell| &cell.text).chain(&columns);
        let cell_width =
            texts.map(|text| text_width(text) + PADDING / 2.0).fold(LEAST_CELL[0], f32::max).min(MOST_CELL[0]);
        Self { corner, columns, rows, side_width, cell_width }
    }

    pub(super) fn least_size(&self) -> Point {
        let cells = self.columns.len() as f32 * self.cell_width;
        [self.side_width.iter().sum::<f32>() + cells, HEADER + self.rows.len() as f32 * LEAST_CELL[1]]
    }

    pub(super) fn draw(&self, view: &Viewport) -> Scene {
        let palette = &view.palette;
        let visible = view.visible;
        let [labels, remarks] = self.side_width;
        let side = labels + remarks;
        let width = ((view.size[0] - side) / self.columns.len().max(1) as f32).min(MOST_CELL[0]);
        let height = ((view.size[1] - HEADER) / self.rows.len().max(1) as f32).min(MOST_CELL[1]);
        let in_view = |start: f32, end: f32, each: f32, count: usize| -> Range<usize> {
            (start / each) as usize..((end / each).ceil() as usize).min(count)
        };
        let columns = in_view(visible.left, visible.right - side, width, self.columns.len());
        let rows = in_view(visible.top, visible.bottom - HEADER, height, self.rows.len());
        let body = Area { left: visible.left + side, top: visible.top + HEADER, ..visible };
        let cell_area = |row: usize, column: usize| {
            Area::sized([side + column as f32 * width, HEADER + row as f32 * height], width, height)
        };

        let mut scene = Scene::default();
        let mut cells = Vec::new();
        let mut side_texts = Vec::new();
        for index in rows {
            let row = &self.rows[index];
            let middle = cell_area(index, 0).center()[1];
            let text = if row.is_summary { Shape::strong_text } else { Shape::text };
            let label = fitted(&row.label, labels - 2.0 * PADDING);
            side_texts.push(text([visible.left + 4.0, middle], label, Anchor::Start, palette.text));
            side_texts.push(text([body.left - PADDING, middle], row.remark.clone(), Anchor::End, palette.muted));
            for (column, cell) in columns.clone().filter_map(|column| Some((column, row.cells.get(column)?.as_ref()?)))
            {
                let area = cell_area(index, column).grown(-1.0);
                let heat = palette.heat(cell.heat);
                let fill = if cell.is_incomplete { heat.towards(palette.background, 0.7) } else { heat };
                cells.push(Shape::Rect { area, fill, radius: 3.0 });
                if cell.is_incomplete {
                    cells.push(Shape::dashed_outline(area, palette.muted.faded(0.7)));
                }
                let color = if cell.is_incomplete { palette.muted } else { fill.legible() };
                cells.push(text(area.center(), fitted(&cell.text, width), Anchor::Middle, color));
                scene.hit_areas.push(HitArea {
                    mark: Mark(index, column),
                    pointer_area: area.grown(1.0).within(body),
                    focus: area.within(body),
                });
            }
        }
        let heading_middle = visible.top + HEADER / 2.0;
        let heading = |column: usize| {
            let at = [cell_area(0, column).center()[0], heading_middle];
            Shape::text(at, fitted(&self.columns[column], width), Anchor::Middle, palette.muted)
        };
        scene.shapes = vec![
            Shape::Clipped { area: body, shapes: cells },
            Shape::Clipped { area: Area { left: visible.left, ..body }, shapes: side_texts },
            Shape::Clipped { area: Area { top: visible.top, ..body }, shapes: columns.map(heading).collect() },
            Shape::text(
                [visible.left + 4.0, heading_middle],
                fitted(&self.corner[0], labels),
                Anchor::Start,
                palette.muted,
            ),
            Shape::text([body.left - PADDING, heading_middle], &self.corner[1], Anchor::End, palette.muted),
        ];
        scene
    }

    pub(super) fn tip(&self, Mark(row, column): Mark) -> Tip {
        self.rows[row].cells[column].as_ref().map(|cell| cell.tip.clone()).unwrap_or_default()
    }
}
