//! Logs that nobody described: the layout and the roles that are found, and what is said when the choice is open.

use crate::workspace::{Ran, Workspace};

const FIRST: &str = "2026-01-05T10:00:00Z";

fn read(text: &str, fields: &str) -> Ran {
    Workspace::with(&[("a", text)]).run(&["read", "a", "--fields", fields])
}

/// Its rows, with spaces between them.
#[track_caller]
fn rows(ran: &Ran) -> String {
    assert_eq!(ran.status, Some(0), "{}", ran.err);
    ran.out.lines().skip(1).collect::<Vec<_>>().join(" ")
}

fn request(client: &str, rest: &str) -> String {
    format!("{client} - - [05/Jan/2026:11:00:00 +0100] \"GET /a HTTP/1.1\" 200 12 \"-\" {rest}\n")
}

#[test]
fn every_wrapper_combines_with_every_kind_of_record() {
    let json = |key: &str, text: &str| serde_json::json!({ key: text }).to_string()[1..].to_owned();
    let wrappers: [&dyn Fn(&str) -> String; 9] = [
        &|line| format!("Jan  5 10:00:09 web1 shop[7]: {line}"),
        &|line| format!("<14>1 2026-01-05T10:00:09Z web1 shop 7 - - {line}"),
        &|line| format!("2026-01-05T10:00:09Z stdout P {}\n2026-01-05T10:00:09Z stdout F {}", &line[..9], &line[9..]),
        &|line| format!(r#"{{"stream":"stdout","time":"2026-01-05T10:00:09Z",{}"#, json("log", &format!("{line}\n"))),
        &|line| format!(r#"{{"__REALTIME_TIMESTAMP":"1767607209000000",{}"#, json("MESSAGE", line)),
        &|line| format!("\u{1b}[36mweb_1  |\u{1b}[0m {line}"),
        &|line| format!("[pod/shop-7d9/web] 2026-01-05T10:00:09Z {line}"),
        &|line| format!("logs/shop.log.1:{line}"),
        &|line| format!("syslog.2:12:Jan  5 10:00:09 web1 shop: {line}"),
    ];
    let records = [
        request("192.0.2.1", "\"Heron\"").trim_end().to_owned(),
        r#"{"time":"2026-01-05T10:00:00Z","user":"192.0.2.1","event":"/a"}"#.into(),
        "ts=2026-01-05T10:00:00Z user_id=192.0.2.1 action=/a".into(),
        r#"[2026-01-05T11:00:00+01:00] 7ms 192.0.2.1 "GET /a HTTP/2.0" 200"#.into(),
    ];
    for (wrap, record) in wrappers.iter().flat_map(|wrap| records.iter().map(move |record| (wrap, record))) {
        let text = wrap(record) + "\n";
        let found = rows(&read(&text, "date_trunc('minute', time),user,event"));
        assert_eq!(found, format!("{FIRST},192.0.2.1,/a"), "{text}");
    }
    // Syslog's own stamp has no year and no zone.
    for record in &records {
        assert_eq!(rows(&read(&(wrappers[0](record) + "\n"), "time")), FIRST, "{record}");
    }
}

#[test]
fn no_part_of_a_time_is_dropped() {
    for text in [
        "2026-01-05 11:00:00 +0100 ana came\n2026-01-05 11:00:00 +0100 bo went\n",
        "ana,2026-01-05,11:00:00,+01:00\nbo,2026-01-05,11:00:00,+01:00\n",
        "day hour offset user\n2026-01-05 11:00:00 +0100 ana\n2026-01-05 11:00:00 +0100 bo\n",
        "Order date,Order time (CET),user\n2026-01-05,11:00,ana\n2026-01-05,11:00,bo\n",
        "user,Time (Asia/Tokyo)\nana,2026-01-05 19:00\nbo,2026-01-05 19:00\n",
        "user,local_time,timezone\nana,2026-01-05 19:00,Asia/Tokyo\nbo,2026-01-05 11:00,Europe/Paris\n",
        "user,date,happened\nana,2026-01-05,2026-01-05T10:00:00Z\nbo,2026-01-05,2026-01-05T10:00:00Z\n",
        "####<Jan 5, 2026 2:00:00,000 AM PST> <Info> <up>\n####<Jan 5, 2026 2:00:00,000 AM PST> <Info> <down>\n",
        "peer,seen\n10.1.4.20,2026-01-05T10:00:00Z\n10.1.4.21,2026-01-05T10:00:00Z\n",
        "Date,Time,Time Zone\n2026-01-05,05:00,Eastern Time (US & Canada)\n2026-01-05,05:00,Eastern Time (US & Canada)\n",
        r#"[{"TimeCreated":"\/Date(1767607200000)\/"},{"TimeCreated":"\/Date(1767607200000+0100)\/"}]"#,
        "05-JAN-2026 10:00:00 * 0\nTNS-1: no such service\n05-JAN-2026 10:00:00 * 0\n",
        "date,date_unixtime\n2026-01-05 13:00:00,1767607200\n2026-01-05 13:00:00,1767607200\n",
        "Timestamp                  Thread  PID\n2026-01-05 11:00:00+0100 0x1  Info  7\n2026-01-05 11:00:00+0100 0x2  Info  7\n",
        &"\"2026-01-05 10:00:00\",\"Heron (X11; Linux)\",\"7\"\n".repeat(2),
        &"2026-01-05 10:00:00 INFO audit: allowed=true\tcmd=open\tsrc=/a\n".repeat(2),
        &r#"{"event":{"type":"pay","event_timestamp_ms":1767607200000}}"#.repeat(2),
        "1767607200 ana came back\n1767607200 bo went\n",
    ] {
        let ran = read(text, "time");
        assert_eq!(rows(&ran), format!("{FIRST} {FIRST}"), "{text}");
    }
    assert!(read("2026-01-05 10:00:00-300 came in\n", "time").err.contains("not read as its zone"));
    let log = "10:00:00.120 [main] INFO started\n10:00:01.120 [main] INFO done at last\n";
    let clocks = Workspace::with(&[("a", log)]).run(&["query", "SEGMENT *", "a"]);
    assert!(clocks.err.contains("times of day, but no dates"), "{}", clocks.err);
}

#[test]
fn a_doubt_is_told_to_the_questions_that_it_bears_on() {
    let signups = "user,created_at,seen_on\nana,2024-01-01 09:00,2026-01-05\nana,2024-01-01 09:00,2026-01-06\n";
    let sparse = "user_id,device_id,time\nana,d1,2026-01-05\n,d2,2026-01-05\n,d3,2026-01-05\n,d4,2026-01-05\n";
    let proxied = request("10.0.0.5", "\"A\" \"192.0.2.1\"") + &request("10.0.0.5", "\"A\" \"192.0.2.2\"");
    let balanced = request("10.0.0.5", "\"A\"") + &request("10.0.0.5", "\"B\"");
    let owned = format!("account_id,peer\n{}", "7,10.1.4.20\n7,10.1.4.21\n".repeat(4));
    for (text, field, values, doubt) in [
        (signups, "date(time)", "2026-01-05 2026-01-06", "`created_at` gives other days"),
        (sparse, "user", "d1 d2 d3 d4", "only 25% of the first records have `user_id`"),
        (&proxied, "user", "192.0.2.1 192.0.2.2", "forwarded address"),
        (&owned, "user", ["10.1.4.20 10.1.4.21"; 4].join(" ").as_str(), "since `account_id` is the same"),
        ("time,timezone\n2026-01-05 10:00,Home\n", "hour(time)", "10", "holds no zone that is known"),
        (&balanced, "user", "10.0.0.5 10.0.0.5", "proxy or balancer"),
        ("user,n\nundefined,1\nAna@Example.org,2\n", "user || ',' || n", "\"\" \"ana@example.org,2\"", "placeholder"),
    ] {
        let ran = read(text, field);
        assert_eq!(rows(&ran), values, "{text}");
        assert!(ran.err.contains(doubt), "{}", ran.err);
        assert_eq!(read(text, "1").err, "");
    }
}

#[test]
fn a_user_that_the_first_records_lack_is_pointed_out() {
    let anonymous = format!("{{\"user_id\":null,\"device_id\":\"{}\"}}\n", "d".repeat(200)).repeat(1000);
    let ran = read(&format!("{anonymous}{{\"user_id\":\"ana\",\"device_id\":\"d\"}}\n"), "length(user)");
    assert!(ran.err.contains("1 record with `user_id`, which the first records lack"), "{}", ran.err);
}

#[test]
fn duplicates_are_counted_across_files_and_can_be_left_out() {
    let event = |id: &str| format!(r#"{{"messageId":"{id}","type":"track","userId":"ana"}}"#) + "\n";
    let workspace =
        Workspace::with(&[("a", &["1", "2", ""].map(event).concat()), ("b", &["2", "3", ""].map(event).concat())]);
    let all = workspace.run(&["read", "a", "b", "--fields", "'#' || messageId"]);
    assert!(all.err.contains("1 record with the `messageId` of an earlier one"), "{}", all.err);
    let kept = workspace.run(&["read", "a", "b", "--fields", "'#' || messageId", "--exclude", "duplicates"]);
    assert_eq!((rows(&kept).as_str(), kept.err.as_str()), ("#1 #2 # #3 #", ""));
}

#[test]
fn an_envelope_is_opened_unless_it_is_a_record_or_is_named() {
    let list = format!(r#"[{{"at":"{FIRST}","n":1}},{{"at":"{FIRST}","n":2}}]"#);
    let envelope = format!(r#"{{"page":7,"things":{list}}}"#);
    assert_eq!(rows(&read(&envelope, "n,page")), "1,7 2,7");
    assert_eq!(rows(&read(&envelope, "things[1].n")), "2");
    assert_eq!(rows(&read(&format!(r#"{{"created_at":"{FIRST}","n":9,"things":{list}}}"#), "n")), "9");
}

#[test]
fn json_that_is_cut_between_records_is_pointed_out() {
    for (start, end) in [("[", "]"), ("{\"data\":[", "]}")] {
        let records = r#"{"n":1},{"n":2}"#;
        assert_eq!(read(&format!("{start}{records}{end}"), "n").err, "");
        let cut = read(&format!("{start}{records},"), "n");
        assert!(rows(&cut) == "1 2" && cut.err.contains("a is cut off"), "{}", cut.err);
    }
}

#[test]
fn many_files_share_a_detection_unless_they_differ() {
    let workspace = Workspace::with(&[]);
    (0..60).for_each(|day| workspace.write(&format!("logs/{day:02}.csv"), "user,n\nana,1\n"));
    workspace.write("logs/31.csv", "n,user\n100,bo\n");
    workspace.write("logs/32.csv", "{\"user\":\"cy\",\"n\":1000}\n");
    workspace.write("logs/33.csv", "us");
    let out = workspace.output(&["query", "SELECT count(DISTINCT user) AS users, sum(n) AS n FROM logs", "logs"]);
    assert_eq!(out, "users,n\n3,1157\n");
}

#[test]
fn a_file_among_many_does_not_take_the_others_decimal_mark() {
    let workspace = Workspace::with(&[]);
    (1..31).for_each(|day| workspace.write(&format!("logs/{day:02}.csv"), "item;amount\na;1,500.00\nb;2.25\n"));
    workspace.write("logs/02.csv", "item;amount\na;1,500\nb;2,25\n");
    let refusal = workspace.failure(1, &["query", "SELECT sum(amount) AS n FROM logs", "logs"]);
    assert!(refusal.contains("`1,500` in `amount` is ambiguous"), "{refusal}");
}

#[test]
fn a_title_that_may_be_the_header_and_a_total_in_any_case_are_pointed_out() {
    assert!(read("city,\nrome,it\noslo,no\nbern,ch\n", "1").err.contains("line 2 is taken as the header"));
    assert!(read("a,b\nx,2\ntotal,2\n", "b").err.contains("labelled as a total"));
}

#[test]
fn an_error_log_beside_an_access_log_is_pointed_out() {
    let error = "2026/01/05 10:00:00 [error] 7#7: *1 no such file, client: 192.0.2.1\n";
    let workspace = Workspace::with(&[("logs/access.log", &request("192.0.2.1", "\"A\"")), ("logs/error.log", error)]);
    let ran = workspace.run(&["query", "SEGMENT *", "logs"]);
    assert!(ran.err.contains("logs/error.log as `nginx-error`"), "{}", ran.err);
}

#[test]
fn a_store_says_when_its_logs_come_to_be_read_differently() {
    let notebook = r#"felucca = 1
cell = [
  { id = "logs", op = "read", path = "a.csv" },
  { id = "roll", op = "rollup", from = "logs", store = "store", compute = ["count(DISTINCT user) AS users"] },
]"#;
    let workspace = Workspace::with(&[("n.felucca", notebook), ("a.csv", "device_id\nd1\n")]);
    workspace.output(&["run", "n.felucca"]);
    workspace.write("a.csv", "device_id\nd1\nd2\n");
    assert!(!workspace.run(&["run", "n.felucca"]).err.contains("warning"));
    workspace.write("a.csv", "user_id,device_id\nana,d3\n");
    let changed = workspace.run(&["run", "n.felucca"]).err;
    assert!(
        changed.contains("as `csv`, user = device_id, and the new ones are read as `csv`, user = user_id"),
        "{changed}"
    );
}

#[test]
fn a_log_that_runs_through_midnight_shows_which_part_of_a_date_is_the_day() {
    let log = |dates: [&str; 2], hours: [u32; 4]| {
        String::from_iter(dates.iter().flat_map(|date| hours.map(|hour| format!("{date} {hour}:00:00 INFO paid\n"))))
    };
    let days = |ran: &Ran| Vec::from_iter(rows(ran).split(' ').step_by(4).map(String::from)).join(" ");
    for dates in [
        ["02/10/2026", "02/11/2026"],
        ["10/02/2026", "11/02/2026"],
        ["26/02/10", "26/02/11"],
        ["26-Feb-10", "26-Feb-11"],
    ] {
        assert_eq!(days(&read(&log(dates, [1, 9, 15, 22]), "date(time)")), "2026-02-10 2026-02-11");
    }
    let monthly = Workspace::with(&[("a", &log(["01/02/2026", "01/03/2026"], [9, 10, 11, 17]))]);
    assert!(monthly.run(&["read", "a"]).err.contains("--day-order"));
    for (order, expected) in [("day-first", "2026-02-01 2026-03-01"), ("month-first", "2026-01-02 2026-01-03")] {
        assert_eq!(days(&monthly.run(&["read", "a", "--fields", "date(time)", "--day-order", order])), expected);
    }
}

#[test]
fn a_header_may_lack_one_name() {
    for text in ["user,n\nana,7,was late\nbo,8,came early\n", "\"user\",\"n\"\n\"1\",\"ana\",7\n\"2\",\"bo\",8\n"] {
        let ran = read(text, "user,n");
        assert_eq!(rows(&ran), "ana,7 bo,8");
        assert!(ran.err.contains("one more cell than its header"), "{}", ran.err);
    }
    let decimals = Workspace::with(&[("a.csv", "user,n\nana,7,5\nbo,8,25\n")]).run(&["read", "a.csv"]);
    assert!(decimals.err.contains("3 cells instead of 2"), "{}", decimals.err);
}

#[test]
fn text_with_a_sign_here_and_there_is_no_table() {
    assert!(read("select one from a;\ndrop table b;\ncommit;\n", "1").err.contains("not a log or a table"));
    let clocks = read("10:00:00.120 [T1,n1] came in\n10:00:01.120 [T1,n1] went out\n", "message");
    assert_eq!(rows(&clocks), "\"[T1,n1] came in\" \"[T1,n1] went out\"");
}

#[test]
fn rows_that_are_lists_inside_one_object_are_pointed_out() {
    let ran = read(r#"{"data":{"values":[["1","a"],["2","b"],["3","c"],["4","d"]]}}"#, "1");
    assert!(ran.err.contains("is read as one record"), "{}", ran.err);
}

#[test]
fn the_user_is_found_by_the_end_of_its_name_or_beside_the_time() {
    assert_eq!(rows(&read("Target User ID,Buyer User ID,ip\ncy,ana,192.0.2.1\ncy,bo,192.0.2.1\n", "user")), "ana bo");
    let log = "2026-01-05 10:00:00 [192.0.2.1][info] came in\n2026-01-05 10:00:01 [192.0.2.2][info] left 10.0.0.1\n";
    assert_eq!(rows(&read(log, "user")), "192.0.2.1 192.0.2.2");
}

#[test]
fn roles_are_found_by_values_alone() {
    let rows_of = |row: &dyn Fn(usize) -> String| String::from_iter((0..60).map(|number| row(number % 20) + "\n"));
    let searches = rows_of(&|user| format!("{:016X}\t9709161054{user:02}\tyahoo chat", 0xABC + user));
    assert!(rows(&read(&searches, "time,user")).starts_with("1997-09-16T10:54:00Z,0000000000000ABC "));
    let host = |user| if user % 4 == 0 { format!("192.0.2.{user}") } else { format!("pc{user}.example.org") };
    let requests = format!("host\ttime\n{}", rows_of(&|user| format!("{}\t1767607200", host(user))));
    assert!(rows(&read(&requests, "user")).starts_with("192.0.2.0 pc1.example.org "));
    assert_eq!(
        rows(&read("Tag;Valuta\n26.02.26;10.02.26\n25.02.26;11.02.26\n", "date(time)")),
        "2026-02-26 2026-02-25"
    );
}

#[test]
fn an_address_of_any_length_is_found_among_other_figures() {
    let addresses = ["1.2.3.4", "203.100.113.200", "::1", "2001:0db8:1111:2222:3333:4444:5555:6666"];
    let notes = String::from_iter(addresses.map(|address| format!("1,rt=0.25 {address} ut=0.125\n")));
    let workspace = Workspace::with(&[("a.csv", &format!("n,note\n{notes}2,rt=0.25 ut=0.125\n"))]);
    let sql = "SELECT coalesce(find_address(note), 'none') AS found FROM logs";
    assert_eq!(workspace.output(&["query", sql, "a.csv"]), format!("found\n{}\nnone\n", addresses.join("\n")));
}
