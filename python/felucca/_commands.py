"""`query`, `run` and `describe`, as the command has them."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from ._base import Input, given
from ._chain import Chain, checked_options
from ._frame import ArrowStream
from ._process import RunOptions, ask
from ._result import Result, collect_action
from ._settings import Day, Params, PathLike, Source, as_text, is_list

if TYPE_CHECKING:
    from typing_extensions import Unpack


class ReadOptions(RunOptions, total=False):
    """How to run, and the settings of `read`."""

    time: str
    user: str
    event: str
    exclude: str | Sequence[str]
    fields: Mapping[str, str]
    format: str
    pattern: str
    delimiter: str
    columns: Sequence[str]
    encoding: str
    day_order: Literal["day-first", "month-first", "year-first"]


class Description(TypedDict):
    """What `felucca describe --json` prints."""

    format: str
    layers: list[dict[str, str]]
    files: int
    bytes: int | None
    records: int
    rejected: int
    skipped: int
    time_range: list[str] | None
    zone: str
    roles: dict[str, str | None]
    role_details: dict[str, dict[str, Any]]
    warnings: list[str]
    sampled: int
    fields: list[dict[str, Any]]


def read_with(sources: Sequence[Any], options: Mapping[str, Any]) -> Chain:
    running = {name: value for name, value in options.items() if name in RunOptions.__annotations__}
    settings = {name: value for name, value in options.items() if name not in running}
    if len(sources) == 1 and isinstance(sources[0], Chain) and not settings:
        return sources[0].options(**running)
    lists = (source if is_list(source) and not isinstance(source, ArrowStream) else [source] for source in sources)
    return Chain.read([source for items in lists for source in items], **settings).options(**running)


def query(
    text: str,
    source: Source | Sequence[Source],
    *more: Source,
    tables: Mapping[str, Input] | None = None,
    params: Params | None = None,
    since: Day | None = None,
    until: Day | None = None,
    where: str | Sequence[str] | None = None,
    **options: Unpack[ReadOptions],
) -> Result:
    """Asks a `SEGMENT`, `RETENTION`, `FUNNEL` or SQL `SELECT` query.

    Args:
        text: The query, such as `SEGMENT * UNIQUE`.
        source: Files, folders, globs, URLs or data frames, which SQL knows as `logs`.
        tables: More tables for SQL, by name.
        params: The value of each `${name}` in `text` and `where`.
        since: The first day: a date, `today`, `yesterday` or `30 days ago`.
        until: The last day, which is included.
        where: Only records that meet these conditions count.
    """
    chain = read_with([source, *more], options).query(text, tables=tables, params=params)
    return Result(chain._ask(collect_action(), filters(since, until, where)))


def run(
    notebook: PathLike,
    show: str | None = None,
    *,
    params: Params | None = None,
    trust: bool = False,
    since: Day | None = None,
    until: Day | None = None,
    where: str | Sequence[str] | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """Runs a notebook's sinks, or gives its last cell if it has none. A Pig script gives its last `DUMP`.

    Args:
        notebook: A `.felucca` notebook or a `.pig` script.
        show: Gives this cell's result, and runs no sink.
        params: Values for the notebook's parameters.
        trust: Lets the notebook run its shell commands.
        since: The first day, in place of the notebook's own.
        until: The last day, which is included.
        where: Conditions to add to the notebook's filters.
    """
    pairs = [(name, as_text(value)) for name, value in (params or {}).items()]
    file = {"path": os.path.expanduser(notebook), "params": pairs, "trust": trust}
    request = {"notebook": {"file": file}, "show": show, "action": collect_action()}
    return Result(ask(request, {**checked_options(options), **filters(since, until, where)}))


def describe(source: Source | Sequence[Source], *more: Source, **options: Unpack[ReadOptions]) -> Description:
    """Says how files or data frames are read: their format, roles, time range and fields."""
    description: Description = json.loads(read_with([source, *more], options)._ask("describe").text or "")
    return description


def filters(since: Day | None, until: Day | None, where: str | Sequence[str] | None) -> dict[str, Any]:
    return given({"since": since, "until": until, "where": where})
