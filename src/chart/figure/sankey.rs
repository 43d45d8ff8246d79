//! A Sankey diagram: columns of nodes, joined by ribbons as thick as what flows along them.

use super::Tip;
use crate::chart::scene::fitted;
use crate::chart::{Anchor, Area, HitArea, Mark, Point, Scene, SeriesColor, Shape, Viewport, spelling};

const NODE_WIDTH: f32 = 10.0;
/// Between nodes. It leaves the thinnest a line for its label.
const GAP: f32 = 15.0;
const LAST_LABELS: f32 = 170.0;
const MARGIN: f32 = 10.0;
const RIBBON_PIECES: usize = 24;
/// The first index of a mark says which list the second is in.
const NODES: usize = 0;
const FLOWS: usize = 1;

#[derive(Clone, Debug, Default)]
pub struct Sankey {
    /// Those of a column are in order from its top.
    pub nodes: Vec<SankeyNode>,
    /// In order of their sources, then of their targets.
    pub flows: Vec<SankeyLink>,
}

#[derive(Clone, Debug)]
pub struct SankeyNode {
    pub column: usize,
    pub name: String,
    pub series_color: SeriesColor,
    pub size: f64,
    pub tip: Tip,
}

#[derive(Clone, Debug)]
pub struct SankeyLink {
    pub source: usize,
    pub target: usize,
    pub size: f64,
    pub tip: Tip,
}

impl Sankey {
    /// How many nodes each column has, and their total size.
    fn columns(&self) -> Vec<(f32, f64)> {
        let mut columns = vec![(0.0, 0.0); self.nodes.iter().map(|node| node.column + 1).max().unwrap_or(0)];
        for node in &self.nodes {
            columns[node.column].0 += 1.0;
            columns[node.column].1 += node.size;
        }
        columns
    }

    pub(super) fn least_size(&self) -> Point {
        let columns = self.columns();
        let most_nodes = columns.iter().map(|(nodes, _)| *nodes).fold(0.0, f32::max);
        [columns.len() as f32 * LAST_LABELS, 120.0 + most_nodes * GAP]
    }

    pub(super) fn draw(&self, view: &Viewport) -> Scene {
        let mut scene = Scene::default();
        let palette = &view.palette;
        let columns = self.columns();
        let room = |nodes: f32| view.size[1] - 2.0 * MARGIN - (nodes - 1.0) * GAP;
        let per_unit = columns.iter().map(|(nodes, size)| room(*nodes) / *size as f32).fold(f32::MAX, f32::min);
        let stride = (view.size[0] - LAST_LABELS) / (columns.len().max(2) - 1) as f32;
        let mut tops = vec![MARGIN; columns.len()];
        let place = |node: &SankeyNode| {
            let corner = [4.0 + node.column as f32 * stride, tops[node.column]];
            let area = Area::sized(corner, NODE_WIDTH, (node.size as f32 * per_unit).max(1.0));
            tops[node.column] += node.size as f32 * per_unit + GAP;
            area
        };
        let areas: Vec<Area> = self.nodes.iter().map(place).collect();

        let mut leaving: Vec<f32> = areas.iter().map(|area| area.top).collect();
        let mut arriving = leaving.clone();
        for (index, flow) in self.flows.iter().enumerate() {
            let thickness = flow.size as f32 * per_unit;
            let from = [areas[flow.source].right, leaving[flow.source]];
            let to = [areas[flow.target].left, arriving[flow.target]];
            leaving[flow.source] += thickness;
            arriving[flow.target] += thickness;
            let upper = curve(from, to);
            let lower: Vec<Point> = upper.iter().map(|[x, y]| [*x, y + thickness.max(0.6)]).collect();
            for piece in upper.windows(2) {
                let [left, start] = piece[0];
                let [right, end] = piece[1];
                let pointer_area = Area::new(left, start.min(end) - 1.0, right, start.max(end) + thickness + 1.0);
                scene.hit_areas.push(HitArea {
                    mark: Mark(FLOWS, index),
                    pointer_area,
                    focus: Area::sized(pointer_area.center(), 0.0, 0.0),
                });
            }
            scene.shapes.push(Shape::Band {
                upper,
                lower,
                fill: palette.color(self.nodes[flow.target].series_color).faded(0.25),
            });
        }
        for (index, (node, area)) in self.nodes.iter().zip(areas).enumerate() {
            scene.shapes.push(Shape::Rect { area, fill: palette.color(node.series_color), radius: 2.0 });
            let room = if node.column + 1 == columns.len() { LAST_LABELS } else { stride } - 2.0 * NODE_WIDTH;
            let label = format!("{} · {}", fitted(&node.name, room - 56.0), spelling::number(node.size));
            scene.shapes.push(Shape::text([area.right + 5.0, area.center()[1]], label, Anchor::Start, palette.text));
            scene.hit_areas.push(HitArea { mark: Mark(NODES, index), pointer_area: area.grown(4.0), focus: area });
        }
        scene
    }

    pub(super) fn tip(&self, Mark(list, index): Mark) -> Tip {
        if list == NODES { self.nodes[index].tip.clone() } else { self.flows[index].tip.clone() }
    }
}

/// It leaves and arrives level.
fn curve(from: Point, to: Point) -> Vec<Point> {
    let along = (0..=RIBBON_PIECES).map(|piece| piece as f32 / RIBBON_PIECES as f32);
    along.map(|t| [from[0] + (to[0] - from[0]) * t, from[1] + (to[1] - from[1]) * t * t * (3.0 - 2.0 * t)]).collect()
}
