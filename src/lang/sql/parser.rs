//! The grammar of `SELECT` around its expressions.

use super::statement::{Body, Group, Item, Join, Part, Query, Select, Source, Table};
use crate::data::Result;
use crate::expr::syntax::{Ast, Cursor, Dialect, TokenKind, tokenize};

/// Besides those of expressions. None of them is taken for an alias unless `AS` comes first.
pub const KEYWORDS: &[&str] = &[
    "ALL",
    "ANTI",
    "BY",
    "CROSS",
    "FROM",
    "FULL",
    "GROUP",
    "HAVING",
    "INNER",
    "JOIN",
    "LEFT",
    "LIMIT",
    "OFFSET",
    "ON",
    "ORDER",
    "OUTER",
    "OVER",
    "PARTITION",
    "QUALIFY",
    "RIGHT",
    "SELECT",
    "SEMI",
    "UNION",
    "USING",
    "WHERE",
    "WITH",
];

/// What may follow a table or a clause in other dialects, and what to write instead.
const UNSUPPORTED: [(&str, &str); 10] = [
    ("INTERSECT", "use SEMI JOIN"),
    ("EXCEPT", "use ANTI JOIN"),
    ("NATURAL", "name the columns with USING"),
    ("ASOF", "use `lag` or `lead` over a UNION ALL"),
    ("WINDOW", "write the window out after each OVER"),
    ("FETCH", "use LIMIT"),
    ("PIVOT", "use a `pivot` cell"),
    ("UNPIVOT", "use UNION ALL"),
    ("TABLESAMPLE", "use a `random` cell"),
    ("INTO", "use a `write` cell"),
];

const JOINS: [(&str, &str); 13] = [
    ("JOIN", "inner"),
    ("INNER JOIN", "inner"),
    ("LEFT JOIN", "left"),
    ("LEFT OUTER JOIN", "left"),
    ("RIGHT JOIN", "right"),
    ("RIGHT OUTER JOIN", "right"),
    ("FULL JOIN", "full"),
    ("FULL OUTER JOIN", "full"),
    ("SEMI JOIN", "semi"),
    ("ANTI JOIN", "anti"),
    ("CROSS JOIN", "cross"),
    (",", "cross"),
    ("LEFT SEMI JOIN", "semi"),
];

/// Whether a query's text is SQL, which decides what its double quotes mean.
pub fn is_select(text: &str) -> bool {
    let tokens = tokenize(text, Dialect::Sql);
    let first = tokens.iter().find(|token| token.kind != TokenKind::Comment && &text[token.span.clone()] != "(");
    first
        .is_some_and(|first| ["SELECT", "WITH"].iter().any(|word| word.eq_ignore_ascii_case(&text[first.span.clone()])))
}

pub fn parse(text: &str) -> Result<Query> {
    let mut cursor = Cursor::new(text, Dialect::Sql)?;
    let query = query(&mut cursor)?;
    cursor.eat(";");
    cursor.finish()?;
    Ok(query)
}

fn query(cursor: &mut Cursor) -> Result<Query> {
    let with = if cursor.eat("WITH") { cursor.list(definition)? } else { Vec::new() };
    let mut parts = vec![part(cursor, false)?];
    while cursor.eat("UNION") {
        let drops_repeats = cursor.eat("DISTINCT") || !cursor.eat("ALL");
        parts.push(part(cursor, drops_repeats)?);
    }
    let mut order = Vec::new();
    if cursor.eat("ORDER BY") {
        refuse(cursor, "ALL", "name the columns, or number them")?;
        order = cursor.list(|cursor| Ok((cursor.expression()?, cursor.direction())))?;
    }
    let (limit, offset) = (row_count(cursor, "LIMIT")?, row_count(cursor, "OFFSET")?);
    UNSUPPORTED.iter().try_for_each(|(word, help)| refuse(cursor, word, help))?;
    Ok(Query { with, parts, order, limit, offset })
}

fn refuse(cursor: &Cursor, phrase: &str, help: &str) -> Result<()> {
    let name = phrase.trim_end_matches(" (");
    if cursor.is(phrase) { Err(cursor.error(format!("{name} is not supported here")).with_help(help)) } else { Ok(()) }
}

fn row_count(cursor: &mut Cursor, keyword: &str) -> Result<Option<String>> {
    Ok(match cursor.eat(keyword) {
        true if cursor.kind() == TokenKind::Parameter => Some(cursor.advance().into()),
        true => Some(cursor.whole_number()?.to_string()),
        false => None,
    })
}

fn subquery(cursor: &mut Cursor) -> Result<Query> {
    cursor.expect("(")?;
    let query = cursor.nested(query)?;
    cursor.expect(")")?;
    Ok(query)
}

/// `name [(columns)] AS (query)`.
fn definition(cursor: &mut Cursor) -> Result<Table> {
    refuse(cursor, "RECURSIVE", "a graph has no cycles")?;
    let span = cursor.span();
    let (alias, columns) = (cursor.name()?, names(cursor)?);
    cursor.expect("AS")?;
    Ok(Table { source: Source::Query(subquery(cursor)?), alias, columns, span })
}

/// A list in brackets, if one comes next.
fn names(cursor: &mut Cursor) -> Result<Vec<String>> {
    if !cursor.eat("(") {
        return Ok(Vec::new());
    }
    let names = cursor.list(Cursor::name)?;
    cursor.expect(")")?;
    Ok(names)
}

fn part(cursor: &mut Cursor, drops_repeats: bool) -> Result<Part> {
    let start = cursor.span().start;
    let body = if cursor.is("(") { Body::Bracketed(subquery(cursor)?) } else { Body::Select(select(cursor)?) };
    Ok(Part { body, drops_repeats, span: cursor.span_from(start) })
}

fn select(cursor: &mut Cursor) -> Result<Box<Select>> {
    refuse(cursor, "VALUES", "put the rows in a file")?;
    cursor.expect("SELECT")?;
    refuse(cursor, "DISTINCT ON", "use QUALIFY row_number() OVER (PARTITION BY … ORDER BY …) = 1")?;
    let distinct = cursor.eat("DISTINCT");
    let items = cursor.list(item)?;
    refuse(cursor, "INTO", "use a `write` cell")?;
    cursor.expect("FROM").map_err(|error| error.with_help("the input is called `logs`, as in SELECT * FROM logs"))?;
    let from = table(cursor)?;
    let mut joins = Vec::new();
    while let Some((_, how)) = JOINS.iter().find(|(phrase, _)| cursor.eat(phrase)) {
        joins.push(join(cursor, how)?);
    }
    let filter = clause(cursor, "WHERE")?;
    let group = group(cursor)?;
    let (having, qualify) = (clause(cursor, "HAVING")?, clause(cursor, "QUALIFY")?);
    Ok(Box::new(Select { distinct, items, from, joins, filter, group, having, qualify }))
}

fn clause(cursor: &mut Cursor, keyword: &str) -> Result<Option<Ast>> {
    cursor.eat(keyword).then(|| cursor.expression()).transpose()
}

fn group(cursor: &mut Cursor) -> Result<Group> {
    if !cursor.eat("GROUP BY") {
        return Ok(Group::By(Vec::new()));
    }
    for phrase in ["ROLLUP (", "CUBE (", "GROUPING SETS"] {
        refuse(cursor, phrase, "join one SELECT for each grouping with UNION ALL")?;
    }
    if cursor.eat("ALL") { Ok(Group::All) } else { cursor.list(Cursor::expression).map(Group::By) }
}

fn item(cursor: &mut Cursor) -> Result<Item> {
    let (start, is_qualified_star) = (cursor.span().start, (cursor.written(1), cursor.written(2)) == (".", "*"));
    let table = is_qualified_star.then(|| cursor.name()).transpose()?;
    if cursor.eat(if is_qualified_star { ". *" } else { "*" }) {
        ["EXCLUDE", "EXCEPT", "REPLACE"].iter().try_for_each(|word| refuse(cursor, word, "list the columns"))?;
        return Ok(Item::All { table, span: cursor.span_from(start) });
    }
    Ok(Item::Value { value: cursor.expression()?, alias: alias(cursor)? })
}

fn alias(cursor: &mut Cursor) -> Result<Option<String>> {
    let is_keyword = cursor.is_any(KEYWORDS) || UNSUPPORTED.iter().any(|(word, _)| cursor.is(word));
    let is_name = matches!(cursor.kind(), TokenKind::Word | TokenKind::QuotedName) && !is_keyword;
    (cursor.eat("AS") || is_name).then(|| cursor.alias()).transpose()
}

fn table(cursor: &mut Cursor) -> Result<Table> {
    refuse(cursor, "LATERAL", "use a join, or an `explode` cell")?;
    refuse(cursor, "UNNEST (", "use an `explode` cell")?;
    let start = cursor.span().start;
    let (source, own_name) = if cursor.is("(") {
        (Source::Query(subquery(cursor)?), String::new())
    } else {
        let mut name = cursor.name().map_err(|_| cursor.expected("a table, such as `logs`"))?;
        // One output of a cell that has several.
        if cursor.eat(".") {
            name = format!("{name}.{}", cursor.name()?);
        }
        (Source::Named(name.clone()), name)
    };
    let span = cursor.span_from(start);
    Ok(match alias(cursor)? {
        Some(alias) => Table { source, alias, columns: names(cursor)?, span },
        None => Table { source, alias: own_name, columns: Vec::new(), span },
    })
}

fn join(cursor: &mut Cursor, how: &'static str) -> Result<Join> {
    let mut join = Join { how, table: table(cursor)?, on: None, using: Vec::new() };
    if how != "cross" {
        join.on = clause(cursor, "ON")?;
        if join.on.is_none() && cursor.eat("USING") {
            join.using = names(cursor)?;
        }
        if join.on.is_none() && join.using.is_empty() {
            return Err(cursor.expected("`ON` or `USING (…)`"));
        }
    }
    Ok(join)
}
