//! The functions of the language. Each is defined once, and its examples are both its tests and its reference.

pub(super) mod agents;
mod bots;
pub(super) mod calendar;
mod call;
mod choices;
mod identity;
mod lists;
mod log_times;
mod numbers;
mod patterns;
mod requests;
mod template;
mod text;
mod time;
mod web;

use call::Call;
pub(super) use numbers::{to_float, to_integer};
pub(super) use text::join_strictly;

use super::operand::Operand;
use super::{Env, Expr};
use crate::data::{Error, Result};
use crate::monoid::AGGREGATES;

pub struct Function {
    /// The name and the arguments. Those in `[ ]` may be left out, and `…` stands for any number more.
    pub signature: &'static str,
    pub help: &'static str,
    /// Expressions with their results, in UTC at 2026-01-08T12:00:00Z.
    #[cfg_attr(not(test), expect(dead_code, reason = "the tests run them, and write the reference from them"))]
    pub examples: &'static [(&'static str, &'static str)],
    build: fn(&Call) -> Result<Expr>,
}

pub const TOPICS: &[(&str, &[Function])] = &[
    ("Time", time::FUNCTIONS),
    ("Text", text::FUNCTIONS),
    ("Regular expressions", patterns::FUNCTIONS),
    ("Lists", lists::FUNCTIONS),
    ("Numbers", numbers::FUNCTIONS),
    ("Choices", choices::FUNCTIONS),
    ("Addresses and cookies", web::FUNCTIONS),
    ("Parts of log lines", requests::FUNCTIONS),
    ("Messages", template::FUNCTIONS),
    ("Times in logs", log_times::FUNCTIONS),
    ("Visitors", identity::FUNCTIONS),
    ("User agents", agents::FUNCTIONS),
];

/// What other dialects of SQL call the same functions.
pub const SYNONYMS: [(&str, &str); 12] = [
    ("ceiling", "ceil"),
    ("datediff", "date_diff"),
    ("ifnull", "coalesce"),
    ("instr", "strpos"),
    ("len", "length"),
    ("pow", "power"),
    ("regexp_extract", "regex_extract"),
    ("regexp_matches", "regex_match"),
    ("strftime", "format_time"),
    ("string_split", "split"),
    ("strptime", "parse_time"),
    ("substring", "substr"),
];

impl Function {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        TOPICS.iter().flat_map(|(_, functions)| *functions)
    }

    pub fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        let name = SYNONYMS.iter().find(|(synonym, _)| *synonym == name).map_or(name, |(_, own)| own);
        Self::all().find(|function| function.name() == name).ok_or_else(|| {
            let names = Self::all().map(Self::name).chain(AGGREGATES.iter().map(|aggregate| aggregate.name));
            Error::usage(format!("there is no function `{name}`")).suggesting(name, names)
        })
    }

    fn takes(&self, count: usize) -> bool {
        let arguments =
            |list: &str| list.split([',', '[', ']', ')', '…']).filter(|name| !name.trim().is_empty()).count();
        let list = &self.signature[self.name().len() + 1..];
        let required = arguments(list.split('[').next().unwrap_or_default());
        count >= required && (count <= arguments(list) || list.contains('…'))
    }

    pub(super) fn apply(&self, args: Vec<Operand>, env: &Env) -> Result<Expr> {
        if !self.takes(args.len()) {
            let error = Error::usage(format!("wrong number of arguments for `{}`", self.name()));
            return Err(error.with_help(format!("write {}", self.signature)));
        }
        (self.build)(&Call { name: self.name(), args, env })
    }
}

impl Expr {
    /// A function of the language, by its name.
    pub fn call(function: &str, args: Vec<Self>, env: &Env) -> Result<Self> {
        let args = args.into_iter().map(|expr| Operand { expr, label: format!("the argument of {function}") });
        Function::named(function)?.apply(args.collect(), env)
    }
}
