"""Exceptions and warnings."""

from __future__ import annotations

import inspect
import warnings


class Error(Exception):
    """Something stopped Felucca. `cell` and `setting` say where, and `help` what to do, if that is known."""

    __module__ = "felucca"

    def __init__(self, text: str, cell: str | None = None, setting: str | None = None, help: str | None = None):
        super().__init__(text)
        self.cell = cell
        self.setting = setting
        self.help = help


class UsageError(Error):
    """The query, a setting or the notebook is wrong."""

    __module__ = "felucca"


class RunError(Error):
    """The question is sound but could not be answered, as when a file is missing."""

    __module__ = "felucca"


class FeluccaWarning(UserWarning):
    """Something to know before trusting a result, such as rejected lines or an incomplete period."""

    __module__ = "felucca"


def warn(text: str) -> None:
    """Warns at the caller's line, every time: Python would show the same warning for only the first of two results."""
    frame = inspect.currentframe()
    while frame and frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    if frame is None:
        warnings.warn(text, FeluccaWarning, stacklevel=2)
    else:
        module = frame.f_globals.get("__name__", "__main__")
        warnings.warn_explicit(text, FeluccaWarning, frame.f_code.co_filename, frame.f_lineno, module)
