//! Finds the window functions in an expression, and puts a field in the place of each.

use std::sync::Arc;

use super::aggregate::WIDEST_FRAME;
use super::reducer::{Function, Ranking};
use crate::data::{Error, Field, Result, Schema, Type, Value};
use crate::expr::syntax::{Arithmetic, Ast, Bound, Form, Frame};
use crate::expr::{Expr, is_aggregate};
use crate::monoid::DistinctCount;
use crate::ops::{Builder, Relation};

/// Each function's signature, and what it gives. Any aggregate is a window function too.
pub const FUNCTIONS: [(&str, &str); 13] = [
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
    ("running_sum(x)", "The total up to and including this row."),
    ("moving_avg(x, n)", "The mean of the last `n` rows, this one included."),
    ("share(x)", "The value divided by the partition's total."),
];

const WHOLE: Frame = Frame { rows: true, start: Bound::Unbounded, end: Bound::Unbounded };
/// SQL's default, which takes in the rows that tie with this one.
const UP_TO_PEERS: Frame = Frame { rows: false, start: Bound::Unbounded, end: Bound::Offset(0) };

#[derive(Clone, Debug, Default)]
pub struct Window {
    pub by: Vec<Expr>,
    /// Sort keys.
    pub order: Vec<Expr>,
    pub backwards: bool,
}

/// The functions found so far.
pub struct Calls {
    /// The cell's own `by` and `order`, for what an `OVER` leaves out.
    usual: Window,
    /// The input's fields, and one for each function.
    pub schema: Schema,
    /// Each window costs a sort, so functions share them.
    pub windows: Vec<(Window, Vec<(Field, Function)>)>,
}

impl Calls {
    pub fn new(usual: Window, input: &Schema) -> Self {
        Self { usual, schema: input.clone(), windows: Vec::new() }
    }

    /// `ast` was parsed from `text`. The functions' arguments are added to `rows`.
    pub fn replace(&mut self, builder: &mut Builder, rows: &mut Relation, text: &str, ast: &Ast) -> Result<Ast> {
        let (mut window, scope) = (self.usual.clone(), builder.scope(rows));
        let (call, frame) = match &ast.form {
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
                (&ast.children[0], over.frame.unwrap_or(UP_TO_PEERS))
            }
            _ if is_aggregate(ast) || signature(ast).is_some() => (ast, WHOLE),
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

fn signature(ast: &Ast) -> Option<&'static str> {
    let Form::Call { name, distinct: false } = &ast.form else { return None };
    FUNCTIONS.iter().map(|(signature, _)| *signature).find(|signature| signature.split('(').next() == Some(name))
}

/// One call being bound.
struct Call<'c, 'b> {
    calls: &'c mut Calls,
    builder: &'c mut Builder<'b>,
    rows: &'c mut Relation,
    text: &'c str,
    ast: &'c Ast,
    window: Window,
}

impl Call<'_, '_> {
    fn bind(&mut self, frame: Frame) -> Result<Ast> {
        let ast = self.ast;
        if !frame.rows
            && [frame.start, frame.end].iter().any(|bound| matches!(bound, Bound::Offset(distance) if *distance != 0))
        {
            return Err(Error::usage("RANGE with a distance is not supported").with_help("count ROWS instead"));
        }
        if is_aggregate(ast) {
            return self.aggregate(ast, frame);
        }
        let (Some(signature), Form::Call { name, .. }) = (signature(ast), &ast.form) else {
            let known = FUNCTIONS.map(|(signature, _)| signature).join(", ");
            return Err(Error::usage(format!("`{ast}` is no window function"))
                .with_help(format!("use an aggregate, or one of {known}")));
        };
        let applied = |name, value: &Ast| Ast::call(name, vec![value.clone()], ast.span.clone());
        let last_rows = |start| Frame { rows: true, start, end: Bound::Offset(0) };
        match (name.as_str(), &ast.children[..]) {
            ("row_number", []) => Ok(self.rank(Ranking::RowNumber)),
            ("rank", []) => Ok(self.rank(Ranking::Rank)),
            ("dense_rank", []) => Ok(self.rank(Ranking::DenseRank)),
            ("percent_rank", []) => Ok(self.rank(Ranking::PercentRank)),
            ("cume_dist", []) => Ok(self.rank(Ranking::CumulativeShare)),
            ("ntile", [buckets]) => self.count(buckets, 1).map(|count| self.rank(Ranking::Bucket(count as usize))),
            ("lag", [value, rest @ ..]) if rest.len() <= 2 => self.shifted(value, rest, -1),
            ("lead", [value, rest @ ..]) if rest.len() <= 2 => self.shifted(value, rest, 1),
            ("first_value", [value]) => self.edge(value, frame, false),
            ("last_value", [value]) => self.edge(value, frame, true),
            ("running_sum", [value]) => self.aggregate(&applied("sum", value), last_rows(Bound::Unbounded)),
            ("moving_avg", [value, count]) => {
                let frame = last_rows(Bound::Offset(1 - self.count(count, 1)?));
                self.aggregate(&applied("avg", value), frame)
            }
            ("share", [value]) => {
                let total = self.aggregate(&applied("sum", value), WHOLE)?;
                Ok(Ast::new(Form::Chain(vec![Arithmetic::Divide]), vec![value.clone(), total], ast.span.clone()))
            }
            _ => {
                Err(Error::usage(format!("wrong number of arguments for `{name}`"))
                    .with_help(format!("write {signature}")))
            }
        }
    }

    fn count(&self, ast: &Ast, least: i64) -> Result<i64> {
        match self.builder.scope(self.rows).bind_ast(self.text, ast)?.as_constant() {
            Some(Value::Number(number)) if let Some(count) = number.as_int().filter(|count| *count >= least) => {
                Ok(count)
            }
            _ => {
                Err(Error::usage(format!("this must be a whole number, {least} or more"))
                    .at(self.text, ast.span.clone()))
            }
        }
    }

    fn rank(&mut self, ranking: Ranking) -> Ast {
        let field = self.builder.column("#window", Type::Number);
        self.add(field, Function::Rank(ranking))
    }

    /// `rest` is the distance and the default, both optional.
    fn shifted(&mut self, value: &Ast, rest: &[Ast], direction: i64) -> Result<Ast> {
        let bound = Bound::Offset(direction * rest.first().map_or(Ok(1), |distance| self.count(distance, 0))?);
        let (frame, span) = (Frame { rows: true, start: bound, end: bound }, self.ast.span.clone());
        let shifted = self.edge(value, frame, false)?;
        let Some(default) = rest.get(1) else { return Ok(shifted) };
        let has_row = self.edge(&Ast::new(Form::Bool(true), Vec::new(), span.clone()), frame, false)?;
        Ok(Ast::new(Form::Case { subject: false }, vec![has_row, shifted, default.clone()], span))
    }

    fn edge(&mut self, value: &Ast, frame: Frame, last: bool) -> Result<Ast> {
        let value = self.builder.scope(self.rows).bind_ast(self.text, value)?;
        let value = self.builder.compute(self.rows, "#value", value);
        let field = Field { reading: value.reading, ..self.builder.column("#window", value.ty) };
        Ok(self.add(field, Function::Edge { value: value.column, frame, last }))
    }

    fn aggregate(&mut self, ast: &Ast, mut frame: Frame) -> Result<Ast> {
        match (frame.start, frame.end) {
            (Bound::Offset(start), Bound::Offset(end)) if end.saturating_sub(start) >= WIDEST_FRAME => {
                return Err(Error::usage(format!("a moving frame can have at most {WIDEST_FRAME} rows")));
            }
            // Read backwards, a frame that shrinks is one that grows, which needs no rows kept.
            (Bound::Offset(start), Bound::Unbounded) => {
                (frame.start, frame.end, self.window.backwards) = (Bound::Unbounded, Bound::Offset(-start), true);
            }
            _ => {}
        }
        let mut measure = self.builder.measure(self.rows, &[], &ast.to_string())?;
        let mut call = measure.calls.remove(0);
        if call.distinct {
            if !ast.contains(&|part| matches!(&part.form, Form::Call { name, .. } if name == "count")) {
                return Err(Error::usage("in a window, only `count` takes DISTINCT"));
            }
            call.monoid = Arc::new(DistinctCount);
        }
        let args = call.args.into_iter().map(|arg| self.builder.compute(self.rows, "#value", arg).column).collect();
        let field = Field { reading: measure.value.reading, ..self.builder.column("#window", measure.value.ty) };
        Ok(self.add(field, Function::Aggregate { monoid: call.monoid, args, frame }))
    }

    fn add(&mut self, field: Field, function: Function) -> Ast {
        let (Calls { schema, windows, .. }, own) = (&mut *self.calls, format!("{:?}", self.window));
        let name = format!("#window{}", schema.fields.len());
        schema.fields.push(field.renamed(&name));
        match windows.iter_mut().find(|(window, _)| format!("{window:?}") == own) {
            Some((_, functions)) => functions.push((field, function)),
            None => windows.push((self.window.clone(), vec![(field, function)])),
        }
        Ast::field(&name, self.ast.span.clone())
    }
}
