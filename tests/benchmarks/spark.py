#!/usr/bin/env python3
"""Times two questions on the cluster at SPARK_MASTER, in Felucca and in native Spark SQL, and compares their rows.

usage: .ci/spark-cluster tests/benchmarks/spark.py BINARY DATA_FOLDER

The folder holds access.log and events.jsonl. A job lasts from its first task's start to its last task's end, as Spark's
own event log has them. The rest of the command's time is start-up.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

TOP = """SELECT path, count(*) AS hits, sum(bytes) AS bytes FROM logs WHERE status IN (200, 206)
    GROUP BY path ORDER BY hits DESC, path LIMIT 100"""
TASKS = {"access-top": ("access.log", TOP), "events-retention": ("events.jsonl", "RETENTION * STEP 1 week")}
# Both wait for both executors, so that neither's job includes starting one. Spark SQL's usual 200 is for large clusters.
SETTINGS = [
    "spark.cores.max=2",
    "spark.scheduler.minRegisteredResourcesRatio=1",
    "spark.sql.shuffle.partitions=2",
    "spark.eventLog.enabled=true",
    "spark.eventLog.compress=false",
    "spark.eventLog.rolling.enabled=false",
]


@dataclass
class Measured:
    rows: list[str]
    start_up: float
    job: float
    warm_job: float
    shuffled_bytes: int


def measure(program: list[str], flag: str, arguments: list[str]) -> Measured:
    with tempfile.TemporaryDirectory() as folder:
        settings = [word for setting in [*SETTINGS, f"spark.eventLog.dir={folder}"] for word in (flag, setting)]
        started = time.time()
        ran = subprocess.run([*program, *settings, *arguments], check=False, capture_output=True, text=True)
        seconds = time.time() - started
        if ran.returncode:
            sys.exit(ran.stderr)
        events = [json.loads(line) for line in next(Path(folder).glob("app-*")).read_text().splitlines()]
    is_warm = [event.get("Properties", {}).get("spark.jobGroup.id") == "warm" for event in events]
    again = is_warm.index(True) if any(is_warm) else len(events)
    first, second = ([event for event in part if "Task Metrics" in event] for part in (events[:again], events[again:]))
    starts, ends = (
        [task["Task Info"][key] / 1000 for task in first + second] for key in ("Launch Time", "Finish Time")
    )
    return Measured(
        rows=ran.stdout.splitlines(),
        start_up=seconds - (max(ends) - min(starts)),
        job=max(ends[: len(first)]) - min(starts),
        warm_job=max(ends) - min(starts[len(first) :], default=max(ends)),
        shuffled_bytes=sum(task["Task Metrics"]["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in first),
    )


def main() -> None:
    binary, data, master = sys.argv[1], Path(sys.argv[2]).resolve(), os.environ["SPARK_MASTER"]
    script = str(Path(__file__).with_name("spark_sql.py"))
    print("| Question | Engine | Start-up | Job | Job again | Input | Shuffled |\n|---|---|--:|--:|--:|--:|--:|")
    for task, (name, query) in TASKS.items():
        path = data / name
        ours = measure([binary, "query", "--on", master], "--spark-conf", [query, str(path)])
        native = measure(["spark-submit", "--master", master], "--conf", [script, task, str(path)])
        for engine, run in [("Felucca", ours), ("Spark SQL", native)]:
            again = f"{run.warm_job:.1f} s" if run.warm_job else ""
            sizes = f"{path.stat().st_size / 1e6:.0f} MB | {run.shuffled_bytes / 1e6:.1f} MB"
            print(f"| `{task}` | {engine} | {run.start_up:.1f} s | {run.job:.1f} s | {again} | {sizes} |", flush=True)
        if ours.rows[1:] != native.rows:
            sys.exit(f"{task}: the rows differ")


if __name__ == "__main__":
    main()
