#!/usr/bin/env python3
"""Holds `drivers`, `experiment` and `change` to SciPy's tests, on counts that a naive evaluator makes.

usage: statistics_against_scipy.py FELUCCA [SEEDS]
"""

import csv
import io
import itertools
import math
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from scipy import optimize, stats

START = 1_767_571_200
DAY = 86_400
Row = dict[str, str]


@dataclass
class Event:
    time: int
    user: str
    event: str
    group: str = ""
    amount: float | str = ""


def ask(events: list[Event], query: str) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "events.csv")
        lines = (f"{START + e.time},{e.user},{e.event},{e.group},{e.amount}\n" for e in events)
        path.write_text("time,user,event,plan,amount\n" + "".join(lines))
        command = [sys.argv[1], "query", query, str(path), "--no-cache"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{query}\n{done.stderr}")
    return list(csv.DictReader(io.StringIO(done.stdout)))


def expect(row: Row, **wanted: float) -> None:
    for column, value in wanted.items():
        if row[column] == "" and not math.isfinite(value):
            continue
        if row[column] == "" or not math.isclose(float(row[column]), value, rel_tol=1e-6, abs_tol=1e-300):
            sys.exit(f"{column} should be {value} in {row}")


def by_user(events: list[Event]) -> list[list[Event]]:
    users = defaultdict(list)
    for event in sorted(events, key=lambda event: event.time):
        users[event.user].append(event)
    return list(users.values())


def drivers(rng: random.Random) -> None:
    events = []
    for user in range(rng.choice((40, 400, 3000))):
        start = rng.randrange(30) * DAY
        keen = rng.random()
        events.append(Event(start, f"u{user}", "signup", rng.choice(("free", "pro"))))
        for _ in range(int(rng.expovariate(0.15 / (keen + 0.1)))):
            name = rng.choice(("edit", "edit", "share", "pay", "signup"))
            events.append(Event(start + rng.randrange(-1, 14) * DAY, f"u{user}", name, rng.choice(("", "", "team"))))
    end = max(event.time for event in events) + DAY - 1
    outcomes = []
    for own in by_user(events):
        start = min(event.time for event in own if event.event == "signup")
        early = [event for event in own if event.time <= start + 3 * DAY]
        counts = Counter(event.event for event in early)
        factors = {f"did {name}" for name in counts} | {f"did {name} 3+ times" for name in counts if counts[name] >= 3}
        factors.add(f"plan = '{[event.group for event in early if event.group][-1]}'")
        paid = any(event.event == "pay" and 3 * DAY < event.time - start <= 10 * DAY for event in own)
        if start + 10 * DAY <= end:
            outcomes.append((factors, paid))
    tables = {}
    for factor in set().union(*(factors for factors, _ in outcomes)):
        cells = Counter((factor in factors, paid) for factors, paid in outcomes)
        if cells[False, True] + cells[False, False]:
            tables[factor] = [[cells[has, paid] for paid in (True, False)] for has in (True, False)]
    rows = ask(events, 'DRIVERS "signup" GOAL "pay" EARLY 3 days WITHIN 10 days')
    assert sorted(row["factor"] for row in rows) == sorted(tables)
    tests = [stats.fisher_exact(tables[row["factor"]]) for row in rows]
    q_values = stats.false_discovery_control([test.pvalue for test in tests])
    assert all(one <= other * (1 + 1e-6) for one, other in itertools.pairwise(q_values))
    for row, test, q_value in zip(rows, tests, q_values, strict=True):
        (a, b), (c, d) = tables[row["factor"]]
        expect(row, users=a + b, rate=100 * a / (a + b), rate_without=100 * c / (c + d))
        expect(row, odds_ratio=test.statistic, p_value=test.pvalue, q_value=q_value)


def values_by_arm(events: list[Event], until: int, is_sum: bool) -> dict[str, list[float]]:
    arms = defaultdict(list)
    for own in by_user(events):
        seen = [event for event in own if event.event == "seen"]
        if len({event.group for event in seen}) == 1 and seen[0].time < until:
            window = range(seen[0].time, min(seen[0].time + 3 * DAY + 1, until))
            paid = [float(event.amount) for event in own if event.event == "pay" and event.time in window]
            arms[seen[0].group].append(sum(paid) if is_sum else 100.0 * bool(paid))
    return arms


def compare_arms(row: Row, own: list[float], control: list[float]) -> None:
    welch = stats.ttest_ind(own, control, equal_var=False)
    mean, base = stats.tmean(own), stats.tmean(control)
    critical = stats.t.ppf(0.975, welch.df)
    error = math.hypot(stats.sem(own), stats.sem(control))

    def distance(ratio: float) -> float:
        """Fieller's interval holds the ratios at which the variant is within chance of the scaled control."""
        return abs(mean - ratio * base) / math.hypot(stats.sem(own), ratio * stats.sem(control)) - critical

    expect(row, lift=100 * (mean / base - 1), p_value=welch.pvalue)
    expect(row, detectable_lift=100 * (critical + stats.t.ppf(0.8, welch.df)) * error / base)
    if base > critical * stats.sem(control):
        low, high = (optimize.brentq(distance, mean / base, far, xtol=1e-14) for far in (-1e6, 1e6))
        expect(row, lift_low=100 * (low - 1), lift_high=100 * (high - 1))
    else:
        expect(row, lift_low=math.nan, lift_high=math.nan)


def experiment(rng: random.Random) -> None:
    events = []
    for user in range(rng.choice((300, 3000))):
        seen = rng.randrange(4 * DAY)
        arm = rng.choice("aabc")
        events.append(Event(seen, f"u{user}", "seen", arm))
        events.append(Event(seen + DAY, f"u{user}", "seen", rng.choice(9 * arm + "b")))
        for _ in range(int(rng.expovariate(0.3 if arm == "b" else 0.4))):
            amount = round(rng.lognormvariate(2, 1), 2)
            events.append(Event(seen + rng.randrange(-DAY, 4 * DAY), f"u{user}", "pay", amount=amount))
    query = 'EXPERIMENT "seen" VARIANT plan CONTROL b GOAL "pay" WITHIN 3 days WEIGHTS 1, 2, 1'
    for clauses in ("", " MEASURE sum(amount)", " MEASURE sum(amount) TREND"):
        rows = ask(events, query + clauses)
        assert [row["variant"] for row in rows] == list("bac") * (len(rows) // 3) != []
        for row in rows:
            until = (int(row["period"][-2:]) - 4) * DAY if "period" in row else 99 * DAY
            arms = values_by_arm(events, until, "sum" in clauses)
            sizes = [len(arms[name]) for name in "bac"]
            split = stats.chisquare(sizes, [sum(sizes) * share for share in (0.25, 0.5, 0.25)])
            own = arms[row["variant"]]
            expect(row, users=len(own), value=stats.tmean(own), split_p_value=split.pvalue)
            if row["variant"] != "b":
                compare_arms(row, own, arms["b"])


def change(rng: random.Random) -> None:
    """With one event for each user and too few values to show dispersion, the test is the plain G-test."""
    before = {plan: rng.randrange(300, 400) for plan in ("free", "pro", "team")}
    after = before | {"pro": rng.randrange(100, 180)}
    events = [
        Event(day * DAY + rng.randrange(DAY), f"{day}{plan}{user}", "view", plan)
        for day, counts in ((0, before), (7, after))
        for plan, count in counts.items()
        for user in range(count)
    ]
    (row,) = ask(events, "CHANGE * BEFORE 2026-01-05 AFTER 2026-01-12")
    table = [[before["pro"], after["pro"]], [before["free"] + before["team"]] * 2]
    g_test = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")
    effect = math.log((after["pro"] + 0.5) / (before["pro"] + 0.5))
    z = abs(effect) / math.sqrt(effect**2 / g_test.statistic + 0.01**2)
    assert row["condition"] == "plan = 'pro'"
    expect(row, before=before["pro"], after=after["pro"], share=100)
    assert math.isclose(float(row["p_value"]), 3 * 2 * stats.norm.sf(z), rel_tol=1e-3), row


def main() -> None:
    for part in (drivers, experiment, change):
        for seed in range(int(sys.argv[2]) if sys.argv[2:] else 10):
            part(random.Random(seed))
        print(f"{part.__name__}: as SciPy has it")


if __name__ == "__main__":
    main()
