//! Choosing a day from a calendar that shows which days the data covers.

use egui::{Align, Button, Grid, Layout, Popup, PopupCloseBehavior, Response, RichText, Ui, Vec2};
use jiff::ToSpan;
use jiff::civil::Date;

use super::FormContext;
use super::controls::row_with_trailing;
use super::slot::Slot;
use crate::app::theme::{self, BODY, SMALL, TIGHT, icon};
use crate::app::widgets::{self, text_box};
use crate::data::{Clock, Zone};

const DAY_SIZE: Vec2 = Vec2::new(32.0, 26.0);
const RELATIVE: [&str; 5] = ["today", "yesterday", "7 days ago", "30 days ago", "90 days ago"];

pub fn control(ui: &mut Ui, slot: Slot, text: &mut String) {
    let open = |ui: &mut Ui| widgets::icon_button(ui, icon::CALENDAR_BLANK, &slot.part("calendar"));
    let hint = if slot.unset.is_empty() { "Any day" } else { slot.unset };
    let open = row_with_trailing(ui, open, |ui| _ = text_box(ui, slot.name, hint, text));
    if let Some(chosen) = calendar_under(&open, slot.context, text, &RELATIVE) {
        *text = chosen;
    }
}

/// The first and last days of the data, or else today.
fn covered(context: &FormContext) -> [Date; 2] {
    let span = context.profile.and_then(|profile| profile.full_counts.as_ref()?.span);
    span.unwrap_or([context.env.now; 2]).map(|time| Zone::civil_date(Clock::new(&context.env.zone).date(time)))
}

pub fn first_day(context: &FormContext) -> Date {
    covered(context)[0]
}

/// The calendar that `button` opens, with `shortcuts` under it.
pub fn calendar_under(button: &Response, context: &FormContext, text: &str, shortcuts: &[&str]) -> Option<String> {
    let id = button.id.with("month");
    let chosen = text.trim().parse::<Date>().ok();
    let popup = Popup::menu(button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let shown = popup.show(|ui| {
        ui.set_width(DAY_SIZE.x * 7.0);
        let covered = covered(context);
        let kept = ui.data(|data| data.get_temp(id)).filter(|_| !button.clicked());
        let month = month_heading(ui, kept.or(chosen).unwrap_or(covered[0]).first_of_month());
        ui.data_mut(|data| data.insert_temp(id, month));
        let mut picked = month_grid(ui, month, chosen.map(|day| [day; 2]), covered).map(|day| day.to_string());
        if !shortcuts.is_empty() {
            ui.separator();
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().button_padding.x = TIGHT;
                for (label, value) in shortcuts.iter().map(|words| (*words, *words)).chain([("any day", "")]) {
                    if ui.button(RichText::new(label).color(theme::colors(ui).accent)).clicked() {
                        picked = Some(value.into());
                    }
                }
            });
        }
        if picked.is_some() {
            ui.close();
        }
        picked
    });
    shown?.inner
}

/// Gives the month to show from now on.
pub fn month_heading(ui: &mut Ui, month: Date) -> Date {
    let heading = |ui: &mut Ui| {
        ui.add_space(TIGHT);
        ui.label(RichText::new(month.strftime("%B %Y").to_string()).font(theme::strong(BODY)));
        let arrows = [(icon::CARET_RIGHT, "Next month"), (icon::CARET_LEFT, "Previous month")];
        let arrows = |ui: &mut Ui| arrows.map(|(icon, name)| i32::from(widgets::icon_button(ui, icon, name).clicked()));
        ui.with_layout(Layout::right_to_left(Align::Center), arrows).inner
    };
    let [next, previous] = ui.horizontal(heading).inner;
    month.saturating_add((next - previous).months())
}

/// `chosen` and the days that the data covers are each a first and a last day.
pub fn month_grid(ui: &mut Ui, month: Date, chosen: Option<[Date; 2]>, [first, last]: [Date; 2]) -> Option<Date> {
    let mut picked = None;
    let monday = month.saturating_sub(i32::from(month.weekday().to_monday_zero_offset()).days());
    Grid::new("days").spacing(Vec2::ZERO).min_col_width(DAY_SIZE.x).show(ui, |ui| {
        for name in ["Mo", "Tu", "We", "Th", "Fr", "Sa", "Su"] {
            ui.add_sized(DAY_SIZE, egui::Label::new(RichText::new(name).size(SMALL).weak()));
        }
        for (index, day) in monday.series(1.day()).take_while(|day| *day <= month.last_of_month()).enumerate() {
            if index % 7 == 0 {
                ui.end_row();
            }
            if day < month {
                ui.allocate_space(DAY_SIZE);
                continue;
            }
            let number = RichText::new(day.day().to_string());
            let number = if (first..=last).contains(&day) { number.font(theme::strong(BODY)) } else { number.weak() };
            let is_chosen = chosen.is_some_and(|[from, to]| (from..=to).contains(&day));
            let button = ui.add_sized(DAY_SIZE, Button::selectable(is_chosen, number));
            if widgets::named(button, &day.to_string()).clicked() {
                picked = Some(day);
            }
        }
    });
    picked
}
