//! Regular expressions, which take time in proportion to the text whatever the pattern.

use regex::{Regex, RegexBuilder};

use super::call::{parts, written};
use super::lists::as_list;
use super::{Call, Function};
use crate::data::{Column, Error, Looks, Reading, Result, Subtype, Type};
use crate::expr::Expr;

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "regex_match(text, pattern[, options])",
        help: "Whether the pattern matches anywhere in the text. `(?i)`, or the option `i`, ignores letter case.",
        examples: &[(r"regex_match('/users/42', '\d+$')", "true")],
        build: |call| matches(call, compile_with(call, &options(call, 2)?, ["", ""])?),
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
            let new = replacement(&call.constant(2)?, r"[\\$]([0-9])|\$");
            replace(call, compile(call)?, new, 0)
        },
    },
    Function {
        signature: "regexp_replace(text, pattern, new[, options])",
        help: r"With `new` in place of the first match, or of each with the option `g`. `i` ignores letter case. `\1` is the first group.",
        examples: &[
            (r"regexp_replace('a1b22', '\d+', '$')", "a$b22"),
            (r"regexp_replace('A1a2', 'a(.)', '\1', 'gi')", "12"),
        ],
        build: |call| {
            let options = options(call, 3)?;
            let regex = compile_with(call, &options, ["", ""])?;
            let new = replacement(&call.constant(2)?, r"\\([0-9])|\$");
            replace(call, regex, new, usize::from(!options.contains('g')))
        },
    },
    Function {
        signature: "regexp_full_match(text, pattern[, options])",
        help: "Whether the pattern matches the whole text.",
        examples: &[(r"regexp_full_match('/users/42', '\d+')", "false")],
        build: |call| matches(call, compile_with(call, &options(call, 2)?, [r"\A(?:", r")\z"])?),
    },
    Function {
        signature: "regexp_extract_all(text, pattern[, group])",
        help: "Every match, or that group of each, as a JSON list.",
        examples: &[(r"regexp_extract_all('a1b22', '\d+')", r#"["1","22"]"#)],
        build: |call| {
            let regex = compile(call)?;
            let group = group(call, &regex, 0)?;
            call.rewrite(move |text, out| {
                let found = regex.captures_iter(text).map(|found| Some(found.get(group)?.as_str()));
                *out = serde_json::Value::from_iter(found).to_string();
            })
            .map(as_list)
        },
    },
    Function {
        signature: "regexp_split_to_array(text, pattern)",
        help: "The pieces between the matches, as a JSON list.",
        examples: &[("regexp_split_to_array('a, b;c', '[,;] *')", r#"["a","b","c"]"#)],
        build: |call| {
            let regex = compile(call)?;
            call.rewrite(move |text, out| *out = serde_json::Value::from_iter(regex.split(text)).to_string())
                .map(as_list)
        },
    },
];

fn matches(call: &Call, regex: Regex) -> Result<Expr> {
    call.slow_kernel(Type::Bool, move |texts| {
        Column::Bool((0..texts.len()).map(|row| Some(regex.is_match(texts.texts().str(row)?))).collect())
    })
}

/// Replaces the first `most` matches, or all if that is 0.
fn replace(call: &Call, regex: Regex, new: String, most: usize) -> Result<Expr> {
    call.spelled_alike(call.slow_kernel(Type::Text, move |texts| {
        written(texts.len(), |row, out| texts.texts().str(row).map(|text| *out += &regex.replacen(text, most, &new)))
    }))
}

/// `new` as the regex crate takes it. `special` matches each reference to a group, and each other dollar.
fn replacement(new: &str, special: &str) -> String {
    // The braces end a group's number, and a doubled dollar is a plain one.
    let braced = |found: &regex::Captures| found.get(1).map_or("$$".into(), |n| format!("${{{}}}", n.as_str()));
    Regex::new(special).expect("the pattern is valid").replace_all(new, braced).into_owned()
}

fn options(call: &Call, index: usize) -> Result<String> {
    let options = if index < call.args.len() { call.constant(index)? } else { String::new() };
    match options.chars().find(|option| !"cgis".contains(*option)) {
        Some(option) => {
            Err(Error::usage(format!("there is no option `{option}`")).with_help("use `c`, `g`, `i` or `s`"))
        }
        None => Ok(options),
    }
}

fn group(call: &Call, regex: &Regex, usual: usize) -> Result<usize> {
    let groups = regex.captures_len() - 1;
    let group = if call.args.len() > 2 { call.constant(2)?.parse().ok() } else { Some(groups.min(usual)) };
    let group = group.filter(|group| *group <= groups);
    group.ok_or_else(|| Error::usage(format!("the group must be a number from 0 to {groups}")))
}

fn compile(call: &Call) -> Result<Regex> {
    compile_with(call, "", ["", ""])
}

fn compile_with(call: &Call, options: &str, [before, after]: [&str; 2]) -> Result<Regex> {
    let pattern = call.constant(1)?;
    let mut regex = RegexBuilder::new(&format!("{before}{pattern}{after}"));
    regex.case_insensitive(options.contains('i')).dot_matches_new_line(options.contains('s')).build().map_err(|cause| {
        let cause = cause.to_string();
        let reason = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Error::usage(format!("`{pattern}` is not a regular expression: {reason}"))
    })
}

fn extract(call: &Call) -> Result<Expr> {
    let regex = compile(call)?;
    let group = group(call, &regex, 1)?;
    let part = call.slow_kernel(Type::Text, move |texts| {
        let mut found = regex.capture_locations();
        parts(texts, |row, _| {
            regex.captures_read(&mut found, texts.texts().str(row)?)?;
            found.get(group).map(|(start, end)| start..end)
        })
    })?;
    Ok(part.read_as(Reading { looks: Looks::Unknown, subtype: Subtype::None, ..call.args[0].expr.reading }))
}
