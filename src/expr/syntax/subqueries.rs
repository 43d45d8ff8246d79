//! The grammar of subqueries in expressions, and of rows such as `(a, b)`.

use super::{Ast, Comparison, Cursor, Dialect, Form, Subquery, SubqueryUse, TokenKind};
use crate::data::{Error, Result};

/// The function that `(a, b)` calls.
pub(super) const ROW: &str = "row";

impl Cursor<'_> {
    /// Whether one starts so many tokens ahead.
    pub(super) fn is_subquery(&self, ahead: usize) -> bool {
        let is = |offset: usize, word: &str| self.written(ahead + offset).eq_ignore_ascii_case(word);
        let defines_table = is(1, "WITH") && (is(3, "AS") || is(3, "(") || is(2, "RECURSIVE"));
        let is_sql = self.dialect == Dialect::Sql;
        let starts_query = || defines_table || is(1, "FROM") || is(1, "VALUES") && is(2, "(");
        is(0, "(") && (is(1, "SELECT") || is_sql && (starts_query() || self.is_bracketed_query(ahead + 1)))
    }

    /// Whether `(SELECT …)` starts so many tokens ahead, and is either alone in its brackets or a side of a set operation.
    fn is_bracketed_query(&self, ahead: usize) -> bool {
        if self.written(ahead) != "(" || !self.written(ahead + 1).eq_ignore_ascii_case("SELECT") {
            return false;
        }
        let mut next = ahead + 1;
        let mut open = 1;
        while open > 0 && self.token(next).kind != TokenKind::End {
            open += i32::from(self.written(next) == "(") - i32::from(self.written(next) == ")");
            next += 1;
        }
        [")", "UNION", "EXCEPT", "INTERSECT"].iter().any(|word| self.written(next).eq_ignore_ascii_case(word))
    }

    /// Moves past it. The node starts at the byte `start`.
    pub(super) fn subquery(&mut self, wanted: SubqueryUse, values: Vec<Ast>, start: usize) -> Result<Ast> {
        if self.dialect != Dialect::Sql {
            let help = "use a `query` cell, or a `join` cell: `semi` for IN, `anti` for NOT IN, `cross` for one value";
            return Err(self.error("a subquery can be used only in SQL").with_help(help));
        }
        let first = self.span().start;
        let mut open = 0;
        while open > 0 || self.span().start == first {
            if self.kind() == TokenKind::End {
                return Err(self.expected("`)`"));
            }
            match self.advance() {
                "(" => self.descend().map(|()| open += 1)?,
                ")" => {
                    self.ascend();
                    open -= 1;
                }
                _ => {}
            }
        }
        let subquery = Subquery { text: self.text[self.span_from(first)].into(), start: first, wanted };
        self.node(Form::Subquery(Box::new(subquery)), values, start)
    }

    /// What follows `IN`.
    pub(super) fn membership(&mut self, value: Ast, start: usize) -> Result<Ast> {
        if self.is_subquery(0) {
            return self.any(Comparison::Equal, value, start);
        }
        if self.is("UNNEST (") && self.eat("UNNEST") {
            return self.any(Comparison::Equal, value, start);
        }
        let for_list = |error: Error| error.with_help("put the values in brackets, or use list_contains(list, value)");
        let closing = if self.eat("[") { "]" } else { self.expect("(").map(|()| ")").map_err(for_list)? };
        let list = self.list(Self::expression)?;
        self.expect(closing)?;
        if !is_row(&value) {
            return self.node(Form::In, [vec![value], list].concat(), start);
        }
        let tests = list.into_iter().map(|item| self.comparison(Comparison::Equal, value.clone(), item, start));
        self.node(Form::Or, tests.collect::<Result<_>>()?, start)
    }

    /// What follows a comparison's symbol, if that is `ANY (…)` or `ALL (…)`.
    pub(super) fn quantified(&mut self, comparison: Comparison, value: &Ast, start: usize) -> Result<Option<Ast>> {
        if !self.is_any(&["ANY (", "SOME (", "ALL ("]) {
            return Ok(None);
        }
        if !self.advance().eq_ignore_ascii_case("ALL") {
            return self.any(comparison, value.clone(), start).map(Some);
        }
        let exception = self.any(comparison.negated(), value.clone(), start)?;
        self.node(Form::Not, vec![exception], start).map(Some)
    }

    fn any(&mut self, comparison: Comparison, value: Ast, start: usize) -> Result<Ast> {
        let is_plain = self.is_subquery(0) && !is_row(&value);
        if comparison != Comparison::Equal && !is_plain {
            return Err(self.error("a list or several values can be tested only with IN, NOT IN, = ANY or <> ALL"));
        }
        if !self.is_subquery(0) {
            let list = self.bracketed(Self::expression)?;
            if list.is_call("list_value") && !list.children.is_empty() {
                return self.node(Form::In, [vec![value], list.children].concat(), start);
            }
            return self.node(Form::Call { name: "list_contains".into(), distinct: false }, vec![list, value], start);
        }
        let values = if is_plain { vec![value] } else { value.children };
        self.subquery(SubqueryUse::Any(comparison, values.len()), values, start)
    }

    /// Rows are compared value by value, from the left.
    pub(super) fn comparison(&self, comparison: Comparison, left: Ast, right: Ast, start: usize) -> Result<Ast> {
        if !is_row(&left) && !is_row(&right) {
            return self.node(Form::Compare(comparison), vec![left, right], start);
        }
        if !is_row(&left)
            || left.form != right.form
            || left.children.len() != right.children.len()
            || left.children.is_empty()
        {
            return Err(Error::usage("both sides must have as many values").at(self.text, self.span_from(start)));
        }
        let compared = |comparison, index: usize| {
            self.comparison(comparison, left.children[index].clone(), right.children[index].clone(), start)
        };
        let last = left.children.len() - 1;
        (0..last).rev().try_fold(compared(comparison, last)?, |rest, index| {
            let strict = match comparison {
                Comparison::Equal => return self.node(Form::And, vec![compared(comparison, index)?, rest], start),
                Comparison::NotEqual => return self.node(Form::Or, vec![compared(comparison, index)?, rest], start),
                Comparison::Less | Comparison::LessOrEqual => Comparison::Less,
                Comparison::Greater | Comparison::GreaterOrEqual => Comparison::Greater,
            };
            let tied = self.node(Form::And, vec![compared(Comparison::Equal, index)?, rest], start)?;
            self.node(Form::Or, vec![compared(strict, index)?, tied], start)
        })
    }
}

fn is_row(ast: &Ast) -> bool {
    ast.is_call(ROW)
}
