//! A script's statements, and the relations that its aliases stand for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::relation::{Field, Relation, Value, described, fill, leaves};
use crate::data::{Error, Result};
use crate::expr::escape_parameters;
use crate::expr::syntax::{Ast, Cursor, Dialect, Direction, Form, TokenKind};
use crate::graph::{Cell, TranslateInput};
use crate::lang::cells::Cells;
use crate::ops::Facts;

/// For highlighting and completion.
#[cfg(feature = "gui")]
pub const KEYWORDS: &[&str] = &[
    "ALL",
    "AND",
    "AS",
    "ASC",
    "BY",
    "CASE",
    "COGROUP",
    "CROSS",
    "DEFINE",
    "DESC",
    "DESCRIBE",
    "DISTINCT",
    "DUMP",
    "ELSE",
    "END",
    "FILTER",
    "FLATTEN",
    "FOREACH",
    "FULL",
    "GENERATE",
    "GROUP",
    "IF",
    "IN",
    "INTO",
    "IS",
    "JOIN",
    "LEFT",
    "LIMIT",
    "LOAD",
    "MATCHES",
    "NOT",
    "NULL",
    "ONSCHEMA",
    "OR",
    "ORDER",
    "OTHERWISE",
    "OUTER",
    "PARALLEL",
    "PigStorage",
    "RIGHT",
    "SAMPLE",
    "SPLIT",
    "STORE",
    "STREAM",
    "THEN",
    "THROUGH",
    "UNION",
    "USING",
    "WHEN",
];

const UNSUPPORTED: [&str; 20] = [
    "ASSERT",
    "CAT",
    "CD",
    "CP",
    "CUBE",
    "EXEC",
    "EXPLAIN",
    "FS",
    "ILLUSTRATE",
    "IMPORT",
    "LS",
    "MAPREDUCE",
    "MKDIR",
    "NATIVE",
    "RANK",
    "REGISTER",
    "RM",
    "RMF",
    "RUN",
    "SH",
];

pub enum Shown {
    /// `DUMP`, of this wire.
    Rows(String),
    /// What `DESCRIBE` prints.
    Schema(String),
}

/// What becomes of a parameter whose value is a command's output.
#[derive(Clone, Copy)]
pub enum Backticks<'a> {
    Run,
    /// Planning runs nothing itself: the engine runs each command once, however often the script is read.
    LookUp(&'a Facts),
    Refuse,
    /// Its name stands in for its value, which is enough to check or explain a script.
    Pretend,
    /// It is left for the user to set.
    #[cfg(feature = "gui")]
    Skip,
}

pub struct Lowered {
    /// Each alias is the id of a cell.
    pub cells: Vec<Cell>,
    pub shown: Vec<Shown>,
    /// The wire of the last `DUMP`, or else of the last alias.
    pub result: Option<String>,
    pub parameters_used: BTreeSet<String>,
}

pub struct Script<'s> {
    pub cursor: Cursor<'s>,
    pub cells: Cells,
    pub relations: BTreeMap<String, Relation>,
    /// The aliases of the `FOREACH` block being read.
    pub locals: Vec<Field>,
    /// The commands that `DEFINE` named.
    pub commands: BTreeMap<String, String>,
    pub parameters: BTreeMap<String, String>,
    pub parameters_used: BTreeSet<String>,
    pub backticks: Backticks<'s>,
    pub folder: &'s Path,
    shown: Vec<Shown>,
    last: Option<String>,
}

/// Commands run in `folder`. Each input is a relation under its id, and the first is `logs` too.
pub fn lower(
    text: &str,
    inputs: &[TranslateInput],
    parameters: &BTreeMap<String, String>,
    backticks: Backticks,
    folder: &Path,
) -> Result<Lowered> {
    let named =
        inputs.first().map(|input| ("logs", input)).into_iter().chain(inputs.iter().map(|input| (input.0, input)));
    let mut script = Script {
        cursor: Cursor::new(text, Dialect::Pig)?,
        cells: Cells::beside(inputs.iter().map(|input| input.0)),
        relations: named.map(|(alias, (wire, schema))| (alias.into(), Relation::of_input(wire, schema))).collect(),
        locals: Vec::new(),
        commands: BTreeMap::new(),
        parameters: parameters.iter().map(|(name, value)| (name.clone(), escape_parameters(value))).collect(),
        parameters_used: BTreeSet::new(),
        backticks,
        folder,
        shown: Vec::new(),
        last: None,
    };
    while script.cursor.kind() != TokenKind::End {
        script.statement()?;
    }
    let Script { cells, shown, last, parameters_used, .. } = script;
    let dumped =
        shown.iter().rev().find_map(|shown| if let Shown::Rows(wire) = shown { Some(wire.clone()) } else { None });
    Ok(Lowered { cells: cells.list, shown, result: dumped.or(last), parameters_used })
}

impl Script<'_> {
    pub fn placed(&self, error: Error, start: usize) -> Error {
        error.at(self.cursor.text, self.cursor.span_from(start))
    }

    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.cursor.descend()?;
        let parsed = rule(self);
        self.cursor.ascend();
        parsed
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.cursor.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn bracketed<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.cursor.expect("(")?;
        let parsed = inside(self)?;
        self.cursor.expect(")")?;
        Ok(parsed)
    }

    fn statement(&mut self) -> Result<()> {
        if self.cursor.eat("%") {
            return self.declare();
        }
        if self.cursor.written(1) == "=" {
            let alias = self.cursor.name()?;
            self.cursor.advance();
            self.define(alias, Self::operation)?;
        } else if !self.cursor.is(";") {
            self.command_statement()?;
        }
        let ended_block = self.cursor.text[self.cursor.span_from(0)].ends_with('}');
        if self.cursor.eat("PARALLEL") {
            self.count()?;
        }
        if self.cursor.eat(";") || ended_block || self.cursor.kind() == TokenKind::End {
            Ok(())
        } else {
            Err(self.cursor.expected("`;`"))
        }
    }

    fn define(&mut self, alias: String, make: impl FnOnce(&mut Self) -> Result<Relation>) -> Result<()> {
        let before = self.cells.begin(&alias);
        let mut rows = make(self)?;
        if self.cells.list.len() > before {
            rows.wire = self.cells.rename_last(&alias);
        }
        self.last = Some(rows.wire.clone());
        self.relations.insert(alias, rows);
        Ok(())
    }

    fn unknown(&self, expected: &str) -> Error {
        match self.cursor.is_any(&UNSUPPORTED) {
            true => self.cursor.error(format!("{} is not supported", self.cursor.peek().to_uppercase())),
            false => self.cursor.expected(expected),
        }
    }

    /// A statement that has no alias before it.
    fn command_statement(&mut self) -> Result<()> {
        let alias = self.cursor.written(1);
        self.cells.begin(if self.cursor.token(1).kind == TokenKind::Word { alias } else { "result" });
        if self.cursor.eat("STORE") {
            self.store()?;
        } else if self.cursor.eat("SPLIT") {
            self.split()?;
        } else if self.cursor.eat("DUMP") {
            let wire = self.flat_input()?.wire;
            self.shown.push(Shown::Rows(wire));
        } else if self.cursor.eat("DESCRIBE") {
            let fields = self.input()?.fields;
            self.shown.push(Shown::Schema(format!("{alias}: {{{}}}", described(&fields))));
        } else if self.cursor.eat("DEFINE") {
            self.define_command()?;
        } else if self.cursor.eat("SET") {
            // It tunes a Hadoop job, and there is none.
            let line = self.cursor.text[self.cursor.span().start..].lines().next().unwrap_or_default();
            let end = self.cursor.span().start + line.len();
            while !self.cursor.is(";") && self.cursor.kind() != TokenKind::End && self.cursor.span().start < end {
                self.cursor.advance();
            }
        } else {
            return Err(self.unknown("a statement, such as `a = LOAD 'file';`"));
        }
        Ok(())
    }

    fn define_command(&mut self) -> Result<()> {
        let name = self.cursor.name()?;
        if self.cursor.kind() != TokenKind::QuotedName {
            return Err(self
                .cursor
                .error("DEFINE of a function or a macro is not supported")
                .with_help("STREAM through a command"));
        }
        let command = self.command()?;
        self.commands.insert(name, command);
        // The command runs where its files already are.
        while self.cursor.eat("SHIP") {
            self.bracketed(|script| script.list(Self::string))?;
        }
        if self.cursor.is_any(&["INPUT", "OUTPUT", "CACHE", "STDERR"]) {
            return Err(self.cursor.error(format!("{} is not supported", self.cursor.peek().to_uppercase())));
        }
        Ok(())
    }

    fn operation(&mut self) -> Result<Relation> {
        let rule = match self.cursor.peek().to_uppercase().as_str() {
            "LOAD" => Self::load,
            "FILTER" => Self::filter,
            "FOREACH" => Self::foreach,
            "GROUP" | "COGROUP" => Self::group,
            "JOIN" => Self::join,
            "CROSS" => Self::cross,
            "UNION" => Self::union,
            "ORDER" => Self::order,
            "LIMIT" => Self::limit,
            "DISTINCT" => Self::distinct,
            "SAMPLE" => Self::sample,
            "STREAM" => Self::stream,
            _ if self.cursor.written(1) == ";" => return self.input(),
            _ => return Err(self.unknown("an operator, such as LOAD, FILTER or FOREACH")),
        };
        self.cursor.advance();
        rule(self)
    }

    /// An alias, or an operation in brackets.
    pub fn input(&mut self) -> Result<Relation> {
        if self.cursor.is("(") {
            return self.nested(|script| script.bracketed(Self::operation));
        }
        let start = self.cursor.span().start;
        let alias = self.cursor.name()?;
        self.relations.get(&alias).cloned().ok_or_else(|| {
            let known = self.relations.keys().map(String::as_str);
            self.placed(Error::usage(format!("there is no relation `{alias}`")).suggesting(&alias, known), start)
        })
    }

    /// An input that is not grouped.
    pub fn flat_input(&mut self) -> Result<Relation> {
        let start = self.cursor.span().start;
        let rows = self.input()?;
        if rows.groups.is_some() {
            let error = Error::usage("a grouped relation is not supported here, since it holds bags");
            return Err(self.placed(error.with_help("aggregate or FLATTEN them with FOREACH first"), start));
        }
        Ok(rows)
    }

    fn filter(&mut self) -> Result<Relation> {
        let mut rows = self.input()?;
        self.cursor.expect("BY")?;
        let condition = self.scalar(&mut rows)?.ast;
        Ok(self.filtered(rows, condition))
    }

    fn filtered(&mut self, mut rows: Relation, condition: Ast) -> Relation {
        match &mut rows.groups {
            Some(groups) => groups.having.push(condition),
            None => self.cells.then(&mut rows.wire, "filter", "where", condition.to_string()),
        }
        rows
    }

    /// A row goes to every branch whose condition is true, and to `OTHERWISE` if all are false.
    fn split(&mut self) -> Result<()> {
        let mut rows = self.input()?;
        let mut conditions = Vec::new();
        self.cursor.expect("INTO")?;
        let branches = self.list(|script| {
            let alias = script.cursor.name()?;
            if script.cursor.eat("OTHERWISE") {
                return Ok((alias, if script.cursor.eat("ALL") { "$0 IS NOT TRUE" } else { "NOT $0" }, None));
            }
            script.cursor.expect("IF")?;
            conditions.push(script.scalar(&mut rows)?.ast);
            Ok((alias, "$0", conditions.last().cloned()))
        })?;
        let any = Ast::new(Form::Or, [conditions, vec![fill("false", &[])]].concat(), 0..0);
        for (alias, template, own) in branches {
            let condition = fill(template, &[own.as_ref().unwrap_or(&any)]);
            self.define(alias, |script| Ok(script.filtered(rows.clone(), condition)))?;
        }
        Ok(())
    }

    /// `BY key [DESC], …`. In Pig, null is the least value.
    pub fn sort_keys(&mut self, rows: &mut Relation) -> Result<Vec<(Ast, Direction)>> {
        self.cursor.expect("BY")?;
        let keys = self.list(|script| {
            let start = script.cursor.span().start;
            let key = script.expression(rows)?;
            let mut keys = if matches!(key.value, Value::Tuple(_)) {
                [key]
            } else {
                [Field { name: String::new(), value: Value::Scalar(script.as_scalar(key, start)?) }]
            };
            let descending = script.cursor.direction().descending;
            let direction = Direction { descending, nulls_first: !descending };
            Ok(leaves(&mut keys).into_iter().map(|(_, key)| (key.ordered(), direction)).collect::<Vec<_>>())
        })?;
        Ok(keys.concat())
    }

    fn order(&mut self) -> Result<Relation> {
        let mut rows = self.flat_input()?;
        let by: Vec<String> =
            self.sort_keys(&mut rows)?.iter().map(|(key, direction)| format!("{key}{direction}")).collect();
        self.cells.then(&mut rows.wire, "sort", "by", by);
        Ok(rows)
    }

    /// A number, written out or as a parameter.
    fn constant<T: std::str::FromStr>(&mut self, what: &str) -> Result<T> {
        let error = self.cursor.expected(what);
        let written = self.parameter();
        let value = written.unwrap_or_else(|| self.cursor.advance().into()).parse().map_err(|_| error)?;
        self.cursor.eat("L");
        Ok(value)
    }

    pub fn count(&mut self) -> Result<i64> {
        self.constant::<u32>("a number of rows").map(i64::from)
    }

    fn limit(&mut self) -> Result<Relation> {
        let mut rows = self.flat_input()?;
        let count = self.count()?;
        self.cells.then(&mut rows.wire, "take", "rows", count);
        Ok(Relation { single: rows.single || count <= 1, ..rows })
    }

    fn distinct(&mut self) -> Result<Relation> {
        let mut rows = self.flat_input()?;
        let by: Vec<String> = leaves(&mut rows.fields).iter().map(|(_, value)| value.ast.to_string()).collect();
        self.cells.then(&mut rows.wire, "unique", "by", by);
        Ok(rows)
    }

    fn sample(&mut self) -> Result<Relation> {
        let mut rows = self.flat_input()?;
        let fraction = self.constant::<f64>("a fraction, such as 0.1")?;
        // Two samples of one relation should differ.
        let cell = Cell::new("random", "random").with("fraction", fraction).with("seed", self.cells.list.len() as i64);
        rows.wire = self.cells.add(cell.reading(rows.wire));
        Ok(rows)
    }
}
