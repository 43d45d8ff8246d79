//! One series of a segment as text, such as `"pay" WHERE amount > 20 UNIQUE SPAN 7 days`.

use std::fmt;
use std::str::FromStr;

use crate::data::{Error, Result};
use crate::expr::syntax::{Cursor, Dialect, TokenKind};
use crate::ops::analytics::FunnelStep;

const CLAUSES: [&str; 4] = ["WHERE", "UNIQUE", "MEASURE", "SPAN"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SegmentSeries {
    pub event: String,
    pub condition: Option<String>,
    pub unique: bool,
    pub measure: Option<String>,
    pub span: Option<String>,
}

impl SegmentSeries {
    /// Reads up to the end of the text, or to a closing bracket.
    pub fn parse(cursor: &mut Cursor) -> Result<Self> {
        cursor.eat("SEGMENT");
        let mut series = Self { event: FunnelStep::parse_event(cursor)?, ..Self::default() };
        let is_over = |cursor: &Cursor| cursor.kind() == TokenKind::End || cursor.is(")");
        let mut seen = Vec::new();
        while !is_over(cursor) {
            let Some(clause) = CLAUSES.into_iter().find(|clause| cursor.is(clause)) else {
                let error = cursor.error(format!("`{}` is not a clause of a series", cursor.peek()));
                return Err(error.suggesting(cursor.peek(), CLAUSES));
            };
            if seen.contains(&clause) {
                return Err(cursor.error(format!("{clause} is given twice")));
            }
            seen.push(clause);
            if seen.contains(&"UNIQUE") && seen.contains(&"MEASURE") {
                return Err(cursor.error("a series has UNIQUE or MEASURE, not both"));
            }
            cursor.advance();
            let start = cursor.span().start;
            let written = |cursor: &Cursor| Some(cursor.text[cursor.span_from(start)].to_owned());
            match clause {
                "UNIQUE" => series.unique = true,
                "WHERE" => {
                    cursor.expression()?;
                    series.condition = written(cursor);
                }
                "MEASURE" => {
                    cursor.expression()?;
                    cursor.eat("AS").then(|| cursor.alias()).transpose()?;
                    series.measure = written(cursor);
                }
                _ if cursor.kind() == TokenKind::Text => series.span = Some(cursor.string()?),
                _ => {
                    while !is_over(cursor) && !cursor.is_any(&CLAUSES) {
                        cursor.advance();
                    }
                    let span = written(cursor).filter(|span| !span.is_empty());
                    series.span = Some(span.ok_or_else(|| cursor.expected("a length of time, such as `7 days`"))?);
                }
            }
        }
        Ok(series)
    }
}

impl FromStr for SegmentSeries {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut cursor = Cursor::new(text, Dialect::Expression)?;
        let series = Self::parse(&mut cursor)?;
        cursor.finish().map(|()| series)
    }
}

impl fmt::Display for SegmentSeries {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clause = |out: &mut fmt::Formatter<'_>, keyword: &str, argument: &Option<String>| match argument {
            // A comment at its end would swallow the next clause.
            Some(text) if text.contains("--") => writeln!(out, " {keyword} {text}"),
            Some(text) => write!(out, " {keyword} {text}"),
            None => Ok(()),
        };
        write!(out, "{}", FunnelStep { event: self.event.clone(), condition: None })?;
        clause(out, "WHERE", &self.condition)?;
        out.write_str(if self.unique { " UNIQUE" } else { "" })?;
        clause(out, "MEASURE", &self.measure)?;
        clause(out, "SPAN", &self.span)
    }
}
