//! Lowers one `SELECT`, clause by clause in the order in which SQL applies them.

use std::ops::Range;

use super::grouping::has_aggregate;
use super::lower::{Ending, Lowering, Relation};
use super::names::{Output, Resolver, Rows};
use super::statement::{Group, Item, Select, Source};
use super::windows::has_window;
use crate::data::{Error, Field, Result};
use crate::expr::substitute;
use crate::expr::syntax::{Ast, Form};
use crate::lang::cells::{Names, column};

/// The expressions that are evaluated after `WHERE`. Grouping and windows each replace their own parts with columns.
pub struct Pending {
    pub items: Vec<Output>,
    pub having: Option<Ast>,
    pub qualify: Option<Ast>,
    pub order: Vec<Ast>,
    /// The names on the wire.
    pub names: Names,
}

impl Pending {
    pub fn each(&mut self) -> impl Iterator<Item = &mut Ast> {
        let items = self.items.iter_mut().map(|item| &mut item.value);
        items.chain(&mut self.having).chain(&mut self.qualify).chain(&mut self.order)
    }
}

impl Lowering<'_> {
    pub fn select(&mut self, select: &Select, ending: Ending) -> Result<Relation> {
        let mut rows = self.rows(&select.from)?;
        for join in &select.joins {
            rows = self.join(rows, join, select.filter.as_ref())?;
        }
        self.select_from(&rows, select, ending)
    }

    fn select_from(&mut self, rows: &Rows, select: &Select, ending: Ending) -> Result<Relation> {
        let items = self.items(rows, select, ending.exact)?;
        let mut wire = rows.wire.clone();
        let resolver = Resolver { text: self.text, env: self.env, rows, items: &items, keys: None };
        if let Some(filter) = &select.filter {
            let condition = self.row_wise(resolver.resolve(filter)?, "WHERE", filter.span.clone())?;
            self.cells.then(&mut wire, "filter", "where", condition.to_string());
        }
        let keys = self.keys(&select.group, &resolver)?;
        let others = ending.order.iter().map(|(key, _)| key).chain(&select.qualify);
        let aggregates = items.iter().map(|item| &item.value).chain(others).any(has_aggregate);
        let is_grouped = aggregates || !keys.is_empty() || select.having.is_some();
        let resolver = Resolver { keys: is_grouped.then_some(&keys), ..resolver };
        let mut pending = Pending {
            having: select.having.as_ref().map(|having| resolver.resolve(having)).transpose()?,
            qualify: select.qualify.as_ref().map(|qualify| resolver.resolve(qualify)).transpose()?,
            order: ending.order.iter().map(|(key, _)| resolver.sort_key(key)).collect::<Result<_>>()?,
            names: rows.fields().map(|field| &*field.column).collect(),
            items,
        };
        if is_grouped {
            self.group(&mut wire, &keys, &mut pending)?;
        }
        if let Some(having) = pending.having.take() {
            self.cells.then(&mut wire, "filter", "where", having.to_string());
        }
        let has_windows = self.windows(&mut wire, &mut pending)?;
        if let Some(qualify) = &pending.qualify {
            self.cells.then(&mut wire, "filter", "where", qualify.to_string());
        }
        if select.distinct {
            let values = pending.items.iter().map(|item| item.value.to_string());
            self.cells.then(&mut wire, "unique", "by", values.collect::<Vec<_>>());
        }
        self.sort_and_limit(&mut wire, &pending.order, ending)?;
        let mut result = self.project(wire, &pending.items);
        if passes_all_on(select) && !is_grouped && !ending.exact {
            result.schema.open = rows.tables.iter().flat_map(|(_, schema)| schema.open.clone()).collect();
            result.schema.missing = rows.tables[0].1.missing.clone();
        }
        let adds_no_column = !is_grouped && !has_windows && ending.offset.is_none();
        if ending.exact && adds_no_column && self.is_whole_input(select, rows) {
            // The cell's own `*` lets the roles through to the cells after the query.
            let last = self.cells.list.last_mut().expect("a project was just added");
            last.settings.insert("columns".into(), vec!["*"].into());
        }
        Ok(result)
    }

    /// Whether it is `SELECT *` of one input, under that input's own names.
    fn is_whole_input(&self, select: &Select, rows: &Rows) -> bool {
        let is_input = self.cells.list.iter().all(|cell| cell.id != rows.wire);
        let is_plain = matches!((&select.items[..], &select.from.source), ([Item::All { .. }], Source::Named(_)));
        is_input && is_plain && rows.fields().all(|field| field.name == *field.column)
    }

    /// Refuses what needs other rows, in a clause that sees one row at a time.
    pub fn row_wise(&self, value: Ast, clause: &str, span: Range<usize>) -> Result<Ast> {
        let (what, help) = match () {
            () if has_aggregate(&value) => ("an aggregate", "to keep some of the groups, use HAVING"),
            () if has_window(&value) => ("OVER", "use QUALIFY, or a subquery"),
            () => return Ok(value),
        };
        Err(Error::usage(format!("{what} cannot be used in {clause}")).with_help(help).at(self.text, span))
    }

    fn keys(&self, group: &Group, resolver: &Resolver) -> Result<Vec<Ast>> {
        let Group::By(keys) = group else {
            let values = resolver.items.iter().filter(|item| item.listed).map(|item| item.value.clone());
            return Ok(values.filter_map(|value| self.row_wise(value, "GROUP BY", 0..0).ok()).collect());
        };
        let key = |key| resolver.numbered_item(key)?.map_or_else(|| resolver.resolve(key), Ok);
        keys.iter().map(|written| self.row_wise(key(written)?, "GROUP BY", written.span.clone())).collect()
    }

    fn items(&self, rows: &Rows, select: &Select, exact: bool) -> Result<Vec<Output>> {
        let is_exact = exact || !passes_all_on(select);
        let mut items = Vec::new();
        for item in &select.items {
            match item {
                Item::All { table, span } => {
                    let all = expand_star(rows, table.as_deref(), is_exact)
                        .map_err(|error| error.at(self.text, span.clone()))?;
                    items.extend(all.into_iter().map(|mut item| {
                        item.value.span = span.clone();
                        item
                    }));
                }
                Item::Value { value, alias } => {
                    let name = match (alias, &value.form) {
                        (Some(alias), _) => alias.clone(),
                        (None, Form::Path(steps)) if steps.len() > 1 && rows.table(&steps[0]).is_some() => {
                            steps[1..].join(".")
                        }
                        (None, Form::Path(steps)) => steps.join("."),
                        (None, _) => self.text[value.span.clone()].into(),
                    };
                    let resolver = Resolver { text: self.text, env: self.env, rows, items: &items, keys: None };
                    items.push(Output {
                        value: resolver.resolve(value)?,
                        name: substitute(&name, self.env)?,
                        listed: true,
                    });
                }
            }
        }
        let listed: std::collections::HashSet<String> =
            items.iter().filter(|item| item.listed).map(|item| item.name.clone()).collect();
        items.retain(|item| item.listed || !listed.contains(&item.name));
        Ok(items)
    }
}

/// Whether an outer query may name what `*` does not list: the roles, and keys that no sample showed.
fn passes_all_on(select: &Select) -> bool {
    let keeps_rows = !select.distinct && matches!(&select.group, Group::By(keys) if keys.is_empty());
    keeps_rows && select.items.iter().any(|item| matches!(item, Item::All { .. }))
}

fn expand_star(rows: &Rows, table: Option<&str>, exact: bool) -> Result<Vec<Output>> {
    let tables = match table {
        None => &rows.tables[..],
        Some(alias) => std::slice::from_ref(rows.table(alias).ok_or_else(|| {
            let known = rows.tables.iter().map(|(own, _)| own.as_str());
            Error::usage(format!("there is no table `{alias}`")).suggesting(alias, known)
        })?),
    };
    let fields =
        tables.iter().flat_map(|(_, schema)| if exact { schema.every_listed() } else { schema.fields.to_vec() });
    let mut items: Vec<Output> = Vec::new();
    for Field { name, column: own, listed, .. } in fields {
        match rows.merged.iter().rfind(|merged| table.is_none() && merged.name.eq_ignore_ascii_case(&name)) {
            Some(merged) if items.iter().any(|item| item.name == merged.name) => {}
            Some(merged) => items.push(merged.clone()),
            None => items.push(Output { name, value: column(&own), listed }),
        }
    }
    Ok(items)
}
