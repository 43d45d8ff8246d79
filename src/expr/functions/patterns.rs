//! Regular expressions, which take time in proportion to the text whatever the pattern.

use regex::Regex;

use super::call::{parts, written};
use super::{Call, Function};
use crate::data::{Column, Error, Looks, Reading, Result, Type};
use crate::expr::Expr;

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "regex_match(text, pattern)",
        help: "Whether the pattern matches anywhere in the text. `(?i)` ignores letter case.",
        examples: &[(r"regex_match('/users/42', '\d+$')", "true")],
        build: |call| {
            let regex = compile(call)?;
            call.slow_kernel(Type::Bool, move |texts| {
                Column::Bool((0..texts.len()).map(|row| Some(regex.is_match(texts.texts().str(row)?))).collect())
            })
        },
    },
    Function {
        signature: "regex_extract(text, pattern[, group])",
        help: "The first group of the first match, or the whole match if there is no group. Null if nothing matches.",
        examples: &[
            (r"regex_extract('/users/42', '/(\d+)')", "42"),
            (r"regex_extract('v1.25', '(\d+)\.(\d+)', 2)", "25"),
            (r"regex_extract('none', '\d+')", "null"),
        ],
        build: extract,
    },
    Function {
        signature: "regex_replace(text, pattern, new)",
        help: r"With `new` in place of every match. In it, `\1` or `$1` is the first group.",
        examples: &[
            (r"regex_replace('a1b22', '\d+', '#')", "a#b#"),
            (r"regex_replace('ana@example.org', '(\w+)@(.*)', '\2_$1')", "example.org_ana"),
        ],
        build: |call| {
            let (regex, new) = (compile(call)?, call.constant(2)?);
            // The braces end a group's number, and a doubled dollar is a plain one.
            let group = Regex::new(r"[\\$]([0-9])|\$").expect("the pattern is valid");
            let braced = |found: &regex::Captures| found.get(1).map_or("$$".into(), |n| format!("${{{}}}", n.as_str()));
            let new = group.replace_all(&new, braced).into_owned();
            call.spelled_alike(call.slow_kernel(Type::Text, move |texts| {
                written(texts.len(), |row, out| {
                    texts.texts().str(row).map(|text| *out += &regex.replace_all(text, &new))
                })
            }))
        },
    },
];

fn compile(call: &Call) -> Result<Regex> {
    let pattern = call.constant(1)?;
    Regex::new(&pattern).map_err(|cause| {
        let cause = cause.to_string();
        let reason = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Error::usage(format!("`{pattern}` is not a regular expression: {reason}"))
    })
}

fn extract(call: &Call) -> Result<Expr> {
    let regex = compile(call)?;
    let groups = regex.captures_len() - 1;
    let group = if call.args.len() > 2 { call.constant(2)?.parse().ok() } else { Some(groups.min(1)) };
    let group = group.filter(|group| *group <= groups);
    let group = group.ok_or_else(|| Error::usage(format!("the group must be a number from 0 to {groups}")))?;
    let part = call.slow_kernel(Type::Text, move |texts| {
        let mut found = regex.capture_locations();
        parts(texts, |row, _| {
            regex.captures_read(&mut found, texts.texts().str(row)?)?;
            found.get(group).map(|(start, end)| start..end)
        })
    })?;
    Ok(part.read_as(Reading { looks: Looks::Unknown, ..call.args[0].expr.reading }))
}
