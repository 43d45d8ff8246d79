//! The items of a `SELECT`: their names, and what `*` stands for.

use std::collections::{HashMap, HashSet};

use super::classify::has_subquery;
use super::lowering::Lowering;
use super::names::{Resolver, Rows};
use super::outputs::{Output, Outputs};
use super::statement::{Change, Group, Item, Select, Star};
use crate::data::{Error, Field, Result};
use crate::expr::syntax::{Ast, Form};
use crate::expr::{escape_parameters, substitute};
use crate::lang::cells::column;

/// Whether an outer query may name what `*` does not list: the roles, and keys that no sample showed.
pub fn passes_all_on(select: &Select) -> bool {
    let keeps_rows =
        select.distinct.as_ref().is_none_or(|keys| !keys.is_empty()) && matches!(select.group, Group::None);
    keeps_rows && select.items.iter().any(|item| matches!(item, Item::All(_)))
}

impl Lowering<'_> {
    pub fn items(&mut self, rows: &Rows, select: &Select, exact: bool) -> Result<Outputs> {
        let mut items = Outputs::default();
        for item in &select.items {
            match item {
                Item::All(star) => {
                    let all = self.star(rows, select, star, exact || !passes_all_on(select));
                    all.map_err(|error| error.at(self.text, star.span.clone()))?
                        .into_iter()
                        .for_each(|item| items.push(item));
                }
                Item::Value { value, alias } => {
                    let name = match (alias, &value.form) {
                        (Some(alias), _) => alias.clone(),
                        (None, Form::Path(steps)) => steps[usize::from(rows.is_qualified(steps))..].join("."),
                        (None, _) => self.text[value.span.clone()].into(),
                    };
                    let earlier_items = || items.iter().map(|item| item.name.clone()).collect();
                    let context = has_subquery(value).then(|| Rows { earlier_items: earlier_items(), ..rows.clone() });
                    let value = self.prepare(value, context.as_ref().unwrap_or(rows), &select.windows)?;
                    let value = Resolver { items: Some(&items), ..self.resolver(rows) }.resolve(&value)?;
                    items.push(Output { value, name: substitute(&name, self.env)?, listed: true });
                }
            }
        }
        let is_hidden =
            |item: &Output| items.named_like(&item.name).any(|other| other.listed && other.name == item.name);
        Ok(items.iter().filter(|item| item.listed || !is_hidden(item)).cloned().collect())
    }

    fn star(&mut self, rows: &Rows, select: &Select, star: &Star, exact: bool) -> Result<Vec<Output>> {
        let all: Outputs = expand_star(rows, star.table.as_deref(), exact)?.into_iter().collect();
        if select.from.is_none() {
            return Err(
                Error::usage("`*` needs a FROM").with_help("the input is called `logs`, as in SELECT * FROM logs")
            );
        }
        let mut changes = HashMap::new();
        for (name, change) in &star.changes {
            if all.find(name).is_none() {
                self.resolver(rows).resolve(&Ast::field(&escape_parameters(name), star.span.clone()))?;
            }
            changes.insert(name.to_ascii_lowercase(), change);
        }
        let mut items = Vec::new();
        for mut item in all.iter().cloned() {
            match changes.get(&item.name.to_ascii_lowercase()) {
                Some(Change::Exclude) => continue,
                Some(Change::Rename(name)) => item.name = substitute(name, self.env)?,
                Some(Change::Replace(value)) => {
                    let value = self.prepare(value, rows, &select.windows)?;
                    item.value = self.resolver(rows).resolve(&value)?;
                }
                None => {}
            }
            items.push(item);
        }
        Ok(items)
    }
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
    let mut items = Vec::new();
    let mut given = HashSet::new();
    for Field { name, column: own, listed, .. } in fields {
        match rows.merged.named_like(&name).next_back().filter(|_| table.is_none()) {
            Some(merged) => items.extend(given.insert(&merged.name).then(|| merged.clone())),
            None => items.push(Output { name, value: column(&own), listed }),
        }
    }
    Ok(items)
}
