#!/usr/bin/env python3
"""Shows how time and memory grow when the rows, or the columns, grow tenfold. Fails if either grows over twelvefold.

Every cell and every window function is run. In the events, one user has half of the rows. Time is the processor's, on
one thread, so a busy machine disturbs it little; a case that fails is measured again, and its best figures count.
"""

import argparse
import datetime
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

GROWTH = 10
MOST_GROWTH = 12
ATTEMPTS = 3

Cell = dict[str, object]
Case = list[Cell]


def cell(op: str, **settings: object) -> Cell:
    return {"op": op, **{key.rstrip("_"): value for key, value in settings.items()}}


def sql(text: str) -> Case:
    return [cell("query", text=text)]


def window_cases() -> dict[str, Case]:
    """The last three have a result as long as their distinct values, so they are given few."""
    aggregates = [
        *("count(*)", "sum(v)", "avg(v)", "min(v)", "max(page)", "first(v)", "last(v)", "median(v)", "quantile(v, 0.9)"),
        *("quantile_disc(v, 0.9)", "count(DISTINCT v)", "mode(v)", "top_k(v, 3)", "approx_distinct(v)"),
        *("approx_quantile(v, 0.5)", "stddev(v)", "corr(v, id)", "arg_max(page, v)", "bool_or(v > 9)", "first_value(v)"),
        *("last_value(v)", "nth_value(v, 5)", "last_value(v IGNORE NULLS)", "vector_sum(tags)", "set(event)", "bloom(event)"),
    ]
    frames = {
        "whole": "",
        "running": "ORDER BY time",
        "sliding": "ORDER BY time ROWS BETWEEN ${tenth} PRECEDING AND 5 FOLLOWING",
        "shrinking": "ORDER BY time ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
        "range": "ORDER BY time RANGE INTERVAL 3 DAYS PRECEDING",
    }
    calls = {f"{call} {name}": f"{call} OVER ({frame})" for call in aggregates for name, frame in frames.items()}
    for call in ["row_number()", "rank()", "dense_rank()", "percent_rank()", "cume_dist()", "ntile(7)", "lag(v, 3)"]:
        calls[call] = f"{call} OVER (ORDER BY time)"
    for call in ["lead(v)", "running_sum(v)", "moving_avg(v, ${tenth})", "share(v)"]:
        calls[call] = call
    for call in ["list(v)", "string_agg(page)"]:
        calls[call] = f"{call} OVER (ORDER BY time ROWS 5 PRECEDING)"
    return {f"window {name}": [cell("window", by="user", compute=f"{call} AS w")] for name, call in calls.items()}


def analysis_cases() -> dict[str, Case]:
    return {
        "segment": [cell("segment", unique=True, by="event", span="7 days")],
        "retention": [cell("retention", mode="on-or-after", measure="count(*)")],
        "funnel": [cell("funnel", steps=["view", "cart", "pay"])],
        "funnel strict": [cell("funnel", steps=["view", "cart", "pay"], order="strict", same="page")],
        "funnel same": [cell("funnel", steps=["view", "cart"], same="page", exclude=["pay WHERE v < 9"], step="1 day")],
        "funnel trend": [cell("funnel", steps=["view", "cart", "never"], within="30 days", step="1 minute")],
        "funnel any": [cell("funnel", steps=["view", "*", "never"], order="any", within="30 days", step="1 minute")],
        "segment series": sql("SEGMENT (* UNIQUE SPAN 7 days) AS a, ('pay' MEASURE sum(v)) AS b FORMULAS b / a AS c AVERAGE 7"),
        "segment whole": [cell("segment", unique=True, by="page", step="all")],
        "retention projected": [cell("retention", measure="sum(v)", cumulative=True, project=60)],
        "lifecycle": [cell("lifecycle")],
        "stickiness": [cell("stickiness")],
        "paths": [cell("paths")],
        "change": [cell("change", unique=True)],
        "drivers": [cell("drivers", goal="pay", early="1 hour", within="1 day")],
        "experiment": [cell("experiment", variant="length(user) % 2", goal="pay", measure="sum(v)", trend=True)],
        "sessions": [cell("sessions")],
        "cohort": [cell("cohort", event="pay")],
        "attribute": [cell("attribute", device="user", login="if(event = 'pay', user, NULL)")],
        "property": [cell("property", name="entry", value="event")],
    }


def plain_cases() -> dict[str, Case]:
    return {
        "read": [],
        "sort": [cell("sort", by="v DESC")],
        "take": [cell("sort", by="v"), cell("take", rows=5)],
        "unique": [cell("unique")],
        "random": [cell("random", fraction=0.5)],
        "split": [cell("split", where="v > 100"), cell("concat", from_=["n0.yes", "n0.no"])],
        "explode": [cell("explode", column="tags")],
        "pivot": [cell("pivot", rows="id", columns="event", value="sum(v)")],
        "join": [cell("join", from_=["all", "all"], on="id", how="full")],
        "concat": [cell("concat", from_=["all", "all"])],
        "pig": [cell("pig", text="kept = FILTER all BY v > 5; out = FOREACH kept GENERATE *;")],
        "map": [cell("map", columns=["line"], command="cat")],
        "reduce": [cell("reduce", columns=["line"], by="user", command="cat")],
        **{f"write {kind}": [cell("write", path=f"out.{kind}")] for kind in ["csv", "jsonl", "parquet"]},
    }


def row_cases(_: int) -> dict[str, Case]:
    measures = ["count(DISTINCT v)", "median(v)", "set(v)", "bloom(v)", "mode(v)", "list(v)", "top_k(v, 3)", "stddev(v)"]
    earlier = "a.user = b.user AND b.time < a.time"
    return {
        **plain_cases(),
        "filter": [cell("filter", where="v % 2 = 0")],
        "project": [cell("project", columns=["*", "v * 2 AS twice"])],
        **{f"aggregate {call}": [cell("aggregate", by="user", compute=f"{call} AS m")] for call in measures},
        "rollup": [cell("rollup", store="store", by="user", compute=["set(v) AS s"]), cell("recall", store="store", from_=[])],
        "sql in": sql("SELECT id FROM logs WHERE v NOT IN (SELECT id FROM logs)"),
        "sql exists": sql(f"SELECT id FROM logs a WHERE NOT EXISTS (SELECT 1 FROM logs b WHERE {earlier})"),
        "sql scalar": sql("SELECT id, (SELECT count(*) FROM logs b WHERE a.user = b.user) AS n FROM logs a"),
        "sql asof": sql(f"SELECT a.id, b.id FROM logs a ASOF JOIN logs b ON {earlier}"),
        "sql band": sql("SELECT a.id, b.id FROM logs a LEFT JOIN logs b ON a.id BETWEEN b.id - 1 AND b.id + 1"),
        "sql except": sql("SELECT user, v FROM logs EXCEPT ALL SELECT user, id FROM logs"),
        **analysis_cases(),
        **window_cases(),
    }


def column_cases(count: int) -> dict[str, Case]:
    def each(form: str) -> list[str]:
        return [form.replace("#", f"c{number}") for number in range(count)]

    def listed(form: str, separator: str = ", ") -> str:
        return separator.join(each(form))

    return {
        **plain_cases(),
        "filter": [cell("filter", where=listed("# >= 0", " AND "))],
        "project": [cell("project", columns=["*", *each("# + 1 AS #")])],
        "sort by all": [cell("sort", by=each("#"))],
        "aggregate by all": [cell("aggregate", by=each("#"), compute=each("sum(#) / 2 AS half_#"))],
        **{
            f"aggregate {call}": [cell("aggregate", by="event", compute=each(f"{call} AS #"))]
            for call in ["max(#)", "count(DISTINCT #)", "median(#)", "set(#)"]
        },
        "window": [cell("window", by="user", compute=each("# - lag(#) + running_sum(#) AS w#"))],
        "join on all": [cell("join", from_=["all", "all"], on=each("#"))],
        "rollup": [cell("rollup", store="store", by="user", compute=each("sum(#) AS #")), cell("recall", store="store", from_=[])],
        "sql star": sql("SELECT DISTINCT * FROM (SELECT * FROM logs) ORDER BY v LIMIT 5"),
        "sql join": sql("SELECT * FROM logs a JOIN logs b USING (id)"),
        "sql using all": sql(f"SELECT * FROM logs a JOIN logs b USING ({listed('#')})"),
        "sql union": sql("SELECT * FROM logs UNION SELECT * FROM logs"),
        "sql items": sql(f"SELECT {listed('# * 2 AS d#')} FROM logs ORDER BY {listed('d#')}"),
        "sql group": sql(f"SELECT {listed('#')}, {listed('sum(#)')} FROM logs GROUP BY ALL"),
        "sql over": sql(f"SELECT {listed('sum(#) OVER (ORDER BY id)')} FROM logs"),
        **analysis_cases(),
    }


def write_events(path: Path, rows: int, columns: int) -> None:
    chance = random.Random(1)
    start = datetime.datetime(2026, 1, 1)
    with path.open("w") as file:
        print("id,time,user,event,page,v,tags", *(f"c{number}" for number in range(columns)), sep=",", file=file)
        for row in range(rows):
            time = start + datetime.timedelta(seconds=chance.randrange(30 * 86400))
            user = "busy" if row % 2 else f"u{chance.randrange(rows // 20 + 1)}"
            event = chance.choice(["view", "cart", "pay"])
            known = [row, f"{time.isoformat()}Z", user, event, f"/p{chance.randrange(rows)}", chance.randrange(rows), '"[1,2]"']
            print(*known, *(chance.randrange(100) for _ in range(columns)), sep=",", file=file)


def notebook(case: Case, data: Path, rows: int) -> str:
    cells = [{"id": "all", "op": "read", "path": str(data)}]
    for number, own in enumerate(case):
        cells.append({"id": f"n{number}", "from": cells[-1]["id"], **own})
    tables = ("[[cell]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in own.items()) for own in cells)
    return ("felucca = 1\n" + "".join(tables)).replace("${tenth}", str(rows // 10))


def measure(felucca: Path, case: Case, data: Path, rows: int) -> tuple[float, float]:
    """Seconds of processor time, and megabytes at the peak."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "n.felucca").write_text(notebook(case, data, rows))
        command = ["timeout", "120", str(felucca), "run", "n.felucca", "--no-cache", "--trust", "--threads", "1"]
        with Path(folder, "errors").open("w+") as errors:
            process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            errors.seek(0)
            if status != 0:
                raise RuntimeError(errors.read()[:300] or "it timed out")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare(run: Callable[[int], tuple[float, float]]) -> tuple[str, bool]:
    """`run` takes 0 for the small size and 1 for the large."""
    seconds, megabytes = [float("inf")] * 2, [float("inf")] * 2
    for _ in range(ATTEMPTS):
        for size in (0, 1):
            time, memory = run(size)
            seconds[size], megabytes[size] = min(seconds[size], time), min(megabytes[size], memory)
        growth = max(seconds[1] / seconds[0], megabytes[1] / megabytes[0])
        if not MOST_GROWTH < growth < 2 * MOST_GROWTH:
            break
    time = f"{seconds[0]:6.2f} s {seconds[1]:6.2f} s ×{seconds[1] / seconds[0]:<5.1f}"
    return f"{time} {megabytes[1]:5.0f} MB ×{megabytes[1] / megabytes[0]:<4.1f}", growth <= MOST_GROWTH


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("felucca", type=Path, help="the binary to measure")
    parser.add_argument("names", nargs="*", help="run only the cases whose name holds one of these")
    parser.add_argument("--rows", type=int, default=500_000, help="the larger number of rows")
    parser.add_argument("--columns", type=int, default=19_990, help="the larger number of columns")
    args = parser.parse_args()
    shapes = {
        "rows": (row_cases, [(args.rows // GROWTH, 0), (args.rows, 0)]),
        "columns": (column_cases, [(10, args.columns // GROWTH), (10, args.columns)]),
    }
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for shape, (cases, sizes) in shapes.items():
            files = [Path(folder, f"{size}.csv") for size in (0, 1)]
            for file, (rows, columns) in zip(files, sizes):
                write_events(file, rows, columns)
            by_size = [cases(columns) for _, columns in sizes]
            for name in by_size[0]:
                title = f"{shape}: {name}"
                if args.names and not any(part in title for part in args.names):
                    continue
                runs = [(by_size[size][name], files[size], sizes[size][0]) for size in (0, 1)]
                try:
                    figures, passes = compare(lambda size, runs=runs: measure(args.felucca.resolve(), *runs[size]))
                except RuntimeError as error:
                    figures, passes = str(error), False
                failures += not passes
                print(f"{title:52} {figures} {'' if passes else 'FAILS'}", flush=True)
    print(f"{failures} cases fail")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
