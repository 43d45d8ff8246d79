//! The card that says what a `read` cell found in its files.

mod fields;
mod rejected;
mod roles;
mod tree;

use egui::{CollapsingHeader, Label, RichText, Ui};
use indicatif::DecimalBytes;

use super::Change;
use crate::app::theme::{self, BODY, GAP, SMALL, TIGHT, icon};
use crate::app::widgets;
use crate::graph::Cell;
use crate::notebook::profile::{Description, FullCounts, Profile};

/// What the user did on the card.
#[derive(Default)]
pub struct CardResponse {
    pub changes: Vec<Change>,
    pub wants_pattern: bool,
}

/// `profile` is that of the cell itself.
pub fn source_card(ui: &mut Ui, cell: &Cell, profile: Option<&Profile>) -> CardResponse {
    let Some(profile) = profile.filter(|profile| !profile.sources.is_empty()) else { return CardResponse::default() };
    let description = Description::of(cell, profile);
    let card = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing = egui::Vec2::splat(TIGHT);
        let mut response = CardResponse::default();
        widgets::notice(ui, theme::colors(ui).accent, |ui| {
            summary(ui, &description, profile.full_counts.as_ref());
            response.changes.extend(leave_out(ui, cell, profile));
        });
        if let Some(full_counts) = &profile.full_counts {
            rejected::notice(ui, full_counts, &description.roles);
        }
        widgets::section(ui, "Roles");
        response.changes.extend(description.roles.iter().filter_map(|role| roles::show(ui, profile, role)));
        ui.add_space(GAP);
        folded(ui, "Format", true, |ui| response.wants_pattern = layers(ui, &description));
        folded(ui, "Fields", true, |ui| fields::show(ui, profile, &description.fields));
        folded(ui, "Parse tree", false, |ui| tree::show(ui, profile));
        response
    };
    ui.push_id((&cell.id, "source"), card).inner
}

fn folded(ui: &mut Ui, title: &str, starts_open: bool, contents: impl FnOnce(&mut Ui)) {
    let text = RichText::new(title).font(theme::strong(SMALL)).color(theme::colors(ui).muted);
    CollapsingHeader::new(text).default_open(starts_open).show_unindented(ui, contents);
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", widgets::count(count), if count == 1 { "" } else { "s" })
}

fn summary(ui: &mut Ui, description: &Description, full_counts: Option<&FullCounts>) {
    ui.add(Label::new(RichText::new(description.titles.join("; ")).font(theme::strong(BODY))).wrap());
    let files = counted(description.files as u64, "file");
    let bytes = description.bytes.map(|bytes| DecimalBytes(bytes).to_string());
    let records = full_counts.map(|full_counts| counted(full_counts.rows, "record"));
    ui.weak([Some(files), bytes, records].into_iter().flatten().collect::<Vec<_>>().join("  ·  "));
    match full_counts {
        Some(FullCounts { days: Some([first, last]), zone, .. }) => {
            ui.weak(format!("{first} to {last}, in {}", zone.name()))
        }
        Some(_) => ui.weak("No times were found"),
        None => ui.weak("Counting…"),
    };
}

/// Gives whether the user wants the lines read otherwise.
fn layers(ui: &mut Ui, description: &Description) -> bool {
    const CAPTION_WIDTH: f32 = 64.0;
    ui.spacing_mut().interact_size.y = 16.0;
    for layer in &description.layers {
        ui.horizontal_top(|ui| {
            let width = ui.weak(layer.kind).rect.width();
            ui.add_space((CAPTION_WIDTH - width).max(0.0));
            ui.add(Label::new(&layer.title).wrap()).on_hover_text(&layer.name);
        });
    }
    let help = "If the lines are not read as you want, point at their values and name them.";
    description.is_text && widgets::button(ui, icon::HIGHLIGHTER, "Mark the fields…").on_hover_text(help).clicked()
}

/// Each kind is offered only where the files can tell, and until it is left out.
fn leave_out(ui: &mut Ui, cell: &Cell, profile: &Profile) -> Option<Change> {
    const OFFERS: [(&[&str], &str, &str); 2] = [
        (&["bots", "assets"], icon::ROBOT, "Leave out bots and assets"),
        (&["duplicates"], icon::COPY, "Leave out duplicates"),
    ];
    let setting = cell.settings.get("exclude");
    let excluded = setting.map_or(&[][..], |kinds| kinds.as_array().map_or(std::slice::from_ref(kinds), Vec::as_slice));
    let is_open = |kind: &&str| {
        !excluded.contains(&(*kind).into()) && profile.sources.iter().any(|source| source.telltale(kind).is_some())
    };
    let mut chosen = None;
    for (kinds, icon, name) in OFFERS.into_iter().filter(|(kinds, ..)| kinds.iter().all(is_open)) {
        if widgets::button(ui, icon, name).clicked() {
            chosen = Some(Vec::from_iter(excluded.iter().cloned().chain(kinds.iter().map(|kind| (*kind).into()))));
        }
    }
    chosen.map(|kinds| ("exclude".into(), Some(kinds.into())))
}
