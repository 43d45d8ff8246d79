//! Binds one call of a window function.

use std::sync::Arc;

use super::{BoundWindow, Calls, FUNCTIONS, signature};
use crate::data::{Error, Field, Result, Schema, Type, Value, fingerprint};
use crate::expr::syntax::{Arithmetic, Ast, Bound, Form};
use crate::expr::{Expr, is_aggregate};
use crate::monoid::{Aggregate, DistinctCount, Input};
use crate::ops::window::frame::BoundFrame;
use crate::ops::window::function::{Function, Ranking};
use crate::ops::{Builder, Relation};

pub struct Call<'c, 'b> {
    pub calls: &'c mut Calls,
    pub builder: &'c mut Builder<'b>,
    pub rows: &'c mut Relation,
    pub text: &'c str,
    pub ast: &'c Ast,
    pub window: BoundWindow,
}

impl Call<'_, '_> {
    pub fn bind(&mut self, frame: BoundFrame) -> Result<Ast> {
        let ast = self.ast;
        if is_aggregate(ast) {
            return self.aggregate(ast, frame);
        }
        let (Some(signature), Form::Call { name, .. }) = (signature(ast), &ast.bare_call().form) else {
            let known = FUNCTIONS.map(|(signature, _)| signature).join(", ");
            return Err(Error::usage(format!("`{ast}` is no window function"))
                .with_help(format!("use an aggregate, or one of {known}")));
        };
        if ast.bare_call() != ast {
            return self.ignoring_nulls(name, frame);
        }
        let applied = |name, value: &Ast| Ast::call(name, vec![value.clone()], ast.span.clone());
        let last_rows = |start| BoundFrame::rows(start, Bound::Offset(0));
        match (name.as_str(), &ast.children[..]) {
            ("row_number", []) => Ok(self.rank(Ranking::RowNumber)),
            ("rank", []) => Ok(self.rank(Ranking::Rank)),
            ("dense_rank", []) => Ok(self.rank(Ranking::DenseRank)),
            ("percent_rank", []) => Ok(self.rank(Ranking::PercentRank)),
            ("cume_dist", []) => Ok(self.rank(Ranking::CumulativeShare)),
            ("ntile", [buckets]) => self.count(buckets, 1).map(|count| self.rank(Ranking::Bucket(count as usize))),
            ("lag", [value, rest @ ..]) if rest.len() <= 2 => self.shifted(value, rest, -1),
            ("lead", [value, rest @ ..]) if rest.len() <= 2 => self.shifted(value, rest, 1),
            ("first_value", [value]) => self.nth(value, frame, Some(0)),
            ("last_value", [value]) => self.nth(value, frame, None),
            ("nth_value", [value, place]) => self.nth(value, frame, Some(self.count(place, 1)? as usize - 1)),
            ("running_sum", [value]) => self.aggregate(&applied("sum", value), last_rows(Bound::Unbounded)),
            ("moving_avg", [value, count]) => {
                let frame = last_rows(Bound::Offset(1 - self.count(count, 1)?));
                self.aggregate(&applied("avg", value), frame)
            }
            ("share", [value]) => {
                let total =
                    self.aggregate(&applied("sum", value), BoundFrame::rows(Bound::Unbounded, Bound::Unbounded))?;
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
        let frame = BoundFrame::rows(bound, bound);
        let span = self.ast.span.clone();
        let shifted = self.nth(value, frame.clone(), Some(0))?;
        let Some(default) = rest.get(1) else { return Ok(shifted) };
        let has_row = self.nth(&Ast::new(Form::Bool(true), Vec::new(), span.clone()), frame, Some(0))?;
        Ok(Ast::new(Form::Case { subject: false }, vec![has_row, shifted, default.clone()], span))
    }

    fn nth(&mut self, value: &Ast, frame: BoundFrame, skipped: Option<usize>) -> Result<Ast> {
        let value = self.builder.scope(self.rows).bind_ast(self.text, value)?;
        let value = self.builder.compute(self.rows, "#value", value);
        let field = Field { reading: value.reading, ..self.builder.column("#window", value.ty) };
        Ok(self.add(field, Function::Nth { value: value.column, frame, skipped }))
    }

    /// `IGNORE NULLS`, which the parser has made a `FILTER`: the frame's first or last value that is not null.
    fn ignoring_nulls(&mut self, name: &str, frame: BoundFrame) -> Result<Ast> {
        let args = &self.ast.bare_call().children;
        let is_next = args.len() == 1 || args.len() == 2 && self.count(&args[1], 0)? == 1;
        let (frame, backwards) = match name {
            _ if self.ast.form != Form::Filter => {
                return Err(Error::usage(format!("`{name}` takes no ORDER BY of its own")));
            }
            "first_value" | "last_value" if args.len() == 1 => (frame, name == "last_value"),
            "lag" if is_next => (BoundFrame::rows(Bound::Unbounded, Bound::Offset(-1)), true),
            "lead" if is_next => (BoundFrame::rows(Bound::Offset(1), Bound::Unbounded), false),
            _ => {
                let help = "it is for first_value(x), last_value(x), lag(x) and lead(x)";
                return Err(Error::usage("IGNORE NULLS or FILTER cannot be used here").with_help(help));
            }
        };
        let first = Ast::call("any_value", vec![args[0].clone()], 0..0);
        let first = Ast::new(Form::Filter, vec![first, self.ast.children[1].clone()], 0..0);
        let order = self.sequence(backwards);
        self.aggregate_in_order(&first, frame, order)
    }

    /// A column of sort keys for the window's order.
    fn sequence(&mut self, backwards: bool) -> Field {
        let keys = Expr::joined_keys([&self.window.order[..], &[Expr::field(&self.rows.order)]].concat());
        self.builder.compute(self.rows, "#sequence", keys.sort_key(backwards, self.builder.env()))
    }

    fn aggregate(&mut self, ast: &Ast, frame: BoundFrame) -> Result<Ast> {
        let input = aggregate_of(ast).map(|aggregate| aggregate.input);
        let follows_window =
            matches!(input, Some(Input::Sequenced | Input::Listed | Input::Joined | Input::Keyed { .. }));
        let order = if follows_window { self.sequence(false) } else { self.rows.order.clone() };
        self.aggregate_in_order(ast, frame, order)
    }

    fn aggregate_in_order(&mut self, ast: &Ast, frame: BoundFrame, order: Field) -> Result<Ast> {
        let rows = Relation { order, ..self.rows.clone() };
        let mut measure = self.builder.measure_by(&rows, &Schema::default(), self.text, &ast.clone().into())?;
        let mut call = measure.calls.remove(0);
        if call.distinct {
            if aggregate_of(ast).is_none_or(|aggregate| aggregate.name != "count") {
                return Err(
                    Error::usage("in a window, only `count` takes DISTINCT").with_help("for a list, use set(x)")
                );
            }
            call.monoid = Arc::new(DistinctCount);
        }
        let args = call.args.into_iter().map(|arg| self.builder.compute(self.rows, "#value", arg).column).collect();
        let field = Field { reading: measure.value.reading, ..self.builder.column("#window", measure.value.ty) };
        Ok(self.add(field, Function::Aggregate { monoid: call.monoid, args, frame }))
    }

    fn add(&mut self, field: Field, function: Function) -> Ast {
        let Calls { schema, windows, .. } = &mut *self.calls;
        let own = fingerprint(&self.window);
        let name = format!("#window{}", schema.fields.len());
        schema.fields.push(field.renamed(&name));
        match windows.iter_mut().find(|(window, _)| fingerprint(window) == own) {
            Some((_, functions)) => functions.push((field, function)),
            None => windows.push((self.window.clone(), vec![(field, function)])),
        }
        Ast::field(&name, self.ast.span.clone())
    }
}

fn aggregate_of(ast: &Ast) -> Option<&'static Aggregate> {
    if let Form::Call { name, .. } = &ast.bare_call().form { Aggregate::named(name) } else { None }
}
