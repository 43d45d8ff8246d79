//! Finds the window functions in an expression, and puts a field in the place of each.

mod call;

use self::call::Call;
use super::frame::BoundFrame;
use super::function::Function;
use crate::data::{Error, Field, Result, Schema, Value};
use crate::expr::syntax::{self, Arithmetic, Ast, Bound, Form, Frame};
use crate::expr::{Expr, is_aggregate};
use crate::ops::{Builder, Relation};

/// Each function's signature, and what it gives. Any aggregate is a window function too.
pub const FUNCTIONS: [(&str, &str); 14] = [
    ("lag(x, [n], [default])", "The value `n` rows before, by default 1."),
    ("lead(x, [n], [default])", "The value `n` rows after, by default 1."),
    ("row_number()", "The row's place in its partition, from 1."),
    ("rank()", "The place of the first row that ties with this one."),
    ("dense_rank()", "Like `rank`, with no gaps after ties."),
    ("percent_rank()", "The rank, from 0 to 1."),
    ("cume_dist()", "The share of the rows that come no later than this one."),
    ("ntile(n)", "Which of `n` equal buckets the row is in, from 1."),
    ("first_value(x)", "The value in the frame's first row."),
    ("last_value(x)", "The value in the frame's last row."),
    ("nth_value(x, n)", "The value in the frame's row number `n`."),
    ("running_sum(x)", "The total up to and including this row."),
    ("moving_avg(x, n)", "The mean of the last `n` rows, this one included."),
    ("share(x)", "The value divided by the partition's total."),
];

/// SQL's default, which takes in the rows that tie with this one.
const UP_TO_PEERS: Frame = Frame { rows: false, start: Bound::Unbounded, end: Bound::Offset(0) };

#[derive(Clone, Debug, Default, Hash)]
pub struct BoundWindow {
    pub by: Vec<Expr>,
    /// Sort keys.
    pub order: Vec<Expr>,
}

/// The functions found so far.
pub struct Calls {
    /// The cell's own `by` and `order`, for what an `OVER` leaves out.
    usual: BoundWindow,
    /// The input's fields, and one for each function.
    pub schema: Schema,
    /// Each window costs a sort, so functions share them.
    pub windows: Vec<(BoundWindow, Vec<(Field, Function)>)>,
}

impl Calls {
    pub fn new(usual: BoundWindow, input: &Schema) -> Self {
        Self { usual, schema: input.clone(), windows: Vec::new() }
    }

    /// `ast` was parsed from `text`. The functions' arguments are added to `rows`.
    pub fn replace(&mut self, builder: &mut Builder, rows: &mut Relation, text: &str, ast: &Ast) -> Result<Ast> {
        let mut window = self.usual.clone();
        let scope = builder.scope(rows);
        let (call, frame) = match &ast.form {
            Form::Over(over) if over.base.is_some() => {
                let error = Error::usage("a named window needs SQL's WINDOW clause");
                return Err(error.with_help("write it out: OVER (ORDER BY …)").at(text, ast.span.clone()));
            }
            Form::Over(over) => {
                let keys = ast.children[1..].iter().map(|key| scope.bind_ast(text, key));
                let mut keys = keys.collect::<Result<Vec<_>>>()?;
                let order = keys.split_off(keys.len() - over.order.len()).into_iter().zip(&over.order);
                if !keys.is_empty() {
                    window.by = keys;
                }
                if !over.order.is_empty() {
                    window.order = order.map(|(key, way)| key.directed_key(*way, "the sort key", scope.env)).collect();
                }
                let frame = bind_frame(builder, rows, text, ast, over, &mut window);
                (&ast.children[0], frame.map_err(|error| error.at(text, ast.span.clone()))?)
            }
            _ if is_aggregate(ast) || signature(ast).is_some() => {
                (ast, BoundFrame::rows(Bound::Unbounded, Bound::Unbounded))
            }
            form => {
                let children = ast.children.iter().map(|child| self.replace(builder, rows, text, child));
                return Ok(Ast::new(form.clone(), children.collect::<Result<_>>()?, ast.span.clone()));
            }
        };
        Call { calls: self, builder, rows, text, ast: call, window }
            .bind(frame)
            .map_err(|error| error.at(text, ast.span.clone()))
    }
}

/// With a distance, the window is ordered by its key as the type that the distance is added in.
fn bind_frame(
    builder: &mut Builder,
    rows: &mut Relation,
    text: &str,
    ast: &Ast,
    over: &syntax::WindowSpec,
    window: &mut BoundWindow,
) -> Result<BoundFrame> {
    let env = builder.env();
    let frame = over.frame.unwrap_or(UP_TO_PEERS);
    let label = &ast.children.last().map(|key| key.label(text)).unwrap_or_default();
    let mut limits = [None, None];
    for (side, bound) in [frame.start, frame.end].into_iter().enumerate() {
        let (Bound::Distance { preceding }, Some(distance)) = (bound, &over.distances[side]) else { continue };
        let (&[direction], Some(key)) = (&over.order[..], ast.children.last()) else {
            return Err(Error::usage("RANGE with a distance needs ORDER BY with one key").with_help("or count ROWS"));
        };
        let scope = builder.scope(rows);
        let constant = scope.bind_ast(text, distance)?.as_constant().filter(|value| **value != Value::Null).cloned();
        if constant.is_none_or(|value| value.to_text(&env.zone).trim_start().starts_with('-')) {
            return Err(Error::usage("a distance must be a constant, 0 or more").at(text, distance.span.clone()));
        }
        let operator = if preceding == direction.descending { Arithmetic::Add } else { Arithmetic::Subtract };
        let limit = Ast::new(Form::Chain(vec![operator]), vec![key.clone(), distance.clone()], distance.span.clone());
        let limit = scope.bind_ast(text, &limit)?;
        let key = scope.bind_ast(text, key)?.convert(limit.ty, label, env)?;
        let keys = [key, limit].map(|key| key.directed_key(direction, label, env));
        window.order = vec![keys[0].clone()];
        limits[side] = Some(keys.map(|key| builder.compute(rows, "#limit", key).column));
    }
    Ok(BoundFrame { frame, limits })
}

pub fn signature(ast: &Ast) -> Option<&'static str> {
    let Form::Call { name, distinct: false } = &ast.bare_call().form else { return None };
    FUNCTIONS.iter().map(|(signature, _)| *signature).find(|signature| signature.split('(').next() == Some(name))
}
