//! The card that says what a `read` cell found in its files.

mod fields;
mod rejected;
mod tree;

use egui::{CollapsingHeader, Label, RichText, Ui};
use indicatif::DecimalBytes;

use super::controls::divided;
use super::picker::{Offer, Picker};
use super::profile::Profile;
use super::setting::as_text;
use super::{Change, offers};
use crate::app::theme::{self, BODY, GAP, SMALL, TIGHT, icon};
use crate::app::widgets;
use crate::data::ROLES;
use crate::expr::quote_field;
use crate::graph::Cell;
use crate::logs::Origin;

/// `profile` is that of the cell itself.
pub fn source_card(ui: &mut Ui, cell: &Cell, profile: Option<&Profile>) -> Vec<Change> {
    let Some(profile) = profile.filter(|profile| !profile.sources.is_empty()) else { return Vec::new() };
    let card = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing = egui::Vec2::splat(TIGHT);
        let mut changes = Vec::new();
        widgets::notice(ui, theme::colors(ui).accent, |ui| {
            summary(ui, profile);
            changes.extend(leave_out_bots(ui, cell, profile));
        });
        if let Some(census) = &profile.census {
            rejected::notice(ui, census);
        }
        widgets::section(ui, "Roles");
        changes.extend(ROLES.into_iter().filter_map(|role| role_picker(ui, cell, profile, role)));
        ui.add_space(GAP);
        folded(ui, "Fields", true, |ui| fields::show(ui, profile));
        folded(ui, "Parse tree", false, |ui| tree::show(ui, profile));
        changes
    };
    ui.push_id((&cell.id, "source"), card).inner
}

fn folded(ui: &mut Ui, title: &str, starts_open: bool, contents: impl FnOnce(&mut Ui)) {
    let text = RichText::new(title).font(theme::strong(SMALL)).color(theme::colors(ui).muted);
    CollapsingHeader::new(text).default_open(starts_open).show_unindented(ui, contents);
}

fn summary(ui: &mut Ui, profile: &Profile) {
    let mut titles: Vec<&str> = profile.sources.iter().map(|source| source.format.title.as_str()).collect();
    titles.dedup();
    ui.add(Label::new(RichText::new(titles.join("; ")).font(theme::strong(BODY))).wrap());

    let files: usize = profile.sources.iter().map(|source| source.file_count()).sum();
    let bytes: Option<u64> = profile.sources.iter().map(|source| source.stored_bytes()).sum();
    let records = profile.census.as_ref().map(|census| counted(census.rows, "record"));
    let facts = [Some(counted(files as u64, "file")), bytes.map(|bytes| DecimalBytes(bytes).to_string()), records];
    ui.weak(facts.into_iter().flatten().collect::<Vec<_>>().join("  ·  "));
    match profile.census.as_ref().map(|census| &census.days) {
        Some(Some([first, last])) => ui.weak(format!("{first} to {last}")),
        Some(None) => ui.weak("No times were found"),
        None => ui.weak("Counting…"),
    };
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", widgets::count(count), if count == 1 { "" } else { "s" })
}

/// Offered only where the files can tell, and until something is left out.
fn leave_out_bots(ui: &mut Ui, cell: &Cell, profile: &Profile) -> Option<Change> {
    let kinds = ["bots", "assets"];
    let can_tell = |kind: &&str| profile.sources.iter().any(|source| source.telltale(kind).is_some());
    let is_offered = kinds.iter().all(can_tell) && !cell.settings.contains_key("exclude");
    (is_offered && widgets::button(ui, icon::ROBOT, "Leave out bots and assets").clicked())
        .then(|| ("exclude".into(), Some(kinds.to_vec().into())))
}

fn role_picker(ui: &mut Ui, cell: &Cell, profile: &Profile, role: &str) -> Option<Change> {
    const CAPTION_WIDTH: f32 = 48.0;
    let branches = profile.sources.iter().flat_map(|source| &source.tree);
    let detected = branches.filter(|branch| branch.origin == Origin::Detected).find(|branch| branch.name == role);
    let set = cell.settings.get(role).map(as_text);
    let current = set.clone().or(detected.map(|branch| branch.expression.clone())).unwrap_or_default();
    let candidates = || {
        let likely = profile.sources.iter().filter_map(|source| source.role_candidates.get(role)).flatten();
        let mut offers =
            Vec::from_iter(set.is_some().then(|| Offer::new("").labelled("Detect it").with_icon(icon::MAGIC_WAND)));
        let likely = likely.map(|expression| Offer::new(expression).with_icon(icon::STAR).with_detail("likely"));
        let fields = offers::names(Some(&profile.schema)).into_iter();
        let fields = fields.filter(|field| profile.schema.get(&field.value).is_some_and(|field| field.listed));
        let members =
            profile.members.iter().map(|member| Offer::new(&member.expression).with_icon(theme::type_icon(member.ty)));
        for offer in
            likely.chain(fields.map(|field| Offer { value: quote_field(&field.value), ..field })).chain(members)
        {
            if offers.iter().all(|known| known.value != offer.value) {
                offers.push(offer);
            }
        }
        offers
    };
    let mut chosen = None;
    let caption = |ui: &mut Ui| {
        ui.add_space(TIGHT + 1.0);
        ui.label(role);
    };
    divided(ui, CAPTION_WIDTH, caption, |ui| {
        chosen =
            Picker::OPEN.select(ui, &format!("The {role} role"), &current, "Not found: choose a field", candidates);
    });
    chosen.map(|expression| (role.into(), (!expression.is_empty()).then(|| expression.into())))
}
