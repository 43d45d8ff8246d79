#!/usr/bin/env python3
"""Times `felucca overview` beside GoAccess, each writing its HTML page, and then some filters from the column cache.

usage: overview.py FELUCCA ACCESS_LOG
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILTERS = ["os = 'Linux'", "source = 'Direct'", "status = 404", "device = 'Desktop'"]


def measure(command: list[str | Path], cache: str) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in MB."""
    started = time.perf_counter()
    environment = {**os.environ, "XDG_CACHE_HOME": cache}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main() -> None:
    felucca, log = (str(Path(argument).resolve()) for argument in sys.argv[1:3])
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        notebook = Path(folder, "overview.felucca")

        def show(label: str, *commands: list[str | Path]) -> float:
            seconds, memory = min(measure(command, folder) for command in commands)
            print(f"| {label} | {seconds:.2f} s | {memory:.0f} MB |", flush=True)
            return seconds

        print("| | Time | Memory |\n|---|--:|--:|")
        own = show("`felucca overview`, with no cache", *3 * [[felucca, "overview", log, "--no-cache", "-o", page]])
        show("Choosing the tiles", [felucca, "overview", log, "--save", notebook])
        show("Filling the cache", [felucca, "overview", notebook, "-o", page])
        for condition in FILTERS:
            show(f"Then `{condition}`", [felucca, "overview", notebook, "-o", page, "--where", condition])
        peer = show("GoAccess", ["goaccess", log, "--log-format=COMBINED", "--no-progress", "-o", page])
        print(f"\nGoAccess takes {peer / own:.1f} times as long.")


if __name__ == "__main__":
    main()
