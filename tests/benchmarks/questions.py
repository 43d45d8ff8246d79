#!/usr/bin/env python3
"""Times many kinds of SQL question beside DuckDB, and checks that the answers agree.

Usage: questions.py FELUCCA TABLE [QUESTION...], where TABLE is the events.csv or events.parquet that bench/wide.py makes.
Felucca is timed as a whole process with its cache off, and DuckDB in this one. The best of three rounds counts.
"""

import csv
import math
import os
import statistics
import subprocess
import sys
import time

import duckdb

COLUMNS = dict.fromkeys(["time", "user_id", "event", "url", "country", "app", "title", "ms"], "VARCHAR")
COLUMNS |= {"time": "TIMESTAMP", "ms": "BIGINT"}
QUESTIONS = {
    "count": "SELECT count(*) AS n FROM logs",
    "extremes": "SELECT min(time) AS a, max(time) AS b, sum(ms) AS s FROM logs",
    "equality": "SELECT count(*) AS n FROM logs WHERE country = 'FR' AND ms > 100",
    "distinct-users": "SELECT count(DISTINCT user_id) AS n FROM logs",
    "two-distinct": "SELECT country, count(DISTINCT user_id) AS u, count(DISTINCT url) AS p, count(*) AS n FROM"
    " logs GROUP BY country ORDER BY country",
    "top-users": "SELECT user_id, count(*) AS n FROM logs GROUP BY user_id ORDER BY n DESC, user_id LIMIT 10",
    "like": "SELECT event, count(*) AS n FROM logs WHERE url LIKE '%17%' GROUP BY event ORDER BY event",
    "ilike": "SELECT count(*) AS n FROM logs WHERE title ILIKE '%the%'",
    "hourly": "SELECT hour(time) AS h, count(*) AS n, avg(ms) AS m FROM logs GROUP BY h ORDER BY h",
    "weekly": "SELECT date_trunc('week', time) AS w, event, count(*) AS n FROM logs GROUP BY w, event "
    "ORDER BY w, event",
    "median": "SELECT country, median(ms) AS m FROM logs GROUP BY country ORDER BY country",
    "median-by-url": "SELECT url, median(ms) AS m FROM logs GROUP BY url ORDER BY m DESC NULLS LAST, url LIMIT 10",
    "top-rows": "SELECT time, user_id, url, ms FROM logs ORDER BY ms DESC NULLS LAST, time, user_id LIMIT 10",
    "first-seen": "SELECT d, count(*) AS n FROM (SELECT user_id, CAST(min(time) AS DATE) AS d FROM logs GROUP"
    " BY user_id) GROUP BY d ORDER BY d",
    "case": "SELECT CASE WHEN ms < 100 THEN 'fast' WHEN ms < 1000 THEN 'ok' ELSE 'slow' END AS k, "
    "count(*) AS n FROM logs GROUP BY k ORDER BY k",
    "filtered-sums": "SELECT country, count(*) FILTER (WHERE event = 'signup') AS s, sum(CASE WHEN event = "
    "'subscribe' THEN 1 ELSE 0 END) AS p FROM logs GROUP BY country ORDER BY country",
    "in-subquery": "SELECT count(*) AS n FROM logs WHERE user_id IN (SELECT user_id FROM logs WHERE event = 'signup')",
    "not-exists": "SELECT count(DISTINCT user_id) AS n FROM logs a WHERE event = 'signup' AND NOT EXISTS "
    "(SELECT 1 FROM logs b WHERE b.user_id = a.user_id AND b.event = 'subscribe')",
    "join-first-visit": "SELECT count(*) AS n FROM logs l JOIN (SELECT user_id, min(time) AS t FROM logs GROUP BY "
    "user_id) f ON l.user_id = f.user_id WHERE l.time < f.t + INTERVAL 1 DAY",
    "row-number": "SELECT event, count(*) AS n FROM (SELECT event, row_number() OVER (PARTITION BY user_id "
    "ORDER BY time, event) AS r FROM logs) WHERE r = 1 GROUP BY event ORDER BY event",
    "arg-max": "SELECT e, count(*) AS n FROM (SELECT user_id, arg_max(country, time) AS e FROM logs GROUP "
    "BY user_id) GROUP BY e ORDER BY e",
    "having": "SELECT count(*) AS n FROM (SELECT user_id FROM logs GROUP BY user_id HAVING count(DISTINCT event) >= 3)",
    "split": "SELECT split_part(url, '/', 2) AS s, count(*) AS n FROM logs GROUP BY s ORDER BY n DESC, s LIMIT 5",
    "text-functions": "SELECT length(user_id) AS l, upper(substr(user_id, 1, 1)) AS c, count(*) AS n FROM logs "
    "GROUP BY l, c ORDER BY l, c",
    "concat": "SELECT country || '-' || app AS k, stddev(ms) AS s FROM logs GROUP BY k ORDER BY k",
    "time-range": "SELECT count(*) AS n FROM logs WHERE time >= '2026-02-01' AND time < '2026-02-03'",
    "needle": "SELECT count(*) AS n FROM logs WHERE user_id = 'nobody'",
    "select-distinct": "SELECT count(*) AS n FROM (SELECT DISTINCT user_id, event, country FROM logs)",
    "histogram": "SELECT floor(ms / 100) AS b, count(*) AS n FROM logs GROUP BY b ORDER BY b NULLS LAST",
    "running-total": "SELECT max(r) AS m FROM (SELECT sum(ms) OVER (PARTITION BY user_id ORDER BY time) AS r "
    "FROM logs)",
    "strftime": "SELECT strftime(time, '%Y-%m') AS m, count(*) AS n FROM logs GROUP BY m ORDER BY m",
}


def felucca_rows(felucca, table, question):
    command = [felucca, "query", question, table, "--no-cache"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return list(csv.reader(done.stdout.splitlines()))[1:]


def duckdb_rows(table, question):
    typed_csv = f"read_csv($table, header=true, auto_detect=false, columns={COLUMNS})"
    logs = "read_parquet($table)" if table.endswith(".parquet") else typed_csv
    connection = duckdb.connect(config={"threads": os.cpu_count()})
    statement = f"WITH logs AS NOT MATERIALIZED (FROM {logs}) FROM ({question})"
    return connection.execute(statement, {"table": table}).fetchall()


def is_same(own, other):
    other = "" if other is None else str(other)
    try:
        return math.isclose(float(own), float(other), rel_tol=1e-9)
    except ValueError:
        return own.removesuffix("Z").replace("T", " ") == other.replace("T", " ").removesuffix("+00:00") or (
            other.startswith(f"{own} 00:00:00")
        )


def timed(ask, *args):
    start = time.perf_counter()
    rows = ask(*args)
    return time.perf_counter() - start, rows


def main():
    felucca, table, *names = sys.argv[1:]
    ratios, wrong = [], []
    print(f"{'seconds':18}{'duckdb':>9}{'felucca':>9}")
    for name in names or QUESTIONS:
        question = QUESTIONS[name]
        rounds = [
            (timed(duckdb_rows, table, question), timed(felucca_rows, felucca, table, question)) for _ in range(3)
        ]
        (theirs, wanted), (ours, rows) = (min(side, key=lambda outcome: outcome[0]) for side in zip(*rounds))
        if len(rows) != len(wanted) or not all(all(map(is_same, *pair)) for pair in zip(rows, wanted)):
            wrong.append(name)
        ratios.append(theirs / ours)
        print(f"{name:18}{theirs:9.3f}{ours:9.3f}{ratios[-1]:7.2f}x", flush=True)
    behind = sum(ratio < 1 for ratio in ratios)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}x, {behind} of {len(ratios)} behind; wrong: {wrong}")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
