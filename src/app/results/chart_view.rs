//! A chart on the screen: hovering, clicking, the legend, zooming and selecting.

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{CursorIcon, Label, PointerButton, PopupAnchor, Response, RichText, ScrollArea, Sense, StrokeKind};
use egui::{RectAlign, Tooltip, Ui, UiBuilder, Vec2, vec2};
use egui_plot::{Plot, PlotBounds, Span};

use super::paint::{self, ChartCorner};
use super::plot_items;
use super::selection::{ChartEvent, ShownChart, TimeSelection, time_plot};
use crate::app::theme::{self, SMALL};
use crate::app::widgets;
use crate::chart::{Area, Axes, Chart, Extent, HitArea, OVERHANG, Plotted, Scene, Tip, Viewport, text_width};

/// A chart with more marks than this does not offer each to the keyboard and to screen readers. Its table does.
const MOST_NAMED_MARKS: usize = 400;

/// Where else a tooltip may go, without covering what it is about.
const BESIDE: [RectAlign; 3] = [RectAlign::RIGHT_END, RectAlign::LEFT_START, RectAlign::LEFT_END];

#[derive(Default)]
pub struct ChartView {
    hidden: BTreeSet<String>,
    zoom: Option<[Extent; 2]>,
    /// Where along x a drag that selects began.
    drag_start: Option<f64>,
    selection: Option<TimeSelection>,
    drawn: Option<(Arc<Chart>, Viewport, Arc<Scene>)>,
}

impl ChartView {
    pub fn viewport(&self) -> Option<&Viewport> {
        self.drawn.as_ref().map(|(_, view, _)| view)
    }

    pub fn is_zoomed(&self) -> bool {
        self.zoom.is_some()
    }

    pub fn reset_zoom(&mut self) {
        self.zoom = None;
    }

    fn zoom_to(&mut self, x: Extent) {
        self.zoom = self.drawn.as_ref().and_then(|(.., scene)| scene.zoomable_axes()).map(|axes| [x, axes.extents[1]]);
    }

    /// Zooming is done here, so the caller has nothing to do for it.
    pub fn show(&mut self, ui: &mut Ui, shown: ShownChart) -> Option<ChartEvent> {
        let chart = shown.chart;
        if self.drawn.as_ref().is_some_and(|(drawn, ..)| (drawn.name, &drawn.title) != (chart.name, &chart.title)) {
            *self = Self::default();
        }
        let notes = RichText::new(chart.notes.join("  ")).size(SMALL).weak();
        let notes = egui::WidgetText::from(notes).into_galley(
            ui,
            Some(egui::TextWrapMode::Wrap),
            ui.available_width(),
            egui::TextStyle::Small,
        );
        let below = if chart.notes.is_empty() { 0.0 } else { notes.size().y + ui.spacing().item_spacing.y };
        let room = (ui.available_size() - vec2(0.0, below)).max(Vec2::splat(60.0)).floor();
        let scrolled = ScrollArea::both().id_salt(chart.name).auto_shrink(false).max_height(room.y);
        let scrolled = scrolled.show_viewport(ui, |ui, visible| {
            let size = chart.figure.size(room.into());
            let visible = Area::new(visible.left(), visible.top(), visible.right(), visible.bottom());
            let view =
                Viewport { size, visible, palette: paint::palette(ui), hidden: self.hidden.clone(), zoom: self.zoom };
            self.figure(ui, shown, view)
        });
        if !chart.notes.is_empty() {
            ui.label(notes);
        }
        match scrolled.inner {
            Some(ChartEvent::Zoom(extent)) => self.zoom_to(extent),
            Some(ChartEvent::SetRange(_)) => self.reset_zoom(),
            _ => {}
        }
        scrolled.inner
    }

    fn scene(&mut self, chart: &Arc<Chart>, view: &Viewport) -> Arc<Scene> {
        let known = self.drawn.take().filter(|(drawn, seen, _)| Arc::ptr_eq(drawn, chart) && seen == view);
        let drawn = known.unwrap_or_else(|| (chart.clone(), view.clone(), Arc::new(chart.figure.draw(view))));
        self.drawn.insert(drawn).2.clone()
    }

    fn figure(&mut self, ui: &mut Ui, shown: ShownChart, view: Viewport) -> Option<ChartEvent> {
        let ShownChart { chart, input, .. } = shown;
        let over_time = time_plot(&chart.figure);
        let scene = self.scene(chart, &view);
        let (rect, whole) = ui.allocate_exact_size(view.size.into(), Sense::click());
        let origin = ChartCorner(rect.min);
        origin.paint(ui.painter(), &scene.shapes);
        let (response, dragged) = match &scene.plotted {
            Some(plotted) => self.plot(ui, origin, plotted, input.is_compact),
            None => (whole, None),
        };
        self.legend(ui, origin, &scene);

        let tip_of = |hit_area: &HitArea| {
            let tip = chart.figure.tip(hit_area.mark, &view);
            Tip { target: tip.target.filter(|_| input.is_final()), ..tip }
        };
        let mut pressed = None;
        for hit_area in scene.hit_areas.iter().filter(|_| scene.hit_areas.len() <= MOST_NAMED_MARKS) {
            let area = if hit_area.focus.height() > 0.0 { hit_area.focus } else { hit_area.focus.grown(3.0) };
            let mark =
                ui.interact(origin.rect(area), response.id.with(hit_area.mark), Sense::focusable_noninteractive());
            mark.widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Button, true, tip_of(hit_area).to_text()));
            if mark.has_focus() {
                highlight(ui, origin, hit_area, &view, &scene);
                pressed = ui.input(|keys| keys.key_pressed(egui::Key::Enter)).then_some(hit_area);
            }
        }
        let pointer = ui.ctx().pointer_hover_pos().filter(|_| response.contains_pointer() && !response.dragged());
        let pointer = pointer.filter(|_| self.selection.is_none());
        if let Some(hit_area) = pointer.and_then(|pointer| scene.hit_area_at(origin.point(pointer))) {
            let tip = tip_of(hit_area);
            highlight(ui, origin, hit_area, &view, &scene);
            let mut tooltip = Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), response.id, PopupAnchor::Pointer);
            tooltip.popup = tooltip.popup.align(RectAlign::RIGHT_START).align_alternatives(&BESIDE);
            let hint = match over_time {
                Some(_) => Some("Click for more, or drag over a range"),
                None if shown.condition(&tip).is_some() => {
                    Some("Click to filter, or right-click to see what is behind it")
                }
                None => tip.target.as_ref().map(|target| match target.rows_where {
                    Some(_) => "Click to list these rows",
                    None => "Click to list these users",
                }),
            };
            tooltip.gap(18.0).show(|ui| show_tip(ui, &tip, hint, &view));
            if hint.is_some() {
                ui.ctx().set_cursor_icon(CursorIcon::PointingHand);
            }
            pressed = pressed.or((response.clicked() || response.secondary_clicked()).then_some(hit_area));
        }
        let Some(plot) = over_time else {
            let counted = pressed.map(tip_of).filter(|tip| tip.target.is_some());
            let condition =
                counted.as_ref().filter(|_| !response.secondary_clicked()).and_then(|it| shown.condition(it));
            let clicked = condition.map(ChartEvent::Filter).or(counted.map(ChartEvent::ListUsers));
            return dragged.map(ChartEvent::Zoom).or(clicked);
        };
        if let (Some(selection), Some(axes)) = (&self.selection, scene.zoomable_axes()) {
            shade(ui, origin, axes, selection.places);
        }
        let event = TimeSelection::show_menu(&mut self.selection, ui, response.id.with("selection"), shown);
        if let Some(hit_area) = pressed {
            let beside = origin.rect(hit_area.focus).right_top();
            self.selection = Some(TimeSelection::of_point(plot, hit_area.mark, tip_of(hit_area), beside));
            ui.ctx().request_repaint();
        } else if let Some((extent, pointer)) = dragged.zip(response.interact_pointer_pos()) {
            self.selection = TimeSelection::of_drag(plot, extent, pointer);
            ui.ctx().request_repaint();
            let is_direct = shown.tile_conditions.is_some() && !ui.input(|keys| keys.modifiers.shift);
            if let Some(range) = self.selection.as_ref().filter(|_| is_direct).and_then(|it| it.range(shown)) {
                self.selection = None;
                return Some(ChartEvent::SetRange(range));
            }
        }
        event
    }

    /// Draws the items, and zooms and pans them. A drag selects a range, unless there is something to pan to and Shift
    /// is up. Gives that range once it is let go.
    fn plot(
        &mut self,
        ui: &mut Ui,
        origin: ChartCorner,
        plotted: &Plotted,
        is_compact: bool,
    ) -> (Response, Option<Extent>) {
        let Axes { frame, extents, is_turned } = plotted.axes;
        let rect = origin.rect(frame.grown(OVERHANG));
        let overhang = plotted.axes.per_point().map(|size| size * f64::from(OVERHANG));
        let mut shown = [0, 1].map(|axis| [extents[axis][0] - overhang[axis], extents[axis][1] + overhang[axis]]);
        shown.rotate_left(usize::from(is_turned));
        let bounds = PlotBounds::from_min_max(shown.map(|extent| extent[0]), shown.map(|extent| extent[1]));

        let pans = self.zoom.is_some() && self.drag_start.is_none() && !ui.input(|keys| keys.modifiers.shift);
        let accent = theme::colors(ui).accent;
        let drag_start = self.drag_start;
        // The axes' labels are the scene's, which has room for them and shares them with SVG.
        let plot = Plot::new("plot").width(rect.width()).height(rect.height()).min_size(Vec2::ZERO).invert_y(is_turned);
        let plot = plot.show_axes(false).show_grid(false).show_background(false).show_x(false).show_y(false);
        let plot = plot.allow_drag(pans).allow_zoom(!is_turned).allow_scroll(false).allow_boxed_zoom(false);
        let plot =
            plot.allow_double_click_reset(false).show(&mut ui.new_child(UiBuilder::new().max_rect(rect)), |plot| {
                plot.set_plot_bounds(bounds);
                plot_items::add(plot, plotted);
                let wheel = plot.ctx().input(|pointer| pointer.smooth_scroll_delta.y);
                if wheel != 0.0 && !is_compact && !is_turned && plot.response().contains_pointer() {
                    plot.zoom_bounds_around_hovered(Vec2::splat((wheel / 300.0).exp()));
                }
                let start = drag_start?;
                let end = plot.plot_from_screen(rect.clamp(plot.response().interact_pointer_pos()?)).x;
                let selected = [start.min(end), start.max(end)];
                plot.span(
                    Span::new("", selected[0]..=selected[1]).fill(accent.gamma_multiply(0.12)).border((1.0, accent)),
                );
                Some(selected)
            });
        let response = plot.response;
        if is_turned {
            return (response, None);
        }
        let moved = plot.transform.bounds();
        let [least, most] = [moved.min(), moved.max()];
        // Any narrower, and neighbouring pixels would stand for the same number.
        if [least[0], most[0]] != shown[0] && moved.is_valid() && moved.width() > moved.center().x.abs() * 1e-10 {
            self.zoom = Some([0, 1].map(|axis| {
                let overhang = (most[axis] - least[axis]) * f64::from(OVERHANG / rect.size()[axis]);
                [least[axis] + overhang, most[axis] - overhang]
            }));
            ui.ctx().request_repaint();
        }
        if response.drag_started_by(PointerButton::Primary) && !pans {
            let start = ui.input(|pointer| pointer.pointer.press_origin());
            self.drag_start = start.map(|start| plot.transform.value_from_position(start).x);
        }
        self.drag_start = self.drag_start.filter(|_| response.dragged());
        let selected = plot.inner.filter(|[start, end]| response.drag_stopped() && end - start > overhang[0]);
        (response, selected)
    }

    fn legend(&mut self, ui: &Ui, origin: ChartCorner, scene: &Scene) {
        for (index, (name, area)) in scene.legend.iter().enumerate() {
            let entry = ui.interact(origin.rect(*area), ui.id().with(("legend", index)), Sense::click());
            let entry =
                widgets::named(entry, &format!("Show or hide {name}")).on_hover_cursor(CursorIcon::PointingHand);
            let entry = entry.on_hover_text(format!("{name}\nClick to show or hide. Double-click to show it alone."));
            if entry.double_clicked() {
                let others: BTreeSet<String> =
                    scene.legend.iter().map(|(other, _)| other.clone()).filter(|other| other != name).collect();
                self.hidden = if others.is_subset(&self.hidden) { BTreeSet::new() } else { others };
            } else if entry.clicked() && !self.hidden.remove(name) {
                self.hidden.insert(name.clone());
            }
        }
    }
}

fn highlight(ui: &Ui, origin: ChartCorner, hit_area: &HitArea, view: &Viewport, scene: &Scene) {
    let focus = origin.rect(hit_area.focus);
    let color = paint::color(view.palette.text);
    if focus.size() != Vec2::ZERO {
        ui.painter().rect_stroke(focus, 2.0, (1.5, color), StrokeKind::Outside);
    } else if let Some(Axes { frame, .. }) = scene.zoomable_axes() {
        ui.painter().vline(focus.left(), origin.rect(frame).y_range(), (1.0, color.gamma_multiply(0.25)));
        ui.painter().circle(focus.min, 4.0, paint::color(view.palette.background), (2.0, color));
    }
}

fn shade(ui: &Ui, origin: ChartCorner, axes: Axes, places: Extent) {
    let accent = theme::colors(ui).accent;
    let area = origin.rect(axes.area(places, axes.extents[1])).expand2(vec2(OVERHANG, 0.0));
    ui.painter().rect(area, 2.0, accent.gamma_multiply(0.12), (1.0, accent), StrokeKind::Inside);
}

fn show_tip(ui: &mut Ui, tip: &Tip, hint: Option<&str>, view: &Viewport) {
    ui.spacing_mut().interact_size.y = 16.0;
    ui.spacing_mut().item_spacing.y = 3.0;
    let widths = tip.lines.iter().map(|line| text_width(&line.label) + text_width(&line.value) + 44.0);
    ui.set_width((1.1 * widths.fold(text_width(&tip.title), f32::max)).clamp(150.0, 360.0));
    ui.label(RichText::new(&tip.title).font(theme::strong(theme::BODY)));
    for line in &tip.lines {
        let label = |ui: &mut Ui| {
            if let Some(series_color) = line.series_color {
                let (swatch, _) = ui.allocate_exact_size(Vec2::splat(9.0), Sense::hover());
                ui.painter().rect_filled(swatch, 2.0, paint::color(view.palette.color(series_color)));
            }
            ui.add(Label::new(RichText::new(&line.label).weak()).truncate());
        };
        egui::Sides::new().shrink_left().truncate().show(ui, label, |ui| ui.label(&line.value));
    }
    if let Some(hint) = hint {
        ui.label(RichText::new(hint).size(SMALL).color(theme::colors(ui).accent));
    }
}
