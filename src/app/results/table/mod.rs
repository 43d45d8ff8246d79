//! A result as a table that scrolls a million rows. Only the rows in view are touched on the window's thread.

mod arrange;
mod cells;
mod menus;
mod moves;
mod profile;
#[cfg(test)]
mod tests;
mod totals;

use std::ops::RangeInclusive;
use std::sync::Arc;

use egui::{Event, EventFilter, Key, Sense, TextEdit, Ui};
use egui_table::{Column, HeaderRow};

use self::arrange::Arrangement;
use self::cells::Cells;
pub use self::menus::buttons;
use self::profile::ColumnProfile;
use self::totals::Totals;
use super::ResultInput;
use crate::app::job::Job;
use crate::app::theme::{ROW, icon};
use crate::app::widgets;
use crate::chart::spelling;
use crate::data::{self, Batch, Error, Field, Result, Table, Value};
use crate::graph::Cell;
use crate::notebook::table_edits::TableEdit;
use crate::ops::Presentation;
use crate::store::LineEncoder;
use crate::store::export::CsvEncoder;

pub enum TableEvent {
    /// A row, by its number in the table.
    Clicked(usize),
    /// A cell to wire after the table's own.
    Add(Cell),
    /// A condition that the rows are to meet.
    Filter(String),
    Edit(TableEdit),
    Ask(TableQuestion),
}

/// A move that needs a dialog. Some name their column.
#[derive(Clone, Debug, PartialEq)]
pub enum TableQuestion {
    AddColumn,
    Rename(String),
    Filter(String),
    LookUp,
}

/// A place on the screen: a line, which sorting may have given any row, and a column.
type Place = [usize; 2];

#[derive(Default)]
pub struct TableView {
    /// Whether a click chooses a whole row.
    has_clickable_rows: bool,
    wanted: Arrangement,
    /// What `rows` is, or soon will be, the outcome of.
    asked: Option<(Arc<Table>, Arrangement)>,
    arranging: Option<Job<Vec<u32>>>,
    /// The row on each line, unless each is on its own.
    rows: Option<Arc<Vec<u32>>>,
    error: Option<Error>,
    totals: Totals,
    /// Where it began and where it ends.
    selection: Option<[Place; 2]>,
    copying: Option<Job<String>>,
    profiling: Option<Job<ColumnProfile>>,
    /// A column, and its profile once that is ready.
    profile: Option<(usize, Option<Result<ColumnProfile>>)>,
}

impl TableView {
    pub fn of_clickable_rows() -> Self {
        Self { has_clickable_rows: true, ..Self::default() }
    }

    /// The search box and the count of rows, for a toolbar.
    pub fn search_box(&mut self, ui: &mut Ui, table: &Table) {
        let hint = format!("{}  Search", icon::MAGNIFYING_GLASS);
        let field = TextEdit::singleline(&mut self.wanted.search).hint_text(hint).margin(egui::vec2(8.0, 4.0));
        let field = ui.add(field.desired_width(ui.available_width().min(170.0)));
        ui.ctx().accesskit_node_builder(field.id, |node| node.set_label("Search the rows"));
        ui.add_space(4.0);
        let shown = self.lines(table);
        let all = spelling::counted(table.rows(), "row");
        match self.arranging {
            Some(_) => _ = ui.weak("Working…"),
            None if shown < table.rows() => _ = ui.weak(format!("{} of {all}", spelling::count(shown))),
            None if self.has_clickable_rows => {}
            None => _ = ui.weak(all),
        }
    }

    /// A cell's result comes with its `input`. It is then shown as its cell says, and offers to change the notebook.
    pub fn show(&mut self, ui: &mut Ui, table: &Arc<Table>, input: Option<&ResultInput>) -> Option<TableEvent> {
        let cell = input.and_then(|input| input.graph.source_of(input.wire));
        if let Some((input, cell)) = input.zip(cell) {
            let presentation = Presentation::of(cell);
            self.totals.update(ui.ctx(), input, &presentation);
            self.wanted.sort = presentation.sort;
        }
        let sort = self.wanted.sort.clone().or_else(|| moves::own_order(cell?));
        self.update(ui.ctx(), table);
        if let Some(error) = self.error.as_ref().or(self.totals.row.as_ref().and_then(|row| row.as_ref().err())) {
            widgets::error_notice(ui, error);
        }
        let focus =
            ui.interact(ui.available_rect_before_wrap(), ui.id().with("table"), Sense::focusable_noninteractive());
        let moved_to = focus.has_focus().then(|| self.follow_keys(ui, table, focus.id)).flatten();

        let digits = spelling::count(table.rows()).len() as f32;
        let gutter = Column::new(0.0).resizable(false).range(egui::Rangef::point(20.0 + 7.5 * digits));
        let fills = self.has_clickable_rows && table.fields.len() == 1;
        let least = if fills { ui.available_width() - gutter.range.min - 2.0 } else { 64.0 };
        let columns = [gutter].into_iter().chain(table.fields.iter().map(|_| Column::new(100.0).range(least..=1200.0)));
        let names: Vec<&str> = table.fields.iter().map(|field| field.name.as_str()).collect();
        let mut grid = egui_table::Table::new().id_salt(names).columns(Vec::from_iter(columns)).num_sticky_cols(1);
        let totals = (!self.totals.columns.is_empty()).then(|| HeaderRow::new(ROW));
        grid = grid
            .headers(Vec::from_iter([HeaderRow::new(ROW + 2.0)].into_iter().chain(totals)))
            .num_rows(self.lines(table) as u64);
        if let Some([line, column]) = moved_to {
            grid = grid.scroll_to_row(line as u64, None).scroll_to_column(column + 1, None);
        }
        let chosen = moved_to.map(|[line, _]| TableEvent::Clicked(self.row(line)));
        let mut cells = Cells { view: self, table, input, sort, focus: focus.id, event: chosen };
        grid.show(ui, &mut cells);
        cells.event
    }

    fn lines(&self, table: &Table) -> usize {
        self.rows.as_ref().map_or(table.rows(), |rows| rows.len())
    }

    fn row(&self, line: usize) -> usize {
        self.rows.as_ref().map_or(line, |rows| rows[line] as usize)
    }

    fn update(&mut self, ctx: &egui::Context, table: &Arc<Table>) {
        let is_same_table = self.asked.as_ref().is_some_and(|(asked, _)| Arc::ptr_eq(asked, table));
        if !is_same_table {
            self.rows = None;
            self.profile = None;
            self.profiling = None;
        }
        if !is_same_table || self.asked.as_ref().is_some_and(|(_, asked)| *asked != self.wanted) {
            let (table, wanted) = self.asked.insert((table.clone(), self.wanted.clone())).clone();
            self.arranging =
                (wanted != Arrangement::default()).then(|| Job::spawn(ctx, move |cancel| wanted.rows(&table, cancel)));
            self.rows = self.rows.take().filter(|_| self.arranging.is_some());
            self.selection = None;
            self.error = None;
            ctx.request_repaint();
        }
        if let Some(arranged) = Job::finished(&mut self.arranging) {
            self.error = arranged.as_ref().err().cloned();
            self.rows = arranged.ok().map(Arc::new);
            self.selection = None;
            ctx.request_repaint();
        }
        if let Some(Ok(text)) = Job::finished(&mut self.copying) {
            ctx.copy_text(text);
        }
    }

    /// The arrows move the selection, or with Shift its end. Returns where it moved to.
    fn follow_keys(&mut self, ui: &Ui, table: &Arc<Table>, focus: egui::Id) -> Option<Place> {
        let arrows = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..EventFilter::default() };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(focus, arrows));
        let last = [self.lines(table).checked_sub(1)?, table.fields.len().checked_sub(1)?];
        let mut moved_to = None;
        let events = ui.input(|input| input.events.clone());
        for event in events {
            let [start, end] = self.selection.unwrap_or_default();
            let (steps, extends) = match event {
                Event::Copy => {
                    self.copy(ui.ctx(), table, self.selected());
                    continue;
                }
                Event::Key { key, pressed: true, modifiers, .. } => match key {
                    Key::A if modifiers.command => {
                        self.selection = Some([[0, 0], last]);
                        continue;
                    }
                    Key::ArrowUp => ([-1, 0], modifiers.shift),
                    Key::ArrowDown => ([1, 0], modifiers.shift),
                    Key::ArrowLeft => ([0, -1], modifiers.shift),
                    Key::ArrowRight => ([0, 1], modifiers.shift),
                    Key::PageUp => ([-20, 0], modifiers.shift),
                    Key::PageDown => ([20, 0], modifiers.shift),
                    Key::Home => ([isize::MIN, 0], modifiers.shift),
                    Key::End => ([isize::MAX, 0], modifiers.shift),
                    _ => continue,
                },
                _ => continue,
            };
            let end = [0, 1].map(|axis| end[axis].saturating_add_signed(steps[axis]).min(last[axis]));
            self.selection = Some([if extends { start } else { end }, end]);
            moved_to = Some(end);
        }
        moved_to
    }

    /// The lines and the columns that are selected.
    fn selected(&self) -> Option<[RangeInclusive<usize>; 2]> {
        self.selection.map(|[start, end]| [0, 1].map(|axis| start[axis].min(end[axis])..=start[axis].max(end[axis])))
    }

    /// One value is copied as it is. Several are copied under their headings, for a spreadsheet.
    fn copy(&mut self, ctx: &egui::Context, table: &Arc<Table>, part: Option<[RangeInclusive<usize>; 2]>) {
        let Some([lines, columns]) = part else { return };
        if lines.start() == lines.end() && columns.start() == columns.end() {
            return ctx.copy_text(table.value(self.row(*lines.start()), *columns.start()).to_text(&table.zone));
        }
        let table = table.clone();
        let rows = self.rows.clone();
        self.copying = Some(Job::spawn(ctx, move |_| {
            let rows = lines.map(|line| rows.as_ref().map_or(line, |rows| rows[line] as usize));
            Ok(tab_separated(&table, rows, columns))
        }));
    }
}

/// As spreadsheets paste it, and with the same guard against formulas as an export.
fn tab_separated(table: &Table, rows: impl Iterator<Item = usize>, columns: RangeInclusive<usize>) -> String {
    let rows = Vec::from_iter(rows);
    let mut fields = table.fields[columns.clone()].to_vec();
    let mut batch = Batch::new(rows.len());
    for (field, column) in fields.iter_mut().zip(columns) {
        let mut values = data::Column::empty(field.ty);
        rows.iter().for_each(|row| values.push(&table.value(*row, column)));
        field.column = column.to_string().into();
        batch = batch.with(field.column.clone(), values);
    }
    let encoder = CsvEncoder::new(fields, table.zone.clone(), false).delimited(b'\t');
    String::from_utf8_lossy(&[encoder.header(), encoder.lines(&batch)].concat()).into()
}

/// A value on one line, and no longer than a screen could show.
fn cell_text(value: &Value, field: &Field, table: &Table) -> String {
    const LONGEST: usize = 300;
    let text = spelling::field_value(value, field, &table.zone);
    let shown = text.chars().take(LONGEST).map(|letter| if letter.is_control() { '·' } else { letter });
    shown.chain(text.chars().nth(LONGEST).map(|_| '…')).collect()
}
