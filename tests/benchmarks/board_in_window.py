#!/usr/bin/env python3
"""Times the board in the real window: opening a large log, and then some filters, each of which is undone.

usage: board_in_window.py FELUCCA ACCESS_LOG

It needs Linux, Xvfb and xdotool, and reads the times from the window's log. Xvfb draws in software, on the cores that the
run uses too, so a real screen is faster. A frame's time is that of its layout, without drawing.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

CLICK = ["click", "1"]
UNDO = ["key", "ctrl+z"]
DRAG = ["mousedown", "1", "sleep", "0.3", "mousemove_relative", "30", "0", "sleep", "0.3", "mousemove_relative", "610", "0"]
# In the overview of the log of `bench/run.py`: where the pointer goes, what it does there, and the gesture that is timed.
STEPS = [
    ("A click on the top page", ["200", "562"], [], CLICK),
    ("Negating its chip", ["282", "64"], [], CLICK),
    ("Undoing that", ["282", "110"], [], UNDO),
    ("Undoing the click", ["282", "110"], [], UNDO),
    ("A click on `Direct`", ["900", "586"], [], CLICK),
    ("Undoing it", ["900", "586"], [], UNDO),
    ("A click on the top source", ["900", "562"], [], CLICK),
    ("Undoing it", ["900", "562"], [], UNDO),
    ("Dragging over the last half of the chart", ["740", "380"], DRAG, ["mouseup", "1"]),
]
PATIENCE = 300


def times_of(pattern: str, lines: list[str]) -> list[float]:
    return [datetime.fromisoformat(line.split()[0]).timestamp() for line in lines if re.search(pattern, line)]


class Window:
    def __init__(self, log: Path, environment: dict[str, str]) -> None:
        self.log = log
        self.environment = environment
        self.seen = 0

    def xdotool(self, *arguments: str) -> str:
        ran = subprocess.run(["xdotool", *arguments], env=self.environment, check=True, capture_output=True, timeout=60)
        return ran.stdout.decode().strip()

    def new_lines(self) -> list[str]:
        return self.log.read_text().split("\n")[self.seen : -1] if self.log.exists() else []

    def report(self, label: str, started: float | None = None) -> None:
        """Waits for the board to be whole, and prints a row. Times count from `started`, or from when the log is opened."""
        deadline = time.time() + PATIENCE
        while not any("is_partial=false" in line for line in self.new_lines()):
            assert time.time() < deadline, f"{label}: the board never settled"
            time.sleep(0.1)
        time.sleep(2)
        lines = self.new_lines()
        self.seen += len(lines)
        shown = times_of(r"tiles shown tiles=[1-9]", lines)
        started = started or times_of("listed", lines)[0]
        frames = [float(found[1]) for line in lines if (found := re.search(r"slow frame milliseconds=(\S+)", line))]
        worst = f"{max(frames):.0f} ms" if frames else "under 8 ms"
        late = sum(frame > 16 for frame in frames)
        print(f"| {label} | {shown[0] - started:.2f} s | {shown[-1] - started:.2f} s | {worst} | {late} |", flush=True)


def measure(felucca: Path, log: Path, folder: Path, display: str) -> None:
    homes = {name: str(folder / name) for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME")}
    environment = {**os.environ, **homes, "DISPLAY": display, "WINIT_X11_SCALE_FACTOR": "1", "WAYLAND_DISPLAY": ""}
    window = Window(folder / "window.log", environment)
    print("| | First tiles | Settled | Slowest frame | Frames over 16 ms |\n|---|--:|--:|--:|--:|")
    with subprocess.Popen([felucca, "--log-file", window.log, log], env=environment) as process:
        try:
            window.report("Opening the log")
            own = window.xdotool("search", "--sync", "--onlyvisible", "--name", "Felucca")
            for label, place, before, gesture in STEPS:
                window.xdotool("windowfocus", own, "mousemove", "--window", own, *place, *before, "sleep", "1")
                started = time.time()
                window.xdotool(*gesture)
                window.report(label, started)
            status = Path(f"/proc/{process.pid}/status").read_text()
            lines = window.log.read_text().splitlines()
            loading = times_of("kept in memory", lines)[0] - times_of("is_partial=false", lines)[0]
            print(f"\nThe fields were in memory {loading:.1f} s after the board first settled")
            print(f"Peak memory: {int(status.split('VmHWM:')[1].split()[0]) // 1024} MB")
        finally:
            process.terminate()


def main() -> None:
    felucca, log = (Path(argument).resolve() for argument in sys.argv[1:3])
    screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1440x900x24", "-nolisten", "tcp"]
    server = subprocess.Popen(screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    with tempfile.TemporaryDirectory() as folder, server:
        try:
            assert server.stdout
            measure(felucca, log, Path(folder), ":" + server.stdout.readline().strip())
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
