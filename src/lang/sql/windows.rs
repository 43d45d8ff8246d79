//! `OVER`: a `window` cell for each different partition and order.

use super::lower::Lowering;
use super::select::Pending;
use crate::data::{Error, Result};
use crate::expr::syntax::{self, Ast, Form};
use crate::graph::Cell;
use crate::lang::cells::{Names, column, named};

#[derive(PartialEq)]
struct Window {
    by: Vec<String>,
    order: Vec<String>,
}

struct Windows<'a> {
    text: &'a str,
    names: Names,
    /// Each window's calls, with the columns that hold their results.
    cells: Vec<(Window, Vec<(Ast, String)>)>,
}

impl Lowering<'_> {
    /// Whether there were any.
    pub fn windows(&mut self, wire: &mut String, pending: &mut Pending) -> Result<bool> {
        let mut windows = Windows { text: self.text, names: pending.names.clone(), cells: Vec::new() };
        for value in pending.each() {
            *value = windows.extract(value)?;
        }
        for (Window { by, order }, calls) in &windows.cells {
            let compute: Vec<String> = calls.iter().map(|(call, name)| named(call, name)).collect();
            let cell =
                Cell::new("window", "window").reading(&*wire).with("by", by.clone()).with("order", order.clone());
            *wire = self.cells.add(cell.with("compute", compute));
        }
        Ok(!windows.cells.is_empty())
    }
}

impl Windows<'_> {
    fn extract(&mut self, ast: &Ast) -> Result<Ast> {
        let Form::Over(window) = &ast.form else { return ast.map_children(|child| self.extract(child)) };
        if ast.children.iter().any(|child| child.contains(&|node| matches!(node.form, Form::Over(_)))) {
            let error = Error::usage("OVER cannot be used inside another").with_help("put the inner one in a subquery");
            return Err(error.at(self.text, ast.span.clone()));
        }
        let (by, order) = ast.children[1..].split_at(ast.children.len() - 1 - window.order.len());
        let order = order.iter().zip(&window.order).map(|(key, direction)| format!("{key}{direction}")).collect();
        let wanted = Window { by: by.iter().map(Ast::to_string).collect(), order };
        // The cell's `by` and `order` fill in the rest of an `OVER` that has only its frame.
        let frame = Form::Over(syntax::Window { order: Vec::new(), frame: window.frame });
        let call = Ast::new(frame, vec![ast.children[0].clone()], ast.span.clone());
        let index = self.cells.iter().position(|(known, _)| *known == wanted).unwrap_or_else(|| {
            self.cells.push((wanted, Vec::new()));
            self.cells.len() - 1
        });
        let calls = &mut self.cells[index].1;
        if let Some((_, name)) = calls.iter().find(|(known, _)| *known == call) {
            return Ok(column(name));
        }
        let name = self.names.fresh(&call.to_string());
        calls.push((call, name.clone()));
        Ok(column(&name))
    }
}
