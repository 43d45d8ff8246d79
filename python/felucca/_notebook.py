"""The cells of a chain, and the notebook that they make."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._errors import UsageError
from ._frame import Frame
from ._parameters import PIG_MENTION, Parameters, free_name
from ._settings import Params, literal

VERSION = 1
# Their text is shown or used as it is.
PLAIN_KEYS = {"annotations", "control", "formats", "name", "pattern", "position", "title"}

serials = itertools.count()


@dataclass(frozen=True, eq=False, repr=False)
class Cell:
    op: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    # Its own, and those of the cells before it.
    params: Params = field(default_factory=dict)
    inputs: tuple[Wire, ...] = ()
    # The id that it must have, since a query names it.
    id: str | None = None
    # A cell is made after its inputs, so this orders a notebook.
    serial: int = field(default_factory=serials.__next__)


@dataclass(frozen=True)
class Wire:
    cell: Cell
    output: str = ""


def upstream(ends: Iterable[Cell]) -> list[Cell]:
    found: set[Cell] = set()
    waiting = list(ends)
    while waiting:
        cell = waiting.pop()
        if cell not in found:
            found.add(cell)
            waiting += [wire.cell for wire in cell.inputs]
    return sorted(found, key=lambda cell: cell.serial)


class Notebook:
    """`place` gives the file for a data frame, from the frame's number."""

    def __init__(self, ends: Iterable[Cell], place: Callable[[int], Path]):
        cells = upstream(ends)
        self.frames: dict[Frame, Path] = {}
        self._place = place
        self._parameters = Parameters()
        self._ids: dict[Cell, str] = {}
        named: dict[str, Cell] = {}
        for cell in cells:
            if cell.id and named.setdefault(cell.id, cell).inputs != cell.inputs:
                raise UsageError(f"two tables of this chain are called `{cell.id}`: give each its own name")
        for cell in cells:
            self._ids[cell] = cell.id or free_name(cell.op, {*named, *self._ids.values()})
        tables = [self._table(cell) for cell in cells if cell.id is None or named[cell.id] is cell]
        self.content: dict[str, Any] = {"felucca": VERSION, "params": self._parameters.values, "cell": tables}

    def label(self, wire: Wire) -> str:
        return self._ids[wire.cell] + (wire.output and "." + wire.output)

    def add_filters(self, filters: Mapping[str, Any], last: Cell) -> None:
        """Their conditions may name the parameters of `last`."""
        self.content["filters"] = {key: self._setting(last, key, value) for key, value in filters.items()}

    def write_frames(self) -> None:
        for frame, path in self.frames.items():
            frame.write(path)

    def _table(self, cell: Cell) -> dict[str, Any]:
        settings = {key: self._setting(cell, key, value) for key, value in cell.settings.items()}
        return {"id": self._ids[cell], "op": cell.op, "from": [self.label(wire) for wire in cell.inputs], **settings}

    def _setting(self, cell: Cell, key: str, value: Any) -> Any:
        if isinstance(value, Frame):
            if value not in self.frames:
                self.frames[value] = self._place(len(self.frames) + 1)
            return literal(self.frames[value])
        if isinstance(value, list):
            return [self._setting(cell, key, item) for item in value]
        if isinstance(value, dict):
            return {name: self._setting(cell, key, item) for name, item in value.items()}
        if not isinstance(value, str) or key in PLAIN_KEYS or cell.op == "note":
            return value
        if cell.op == "pig":
            return self._parameters.in_script(value, cell.params, PIG_MENTION)
        if key == "command":
            return self._parameters.in_script(value, cell.params)
        return self._parameters.in_expression(value, cell.params)
