#!/usr/bin/env python3
"""Checks that DuckDB reads an index as Felucca wrote it: index_in_duckdb.py target/debug/felucca"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb

NOTEBOOK = """felucca = 1
[[cell]]
id = "logs"
op = "read"
path = "app.log"
[[cell]]
id = "index"
op = "write"
from = "logs"
path = "index"
format = "parquet"
partition_by = ["event", "date(time) AS day"]
append = true
"""
EVENTS = ["view", "add to cart", "a/b=c%", "ödeme", None]

Row = tuple[str, str | None, str, int, str | None]


def add_lines(log: Path, numbers: range, coupon: str | None) -> list[Row]:
    rows: list[Row] = []
    with log.open("a") as file:
        for number in numbers:
            user, event, day = f"{number:04}", EVENTS[number % len(EVENTS)], number % 3
            second = 1_767_225_600 + 86_400 * day + number
            record = {"time": second, "user": user, "event": event, **({"coupon": coupon} if coupon else {})}
            file.write(json.dumps(record) + "\n")
            rows.append((user, event, f"2026-01-0{1 + day}", second, coupon))
    return rows


def read_back(index: Path) -> list[Row]:
    files = "read_parquet(?, hive_partitioning = true, union_by_name = true)"
    query = f'SELECT "user", event, day::text, epoch(time)::bigint, coupon FROM {files} ORDER BY 1'
    return duckdb.execute(query, [f"{index}/**/*.parquet"]).fetchall()


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name:
        folder, expected = Path(name), []
        (folder / "n.felucca").write_text(NOTEBOOK)
        for numbers, coupon in [(range(100), None), (range(100, 200), "NEW")]:
            expected += add_lines(folder / "app.log", numbers, coupon)
            subprocess.run([binary, "run", "n.felucca", "--no-cache"], cwd=folder, check=True)
        assert read_back(folder / "index") == expected, "after two appends"
        subprocess.run([binary, "compact", "index"], cwd=folder, check=True)
        assert read_back(folder / "index") == expected, "after compaction"
    print(f"DuckDB reads all {len(expected)} rows, before and after compaction")


if __name__ == "__main__":
    main()
