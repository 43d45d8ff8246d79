//! `unique`: the first row of each key.

use super::{Body, Builder, Category, Filtering, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Batch, Column, Field, Groups, Name, Result, Type};
use crate::expr::Expr;
use crate::expr::syntax::Term;
use crate::steps::{Downstream, Transform, Worker};

pub static UNIQUE: Operator = Operator {
    icon: Some("FINGERPRINT_SIMPLE"),
    help: "Keeps the first row of each key, in the order they came. Null is a key like any other.",
    settings: &[Setting::new("by", "Unique by", Kind::List(&Kind::Expression), "The keys. With none, every column.")],
    filtering: |_| Filtering::Before,
    ..Operator::new("unique", "Unique", Category::Rows, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let mut keys = settings.each_term("by", Term::parse, |text, key| {
        let value = builder.scope(&rows).bind_ast(text, &key.ast)?;
        Ok(builder.compute(&mut rows, "#key", value))
    })?;
    if keys.is_empty() {
        keys = rows.schema.every_listed();
    }
    if rows.in_order {
        builder.transform(&mut rows, SkipSeen { keys: keys.iter().map(|key| key.column.clone()).collect() });
    }
    let order = vec![Expr::field(&rows.order)];
    let starts = builder.sort_groups(&mut rows, keys.iter().map(Expr::field).collect(), order);
    builder.filter(&mut rows, [Expr::field(&Field::new("#starts", starts, Type::Bool))]);
    Ok(rows)
}

/// Spares the shuffle the rows whose key this task has seen lately.
#[derive(Debug, Hash)]
struct SkipSeen {
    keys: Vec<Name>,
}

impl Transform for SkipSeen {
    fn reads(&self) -> Vec<Name> {
        self.keys.clone()
    }

    fn makes(&self) -> Vec<Name> {
        Vec::new()
    }

    fn adds_rows(&self) -> bool {
        false
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Seen { keys: &self.keys, seen: Groups::default(), groups: Vec::new() })
    }
}

struct Seen<'a> {
    keys: &'a [Name],
    seen: Groups,
    /// Scratch space for each row's key.
    groups: Vec<u32>,
}

impl Worker for Seen<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        /// More keys than this are rarely repeated, and no longer fit in the processor's cache.
        const MOST_BYTES: usize = 8 << 20;
        if self.seen.memory() > out.task().memory.min(MOST_BYTES) {
            self.seen = Groups::default();
        }
        let columns: Vec<&Column> = self.keys.iter().map(|name| &**batch.column(name)).collect();
        let mut next = self.seen.len() as u32;
        self.seen.assign_rows(&columns, batch.rows(), &mut self.groups);
        let is_new = |group: &u32| {
            let is_new = *group == next;
            next += u32::from(is_new);
            Some(is_new)
        };
        let keep: Vec<_> = self.groups.iter().map(is_new).collect();
        out.emit(batch.filter(&keep))
    }
}
