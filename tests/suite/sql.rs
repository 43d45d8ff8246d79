//! `SELECT`, with results worked out by hand. `tests/peers` compares many more statements with DuckDB.

use crate::workspace::Workspace;

const ORDERS: &str = "id,who,amount\n1,ana,10\n2,bo,20\n3,ana,30\n4,,40\n5,dee,\n";

fn orders() -> Workspace {
    Workspace::with(&[("orders.csv", ORDERS)])
}

/// The lines of the result, with spaces between them.
#[track_caller]
fn rows(query: &str) -> String {
    orders().output(&["query", query, "orders.csv"]).lines().collect::<Vec<_>>().join(" ")
}

#[test]
fn items_are_named_by_alias_or_number_in_later_clauses() {
    let query = "SELECT upper(who) name, sum(\"Amount\") AS amount, amount * 2 AS twice FROM logs GROUP BY 1, twice";
    assert!(orders().failure(2, &["query", &query.replace(", twice", ""), "orders.csv"]).contains("GROUP BY"));
    let query = "SELECT upper(who) name, sum(\"Amount\") AS amount FROM logs GROUP BY 1 HAVING amount > 20 ORDER BY -amount, name";
    assert_eq!(rows(query), "name,amount ANA,40 ,40");
    assert_eq!(
        rows("SELECT id * 2 AS a, a + 1 AS b FROM logs WHERE b > 5 ORDER BY 1 DESC LIMIT 1 OFFSET 1"),
        "a,b 8,9"
    );
    assert_eq!(rows("SELECT count(*), max(id) FROM logs WHERE false"), "count(*),max(id) 0,");
}

#[test]
fn an_outer_join_keeps_each_side_s_own_key() {
    let with = "WITH big(who, id) AS (SELECT who, id FROM logs WHERE amount > 15) SELECT";
    let query = format!(
        "{with} a.id, a.who, b.who FROM logs a LEFT JOIN big b ON b.who = a.who AND b.id > 2 AND a.id > 1 ORDER BY 1"
    );
    assert_eq!(rows(&query), "id,who,who_1 1,ana, 2,bo, 3,ana,ana 4,, 5,dee,");
    assert_eq!(
        rows(&format!("{with} * FROM logs JOIN big USING (id, who) ORDER BY id")),
        "id,who,amount 2,bo,20 3,ana,30"
    );
    assert_eq!(rows(&format!("{with} id FROM logs ANTI JOIN big USING (who) ORDER BY id")), "id 4 5");
    assert_eq!(
        rows("SELECT a.id, b.id AS next FROM logs a, logs b WHERE a.who = b.who AND a.id < b.id"),
        "id,next 1,3"
    );
}

#[test]
fn unions_match_columns_by_position() {
    let query = "SELECT who, 1 AS n FROM logs WHERE id < 4 UNION SELECT 'bo', 1 FROM logs UNION ALL SELECT who, 1 FROM logs WHERE id = 2";
    assert_eq!(rows(&format!("{query} ORDER BY who DESC")), "who,n bo,1 bo,1 ana,1");
}

#[test]
fn windows_come_after_groups_and_before_distinct() {
    let query = "SELECT who, count(*) / sum(count(*)) OVER () AS share FROM logs GROUP BY who QUALIFY rank() OVER (ORDER BY count(*) DESC) = 1";
    assert_eq!(rows(query), "who,share ana,0.4");
    assert_eq!(rows("SELECT DISTINCT count(*) OVER (PARTITION BY who) AS n FROM logs ORDER BY n"), "n 1 2");
}

#[test]
fn roles_and_late_keys_pass_through_a_star() {
    let line = "{\"userId\":\"ana\",\"timestamp\":\"2026-01-05T10:00:00Z\"}\n";
    let late = "{\"userId\":\"bo\",\"timestamp\":\"2026-01-04T10:00:00Z\",\"cart\":{\"n\":2}}\n";
    let workspace = Workspace::with(&[("e.jsonl", &(line.repeat(5000) + late))]);
    let query = "SELECT first(user) AS who, sum(t.cart.n + one) AS n FROM (SELECT *, 1 AS one FROM logs) t";
    assert_eq!(workspace.output(&["query", query, "e.jsonl"]), "who,n\nbo,3\n");
}

#[test]
fn what_is_wrong_or_unsupported_is_named() {
    let doubling: String = (1..40).map(|n| format!(", a{0} + a{0} AS a{n}", n - 1)).collect();
    for (query, words) in [
        ("SELECT amuont FROM logs", "did you mean `amount`"),
        ("SELECT id FROM log", "did you mean `logs`"),
        ("SELECT id FROM logs a JOIN logs b ON a.id = b.id", "a.id or b.id"),
        ("SELECT id FROM logs WHERE sum(id) > 1", "HAVING"),
        ("SELECT id FROM logs ORDER BY 2", "no column 2"),
        ("SELECT id FROM logs UNION ALL SELECT id, who FROM logs", "2 columns"),
        ("SELECT id FROM logs EXCEPT SELECT id FROM logs", "EXCEPT is not supported"),
        ("SELECT id FROM logs WHERE id IN (SELECT id FROM logs)", "SEMI JOIN"),
        ("SELECT a.id FROM logs a LEFT JOIN logs b ON a.id < b.id", "left join"),
        (&format!("{}logs{}", "SELECT * FROM (".repeat(2000), ")".repeat(2000)), "nested more than"),
        (&format!("SELECT id AS a0{doubling} FROM logs"), "too large"),
    ] {
        let error = orders().failure(2, &["query", query, "orders.csv"]);
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn the_manual_s_statements_run() {
    let manual = include_str!("../../docs/sql.md");
    let line = "192.0.2.1 - - [05/Jan/2026:10:00:00 +0000] \"GET /pricing HTTP/1.1\" 200 12 \"-\" \"Heron/2\"\n";
    let workspace = Workspace::with(&[("access.log", line)]);
    let statements: Vec<&str> = manual.split("```sql").skip(1).filter_map(|block| block.split("```").next()).collect();
    assert!(!statements.is_empty());
    for statement in statements {
        assert_eq!(workspace.output(&["query", statement, "access.log"]).lines().count(), 2, "{statement}");
    }
}
