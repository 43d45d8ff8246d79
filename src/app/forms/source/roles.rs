//! A role: what plays it and why, and the other candidates, each a click away.

use egui::{Button, Label, RichText, Ui};

use crate::app::forms::controls::{divided, one_line};
use crate::app::forms::picker::{Offer, Picker};
use crate::app::forms::{Change, offers};
use crate::app::theme::{self, SMALL, TIGHT, icon};
use crate::app::{widgets, wording};
use crate::expr::quote_field;
use crate::notebook::profile::{Profile, RoleDescription};

const CAPTION_WIDTH: f32 = 48.0;
const OTHERS_SHOWN: usize = 3;

pub fn show(ui: &mut Ui, profile: &Profile, role: &RoleDescription) -> Option<Change> {
    let mut chosen = None;
    let caption = |ui: &mut Ui| {
        ui.add_space(TIGHT + 1.0);
        ui.label(role.name);
    };
    divided(ui, CAPTION_WIDTH, caption, |ui| {
        let name = format!("The {} role", role.name);
        let current = role.expression.as_deref().unwrap_or_default();
        chosen = Picker::OPEN.select(ui, &name, current, "Not found: choose a field", || candidates(profile, role));
        let doubt = role.doubt.as_ref().map(|doubt| wording::warning(doubt, !role.others.is_empty()));
        let evidence = role.evidence.as_deref().map(wording::sentence);
        let notes = [(evidence, theme::colors(ui).muted), (doubt, theme::colors(ui).warning)];
        for (note, color) in notes.into_iter().filter_map(|(note, color)| Some((note?, color))) {
            ui.add(Label::new(RichText::new(note).size(SMALL).color(color)).wrap());
        }
        if !role.others.is_empty() {
            chosen = ui.horizontal_wrapped(|ui| others(ui, role)).inner.or(chosen.take());
        }
    });
    chosen.map(|expression| (role.name.into(), (!expression.is_empty()).then(|| expression.into())))
}

fn others(ui: &mut Ui, role: &RoleDescription) -> Option<String> {
    const LONGEST: usize = 30;
    let mut chosen = None;
    for other in role.others.iter().take(OTHERS_SHOWN) {
        let mut shown: String = one_line(other).chars().take(LONGEST).collect();
        shown.extend((shown.len() < other.len()).then_some('…'));
        let text = RichText::new(format!("Use {shown}")).size(SMALL).color(theme::colors(ui).accent);
        let name = format!("Use {other} as the {}", role.name);
        if widgets::named(ui.add(Button::new(text).small()), &name).on_hover_text(&name).clicked() {
            chosen = Some(other.clone());
        }
    }
    chosen
}

fn candidates(profile: &Profile, role: &RoleDescription) -> Vec<Offer> {
    let mut offers =
        Vec::from_iter(role.is_set.then(|| Offer::new("").labelled("Detect it").with_icon(icon::MAGIC_WAND)));
    let likely = role.others.iter().map(|other| Offer::new(other).with_icon(icon::STAR).with_detail("likely"));
    let fields = offers::names(Some(&profile.schema)).into_iter();
    let fields = fields.filter(|field| profile.schema.get(&field.value).is_some_and(|field| field.listed));
    let members =
        profile.members.iter().map(|member| Offer::new(&member.expression).with_icon(theme::type_icon(member.ty)));
    for offer in likely.chain(fields.map(|field| Offer { value: quote_field(&field.value), ..field })).chain(members) {
        if offers.iter().all(|known| known.value != offer.value) {
            offers.push(offer);
        }
    }
    offers
}
