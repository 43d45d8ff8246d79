//! The grammar of one `SELECT`.

use super::{alias, clause, group, tables};
use crate::data::Result;
use crate::expr::syntax::{Ast, Cursor, Form, TokenKind};
use crate::lang::sql::statement::{Change, Item, Select, Star};

pub fn select(cursor: &mut Cursor) -> Result<Box<Select>> {
    let star = Star { span: cursor.span(), ..Star::default() };
    let mut select = Box::new(Select { items: vec![Item::All(star)], ..Select::default() });
    if cursor.is("VALUES") {
        select.from = Some(tables::values(cursor)?);
        return Ok(select);
    }
    // DuckDB lets `FROM` come first, and then `SELECT *` may be left out.
    tables::from(cursor, &mut select)?;
    if select.from.is_none() || cursor.is("SELECT") {
        cursor.expect("SELECT")?;
        select.distinct = distinct(cursor)?;
        if cursor.is("TOP") && cursor.token(1).kind == TokenKind::Number {
            return Err(cursor.error("TOP is not supported").with_help("end the query with LIMIT"));
        }
        select.items = vec![item(cursor)?];
        while cursor.eat(",") && !cursor.is("FROM") {
            select.items.push(item(cursor)?);
        }
    }
    if select.from.is_none() {
        tables::from(cursor, &mut select)?;
    }
    select.filter = clause(cursor, "WHERE")?;
    select.group = group::group(cursor)?;
    select.having = clause(cursor, "HAVING")?;
    select.qualify = clause(cursor, "QUALIFY")?;
    if cursor.eat("WINDOW") {
        select.windows = cursor.list(named_window)?;
    }
    if select.qualify.is_none() {
        select.qualify = clause(cursor, "QUALIFY")?;
    }
    Ok(select)
}

fn distinct(cursor: &mut Cursor) -> Result<Option<Vec<Ast>>> {
    if cursor.is("DISTINCT ON (") && cursor.eat("DISTINCT ON") {
        return cursor.bracketed(|cursor| cursor.list(Cursor::expression)).map(Some);
    }
    if cursor.is("ALL") && ![",", "FROM", "AS"].iter().any(|next| cursor.written(1).eq_ignore_ascii_case(next)) {
        cursor.advance();
    }
    Ok(cursor.eat("DISTINCT").then(Vec::new))
}

fn named_window(cursor: &mut Cursor) -> Result<(String, Ast)> {
    let name = cursor.name()?;
    cursor.expect("AS")?;
    let start = cursor.span().start;
    let mut children = vec![Ast::new(Form::Null, Vec::new(), cursor.span())];
    let window = cursor.window(&mut children)?;
    Ok((name, cursor.node(Form::Over(Box::new(window)), children, start)?))
}

fn item(cursor: &mut Cursor) -> Result<Item> {
    let start = cursor.span().start;
    let is_qualified_star = cursor.written(1) == "." && cursor.written(2) == "*";
    let table = is_qualified_star.then(|| cursor.name()).transpose()?;
    if !cursor.eat(if is_qualified_star { ". *" } else { "*" }) {
        return Ok(Item::Value { value: cursor.expression()?, alias: alias(cursor)? });
    }
    let mut changes = Vec::new();
    if cursor.eat("EXCLUDE") || cursor.is("EXCEPT (") && cursor.eat("EXCEPT") {
        changes.extend(one_or_several(cursor, |cursor| Ok((cursor.name()?, Change::Exclude)))?);
    }
    if cursor.eat("REPLACE") {
        changes.extend(one_or_several(cursor, |cursor| {
            let value = cursor.expression()?;
            cursor.expect("AS")?;
            Ok((cursor.name()?, Change::Replace(value)))
        })?);
    }
    if cursor.eat("RENAME") {
        changes.extend(one_or_several(cursor, |cursor| {
            let name = cursor.name()?;
            cursor.expect("AS")?;
            Ok((name, Change::Rename(cursor.alias()?)))
        })?);
    }
    Ok(Item::All(Star { table, changes, span: cursor.span_from(start) }))
}

fn one_or_several<T>(cursor: &mut Cursor, one: impl Fn(&mut Cursor) -> Result<T>) -> Result<Vec<T>> {
    if cursor.is("(") { cursor.bracketed(|cursor| cursor.list(one)) } else { Ok(vec![one(cursor)?]) }
}
