//! Plans and error messages, word for word. `INSTA_UPDATE=always cargo test snapshots` accepts a change.

use crate::workspace::Workspace;

const EVENTS: &str = "time,user,event,url,amount
2026-01-05T10:00:00Z,ana,view,/items/1?utm_medium=ad,
2026-01-05T10:05:00Z,ana,pay,/pay,30
2026-01-06T09:00:00Z,bo,view,/items/2,
";

/// A notebook that reads the events as `logs`, and then has `cells`.
fn notebook(cells: &str) -> Workspace {
    let text = format!("felucca = 1\ncell = [{{ id = 'logs', op = 'read', path = 'events.csv' }},\n{cells}]");
    Workspace::with(&[("n.felucca", &text), ("events.csv", EVENTS), ("plans.csv", "user,plan\nana,pro\n")])
}

#[test]
fn plans() {
    for (name, cells) in [
        (
            "plan_of_filter_and_top_rows",
            "{ id = 'paid', op = 'filter', from = 'logs', where = 'amount > 10' },
             { id = 'wanted', op = 'project', from = 'paid', columns = ['user', 'url_path(url) AS path', 'amount'] },
             { id = 'largest', op = 'sort', from = 'wanted', by = 'amount DESC' },
             { id = 'top', op = 'take', from = 'largest', rows = 3 }",
        ),
        (
            "plan_of_distinct_count",
            "{ id = 'users', op = 'aggregate', from = 'logs', by = 'event', compute = 'count(DISTINCT user) AS users' }",
        ),
        (
            "plan_of_broadcast_join",
            "{ id = 'plans', op = 'read', path = 'plans.csv' },
             { id = 'joined', op = 'join', from = ['logs', 'plans'], on = 'user' },
             { id = 'totals', op = 'aggregate', from = 'joined', by = 'plan', compute = 'sum(amount) AS total' }",
        ),
        (
            "plan_of_two_sinks_that_share_a_pass",
            "{ id = 'events', op = 'aggregate', from = 'logs', by = 'event', compute = 'count(*) AS n' },
             { id = 'users', op = 'aggregate', from = 'logs', by = 'user', compute = 'count(*) AS n' },
             { id = 'a', op = 'write', from = 'events', path = 'a.csv' },
             { id = 'b', op = 'write', from = 'users', path = 'b.csv' }",
        ),
        ("plan_of_segment", "{ id = 'daily', op = 'segment', from = 'logs', unique = true }"),
        ("plan_of_retention", "{ id = 'weekly', op = 'retention', from = 'logs', step = '1 week' }"),
        ("plan_of_funnel", "{ id = 'paying', op = 'funnel', from = 'logs', steps = ['view', 'pay'] }"),
    ] {
        let plan = notebook(cells).output(&["explain", "n.felucca", "--memory", "1GB"]);
        insta::assert_snapshot!(name, plan, cells);
    }
}

#[test]
fn errors_in_queries() {
    let workspace = notebook("");
    let queries = [
        "SEGMNT *",
        "SEGMENT signup",
        "SEGMENT * UNQIUE",
        "SEGMENT * UNIQUE MEASURE sum(amount)",
        "SEGMENT * WHERE amout > 1",
        "RETENTION * STEP 1 wek",
        "FUNNEL 'view', 'pay' TIME 2026-01-05",
        "SELECT lowr(event) FROM logs",
        "SELECT user, count(*) FROM logs",
        "SELECT * FROM logs WHERE event = 'pay",
    ];
    let errors = queries.map(|query| format!("> {query}\n{}", workspace.failure(2, &["query", query, "events.csv"])));
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn errors_in_notebooks() {
    let cells = [
        "{ id = 'a', op = 'fliter', from = 'logs' }",
        "{ id = 'a', op = 'filter', from = 'logs' }",
        "{ id = 'a', op = 'filter', from = 'lgos', where = 'true' }",
        "{ id = 'a', op = 'filter', from = 'logs', wher = 'true' }",
        "{ id = 'a', op = 'filter', from = 'logs', where = 'amount >' }",
        "{ id = 'a', op = 'filter', from = 'a', where = 'true' }",
        "{ id = 'a', op = 'take', from = 'logs', rows = -1 }",
        "{ id = 'a', op = 'join', from = 'logs', on = 'user' }",
        "{ id = 'a', op = 'segment', from = 'logs', partial = 'hide' }",
    ];
    let errors = cells.map(|cell| format!("> {cell}\n{}", notebook(cell).failure(2, &["run", "n.felucca"])));
    insta::assert_snapshot!(errors.join("\n"));
}
