//! A condition as a list of clauses. Every expression has this form: what is no simple test is a clause that "is true".

use crate::data::Result;
use crate::expr::syntax::{Ast, Comparison, Form, parse};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operands {
    None,
    One,
    Several,
}

#[derive(Debug, PartialEq)]
pub struct Test {
    pub label: &'static str,
    pub operands: Operands,
    shape: Shape,
    negated: bool,
}

#[derive(Debug, PartialEq)]
enum Shape {
    Compare(Comparison),
    In,
    Call(&'static str),
    IsNull,
    Itself,
}

const fn test(label: &'static str, shape: Shape, negated: bool) -> Test {
    let operands = match shape {
        Shape::Compare(_) | Shape::Call(_) => Operands::One,
        Shape::In => Operands::Several,
        Shape::IsNull | Shape::Itself => Operands::None,
    };
    Test { label, operands, shape, negated }
}

/// The last two fit any expression, so they are tried last.
pub static TESTS: [Test; 16] = [
    test("is", Shape::Compare(Comparison::Equal), false),
    test("is not", Shape::Compare(Comparison::NotEqual), false),
    test("is any of", Shape::In, false),
    test("is none of", Shape::In, true),
    test("contains", Shape::Call("contains"), false),
    test("lacks", Shape::Call("contains"), true),
    test("starts with", Shape::Call("starts_with"), false),
    test("matches regex", Shape::Call("regex_match"), false),
    test("is at least", Shape::Compare(Comparison::GreaterOrEqual), false),
    test("is at most", Shape::Compare(Comparison::LessOrEqual), false),
    test("is above", Shape::Compare(Comparison::Greater), false),
    test("is below", Shape::Compare(Comparison::Less), false),
    test("is set", Shape::IsNull, true),
    test("is not set", Shape::IsNull, false),
    test("is false", Shape::Itself, true),
    test("is true", Shape::Itself, false),
];

impl Test {
    pub fn labelled(label: &str) -> Option<&'static Self> {
        TESTS.iter().find(|test| test.label == label)
    }

    /// Whether its operand is a piece of text, even where the subject is a number.
    pub fn searches_text(&self) -> bool {
        matches!(self.shape, Shape::Call(_))
    }

    pub fn orders(&self) -> bool {
        matches!(self.shape, Shape::Compare(comparison) if ![Comparison::Equal, Comparison::NotEqual].contains(&comparison))
    }

    fn form(&self) -> Option<Form> {
        Some(match self.shape {
            Shape::Compare(comparison) => Form::Compare(comparison),
            Shape::In => Form::In,
            Shape::Call(name) => Form::Call { name: name.into(), distinct: false },
            Shape::IsNull => Form::IsNull,
            Shape::Itself => return None,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub subject: Ast,
    pub test: &'static Test,
    pub operands: Vec<Ast>,
}

impl Clause {
    fn read(ast: &Ast) -> Self {
        let read_as =
            |test: &'static Test| {
                let tested = if test.negated { ast.children.first().filter(|_| ast.form == Form::Not)? } else { ast };
                let Some(form) = test.form() else {
                    return Some(Self { subject: tested.clone(), test, operands: Vec::new() });
                };
                let (subject, operands) = tested.children.split_first().filter(|_| tested.form == form)?;
                let is_literal =
                    |operand: &Ast| matches!(operand.form, Form::Text(_) | Form::Number(_) | Form::Parameter(_));
                (operands.iter().all(is_literal) && (test.operands != Operands::One || operands.len() == 1))
                    .then(|| Self { subject: subject.clone(), test, operands: operands.into() })
            };
        TESTS.iter().find_map(read_as).expect("the last test fits anything")
    }

    fn to_ast(&self) -> Ast {
        let children = [&self.subject].into_iter().chain(&self.operands).cloned().collect();
        let tested = self.test.form().map_or_else(|| self.subject.clone(), |form| Ast::new(form, children, 0..0));
        if self.test.negated { Ast::new(Form::Not, vec![tested], 0..0) } else { tested }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Condition {
    /// Whether one clause is enough.
    pub any: bool,
    pub clauses: Vec<Clause>,
}

impl Condition {
    pub fn read(text: &str) -> Result<Self> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let ast = parse(text)?;
        let any = ast.form == Form::Or;
        let parts = if any { ast.children.iter().collect() } else { ast.conjuncts() };
        Ok(Self { any, clauses: parts.into_iter().map(Clause::read).collect() })
    }

    pub fn to_text(&self) -> String {
        let clauses: Vec<Ast> = self.clauses.iter().map(Clause::to_ast).collect();
        match clauses.as_slice() {
            [] => String::new(),
            [only] => only.to_string(),
            _ => Ast::new(if self.any { Form::Or } else { Form::And }, clauses, 0..0).to_string(),
        }
    }

    /// Makes it also need `other`, whatever joins its own clauses.
    pub fn require(&mut self, other: Self) -> Result<()> {
        let parts = [self.to_text(), other.to_text()].into_iter().filter(|text| !text.is_empty());
        *self = Self::read(&parts.map(|text| format!("({text})")).collect::<Vec<_>>().join(" AND "))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_keeps_its_meaning_through_its_clauses() {
        for (text, labels) in [
            ("status = 200 AND path != '/it''s'", &["is", "is not"][..]),
            ("a NOT IN (1, 2) OR NOT contains(b, 'x') OR c IS NOT NULL", &["is none of", "lacks", "is set"]),
            ("(a = 1 OR b = 2) AND NOT is_bot(agent)", &["is true", "is false"]),
            ("a + 1 >= ${least} AND a < b AND contains(a)", &["is at least", "is true", "is true"]),
            ("NOT (a = 1 AND `b c` IS NULL)", &["is false"]),
        ] {
            let condition = Condition::read(text).unwrap();
            assert_eq!(Vec::from_iter(condition.clauses.iter().map(|clause| clause.test.label)), labels);
            assert_eq!(condition.to_text(), text);
        }
    }

    #[test]
    fn a_requirement_applies_to_every_alternative() {
        let mut condition = Condition::read("a = 1 OR b = 2").unwrap();
        condition.require(Condition::read("NOT c AND NOT d").unwrap()).unwrap();
        assert_eq!(condition.to_text(), "(a = 1 OR b = 2) AND NOT c AND NOT d");
    }
}
