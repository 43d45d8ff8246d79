//! What a pattern makes of the sample: the values that it finds, and the lines that it misses.

use egui::{Align, Label, Layout, RichText, ScrollArea, Sense, Ui, vec2};

use super::line;
use crate::app::theme::{self, GAP, RADIUS, SMALL, TIGHT, icon};
use crate::app::{forms, widgets};
use crate::notebook::pattern::{Mark, Preview};

const ROW_HEIGHT: f32 = 20.0;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tab {
    #[default]
    Values,
    Lines,
    Missed,
}

/// Fills `ui`, and gives the line that the user chose to mark instead.
pub fn show(ui: &mut Ui, sample: &[String], preview: Option<&Preview>, tab: &mut Tab) -> Option<usize> {
    let Some(preview) = preview else {
        ui.weak("The first lines. Click another to mark that one instead.");
        return lines(ui, sample, &Preview::default(), &Vec::from_iter(0..sample.len()));
    };
    let (matched, missed): (Vec<usize>, _) = (0..sample.len()).partition(|index| preview.lines[*index].is_some());
    if missed.is_empty() && *tab == Tab::Missed {
        *tab = Tab::Values;
    }
    ui.horizontal(|ui| {
        let colors = theme::colors(ui);
        let (sign, color) =
            if missed.is_empty() { (icon::CHECK_CIRCLE, colors.good) } else { (icon::WARNING, colors.warning) };
        let verdict = format!("{sign}  It matches {} of the first {} lines", preview.matched(), sample.len());
        ui.label(RichText::new(verdict).color(color));
        ui.add_space(GAP);
        ui.selectable_value(tab, Tab::Values, "Values");
        ui.selectable_value(tab, Tab::Lines, "Lines");
        if !missed.is_empty() {
            ui.selectable_value(tab, Tab::Missed, format!("{} missed", missed.len()));
        }
    });
    if let Some(time) = &preview.unread_time {
        let advice = format!(
            "“{}” cannot be read as a time. Mark all of it, or set the time role with parse_time.",
            forms::one_line(time)
        );
        ui.add(Label::new(RichText::new(advice).color(theme::colors(ui).warning)).wrap());
    }
    match tab {
        Tab::Values => values(ui, sample, preview, &matched),
        Tab::Lines => return lines(ui, sample, preview, &Vec::from_iter(0..sample.len())),
        Tab::Missed => return lines(ui, sample, preview, &missed),
    }
    None
}

fn lines(ui: &mut Ui, sample: &[String], preview: &Preview, shown: &[usize]) -> Option<usize> {
    let mut chosen = None;
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().id_salt("lines").auto_shrink(false).show_rows(ui, ROW_HEIGHT, shown.len(), |ui, rows| {
        for &index in &shown[rows] {
            let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
            if response.hovered() || response.has_focus() {
                ui.painter().rect_filled(rect, RADIUS, theme::colors(ui).subtle);
            }
            let marks = preview.lines.get(index).and_then(Option::as_deref).unwrap_or_default();
            let text =
                ui.painter().layout_job(line::row(ui, &sample[index], marks, &preview.fields, rect.width() - GAP));
            ui.painter().galley(rect.left_center() + vec2(TIGHT, -text.size().y / 2.0), text, theme::colors(ui).text);
            if widgets::named(response, &sample[index]).on_hover_text("Mark this line instead").clicked() {
                chosen = Some(index);
            }
        }
    });
    chosen
}

fn values(ui: &mut Ui, sample: &[String], preview: &Preview, matched: &[usize]) {
    let value = |index: usize, field: &String| {
        let mark = preview.lines[index].iter().flatten().find(|mark: &&Mark| mark.name == *field);
        mark.map_or("", |mark| &sample[index][mark.range.clone()])
    };
    // Each column's share of the width follows its longest value.
    let longest = |field: &String| matched.iter().map(|index| value(*index, field).len()).fold(field.len(), usize::max);
    let lengths: Vec<f32> = preview.fields.iter().map(|field| longest(field).clamp(6, 80) as f32 + 2.0).collect();
    let room = ui.available_width() - GAP * lengths.len() as f32;
    let scale = (room / lengths.iter().sum::<f32>()).min(9.0);
    let row = |ui: &mut Ui, text: &dyn Fn(&String) -> RichText| {
        ui.horizontal(|ui| {
            for (field, length) in preview.fields.iter().zip(&lengths) {
                ui.allocate_ui_with_layout(
                    vec2(length * scale, ROW_HEIGHT),
                    Layout::left_to_right(Align::Center),
                    |ui| {
                        ui.set_min_size(ui.available_size());
                        ui.add(Label::new(text(field)).truncate());
                    },
                );
            }
        });
    };
    ui.spacing_mut().item_spacing = vec2(GAP, 0.0);
    ui.spacing_mut().interact_size.y = ROW_HEIGHT;
    row(ui, &|field| RichText::new(field).font(theme::strong(SMALL)).weak());
    ui.separator();
    ScrollArea::vertical().id_salt("values").auto_shrink(false).show_rows(ui, ROW_HEIGHT, matched.len(), |ui, rows| {
        for &index in &matched[rows] {
            row(ui, &|field| RichText::new(forms::one_line(value(index, field))).monospace());
        }
    });
}
