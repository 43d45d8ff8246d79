//! The functions that give several rows for one: `unnest` becomes an `explode` cell, and the others a `series` cell.

use super::classify::{row_function, unnested_list};
use super::domain::Correlation;
use super::lowering::{Lowering, Relation};
use super::names::Rows;
use super::statement::{Join, Table};
use super::wire::{Wire, call, compared, field, node, number, text};
use crate::data::{Error, Result, Schema};
use crate::expr::syntax::{Arithmetic, Ast, Comparison, Form};
use crate::graph::Cell;
use crate::lang::cells::column;

impl Lowering<'_> {
    /// Repeats the wire's rows for each value of a resolved call, and gives the name of their column.
    pub fn unnest(&mut self, wire: &mut Wire, ast: &Ast) -> Result<String> {
        // In DuckDB a series is a list until it is unnested.
        if let (Some("unnest"), [series]) = (row_function(ast), &ast.children[..])
            && row_function(series).is_some_and(|name| name != "unnest")
        {
            return self.unnest(wire, series);
        }
        let args = ast.children.iter().map(|arg| self.expand(wire, arg)).collect::<Result<Vec<_>>>()?;
        let function = row_function(ast).unwrap_or_default();
        let [first, last] = match (function, &args[..]) {
            ("unnest", [list]) => return Ok(self.explode(wire, list, "")),
            ("unnest", _) => return Err(Error::usage("`unnest` takes one list").at(self.text, ast.span.clone())),
            (_, [last]) => [number(0), last.clone()],
            (_, [first, last] | [first, last, _]) => [first, last].map(Ast::clone),
            _ => {
                let error = Error::usage(format!("wrong number of arguments for `{function}`"));
                return Err(error
                    .with_help(format!("write {function}(first, last[, step])"))
                    .at(self.text, ast.span.clone()));
            }
        };
        let name = wire.names.fresh("value");
        let step = args.get(2).cloned().unwrap_or(number(1));
        let settings = [("first", first), ("last", last), ("step", step)].into_iter();
        let cell =
            settings.fold(Cell::new("series", "series"), |cell, (key, value)| cell.with_terms(key, vec![value.into()]));
        self.extend(wire, cell.with("name", name.as_str()));
        if function == "range" {
            self.keep_where(wire, vec![compared(&column(&name), Comparison::NotEqual, &args[args.len().min(2) - 1])]);
        }
        Ok(name)
    }

    /// Gives the name of the elements' column. Unless `position` is empty, a column with that name numbers them.
    fn explode(&mut self, wire: &mut Wire, list: &Ast, position: &str) -> String {
        let name = self.add_column(wire, "element", list);
        self.extend(wire, Cell::new("explode", "explode").with("column", name.as_str()).with("position", position));
        name
    }

    /// A call in `FROM` that names no other table.
    pub fn function_table(&mut self, call: &Ast, table: &Table) -> Result<Relation> {
        let rows = self.one_row();
        self.function_beside(&rows, call, table)
    }

    /// A call that starts a subquery's `FROM`. It is made for each row of the domain, whose columns the result has too.
    pub fn function_of_outer_values(&mut self, call: &Ast, table: &Table, correlation: &Correlation) -> Result<Rows> {
        let mut rows = match &correlation.domain {
            Some(domain) => {
                let fields = domain.names.list.iter().map(|name| field(name, name).unlisted()).collect();
                self.rows_of("", Relation { wire: domain.id.clone(), schema: Schema::closed(fields) })
            }
            None => self.one_row(),
        };
        rows.may_correlate = true;
        let Relation { wire, schema } = self.function_beside(&rows, call, table)?;
        rows.wire = wire;
        rows.tables.push((table.alias.clone(), schema));
        Ok(rows)
    }

    /// A call in `FROM` that names the tables before it.
    pub fn join_function(&mut self, mut rows: Rows, written: &Ast, join: &Join) -> Result<Rows> {
        let is_plain = join.on.iter().all(|on| on.form == Form::Bool(true));
        let function = match (join.how, row_function(written), &written.children[..]) {
            ("cross" | "inner", ..) if join.using.is_empty() && !join.is_natural && !join.is_asof => written.clone(),
            // A row with no elements gets one that is null.
            ("left", Some("unnest"), [list])
                if is_plain && join.on.is_some() && join.table.numbering.is_none() && row_function(list).is_none() =>
            {
                let has_elements = compared(&call("list_length", vec![list.clone()]), Comparison::Greater, &number(0));
                call("unnest", vec![call("if", vec![has_elements, list.clone(), text("[null]")])])
            }
            _ => {
                let error = Error::usage("a function of the tables before it cannot be joined in this way");
                return Err(
                    error.with_help("put a comma before it, or write LEFT JOIN unnest(…) ON true, with no positions")
                );
            }
        };
        let Relation { wire, schema } = self.function_beside(&rows, &function, &join.table)?;
        rows.wire = wire;
        rows.tables.push((join.table.alias.clone(), schema));
        if let Some(on) = join.on.as_ref().filter(|_| !is_plain) {
            let condition = self.prepare(on, &rows, &[])?;
            let condition = self.row_wise(self.resolver(&rows).resolve(&condition)?, "ON", on.span.clone())?;
            let mut wire = rows.to_wire();
            self.filter(&mut wire, vec![condition])?;
            rows.wire = wire.id;
        }
        Ok(rows)
    }

    /// Its column has the table's name, as in Postgres, and also the function's, as in DuckDB.
    fn function_beside(&mut self, rows: &Rows, call: &Ast, table: &Table) -> Result<Relation> {
        let prepared = self.prepare(call, rows, &[])?;
        let mut wire = rows.to_wire();
        let resolved = self.resolver(rows).resolve(&prepared)?;
        let mut position = None;
        let own = match table.numbering.as_ref().zip(unnested_list(&resolved)) {
            Some((numbering, list)) => {
                let list = self.expand(&mut wire, list)?;
                let mut own_position = wire.names.fresh("position");
                let own = self.explode(&mut wire, &list, &own_position);
                if numbering.starts_at_zero {
                    let before = node(Form::Chain(vec![Arithmetic::Subtract]), vec![column(&own_position), number(1)]);
                    own_position = self.add_column(&mut wire, "offset", &before);
                }
                position = Some(field(table.columns.get(1).unwrap_or(&numbering.name), &own_position));
                own
            }
            None => self.unnest(&mut wire, &resolved)?,
        };
        let function = row_function(call).unwrap_or_default();
        let alias = table.columns.first().unwrap_or(&table.alias);
        let mut schema = Schema::closed(vec![field(function, &own).unlisted()]);
        schema.set(field(if alias.is_empty() { function } else { alias }, &own));
        schema.fields.extend(position);
        Ok(Relation { wire: wire.id, schema })
    }
}
