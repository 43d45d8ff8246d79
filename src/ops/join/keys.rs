//! A join's keys: both sides as `=` compares them, and all of a side's as one column of bytes.

use std::sync::Arc;

use crate::data::{Column, EncodedRows, Error, Result, Tally, Type};
use crate::expr::syntax::{Ast, Comparison, Form};
use crate::expr::{Expr, Kernel, Scope};

pub struct Key {
    values: [Expr; 2],
    /// The left and right fields, if the key is nothing but those. They are then one column of the result.
    pub fields: Option<[String; 2]>,
}

impl Key {
    pub fn bind(text: &str, ast: &Ast, scopes: [Scope; 2]) -> Result<Self> {
        let parts = match &ast.form {
            Form::Compare(Comparison::Equal) | Form::Same => [&ast.children[0], &ast.children[1]],
            Form::Compare(_) | Form::And | Form::Or | Form::Between => {
                let error = Error::usage("a key must be `NAME` or `LEFT = RIGHT`").at(text, ast.span.clone());
                return Err(error.with_help("list several keys apart, and put other conditions in `where`"));
            }
            _ => [ast, ast],
        };
        let [left, right] = [0, 1].map(|side| scopes[side].bind_ast(text, parts[side]));
        let values = [left?, right?];
        let [left, right] = [0, 1].map(|side| field_name(parts[side], &values[side], scopes[side]));
        let fields = left.zip(right).map(<[String; 2]>::from);

        let labels = parts.map(|part| part.label(text));
        let values = Expr::comparable(values, [&labels[0], &labels[1]], Comparison::Equal, scopes[0].env)?;
        // A sort key is never null.
        let values = if ast.form == Form::Same { values.map(|value| Expr::joined_keys(vec![value])) } else { values };
        Ok(Self { values, fields })
    }
}

fn field_name(ast: &Ast, value: &Expr, scope: Scope) -> Option<String> {
    let Form::Path(steps) = &ast.form else { return None };
    let field = scope.schema.find(&steps.join("."))?;
    (value.as_column() == Some(&field.column)).then(|| field.name.clone())
}

/// All the keys of the left (0) or right (1) side.
pub fn joined(keys: &[Key], side: usize) -> Expr {
    Expr::kernel(Joined, keys.iter().map(|key| key.values[side].clone()).collect(), Type::Bytes)
}

#[derive(Debug, Hash)]
struct Joined;

impl Kernel for Joined {
    fn call(&self, args: &[Arc<Column>], rows: usize, _: &mut Tally) -> Result<Column> {
        if let [only] = args
            && let Column::Text(texts) = &**only
        {
            return Ok(Column::Bytes(texts.clone()));
        }
        let mut encoded = EncodedRows::default();
        encoded.encode(&Vec::from_iter(args.iter().map(|column| &**column)), rows);
        let with_nulls = Vec::from_iter(args.iter().filter(|column| column.has_nulls()));
        let keys = encoded.into_texts(|row| with_nulls.iter().any(|column| column.is_null(row)));
        Ok(Column::Bytes(keys))
    }
}
