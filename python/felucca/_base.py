"""How a chain grows by a cell, and how it is handed to the command."""

from __future__ import annotations

import contextlib
import dataclasses
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ._errors import UsageError
from ._notebook import Cell, Notebook, Wire
from ._process import Answer, ask
from ._settings import Params, Source, as_setting, is_list, literal

if TYPE_CHECKING:
    from typing_extensions import Self

Input: TypeAlias = "ChainBase | Source"


def given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: as_setting(value) for key, value in settings.items() if value is not None}


def copied(params: Params | None) -> dict[str, Any]:
    return {name: tuple(value) if is_list(value) else value for name, value in (params or {}).items()}


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class ChainBase:
    _wire: Wire
    _notes: tuple[Cell, ...] = ()
    _options: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    @classmethod
    def _start(cls, op: str, settings: Mapping[str, Any], params: Params | None) -> Self:
        return cls(Wire(Cell(op, given(settings), copied(params))))

    def _then(
        self,
        op: str,
        settings: Mapping[str, Any],
        params: Params | None,
        others: Iterable[Input] = (),
        tables: Mapping[str, Input] | None = None,
    ) -> Self:
        if op == "note":
            return dataclasses.replace(self, _notes=(*self._notes, Cell(op, given(settings))))
        named = [self._chain_of(table)._named(name) for name, table in (tables or {}).items()]
        inputs: list[ChainBase] = [self, *map(self._chain_of, others), *named]
        options: dict[str, Any] = {}
        for name, value in (option for chain in inputs for option in chain._options.items()):
            if options.setdefault(name, value) != value:
                raise UsageError(f"the inputs of `{op}` differ in the option `{name}`, and a run has only one")
        inherited = {name: value for chain in reversed(inputs) for name, value in chain._wire.cell.params.items()}
        cell = Cell(op, given(settings), inherited | copied(params), tuple(chain._wire for chain in inputs))
        return type(self)(Wire(cell), tuple(note for chain in inputs for note in chain._notes), options)

    def _chain_of(self, other: Input) -> ChainBase:
        return other if isinstance(other, ChainBase) else self._start("read", {"path": literal(other)}, None)

    def _named(self, name: str) -> Self:
        return dataclasses.replace(self, _wire=Wire(Cell("project", {}, self._wire.cell.params, (self._wire,), name)))

    def _output(self, name: str) -> Self:
        return dataclasses.replace(self, _wire=Wire(self._wire.cell, name))

    def _deliver(self) -> Self:
        self._ask("deliver")
        return self

    def _ask(self, action: Any, filters: Mapping[str, Any] | None = None) -> Answer:
        with contextlib.ExitStack() as cleanup:

            def temporary_file(number: int) -> Path:
                folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="felucca-"))
                return Path(folder, f"frame-{number}.parquet")

            notebook = Notebook([self._wire.cell], temporary_file)
            notebook.add_filters(filters or {}, self._wire.cell)
            return self._ask_about(notebook, action)

    def _ask_about(self, notebook: Notebook, action: Any) -> Answer:
        notebook.write_frames()
        request = {"notebook": {"content": notebook.content}, "show": notebook.label(self._wire), "action": action}
        return ask(request, self._options)
