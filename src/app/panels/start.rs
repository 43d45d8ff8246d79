//! The start page: a place to drop a log, the tour, recent files, and work that a crash left unsaved.

use std::path::PathBuf;

use egui::{Rect, RichText, ScrollArea, Shape, Stroke, Ui, UiBuilder, vec2};

use super::split_row;
use crate::app::action::Action;
use crate::app::command::Command;
use crate::app::theme::{self, GAP, PAD, WIDE, icon};
use crate::app::widgets;
use crate::notebook::{self, UnsavedNotebook};

const WIDTH: f32 = 600.0;
const HEIGHT: f32 = 560.0;

pub fn show(ui: &mut Ui, recent: &[PathBuf], drafts: &[UnsavedNotebook], actions: &mut Vec<Action>) {
    let margin = ((ui.available_size() - vec2(WIDTH, HEIGHT)) / 2.0).max(vec2(WIDE, WIDE));
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let page = ui.available_rect_before_wrap().shrink2(vec2(margin.x, 0.0));
        ui.scope_builder(UiBuilder::new().max_rect(page), |ui| {
            ui.add_space(margin.y * 0.7);
            ui.horizontal(|ui| {
                ui.label(RichText::new(icon::SAILBOAT).size(34.0).color(theme::colors(ui).accent));
                ui.label(RichText::new("Felucca").font(theme::strong(28.0)));
            });
            ui.weak("Active users, retention and funnels, straight from raw log files.");
            ui.add_space(PAD);
            drafts.iter().enumerate().for_each(|(index, draft)| offer_draft(ui, index, draft, actions));
            drop_zone(ui, actions);
            ui.add_space(GAP);
            ui.spacing_mut().item_spacing.y = 2.0;
            for (command, remark) in [
                (Command::OpenFrom, "A server or a bucket"),
                (Command::Tour, "Sample logs, already charted"),
                (Command::New, "An empty canvas"),
            ] {
                if widgets::list_row(ui, command.entry().icon, command.entry().name, remark, false).clicked() {
                    actions.push(Action::Command(command));
                }
            }
            recent_files(ui, recent, actions);
            ui.add_space(WIDE);
        });
    });
}

pub fn offer_draft(ui: &mut Ui, index: usize, draft: &UnsavedNotebook, actions: &mut Vec<Action>) {
    let buttons = |ui: &mut Ui| {
        actions.extend(widgets::primary_button(ui, "Recover").clicked().then_some(Action::Recover(index)));
        actions.extend(ui.button("Discard").clicked().then_some(Action::DiscardDraft(index)));
    };
    let time = jiff::Timestamp::try_from(draft.time).unwrap_or_default();
    let time = jiff::tz::TimeZone::system().to_datetime(time).strftime("%-d %b %Y, %H:%M");
    let words = format!("“{}” has unsaved changes from {time}.", draft.name());
    widgets::notice(ui, theme::colors(ui).warning, |ui| split_row(ui, |ui| _ = ui.label(words), buttons));
}

fn drop_zone(ui: &mut Ui, actions: &mut Vec<Action>) {
    let colors = theme::colors(ui);
    let zone = widgets::card(ui).inner_margin(WIDE + GAP).show(ui, |ui| {
        ui.vertical_centered(|ui| {
            ui.label(RichText::new(icon::FILE_ARROW_DOWN).size(36.0).color(colors.accent));
            ui.label(RichText::new("Drop a log here").font(theme::strong(16.0)));
            ui.weak("Access logs, JSON lines, CSV, Parquet or xlsx, plain or compressed");
            ui.add_space(GAP);
            ui.spacing_mut().button_padding = vec2(2.0 * GAP, GAP);
            let is_clicked = widgets::primary_button(ui, "Open a log or notebook…").clicked();
            actions.extend(is_clicked.then_some(Action::Command(Command::Open)));
        });
    });
    dashed_border(ui, zone.response.rect.shrink(GAP), Stroke::new(1.0, colors.outline));
}

fn dashed_border(ui: &Ui, rect: Rect, stroke: Stroke) {
    let corners = [rect.left_top(), rect.right_top(), rect.right_bottom(), rect.left_bottom(), rect.left_top()];
    ui.painter().extend(Shape::dashed_line(&corners, stroke, 6.0, 5.0));
}

fn recent_files(ui: &mut Ui, recent: &[PathBuf], actions: &mut Vec<Action>) {
    if !recent.is_empty() {
        widgets::section(ui, "Recent");
    }
    for path in recent {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let folder = path.parent().unwrap_or(path).to_string_lossy();
        let sign = if notebook::is_notebook(path) { icon::NOTEBOOK } else { icon::FILE_TEXT };
        if widgets::list_row(ui, sign, &name, &folder, false).clicked() {
            actions.push(Action::Open(vec![path.clone()]));
        }
    }
}
