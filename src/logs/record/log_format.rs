//! Turns an nginx `log_format` or an Apache `LogFormat`, bare or as pasted from a configuration, into a template.

use super::template::{LineTemplate, Part, Shape};
use crate::data::{Error, Result};

/// nginx's variables that have a name in access logs, or a known shape. Apache's directives map to these.
const VARIABLES: &[(&str, &str, Shape)] = &[
    ("remote_addr", "ip", Shape::List),
    ("time_local", "time", Shape::Spaces(1)),
    ("time_iso8601", "time", Shape::Any),
    ("msec", "time", Shape::Any),
    ("request", "request", Shape::Spaces(2)),
    ("request_method", "method", Shape::Any),
    ("request_uri", "url", Shape::Any),
    ("uri", "path", Shape::Any),
    ("args", "query", Shape::Any),
    ("query_string", "query", Shape::Any),
    ("server_protocol", "protocol", Shape::Any),
    ("status", "status", Shape::Count),
    ("body_bytes_sent", "bytes", Shape::Count),
    ("bytes_sent", "bytes", Shape::Count),
    ("http_referer", "referer", Shape::Any),
    ("http_user_agent", "agent", Shape::Any),
    ("host", "vhost", Shape::Any),
    ("http_host", "vhost", Shape::Any),
    ("server_name", "vhost", Shape::Any),
];

const DIRECTIVES: &[(&str, &str)] = &[
    ("ah", "remote_addr"),
    ("A", "server_addr"),
    ("bB", "body_bytes_sent"),
    ("D", "duration_us"),
    ("f", "request_filename"),
    ("H", "server_protocol"),
    ("I", "request_length"),
    ("k", "keepalive_requests"),
    ("l", "ident"),
    ("L", "log_id"),
    ("m", "request_method"),
    ("O", "bytes_sent"),
    ("p", "server_port"),
    ("P", "pid"),
    ("q", "args"),
    ("r", "request"),
    ("R", "handler"),
    ("s", "status"),
    ("S", "bytes_transferred"),
    ("T", "request_time"),
    ("u", "remote_user"),
    ("U", "uri"),
    ("vV", "host"),
    ("X", "connection_status"),
];

enum Piece {
    Text(char),
    Variable(String),
    /// A time in a `strftime` layout of the user's own.
    Time(String),
}

pub fn parse(pasted: &str) -> Result<LineTemplate> {
    let format = unquoted(pasted.trim_matches(['\n', '\r']));
    let is_nginx =
        format.split('$').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '{'));
    let pieces = if is_nginx { nginx_pieces(&format) } else { apache_pieces(&format)? };
    let written: Vec<&str> = pieces
        .iter()
        .filter_map(|piece| if let Piece::Variable(name) = piece { Some(&**name) } else { None })
        .collect();
    let mut template = LineTemplate::default();
    for piece in &pieces {
        let (own, mut name, shape) = match piece {
            Piece::Text(character) => {
                template.parts.last_mut().map_or(&mut template.prefix, |part| &mut part.suffix).push(*character);
                continue;
            }
            Piece::Time(layout) => {
                if template.parts.iter().all(|part| part.name != "time") {
                    template.time_layout = Some(layout.clone()).filter(|layout| needs_layout(layout));
                }
                ("time", "time".into(), Shape::Spaces(layout.matches(' ').count()))
            }
            Piece::Variable(own) => {
                let (name, shape) = meaning(own, &written);
                (own.as_str(), name.to_string(), shape)
            }
        };
        if let Some(last) = template.parts.last_mut().filter(|last| last.suffix.is_empty()) {
            match (last.name.as_str(), own) {
                ("path" | "url", "is_args" | "args" | "query_string") => last.name = "url".into(),
                // Nothing shows where one ends and the next starts, so they are read as one.
                _ => (last.name, last.shape) = (format!("{}_{own}", last.name), Shape::Any),
            }
            continue;
        }
        let mut others = std::iter::once(own.to_string()).chain((2..).map(|number| format!("{own}_{number}")));
        while template.parts.iter().any(|part| part.name == name) {
            name = others.next().expect("the numbers do not end");
        }
        template.parts.push(Part { name, shape, suffix: String::new() });
    }
    if template.parts.is_empty() {
        return Err(Error::usage("the pattern names no field").with_help(
            "give an nginx log_format ($status), an Apache LogFormat (%s) or a regex with (?<name>…) groups",
        ));
    }
    Ok(template)
}

/// Of several variables that mean the same, the one listed first takes the access name.
fn meaning<'a>(variable: &'a str, written: &[&str]) -> (&'a str, Shape) {
    let Some((_, name, shape)) = VARIABLES.iter().find(|(known, ..)| *known == variable) else {
        let is_list = variable.starts_with("upstream_") || variable.ends_with("x_forwarded_for");
        return (variable, if is_list { Shape::List } else { Shape::Any });
    };
    let first = VARIABLES.iter().find(|(known, meant, _)| meant == name && written.contains(known));
    (if first.is_some_and(|(known, ..)| *known == variable) { name } else { variable }, *shape)
}

/// The format itself, without a directive's name and quotes, and with `\"` and `\t` undone.
fn unquoted(pasted: &str) -> String {
    let trimmed = pasted.trim();
    let is_directive = ["log_format", "LogFormat"].iter().any(|name| trimmed.starts_with(name));
    let is_quoted = is_directive || trimmed.starts_with('\'') && trimmed.trim_end_matches(';').ends_with('\'');
    let mut format = String::new();
    let mut quote = None;
    let mut characters = pasted.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some('t') => format.push('\t'),
                Some('\n') => {}
                other => format.extend(other),
            },
            '\'' | '"' if is_quoted && quote.is_none() => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ if quote.is_some() || !is_quoted => format.push(character),
            _ => {}
        }
    }
    // Quotes around it all, with escaped ones inside, are those of the directive that it was copied from.
    let is_wrapped = !is_quoted && pasted.contains("\\\"") && pasted.starts_with('"') && !pasted.ends_with("\\\"");
    match format.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inside) if is_wrapped => inside.into(),
        _ => format,
    }
}

fn nginx_pieces(format: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut characters = format.chars().peekable();
    while let Some(character) = characters.next() {
        if character != '$' {
            pieces.push(Piece::Text(character));
            continue;
        }
        let braced = characters.next_if_eq(&'{').is_some();
        let name: String =
            std::iter::from_fn(|| characters.next_if(|c| c.is_ascii_alphanumeric() || *c == '_')).collect();
        characters.next_if(|c| braced && *c == '}');
        pieces.push(if name.is_empty() { Piece::Text('$') } else { Piece::Variable(name) });
    }
    pieces
}

fn apache_pieces(format: &str) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut characters = format.chars().peekable();
    while let Some(character) = characters.next() {
        if character != '%' || characters.next_if_eq(&'%').is_some() {
            pieces.push(Piece::Text(character));
            continue;
        }
        // Conditions on the status, and which of a redirect's requests is meant, do not change how a line reads.
        while characters.next_if(|c| matches!(c, '<' | '>' | '!' | ',' | '0'..='9')).is_some() {}
        let argument: Option<String> =
            characters.next_if_eq(&'{').map(|_| characters.by_ref().take_while(|c| *c != '}').collect());
        let letter = characters.next().unwrap_or(' ');
        let named = |prefix: &str, argument: &str| {
            Piece::Variable(format!("{prefix}{}", argument.to_lowercase().replace('-', "_")))
        };
        match (letter, argument.as_deref()) {
            ('t', None) => pieces.extend([Piece::Text('['), Piece::Variable("time_local".into()), Piece::Text(']')]),
            ('t', Some(layout)) => pieces.push(Piece::Time(strftime_layout(layout))),
            ('i', Some(header)) => pieces.push(named("http_", header)),
            ('o', Some(header)) => pieces.push(named("sent_http_", header)),
            ('C', Some(cookie)) => pieces.push(named("cookie_", cookie)),
            ('e' | 'n' | 'x', Some(name)) => pieces.push(named("", name)),
            ('T', Some(unit @ ("ms" | "us"))) => pieces.push(named("duration_", unit)),
            _ => {
                let (_, variable) =
                    DIRECTIVES.iter().find(|(letters, _)| letters.contains(letter)).ok_or_else(|| {
                        Error::usage(format!("`%{letter}` is no Apache log directive"))
                            .with_help("write a percent sign as %%")
                    })?;
                pieces.push(Piece::Variable(variable.to_string()));
            }
        }
    }
    Ok(join_times(pieces))
}

fn strftime_layout(argument: &str) -> String {
    match argument.trim_start_matches("begin:").trim_start_matches("end:") {
        "msec_frac" | "usec_frac" => "%f".into(),
        layout => layout.into(),
    }
}

/// Whether the order of a date's numbers is other than the ISO one, so that its values alone do not show it.
fn needs_layout(layout: &str) -> bool {
    let is_numeric = ["%m", "%D", "%j"].iter().any(|part| layout.contains(part));
    is_numeric && !layout.contains("%Z") && !["%Y-%m-%d", "%Y/%m/%d"].iter().any(|iso| layout.starts_with(iso))
}

/// `%{%F %T}t.%{msec_frac}t %{%z}t` is one time in three directives.
fn join_times(pieces: Vec<Piece>) -> Vec<Piece> {
    let mut joined = Vec::new();
    for piece in pieces {
        match (joined.as_mut_slice(), piece) {
            ([.., Piece::Time(layout), Piece::Text(between)], Piece::Time(more)) => {
                layout.push(*between);
                layout.push_str(&more);
                joined.pop();
            }
            ([.., Piece::Time(layout)], Piece::Time(more)) => layout.push_str(&more),
            (_, piece) => joined.push(piece),
        }
    }
    joined
}
