//! The moves in a table that need more than a click: a new column, a new name, a filter and a look-up.

mod look_up;

use egui::{Context, Key, Ui};

pub use self::look_up::LookUp;
use super::{Answer, buttons_if, modal};
use crate::app::action::Action;
use crate::app::forms::{self, FormContext};
use crate::app::results::{ResultAction, TableQuestion};
use crate::app::session::OpenNotebook;
use crate::app::{widgets, wording};
use crate::data::{Error, Result};
use crate::expr::syntax::{Ast, Form, parse};
use crate::expr::{Scope, quote_field};
use crate::notebook::table_edits::{TableEdit, uses_other_rows};
use crate::ops::Kind;

const WIDTH: f32 = 440.0;
const NEW_NAME: &str = "new_column";

pub struct TableDialog {
    wire: String,
    question: TableQuestion,
    name: String,
    /// A formula or a condition. A filter's is `None` until the column's values are known.
    text: Option<String>,
    look_up: LookUp,
    has_had_focus: bool,
}

impl TableDialog {
    pub fn new(wire: String, question: TableQuestion, look_up: LookUp) -> Self {
        let name = if let TableQuestion::Rename(column) = &question { column } else { NEW_NAME }.to_owned();
        Self { wire, question, name, text: None, look_up, has_had_focus: false }
    }

    pub fn show(&mut self, ctx: &Context, session: &OpenNotebook) -> Answer<Action> {
        let runner = &session.runner;
        let graph = session.document.graph();
        let wire = self.wire.clone();
        let wires = [&wire].into_iter().chain(&self.look_up.other);
        let inputs = Vec::from_iter(wires.map_while(|wire| runner.graph_check.schema(&runner.outline, wire).cloned()));
        let profile = session.profile(ctx, &wire);
        let context = session.form_context(&inputs, profile.as_deref());
        let edit = |edit| ResultAction::of_edit(graph, &wire, edit);
        let was_typing = ctx.text_edit_focused();
        let answer = match self.question.clone() {
            TableQuestion::LookUp => return self.look_up.show(ctx, session, &wire, &context),
            TableQuestion::AddColumn => modal(ctx, "Add a column", WIDTH, |ui| {
                self.name_box(ui);
                widgets::section(ui, "Formula");
                let text = self.text.get_or_insert_default();
                forms::lone_control(
                    ui,
                    "Formula",
                    "Such as amount * 1.2, or amount / sum(amount)",
                    Kind::Expression,
                    &context,
                    text,
                );
                let expression = text.trim().to_owned();
                let checked = free_name(&self.name, None, &context)
                    .and_then(|is_named| Ok(bound_formula(&expression, &context)? && is_named));
                let added = TableEdit::AddColumn { name: self.name.trim().into(), expression };
                finish(ui, "Add", checked, was_typing).map(|()| edit(added))
            }),
            TableQuestion::Rename(column) => modal(ctx, "Rename the column", WIDTH, |ui| {
                self.name_box(ui);
                let checked = free_name(&self.name, Some(&column), &context);
                let renamed = TableEdit::Rename { column, to: self.name.trim().into() };
                finish(ui, "Rename", checked, was_typing).map(|()| edit(renamed))
            }),
            TableQuestion::Filter(column) => modal(ctx, "Keep rows where", WIDTH, |ui| {
                let mut text =
                    self.text.clone().unwrap_or_else(|| forms::first_condition(&quote_field(&column), &context));
                let before = text.clone();
                forms::lone_control(ui, "Condition", "", Kind::Condition, &context, &mut text);
                if text != before {
                    self.text = Some(text.clone());
                }
                finish(ui, "Filter", bound(&text, &context), was_typing)
                    .map(|()| ResultAction::filter(graph, &wire, text))
            }),
        };
        answer.map(|action| Action::of_result(&wire, action))
    }

    fn name_box(&mut self, ui: &mut Ui) {
        widgets::section(ui, "Name");
        let response = widgets::text_box(ui, "Column name", "", &mut self.name);
        if !self.has_had_focus {
            response.request_focus();
            widgets::select_text(&response, &self.name, 0..self.name.len());
            self.has_had_focus = !ui.is_sizing_pass();
        }
    }
}

/// Whether the dialog is filled in, or else what is wrong with it.
type Checked = Result<bool>;

fn free_name(name: &str, old: Option<&str>, context: &FormContext) -> Checked {
    let name = name.trim();
    let is_taken = context.inputs.first().is_some_and(|schema| schema.listed().any(|field| field.name == name));
    if is_taken && old != Some(name) {
        return Err(Error::usage(format!("there is already a column named `{name}`")));
    }
    Ok(!name.is_empty() && old != Some(name))
}

fn bound(expression: &str, context: &FormContext) -> Checked {
    let Some(schema) = context.inputs.first().filter(|_| !expression.trim().is_empty()) else { return Ok(false) };
    Scope { schema, env: context.env }.bind(expression).map(|_| true)
}

/// Of a formula that looks at other rows, only the names can be checked here. Its cell checks the rest.
fn bound_formula(formula: &str, context: &FormContext) -> Checked {
    fn names(ast: &Ast, context: &FormContext) -> Checked {
        match ast.form {
            Form::Path(_) => bound(&ast.to_string(), context),
            _ => ast.children.iter().try_fold(true, |all, child| Ok(names(child, context)? && all)),
        }
    }
    parse(formula).ok().filter(uses_other_rows).map_or_else(|| bound(formula, context), |ast| names(&ast, context))
}

/// What is wrong, and the buttons. Enter in a text box answers too, unless a list of completions took it.
fn finish(ui: &mut Ui, verb: &str, checked: Checked, was_typing: bool) -> Answer<()> {
    widgets::optional(ui, |ui| {
        if let Err(error) = &checked {
            let help = error.help.as_deref().and_then(wording::advice).unwrap_or_default();
            ui.colored_label(ui.visuals().warn_fg_color, format!("{}. {help}", wording::sentence(&error.message)));
        }
    });
    let is_ready = checked.unwrap_or(false);
    let is_entered = was_typing && ui.input(|input| input.key_pressed(Key::Enter) && input.modifiers.is_none());
    match buttons_if(ui, is_ready, &[(verb, ())]) {
        Answer::Waiting if is_ready && is_entered => Answer::Given(()),
        answer => answer,
    }
}
