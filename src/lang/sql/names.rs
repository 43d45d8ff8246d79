//! What the names in a `SELECT` mean: a column of one of its tables, or one of its own items.

use std::ops::Range;

use crate::data::{Error, Field, Result, Schema};
use crate::expr::syntax::{Ast, Form};
use crate::expr::{Env, escape_parameters, is_aggregate, substitute};
use crate::lang::cells::column;

/// Tables that have been joined so far. Here a field's `column` is the name that it has on the wire.
#[derive(Clone)]
pub struct Rows {
    pub wire: String,
    pub tables: Vec<(String, Schema)>,
    /// The columns of `USING`, which need no table's name.
    pub merged: Vec<Output>,
}

/// A column that a `SELECT` gives, in terms of the names on the wire.
#[derive(Clone)]
pub struct Output {
    pub name: String,
    pub value: Ast,
    /// False for a role that `*` passes on to an outer query.
    pub listed: bool,
}

impl Rows {
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.tables.iter().flat_map(|(_, schema)| &schema.fields)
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
        if let Some(merged) = self.merged.iter().rfind(|merged| merged.name.eq_ignore_ascii_case(&steps[0])) {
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
        schema.resolve(name).map(|field| column(&field.name))
    }
}

/// Rewrites expressions in terms of the names on the wire.
pub struct Resolver<'a> {
    pub text: &'a str,
    pub env: &'a Env,
    pub rows: &'a Rows,
    pub items: &'a [Output],
    /// After grouping, a column that is not one of these keys gives way to an item with its name.
    pub keys: Option<&'a [Ast]>,
}

impl Resolver<'_> {
    pub fn resolve(&self, ast: &Ast) -> Result<Ast> {
        self.rewrite(ast, self.keys)
    }

    /// The item that a number in `GROUP BY` or `ORDER BY` stands for.
    pub fn numbered_item(&self, ast: &Ast) -> Result<Option<Ast>> {
        let Form::Number(digits) = &ast.form else { return Ok(None) };
        let listed = || self.items.iter().filter(|item| item.listed);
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
        let exact = self.items.iter().find(|item| item.name == name);
        exact.or_else(|| self.items.iter().find(|item| item.name.eq_ignore_ascii_case(name))).map(|item| &item.value)
    }

    fn rewrite(&self, ast: &Ast, keys: Option<&[Ast]>) -> Result<Ast> {
        let rewritten = match &ast.form {
            Form::Path(steps) => self.path(steps, keys, ast.span.clone()),
            _ => {
                let keys = keys.filter(|keys| !is_aggregate(ast) && !keys.contains(ast));
                ast.map_children(|child| self.rewrite(child, keys))
            }
        };
        // Items may name earlier items, and so grow at each one.
        rewritten.and_then(Ast::within_limits).map_err(|error| error.at(self.text, ast.span.clone()))
    }

    fn path(&self, steps: &[String], keys: Option<&[Ast]>, span: Range<usize>) -> Result<Ast> {
        let steps = steps.iter().map(|step| substitute(step, self.env)).collect::<Result<Vec<_>>>()?;
        let item = self.item(&steps.join("."));
        let (mut value, taken) = match (self.rows.find(&steps), item) {
            (Ok(Some((value, _))), Some(item)) if keys.is_some_and(|keys| !keys.contains(&value)) => {
                return Ok(item.clone());
            }
            (Ok(Some(found)), _) => found,
            (_, Some(item)) => return Ok(item.clone()),
            (Err(ambiguous), None) => return Err(ambiguous),
            (Ok(None), None) => match steps.join(".").to_lowercase().as_str() {
                "today" | "current_date" => return Ok(Ast::call("today", Vec::new(), span)),
                "current_timestamp" => return Ok(Ast::call("now", Vec::new(), span)),
                _ => (self.rows.ask_for(&steps)?, steps.len()),
            },
        };
        for step in steps[taken..].iter().map(|step| escape_parameters(step)) {
            match &mut value.form {
                Form::Path(own) => own.push(step),
                _ => value = Ast::new(Form::Member, vec![value, Ast::new(Form::Text(step), Vec::new(), 0..0)], 0..0),
            }
        }
        value.span = span;
        Ok(value)
    }
}
