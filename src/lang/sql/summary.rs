//! A `SELECT` that only groups its input, read back as an `aggregate` cell, so that its numbers lead to their rows.

use super::classify::{has_aggregate, has_row_function, has_subquery, has_window};
use super::parser;
use super::statement::{Body, Group, Item, Part, Source};
use crate::expr::syntax::{Ast, Cursor, Dialect, Form, Term};
use crate::graph::Cell;

/// The cell also has a `where`, if the statement has. It describes the statement's rows, and is not for running.
pub fn as_aggregate(text: &str) -> Option<Cell> {
    let query = parser::statement(&mut Cursor::new(text, Dialect::Sql).ok()?).ok()?;
    let [Part { body: Body::Select(select), .. }] = &query.parts[..] else { return None };
    let table = select.from.as_ref().filter(|table| table.columns.is_empty())?;
    let Source::Named(table_name) = &table.source else { return None };
    (query.with.is_empty() && select.joins.is_empty() && select.distinct.is_none()).then_some(())?;

    let named = |item: &Item| {
        let Item::Value { value, alias } = item else { return None };
        let name = alias.clone().unwrap_or_else(|| match &value.form {
            Form::Path(steps) => steps.join("."),
            _ => text[value.span.clone()].into(),
        });
        Some(Term::named(value.clone(), &name))
    };
    let items: Vec<Term> = select.items.iter().map(named).collect::<Option<_>>()?;
    let is_field = |ast: &Ast, name: &str| matches!(&ast.form, Form::Path(steps) if steps[..] == [name]);
    let is_shown = |key: &Ast| {
        matches!(key.form, Form::Number(_)) || items.iter().any(|item| item.ast == *key || is_field(key, &item.name))
    };
    let is_grouped = match &select.group {
        Group::Sets(sets) => sets.len() == 1 && sets[0].iter().all(is_shown),
        Group::None | Group::All => items.iter().any(|item| has_aggregate(&item.ast)),
    };
    // Only the statement knows the names of its table and its items.
    let is_own_name = |ast: &Ast| {
        let is_alias = |item: &Term| is_field(ast, &item.name) && !item.ast.contains(&|part| part == ast);
        let is_qualified = |steps: &[String]| steps.len() > 1 && [table_name, &table.alias].contains(&&steps[0]);
        matches!(&ast.form, Form::Path(steps) if is_qualified(steps) || items.iter().any(is_alias))
    };
    let stands_alone = |ast: &Ast| !has_subquery(ast) && !has_row_function(ast) && !ast.contains(&is_own_name);
    let (compute, by): (Vec<&Term>, Vec<&Term>) =
        items.iter().partition(|item| has_aggregate(&item.ast) || has_window(&item.ast));
    (is_grouped && by.iter().map(|key| &key.ast).chain(&select.filter).all(stands_alone)).then_some(())?;

    let texts = |terms: Vec<&Term>| Vec::from_iter(terms.into_iter().map(Term::to_string));
    let mut cell = Cell::new("", "aggregate").with("by", texts(by)).with("compute", texts(compute));
    cell.settings.extend(select.filter.as_ref().map(|filter| ("where".into(), filter.to_string().into())));
    Some(cell)
}
