//! Queries such as `SEGMENT`, whose syntax an operator defines. A query is one cell and each clause is a setting, so
//! either becomes the other.

use toml::Value;

use crate::data::{Interval, Result};
use crate::expr::syntax::{Cursor, Dialect, TokenKind};
use crate::graph::Cell;
use crate::ops::analytics::{ANY_EVENT, FunnelStep};
use crate::ops::{Kind, OPERATORS, Operator, QUERY, QuerySyntax, Setting};

const TIME_ENDS: [(&str, &str); 2] = [("FROM", "since"), ("TO", "until")];

/// A keyword, and the setting that it stands for.
struct Clause {
    keyword: String,
    setting: &'static Setting,
}

/// The query of one operator.
struct Statement {
    operator: &'static Operator,
    syntax: QuerySyntax,
}

impl Statement {
    fn all() -> impl Iterator<Item = Self> {
        OPERATORS.iter().filter_map(|operator| Some(Self { operator, syntax: operator.query? }))
    }

    fn name(&self) -> String {
        self.operator.name.to_uppercase()
    }

    fn has_steps(&self) -> bool {
        self.operator.setting(self.syntax.subject).is_some_and(|subject| subject.kind == Kind::List(&Kind::FunnelStep))
    }

    fn clauses(&self) -> Vec<Clause> {
        let clause = |key: &&str| Clause {
            keyword: if *key == "since" { "TIME".into() } else { key.to_uppercase() },
            setting: self.operator.setting(key).expect("a clause stands for one of its operator's settings"),
        };
        self.syntax.clauses.iter().map(clause).collect()
    }
}

pub fn statement_names() -> impl Iterator<Item = String> {
    Statement::all().map(|statement| statement.name())
}

pub fn clause_keywords() -> impl Iterator<Item = String> {
    Statement::all().flat_map(|statement| statement.clauses()).map(|clause| clause.keyword)
}

/// The cell that a query is, with no input yet. `None` if the text is in another language.
pub fn cell_of_query(text: &str) -> Result<Option<Cell>> {
    let mut cursor = Cursor::new(text, Dialect::Expression)?;
    let Some(statement) = Statement::all().find(|statement| cursor.eat(statement.operator.name)) else {
        return Ok(None);
    };
    let subject: Value = match statement.has_steps() {
        true => cursor.list(|cursor| Ok(FunnelStep::parse(cursor)?.to_setting()))?.into(),
        false => FunnelStep::parse_event(&mut cursor)?.into(),
    };
    let op = statement.operator.name;
    let clauses = statement.clauses();
    let mut cell = Cell::new(op, op).with(statement.syntax.subject, subject);
    let mut seen = Vec::new();
    while cursor.kind() != TokenKind::End && !cursor.eat(";") {
        let Some(Clause { keyword, setting }) = clauses.iter().find(|clause| cursor.is(&clause.keyword)) else {
            if cursor.is(",") && seen.last() == Some(&"by") {
                return Err(cursor.error("BY takes one value").with_help("join them, as in BY country || ' ' || plan"));
            }
            let error = cursor.error(format!("`{}` is not a clause of {}", cursor.peek(), statement.name()));
            return Err(error.suggesting(cursor.peek(), clauses.iter().map(|clause| clause.keyword.as_str())));
        };
        if seen.contains(&setting.key) {
            return Err(cursor.error(format!("{keyword} is given twice")));
        }
        seen.push(setting.key);
        if let Some(both) = statement.syntax.exclusive.filter(|both| both.iter().all(|key| seen.contains(key))) {
            let [one, other] = both.map(str::to_uppercase);
            return Err(cursor.error(format!("a {op} has {one} or {other}, not both")));
        }
        cursor.advance();
        cell = read_argument(&mut cursor, cell, setting)?;
    }
    cursor.finish().map(|()| Some(cell))
}

/// The cell itself, or the one that it is if it is such a query.
pub fn plain_cell(cell: &Cell) -> Option<Cell> {
    if cell.is(&QUERY) { cell_of_query(cell.settings.get("text")?.as_str()?).ok()? } else { Some(cell.clone()) }
}

fn read_argument(cursor: &mut Cursor, mut cell: Cell, setting: &Setting) -> Result<Cell> {
    let text = cursor.text;
    let start = cursor.span().start;
    let value: Value = match setting.kind {
        Kind::Flag => true.into(),
        Kind::Event => FunnelStep::parse_event(cursor)?.into(),
        Kind::Interval => {
            let interval = words(cursor, "a length of time, such as `1 week`")?;
            if !interval.contains("${") {
                interval.parse::<Interval>().map_err(|error| error.at(text, cursor.span_from(start)))?;
            }
            interval.into()
        }
        Kind::Count if cursor.kind() == TokenKind::Parameter => cursor.advance().into(),
        Kind::Count => cursor.whole_number()?.into(),
        Kind::Day => {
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
        _ => cursor.expression().map(|_| &text[cursor.span_from(start)])?.into(),
    };
    Ok(cell.with(setting.key, value))
}

/// A day or a length of time: a string, or all up to the next keyword.
fn words(cursor: &mut Cursor, what: &str) -> Result<String> {
    if cursor.kind() == TokenKind::Text {
        return cursor.string();
    }
    let ends = Vec::from_iter(clause_keywords().chain(["TO", ";"].map(String::from)));
    let start = cursor.span().start;
    while cursor.kind() != TokenKind::End && !ends.iter().any(|keyword| cursor.is(keyword)) {
        cursor.advance();
    }
    let span = cursor.span_from(start);
    if span.is_empty() { Err(cursor.expected(what)) } else { Ok(cursor.text[span].into()) }
}

/// The query that a cell is. `None` for another operator, or if the cell has a setting that no clause stands for.
pub fn query_of_cell(cell: &Cell) -> Option<String> {
    let statement = Statement::all().find(|statement| cell.is(statement.operator))?;
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let mut settings = crate::ops::Presentation::other_settings(&cell.settings);
    settings.retain(|_, value| value.as_bool() != Some(false) && !text(value).trim().is_empty());
    let event = |event| FunnelStep { event, condition: None }.to_string();

    let subject = match (statement.has_steps(), settings.remove(statement.syntax.subject)) {
        (true, steps) => {
            let steps = steps.map(|steps| steps.as_array().cloned().unwrap_or_else(|| vec![steps]))?;
            Vec::from_iter(steps.iter().map(|step| FunnelStep::from_setting(&text(step)).to_string())).join(", ")
        }
        (false, name) => event(name.as_ref().map_or(ANY_EVENT.into(), text)),
    };
    let mut parts = vec![statement.name(), subject];
    for Clause { keyword, setting } in statement.clauses() {
        let key = setting.key;
        let mut take = |key| settings.remove(key).as_ref().map(text);
        let argument = match setting.kind {
            Kind::Flag => match take(key) {
                Some(flag) if flag != "true" => return None,
                flag => flag.map(|_| Vec::new()),
            },
            Kind::Event => take(key).map(|name| vec![event(name)]),
            Kind::Day => {
                let ends = TIME_ENDS.into_iter().filter_map(|(keyword, key)| Some(format!("{keyword} {}", take(key)?)));
                Some(Vec::from_iter(ends)).filter(|ends| !ends.is_empty())
            }
            // A comment at its end would swallow the next clause.
            _ => take(key).map(|text| vec![if text.contains("--") { text + "\n" } else { text }]),
        };
        parts.extend(argument.into_iter().flat_map(|argument| [keyword.clone()].into_iter().chain(argument)));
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
