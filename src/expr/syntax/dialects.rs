//! What other dialects of SQL write differently: calls that are put in our form, and operators that are refused.

use super::intervals::is_unit;
use super::{Arithmetic, Ast, Cursor, Dialect, Form};
use crate::data::Result;

const REGEX: &str = "use regexp_matches(text, pattern), or regexp_full_match for the whole text";

/// What may follow a value elsewhere, and what to write instead.
const UNSUPPORTED: [(&str, &str); 16] = [
    ("AT TIME ZONE", "set the notebook's time zone, or pass --timezone"),
    ("SIMILAR TO", REGEX),
    ("NOT SIMILAR TO", REGEX),
    ("RLIKE", REGEX),
    ("NOT RLIKE", REGEX),
    ("NOT REGEXP", REGEX),
    ("~", REGEX),
    ("! ~", REGEX),
    ("LIKE ANY (", "join several LIKEs with OR"),
    ("ILIKE ANY (", "join several ILIKEs with OR"),
    ("COLLATE", "to ignore letter case, use lower(text)"),
    ("ISNULL", "write IS NULL"),
    ("NOTNULL", "write IS NOT NULL"),
    ("^", "use power(number, exponent)"),
    ("* *", "use power(number, exponent)"),
    ("& &", "join conditions with AND"),
];

impl Cursor<'_> {
    /// Fails if an operator of another dialect comes next.
    pub(super) fn refuse_foreign_operator(&self) -> Result<()> {
        let is_next = |phrase: &&(&str, &str)| self.dialect == Dialect::Sql && self.is(phrase.0);
        let Some((phrase, help)) = UNSUPPORTED.iter().find(is_next) else { return Ok(()) };
        let phrase = phrase.trim_end_matches(" (");
        let name = if phrase.contains(char::is_alphabetic) { phrase.into() } else { phrase.replace(' ', "") };
        Err(self.error(format!("`{name}` is not supported")).with_help(*help))
    }

    /// Calls with a unit that is not in quotes: last in BigQuery's, and first in those of Snowflake and Redshift.
    pub(super) fn in_own_dialect(&self, call: Ast) -> Result<Ast> {
        let Form::Call { name, .. } = &call.form else { return Ok(call) };
        let node = |form, children| Ast::new(form, children, call.span.clone());
        let function = |name: &str, args| Ast::call(name, args, call.span.clone());
        let text = |text: &str| node(Form::Text(text.into()), Vec::new());
        let number = |digits: &str| node(Form::Number(digits.into()), Vec::new());
        let moved = |date, days| function("date_add", vec![text("day"), number(days), function("date", vec![date])]);
        let own = match (name.as_str(), &call.children[..]) {
            ("date_add" | "timestamp_add" | "datetime_add", [time, length]) if is_length(length) => {
                return self.sum(vec![time.clone(), length.clone()], vec![Arithmetic::Add], call.span.start);
            }
            ("date_sub" | "timestamp_sub" | "datetime_sub", [time, length]) if is_length(length) => {
                return self.sum(vec![time.clone(), length.clone()], vec![Arithmetic::Subtract], call.span.start);
            }
            ("dateadd" | "datediff", [unit, first, second]) => {
                let unit = bare_unit(unit).map_or_else(|| unit.clone(), |unit| text(&unit));
                function(&name.replace("date", "date_"), vec![unit, first.clone(), second.clone()])
            }
            (_, [first, ..]) if is_quoted_unit(first) => return Ok(call),
            // BigQuery's weeks start on Sunday.
            ("date_trunc" | "timestamp_trunc" | "datetime_trunc", [time, unit]) => match bare_unit(unit).as_deref() {
                Some("week") => moved(function("week", vec![moved(time.clone(), "1")]), "-1"),
                Some(unit) => function("date_trunc", vec![text(unit.trim_start_matches("iso")), time.clone()]),
                None => return Ok(call),
            },
            ("date_diff", [to, from, unit]) if let Some(unit) = bare_unit(unit) => {
                let [from, to] =
                    [from, to].map(|end| if unit == "week" { moved(end.clone(), "1") } else { end.clone() });
                function("date_diff", vec![text(unit.trim_start_matches("iso")), from, to])
            }
            ("timestamp_diff", [to, from, unit]) if let Some(length) = bare_unit(unit).and_then(microseconds) => {
                let elapsed = function("date_diff", vec![text("microsecond"), from.clone(), to.clone()]);
                node(Form::Chain(vec![Arithmetic::Quotient]), vec![elapsed, number(length)])
            }
            _ => return Ok(call),
        };
        own.within_limits().map_err(|error| error.at(self.text, call.span.clone()))
    }

    /// What is in the brackets of BigQuery's `list[OFFSET(n)]` or `list[ORDINAL(n)]`, as a position from 1.
    pub(super) fn named_position(&mut self) -> Result<Option<Ast>> {
        if !self.is_any(&["OFFSET (", "SAFE_OFFSET (", "ORDINAL (", "SAFE_ORDINAL ("]) {
            return Ok(None);
        }
        let start = self.span().start;
        let skipped = if self.advance().to_lowercase().ends_with("offset") { "1" } else { "0" };
        let terms = vec![self.bracketed(Self::expression)?, Ast::new(Form::Number(skipped.into()), Vec::new(), 0..0)];
        self.node(Form::Chain(vec![Arithmetic::Add]), terms, start).map(Some)
    }
}

fn is_length(ast: &Ast) -> bool {
    let is_interval = |ast: &Ast| matches!(ast.form, Form::Interval(_));
    is_interval(ast) || matches!(ast.form, Form::Chain(_)) && ast.children.iter().any(is_interval)
}

/// After one, a later argument such as `day` is a field.
fn is_quoted_unit(ast: &Ast) -> bool {
    match &ast.form {
        Form::Text(text) => !text.starts_with(|first: char| first.is_ascii_digit()),
        form => matches!(form, Form::Parameter(_)),
    }
}

/// In lower case.
fn bare_unit(ast: &Ast) -> Option<String> {
    match (&ast.form, &ast.children[..]) {
        (Form::Path(steps), _) => {
            Some(steps.join(".").to_lowercase()).filter(|unit| is_unit(unit) || unit == "isoweek")
        }
        (Form::Call { name, .. }, [day]) if name == "week" && day.to_string().eq_ignore_ascii_case("monday") => {
            Some("isoweek".into())
        }
        _ => None,
    }
}

fn microseconds(unit: String) -> Option<&'static str> {
    Some(match unit.as_str() {
        "microsecond" => "1",
        "millisecond" => "1000",
        "second" => "1000000",
        "minute" => "60000000",
        "hour" => "3600000000",
        "day" => "86400000000",
        _ => return None,
    })
}
