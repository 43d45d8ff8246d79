//! A cell's result: its charts or table, its exports, and the people behind its numbers.

mod chart_view;
mod charts;
mod drill;
mod drill_list;
mod explain;
mod export;
mod paint;
mod plot_items;
mod selection;
mod table;

use std::sync::Arc;

use egui::{Button, Label, RichText, Sides, Ui};

pub use self::chart_view::ChartView;
use self::charts::ResultCharts;
pub use self::drill::Drill;
pub use self::explain::{Explain, ExplainAction, ExplainRequest};
pub use self::export::ExportFormat;
use self::export::{ExportMenu, Picture};
pub use self::selection::{ChartEvent, ShownChart};
pub use self::table::{TableQuestion, TableView};
use super::theme::{self, ROW, SMALL, TIGHT, icon};
use super::widgets;
use crate::chart::Chart;
use crate::chart::NoteKind;
use crate::chart::captions::INCOMPLETE;
use crate::data::Table;
use crate::engine::Engine;
use crate::graph::{Cell, Graph};
use crate::notebook::Tile;
use crate::notebook::table_edits::TableEdit;
use crate::ops::Presentation;

/// The height to give a view in the notebook's column.
pub const COMPACT_HEIGHT: f32 = 410.0;
const TABLE: &str = "Table";

#[derive(Clone, Copy)]
pub struct ResultInput<'a> {
    /// Runs exports and drill-downs, on threads of their own.
    pub engine: &'a Engine,
    pub graph: &'a Graph,
    /// The notebook's title, for its report.
    pub title: &'a str,
    pub board: &'a [Tile],
    /// The cell's id, or `ID.OUTPUT`.
    pub wire: &'a str,
    /// A new `Arc` is a new result.
    pub table: &'a Arc<Table>,
    /// What the run found wrong, such as rejected lines.
    pub warnings: &'a [String],
    /// The run is still reading.
    pub is_partial: bool,
    /// The graph has changed since the table was made.
    pub is_stale: bool,
    /// The table is only the first rows of the result.
    pub is_truncated: bool,
    /// Whether a chart may run the cell again for its details: not through a command, nor on a cluster.
    pub may_rerun: bool,
    /// In the notebook's column, where the wheel scrolls the page.
    pub is_compact: bool,
}

impl ResultInput<'_> {
    /// Whether the numbers are those that the graph gives now.
    fn is_final(&self) -> bool {
        !self.is_partial && !self.is_stale
    }
}

/// Each is one step to undo.
#[derive(Clone, Debug, PartialEq)]
pub enum ResultAction {
    /// Changes settings of a cell. `None` removes one.
    Set { cell: String, settings: Vec<(&'static str, Option<toml::Value>)> },
    /// Adds cells after this one and selects the last. They are wired already, and their ids are free.
    AddCells(Vec<Cell>),
    /// Adds a condition to the notebook's filters.
    Filter(String),
    /// Opens a dialog about this result's table.
    Ask(TableQuestion),
}

/// One for each cell and place where it is shown.
#[derive(Default)]
pub struct ResultView {
    /// The name of the chart that its cell says to show, or `TABLE`.
    tab: Option<String>,
    charts: ResultCharts,
    chart_view: ChartView,
    table_view: TableView,
    export: ExportMenu,
    drill: Option<Drill>,
    explain: Option<Explain>,
}

impl ResultView {
    /// Fills the room that `ui` has left.
    pub fn show(&mut self, ui: &mut Ui, input: &ResultInput) -> Vec<ResultAction> {
        let mut actions = Vec::new();
        self.tab = input.graph.source_of(input.wire).and_then(|cell| Presentation::of(cell).show);
        self.charts.update(ui.ctx(), input);
        ui.push_id(input.wire, |ui| {
            actions.extend(self.toolbar(ui, input));
            self.export.show(ui, input);
            actions.extend(self.body(ui, input));
            actions.extend(Drill::show(&mut self.drill, ui, input).map(ResultAction::AddCells));
            actions.extend(Explain::show(&mut self.explain, ui).map(|chosen| match chosen {
                ExplainAction::AddCells(cells) => ResultAction::AddCells(cells),
                ExplainAction::Filter(condition) => ResultAction::Filter(condition),
            }));
        });
        actions
    }

    /// Opens the export dialog for CSV, for a menu or a shortcut. It appears at the next `show`.
    pub fn export_csv(&mut self) {
        self.export.ask(ExportFormat::Csv, None);
    }

    /// The same for the notebook's HTML report.
    pub fn export_report(&mut self) {
        self.export.ask(ExportFormat::Report, None);
    }

    /// The same for any format. A picture is of the chart on show.
    pub fn export_as(&mut self, format: ExportFormat) {
        self.export.ask(format, self.picture());
    }

    pub fn copy_picture(&mut self) {
        self.export.copy(self.picture());
    }

    /// The chart on show, if one is.
    pub fn picture(&self) -> Option<Picture> {
        self.shown_chart().zip(self.chart_view.viewport().cloned())
    }

    pub fn is_explaining(&self) -> bool {
        self.explain.is_some()
    }

    /// Whether the chart on show says which periods are incomplete, or is about to.
    pub fn marks_incomplete_periods(&self) -> bool {
        let says_so = |chart: Arc<Chart>| chart.notes.iter().any(|note| note.kind == NoteKind::Dashed(INCOMPLETE));
        self.shown_chart().is_some_and(|chart| self.charts.is_refining() || says_so(chart))
    }

    pub fn is_listing_users(&self) -> bool {
        self.drill.is_some()
    }

    fn is_tab(&self, name: &str) -> bool {
        self.tab.as_ref().is_some_and(|tab| tab.eq_ignore_ascii_case(name))
    }

    fn shown_chart(&self) -> Option<Arc<Chart>> {
        let charts = &self.charts.list;
        let chosen = charts.iter().find(|chart| self.is_tab(chart.name));
        let usual = charts.first().filter(|_| self.charts.is_meant_as_chart() && !self.is_tab(TABLE));
        chosen.or(usual).cloned()
    }

    fn toolbar(&mut self, ui: &mut Ui, input: &ResultInput) -> Option<ResultAction> {
        let chart = self.shown_chart();
        let Self { charts, chart_view, table_view, export, .. } = self;
        let charts = &*charts;
        let is_zoomed = chart_view.is_zoomed();
        let picture = chart.clone().zip(chart_view.viewport().cloned());
        let left = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = TIGHT;
            let mut chosen = None;
            let shown = chart.as_ref().map_or(TABLE, |chart| chart.name);
            for name in charts.list.iter().map(|chart| chart.name).chain((!charts.list.is_empty()).then_some(TABLE)) {
                if ui.add(Button::selectable(name == shown, name)).clicked() && name != shown {
                    chosen = Some(ResultAction::of_edit(input.graph, input.wire, TableEdit::Show(Some(name.into()))));
                }
            }
            ui.add_space(TIGHT);
            match &chart {
                Some(chart) => {
                    _ = ui.add(Label::new(RichText::new(&chart.title).font(theme::strong(theme::BODY))).truncate())
                }
                None => table_view.search_box(ui, input.table),
            }
            chosen
        };
        let right = |ui: &mut Ui| {
            export.menu(ui, picture);
            let moved = chart.is_none().then(|| table::buttons(ui, input)).flatten();
            let narrowed = charts.subject.as_ref().filter(|subject| chart.is_some() && subject.has_time_range());
            let widened = narrowed.filter(|_| {
                widgets::icon_button(ui, icon::ARROWS_OUT_LINE_HORIZONTAL, "Clear the time range").clicked()
            });
            if chart.is_some()
                && is_zoomed
                && widgets::icon_button(ui, icon::MAGNIFYING_GLASS_MINUS, "Reset zoom").clicked()
            {
                chart_view.reset_zoom();
            }
            badges(ui, input, charts.is_refining());
            let widened = widened.map(|subject| ResultAction::Set {
                cell: subject.cell.id.clone(),
                settings: subject.with_time_range(None),
            });
            widened.or_else(|| moved?.action(input))
        };
        let (chosen, other) = Sides::new().height(ROW).shrink_left().truncate().show(ui, left, right);
        chosen.or(other)
    }

    fn body(&mut self, ui: &mut Ui, input: &ResultInput) -> Option<ResultAction> {
        if let Some(error) = self.charts.error.as_ref().filter(|_| !input.is_stale) {
            widgets::error_notice(ui, error);
        }
        if let Some(reading) = self.charts.reading.as_ref().filter(|_| input.is_final() && !input.is_truncated) {
            ui.add(Label::new(reading).wrap().selectable(true));
            if input.table.rows() == 0 {
                return None;
            }
        }
        if input.table.rows() == 0 && !input.is_partial {
            widgets::empty_state(ui, icon::TRAY, "No rows. Try a wider condition or time range, here or upstream.");
            return None;
        }
        if input.is_stale {
            ui.multiply_opacity(0.55);
        }
        let Some(chart) = self.shown_chart() else {
            if !self.is_tab(TABLE) && self.charts.is_awaited() {
                return None;
            }
            return self.table_view.show(ui, input.table, Some(input))?.action(input);
        };
        let subject = self.charts.subject.as_ref();
        match self.chart_view.show(ui, ShownChart { chart: &chart, subject, input, tile_conditions: None })? {
            ChartEvent::ListUsers(tip) => {
                self.drill = Drill::open(ui.ctx(), input, &subject?.cell, self.charts.table.as_ref()?, &tip);
                None
            }
            ChartEvent::Explain(request) => {
                self.explain = Some(Explain::open(ui.ctx(), input, *request));
                None
            }
            ChartEvent::SetRange(range) => Some(ResultAction::Set {
                cell: subject?.cell.id.clone(),
                settings: subject?.with_time_range(Some(range)),
            }),
            ChartEvent::Zoom(_) | ChartEvent::Filter(_) => None,
        }
    }
}

/// Says how the result falls short of being the whole and current one.
fn badges(ui: &mut Ui, input: &ResultInput, is_refining: bool) {
    let first_rows = format!("First {} rows", widgets::count(input.table.rows() as u64));
    let states = [
        (input.is_partial, "Partial", "The logs are still being read, so these numbers will change."),
        (input.is_stale, "Out of date", "The notebook has changed since this was computed."),
        (
            input.is_truncated,
            &first_rows,
            "Charts and search here see only these. A total, a new sort and an export take every row.",
        ),
        (is_refining, "Checking…", "Incomplete periods and other details are still being worked out."),
    ];
    let color = theme::colors(ui).warning;
    for (_, name, meaning) in states.into_iter().filter(|(holds, ..)| *holds) {
        let text = RichText::new(name).size(SMALL).color(color);
        let badge =
            Button::new(text).fill(color.gamma_multiply(0.12)).stroke(egui::Stroke::NONE).sense(egui::Sense::hover());
        ui.add(badge.small()).on_hover_text(meaning);
    }
}
