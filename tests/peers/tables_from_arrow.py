#!/usr/bin/env python3
"""Checks that Felucca reads what Arrow, DuckDB, Spark and delta-rs write: tables_from_arrow.py target/debug/felucca"""

import csv
import json
import random
import subprocess
import sys
import tempfile
import uuid
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy
import pyarrow
import pyarrow.parquet
from deltalake import DeltaTable, write_deltalake
from pyspark.sql import SparkSession


def rows(felucca, path, statement, *flags):
    done = subprocess.run(
        [felucca, "query", statement, path, "--no-cache", *flags], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0 and "panicked" not in done.stderr, done.stderr
    return list(csv.reader(done.stdout.splitlines()))[1:]


def check_rare_types(felucca, folder):
    path = folder / "rare.parquet"
    utc_time = pyarrow.timestamp("us", "UTC")
    long = "-" + "9" * 47 + ".05"
    nested = pyarrow.StructArray.from_arrays(
        [
            pyarrow.array([Decimal(long), None], pyarrow.decimal256(50, 2)),
            pyarrow.ListArray.from_arrays([0, 2, 2], pyarrow.array(numpy.array([1.5, -0.25], numpy.float16))),
            pyarrow.array([[("at", datetime(2026, 1, 5, 3, tzinfo=UTC))], []], pyarrow.map_("string", utc_time)),
        ],
        ["x", "halves", "times"],
    )
    columns = {
        "half": pyarrow.array(numpy.array([1.5, -0.25], numpy.float16)),
        "wide": pyarrow.array([Decimal(long), None], pyarrow.decimal256(50, 2)),
        "nested": nested,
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
        assert rows(felucca, path, "SELECT nested FROM logs") == [
            ['{"x":' + long + ',"halves":[1.5,-0.25],"times":{"at":"2026-01-05T03:00:00Z"}}'],
            ['{"x":null,"halves":[],"times":{}}'],
        ]
    others = f"INTERVAL 3 DAY AS wait, [wait], 'POINT(0 0)'::GEOMETRY, '{uuid.UUID(int=65)}'::UUID"
    duckdb.sql(f"COPY (SELECT 1 AS id, {others}) TO '{path}' (GEOPARQUET_VERSION 'V2')")
    wanted = [["1", "P0M3DT0S", '["P0M3DT0S"]', "0101" + "0" * 38, uuid.UUID(int=65).hex]]
    assert rows(felucca, path, "SELECT * FROM logs") == wanted


def random_json(chance, depth=0):
    kind = chance.randrange(9 if depth < 3 else 5)
    if kind < 5:
        whole = chance.randrange(-(2**62), 2**62) >> chance.randrange(64)
        return [None, chance.random() < 0.5, whole, chance.randrange(999) / 8, 'é"\n' * chance.randrange(30)][kind]
    if kind == 5:
        return [random_json(chance, depth + 1) for _ in range(chance.choice([0, 1, 3, 300 if depth == 2 else 2]))]
    return {key: random_json(chance, depth + 1) for key in chance.sample("abcdé", chance.randrange(4))}


def parsed(felucca, path, column):
    return [json.loads(text or "null") for _, text in rows(felucca, path, f"SELECT id, {column} FROM logs ORDER BY id")]


def check_variants(felucca, folder):
    chance = random.Random(1)
    values = [random_json(chance) for _ in range(1500)] + [{f"key {n}": n for n in range(300)}]
    texts = pyarrow.table({"id": range(len(values)), "text": [json.dumps(value) for value in values]})
    path = folder / "variant.parquet"
    for shredding in ["", ", SHREDDING {v: 'STRUCT(a BIGINT, b VARCHAR[], c STRUCT(a DOUBLE))'}"]:
        variants = "SELECT id, text::JSON::VARIANT AS v FROM texts"
        duckdb.sql(f"COPY ({variants}) TO '{path}' (FORMAT parquet{shredding})")
        assert parsed(felucca, path, "v") == values, shredding

    identifier = str(uuid.UUID(int=2**100 + 7))
    for literal, wanted in {
        "DATE '2026-01-05'": '"2026-01-05"',
        "TIMESTAMP '2026-01-05 03:00:00'": '"2026-01-05T03:00:00"',
        "TIMESTAMP_NS '2026-01-05 03:00:00'": '"2026-01-05T03:00:00"',
        "TIMESTAMPTZ '2026-01-05 03:00:00+01'": '"2026-01-05T02:00:00Z"',
        "TIME '03:04:05'": '"03:04:05"',
        "-1.50::DECIMAL(4, 2)": "-1.50",
        "-1.50::DECIMAL(30, 2)": "-1.50",
        "1.1::FLOAT": "1.1",
        "'\\xFF'::BLOB": '"ff"',
        f"'{identifier}'::UUID": f'"{identifier}"',
    }.items():
        for shredding in ["", ", SHREDDING {v: 'BOOLEAN'}"]:
            duckdb.sql(f"COPY (SELECT ({literal})::VARIANT AS v) TO '{path}' (FORMAT parquet{shredding})")
            assert rows(felucca, path, "SELECT v FROM logs") == [[wanted]], (literal, shredding)

    pyarrow.parquet.write_table(texts, path)
    spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
    variants = spark.read.parquet(str(path)).selectExpr("id", "parse_json(text) AS v")
    variants = variants.selectExpr("*", "IF(id % 2 = 0, NULL, named_struct('all', array(v, NULL))) AS nested")
    # Spark 4.0 neither shreds nor annotates.
    for is_shredded, is_annotated in [(False, False), (False, True), (True, True)]:
        spark.conf.set("spark.sql.variant.writeShredding.enabled", is_shredded)
        spark.conf.set("spark.sql.variant.inferShreddingSchema", is_shredded)
        spark.conf.set("spark.sql.parquet.variant.annotateLogicalType.enabled", is_annotated)
        variants.write.parquet(str(folder / "spark"), mode="overwrite")
        assert parsed(felucca, folder / "spark", "v") == values
        nested = [{"all": [value, None]} if row % 2 else None for row, value in enumerate(values)]
        assert parsed(felucca, folder / "spark", "nested") == nested
    spark.stop()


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
    csv.field_size_limit(1 << 24)
    with tempfile.TemporaryDirectory() as folder:
        check_rare_types(sys.argv[1], Path(folder))
        check_variants(sys.argv[1], Path(folder))
        check_delta(sys.argv[1], Path(folder))
    print("rare Parquet types, variants and 14 versions of a Delta table agree")


if __name__ == "__main__":
    main()
