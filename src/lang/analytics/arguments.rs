//! What follows a query's keyword, read and printed by the kind of the setting that it stands for.

use toml::Value;

use crate::data::{Interval, Result};
use crate::expr::quote_field;
use crate::expr::syntax::{Cursor, TokenKind};
use crate::ops::Kind;
use crate::ops::analytics::{FunnelStep, SegmentSeries, WHOLE_RANGE};

const DAY: &str = "a date, `today`, `yesterday` or `30 days ago`";

pub struct Reader<'r, 'a> {
    pub cursor: &'r mut Cursor<'a>,
    /// The keywords that end an argument that is written in plain words.
    pub ends: &'r [String],
}

impl Reader<'_, '_> {
    pub fn argument(&mut self, kind: Kind) -> Result<Value> {
        let text = self.cursor.text;
        let start = self.cursor.span().start;
        Ok(match kind {
            Kind::Flag => true.into(),
            Kind::Event => FunnelStep::parse_event(self.cursor)?.into(),
            Kind::FunnelStep => FunnelStep::parse(self.cursor)?.to_setting().into(),
            Kind::Period if self.cursor.eat(WHOLE_RANGE) => WHOLE_RANGE.into(),
            Kind::Interval | Kind::Period => {
                let interval = self.words("a length of time, such as `1 week`", false)?;
                let is_whole = kind == Kind::Period && interval.eq_ignore_ascii_case(WHOLE_RANGE);
                if !interval.contains("${") && !is_whole {
                    interval.parse::<Interval>().map_err(|error| error.at(text, self.cursor.span_from(start)))?;
                }
                interval.into()
            }
            Kind::Count if self.cursor.kind() == TokenKind::Parameter => self.cursor.advance().into(),
            Kind::Count => self.cursor.whole_number()?.into(),
            Kind::Number => self.words("a number", true)?.into(),
            Kind::Text => self.words("text in quotes", true)?.into(),
            Kind::Choice(choices) => self.words(&format!("one of {}", choices.join(", ")), true)?.into(),
            Kind::Day => self.words(DAY, false)?.into(),
            Kind::SeriesName => self.cursor.alias()?.into(),
            Kind::List(item) => {
                let mut items = vec![self.argument(*item)?];
                while self.cursor.eat(separator(*item).trim()) {
                    items.push(self.argument(*item)?);
                }
                items.into()
            }
            Kind::Series | Kind::Formulas | Kind::Annotations => self.table(kind)?.into(),
            _ => {
                self.cursor.expression()?;
                if kind == Kind::Measure && self.cursor.eat("AS") {
                    self.cursor.alias()?;
                }
                text[self.cursor.span_from(start)].into()
            }
        })
    }

    fn table(&mut self, kind: Kind) -> Result<toml::Table> {
        let mut table = toml::Table::new();
        loop {
            let value = match kind {
                Kind::Series => {
                    self.cursor.expect("(")?;
                    let series = SegmentSeries::parse(self.cursor)?;
                    self.cursor.expect(")")?;
                    series.to_string().into()
                }
                Kind::Annotations => self.cursor.string()?.into(),
                _ => self.argument(Kind::Expression)?,
            };
            self.cursor.expect(if kind == Kind::Annotations { "ON" } else { "AS" })?;
            let place = self.cursor.error("this is given twice");
            let key = if kind == Kind::Annotations { self.words("a date", true)? } else { self.cursor.alias()? };
            if table.insert(key, value).is_some() {
                return Err(place);
            }
            if !self.cursor.eat(",") {
                return Ok(table);
            }
        }
    }

    /// A string, or all up to the next keyword.
    fn words(&mut self, what: &str, ends_at_comma: bool) -> Result<String> {
        let cursor = &mut *self.cursor;
        if cursor.kind() == TokenKind::Text {
            return cursor.string();
        }
        let is_end =
            |cursor: &Cursor| ends_at_comma && cursor.is(",") || self.ends.iter().any(|keyword| cursor.is(keyword));
        let start = cursor.span().start;
        while cursor.kind() != TokenKind::End && !is_end(cursor) {
            cursor.advance();
        }
        let span = cursor.span_from(start);
        if span.is_empty() { Err(cursor.expected(what)) } else { Ok(cursor.text[span].into()) }
    }
}

/// A list of days is the ends of a range.
fn separator(item: Kind) -> &'static str {
    if item == Kind::Day { " TO " } else { ", " }
}

pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

/// `None` for a value that a query cannot hold.
pub fn print(kind: Kind, value: &Value) -> Option<String> {
    let text = as_text(value);
    let entries = |entry: &dyn Fn(&str, &Value) -> Option<String>| {
        let entries: Option<Vec<String>> = value.as_table()?.iter().map(|(key, value)| entry(key, value)).collect();
        Some(entries?.join(", "))
    };
    let expression = |value: &Value| print(Kind::Expression, value);
    match kind {
        Kind::Flag => (text == "true").then(String::new),
        Kind::Event => Some(FunnelStep { event: text, condition: None }.to_string()),
        Kind::FunnelStep => Some(FunnelStep::from_setting(&text).to_string()),
        Kind::Text => Some(quoted(&text)),
        Kind::SeriesName => Some(quote_field(&text)),
        Kind::List(item) => {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            Some(items.iter().map(|value| print(*item, value)).collect::<Option<Vec<_>>>()?.join(separator(*item)))
        }
        Kind::Series => entries(&|name, series| Some(format!("({}) AS {}", expression(series)?, quote_field(name)))),
        Kind::Formulas => entries(&|name, formula| Some(format!("{} AS {}", expression(formula)?, quote_field(name)))),
        Kind::Annotations => entries(&|date, note| {
            let date = if date.contains([',', ' ']) { quoted(date) } else { date.into() };
            Some(format!("{} ON {date}", quoted(&as_text(note))))
        }),
        // A comment at its end would swallow the next clause.
        _ => Some(if text.contains("--") { text + "\n" } else { text }),
    }
}
