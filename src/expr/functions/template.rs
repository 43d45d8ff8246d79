//! `template`: a message without the parts that vary.
//!
//! Every kind of value has the same marker. One place in a message may hold several kinds, such as a hexadecimal id
//! that happens to have no letters, and that must not split the message into two templates.

use super::Function;

const MARKER: &str = "<*>";

pub const FUNCTIONS: &[Function] = &[Function {
    signature: "template(text)",
    help: "The message with `<*>` in place of its numbers, ids, addresses, paths, times, sizes and quoted values, so \
           that messages of one kind are equal. Of a stack trace, only the last exception is kept.",
    examples: &[
        ("template('order 1041 failed after 3.5 s for 192.0.2.7')", "order <*> failed after <*> for <*>"),
        (r#"template('no file /srv/b.txt for user "ana"')"#, "no file <*> for user <*>"),
    ],
    build: |call| call.rewrite(write_template),
}];

/// What belongs to the value before it.
#[rustfmt::skip]
const UNITS: &[&str] = &[
    "ns", "us", "µs", "μs", "ms", "s", "sec", "secs", "second", "seconds", "millis", "milliseconds", "m", "min", "mins",
    "minute", "minutes", "h", "hour", "hours", "day", "days", "B", "byte", "bytes", "kB", "KB", "MB", "GB", "TB", "KiB",
    "MiB", "GiB", "TiB", "AM", "PM", "UTC", "GMT", "CET", "CEST", "EST", "EDT", "CST", "CDT", "PST", "PDT",
];
#[rustfmt::skip]
const MONTHS_AND_DAYS: &[&str] = &[
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday",
];
/// How the names of files and hosts end.
const ENDINGS: &[&str] = &[
    "com", "net", "org", "io", "dev", "edu", "gov", "de", "uk", "fr", "ru", "local", "internal", "txt", "log", "csv",
    "json", "xml", "yml", "yaml", "html", "css", "js", "php", "pdf", "png", "jpg", "jpeg", "gif", "svg", "zip", "gz",
    "xlsx", "docx", "tmp",
];
/// Words with digits that are no ids.
const TERMS: &[&str] = &[
    "s3", "ec2", "k8s", "ipv4", "ipv6", "http2", "utf8", "utf-8", "base64", "md5", "sha1", "sha256", "oauth2", "x509",
    "2fa", "i18n", "log4j",
];
const QUOTES: [(char, &[char]); 5] =
    [('"', &['"']), ('\'', &['\'']), ('`', &['`', '\'']), ('“', &['”']), ('‘', &['’'])];

fn write_template(message: &str, out: &mut String) {
    let mut lines = message.lines().map(str::trim).filter(|line| !line.is_empty());
    write_line(lines.next().unwrap_or_default(), out);
    if lines.clone().any(is_stack_frame) {
        lines.rfind(|line| names_exception(line)).into_iter().for_each(|line| write_line(line, out));
    } else {
        lines.for_each(|line| write_line(line, out));
    }
}

/// As Java, .NET, JavaScript, Python, PHP, Go, Rust and Ruby write them.
fn is_stack_frame(line: &str) -> bool {
    let starts = ["at ", "File \"", "Traceback (", "#0 ", "goroutine ", "stack backtrace:"];
    starts.iter().any(|start| line.starts_with(start)) || line.contains(":in `") || line.contains(":in '")
}

fn names_exception(line: &str) -> bool {
    let name = line.trim_start_matches("Caused by: ").split(": ").next().unwrap_or_default().trim_end_matches(':');
    let is_name = name.chars().all(|letter| is_in_word(letter) || ".$:\\".contains(letter));
    is_name && (name.ends_with("Error") || name.ends_with("Exception") || is_class(name))
}

/// Such as `org.h2.Driver`.
fn is_class(word: &str) -> bool {
    let Some((package, name)) = word.rsplit_once('.') else { return false };
    package.starts_with(char::is_alphabetic) && matches!(name.as_bytes(), [b'A'..=b'Z', b'a'..=b'z', ..])
}

fn write_line(line: &str, out: &mut String) {
    let mut rest = line;
    // A search for a closing quote that failed once would fail again, and make the time quadratic.
    let mut unclosed = [false; QUOTES.len()];
    write_space(out);
    while let Some(first) = rest.chars().next() {
        let before = line[..line.len() - rest.len()].chars().next_back().unwrap_or(' ');
        let quote = QUOTES.iter().position(|(open, _)| *open == first);
        let length = if first.is_whitespace() {
            write_space(out);
            first.len_utf8()
        } else if let Some(quote) = quote.filter(|quote| !unclosed[*quote] && (first == '"' || !is_in_word(before))) {
            let length = quoted_length(rest, QUOTES[quote].1);
            unclosed[quote] = length.is_none();
            match length {
                Some(length) if !is_key(&rest[length..], out) => write_marker(out),
                _ => out.push_str(&rest[..length.unwrap_or(first.len_utf8())]),
            }
            length.unwrap_or(first.len_utf8())
        } else if let Some(length) = location_length(rest).filter(|_| !is_in_word(before) && before != '<') {
            write_marker(out);
            length
        } else if is_in_word(first) || !is_in_word(before) && starts_signed_number(rest) {
            write_word(rest, out)
        } else {
            out.push(first);
            first.len_utf8()
        };
        rest = &rest[length..];
    }
}

fn write_space(out: &mut String) {
    if !out.is_empty() && !out.ends_with(' ') {
        out.push(' ');
    }
}

/// Values in a row, such as a list or a date and a time, share one marker.
fn write_marker(out: &mut String) {
    let kept = out.trim_end_matches([' ']);
    match kept.strip_suffix([',', ':']).unwrap_or(kept) {
        kept if kept.ends_with(MARKER) => out.truncate(kept.len()),
        _ => out.push_str(MARKER),
    }
}

/// Chinese and Japanese have no spaces, so there a number must not take its neighbours with it.
fn is_in_word(letter: char) -> bool {
    letter == '_' || letter.is_alphanumeric() && letter < '\u{2e80}'
}

fn starts_signed_number(text: &str) -> bool {
    matches!(text.as_bytes(), [b'-' | b'+', b'0'..=b'9', ..])
}

/// Up to and with the closing quote. An apostrophe within a word closes nothing.
fn quoted_length(text: &str, closers: &[char]) -> Option<usize> {
    let mut letters = text.char_indices().skip(1);
    while let Some((at, letter)) = letters.next() {
        let end = at + letter.len_utf8();
        if letter == '\\' {
            letters.next();
        } else if closers.contains(&letter) && (letter == '"' || !text[end..].starts_with(is_in_word)) {
            return Some(end);
        }
    }
    None
}

/// Whether quoted text is a key of an object, given what follows it and what was written before it.
fn is_key(after: &str, out: &str) -> bool {
    after.starts_with(':') && out.trim_end().ends_with(['{', ','])
}

/// Of the URL or path that the text starts with.
fn location_length(text: &str) -> Option<usize> {
    let is_location = match text.as_bytes() {
        [b'/', ..] | [b'.' | b'~', b'/', ..] | [b'.', b'.', b'/', ..] | [b'\\', b'\\', ..] => true,
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => true,
        bytes => {
            let scheme = bytes.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            scheme > 0 && bytes[scheme..].starts_with(b"://")
        }
    };
    let ends = |letter: char| letter.is_whitespace() || "\"'<>".contains(letter);
    is_location
        .then(|| text[..text.find(ends).unwrap_or(text.len())].trim_end_matches(['.', ',', ';', ':', ')', ']']).len())
}

/// Writes the word that the text starts with, and gives its length. Signs between letters are part of it.
fn write_word(text: &str, out: &mut String) -> usize {
    let mut length = 0;
    for (at, letter) in text.char_indices() {
        if is_in_word(letter) {
            length = at + letter.len_utf8();
        } else if !(at == length && "-+.:/\\@%".contains(letter)
            || at == length + 1 && text[length..].starts_with("::"))
            || text[at..].starts_with("://")
        {
            break;
        }
    }
    let (word, after) = text.split_at(length);
    let follows_value = out.strip_suffix(' ').is_some_and(|out| out.ends_with(MARKER));
    if is_network_address(word) || follows_value && UNITS.contains(&word) || is_part_of_date(word, after) {
        write_marker(out);
        return length;
    }
    for (index, part) in word.split(':').enumerate() {
        out.extend((index > 0).then_some(':'));
        if is_value(part) { write_marker(out) } else { out.push_str(part) }
    }
    length
}

/// IPv6 or MAC.
fn is_network_address(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b':') && word.matches(':').count() > 1
}

fn is_part_of_date(word: &str, after: &str) -> bool {
    let is_name = |word: &str| MONTHS_AND_DAYS.iter().any(|name| *name == word || name[..3] == *word);
    let next = || after.trim_start_matches([',', ' ']);
    word.starts_with(char::is_uppercase)
        && is_name(word)
        && (next().starts_with(|next: char| next.is_ascii_digit()) || next().get(..3).is_some_and(is_name))
}

fn is_value(word: &str) -> bool {
    if word.bytes().any(|byte| byte.is_ascii_digit()) {
        return !TERMS.iter().any(|term| term.eq_ignore_ascii_case(word)) && (!is_class(word) || word.contains('@'));
    }
    let slashes = word.matches(['/', '\\']).count();
    let ending = word.rsplit_once('.').map(|(_, ending)| ending);
    word.contains('@')
        || slashes > 1
        || ending.is_some_and(|ending| slashes > 0 || ENDINGS.contains(&ending))
        || word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn template(message: &str) -> String {
        let mut out = String::new();
        write_template(message, &mut out);
        out
    }

    #[test]
    fn every_kind_of_value_becomes_the_marker() {
        let values = "7|-3.5e-4|1,204|0x7ffe|deadbeef|3f2504e0-4f89-11d3-9a0c-0305e82c3301|cus_9xK|web-7d9f8-xkcdq|\
                      192.0.2.7:443|2001:db8::ff00:42|aa:bb:cc:dd:ee:ff|ana.b+x@example.org|db.example.com|\
                      https://example.org/a?b=c&d=e|s3://bucket/key|/|/var/tmp/a b.png|./a|C:\\Users\\ana|src/main.rs|\
                      report.pdf|2026-01-05T10:00:00+01:00|2026-01-05 10:00:00,123 UTC|Mon Jan  5 10:00:00 2026|\
                      Tue, 6 May 2026 9:05 PM|12ms|3.5 s|1h 5m|2 minutes|4 MiB|'ana'|'it's'|\"a \\\" b\"|“x y”|`x'|''|1, 2, 3";
        for value in values.split('|') {
            assert_eq!(template(&format!("got {value}, then ({value}).")), "got <*>, then (<*>).", "{value}");
        }
    }

    #[test]
    fn words_stay() {
        for message in [
            "can't read the users' files, and won't retry",
            "I/O error in read/write of application/json to S3",
            "org.h2.Driver threw java.io.IOException in Net::HTTP",
            "May not be set: 'tis <b>late</b> - really",
        ] {
            assert_eq!(template(message), message);
        }
        assert_eq!(template("port:80 id=7  ok=true"), "port:<*> id=<*> ok=true");
        assert_eq!(template(r#"sent {"to": "ana", "n":1}"#), r#"sent {"to": <*>, "n":<*>}"#);
        assert_eq!(template("订单1041失败"), "订单<*>失败");
    }

    #[test]
    fn a_stack_trace_leaves_only_its_last_exception() {
        let java = "job 7 died\njava.lang.RuntimeException: x\n\tat a.B.c(B.java:1)\nCaused by: a.b.Timeout: 5 s\n\t... 3 more";
        assert_eq!(template(java), "job <*> died Caused by: a.b.Timeout: <*>");
        let python =
            "failed\r\nTraceback (most recent call last):\n  File \"a.py\", line 3, in f\n    d[k]\nKeyError: 'k'\n";
        assert_eq!(template(python), "failed KeyError: <*>");
        assert_eq!(template("TypeError: x is null\n    at f (/app/a.js:1:2)"), "TypeError: x is null");
        assert_eq!(template("slow: SELECT a\n\tFROM b LIMIT 5"), "slow: SELECT a FROM b LIMIT <*>");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_gives_one_line(message in "[-a1é订 \n'\"“\\\\/:.,+@]{0,24}") {
            prop_assert!(!template(&message).contains('\n'));
        }
    }
}
