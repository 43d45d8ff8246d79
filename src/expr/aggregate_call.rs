//! Binds one call of an aggregate: its arguments, `DISTINCT`, `ORDER BY` and `FILTER`.

use super::bind::Binder;
use super::operand::Operand;
use super::syntax::{Ast, Direction, Form};
use super::{AggregateCall, Expr, Grouping};
use crate::data::{Error, Field, Looks, Reading, Result, Subtype, Type, Value};
use crate::expr::operand::long_ids;
use crate::monoid::{Aggregate, Input};

/// The call, and its result.
pub(super) fn bind(rows: &mut Binder, ast: &Ast, grouping: &mut Grouping) -> Result<(AggregateCall, Expr)> {
    let env = rows.scope.env;
    let call = ast.bare_call();
    let Form::Call { name, distinct } = &call.form else { unreachable!("it is an aggregate") };
    let aggregate = Aggregate::named(name).expect("it is an aggregate");
    check_arguments(aggregate, call, *distinct)?;
    let value = match &call.children[0] {
        star if star.form == Form::Star && name == "count" && !distinct => {
            Operand { expr: Expr::constant(Value::Bool(true)), label: "*".into() }
        }
        value => rows.operand(value)?,
    };
    let second = call.children.get(1).map(|second| rows.operand(second)).transpose()?;
    let mut sequence = written_order(rows, ast, *distinct)?;
    if aggregate.input == Input::Timed && sequence.is_empty() {
        sequence.extend(time_role(rows)?);
    }
    sequence.push(match aggregate.input {
        // Equal values must have equal keys to be taken once.
        Input::Listed | Input::Joined if *distinct => value.expr.clone().sort_key(false, env),
        _ => grouping.order.clone(),
    });
    let mut args = arguments(rows, aggregate.input, &value, second.as_ref(), sequence)?;
    if ast.form == Form::Filter {
        args[0] = args[0].clone().only_where(rows.bind_as(&ast.children[1], Type::Bool)?);
    }
    let monoid = match second.filter(|_| aggregate.input == Input::Joined || aggregate.parameter.is_some()) {
        Some(separator) if aggregate.input == Input::Joined => match separator.expr.as_constant() {
            Some(separator) => aggregate.joining_monoid(&separator.to_text(&env.zone), &env.zone),
            None => return Err(Error::usage(format!("in `{name}`, the separator must be a constant"))),
        },
        Some(parameter) if let Some(Value::Number(number)) = parameter.to(Type::Number, env)?.as_constant() => {
            aggregate.monoid(args[0].ty, Some(number.as_float()), &env.zone)?
        }
        _ => aggregate.monoid(args[0].ty, None, &env.zone)?,
    };
    let picks_a_value =
        matches!(aggregate.input, Input::Ordered | Input::Timed | Input::Sequenced | Input::Keyed { .. });
    let mut result = Field::new(name, (grouping.fresh)(name), monoid.output_type());
    if picks_a_value {
        result.reading = args[0].reading;
    } else if aggregate.input == Input::Joined {
        result.reading = Reading { looks: Looks::Words, ..Reading::default() };
    } else if aggregate.input == Input::Listed {
        result.reading.subtype = Subtype::List;
    } else if matches!(aggregate.name, "set" | "top_k") {
        result.reading.subtype = Subtype::JsonList;
    } else if value.duration_unit().is_some()
        && matches!(aggregate.name, "sum" | "avg" | "median" | "quantile" | "approx_quantile")
    {
        result.reading.subtype = value.expr.reading.subtype;
    }
    if matches!(aggregate.name, "sum" | "avg" | "min" | "max" | "median" | "quantile" | "approx_quantile") {
        result.reading.format = value.expr.reading.format;
    }
    let call = AggregateCall { output: result.column.clone(), monoid, args, distinct: *distinct && !picks_a_value };
    Ok((call, Expr::field(&result)))
}

fn check_arguments(aggregate: &Aggregate, call: &Ast, distinct: bool) -> Result<()> {
    let name = aggregate.name;
    if distinct && (aggregate.input == Input::Pair || matches!(name, "mode" | "quantile_disc")) {
        return Err(
            Error::usage(format!("`{name}` does not take DISTINCT")).with_help("remove the repeated rows first")
        );
    }
    if aggregate.arity().contains(&call.children.len()) {
        return Ok(());
    }
    let help = match name {
        "count" if distinct => "one value, as in count(DISTINCT a || '|' || b)",
        "count" => "count(*)",
        _ => aggregate.signature,
    };
    Err(Error::usage(format!("wrong number of arguments for `{name}`")).with_help(format!("write {help}")))
}

/// The sort keys of the call's own `ORDER BY`.
fn written_order(rows: &mut Binder, ast: &Ast, distinct: bool) -> Result<Vec<Expr>> {
    let ordered = if ast.form == Form::Filter { &ast.children[0] } else { ast };
    let Form::Ordered(directions) = &ordered.form else { return Ok(Vec::new()) };
    let mut keys = Vec::new();
    for (key, direction) in ordered.children[1..].iter().zip(directions) {
        if distinct && *key != ast.bare_call().children[0] {
            return Err(Error::usage("with DISTINCT, an aggregate can be ordered only by its own argument"));
        }
        let Operand { expr, label } = rows.operand(key)?;
        keys.push(expr.directed_key(*direction, &label, rows.scope.env));
    }
    Ok(keys)
}

fn time_role(rows: &Binder) -> Result<Option<Expr>> {
    let schema = rows.scope.schema;
    let time = schema.get("time").filter(|_| schema.check_role("time").is_ok());
    time.map(|time| Expr::field(time).convert(Type::Time, "time", rows.scope.env)).transpose()
}

/// `sequence` orders the rows, for an aggregate that minds their order.
fn arguments(
    rows: &Binder,
    input: Input,
    value: &Operand,
    second: Option<&Operand>,
    mut sequence: Vec<Expr>,
) -> Result<Vec<Expr>> {
    let env = rows.scope.env;
    let expr = value.expr.clone();
    let second = second.unwrap_or(value);
    Ok(match input {
        Input::Any => vec![expr],
        Input::Converted(ty) => vec![value.to(ty, env)?],
        Input::Condition => vec![value.to(Type::Bool, env)?.convert(Type::Number, &value.label, env)?],
        Input::Pair => vec![value.to(Type::Number, env)?, second.to(Type::Number, env)?],
        Input::Ordered => ordered(rows, value)?,
        // A row with no time is neither the first nor the last.
        Input::Timed if sequence[0].ty == Type::Time => {
            vec![expr.only_where(sequence[0].clone().present()), Expr::joined_keys(sequence)]
        }
        Input::Timed | Input::Sequenced => vec![expr, Expr::joined_keys(sequence)],
        Input::Listed => vec![Expr::call("to_json", vec![expr], env)?, Expr::joined_keys(sequence)],
        Input::Joined => vec![value.to(Type::Text, env)?, Expr::joined_keys(sequence)],
        Input::Keyed { descending } => {
            let by = ordered(rows, second)?.swap_remove(0);
            sequence
                .insert(0, by.clone().directed_key(Direction { descending, nulls_first: false }, &second.label, env));
            vec![expr.only_where(by.present()), Expr::joined_keys(sequence)]
        }
    })
}

/// The value as it is compared, followed by its key if it is text. It is null if it is not what its field holds.
fn ordered(rows: &Binder, value: &Operand) -> Result<Vec<Expr>> {
    let env = rows.scope.env;
    let expr = value.expr.clone();
    let key = || expr.clone().directed_key(Direction::default(), &value.label, env);
    Ok(match (expr.ty, expr.reading.looks) {
        _ if long_ids::are_among(std::slice::from_ref(value)) => {
            vec![long_ids::text(value, env)?, long_ids::key(value, env)?]
        }
        (Type::Text, _) if value.is_temporal() => {
            vec![expr.clone().only_where(value.to(Type::Time, env)?.present()), key()]
        }
        (Type::Text, Looks::Number) => vec![value.to(Type::Number, env)?],
        (Type::Text, _) => vec![expr.clone(), key()],
        _ => vec![expr],
    })
}
