//! What went wrong in reading: warnings, and the table of rejected lines.

use egui::{Align, Label, Layout, Modal, RichText, ScrollArea, Sides, Ui, vec2};

use super::counted;
use crate::app::forms::controls::one_line;
use crate::app::theme::{self, GAP, ROW, SMALL, WIDE, icon};
use crate::app::{widgets, wording};
use crate::data::Tally;
use crate::notebook::profile::{FullCounts, RoleDescription};

/// Each column's title and its share of the width.
const COLUMNS: [(&str, f32); 4] = [("File", 0.18), ("Line", 0.08), ("Text", 0.44), ("Reason", 0.3)];

/// A doubt about one of `roles` is left out, since it stands under its role.
pub fn notice(ui: &mut Ui, full_counts: &FullCounts, roles: &[RoleDescription]) {
    let rejected = full_counts.report.tally.counts.rejected;
    let mut warnings = full_counts.report.tally.warnings_with_remedies();
    warnings
        .retain(|warning| roles.iter().all(|role| role.doubt.as_ref().is_none_or(|doubt| doubt.text != warning.text)));
    if rejected == 0 && warnings.is_empty() {
        return;
    }
    let id = ui.make_persistent_id("rejected lines");
    let color = theme::colors(ui).warning;
    let mut is_open = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    widgets::notice(ui, color, |ui| {
        for warning in &warnings {
            ui.add(
                Label::new(RichText::new(wording::warning(warning, !warning.remedies.is_empty())).color(color)).wrap(),
            );
        }
        if rejected > 0 {
            is_open |= widgets::button(ui, icon::WARNING, &counted(rejected, "rejected line")).clicked();
        }
    });
    if is_open {
        let modal = Modal::new(id)
            .frame(widgets::card(ui).inner_margin(WIDE))
            .show(ui.ctx(), |ui| table(ui, &full_counts.report.tally));
        is_open = !modal.should_close() && !modal.inner;
    }
    ui.data_mut(|data| data.insert_temp(id, is_open));
}

/// Gives whether the user closed it.
fn table(ui: &mut Ui, tally: &Tally) -> bool {
    let size = (ui.ctx().content_rect().size() - vec2(WIDE, WIDE) * 4.0).min(vec2(1100.0, 560.0));
    ui.set_width(size.x);
    ui.spacing_mut().item_spacing = vec2(WIDE, 0.0);
    let close = |ui: &mut Ui| widgets::icon_button(ui, icon::X, "Close").clicked();
    let (_, is_closed) = Sides::new().show(ui, |ui| ui.heading("Rejected lines"), close);
    let kept = tally.rejected.len() as u64;
    let all = if kept < tally.counts.rejected {
        format!(" These are the first {}.", widgets::count(kept))
    } else {
        String::new()
    };
    ui.weak(format!("They do not fit the format, so no result counts them.{all}"));
    ui.add_space(GAP);
    row(ui, COLUMNS.map(|(title, _)| RichText::new(title).font(theme::strong(SMALL)).weak()));
    ui.separator();
    ScrollArea::vertical().max_height(size.y - WIDE * 4.0).show_rows(ui, ROW, tally.rejected.len(), |ui, rows| {
        for line in &tally.rejected[rows] {
            let file = line.file.rsplit(['/', '\\']).next().unwrap_or_default();
            let text = RichText::new(one_line(&line.text)).monospace();
            row(ui, [file.into(), widgets::count(line.line).into(), text, line.reason.as_str().into()]);
        }
    });
    is_closed
}

fn row(ui: &mut Ui, cells: [RichText; 4]) {
    let width = ui.available_width() - 3.0 * ui.spacing().item_spacing.x;
    ui.horizontal(|ui| {
        for (text, (title, share)) in cells.into_iter().zip(COLUMNS) {
            let layout = if title == "Line" { Layout::right_to_left } else { Layout::left_to_right }(Align::Center);
            ui.allocate_ui_with_layout(vec2((width * share).floor(), ROW), layout, |ui| {
                ui.set_min_width(ui.available_width());
                ui.add(Label::new(text).truncate().selectable(true));
            });
        }
    });
}
