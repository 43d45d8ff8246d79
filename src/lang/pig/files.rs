//! `LOAD`, `STORE` and `STREAM`, where text meets a schema.

use super::relation::{Field, Kind, Relation, Scalar, Value, fill, text};
use super::script::Script;
use crate::data::{Error, Result};
use crate::expr::syntax::{Ast, TokenKind};
use crate::graph::Cell;
use crate::lang::cells::column;

/// Names, with types where they are given.
type Declared = Vec<(String, Option<Kind>)>;

const STORAGES: [&str; 3] = ["PigStorage", "TextLoader", "JsonLoader"];

impl Script<'_> {
    /// `AS name` or `AS (name: type, …)`, if it comes next.
    pub fn schema(&mut self) -> Result<Option<Declared>> {
        if !self.cursor.eat("AS") {
            return Ok(None);
        }
        let fields = if self.cursor.is("(") {
            self.bracketed(|script| script.list(Self::declared))?
        } else {
            vec![self.declared()?]
        };
        Ok(Some(fields))
    }

    fn declared(&mut self) -> Result<(String, Option<Kind>)> {
        let name = self.cursor.name()?;
        if !self.cursor.eat(":") {
            return Ok((name, None));
        }
        let kind = Kind::named(self.cursor.peek()).ok_or_else(|| {
            match self.cursor.is_any(&["tuple", "bag", "map", "(", "{", "["]) {
                true => self.cursor.error("tuples, bags and maps in a schema are not supported"),
                false => self.cursor.expected("a type, such as chararray, int, long or double"),
            }
        })?;
        self.cursor.advance();
        Ok((name, Some(kind)))
    }

    /// The function after `USING`, which is one of `allowed`, and its delimiter or, for JsonLoader, its schema.
    fn storage(&mut self, allowed: &[&'static str]) -> Result<(&'static str, String)> {
        if !self.cursor.eat("USING") {
            return Ok(("PigStorage", "\t".into()));
        }
        let start = self.cursor.span().start;
        let mut written = self.cursor.name()?;
        while self.cursor.eat(".") {
            written = self.cursor.name()?;
        }
        let Some(name) = allowed.iter().find(|name| name.eq_ignore_ascii_case(&written)) else {
            let error = Error::usage(format!("`{written}` is not supported here"))
                .suggesting(&written, allowed.iter().copied());
            return Err(self.placed(error, start));
        };
        let has_arguments = !self.cursor.eat("( )") && self.cursor.is("(");
        let arguments = if has_arguments { self.bracketed(|script| script.list(Self::string))? } else { Vec::new() };
        match &arguments[..] {
            [] if *name == "JsonLoader" => Ok((name, String::new())),
            [] => Ok((name, "\t".into())),
            [schema] if *name == "JsonLoader" => Ok((name, schema.clone())),
            [delimiter] if *name == "PigStorage" && delimiter.len() == 1 => Ok((name, delimiter.clone())),
            _ => Err(self.placed(
                Error::usage(
                    "the only arguments supported are JsonLoader's schema and PigStorage's delimiter, of one character",
                ),
                start,
            )),
        }
    }

    pub fn load(&mut self) -> Result<Relation> {
        let path = self.string()?;
        let start = self.cursor.span().start;
        let (storage, delimiter) = self.storage(&STORAGES)?;
        let mut schema = self.schema()?;
        if schema.is_none() && storage == "JsonLoader" && !delimiter.is_empty() {
            let error = || Error::usage("JsonLoader's schema must be flat, as in 'user: chararray, age: int'");
            schema = Some(declared_in(&delimiter).ok_or_else(|| self.placed(error(), start))?);
        }
        let read = Cell::new("read", "read").with("path", paths(&path).map_err(|error| self.placed(error, start))?);
        let wire = self.cells.add(read.with("format", if storage == "JsonLoader" { "json" } else { "lines" }));
        // Lines are cut here, not by the reader, since Pig pads a short row with nulls and cuts a long one short.
        let kind = if storage == "TextLoader" { Kind::Text } else { Kind::Line(delimiter) };
        let line = Scalar { ast: column("line"), kind };
        let fields = match schema {
            Some(schema) => typed(schema, |index, name| match (storage, line.piece(index)) {
                ("JsonLoader", _) => column(name),
                (_, Some(Field { value: Value::Scalar(piece), .. })) => piece.ast,
                _ => fill(if index == 0 { "$0" } else { "NULL" }, &[&line.ast]),
            }),
            None if storage == "JsonLoader" => {
                return Err(
                    self.placed(Error::usage("JsonLoader needs a schema, as its argument or in AS (key, …)"), start)
                );
            }
            None => vec![Field { name: "line".into(), value: Value::Scalar(line) }],
        };
        Ok(self.projected(Relation { wire, ..Relation::default() }, fields))
    }

    pub fn store(&mut self) -> Result<()> {
        let rows = self.flat_input()?;
        self.cursor.expect("INTO")?;
        let path = self.string()?;
        let (_, mut delimiter) = self.storage(&STORAGES[..1])?;
        let mut fields = as_text(&rows.fields, &delimiter);
        if rows.fields.iter().any(holds_delimiters) {
            // They would be escaped, so the row is written as one field, with a delimiter that no line of text has.
            let row = joined(rows.fields.iter().map(|field| spelled(&field.value, &delimiter)), &delimiter);
            fields = vec![Field::scalar("row", row, Kind::Text)];
            delimiter = "\0".into();
        }
        let cell = Cell::new("write", "write").reading(self.projected(rows, fields).wire).with("path", path);
        let cell = cell.with("format", "tsv").with("delimiter", delimiter).with("header", false);
        self.cells.add(cell.with("parts", true).with("verbatim", true));
        Ok(())
    }

    pub fn stream(&mut self) -> Result<Relation> {
        let start = self.cursor.span().start;
        let rows = self.flat_input()?;
        if rows.fields.iter().any(|field| matches!(field.value, Value::Scalar(Scalar { kind: Kind::Line(_), .. }))) {
            let error = Error::usage("streaming a relation with no schema is not supported");
            return Err(self.placed(error.with_help("name its fields: LOAD … AS (a, b)"), start));
        }
        self.cursor.expect("THROUGH")?;
        let command = match self.commands.get(self.cursor.peek()).cloned() {
            Some(defined) => self.cursor.name().map(|_| defined)?,
            None if self.cursor.kind() == TokenKind::QuotedName => self.command()?,
            None => return Err(self.cursor.expected("a command in backticks, or the name that DEFINE gave one")),
        };
        let schema = self.schema()?.ok_or_else(|| {
            self.cursor.error("STREAM without a schema is not supported").with_help("name what it prints: AS (a, b)")
        })?;
        let columns: Vec<String> = schema.iter().map(|(name, _)| name.clone()).collect();
        let fields = as_text(&rows.fields, "\t");
        let cell = Cell::new("map", "map").reading(self.projected(rows, fields).wire).with("command", command);
        let wire = self.cells.add(cell.with("columns", columns));
        Ok(self.projected(Relation { wire, ..Relation::default() }, typed(schema, |_, name| column(name))))
    }
}

fn as_text(fields: &[Field], delimiter: &str) -> Vec<Field> {
    fields.iter().map(|field| Field::scalar(&field.name, spelled(&field.value, delimiter), Kind::Text)).collect()
}

fn holds_delimiters(field: &Field) -> bool {
    !matches!(&field.value, Value::Scalar(value) if !matches!(value.kind, Kind::Line(_) | Kind::Pieces { .. }))
}

fn joined(parts: impl Iterator<Item = Ast>, separator: &str) -> Ast {
    Ast::call("concat", parts.flat_map(|part| [text(separator), part]).skip(1).collect(), 0..0)
}

fn typed(schema: Declared, value: impl Fn(usize, &str) -> Ast) -> Vec<Field> {
    let field = |(index, (name, kind)): (usize, (String, Option<Kind>))| {
        let untyped = Scalar { ast: value(index, &name), kind: Kind::Untyped };
        Field { name, value: Value::Scalar(untyped.cast(kind.unwrap_or(Kind::Untyped))) }
    };
    schema.into_iter().enumerate().map(field).collect()
}

fn spelled(value: &Value, delimiter: &str) -> Ast {
    match value {
        Value::Scalar(Scalar { ast, kind: Kind::Line(own) }) => {
            fill("replace($0, $1, $2)", &[ast, &text(own), &text(delimiter)])
        }
        Value::Scalar(Scalar { ast, kind: Kind::Pieces { pattern, .. } }) => {
            fill("'(' || regex_replace($0, $1, ',') || ')'", &[ast, &text(pattern)])
        }
        Value::Scalar(Scalar { ast, kind: Kind::Words }) => {
            fill(r#"'{(' || replace(substr($0, 3, char_length($0) - 4), '","', '),(') || ')}'"#, &[ast])
        }
        Value::Scalar(scalar) => scalar.spelled(),
        Value::Tuple(fields) => {
            fill("'(' || $0 || ')'", &[&joined(fields.iter().map(|field| spelled(&field.value, ",")), ",")])
        }
        Value::Bag(_) => unreachable!("only a grouped relation has bags"),
    }
}

/// What JsonLoader's argument declares, as in `user: chararray, age: int`.
fn declared_in(schema: &str) -> Option<Declared> {
    let field = |field: &str| {
        let (name, kind) = field.split_once(':').map_or((field, None), |(name, kind)| (name, Some(kind.trim())));
        let name = Some(name.trim()).filter(|name| !name.is_empty() && !name.contains(['(', ')', '{', '}', ' ']))?;
        Some((name.into(), kind.map_or(Some(None), |kind| Kind::named(kind).map(Some))?))
    };
    let schema = schema.trim();
    schema.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(schema).split(',').map(field).collect()
}

/// Hadoop's patterns as ours: it has lists such as `a,b` and `logs/{a,b{1,2}}`, and negates a set as `[^a]`.
fn paths(written: &str) -> Result<Vec<String>> {
    const MOST: usize = 10_000;
    let mut found = Vec::new();
    let mut left = vec![format!("{{{written}}}")];
    while let Some(pattern) = left.pop() {
        match first_choices(&pattern) {
            Some((before, choices, after)) => {
                left.extend(choices.iter().rev().map(|choice| format!("{before}{choice}{after}")));
            }
            None => found.push(pattern.replace("[^", "[!")),
        }
        if found.len() + left.len() > MOST {
            return Err(Error::usage(format!("the braces in this path stand for over {MOST} paths")));
        }
    }
    Ok(found)
}

/// What is before, within and after the first pair of braces that is no parameter's.
fn first_choices(pattern: &str) -> Option<(&str, Vec<&str>, &str)> {
    let (open, _) = pattern.match_indices('{').find(|(at, _)| !pattern[..*at].ends_with('$'))?;
    let mut choices = Vec::new();
    let mut start = open + 1;
    let mut depth = 0;
    for (at, sign) in pattern.match_indices(['{', ',', '}']).filter(|(at, _)| *at > open) {
        match (sign, depth) {
            ("{", _) => depth += 1,
            ("}", 1..) => depth -= 1,
            (_, 1..) => {}
            _ => {
                choices.push(&pattern[std::mem::replace(&mut start, at + 1)..at]);
                if sign == "}" {
                    return Some((&pattern[..open], choices, &pattern[start..]));
                }
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hadoop_s_braces_nest_and_multiply() {
        let found = paths("a,{b,c{1,2}}/${day}/{x,[^y]}").unwrap();
        let wanted =
            ["a", "b/${day}/x", "b/${day}/[!y]", "c1/${day}/x", "c1/${day}/[!y]", "c2/${day}/x", "c2/${day}/[!y]"];
        assert_eq!(found, wanted);
        assert!(paths(&"{a,b}".repeat(40)).is_err());
    }
}
