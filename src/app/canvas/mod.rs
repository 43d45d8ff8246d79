//! The graph as nodes and wires: its camera, and what is drawn in which order.

mod gestures;
mod paint;
mod scene;
pub mod stages;

use std::sync::Arc;

use egui::emath::TSTransform;
use egui::{Align, Id, Layout, Painter, Pos2, Rangef, Rect, Response, Sense, Ui, UiBuilder, Vec2};
use gestures::Gesture;
use scene::CanvasScene;

use super::action::Action;
use super::command::Command;
use super::node_layout::{self, NODE};
use super::outline::Outline;
use super::session::OpenNotebook;
use super::theme::{self, GAP, icon};
use super::widgets;

const ZOOM: Rangef = Rangef { min: 0.15, max: 2.0 };
/// Fitting goes no smaller than this unless it is asked for, so that the nodes can be read.
const LEGIBLE_ZOOM: f32 = 0.9;
const EDGE: f32 = 32.0;

#[derive(Default)]
pub struct Canvas {
    /// From the graph's points to the canvas's own. Until the user moves it, it keeps the graph in view.
    camera: Option<TSTransform>,
    wants_fit: bool,
    /// The nodes' positions, and the outline that they are for.
    placed: (Arc<Outline>, Vec<Pos2>),
    gesture: Option<Gesture>,
}

impl Canvas {
    pub fn fit(&mut self) {
        self.wants_fit = true;
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut OpenNotebook) {
        let area = ui.available_rect_before_wrap();
        let outline = session.outline();
        if !Arc::ptr_eq(&self.placed.0, &outline) {
            self.placed = (outline.clone(), node_layout::positions(&outline, session.document.layout()));
            self.gesture = None;
        }
        ui.set_clip_rect(area);
        let background = widgets::named(ui.interact(area, Id::new("canvas"), Sense::click_and_drag()), "Graph");
        let camera = self.update_camera(ui, session, &background);
        let to_screen = TSTransform::from_translation(area.min.to_vec2()) * camera;
        let scene = CanvasScene::new(outline, &self.dragged_positions(session), to_screen);
        let painter = ui.painter_at(area);
        stages::paint(ui, &painter, &scene, &session.runner.graph_check.stages);
        self.background(ui, session, &scene, &background);
        self.wires(ui, &painter, session, &scene, &background);
        for index in 0..scene.nodes.len() {
            self.node(ui, &painter, session, &scene, index);
        }
        self.follow_gesture(ui, &painter, session, &scene);
        if scene.nodes.is_empty() {
            widgets::empty_state(ui, icon::FLOW_ARROW, "Drop a log here, or pick an operator on the left.");
        }
        if let Some(factor) = controls(ui, session, area) {
            self.camera = Some(zoomed(camera, area.size().to_pos2() / 2.0, factor));
        }
    }

    /// The camera for this frame, after scrolling, zooming and revealing.
    fn update_camera(&mut self, ui: &Ui, session: &mut OpenNotebook, background: &Response) -> TSTransform {
        let view = Rect::from_min_size(Pos2::ZERO, background.rect.size());
        let positions = &self.placed.1;
        let node = |id: &String| Some(Rect::from_min_size(positions[self.placed.0.index(id)?], NODE));
        if std::mem::take(&mut self.wants_fit) {
            self.camera = Some(fitted(positions, view, ZOOM.min)).filter(|fit| fit.scaling < LEGIBLE_ZOOM);
        }
        let revealed = session.to_reveal.take().as_ref().and_then(node);
        let mut camera = self.camera.unwrap_or_else(|| fitted(positions, view, LEGIBLE_ZOOM));
        let kept_in_view =
            revealed.or_else(|| session.selection.last().filter(|_| self.camera.is_none()).and_then(node));
        if let Some(node) = kept_in_view.map(|node| (camera * node).expand(EDGE * camera.scaling)) {
            camera.translation += (view.max - node.max).min(Vec2::ZERO) + (view.min - node.min).max(Vec2::ZERO);
        }
        let resting = camera;
        if let Some(pointer) = ui.ctx().pointer_hover_pos().filter(|_| background.contains_pointer()) {
            let (scroll, factor) = ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta()));
            camera.translation += scroll;
            if factor != 1.0 {
                camera = zoomed(camera, pointer - background.rect.min.to_vec2(), factor);
            }
        }
        if self.gesture.is_none() {
            camera.translation += background.drag_delta();
        }
        // A graph too large for the view must not shift under the pointer when the selection changes.
        let is_held = self.gesture.is_some() || camera.scaling <= LEGIBLE_ZOOM && background.contains_pointer();
        if camera != resting || is_held || self.camera.is_some() {
            self.camera = Some(camera);
        }
        camera
    }

    fn wires(
        &mut self,
        ui: &Ui,
        painter: &Painter,
        session: &OpenNotebook,
        scene: &CanvasScene,
        background: &Response,
    ) {
        let target = self.splice_target(ui, session, scene, background);
        let mut labels = Vec::new();
        for link in &scene.outline.links {
            let curve = scene.wire(link);
            if self.is_detaching(link) || !ui.is_rect_visible(curve.logical_bounding_rect().expand(GAP)) {
                continue;
            }
            let rows = session.runner.row_count(scene.wire_name(link));
            let middle = curve.sample(0.5);
            paint::wire(ui, painter, scene, link, rows, target == Some(*link));
            labels.push((middle, rows, gestures::wire_menu(ui, session, scene, link, middle)));
        }
        for (middle, rows, is_hovered) in labels {
            paint::wire_label(ui, painter, scene, middle, rows, is_hovered);
        }
    }
}

fn fitted(positions: &[Pos2], view: Rect, least_zoom: f32) -> TSTransform {
    let nodes = positions.iter().map(|at| Rect::from_min_size(*at, NODE));
    let Some(bounds) = nodes.reduce(Rect::union) else { return TSTransform::IDENTITY };
    let room = view.shrink(EDGE);
    let zoom = (room.size() / bounds.size()).min_elem().clamp(least_zoom, 1.0);
    let margin = ((room.size() - bounds.size() * zoom) / 2.0).max(Vec2::ZERO);
    TSTransform::new((room.min + margin - bounds.min * zoom).round(), zoom)
}

fn zoomed(camera: TSTransform, around: Pos2, factor: f32) -> TSTransform {
    let zoom = ZOOM.clamp(camera.scaling * factor);
    TSTransform::new(around - (camera.inverse() * around) * zoom, zoom)
}

/// The buttons in the corner. Gives a factor to zoom by.
fn controls(ui: &mut Ui, session: &OpenNotebook, area: Rect) -> Option<f32> {
    let corner = area.shrink(GAP).with_max_y(area.top() + 40.0);
    let mut ui = ui.new_child(UiBuilder::new().max_rect(corner).layout(Layout::right_to_left(Align::Min)));
    let frame = widgets::card(&ui).inner_margin(2).corner_radius(theme::RADIUS);
    let buttons = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        for entry in [Command::Tidy, Command::Fit].map(Command::entry) {
            if widgets::icon_button(ui, entry.icon, entry.name).clicked() {
                session.ask(Action::Command(entry.command));
            }
        }
        let closer = widgets::icon_button(ui, icon::PLUS, "Zoom the canvas in").clicked().then_some(1.25);
        widgets::icon_button(ui, icon::MINUS, "Zoom the canvas out").clicked().then_some(0.8).or(closer)
    };
    frame.show(&mut ui, buttons).inner
}
