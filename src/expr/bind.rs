//! Turns a syntax tree into an `Expr`: names become columns, and operators become kernels for the types they meet.

use std::borrow::Cow;

use super::measure::{Aggregation, is_aggregate};
use super::operand::{Operand, for_choice, for_equality};
use super::syntax::{Arithmetic, Ast, Form, SIZE_LIMIT, Term, parse, too_large};
use super::{Expr, Function, Scope, operators, substitute};
use crate::data::{Error, Number, Result, Subtype, Type, Value};

impl Scope<'_> {
    pub fn bind(&self, text: &str) -> Result<Expr> {
        self.bind_ast(text, &parse(text)?)
    }

    /// `ast` was parsed from `text`, at which errors point.
    pub fn bind_ast(&self, text: &str, ast: &Ast) -> Result<Expr> {
        Binder { scope: *self, text, aggregation: None }.bind(ast)
    }

    pub fn bind_conditions(&self, text: &str) -> Result<Vec<Expr>> {
        self.bind_conjuncts(text, &parse(text)?)
    }

    /// A condition, as the parts that `AND` joins at its top. Each becomes a step, so those past a few stay together.
    pub fn bind_conjuncts(&self, text: &str, ast: &Ast) -> Result<Vec<Expr>> {
        const MOST_PARTS: usize = 16;
        let mut binder = Binder { scope: *self, text, aggregation: None };
        let parts = ast.conjuncts().into_iter().map(|part| binder.bind_as(part, Type::Bool));
        let mut parts = parts.collect::<Result<Vec<_>>>()?;
        if parts.len() > MOST_PARTS {
            let rest = parts.split_off(MOST_PARTS);
            parts.push(Expr::all(rest));
        }
        Ok(parts)
    }

    /// `EXPR [AS NAME]`. Without `AS`, the name is the field's or else the text itself.
    pub fn bind_named(&self, text: &str) -> Result<(String, Expr)> {
        self.bind_column(text, &Term::parse_column(text)?)
    }

    pub fn bind_column(&self, text: &str, column: &Term) -> Result<(String, Expr)> {
        Ok((substitute(&column.name, self.env)?, self.bind_ast(text, &column.ast)?))
    }

    /// Values in the one type that suits them all, as the branches of a `CASE` are. Each was parsed from its text.
    pub fn bind_alike(&self, values: &[(&str, &Ast)]) -> Result<Vec<Expr>> {
        let operands = values.iter().map(|(text, ast)| Binder { scope: *self, text, aggregation: None }.operand(ast));
        Ok(for_choice(&operands.collect::<Result<Vec<_>>>()?, self.env)?.0)
    }

    /// A sort key of type `Bytes`.
    pub fn bind_sort_key(&self, text: &str, key: &Term) -> Result<Expr> {
        Ok(self.bind_ast(text, &key.ast)?.directed_key(key.direction, &key.ast.label(text), self.env))
    }
}

pub(super) struct Binder<'a, 'm> {
    pub scope: Scope<'a>,
    pub text: &'a str,
    /// Present in a measure, outside its aggregates.
    pub aggregation: Option<Aggregation<'m>>,
}

impl Binder<'_, '_> {
    pub fn bind(&mut self, ast: &Ast) -> Result<Expr> {
        let bound = match self.bind_grouped(ast) {
            Some(grouped) => grouped,
            None => self.bind_form(ast),
        };
        match bound {
            // A few forms use an operand twice, so nesting them doubles the work at each level.
            Ok(expr) if expr.size() > 2 * SIZE_LIMIT => Err(too_large()),
            other => other,
        }
        .map_err(|error| error.at(self.text, ast.span.clone()))
    }

    pub fn bind_as(&mut self, ast: &Ast, ty: Type) -> Result<Expr> {
        self.operand(ast)?.to(ty, self.scope.env).map_err(|error| error.at(self.text, ast.span.clone()))
    }

    pub fn operand(&mut self, ast: &Ast) -> Result<Operand> {
        Ok(Operand { expr: self.bind(ast)?, label: self.source(ast).into() })
    }

    pub fn source(&self, ast: &Ast) -> Cow<'_, str> {
        ast.label(self.text)
    }

    fn bind_form(&mut self, ast: &Ast) -> Result<Expr> {
        match &ast.form {
            Form::Path(steps) => self.path(steps, ast),
            Form::And | Form::Or | Form::Not => {
                let conditions = ast.children.iter().map(|child| self.bind_as(child, Type::Bool));
                let conditions = conditions.collect::<Result<_>>()?;
                Ok(match ast.form {
                    Form::Or => Expr::any(conditions),
                    Form::And => Expr::all(conditions),
                    _ => Expr::all(conditions).negated(),
                })
            }
            _ if is_aggregate(ast) => {
                Err(Error::usage(format!("the aggregate `{}` cannot be used here", self.source(ast)))
                    .with_help("aggregates belong in a measure, and not inside one another"))
            }
            Form::Over(_) => Err(Error::usage("OVER cannot be used here").with_help("use a `window` cell, or SELECT")),
            Form::Filter | Form::Ordered(_) | Form::Call { distinct: true, .. } => {
                Err(Error::usage("only an aggregate takes DISTINCT, ORDER BY or FILTER"))
            }
            form => {
                if let Form::Call { name, .. } = form {
                    Function::named(name)?;
                }
                let operands = ast.children.iter().map(|child| self.operand(child)).collect::<Result<Vec<_>>>()?;
                Ok(self.noting_impossible(self.apply(ast, operands.clone())?, ast, &operands))
            }
        }
    }

    /// Apart from `bind_form`, so that its many locals are not on the stack at every level of nesting.
    pub fn apply(&self, ast: &Ast, operands: Vec<Operand>) -> Result<Expr> {
        let env = self.scope.env;
        let text = |text| Ok(Expr::constant(Value::Text(substitute(text, env)?)));
        match &ast.form {
            Form::Null => Ok(Expr::constant(Value::Null)),
            Form::Bool(value) => Ok(Expr::constant(Value::Bool(*value))),
            Form::Number(digits) => number(digits).ok_or_else(|| Error::usage("this number is too large")),
            Form::Text(words) => text(words),
            Form::Interval(words) => text(words).map(|words: Expr| words.with_subtype(Subtype::Interval)),
            Form::Parameter(name) => Ok(parameter(env.parameter(name)?)),
            Form::Member { may_count_from_one } => {
                operators::member(&operands[0], &operands[1], *may_count_from_one, &self.source(ast), env)
            }
            Form::Negate => {
                let sides = vec![Expr::constant(Value::int(0)), operands[0].to(Type::Number, env)?];
                Ok(Expr::arithmetic(vec![Arithmetic::Subtract], sides))
            }
            Form::Chain(operators) => operators::chain(operators, &operands, env),
            Form::Concat => super::functions::join_strictly(&operands, env),
            Form::Compare(comparison) => operators::compare(*comparison, &operands, env),
            Form::Same => Ok(Expr::same(for_equality(&operands, env)?)),
            Form::IsNull => Ok(operands[0].expr.clone().absent()),
            Form::In => operators::is_in(&operands[0], &operands[1..], env),
            Form::Between => operators::between(&operands, env),
            Form::Like { ignore_case, escape } => {
                operators::like(&operands[0], &operands[1], *ignore_case, *escape, env)
            }
            Form::Case { subject } => {
                let (subject, parts) = operands.split_at(usize::from(*subject));
                operators::case(subject.first(), parts, env)
            }
            Form::Cast(type_name) => operators::cast(&operands[0], type_name, env),
            Form::Call { name, .. } => Function::named(name)?.apply(operands, env),
            _ => Err(Error::usage("`*` stands for a value only in count(*)")),
        }
    }

    /// The longest field name that the path starts with, then a member of its JSON for each step left.
    fn path(&self, steps: &[String], ast: &Ast) -> Result<Expr> {
        let Scope { schema, env } = self.scope;
        let steps = steps.iter().map(|step| substitute(step, env)).collect::<Result<Vec<_>>>()?;
        let known = (1..=steps.len()).rev().find_map(|taken| Some((schema.find(&steps[..taken].join("."))?, taken)));
        let (field, taken) = match (known, steps.join(".").to_lowercase().as_str()) {
            (Some((field, taken)), _) => (field.clone(), taken),
            (None, "today" | "current_date") => return Expr::call("today", Vec::new(), env),
            (None, "current_timestamp") => return Expr::call("now", Vec::new(), env),
            (None, _) if schema.open.is_empty() => (schema.resolve(&steps.join("."))?, steps.len()),
            (None, _) => (schema.resolve(&steps[0])?, 1),
        };
        if taken < steps.len() && field.ty != Type::Text {
            return Err(Error::usage(format!("`{}` is a {}, so it has no members", field.name, field.ty)));
        }
        Ok(steps[taken..].iter().fold(Expr::field(&field), |json, key| json.member(key, &self.source(ast))))
    }
}

/// An integer too long for 64 bits stays text, so that comparing it with an id minds every digit.
fn number(digits: &str) -> Option<Expr> {
    Some(Expr::constant(match digits.parse() {
        Ok(integer) => Value::int(integer),
        Err(_) if !digits.contains(['.', 'e', 'E']) => Value::Text(digits.into()),
        Err(_) => Value::Number(Number::from_float(digits.parse().ok()?)?),
    }))
}

/// A number if it is written as JSON writes one, so that `007` stays text.
fn parameter(value: &str) -> Expr {
    let as_number = value.parse::<serde_json::Number>().ok().and_then(|_| number(value));
    as_number.unwrap_or_else(|| Expr::constant(Value::Text(value.into())))
}
