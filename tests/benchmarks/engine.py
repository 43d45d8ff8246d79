#!/usr/bin/env python3
"""Measures what threads, fusion and pruning are worth, and what spilling costs.

usage: engine.py FELUCCA ACCESS_LOG [rules] [spill]

Each time is of the whole process with the cache off. Exit status 1: two runs that must agree did not.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

DAU = "SEGMENT * UNIQUE"
TOP = (
    "SELECT path, count(*) AS hits, sum(bytes) AS bytes FROM logs WHERE status IN (200, 206) "
    "GROUP BY path ORDER BY hits DESC, path LIMIT 100"
)
KEYS = 20_000_000
JOBS = {
    "group-by": "SELECT k, sum(n) AS total FROM logs GROUP BY k",
    "sort": "SELECT k, n FROM logs ORDER BY k",
    "join": "SELECT a.k, a.n + b.n AS total FROM logs AS a JOIN logs AS b ON a.k = b.k",
}


@dataclass(order=True)
class Run:
    seconds: float
    megabytes: int
    digest: str

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.megabytes:5} MB"


def run(text: str, path: Path, *flags: str) -> Run:
    command, started = [sys.argv[1], "query", text, str(path), "--no-cache", *flags], time.perf_counter()
    # Waited for here, which gives its peak memory.
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert child.stdout
    digest = hashlib.md5()
    while chunk := child.stdout.read(1 << 20):
        digest.update(chunk)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return Run(time.perf_counter() - started, usage.ru_maxrss >> 10, digest.hexdigest())


def compare(name: str, text: str, path: Path, variants: list[str], rounds: int) -> None:
    # In turns, so that a busy spell on the machine slows all alike.
    turns = [[run(text, path, *flags.split()) for flags in variants] for _ in range(rounds)]
    runs = [min(own) for own in zip(*turns, strict=True)]
    for flags, result in zip(variants, runs, strict=True):
        print(f"{name:12}{flags:42}{result}", flush=True)
    if len({result.digest for result in runs}) > 1:
        sys.exit(f"{name}: the rows differ")


def rules(log: Path, _: Path) -> None:
    variants = ["--threads 2", "--threads 1", "--threads 2 --without pruning", "--threads 2 --without fusion"]
    compare("access-dau", DAU, log, variants, 15)
    compare("access-top", TOP, log, variants, 15)


def spill(_: Path, folder: Path) -> None:
    with open(folder / "keys.csv", "w") as out:
        out.write("k,n\n")
        out.writelines(f"key-{n * 2654435761 % 2**32:x},{n % 1000}\n" for n in range(KEYS))
    for name, text in JOBS.items():
        compare(name, text, folder / "keys.csv", ["--memory 16GB", "--memory 200MB"], 1)


def main() -> None:
    parts = {part.__name__: part for part in (rules, spill)}
    for name in sys.argv[3:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(sys.argv[2]), Path(folder))


if __name__ == "__main__":
    main()
