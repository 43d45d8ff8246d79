//! `UNION`, `EXCEPT` and `INTERSECT`. Columns are matched by position, and named by the first part.

use super::lowering::{Lowering, Relation};
use super::names::Resolver;
use super::outputs::{Output, Outputs};
use super::query::Ending;
use super::statement::{Body, Part, SetKind, SetOperation};
use super::wire::{Wire, aggregate_cell, call, compared, kept, named, number, terms};
use crate::data::{Error, Result, Schema};
use crate::expr::syntax::{Ast, Comparison};
use crate::graph::Cell;
use crate::lang::cells::{Names, column};

impl Lowering<'_> {
    pub fn set_operations(&mut self, parts: &[Part], ending: Ending) -> Result<Relation> {
        let Relation { wire, mut schema } = self.part(&parts[0])?;
        // A run of unions is one cell.
        let mut united = vec![wire];
        for part in &parts[1..] {
            let wire = self.aligned(part, &mut schema)?;
            if part.operation.kind != SetKind::Union {
                let left = self.concat(std::mem::take(&mut united));
                united.push(self.compare_sides([left, wire], &schema, part.operation));
                continue;
            }
            united.push(wire);
            if !part.operation.keeps_repeats {
                let mut wire = self.concat(std::mem::take(&mut united));
                self.then(&mut wire, "unique", "by", terms(&columns(&schema)));
                united.push(wire);
            }
        }
        let output = |name: &String| Output { value: column(name), name: name.clone(), listed: true };
        let items: Outputs = schema.listed().map(|field| output(&field.name)).collect();
        let wire = self.concat(united);
        let rows = self.rows_of("", Relation { wire, schema });
        let order = Resolver { items: Some(&items), ..self.resolver(&rows) }.order(ending.order)?;
        let mut wire = rows.to_wire();
        self.sort(&mut wire, &order);
        self.limit(&mut wire, ending, None)?;
        Ok(self.project(wire.id, &items))
    }

    fn part(&mut self, part: &Part) -> Result<Relation> {
        match &part.body {
            Body::Select(select) => self.select(select, Ending { exact: true, ..Ending::default() }),
            Body::Bracketed(query) => self.query(query, true, None),
        }
    }

    /// A later part, under the names in `first`. With `BY NAME`, it may add to those.
    fn aligned(&mut self, part: &Part, first: &mut Schema) -> Result<String> {
        let Relation { mut wire, schema } = self.part(part)?;
        let mut names: Vec<String> = first.listed().map(|field| field.name.clone()).collect();
        if part.operation.by_name {
            names.clear();
            for field in schema.listed() {
                let own = first.find(&field.name).unwrap_or(field).clone();
                names.push(own.name.clone());
                first.set(own);
            }
        }
        let given = schema.listed().count();
        if given != names.len() {
            let message = format!("this side has {given} columns, but the first has {}", names.len());
            return Err(Error::usage(message).at(self.text, part.span.clone()));
        }
        if !schema.listed().map(|field| &field.name).eq(&names) {
            let renamed = schema.listed().zip(&names).map(|(field, name)| named(&column(&field.column), name));
            self.then(&mut wire, "project", "columns", renamed.collect());
        }
        Ok(wire)
    }

    pub fn concat(&mut self, mut wires: Vec<String>) -> String {
        if wires.len() == 1 {
            wires.remove(0)
        } else {
            self.cells.add(Cell { from: wires, ..Cell::new("concat", "concat") })
        }
    }

    /// Groups the rows of both sides, and keeps the groups that have the right sides in them.
    ///
    /// With `ALL`, each side's equal rows are numbered first, so that the nth of one meets the nth of the other.
    fn compare_sides(&mut self, sides: [String; 2], schema: &Schema, operation: SetOperation) -> String {
        let names: Names = schema.listed().map(|field| field.name.as_str()).collect();
        let mut sides = sides.map(|id| Wire::new(id, names.clone()));
        let mut side = String::new();
        for (index, wire) in sides.iter_mut().enumerate() {
            side = self.add_column(wire, "#side", &number(index));
        }
        let [mut wire, right] = sides;
        wire.id =
            self.cells.add(Cell::new("concat", "concat").reading(wire.id).reading(right.id).with("convert", true));

        let mut by = kept(&names);
        if operation.keeps_repeats {
            let row = self.row_number(&mut wire, &[columns(schema), vec![column(&side)]].concat());
            by.push(named(&row, &wire.names.fresh("#repeat")));
        }
        let ends = ["min", "max"].map(|end| (call(end, vec![column(&side)]), wire.names.fresh(&format!("#{end}"))));
        self.extend(&mut wire, aggregate_cell(by, ends.iter().map(|(end, name)| named(end, name)).collect()));
        let wanted = [0, u8::from(operation.kind == SetKind::Intersect)].map(number);
        let conditions =
            ends.iter().zip(&wanted).map(|((_, name), side)| compared(&column(name), Comparison::Equal, side));
        self.keep_where(&mut wire, conditions.collect());
        self.then(&mut wire.id, "project", "columns", kept(&names));
        wire.id
    }
}

fn columns(schema: &Schema) -> Vec<Ast> {
    schema.listed().map(|field| column(&field.name)).collect()
}
