//! `SEGMENT`, `RETENTION` and `FUNNEL`. A query is one cell: each clause is a setting, so either becomes the other.

use toml::Value;

use crate::data::{Interval, Result};
use crate::expr::syntax::{Cursor, Dialect, TokenKind};
use crate::graph::Cell;
use crate::ops::analytics::{ANY_EVENT, FunnelStep};

/// What follows a clause's keyword.
#[derive(Clone, Copy)]
enum Argument {
    None,
    Event,
    Expression,
    Interval,
    Count,
    /// `FROM t TO t`, which are the settings `since` and `until`.
    TimeRange,
}

/// A keyword, and the setting that it stands for.
type Clause = (&'static str, &'static str, Argument);

const WHERE: Clause = ("WHERE", "where", Argument::Expression);
const BY: Clause = ("BY", "by", Argument::Expression);
const TIME: Clause = ("TIME", "since", Argument::TimeRange);
const STEP: Clause = ("STEP", "step", Argument::Interval);
const TIME_ENDS: [(&str, &str); 2] = [("FROM", "since"), ("TO", "until")];

struct Statement {
    op: &'static str,
    /// The setting for the event or the steps that come first.
    subject: &'static str,
    clauses: &'static [Clause],
}

const STATEMENTS: [Statement; 3] = [
    Statement {
        op: "segment",
        subject: "event",
        clauses: &[
            WHERE,
            ("UNIQUE", "unique", Argument::None),
            ("MEASURE", "measure", Argument::Expression),
            BY,
            TIME,
            STEP,
            ("SPAN", "span", Argument::Interval),
        ],
    },
    Statement {
        op: "retention",
        subject: "start",
        clauses: &[
            ("RETURN", "return", Argument::Event),
            WHERE,
            BY,
            TIME,
            STEP,
            ("PERIODS", "periods", Argument::Count),
        ],
    },
    Statement { op: "funnel", subject: "steps", clauses: &[WHERE, ("WITHIN", "within", Argument::Interval), BY, TIME] },
];

/// The cell that a query is, with no input yet. `None` if the text is in another language.
pub fn cell_of_query(text: &str) -> Result<Option<Cell>> {
    let mut cursor = Cursor::new(text, Dialect::Expression)?;
    let Some(statement) = STATEMENTS.iter().find(|statement| cursor.eat(statement.op)) else { return Ok(None) };
    let subject: Value = match statement.subject {
        "steps" => cursor.list(|cursor| Ok(FunnelStep::parse(cursor)?.to_setting()))?.into(),
        _ => FunnelStep::parse_event(&mut cursor)?.into(),
    };
    let (mut cell, mut seen) = (Cell::new(statement.op, statement.op).with(statement.subject, subject), Vec::new());
    while cursor.kind() != TokenKind::End && !cursor.eat(";") {
        let Some(&(keyword, key, argument)) = statement.clauses.iter().find(|(keyword, ..)| cursor.is(keyword)) else {
            if cursor.is(",") && seen.last() == Some(&"BY") {
                return Err(cursor.error("BY takes one value").with_help("join them, as in BY country || ' ' || plan"));
            }
            let error = cursor.error(format!("`{}` is not a clause of {}", cursor.peek(), statement.op.to_uppercase()));
            return Err(error.suggesting(cursor.peek(), statement.clauses.iter().map(|(keyword, ..)| *keyword)));
        };
        if seen.contains(&keyword) {
            return Err(cursor.error(format!("{keyword} is given twice")));
        }
        seen.push(keyword);
        if seen.contains(&"UNIQUE") && seen.contains(&"MEASURE") {
            return Err(cursor.error("a segment has UNIQUE or MEASURE, not both"));
        }
        cursor.advance();
        cell = read_argument(&mut cursor, cell, key, argument)?;
    }
    cursor.finish().map(|()| Some(cell))
}

/// The cell itself, or the one that it is if it is such a query, with its operator's name in lower case.
pub fn plain_cell(cell: &Cell) -> Option<Cell> {
    match cell.op.to_lowercase().as_str() {
        "query" => cell_of_query(cell.settings.get("text")?.as_str()?).ok()?,
        op => Some(Cell { op: op.into(), ..cell.clone() }),
    }
}

fn read_argument(cursor: &mut Cursor, mut cell: Cell, key: &str, argument: Argument) -> Result<Cell> {
    let (text, start) = (cursor.text, cursor.span().start);
    let value: Value = match argument {
        Argument::None => true.into(),
        Argument::Event => FunnelStep::parse_event(cursor)?.into(),
        Argument::Expression => cursor.expression().map(|_| &text[cursor.span_from(start)])?.into(),
        Argument::Interval => {
            let interval = words(cursor, "a length of time, such as `1 week`")?;
            if !interval.contains("${") {
                interval.parse::<Interval>().map_err(|error| error.at(text, cursor.span_from(start)))?;
            }
            interval.into()
        }
        Argument::Count if cursor.kind() == TokenKind::Parameter => cursor.advance().into(),
        Argument::Count => cursor.whole_number()?.into(),
        Argument::TimeRange => {
            if !cursor.is_any(&TIME_ENDS.map(|(keyword, _)| keyword)) {
                return Err(cursor.expected("`FROM`").with_help("write TIME FROM 2026-01-01 TO yesterday"));
            }
            for (keyword, key) in TIME_ENDS {
                if cursor.eat(keyword) {
                    cell = cell.with(key, words(cursor, "a date, `today`, `yesterday` or `30 days ago`")?);
                }
            }
            return Ok(cell);
        }
    };
    Ok(cell.with(key, value))
}

/// A day or a length of time: a string, or all up to the next keyword.
fn words(cursor: &mut Cursor, what: &str) -> Result<String> {
    if cursor.kind() == TokenKind::Text {
        return cursor.string();
    }
    let keywords = || STATEMENTS.iter().flat_map(|statement| statement.clauses).map(|(keyword, ..)| *keyword);
    let start = cursor.span().start;
    while cursor.kind() != TokenKind::End && !keywords().chain(["TO", ";"]).any(|keyword| cursor.is(keyword)) {
        cursor.advance();
    }
    let span = cursor.span_from(start);
    if span.is_empty() { Err(cursor.expected(what)) } else { Ok(cursor.text[span].into()) }
}

/// The query that a cell is. `None` for another operator, or if the cell has a setting that no clause stands for.
pub fn query_of_cell(cell: &Cell) -> Option<String> {
    let statement = STATEMENTS.iter().find(|statement| statement.op.eq_ignore_ascii_case(&cell.op))?;
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let mut settings = cell.settings.clone();
    settings.retain(|_, value| value.as_bool() != Some(false) && !text(value).trim().is_empty());
    let event = |event| FunnelStep { event, condition: None }.to_string();

    let subject = match (statement.subject, settings.remove(statement.subject)) {
        ("steps", steps) => {
            let steps = steps.map(|steps| steps.as_array().cloned().unwrap_or_else(|| vec![steps]))?;
            Vec::from_iter(steps.iter().map(|step| FunnelStep::from_setting(&text(step)).to_string())).join(", ")
        }
        (_, name) => event(name.as_ref().map_or(ANY_EVENT.into(), text)),
    };
    let mut parts = vec![statement.op.to_uppercase(), subject];
    for &(keyword, key, argument) in statement.clauses {
        let mut take = |key| settings.remove(key).as_ref().map(text);
        let argument = match argument {
            Argument::None => match take(key) {
                Some(flag) if flag != "true" => return None,
                flag => flag.map(|_| Vec::new()),
            },
            Argument::Event => take(key).map(|name| vec![event(name)]),
            Argument::TimeRange => {
                let ends = TIME_ENDS.into_iter().filter_map(|(keyword, key)| Some(format!("{keyword} {}", take(key)?)));
                Some(Vec::from_iter(ends)).filter(|ends| !ends.is_empty())
            }
            // A comment at its end would swallow the next clause.
            _ => take(key).map(|text| vec![if text.contains("--") { text + "\n" } else { text }]),
        };
        parts.extend(argument.into_iter().flat_map(|argument| [keyword.into()].into_iter().chain(argument)));
    }
    settings.is_empty().then(|| parts.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cell(text: &str) -> Cell {
        cell_of_query(text).unwrap().unwrap()
    }

    #[test]
    fn a_query_and_its_cell_turn_into_each_other() {
        for text in [
            "SEGMENT *",
            r#"SEGMENT "say ""hi""" WHERE time > '2026-01-01' UNIQUE BY x.y TIME FROM 2 months ago TO today STEP 1 month SPAN 7 days"#,
            r#"SEGMENT "${event}" MEASURE sum(amount) FILTER (WHERE amount > 0) TIME TO 2026-01-05 STEP ${n} days"#,
            r#"RETENTION "signup" RETURN * BY plan IS NULL TIME FROM 2026-01-05 PERIODS 4"#,
            r#"FUNNEL "a", *, ("pay" WHERE (amount > 20)) WHERE step = 1 WITHIN 3 days BY within"#,
        ] {
            assert_eq!(query_of_cell(&cell(text)).as_deref(), Some(text));
        }
        assert_eq!(cell("segment “edit” step 2 weeks unique;"), cell("SEGMENT 'edit' UNIQUE STEP 2 weeks"));
        assert_eq!(query_of_cell(&cell("RETENTION *").with("mode", "on-or-after")), None);
        assert_eq!(query_of_cell(&cell("SEGMENT *").with("unique", "${flag}")), None);
        assert_eq!(cell_of_query("SELECT 1"), Ok(None));
    }

    #[test]
    fn an_error_points_at_its_place_and_says_what_to_do() {
        for (text, place, advice) in [
            ("SEGMENT signup", "signup", "in quotes"),
            ("SEGMENT * UNQIUE", "UNQIUE", "did you mean `UNIQUE`"),
            ("SEGMENT * STEP 1 wek UNIQUE", "1 wek", "did you mean `week`"),
            ("SEGMENT * UNIQUE MEASURE sum(x)", "MEASURE", "not both"),
            ("SEGMENT * BY a, b", ",", "BY country ||"),
            ("RETENTION * BY a BY b", "BY", "twice"),
            ("FUNNEL 'a' TIME 2026-01-05", "2026", "TIME FROM"),
        ] {
            let error = cell_of_query(text).unwrap_err();
            assert_eq!(&text[error.snippet.clone().unwrap().span], place);
            assert!(error.to_string().contains(advice), "{error}");
        }
    }
}
