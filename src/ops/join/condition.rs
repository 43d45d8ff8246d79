//! A join's `where`: its inequalities between the sides, which sorting can search, and whatever else it asks.

use super::{Side, schema};
use crate::data::{Error, Result, Type};
use crate::expr::syntax::{Ast, Comparison, Direction, Form, Term};
use crate::expr::{Env, Expr, Scope};
use crate::ops::Settings;
use crate::steps::Names;

pub struct Condition {
    pub inequalities: Vec<Inequality>,
    pub rest: Vec<Expr>,
    /// Whether a left row needs only one match: the last in the order of the first inequality.
    pub needs_one: bool,
}

/// Holds where the right's sort key comes before the left's, or equals it unless `is_strict`.
pub struct Inequality {
    /// Left, then right.
    pub keys: [Expr; 2],
    /// Whether each has a value.
    pub present: [Expr; 2],
    pub is_strict: bool,
}

impl Condition {
    pub fn read(env: &Env, settings: &Settings, sides: &[Side; 2]) -> Result<Self> {
        let mut condition =
            Self { inequalities: Vec::new(), rest: Vec::new(), needs_one: settings.text("matches") != "all" };
        let scope = Scope { schema: &schema::paired(sides), env };
        let columns = sides.each_ref().map(Side::names);
        settings.each_term("where", Term::parse, |text, term| {
            term.ast.conjuncts().into_iter().try_for_each(|part| condition.add(scope, text, part, &columns))
        })?;
        if settings.text("matches") == "nearest" && condition.inequalities.len() != 1 {
            let error = Error::usage("the nearest match needs exactly one inequality between the two sides");
            return Err(error.with_help("write one, as in `time >= time_right`").in_setting("where"));
        }
        Ok(condition)
    }

    fn add(&mut self, scope: Scope, text: &str, part: &Ast, columns: &[Names; 2]) -> Result<()> {
        let comparisons = match (&part.form, &part.children[..]) {
            (Form::Compare(Comparison::Equal | Comparison::NotEqual), _) => Vec::new(),
            (Form::Compare(comparison), [left, right]) => vec![(*comparison, [left, right])],
            (Form::Between, [value, low, high]) => {
                vec![(Comparison::GreaterOrEqual, [value, low]), (Comparison::LessOrEqual, [value, high])]
            }
            _ => Vec::new(),
        };
        let mut is_covered = !comparisons.is_empty();
        for (comparison, parts) in comparisons {
            let inequality = Inequality::bind(scope, text, comparison, parts, columns)?;
            is_covered &= inequality.is_some();
            self.inequalities.extend(inequality);
        }
        if !is_covered {
            self.rest.push(scope.bind_ast(text, part)?.convert(Type::Bool, &part.label(text), scope.env)?);
        }
        Ok(())
    }
}

impl Inequality {
    /// `None` unless each part reads one side alone.
    fn bind(
        scope: Scope,
        text: &str,
        comparison: Comparison,
        parts: [&Ast; 2],
        columns: &[Names; 2],
    ) -> Result<Option<Self>> {
        let labels = parts.map(|part| part.label(text));
        let values = [scope.bind_ast(text, parts[0])?, scope.bind_ast(text, parts[1])?];
        let mut values = Expr::comparable(values, [&labels[0], &labels[1]], comparison, scope.env)?;
        let side = |value: &Expr| {
            let read = value.columns();
            columns.iter().position(|own| !read.is_empty() && read.is_subset(own))
        };
        let comparison = match values.each_ref().map(side) {
            [Some(0), Some(1)] => comparison,
            [Some(1), Some(0)] => {
                values.reverse();
                comparison.mirrored()
            }
            _ => return Ok(None),
        };
        let descending = matches!(comparison, Comparison::Less | Comparison::LessOrEqual);
        let key = |value| {
            Expr::joined_keys(vec![value]).directed_key(Direction { descending, nulls_first: false }, "", scope.env)
        };
        Ok(Some(Self {
            keys: values.clone().map(key),
            present: values.map(Expr::present),
            is_strict: matches!(comparison, Comparison::Less | Comparison::Greater),
        }))
    }
}
