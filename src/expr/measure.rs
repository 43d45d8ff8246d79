//! Measures: expressions over aggregates, split into the monoids to run and what to compute from their results.

use std::sync::Arc;

use super::bind::Binder;
use super::operand::Operand;
use super::syntax::{Ast, Direction, Form, parse, parse_named};
use super::{Expr, Scope, substitute};
use crate::data::{Error, Field, Looks, Name, Result, Schema, Type, Value};
use crate::monoid::{Aggregate, Input, Monoid};

/// One aggregate inside a measure, such as the `sum(x)` of `sum(x) / count(*)`.
#[derive(Clone, Debug)]
pub struct AggregateCall {
    /// The column that holds its result.
    pub output: Name,
    pub monoid: Arc<dyn Monoid>,
    /// Never empty. A row whose first argument is null is ignored: `count(*)` counts a constant, and `FILTER`
    /// makes the first argument null.
    pub args: Vec<Expr>,
    /// Whether equal first arguments count once. There is then only one argument.
    pub distinct: bool,
}

/// An expression over aggregates.
#[derive(Clone, Debug)]
pub struct Measure {
    pub name: String,
    pub calls: Vec<AggregateCall>,
    /// Reads the outputs of `calls`, and keys.
    pub value: Expr,
}

/// What a measure needs besides its input's scope.
pub struct Grouping<'a> {
    /// The keys as they are after grouping, which a measure may name outside its aggregates.
    pub keys: &'a Schema,
    /// The input's order, which breaks the ties of `first` and `last`.
    pub order: Expr,
    /// Makes a column name that the plan does not have yet.
    pub fresh: &'a mut dyn FnMut(&str) -> Name,
}

/// The state of binding one measure.
pub(super) struct Aggregation<'m> {
    grouping: Grouping<'m>,
    calls: Vec<AggregateCall>,
}

/// Whether this very node calls an aggregate, with or without `FILTER`.
pub fn is_aggregate(ast: &Ast) -> bool {
    match &ast.form {
        Form::Call { name, .. } => Aggregate::named(name).is_some(),
        Form::Filter => is_aggregate(&ast.children[0]),
        _ => false,
    }
}

impl Scope<'_> {
    /// `EXPR [AS NAME]`, with aggregates.
    pub fn bind_measure(&self, text: &str, grouping: &mut Grouping) -> Result<Measure> {
        let (name, ast) = parse_named(text)?;
        let grouping = Grouping { keys: grouping.keys, order: grouping.order.clone(), fresh: &mut *grouping.fresh };
        let mut binder = Binder { scope: *self, text, aggregation: Some(Aggregation { grouping, calls: Vec::new() }) };
        let value = binder.bind(&ast)?;
        let calls = binder.aggregation.map(|aggregation| aggregation.calls).unwrap_or_default();
        Ok(Measure { name: substitute(&name, self.env)?, calls, value })
    }
}

impl Binder<'_, '_> {
    /// In a measure, binds an aggregate or a key. `None` for any other node.
    pub fn bind_grouped(&mut self, ast: &Ast) -> Option<Result<Expr>> {
        let (scope, text) = (self.scope, self.text);
        let aggregation = self.aggregation.as_mut()?;
        let keys = aggregation.grouping.keys;
        if is_aggregate(ast) {
            return Some(aggregation.add(&mut Binder { scope, text, aggregation: None }, ast));
        }
        let Form::Path(steps) = &ast.form else {
            // A key without `AS` is named by its text.
            let is_key = |key: &&Field| !ast.children.is_empty() && parse(&key.name).is_ok_and(|key| key == *ast);
            return keys.fields.iter().find(is_key).map(|key| Ok(Expr::field(key)));
        };
        let name = steps.join(".");
        Some(Scope { schema: keys, ..scope }.bind_ast(text, ast).map_err(|unknown| {
            match scope.schema.find(&steps[0]) {
                Some(field) if field.holds_numbers() => {
                    Error::usage(format!("`{name}` is neither a key nor inside an aggregate"))
                        .with_help(format!("group by it, or aggregate it, as in sum({name})"))
                }
                Some(_) => Error::usage(format!("`{name}` is neither a key nor inside an aggregate"))
                    .with_help(format!("group by it, or pick one of its values, as in first({name})")),
                None => unknown,
            }
        }))
    }
}

impl Aggregation<'_> {
    fn add(&mut self, rows: &mut Binder, ast: &Ast) -> Result<Expr> {
        let (call, filter) =
            if ast.form == Form::Filter { (&ast.children[0], ast.children.get(1)) } else { (ast, None) };
        let (Form::Call { name, distinct }, env) = (&call.form, rows.scope.env) else {
            unreachable!("it is an aggregate")
        };
        let aggregate = Aggregate::named(name).expect("it is an aggregate");
        if call.children.len() != 1 + usize::from(aggregate.parameter.is_some()) {
            let help = match name.as_str() {
                "count" if *distinct => "one value, as in count(DISTINCT a || '|' || b)",
                "count" => "count(*)",
                _ => aggregate.signature,
            };
            return Err(
                Error::usage(format!("wrong number of arguments for `{name}`")).with_help(format!("write {help}"))
            );
        }
        let value = match &call.children[0] {
            star if star.form == Form::Star && name == "count" && !distinct => {
                Operand { expr: Expr::constant(Value::Bool(true)), label: "*".into() }
            }
            value => rows.operand(value)?,
        };
        let parameter = call.children.get(1).map(|ast| rows.bind_as(ast, Type::Number)).transpose()?;
        let parameter = match parameter.as_ref().and_then(Expr::as_constant) {
            Some(Value::Number(number)) => Some(number.as_float()),
            _ => None,
        };
        let mut args = self.arguments(aggregate.input, &value, rows.scope)?;
        if let Some(condition) = filter {
            args[0] = args[0].clone().only_where(rows.bind_as(condition, Type::Bool)?);
        }
        let monoid = aggregate.monoid(args[0].ty, parameter, &env.zone)?;
        let picks_a_value = matches!(aggregate.input, Input::Ordered | Input::Timed);
        let mut result = Field::new(name, (self.grouping.fresh)(name), monoid.output_type());
        if picks_a_value {
            result.reading = args[0].reading;
        }
        self.calls.push(AggregateCall {
            output: result.column.clone(),
            monoid,
            args,
            distinct: *distinct && !picks_a_value,
        });
        Ok(Expr::field(&result))
    }

    fn arguments(&self, input: Input, value: &Operand, Scope { schema, env }: Scope) -> Result<Vec<Expr>> {
        let expr = value.expr.clone();
        Ok(match (input, expr.ty, expr.reading.looks) {
            (Input::Converted(ty), ..) => vec![value.to(ty, env)?],
            (Input::Ordered, Type::Text, Looks::Number) if !value.is_temporal() => vec![value.to(Type::Number, env)?],
            (Input::Ordered, Type::Text, _) => {
                let key = expr.clone().directed_key(Direction::default(), &value.label, env);
                let is_time = value.is_temporal();
                vec![if is_time { expr.only_where(value.to(Type::Time, env)?.present()) } else { expr }, key]
            }
            (Input::Any | Input::Ordered, ..) => vec![expr],
            (Input::Timed, ..) => {
                let time = schema.get("time").filter(|_| schema.check_role("time").is_ok());
                let time = time.map(|time| Expr::field(time).convert(Type::Time, "time", env));
                let order = self.grouping.order.clone();
                match time.transpose()? {
                    // A row with no time is neither the first nor the last.
                    Some(time) => {
                        vec![expr.only_where(time.clone().present()), Expr::joined_keys(vec![time, order])]
                    }
                    None => vec![expr, Expr::joined_keys(vec![order])],
                }
            }
        })
    }
}
