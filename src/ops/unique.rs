//! `unique`: the first row of each key.

use super::{Body, Builder, Category, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Batch, Column, Field, Name, Result, Type, row};
use crate::expr::Expr;
use crate::steps::{Downstream, Transform, Worker};

pub static UNIQUE: Operator = Operator {
    help: "Keeps the first row of each key, in the order they came. Null is a key like any other.",
    settings: &[Setting::new("by", "Unique by", Kind::List(&Kind::Expression), "The keys. With none, every column.")],
    ..Operator::new("unique", "Unique", Category::Rows, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let mut keys = settings.each("by", |text| {
        let value = builder.scope(&rows).bind(text)?;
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

/// Spares the shuffle the rows whose key this task has seen, for as many keys as fit in memory.
#[derive(Debug)]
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
        Box::new(Seen { keys: &self.keys, seen: foldhash::HashSet::default(), bytes: 0 })
    }
}

struct Seen<'a> {
    keys: &'a [Name],
    seen: foldhash::HashSet<Box<[u8]>>,
    bytes: usize,
}

impl Worker for Seen<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        const ENTRY_OVERHEAD: usize = 64;
        /// More keys than this are rarely repeated, and no longer fit in the processor's cache.
        const MOST_BYTES: usize = 8 << 20;
        let columns: Vec<&Column> = self.keys.iter().map(|name| &**batch.column(name)).collect();
        let (room, mut key) = (out.task().memory.min(MOST_BYTES), Vec::new());
        let is_new = |index| {
            key.clear();
            columns.iter().for_each(|column| row::encode(column, index, &mut key));
            let is_new = !self.seen.contains(&key[..]);
            if is_new && self.bytes < room {
                self.bytes += key.len() + ENTRY_OVERHEAD;
                self.seen.insert(key[..].into());
            }
            Some(is_new)
        };
        let keep: Vec<_> = (0..batch.rows()).map(is_new).collect();
        out.emit(batch.filter(&keep))
    }
}
