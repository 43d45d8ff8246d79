//! A funnel's step as text: an event's name, or `("pay" WHERE amount > 20)`.

use std::fmt;

use super::ANY_EVENT;
use crate::data::Result;
use crate::expr::syntax::{Cursor, Dialect, TokenKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunnelStep {
    pub event: String,
    pub condition: Option<String>,
}

impl FunnelStep {
    /// Reads an item of a cell's `steps`, where a name needs no quotes and a condition no brackets.
    pub fn from_setting(text: &str) -> Self {
        let as_in_query = |text: &str| {
            let mut cursor = Cursor::new(text, Dialect::Expression)?;
            Self::parse(&mut cursor).and_then(|step| cursor.finish().map(|()| step))
        };
        as_in_query(text).or_else(|_| as_in_query(&format!("({text}\n)"))).unwrap_or_else(|_| {
            match text.split_once(" WHERE ") {
                Some((event, condition)) => {
                    // A form holds a condition while it is half typed, and binding it then points at the fault.
                    let quoted = event.strip_prefix('(').and_then(|event| as_in_query(event).ok());
                    let condition = condition.strip_suffix(')').filter(|_| quoted.is_some()).unwrap_or(condition);
                    Self { event: quoted.map_or(event.into(), |step| step.event), condition: Some(condition.into()) }
                }
                None => Self { event: text.into(), condition: None },
            }
        })
    }

    /// The text that `from_setting` reads back.
    pub fn to_setting(&self) -> String {
        if Self::from_setting(&self.event) == *self { self.event.clone() } else { self.to_string() }
    }

    /// Reads a step of a query.
    pub fn parse(cursor: &mut Cursor) -> Result<Self> {
        let bracketed = cursor.eat("(");
        let event = Self::parse_event(cursor)?;
        let mut condition = None;
        if bracketed {
            if cursor.eat("WHERE") {
                let start = cursor.span().start;
                cursor.expression()?;
                condition = Some(cursor.text[cursor.span_from(start)].into());
            }
            cursor.expect(")")?;
        }
        Ok(Self { event, condition })
    }

    /// Reads a quoted name or `*`.
    pub fn parse_event(cursor: &mut Cursor) -> Result<String> {
        match cursor.kind() {
            TokenKind::Text => cursor.string(),
            _ if cursor.eat(ANY_EVENT) => Ok(ANY_EVENT.into()),
            _ => Err(cursor
                .expected("an event")
                .with_help("put its name in quotes, as in \"signup\", or write * for any")),
        }
    }
}

/// As a query spells it.
impl fmt::Display for FunnelStep {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let event =
            if self.event == ANY_EVENT { ANY_EVENT.into() } else { format!("\"{}\"", self.event.replace('"', "\"\"")) };
        match &self.condition {
            Some(condition) => write!(out, "({event} WHERE {condition})"),
            None => out.write_str(&event),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_step_survives_as_a_setting() {
        for event in ["pay", "*", "Pick where to go", "a WHERE b", "\"quoted\"", "(odd", "it's"] {
            for condition in [None, Some("(amount > 20)"), Some("amount >")] {
                let step = FunnelStep { event: event.into(), condition: condition.map(String::from) };
                if !(event.contains("WHERE") && condition == Some("amount >")) {
                    assert_eq!(FunnelStep::from_setting(&step.to_setting()), step);
                }
            }
        }
        for text in ["pay WHERE x > 1", "'pay' where x > 1", "(“pay” WHERE x > 1)"] {
            assert_eq!(FunnelStep::from_setting(text).to_string(), "(\"pay\" WHERE x > 1)");
        }
    }
}
