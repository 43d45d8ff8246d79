"""Asking the `felucca` command, in a process of its own. src/cli/python/mod.rs is the other end."""

from __future__ import annotations

import contextlib
import functools
import json
import shutil
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypedDict

from ._errors import Error, RunError, UsageError, warn
from ._settings import Day, as_text

if TYPE_CHECKING:
    import pyarrow

# Windows wakes no waiting thread for Ctrl-C.
POLL_SECONDS = 0.05
# How long a cancelled run has for removing its drafts and ending its scripts.
CANCEL_SECONDS = 10
NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class RunOptions(TypedDict, total=False):
    """How to run. Each is the command's flag of that name."""

    tz: str
    now: Day
    threads: int
    memory: str | int
    no_cache: bool
    strict: bool
    verbatim: bool
    on: str
    spark_conf: Mapping[str, str]


@dataclass
class Answer:
    report: dict[str, Any]
    warnings: list[str]
    written: list[str]
    text: str | None
    rows: pyarrow.Table | None


def places(name: str) -> Iterator[Path]:
    """Where pip may have put this package's command. Its record of that comes last, since it is slow to read."""
    site = Path(__file__).parents[1]
    if site == Path(sysconfig.get_path("platlib")):
        yield Path(sysconfig.get_path("scripts"), name)
    # That of `pip install --target`.
    yield site / "bin" / name
    from importlib import metadata

    for package in metadata.distributions(name="felucca", path=[str(site)]):
        yield from (site / file for file in package.files or () if file.name == name)


@functools.cache
def binary() -> str:
    """The command that was installed with this module, wherever the PATH leads."""
    name = "felucca.exe" if sys.platform == "win32" else "felucca"
    found = next((str(path.resolve()) for path in places(name) if path.is_file()), None) or shutil.which(name)
    if found is None:
        raise RunError("the `felucca` command is missing: install the package again")
    return found


def flags(options: Mapping[str, Any]) -> list[str]:
    arguments = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            arguments += [f"{flag}={key}={as_text(item)}" for key, item in value.items()]
        elif isinstance(value, list | tuple):
            arguments += [f"{flag}={as_text(item)}" for item in value]
        elif value is True:
            arguments.append(flag)
        elif value is not None and value is not False:
            arguments.append(f"{flag}={as_text(value)}")
    return arguments


def ask(request: Mapping[str, Any], options: Mapping[str, Any]) -> Answer:
    """Raises the command's error, and issues its warnings."""
    line = json.dumps(request, allow_nan=False).encode() + b"\n"
    status, header, rows, messages = exchange([binary(), "python-request", *flags(options)], line)
    if header is not None and "error" in header:
        raise error_of(header["error"], header["text"])
    if header is None or status != 0:
        text = "\n".join(messages).removeprefix("error: ").partition("\n\nUsage:")[0].partition("\n\nFor more")[0]
        raise (UsageError if status == 2 else RunError)(text or f"felucca ended with status {status}")
    warnings = header["warnings"] + [text.removeprefix("warning: ") for text in messages if is_warning(text)]
    for text in warnings:
        warn(text)
    return Answer(header["report"], warnings, header["written"], header["text"], rows)


def is_warning(message: str) -> bool:
    return message.startswith("warning: ")


def error_of(details: Mapping[str, Any], text: str) -> Error:
    kind = UsageError if details["fault"] == "Usage" else RunError
    text = text.removeprefix("error: ").replace("with --trust", "with trust=True")
    return kind(text, details["cell"], details["setting"], details["help"])


def exchange(command: list[str], request: bytes) -> tuple[int, dict[str, Any] | None, pyarrow.Table | None, list[str]]:
    """The exit status, the answer's header and rows, and the lines of standard error. No process outlives it."""
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, creationflags=NO_CONSOLE)
    except OSError as cause:
        raise RunError(f"cannot start {command[0]}: {cause}") from cause
    assert process.stdin and process.stdout and process.stderr
    try:
        output = Reader(process.stdout)
        messages = MessageReader(process.stderr)
        # A command that refuses its flags reads nothing.
        with contextlib.suppress(OSError):
            process.stdin.write(request)
            process.stdin.flush()
        # Loading it takes a moment, in which the command is already at work.
        import pyarrow.ipc

        while not output.has_ended.wait(POLL_SECONDS):
            pass
        status = process.wait()
        # Something that a script left running may hold the pipe open.
        messages.has_ended.wait(1)
    finally:
        end(process)
    content = output.content
    start = content.find(b"\n") + 1
    if status != 0 or start == 0:
        return status, None, None, messages.lines
    header = json.loads(content[:start])
    has_rows = header.get("has_rows")
    rows = pyarrow.ipc.open_stream(pyarrow.py_buffer(content)[start:]).read_all() if has_rows else None
    return status, header, rows, messages.lines


def end(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin
    try:
        # Closing alone would not reach it while a forked copy of this process lives.
        with contextlib.suppress(OSError), process.stdin:
            if process.poll() is None:
                process.stdin.write(b"\n")
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(CANCEL_SECONDS)
    finally:
        process.kill()
        process.wait()


class Reader:
    """Empties a pipe on another thread, which holds the interpreter's lock only to add what it has read."""

    def __init__(self, pipe: IO[bytes]):
        self.content = bytearray()
        self.has_ended = threading.Event()
        threading.Thread(target=self._run, args=[pipe], daemon=True).start()

    def _run(self, pipe: IO[bytes]) -> None:
        try:
            with pipe:
                self._read(pipe)
        finally:
            self.has_ended.set()

    def _read(self, pipe: IO[bytes]) -> None:
        while block := pipe.read(1 << 20):
            self.content += block


class MessageReader(Reader):
    """Passes on what the command says while it runs, but for what will become an exception or a warning."""

    def __init__(self, pipe: IO[bytes]):
        self.lines: list[str] = []
        super().__init__(pipe)

    def _read(self, pipe: IO[bytes]) -> None:
        has_failed = False
        for raw in pipe:
            line = raw.decode(errors="replace").rstrip()
            has_failed = has_failed or line.startswith("error: ")
            if has_failed or is_warning(line):
                self.lines.append(line)
            elif sys.stderr:
                print(line, file=sys.stderr)
