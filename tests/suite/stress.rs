//! Rare values and extreme shapes. `tests/benchmarks/scaling.py` measures how the cost of the shapes grows.

use crate::workspace::{Ran, Workspace};

fn query(csv: &str, text: &str) -> Ran {
    let ran = Workspace::with(&[("a.csv", csv)]).run(&["query", text, "a.csv"]);
    assert_eq!(ran.status, Some(0), "{}", ran.err);
    ran
}

fn run_cell(csv: &str, settings: &str) -> Ran {
    let notebook = format!(
        "felucca = 1\n[[cell]]\nid = 'a'\nop = 'read'\npath = 'a.csv'\n[[cell]]\nid = 'b'\nfrom = 'a'\n{settings}\n"
    );
    let ran = Workspace::with(&[("a.csv", csv), ("n.felucca", &notebook)]).run(&["run", "n.felucca"]);
    assert_eq!(ran.status, Some(0), "{settings}: {}", ran.err);
    ran
}

#[test]
fn thousands_of_columns_are_joined() {
    let line = |prefix: &str| Vec::from_iter((0..5000).map(|number| format!("{prefix}{number}"))).join(",");
    let ran = query(&format!("{}\n{}\n", line("c"), line("")), "SELECT * FROM logs a JOIN logs b USING (c0)");
    assert_eq!(ran.out.lines().last(), Some(&*format!("{}{}", line(""), &line("")[1..])));
}

#[test]
fn a_join_compares_as_a_filter_does() {
    let csv = "k,n,at,day\n007,7,2026-01-05T00:00:00Z,2026-01-05 00:00\n";
    for condition in ["a.k = b.n::integer", "a.k = b.n", "a.at = b.day"] {
        let joined = query(csv, &format!("SELECT count(*) AS n FROM logs a JOIN logs b ON {condition}"));
        let filtered = query(
            csv,
            &format!("SELECT count(*) AS n FROM logs WHERE {}", condition.replace("a.", "").replace("b.", "")),
        );
        assert_eq!(joined.out, filtered.out, "{condition}");
    }
}

#[test]
fn long_ids_keep_every_digit() {
    let ids = ["5", "18446744073709551614", "18446744073709551615", "99999999999999999999", "100000000000000000000"];
    let csv = format!("id\n{}\n", [4, 2, 0, 3, 1].map(|index| ids[index]).join("\n"));
    let values = |text: &str| {
        let ran = query(&csv, text);
        assert_eq!(ran.err, "");
        ran.out.lines().skip(1).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(values("SELECT id FROM logs ORDER BY id"), ids.join(" "));
    assert_eq!(values("SELECT min(id), max(id) FROM logs WHERE id > 5"), format!("{},{}", ids[1], ids[4]));
    assert_eq!(values(&format!("SELECT id FROM logs WHERE id BETWEEN 6 AND {}", ids[1])), ids[1]);
    assert_eq!(values("SELECT greatest(id, 7) FROM logs ORDER BY id LIMIT 2"), format!("7 {}", ids[1]));
}

#[test]
fn an_unreadable_value_is_counted_once() {
    for text in [
        "SELECT sum(v), avg(v), sum(v * 2), max(v) FILTER (WHERE k = 'b') FROM logs",
        "SELECT sum(v), median(v), count(DISTINCT v + 1), set(v + 2) FROM logs GROUP BY k",
        "SELECT v + 1, v * 2 FROM logs WHERE v > 0 OR k = 'b'",
        "SELECT sum(v) OVER (), avg(v) OVER (PARTITION BY k) FROM logs",
    ] {
        let warnings = query("k,v\na,1\na,2\nb,x\n", text).err;
        assert!(warnings.contains(" 1 value of `v`"), "{text}: {warnings}");
    }
    let guarded = "SELECT sum(CASE WHEN k = 'a' THEN v + 1 END), avg(v) FILTER (WHERE k = 'a') FROM logs";
    assert_eq!(query("k,v\na,1\na,2\nb,x\n", guarded).err, "");
}

#[test]
fn many_aggregates_of_all_values_agree_with_few() {
    let csv = (0..300).fold("k,v\n".to_string(), |csv, row| format!("{csv}{},{}\n", row % 3, row * row % 17)) + "9,\n";
    let measures = ["count(DISTINCT v)", "median(v)", "sum(DISTINCT v)", "set(v + 0)", "median(DISTINCT v)"];
    let lines = |times: usize| {
        let text = format!(
            "SELECT {} FROM logs GROUP BY k",
            measures
                .repeat(times)
                .iter()
                .zip(0..)
                .map(|(measure, zeros)| { measure.replace("v", &format!("v{}", " + 0".repeat(zeros + 1))) })
                .collect::<Vec<_>>()
                .join(", ")
        );
        Vec::from_iter(query(&csv, &text).out.lines().skip(1).map(String::from))
    };
    let few = lines(1);
    assert_eq!(few.last().unwrap(), "0,,,,");
    assert_eq!(lines(4), Vec::from_iter(few.iter().map(|line| [line.as_str(); 4].join(","))));
}

#[test]
fn a_stray_year_is_warned_of_and_adds_few_rows() {
    for stray in ["9999-06-01", "0001-01-02"] {
        let csv = format!("time,user,event\n2026-01-05,a,x\n2026-01-06,a,y\n2026-01-07,b,x\n{stray},a,x\n");
        for settings in [
            "op = 'retention'\nmode = 'on-or-after'",
            "op = 'retention'\nmode = 'on-or-after'\nstep = '1 hour'\nmeasure = 'count(*)'",
            "op = 'segment'\nunique = true\nspan = '7 days'",
            "op = 'lifecycle'",
            "op = 'stickiness'",
            "op = 'paths'",
            "op = 'funnel'\nsteps = ['x', 'y']",
            "op = 'sessions'\nsummary = 'period'",
        ] {
            let ran = run_cell(&csv, settings);
            assert!(ran.err.contains(stray) && ran.out.lines().count() < 200, "{settings}: {}", ran.err);
        }
        let listed = run_cell(&csv, "op = 'retention'\nmode = 'on-or-after'\nper_user = true");
        assert!(listed.out.lines().count() < 10, "{}", listed.out);
    }
}
