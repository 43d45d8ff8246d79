//! A ranked list: each value on its bar, and its figures. A value filters, and a figure leads to what it counts.

use egui::{Align2, CursorIcon, FontId, Frame, Label, Modal, Rect, Response, RichText, ScrollArea, Sense, Sides};
use egui::{Ui, UiBuilder, vec2};

use crate::app::filters::negated;
use crate::app::theme::{self, BODY, GAP, PAD, SMALL, icon};
use crate::app::widgets;
use crate::render::board::{List, ListRow};

const HEADINGS_HEIGHT: f32 = 22.0;
const ROW_HEIGHT: f32 = 24.0;
/// The last figures are dropped from a card so narrow that they would leave less than this for the values.
const LEAST_LABEL_WIDTH: f32 = 96.0;
const LONGEST_LABEL: usize = 400;

pub enum ListEvent {
    /// Adds a condition to the filters, or takes it away if it is there.
    Filter(String),
    /// Asks what is behind the figures of this line of the list.
    Drill(usize),
    /// Opens the dialog that has every line, or closes it.
    ShowAll,
    Close,
}

/// Fills `ui`. `filters` are the notebook's conditions.
pub fn show(ui: &Ui, list: &List, filters: &[String]) -> Option<ListEvent> {
    let colors = theme::colors(ui);
    let room = ui.max_rect();
    let fitting = ((room.height() - HEADINGS_HEIGHT + 0.5) / ROW_HEIGHT) as usize;
    let shown = if list.rows.len() <= fitting { list.rows.len() } else { fitting.saturating_sub(1) };
    let columns = Columns::of(ui, list, shown);

    let small = FontId::proportional(SMALL);
    let headings = room.with_max_y(room.top() + HEADINGS_HEIGHT - 4.0);
    let first = list.headings.first().map_or("", String::as_str);
    let first = widgets::one_line(ui, first, small.clone(), colors.muted, columns.labels_end - room.left());
    ui.painter().galley(headings.left_center() - vec2(0.0, first.size().y / 2.0), first, colors.muted);
    for (heading, end) in list.headings.iter().skip(1).zip(&columns.figure_ends) {
        ui.painter().text(
            [*end, headings.center().y].into(),
            Align2::RIGHT_CENTER,
            heading,
            small.clone(),
            colors.muted,
        );
    }
    let line = |index: usize| {
        let top = room.top() + HEADINGS_HEIGHT + index as f32 * ROW_HEIGHT;
        room.with_min_y(top).with_max_y(top + ROW_HEIGHT)
    };
    let mut event = None;
    for (index, row) in list.rows.iter().enumerate().take(shown).filter(|(index, _)| ui.is_rect_visible(line(*index))) {
        let is_filter = row.condition.as_ref().is_some_and(|condition| filters.contains(condition));
        event = event.or(Line { list, index, rect: line(index), columns: &columns, is_filter }.show(ui));
    }
    if shown < list.rows.len() {
        let name = format!("Show {} {}", if list.is_truncated { "the top" } else { "all" }, list.rows.len());
        let area = line(shown).with_max_x(room.left() + 140.0);
        let link = widgets::named(ui.interact(area, ui.id().with("all"), Sense::click()), &name);
        let color = if link.hovered() || link.has_focus() { colors.accent } else { colors.muted };
        let text = format!("{name}  {}", icon::ARROWS_OUT_SIMPLE);
        ui.painter().text(area.left_center() + vec2(GAP, 1.0), Align2::LEFT_CENTER, text, small, color);
        event = event.or(link.on_hover_cursor(CursorIcon::PointingHand).clicked().then_some(ListEvent::ShowAll));
    }
    event
}

/// Every line of a list that is longer than its card.
pub fn dialog(ui: &Ui, title: &str, list: &List, filters: &[String]) -> Option<ListEvent> {
    let room = ui.ctx().content_rect().size() - vec2(6.0, 8.0) * theme::WIDE;
    let frame = Frame::window(ui.style()).inner_margin(2.0 * GAP);
    let shown = Modal::new(ui.id().with("whole list")).frame(frame).show(ui.ctx(), |ui| {
        ui.set_width(room.x.min(820.0));
        let close = |ui: &mut Ui| widgets::icon_button(ui, icon::X, "Close the list");
        if Sides::new().show(ui, |ui| ui.heading(title), close).1.clicked() {
            ui.close();
        }
        let scrolled = ScrollArea::vertical().max_height(room.y).min_scrolled_height(room.y).show(ui, |ui| {
            let height = HEADINGS_HEIGHT + list.rows.len() as f32 * ROW_HEIGHT;
            let (_, rect) = ui.allocate_space(vec2(ui.available_width() - PAD, height));
            show(&ui.new_child(UiBuilder::new().max_rect(rect)), list, filters)
        });
        scrolled.inner
    });
    shown.should_close().then_some(ListEvent::Close).or(shown.inner)
}

/// Where the values and each column of figures end, from left to right.
struct Columns {
    labels_end: f32,
    figure_ends: Vec<f32>,
}

impl Columns {
    fn of(ui: &Ui, list: &List, shown: usize) -> Self {
        let room = ui.max_rect();
        let color = theme::colors(ui).text;
        let width =
            |text: &String, size| ui.painter().layout_no_wrap(text.clone(), FontId::proportional(size), color).size().x;
        let widest = |(column, heading): (usize, &String)| {
            let figures = list.rows[..shown].iter().filter_map(|row| row.figures.get(column));
            figures.map(|figure| width(figure, BODY)).fold(width(heading, SMALL), f32::max) + PAD + 2.0
        };
        let mut widths = Vec::from_iter(list.headings.iter().skip(1).enumerate().map(widest));
        while widths.len() > 1 && room.width() - widths.iter().sum::<f32>() < LEAST_LABEL_WIDTH {
            widths.pop();
        }
        let labels_end = room.right() - widths.iter().sum::<f32>();
        let ends = widths.iter().scan(labels_end, |end, width| {
            *end += width;
            Some(end.round())
        });
        Self { labels_end, figure_ends: ends.collect() }
    }
}

struct Line<'a> {
    list: &'a List,
    index: usize,
    rect: Rect,
    columns: &'a Columns,
    is_filter: bool,
}

impl Line<'_> {
    fn row(&self) -> &ListRow {
        &self.list.rows[self.index]
    }

    fn label(&self) -> &str {
        &self.row().label[..self.row().label.floor_char_boundary(LONGEST_LABEL)]
    }

    fn show(&self, ui: &Ui) -> Option<ListEvent> {
        let (left, right) = self.rect.split_left_right_at_x(self.columns.labels_end);
        let value = ui.interact(left, ui.id().with(("value", self.index)), Sense::click());
        let figures = ui.interact(right, ui.id().with(("figures", self.index)), Sense::click());
        self.paint(ui, &value, &figures);

        let row = self.row();
        let label = self.label();
        let hint =
            row.condition.as_ref().map(|_| if self.is_filter { "Click to stop filtering" } else { "Click to filter" });
        let drill_hint = "Click to see what is behind these figures";
        let value = self.explained(widgets::named(value, label), hint.unwrap_or(drill_hint));
        let figures = widgets::named(figures, &format!("{label}: {}", row.exact.join(", ")));
        let figures = self.explained(figures, drill_hint);
        let mut event = None;
        for response in [&value, &figures] {
            response.context_menu(|ui| event = self.menu(ui));
        }
        match &row.condition {
            Some(condition) if value.clicked() && ui.input(|keys| keys.modifiers.shift) => {
                Some(ListEvent::Filter(negated(condition)))
            }
            Some(condition) if value.clicked() => Some(ListEvent::Filter(condition.clone())),
            _ if value.clicked() || figures.clicked() => Some(ListEvent::Drill(self.index)),
            _ => event,
        }
    }

    fn paint(&self, ui: &Ui, value: &Response, figures: &Response) {
        let colors = theme::colors(ui);
        let painter = ui.painter();
        let row = self.row();
        let [is_on_value, is_on_figures] = [value, figures].map(|it| it.hovered() || it.has_focus());
        let track = value.rect.shrink2(vec2(0.0, 1.5));
        if is_on_value || is_on_figures {
            painter.rect_filled(self.rect.expand2(vec2(4.0, 0.0)), theme::RADIUS - 1, colors.subtle);
        }
        let bar = track.with_max_x(track.left() + (track.width() * row.share.clamp(0.0, 1.0) as f32).max(2.0));
        let strength = if ui.visuals().dark_mode { 0.17 } else { 0.11 };
        let emphasis = if is_on_value || self.is_filter { 1.7 } else { 1.0 };
        painter.rect_filled(bar, theme::RADIUS - 2, colors.accent.gamma_multiply(strength * emphasis));

        let mut text_end = track.right();
        if row.condition.is_some() && (is_on_value || self.is_filter) {
            let sign = if self.is_filter && is_on_value { icon::X } else { icon::FUNNEL_SIMPLE };
            let at = track.right_center() - vec2(6.0, 0.0);
            text_end = painter.text(at, Align2::RIGHT_CENTER, sign, FontId::proportional(BODY), colors.accent).left();
        }
        let font = if self.is_filter { theme::strong(BODY) } else { FontId::proportional(BODY) };
        let label = widgets::one_line(ui, self.label(), font, colors.text, text_end - track.left() - GAP - 2.0);
        painter.galley(track.left_center() + vec2(GAP, -label.size().y / 2.0), label, colors.text);
        for (column, (figure, end)) in row.figures.iter().zip(&self.columns.figure_ends).enumerate() {
            let resting = if column == 0 { colors.text } else { colors.muted };
            let color = if is_on_figures { colors.accent } else { resting };
            painter.text(
                [*end, track.center().y].into(),
                Align2::RIGHT_CENTER,
                figure,
                FontId::proportional(BODY),
                color,
            );
        }
    }

    /// Gives it a tooltip with the whole value and the exact figures.
    fn explained(&self, response: Response, hint: &str) -> Response {
        response.on_hover_cursor(CursorIcon::PointingHand).on_hover_ui_at_pointer(|ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            ui.add(Label::new(RichText::new(self.label()).font(theme::strong(BODY))).wrap());
            for (heading, exact) in self.list.headings.iter().skip(1).zip(&self.row().exact) {
                ui.label(format!("{heading}: {exact}"));
            }
            ui.label(RichText::new(hint).size(SMALL).color(theme::colors(ui).accent));
        })
    }

    fn menu(&self, ui: &mut Ui) -> Option<ListEvent> {
        let mut event = None;
        if let Some(condition) = self.row().condition.as_ref().filter(|_| !self.is_filter) {
            if widgets::button(ui, icon::FUNNEL_SIMPLE, "Keep only this").clicked() {
                event = Some(ListEvent::Filter(condition.clone()));
            }
            if widgets::button(ui, icon::PROHIBIT, "Leave this out").clicked() {
                event = Some(ListEvent::Filter(negated(condition)));
            }
        }
        if widgets::button(ui, icon::USERS, "See what is behind it").clicked() {
            event = Some(ListEvent::Drill(self.index));
        }
        if widgets::button(ui, icon::COPY, "Copy the value").clicked() {
            ui.ctx().copy_text(self.row().label.clone());
        }
        event
    }
}
