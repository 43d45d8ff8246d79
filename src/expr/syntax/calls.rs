//! The grammar of calls, with the clauses that SQL allows in and after their brackets.

use super::ast::Level;
use super::{Arithmetic, Ast, Cursor, Direction, Form};
use crate::data::{Error, Result};

impl Cursor<'_> {
    pub(super) fn call(&mut self, start: usize) -> Result<Ast> {
        let name = self.advance().to_lowercase();
        self.expect("(")?;
        let (form, args) = self.arguments(name)?;
        let mut keys = Vec::new();
        let mut order = self.order_by(&mut keys)?;
        let mut ignores_nulls = self.ignores_nulls();
        self.expect(")")?;
        ignores_nulls |= self.ignores_nulls();
        let mut call = self.node(form, args, start)?;
        if self.eat("WITHIN GROUP") {
            order = self.bracketed(|cursor| cursor.order_by(&mut keys))?;
            call = within_group(call, &mut keys, &mut order)
                .map_err(|error| error.at(self.text, self.span_from(start)))?;
        }
        if !order.is_empty() {
            call = self.node(Form::Ordered(order), [vec![call], keys].concat(), start)?;
        }
        if self.eat("FILTER") {
            let condition = self.bracketed(|cursor| {
                cursor.eat("WHERE");
                cursor.expression()
            })?;
            call = self.node(Form::Filter, vec![call, condition], start)?;
        } else if let Some(value) = call.bare_call().children.first().filter(|_| ignores_nulls) {
            let is_null = self.node(Form::IsNull, vec![value.clone()], start)?;
            call = self.node(Form::Filter, vec![call, self.node(Form::Not, vec![is_null], start)?], start)?;
        }
        if !self.eat("OVER") {
            return Ok(call);
        }
        let mut children = vec![call];
        let window = self.window(&mut children)?;
        self.node(Form::Over(Box::new(window)), children, start)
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
            "cast" | "try_cast" => {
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
