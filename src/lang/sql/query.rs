//! Lowers a query: its `WITH` tables, and the order, limit and columns of the whole.

use std::collections::HashMap;
use std::sync::Arc;

use super::domain::Correlation;
use super::lowering::{Lowering, Relation};
use super::names::Resolver;
use super::outputs::Output;
use super::parser;
use super::statement::{Body, Part, Query};
use super::wire::{Wire, compared, named, number};
use crate::data::{Error, Field, Result, Schema, Type};
use crate::expr::syntax::{Ast, Comparison, Cursor, Dialect, Direction, Form, Term};
use crate::expr::{Env, substitute};
use crate::graph::{Cell, TranslateInput};
use crate::lang::cells::{Cells, Names};

/// What a query does with the rows of its last `SELECT`, or of its set operations.
#[derive(Clone, Copy, Default)]
pub struct Ending<'a> {
    pub order: &'a [(Ast, Direction)],
    pub limit: Option<&'a str>,
    pub offset: Option<&'a str>,
    /// Whether only the listed columns go on, and all of them, rather than whatever an outer query may name.
    pub exact: bool,
    pub correlation: Option<&'a Correlation>,
}

pub fn lower(text: &str, inputs: &[TranslateInput], env: &Env) -> Result<Vec<Cell>> {
    let relation = |(wire, schema): &TranslateInput| {
        let visible = schema.fields.iter().filter(|field| !field.name.starts_with('#'));
        let fields = visible.map(|field| Field { column: field.name.as_str().into(), ..field.clone() }).collect();
        Relation { wire: wire.to_string(), schema: Schema { fields, ..Schema::clone(schema) } }
    };
    let first = inputs.first().map(|input| ("logs".to_string(), relation(input)));
    let tables = first.into_iter().chain(inputs.iter().map(|input| (input.0.into(), relation(input)))).collect();
    let mut cursor = Cursor::new(text, Dialect::Sql)?;
    let query = parser::statement(&mut cursor)?;
    let cells = Cells::beside(inputs.iter().map(|input| input.0));
    let mut lowering = Lowering { text, cursor, env, cells, tables, outer: None, outers: HashMap::new() };
    lowering.query(&query, true, None)?;
    let mut cells = lowering.cells.list;
    let text = Arc::<str>::from(text);
    cells.iter_mut().for_each(|cell| cell.trees.text = text.clone());
    Ok(cells)
}

impl Lowering<'_> {
    pub fn query(&mut self, query: &Query, exact: bool, correlation: Option<&Correlation>) -> Result<Relation> {
        let known_tables = self.tables.len();
        for definition in &query.with {
            let relation = self.relation(definition)?;
            self.tables.push((definition.alias.clone(), relation));
        }
        let limit = query.limit.as_deref();
        let ending = Ending { order: &query.order, limit, offset: query.offset.as_deref(), exact, correlation };
        let relation = match &query.parts[..] {
            [Part { body: Body::Select(select), .. }] => self.select(select, ending),
            parts => self.set_operations(parts, ending),
        };
        self.tables.truncate(known_tables);
        relation
    }

    pub fn sort(&mut self, wire: &mut Wire, order: &[(Ast, Direction)]) {
        if !order.is_empty() {
            let by = order.iter().map(|(key, direction)| Term::directed(key.clone(), *direction));
            self.then(&mut wire.id, "sort", "by", by.collect());
        }
    }

    /// With a `partition`, the rows of each of its values are counted apart.
    pub fn limit(&mut self, wire: &mut Wire, ending: Ending, partition: Option<&Ast>) -> Result<()> {
        let count = |text| {
            let text = substitute(text, self.env)?;
            let count = text.parse::<i64>().ok().filter(|rows| *rows >= 0);
            count.ok_or_else(|| Error::usage(format!("`{text}` is not a number of rows")))
        };
        let offset = ending.offset.map_or(Ok(0), count)?;
        let mut last = ending.limit.map(count).transpose()?.map(|limit| limit.saturating_add(offset));
        if let Some(last) = last.take_if(|_| partition.is_none()) {
            self.cells.then(&mut wire.id, "take", "rows", last);
        }
        if offset > 0 || last.is_some() {
            let row = self.row_number(wire, partition.cloned().as_slice());
            let within = last.map(|last| compared(&row, Comparison::LessOrEqual, &number(last)));
            self.keep_where(
                wire,
                within.into_iter().chain([compared(&row, Comparison::Greater, &number(offset))]).collect(),
            );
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
        self.then(&mut wire, "project", "columns", columns.collect());
        Relation { wire, schema: Schema::closed(fields) }
    }
}

impl Resolver<'_> {
    /// The keys of an `ORDER BY`.
    pub fn order(&self, order: &[(Ast, Direction)]) -> Result<Vec<(Ast, Direction)>> {
        let mut keys = Vec::new();
        for (key, direction) in order {
            match self.items.filter(|_| key.form == Form::Star) {
                Some(all) => {
                    keys.extend(all.iter().filter(|item| item.listed).map(|item| (item.value.clone(), *direction)))
                }
                None => keys.push((self.sort_key(key)?, *direction)),
            }
        }
        Ok(keys)
    }
}
