//! Writes a syntax tree as text that parses back to it, with no more brackets than it needs.

use std::fmt::{self, Display, Formatter};

use super::ast::Level;
use super::lexer::{continues_word, starts_word};
use super::{Arithmetic, Ast, Bound, Direction, Form, KEYWORDS, SubqueryUse, WindowSpec, parse};
use crate::data::{Value, Zone};
use crate::expr::params::escape_parameters;

/// `name` as an expression that names that field, in backticks where it needs them.
pub fn quote_field(name: &str) -> String {
    quote_name(&escape_parameters(name))
}

/// `text` as a string literal.
pub fn quote_text(text: &str) -> String {
    quoted(&escape_parameters(text), "'")
}

/// A condition that `expression` has `value`, which may be null.
pub fn equals(expression: &str, value: &Value, zone: &Zone) -> String {
    match value {
        Value::Null => format!("{expression} IS NULL"),
        Value::Bool(_) | Value::Number(_) => format!("{expression} = {}", value.to_text(zone)),
        _ => format!("{expression} = {}", quote_text(&value.to_text(zone))),
    }
}

/// A condition that all of these hold. `None` if there are none.
pub fn all_of(conditions: impl IntoIterator<Item = String>) -> Option<String> {
    let operand = |text: &String| {
        let stands_alone = !text.contains("--") && parse(text).is_ok_and(|ast| ast.form != Form::Or);
        if stands_alone { text.clone() } else { bracketed(text) }
    };
    let mut conditions = Vec::from_iter(conditions);
    match conditions.len() {
        0 | 1 => conditions.pop(),
        _ => Some(Vec::from_iter(conditions.iter().map(operand)).join(" AND ")),
    }
}

/// An expression in brackets. A line break ends any comment in it.
pub fn bracketed(text: &str) -> String {
    format!("({text}{})", if text.contains("--") { "\n" } else { "" })
}

fn quote_name(name: &str) -> String {
    let mut characters = name.chars();
    let is_word = characters.next().is_some_and(starts_word) && characters.all(continues_word);
    let is_keyword = KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(name));
    if is_word && !is_keyword { name.into() } else { quoted(name, "`") }
}

fn quoted(text: &str, quote: &str) -> String {
    format!("{quote}{}{quote}", text.replace(quote, &quote.repeat(2)))
}

impl Ast {
    fn level(&self) -> Level {
        match &self.form {
            Form::Or => Level::Or,
            Form::And => Level::And,
            Form::Not if self.children[0].has_negated_spelling() => Level::Test,
            Form::Not => Level::Not,
            Form::Compare(_) | Form::Same | Form::IsNull | Form::In | Form::Between | Form::Like { .. } => Level::Test,
            Form::Concat => Level::Concat,
            Form::Chain(operators) if matches!(operators[0], Arithmetic::Add | Arithmetic::Subtract) => Level::Sum,
            Form::Chain(_) => Level::Product,
            Form::Negate => Level::Sign,
            Form::Number(digits) if digits.starts_with('-') => Level::Sign,
            _ => Level::Suffix,
        }
    }

    fn has_negated_spelling(&self) -> bool {
        matches!(self.form, Form::Same | Form::IsNull | Form::In | Form::Between | Form::Like { .. })
    }

    /// A child's text, in brackets unless it binds more tightly than this node.
    fn operand(&self, child: usize) -> String {
        let child = &self.children[child];
        let is_tighter = child.level() > self.level() || child.level() == Level::Suffix;
        if is_tighter { child.to_string() } else { format!("({child})") }
    }

    fn joined(&self, separator: &str) -> String {
        (0..self.children.len()).map(|child| self.operand(child)).collect::<Vec<_>>().join(separator)
    }

    fn write(&self, negated: bool, out: &mut Formatter<'_>) -> fmt::Result {
        let not = if negated { "NOT " } else { "" };
        let children = &self.children;
        let operand = |child| self.operand(child);
        match &self.form {
            Form::Null => out.write_str("NULL"),
            Form::Bool(value) => write!(out, "{value}"),
            Form::Number(digits) => out.write_str(digits),
            Form::Text(text) => out.write_str(&quoted(text, "'")),
            Form::Parameter(name) => write!(out, "${{{name}}}"),
            Form::Interval(words) => write!(out, "INTERVAL {}", quoted(words, "'")),
            Form::Star => out.write_str("*"),
            Form::Path(steps) => {
                out.write_str(&steps.iter().map(|step| quote_name(step)).collect::<Vec<_>>().join("."))
            }
            Form::Member { .. } => write!(out, "{}[{}]", operand(0), children[1]),
            Form::Not if children[0].has_negated_spelling() => children[0].write(true, out),
            Form::Not => write!(out, "NOT {}", operand(0)),
            Form::Negate => write!(out, "-{}", operand(0)),
            Form::And => out.write_str(&self.joined(" AND ")),
            Form::Or => out.write_str(&self.joined(" OR ")),
            Form::Concat => out.write_str(&self.joined(" || ")),
            Form::Chain(operators) => {
                out.write_str(&operand(0))?;
                (1..)
                    .zip(operators)
                    .try_for_each(|(child, operator)| write!(out, " {} {}", operator.symbol(), operand(child)))
            }
            Form::Compare(comparison) => write!(out, "{} {} {}", operand(0), comparison.symbol(), operand(1)),
            Form::Same => {
                write!(out, "{} IS {}DISTINCT FROM {}", operand(0), if negated { "" } else { "NOT " }, operand(1))
            }
            Form::IsNull => write!(out, "{} IS {not}NULL", operand(0)),
            Form::In => write!(out, "{} {not}IN ({})", operand(0), listed(&children[1..])),
            Form::Between => write!(out, "{} {not}BETWEEN {} AND {}", operand(0), operand(1), operand(2)),
            Form::Like { ignore_case, escape } => {
                write!(out, "{} {not}{} {}", operand(0), if *ignore_case { "ILIKE" } else { "LIKE" }, operand(1))?;
                escape.iter().try_for_each(|escape| write!(out, " ESCAPE {}", quoted(&escape.to_string(), "'")))
            }
            Form::Case { subject } => {
                let (subject, arms) = children.split_at(usize::from(*subject));
                out.write_str("CASE")?;
                subject.iter().try_for_each(|subject| write!(out, " {subject}"))?;
                arms.chunks(2).try_for_each(|arm| match arm {
                    [when, then] => write!(out, " WHEN {when} THEN {then}"),
                    [otherwise] if otherwise.form != Form::Null => write!(out, " ELSE {otherwise}"),
                    _ => Ok(()),
                })?;
                out.write_str(" END")
            }
            Form::Cast(ty) => write!(out, "CAST({} AS {ty})", children[0]),
            Form::Call { name, distinct } => {
                write!(out, "{name}({}{})", if *distinct { "DISTINCT " } else { "" }, listed(children))
            }
            Form::Ordered(directions) => {
                let call = children[0].to_string();
                write!(out, "{} ORDER BY {})", &call[..call.len() - 1], directed(&children[1..], directions))
            }
            Form::Subquery(subquery) => match subquery.wanted {
                SubqueryUse::Value => out.write_str(&subquery.text),
                SubqueryUse::Exists => write!(out, "EXISTS {}", subquery.text),
                SubqueryUse::Any(comparison, values) => {
                    write!(out, "(({}) {} ANY {})", listed(&children[..values]), comparison.symbol(), subquery.text)
                }
            },
            Form::Filter => write!(out, "{} FILTER (WHERE {})", children[0], children[1]),
            Form::Over(window) => write!(out, "{} OVER ({})", children[0], window_clauses(window, &children[1..])),
        }
    }
}

fn listed(items: &[Ast]) -> String {
    items.iter().map(Ast::to_string).collect::<Vec<_>>().join(", ")
}

fn directed(keys: &[Ast], directions: &[Direction]) -> String {
    keys.iter().zip(directions).map(|(key, direction)| format!("{key}{direction}")).collect::<Vec<_>>().join(", ")
}

fn window_clauses(window: &WindowSpec, keys: &[Ast]) -> String {
    let (partition, order) = keys.split_at(keys.len() - window.order.len());
    let way = |preceding| if preceding { "PRECEDING" } else { "FOLLOWING" };
    let bound = |bound, side: usize| match bound {
        Bound::Unbounded => format!("UNBOUNDED {}", way(side == 0)),
        Bound::Distance { preceding } => format!("{} {}", listed(window.distances[side].as_slice()), way(preceding)),
        Bound::Offset(0) => "CURRENT ROW".into(),
        Bound::Offset(rows) => format!("{} {}", rows.abs(), way(rows < 0)),
    };
    let clauses = [
        window.base.as_deref().map(quote_name),
        (!partition.is_empty()).then(|| format!("PARTITION BY {}", listed(partition))),
        (!order.is_empty()).then(|| format!("ORDER BY {}", directed(order, &window.order))),
        window.frame.map(|frame| {
            let unit = if frame.rows { "ROWS" } else { "RANGE" };
            format!("{unit} BETWEEN {} AND {}", bound(frame.start, 0), bound(frame.end, 1))
        }),
    ];
    clauses.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

impl Display for Ast {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.write(false, out)
    }
}

/// The words that follow a sort key, each after a space.
impl Display for Direction {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{}{}",
            if self.descending { " DESC" } else { "" },
            if self.nulls_first { " NULLS FIRST" } else { "" }
        )
    }
}
