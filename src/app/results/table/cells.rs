//! The headings and cells of a table, as they come into view.

use std::sync::Arc;

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align, Color32, FontId, Id, Popup, PopupCloseBehavior, Rect, Response, Sense, Ui, WidgetInfo, WidgetType};
use egui_table::{CellInfo, HeaderCellInfo, TableDelegate};

use super::profile::ColumnProfile;
use super::{TableEvent, TableView, cell_text, menus};
use crate::app::job::Job;
use crate::app::results::ResultInput;
use crate::app::theme::{self, BODY, GAP, SMALL, icon};
use crate::app::widgets;
use crate::chart::spelling;
use crate::data::{Table, Value};
use crate::notebook::profile::apparent_type;
use crate::notebook::table_edits::TableEdit;

/// How wide a column starts out at most. It can be dragged wider.
const WIDEST: f32 = 340.0;
const MENU_BUTTON: f32 = 20.0;

pub struct Cells<'a> {
    pub view: &'a mut TableView,
    pub table: &'a Arc<Table>,
    /// Set for a cell's result, whose menus change the notebook.
    pub input: Option<&'a ResultInput<'a>>,
    /// The column that the rows are in the order of, and whether it descends.
    pub sort: Option<(String, bool)>,
    /// What has the keyboard while the table does.
    pub focus: Id,
    pub event: Option<TableEvent>,
}

impl TableDelegate for Cells<'_> {
    fn default_row_height(&self) -> f32 {
        24.0
    }

    fn header_cell_ui(&mut self, ui: &mut Ui, cell: &HeaderCellInfo) {
        // Every heading is offered to the sticky corner too, where it would take each click a second time.
        if ui.clip_rect().width() < 1.0 && !ui.is_sizing_pass() {
            return;
        }
        if cell.row_nr == 1 {
            return self.total(ui, cell.col_range.start.checked_sub(1));
        }
        let rect = ui.max_rect();
        let colors = theme::colors(ui);
        ui.painter().rect_filled(rect, 0.0, colors.subtle);
        let Some(column) = cell.col_range.start.checked_sub(1) else { return };
        let field = &self.table.fields[column];
        let descends = self.sort.as_ref().filter(|(name, _)| *name == field.name).map(|(_, descends)| *descends);
        let heading =
            widgets::named(ui.interact(rect, ui.id().with("sort"), Sense::click()), &format!("Sort by {}", field.name));
        let mark = match descends {
            Some(true) => icon::ARROW_DOWN,
            Some(false) => icon::ARROW_UP,
            None => theme::type_icon(apparent_type(field)),
        };
        let (text_rect, button_rect) = rect.split_left_right_at_x(rect.right() - MENU_BUTTON);
        let text_rect = text_rect.with_max_x(text_rect.right() + GAP);
        let align = if field.holds_numbers() { Align::Max } else { Align::Min };
        let color = if descends.is_some() { colors.accent } else { colors.text };
        let width = write(ui, text_rect, format!("{mark} {}", field.name), theme::strong(SMALL + 0.5), color, align);
        if ui.is_sizing_pass() {
            ui.set_min_width(width + MENU_BUTTON);
        }
        let button = widgets::named(
            ui.interact(button_rect, ui.id().with("menu"), Sense::click()),
            &format!("Menu of {}", field.name),
        );
        let is_active = button.hovered() || button.has_focus();
        if is_active {
            ui.painter().rect_filled(button_rect.shrink2(egui::vec2(1.0, 4.0)), 4.0, colors.accent_soft);
        }
        let caret_color = if is_active { colors.accent } else { colors.muted };
        let font = FontId::proportional(SMALL);
        ui.painter().text(button_rect.center(), egui::Align2::CENTER_CENTER, icon::CARET_DOWN, font, caret_color);
        if heading.clicked() {
            // A third click ends the sort, unless the order is the cell's own.
            let ends = descends == Some(true) && self.view.wanted.sort.is_some();
            let sort = (!ends).then(|| (field.name.clone(), descends == Some(false)));
            match self.input {
                Some(_) => self.event = Some(TableEvent::Edit(TableEdit::Sort(sort))),
                None => self.view.wanted.sort = sort,
            }
            ui.ctx().request_repaint();
        }
        for popup in [Popup::menu(&button), Popup::context_menu(&(heading | button.clone()))] {
            popup.close_behavior(PopupCloseBehavior::CloseOnClick).show(|ui| self.column_menu(ui, column));
        }
    }

    fn row_ui(&mut self, ui: &mut Ui, _line: u64) {
        let rect = ui.max_rect();
        let colors = theme::colors(ui);
        if ui.rect_contains_pointer(rect) {
            ui.painter().rect_filled(rect, 0.0, colors.subtle);
        }
        ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, colors.border.gamma_multiply(0.6)));
    }

    fn cell_ui(&mut self, ui: &mut Ui, cell: &CellInfo) {
        let rect = ui.max_rect();
        let colors = theme::colors(ui);
        let line = cell.row_nr as usize;
        let row = self.view.row(line);
        let Some(column) = cell.col_nr.checked_sub(1) else {
            write(ui, rect, spelling::count(line + 1), FontId::proportional(SMALL), colors.muted, Align::Max);
            return;
        };
        let is_selected = self.view.selected().is_some_and(|[lines, columns]| {
            lines.contains(&line) && (self.view.has_clickable_rows || columns.contains(&column))
        });
        if is_selected {
            ui.painter().rect_filled(rect, 0.0, colors.accent_soft);
        }
        let field = &self.table.fields[column];
        let value = self.table.value(row, column);
        let text = cell_text(&value, field, self.table);
        let color = if value == Value::Null { colors.muted.gamma_multiply(0.6) } else { colors.text };
        let align = if field.holds_numbers() { Align::Max } else { Align::Min };
        let width = write(ui, rect, text.clone(), FontId::proportional(BODY), color, align);
        // A number that is cut short reads as another, so its column grows instead.
        if ui.is_sizing_pass() || field.holds_numbers() {
            ui.set_min_width(width);
        }
        let mut response = ui.interact(rect, ui.id().with("cell"), Sense::CLICK);
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, &text));
        let is_rounded =
            matches!(value, Value::Number(number) if number.as_int().is_none()) || field.reading.format.is_some();
        if width > rect.width() || is_rounded {
            response = response
                .on_hover_ui(|ui| _ = ui.label(String::from_iter(value.to_text(&self.table.zone).chars().take(2000))));
        }
        self.respond(&response, [line, column], is_selected);
        response.context_menu(|ui| self.value_menu(ui, column, &value));
    }
}

impl Cells<'_> {
    /// The totals stay in view under the headings. Without a column, this is the gutter.
    fn total(&self, ui: &mut Ui, column: Option<usize>) {
        let rect = ui.max_rect();
        let colors = theme::colors(ui);
        ui.painter().rect_filled(rect, 0.0, colors.surface.lerp_to_gamma(colors.accent_soft, 0.5));
        let Some(field) = column.map(|column| &self.table.fields[column]) else {
            write(ui, rect, icon::SIGMA.into(), FontId::proportional(SMALL), colors.muted, Align::Max);
            return;
        };
        if let Some(text) = self.view.totals.text(field) {
            let total = ui.interact(rect, ui.id().with("total"), Sense::hover());
            widgets::named(total, &format!("Total of {}: {text}", field.name))
                .on_hover_text("Of every row of the result, whatever the search.");
            let width = write(ui, rect, text, theme::strong(BODY), colors.text, Align::Max);
            ui.set_min_width(width);
        } else if column == Some(0) {
            write(ui, rect, "Total".into(), theme::strong(BODY), colors.text, Align::Min);
        }
    }

    fn respond(&mut self, response: &Response, place: [usize; 2], is_selected: bool) {
        if response.clicked() || (response.secondary_clicked() && !is_selected) {
            let extended = self.view.selection.filter(|_| response.ctx.input(|keys| keys.modifiers.shift));
            self.view.selection = Some([extended.map_or(place, |[start, _]| start), place]);
            self.event = Some(TableEvent::Clicked(self.view.row(place[0])));
            response.ctx.memory_mut(|memory| memory.request_focus(self.focus));
        }
    }

    fn value_menu(&mut self, ui: &mut Ui, column: usize, value: &Value) {
        let (Some([lines, _]), every_column) = (self.view.selected(), 0..=self.table.fields.len() - 1) else { return };
        let parts = [
            ("Copy", self.view.selected()),
            ("Copy whole rows", Some([lines, every_column.clone()])),
            ("Copy the table", Some([0..=self.view.lines(self.table) - 1, every_column])),
        ];
        for (name, part) in parts {
            if ui.button(name).clicked() {
                self.view.copy(ui.ctx(), self.table, part);
            }
        }
        if self.input.is_some() {
            ui.separator();
            self.event = menus::of_value(ui, self.table, &self.table.fields[column], value).or(self.event.take());
        }
    }

    fn column_menu(&mut self, ui: &mut Ui, column: usize) {
        ui.set_width(260.0);
        ui.spacing_mut().item_spacing.y = 0.0;
        if let Some(input) = self.input {
            let field = &self.table.fields[column];
            let has_total = self.view.totals.columns.contains(&field.name);
            self.event = menus::of_column(ui, input, field, has_total).or(self.event.take());
            ui.separator();
        }
        if self.view.profile.as_ref().is_none_or(|(profiled, _)| *profiled != column) {
            let table = self.table.clone();
            self.view.profiling = Some(Job::spawn(ui.ctx(), move |cancel| ColumnProfile::of(&table, column, cancel)));
            self.view.profile = Some((column, None));
        }
        if let Some(profile) = Job::finished(&mut self.view.profiling) {
            self.view.profile = Some((column, Some(profile)));
        }
        match &self.view.profile {
            Some((_, Some(Ok(profile)))) => profile.show(ui),
            Some((_, Some(Err(error)))) => widgets::error_notice(ui, error),
            _ => _ = ui.weak("Profiling…"),
        }
    }
}

/// Paints one line of text in `rect`, cut to fit. Returns the width that all of it would need, up to `WIDEST`.
fn write(ui: &Ui, rect: Rect, text: String, font: FontId, color: Color32, align: Align) -> f32 {
    let inner = rect.shrink2(egui::vec2(GAP, 0.0));
    let mut job = LayoutJob::simple_singleline(text, font, color);
    let whole = ui.painter().layout_job(job.clone());
    let width = whole.size().x;
    job.wrap = TextWrapping::truncate_at_width(inner.width().max(1.0));
    let galley = if width > inner.width() + 0.5 { ui.painter().layout_job(job) } else { whole };
    let corner = egui::Align2([align, Align::Center]).align_size_within_rect(galley.size(), inner).min;
    ui.painter().galley(corner, galley, color);
    if ui.is_sizing_pass() { (width + 2.0 * GAP).ceil().min(WIDEST) } else { (width + 2.0 * GAP).ceil() }
}
