#!/usr/bin/env python3
"""Measures how fast `change` is beside daily users, and how often it is right on data that is hard for it.

usage: [EVENTS=N] [ROUNDS=N] change.py FELUCCA [speed] [accuracy]

`speed` writes 4 million events, all within the two periods, which is the most work that `change` can be given. Each
time is of the whole process with the cache off. Exit status 1: over three times daily users, over 1 GB, or wrong.
"""

import csv
import io
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

START = 1_767_571_200
DAY = 86_400
SIZES = {"country": 12, "app": 3, "version": 6, "channel": 8, "plan": 3, "page": 30}
VALUES = {name: [f"{name[:2]}{index}" for index in range(size)] for name, size in SIZES.items()}
WEIGHTS = {name: [1 / rank for rank in range(1, size + 1)] for name, size in SIZES.items()}
HEADER = f"time,user,event,{','.join(SIZES)},ms\n"
EVENTS = int(os.environ.get("EVENTS", "4000000"))
ROUNDS = int(os.environ.get("ROUNDS", "40"))


def visitors(rng: random.Random, count: int) -> Iterator[tuple[str, ...]]:
    return zip(*(rng.choices(VALUES[name], WEIGHTS[name], k=count) for name in SIZES), strict=True)


def run(query: str, path: Path) -> tuple[float, int, list[str]]:
    """The seconds, the megabytes and the conditions."""
    started = time.perf_counter()
    command = [sys.argv[1], "query", query, str(path), "--no-cache"]
    # Waited for here, which gives its peak memory.
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    assert child.stdout
    rows = csv.DictReader(io.StringIO(child.stdout.read()))
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - started, usage.ru_maxrss >> 10, [row.get("condition", "") for row in rows]


def speed(path: Path) -> bool:
    rng = random.Random(1)
    people = list(visitors(rng, EVENTS // 10))
    with path.open("w") as out:
        out.write(HEADER)
        for index in range(EVENTS):
            second = index * 14 * DAY // EVENTS
            user = rng.randrange(len(people))
            # In the second week, two in three of one slice's users stay away.
            while second >= 7 * DAY and people[user][:2] == ("co1", "ap1") and user % 3:
                user = rng.randrange(len(people))
            slower = 2 if second >= 7 * DAY and people[user][:2] == ("co1", "ap1") else 1
            stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(START + second))
            page = rng.choice(VALUES["page"])
            out.write(f"{stamp},u{user},view,{','.join(people[user][:5])},{page},{slower * rng.randrange(50, 500)}\n")
    del people
    weeks = f"BEFORE 2026-01-05 TO 2026-01-11 AFTER 2026-01-12 TO 2026-01-18 DIMENSIONS {', '.join(SIZES)}"
    queries = {"daily users": "SEGMENT * UNIQUE"}
    queries |= {f"change {what}": f"CHANGE * {what} {weeks}" for what in ("", "UNIQUE", "MEASURE avg(ms)")}
    # In turns, so that a busy spell on the machine slows all alike.
    turns = [[run(query, path) for query in queries.values()] for _ in range(5)]
    best = [min(own) for own in zip(*turns, strict=True)]
    is_met = True
    for name, (seconds, megabytes, conditions) in zip(queries, best, strict=True):
        print(f"{name:26}{seconds:6.2f} s {seconds / best[0][0]:5.2f}x {megabytes:5} MB  {conditions[0]}")
        is_right = name == "daily users" or conditions == ["country = 'co1' AND app = 'ap1'"]
        is_met &= is_right and seconds <= 3 * best[0][0] and megabytes < 1000
    return is_met


@dataclass
class Scenario:
    name: str
    # What becomes of the users with `country = 'co1'`, or of their latency.
    factor: float = 1
    has_heavy_users: bool = False
    # The standard deviation of each value's own move, in every field.
    drift: float = 0
    days_before: int = 1
    measure: str = ""
    # How much everyone's latency, or else everyone's number of events, grows.
    growth: int = 1


SCENARIOS = [
    Scenario("heavy users", has_heavy_users=True),
    Scenario("heavy users, all twice as active", has_heavy_users=True, growth=2),
    Scenario("heavy users, a mean", has_heavy_users=True, measure="MEASURE avg(ms)"),
    Scenario("a week against a day", has_heavy_users=True, days_before=7, measure="UNIQUE"),
    Scenario("every value drifts by 5%", drift=0.05),
    Scenario("every value drifts by 10%", drift=0.1),
    Scenario("all twice as slow, a median", measure="MEASURE median(ms)", growth=2),
    Scenario("heavy users, and a slice halves", 0.5, has_heavy_users=True),
    Scenario("5% drift, and a slice halves", 0.5, drift=0.05),
    Scenario("a week against a day, and a slice halves", 0.5, days_before=7),
    Scenario("a slice twice as slow, a 95th percentile", 2, measure="MEASURE quantile(ms, 0.95)"),
]


def lines(rng: random.Random, scenario: Scenario) -> Iterator[str]:
    moves = {value: math.exp(rng.gauss(0, scenario.drift)) for values in VALUES.values() for value in values}
    is_latency = "ms" in scenario.measure
    users = 3000 if scenario.has_heavy_users or scenario.days_before > 1 else 12_000
    for day in range(7 - scenario.days_before, 8):
        for number, values in enumerate(visitors(rng, users)):
            factor = math.prod(map(moves.get, values)) * (scenario.factor if values[0] == "co1" else 1)
            factor, growth = (factor, scenario.growth) if day == 7 else (1, 1)
            # Some countries are slower than others, and the users of some apps are busier.
            latency = (1 + int(values[0][2:]) % 3) * rng.lognormvariate(5, 0.3) * (factor * growth if is_latency else 1)
            for copy in range(1 if is_latency else int(factor + rng.random())):
                activity = min(rng.paretovariate(1.3) * (1 + int(values[1][2:])), 2000)
                for _ in range(int(activity if scenario.has_heavy_users else 1) * (1 if is_latency else growth)):
                    second = START + day * DAY + rng.randrange(DAY)
                    ms = round(latency * rng.lognormvariate(0, 0.4))
                    yield f"{second},u{day}-{number}-{copy},view,{','.join(values)},{ms}\n"


def accuracy(path: Path) -> bool:
    rng = random.Random(1)
    is_met = True
    for scenario in SCENARIOS:
        wanted = ["country = 'co1'"] * (scenario.factor != 1)
        periods = f"BEFORE 2026-01-{12 - scenario.days_before:02} TO 2026-01-11 AFTER 2026-01-12"
        right = 0
        for _ in range(ROUNDS):
            path.write_text(HEADER + "".join(lines(rng, scenario)))
            right += run(f"CHANGE * {scenario.measure} {periods}", path)[2] == wanted
        print(f"{scenario.name:44}{'just that slice' if wanted else 'silent':>16} in {right} of {ROUNDS}", flush=True)
        is_met &= right >= 0.75 * ROUNDS
    return is_met


def main() -> None:
    parts = {part.__name__: part for part in (speed, accuracy)}
    with tempfile.TemporaryDirectory() as folder:
        met = [parts[name](Path(folder, "events.csv")) for name in sys.argv[2:] or parts]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
