//! Parameters reach a command as environment variables, so a POSIX shell never parses their values. `cmd.exe` parses
//! even those, so there a value is quoted, or refused if no quotes would hold it.

use std::collections::BTreeMap;

use crate::data::{Error, Result};
use crate::expr::Env;
use crate::platform::{SHELL, Shell};

fn variable(parameter: &str) -> String {
    let spelt =
        |c: char| if c.is_ascii_alphanumeric() || c == '_' { c.into() } else { format!("_{:X}_", u32::from(c)) };
    format!("FELUCCA_PARAM_{}", parameter.chars().map(spelt).collect::<String>())
}

pub fn variables(env: &Env) -> Vec<(String, String)> {
    env.params.iter().map(|(name, value)| (variable(name), value.clone())).collect()
}

/// A command that sets its own variables first, for parameters that are a script's and not the notebook's.
pub fn with_parameters(command: &str, params: &BTreeMap<String, String>) -> Result<String> {
    let set = params.iter().map(|(name, value)| format!("{}='{}'; ", variable(name), value.replace('\'', r"'\''")));
    Ok(set.filter(|_| SHELL == Shell::Posix).chain([for_shell(command, params)?]).collect())
}

/// The command as this system's shell must get it, given the `variables`.
pub fn for_shell(command: &str, params: &BTreeMap<String, String>) -> Result<String> {
    match SHELL {
        Shell::Posix => Ok(as_variables(command, params)),
        Shell::Cmd => quoted_for_cmd(command, params),
    }
}

/// The name of the parameter that `text` starts with, and the text after it.
fn leading_parameter<'t>(text: &'t str, params: &BTreeMap<String, String>) -> Option<(&'t str, &'t str)> {
    text.strip_prefix("${")?.split_once('}').filter(|(name, _)| params.contains_key(*name))
}

/// Replaces each `${parameter}` by its variable, quoted to suit its place. Other names are left to the shell.
fn as_variables(command: &str, params: &BTreeMap<String, String>) -> String {
    let mut script = String::new();
    let mut rest = command;
    let mut quote = None;
    while let Some(next) = rest.chars().next() {
        if let Some((name, after)) = leading_parameter(rest, params) {
            let value = format!("${{{}}}", variable(name));
            script += &match quote {
                None => format!("\"{value}\""),
                Some('\'') => format!("'\"{value}\"'"),
                Some(_) => value,
            };
            rest = after;
            continue;
        }
        let mut length = next.len_utf8();
        match (next, quote) {
            ('$', _) if rest.starts_with("$${") => (rest, length) = (&rest[1..], 2),
            ('\\', None | Some('"')) => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            ('\'' | '"', None) => quote = Some(next),
            _ if quote == Some(next) => quote = None,
            _ => {}
        }
        script += &rest[..length];
        rest = &rest[length..];
    }
    script
}

fn quoted_for_cmd(command: &str, params: &BTreeMap<String, String>) -> Result<String> {
    let mut script = String::new();
    let mut rest = command;
    let mut is_quoted = false;
    while let Some(next) = rest.chars().next() {
        if let Some((name, after)) = leading_parameter(rest, params) {
            let value = &params[name];
            if value.contains(['"', '%', '\n', '\r']) {
                let error =
                    format!("the parameter `{name}` holds a quote, a % or a line break, which cmd.exe would obey");
                let help = format!("let the script read the environment variable {} instead", variable(name));
                return Err(Error::usage(error).with_help(help));
            }
            let quote = if is_quoted { "" } else { "\"" };
            // Programs halve the backslashes before a quote.
            let precedes_quote = !is_quoted || after.starts_with('"');
            let repeated = if precedes_quote { &value[value.trim_end_matches('\\').len()..] } else { "" };
            script.extend([quote, value, repeated, quote]);
            rest = after;
            continue;
        }
        let mut length = next.len_utf8();
        match next {
            '$' if rest.starts_with("$${") => (rest, length) = (&rest[1..], 2),
            '^' if !is_quoted => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            '"' => is_quoted = !is_quoted,
            _ => {}
        }
        script += &rest[..length];
        rest = &rest[length..];
    }
    Ok(script)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cmd_gets_a_value_inside_quotes_or_not_at_all() {
        let with = |command, value: &str| quoted_for_cmd(command, &BTreeMap::from([("p".into(), value.into())]));
        assert_eq!(with(r#"a ${p} "<${p}>" ^"${p}"#, "x & y").unwrap(), r#"a "x & y" "<x & y>" ^""x & y""#);
        assert_eq!(with(r#"a ${p} "${p}b" $${p} ${q}"#, r"C:\").unwrap(), r#"a "C:\\" "C:\b" ${p} ${q}"#);
        for value in ["\" & y", "%PATH%", "x\ny"] {
            assert!(with("a ${p}", value).unwrap_err().to_string().contains("FELUCCA_PARAM_p"));
        }
    }
}
