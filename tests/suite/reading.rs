//! Files of every format, in the states in which people have them.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, SystemTime};

use crate::workspace::Workspace;

const ROLES: &str = "time,user,event";

/// The rows of some fields of a file called `name`.
#[track_caller]
fn rows(name: &str, text: &str, fields: &str) -> String {
    let out = Workspace::with(&[(name, text)]).output(&["read", name, "--fields", fields]);
    out.split_once('\n').unwrap().1.trim_end().into()
}

fn access_line(ip: &str, path: &str, agent: &str) -> String {
    format!("{ip} - - [05/Jan/2026:10:00:00 +0000] \"GET {path} HTTP/1.1\" 200 12 \"-\" \"{agent}\"\n")
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn web_logs_have_the_same_fields_whoever_wrote_them() {
    for text in [
        r#"example.org:443 192.0.2.1 - - [05/Jan/2026:11:00:00 +0100] "GET /a?b=1 HTTP/1.1" 200 12 "-" "Heron 2""#,
        "#Fields: date time c-ip cs-host cs-method cs-uri-stem cs-uri-query sc-status sc-bytes cs(User-Agent)\n\
         2026-01-05 10:00:00 192.0.2.1 example.org GET /a b=1 200 12 Heron+2",
        "#Date: 05-Jan-2026 00:00:00\n#Fields: time c-ip cs(Host) cs-method cs-uri sc-status bytes cs(User-Agent)\n\
         10:00:00 192.0.2.1 example.org GET /a?b=1 200 12 \"Heron 2\"",
        "#Fields: date time x-edge-location sc-bytes c-ip cs-method cs-uri-stem sc-status cs(User-Agent) cs-uri-query x-host-header\n\
         2026-01-05\t10:00:00\tFRA2\t12\t192.0.2.1\tGET\t/a\t200\tHeron%202\tb=1\texample.org",
        r#"h2 2026-01-05T10:00:00.000000Z app/lb/1 192.0.2.1:2817 10.0.0.1:80 0.0 0.1 0.0 200 200 34 12 "GET https://example.org:443/a?b=1 HTTP/2.0" "Heron 2" - -"#,
        r#"2026-01-05T10:00:00.000000Z lb 192.0.2.1:2817 10.0.0.1:80 0.0 0.1 0.0 200 200 34 12 "GET http://example.org:80/a?b=1 HTTP/1.1" "Heron 2" - -"#,
        r#"{"ts":1767607200.0,"request":{"remote_ip":"192.0.2.1","method":"GET","host":"example.org","uri":"/a?b=1","headers":{"User-Agent":["Heron 2"]}},"user_id":"","size":12,"status":200,"resp_headers":{}}"#,
        r#"{"ClientIP":"192.0.2.1","EdgeStartTimestamp":1767607200000000000,"ClientRequestHost":"example.org","ClientRequestMethod":"GET","ClientRequestURI":"/a?b=1","EdgeResponseStatus":200,"EdgeResponseBytes":12,"ClientRequestUserAgent":"Heron 2"}"#,
    ] {
        let found = rows("a.log", text, "time,user,event,vhost,method,url,query,status,bytes,agent");
        assert_eq!(found, "2026-01-05T10:00:00Z,192.0.2.1,/a,example.org,GET,/a?b=1,b=1,200,12,Heron 2", "{text}");
    }
}

#[test]
fn roles_are_found_in_exports_and_other_logs() {
    for text in [
        r#"{"type":"track","messageId":"m","anonymousId":"ana","event":"pay","timestamp":"2026-01-05T10:00:00Z"}"#,
        r#"{"amplitude_id":"ana","user_id":"other","event_type":"pay","event_time":"2026-01-05 10:00:00.000000"}"#,
        r#"{"event":"pay","properties":{"time":1767607200,"distinct_id":"ana","$user_id":null,"user_id":"other"}}"#,
        r#"{"uuid":"1","event":"pay","distinct_id":"ana","timestamp":"2026-01-05T10:00:00+00:00","properties":{}}"#,
        r#"{"@timestamp":"2026-01-05T10:00:00Z","user":{"id":"ana"},"event":{"action":"pay"},"time":0.25}"#,
        "{\n  \"ts\": 1767607200000,\n  \"uid\": \"ana\",\n  \"action\": \"pay\"\n}\n",
        "unixtime=1767607200\tuser=ana\tevent=pay",
        "<34>1 2026-01-05T10:00:00Z ana pay 7 - [a b=\"\\]\"] hello",
        "2026-01-05T11:00:00.000000+01:00 ana pay[7]: hello",
        "Date,Time,Customer ID,Event Name\n5 Jan 2026,10:00,ana,pay",
        "user\tdate\tevent\nana\t46027.4166666667\tpay",
        "user   time                   event\n----   ----                   -----\nana    2026-01-05 10:00:00    pay",
    ] {
        assert_eq!(rows("a.log", text, ROLES), "2026-01-05T10:00:00Z,ana,pay", "{text}");
    }
}

#[test]
fn syslog_takes_its_year_from_the_file_and_says_so() {
    let workspace = Workspace::with(&[("syslog", "Dec 31 23:59:59 web cron[1]: a\nJan  1 00:00:01 web sshd: b\n")]);
    let written = SystemTime::UNIX_EPOCH + Duration::from_secs(1_767_607_200);
    File::options().write(true).open(workspace.path("syslog")).unwrap().set_modified(written).unwrap();
    let ran = workspace.run(&["read", "syslog", "--fields", "time,event"]);
    assert_eq!(ran.out, "time,event\n2025-12-31T23:59:59Z,cron\n2026-01-01T00:00:01Z,sshd\n");
    assert!(ran.err.contains("no year"), "{}", ran.err);
}

#[test]
fn an_application_log_has_a_time_a_level_and_a_message() {
    for text in ["2026-01-05 10:00:00,000 - WARN - slow", "[2026-01-05T11:00:00+01:00] [WARN] slow"] {
        assert_eq!(rows("a.log", text, "time,event,message"), "2026-01-05T10:00:00Z,WARN,slow");
    }
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for text in [
        "\u{feff}user,amount\r\nana,1.5\r\n,\r\nbo,2\r\n",
        "user,amount\rana,1.5\rbo,2",
        "sep=;\nuser;amount;\nana;1,5;\nbo;2;\n",
        "Orders\n\n User | Amount \n ana | 1.5\n bo | 2\n",
        "Exported by,Ana,\nRows,2,\nuser,amount,note\nana,1.5,\nbo,2,x\n",
        "Who,How much,\nuser,amount,note\nana,1.5,\nbo,2,x\n",
        ",user,amount\n0,ana,1.5\n1,bo,2\n",
        "# a comment, with commas, above\nuser,amount\nana,1.5,\nuser,amount\nbo,2,\n",
        "\"user\"\t\"amount\"\n\"ana\"\t\"1.5\"\n\"bo\"\t\"2\"\n",
        "user\tamount\tnote\nana\t1.5\t\"two\nlines\"\nbo\t2\t\n",
    ] {
        assert_eq!(rows("a.csv", text, "user,amount + 0"), "ana,1.5\nbo,2", "{text}");
    }
}

#[test]
fn a_header_is_told_from_data() {
    let read = |text| Workspace::with(&[("a.csv", text)]).run(&["read", "a.csv"]);
    assert_eq!(read("country,2024,2025\nTR,5,9\n").out, "country,2024,2025\nTR,5,9\n");
    assert_eq!(read("a,a,\n1,2,3\n").out, "a,a_2,column3\n1,2,3\n");
    let bare = read("ana,2026-01-05\nbo,2026-01-06\n");
    assert_eq!(bare.out, "column1,column2\nana,2026-01-05\nbo,2026-01-06\n");
    assert!(bare.err.contains("`columns`"), "{}", bare.err);
}

#[test]
fn day_order_is_settled_far_into_a_file_or_by_its_siblings() {
    let late = format!("user,date\n{}bo,13/04/2025\n", format!("{},03/04/2025\n", "a".repeat(500)).repeat(300));
    let workspace = Workspace::with(&[
        ("late.csv", &late),
        ("open.csv", "user,date\nana,03/04/2025\n"),
        ("us.csv", "USER,DATE\nana,04/13/2025\n"),
    ]);
    let days = |files: &[&str]| {
        workspace.output(&[&["query", "SELECT date(time) AS day FROM logs GROUP BY day ORDER BY day"], files].concat())
    };
    assert_eq!(days(&["late.csv"]), "day\n2025-04-03\n2025-04-13\n");
    assert_eq!(days(&["open.csv", "late.csv", "us.csv"]), "day\n2025-04-03\n2025-04-13\n");
    assert!(workspace.run(&["read", "open.csv", "--fields", "time"]).err.contains("03/04/2025"));
}

#[test]
fn a_point_is_never_taken_for_a_thousands_mark_without_evidence() {
    assert_eq!(rows("a.jsonl", r#"{"ids":"1,25","n":1.234}"#, "n + 0"), "1.234");
    assert_eq!(rows("a.csv", "a;n\n1,5;1.234\n", "n + 0"), "1234");
    let ran = Workspace::with(&[("a.csv", "a;n\nx;1.234\n")]).run(&["read", "a.csv", "--fields", "n + 0"]);
    assert!(ran.status != Some(0) && ran.err.contains("1.234"), "{}", ran.err);
}

#[test]
fn files_of_different_kinds_are_matched_by_name_and_keep_their_order() {
    let workspace = Workspace::with(&[
        ("logs/1.csv", "user,amount\nana,1\n"),
        ("logs/2.jsonl", r#"{"userId":"bo","amount":2}"#),
        ("logs/3.csv", "AMOUNT,User\n3,cy\n"),
        ("logs/4.csv", "user\ndee\n"),
        ("logs/5.csv", ""),
        ("logs/plan=a%2Fb/6.csv", "user,amount\neve,6\n"),
    ]);
    let out = workspace.output(&["read", "logs", "--fields", "user,amount,plan"]);
    assert_eq!(out, "user,amount,plan\nana,1,\nbo,2,\ncy,3,\ndee,,\neve,6,a/b\n");
}

#[test]
fn late_keys_are_found_in_files_and_pipes_and_slips_are_pointed_out() {
    let early = format!("{{\"amount\":\"{}\"}}\n", "x".repeat(1000)).repeat(300);
    let workspace = Workspace::with(&[("a.jsonl", &format!("{early}{{\"coupon\":\"NEW\"}}\n"))]);
    assert_eq!(workspace.output(&["read", "a.jsonl", "--where", "amount IS NULL"]), "amount,coupon\n,NEW\n");
    let mut piped = workspace.command(&["read", "-", "--where", "amount IS NULL"]);
    let piped = piped.stdin(File::open(workspace.path("a.jsonl")).unwrap()).output().unwrap();
    assert_eq!(piped.stdout, b"amount,coupon\n,NEW\n");
    assert_eq!(workspace.run(&["read", "a.jsonl", "--fields", "coupon"]).err, "");
    let slip = workspace.run(&["read", "a.jsonl", "--fields", "amuont"]).err;
    assert!(slip.contains("no record has `amuont`: did you mean `amount`?"), "{slip}");
}

#[test]
fn archives_are_opened_by_content_and_damaged_ones_are_named() {
    let line = |number| access_line(&format!("192.0.2.{number}"), "/", "Heron");
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in [("a.log", line(3).into_bytes()), ("__MACOSX/._a.log", vec![1; 99]), ("b.gz", gzip(&line(4)))]
    {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2.write_all(line(6).as_bytes()).unwrap();
    let workspace = Workspace::with(&[]);
    let zip = zip.finish().unwrap().into_inner();
    let zstd = zstd::encode_all(line(5).as_bytes(), 1).unwrap();
    let archives = [[gzip(&line(1)), gzip(&line(2))].concat(), zip, zstd, bzip2.finish().unwrap()];
    for (name, bytes) in ["a", "b", "c", "d"].into_iter().zip(archives) {
        workspace.write(&format!("logs/{name}"), &bytes);
        workspace.write("cut.log", &bytes[..bytes.len() - 9]);
        assert!(workspace.failure(1, &["read", "cut.log"]).contains("cut.log: the archive is cut off"));
    }
    let expected: String = (1..=6).map(|number| format!("192.0.2.{number}\n")).collect();
    assert_eq!(workspace.output(&["read", "logs", "--fields", "ip"]), format!("ip\n{expected}"));
}

#[test]
fn a_workbook_is_read_past_its_cover_and_title() {
    use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
    let mut book = Workbook::new();
    book.add_worksheet().set_name("Cover").unwrap().write(0, 0, "Report").unwrap();
    let sheet = book.add_worksheet().set_name("Orders").unwrap();
    sheet.write(0, 0, "Orders").unwrap().write_row(2, 1, ["User", "Date", "Amount"]).unwrap();
    let time = ExcelDateTime::parse_from_str("2026-01-05 10:00:00").unwrap();
    let format = Format::new().set_num_format("d/m/yy");
    sheet.write(3, 1, "007").unwrap().write_with_format(3, 2, &time, &format).unwrap().write(3, 3, 0.1 + 0.2).unwrap();
    let workspace = Workspace::with(&[]);
    book.save(workspace.path("a.xlsx")).unwrap();
    let ran = workspace.run(&["read", "a.xlsx", "--fields", "user,time,Amount"]);
    assert_eq!(ran.out, "user,time,Amount\n007,2026-01-05T10:00:00Z,0.3\n");
    assert!(ran.err.contains("a.xlsx#Cover"), "{}", ran.err);
    assert_eq!(workspace.output(&["read", "a.xlsx#cover"]), "Report\n");
}

#[test]
fn what_is_no_log_is_refused() {
    let workspace = Workspace::with(&[
        (
            "prose.txt",
            "It was a bright day, and the clocks were wrong.\nNobody minded at all.\nThe end came soon after that.\n",
        ),
        ("page.html", "<!doctype html>\n<p>Not found</p>\n"),
    ]);
    workspace.write("program.log", (0..=255).cycle().take(4000).collect::<Vec<u8>>());
    for name in ["prose.txt", "page.html", "program.log"] {
        assert!(workspace.failure(1, &["read", name]).contains(&format!("{name}: it is not a log")));
    }
    assert_eq!(
        workspace.output(&["read", "page.html", "--format", "lines"]),
        "line\n<!doctype html>\n<p>Not found</p>\n"
    );
}

#[test]
fn bots_and_assets_can_be_left_out() {
    let log = [("/", "Firefox/128.0"), ("/a.css", "Firefox/128.0"), ("/", "Googlebot/2.1")];
    let log: String = log.iter().map(|(path, agent)| access_line("192.0.2.1", path, agent)).collect();
    let notebook = "felucca = 1\n[[cell]]\nid = 'logs'\nop = 'read'\npath = 'a.log'\nexclude = ['bots', 'assets']\n";
    let workspace = Workspace::with(&[("a.log", &log), ("n.felucca", notebook)]);
    let out = workspace.output(&["run", "n.felucca", "--show", "logs"]);
    assert!(out.lines().count() == 2 && out.contains("GET / ") && out.contains("Firefox"), "{out}");
}

/// Only Linux takes the configuration folder from the environment.
#[test]
#[cfg(target_os = "linux")]
fn the_manuals_own_format_is_detected_and_explained() {
    let manual = include_str!("../../docs/format-files.md");
    let block = |language: &str| manual.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap();
    let workspace =
        Workspace::with(&[(".config/felucca/formats/shop.toml", block("toml")), ("shop.log", block("text"))]);
    assert_eq!(workspace.output(&["read", "shop.log", "--fields", "time,user,event,item"]), block("csv"));

    workspace.output(&["query", "SEGMENT * BY item", "shop.log", "--save", "n.felucca"]);
    let plan = workspace.output(&["explain", "n.felucca", "--show", "result"]);
    assert!(plan.contains("read shop.log as shop") && plan.contains("*     item = url_param(url, 'item')"), "{plan}");

    workspace.write(".config/felucca/formats/shop.toml", "scanner = 'pattern'\npatern = '$a'");
    assert!(workspace.failure(2, &["read", "shop.log"]).contains("shop.toml"));
}

#[test]
fn a_missing_brace_in_an_array_costs_one_record() {
    let good = |n: u32| format!("{{\"n\":{n},\"list\":[{{}},{{\"a\":{{}}}}]}},\n");
    let text = format!("[{}{{\"n\":9,\"list\":[1],\n{}{{\"n\":4}}]", good(1) + &good(2), good(3));
    let ran = Workspace::with(&[("a.json", &text)]).run(&["read", "a.json", "--fields", "n"]);
    assert_eq!(ran.out, "n\n1\n2\n3\n4\n");
    assert!(ran.err.contains("1 line was rejected") && ran.err.contains("a.json:3"), "{}", ran.err);
}

#[test]
fn addresses_that_look_like_numbers_do_not_set_a_file_apart() {
    let log = |first: &str| format!("ip,n\n{first},1\n10.0.0.1,2\n10.0.0.2,3\n");
    let notebook = "felucca = 1\ncell = [{ id = 'logs', op = 'read', path = '*.csv' }]";
    let workspace =
        Workspace::with(&[("a.csv", &log("10.100.200.123")), ("b.csv", &log("10.0.0.3")), ("n.felucca", notebook)]);
    assert!(workspace.output(&["explain", "n.felucca"]).contains("read 2 files"));
}
