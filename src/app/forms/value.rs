//! The control for one value of each kind.

use egui::{Checkbox, Ui};

use super::choices::in_words;
use super::code::{self, Language};
use super::controls::{self, row_with_trailing};
use super::picker::{Offer, Picker};
use super::slot::Slot;
use super::{FormContext, columns, condition_builder, day, offers, path};
use crate::app::theme::icon;
use crate::app::widgets::{self, text_box};
use crate::expr::escape_parameters;
use crate::ops::Kind;
use crate::ops::analytics::{ANY_EVENT, FunnelStep, WHOLE_RANGE};

const INTERVALS: [&str; 12] = [
    "1 hour",
    "1 day",
    "1 week",
    "1 month",
    "3 months",
    "7 days",
    "14 days",
    "30 days",
    "1 minute",
    "5 minutes",
    "30 minutes",
    "6 hours",
];

pub fn as_text(value: &toml::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// The same as `control`, outside a cell's form. `hint` is shown while it is empty.
pub fn lone_control(ui: &mut Ui, name: &str, hint: &str, kind: Kind, context: &FormContext, text: &mut String) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing = egui::Vec2::splat(crate::app::theme::TIGHT);
        control(ui, Slot { name, default: hint, unset: "", context }, kind, text);
    });
}

/// Edits one value of a kind.
pub fn control(ui: &mut Ui, slot: Slot, kind: Kind, text: &mut String) {
    match kind {
        Kind::Text | Kind::Number | Kind::SeriesName => _ = text_box(ui, slot.name, slot.default, text),
        Kind::Flag => flag(ui, slot, text),
        Kind::Count => count(ui, slot, text),
        Kind::Choice(choices) => {
            let shown = in_words(choices, slot.or_default(text));
            let offer = |choice: &&str| Offer::new(*choice).labelled(in_words(choices, choice));
            select_shown_as(ui, slot, Picker::CLOSED, &shown, text, || choices.iter().map(offer).collect());
        }
        Kind::Field => select(ui, slot, Picker::OPEN, text, || offers::names(slot.context.schema())),
        Kind::Interval => select(ui, slot, Picker::OPEN, text, || INTERVALS.map(Offer::new).into()),
        Kind::Period => {
            let whole = Offer::new(WHOLE_RANGE).labelled(WHOLE_RANGE_LABEL);
            let shown = if text.eq_ignore_ascii_case(WHOLE_RANGE) { WHOLE_RANGE_LABEL } else { slot.or_default(text) };
            let offers = || [whole].into_iter().chain(INTERVALS.map(Offer::new)).collect();
            if let Some(chosen) = Picker::OPEN.select(ui, slot.name, shown, "", offers) {
                *text = chosen;
            }
        }
        Kind::Event => select(ui, slot, Picker::OPEN, text, || events(slot.context)),
        Kind::FunnelStep => funnel_step(ui, slot, text),
        Kind::Day => day::control(ui, slot, text),
        Kind::InputPath => path::to_read(ui, slot, text),
        Kind::OutputPath => path::to_write(ui, slot, text),
        Kind::Condition => condition_builder::show(ui, slot, text),
        Kind::Expression => columns::expression(ui, slot, text, || offers::expressions(slot.context, false)),
        Kind::Column => columns::expression(ui, slot, text, || offers::expressions(slot.context, true)),
        Kind::Measure => columns::measure(ui, slot, &columns::MEASURES, text),
        Kind::WindowMeasure => columns::measure(ui, slot, &columns::WINDOW_MEASURES, text),
        Kind::SortKey => columns::sort_key(ui, slot, text),
        Kind::JoinKey => columns::join_key(ui, slot, text),
        Kind::Markdown => code::editor(ui, slot, Language::Prose, text),
        Kind::Command => code::editor(ui, slot, Language::Command, text),
        Kind::Query => code::editor(ui, slot, Language::Query, text),
        Kind::Pig => code::editor(ui, slot, Language::Pig, text),
        Kind::List(_) | Kind::NamedExpressions | Kind::Series | Kind::Formulas | Kind::Annotations => {
            unreachable!("no setting is a list of lists")
        }
    }
}

pub fn value_of(ui: &mut Ui, slot: Slot, expression: &str, text: &mut String) {
    let escaped = |offer: Offer| Offer { value: escape_parameters(&offer.value), ..offer };
    select(ui, slot, Picker::OPEN, text, || {
        offers::values(slot.context, expression).into_iter().map(escaped).collect()
    });
}

fn flag(ui: &mut Ui, slot: Slot, text: &mut String) {
    let mut is_on = slot.or_default(text).eq_ignore_ascii_case("true");
    if ui.add(Checkbox::new(&mut is_on, slot.name)).changed() {
        *text = if is_on == (slot.default == "true") { String::new() } else { is_on.to_string() };
    }
}

fn count(ui: &mut Ui, slot: Slot, text: &mut String) {
    let buttons = |ui: &mut Ui| {
        [(icon::PLUS, "more"), (icon::MINUS, "fewer")]
            .map(|(icon, part)| widgets::icon_button(ui, icon, &slot.part(part)))
    };
    let hint = if slot.default.is_empty() { slot.unset } else { slot.default };
    let [more, fewer] = row_with_trailing(ui, buttons, |ui| _ = text_box(ui, slot.name, hint, text));
    let step = i64::from(more.clicked()) - i64::from(fewer.clicked());
    if step != 0 {
        *text = slot.or_default(text).trim().parse::<u64>().unwrap_or(0).saturating_add_signed(step).to_string();
    }
}

fn select(ui: &mut Ui, slot: Slot, picker: Picker, text: &mut String, offers: impl FnOnce() -> Vec<Offer>) {
    let shown = match slot.or_default(text) {
        ANY_EVENT => ANY_EVENT_LABEL,
        other => other,
    };
    let shown = shown.to_owned();
    select_shown_as(ui, slot, picker, &shown, text, offers);
}

fn select_shown_as(
    ui: &mut Ui,
    slot: Slot,
    picker: Picker,
    shown: &str,
    text: &mut String,
    offers: impl FnOnce() -> Vec<Offer>,
) {
    let shown = if shown.is_empty() { slot.unset } else { shown };
    let cleared = if slot.unset.is_empty() { "Clear" } else { slot.unset };
    let clear =
        (slot.default.is_empty() && !text.is_empty()).then(|| Offer::new("").labelled(cleared).with_icon(icon::X));
    let offers = || offers().into_iter().chain(clear).collect();
    if let Some(chosen) = picker.select(ui, slot.name, shown, "Choose…", offers) {
        *text = chosen;
    }
}

const ANY_EVENT_LABEL: &str = "Any event";
const WHOLE_RANGE_LABEL: &str = "The whole range";

pub fn events(context: &FormContext) -> Vec<Offer> {
    let named = offers::values(context, "event").into_iter();
    let named = named.map(|offer| Offer { value: escape_parameters(&offer.value), ..offer });
    [Offer::new(ANY_EVENT).labelled(ANY_EVENT_LABEL)].into_iter().chain(named).collect()
}

fn funnel_step(ui: &mut Ui, slot: Slot, text: &mut String) {
    let before = FunnelStep::from_setting(text);
    let mut event = before.event.clone();
    // While it is being typed, the condition is kept as it is: a step's text drops the spaces around it.
    let id = ui.make_persistent_id("condition");
    let typed = ui.data(|data| data.get_temp::<(String, String)>(id)).filter(|(setting, _)| setting == text);
    let written = typed.map(|(_, condition)| condition).or(before.condition.clone());
    let mut condition = written.clone().unwrap_or_default();

    let narrow = |ui: &mut Ui| widgets::icon_button(ui, icon::FUNNEL_SIMPLE, &slot.part("add a condition"));
    let narrow =
        row_with_trailing(ui, narrow, |ui| select(ui, slot, Picker::OPEN, &mut event, || events(slot.context)));
    condition_builder::add_from(&narrow, slot.context, &mut condition);
    if !condition.is_empty() {
        controls::caption(ui, "Only where");
        condition_builder::show(ui, Slot { name: &slot.part("where"), ..slot }, &mut condition);
    }
    if event != before.event || condition != written.unwrap_or_default() {
        *text = FunnelStep { event, condition: Some(condition.clone()).filter(|text| !text.trim().is_empty()) }
            .to_setting();
        ui.data_mut(|data| data.insert_temp(id, (text.clone(), condition)));
    }
}
