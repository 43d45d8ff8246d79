//! Lowers a query: its `WITH` tables, its unions, and the order and limit of the whole.

use super::names::{Output, Resolver, Rows};
use super::parser::parse;
use super::statement::{Body, Part, Query, Source, Table};
use crate::data::{Error, Field, Result, Schema, Type};
use crate::expr::syntax::{Ast, Direction};
use crate::expr::{Env, substitute};
use crate::graph::{Cell, TranslateInput};
use crate::lang::cells::{Cells, Names, column, named};

/// The rows of an input or a query. Each field's `column` is its name on the wire.
#[derive(Clone)]
pub struct Relation {
    pub wire: String,
    pub schema: Schema,
}

pub struct Lowering<'a> {
    pub text: &'a str,
    pub env: &'a Env,
    pub cells: Cells,
    /// The tables in scope, innermost last.
    tables: Vec<(String, Relation)>,
}

/// What a query does with the rows of its last `SELECT`, or of its unions.
#[derive(Clone, Copy, Default)]
pub struct Ending<'a> {
    pub order: &'a [(Ast, Direction)],
    pub limit: Option<&'a str>,
    pub offset: Option<&'a str>,
    /// Whether only the listed columns go on, and all of them, rather than whatever an outer query may name.
    pub exact: bool,
}

pub fn lower(text: &str, inputs: &[TranslateInput], env: &Env) -> Result<Vec<Cell>> {
    let relation = |(wire, schema): &TranslateInput| {
        let visible = schema.fields.iter().filter(|field| !field.name.starts_with('#'));
        let fields = visible.map(|field| Field { column: field.name.as_str().into(), ..field.clone() }).collect();
        Relation { wire: wire.to_string(), schema: Schema { fields, ..Schema::clone(schema) } }
    };
    let first = inputs.first().map(|input| ("logs".to_string(), relation(input)));
    let tables = first.into_iter().chain(inputs.iter().map(|input| (input.0.into(), relation(input)))).collect();
    let mut lowering = Lowering { text, env, cells: Cells::beside(inputs.iter().map(|input| input.0)), tables };
    lowering.query(&parse(text)?, true)?;
    Ok(lowering.cells.list)
}

impl Lowering<'_> {
    fn query(&mut self, query: &Query, exact: bool) -> Result<Relation> {
        let outer = self.tables.len();
        for definition in &query.with {
            let relation = self.relation(definition)?;
            self.tables.push((definition.alias.clone(), relation));
        }
        let ending =
            Ending { order: &query.order, limit: query.limit.as_deref(), offset: query.offset.as_deref(), exact };
        let relation = match &query.parts[..] {
            [Part { body: Body::Select(select), .. }] => self.select(select, ending),
            parts => self.union(parts, ending),
        };
        self.tables.truncate(outer);
        relation
    }

    pub fn rows(&mut self, table: &Table) -> Result<Rows> {
        let Relation { wire, schema } = self.relation(table)?;
        Ok(Rows { wire, tables: vec![(table.alias.clone(), schema)], merged: Vec::new() })
    }

    fn relation(&mut self, table: &Table) -> Result<Relation> {
        let mut relation = match &table.source {
            Source::Query(query) => self.query(query, false)?,
            Source::Named(name) => {
                let found = self.tables.iter().rfind(|(own, _)| own.eq_ignore_ascii_case(name));
                found.map(|(_, relation)| relation.clone()).ok_or_else(|| {
                    let mut known: Vec<&str> = self.tables.iter().map(|(own, _)| own.as_str()).collect();
                    known.dedup();
                    Error::usage(format!("there is no table `{name}`"))
                        .suggesting(name, known)
                        .at(self.text, table.span.clone())
                })?
            }
        };
        if table.columns.len() > relation.schema.listed().count() {
            return Err(Error::usage("this has fewer columns than are named for it").at(self.text, table.span.clone()));
        }
        relation.schema.fields.retain(|field| field.listed || !table.columns.contains(&field.name));
        let listed = relation.schema.fields.iter_mut().filter(|field| field.listed);
        listed.zip(&table.columns).for_each(|(field, name)| field.name = name.clone());
        Ok(relation)
    }

    /// Columns are matched by position, and named by the first part.
    fn union(&mut self, parts: &[Part], ending: Ending) -> Result<Relation> {
        let mut first = self.part(&parts[0])?;
        let names: Vec<String> = first.schema.listed().map(|field| field.name.clone()).collect();
        let mut wires = vec![first.wire.clone()];
        for (index, part) in parts.iter().enumerate().skip(1) {
            let Relation { mut wire, schema } = self.part(part)?;
            let (wanted, given) = (names.len(), schema.listed().count());
            if given != wanted {
                let message = format!("this side of the union has {given} columns, but the first has {wanted}");
                return Err(Error::usage(message).at(self.text, part.span.clone()));
            }
            if !schema.listed().map(|field| &field.name).eq(&names) {
                let renamed = schema.listed().zip(&names).map(|(field, name)| named(&column(&field.column), name));
                self.cells.then(&mut wire, "project", "columns", renamed.collect::<Vec<_>>());
            }
            wires.push(wire);
            if part.drops_repeats || index + 1 == parts.len() {
                first.wire = self.cells.add(Cell { from: wires, ..Cell::new("concat", "concat") });
                if part.drops_repeats {
                    let all: Vec<String> = names.iter().map(|name| column(name).to_string()).collect();
                    self.cells.then(&mut first.wire, "unique", "by", all);
                }
                wires = vec![first.wire.clone()];
            }
        }
        let items: Vec<Output> =
            names.into_iter().map(|name| Output { value: column(&name), name, listed: true }).collect();
        let mut rows = Rows { wire: first.wire, tables: vec![(String::new(), first.schema)], merged: Vec::new() };
        let resolver = Resolver { text: self.text, env: self.env, rows: &rows, items: &items, keys: None };
        let order = ending.order.iter().map(|(key, _)| resolver.sort_key(key)).collect::<Result<Vec<_>>>()?;
        self.sort_and_limit(&mut rows.wire, &order, ending)?;
        Ok(self.project(rows.wire, &items))
    }

    fn part(&mut self, part: &Part) -> Result<Relation> {
        match &part.body {
            Body::Select(select) => self.select(select, Ending { exact: true, ..Ending::default() }),
            Body::Bracketed(query) => self.query(query, true),
        }
    }

    /// `keys` are those of `ending`, resolved.
    pub fn sort_and_limit(&mut self, wire: &mut String, keys: &[Ast], ending: Ending) -> Result<()> {
        if !keys.is_empty() {
            let by = keys.iter().zip(ending.order).map(|(key, (_, direction))| format!("{key}{direction}"));
            self.cells.then(wire, "sort", "by", by.collect::<Vec<_>>());
        }
        let count = |text| {
            let text = substitute(text, self.env)?;
            text.parse::<i64>()
                .ok()
                .filter(|rows| *rows >= 0)
                .ok_or_else(|| Error::usage(format!("`{text}` is not a number of rows")))
        };
        let (limit, offset) = (ending.limit.map(count).transpose()?, ending.offset.map_or(Ok(0), count)?);
        if let Some(limit) = limit {
            self.cells.then(wire, "take", "rows", limit.saturating_add(offset));
        }
        if offset > 0 {
            self.cells.then(wire, "window", "compute", vec!["row_number() AS `#row`"]);
            self.cells.then(wire, "filter", "where", format!("`#row` > {offset}"));
        }
        Ok(())
    }

    /// A second column with one name gets a number after it.
    pub fn project(&mut self, mut wire: String, items: &[Output]) -> Relation {
        let mut names = Names::default();
        let field = |item: &Output| {
            let name = names.fresh(&item.name);
            Field { listed: item.listed, ..Field::new(&name, name.as_str().into(), Type::Text) }
        };
        let fields: Vec<Field> = items.iter().map(field).collect();
        let columns = items.iter().zip(&fields).map(|(item, field)| named(&item.value, &field.name));
        self.cells.then(&mut wire, "project", "columns", columns.collect::<Vec<_>>());
        Relation { wire, schema: Schema::closed(fields) }
    }
}
