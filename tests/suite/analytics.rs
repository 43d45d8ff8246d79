//! The manual's analytics examples, and what the analytics cells say about bad input.

use crate::workspace::Workspace;

/// Runs cells, given as their settings with a blank line between cells, one after another on `log.csv`.
fn run_cells(workspace: &Workspace, cells: &str) -> String {
    let mut notebook = String::from("felucca = 1\n[[cell]]\nid = 'c0'\nop = 'read'\npath = 'log.csv'\n");
    for (index, settings) in cells.split("\n\n").enumerate() {
        notebook += &format!("[[cell]]\nid = 'c{}'\nfrom = 'c{index}'\n{settings}\n", index + 1);
    }
    workspace.write("n.felucca", notebook);
    workspace.output(&["run", "n.felucca", "--show", &format!("c{}", cells.split("\n\n").count())])
}

fn rounded(csv: &str) -> Vec<String> {
    let cell = |text: &str| text.parse::<f64>().map_or(text.into(), |number| format!("{number:.1}"));
    csv.lines().map(|line| Vec::from_iter(line.split(',').map(cell)).join(",")).collect()
}

#[test]
fn the_manuals_examples_give_the_results_that_it_shows() {
    let fenced = include_str!("../../docs/analytics.md").split("```").skip(1).step_by(2);
    let blocks: Vec<_> =
        fenced.filter_map(|block| block.split_once('\n')).filter(|(kind, _)| *kind != "text").collect();
    let workspace = Workspace::with(&[("log.csv", blocks[0].1)]);
    for example in blocks[1..].chunks(2) {
        let result = match example[0] {
            ("sql", query) => workspace.output(&["query", query, "log.csv"]),
            (_, cells) => run_cells(&workspace, cells),
        };
        assert_eq!(rounded(&result), rounded(example[1].1), "{}", example[0].1);
    }
}

const LOG: &str = "user,time,event\n\
                   ana,2026-01-05T00:00:00Z,signup\n\
                   ,2026-01-05T11:00:00Z,signup\n\
                   bo,,signup\n\
                   bo,2026-01-06T10:00:00Z,edit\n";

#[test]
fn warnings_name_missing_roles_incomplete_periods_and_unknown_events() {
    let workspace = Workspace::with(&[("log.csv", LOG)]);
    let ran = workspace.run(&["query", "SEGMENT * UNIQUE", "log.csv"]);
    assert_eq!(ran.out, "period,value\n2026-01-05,1\n2026-01-06,1\n");
    for warning in ["1 row with no user", "1 row with no time", "the period 2026-01-06 is incomplete"] {
        assert!(ran.err.contains(warning), "{}", ran.err);
    }
    for query in ["SEGMENT 'singup'", "RETENTION * RETURN 'Signup'", "FUNNEL 'edit', 'sign-up'"] {
        assert!(workspace.run(&["query", query, "log.csv"]).err.contains("did you mean \"signup\""), "{query}");
    }
}

#[test]
fn dates_alone_cover_whole_days() {
    let workspace = Workspace::with(&[("log.csv", "user,time\nana,2026-01-05\nbo,2026-01-06\n")]);
    assert_eq!(run_cells(&workspace, "op = 'segment'\npartial = 'drop'"), "period,value\n2026-01-05,1\n2026-01-06,1\n");
}

#[test]
fn a_stray_time_is_pointed_out_and_adds_no_empty_periods() {
    let strays = format!("{LOG}cy,1970-01-01T00:00:00Z,edit\ncy,2099-01-01T00:00:00Z,edit\n");
    let workspace = Workspace::with(&[("log.csv", &strays)]);
    for query in ["SEGMENT * STEP 1 hour", "RETENTION *"] {
        let ran = workspace.run(&["query", query, "log.csv"]);
        assert!((5..50).contains(&ran.out.lines().count()), "{}", ran.out);
        assert!(ran.err.contains("2 rows have a stray time") && ran.err.contains("1970-01-01"), "{}", ran.err);
    }
}

#[test]
fn impossible_time_ranges_are_refused() {
    let workspace = Workspace::with(&[("log.csv", LOG)]);
    for (clauses, message) in [
        ("TIME FROM 2026-01-06 TO 2026-01-05", "before it starts"),
        ("TIME FROM 03/04/2026", "could be the month"),
        ("TIME TO 2026-01", "is not a day"),
        ("TIME FROM 2000-01-01 STEP 1 second", "more than 1000000 periods"),
        ("STEP 1 second SPAN 1 month", "steps long"),
    ] {
        let error = workspace.failure(2, &["query", &format!("SEGMENT * {clauses}"), "log.csv"]);
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_time_range_outside_the_data_is_pointed_out() {
    let workspace = Workspace::with(&[("a.csv", "time,user,event\n2026-01-05 10:00,a,x\n2026-01-07 10:00,a,y\n")]);
    for query in ["SEGMENT *", "RETENTION *", "FUNNEL 'x', 'y'"] {
        for (range, is_outside) in [("FROM 2026-01-08", true), ("TO 2026-01-04", true), ("FROM 2026-01-07", false)] {
            let ran = workspace.run(&["query", &format!("{query} TIME {range}"), "a.csv"]);
            let is_warned = ran.err.contains("outside the data, which is from 2026-01-05 to 2026-01-07");
            assert_eq!(is_warned, is_outside, "{query} {range}: {}", ran.err);
        }
    }
}

#[test]
fn retention_warns_only_where_the_return_event_misleads() {
    let workspace = Workspace::with(&[("log.csv", &format!("{LOG}bo,2026-01-05T10:00:00Z,edit\n"))]);
    for (query, misleads) in
        [("RETENTION 'signup'", true), ("RETENTION 'signup' RETURN *", false), ("RETENTION 'edit'", false)]
    {
        assert_eq!(
            workspace.run(&["query", query, "log.csv"]).err.contains("hardly anyone repeats"),
            misleads,
            "{query}"
        );
    }
}

#[test]
fn options_that_cannot_work_say_why() {
    let workspace = Workspace::with(&[("log.csv", LOG)]);
    for (query, message) in [
        ("SEGMENT * STEP ALL SPAN 7 days", "needs periods"),
        ("SEGMENT * STEP ALL COMPARE 1 week", "a first and a last day"),
        ("SEGMENT * AVERAGE 0", "from 1 to"),
        ("SEGMENT (*) AS period", "two columns called `period`"),
        ("SEGMENT (*) AS hits UNIQUE", "each series says what it counts"),
        ("SEGMENT (*) AS hits FORMULAS hist / 2 AS half", "did you mean `hits`"),
        ("SEGMENT (*) AS hits SECOND AXIS hist", "did you mean `hits`"),
        ("SEGMENT * ANNOTATIONS 'Launch' ON yesterday", "needs a fixed date"),
        ("FUNNEL 'signup', 'edit' EXCLUDE 'edit'", "nobody could reach it"),
        ("FUNNEL 'signup', 'edit' ORDER stritc", "did you mean `strict`"),
        ("RETENTION * PROJECT 12", "needs a measure that adds up"),
    ] {
        let error = workspace.failure(2, &["query", query, "log.csv"]);
        assert!(error.contains(message), "{query}: {error}");
    }
    for (query, warning) in [
        ("RETENTION * MEASURE count(*) PROJECT 12", "too little history"),
        ("FUNNEL 'signup', 'edit'", "longer than the data"),
        ("FUNNEL 'signup', 'edit' EXCLUDE 'singup'", "did you mean \"signup\""),
    ] {
        assert!(workspace.run(&["query", query, "log.csv"]).err.contains(warning), "{query}");
    }
}
