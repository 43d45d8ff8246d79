//! The grammar of a query around its expressions: `WITH`, set operations, and the order and limit of the whole.

mod group;
mod select;
mod tables;

use super::statement::{Body, Part, Query, SetKind, SetOperation, Source, Table};
use crate::data::Result;
use crate::expr::syntax::{Ast, Cursor, Dialect, Form, TokenKind, tokenize};

/// Besides those of expressions. None of them is taken for an alias unless `AS` comes first.
#[rustfmt::skip]
pub const KEYWORDS: &[&str] = &[
    "ALL", "ANTI", "ASOF", "BY", "CROSS", "EXCEPT", "FETCH", "FROM", "FULL", "GROUP", "HAVING", "INNER", "INTERSECT",
    "JOIN", "LEFT", "LIMIT", "NATURAL", "OFFSET", "ON", "ORDER", "OUTER", "OVER", "PARTITION", "QUALIFY", "RIGHT",
    "SELECT", "SEMI", "UNION", "USING", "WHERE", "WINDOW", "WITH",
];

/// What may follow a table or a clause in other dialects, and what to write instead.
const UNSUPPORTED: [(&str, &str); 8] = [
    ("PIVOT", "use a `pivot` cell, or aggregates with FILTER (WHERE …)"),
    ("UNPIVOT", "use UNION ALL"),
    ("TABLESAMPLE", "use a `random` cell"),
    ("USING SAMPLE", "use a `random` cell"),
    ("INTO", "use a `write` cell"),
    ("POSITIONAL JOIN", "join on row_number() OVER ()"),
    ("WITH ROLLUP", "write GROUP BY ROLLUP (keys)"),
    ("LATERAL VIEW", "put unnest(list) in FROM, after a comma"),
];

/// Whether a query's text is SQL, which decides what its double quotes mean.
pub fn is_select(text: &str) -> bool {
    let tokens = tokenize(text, Dialect::Sql);
    let first = tokens.iter().find(|token| token.kind != TokenKind::Comment && &text[token.span.clone()] != "(");
    let first = first.map_or("", |first| &text[first.span.clone()]);
    ["SELECT", "WITH", "FROM", "VALUES"].iter().any(|word| word.eq_ignore_ascii_case(first))
}

/// What to do instead of a statement of SQL that is no query, given its first word.
pub fn instead_of_statement(word: &str) -> Option<&'static str> {
    Some(match word.to_uppercase().as_str() {
        "CREATE" | "INSERT" | "COPY" => "write the SELECT alone, and keep its rows with --output or a `write` cell",
        "UPDATE" | "DELETE" => "files are only read: SELECT the rows that you want, and write them elsewhere",
        "DESCRIBE" | "SUMMARIZE" | "SHOW" => "run `felucca describe` on the files",
        "EXPLAIN" => "put the query in a notebook, and run `felucca explain` on that",
        word => UNSUPPORTED.iter().find(|(known, _)| *known == word)?.1,
    })
}

pub fn statement(cursor: &mut Cursor) -> Result<Query> {
    let query = query(cursor)?;
    if cursor.eat(";") && cursor.kind() != TokenKind::End {
        return Err(cursor.error("a query is one statement").with_help("name earlier results with WITH"));
    }
    cursor.finish()?;
    Ok(query)
}

pub fn subquery(cursor: &mut Cursor) -> Result<Query> {
    cursor.bracketed(|cursor| cursor.nested(query))
}

fn query(cursor: &mut Cursor) -> Result<Query> {
    let with = if cursor.eat("WITH") { cursor.list(definition)? } else { Vec::new() };
    let mut parts = vec![intersection(cursor, SetOperation::default())?];
    while let Some(operation) = set_operation(cursor, &[("UNION", SetKind::Union), ("EXCEPT", SetKind::Except)]) {
        parts.push(intersection(cursor, operation)?);
    }
    let order = if cursor.eat("ORDER BY") {
        cursor.list(|cursor| Ok((sort_key(cursor)?, cursor.direction())))?
    } else {
        Vec::new()
    };
    let mut query = Query { with, order, ..Query::of(parts) };
    limits(cursor, &mut query)?;
    UNSUPPORTED.iter().try_for_each(|(word, help)| refuse(cursor, word, help))?;
    Ok(query)
}

fn sort_key(cursor: &mut Cursor) -> Result<Ast> {
    let span = cursor.span();
    if cursor.eat("ALL") { Ok(Ast::new(Form::Star, Vec::new(), span)) } else { cursor.expression() }
}

fn limits(cursor: &mut Cursor, query: &mut Query) -> Result<()> {
    loop {
        if query.offset.is_none() && cursor.eat("OFFSET") {
            query.offset = Some(row_count(cursor)?);
            _ = cursor.eat("ROWS") || cursor.eat("ROW");
        } else if query.limit.is_none() && cursor.eat("LIMIT") {
            query.limit = (!cursor.eat("ALL")).then(|| row_count(cursor)).transpose()?;
        } else if query.limit.is_none() && (cursor.eat("FETCH FIRST") || cursor.eat("FETCH NEXT")) {
            query.limit = Some(if cursor.is_any(&["ROW", "ROWS"]) { "1".into() } else { row_count(cursor)? });
            _ = cursor.eat("ROWS") || cursor.eat("ROW");
            refuse(cursor, "WITH TIES", "use QUALIFY rank() OVER (ORDER BY …) <= n")?;
            cursor.expect("ONLY")?;
        } else {
            return Ok(());
        }
    }
}

fn row_count(cursor: &mut Cursor) -> Result<String> {
    let help = "for a number that varies, use QUALIFY row_number() OVER (ORDER BY …) <= n";
    let count = match cursor.kind() {
        TokenKind::Parameter => cursor.advance().into(),
        _ => cursor.whole_number().map_err(|error| error.with_help(help))?.to_string(),
    };
    if cursor.is_any(&["%", "PERCENT"]) {
        let error = cursor.error("a limit cannot be a percentage");
        return Err(error.with_help("use QUALIFY cume_dist() OVER (ORDER BY …) <= 0.1"));
    }
    if cursor.is(",") {
        return Err(cursor.error("a limit is one number").with_help("write LIMIT count OFFSET skipped"));
    }
    Ok(count)
}

fn set_operation(cursor: &mut Cursor, kinds: &[(&str, SetKind)]) -> Option<SetOperation> {
    let (_, kind) = *kinds.iter().find(|(word, _)| cursor.eat(word))?;
    let keeps_repeats = !cursor.eat("DISTINCT") && cursor.eat("ALL");
    Some(SetOperation { kind, keeps_repeats, by_name: kind == SetKind::Union && cursor.eat("BY NAME") })
}

/// `INTERSECT` binds more tightly than the other operations.
fn intersection(cursor: &mut Cursor, operation: SetOperation) -> Result<Part> {
    let start = cursor.span().start;
    let mut parts = vec![part(cursor, operation)?];
    while let Some(operation) = set_operation(cursor, &[("INTERSECT", SetKind::Intersect)]) {
        parts.push(part(cursor, operation)?);
    }
    Ok(match parts.len() {
        1 => parts.remove(0),
        _ => Part { body: Body::Bracketed(Query::of(parts)), operation, span: cursor.span_from(start) },
    })
}

fn part(cursor: &mut Cursor, operation: SetOperation) -> Result<Part> {
    let start = cursor.span().start;
    let body = if cursor.is("(") { Body::Bracketed(subquery(cursor)?) } else { Body::Select(select::select(cursor)?) };
    Ok(Part { body, operation, span: cursor.span_from(start) })
}

/// `name [(columns)] AS (query)`.
fn definition(cursor: &mut Cursor) -> Result<Table> {
    refuse(cursor, "RECURSIVE", "for a calendar or a run of numbers, use generate_series(first, last, step)")?;
    let span = cursor.span();
    let alias = cursor.name()?;
    let columns = names(cursor)?;
    cursor.expect("AS")?;
    _ = cursor.eat("MATERIALIZED") || cursor.eat("NOT MATERIALIZED");
    Ok(Table { alias, columns, ..Table::new(Source::Query(subquery(cursor)?), span) })
}

fn refuse(cursor: &Cursor, phrase: &str, help: &str) -> Result<()> {
    if cursor.is(phrase) { Err(cursor.error(format!("{phrase} is not supported")).with_help(help)) } else { Ok(()) }
}

/// A list in brackets, if one comes next.
fn names(cursor: &mut Cursor) -> Result<Vec<String>> {
    if cursor.is("(") { cursor.bracketed(|cursor| cursor.list(Cursor::name)) } else { Ok(Vec::new()) }
}

fn clause(cursor: &mut Cursor, keyword: &str) -> Result<Option<Ast>> {
    cursor.eat(keyword).then(|| cursor.expression()).transpose()
}

fn alias(cursor: &mut Cursor) -> Result<Option<String>> {
    let is_keyword = cursor.is_any(KEYWORDS) || UNSUPPORTED.iter().any(|(word, _)| cursor.is(word));
    let is_name = matches!(cursor.kind(), TokenKind::Word | TokenKind::QuotedName) && !is_keyword;
    (cursor.eat("AS") || is_name).then(|| cursor.alias()).transpose()
}
