//! A point or a range that was selected on a time chart, and the menu of what can be done with it.

use std::sync::Arc;

use egui::containers::menu::menu_style;
use egui::{Align, Id, Layout, Popup, PopupKind, Pos2, RichText, Ui};

use super::ResultInput;
use super::explain::ExplainRequest;
use crate::app::theme::{self, SMALL, icon};
use crate::app::widgets;
use crate::chart::figure::Plot;
use crate::chart::{Chart, Extent, Figure, Mark, Scale, Tip};
use crate::data::{DAY, Value};
use crate::render::CellCharts;

/// What the user asks of a chart.
pub enum ChartEvent {
    /// The users behind a number.
    ListUsers(Tip),
    /// The slices that account for a point or a range.
    Explain(Box<ExplainRequest>),
    /// A time range, as the values of `since` and `until`.
    SetRange([String; 2]),
    /// A closer look along x, which changes no number.
    Zoom(Extent),
    /// A condition for the whole notebook.
    Filter(String),
}

/// A chart on show, with the cell and the result that it draws.
#[derive(Clone, Copy)]
pub struct ShownChart<'a> {
    pub chart: &'a Arc<Chart>,
    pub subject: Option<&'a CellCharts>,
    pub input: &'a ResultInput<'a>,
    /// On the board, where a chart sets the notebook's filters: for each row of its table, what a click filters by.
    pub tile_conditions: Option<&'a [Option<String>]>,
}

impl ShownChart<'_> {
    pub fn condition(&self, tip: &Tip) -> Option<String> {
        self.tile_conditions?.get(tip.target.as_ref().filter(|target| target.rows_where.is_none())?.row)?.clone()
    }
}

pub struct TimeSelection {
    /// Where along x the first and the last of its periods start. They are the same for one point.
    pub places: Extent,
    /// That of the point, if one was clicked.
    pub tip: Option<Tip>,
    menu_position: Pos2,
}

/// The figure, if its x is a time.
pub fn time_plot(figure: &Figure) -> Option<&Plot> {
    match figure {
        Figure::Plot(plot) if plot.x.is_calendar() => Some(plot),
        _ => None,
    }
}

impl TimeSelection {
    pub fn of_point(plot: &Plot, Mark(series, index): Mark, tip: Tip, menu_position: Pos2) -> Self {
        Self { places: [plot.series[series].data[index].x; 2], tip: Some(tip), menu_position }
    }

    /// `None` if no point lies within `extent`.
    pub fn of_drag(plot: &Plot, extent: Extent, menu_position: Pos2) -> Option<Self> {
        Some(Self { places: plot.places_within(extent)?, tip: None, menu_position })
    }

    /// The values of `since` and `until` that keep its whole periods, if there is a range for them to set.
    pub fn range(&self, shown: ShownChart) -> Option<[String; 2]> {
        let of_analysis = shown.subject.and_then(|subject| subject.time_range(&shown.chart.figure, self.places));
        of_analysis.or_else(|| shown.tile_conditions.and(self.range_to_next_point(time_plot(&shown.chart.figure)?)))
    }

    /// For a chart whose step is not known.
    fn range_to_next_point(&self, plot: &Plot) -> Option<[String; 2]> {
        let [first, last] = self.places;
        let end = plot.end_of_period(last)?;
        let spell = |time: i64| match plot.x {
            Scale::Date => Value::Date(time.div_euclid(DAY) as i32),
            _ => Value::Time(time),
        };
        Some([Scale::micros(first), Scale::micros(end) - 1].map(|time| spell(time).to_text(plot.x.zone())))
    }

    /// Shows the menu of the selection in `slot`, and ends the selection when that closes.
    pub fn show_menu(slot: &mut Option<Self>, ui: &Ui, id: Id, shown: ShownChart) -> Option<ChartEvent> {
        let selection = slot.as_ref()?;
        let mut is_open = true;
        let popup = Popup::new(id, ui.ctx().clone(), selection.menu_position, ui.layer_id()).kind(PopupKind::Menu);
        let popup = popup.layout(Layout::top_down_justified(Align::Min)).style(menu_style).gap(theme::GAP);
        let event = popup.open_bool(&mut is_open).show(|ui| selection.menu_items(ui, shown)).and_then(|it| it.inner);
        if !is_open || event.is_some() {
            *slot = None;
            ui.ctx().request_repaint();
        }
        event
    }

    fn menu_items(&self, ui: &mut Ui, shown: ShownChart) -> Option<ChartEvent> {
        let plot = time_plot(&shown.chart.figure)?;
        let [first, last] = self.places;
        let mut periods = self.places.map(|place| plot.x.spell(place)).to_vec();
        periods.dedup();
        ui.label(RichText::new(format!("{} {}", plot.x_prefix, periods.join(" to ")).trim()).size(SMALL).weak());
        let behind = if shown.tile_conditions.is_some() { "See what is behind it" } else { "List these users" };
        let mut event = None;
        if let Some(subject) = shown.subject.filter(|_| shown.input.is_final())
            && let Some(request) = ExplainRequest::of(shown.input, &subject.cell, plot, self.places, self.tip.as_ref())
            && widgets::button(ui, icon::DETECTIVE, "Explain").clicked()
        {
            event = Some(ChartEvent::Explain(Box::new(request)));
        }
        if let Some(tip) = self.tip.as_ref().filter(|tip| tip.target.is_some())
            && widgets::button(ui, icon::USERS, behind).clicked()
        {
            event = Some(ChartEvent::ListUsers(tip.clone()));
        }
        if let Some((tip, condition)) = self.tip.as_ref().and_then(|tip| Some((tip, shown.condition(tip)?)))
            && let Some(series) = tip.lines.first()
            && widgets::button(ui, icon::FUNNEL_SIMPLE, &format!("Filter by {}", series.label)).clicked()
        {
            event = Some(ChartEvent::Filter(condition));
        }
        if let Some(range) = self.range(shown)
            && widgets::button(ui, icon::CALENDAR_CHECK, "Set as the time range").clicked()
        {
            event = Some(ChartEvent::SetRange(range));
        }
        if first < last && widgets::button(ui, icon::MAGNIFYING_GLASS_PLUS, "Zoom in").clicked() {
            let margin = (last - first) * 0.05;
            event = Some(ChartEvent::Zoom([first - margin, last + margin]));
        }
        event
    }
}
