//! The grammar of `FROM`: tables, and the joins between them.

use super::{alias, clause, names, subquery};
use crate::data::{Error, Result};
use crate::expr::syntax::Cursor;
use crate::lang::sql::classify::{ROW_FUNCTIONS, unnested_list};
use crate::lang::sql::statement::{Join, Numbering, Select, Source, Table};

const JOINS: [(&str, &str); 14] = [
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
    ("LEFT ANTI JOIN", "anti"),
];

/// The clause, if it comes next.
pub fn from(cursor: &mut Cursor, select: &mut Select) -> Result<()> {
    if cursor.eat("FROM") {
        select.from = Some(table(cursor)?);
        while let Some(join) = join(cursor)? {
            select.joins.push(join);
        }
    }
    Ok(())
}

pub fn values(cursor: &mut Cursor) -> Result<Table> {
    let start = cursor.span().start;
    cursor.expect("VALUES")?;
    let rows = cursor.list(|cursor| cursor.bracketed(|cursor| cursor.list(Cursor::expression)))?;
    Ok(Table::new(Source::Values(rows), cursor.span_from(start)))
}

fn table(cursor: &mut Cursor) -> Result<Table> {
    let start = cursor.span().start;
    let mut table = Table::new(source(cursor)?, cursor.span_from(start));
    let has_ordinality = cursor.eat("WITH ORDINALITY");
    if let Some(alias) = alias(cursor)? {
        table.alias = alias;
        table.columns = names(cursor)?;
    } else if let Source::Named(name) = &table.source {
        table.alias.clone_from(name);
    }
    if has_ordinality {
        table.numbering = Some(Numbering { name: "ordinality".into(), starts_at_zero: false });
    } else if cursor.eat("WITH OFFSET") {
        table.numbering = Some(Numbering { name: alias(cursor)?.unwrap_or("offset".into()), starts_at_zero: true });
    }
    let is_unnest = matches!(&table.source, Source::Function(call) if unnested_list(call).is_some());
    if table.numbering.is_some() && !is_unnest {
        let error = Error::usage("only the `unnest` of a list can be numbered").with_help("use row_number() OVER ()");
        return Err(error.at(cursor.text, cursor.span_from(start)));
    }
    Ok(table)
}

fn source(cursor: &mut Cursor) -> Result<Source> {
    let is_lateral = cursor.eat("LATERAL");
    if cursor.is("(") {
        if !cursor.is_any(&["( (", "( SELECT", "( WITH", "( FROM", "( VALUES"]) {
            return Err(cursor.error("only a query can be in brackets here").with_help("write (SELECT * FROM …)"));
        }
        return subquery(cursor).map(if is_lateral { Source::Lateral } else { Source::Query });
    }
    let help = "the files that you name on the command line, or the cell's first input, are the table `logs`";
    if cursor.written(1) == "(" && cursor.is_any(&ROW_FUNCTIONS) {
        return cursor.call(cursor.span().start).map(Source::Function);
    } else if cursor.written(1) == "(" {
        return Err(cursor.error(format!("there is no table function `{}`", cursor.peek())).with_help(help));
    }
    let mut name = cursor.name().map_err(|_| cursor.expected("a table, such as `logs`").with_help(help))?;
    // One output of a cell that has several.
    if cursor.eat(".") {
        name = format!("{name}.{}", cursor.name()?);
    }
    Ok(Source::Named(name))
}

fn join(cursor: &mut Cursor) -> Result<Option<Join>> {
    let is_natural = cursor.eat("NATURAL");
    let is_asof = cursor.eat("ASOF");
    if is_asof && !cursor.is_any(&["JOIN", "INNER", "LEFT JOIN", "LEFT OUTER"]) {
        return Err(cursor.expected("`JOIN` or `LEFT JOIN`").with_help("the table whose rows are all kept goes first"));
    }
    let Some((_, how)) = JOINS.into_iter().find(|(phrase, _)| cursor.eat(phrase)) else {
        return if is_natural { Err(cursor.expected("`JOIN`")) } else { Ok(None) };
    };
    let mut join = Join { how, is_asof, is_natural, table: table(cursor)?, on: None, using: Vec::new() };
    if how != "cross" && !is_natural {
        join.on = clause(cursor, "ON")?;
        if join.on.is_none() && cursor.eat("USING") {
            join.using = names(cursor)?;
        }
        if join.on.is_none() && join.using.is_empty() {
            return Err(cursor.expected("`ON` or `USING (…)`"));
        }
    }
    Ok(Some(join))
}
