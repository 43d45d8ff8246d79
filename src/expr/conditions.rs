//! A simple condition as plain data, for a form to edit: tests of fields against literals, joined by `AND` or by `OR`.

use std::fmt;

use super::syntax::{Ast, Comparison, Form, parse};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conditions {
    /// Whether `OR` joins them, rather than `AND`.
    pub any: bool,
    pub tests: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    /// A field as an expression names it: see `quote_field`.
    pub field: String,
    pub test: Test,
    /// None for the tests of null, one or more for those of a list, and otherwise one.
    pub values: Vec<Literal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Compare(Comparison),
    In,
    NotIn,
    Contains,
    NotContains,
    StartsWith,
    IsNull,
    IsNotNull,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Literal {
    /// `${name}` in it is a parameter.
    pub text: String,
    /// False for a number, `true` and `false`.
    pub quoted: bool,
}

impl Literal {
    /// What a user typed: a number if it is plainly one, so that `007` stays text.
    pub fn typed(text: &str) -> Self {
        Self { text: text.into(), quoted: text.parse::<serde_json::Number>().is_err() }
    }

    fn from_ast(ast: &Ast) -> Option<Self> {
        match &ast.form {
            Form::Text(text) => Some(Self { text: text.clone(), quoted: true }),
            Form::Number(_) | Form::Bool(_) => Some(Self { text: ast.to_string(), quoted: false }),
            _ => None,
        }
    }
}

impl Conditions {
    /// `None` if the text is anything but a simple condition. Blank text has no tests.
    pub fn parse(text: &str) -> Option<Self> {
        if text.trim().is_empty() {
            return Some(Self::default());
        }
        let ast = parse(text).ok()?;
        let parts = if matches!(ast.form, Form::And | Form::Or) { &ast.children } else { std::slice::from_ref(&ast) };
        Some(Self { any: ast.form == Form::Or, tests: parts.iter().map(Condition::from_ast).collect::<Option<_>>()? })
    }
}

impl Condition {
    fn from_ast(ast: &Ast) -> Option<Self> {
        let negated = ast.form == Form::Not;
        let ast = if negated { &ast.children[0] } else { ast };
        let test = match (&ast.form, negated, ast.children.len()) {
            (Form::Compare(comparison), false, _) => Test::Compare(*comparison),
            (Form::In, false, _) => Test::In,
            (Form::In, true, _) => Test::NotIn,
            (Form::IsNull, false, _) => Test::IsNull,
            (Form::IsNull, true, _) => Test::IsNotNull,
            (Form::Call { name, .. }, false, 2) if name == "contains" => Test::Contains,
            (Form::Call { name, .. }, true, 2) if name == "contains" => Test::NotContains,
            (Form::Call { name, .. }, false, 2) if name == "starts_with" => Test::StartsWith,
            _ => return None,
        };
        let (field, values) = ast.children.split_first().filter(|(field, _)| matches!(field.form, Form::Path(_)))?;
        Some(Self {
            field: field.to_string(),
            test,
            values: values.iter().map(Literal::from_ast).collect::<Option<_>>()?,
        })
    }
}

impl fmt::Display for Conditions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tests: Vec<String> = self.tests.iter().map(Condition::to_string).collect();
        out.write_str(&tests.join(if self.any { " OR " } else { " AND " }))
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (field, values) = (&self.field, self.values.iter().map(Literal::to_string).collect::<Vec<_>>().join(", "));
        match self.test {
            Test::Compare(comparison) => write!(out, "{field} {} {values}", comparison.symbol()),
            Test::In => write!(out, "{field} IN ({values})"),
            Test::NotIn => write!(out, "{field} NOT IN ({values})"),
            Test::Contains => write!(out, "contains({field}, {values})"),
            Test::NotContains => write!(out, "NOT contains({field}, {values})"),
            Test::StartsWith => write!(out, "starts_with({field}, {values})"),
            Test::IsNull => write!(out, "{field} IS NULL"),
            Test::IsNotNull => write!(out, "{field} IS NOT NULL"),
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.quoted { write!(out, "'{}'", self.text.replace('\'', "''")) } else { out.write_str(&self.text) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_simple_condition_comes_back_as_it_was_written() {
        let all = "status >= 400 AND `user id` NOT IN ('007', 7) AND NOT contains(a.b, 'it''s') AND plan IS NOT NULL";
        for text in ["", all, "paid = true OR starts_with(path, '${root}')"] {
            assert_eq!(Conditions::parse(text).unwrap().to_string(), text);
        }
    }

    #[test]
    fn anything_else_is_left_to_the_text_editor() {
        for text in ["a = 1 AND b = 2 OR c = 3", "a = b", "lower(a) = 'x'", "NOT a = 1", "a ="] {
            assert_eq!(Conditions::parse(text), None, "{text}");
        }
    }

    #[test]
    fn only_plain_numbers_lose_their_quotes() {
        let written = ["-1.5", "007", "1 OR true"].map(|typed| Literal::typed(typed).to_string());
        assert_eq!(written, ["-1.5", "'007'", "'1 OR true'"]);
    }
}
