//! `felucca overview`, `top` and `country`.

use std::collections::{BTreeMap, BTreeSet};

use crate::workspace::Workspace;

const FIREFOX: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0";

/// On each day of January from the 1st to the 8th, as many people as the day's number view two pages, and a bot one.
fn access_log() -> String {
    let mut log = String::new();
    for day in 1..=8 {
        let mut add = |address: &str, time: &str, path: &str, status: u16, agent: &str| {
            log += &format!(
                "{address} - - [{day:02}/Jan/2026:{time} +0000] \"GET {path} HTTP/1.1\" {status} 100 \"-\" \"{agent}\"\n"
            );
        };
        add("10.0.0.1", "00:00:00", "/", 200, "Googlebot/2.1");
        for person in 1..=day {
            add(&format!("8.8.8.{person}"), "12:00:00", "/", 200, FIREFOX);
            add(&format!("8.8.8.{person}"), "12:01:00", "/prices", 200, FIREFOX);
        }
        add("10.0.0.1", "23:59:00", "/<script>\u{1b}[2J", 404, FIREFOX);
    }
    log
}

/// The line of the printed overview that starts so, with single spaces.
fn line(printed: &str, start: &str) -> String {
    let found =
        printed.lines().find(|line| line.trim_start().starts_with(start)).unwrap_or_else(|| panic!("{printed}"));
    Vec::from_iter(found.split_whitespace()).join(" ")
}

#[test]
fn headlines_are_compared_with_the_period_before_if_the_data_covers_it() {
    let workspace = Workspace::with(&[("a.log", &access_log())]);
    let since =
        |day| workspace.output(&["overview", "a.log", "--since", day, "--until", "2026-01-08", "--report", "r.json"]);
    let printed = since("2026-01-05");
    assert_eq!(line(&printed, "Visitors"), "Visitors 8 ▅▆▇█ +100% vs period before");
    assert_eq!(line(&printed, "Page views"), "Page views 52 ▅▆▇█ +160% vs period before");
    assert!(line(&printed, "Visit length").starts_with("Visit length 1 min"));
    let report: serde_json::Value = serde_json::from_str(&workspace.read("r.json")).unwrap();
    assert_eq!(report["records"], access_log().lines().count(), "one pass");
    assert!(line(&since("2026-01-03"), "Visitors").ends_with("+14% day on day"));
}

#[test]
fn every_headline_compares_the_same_weekdays() {
    // The last visit begins at noon, but the log covers its whole day. The 8th has 8 people where the 1st had one.
    let printed = Workspace::with(&[("a.log", &access_log())]).output(&["overview", "a.log"]);
    for headline in ["Visitors", "Visits", "Page views"] {
        assert!(line(&printed, headline).ends_with("+700% week on week"), "{printed}");
    }
}

#[test]
fn a_filter_on_a_page_keeps_its_visits_whole() {
    let workspace = Workspace::with(&[("a.log", &access_log())]);
    let printed = workspace.output(&["overview", "a.log", "--where", "path = '/prices'"]);
    assert!(line(&printed, "Page views").starts_with("Page views 36 "));
    assert!(line(&printed, "Bounce rate").starts_with("Bounce rate 0% "));
    assert!(printed.contains("keeps all visits to it, wherever they began"));
    assert!(line(&printed, "United States").ends_with(" 8 36"));
    assert!(workspace.output(&["overview", "a.log", "--where", "status = 500"]).contains("No record matches"));
}

#[test]
fn log_text_stays_text() {
    let workspace = Workspace::with(&[("a.log", &access_log())]);
    let printed = workspace.output(&["overview", "a.log"]);
    assert!(printed.contains("/<script>\\u{1b}[2J") && !printed.contains('\u{1b}'));
    workspace.output(&["overview", "a.log", "-o", "a.html"]);
    let page = workspace.read("a.html");
    assert!(page.contains("/&lt;script&gt;") && !page.contains("<script"));
}

#[test]
fn a_tile_that_fails_leaves_the_others() {
    let workspace = Workspace::with(&[("a.log", &access_log())]);
    workspace.output(&["overview", "a.log", "--save", "o.felucca"]);
    workspace.write("o.felucca", workspace.read("o.felucca").replace("by = \"browser\"", "by = \"browsr\""));
    let printed = workspace.output(&["overview", "o.felucca"]);
    assert!(line(&printed, "error:").contains("there is no field `browsr`"));
    assert!(line(&printed, "Linux").ends_with(" 8 72"));
}

#[test]
fn neither_output_replaces_a_log() {
    let workspace = Workspace::with(&[("a.log", &access_log()), ("b.log", "kept")]);
    for flags in
        [["-o", "a.log"], ["-o", "b.log"], ["-o", "a.png"], ["--save", "a.log"], ["--save", "s3://b/a.felucca"]]
    {
        workspace.failure(2, &[&["overview", "a.log"], &flags[..]].concat());
    }
    assert_eq!(workspace.read("a.log"), access_log());
}

#[test]
fn messages_that_are_new_or_rising_are_told_from_steady_ones() {
    let mut log = String::new();
    for minute in 0..=40 {
        let counts = [
            ("INFO served order", 5),
            ("WARN slow query", if minute > 30 { 6 } else { 1 }),
            ("ERROR disk full", i32::from(minute > 37)),
        ];
        for (message, count) in counts {
            (0..count).for_each(|id| log += &format!("2026-01-05 10:{minute:02}:00 {message} {id}\n"));
        }
    }
    let workspace = Workspace::with(&[("app.log", &log)]);
    workspace.output(&["overview", "app.log", "--save", "o.felucca"]);
    let show = |cell| workspace.output(&["run", "o.felucca", "--show", cell]);
    assert_eq!(show("new_messages"), "message,lately\ndisk full <*>,3\n");
    let filtered = workspace.output(&["run", "o.felucca", "--show", "new_messages", "--where", "level = 'ERROR'"]);
    assert_eq!(filtered, show("new_messages"));
    assert_eq!(show("rising_messages"), "message,lately,usually\nslow query <*>,60,10.3\n");
}

#[test]
fn syslog_is_a_log_of_messages_and_its_hosts_are_no_users() {
    let lines = (0..9)
        .map(|n| format!("Jan  5 10:00:0{n} web{} {}[7]: job {n} ended\n", n % 2, ["cron", "sshd", "cron"][n % 3]));
    let printed = Workspace::with(&[("syslog", &String::from_iter(lines))]).output(&["overview", "syslog"]);
    assert!(line(&printed, "job <*> ended").ends_with(" 9") && !printed.contains("Users"), "{printed}");
    assert!(line(&printed, "cron").ends_with(" 6") && line(&printed, "web1").ends_with(" 4"), "{printed}");
}

#[test]
fn a_filter_that_no_tile_can_apply_is_told_once_and_above_the_tiles() {
    let workspace = Workspace::with(&[("a.log", &access_log())]);
    let ran = workspace.run(&["overview", "a.log", "--where", "paht = '/'", "-o", "a.html"]);
    assert_eq!(ran.err.matches("did you mean `path`?").count(), 1, "{}", ran.err);
    let page = workspace.read("a.html");
    assert!(page.find("not filtered by").unwrap() < page.find("<section").unwrap());
}

#[test]
fn a_pinned_result_with_two_keys_shows_both() {
    let notebook = "felucca = 1\ntile = [{ cell = 'b' }]\ncell = [{ id = 'a', op = 'read', path = 'a.csv' }, \
        { id = 'b', op = 'aggregate', from = 'a', by = ['app', 'version'], compute = 'count(*) AS n' }]";
    let workspace = Workspace::with(&[("a.csv", "app,version\nios,1.9\nios,2.1\nios,2.1\n"), ("n.felucca", notebook)]);
    assert_eq!(line(&workspace.output(&["overview", "n.felucca"]), "ios"), "ios 1.9 1");
}

#[test]
fn any_other_table_is_profiled() {
    let workspace = Workspace::with(&[("a.csv", "colour,weight\nred,9\nred,10\nblue,\nred,2\n")]);
    let printed = workspace.output(&["overview", "a.csv"]);
    assert_eq!(line(&printed, "weight"), "weight number 1 3 2 10 7");
    assert!(line(&printed, "red").ends_with(" 3") && printed.contains("approximate"));
}

#[test]
fn top_agrees_with_counting_by_hand() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut file = String::from("user,time,item\n");
    let mut counts: BTreeMap<String, (BTreeSet<u8>, usize)> = BTreeMap::new();
    for _ in 0..400 {
        let user = Some(random.u8(..6)).filter(|user| *user > 0);
        let item = format!("item {}", char::from(b'a' + random.u8(..26)));
        file += &format!("{},2026-01-05,{item}\n", user.map(|user| format!("u{user}")).unwrap_or_default());
        let (users, events) = counts.entry(item).or_default();
        users.extend(user);
        *events += 1;
    }
    let mut ranked = Vec::from_iter(counts.iter().map(|(item, (users, events))| (item, users.len(), events)));
    ranked.sort_by_key(|(_, users, events)| std::cmp::Reverse((*users, **events)));
    let rows = ranked[..20].iter().map(|(item, users, events)| format!("{item},{users},{events}\n"));
    let notebook = "felucca = 1\ncell = [{ id = 'a', op = 'read', path = 'a.csv' }, { id = 'b', op = 'top', from = 'a', by = 'item', rows = 20 }]";
    let workspace = Workspace::with(&[("a.csv", &file), ("n.felucca", notebook)]);
    assert_eq!(workspace.output(&["run", "n.felucca"]), "value,users,events\n".to_owned() + &rows.collect::<String>());
}

#[test]
fn visits_longer_than_a_batch_agree_with_counting_by_hand() {
    let mut random = fastrand::Rng::with_seed(9);
    let mut file = String::from("user,time,page\n");
    let mut expected = String::from("user,session,time,events,seconds,entry,exit,total\n");
    let spell = |second: i64| jiff::Timestamp::from_second(second).unwrap();
    for user in ["ana", "bo"] {
        let mut second = 1_767_600_000;
        for session in 1..=400 {
            let length = if session % 200 == 50 { 9000 } else { random.i64(1..6) };
            let pages = Vec::from_iter((0..length).map(|_| random.u32(..1000)));
            (second..).zip(&pages).for_each(|(second, page)| file += &format!("{user},{},{page}\n", spell(second)));
            let [entry, exit, total] = [pages[0], pages[pages.len() - 1], pages.iter().sum()];
            expected += &format!("{user},{session},{},{length},{},{entry},{exit},{total}\n", spell(second), length - 1);
            second += length + 3600;
        }
    }
    let notebook = "felucca = 1\ncell = [{ id = 'a', op = 'read', path = 'a.csv' }, { id = 'b', op = 'sessions', from = 'a', \
        summary = 'session', compute = ['first(page) AS entry', 'last(page) AS exit', 'sum(page) AS total'] }]";
    let workspace = Workspace::with(&[("a.csv", &file), ("n.felucca", notebook)]);
    assert_eq!(workspace.output(&["run", "n.felucca"]), expected);
}

#[test]
fn a_referrer_is_internal_for_the_host_of_its_own_row() {
    let file = "url,host\nhttps://www.a.test/x,a.test\nhttps://www.a.test/x,b.test\nhttps://google.de/,\n,a.test\n";
    let query = "SELECT referrer_source(url, host) AS source FROM logs";
    let sources = Workspace::with(&[("a.csv", file)]).output(&["query", query, "a.csv"]);
    assert_eq!(sources, "source\nInternal\na.test\nGoogle\nDirect\n");
}

/// A MaxMind file of one node, which puts the lower half of IPv4 in a country.
fn country_file(code: &str) -> Vec<u8> {
    let text = |text: &str| [&[0x40 | text.len() as u8], text.as_bytes()].concat();
    let map = |pairs: &[(&str, Vec<u8>)]| {
        let entries = pairs.iter().flat_map(|(key, value)| [text(key), value.clone()].concat());
        Vec::from_iter([0xe0 | pairs.len() as u8].into_iter().chain(entries))
    };
    let metadata = map(&[
        ("node_count", vec![0xc1, 1]),
        ("record_size", vec![0xa1, 24]),
        ("ip_version", vec![0xa1, 4]),
        ("binary_format_major_version", vec![0xa1, 2]),
        ("binary_format_minor_version", vec![0xa0]),
        ("build_epoch", vec![0x01, 2, 1]),
        ("database_type", text("Test")),
        ("languages", vec![0x00, 4]),
        ("description", map(&[])),
    ]);
    let record = map(&[("country", map(&[("iso_code", text(code))]))]);
    [&[0, 0, 17, 0, 0, 1][..], &[0; 16], &record, b"\xab\xcd\xefMaxMind.com", &metadata].concat()
}

#[test]
fn countries_come_from_the_users_own_file() {
    let workspace = Workspace::with(&[("a.csv", "ip,n\n8.8.8.8:443,1\n193.0.6.139,2\n2001:200::1,3\n")]);
    let query =
        format!("SELECT country(ip, '{}') AS own, country(ip) AS usual FROM logs", workspace.path("c.mmdb").display());
    workspace.write("c.mmdb", country_file("NZ"));
    assert_eq!(workspace.output(&["query", &query, "a.csv"]), "own,usual\nNZ,US\n,NL\n,JP\n");
    workspace.write("c.mmdb", "not a database");
    assert!(workspace.failure(1, &["query", &query, "a.csv"]).contains("c.mmdb"));
}

#[test]
fn revenue_is_found_in_a_rare_event_and_never_added_across_currencies() {
    let log = |currencies: [&str; 2]| {
        let event = |second: usize, name: &str, properties: String| {
            let time = 1_767_607_200 + 60 * second;
            format!(r#"{{"userId":"u{}","event":"{name}","timestamp":{time},"properties":{properties}}}"#, second % 7)
                + "\n"
        };
        let views = (0..4000).map(|second| event(second, "view", format!(r#"{{"page":{second}}}"#)));
        let orders = currencies.map(|own| event(4000, "order", format!(r#"{{"revenue":617,"currency":"{own}"}}"#)));
        Workspace::with(&[("a.jsonl", &String::from_iter(views.chain(orders)))]).output(&["overview", "a.jsonl"])
    };
    assert!(line(&log(["USD", "USD"]), "Revenue").starts_with("Revenue 1,234"));
    let mixed = log(["USD", "JPY"]);
    assert!(mixed.contains("JPY") && !mixed.contains("1,234"), "{mixed}");
}

#[test]
fn a_pinned_list_is_ranked_before_it_is_cut() {
    let rows = (0..300).flat_map(|n| vec![format!("item {n:03},x\n"); if n == 299 { 3 } else { 1 }]);
    let file = "item,other\n".to_owned() + &String::from_iter(rows);
    for (tile, sort, first) in [("", "", 299), (", kind = 'list'", "", 299), (", kind = 'list'", ", sort = 'n'", 0)] {
        let notebook = format!(
            "felucca = 1\ntile = [{{ cell = 'b'{tile} }}]\ncell = [{{ id = 'a', op = 'read', path = 'a.csv' }}, \
             {{ id = 'b', op = 'aggregate', from = 'a', by = 'item', compute = 'count(*) AS n'{sort} }}]"
        );
        let printed = Workspace::with(&[("a.csv", &file), ("n.felucca", &notebook)]).output(&["overview", "n.felucca"]);
        assert!(line(&printed, "item").starts_with(&format!("item {first:03}")), "{printed}");
        assert_eq!(line(&printed, "And"), "And over 239 more.");
    }
}

/// On each of 40 days from Thursday 1 January, as many users as the day's number.
fn growing_events() -> Workspace {
    let first = jiff::civil::date(2026, 1, 1);
    let rows = first.series(jiff::Span::new().days(1)).zip(1..=40).flat_map(|(day, users)| {
        (0..users).flat_map(move |user| ["00:00", "23:59"].map(|time| format!("u{user},{day} {time}:00,view\n")))
    });
    Workspace::with(&[("a.csv", &("user,time,event\n".to_owned() + &String::from_iter(rows)))])
}

#[test]
fn a_range_changes_neither_what_a_day_is_compared_with_nor_whether_it_is_complete() {
    let workspace = growing_events();
    let between = |since, until| workspace.output(&["overview", "a.csv", "--since", since, "--until", until]);
    for since in ["2026-01-08", "2026-01-14"] {
        assert!(line(&between(since, "2026-01-14"), "Daily users").ends_with("14 Jan, +100% vs 7 Jan"));
    }
    assert!(line(&between("2026-01-02", "2026-01-02"), "Stickiness").ends_with("2 Jan, incomplete"));

    let said = workspace.run(&["query", "CHANGE * UNIQUE AFTER 2026-01-14", "a.csv", "--since", "2026-01-13"]).err;
    assert!(said.contains("compares 2026-01-14 with 2026-01-07"), "{said}");
}

#[test]
fn amounts_of_several_events_are_kept_apart() {
    let file = "time,user,event,amount\n2026-01-01 10:00,a,pay,10\n2026-01-03 10:00,b,checkout,99\n\
        2026-01-03 10:05,b,pay,99\n";
    let workspace = Workspace::with(&[("a.csv", file), ("b.csv", &file.replace("checkout,99", "checkout,"))]);
    assert!(!workspace.output(&["overview", "a.csv", "--save", "o.felucca"]).contains("208"));
    assert!(workspace.output(&["run", "o.felucca", "--show", "revenue"]).contains(",pay,99"));
    let printed = workspace.output(&["overview", "b.csv"]);
    assert!(line(&printed, "Revenue").starts_with("Revenue 109 "));
    assert_eq!(line(&printed, "Revenue:"), "Revenue: The sum of amount.");
}

#[test]
fn the_terminal_marks_what_is_projected() {
    let workspace = growing_events();
    let notebook = "felucca = 1\ntile = [{ cell = 'b' }]\ncell = [{ id = 'a', op = 'read', path = 'a.csv' }, \
        { id = 'b', op = 'retention', from = 'a', step = '1 day', measure = 'count(*) AS n', cumulative = true, \
          rates = true, project = 60 }]";
    workspace.write("n.felucca", notebook);
    assert_eq!(line(&workspace.output(&["overview", "n.felucca"]), "~"), "~: projected, not measured.");
}

#[test]
fn a_row_that_several_tiles_leave_out_is_counted_once() {
    let row = |n: usize| {
        let user = if n % 50 == 7 { String::new() } else { format!("u{}", n % 40) };
        let (event, revenue) = [("pay", if n % 60 == 30 { "oops" } else { "5" }), ("view", ""), ("signup", "")][n % 3];
        format!("2026-01-{:02} 10:00:00,{user},{event},{revenue}\n", 1 + n / 12)
    };
    let events = format!("time,user,event,revenue\n{}", String::from_iter((0..300).map(row)));
    let warnings = Workspace::with(&[("a.csv", &events)]).run(&["overview", "a.csv"]).err;
    assert!(warnings.contains(" 6 rows with no user") && warnings.contains(" 5 values of `revenue`"), "{warnings}");
}

#[test]
fn every_way_to_leave_a_page_out_leaves_out_the_same_visits() {
    let lone = format!("9.9.9.9 - - [03/Jan/2026:09:00:00 +0000] \"GET / HTTP/1.1\" 200 1 \"-\" \"{FIREFOX}\"\n");
    let workspace = Workspace::with(&[("a.log", &(access_log() + &lone))]);
    for condition in ["NOT path = '/prices'", "path <> '/prices'", "status = 200 AND path != '/prices'"] {
        let printed = workspace.output(&["overview", "a.log", "--where", condition]);
        assert!(line(&printed, "Visits").starts_with("Visits 1"), "{condition}: {printed}");
    }
    let printed = workspace.output(&["overview", "a.log", "--where", "path <> ''"]);
    assert!(line(&printed, "Visits").starts_with("Visits 37"), "{printed}");
}

#[test]
fn a_record_with_a_wrong_clock_is_not_the_latest_day() {
    let event = |n: u32| format!("2026-01-{:02} {:02}:30,u{},view\n", 1 + n / 24, n % 24, n % 24);
    let events = "time,user,event\n".to_owned() + &String::from_iter((0..24 * 20 + 3).map(event));
    let stray = events.clone() + "2026-08-01 10:00,late,view\n";
    let workspace = Workspace::with(&[("a.csv", &events), ("b.csv", &stray)]);
    let [clean, ran] = ["a.csv", "b.csv"].map(|file| workspace.run(&["overview", file]));
    for headline in ["Daily users", "Weekly users"] {
        assert!(line(&ran.out, headline).starts_with(&format!("{headline} 24 ")), "{}", ran.out);
        assert_eq!(line(&ran.out, headline), line(&clean.out, headline));
    }
    assert!(ran.err.contains("1 record lies far from the rest, which are from 2026-01-01 to 2026-01-21"));
    assert!(!workspace.run(&["overview", "b.csv", "--until", "2026-01-21"]).err.contains("far from"));
}

#[test]
fn records_with_wrong_clocks_change_nothing_that_goes_by_time() {
    let event = |n: u32| format!("2026-01-{:02} {:02}:30,u{},view\n", 1 + n / 24, n % 24, n * n % 53 + n / 90);
    let events = "time,user,event\n".to_owned() + &String::from_iter((0..24 * 30 + 3).map(event));
    let stray = events.clone() + "1970-01-01 00:00,u1,view\n2026-08-01 10:00,u2,view\n2099-01-01 00:00,u4,view\n";
    let workspace = Workspace::with(&[("a.csv", &events), ("b.csv", &stray)]);
    for range in [&[][..], &["--since", "2026-01-08"], &["--since", "2026-01-08", "--until", "2026-03-01"]] {
        let [clean, ran] = ["a.csv", "b.csv"].map(|file| workspace.run(&[&["overview", file], range].concat()));
        let by_time = |printed: &str| {
            let is_total = |line: &str| ["Events  ", "view "].iter().any(|start| line.trim().starts_with(start));
            Vec::from_iter(printed.lines().skip(1).filter(|line| !is_total(line)).map(String::from))
        };
        assert!(clean.out.contains("Retention"), "{}", clean.out);
        assert_eq!(by_time(&ran.out), by_time(&clean.out), "{range:?}");
        assert_eq!(ran.err.lines().count(), 1, "{}", ran.err);
    }
    assert!(line(&workspace.output(&["overview", "b.csv"]), "Events").starts_with("Events 726"));
    let since = ["--since", "2026-01-29", "--now", "2026-01-31T03:00:00Z"];
    let [clean, ran] = ["a.csv", "b.csv"].map(|file| workspace.output(&[&["overview", file], &since[..]].concat()));
    assert_eq!(ran.replace("b.csv", "a.csv"), clean);
    let asked = workspace.output(&["overview", "b.csv", "--since", "2026-01-01", "--until", "2026-08-01"]);
    assert!(asked.contains("to Sat 1 Aug 2026") && asked.contains("to 1 Aug 2026, 10:00"), "{asked}");
}

#[test]
fn the_period_before_does_not_count_a_faulty_row_again() {
    let event = |n: u32| format!("2026-01-{:02} {:02}:30,u{},view\n", 1 + n / 24, n % 24, n % 7);
    let events = "time,user,event\n".to_owned() + &String::from_iter((0..24 * 20).map(event)) + ",u1,view\n,u2,view\n";
    let range = ["--since", "2026-01-12", "--until", "2026-01-18"];
    let ran = Workspace::with(&[("a.csv", &events)])
        .run(&[&["overview", "a.csv", "--where", "event = 'view'"], &range[..]].concat());
    assert!(ran.err.contains(" 2 rows with no time"), "{}", ran.err);
}

#[test]
fn wrong_clocks_are_left_out_of_pinned_charts_of_every_source() {
    let event = |n: u32| format!("2026-01-{:02} {:02}:30,u{},view\n", 1 + n / 24, n % 24, n % 7);
    let events = "time,user,event\n".to_owned() + &String::from_iter((0..24 * 20).map(event));
    let notebook = "felucca = 1
        [[cell]]\nid = 'a'\nop = 'read'\npath = 'a.csv'
        [[cell]]\nid = 'b'\nop = 'read'\npath = 'b.csv'
        [[cell]]\nid = 'more'\nop = 'project'\nfrom = 'b'\ncolumns = ['*', 'upper(event) AS kind']
        [[cell]]\nid = 'of_a'\nop = 'segment'\nfrom = 'a'
        [[cell]]\nid = 'of_b'\nop = 'segment'\nfrom = 'more'
        [[tile]]\ncell = 'of_a'
        [[tile]]\ncell = 'of_b'";
    let stray = events.clone() + "2099-01-01 00:00,u4,view\n";
    let workspace = Workspace::with(&[("a.csv", &events), ("b.csv", &stray), ("n.felucca", notebook)]);
    let ran = workspace.run(&["overview", "n.felucca"]);
    assert_eq!(ran.out.matches("to Tue 20 Jan 2026").count(), 2, "{}{}", ran.out, ran.err);
    assert!(ran.err.starts_with("warning: 1 record of `b` lies far") && ran.err.lines().count() == 1, "{}", ran.err);
}

#[test]
fn a_visitor_who_logs_in_is_one_user_in_mixpanel_and_posthog() {
    // Ana on two devices and from a server, and a visitor who never logs in.
    let ids =
        [("$device:d1", "d1"), ("ana", "d1"), ("$device:d2", "d2"), ("ana", "d2"), ("ana", ""), ("$device:d3", "d3")];
    let file = |event: fn(usize, &str, String) -> String| {
        let device = |id: &str| if id.is_empty() { r#""a":1"#.into() } else { format!(r#""$device_id":"{id}""#) };
        String::from_iter(ids.iter().enumerate().map(|(n, (id, own))| event(n, id, device(own)) + "\n"))
    };
    let mixpanel = file(|n, id, device| {
        format!(r#"{{"event":"view","properties":{{"time":179000000{n},"distinct_id":"{id}",{device}}}}}"#)
    });
    let posthog = file(|n, id, device| {
        let (id, time) = (id.replace("$device:", ""), format!("2026-01-05T10:0{n}:00Z"));
        format!(
            r#"{{"uuid":"{n}","event":"view","distinct_id":"{id}","timestamp":"{time}","properties":{{{device}}}}}"#
        )
    });
    let workspace = Workspace::with(&[("m.jsonl", &mixpanel), ("p.jsonl", &posthog)]);
    for file in ["m.jsonl", "p.jsonl"] {
        let ran = workspace.run(&["overview", file]);
        assert!(line(&ran.out, "Users").starts_with("Users 2") && !ran.err.contains("two users"), "{}", ran.out);
    }
    assert!(line(&workspace.output(&["overview", "p.jsonl", "--user", "distinct_id"]), "Users").starts_with("Users 4"));
    assert!(workspace.run(&["query", "SEGMENT * UNIQUE", "m.jsonl"]).err.contains("3 records with no login"));
}

#[test]
fn a_balancer_is_noticed_behind_health_checks_and_after_the_first_records() {
    let request = |address: &str, agent: &str, forwarded: &str| {
        format!("{address} - - [05/Jan/2026:10:00:00 +0000] \"GET / HTTP/1.1\" 200 1 \"-\" \"{agent}\"{forwarded}\n")
    };
    let balanced = |n: u32| request("10.0.0.2", FIREFOX, &format!(" \"8.8.4.{n}\""));
    let direct = (0..3000).map(|n| request(&format!("8.8.8.{}", n % 50), FIREFOX, ""));
    let later = String::from_iter(direct.chain((0..20).map(balanced)));
    let checked =
        String::from_iter((0..20).map(|n| request("10.0.0.2", "kube-probe/1.30", " \"-\"").repeat(40) + &balanced(n)));
    let workspace = Workspace::with(&[("later.log", &later), ("checked.log", &checked)]);
    assert!(line(&workspace.output(&["overview", "checked.log"]), "Visitors").starts_with("Visitors 20"));
    let warning = workspace.run(&["overview", "later.log"]).err;
    let user = "coalesce(first_address(forwarded_for), ip)";
    assert!(warning.contains("20 records from a proxy") && warning.contains(user), "{warning}");
    assert!(line(&workspace.output(&["overview", "later.log", "--user", user]), "Visitors").starts_with("Visitors 70"));
}

#[test]
fn revenue_is_what_was_sold_in_any_spelling_of_its_currency() {
    let file = "time,user,event,price,currency\n2026-01-01 10:00,a,pay,10,USD\n2026-01-03 10:00,b,pay,5,usd\n";
    let workspace = Workspace::with(&[("a.csv", file), ("b.csv", &file.replace("pay", "add_to_cart"))]);
    assert!(line(&workspace.output(&["overview", "a.csv"]), "Revenue").starts_with("Revenue 15"));
    let printed = workspace.output(&["overview", "b.csv"]);
    assert!(line(&printed, "Total price").starts_with("Total price 15") && !printed.contains("Revenue"));
}

#[test]
fn a_member_that_a_filter_leaves_out_is_not_called_missing() {
    let events = r#"{"time":"2026-01-05T10:00:00Z","user":"a","event":"pay","properties":{"revenue":5}}
{"time":"2026-01-05T10:01:00Z","user":"a","event":"view","properties":{"page":"/"}}"#;
    let workspace = Workspace::with(&[("a.jsonl", events)]);
    let warnings = |condition| workspace.run(&["overview", "a.jsonl", "--where", condition]).err;
    assert!(!warnings("event = 'view'").contains("no record has"));
    assert!(warnings("properties.paeg = '/'").contains("no record has `properties.paeg`"));
}

#[test]
fn a_notebook_takes_the_reading_flags_or_says_that_it_does_not() {
    let workspace = Workspace::with(&[("a.log", &access_log())]);
    workspace.output(&["overview", "a.log", "--save", "a.felucca"]);
    let ran = workspace.run(&["overview", "a.felucca", "--user", "agent", "--countries", "a.mmdb"]);
    assert!(line(&ran.out, "Visitors").starts_with("Visitors 1 "), "{}", ran.out);
    assert!(ran.err.contains("--countries is ignored"));
}
