//! Lowers one `SELECT`, clause by clause in the order in which SQL applies them.

use std::collections::HashSet;
use std::ops::Range;

use super::classify::{has_aggregate, has_row_function, has_subquery, has_window};
use super::clauses::Clauses;
use super::domain::DOMAIN_KEY;
use super::items::passes_all_on;
use super::joins::JoinKind;
use super::lowering::{Lowering, Relation};
use super::names::{Resolver, Rows};
use super::outputs::Output;
use super::query::Ending;
use super::statement::{Group, Item, Select, Source};
use super::windows::with_named_window;
use super::wire::{Wire, terms};
use crate::data::{Error, Result};
use crate::expr::syntax::{Ast, Form, Term};
use crate::lang::cells::column;

impl Lowering<'_> {
    pub fn select(&mut self, select: &Select, ending: Ending) -> Result<Relation> {
        let rows =
            Rows { may_correlate: ending.correlation.is_some(), ..self.joined_tables(select, ending.correlation)? };
        let clauses = self.clauses(&rows, select, ending)?;
        self.apply_clauses(&rows, select, clauses, ending)
    }

    fn clauses(&mut self, rows: &Rows, select: &Select, ending: Ending) -> Result<Clauses> {
        let items = self.items(rows, select, ending.exact)?;
        let resolver = Resolver { items: Some(&items), ..self.resolver(rows) };
        let mut filter = rows.correlated_conditions.clone();
        for written in select.filter.iter().flat_map(Ast::conjuncts) {
            let condition = resolver.resolve(&self.prepare(written, rows, &[])?)?;
            filter.push(self.row_wise(condition, "WHERE", written.span.clone())?);
        }
        let mut sets = self.grouping_sets(&select.group, &resolver)?;
        let mut prepare = |ast: &Ast| self.prepare(ast, rows, &select.windows);
        let having = select.having.as_ref().map(&mut prepare).transpose()?;
        let qualify = select.qualify.as_ref().map(&mut prepare).transpose()?;
        let distinct_on = select.distinct.iter().flatten().map(&mut prepare).collect::<Result<Vec<_>>>()?;
        let order = ending.order.iter().map(|(key, way)| Ok((prepare(key)?, *way))).collect::<Result<Vec<_>>>()?;
        let later = order.iter().map(|(key, _)| key).chain(&qualify).chain(&distinct_on);
        if sets.is_empty() && (having.is_some() || items.iter().map(|item| &item.value).chain(later).any(has_aggregate))
        {
            sets.push(Vec::new());
        }
        let keys = HashSet::from_iter(sets.iter().flatten().map(Ast::to_string));
        let resolver = Resolver { keys: (!sets.is_empty()).then_some(&keys), ..resolver };
        Ok(Clauses {
            having: having.map(|having| resolver.resolve(&having)).transpose()?,
            qualify: qualify.map(|qualify| resolver.resolve(&qualify)).transpose()?,
            distinct_on: distinct_on.iter().map(|key| resolver.sort_key(key)).collect::<Result<_>>()?,
            order: resolver.order(&order)?,
            items: items.to_vec(),
            filter,
            sets,
        })
    }

    fn apply_clauses(
        &mut self,
        rows: &Rows,
        select: &Select,
        mut clauses: Clauses,
        ending: Ending,
    ) -> Result<Relation> {
        let mut wire = rows.to_wire();
        let domain = ending.correlation.and_then(|correlation| correlation.domain.as_ref());
        let key = domain.map(|_| column(DOMAIN_KEY));
        let key_output = key.clone().map(|value| Output { name: DOMAIN_KEY.into(), value, listed: true });
        if let Some(domain) = domain.filter(|_| !wire.names.contains(DOMAIN_KEY)) {
            let (nested, plain) = std::mem::take(&mut clauses.filter).into_iter().partition(has_subquery);
            clauses.filter = nested;
            if any_row_suffices(&clauses, ending) {
                let mut found = domain.clone();
                self.add_join(&mut found, wire, JoinKind::implied("semi"), plain);
                return Ok(self.project(found.id, key_output.as_slice()));
            }
            self.add_join(&mut wire, domain.clone(), JoinKind::implied("inner"), plain);
        }
        self.filter(&mut wire, std::mem::take(&mut clauses.filter))?;
        let is_grouped = !clauses.sets.is_empty();
        if is_grouped {
            let outer_columns =
                rows.outer.iter().filter(|_| rows.may_correlate).flat_map(|outer| outer.domain_columns());
            // The columns of a `*` have no place of their own in the text.
            let star = select.items.iter().find_map(|item| if let Item::All(star) = item { Some(star) } else { None });
            self.group(&mut wire, &mut clauses, outer_columns.collect(), domain)
                .map_err(|error| error.at(self.text, star.map_or(0..0, |star| star.span.clone())))?;
        }
        self.filter(&mut wire, Vec::from_iter(clauses.having.take()))?;
        self.windows(&mut wire, &mut clauses, key.as_ref())?;
        self.filter(&mut wire, Vec::from_iter(clauses.qualify.take()))?;
        for value in clauses.each() {
            *value = self.expand(&mut wire, value)?;
        }
        clauses.items.extend(key_output);
        if select.distinct.as_ref().is_some_and(Vec::is_empty) {
            self.then(&mut wire.id, "unique", "by", terms(clauses.items.iter().map(|item| &item.value)));
        }
        self.sort(&mut wire, &clauses.order);
        if !clauses.distinct_on.is_empty() {
            self.then(&mut wire.id, "unique", "by", terms(clauses.distinct_on.iter().chain(&key)));
        }
        self.limit(&mut wire, ending, key.as_ref())?;
        let mut result = self.project(wire.id.clone(), &clauses.items);
        if passes_all_on(select) && !is_grouped && !ending.exact {
            result.schema.open = rows.tables.iter().flat_map(|(_, schema)| schema.open.clone()).collect();
            result.schema.missing = rows.tables[0].1.missing.clone();
        }
        if ending.exact && ending.correlation.is_none() && !is_grouped && self.is_whole_input(select, rows, &wire) {
            // The cell's own `*` lets the roles through to the cells after the query.
            let last = self.cells.list.pop().expect("a project was just added");
            self.cells.list.push(last.with_terms("columns", vec![Term::star()]));
        }
        Ok(result)
    }

    /// Whether it is `SELECT *` of one input, under that input's own names, and the wire has no other columns.
    fn is_whole_input(&self, select: &Select, rows: &Rows, wire: &Wire) -> bool {
        let is_input = self.cells.list.iter().all(|cell| cell.id != rows.wire);
        let is_named = select.from.as_ref().is_some_and(|table| matches!(table.source, Source::Named(_)));
        let is_star = matches!(&select.items[..], [Item::All(star)] if star.changes.is_empty());
        let is_as_named = rows.fields().all(|field| field.name == *field.column);
        is_input
            && is_named
            && is_star
            && is_as_named
            && !wire.lists_all
            && wire.names.list.len() == rows.fields().count()
    }

    /// Makes an expression ready to resolve: named windows are written out, and each subquery gets the outer query's
    /// values that it names as children, so that they are resolved and grouped like any others.
    pub fn prepare(&mut self, ast: &Ast, rows: &Rows, windows: &[(String, Ast)]) -> Result<Ast> {
        let written_out = with_named_window(ast, windows).map_err(|error| error.at(self.text, ast.span.clone()))?;
        let ast = written_out.as_ref().unwrap_or(ast).map_children(|child| self.prepare(child, rows, windows))?;
        let Form::Subquery(subquery) = &ast.form else { return Ok(ast) };
        let query = self.parse_subquery(subquery)?;
        let names = self.outer_names(&query, subquery.start, rows)?;
        Ok(Ast::new(ast.form, [ast.children, names].concat(), ast.span))
    }

    /// Refuses what needs or gives other rows, in a clause that sees one row at a time.
    pub fn row_wise(&self, value: Ast, clause: &str, span: Range<usize>) -> Result<Ast> {
        let (what, help) = match () {
            () if has_aggregate(&value) => ("an aggregate", "to keep some of the groups, use HAVING"),
            () if has_window(&value) => ("OVER", "use QUALIFY, or a subquery"),
            () if has_row_function(&value) && clause != "GROUP BY" => {
                ("a list of rows", "put it in FROM, or use list_contains")
            }
            () => return Ok(value),
        };
        Err(Error::usage(format!("{what} cannot be used in {clause}")).with_help(help).at(self.text, span))
    }

    fn grouping_sets(&mut self, group: &Group, resolver: &Resolver) -> Result<Vec<Vec<Ast>>> {
        let sets = match group {
            Group::None => return Ok(Vec::new()),
            Group::Sets(sets) => sets,
            Group::All => {
                let values = resolver.items.into_iter().flat_map(|items| items.iter()).filter(|item| item.listed);
                let keys = values.filter(|item| !has_aggregate(&item.value) && !has_window(&item.value));
                return Ok(vec![keys.map(|item| item.value.clone()).collect()]);
            }
        };
        let mut key = |written: &Ast| {
            let key = match resolver.numbered_item(written)? {
                Some(item) => item,
                None => resolver.resolve(&self.prepare(written, resolver.rows, &[])?)?,
            };
            self.row_wise(key, "GROUP BY", written.span.clone())
        };
        sets.iter().map(|set| set.iter().map(&mut key).collect()).collect()
    }
}

/// Whether a subquery is only tested for a row, and has one just where its tables have a match.
fn any_row_suffices(clauses: &Clauses, ending: Ending) -> bool {
    let keeps_rows = clauses.filter.is_empty() && clauses.sets.is_empty() && clauses.qualify.is_none();
    let is_unlimited = ending.offset.is_none() && ending.limit.is_none_or(|limit| limit == "1");
    let unnests = clauses.items.iter().any(|item| has_row_function(&item.value));
    ending.correlation.is_some_and(|correlation| correlation.tests_existence) && keeps_rows && is_unlimited && !unnests
}
