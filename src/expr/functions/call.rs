//! What a function's definition works with: its arguments in the types it wants, and ways to loop over them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use crate::data::{
    Bounds, Column, DecimalMark, Error, Number, Reading, Result, Span, Tally, Texts, Type, Value, fingerprint,
};
use crate::expr::once_per_value::OncePerValue;
use crate::expr::operand::{Operand, shared_reading};
use crate::expr::tree::rising_bounds;
use crate::expr::{Env, Expr, Kernel};

pub struct Call<'a> {
    pub(in crate::expr) name: &'static str,
    pub(in crate::expr) args: Vec<Operand>,
    pub(in crate::expr) env: &'a Env,
}

impl Call<'_> {
    pub(super) fn arg(&self, index: usize, ty: Type) -> Result<Expr> {
        self.args[index].to(ty, self.env)
    }

    /// Every argument, in one type.
    pub(super) fn all(&self, ty: Type) -> Result<Vec<Expr>> {
        (0..self.args.len()).map(|index| self.arg(index, ty)).collect()
    }

    pub(super) fn number_or(&self, index: usize, default: i64) -> Result<Expr> {
        if index < self.args.len() { self.arg(index, Type::Number) } else { Ok(Expr::constant(Value::int(default))) }
    }

    /// An argument that must be the same for every row.
    pub(super) fn constant(&self, index: usize) -> Result<String> {
        match self.args[index].expr.as_constant() {
            Some(value) if *value != Value::Null => Ok(value.to_text(&self.env.zone)),
            _ => Err(Error::usage(format!("in `{}`, `{}` must be a constant", self.name, self.args[index].label))
                .with_help("put it in single quotes")),
        }
    }

    /// `compute` may hold only what follows from the zone and the call's constants, which go into the cache key.
    pub(super) fn kernel(
        &self,
        args: Vec<Expr>,
        ty: Type,
        compute: impl Fn(&[Arc<Column>], &mut Tally) -> Result<Column> + Send + Sync + 'static,
    ) -> Result<Expr> {
        Ok(Expr::kernel(Closure { name: self.name, identity: self.identity(), rises: false, compute }, args, ty)
            .folded())
    }

    /// A kernel of the first argument's text that costs more than looking the text up, and so runs once for each value.
    pub(super) fn slow_kernel(
        &self,
        ty: Type,
        compute: impl Fn(&Column) -> Column + Send + Sync + 'static,
    ) -> Result<Expr> {
        let compute = OncePerValue::new(compute);
        self.kernel(vec![self.arg(0, Type::Text)?], ty, move |args, _| Ok(compute.call(&args[0])))
    }

    /// A kernel from a date to a date, in which a later one never gives an earlier one.
    pub(super) fn rising_kernel(
        &self,
        date: Expr,
        compute: impl Fn(&[Arc<Column>], &mut Tally) -> Result<Column> + Send + Sync + 'static,
    ) -> Result<Expr> {
        Ok(Expr::kernel(
            Closure { name: self.name, identity: self.identity(), rises: true, compute },
            vec![date],
            Type::Date,
        )
        .folded())
    }

    fn identity(&self) -> u128 {
        let constants: Vec<_> =
            self.args.iter().map(|arg| (arg.expr.as_constant().map(|_| &arg.expr), &arg.label)).collect();
        fingerprint((self.name, constants, &self.env.zone))
    }

    /// A part of the first argument's text, which is not copied.
    pub(super) fn part(&self, find: impl Fn(&[u8]) -> Option<Range<usize>> + Send + Sync + 'static) -> Result<Expr> {
        self.kernel(vec![self.arg(0, Type::Text)?], Type::Text, move |args, _| {
            Ok(parts(&args[0], |_, text| find(text)))
        })
    }

    /// New text made from the first argument's.
    pub(super) fn rewrite(&self, write: impl Fn(&str, &mut String) + Send + Sync + 'static) -> Result<Expr> {
        self.kernel(vec![self.arg(0, Type::Text)?], Type::Text, move |args, _| {
            Ok(written(args[0].len(), |row, out| args[0].texts().str(row).map(|text| write(text, out))))
        })
    }

    /// Text made from the arguments' has its numbers and dates spelled as theirs are, unless the call deals in commas.
    pub(super) fn spelled_alike(&self, made: Result<Expr>) -> Result<Expr> {
        let texts = Vec::from_iter(self.args.iter().filter(|arg| arg.expr.ty == Type::Text).cloned());
        let Reading { decimal_mark, day_order, .. } = shared_reading(&texts).unwrap_or_default();
        let names_comma =
            |arg: &Operand| matches!(arg.expr.as_constant(), Some(Value::Text(text)) if text.contains(','));
        let decimal_mark = if texts.iter().any(names_comma) { DecimalMark::Point } else { decimal_mark };
        Ok(made?.read_as(Reading { decimal_mark, day_order, ..Reading::default() }))
    }

    /// A condition on the first argument's text.
    pub(super) fn test(&self, holds: impl Fn(&[u8]) -> bool + Send + Sync + 'static) -> Result<Expr> {
        self.kernel(vec![self.arg(0, Type::Text)?], Type::Bool, move |args, _| {
            Ok(Column::Bool(args[0].texts().iter().map(|text| text.map(&holds)).collect()))
        })
    }
}

struct Closure<F> {
    name: &'static str,
    /// A fingerprint of all that `compute` holds.
    identity: u128,
    /// Whether a later date never gives an earlier one.
    rises: bool,
    compute: F,
}

impl<F> Hash for Closure<F> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity.hash(state);
    }
}

impl<F> fmt::Debug for Closure<F> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}#{:x}", self.name, self.identity)
    }
}

impl<F: Fn(&[Arc<Column>], &mut Tally) -> Result<Column> + Send + Sync> Kernel for Closure<F> {
    fn call(&self, args: &[Arc<Column>], _: usize, tally: &mut Tally) -> Result<Column> {
        (self.compute)(args, tally)
    }

    fn bounds(&self, args: &[Option<Bounds>]) -> Option<Bounds> {
        rising_bounds(self, args.first()?.as_ref().filter(|_| self.rises)?)
    }
}

/// The part of each text that `find` picks, given the row and the text.
#[inline]
pub fn parts(column: &Column, mut find: impl FnMut(usize, &[u8]) -> Option<Range<usize>>) -> Column {
    let texts = column.texts();
    let mut parts = texts.emptied();
    for (row, (span, text)) in texts.spans().iter().zip(texts.iter()).enumerate() {
        let found = text.and_then(|text| find(row, text));
        parts.push_span(found.map_or(Span::NULL, |part| span.part(part.start, part.end)));
    }
    Column::Text(parts)
}

/// The text that `write` makes for each row, or null where it gives `None`.
#[inline]
pub fn written(rows: usize, mut write: impl FnMut(usize, &mut String) -> Option<()>) -> Column {
    let mut texts = Texts::over(Default::default(), rows);
    let mut text = String::new();
    for row in 0..rows {
        text.clear();
        texts.push(write(row, &mut text).map(|()| text.as_bytes()));
    }
    Column::Text(texts)
}

/// Where `part`, which was cut from `whole`, lies in it.
#[inline]
pub fn range_in(whole: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// A count or a position, without any fraction.
#[inline]
pub fn whole(column: &Column, row: usize) -> Option<i64> {
    column.numbers()[row].map(|number| number.as_int().unwrap_or(number.as_float() as i64))
}

#[inline]
pub fn integers(rows: usize, mut value: impl FnMut(usize) -> Option<i64>) -> Column {
    Column::Number((0..rows).map(|row| value(row).map(Number::Int)).collect())
}
