//! Controls for the settings that are expressions: columns, measures, and the keys of sorts and joins.

use egui::Ui;

use super::code::{self, Language};
use super::controls::{divided, row_with_trailing};
use super::picker::{Offer, Picker};
use super::slot::Slot;
use super::{FormContext, offers};
use crate::app::theme::{TIGHT, icon};
use crate::app::widgets;
use crate::data::{Schema, Type};
use crate::expr::quote_field;
use crate::expr::syntax::{Ast, Comparison, Cursor, Dialect, Direction, Form, parse, parse_named};

/// A measure that can be put together from lists.
pub struct MeasureTemplate {
    label: &'static str,
    /// `{}` stands for the field.
    template: &'static str,
    /// The result's name, which the field's is added to.
    name: &'static str,
    needs_numbers: bool,
}

const fn recipe(
    label: &'static str,
    template: &'static str,
    name: &'static str,
    needs_numbers: bool,
) -> MeasureTemplate {
    MeasureTemplate { label, template, name, needs_numbers }
}

pub const MEASURES: [MeasureTemplate; 11] = [
    recipe("Count rows", "count(*)", "count", false),
    recipe("Count distinct", "count(DISTINCT {})", "distinct", false),
    recipe("Sum", "sum({})", "total", true),
    recipe("Average", "avg({})", "average", true),
    recipe("Median", "median({})", "median", true),
    recipe("95th percentile", "quantile({}, 0.95)", "p95", true),
    recipe("Minimum", "min({})", "min", false),
    recipe("Maximum", "max({})", "max", false),
    recipe("First", "first({})", "first", false),
    recipe("Last", "last({})", "last", false),
    recipe("Count values", "count({})", "count", false),
];

pub const WINDOW_MEASURES: [MeasureTemplate; 6] = [
    recipe("Rank", "rank()", "rank", false),
    recipe("Running sum", "running_sum({})", "running", true),
    recipe("Moving average", "moving_avg({}, 7)", "moving", true),
    recipe("Share of total", "share({})", "share", true),
    recipe("Previous", "lag({})", "previous", false),
    recipe("Next", "lead({})", "next", false),
];

impl MeasureTemplate {
    fn takes_field(&self) -> bool {
        self.template.contains("{}")
    }

    fn name_for(&self, field: &str) -> String {
        let words = field.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        [self.name].into_iter().chain(words.filter(|_| self.takes_field())).collect::<Vec<_>>().join("_")
    }

    /// `EXPR AS NAME`, under the user's own name if there is one.
    fn write(&self, field: &str, own_name: Option<&str>) -> String {
        let name = own_name.map_or_else(|| self.name_for(field), String::from);
        format!("{} AS {}", self.template.replace("{}", field), quote_field(&name))
    }

    /// The field that it was applied to, if it made `measure`.
    fn field_in(&self, measure: &Ast) -> Option<String> {
        let field = measure.children.first().filter(|_| self.takes_field()).map(Ast::to_string).unwrap_or_default();
        (parse(&self.template.replace("{}", &field)).ok()? == *measure).then_some(field)
    }

    /// The fields that it makes sense for, likeliest first.
    fn suited_fields(&self, context: &FormContext) -> Vec<String> {
        let mut fields = context.schema().map(offers::visible).unwrap_or_default();
        fields.retain(|field| !self.needs_numbers || offers::apparent_type(field) == Type::Number);
        fields.sort_by_key(|field| (field.name == "user") == self.needs_numbers);
        fields.iter().map(|field| quote_field(&field.name)).collect()
    }
}

/// An editor with a list beside it.
pub fn expression(ui: &mut Ui, slot: Slot, text: &mut String, offers: impl FnOnce() -> Vec<Offer>) {
    let list = |ui: &mut Ui| widgets::icon_button(ui, icon::CARET_DOWN, &slot.part("choose"));
    let slot = Slot { default: if slot.default.is_empty() { "Type or choose" } else { slot.default }, ..slot };
    let list = row_with_trailing(ui, list, |ui| code::editor(ui, slot, Language::Expression, text));
    let clear = (!text.is_empty()).then(|| Offer::new("").labelled("Clear").with_icon(icon::X));
    if let Some(chosen) = Picker::CLOSED.under(&list, || offers().into_iter().chain(clear).collect()) {
        *text = chosen;
    }
}

/// Each recipe for its likeliest field.
pub fn suggested_measures(recipes: &[MeasureTemplate], context: &FormContext) -> Vec<Offer> {
    let offer = |recipe: &MeasureTemplate| {
        let field = recipe.suited_fields(context).into_iter().next().unwrap_or_default();
        let detail = if recipe.takes_field() { field.as_str() } else { "" };
        (!recipe.takes_field() || !field.is_empty())
            .then(|| Offer::new(recipe.write(&field, None)).labelled(recipe.label).with_detail(detail))
    };
    recipes.iter().filter_map(offer).collect()
}

pub fn measure(ui: &mut Ui, slot: Slot, recipes: &[MeasureTemplate], text: &mut String) {
    let parsed = parse_named(slot.or_default(text)).ok();
    let made =
        parsed.as_ref().and_then(|(_, ast)| recipes.iter().find_map(|recipe| Some((recipe, recipe.field_in(ast)?))));
    let (recipe, field) = made.map_or((None, String::new()), |(recipe, field)| (Some(recipe), field));
    let is_own = |name: &String| {
        name != slot.or_default(text).trim() && recipe.is_none_or(|recipe| *name != recipe.name_for(&field))
    };
    let own_name = parsed.map(|(name, _)| name).filter(is_own);

    let label = recipe.map_or(if text.is_empty() { slot.unset } else { "Custom" }, |recipe| recipe.label);
    let clear = (!text.is_empty()).then(|| Offer::new("Clear").with_icon(icon::X));
    let pick_recipe = |ui: &mut Ui| {
        let labels = || recipes.iter().map(|recipe| Offer::new(recipe.label)).chain(clear).collect();
        Picker::CLOSED.select(ui, &slot.part("function"), label, "Choose…", labels)
    };
    let mut new_field = None;
    let new_label = if recipe.is_some_and(MeasureTemplate::takes_field) {
        divided(ui, (ui.available_width() - TIGHT) * 0.56, pick_recipe, |ui| {
            new_field =
                Picker::OPEN.select(ui, &slot.part("field"), &field, "", || offers::expressions(slot.context, false));
        })
    } else {
        ui.scope(pick_recipe).inner
    };
    if let Some(label) = new_label {
        let written = recipes.iter().find(|recipe| recipe.label == label).map(|recipe| {
            let suited = recipe.suited_fields(slot.context);
            let kept = suited.iter().find(|suited| **suited == field).or(suited.first());
            recipe.write(kept.unwrap_or(&field), own_name.as_deref())
        });
        *text = written.unwrap_or_default();
    } else if let Some((recipe, field)) = recipe.zip(new_field) {
        *text = recipe.write(&field, own_name.as_deref());
    }
    let slot = Slot { default: if slot.default.is_empty() { "or type one" } else { slot.default }, ..slot };
    code::editor(ui, slot, Language::Expression, text);
}

pub fn sort_key(ui: &mut Ui, slot: Slot, text: &mut String) {
    let parts = Cursor::new(text, Dialect::Expression).ok().and_then(|mut cursor| {
        cursor.expression().ok()?;
        let key = text[cursor.span_from(0)].to_owned();
        let direction = cursor.direction();
        cursor.finish().ok().map(|()| (key, direction))
    });
    let direction = parts.as_ref().map(|(_, direction)| *direction).unwrap_or_default();
    let (icon, action) =
        if direction.descending { (icon::ARROW_DOWN, "make ascending") } else { (icon::ARROW_UP, "make descending") };
    let keys = || {
        let keys = offers::expressions(slot.context, false).into_iter();
        keys.map(|offer| Offer { value: format!("{}{direction}", offer.value), ..offer }).collect()
    };
    let turn = row_with_trailing(
        ui,
        |ui| widgets::icon_button(ui, icon, &slot.part(action)),
        |ui| expression(ui, slot, text, keys),
    );
    if let Some((key, _)) = parts.filter(|_| turn.clicked()) {
        *text = format!("{key}{}", Direction { descending: !direction.descending, ..direction });
    }
}

/// The fields of the left input, with those that the right one has too first.
pub fn likely_join_keys(context: &FormContext) -> Vec<Offer> {
    let is_shared = |offer: &Offer| context.inputs.get(1).is_some_and(|right| right.get(&offer.label).is_some());
    let mut keys = quoted_names(context.inputs.first());
    keys.sort_by_key(|offer| !is_shared(offer));
    keys.into_iter().map(|offer| if is_shared(&offer) { offer.with_detail("in both") } else { offer }).collect()
}

fn quoted_names(schema: Option<&Schema>) -> Vec<Offer> {
    offers::names(schema).into_iter().map(|offer| Offer { value: quote_field(&offer.value), ..offer }).collect()
}

/// The left and the right side of a join's key.
pub fn key_sides(key: &str) -> [String; 2] {
    match parse(key) {
        Ok(Ast { form: Form::Compare(Comparison::Equal), children, .. }) => {
            [0, 1].map(|side| children[side].to_string())
        }
        _ => [key.into(), key.into()],
    }
}

pub fn join_key(ui: &mut Ui, slot: Slot, text: &mut String) {
    let before = key_sides(text);
    let side = |ui: &mut Ui, input: usize, name: &str| {
        let fields = || quoted_names(slot.context.inputs.get(input));
        Picker::OPEN.select(ui, &slot.part(name), &before[input], name, fields).unwrap_or_else(|| before[input].clone())
    };
    let mut right = String::new();
    let left =
        divided(ui, (ui.available_width() - TIGHT) / 2.0, |ui| side(ui, 0, "left"), |ui| right = side(ui, 1, "right"));
    if [&left, &right] != [&before[0], &before[1]] {
        // With only one side chosen, the other is taken to have the same name.
        *text = if left == right || left.is_empty() || right.is_empty() {
            left.max(right)
        } else {
            format!("{left} = {right}")
        };
    }
}
