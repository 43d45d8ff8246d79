//! Settings that hold several items: adding, removing and ordering them.
//!
//! Each function gives `Some` only after an edit, with the setting's new value.

use egui::{Button, Popup, RichText, Ui};
use toml::Value;

use super::controls::{add_button, divided, row_with_trailing};
use super::picker::{Offer, Picker};
use super::slot::Slot;
use super::value::{self, as_text};
use super::{columns, offers};
use crate::app::theme::{ROW, TIGHT, icon};
use crate::app::widgets::{self, settled_text_box};
use crate::expr::syntax::parse_named;
use crate::ops::Kind;
use crate::ops::analytics::FunnelStep;

pub fn of_kind(ui: &mut Ui, slot: Slot, kind: Kind, given: Option<&Value>) -> Option<Option<Value>> {
    let before: Vec<String> = match given {
        Some(Value::Array(items)) => items.iter().map(as_text).collect(),
        one => one.map(as_text).into_iter().collect(),
    };
    let mut items = before.clone();
    match kind {
        Kind::Choice(choices) => toggles(ui, slot, choices, &mut items),
        // There is no use in making someone add the first.
        Kind::InputPath if items.is_empty() => {
            let mut path = String::new();
            value::control(ui, Slot { name: &format!("{} 1", slot.name), ..slot }, kind, &mut path);
            items.extend(Some(path).filter(|path| !path.is_empty()));
        }
        Kind::Day if items.len() <= 2 => first_and_last_day(ui, slot, &mut items),
        _ => {
            if items.is_empty() && !slot.unset.is_empty() {
                ui.weak(slot.unset);
            }
            rows(ui, slot, kind, &mut items);
            items.extend(new_item(ui, slot, kind));
        }
    }
    (items != before).then(|| match items.as_slice() {
        [] => None,
        [only] if given.is_some_and(|given| !given.is_array()) => Some(only.as_str().into()),
        _ => Some(items.into()),
    })
}

fn first_and_last_day(ui: &mut Ui, slot: Slot, items: &mut Vec<String>) {
    let shown = (items.len() + 1).min(2);
    items.resize(shown, String::new());
    for (item, (part, unset)) in
        items.iter_mut().zip([("first day", slot.unset), ("last day", "To (or just that day)")])
    {
        ui.push_id(part, |ui| value::control(ui, Slot { name: &slot.part(part), unset, ..slot }, Kind::Day, item));
    }
    // The first stays while it is being typed anew, so that the last does not take its place.
    while items.pop_if(|item| item.is_empty()).is_some() {}
}

fn toggles(ui: &mut Ui, slot: Slot, choices: &[&str], items: &mut Vec<String>) {
    ui.horizontal_wrapped(|ui| {
        for choice in choices {
            let is_on = items.iter().any(|item| item.eq_ignore_ascii_case(choice));
            let text = format!("{}  {choice}", if is_on { icon::CHECK_SQUARE } else { icon::SQUARE });
            if widgets::named(ui.add(Button::new(text).selected(is_on)), &slot.part(choice)).clicked() {
                items.retain(|item| !item.eq_ignore_ascii_case(choice));
                items.extend((!is_on).then(|| choice.to_string()));
            }
        }
    });
}

fn rows(ui: &mut Ui, slot: Slot, kind: Kind, items: &mut Vec<String>) {
    let count = items.len();
    let mut removed = None;
    let mut swapped = None;
    for (index, item) in items.iter_mut().enumerate() {
        let slot = Slot { name: &format!("{} {}", slot.name, index + 1), default: "", ..slot };
        let row = |ui: &mut Ui| {
            let remove = |ui: &mut Ui| widgets::icon_button(ui, icon::X, &slot.part("remove"));
            let remove = row_with_trailing(ui, remove, |ui| {
                if count == 1 {
                    return value::control(ui, slot, kind, item);
                }
                let place = |ui: &mut Ui| place_menu(ui, slot, index, count);
                let target = divided(ui, ROW - TIGHT, place, |ui| value::control(ui, slot, kind, item));
                swapped = swapped.or(target.map(|target| (index, target)));
            });
            removed = removed.or(remove.clicked().then_some(index));
        };
        ui.push_id(index, row);
        if matches!(kind, Kind::Measure | Kind::WindowMeasure) && index + 1 < count {
            ui.add_space(TIGHT);
        }
    }
    if let Some((one, other)) = swapped {
        items.swap(one, other);
    } else if let Some(index) = removed {
        items.remove(index);
    }
}

/// An item's number, which opens a menu to move it. Gives the place that was chosen.
fn place_menu(ui: &mut Ui, slot: Slot, index: usize, count: usize) -> Option<usize> {
    ui.spacing_mut().button_padding.x = TIGHT + 2.0;
    let number = Button::new(RichText::new((index + 1).to_string()).weak()).frame_when_inactive(false).truncate();
    let number = widgets::named(ui.add(number), &slot.part("move")).on_hover_text("Move up or down");
    let moves = [("Move up", index.checked_sub(1)), ("Move down", Some(index + 1).filter(|next| *next < count))];
    let menu = |ui: &mut Ui| {
        let chosen = moves.map(|(name, to)| to.filter(|_| ui.button(name).clicked()));
        chosen.into_iter().flatten().next()
    };
    Popup::menu(&number).show(menu)?.inner
}

fn new_item(ui: &mut Ui, slot: Slot, kind: Kind) -> Option<String> {
    let button = add_button(ui, "Add", &slot.part("add"));
    let context = slot.context;
    let pick = |offers: &dyn Fn() -> Vec<Offer>| Picker::OPEN.under(&button, offers);
    match kind {
        Kind::Field => pick(&|| offers::names(context.schema())),
        Kind::Expression | Kind::SortKey => pick(&|| offers::expressions(context, false)),
        Kind::Column => pick(&|| offers::expressions(context, true)),
        Kind::Measure => pick(&|| columns::suggested_measures(&columns::MEASURES, context)),
        Kind::WindowMeasure => pick(&|| columns::suggested_measures(&columns::WINDOW_MEASURES, context)),
        Kind::JoinKey => pick(&|| columns::likely_join_keys(context)),
        Kind::Event => pick(&|| value::events(context)),
        Kind::FunnelStep => {
            pick(&|| value::events(context)).map(|event| FunnelStep { event, condition: None }.to_setting())
        }
        _ => button.clicked().then(String::new),
    }
}

pub fn of_named_expressions(ui: &mut Ui, slot: Slot, given: Option<&Value>) -> Option<Option<Value>> {
    let table = given.and_then(Value::as_table).into_iter().flatten();
    let before: Vec<(String, String)> = table.map(|(name, value)| (name.clone(), as_text(value))).collect();
    let is_taken = |name: &str| before.iter().any(|(taken, _)| taken == name);
    let mut pairs = Vec::new();
    for (name, expression) in &before {
        let slot = Slot { name: &slot.part(name), ..slot };
        let mut renamed = name.clone();
        let mut expression = expression.clone();
        let pair = |ui: &mut Ui| {
            settled_text_box(ui, &slot.part("name"), "Name", &mut renamed);
            value::control(ui, slot, Kind::Expression, &mut expression);
            ui.add_space(TIGHT);
        };
        let row =
            |ui: &mut Ui| row_with_trailing(ui, |ui| widgets::icon_button(ui, icon::X, &slot.part("remove")), pair);
        if !ui.push_id(name, row).inner.clicked() {
            let is_usable = !renamed.trim().is_empty() && !is_taken(renamed.trim());
            pairs.push((if is_usable { renamed.trim().into() } else { name.clone() }, expression));
        }
    }
    if let Some(added) = new_item(ui, slot, Kind::Column) {
        let named = parse_named(&added).ok().filter(|(name, _)| *name != added);
        let (stem, expression) = named.map_or(("field".into(), added), |(name, value)| (name, value.to_string()));
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        pairs.extend([stem.clone()].into_iter().chain(numbered).find(|name| !is_taken(name)).zip(Some(expression)));
    }
    (pairs != before).then(|| {
        let table: toml::Table = pairs.into_iter().map(|(name, expression)| (name, expression.into())).collect();
        (!table.is_empty()).then_some(Value::Table(table))
    })
}
