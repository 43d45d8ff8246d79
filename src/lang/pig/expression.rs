//! Pig's expressions, read straight into ours. Their types decide what `/` and `<` mean.

use super::relation::{Bag, Field, Kind, Relation, Scalar, Value, fill, find, leaves, text};
use super::script::Script;
use crate::data::{Error, Result};
use crate::expr::syntax::{Arithmetic, Ast, Comparison, Form, TokenKind};

type Rule<'s> = fn(&mut Script<'s>, &mut Relation) -> Result<Field>;

fn unnamed(Scalar { ast, kind }: Scalar) -> Field {
    Field::scalar("", ast, kind)
}

/// An untyped value takes the type of the number beside it.
fn beside(value: Scalar, other: &Kind) -> Scalar {
    if value.kind == Kind::Untyped && other.is_number() { value.cast(other.clone()) } else { value }
}

impl<'s> Script<'s> {
    /// Its name is that of the field that it repeats, if it does. Reading it may add cells to `rows`.
    pub fn expression(&mut self, rows: &mut Relation) -> Result<Field> {
        self.nested(|script| {
            let start = script.cursor.span().start;
            let value = script.junction(rows, "OR")?;
            if !script.cursor.eat("?") {
                return Ok(value);
            }
            let condition = script.as_scalar(value, start)?;
            let then = script.scalar(rows)?;
            script.cursor.expect(":")?;
            let otherwise = script.scalar(rows)?;
            let ast =
                fill("CASE $0 WHEN true THEN $1 WHEN false THEN $2 END", &[&condition.ast, &then.ast, &otherwise.ast]);
            script.checked(ast, then.kind.widest(&otherwise.kind), start)
        })
    }

    pub fn scalar(&mut self, rows: &mut Relation) -> Result<Scalar> {
        self.operand(rows, Self::expression)
    }

    fn operand(&mut self, rows: &mut Relation, rule: Rule<'s>) -> Result<Scalar> {
        let start = self.cursor.span().start;
        let value = rule(self, rows)?;
        self.as_scalar(value, start)
    }

    pub fn as_scalar(&self, field: Field, start: usize) -> Result<Scalar> {
        let (what, help) = match field.value {
            Value::Scalar(Scalar { kind: Kind::Pieces { .. }, .. }) | Value::Tuple(_) => {
                ("tuple", "pick a field, as in .$0")
            }
            Value::Bag(_) => ("bag", "aggregate it, as with COUNT or SUM"),
            Value::Scalar(scalar) => return Ok(scalar),
        };
        Err(self.placed(Error::usage(format!("this is a {what}, but one value is needed")).with_help(help), start))
    }

    /// Refuses an expression that is too deep or too large.
    pub fn checked(&self, ast: Ast, kind: Kind, start: usize) -> Result<Field> {
        Ok(Field::scalar("", ast.within_limits().map_err(|error| self.placed(error, start))?, kind))
    }

    fn junction(&mut self, rows: &mut Relation, keyword: &str) -> Result<Field> {
        let (form, part): (_, Rule) = match keyword {
            "OR" => (Form::Or, |script, rows| script.junction(rows, "AND")),
            _ => (Form::And, Self::test),
        };
        let start = self.cursor.span().start;
        let first = part(self, rows)?;
        if !self.cursor.is(keyword) {
            return Ok(first);
        }
        let mut parts = vec![self.as_scalar(first, start)?.ast];
        while self.cursor.eat(keyword) {
            parts.push(self.operand(rows, part)?.ast);
        }
        self.checked(Ast::new(form, parts, 0..0), Kind::Bool, start)
    }

    fn test(&mut self, rows: &mut Relation) -> Result<Field> {
        let start = self.cursor.span().start;
        if self.cursor.eat("NOT") {
            let operand = self.nested(|script| script.operand(rows, Self::test))?;
            return self.checked(fill("NOT $0", &[&operand.ast]), Kind::Bool, start);
        }
        let first = self.sum(rows)?;
        let comparison = Comparison::from_symbol(self.cursor.peek());
        if comparison.is_none() && !self.cursor.is_any(&["IS", "MATCHES", "IN"]) {
            return Ok(first);
        }
        let left = self.as_scalar(first, start)?;
        let ast = match (comparison, self.cursor.advance().to_uppercase().as_str()) {
            (Some(comparison), _) => {
                let right = beside(self.operand(rows, Self::sum)?, &left.kind);
                let left = beside(left, &right.kind);
                let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
                let sides = [left, right].map(|side| if is_equality { side.ast } else { side.ordered() });
                Ast::new(Form::Compare(comparison), sides.into(), 0..0)
            }
            (_, "IS") => {
                let template = if self.cursor.eat("NOT") { "$0 IS NOT NULL" } else { "$0 IS NULL" };
                self.cursor.expect("NULL")?;
                fill(template, &[&left.ast])
            }
            (_, "IN") => {
                let list = self.bracketed(|script| script.list(|script| Ok(script.scalar(rows)?.ast)))?;
                Ast::new(Form::In, [vec![left.ast], list].concat(), 0..0)
            }
            _ => fill("regex_match($0, $1)", &[&left.ast, &text(&format!("^(?:{})$", self.string()?))]),
        };
        self.checked(ast, Kind::Bool, start)
    }

    fn sum(&mut self, rows: &mut Relation) -> Result<Field> {
        self.chain(rows, &["+", "-"], |script, rows| script.chain(rows, &["*", "/", "%"], Self::unary))
    }

    fn chain(&mut self, rows: &mut Relation, symbols: &[&str], part: Rule<'s>) -> Result<Field> {
        let start = self.cursor.span().start;
        let first = part(self, rows)?;
        if !self.cursor.is_any(symbols) {
            return Ok(first);
        }
        let mut operands = vec![self.as_scalar(first, start)?];
        let mut operators = Vec::new();
        let mut kind = operands[0].kind.clone();
        while self.cursor.is_any(symbols) {
            let operator = Arithmetic::from_symbol(self.cursor.advance());
            let right = beside(self.operand(rows, part)?, &kind);
            if kind == Kind::Untyped {
                operands[0] = beside(operands[0].clone(), &right.kind);
            }
            kind = Some(kind.widest(&right.kind)).filter(Kind::is_number).unwrap_or(Kind::Double);
            let is_whole = kind == Kind::Int && operator == Some(Arithmetic::Divide);
            operators.extend(if is_whole { Some(Arithmetic::Quotient) } else { operator });
            operands.push(right);
        }
        let operands = operands.into_iter().map(|operand| operand.ast).collect();
        self.checked(Ast::new(Form::Chain(operators), operands, 0..0), kind, start)
    }

    fn unary(&mut self, rows: &mut Relation) -> Result<Field> {
        let start = self.cursor.span().start;
        let cast = Kind::named(self.cursor.written(1)).filter(|_| self.cursor.is("(") && self.cursor.written(2) == ")");
        if let Some(kind) = cast {
            (0..3).for_each(|_| _ = self.cursor.advance());
            let operand = self.nested(|script| script.unary(rows))?;
            let name = operand.name.clone();
            let Scalar { ast, kind } = self.as_scalar(operand, start)?.cast(kind);
            return Ok(Field { name, ..self.checked(ast, kind, start)? });
        }
        if self.cursor.eat("-") {
            let operand = self.nested(|script| script.operand(rows, Self::unary))?;
            let kind = if operand.kind.is_number() { operand.kind } else { Kind::Double };
            return self.checked(fill("-$0", &[&operand.ast]), kind, start);
        }
        let mut value = self.primary(rows)?;
        loop {
            if self.cursor.eat("#") {
                let map = self.as_scalar(value, start)?;
                let key = text(&self.string()?);
                value = self.checked(fill("$0[$1]", &[&map.ast, &key]), Kind::Untyped, start)?;
            } else if self.cursor.eat(".") {
                value = self.member(rows, value).map_err(|error| self.placed(error, start))?;
            } else {
                return Ok(value);
            }
        }
    }

    fn member(&mut self, rows: &mut Relation, of: Field) -> Result<Field> {
        let names = if self.cursor.is("(") {
            self.bracketed(|script| script.list(Self::field_name))?
        } else {
            vec![self.field_name()?]
        };
        let pick = |fields: &[Field]| names.iter().map(|name| find(fields, name)).collect::<Result<Vec<_>>>();
        match of.value {
            Value::Bag(bag) => {
                let fields = pick(&bag.fields)?;
                let bag = if fields.len() < bag.fields.len() { self.without_repeats(rows, bag) } else { bag };
                Ok(Field { value: Value::Bag(Bag { fields, ..bag }), ..of })
            }
            Value::Tuple(fields) if names.len() > 1 => Ok(Field { value: Value::Tuple(pick(&fields)?), ..of }),
            Value::Tuple(fields) => find(&fields, &names[0]),
            Value::Scalar(scalar) => {
                let index = names[0].strip_prefix('$').and_then(|digits| digits.parse::<u16>().ok());
                index.and_then(|index| scalar.piece(index.into())).ok_or_else(|| Error::usage("this has no such field"))
            }
        }
    }

    /// A name, perhaps with `::` in it, or a position such as `$0`.
    pub fn field_name(&mut self) -> Result<String> {
        let mut name = self.cursor.name()?;
        while self.cursor.eat("::") {
            name = format!("{name}::{}", self.cursor.name()?);
        }
        Ok(name)
    }

    fn primary(&mut self, rows: &mut Relation) -> Result<Field> {
        let start = self.cursor.span().start;
        if let Some(value) = self.parameter() {
            return Ok(unnamed(parameter(&value)));
        }
        match self.cursor.kind() {
            TokenKind::Number => Ok(unnamed(self.number())),
            TokenKind::Text => Ok(Field::scalar("", text(&self.string()?), Kind::Text)),
            TokenKind::Word if self.cursor.eat("NULL") => Ok(Field::scalar("", fill("NULL", &[]), Kind::Untyped)),
            TokenKind::Word if self.cursor.is_any(&["true", "false"]) => {
                Ok(Field::scalar("", fill(self.cursor.advance(), &[]), Kind::Bool))
            }
            TokenKind::Word if self.cursor.eat("CASE") => self.case(rows, start),
            TokenKind::Word if self.cursor.written(1) == "(" => self.call(rows),
            TokenKind::Word => self.field(rows).map_err(|error| self.placed(error, start)),
            _ if self.cursor.eat("*") => Ok(Field { name: String::new(), value: Value::Tuple(rows.fields.clone()) }),
            _ if self.cursor.is("(") => {
                let mut fields = self.bracketed(|script| script.list(|script| script.expression(rows)))?;
                if fields.len() == 1 { Ok(fields.remove(0)) } else { self.tuple(fields) }
            }
            _ if self.cursor.is_any(&["{", "["]) => Err(self.cursor.error("bag and map constants are not supported")),
            _ => Err(self.cursor.expected("a value")),
        }
    }

    pub fn tuple(&self, mut fields: Vec<Field>) -> Result<Field> {
        /// Tuples may be made of each other, and so double in size at each step.
        const WIDEST: usize = 1000;
        if fields.iter().any(|field| matches!(field.value, Value::Bag(_))) || leaves(&mut fields).len() > WIDEST {
            return Err(self.cursor.error(format!("a tuple can hold {WIDEST} values at most, and no bag")));
        }
        Ok(Field { name: String::new(), value: Value::Tuple(fields) })
    }

    fn number(&mut self) -> Scalar {
        let end = self.cursor.span().end;
        let digits = self.cursor.advance();
        let has_suffix = self.cursor.span().start == end && self.cursor.is_any(&["L", "F"]);
        let is_float =
            has_suffix && self.cursor.advance().eq_ignore_ascii_case("F") || digits.contains(['.', 'e', 'E']);
        Scalar { ast: fill(digits, &[]), kind: if is_float { Kind::Double } else { Kind::Int } }
    }

    fn field(&mut self, rows: &mut Relation) -> Result<Field> {
        let name = self.field_name()?;
        if let Some(local) = self.locals.iter().rfind(|local| local.name == name) {
            return Ok(local.clone());
        }
        match find(&rows.fields, &name) {
            Err(_) if self.cursor.is(".") && self.relations.contains_key(&name) => self.only_row(rows, &name),
            Err(_) if self.cursor.is(".") && ["org", "com"].contains(&name.as_str()) => {
                Err(Error::usage("functions written in Java are not supported"))
            }
            found => found,
        }
    }

    fn case(&mut self, rows: &mut Relation, start: usize) -> Result<Field> {
        let subject = !self.cursor.is("WHEN");
        let mut parts = if subject { vec![self.scalar(rows)?.ast] } else { Vec::new() };
        let mut kind = Kind::Untyped;
        let mut result = |script: &mut Self, rows: &mut Relation| {
            script.scalar(rows).map(|value| {
                kind = kind.widest(&value.kind);
                value.ast
            })
        };
        while parts.len() < 2 || self.cursor.is("WHEN") {
            self.cursor.expect("WHEN")?;
            parts.push(self.scalar(rows)?.ast);
            self.cursor.expect("THEN")?;
            parts.push(result(self, rows)?);
        }
        parts.push(if self.cursor.eat("ELSE") { result(self, rows)? } else { fill("NULL", &[]) });
        self.cursor.expect("END")?;
        self.checked(Ast::new(Form::Case { subject }, parts, 0..0), kind, start)
    }
}

/// A bare parameter is a number if it is plainly one, and otherwise text.
fn parameter(value: &str) -> Scalar {
    match (value.parse::<serde_json::Number>(), value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'))) {
        (Ok(number), _) => {
            Scalar { ast: fill(value, &[]), kind: if number.is_f64() { Kind::Double } else { Kind::Int } }
        }
        (_, Some(name)) if name.chars().all(|letter| letter.is_alphanumeric() || letter == '_') => {
            Scalar { ast: Ast::new(Form::Parameter(name.into()), Vec::new(), 0..0), kind: Kind::Number }
        }
        _ => Scalar { ast: text(value), kind: Kind::Text },
    }
}
