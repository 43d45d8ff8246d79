//! A segment's series: for each, its event, what is counted, a condition and a trailing window.

use egui::Ui;

use super::entries::{VALUE, edit_each, entries, follow, free_name, metric_names, set};
use crate::app::forms::code::{self, Language};
use crate::app::forms::controls::{add_button, caption, divided, row_with_trailing};
use crate::app::forms::picker::{Offer, Picker};
use crate::app::forms::slot::Slot;
use crate::app::forms::value::{self, as_text};
use crate::app::forms::{Change, columns, condition_builder};
use crate::app::theme::{TIGHT, icon};
use crate::app::widgets;
use crate::graph::Cell;
use crate::ops::Kind;
use crate::ops::analytics::{ANY_EVENT, SegmentSeries};

const COUNTED: [&str; 3] = ["Events", "Users", "A measure"];

pub fn edit(ui: &mut Ui, slot: Slot, cell: &Cell) -> Vec<Change> {
    let before = entries(cell, "series");
    let mut series = before.clone();
    let mut renaming = edit_each(ui, slot, cell, &mut series, |ui, slot, _, text| edit_one(ui, slot, text));
    let mut changes = Vec::new();
    let button = add_button(ui, "Add a series", &slot.part("add"));
    if let Some(event) = Picker::OPEN.under(&button, || value::events(slot.context)) {
        let mut taken = metric_names(cell);
        let first = plain_series(cell);
        let added = SegmentSeries { event, unique: first.unique, ..SegmentSeries::default() };
        if series.is_empty() {
            // What the cell counted so far becomes its first series.
            let name = free_name(&likely_name(&first), &taken);
            taken.push(name.clone());
            renaming = Some((VALUE.into(), Some(name.clone())));
            series.push((name, first.to_string()));
            let moved = ["event", "unique", "measure", "ratio", "rates"].into_iter();
            changes.extend(moved.filter(|key| cell.settings.contains_key(*key)).map(|key| (key.into(), None)));
        }
        series.push((free_name(&likely_name(&added), &taken), added.to_string()));
    }
    changes.extend((series != before).then(|| set("series", series)));
    changes.extend(follow(cell, entries(cell, "formulas"), renaming));
    changes
}

fn plain_series(cell: &Cell) -> SegmentSeries {
    let text = |key: &str| cell.settings.get(key).map(as_text).filter(|text| !text.trim().is_empty());
    let event = text("event").unwrap_or_else(|| ANY_EVENT.into());
    SegmentSeries { event, unique: cell.is_on("unique"), measure: text("measure"), ..SegmentSeries::default() }
}

fn likely_name(series: &SegmentSeries) -> String {
    match (series.event.as_str(), &series.measure) {
        (_, Some(measure)) => measure.rsplit(" AS ").next().unwrap_or_default().into(),
        (ANY_EVENT, None) => if series.unique { "users" } else { "events" }.into(),
        (event, None) => event.into(),
    }
}

fn edit_one(ui: &mut Ui, slot: Slot, text: &mut String) {
    // While a part is half typed the text cannot be read, so the parts are kept as they are.
    let id = ui.make_persistent_id("parts");
    let typed = ui.data(|data| data.get_temp::<(String, SegmentSeries)>(id)).filter(|(setting, _)| setting == text);
    let Some(before) = typed.map(|(_, series)| series).or_else(|| text.parse().ok()) else {
        return code::editor(ui, slot, Language::Query, text);
    };
    let mut series = before.clone();
    let mut condition = series.condition.take().unwrap_or_default();
    let mut span = series.span.take().unwrap_or_default();

    let narrow = |ui: &mut Ui| widgets::icon_button(ui, icon::FUNNEL_SIMPLE, &slot.part("add a condition"));
    let event = |ui: &mut Ui| {
        value::control(
            ui,
            Slot { name: &slot.part("event"), default: ANY_EVENT, ..slot },
            Kind::Event,
            &mut series.event,
        )
    };
    condition_builder::add_from(&row_with_trailing(ui, narrow, event), slot.context, &mut condition);
    let counted = COUNTED[if series.measure.is_some() { 2 } else { usize::from(series.unique) }];
    let choose =
        |ui: &mut Ui| Picker::CLOSED.select(ui, &slot.part("count"), counted, "", || COUNTED.map(Offer::new).into());
    let window = |ui: &mut Ui| {
        value::control(
            ui,
            Slot { name: &slot.part("trailing window"), unset: "In each period", ..slot },
            Kind::Interval,
            &mut span,
        )
    };
    if let Some(chosen) =
        divided(ui, (ui.available_width() - TIGHT) * 0.45, choose, window).filter(|chosen| chosen != counted)
    {
        series.unique = chosen == COUNTED[1];
        series.measure = (chosen == COUNTED[2]).then(|| likely_measure(slot));
    }
    if let Some(measure) = &mut series.measure {
        value::control(ui, Slot { name: &slot.part("measure"), ..slot }, Kind::Measure, measure);
    }
    if !condition.is_empty() {
        caption(ui, "Only where");
        condition_builder::show(ui, Slot { name: &slot.part("where"), ..slot }, &mut condition);
    }

    let given = |text: &String| !text.trim().is_empty();
    series.condition = Some(condition).filter(given);
    series.span = Some(span).filter(given);
    if series != before {
        *text = SegmentSeries { measure: series.measure.clone().filter(given), ..series.clone() }.to_string();
        ui.data_mut(|data| data.insert_temp(id, (text.clone(), series)));
    }
}

fn likely_measure(slot: Slot) -> String {
    let offers = columns::suggested_measures(&columns::MEASURES, slot.context);
    offers.into_iter().map(|offer| offer.value).find(|measure| measure.starts_with("sum(")).unwrap_or_default()
}
