#!/usr/bin/env python3
"""Checks that Felucca reads what Arrow, DuckDB and delta-rs write: tables_from_arrow.py target/debug/felucca"""

import csv
import random
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy
import pyarrow
import pyarrow.parquet
from deltalake import DeltaTable, write_deltalake


def rows(felucca, path, statement, *flags):
    done = subprocess.run(
        [felucca, "query", statement, path, "--no-cache", *flags], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0 and "panicked" not in done.stderr, done.stderr
    return list(csv.reader(done.stdout.splitlines()))[1:]


def check_rare_types(felucca, folder):
    path = folder / "rare.parquet"
    long = "-" + "9" * 47 + ".05"
    columns = {
        "half": pyarrow.array(numpy.array([1.5, -0.25], numpy.float16)),
        "wide": pyarrow.array([Decimal(long), None], pyarrow.decimal256(50, 2)),
        "nested": pyarrow.array([{"x": Decimal(1)}, None], pyarrow.struct([("x", pyarrow.decimal256(50, 2))])),
        "id": pyarrow.array([2**64 - 1, 0], pyarrow.uint64()),
        "time": pyarrow.array([datetime(2026, 1, 5, 3, tzinfo=UTC)] * 2),
    }
    wanted = [["1.5", long, str(2**64 - 1), "2026-01-04"], ["-0.25", "", "0", "2026-01-04"]]
    for options in [
        {"use_dictionary": False},
        {"compression": "gzip", "data_page_version": "2.0"},
        {"compression": "gzip"},
    ]:
        pyarrow.parquet.write_table(pyarrow.table(columns), path, use_deprecated_int96_timestamps=True, **options)
        found = rows(felucca, path, "SELECT half, wide, id, date(time) FROM logs", "--tz", "America/New_York")
        assert found == wanted, (options, found)
    duckdb.sql("SELECT 1 AS id, INTERVAL 3 DAY AS wait").write_parquet(str(path))
    assert rows(felucca, path, "SELECT * FROM logs") == [["1", "P0M3DT0S"]]


def check_delta(felucca, folder):
    table = folder / "delta"
    chance = random.Random(1)
    for version in range(14):
        batch = {"n": [100 * version + row for row in range(20)], "part": chance.choices(["a", "b c", "d/é%"], k=20)}
        write_deltalake(
            table, pyarrow.table(batch), mode="overwrite" if version == 3 else "append", partition_by=["part"]
        )
        if version % 3 == 2:
            DeltaTable(table).delete(f"n % 7 = {version % 7}")
        if version == 7:
            DeltaTable(table).create_checkpoint()
            for commit in sorted(table.glob("_delta_log/*.json"))[:-1]:
                commit.unlink()
        if version == 10:
            DeltaTable(table).optimize.compact()
        wanted = sorted((row["n"], row["part"]) for row in DeltaTable(table).to_pyarrow_table().to_pylist())
        found = rows(felucca, table, "SELECT n, part FROM logs ORDER BY n")
        assert [(int(n), part) for n, part in found] == wanted, version


def main():
    with tempfile.TemporaryDirectory() as folder:
        check_rare_types(sys.argv[1], Path(folder))
        check_delta(sys.argv[1], Path(folder))
    print("rare Parquet types and 14 versions of a Delta table agree")


if __name__ == "__main__":
    main()
