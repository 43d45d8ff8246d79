//! What a marked value may be in the other lines.

use std::net::IpAddr;
use std::sync::LazyLock;

use regex::Regex;

use super::{Example, Mark, all_but, literal};

/// The ways to write it, from the strictest. With `has_landmark`, what follows shows where it ends.
pub fn ways(example: &Example, mark: &Mark, has_landmark: bool) -> Vec<String> {
    let value = &example.line[mark.range.clone()];
    if mark.name == "time" {
        return vec![time(value)];
    }
    let after = &example.line[mark.range.end..];
    let is_number = value.chars().all(|letter| letter.is_ascii_digit() || letter == '.');
    let is_one_word = !value.contains(' ') && mark.name != "message";
    let closer = after.trim_start_matches(' ').chars().next();
    let closer = closer.filter(|sign| "])}>".contains(*sign) || example.separator == Some(*sign));
    let mut ways = match (after.chars().next(), closer) {
        (None, _) => match example.separator {
            Some(separator) if mark.name != "message" => vec![all_but(separator) + "*"],
            _ if is_one_word && (is_number || ["user", "level"].contains(&mark.name.as_str())) => vec![r"\S+".into()],
            _ => vec![".*".into()],
        },
        (Some('"'), _) => vec![r#"(?:[^"\\]|\\.)*"#.into()],
        (_, Some(sign)) => vec![all_but(sign) + if example.has_space_before(sign) { "*?" } else { "*" }],
        (Some(next), _) if next.is_alphanumeric() => vec![if is_number { r"[\d.]+" } else { r"\D+" }.into()],
        _ if value.contains(' ') => {
            let words = format!(r"\S+(?: +\S+){{{}}}", value.split_whitespace().count() - 1);
            return has_landmark.then(|| ".+?".into()).into_iter().chain([words]).collect();
        }
        // An IPv6 address has colons of its own before that of the port.
        (Some(next), _) if next == ' ' || value.parse::<IpAddr>().is_ok() => vec![r"\S+".into()],
        _ => vec![r"\S+?".into(), r"\S+".into()],
    };
    ways.extend((has_landmark && !after.starts_with('"')).then(|| ".+?".into()));
    ways
}

/// A time keeps its shape, which is what tells a log's records from its other lines.
fn time(value: &str) -> String {
    static PARTS: LazyLock<Regex> = LazyLock::new(|| {
        let clock = r"(?<clock>\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d)?)";
        Regex::new(&format!(r"\d{{4}}:|{clock}|\d+|\p{{L}}+| +|.")).expect("the pattern is valid")
    });
    let write = |found: regex::Captures| {
        let part = &found[0];
        let digits = part.bytes().take_while(u8::is_ascii_digit).count();
        let follows_point = value[..found.get_match().start()].ends_with(['.', ',']);
        match part {
            // Programs leave out a fraction that is zero, and write `Z` for an offset that is.
            _ if found.name("clock").is_some() => {
                let point = if part.contains(',') { "," } else { r"\." };
                format!(r"\d+:\d\d:\d\d(?:{point}\d+)?(?:Z| ?[+-]\d\d:?\d\d)?")
            }
            _ if digits >= 4 && !follows_point => format!(r"\d{{{digits}}}{}", &part[digits..]),
            _ if digits > 0 => format!(r"\d+{}", &part[digits..]),
            "T" => part.into(),
            "+" => "[+-]".into(),
            "-" if value[..found.get_match().start()].contains(':') => "[+-]".into(),
            _ if part.starts_with(' ') => " +".into(),
            _ if part.starts_with(char::is_alphabetic) => r"\pL+".into(),
            _ => literal(part),
        }
    };
    PARTS.captures_iter(value).map(write).collect()
}
