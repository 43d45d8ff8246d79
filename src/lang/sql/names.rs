//! What the names in a `SELECT` mean: a column of one of its tables, or one of its own items.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use super::classify::{is_grouping, row_function};
use super::domain::{DOMAIN_KEY, value_name};
use super::outputs::Outputs;
use super::wire::{Wire, node};
use crate::data::{Error, Field, Result, Schema};
use crate::expr::syntax::{Ast, Form};
use crate::expr::{Env, Function, escape_parameters, is_aggregate, substitute};
use crate::lang::cells::column;
use crate::ops::WINDOW_FUNCTIONS;

/// Tables that have been joined so far. Here a field's `column` is the name that it has on the wire.
#[derive(Clone)]
pub struct Rows {
    pub wire: String,
    pub tables: Vec<(String, Schema)>,
    /// The columns of `USING`, which need no table's name.
    pub merged: Outputs,
    /// The query around this one, if this is in a subquery.
    pub outer: Option<Rc<Outer>>,
    /// Whether the outer query's values will be on the wire.
    pub may_correlate: bool,
    /// For a subquery among the items, the names of the items before it.
    pub earlier_items: Vec<String>,
    /// The parts of an `ON` that name those values, and so wait to be applied with `WHERE`.
    pub correlated_conditions: Vec<Ast>,
}

impl Rows {
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.tables.iter().flat_map(|(_, schema)| &schema.fields)
    }

    pub fn to_wire(&self) -> Wire {
        Wire::new(self.wire.clone(), self.fields().map(|field| &*field.column).collect())
    }

    /// Whether a path means something here, or in a query further out.
    pub fn knows(&self, steps: &[String]) -> bool {
        self.is_qualified(steps)
            || self.earlier_items.iter().any(|name| name.eq_ignore_ascii_case(&steps.join(".")))
            || !matches!(self.find(steps), Ok(None))
            || self.outer.iter().any(|outer| outer.rows.knows(steps))
    }

    pub fn is_qualified(&self, steps: &[String]) -> bool {
        steps.len() > 1 && self.table(&steps[0]).is_some()
    }

    pub fn table(&self, alias: &str) -> Option<&(String, Schema)> {
        self.tables.iter().find(|(own, _)| own.eq_ignore_ascii_case(alias))
    }

    /// The longest known name that a path starts with, and how many steps it takes.
    fn find(&self, steps: &[String]) -> Result<Option<(Ast, usize)>> {
        let in_table = |schema: &Schema, steps: &[String]| {
            (1..=steps.len())
                .rev()
                .find_map(|taken| Some((column(&schema.find(&steps[..taken].join("."))?.column), taken)))
        };
        if let Some((value, taken)) = self.table(&steps[0]).and_then(|(_, schema)| in_table(schema, &steps[1..])) {
            return Ok(Some((value, taken + 1)));
        }
        if let Some(merged) = self.merged.named_like(&steps[0]).next_back() {
            return Ok(Some((merged.value.clone(), 1)));
        }
        let mut found: Vec<_> =
            self.tables.iter().filter_map(|(alias, schema)| Some((alias, in_table(schema, steps)?))).collect();
        if let [(first, _), (second, _), ..] = &found[..] {
            let name = steps.join(".");
            return Err(Error::usage(format!("more than one table has `{name}`"))
                .with_help(format!("write {first}.{name} or {second}.{name}")));
        }
        Ok(found.pop().map(|(_, found)| found))
    }

    /// The column that will hold an outer query's value, if the path names one.
    fn outer_column(&self, steps: &[String], span: Range<usize>) -> Result<Option<Ast>> {
        match &self.outer {
            Some(outer) if !self.is_qualified(steps) && outer.rows.knows(steps) => {
                let help = "name it in the subquery's own WHERE or SELECT, and not in its FROM, WITH or a union";
                let error = || Error::usage(format!("the outer query's `{}` cannot be used here", steps.join(".")));
                self.may_correlate.then(|| Some(outer.column_for(steps, span))).ok_or_else(|| error().with_help(help))
            }
            _ => Ok(None),
        }
    }

    /// Asks an open source for a field that its sample lacked. It is then known when the query is lowered again.
    fn ask_for(&self, steps: &[String]) -> Result<Ast> {
        let (schema, name) = match (self.table(&steps[0]), steps.get(1)) {
            (Some((_, schema)), Some(name)) => (schema.clone(), name),
            _ => {
                let open = self.tables.iter().map(|(_, schema)| &schema.open).find(|open| !open.is_empty());
                let missing = self.tables.iter().flat_map(|(_, schema)| schema.missing.clone()).collect();
                (
                    Schema {
                        fields: self.fields().cloned().collect(),
                        missing,
                        open: open.cloned().unwrap_or_default(),
                    },
                    &steps[0],
                )
            }
        };
        let help = "add FROM logs, which is the input";
        let has_no_from = self.fields().all(|field| field.name.starts_with('#')) && schema.open.is_empty();
        let field = schema.resolve(name).map_err(|error| if has_no_from { error.with_help(help) } else { error })?;
        Ok(column(&field.name))
    }
}

/// The query around a subquery.
pub struct Outer {
    pub rows: Rows,
    /// Those of its paths that the subquery names.
    pub paths: RefCell<Vec<Ast>>,
}

impl Outer {
    /// The column of the domain that holds the value at a path.
    pub fn column_for(&self, steps: &[String], span: Range<usize>) -> Ast {
        let path = Ast::new(Form::Path(steps.to_vec()), Vec::new(), span);
        let mut paths = self.paths.borrow_mut();
        let index = paths.iter().position(|known| *known == path).unwrap_or_else(|| {
            paths.push(path);
            paths.len() - 1
        });
        column(&value_name(index))
    }

    /// The columns of the domain, of which there are none if the subquery names nothing.
    pub fn domain_columns(&self) -> Vec<Ast> {
        let count = self.paths.borrow().len();
        (0..count).map(value_name).chain((count > 0).then(|| DOMAIN_KEY.into())).map(|name| column(&name)).collect()
    }
}

/// Rewrites expressions in terms of the names on the wire.
pub struct Resolver<'a> {
    pub text: &'a str,
    pub env: &'a Env,
    pub rows: &'a Rows,
    pub items: Option<&'a Outputs>,
    /// After grouping, a column that is not one of these keys, given by their text, gives way to an item with its name.
    pub keys: Option<&'a HashSet<String>>,
}

impl Resolver<'_> {
    pub fn resolve(&self, ast: &Ast) -> Result<Ast> {
        self.rewrite(ast, self.keys)
    }

    /// The item that a number in `GROUP BY` or `ORDER BY` stands for.
    pub fn numbered_item(&self, ast: &Ast) -> Result<Option<Ast>> {
        let Form::Number(digits) = &ast.form else { return Ok(None) };
        let listed = || self.items.into_iter().flat_map(|items| items.iter()).filter(|item| item.listed);
        let item = digits.parse::<usize>().ok().and_then(|number| listed().nth(number.checked_sub(1)?));
        let wrong = || Error::usage(format!("there is no column {digits}: they go from 1 to {}", listed().count()));
        item.map(|item| Some(item.value.clone())).ok_or_else(|| wrong().at(self.text, ast.span.clone()))
    }

    /// In `ORDER BY`, an item's name comes before a column's.
    pub fn sort_key(&self, ast: &Ast) -> Result<Ast> {
        let named = if let Form::Path(steps) = &ast.form { self.item(&steps.join(".")) } else { None };
        self.numbered_item(ast)?.or_else(|| named.cloned()).map_or_else(|| self.resolve(ast), Ok)
    }

    fn item(&self, name: &str) -> Option<&Ast> {
        self.items?.find(name)
    }

    fn rewrite(&self, ast: &Ast, keys: Option<&HashSet<String>>) -> Result<Ast> {
        let rewritten = match &ast.form {
            Form::Path(steps) => self.path(steps, keys, ast.span.clone()),
            _ => {
                // Keys are known by their resolved text, which has each field's own spelling and no table's name.
                let is_key =
                    |keys: &HashSet<String>| self.rewrite(ast, None).is_ok_and(|own| keys.contains(&own.to_string()));
                let keys = keys.filter(|keys| !is_aggregate(ast) && !is_key(keys));
                // The arguments of an unknown function may be anything, such as a lambda.
                ast.map_children(|child| self.rewrite(child, keys))
                    .map_err(|error| unknown_function(ast).unwrap_or(error))
            }
        };
        // Items may name earlier items, and so grow at each one.
        rewritten.and_then(Ast::within_limits).map_err(|error| error.at(self.text, ast.span.clone()))
    }

    fn path(&self, steps: &[String], keys: Option<&HashSet<String>>, span: Range<usize>) -> Result<Ast> {
        let steps = steps.iter().map(|step| substitute(step, self.env)).collect::<Result<Vec<_>>>()?;
        let item = self.item(&steps.join("."));
        let (mut value, taken) = match (self.rows.find(&steps), item) {
            (Ok(Some((value, _))), Some(item)) if keys.is_some_and(|keys| !keys.contains(&value.to_string())) => {
                return Ok(item.clone());
            }
            (Ok(Some(found)), _) => found,
            (_, Some(item)) => return Ok(item.clone()),
            (Err(ambiguous), None) => return Err(ambiguous),
            (Ok(None), None) => match steps.join(".").to_lowercase().as_str() {
                "today" | "current_date" => return Ok(Ast::call("today", Vec::new(), span)),
                "current_timestamp" => return Ok(Ast::call("now", Vec::new(), span)),
                _ if let Some(column) = self.rows.outer_column(&steps, span.clone())? => (column, steps.len()),
                _ => (self.rows.ask_for(&steps)?, steps.len()),
            },
        };
        for step in steps[taken..].iter().map(|step| escape_parameters(step)) {
            match &mut value.form {
                Form::Path(own) => own.push(step),
                _ => {
                    value = node(
                        Form::Member { may_count_from_one: false },
                        vec![value, node(Form::Text(step), Vec::new())],
                    )
                }
            }
        }
        value.span = span;
        Ok(value)
    }
}

/// The error for a call that is neither of a function nor of anything else that SQL writes as one.
fn unknown_function(ast: &Ast) -> Option<Error> {
    let Form::Call { name, .. } = &ast.form else { return None };
    let is_window = WINDOW_FUNCTIONS.iter().any(|(signature, _)| signature.split('(').next() == Some(name));
    let is_known = is_window || is_aggregate(ast) || is_grouping(ast) || row_function(ast).is_some();
    Function::named(name).err().filter(|_| !is_known)
}
