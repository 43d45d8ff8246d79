//! Where the nodes, ports and wires are on screen in this frame.

use std::sync::Arc;

use egui::emath::TSTransform;
use egui::epaint::CubicBezierShape;
use egui::{Color32, FontId, Pos2, Rect, Stroke, Vec2, pos2, vec2};

use crate::app::node_layout::NODE;
use crate::app::outline::{Link, Outline, most_inputs};

pub struct CanvasScene {
    pub outline: Arc<Outline>,
    pub to_screen: TSTransform,
    pub nodes: Vec<Rect>,
}

impl CanvasScene {
    pub fn new(outline: Arc<Outline>, positions: &[Pos2], to_screen: TSTransform) -> Self {
        let nodes = positions.iter().map(|at| to_screen * Rect::from_min_size(*at, NODE)).collect();
        Self { outline, to_screen, nodes }
    }

    pub fn zoom(&self) -> f32 {
        self.to_screen.scaling
    }

    /// Sizes come in steps, so that zooming does not fill the font atlas.
    pub fn scaled(&self, font: FontId) -> FontId {
        FontId { size: (font.size * self.zoom() * 2.0).round() / 2.0, ..font }
    }

    /// Where a node goes if it is dropped with its middle here.
    pub fn corner_for(&self, pointer: Pos2) -> Pos2 {
        self.to_screen.inverse() * pointer - NODE / 2.0
    }

    /// Those that are wired, and one more for each that could be.
    pub fn input_count(&self, cell: usize) -> usize {
        let cell = &self.outline.graph.cells[cell];
        match most_inputs(cell) {
            usize::MAX => cell.from.len() + 1,
            most => most.max(cell.from.len()),
        }
    }

    pub fn input(&self, cell: usize, port: usize) -> Pos2 {
        pos2(self.nodes[cell].left(), self.port_height(cell, port, self.input_count(cell)))
    }

    pub fn output(&self, cell: usize, port: usize) -> Pos2 {
        let count = self.outline.graph.cells[cell].output_wires().len();
        pos2(self.nodes[cell].right(), self.port_height(cell, port, count))
    }

    fn port_height(&self, cell: usize, port: usize, count: usize) -> f32 {
        self.nodes[cell].top() + self.nodes[cell].height() * (port + 1) as f32 / (count + 1) as f32
    }

    pub fn curve(&self, from: Pos2, to: Pos2) -> CubicBezierShape {
        let margin = vec2(((to.x - from.x).abs() / 2.0).max(30.0 * self.zoom()), 0.0);
        let points = [from, from + margin, to - margin, to];
        CubicBezierShape::from_points_stroke(points, false, Color32::TRANSPARENT, Stroke::NONE)
    }

    pub fn wire(&self, link: &Link) -> CubicBezierShape {
        self.curve(self.output(link.source, link.output), self.input(link.target, link.input))
    }

    pub fn wire_name(&self, link: &Link) -> &str {
        &self.outline.graph.cells[link.target].from[link.input]
    }

    /// The nearest wire that passes by `pointer`.
    pub fn link_at(&self, pointer: Pos2, is_eligible: impl Fn(&Link) -> bool) -> Option<Link> {
        const SAMPLES: u8 = 48;
        let distance = |link: &Link| {
            let curve = self.wire(link);
            let points = (0..=SAMPLES).map(|step| curve.sample(f32::from(step) / f32::from(SAMPLES)));
            points.map(|point| point.distance(pointer)).fold(f32::INFINITY, f32::min)
        };
        let links = self.outline.links.iter().filter(|link| is_eligible(link)).map(|link| (distance(link), *link));
        links.filter(|near| near.0 < 20.0 * self.zoom()).min_by(|a, b| a.0.total_cmp(&b.0)).map(|nearest| nearest.1)
    }

    /// The cell under `pointer`, and the input that a wire dropped there takes: the one that it points at, or else a
    /// free one.
    pub fn input_at(&self, pointer: Pos2) -> Option<(usize, usize)> {
        let margin = 12.0 * self.zoom();
        let cell = self.nodes.iter().rposition(|node| node.expand2(Vec2::splat(margin)).contains(pointer))?;
        let distance = |port: &usize| self.input(cell, *port).distance(pointer);
        let nearest = (0..self.input_count(cell)).min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        let free = Some(self.outline.graph.cells[cell].from.len()).filter(|free| *free < self.input_count(cell));
        Some((cell, free.filter(|_| distance(&nearest) > margin).unwrap_or(nearest)))
    }
}
