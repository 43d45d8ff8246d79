//! Building a condition from lists, with its text below to edit.

use egui::{Frame, Response, Ui};

use super::code::{self, Language};
use super::condition::{Clause, Condition, Operands, TESTS, Test};
use super::controls::{add_button, divided, row_with_trailing, select_button};
use super::picker::{Offer, Picker};
use super::slot::Slot;
use super::{FormContext, day, offers};
use crate::app::theme::{self, RADIUS, TIGHT, icon};
use crate::app::widgets;
use crate::data::Type;
use crate::expr::syntax::{Ast, Form, parse};
use crate::expr::{Scope, escape_parameters, substitute};

pub fn show(ui: &mut Ui, slot: Slot, text: &mut String) {
    // While the text is half typed the last clauses stay, so that the editor under them does not jump.
    let id = ui.make_persistent_id("clauses");
    let read = Condition::read(text).ok();
    let is_readable = read.is_some();
    let before = read.or_else(|| ui.data(|data| data.get_temp(id))).unwrap_or_default();
    let mut condition = before.clone();
    ui.add_enabled_ui(is_readable, |ui| {
        clauses(ui, slot, &mut condition);
        if condition != before {
            *text = condition.to_text();
        }
        add_from(&add_button(ui, "Add a condition", &slot.part("add")), slot.context, text);
    });
    ui.data_mut(|data| data.insert_temp(id, condition));
    code::editor(ui, Slot { default: "or type one", ..slot }, Language::Expression, text);
}

/// Makes `button` open a list of what to test, and adds the choice to `text`.
pub fn add_from(button: &Response, context: &FormContext, text: &mut String) {
    let humans = || context.schema().and_then(offers::humans_only);
    let offers = || {
        let humans = humans().map(|test| Offer::new(test).labelled("Leave out bots and assets").with_icon(icon::ROBOT));
        offers::expressions(context, false).into_iter().chain(humans).collect()
    };
    let Some(chosen) = Picker::OPEN.under(button, offers) else { return };
    let (Ok(mut condition), Ok(added)) = (Condition::read(text), parse(&chosen)) else { return };
    if humans().as_ref() == Some(&chosen) {
        _ = Condition::read(&chosen).and_then(|humans| condition.require(humans));
    } else {
        condition.clauses.push(first_clause(added, context));
    }
    *text = condition.to_text();
}

fn clauses(ui: &mut Ui, slot: Slot, condition: &mut Condition) {
    if condition.clauses.len() > 1 {
        ui.horizontal(|ui| {
            ui.selectable_value(&mut condition.any, false, "All of these");
            ui.selectable_value(&mut condition.any, true, "Any of these");
        });
    }
    let frame = Frame::new().fill(theme::colors(ui).subtle).corner_radius(RADIUS).inner_margin(TIGHT);
    let mut number = 0;
    condition.clauses.retain_mut(|clause| {
        number += 1;
        let slot = Slot { name: &format!("{} {number}", slot.name), ..slot };
        ui.push_id(number, |ui| frame.show(ui, |ui| edit_clause(ui, slot, clause)).inner).inner
    });
}

/// Gives whether the clause is kept.
fn edit_clause(ui: &mut Ui, slot: Slot, clause: &mut Clause) -> bool {
    const TEST_WIDTH: f32 = 104.0;
    let context = slot.context;
    let remove = |ui: &mut Ui| widgets::icon_button(ui, icon::X, &slot.part("remove"));
    let remove = row_with_trailing(ui, remove, |ui| {
        let subjects = || offers::expressions(context, false);
        let chosen = Picker::OPEN.select(ui, &slot.part("field"), &clause.subject.to_string(), "", subjects);
        if let Some(subject) = chosen.and_then(|text| parse(&text).ok()).filter(|subject| *subject != clause.subject) {
            *clause = first_clause(subject, context);
        }
    });
    let label = clause.test.label;
    let test = |ui: &mut Ui| {
        Picker::CLOSED
            .select(ui, &slot.part("test"), label, "", || TESTS.iter().map(|test| Offer::new(test.label)).collect())
    };
    let chosen = divided(ui, TEST_WIDTH, test, |ui| edit_operands(ui, slot, clause));
    if let Some(test) = chosen.and_then(|label| Test::labelled(&label)) {
        let mut values = values_of(clause, context);
        values.truncate(if test.operands == Operands::Several { usize::MAX } else { 1 });
        clause.test = test;
        set_values(clause, &values, context);
    }
    !remove.clicked()
}

fn edit_operands(ui: &mut Ui, slot: Slot, clause: &mut Clause) {
    if clause.test.operands == Operands::None {
        return;
    }
    let context = slot.context;
    let subject = clause.subject.to_string();
    let values = values_of(clause, context);
    let button = select_button(ui, &slot.part("value"), &values.join(", "), "empty text");
    let is_day = matches!(type_of(&clause.subject, context), Type::Time | Type::Date) && !clause.test.searches_text();
    let chosen = match clause.test.operands {
        Operands::Several => Picker::several(&values).under(&button, || offers::values(context, &subject)),
        _ if is_day => day::calendar_under(&button, context, &values.concat(), &[]),
        _ => Picker::OPEN.under(&button, || offers::values(context, &subject)),
    };
    let Some(chosen) = chosen else { return };
    match values.iter().position(|value| *value == chosen) {
        _ if clause.test.operands == Operands::One => set_values(clause, &[chosen], context),
        Some(_) if values.len() == 1 => {}
        Some(index) => _ = clause.operands.remove(index),
        None => clause.operands.push(literal(&chosen, clause, context)),
    }
}

/// A condition on `subject` for the user to start from.
pub fn first_condition(subject: &str, context: &FormContext) -> String {
    let clauses = Vec::from_iter(parse(subject).map(|subject| first_clause(subject, context)));
    Condition { clauses, ..Condition::default() }.to_text()
}

/// The test that people most often want of a subject.
fn first_clause(subject: Ast, context: &FormContext) -> Clause {
    let label = match type_of(&subject, context) {
        Type::Bool => "is true",
        Type::Time | Type::Date => "is at least",
        _ if offers::values(context, &subject.to_string()).is_empty() => "is set",
        _ => "is",
    };
    let mut clause = Clause { subject, test: Test::labelled(label).expect("it is in the table"), operands: Vec::new() };
    set_values(&mut clause, &[], context);
    clause
}

fn bound_type(subject: &Ast, context: &FormContext) -> Option<Type> {
    Some(Scope { schema: context.schema()?, env: context.env }.bind(&subject.to_string()).ok()?.ty)
}

/// What the subject's values seem to be.
fn type_of(subject: &Ast, context: &FormContext) -> Type {
    let profiled = context.profile.and_then(|profile| profile.of(&subject.to_string())).map(|field| field.ty);
    profiled.or_else(|| bound_type(subject, context)).unwrap_or(Type::Text)
}

/// The operands as a user reads them.
fn values_of(clause: &Clause, context: &FormContext) -> Vec<String> {
    let value = |operand: &Ast| match &operand.form {
        Form::Text(text) if text.contains("$${") => substitute(text, context.env).unwrap_or_else(|_| text.clone()),
        Form::Text(text) => text.clone(),
        _ => operand.to_string(),
    };
    clause.operands.iter().map(value).collect()
}

/// With no values, a test that needs one starts from the commonest, or from the data's first day.
fn set_values(clause: &mut Clause, values: &[String], context: &FormContext) {
    let usual = match type_of(&clause.subject, context) {
        Type::Time | Type::Date => day::first_day(context).to_string(),
        _ => offers::values(context, &clause.subject.to_string())
            .into_iter()
            .next()
            .map(|offer| offer.value)
            .unwrap_or_default(),
    };
    clause.operands = match (clause.test.operands, values) {
        (Operands::None, _) => Vec::new(),
        (_, []) => vec![literal(&usual, clause, context)],
        _ => values.iter().map(|value| literal(value, clause, context)).collect(),
    };
}

/// A value that a field holds as text is matched as text, so that `7` is not `007` and a long id keeps its digits.
fn literal(value: &str, clause: &Clause, context: &FormContext) -> Ast {
    let test = clause.test;
    let subject = &clause.subject;
    let is_in_data = || offers::values(context, &subject.to_string()).iter().any(|offer| offer.value == value);
    let is_plain = value.parse::<f64>().is_ok_and(|number| number.to_string() == value);
    let equals_as_number = bound_type(subject, context) == Some(Type::Number)
        || type_of(subject, context) == Type::Number && is_plain && !is_in_data();
    let wants_number = test.orders() || !test.searches_text() && equals_as_number;
    let is_parameter = |name: &str| context.env.params.contains_key(name);
    match parse(value) {
        Ok(number @ Ast { form: Form::Number(_), .. }) if wants_number => number,
        Ok(parameter) if matches!(&parameter.form, Form::Parameter(name) if is_parameter(name)) => parameter,
        _ => Ast::new(Form::Text(escape_parameters(value)), Vec::new(), 0..0),
    }
}
