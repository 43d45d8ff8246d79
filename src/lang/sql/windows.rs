//! `OVER`: moves each window function into one `window` cell, and leaves the rest to read its columns.

use super::lower::Lowering;
use super::select::Pending;
use crate::data::{Error, Result};
use crate::expr::syntax::{Ast, Form};
use crate::lang::cells::{Names, column, named};

pub fn has_window(ast: &Ast) -> bool {
    ast.contains(&|node| matches!(node.form, Form::Over(_)))
}

impl Lowering<'_> {
    /// Whether there were any.
    pub fn windows(&mut self, wire: &mut String, pending: &mut Pending) -> Result<bool> {
        let (mut names, mut calls) = (pending.names.clone(), Vec::new());
        for value in pending.each() {
            *value = self.extract_windows(value, &mut names, &mut calls)?;
        }
        if !calls.is_empty() {
            let compute: Vec<String> = calls.iter().map(|(call, name)| named(call, name)).collect();
            self.cells.then(wire, "window", "compute", compute);
        }
        Ok(!calls.is_empty())
    }

    fn extract_windows(&self, ast: &Ast, names: &mut Names, calls: &mut Vec<(Ast, String)>) -> Result<Ast> {
        if !matches!(ast.form, Form::Over(_)) {
            return ast.map_children(|child| self.extract_windows(child, names, calls));
        }
        if ast.children.iter().any(has_window) {
            let error = Error::usage("OVER cannot be used inside another").with_help("put the inner one in a subquery");
            return Err(error.at(self.text, ast.span.clone()));
        }
        let index = calls.iter().position(|(known, _)| known == ast).unwrap_or_else(|| {
            calls.push((ast.clone(), names.fresh(&format!("window of {}", ast.children[0]))));
            calls.len() - 1
        });
        Ok(column(&calls[index].1))
    }
}
