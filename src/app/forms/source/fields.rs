//! A row for each field, which opens to show its commonest values.

use egui::{AtomExt, Button, Label, RichText, Sides, Ui, vec2};

use super::counted;
use crate::app::forms::controls::one_line;
use crate::app::theme::{self, ROW, SMALL, TIGHT};
use crate::app::widgets;
use crate::notebook::profile::{FieldProfile, Profile};

const VALUES_SHOWN: usize = 8;

pub fn show(ui: &mut Ui, profile: &Profile, fields: &[&FieldProfile]) {
    ui.spacing_mut().item_spacing.y = 0.0;
    let id = ui.make_persistent_id("opened field");
    let mut opened: Option<String> = ui.data(|data| data.get_temp(id));
    for field in fields {
        let is_open = opened.as_ref() == Some(&field.expression);
        let facts = match (field.distinct, field.nulls) {
            (0, _) => "empty".into(),
            (distinct, 0) => counted(distinct, "value"),
            (distinct, nulls) => format!("{}  ·  {} empty", counted(distinct, "value"), profile.share(nulls)),
        };
        let name = (RichText::new(theme::type_icon(field.ty)).weak(), one_line(&field.expression).atom_shrink(true));
        let row = Button::selectable(is_open, name).right_text(RichText::new(facts).size(SMALL).weak()).truncate();
        let row = ui.add(row.min_size(vec2(ui.available_width(), ROW)));
        if widgets::named(row, &format!("Profile of {}", field.expression)).clicked() {
            opened = (!is_open).then(|| field.expression.clone());
            ui.data_mut(|data| data.insert_temp(id, opened.clone().unwrap_or_default()));
        }
        if is_open {
            commonest(ui, profile, field);
        }
    }
    if profile.full_counts.as_ref().is_none_or(|full_counts| full_counts.rows > profile.sampled) {
        ui.add_space(TIGHT);
        ui.label(RichText::new(format!("From the first {}.", counted(profile.sampled, "record"))).size(SMALL).weak());
    }
}

/// Each value over a bar as long as its share.
fn commonest(ui: &mut Ui, profile: &Profile, field: &FieldProfile) {
    const HEIGHT: f32 = 20.0;
    for (value, rows) in field.commonest.iter().take(VALUES_SHOWN) {
        ui.add_space(2.0);
        let length = ui.available_width() * *rows as f32 / profile.sampled as f32;
        let bar = egui::Rect::from_min_size(ui.cursor().min, vec2(length.max(2.0), HEIGHT));
        ui.painter().rect_filled(bar, 3.0, theme::colors(ui).accent.gamma_multiply(0.14));
        Sides::new().height(HEIGHT).shrink_left().show(
            ui,
            |ui| {
                ui.add_space(TIGHT * 2.0);
                ui.add(Label::new(RichText::new(one_line(value)).size(SMALL)).truncate());
            },
            |ui| {
                ui.add_space(TIGHT * 2.0);
                ui.label(RichText::new(profile.share(*rows)).size(SMALL).weak());
            },
        );
    }
    ui.add_space(TIGHT);
}
