//! The functions of the language. Each is defined once, and its examples are both its tests and its reference.

pub(super) mod agents;
mod bots;
pub(super) mod calendar;
mod call;
mod choices;
mod country;
mod date_parts;
mod formula;
mod identity;
pub(super) mod intervals;
mod lists;
mod log_times;
mod numbers;
mod patterns;
mod referrers;
mod requests;
mod spelling;
mod template;
mod text;
mod time;
mod web;

use call::Call;
pub use lists::list_elements;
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
    ("Parts of dates", date_parts::FUNCTIONS),
    ("Text", text::FUNCTIONS),
    ("Text, letter by letter", spelling::FUNCTIONS),
    ("Regular expressions", patterns::FUNCTIONS),
    ("Lists", lists::FUNCTIONS),
    ("Numbers", numbers::FUNCTIONS),
    ("Choices", choices::FUNCTIONS),
    ("Addresses and cookies", web::FUNCTIONS),
    ("Parts of log lines", requests::FUNCTIONS),
    ("Messages", template::FUNCTIONS),
    ("Times in logs", log_times::FUNCTIONS),
    ("Visitors", identity::FUNCTIONS),
    ("Countries", country::FUNCTIONS),
    ("User agents", agents::FUNCTIONS),
];

/// What other dialects of SQL call the same functions.
pub const SYNONYMS: &[(&str, &str)] = &[
    ("array_contains", "list_contains"),
    ("array_distinct", "list_distinct"),
    ("array_has", "list_contains"),
    ("array_join", "array_to_string"),
    ("array_length", "list_length"),
    ("array_position", "list_position"),
    ("array_sort", "list_sort"),
    ("btrim", "trim"),
    ("cardinality", "list_length"),
    ("ceiling", "ceil"),
    ("character_length", "char_length"),
    ("current_date", "today"),
    ("current_timestamp", "now"),
    ("datediff", "date_diff"),
    ("datepart", "date_part"),
    ("datetrunc", "date_trunc"),
    ("dayofmonth", "day"),
    ("editdist3", "levenshtein"),
    ("format_date", "format_timestamp"),
    ("iff", "if"),
    ("ifnull", "coalesce"),
    ("instr", "strpos"),
    ("isodow", "weekday"),
    ("json_array_length", "list_length"),
    ("json_extract_scalar", "json_extract_string"),
    ("json_value", "json_extract_string"),
    ("lcase", "lower"),
    ("list_element", "list_extract"),
    ("list_has", "list_contains"),
    ("nvl", "coalesce"),
    ("octet_length", "strlen"),
    ("pow", "power"),
    ("prefix", "starts_with"),
    ("regexp_contains", "regex_match"),
    ("regexp_extract", "regex_extract"),
    ("regexp_like", "regex_match"),
    ("regexp_matches", "regex_match"),
    ("row", "list_value"),
    ("str_split_regex", "regexp_split_to_array"),
    ("strftime", "format_time"),
    ("string_split", "split"),
    ("string_split_regex", "regexp_split_to_array"),
    ("string_to_array", "str_split"),
    ("strptime", "parse_time"),
    ("substring", "substr"),
    ("suffix", "ends_with"),
    ("timestamp_seconds", "to_timestamp"),
    ("try_strptime", "parse_time"),
    ("ucase", "upper"),
    ("unicode", "ascii"),
    ("unix_micros", "epoch_us"),
];

/// Functions of other dialects that have no twin here, and what does their job.
const INSTEAD: &[(&str, &str)] = &[
    ("age", "date_diff(unit, from, to)"),
    ("approx_quantiles", "approx_quantile(x, q), with q from 0 to 1"),
    ("columns", "`*` with EXCLUDE, or list the columns"),
    ("date_sub", "date_diff(unit, from, to), or `time - INTERVAL 1 DAY`"),
    ("format", "concat, round and lpad"),
    ("geomean", "exp(avg(ln(x)))"),
    ("histogram", "count(*) with GROUP BY"),
    ("json_extract", "json_extract_string(json, path), or `field.key`"),
    ("list_filter", "unnest(list) in FROM, then WHERE, then the aggregate `list`"),
    ("list_max", "(SELECT max(x) FROM unnest(list) AS x)"),
    ("list_min", "(SELECT min(x) FROM unnest(list) AS x)"),
    ("list_sum", "(SELECT sum(x) FROM unnest(list) AS x)"),
    ("list_transform", "unnest(list) in FROM, then the aggregate `list`"),
    ("percentile_cont", "quantile(x, q), or add WITHIN GROUP (ORDER BY x)"),
    ("printf", "concat, round and lpad"),
    ("product", "exp(sum(ln(x))), for numbers above zero"),
    ("random", "a `random` cell, or ORDER BY hash(id)"),
    ("timezone", "the notebook's time zone, or --timezone"),
    ("unnest", "an `explode` cell, or in SQL put it in SELECT or FROM"),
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
            let error = Error::usage(format!("there is no function `{name}`"));
            match INSTEAD.iter().find(|(absent, _)| *absent == name) {
                Some((_, help)) => error.with_help(format!("use {help}")),
                None => error.suggesting(name, names),
            }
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
