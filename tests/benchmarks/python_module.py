#!/usr/bin/env python3
"""Times the Python module, up to a Polars data frame, beside the command. The goal is at most 1.2 times its time.

usage: python_module.py EVENTS

Run it with a Python that has the wheel and Polars. EVENTS is a file such as the benchmarks' events.jsonl.
"""

import subprocess
import sys
import sysconfig
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import felucca

QUERIES = ["RETENTION * STEP 1 week", "SEGMENT * UNIQUE", "SELECT user, count(*) AS events FROM logs GROUP BY user"]
RUNS = 7


def seconds(work: Callable[[], int]) -> tuple[float, int]:
    started = time.perf_counter()
    rows = work()
    return time.perf_counter() - started, rows


def by_command(text: str, events: str) -> int:
    command = [str(Path(sysconfig.get_path("scripts"), "felucca")), "query", text, events, "--no-cache"]
    return subprocess.run(command, capture_output=True, check=True).stdout.count(b"\n") - 1


def by_module(text: str, events: str) -> int:
    return len(felucca.query(text, events, no_cache=True).to_polars())


def main() -> None:
    warnings.simplefilter("ignore", felucca.FeluccaWarning)
    print("| Query | Rows | Command | Module | Ratio |\n|---|--:|--:|--:|--:|")
    for text in QUERIES:
        # In turns, so that both meet the same load.
        runs = [[seconds(partial(ask, text, sys.argv[1])) for ask in (by_command, by_module)] for _ in range(RUNS)]
        (command, rows), (module, own_rows) = map(min, zip(*runs, strict=True))
        assert rows == own_rows, (rows, own_rows)
        print(f"| `{text}` | {rows:,} | {command:.2f} s | {module:.2f} s | {module / command:.2f} |", flush=True)


if __name__ == "__main__":
    main()
