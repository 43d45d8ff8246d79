//! Random records, written as each format's producers write them, must read back as they were. Damaged at random,
//! they must still obey the `laws`.

mod laws;
mod layers;
mod lines;

use fastrand::Rng;

use laws::{read, stack, strings};

type Row = [Option<String>; 3];

const PIECES: [&str; 24] = [
    "a",
    "ana",
    "7",
    "0",
    " ",
    "  ",
    ",",
    "\"",
    "\\",
    "=",
    "\t",
    "\n",
    "\r",
    "é",
    "😀",
    "{",
    "}",
    "[",
    "]",
    ":",
    "-",
    "#",
    "/",
    "a longer run of text that crosses a vector's edge",
];

/// Never empty or a lone dash, which several formats write for null.
fn text(random: &mut Rng, banned: &str) -> String {
    let pieces = (0..random.usize(..5)).map(|_| PIECES[random.usize(..PIECES.len())]);
    std::iter::once("v").chain(pieces.filter(|piece| !piece.contains(|c| banned.contains(c)))).collect()
}

fn backslashed(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r")
}

fn as_nginx_escapes(text: &str) -> String {
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && !b"\"\\".contains(&byte);
    text.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("\\x{byte:02X}") }).collect()
}

fn doubled(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

fn cells(row: &Row, null: &str, write: impl Fn(&str) -> String) -> [String; 3] {
    row.each_ref().map(|value| value.as_deref().map_or(null.into(), &write))
}

fn pairs(row: &Row, write: impl Fn(&str) -> String) -> Vec<String> {
    let pair = |(key, value): (&str, &Option<String>)| Some(format!("{key}={}", write(value.as_ref()?)));
    ["a", "b", "c"].into_iter().zip(row).filter_map(pair).collect()
}

fn object(row: &Row) -> serde_json::Value {
    let [a, b, c] = row;
    serde_json::json!({ "a": a, "inner": { "a": [c, { "b": -1.5e30 }, [], {}], "c": true }, "b": b, "n": 10, "c": c })
}

/// `banned` are the characters that the format cannot hold.
fn check(name: &str, fields: [&str; 3], banned: &str, write: impl Fn(&Row) -> String) {
    let stack = stack(name);
    let mut random = Rng::with_seed(7);
    for _ in 0..60 {
        let row =
            |_| std::array::from_fn(|column| (column == 0 || random.u8(..5) > 0).then(|| text(&mut random, banned)));
        let rows: Vec<Row> = (0..4).map(row).collect();
        let end = ["\n", "\r\n"][random.usize(..2)];
        let mut bytes =
            (rows.iter().map(&write).collect::<Vec<_>>().join(end) + ["", end][random.usize(..2)]).into_bytes();
        let reading = read(&stack, &bytes, &strings(&fields), random.u64(1..300));
        assert_eq!(reading.rows, rows, "{}", bytes.escape_ascii());
        for _ in 0..3 {
            let at = random.usize(..=bytes.len());
            let piece = [PIECES[random.usize(..PIECES.len())].as_bytes(), b"", b"\0", b"\xff"][random.usize(..4)];
            bytes.splice(at..bytes.len().min(at + random.usize(..4)), piece.iter().copied());
            laws::check(&stack, &bytes);
        }
    }
}

const ABC: [&str; 3] = ["a", "b", "c"];

#[test]
fn access_logs() {
    for escape in [backslashed, as_nginx_escapes] {
        check("access", ["request", "referer", "agent"], "", |row| {
            let [request, referer, agent] = cells(row, "-", escape);
            let client = ["192.0.2.1 - -", "example.org:80 ::1 - ana"][request.len() % 2];
            format!(r#"{client} [05/Jan/2026:10:00:00 +0000] "{request}" 200 12 "{referer}" "{agent}""#)
        });
    }
}

#[test]
fn json() {
    check("json", ABC, "", |row| object(row).to_string());
    check("json_array", ABC, "", |row| format!("{:#},", object(row)));
}

#[test]
fn key_value_pairs() {
    check("tskv", ABC, "", |row| format!("tskv\t{}", pairs(row, backslashed).join("\t")));
    check("logfmt", ABC, "", |row| pairs(row, |text| format!("\"{}\"", backslashed(text))).join(" "));
    check("logfmt", ABC, " \n\r", |row| pairs(row, str::to_owned).join("  "));
}

#[test]
fn delimited_tables() {
    let quoted_if_need_be = |text: &str| if text.contains([',', '\n', '\r']) { doubled(text) } else { text.into() };
    check("csv", ABC, "", |row| cells(row, "", doubled).join(","));
    check("csv", ABC, "", |row| cells(row, "", quoted_if_need_be).join(","));
    let escaped = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    check("backslashed_csv", ABC, "", |row| cells(row, "", escaped).join(","));
    check("tsv", ABC, "\t\n\r", |row| cells(row, "", str::to_owned).join("\t"));
}

#[test]
fn spaced_values() {
    check("w3c", ABC, "\t\n\r", |row| cells(row, "-", doubled).join(" "));
    check("w3c", ABC, "\t\n\r", |row| format!("#Fields: a b c\n{}", cells(row, "-", str::to_owned).join("\t")));
    check("fixed", ABC, "", |row| cells(row, "-", |text| format!("\"{}\"", backslashed(text))).join(" ") + " more");
    check("padded", ABC, "\n\r", |row| format!(" {}", cells(row, "\"\"", doubled).join("   ")));
}

#[test]
fn patterns() {
    check(r#""$a" $status "$b"|$c"#, ABC, "", |row| {
        let [a, b, c] = cells(row, "-", as_nginx_escapes);
        format!(r#""{a}" 200 "{b}"|{c}"#)
    });
    check("^(?<a>[^|]*)[|](?<b>[^|]*)[|](?<c>.*)$", ABC, "\n\r", |row| cells(row, "-", str::to_owned).join("|"));
}

#[test]
fn envelopes() {
    check("envelope", ABC, "", |row| {
        format!(r#"{}]}}], "y": [{{}}]}} {{"x": 2, "r": [{{"s": []}}, {{"s": ["#, object(row))
    });
}

#[test]
fn wrapped_lines_that_were_cut_anywhere() {
    let halves = |row: &Row| {
        let text = object(row).to_string();
        let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
        [first.to_owned(), second.to_owned()]
    };
    check("cri json", ABC, "", |row| {
        let [first, second] = halves(row);
        format!("o P {first}\ne F \no F {second}")
    });
    check("prefix docker json", ABC, "", |row| {
        let [first, second] = halves(row);
        [first, second + "\n"].map(|part| format!("o:{}", serde_json::json!({ "log": part }))).join("\n")
    });
    check("log json", ABC, "", |row| format!("2026-01-05 10:00:00 INFO {}\n\tat a", object(row)));
}
