#!/usr/bin/env python3
"""Checks every tile of a web log's overview against DuckDB, with no filter and with some.

usage: overview_against_duckdb.py FELUCCA ACCESS_LOG

The log is in the combined format, plain or gzip, and is parsed here. What is a bot, and what an agent's browser or an
address's country is called, are matters of lists and not of arithmetic, so Felucca is asked for those names alone.
"""

import csv
import gzip
import io
import math
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qs

import duckdb

LINE = re.compile(r'(\S+) \S+ \S+ \[(.*?)\] "(\S+) (.*?)(?: HTTP/[\d.]+)?" (\d+) (\S+) "(.*?)" "(.*?)"?$')
ASSET = re.compile(
    r"\.(css|m?js|map|wasm|png|jpe?g|gif|svg|ico|webp|avif|bmp|xbm|tiff?|woff2?|[to]tf|eot"
    r"|mp4|webm|m3u8|m4s|vtt|webmanifest)$",
    re.IGNORECASE,
)
NAMED = ["client", "browser", "os", "device", "country", "source"]

VIEWS = """
CREATE OR REPLACE VIEW kept AS SELECT * FROM log WHERE ({range}) AND ({condition});
CREATE OR REPLACE VIEW views AS SELECT * FROM kept WHERE page_view;
CREATE OR REPLACE VIEW visits AS
WITH gaps AS (
    SELECT *, coalesce(time - lag(time) OVER (PARTITION BY ip ORDER BY time, n) > INTERVAL 30 MINUTE, true) AS starts
    FROM log WHERE page_view AND ({range})
), numbered AS (SELECT *, sum(starts::INT) OVER (PARTITION BY ip ORDER BY time, n) AS visit FROM gaps)
SELECT ip, min(time) AS time, count(*) AS pages, epoch(max(time) - min(time)) AS seconds,
    first(path ORDER BY time, n) AS entry, last(path ORDER BY time, n) AS exit
FROM numbered GROUP BY ip, visit HAVING bool_or({condition});
"""


def top(by: str, rows: str, limit: int = 10) -> str:
    return f"SELECT {by}, count(DISTINCT ip), count(*) FROM {rows} GROUP BY 1 ORDER BY 2 DESC, 3 DESC, 1 LIMIT {limit}"


def commonest(by: str, rows: str) -> str:
    return f"SELECT {by}, NULL, count(*) FROM {rows} GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 10"


def daily(measure: str, rows: str) -> str:
    return f"SELECT time::DATE, {measure} FROM {rows} GROUP BY 1 ORDER BY 1"


BOUNCES = "100 * count(*) FILTER (pages = 1) / count(*)"
EXPECTED = {
    "visitor_total": "SELECT count(DISTINCT ip) FROM views",
    "visit_totals": f"SELECT count(*), {BOUNCES}, avg(seconds) FROM visits",
    "totals": "SELECT count(*) FILTER (page_view), count(*), sum(bytes) FROM kept",
    "visitors": daily("count(DISTINCT ip)", "views"),
    "visits_trend": daily("count(*)", "visits"),
    "bounce_rate_trend": daily(BOUNCES, "visits"),
    "visit_length_trend": daily("avg(seconds)", "visits"),
    "page_view_trend": daily("count(*)", "views"),
    "request_trend": daily("count(*)", "kept"),
    "byte_trend": daily("sum(bytes)", "kept"),
    "pages": top("path", "views"),
    "entry_pages": top("entry", "visits"),
    "exit_pages": top("exit", "visits"),
    "sources": top("source", "views WHERE source <> 'Internal'"),
    "campaigns": top("campaign", "views WHERE campaign <> ''"),
    "countries": top("country", "views", 250),
    "browsers": top("browser", "views"),
    "systems": top("os", "views"),
    "devices": top("device", "views"),
    "missing": top("path", "kept WHERE status = 404"),
    "statuses": commonest("status", "kept"),
    "heavy_paths": "SELECT path, sum(bytes), count(*) FROM kept GROUP BY 1 ORDER BY 2 DESC, 1",
    "people_and_bots": "SELECT time::DATE, client, count(*) FROM kept GROUP BY 1, 2 ORDER BY 1, 2",
    "bots": commonest("agent", "kept WHERE client = 'Bots'"),
    "hours": "SELECT isodow(time), hour(time), count(*), strftime(min(time), '%a') FROM views GROUP BY 1, 2 "
    "ORDER BY 1, 2",
}


def felucca(*arguments: str) -> list[list[str]]:
    ran = subprocess.run(
        [sys.argv[1], *arguments, "--no-cache", "--verbatim"], check=True, capture_output=True, text=True
    )
    return list(csv.reader(io.StringIO(ran.stdout)))[1:]


def names(notebook: Path, log: Path) -> dict[tuple[str, ...], list[str]]:
    """By address, referrer and agent, the names in NAMED."""
    fields = tomllib.loads(notebook.read_text())["cell"][0]["fields"]
    columns = ", ".join(f"{fields.get(name, 'NULL')} AS {name}_name" for name in NAMED)
    rows = felucca("query", f"SELECT DISTINCT ip, referer, agent, {columns} FROM logs", str(log))
    return {tuple(row[:3]): row[3:] for row in rows}


def records(log: Path, named: dict[tuple[str, ...], list[str]]) -> Iterator[list[object]]:
    data = log.read_bytes()
    for number, line in enumerate((gzip.decompress(data) if log.suffix == ".gz" else data).decode().splitlines()):
        found = LINE.match(line)
        assert found, line
        ip, stamp, method, url, status, size, referer, agent = found.groups()
        time = datetime.strptime(stamp, "%d/%b/%Y:%H:%M:%S %z").astimezone(UTC).replace(tzinfo=None)
        path, _, query = url.partition("?")
        referer, agent = ("" if text == "-" else text for text in (referer, agent))
        # Felucca undoes the escapes in a referrer.
        own = named.get((ip, referer, agent)) or next(
            value for key, value in named.items() if (key[0], key[2]) == (ip, agent) and not key[1].isascii()
        )
        is_answered = status.startswith("2") or status == "304"
        is_view = method == "GET" and is_answered and own[0] == "People" and not ASSET.search(path)
        campaign = parse_qs(query).get("utm_campaign", [""])[0]
        yield [number, ip, time, path, status, size.strip("-"), agent, campaign, is_view, *own]


def is_same(found: str, expected: object) -> bool:
    if isinstance(expected, float):
        return math.isclose(float(found), expected, rel_tol=1e-9)
    return found == ("" if expected is None else str(expected))


def main() -> int:
    log = Path(sys.argv[2]).resolve()
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        notebook = Path(folder, "overview.felucca")
        felucca("overview", str(log), "--save", str(notebook))
        with Path(folder, "log.csv").open("w", newline="") as file:
            header = ["n", "ip", "time", "path", "status", "bytes", "agent", "campaign", "page_view", *NAMED]
            csv.writer(file).writerows([header, *records(log, names(notebook, log))])
        database = duckdb.connect()
        database.execute(f"CREATE TABLE log AS FROM read_csv('{folder}/log.csv', sample_size = -1)")
        [(day,)] = database.execute("SELECT (min(time)::DATE + 1)::VARCHAR FROM log").fetchall()
        outside = "SELECT mode(source) FROM log WHERE page_view AND source NOT IN ('Direct', 'Internal')"
        [(source,)] = database.execute(outside).fetchall()
        from_source = f"source = '{source}'"

        tiles = [tile for card in tomllib.loads(notebook.read_text())["tile"] for tile in (card, *card.get("tab", []))]
        cells = sorted({tile[key] for tile in tiles for key in ("cell", "trend") if key in tile})
        for flags, time_range, condition in [
            ([], "true", "true"),
            (["--since", day, "--where", from_source], f"time >= '{day}'", from_source),
        ]:
            database.execute(VIEWS.format(range=time_range, condition=condition))
            for cell in cells:
                found = felucca("run", str(notebook), "--show", cell, *flags)
                expected = database.execute(EXPECTED[cell]).fetchall()
                # A series has a row for a day with nothing in it.
                if "time::DATE" in EXPECTED[cell]:
                    found = [row for row in found if row[-1] not in ("", "0")]
                    expected = [row for row in expected if row[-1]]
                pairs = [(one, other) for rows in zip(found, expected) for one, other in zip(*rows, strict=True)]
                agrees = len(found) == len(expected) and all(is_same(*pair) for pair in pairs)
                print(f"{'ok' if agrees else 'DIFFERS':8}{cell}: {len(found)} rows {' '.join(flags)}")
                if not agrees:
                    failures += 1
                    print(f"  Felucca: {found[:12]}\n  DuckDB:  {expected[:12]}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
