//! `FROM`: each kind of table, and the joins between them in turn.

use super::classify::has_subquery;
use super::domain::Correlation;
use super::join_clause::JoinPlace;
use super::lowering::{Lowering, Relation};
use super::names::Rows;
use super::outputs::Outputs;
use super::statement::{Join, Select, Source, Table};
use super::wire::{field, number};
use crate::data::{Error, Result, Schema};
use crate::expr::syntax::{Ast, Term};
use crate::graph::Cell;

impl Lowering<'_> {
    pub fn joined_tables(&mut self, select: &Select, correlation: Option<&Correlation>) -> Result<Rows> {
        let Some(first) = &select.from else { return Ok(self.one_row()) };
        let keeps_first = !select.joins.iter().any(Join::keeps_right);
        let mut rows = match (&first.source, correlation) {
            (Source::Function(call), Some(correlation)) if keeps_first => {
                self.function_of_outer_values(call, first, correlation)?
            }
            _ => {
                let relation = self.relation(first)?;
                self.rows_of(&first.alias, relation)
            }
        };
        for (index, join) in select.joins.iter().enumerate() {
            let later = &select.joins[index + 1..];
            let place = JoinPlace { later, filter: select.filter.as_ref(), is_in_subquery: correlation.is_some() };
            rows = self.join(rows, join, place).map_err(|error| error.at(self.text, join.table.span.clone()))?;
        }
        Ok(rows)
    }

    pub fn rows_of(&self, alias: &str, Relation { wire, schema }: Relation) -> Rows {
        let tables = vec![(alias.into(), schema)];
        Rows {
            wire,
            tables,
            merged: Outputs::default(),
            outer: self.outer.clone(),
            may_correlate: false,
            earlier_items: Vec::new(),
            correlated_conditions: Vec::new(),
        }
    }

    /// What a `SELECT` with no `FROM` reads.
    pub fn one_row(&mut self) -> Rows {
        let cell = Cell::new("values", "values").with("columns", "#one");
        let wire = self.cells.add(cell.with_terms("rows", vec![Term::row(vec![number(1)])]));
        self.rows_of("", Relation { wire, schema: Schema::closed(vec![field("#one", "#one").unlisted()]) })
    }

    pub fn relation(&mut self, table: &Table) -> Result<Relation> {
        let relation = match &table.source {
            Source::Query(query) | Source::Lateral(query) => self.query(query, false, None),
            Source::Named(name) => self.named_table(name),
            Source::Values(rows) => self.values(rows),
            Source::Function(call) => self.function_table(call, table),
        };
        relation
            .and_then(|relation| relation.with_column_names(table))
            .map_err(|error| error.at(self.text, table.span.clone()))
    }

    fn named_table(&self, name: &str) -> Result<Relation> {
        let found = self.tables.iter().rfind(|(own, _)| own.eq_ignore_ascii_case(name));
        found.map(|(_, relation)| relation.clone()).ok_or_else(|| {
            let mut known: Vec<&str> = self.tables.iter().map(|(own, _)| own.as_str()).collect();
            known.dedup();
            Error::usage(format!("there is no table `{name}`")).suggesting(name, known)
        })
    }

    fn values(&mut self, rows: &[Vec<Ast>]) -> Result<Relation> {
        let names = Vec::from_iter((0..rows[0].len()).map(|index| format!("col{index}")));
        if let Some(row) = rows.iter().find(|row| row.len() != names.len()) {
            let message = format!("this row has {} values, but the first has {}", row.len(), names.len());
            return Err(Error::usage(message).at(self.text, row[0].span.start..row[row.len() - 1].span.end));
        }
        if let Some(value) = rows.iter().flatten().find(|value| has_subquery(value)) {
            let error = Error::usage("VALUES takes only constants").with_help("use SELECT … UNION ALL SELECT …");
            return Err(error.at(self.text, value.span.clone()));
        }
        let schema = Schema::closed(names.iter().map(|name| field(name, name)).collect());
        let rows = Vec::from_iter(rows.iter().cloned().map(Term::row));
        Ok(Relation {
            wire: self.cells.add(Cell::new("values", "values").with("columns", names).with_terms("rows", rows)),
            schema,
        })
    }
}
