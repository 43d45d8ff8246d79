//! Names, measures and conditions in plain words, for readers who have never seen an expression.

use crate::expr::syntax::{Arithmetic, Ast, Comparison, Form, Term};

const ACRONYMS: [&str; 11] = ["api", "dau", "http", "id", "ip", "mau", "os", "sku", "uri", "url", "utm"];

/// What is said of a call, with `{}` for its first argument.
const CALLS: &[(&[&str], &str)] = &[
    (&["sum"], "total {}"),
    (&["avg", "mean"], "average {}"),
    (&["median"], "median {}"),
    (&["min"], "lowest {}"),
    (&["max"], "highest {}"),
    (&["first"], "first {}"),
    (&["last"], "last {}"),
    (&["count"], "rows with {}"),
    (&["url_host"], "{} host"),
    (&["url_path"], "{} path"),
    (&["referrer_source"], "source"),
    (&["browser"], "browser"),
    (&["os"], "system"),
    (&["country"], "country"),
    (&["route"], "route"),
    (&["template"], "{} template"),
    (&["is_bot"], "is a bot"),
    (&["is_asset"], "is a static asset"),
    (&["date"], "day"),
    (&["week"], "week"),
    (&["month"], "month"),
    (&["year"], "year"),
    (&["hour"], "hour"),
    (&["weekday"], "weekday"),
    (&["round", "lower", "upper", "trim", "coalesce", "clean_id"], "{}"),
];

/// A field's name or `EXPR [AS NAME]` as a phrase: `sum(TotalCharges)` is `total charges`. What has no plainer wording
/// is kept as it is.
pub fn plain_words(text: &str) -> String {
    if is_identifier(text) {
        return name_words(text);
    }
    let Ok(term) = Term::parse_column(text) else { return text.into() };
    match text.get(term.ast.span.end..) {
        Some(alias) if alias.to_lowercase().split_whitespace().any(|word| word == "as") => name_words(&term.name),
        // Such a text is more likely a value, such as `example.com`, than a path to a member.
        _ if matches!(term.ast.form, Form::Path(_)) && !text.contains(['`', '_']) => text.into(),
        _ => phrase(&term.ast).map_or_else(|| text.into(), |words| without_stutter(&words)),
    }
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

/// `total_TotalCharges` is `total charges`.
fn name_words(name: &str) -> String {
    if !is_identifier(name) {
        return name.into();
    }
    let mut words: Vec<String> = Vec::new();
    for part in name.split('_').filter(|part| !part.is_empty()) {
        words.push(String::new());
        for letter in part.chars() {
            // One small letter before a capital is no word, as in `iPhone`.
            let ends_word = |word: &String| word.len() > 1 && word.ends_with(char::is_lowercase);
            words.extend((letter.is_uppercase() && words.last().is_some_and(ends_word)).then(String::new));
            words.last_mut().into_iter().for_each(|word| word.push(letter));
        }
    }
    let spell = |word: String| match word.to_lowercase() {
        lower if ACRONYMS.contains(&lower.as_str()) => word.to_uppercase(),
        lower if lower == "referer" => "referrer".into(),
        lower if lower == "avg" => "average".into(),
        _ if word.chars().skip(1).any(char::is_uppercase) => word,
        lower => lower,
    };
    without_stutter(&Vec::from_iter(words.into_iter().map(spell)).join(" "))
}

fn without_stutter(phrase: &str) -> String {
    let mut words = Vec::from_iter(phrase.split(' '));
    words.dedup();
    words.join(" ")
}

fn phrase(ast: &Ast) -> Option<String> {
    let first = || phrase(ast.children.first()?);
    match (&ast.form, &ast.children[..]) {
        (Form::Path(steps), _) => Some(name_words(steps.last()?.trim_start_matches('$'))),
        (Form::Call { name, .. }, [all]) if name == "count" && all.form == Form::Star => Some("rows".into()),
        (Form::Call { name, distinct }, _) if *distinct && name == "count" || name == "approx_distinct" => {
            first().map(|counted| if counted == "user" { "users".into() } else { format!("distinct {counted} values") })
        }
        (Form::Call { name, .. }, [_, Ast { form: Form::Text(key), .. }]) if name == "url_param" => {
            Some(name_words(key))
        }
        (Form::Call { name, .. }, [_, Ast { form: Form::Number(share), .. }]) if name.ends_with("quantile") => {
            Some(format!("{}, percentile {}", first()?, super::spelling::number(share.parse::<f64>().ok()? * 100.0)))
        }
        (Form::Call { name, distinct: false }, _) => {
            let (_, pattern) = CALLS.iter().find(|(names, _)| names.contains(&name.as_str()))?;
            Some(if pattern.contains("{}") { pattern.replace("{}", &first()?) } else { pattern.to_string() })
        }
        (Form::Filter, [_, condition]) => Some(format!("{} where {}", first()?, clause(condition)?)),
        (Form::Chain(operators), [left, right]) if !left.children.is_empty() || !right.children.is_empty() => {
            let per = phrase(right).filter(|_| operators[..] == [Arithmetic::Divide])?;
            Some(format!("{} ÷ {per}", first()?))
        }
        _ => None,
    }
}

/// What a condition leaves out by name, such as `bots`, and what else it asks, such as `status is 404`.
pub fn condition_words(text: &str) -> (Vec<&'static str>, Vec<String>) {
    let Ok(term) = Term::parse(text) else { return (Vec::new(), vec![text.into()]) };
    let mut left_out = Vec::new();
    let mut clauses = Vec::new();
    for part in term.ast.conjuncts() {
        match (&part.form, &part.children[..]) {
            (Form::Not, [test]) if test.is_call("is_bot") => left_out.push("bots"),
            (Form::Not, [test]) if test.is_call("is_asset") => left_out.push("assets"),
            _ => clauses.push(clause(part).unwrap_or_else(|| part.to_string())),
        }
    }
    (left_out, clauses)
}

fn clause(ast: &Ast) -> Option<String> {
    let operand = |ast: &Ast| match &ast.form {
        Form::Number(written) | Form::Text(written) if !written.is_empty() => Some(written.clone()),
        _ => phrase(ast),
    };
    let said = |index: usize| operand(ast.children.get(index)?);
    Some(match &ast.form {
        Form::Compare(comparison) => {
            let verb = match comparison {
                Comparison::Equal => "is",
                Comparison::NotEqual => "is not",
                Comparison::Less => "is under",
                Comparison::LessOrEqual => "is at most",
                Comparison::Greater => "is over",
                Comparison::GreaterOrEqual => "is at least",
            };
            format!("{} {verb} {}", said(0)?, said(1)?)
        }
        Form::Between => format!("{} is {} to {}", said(0)?, said(1)?, said(2)?),
        Form::IsNull => format!("{} is missing", said(0)?),
        Form::In => {
            let values: Option<Vec<String>> = ast.children[1..].iter().map(operand).collect();
            format!("{} is {}", said(0)?, values?.join(" or "))
        }
        Form::Not if ast.children[0].form == Form::IsNull => {
            format!("{} is present", operand(&ast.children[0].children[0])?)
        }
        Form::Not if matches!(ast.children[0].form, Form::Compare(Comparison::Equal)) => {
            clause(&ast.children[0])?.replacen(" is ", " is not ", 1)
        }
        Form::Or => {
            let choices: Vec<String> = ast.children.iter().map(clause).collect::<Option<_>>()?;
            let (subject, _) = choices[0].split_once(" is ")?;
            let is_plain = !choices[0].contains(" is not ");
            let repeated = format!(" or {subject} is ");
            if is_plain { choices.join(" or ").replace(&repeated, " or ") } else { choices.join(" or ") }
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_measures_become_phrases() {
        for (text, words) in [
            ("sum(TotalCharges) AS total_TotalCharges", "total charges"),
            ("sum(TotalCharges)", "total charges"),
            ("avg(amount) as basket_size", "basket size"),
            ("count(DISTINCT user)", "users"),
            ("count(*)", "rows"),
            ("url_host(referer)", "referrer host"),
            ("url_param(url, 'utm_medium')", "UTM medium"),
            ("quantile(ms, 0.95)", "ms, percentile 95"),
            ("sum(amount) / count(DISTINCT user)", "total amount ÷ users"),
            ("userId", "user ID"),
        ] {
            assert_eq!(plain_words(text), words);
        }
        for kept in ["iPhone", "DE", "Order Date", "2026-01-05", "example.com", "/blog/a_b", "a/b", "sum(a * b)", ""] {
            assert_eq!(plain_words(kept), kept);
        }
    }

    #[test]
    fn conditions_become_clauses() {
        let (left_out, clauses) = condition_words(
            "method = 'GET' AND (status BETWEEN 200 AND 299 OR status = 304) AND NOT is_bot(agent) AND a LIKE 'b%'",
        );
        assert_eq!(left_out, ["bots"]);
        assert_eq!(clauses, ["method is GET", "status is 200 to 299 or 304", "a LIKE 'b%'"]);
        assert_eq!(condition_words("NOT plan = 'pro' OR plan IS NULL").1, ["plan is not pro or plan is missing"]);
    }
}
