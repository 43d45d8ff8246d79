//! The range picker: presets, a calendar, steps to the next and previous range, and the comparison.

use egui::{Button, Popup, PopupCloseBehavior, RichText, Ui};
use jiff::civil::Date;

use super::presets::{self, Ends, date_of};
use crate::app::forms::{month_grid, month_heading};
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, GAP, SMALL, icon};
use crate::app::widgets;
use crate::graph::Filters;
use crate::notebook::Edit;

const PRESETS_WIDTH: f32 = 270.0;
const CALENDAR_WIDTH: f32 = 224.0;

#[derive(Default)]
pub struct RangePicker {
    /// The month on show, once the user has turned to one.
    month: Option<Date>,
    /// The day that was clicked first, while the second is awaited.
    first_day: Option<Date>,
}

/// The filters with this range, or with none.
pub fn with_range(filters: &Filters, ends: Option<Ends>) -> Filters {
    let [since, until] = ends.map_or([None, None], |ends| ends.map(Some));
    Filters { since, until, ..filters.clone() }
}

/// Whether a range could narrow anything, or one is set.
pub fn has_time(session: &OpenNotebook) -> bool {
    let runner = &session.runner;
    let filters = &session.document.graph().filters;
    let schema = session.first_source().and_then(|cell| runner.graph_check.schema(&runner.outline, &cell.id));
    filters.since.is_some() || filters.until.is_some() || schema.is_some_and(|schema| schema.get("time").is_some())
}

/// From the start of the filters' range up to its end, if it has both.
fn bounds(filters: &Filters, session: &OpenNotebook) -> Option<[i64; 2]> {
    let range = filters.range(&session.runner.env).ok()?;
    Some([range.start?, range.end?])
}

impl RangePicker {
    /// For a row that is laid out from right to left.
    pub fn show(&mut self, ui: &mut Ui, session: &OpenNotebook) {
        let filters = &session.document.graph().filters;
        let zone = &session.runner.env.zone;
        let bounds = bounds(filters, session);
        let step = |ui: &mut Ui, sign: &str, name: &str, steps: i32| {
            if let Some(bounds) = bounds
                && widgets::icon_button(ui, sign, name).clicked()
            {
                session.edit(Edit::Filters(with_range(filters, Some(presets::shifted(bounds, steps, zone)))));
            }
        };
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            step(ui, icon::CARET_RIGHT, "The next range", 1);
            ui.push_id("range", |ui| self.button(ui, session));
            step(ui, icon::CARET_LEFT, "The previous range", -1);
        });
    }

    fn button(&mut self, ui: &mut Ui, session: &OpenNotebook) {
        let filters = &session.document.graph().filters;
        let env = &session.runner.env;
        let colors = theme::colors(ui);
        let is_set = filters.since.is_some() || filters.until.is_some();
        let words = match filters.range(env) {
            Ok(range) => RichText::new(presets::in_words(range.start, range.end, &env.zone)),
            Err(_) => RichText::new("The range cannot be read").color(colors.error),
        };
        let all_days = session.runner.board.span.filter(|_| !is_set).map(|span| span.map(|it| date_of(it, &env.zone)));
        let before = filters.period_before(env).ok().flatten().filter(|_| filters.compare);
        let before = before.and_then(|before| bounds(&before, session));
        let against = before.map(|[start, end]| format!("vs {}", presets::in_words(Some(start), Some(end), &env.zone)));
        let remark = all_days.map(presets::days_in_words).or(against).map(|it| it + "  ").unwrap_or_default();
        let name = format!("Time range: {}", words.text());
        let sign = RichText::new(icon::CALENDAR_BLANK).color(if is_set { colors.accent } else { colors.muted });
        let caret = RichText::new(remark + icon::CARET_DOWN).color(colors.muted);
        let button = widgets::named(ui.add(Button::new((sign, words, caret)).gap(GAP)), &name);
        if button.clicked() {
            *self = Self::default();
        }
        let popup = Popup::menu(&button).id(egui::Id::new("time range")).align(egui::RectAlign::BOTTOM_END);
        popup.close_behavior(PopupCloseBehavior::CloseOnClickOutside).gap(theme::TIGHT).show(|ui| {
            if let Some(chosen) = self.choices(ui, session) {
                session.edit(Edit::Filters(chosen));
                ui.close();
            }
        });
    }

    fn choices(&mut self, ui: &mut Ui, session: &OpenNotebook) -> Option<Filters> {
        let counted = || session.profile(ui.ctx(), &session.first_source()?.id)?.full_counts.as_ref()?.span;
        let span = session.runner.board.span.or_else(counted);
        let mut chosen = None;
        ui.horizontal_top(|ui| {
            ui.vertical(|ui| {
                ui.set_width(PRESETS_WIDTH);
                chosen = preset_list(ui, session, span);
            });
            ui.add_space(GAP);
            ui.vertical(|ui| {
                ui.set_width(CALENDAR_WIDTH);
                chosen = chosen.take().or(self.calendar(ui, session, span));
            });
        });
        ui.separator();
        comparison(ui, session);
        chosen
    }

    fn calendar(&mut self, ui: &mut Ui, session: &OpenNotebook, span: Option<[i64; 2]>) -> Option<Filters> {
        let filters = &session.document.graph().filters;
        let env = &session.runner.env;
        let covered = span.unwrap_or([env.now; 2]).map(|time| date_of(time, &env.zone));
        let in_force = bounds(filters, session).map(|[start, end]| [start, end - 1].map(|it| date_of(it, &env.zone)));
        let month = month_heading(ui, self.month.unwrap_or(in_force.unwrap_or(covered)[1].first_of_month()));
        self.month = Some(month);
        let picked = month_grid(ui, month, self.first_day.map(|day| [day; 2]).or(in_force), covered);
        let hint =
            if self.first_day.is_some() { "Now click the last day." } else { "Click the first day, then the last." };
        ui.label(RichText::new(hint).size(SMALL).weak());
        let second = picked?;
        let first = self.first_day.replace(second)?;
        Some(with_range(filters, Some([first.min(second), first.max(second)].map(|day| day.to_string()))))
    }
}

fn preset_list(ui: &mut Ui, session: &OpenNotebook, span: Option<[i64; 2]>) -> Option<Filters> {
    let filters = &session.document.graph().filters;
    let env = &session.runner.env;
    ui.spacing_mut().item_spacing.y = 0.0;
    let presets = span.into_iter().flat_map(|span| presets::presets(span, env)).map(|(name, ends)| (name, Some(ends)));
    let mut chosen = None;
    for (name, ends) in [("All time".into(), None)].into_iter().chain(presets) {
        let offered = with_range(filters, ends);
        let days = match bounds(&offered, session) {
            Some([start, end]) => presets::in_words(Some(start), Some(end), &env.zone),
            None => span.map(|span| presets::days_in_words(span.map(|it| date_of(it, &env.zone)))).unwrap_or_default(),
        };
        let is_in_force = offered == *filters;
        if widgets::list_row(ui, if is_in_force { icon::CHECK } else { "" }, &name, &days, is_in_force).clicked() {
            chosen = Some(offered);
        }
    }
    if span.is_none() && session.is_busy() {
        ui.add_space(GAP);
        ui.weak("Finding the log's first and last times…");
    }
    chosen
}

fn comparison(ui: &mut Ui, session: &OpenNotebook) {
    let filters = &session.document.graph().filters;
    let mut compare = filters.compare;
    let switch = ui.checkbox(&mut compare, "Compare with the period before");
    if switch.on_hover_text("On the board, once a range is set and the log covers the time before it.").changed() {
        session.edit(Edit::Filters(Filters { compare, ..filters.clone() }));
    }
}
