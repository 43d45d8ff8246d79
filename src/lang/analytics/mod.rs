//! Queries such as `SEGMENT`, whose syntax an operator defines. A query is one cell and each clause is a setting, so
//! either becomes the other.

mod arguments;

use toml::Value;

use self::arguments::{Reader, as_text};
use crate::data::Result;
use crate::expr::syntax::{Cursor, Dialect, TokenKind};
use crate::graph::Cell;
use crate::ops::analytics::ANY_EVENT;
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

    /// The setting that comes first. Where the operator has series, they may stand in its place.
    fn subject(&self, has_series: impl Fn(&Setting) -> bool) -> &'static Setting {
        let series = self.operator.settings.iter().find(|setting| setting.kind == Kind::Series && has_series(setting));
        series.or(self.operator.setting(self.syntax.subject)).expect("the subject is one of its operator's settings")
    }

    fn clauses(&self) -> Vec<Clause> {
        let clause = |key: &&str| Clause {
            keyword: if *key == "since" { "TIME".into() } else { key.to_uppercase().replace('_', " ") },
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
    let ends = Vec::from_iter(clause_keywords().chain(["TO", ";"].map(String::from)));
    let subject = statement.subject(|_| cursor.is("("));
    let value = Reader { cursor: &mut cursor, ends: &ends }.argument(subject.kind)?;
    let op = statement.operator.name;
    let clauses = statement.clauses();
    let mut cell = Cell::new(op, op).with(subject.key, value);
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
        cursor.eat(keyword);
        let mut reader = Reader { cursor: &mut cursor, ends: &ends };
        cell = match setting.key {
            "since" => read_time_range(&mut reader, cell)?,
            key => cell.with(key, reader.argument(setting.kind)?),
        };
    }
    cursor.finish().map(|()| Some(cell))
}

/// The cell itself, or the one that it is if it is such a query.
pub fn plain_cell(cell: &Cell) -> Option<Cell> {
    if cell.is(&QUERY) { cell_of_query(cell.settings.get("text")?.as_str()?).ok()? } else { Some(cell.clone()) }
}

fn read_time_range(reader: &mut Reader, mut cell: Cell) -> Result<Cell> {
    if !reader.cursor.is_any(&TIME_ENDS.map(|(keyword, _)| keyword)) {
        return Err(reader.cursor.expected("`FROM`").with_help("write TIME FROM 2026-01-01 TO yesterday"));
    }
    for (keyword, key) in TIME_ENDS {
        if reader.cursor.eat(keyword) {
            cell = cell.with(key, reader.argument(Kind::Day)?);
        }
    }
    Ok(cell)
}

/// The query that a cell is. `None` for another operator, or if the cell has a setting that no clause stands for.
pub fn query_of_cell(cell: &Cell) -> Option<String> {
    let statement = Statement::all().find(|statement| cell.is(statement.operator))?;
    let mut settings = crate::ops::Presentation::other_settings(&cell.settings);
    settings.retain(|_, value| match value {
        Value::Array(items) => !items.is_empty(),
        Value::Table(entries) => !entries.is_empty(),
        value => value.as_bool() != Some(false) && !as_text(value).trim().is_empty(),
    });
    let subject = statement.subject(|series| settings.contains_key(series.key));
    let value = settings.remove(subject.key).or((subject.kind == Kind::Event).then(|| ANY_EVENT.into()))?;
    let mut parts = vec![statement.name(), arguments::print(subject.kind, &value)?];
    for Clause { keyword, setting } in statement.clauses() {
        if setting.key == "since" {
            let end = |(keyword, key)| Some(format!("{keyword} {}", as_text(&settings.remove(key)?)));
            let ends = Vec::from_iter(TIME_ENDS.into_iter().filter_map(end));
            parts.extend((!ends.is_empty()).then(|| format!("{keyword} {}", ends.join(" "))));
        } else if let Some(value) = settings.remove(setting.key) {
            parts.push(keyword);
            parts.extend(Some(arguments::print(setting.kind, &value)?).filter(|argument| !argument.is_empty()));
        }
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
            r#"FUNNEL "a", "b" ORDER any EXCLUDE "c", ("d" WHERE x > 1) SAME item STEP 1 week"#,
            r#"RETENTION "pay" STEP 1 month MEASURE sum(amount) CUMULATIVE PROJECT 24"#,
            "SEGMENT * MEASURE sum(amount) AS total BY country TIME FROM 2026-01-05 TO 2026-01-11 STEP all COMPARE 1 week",
            r#"SEGMENT ("view" WHERE (a > 1) UNIQUE SPAN 3 days) AS viewers, (* MEASURE sum(x)) AS `all sales` FORMULAS `all sales` / viewers AS z, 2 * z AS a STEP 1 second SECOND AXIS z, a"#,
            r#"SEGMENT * AVERAGE 7 ANNOTATIONS "Launch, at last" ON 2026-01-06, "Sale" ON "Jan 9, 2026""#,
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
            ("SEGMENT ('a' UNIQUE BY x) AS a", "BY", "not a clause of a series"),
            ("SEGMENT ('a') AS a, ('b') AS a", "a", "twice"),
            ("SEGMENT * FORMULAS value / 2 STEP 1 day", "STEP", "`AS`"),
            ("RETENTION * BY a BY b", "BY", "twice"),
            ("FUNNEL 'a' TIME 2026-01-05", "2026", "TIME FROM"),
        ] {
            let error = cell_of_query(text).unwrap_err();
            assert_eq!(&text[error.snippet.clone().unwrap().span], place);
            assert!(error.to_string().contains(advice), "{error}");
        }
    }
}
