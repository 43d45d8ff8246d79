//! `GROUP BY`: moves keys and aggregates into an `aggregate` cell, and leaves the rest to read its columns.

use super::lower::Lowering;
use super::select::Pending;
use crate::data::{Error, Result};
use crate::expr::syntax::{Ast, Form};
use crate::expr::{Function, is_aggregate};
use crate::graph::Cell;
use crate::lang::cells::{Names, column, named};

/// Whether it aggregates groups. The call before `OVER` does not, though its arguments may.
pub fn has_aggregate(ast: &Ast) -> bool {
    match &ast.form {
        Form::Over(_) => window_inputs(&ast.children[0]).into_iter().chain(&ast.children[1..]).any(has_aggregate),
        _ => is_aggregate(ast) || ast.children.iter().any(has_aggregate),
    }
}

/// The arguments and the filter of the call before `OVER`.
fn window_inputs(call: &Ast) -> Vec<&Ast> {
    match (&call.form, &call.children[..]) {
        (Form::Filter, [call, condition]) => call.children.iter().chain([condition]).collect(),
        _ => call.children.iter().collect(),
    }
}

/// The columns of the `aggregate` cell: its keys, then its measures.
struct Columns<'a> {
    text: &'a str,
    values: Vec<(Ast, String)>,
    /// The items, whose names the columns take where they can, so that the cell reads well.
    wishes: Vec<(Ast, String)>,
    names: Names,
}

impl Columns<'_> {
    fn find(&self, value: &Ast) -> Option<Ast> {
        self.values.iter().find(|(known, _)| known == value).map(|(_, name)| column(name))
    }

    fn add(&mut self, value: &Ast) -> Ast {
        self.find(value).unwrap_or_else(|| {
            let wish = self.wishes.iter().find(|(item, _)| item == value);
            let name = self.names.fresh(&wish.map_or_else(|| value.to_string(), |(_, name)| name.clone()));
            self.values.push((value.clone(), name.clone()));
            column(&name)
        })
    }

    fn extract(&mut self, ast: &Ast) -> Result<Ast> {
        if let Some(known) = self.find(ast) {
            return Ok(known);
        }
        match &ast.form {
            _ if is_aggregate(ast) => Ok(self.add(ast)),
            Form::Path(steps) => {
                let name = steps.join(".");
                Err(Error::usage(format!("`{name}` is neither in GROUP BY nor inside an aggregate"))
                    .with_help(format!("group by it, or pick one of its values, as in first({ast})"))
                    .at(self.text, ast.span.clone()))
            }
            Form::Over(_) => {
                let call = &ast.children[0];
                ast.map_children(|child| {
                    if std::ptr::eq(child, call) { self.extract_inputs(call) } else { self.extract(child) }
                })
            }
            Form::Call { name, .. } if let Err(unknown) = Function::named(name) => {
                Err(unknown.at(self.text, ast.span.clone()))
            }
            _ => ast.map_children(|child| self.extract(child)),
        }
    }

    fn extract_inputs(&mut self, call: &Ast) -> Result<Ast> {
        let filtered = call.children.first().filter(|_| call.form == Form::Filter);
        call.map_children(|child| match filtered {
            Some(inner) if std::ptr::eq(inner, child) => self.extract_inputs(inner),
            _ => self.extract(child),
        })
    }
}

impl Lowering<'_> {
    pub fn group(&mut self, wire: &mut String, keys: &[Ast], pending: &mut Pending) -> Result<()> {
        pending.items.retain(|item| item.listed);
        let wishes = pending.items.iter().map(|item| (item.value.clone(), item.name.clone())).collect();
        let mut columns = Columns { text: self.text, values: Vec::new(), wishes, names: Names::default() };
        keys.iter().for_each(|key| _ = columns.add(key));
        let key_count = columns.values.len();
        for value in pending.each() {
            *value = columns.extract(value)?;
        }
        if columns.values.is_empty() {
            columns.add(&Ast::call("count", vec![Ast::new(Form::Star, Vec::new(), 0..0)], 0..0));
        }
        let mut by: Vec<String> = columns.values.iter().map(|(value, name)| named(value, name)).collect();
        let compute = by.split_off(key_count);
        *wire =
            self.cells.add(Cell::new("aggregate", "aggregate").reading(&*wire).with("by", by).with("compute", compute));
        pending.names = columns.names;
        Ok(())
    }
}
