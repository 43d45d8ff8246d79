//! The grammar of calls, with the clauses that SQL allows in and after their brackets.

use super::ast::Level;
use super::{Arithmetic, Ast, Cursor, Dialect, Direction, Form, SIZE_LIMIT};
use crate::data::{Error, Result};

impl Cursor<'_> {
    pub fn call(&mut self, start: usize) -> Result<Ast> {
        let name = self.advance().to_lowercase();
        self.expect("(")?;
        let (form, args) = self.arguments(name)?;
        let mut keys = Vec::new();
        let mut ignores_nulls = self.ignores_nulls();
        let mut order = self.order_by(&mut keys)?;
        ignores_nulls |= self.ignores_nulls();
        if self.is("LIMIT") {
            let help = "for the first value, use arg_min(x, by) or arg_max(x, by)";
            return Err(self.error("an aggregate takes no LIMIT").with_help(help));
        }
        self.expect(")")?;
        ignores_nulls |= self.written(2).eq_ignore_ascii_case("OVER") && self.ignores_nulls();
        let mut call = self.in_own_dialect(self.node(form, args, start)?)?;
        if self.eat("WITHIN GROUP") {
            order = self.bracketed(|cursor| cursor.order_by(&mut keys))?;
            call = within_group(call, &mut keys, &mut order)
                .map_err(|error| error.at(self.text, self.span_from(start)))?;
        }
        if !order.is_empty() {
            call = self.node(Form::Ordered(order), [vec![call], keys].concat(), start)?;
        }
        if ignores_nulls && self.is("FILTER") {
            return Err(self.error("FILTER cannot follow IGNORE NULLS").with_help("add IS NOT NULL to its condition"));
        } else if self.eat("FILTER") {
            let condition = self.bracketed(|cursor| {
                cursor.eat("WHERE");
                cursor.expression()
            })?;
            call = self.node(Form::Filter, vec![call, condition], start)?;
        } else if let Some(value) = call.bare_call().children.first().filter(|_| ignores_nulls) {
            let is_null = self.node(Form::IsNull, vec![value.clone()], start)?;
            call = self.node(Form::Filter, vec![call, self.node(Form::Not, vec![is_null], start)?], start)?;
        }
        if self.eat("OVER") {
            let mut children = vec![call];
            let window = self.window(&mut children)?;
            call = self.node(Form::Over(Box::new(window)), children, start)?;
        }
        match for_each_fraction(&call) {
            Some(calls) => self.node(Form::Call { name: "list_value".into(), distinct: false }, calls, start),
            None => Ok(call),
        }
    }

    fn ignores_nulls(&mut self) -> bool {
        !self.eat("RESPECT NULLS") && self.eat("IGNORE NULLS")
    }

    /// The directions of an `ORDER BY`, if one comes next. Its keys are added to `keys`.
    pub(super) fn order_by(&mut self, keys: &mut Vec<Ast>) -> Result<Vec<Direction>> {
        if !self.eat("ORDER BY") {
            return Ok(Vec::new());
        }
        self.list(|cursor| {
            keys.push(cursor.expression()?);
            Ok(cursor.direction())
        })
    }

    fn arguments(&mut self, name: String) -> Result<(Form, Vec<Ast>)> {
        let call = |name: &str, args| Ok((Form::Call { name: name.into(), distinct: false }, args));
        match name.as_str() {
            "cast" | "try_cast" | "safe_cast" => {
                let value = self.expression()?;
                self.expect("AS")?;
                Ok((Form::Cast(self.type_name()?), vec![value]))
            }
            "extract" => {
                let name = self.alias()?.to_lowercase();
                self.expect("FROM")?;
                call("date_part", vec![Ast::new(Form::Text(name), Vec::new(), self.span()), self.expression()?])
            }
            "position" => {
                let part = self.operand(Level::Concat)?;
                self.expect("IN")?;
                call("strpos", vec![self.expression()?, part])
            }
            "trim" => self.trim_arguments().and_then(|(name, args)| call(name, args)),
            "substring" | "substr" => {
                let mut args = self.list(Self::expression)?;
                if self.eat("FROM") {
                    args.push(self.expression()?);
                } else if self.is("FOR") {
                    args.push(Ast::new(Form::Number("1".into()), Vec::new(), self.span()));
                }
                args.extend(self.eat("FOR").then(|| self.expression()).transpose()?);
                call(&name, args)
            }
            _ => {
                let distinct = self.eat("DISTINCT");
                let span = self.span();
                let args = match self.peek() {
                    ")" if name == "count" && self.dialect == Dialect::Sql => {
                        vec![Ast::new(Form::Star, Vec::new(), span)]
                    }
                    ")" => Vec::new(),
                    _ if self.eat("*") => vec![Ast::new(Form::Star, Vec::new(), span)],
                    _ => self.list(Self::expression)?,
                };
                Ok((Form::Call { name, distinct }, args))
            }
        }
    }

    /// `text[, characters]`, or `[BOTH | LEADING | TRAILING] [characters] FROM text`.
    fn trim_arguments(&mut self) -> Result<(&'static str, Vec<Ast>)> {
        let is_field = matches!(self.written(1), ")" | ",");
        let sides = [("BOTH", "trim"), ("LEADING", "ltrim"), ("TRAILING", "rtrim")];
        let name = sides.into_iter().find(|(side, _)| !is_field && self.eat(side)).map_or("trim", |(_, name)| name);
        let mut args = if self.is("FROM") && !self.is("FROM )") { Vec::new() } else { self.list(Self::expression)? };
        if self.eat("FROM") {
            args.insert(0, self.expression()?);
        }
        Ok((name, args))
    }
}

/// `quantile(x, [0.5, 0.9])` stands for a call with each.
fn for_each_fraction(ast: &Ast) -> Option<Vec<Ast>> {
    let with = |index: usize, child: &Ast| {
        let mut children = ast.children.clone();
        children[index] = child.clone();
        Ast::new(ast.form.clone(), children, ast.span.clone())
    };
    match (&ast.form, &ast.children[..]) {
        (Form::Over(_) | Form::Filter | Form::Ordered(_), [call, ..]) => {
            Some(for_each_fraction(call)?.iter().map(|call| with(0, call)).collect())
        }
        (Form::Call { name, .. }, [_, list]) if name.contains("quantile") && list.is_call("list_value") => {
            let is_small = list.children.len().saturating_mul(ast.size()) <= SIZE_LIMIT;
            is_small.then(|| list.children.iter().map(|fraction| with(1, fraction)).collect())
        }
        _ => None,
    }
}

/// Percentiles and `mode` have their value after `ORDER BY`. It is moved into the call, which then has no order.
fn within_group(call: Ast, keys: &mut Vec<Ast>, order: &mut Vec<Direction>) -> Result<Ast> {
    let Form::Call { name, .. } = &call.form else { return Ok(call) };
    let name = match (name.as_str(), &order[..]) {
        ("percentile_cont", [_]) => "quantile",
        ("percentile_disc", [Direction { descending: false, .. }]) => "quantile_disc",
        ("mode", [_]) => "mode",
        ("percentile_cont" | "percentile_disc" | "mode", _) => {
            let error = Error::usage(format!("`{name}` takes one value after ORDER BY, in rising order"));
            return Err(error.with_help("for a falling order, negate the value and the result"));
        }
        _ => return Ok(call),
    };
    let descending = order.remove(0).descending;
    let from_below = |share: Ast| {
        let span = share.span.clone();
        let one = Ast::new(Form::Number("1".into()), Vec::new(), span.clone());
        if descending { Ast::new(Form::Chain(vec![Arithmetic::Subtract]), vec![one, share], span) } else { share }
    };
    Ok(Ast::call(name, keys.drain(..).chain(call.children.into_iter().map(from_below)).collect(), call.span))
}
