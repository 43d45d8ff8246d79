"""A chain of cells, and all that can be done with a finished one."""

from __future__ import annotations

import dataclasses
import itertools
import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._base import given
from ._cells import Cells
from ._errors import RunError, UsageError
from ._notebook import Notebook, upstream
from ._process import NO_CONSOLE, RunOptions, binary
from ._result import Result, Rows, collect_action
from ._settings import PathLike

if TYPE_CHECKING:
    import pyarrow
    from typing_extensions import Self, Unpack

# A window that cannot open has said so by then.
OPENING_SECONDS = 2


def checked_options(options: Mapping[str, Any]) -> Mapping[str, Any]:
    for name in options.keys() - RunOptions.__annotations__.keys():
        raise TypeError(f"there is no option `{name}`: choose from {', '.join(RunOptions.__annotations__)}")
    return options


class Chain(Cells, Rows):
    """Cells that follow one another, as in `felucca.read("logs").filter("status = 200").segment(unique=True)`.

    Each method gives a new chain, and leaves this one as it is. Nothing runs until the chain is collected, converted,
    written or shown in Jupyter, and then it runs each time.
    """

    __module__ = "felucca"

    def options(self, **options: Unpack[RunOptions]) -> Self:
        """Says how the whole chain runs, as in `options(tz="Europe/Istanbul", threads=4)`."""
        return dataclasses.replace(self, _options={**self._options, **checked_options(options)})

    def present(
        self,
        *,
        title: str | None = None,
        show: str | None = None,
        sort: str | None = None,
        totals: str | Sequence[str] | None = None,
        formats: Mapping[str, str] | None = None,
    ) -> Self:
        """Says how the last cell's result is shown. It changes no value.

        Args:
            title: The cell's name.
            show: `Table`, or the name of one of its charts.
            sort: The column that orders the result, such as `revenue DESC`.
            totals: The columns that a last row adds up.
            formats: How each column's numbers are shown, such as `{"revenue": "money $"}`.
        """
        keys = given({"title": title, "show": show, "sort": sort, "totals": totals, "formats": formats})
        cell = dataclasses.replace(self._wire.cell, settings={**self._wire.cell.settings, **keys})
        return dataclasses.replace(self, _wire=dataclasses.replace(self._wire, cell=cell))

    def collect(self) -> Result:
        """Runs the chain, and gives all its rows."""
        return Result(self._ask(collect_action()))

    def to_arrow(self) -> pyarrow.Table:
        """Runs the chain, and gives its rows as a PyArrow table."""
        return self._ask({"collect": {"will_be_shown": False}}).rows

    def save_chart(self, path: PathLike) -> None:
        """Runs the chain, and draws its chart in an `.svg` or `.png` file."""
        self._ask({"save_chart": os.path.expanduser(path)})

    def save(self, path: PathLike, *, replace: bool = False) -> Path:
        """Saves the chain as a `.felucca` notebook, and gives its path. Data frames go beside it, as Parquet files.

        Args:
            replace: Whether to replace a notebook that exists, which may have been edited since it was saved.
        """
        file = Path(path).expanduser()
        if file.suffix.lower() != ".felucca":
            raise UsageError(f"a notebook's name ends with .felucca, and {file.name} does not")
        ends = [self._wire.cell, *self._notes]
        notebook = Notebook(ends, lambda number: file.with_name(f"{file.stem}-frame-{number}.parquet"))
        for existing in filter(Path.exists, [] if replace else [file, *notebook.frames.values()]):
            raise UsageError(f"{existing} exists already: choose another name, or pass replace=True")
        file.parent.mkdir(parents=True, exist_ok=True)
        self._ask_about(notebook, {"save": str(file)})
        return file

    def open(self, path: PathLike | None = None, *, replace: bool = False) -> Path:
        """Saves the chain as `save` does, opens it in the window, and returns while the window stays open.

        Args:
            path: By default the first free name of `untitled.felucca`, `untitled-2.felucca` and so on.
        """
        names = (Path(f"untitled-{n}.felucca" if n > 1 else "untitled.felucca") for n in itertools.count(1))
        file = self.save(path or next(name for name in names if not name.exists()), replace=replace)
        with tempfile.TemporaryFile() as messages:
            # In a session of its own, a later Ctrl-C does not close it.
            window = subprocess.Popen(
                [binary(), file.absolute()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=messages,
                start_new_session=True,
                creationflags=NO_CONSOLE,
            )
            waiter = threading.Thread(target=window.wait, daemon=True)
            waiter.start()
            waiter.join(OPENING_SECONDS)
            if window.returncode:
                messages.seek(0)
                reason = messages.read().decode(errors="replace").partition("\n")[0].removeprefix("error: ")
                raise RunError(f"{reason or 'the window cannot open'}; the notebook is saved as {file}")
        return file

    def _repr_html_(self) -> str | None:
        return self._ask("preview").text

    def __repr__(self) -> str:
        return f"<felucca.Chain: {', '.join(cell.op for cell in upstream([self._wire.cell]))}>"
