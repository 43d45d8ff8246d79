//! The passwords in `~/.netrc`, or in the file that `NETRC` names.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::variable;

/// A comment, a macro, a quoted word or a bare one.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^[ \t]*#.*|macdef\s(?s:.*?)(?:\n\r?\n|\z)|"((?:\\.|[^"\\])*)"|(\S+)"#).expect("it is valid")
});

/// `USER:PASSWORD`. An empty `user` stands for any.
pub fn login(host: &str, user: &str) -> Option<String> {
    let in_home =
        || [".netrc", "_netrc"].into_iter().filter_map(|name| Some(crate::platform::home_folder()?.join(name)));
    let path = variable("NETRC").map(PathBuf::from).or_else(|| in_home().find(|path| path.exists()))?;
    find(&std::fs::read_to_string(path).ok()?, host, user)
}

/// The `default` entry is passed over, since it would give its password to whatever host a notebook names.
fn find(text: &str, host: &str, user: &str) -> Option<String> {
    let mut words = TOKEN.captures_iter(text).filter_map(|token| {
        let quoted = token.get(1).map(|word| word.as_str().replace("\\\"", "\"").replace("\\\\", "\\"));
        quoted.or_else(|| Some(token.get(2)?.as_str().to_owned()))
    });
    let mut entries: Vec<[String; 3]> = Vec::new();
    while let Some(keyword) = words.next() {
        let value = if keyword == "default" { String::new() } else { words.next().unwrap_or_default() };
        match (keyword.as_str(), entries.last_mut()) {
            ("machine" | "default", _) => entries.push([value, String::new(), String::new()]),
            ("login", Some([_, login, _])) => *login = value,
            ("password", Some([.., password])) => *password = value,
            _ => {}
        }
    }
    entries.retain(|[machine, login, _]| machine.eq_ignore_ascii_case(host) && (user.is_empty() || user == login));
    entries.first().map(|[_, login, password]| format!("{login}:{password}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_gets_only_its_own_password() {
        let text = "# mine\nmacdef init\nmachine a login x\n\nmachine a login ana password \"p \\\"q\"\n\
                    machine a\n  login bo\n  password #2\ndefault login all password any\n";
        assert_eq!(find(text, "A", "").unwrap(), "ana:p \"q");
        assert_eq!(find(text, "a", "bo").unwrap(), "bo:#2");
        assert_eq!(find(text, "b", ""), None);
    }
}
