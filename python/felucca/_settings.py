"""Python's values as the settings of cells."""

from __future__ import annotations

import datetime
import decimal
import numbers
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from ._errors import UsageError
from ._frame import ArrowStream, Frame

PathLike: TypeAlias = "str | os.PathLike[str]"
Source: TypeAlias = "PathLike | ArrowStream"
Day: TypeAlias = "str | datetime.date"
Interval: TypeAlias = "str | datetime.timedelta"
Params: TypeAlias = Mapping[str, Any]

# As src/expr/params.rs has it. A doubled dollar makes the rest plain text.
PARAMETER = r"\$\{(?P<name>[0-9A-Za-z_\x80-\U0010ffff-]+)\}"
UNITS = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def plain(value: Any) -> Any:
    """NumPy's scalars as Python's."""
    if getattr(value, "shape", None) != () or not hasattr(value, "dtype"):
        return value
    # In nanoseconds, a time would become a plain number.
    return (value.astype(f"{value.dtype.kind}8[us]") if value.dtype.name.endswith("[ns]") else value).item()


def as_text(value: Any) -> str:
    value = plain(value)
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, numbers.Real | decimal.Decimal):
        return str(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        for unit, seconds in UNITS.items():
            count, rest = divmod(value, datetime.timedelta(seconds=seconds))
            if not rest:
                return f"{count} {unit}"
        raise UsageError(f"{value} is no whole number of seconds")
    raise TypeError(f"expected text, a number, a date, a path or a data frame, not {type(value).__name__}")


def literal(value: Any) -> Any:
    """A path, an event or a name, in which nothing will be taken for a parameter."""
    if isinstance(value, ArrowStream):
        return Frame(value)
    if is_list(value):
        return [literal(item) for item in value]
    return None if value is None else re.sub(PARAMETER, r"$\g<0>", as_text(value))


def as_setting(value: Any) -> Any:
    """What a notebook would hold. It is a copy, so that a later change to a list does not change the chain."""
    value = plain(value)
    if isinstance(value, Frame | bool) or (isinstance(value, int) and abs(value) < 1 << 63):
        return value
    if isinstance(value, Mapping):
        return {as_text(key): as_setting(item) for key, item in value.items()}
    return [as_setting(item) for item in value] if is_list(value) else as_text(value)
