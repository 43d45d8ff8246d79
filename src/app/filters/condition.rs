//! A filter's condition: its opposite, and how it reads in words.

use crate::chart::captions::plain_words;
use crate::expr::syntax::{Ast, Comparison, Form, parse};

/// The condition that `negated` made this one of, if it did.
fn negation_of(condition: &str) -> Option<&str> {
    condition.strip_prefix("NOT coalesce(")?.strip_suffix(", false)").filter(|inner| parse(inner).is_ok())
}

pub fn is_negated(condition: &str) -> bool {
    negation_of(condition).is_some()
}

/// The condition that keeps all other rows, also those for which this one is null.
pub fn negated(condition: &str) -> String {
    let printed = || parse(condition).map_or_else(|_| condition.into(), |ast| ast.to_string());
    negation_of(condition).map_or_else(|| format!("NOT coalesce({}, false)", printed()), String::from)
}

/// What is tested, and against what: `browser(agent) = 'Firefox'` gives "browser is" and "Firefox".
pub fn in_words(condition: &str) -> [String; 2] {
    let plain = negation_of(condition).unwrap_or(condition);
    let is_negated = is_negated(condition);
    let verb = |holds: bool| if holds == is_negated { "is not" } else { "is" };
    let name = |subject: &Ast| plain_words(&subject.to_string());
    let tested = |ast: Ast| match (&ast.form, ast.children.as_slice()) {
        (Form::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual)), [subject, value]) => {
            let (Form::Text(value) | Form::Number(value)) = &value.form else { return None };
            let value = if value.is_empty() { "empty".into() } else { value.clone() };
            Some([format!("{} {}", name(subject), verb(*comparison == Comparison::Equal)), value])
        }
        (Form::IsNull, [subject]) => Some([format!("{} {}", name(subject), verb(true)), "missing".into()]),
        _ => None,
    };
    parse(plain).ok().and_then(tested).unwrap_or_else(|| [if is_negated { "not" } else { "" }.into(), plain.into()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_and_its_opposite_read_as_words() {
        for (condition, words, opposite) in [
            ("browser(agent) = 'Firefox'", "browser is|Firefox", "browser is not|Firefox"),
            ("status != 404", "status is not|404", "status is|404"),
            ("upper(level) IS NULL", "level is|missing", "level is not|missing"),
            ("a > 1 OR b", "|a > 1 OR b", "not|a > 1 OR b"),
        ] {
            assert_eq!(in_words(condition).join("|"), words);
            assert_eq!(in_words(&negated(condition)).join("|"), opposite);
            assert_eq!(negated(&negated(condition)), condition);
        }
    }

    #[test]
    fn only_a_whole_negation_is_taken_back() {
        let both = "NOT coalesce(a, false) AND NOT coalesce(b, false)";
        assert_eq!(negated(both), format!("NOT coalesce({both}, false)"));
        assert_eq!(negated("a = 1 -- why"), "NOT coalesce(a = 1, false)");
    }
}
