//! The grammar of expressions, by precedence climbing.

use super::ast::{Level, too_deep};
use super::subqueries::ROW;
use super::{Arithmetic, Ast, Comparison, Cursor, Dialect, Direction, Form, NESTING_LIMIT, SubqueryUse, TokenKind};
use crate::data::Result;

/// For highlighting and completion.
pub const KEYWORDS: &[&str] = &[
    "AND", "AS", "ASC", "BETWEEN", "CASE", "CAST", "DESC", "DISTINCT", "ELSE", "END", "ESCAPE", "FALSE", "FILTER",
    "FROM", "ILIKE", "IN", "INTERVAL", "IS", "LIKE", "NOT", "NULL", "NULLS", "OR", "SELECT", "THEN", "TRUE", "WHEN",
    "WHERE",
];

/// Words that cannot name a field without backticks. They are few, since logs have fields such as `end` and `from`.
const RESERVED: [&str; 9] = ["AND", "AS", "BETWEEN", "DISTINCT", "ELSE", "IS", "OR", "THEN", "WHEN"];

pub fn parse(text: &str) -> Result<Ast> {
    let mut cursor = Cursor::new(text, Dialect::Expression)?;
    let ast = cursor.expression()?;
    cursor.finish()?;
    Ok(ast)
}

/// `EXPR [AS NAME]`. Without `AS`, the name is the field's or else the text itself.
pub fn parse_named(text: &str) -> Result<(String, Ast)> {
    let mut cursor = Cursor::new(text, Dialect::Expression)?;
    let ast = cursor.expression()?;
    let name = match &ast.form {
        _ if cursor.eat("AS") => cursor.alias()?,
        Form::Path(steps) => steps.join("."),
        _ => text.trim().into(),
    };
    cursor.finish()?;
    Ok((name, ast))
}

impl Cursor<'_> {
    /// One expression. It ends at the first token that cannot continue it, such as the keyword of the next clause.
    pub fn expression(&mut self) -> Result<Ast> {
        self.operand(Level::Or)
    }

    /// `[ASC | DESC] [NULLS FIRST | NULLS LAST]`.
    pub fn direction(&mut self) -> Direction {
        let descending = !self.eat("ASC") && self.eat("DESC");
        Direction { descending, nulls_first: !self.eat("NULLS LAST") && self.eat("NULLS FIRST") }
    }

    /// A node that spans from the byte `start` to here.
    pub fn node(&self, form: Form, children: Vec<Ast>, start: usize) -> Result<Ast> {
        let span = self.span_from(start);
        Ast::new(form, children, span.clone()).within_limits().map_err(|error| error.at(self.text, span))
    }

    /// An expression whose operators all bind at least as tightly as `loosest`.
    pub(super) fn operand(&mut self, loosest: Level) -> Result<Ast> {
        self.nested(|cursor| {
            let start = cursor.span().start;
            let mut left = cursor.prefixed()?;
            loop {
                cursor.refuse_foreign_operator()?;
                let Some(level) = cursor.operator_level().filter(|level| *level >= loosest) else { return Ok(left) };
                left = cursor.operation(level, left, start)?;
            }
        })
    }

    fn operator_level(&self) -> Option<Level> {
        const TESTS: [&str; 9] =
            ["IS", "IN", "BETWEEN", "LIKE", "ILIKE", "NOT IN", "NOT BETWEEN", "NOT LIKE", "NOT ILIKE"];
        Some(match self.peek() {
            "||" => Level::Concat,
            "+" | "-" => Level::Sum,
            "*" | "/" | "//" | "%" => Level::Product,
            "::" | "[" | "." | "->" | "->>" => Level::Suffix,
            _ if self.is("OR") => Level::Or,
            _ if self.is("AND") => Level::And,
            symbol if Comparison::from_symbol(symbol).is_some() || self.is_any(&TESTS) => Level::Test,
            _ => return None,
        })
    }

    fn operation(&mut self, level: Level, left: Ast, start: usize) -> Result<Ast> {
        let tighter = match level {
            Level::Or => Level::And,
            Level::And => Level::Not,
            Level::Concat => Level::Sum,
            Level::Sum => Level::Product,
            Level::Product => Level::Sign,
            Level::Not | Level::Test => return self.test(left, start),
            Level::Sign | Level::Suffix => return self.suffix(left, start),
        };
        let mut operands = vec![left];
        let mut operators = Vec::new();
        while self.operator_level() == Some(level) {
            operators.extend(Arithmetic::from_symbol(self.advance()));
            operands.push(self.operand(tighter)?);
        }
        let form = match level {
            Level::Or => Form::Or,
            Level::And => Form::And,
            Level::Concat => Form::Concat,
            Level::Sum => return self.sum(operands, operators, start),
            _ => Form::Chain(operators),
        };
        self.node(form, operands, start)
    }

    fn test(&mut self, left: Ast, start: usize) -> Result<Ast> {
        if let Some(comparison) = Comparison::from_symbol(self.peek()) {
            self.advance();
            if let Some(test) = self.quantified(comparison, &left, start)? {
                return Ok(test);
            }
            let right = self.operand(Level::Concat)?;
            if Comparison::from_symbol(self.peek()).is_some() {
                return Err(self.error("comparisons cannot be chained").with_help("use BETWEEN, or AND"));
            }
            return self.comparison(comparison, left, right, start);
        }
        let mut negated = self.eat("NOT");
        let test = if self.eat("IN") {
            self.membership(left, start)?
        } else {
            let mut operands = vec![left];
            let form = self.worded_test(&mut operands, &mut negated)?;
            self.node(form, operands, start)?
        };
        if negated { self.node(Form::Not, vec![test], start) } else { Ok(test) }
    }

    /// `IS`, `BETWEEN` or `LIKE`.
    fn worded_test(&mut self, operands: &mut Vec<Ast>, negated: &mut bool) -> Result<Form> {
        if self.eat("IS") {
            *negated = self.eat("NOT");
            if self.eat("NULL") {
                return Ok(Form::IsNull);
            }
            if !self.is_any(&["DISTINCT FROM", "TRUE", "FALSE"]) {
                return Err(self.expected("NULL, TRUE, FALSE or DISTINCT FROM"));
            }
            *negated ^= self.eat("DISTINCT FROM");
            operands.push(self.operand(Level::Concat)?);
            return Ok(Form::Same);
        }
        let operator = self.advance();
        operands.push(self.operand(Level::Concat)?);
        if !operator.eq_ignore_ascii_case("BETWEEN") {
            return Ok(Form::Like { ignore_case: operator.eq_ignore_ascii_case("ILIKE"), escape: self.escape()? });
        }
        self.expect("AND")?;
        operands.push(self.operand(Level::Concat)?);
        Ok(Form::Between)
    }

    fn escape(&mut self) -> Result<Option<char>> {
        if !self.eat("ESCAPE") {
            return Ok(None);
        }
        let error = self.expected("one character in quotes");
        self.string()?.parse().map(Some).map_err(|_| error)
    }

    fn suffix(&mut self, left: Ast, start: usize) -> Result<Ast> {
        let operator = self.advance();
        let key_start = self.span().start;
        let key = match operator {
            "::" => {
                let form = Form::Cast(self.type_name()?);
                return self.node(form, vec![left], start);
            }
            "->" | "->>" => {
                let path = self.primary(key_start)?;
                return self.node(
                    Form::Call { name: "json_extract_string".into(), distinct: false },
                    vec![left, path],
                    start,
                );
            }
            "[" => {
                if let Some(position) = self.named_position()? {
                    self.expect("]")?;
                    return self.node(
                        Form::Call { name: "list_extract".into(), distinct: false },
                        vec![left, position],
                        start,
                    );
                }
                let key = (!self.is(":")).then(|| self.expression()).transpose()?;
                let Some(key) = key.filter(|_| !self.is(":")) else {
                    return Err(self.error("a slice is not supported").with_help("for a part of a text, use substr"));
                };
                self.expect("]")?;
                key
            }
            _ => {
                let form = Form::Text(self.step()?);
                self.node(form, Vec::new(), key_start)?
            }
        };
        let is_later_position = matches!(&key.form, Form::Number(digits) if !digits.starts_with(['0', '-']));
        let may_count_from_one = is_later_position && self.dialect == Dialect::Sql && !self.text.contains("[0]");
        self.node(Form::Member { may_count_from_one }, vec![left, key], start)
    }

    fn prefixed(&mut self) -> Result<Ast> {
        let start = self.span().start;
        if self.eat("NOT") {
            let operand = self.operand(Level::Not)?;
            self.node(Form::Not, vec![operand], start)
        } else if self.eat("-") {
            let operand = self.operand(Level::Sign)?;
            match &operand.form {
                // One literal, since the lowest integer has no positive twin.
                Form::Number(digits) if !digits.starts_with('-') => {
                    self.node(Form::Number(format!("-{digits}")), Vec::new(), start)
                }
                _ => self.node(Form::Negate, vec![operand], start),
            }
        } else if self.eat("+") {
            self.operand(Level::Sign)
        } else if self.is_subquery(0) {
            self.subquery(SubqueryUse::Value, Vec::new(), start)
        } else if self.is("(") {
            let mut values = self.bracketed(|cursor| cursor.list(Self::expression))?;
            let row = Form::Call { name: ROW.into(), distinct: false };
            if values.len() == 1 { Ok(values.remove(0)) } else { self.node(row, values, start) }
        } else if self.eat("[") || self.dialect == Dialect::Sql && self.eat("ARRAY [") {
            let values = if self.is("]") { Vec::new() } else { self.list(Self::expression)? };
            self.expect("]")?;
            self.node(Form::Call { name: "list_value".into(), distinct: false }, values, start)
        } else {
            self.primary(start)
        }
    }

    pub fn bracketed<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let parsed = inside(self)?;
        self.expect(")")?;
        Ok(parsed)
    }

    fn primary(&mut self, start: usize) -> Result<Ast> {
        let following = self.token(1).kind;
        let starts_clause = self.dialect == Dialect::Sql && self.is_any(&["FROM", "WHERE", "GROUP BY", "ORDER BY"]);
        let form = match self.kind() {
            TokenKind::Number if self.is("0") && self.text[start + 1..].starts_with(['x', 'X']) => {
                return Err(self.error("hexadecimal numbers are not supported").with_help("write it in decimal"));
            }
            TokenKind::Number => Form::Number(self.advance().replace('_', "")),
            TokenKind::Text => Form::Text(self.string()?),
            TokenKind::Parameter => Form::Parameter(self.advance()[2..].trim_end_matches('}').into()),
            TokenKind::QuotedName => self.path()?,
            TokenKind::Word if self.is_any(&RESERVED) || starts_clause => {
                let help = format!("a field with this name is written in backticks: `{}`", self.peek());
                return Err(self.expected("a value").with_help(help));
            }
            TokenKind::Word if self.is_subquery(1) && self.eat("EXISTS") => {
                return self.subquery(SubqueryUse::Exists, Vec::new(), start);
            }
            TokenKind::Word
                if self.is_subquery(1) && self.written(2) != "(" && !self.is_any(&["CASE", "TRIM", "INTERVAL"]) =>
            {
                let help = "put the subquery in brackets of its own, and for a list use the aggregate `list` in it";
                return Err(self.error("a query cannot be a function's argument").with_help(help));
            }
            TokenKind::Word if self.eat("NULL") => Form::Null,
            TokenKind::Word if self.eat("TRUE") => Form::Bool(true),
            TokenKind::Word if self.eat("FALSE") => Form::Bool(false),
            TokenKind::Word if self.eat("CASE") => return self.case(start),
            TokenKind::Word if self.is_interval() => return self.interval(start),
            // BigQuery's raw strings are like all of ours.
            TokenKind::Word
                if following == TokenKind::Text && self.token(1).span.start == start + 1 && self.eat("r") =>
            {
                Form::Text(self.string()?)
            }
            TokenKind::Word if self.is_any(&["DATE", "TIMESTAMP", "TIMESTAMPTZ"]) && following == TokenKind::Text => {
                let form = Form::Cast(self.advance().to_lowercase());
                let literal = self.primary(self.span().start)?;
                return self.node(form, vec![literal], start);
            }
            TokenKind::Word if self.written(1) == "(" => return self.call(start),
            TokenKind::Word => self.path()?,
            _ if self.is("{") => {
                return Err(self.error("a struct is not supported").with_help("give each member a column of its own"));
            }
            _ => return Err(self.expected("a value")),
        };
        self.node(form, Vec::new(), start)
    }

    fn path(&mut self) -> Result<Form> {
        let mut steps = vec![self.name()?];
        while self.eat(".") {
            if steps.len() > NESTING_LIMIT {
                return Err(too_deep().at(self.text, self.span()));
            }
            steps.push(self.step()?);
        }
        Ok(Form::Path(steps))
    }

    fn step(&mut self) -> Result<String> {
        if self.kind() == TokenKind::Number { Ok(self.advance().into()) } else { self.alias() }
    }

    fn case(&mut self, start: usize) -> Result<Ast> {
        let subject = !self.is("WHEN");
        let mut parts = if subject { vec![self.expression()?] } else { Vec::new() };
        while parts.len() < 2 || self.is("WHEN") {
            for keyword in ["WHEN", "THEN"] {
                self.expect(keyword)?;
                parts.push(self.expression()?);
            }
        }
        parts.push(if self.eat("ELSE") { self.expression()? } else { Ast::new(Form::Null, Vec::new(), self.span()) });
        self.expect("END")?;
        self.node(Form::Case { subject }, parts, start)
    }

    /// A precision, as in `DECIMAL(10, 2)`, stays in the name.
    pub(super) fn type_name(&mut self) -> Result<String> {
        let name = self.name()?.to_lowercase();
        _ = ["PRECISION", "VARYING", "WITH TIME ZONE", "WITHOUT TIME ZONE"].map(|words| self.eat(words));
        if self.is("[ ]") {
            return Err(self
                .error("a list has no type of its own")
                .with_help("leave the cast out: JSON text is a list"));
        }
        if !self.is("(") {
            return Ok(name);
        }
        let sizes = self.bracketed(|cursor| cursor.list(|cursor| Ok(cursor.whole_number()?.to_string())))?;
        Ok(format!("{name}({})", sizes.join(",")))
    }
}
