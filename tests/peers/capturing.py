"""Runs `felucca capture` and reads back its folder, for the scripts beside this one."""

import csv
import io
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def capture(felucca: str, folder: Path, *flags: str) -> Iterator["subprocess.Popen[str]"]:
    """The process is killed, not asked to stop, on leaving the block."""
    with subprocess.Popen([felucca, "capture", "--into", folder, *flags], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def listening(felucca: str, folder: Path, *flags: str) -> Iterator[str]:
    """Gives the URL of a capture on a free loopback port."""
    with capture(felucca, folder, "--listen", "127.0.0.1:0", *flags) as process:
        assert process.stdout is not None
        yield process.stdout.readline().strip()


def query(felucca: str, folder: Path, text: str) -> list[list[str]]:
    """The rows of a query, without its header. A rejected line fails it."""
    output = subprocess.check_output([felucca, "query", text, folder, "--strict", "--no-cache"], text=True)
    return list(csv.reader(io.StringIO(output)))[1:]
