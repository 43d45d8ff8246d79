"""The rows that a run gave."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from ._process import Answer

if TYPE_CHECKING:
    import duckdb
    import pandas
    import polars
    import pyarrow

SHOWN_ROWS = 10
WIDEST = 40


def collect_action() -> dict[str, Any]:
    return {"collect": {"will_be_shown": "ipykernel" in sys.modules}}


class Rows(ABC):
    """What can become a data frame."""

    @abstractmethod
    def to_arrow(self) -> pyarrow.Table:
        """The rows as a PyArrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def to_polars(self) -> polars.DataFrame:
        """The rows as a Polars data frame."""
        import polars

        return polars.DataFrame(self.to_arrow())

    def to_pandas(self) -> pandas.DataFrame:
        """The rows as a pandas data frame. Whole numbers and booleans stay so, even beside nulls."""
        import pandas
        import pyarrow

        table = self.to_arrow()
        frame = table.to_pandas(date_as_object=False)
        nullable = {pyarrow.int64(): pandas.Int64Dtype(), pyarrow.bool_(): pandas.BooleanDtype()}
        for position, column in enumerate(table.columns):
            if column.null_count and column.type in nullable:
                frame.isetitem(position, column.to_pandas(types_mapper=nullable.get))
        return frame

    def to_duckdb(self, connection: duckdb.DuckDBPyConnection | None = None) -> duckdb.DuckDBPyRelation:
        """The rows as a relation of a DuckDB connection, or of the default one."""
        import duckdb

        return duckdb.from_arrow(self.to_arrow(), connection=connection)

    def to_dicts(self) -> list[dict[str, Any]]:
        """A dictionary for each row."""
        return list(self.to_arrow().to_pylist())


class Result(Rows):
    """A finished table. In Jupyter it shows its charts and first rows.

    Attributes:
        warnings: The text of each warning that the run issued.
        report: The run's counts and times, as `--report` writes them.
        written: What the run's sinks wrote to.
    """

    __module__ = "felucca"

    def __init__(self, answer: Answer):
        import pyarrow

        self._table = pyarrow.table({}) if answer.rows is None else answer.rows
        self._html = answer.text
        self.warnings: list[str] = answer.warnings
        self.report: dict[str, Any] = answer.report
        self.written: list[str] = answer.written

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self._table.column_names)

    def to_arrow(self) -> pyarrow.Table:
        """The rows as a PyArrow table."""
        return self._table

    def __len__(self) -> int:
        return len(self._table)

    def _repr_html_(self) -> str | None:
        return self._html

    def __repr__(self) -> str:
        columns = []
        for name, values in zip(self.columns, self._table.slice(0, SHOWN_ROWS).columns, strict=True):
            texts = [spelt(value) for value in [name, *values.to_pylist()]]
            align = str.rjust if str(values.type) in ("int64", "double") else str.ljust
            columns.append([align(text, max(map(len, texts))) for text in texts])
        lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
        if len(self) > SHOWN_ROWS:
            lines.append(f"The first {SHOWN_ROWS} of {len(self):,} rows.")
        return "\n".join(lines + [f"wrote {spelt(name, None)}" for name in self.written])


def spelt(value: object, widest: int | None = WIDEST) -> str:
    """With the characters that a terminal would obey spelt out."""
    text = "" if value is None else str(value)
    if widest and len(text) > widest:
        text = text[: widest - 1] + "…"
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
