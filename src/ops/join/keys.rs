//! A join's keys: both sides in one type, and all of a side's as one column of bytes.

use std::sync::Arc;

use crate::data::{Column, DecimalMark, Error, Number, Result, Tally, Texts, Type, read_number, row};
use crate::expr::syntax::{Ast, Comparison, Form, parse};
use crate::expr::{Expr, Kernel, Scope};

pub struct Key {
    values: [Expr; 2],
    /// The left and right fields, if the key is nothing but those. They are then one column of the result.
    pub fields: Option<[String; 2]>,
}

impl Key {
    pub fn bind(text: &str, scopes: [Scope; 2]) -> Result<Self> {
        let ast = parse(text)?;
        let parts = match &ast.form {
            Form::Compare(Comparison::Equal) => [&ast.children[0], &ast.children[1]],
            Form::Compare(_) | Form::And | Form::Or | Form::Same | Form::Between => {
                let error = Error::usage("a key must be `NAME` or `LEFT = RIGHT`").at(text, ast.span.clone());
                return Err(error.with_help("list several keys apart, and put other conditions in a filter"));
            }
            _ => [&ast, &ast],
        };
        let [left, right] = [0, 1].map(|side| scopes[side].bind_ast(text, parts[side]));
        let values = [left?, right?];
        let [left, right] = [0, 1].map(|side| field_name(parts[side], &values[side], scopes[side]));
        let fields = left.zip(right).map(<[String; 2]>::from);

        let ty = shared_type(values[0].ty, values[1].ty);
        let [left, right] = [0, 1].map(|side| match (values[side].clone(), ty) {
            (value, Type::Number) if value.ty == Type::Text => {
                Ok(Expr::kernel(KeyNumber(value.reading.decimal_mark), vec![value], ty))
            }
            (value, _) => value.convert(ty, &text[parts[side].span.clone()], scopes[side].env),
        });
        Ok(Self { values: [left?, right?], fields })
    }
}

fn field_name(ast: &Ast, value: &Expr, scope: Scope) -> Option<String> {
    let (Form::Path(steps), Some(column)) = (&ast.form, value.as_column()) else { return None };
    let name = steps.join(".");
    let alike = scope.schema.fields.iter().filter(|field| field.column == *column);
    alike
        .min_by_key(|field| (field.name != name, !field.name.eq_ignore_ascii_case(&name)))
        .map(|field| field.name.clone())
}

/// Text gives way to any other type. Beside a date it is read as a time, so that its hours still count.
fn shared_type(left: Type, right: Type) -> Type {
    let either = |ty| left == ty || right == ty;
    match () {
        () if left == right => left,
        () if either(Type::Time) || either(Type::Date) => Type::Time,
        () if either(Type::Number) => Type::Number,
        () => Type::Bool,
    }
}

/// All the keys of the left (0) or right (1) side.
pub fn joined(keys: &[Key], side: usize) -> Expr {
    Expr::kernel(Joined, keys.iter().map(|key| key.values[side].clone()).collect(), Type::Bytes)
}

#[derive(Debug)]
struct Joined;

impl Kernel for Joined {
    fn call(&self, args: &[Arc<Column>], rows: usize, _: &mut Tally) -> Result<Column> {
        let mut keys = Texts::default();
        for index in 0..rows {
            if args.iter().any(|column| column.is_null(index)) {
                keys.push(None);
            } else {
                keys.push_with(|out| args.iter().for_each(|column| row::encode(column, index, out)));
            }
        }
        Ok(Column::Bytes(keys))
    }
}

/// Text as a number, unless it is an id that the number would not spell: `007`, or more digits than fit.
#[derive(Debug)]
struct KeyNumber(DecimalMark);

impl Kernel for KeyNumber {
    fn call(&self, args: &[Arc<Column>], _: usize, _: &mut Tally) -> Result<Column> {
        let read = |text: Option<&[u8]>| {
            let text = text?.trim_ascii();
            let is_exact = |number: &Number| matches!(number, Number::Int(_)) || !text.iter().all(u8::is_ascii_digit);
            read_number(text, self.0).ok().filter(|number| is_exact(number) && !matches!(text, [b'0', b'0'..=b'9', ..]))
        };
        Ok(Column::Number(args[0].texts().iter().map(read).collect()))
    }
}
