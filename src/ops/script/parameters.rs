//! Parameters reach a command as environment variables, so the shell never parses their values.

use std::collections::BTreeMap;

use crate::expr::Env;

fn variable(parameter: &str) -> String {
    let spelt =
        |c: char| if c.is_ascii_alphanumeric() || c == '_' { c.into() } else { format!("_{:X}_", u32::from(c)) };
    format!("FELUCCA_PARAM_{}", parameter.chars().map(spelt).collect::<String>())
}

pub fn variables(env: &Env) -> Vec<(String, String)> {
    env.params.iter().map(|(name, value)| (variable(name), value.clone())).collect()
}

/// A command that sets its own variables first, for parameters that are a script's and not the notebook's.
pub fn with_parameters(command: &str, params: &BTreeMap<String, String>) -> String {
    let set = params.iter().map(|(name, value)| format!("{}='{}'; ", variable(name), value.replace('\'', r"'\''")));
    set.chain([as_variables(command, params)]).collect()
}

/// Replaces each `${parameter}` by its variable, quoted to suit its place. Other names are left to the shell.
pub fn as_variables(command: &str, params: &BTreeMap<String, String>) -> String {
    let mut script = String::new();
    let mut rest = command;
    let mut quote = None;
    while let Some(next) = rest.chars().next() {
        let named = rest.strip_prefix("${").and_then(|inner| inner.split_once('}'));
        if let Some((name, after)) = named.filter(|(name, _)| params.contains_key(*name)) {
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
