//! `OVER`: moves each window function into one `window` cell, and leaves the rest to read its columns.

use std::collections::HashMap;

use super::classify::{has_row_function, has_window};
use super::clauses::Clauses;
use super::lowering::Lowering;
use super::wire::{Wire, named};
use crate::data::{Error, Result};
use crate::expr::syntax::{Ast, Form, WindowSpec};
use crate::lang::cells::column;

/// The same `OVER` written out, if it names one of a `WINDOW` clause. That may name an earlier one in turn.
pub fn with_named_window(ast: &Ast, windows: &[(String, Ast)]) -> Result<Option<Ast>> {
    let Form::Over(own) = &ast.form else { return Ok(None) };
    let Some(name) = &own.base else { return Ok(None) };
    let index = windows.iter().position(|(known, _)| known.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let error = Error::usage(format!("there is no window `{name}`"));
        error.with_help(format!("after HAVING, add WINDOW {name} AS (ORDER BY …)"))
    })?;
    let base = with_named_window(&windows[index].1, &windows[..index])?.unwrap_or_else(|| windows[index].1.clone());
    let Form::Over(inherited) = &base.form else { return Ok(None) };
    let is_keyed = ast.children.len() > 1 + own.order.len() || !own.order.is_empty() && !inherited.order.is_empty();
    if is_keyed || own.frame.is_some() && inherited.frame.is_some() {
        return Err(Error::usage(format!("this can only add an order or a frame that `{name}` lacks"))
            .with_help("write it out"));
    }
    let framed = if own.frame.is_some() { own } else { inherited };
    let window =
        WindowSpec { base: None, order: [&inherited.order[..], &own.order].concat(), ..WindowSpec::clone(framed) };
    let children = [&ast.children[..1], &base.children[1..], &ast.children[1..]].concat();
    Ok(Some(Ast::new(Form::Over(Box::new(window)), children, ast.span.clone())))
}

impl Lowering<'_> {
    /// Every window is within one value of `partition`.
    pub fn windows(&mut self, wire: &mut Wire, clauses: &mut Clauses, partition: Option<&Ast>) -> Result<()> {
        let mut calls = Vec::new();
        clauses.each().for_each(|value| outermost_windows(value, &mut calls));
        let mut expanded = Vec::new();
        for call in &calls {
            if call.children.iter().any(has_window) || has_row_function(call) {
                let error = Error::usage("OVER or `unnest` cannot be used inside an OVER");
                return Err(error.with_help("put the inner one in a subquery").at(self.text, call.span.clone()));
            }
            let mut children = self.expand(wire, call)?.children;
            children.splice(1..1, partition.cloned());
            expanded.push(Ast::new(call.form.clone(), children, call.span.clone()));
        }
        // Named only now, since the joins of subqueries keep just the columns that the wire has.
        let mut names = HashMap::new();
        let mut compute = Vec::new();
        for (call, expanded) in calls.iter().zip(&expanded) {
            names.entry(call.to_string()).or_insert_with(|| {
                let name = wire.names.fresh(&format!("window of {}", call.children[0]));
                compute.push(named(expanded, &name));
                name
            });
        }
        if !calls.is_empty() {
            self.then(&mut wire.id, "window", "compute", compute);
        }
        clauses.each().for_each(|value| *value = reading_columns(value, &names));
        Ok(())
    }
}

fn outermost_windows(ast: &Ast, calls: &mut Vec<Ast>) {
    match ast.form {
        Form::Over(_) => calls.push(ast.clone()),
        _ => ast.children.iter().for_each(|child| outermost_windows(child, calls)),
    }
}

fn reading_columns(ast: &Ast, names: &HashMap<String, String>) -> Ast {
    match ast.form {
        Form::Over(_) => column(&names[&ast.to_string()]).spanning(ast.span.clone()),
        _ => Ast::new(
            ast.form.clone(),
            ast.children.iter().map(|child| reading_columns(child, names)).collect(),
            ast.span.clone(),
        ),
    }
}
