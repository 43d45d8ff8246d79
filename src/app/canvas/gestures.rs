//! What the pointer does on the canvas: selecting, moving, wiring and splicing.

use egui::{CursorIcon, DragAndDrop, Id, Painter, PointerButton, Popup, Pos2, Rect, Response, Sense, StrokeKind};
use egui::{Ui, Vec2, vec2};

use super::scene::CanvasScene;
use super::{Canvas, paint};
use crate::app::action::{Action, InsertionPoint};
use crate::app::node_layout;
use crate::app::outline::{Link, most_inputs};
use crate::app::session::{OpenNotebook, unwired, wired};
use crate::app::theme::{self, icon};
use crate::app::{cell_summary, menus, widgets};
use crate::graph::Cell;
use crate::notebook::Edit;

pub enum Gesture {
    /// Moving the selected nodes, by so much so far.
    Move(Vec2),
    /// Drawing a wire from an output. `detached` is the wire that it was until it was pulled off its input.
    Wire { source: usize, output: usize, detached: Option<Link> },
    /// Selecting with a box, from this corner.
    Marquee(Pos2),
}

impl Canvas {
    pub(super) fn dragged_positions(&self, session: &OpenNotebook) -> Vec<Pos2> {
        let (outline, mut positions) = self.placed.clone();
        if let Some(Gesture::Move(offset)) = self.gesture {
            session.selection.iter().filter_map(|id| outline.index(id)).for_each(|index| positions[index] += offset);
        }
        positions
    }

    pub(super) fn is_detaching(&self, link: &Link) -> bool {
        matches!(self.gesture, Some(Gesture::Wire { detached, .. }) if detached == Some(*link))
    }

    pub(super) fn background(&mut self, ui: &Ui, session: &mut OpenNotebook, scene: &CanvasScene, response: &Response) {
        let Some(pointer) = ui.ctx().pointer_interact_pos() else { return };
        let at = Some(scene.corner_for(pointer));
        if response.drag_started_by(PointerButton::Primary) && ui.input(|input| input.modifiers.shift) {
            self.gesture = ui.input(|input| input.pointer.press_origin()).map(Gesture::Marquee);
        }
        if response.double_clicked() || response.secondary_clicked() {
            session.ask(Action::ChooseOperator(InsertionPoint { at, ..InsertionPoint::default() }));
        } else if response.clicked() {
            session.selection.clear();
        }
        if let Some(cell) = response.dnd_release_payload::<Cell>() {
            let link = scene.link_at(pointer, |_| can_pass_rows(&cell));
            let insertion =
                link.map_or(InsertionPoint { at, ..InsertionPoint::default() }, |link| spot_on(scene, &link));
            session.ask(Action::Insert(vec![Cell::clone(&cell)], insertion));
        }
    }

    /// The wire that what is being dragged would be spliced into. A node must be one that nothing reads yet.
    pub(super) fn splice_target(
        &self,
        ui: &Ui,
        session: &OpenNotebook,
        scene: &CanvasScene,
        within: &Response,
    ) -> Option<Link> {
        let pointer = ui.ctx().pointer_interact_pos().filter(|pointer| within.rect.contains(*pointer))?;
        match DragAndDrop::payload::<Cell>(ui.ctx()) {
            Some(cell) => scene.link_at(pointer, |_| can_pass_rows(&cell)),
            None => self.splice(session, scene).map(|(_, link)| link),
        }
    }

    fn splice(&self, session: &OpenNotebook, scene: &CanvasScene) -> Option<(usize, Link)> {
        let (Some(Gesture::Move(_)), [id]) = (&self.gesture, session.selection.as_slice()) else { return None };
        let node = scene.outline.index(id).filter(|node| scene.outline.readers[*node].is_empty())?;
        let cell = &scene.outline.graph.cells[node];
        let is_eligible = |link: &Link| link.target != node && can_pass_rows(cell) && cell.from.len() <= 1;
        Some((node, scene.link_at(scene.nodes[node].center(), is_eligible)?))
    }

    pub(super) fn node(
        &mut self,
        ui: &Ui,
        painter: &Painter,
        session: &mut OpenNotebook,
        scene: &CanvasScene,
        index: usize,
    ) {
        let cell = &scene.outline.graph.cells[index];
        let rect = scene.nodes[index];
        if !ui.is_rect_visible(rect.expand(theme::GAP)) {
            return;
        }
        let id = Id::new(("node", index));
        let response = widgets::named(ui.interact(rect, id, Sense::click_and_drag()), &format!("Cell {}", cell.id));
        let is_grabbed = response.drag_started_by(PointerButton::Primary);
        if response.clicked() || (is_grabbed || response.secondary_clicked()) && !session.is_selected(&cell.id) {
            session.select(ui, &cell.id);
        }
        if is_grabbed {
            self.gesture = Some(Gesture::Move(Vec2::ZERO));
        }
        if let Some(dropped) = response.dnd_release_payload::<Cell>() {
            let insertion = InsertionPoint { from: session.shown_wire(cell), ..InsertionPoint::default() };
            session.ask(Action::Insert(vec![Cell::clone(&dropped)], insertion));
        }
        response.context_menu(|ui| menus::cell_menu(ui, session));
        paint::node(ui, painter, scene, session, index, response.hovered() || response.has_focus());
        response.on_hover_ui(|ui| match session.runner.own_error(&cell.id) {
            Some(error) => _ = ui.colored_label(theme::colors(ui).error, &error.message),
            None => _ = ui.label(format!("{}: {}", cell_summary::title(cell), cell_summary::summary(cell))),
        });
        self.ports(ui, painter, session, scene, index);
    }

    fn ports(&mut self, ui: &Ui, painter: &Painter, session: &OpenNotebook, scene: &CanvasScene, index: usize) {
        let cell = &scene.outline.graph.cells[index];
        let zoom = scene.zoom();
        let links = &scene.outline.links;
        let port = |at: Pos2, name: String, is_wired: bool| {
            let hit_area = Rect::from_center_size(at, Vec2::splat(16.0 * zoom));
            let response = ui.interact(hit_area, Id::new(("port", index, &name)), Sense::CLICK | Sense::DRAG);
            paint::port(ui, painter, at, zoom, is_wired, response.hovered());
            widgets::named(response, &name).on_hover_cursor(CursorIcon::Crosshair)
        };
        for input in 0..scene.input_count(index) {
            let name = format!("Input {} of {}", input + 1, cell.id);
            if port(scene.input(index, input), name, input < cell.from.len()).drag_started() {
                let detached = links.iter().find(|link| (link.target, link.input) == (index, input)).copied();
                self.gesture =
                    detached.map(|link| Gesture::Wire { source: link.source, output: link.output, detached });
            }
        }
        for (output, wire) in cell.output_wires().into_iter().enumerate() {
            let is_wired = links.iter().any(|link| (link.source, link.output) == (index, output));
            let response = port(scene.output(index, output), format!("Output of {wire}"), is_wired);
            if response.drag_started() {
                self.gesture = Some(Gesture::Wire { source: index, output, detached: None });
            }
            if response.on_hover_text(format!("{wire}: drag to wire it, or click to add a cell")).clicked() {
                session.ask(Action::ChooseOperator(InsertionPoint { from: Some(wire), ..InsertionPoint::default() }));
            }
        }
    }

    /// Draws the gesture, and turns it into edits when the button is released.
    pub(super) fn follow_gesture(
        &mut self,
        ui: &Ui,
        painter: &Painter,
        session: &mut OpenNotebook,
        scene: &CanvasScene,
    ) {
        let colors = theme::colors(ui);
        let is_over = !ui.input(|input| input.pointer.any_down());
        let pointer = ui.ctx().pointer_interact_pos().filter(|_| !ui.input(|it| it.key_pressed(egui::Key::Escape)));
        match (&mut self.gesture, pointer) {
            (None, _) | (_, None) => {}
            (Some(Gesture::Move(_)), _) if is_over => session.ask(Action::Edit(self.dropped_nodes(session, scene))),
            (Some(Gesture::Move(offset)), _) => {
                *offset = ui.input(|input| input.pointer.total_drag_delta()).unwrap_or_default() / scene.zoom();
            }
            (Some(Gesture::Marquee(corner)), Some(pointer)) => {
                let area = Rect::from_two_pos(*corner, pointer);
                painter.rect(area, 2, colors.accent.gamma_multiply(0.1), (1.0, colors.accent), StrokeKind::Inside);
                let inside = scene.outline.graph.cells.iter().zip(&scene.nodes).filter(|it| area.intersects(*it.1));
                session.selection = inside.map(|(cell, _)| cell.id.clone()).collect();
            }
            (Some(Gesture::Wire { source, output, detached }), Some(pointer)) => {
                let wire =
                    scene.outline.graph.cells[*source].output_wires().into_iter().nth(*output).unwrap_or_default();
                let port =
                    scene.input_at(pointer).filter(|(cell, input)| session.connect(&wire, *cell, *input).is_some());
                let end = port.map_or(pointer, |(cell, input)| scene.input(cell, input));
                let mut curve = scene.curve(scene.output(*source, *output), end);
                curve.stroke = (2.0, colors.accent).into();
                painter.add(curve);
                paint::port(ui, painter, end, scene.zoom(), true, true);
                if is_over && painter.clip_rect().contains(pointer) {
                    drop_wire(session, scene, wire, *detached, pointer);
                }
            }
        }
        if is_over || pointer.is_none() {
            self.gesture = None;
        }
    }

    fn dropped_nodes(&self, session: &OpenNotebook, scene: &CanvasScene) -> Vec<Edit> {
        let cells = &scene.outline.graph.cells;
        let place = Edit::Place(node_layout::as_stored(&scene.outline, &self.dragged_positions(session)));
        let Some((node, link)) = self.splice(session, scene) else { return vec![place] };
        let cell = &cells[node];
        let to = link.source + usize::from(link.source < node);
        let mut edits = vec![
            wired(cell, 0, scene.wire_name(&link)),
            wired(&cells[link.target], link.input, &cell.output_wires()[0]),
            Edit::Reorder { cell: cell.id.clone(), to },
        ];
        // A layout that was automatic stays so, and makes room for the node.
        edits.extend((!session.document.layout().is_empty()).then_some(place));
        edits
    }
}

fn drop_wire(session: &OpenNotebook, scene: &CanvasScene, wire: String, detached: Option<Link>, pointer: Pos2) {
    let detach = |link: Link| unwired(&scene.outline.graph.cells[link.target], link.input);
    match (scene.input_at(pointer), detached) {
        (Some((cell, _)), Some(link)) if cell == link.target => {}
        (Some((cell, input)), _) => {
            let edits = |connect| detached.map(detach).into_iter().chain([connect]).collect();
            session.connect(&wire, cell, input).into_iter().for_each(|edit| session.ask(Action::Edit(edits(edit))));
        }
        (None, Some(link)) => session.edit(detach(link)),
        (None, None) if scene.nodes.iter().any(|node| node.contains(pointer)) => {}
        (None, None) => {
            let at = Some(scene.corner_for(pointer) + vec2(node_layout::NODE.x / 2.0, 0.0));
            session.ask(Action::ChooseOperator(InsertionPoint { from: Some(wire), into: None, at }));
        }
    }
}

/// The menu in the middle of a wire. Says whether it is under the pointer or has the focus.
pub fn wire_menu(ui: &Ui, session: &OpenNotebook, scene: &CanvasScene, link: &Link, at: Pos2) -> bool {
    let wire = scene.wire_name(link);
    let reader = &scene.outline.graph.cells[link.target];
    let area = Rect::from_center_size(at, vec2(40.0, 20.0) * scene.zoom());
    let response = ui.interact(area, Id::new(("wire", link.target, link.input)), Sense::click());
    let response = widgets::named(response, &format!("Wire from {wire} to {}", reader.id));
    Popup::menu(&response).show(|ui| {
        if let Some(rows) = session.runner.row_count(wire) {
            ui.weak(widgets::rows(rows));
        }
        if widgets::button(ui, icon::PLUS, "Insert a cell here…").clicked() {
            session.ask(Action::ChooseOperator(spot_on(scene, link)));
        }
        if widgets::button(ui, icon::LINK_BREAK, "Disconnect").clicked() {
            session.edit(unwired(reader, link.input));
        }
    });
    response.hovered() || response.has_focus()
}

fn spot_on(scene: &CanvasScene, link: &Link) -> InsertionPoint {
    let into = Some((scene.outline.graph.cells[link.target].id.clone(), link.input));
    InsertionPoint { from: Some(scene.wire_name(link).into()), into, at: None }
}

fn can_pass_rows(cell: &Cell) -> bool {
    most_inputs(cell) > 0 && !cell.output_wires().is_empty()
}
