#!/usr/bin/env python3
"""Times the cache, a rollup and an index against their goals: stores.py target/release/felucca [cache fields recall index]

Each time is the best of several rounds, of the whole process. Exit status 1: a wrong answer or a missed goal.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

DAYS = 90
FIRST_SECOND = 1_767_225_600  # 2026-01-01
EVENTS = ["view"] * 12 + ["search"] * 4 + ["signup", "cart", "share", "pay"]


@dataclass
class Bench:
    binary: Path
    folder: Path
    lines: int

    def run(self, *args: str) -> str:
        env = {**os.environ, "XDG_CACHE_HOME": str(self.folder / "cache")}
        done = subprocess.run(
            [self.binary, *args], cwd=self.folder, env=env, capture_output=True, text=True, check=False
        )
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout

    def best(self, *args: str, before: Callable[[], object] = tuple, rounds: int = 7) -> float:
        times = []
        for _ in range(rounds):
            before()
            start = time.perf_counter()
            self.run(*args)
            times.append(time.perf_counter() - start)
        return min(times)

    def write(self, name: str, lines: Iterator[str]) -> None:
        with (self.folder / name).open("a") as file:
            file.writelines(lines)
            file.flush()
            os.fsync(file.fileno())


def visits(total: int, numbers: range) -> Iterator[tuple[time.struct_time, int]]:
    """Times in order, each with a user. A visit is about eight lines."""
    rng, active = random.Random(numbers.start), list(range(50))
    for number in numbers:
        slot = rng.randrange(50)
        if rng.random() < 1 / 8:
            active[slot] = int(200_000 * rng.random() ** 3)
        yield time.gmtime(FIRST_SECOND + number * DAYS * 86_400 // total), active[slot]


def access_lines(total: int, numbers: range) -> Iterator[str]:
    agent = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0 Safari/537.36"
    for moment, user in visits(total, numbers):
        address, stamp = f"10.{user >> 16}.{user >> 8 & 255}.{user & 255}", time.strftime("%d/%b/%Y:%H:%M:%S", moment)
        request = f"GET /item/{user % 977}?ref=home HTTP/1.1"
        yield f'{address} - - [{stamp} +0000] "{request}" 200 5120 "https://example.com/" "{agent}"\n'


def event_lines(total: int) -> Iterator[str]:
    rng = random.Random(1)
    for moment, user in visits(total, range(total)):
        roles = (
            f'"time":"{time.strftime("%Y-%m-%dT%H:%M:%SZ", moment)}","user":"u{user}","event":"{rng.choice(EVENTS)}"'
        )
        yield f'{{{roles},"path":"/item/{user % 977}","country":"TR","properties":{{"plan":"free","seats":{user % 9}}}}}\n'


def cache(bench: Bench) -> bool:
    bench.write("access.log", access_lines(bench.lines, range(bench.lines)))
    query = ("query", "SEGMENT * UNIQUE", "access.log")
    cold = bench.best(*query, "--no-cache")
    filling = bench.best(*query, before=lambda: shutil.rmtree(bench.folder / "cache", ignore_errors=True))
    unchanged = bench.best(*query)
    step = bench.lines // 100
    more = (range(start, start + step) for start in range(bench.lines, 2 * bench.lines, step))
    grown = bench.best(*query, before=lambda: bench.write("access.log", access_lines(bench.lines, next(more))))
    print(f"no cache {cold:.3f} s; filling it {filling:.3f} s ({filling / cold - 1:+.0%}); unchanged {unchanged:.3f} s")
    print(f"after 1% more lines {grown:.3f} s ({grown / cold:.0%} of the cold time)")
    return bench.run(*query) == bench.run(*query, "--no-cache") and filling < 1.25 * cold and grown < cold / 4


def fields(bench: Bench) -> bool:
    """New questions about the fields that a first one parsed."""
    bench.write("access.log", access_lines(bench.lines, range(bench.lines)))
    first = ("query", "SEGMENT * UNIQUE BY path WHERE status = 200 STEP 1 month", "access.log")
    speedups = []

    def ask_first() -> None:
        shutil.rmtree(bench.folder / "cache", ignore_errors=True)
        bench.run(*first)

    cold = bench.best(*first, before=lambda: shutil.rmtree(bench.folder / "cache", ignore_errors=True), rounds=5)
    print(f"the first question {cold:.3f} s")
    for text in (
        "SELECT path, count(*) FROM logs GROUP BY path",
        "SEGMENT * STEP 1 hour",
        "SEGMENT * UNIQUE",
        "RETENTION *",
    ):
        query = ("query", text, "access.log")
        new, uncached = bench.best(*query, before=ask_first, rounds=5), bench.best(*query, "--no-cache", rounds=5)
        print(
            f"{text}: {new:.3f} s, {cold / new:.1f}x the first; with no cache {uncached:.3f} s, {uncached / new:.1f}x"
        )
        speedups.append(cold / new if bench.run(*query) == bench.run(*query, "--no-cache") else 0)
    return min(speedups) >= 5


def recall(bench: Bench) -> bool:
    bench.write("keys.log", (f'{{"user":"u{key}","amount":{key % 100}}}\n' for key in range(1_000_000)))
    (bench.folder / "rollup.felucca").write_text("""felucca = 1
cell = [
  { id = "logs", op = "read", path = "keys.log" },
  { id = "roll", op = "rollup", from = "logs", store = "rollup", by = "user", compute = "sum(amount) AS total" },
  { id = "one", op = "recall", store = "rollup", by = "user", where = "user = 'u765432'" },
]""")
    filling = bench.best("run", "rollup.felucca", rounds=1)
    show = ("run", "rollup.felucca", "--show", "one")
    one = bench.best(*show, rounds=20)
    print(f"a rollup of a million keys {filling:.2f} s; recalling one {1000 * one:.1f} ms")
    return bench.run(*show) == "user,total\nu765432,32\n" and one < 0.020


def index(bench: Bench) -> bool:
    bench.write("events.log", event_lines(bench.lines))
    (bench.folder / "index.felucca").write_text("""felucca = 1
[[cell]]
id = "logs"
op = "read"
path = "events.log"
[[cell]]
id = "index"
op = "write"
from = "logs"
path = "index"
format = "parquet"
partition_by = ["event", "week(time) AS week"]
append = true
""")
    filling = bench.best("run", "index.felucca", rounds=1)
    query = ("query", 'SEGMENT "pay" UNIQUE TIME FROM 2026-02-02 TO 2026-02-08', "--no-cache")
    raw, indexed = bench.best(*query, "events.log"), bench.best(*query, "index")
    print(
        f"indexing {filling:.2f} s; one event in one week: raw {raw:.3f} s, index {indexed:.3f} s ({raw / indexed:.1f}x)"
    )
    return bench.run(*query, "events.log") == bench.run(*query, "index") and raw >= 10 * indexed


def main() -> bool:
    tasks = {task.__name__: task for task in (cache, fields, recall, index)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"of {', '.join(tasks)}; all by default")
    parser.add_argument("--lines", type=int, default=4_000_000)
    args = parser.parse_args()
    missed = []
    for name in args.tasks or tasks:
        with tempfile.TemporaryDirectory() as folder:
            if not tasks[name](Bench(args.binary.resolve(), Path(folder), args.lines)):
                missed.append(name)
    print(f"missed: {', '.join(missed)}" if missed else "all goals reached")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
