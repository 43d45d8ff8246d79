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

/// Without it there would be ten billion pairs.
#[test]
fn where_is_applied_before_a_join_on_an_inequality() {
    let query = "WITH t(n) AS (FROM range(150_000)) SELECT count(*) AS n FROM t a JOIN t b ON a.n < b.n WHERE a.n < 3 AND b.n < 4";
    assert_eq!(rows(query), "n 6");
    assert_eq!(rows("SELECT a.id FROM logs a LEFT JOIN logs b ON a.id < b.id WHERE b.id IS NULL"), "id 5");
    assert_eq!(
        rows("SELECT a.id, b.id AS b FROM logs a ASOF JOIN logs b ON a.id > b.id WHERE b.who = 'bo'"),
        "id,b 3,2"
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
fn subqueries_have_sql_s_nulls() {
    let ids = |condition: &str| rows(&format!("SELECT id FROM logs a WHERE {condition} ORDER BY id"));
    assert_eq!(ids("who IN (SELECT who FROM logs WHERE id > 2)"), "id 1 3 5");
    assert_eq!(ids("who NOT IN (SELECT who FROM logs WHERE id > 2)"), "id");
    assert_eq!(ids("who NOT IN (SELECT who FROM logs WHERE id = 1)"), "id 2 5");
    assert_eq!(ids("who NOT IN (SELECT who FROM logs WHERE false)"), "id 1 2 3 4 5");
    assert_eq!(ids("amount >= ALL (SELECT amount FROM logs WHERE who = a.who)"), "id 2 3 4");
    assert_eq!(ids("(who, amount) NOT IN (SELECT who, amount FROM logs WHERE id > 3)"), "id 1 2 3");
    assert_eq!(ids("NOT EXISTS (SELECT 1 FROM logs b WHERE b.who = a.who AND b.id < a.id)"), "id 1 2 4 5");
    assert_eq!(ids("id = 5 OR EXISTS (SELECT 1 FROM logs WHERE amount > a.amount + 15)"), "id 1 2 5");
}

#[test]
fn a_correlated_subquery_is_evaluated_for_each_row() {
    let values = |item: &str| rows(&format!("SELECT coalesce({item}, -1) AS v FROM logs a ORDER BY id"));
    assert_eq!(values("(SELECT count(*) + a.id FROM logs b WHERE b.who = a.who)"), "v 3 3 5 4 6");
    assert_eq!(values("(SELECT amount FROM logs b WHERE b.id < a.id ORDER BY id DESC LIMIT 1)"), "v -1 10 20 30 40");
    assert_eq!(
        values("(SELECT max(id) FROM logs b WHERE id < (SELECT min(id) FROM logs WHERE id >= a.id))"),
        "v -1 1 2 3 4"
    );
    assert_eq!(
        rows("SELECT who, (SELECT sum(id) FROM logs WHERE who <= a.who) AS n FROM logs a GROUP BY who ORDER BY who"),
        "who,n ana,4 bo,6 dee,11 ,"
    );
    assert_eq!(
        rows("SELECT a.id, t.id AS next FROM logs a, LATERAL (SELECT id FROM logs WHERE who = a.who AND id > a.id) t"),
        "id,next 1,3"
    );
    assert_eq!(values("(SELECT count(*) FROM logs b JOIN logs c ON c.id = b.id + 1 AND c.who = a.who)"), "v 1 1 1 0 1");
    assert_eq!(
        rows("SELECT id // 2 AS pair, (SELECT count(*) FROM logs WHERE id // 2 <= pair) AS n FROM logs GROUP BY 1"),
        "pair,n 0,1 1,3 2,5"
    );
    let deep = format!("SELECT {}a.id{} AS v FROM logs a LIMIT 1", "(SELECT ".repeat(20), ")".repeat(20));
    assert_eq!(rows(&deep), "v 1");
}

#[test]
fn a_subquery_with_several_rows_is_no_value() {
    let query = "SELECT (SELECT id FROM logs b WHERE b.who = a.who) AS own FROM logs a";
    assert!(orders().failure(1, &["query", query, "orders.csv"]).contains("several rows"));
    assert_eq!(rows(&format!("{query} WHERE who = 'bo'")), "own 2");
}

#[test]
fn set_operations_count_repeats_and_equate_nulls() {
    let with = |operation: &str| {
        rows(&format!("SELECT who FROM logs {operation} SELECT who FROM logs WHERE id > 2 ORDER BY 1"))
    };
    assert_eq!(with("EXCEPT"), "who bo");
    assert_eq!(with("EXCEPT ALL"), "who ana bo");
    assert_eq!(
        rows("SELECT count(*) AS n FROM (SELECT who FROM logs INTERSECT ALL SELECT who FROM logs WHERE id > 2)"),
        "n 3"
    );
    assert_eq!(rows("SELECT 1 AS n UNION SELECT 2 INTERSECT SELECT 3"), "n 1");
    assert_eq!(rows("SELECT 1 AS a, 2 AS b UNION ALL BY NAME SELECT 3 AS b, 4 AS c"), "a,b,c 1,2, ,3,4");
}

#[test]
fn grouping_tells_a_total_from_a_null_key() {
    assert_eq!(
        rows(
            "SELECT who, grouping(who) AS total, count(*) AS n FROM logs WHERE id > 2 GROUP BY ROLLUP (who) ORDER BY 2, 1"
        ),
        "who,total,n ana,0,1 dee,0,1 ,0,1 ,1,3"
    );
    assert_eq!(rows("SELECT 1 AS one, count(*) + 1 AS n FROM logs GROUP BY ROLLUP (one)"), "one,n 1,6 ,6");
}

#[test]
fn functions_give_rows() {
    assert_eq!(rows("SELECT * FROM range(6, 0, -2)"), "range 6 4 2");
    assert_eq!(
        rows("SELECT d FROM generate_series(DATE '2026-01-31', (SELECT DATE '2026-03-30'), INTERVAL 1 MONTH) d"),
        "d 2026-01-31 2026-02-28"
    );
    assert_eq!(rows("SELECT * FROM generate_series(0, 0.3, 0.1) n"), "n 0 0.1 0.2 0.3");
    assert_eq!(
        rows("SELECT count(*) AS n FROM range(DATE '2026-03-01', DATE '2026-02-01', '-1 day -12 hours')"),
        "n 19"
    );
    assert_eq!(rows("SELECT * FROM unnest(['a', 'b']) WITH ORDINALITY t(letter, n)"), "letter,n a,1 b,2");
    assert_eq!(
        rows("SELECT id, letter, n FROM logs, UNNEST(split(who, '')) AS letter WITH OFFSET AS n WHERE n > 1"),
        "id,letter,n 1,a,2 3,a,2 5,e,2"
    );
    assert_eq!(rows("SELECT id, n FROM logs, generate_series(4, id) t(n)"), "id,n 4,4 5,4 5,5");
    assert_eq!(
        rows("SELECT id, letter FROM logs LEFT JOIN unnest(split(who, '')) t(letter) ON true WHERE id IN (2, 4)"),
        "id,letter 2,b 2,o 4,"
    );
}

#[test]
fn a_subquery_may_unnest_an_outer_value_or_be_in_an_outer_join_s_condition() {
    assert_eq!(
        rows("SELECT (SELECT count(*) FROM unnest(split(who, '')) letter WHERE letter = 'a') AS n FROM logs"),
        "n 2 0 2 0 0"
    );
    let on = "b.who = a.who AND b.amount > (SELECT avg(amount) FROM logs) AND a.id IN (SELECT 1)";
    assert_eq!(
        rows(&format!("SELECT a.id, b.id AS big FROM logs a LEFT JOIN logs b ON {on} LIMIT 3")),
        "id,big 1,3 2, 3,"
    );
}

#[test]
fn a_file_s_truth_values_can_be_cast_to_integers() {
    let workspace = Workspace::with(&[("a.jsonl", "{\"ok\":true}\n{\"ok\":false}\n{\"ok\":true}\n")]);
    assert_eq!(workspace.output(&["query", "SELECT sum(ok::int) AS n FROM logs", "a.jsonl"]), "n\n2\n");
}

#[test]
fn except_and_intersect_compare_as_equals_does() {
    let workspace = Workspace::with(&[("a.csv", "at,price\n2026-01-05 10:00:00,19.50\n2026-01-05 11:00:00,2.00\n")]);
    let query = "SELECT at, price FROM logs EXCEPT SELECT TIMESTAMP '2026-01-05 10:00', 39 / 2";
    assert_eq!(workspace.output(&["query", query, "a.csv"]), "at,price\n2026-01-05T11:00:00Z,2\n");
}

/// The values of some items, beside two times 26 and a half hours apart. The first is on a Sunday.
#[track_caller]
fn values(items: &str) -> String {
    let times = "SELECT *, b - a AS gap FROM (VALUES (TIMESTAMP '2026-01-04 10:45', TIMESTAMP '2026-01-05 13:15', 2)) t(a, b, n)";
    let output = orders().output(&["query", &format!("SELECT {items} FROM ({times})"), "orders.csv", "--verbatim"]);
    output.lines().last().unwrap().into()
}

#[test]
fn the_difference_of_two_times_is_used_as_an_interval_is() {
    assert_eq!(
        values("extract(epoch FROM avg(gap)), extract(day FROM max(gap)), date_part('hour', min(gap))"),
        "95400,1,2"
    );
    assert_eq!(
        values("gap > INTERVAL 1 DAY, gap = INTERVAL '1 day 2.5 hours', date(b) - date(a) > INTERVAL 25 HOURS"),
        "true,true,false"
    );
    assert_eq!(
        values("a + n * INTERVAL '1 month', b - INTERVAL (n / 4) HOUR"),
        "2026-03-04T10:45:00Z,2026-01-05T12:45:00Z"
    );
    let fraction = "SELECT DATE '2026-01-05' + id / 2 * INTERVAL 1 DAY FROM logs";
    assert!(orders().failure(1, &["query", fraction, "orders.csv"]).contains("whole number"));
}

#[test]
fn dates_may_be_written_as_in_bigquery_or_snowflake() {
    assert_eq!(
        values("DATE_TRUNC(b, WEEK), DATE_TRUNC(a, ISOWEEK), DATE_SUB(date(a), INTERVAL n DAY)"),
        "2026-01-04,2025-12-29,2026-01-02"
    );
    assert_eq!(
        values("TIMESTAMP_DIFF(b, a, HOUR), DATEDIFF(hour, a, b), DATE_DIFF(b, a, DAY), DATE_DIFF(b, a, WEEK)"),
        "26,27,1,0"
    );
    assert_eq!(rows("SELECT date_trunc('month', day) AS m FROM (SELECT DATE '2026-01-05' AS day)"), "m 2026-01-01");
}

#[test]
fn sql_s_lists_count_from_one_and_json_from_zero() {
    let lists = "SELECT list(who ORDER BY id) AS people, '[5, 6]' AS json FROM logs";
    let items = "people[1] a, people[length(people)] b, json[1] c, json[OFFSET(0)] d, len(json) e";
    assert_eq!(rows(&format!("SELECT {items} FROM ({lists})")), "a,b,c,d,e ana,dee,6,5,2");
    let warnings = |items: &str| orders().run(&["query", &format!("SELECT {items} FROM ({lists})"), "orders.csv"]).err;
    assert!(warnings("json[1]").contains("`json[1]` counts from 0"));
    assert!(warnings("length(json || repeat(' ', len(people) - 5))").contains("`len` counts their elements"));
    assert_eq!(
        warnings("json[0], json[1], len(json || repeat(' ', len(people) - 5))")
            + &warnings("people[1], json[OFFSET(1)]"),
        ""
    );
    assert_eq!(rows("SELECT quantile_cont(amount, [0, 0.5])[2] AS q FROM logs"), "q 25");
}

/// More rows than a batch holds, with one key having half of them.
#[test]
fn joins_on_inequalities_agree_with_nested_loops() {
    let events = Vec::from_iter((0..5000i64).map(|id| (id, if id % 2 == 0 { 0 } else { id % 7 }, id * 7919 % 5003)));
    let csv = events.iter().fold("id,k,t\n".to_string(), |csv, (id, k, t)| format!("{csv}{id},{k},{t}\n"));
    let workspace = Workspace::with(&[("a.csv", &csv)]);
    let ask = |join: &str| {
        let query = format!("SELECT count(*), count(a.id), sum(b.id) FROM logs a {join}");
        workspace.output(&["query", &query, "a.csv", "--memory", "16MB"]).lines().last().unwrap().to_string()
    };
    let mut by_time = vec![None; 5010];
    events.iter().for_each(|event| by_time[event.2 as usize] = Some(*event));
    let mut band = [0; 3];
    let mut is_matched = vec![false; events.len()];
    let mut nearest = [0; 3];
    for (id, k, t) in &events {
        let later = by_time[*t as usize + 1..].iter().take(3).flatten();
        let matches = Vec::from_iter(later.filter(|other| other.1 == *k && (other.0 + id) % 3 != 0));
        band = [band[0] + matches.len().max(1) as i64, 0, band[2] + matches.iter().map(|other| other.0).sum::<i64>()];
        matches.iter().for_each(|other| is_matched[other.0 as usize] = true);
        if let Some(other) = by_time[..*t as usize].iter().rev().flatten().find(|other| other.1 == *k) {
            nearest = [nearest[0] + 1, nearest[1] + 1, nearest[2] + other.0];
        }
    }
    let unmatched = Vec::from_iter((0..5000).filter(|id| !is_matched[*id as usize]));
    let full = [band[0] + unmatched.len() as i64, band[0], band[2] + unmatched.iter().sum::<i64>()];
    let spelt = |values: [i64; 3]| values.map(|value| value.to_string()).join(",");
    assert_eq!(
        ask("FULL JOIN logs b ON a.k = b.k AND b.t BETWEEN a.t + 1 AND a.t + 3 AND (a.id + b.id) % 3 != 0"),
        spelt(full)
    );
    assert_eq!(ask("ASOF JOIN logs b ON a.k = b.k AND a.t > b.t"), spelt(nearest));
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
        ("SELECT amount", "FROM logs"),
        ("SELECT id FROM logs WHERE id IN (SELECT id, who FROM logs)", "gives 2 columns"),
        ("SELECT id FROM logs WHERE id IN (SELECT id FROM logs", "expected `)`"),
        ("SELECT (SELECT count(*) FROM (SELECT * FROM logs WHERE id = a.id)) FROM logs a", "own WHERE"),
        ("SELECT who, (SELECT max(id) FROM logs WHERE id < a.id) FROM logs a GROUP BY who", "GROUP BY"),
        ("SELECT a.id FROM logs a LEFT JOIN logs b ON b.id IN (SELECT a.id)", "both sides"),
        ("SELECT a.id FROM logs a ASOF JOIN logs b ON a.id = b.id", "exactly one inequality"),
        ("SELECT unnest([1]), unnest([2])", "only one list"),
        ("SELECT * FROM generate_series(1, 5, 0)", "not zero"),
        ("VALUES (1, 2), (3)", "this row has 1 values"),
        ("SELECT sum(id) OVER w FROM logs", "WINDOW w AS"),
        ("SELECT sum(id) OVER (RANGE 1 PRECEDING) FROM logs", "ORDER BY with one key"),
        ("SELECT 1 FROM logs GROUP BY CUBE (1, 1, 1, 1, 1, 1, 1, 1, 1)", "more than 256"),
        ("WITH RECURSIVE t AS (SELECT 1) SELECT * FROM t", "generate_series"),
        ("SELECT (SELECT max(a.id) FROM logs) FROM logs a", "only columns of the outer query"),
        ("SELECT count(now() AT TIME ZONE 'UTC')", "--timezone"),
        ("SELECT id FROM logs WHERE (who ~ 'a')", "regexp_matches"),
        ("SELECT who ISNULL FROM logs", "IS NULL"),
        ("SELECT who[1:2] FROM logs", "substr"),
        ("SELECT to_char(now(), 'YYYY-Q')", "format_time"),
        ("SELECT list_transform([id], x -> x) FROM logs", "unnest(list)"),
        ("SELECT 0x10", "decimal"),
        ("SELECT TOP 1 id FROM logs", "LIMIT"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("PIVOT logs ON who", "`pivot` cell"),
        ("SELECT * FROM read_csv('a.csv')", "`logs`"),
        (&format!("SELECT {}1{}", "(SELECT ".repeat(2000), ")".repeat(2000)), "nested more than"),
        (&format!("{}logs{}", "SELECT * FROM (".repeat(2000), ")".repeat(2000)), "nested more than"),
        (&format!("SELECT id AS a0{doubling} FROM logs"), "too large"),
    ] {
        let error = orders().failure(2, &["query", query, "orders.csv"]);
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn the_manual_s_statements_give_its_results() {
    let manual = include_str!("../../docs/sql.md");
    let workspace = Workspace::with(&[("payments.csv", include_str!("../../sample_data/payments.csv"))]);
    let blocks = |opening| manual.split(opening).skip(1).filter_map(|block| block.split("```").next());
    assert!(blocks("```sql\n").count() > 5);
    assert_eq!(blocks("```sql\n").count(), blocks("```csv\n").count());
    for (statement, result) in blocks("```sql\n").zip(blocks("```csv\n")) {
        assert_eq!(workspace.output(&["query", statement, "payments.csv"]), result, "{statement}");
    }
}

#[test]
fn having_knows_a_key_however_its_fields_are_spelled() {
    let workspace = Workspace::with(&[("a.csv", "Amount\n5\n15\n25\n35\n")]);
    for key in ["floor(Amount / 10)", "floor(amount / 10)", "floor(logs.amount / 10)"] {
        let query = format!("SELECT {key} AS amount FROM logs GROUP BY 1 HAVING {key} >= 2 ORDER BY 1");
        assert_eq!(workspace.output(&["query", &query, "a.csv"]), "amount\n2\n3\n", "{key}");
    }
}
