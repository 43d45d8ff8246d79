//! `JOIN`: gives each side its keys as columns of their own, so that both sides' fields stay as they are.

use super::lower::Lowering;
use super::names::{Output, Resolver, Rows};
use super::statement::Join;
use crate::data::{Error, Result};
use crate::expr::syntax::{Ast, Comparison, Form};
use crate::graph::Cell;
use crate::lang::cells::{Names, column, named};

/// What a join's condition asks, in terms of the names on the wire after it.
#[derive(Default)]
struct Conditions {
    /// The left and the right value of each key.
    keys: Vec<[Ast; 2]>,
    /// What can be tested only once rows are paired.
    rest: Vec<Ast>,
}

impl Lowering<'_> {
    /// `filter` is the `WHERE` clause, whose equalities spare a cross join from pairing every row.
    pub fn join(&mut self, left: Rows, join: &Join, filter: Option<&Ast>) -> Result<Rows> {
        let mut right = self.rows(&join.table)?;
        let at_table = |error: Error| error.at(self.text, join.table.span.clone());
        let alias = &join.table.alias;
        if !alias.is_empty() && left.table(alias).is_some() {
            return Err(at_table(
                Error::usage(format!("two tables are called `{alias}`")).with_help("name one with AS"),
            ));
        }
        let mut names: Names = left.fields().map(|field| &*field.column).collect();
        let taken = names.clone();
        let mut columns = Vec::new();
        for field in &mut right.tables[0].1.fields {
            let is_taken = taken.contains(&field.column);
            let name =
                names.fresh(&if is_taken { format!("{alias}_{}", field.name) } else { field.column.to_string() });
            columns.push(named(&column(&field.column), &name));
            field.column = name.into();
        }
        let mut both = Rows { tables: [&left.tables[..], &right.tables].concat(), ..left.clone() };
        let mut conditions = self.conditions(&both, &right, join, filter)?;
        for name in &join.using {
            let side = |rows| self.resolver(rows).resolve(&Ast::field(name, join.table.span.clone()));
            let pair = [side(&left)?, side(&right)?];
            let value = match join.how {
                "full" => Ast::call("coalesce", pair.to_vec(), 0..0),
                how => pair[usize::from(how == "right")].clone(),
            };
            both.merged.push(Output { name: name.clone(), value, listed: true });
            conditions.keys.push(pair);
        }
        if let Some(condition) = conditions.rest.first().filter(|_| !matches!(join.how, "inner" | "cross")) {
            let message = format!("a {} join cannot compare its two sides with anything but `=`", join.how);
            return Err(Error::usage(message)
                .with_help("use an inner join, or test it in WHERE")
                .at(self.text, condition.span.clone()));
        }
        self.cells.then(&mut right.wire, "project", "columns", columns);
        both.wire = self.add_join([&left, &right], join.how, conditions, names);
        if matches!(join.how, "semi" | "anti") {
            both.tables.pop();
        }
        Ok(both)
    }

    fn resolver<'r>(&'r self, rows: &'r Rows) -> Resolver<'r> {
        Resolver { text: self.text, env: self.env, rows, items: &[], keys: None }
    }

    fn conditions(&self, both: &Rows, right: &Rows, join: &Join, filter: Option<&Ast>) -> Result<Conditions> {
        let is_right = |steps: &[String]| right.fields().any(|field| *field.column == steps[0]);
        let reads = |ast: &Ast, right: bool| {
            ast.contains(&|node| matches!(&node.form, Form::Path(steps) if is_right(steps) == right))
        };
        let as_key = |condition: &Ast| match (&condition.form, &condition.children[..]) {
            (Form::Compare(Comparison::Equal), [a, b]) => [[a, b], [b, a]]
                .into_iter()
                .find(|[left, right]| {
                    reads(left, false) && !reads(left, true) && reads(right, true) && !reads(right, false)
                })
                .map(|pair| pair.map(Ast::clone)),
            _ => None,
        };
        let mut conditions = Conditions::default();
        for written in filter.filter(|_| join.how == "cross").map(Ast::conjuncts).unwrap_or_default() {
            // It may name a table that is yet to be joined, for which no open source must be asked.
            let mut known = both.clone();
            known.tables.iter_mut().for_each(|(_, schema)| schema.open.clear());
            conditions.keys.extend(self.resolver(&known).resolve(written).ok().as_ref().and_then(as_key));
        }
        for written in join.on.iter().flat_map(Ast::conjuncts) {
            let condition = self.row_wise(self.resolver(both).resolve(written)?, "ON", written.span.clone())?;
            let always = Ast::new(Form::Bool(true), Vec::new(), 0..0);
            let holds = Ast::new(Form::Cast("boolean".into()), vec![condition.clone()], 0..0);
            match as_key(&condition) {
                Some(key) => conditions.keys.push(key),
                None if join.how == "inner" => conditions.rest.push(condition),
                // A test of one side is a key that matches only where it holds.
                None if !reads(&condition, true) => conditions.keys.push([holds, always]),
                None if !reads(&condition, false) => conditions.keys.push([always, holds]),
                None => conditions.rest.push(condition),
            }
        }
        Ok(conditions)
    }

    fn add_join(&mut self, sides: [&Rows; 2], how: &str, conditions: Conditions, mut names: Names) -> String {
        let keys: Vec<String> =
            conditions.keys.iter().map(|[left, right]| names.fresh(&format!("{left} = {right}"))).collect();
        let how = match how {
            _ if keys.is_empty() => "cross",
            "cross" => "inner",
            how => how,
        };
        let on: Vec<String> = keys.iter().map(|key| column(key).to_string()).collect();
        let mut cell = Cell::new("join", "join").with("on", on).with("how", how);
        for (side, rows) in sides.into_iter().enumerate() {
            let own = rows.fields().map(|field| column(&field.column).to_string());
            let keys = conditions.keys.iter().zip(&keys).map(|(pair, name)| named(&pair[side], name));
            let mut wire = rows.wire.clone();
            self.cells.then(&mut wire, "project", "columns", own.chain(keys).collect::<Vec<_>>());
            cell.from.push(wire);
        }
        let mut wire = self.cells.add(cell);
        if !conditions.rest.is_empty() {
            self.cells.then(&mut wire, "filter", "where", Ast::new(Form::And, conditions.rest, 0..0).to_string());
        }
        wire
    }
}
