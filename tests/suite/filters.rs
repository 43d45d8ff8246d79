//! A notebook's filters, at every kind of cell.

use crate::workspace::Workspace;

const FLAGS: [&str; 6] = ["--since", "2026-01-06", "--until", "2026-01-08", "--where", "plan <> 'free'"];

/// Each record, and whether `FLAGS` keep it.
fn records() -> Vec<(String, bool)> {
    let mut random = fastrand::Rng::with_seed(3);
    let record = |index: usize| {
        let day = 5 + index / 48;
        let time = format!("2026-01-{day:02}T{:02}:{:02}:00Z", index % 48 / 2, index % 2 * 59);
        let plan = ["free", "pro", "team"][random.usize(..3)];
        let event = ["signup", "edit", "pay"][random.usize(..3)];
        let line = format!("u{},{time},{event},{plan},{}\n", random.u8(..12), random.u8(1..50));
        (line, (6..=8).contains(&day) && plan != "free")
    };
    (0..240).map(record).collect()
}

fn workspace() -> Workspace {
    let file = |only_kept: bool| {
        let lines = records().into_iter().filter(|(_, is_kept)| *is_kept || !only_kept).map(|(line, _)| line);
        "user,time,event,plan,amount\n".to_owned() + &lines.collect::<String>()
    };
    let teams = "member,team,joined\nu1,red,2020-01-01\nu2,red,2020-01-02\nu3,blue,2020-01-03\n";
    Workspace::with(&[("all.csv", &file(false)), ("kept.csv", &file(true)), ("teams.csv", teams)])
}

/// Each cell reads the one before, unless it says otherwise.
fn notebook(file: &str, cells: &[&str]) -> String {
    let mut text = format!("felucca = 1\n[[cell]]\nid = 'c0'\nop = 'read'\npath = '{file}'\n");
    for (index, cell) in cells.iter().enumerate() {
        let is_wired = cell.contains("from =") || cell.contains("'read'") || cell.contains("'recall'");
        let from = if is_wired { String::new() } else { format!("from = 'c{index}'\n") };
        text += &format!("[[cell]]\nid = 'c{}'\n{from}{}\n", index + 1, cell.replace("; ", "\n"));
    }
    text
}

fn filtered(workspace: &Workspace, cells: &[&str]) -> crate::workspace::Ran {
    workspace.write("n.felucca", notebook("all.csv", cells));
    let ran = workspace.run(&[&["run", "n.felucca"], &FLAGS[..]].concat());
    assert_eq!(ran.status, Some(0), "{}", ran.err);
    ran
}

fn unfiltered(workspace: &Workspace, file: &str, cells: &[&str]) -> String {
    workspace.write("n.felucca", notebook(file, cells));
    workspace.output(&["run", "n.felucca"])
}

#[test]
fn a_summary_or_a_shown_table_is_that_of_the_records_that_meet_them() {
    let workspace = workspace();
    let teams = "op = 'read'; path = 'teams.csv'; time = 'joined'";
    let graphs: &[&[&str]] = &[
        &[],
        &["op = 'aggregate'; by = 'event'; compute = ['count(DISTINCT user)', 'median(amount)']"],
        &["op = 'sort'; by = 'amount DESC'", "op = 'take'; rows = 5"],
        &["op = 'unique'; by = 'user'"],
        &["op = 'top'; by = 'event'"],
        &["op = 'pivot'; rows = 'event'; columns = 'plan'; value = 'sum(amount)'"],
        &["op = 'sessions'; summary = 'session'; gap = '3 hours'"],
        &["op = 'segment'; unique = true; by = 'plan'; where = 'amount > 9 -- large'"],
        &["op = 'stickiness'"],
        &[teams, "op = 'join'; from = ['c0', 'c1']; on = 'user = member'; how = 'left'", "op = 'top'; by = 'team'"],
        &["op = 'aggregate'; compute = 'count(*) AS n'", "op = 'concat'; from = ['c1', 'c0']"],
    ];
    for cells in graphs {
        let ran = filtered(&workspace, cells);
        assert_eq!(ran.out, unfiltered(&workspace, "kept.csv", cells), "{cells:?}");
        assert!(!ran.err.contains("filter"), "{cells:?}: {}", ran.err);
    }
}

#[test]
fn a_statement_is_filtered_by_fields_that_it_drops_or_replaces() {
    let workspace = workspace();
    for query in [
        "SELECT amount FROM logs",
        "SELECT upper(plan) AS plan, 'x' AS time FROM logs ORDER BY amount LIMIT 7",
        "SELECT DISTINCT user FROM logs",
        "WITH paid AS (SELECT user, amount FROM logs WHERE event = 'pay') SELECT user, sum(amount) FROM paid GROUP BY 1",
        "SELECT count(*) FROM logs a JOIN logs b ON a.user = b.user AND a.time < b.time",
        "SELECT count(*) FROM logs WHERE user IN (SELECT user FROM logs WHERE amount > 45)",
        "SELECT user FROM logs WHERE amount > (SELECT avg(amount) FROM logs)",
        "SELECT amount FROM logs WHERE event = 'pay' UNION ALL SELECT count(*) FROM logs",
        "SELECT event FROM logs UNION ALL SELECT user FROM logs",
        "SEGMENT 'edit' UNIQUE",
    ] {
        let found = workspace.output(&[&["query", query, "all.csv"], &FLAGS[..]].concat());
        assert_eq!(found, workspace.output(&["query", query, "kept.csv"]), "{query}");
    }
}

#[test]
fn cells_whose_rows_stay_records_see_every_row() {
    let workspace = workspace();
    let same = "op = 'filter'; where = \"plan <> 'free' AND date(time) BETWEEN '2026-01-06' AND '2026-01-08'\"";
    for cell in [
        "op = 'window'; by = 'user'; order = 'time'; compute = 'row_number() AS n'",
        "op = 'sessions'; gap = '5 hours'",
        "op = 'property'; name = 'first_plan'; value = 'plan'",
        "op = 'cohort'; event = 'pay'; at_least = 7",
    ] {
        assert_eq!(filtered(&workspace, &[cell]).out, unfiltered(&workspace, "all.csv", &[cell, same]), "{cell}");
    }
}

#[test]
fn an_analysis_takes_them_as_its_own_range_and_condition() {
    let workspace = workspace();
    let own = "since = '2026-01-06'; until = '2026-01-08'; where = \"plan <> 'free'\"";
    for cell in [
        "op = 'retention'",
        "op = 'lifecycle'",
        "op = 'funnel'; steps = ['signup', 'pay']",
        "op = 'paths'; start = 'signup'",
    ] {
        assert_eq!(
            filtered(&workspace, &[cell]).out,
            unfiltered(&workspace, "all.csv", &[&format!("{cell}; {own}")]),
            "{cell}"
        );
    }
    let narrowed = filtered(&workspace, &["op = 'segment'; since = '2026-01-07'; until = '2026-01-20'"]).out;
    assert_eq!(Vec::from_iter(narrowed.lines().map(|line| &line[..10])), ["period,val", "2026-01-07", "2026-01-08"]);
    let apart = filtered(&workspace, &["op = 'segment'; since = '2026-01-09'"]);
    assert_eq!(apart.out, "period,value\n2026-01-09,0\n");
    assert!(apart.err.contains("lies outside that of the filters"), "{}", apart.err);
}

#[test]
fn a_complete_period_stays_complete() {
    let ran = workspace().run(&["query", "SEGMENT *", "all.csv", "--where", "hour(time) = 12"]);
    assert_eq!(ran.out.lines().filter(|line| line.ends_with(",2")).count(), 5);
    assert_eq!(ran.err, "");
}

#[test]
fn an_analysis_that_follows_users_says_what_a_filter_keeps_from_it() {
    let log = "user,time,event,medium\nana,2026-01-05 10:00,visit,ad\nana,2026-01-05 10:01,pay,\n";
    let workspace = Workspace::with(&[("a.csv", log)]);
    let warnings = |query| workspace.run(&["query", query, "a.csv", "--where", "medium = 'ad'"]).err;
    let unknown = "some events have no value for the filter medium = 'ad'";
    assert!(warnings(r#"FUNNEL "visit", "pay""#).contains(unknown));
    assert!(!warnings("SEGMENT *").contains(unknown));

    workspace.write("n.felucca", notebook("a.csv", &["op = 'lifecycle'"]));
    for (flags, is_noted) in [(&["--where", "event = 'pay'"][..], true), (&[], false)] {
        workspace.output(&[&["run", "n.felucca", "--html", "r.html"], flags].concat());
        assert_eq!(workspace.read("r.html").contains("even if they had others before"), is_noted);
    }
}

#[test]
fn whole_sessions_keep_their_other_events() {
    let workspace = Workspace::with(&[(
        "a.csv",
        "user,time,event\nana,2026-01-05 10:00,home\nana,2026-01-05 10:01,cart\nana,2026-01-05 14:00,home\n",
    )]);
    let cell = "op = 'sessions'; summary = 'session'; whole = true; compute = 'first(event) AS entry'";
    workspace.write("n.felucca", notebook("a.csv", &[cell]));
    assert_eq!(
        workspace.output(&["run", "n.felucca", "--where", "event = 'cart'"]),
        "user,session,time,events,seconds,entry\nana,1,2026-01-05T10:00:00Z,2,60,home\n"
    );
    let kept = |conditions: &[&str]| {
        let flags = conditions.iter().flat_map(|condition| ["--where", condition]);
        let printed = workspace.output(&Vec::from_iter(["run", "n.felucca"].into_iter().chain(flags)));
        String::from_iter(printed.lines().skip(1).filter_map(|row| row.split(',').nth(1)))
    };
    assert_eq!(kept(&["NOT coalesce(event = 'cart', false)"]), "2");
    assert_eq!(kept(&["NOT event = 'home'"]), "");
    assert_eq!(kept(&["NOT coalesce(NOT event = 'cart', false)"]), "1");
    assert_eq!(kept(&["event = 'home'", "event = 'cart'"]), "1");
    assert_eq!(kept(&["event = 'home'", "NOT event = 'cart'"]), "2");
    assert_eq!(kept(&["nullif(event, 'home') IS NOT NULL"]), "1");
}

#[test]
fn a_file_is_filtered_and_a_store_is_not() {
    let workspace = workspace();
    let rollup = "op = 'rollup'; store = 'store'; by = ['date(time) AS day', 'plan']; compute = 'count(*) AS n'";
    let index = "op = 'write'; from = 'c1'; path = 'index'; format = 'parquet'; append = true";
    filtered(&workspace, &["op = 'write'; path = 'out.csv'", rollup, index]);
    assert_eq!(workspace.read("out.csv"), workspace.output(&["read", "kept.csv"]));
    assert_eq!(workspace.output(&["query", "SELECT count(*) AS n FROM logs", "index"]), "n\n240\n");

    let recall = ["op = 'recall'; store = 'store'"];
    assert_eq!(unfiltered(&workspace, "all.csv", &recall), "n\n240\n");
    let kept = records().iter().filter(|(_, is_kept)| *is_kept).count();
    assert_eq!(filtered(&workspace, &recall).out, format!("n\n{kept}\n"));
}

#[test]
fn one_that_does_not_apply_or_matches_nothing_says_so() {
    let workspace = workspace();
    let ask =
        |flags: &[&str]| workspace.run(&[&["query", "SELECT count(*) AS n FROM logs", "all.csv"], flags].concat());
    let misspelt = ask(&["--where", "plna = 'pro'"]);
    assert_eq!(misspelt.out, "n\n240\n");
    assert!(misspelt.err.contains("not filtered by plna = 'pro', since its rows have no `plna`: did you mean `plan`?"));
    assert!(ask(&["--where", "plan = 'gold'"]).err.contains("nothing matches the filter plan = 'gold'"));
    assert!(ask(&["--since", "2030-01-01"]).err.contains("nothing matches the filter since 2030-01-01"));
    for wrong in [&["--where", "plan ="][..], &["--since", "soon"], &["--since", "2026-02-01", "--until", "2026-01-01"]]
    {
        assert_eq!(ask(wrong).status, Some(2), "{wrong:?}");
    }
}

#[test]
fn flags_replace_the_range_and_add_to_the_conditions() {
    let workspace = workspace();
    let count = ["op = 'aggregate'; compute = 'count(*) AS n'"];
    let header = "[filters]\nsince = 2026-01-01\nuntil = '${last}'\nwhere = \"plan <> 'free'\"\n";
    workspace.write("f.felucca", notebook("all.csv", &count) + header);
    let flags = ["run", "f.felucca", "--param", "last=2026-01-08", "--since", "2026-01-06", "--where", "amount > 20"];
    let expected = unfiltered(&workspace, "kept.csv", &["op = 'filter'; where = 'amount > 20'", count[0]]);
    assert_eq!(workspace.output(&flags), expected);
}
