//! Expressions, from their text to their values.

mod bounds;
mod dictionaries;
mod impossible;
mod naive;
mod reference;
mod semantics;
mod syntax;

use crate::data::{Batch, Column, Field, Looks, Reading, Result, SECOND, Schema, Tally, Type, Value, Zone};
use crate::expr::{Env, Expr, Scope};

/// Rows of text, as a log gives them.
struct Rows {
    schema: Schema,
    batch: Batch,
    env: Env,
}

impl Rows {
    fn new(rows: usize) -> Self {
        let env = Env { zone: Zone::UTC, now: 1_767_873_600 * SECOND, params: Default::default() };
        Self { schema: Schema::default(), batch: Batch::new(rows), env }
    }

    /// A field `x`, in which `null` stands for null.
    fn of(looks: Looks, values: &[&str]) -> Self {
        Self::new(values.len()).with("x", looks, values)
    }

    fn with(mut self, name: &str, looks: Looks, values: &[&str]) -> Self {
        let texts = values.iter().map(|value| (*value != "null").then_some(*value)).collect();
        self.batch = self.batch.with(name.into(), Column::Text(texts));
        let reading = Reading { looks, ..Reading::default() };
        self.schema.set(Field { reading, ..Field::new(name, name.into(), Type::Text) });
        self
    }

    fn scope(&self) -> Scope<'_> {
        Scope { schema: &self.schema, env: &self.env }
    }

    fn evaluate(&self, expr: &Expr) -> Result<(Vec<Value>, Vec<String>)> {
        let mut tally = Tally::default();
        let column = expr.evaluate(&self.batch, &mut tally)?;
        assert_eq!(column.ty(), expr.ty);
        Ok(((0..column.len()).map(|row| column.value(row)).collect(), tally.warnings()))
    }

    fn run(&self, text: &str) -> Result<(Vec<Value>, Vec<String>)> {
        self.evaluate(&self.scope().bind(text)?)
    }

    /// The values, with `|` between them.
    #[track_caller]
    fn values(&self, text: &str) -> String {
        let (values, _) = self.run(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        let shown = |value: &Value| if *value == Value::Null { "null".into() } else { value.to_text(&self.env.zone) };
        values.iter().map(shown).collect::<Vec<_>>().join("|")
    }

    #[track_caller]
    fn warnings(&self, text: &str) -> String {
        self.run(text).unwrap().1.join("\n")
    }

    #[track_caller]
    fn error(&self, text: &str) -> String {
        self.run(text).unwrap_err().to_string()
    }
}
