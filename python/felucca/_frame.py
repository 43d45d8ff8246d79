"""Data frames as input."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from ._errors import UsageError

if TYPE_CHECKING:
    import pyarrow

EXACT_DIGITS = 15
TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


@runtime_checkable
class ArrowStream(Protocol):
    """A data frame of Polars, pandas, DuckDB, PyArrow or any other library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class Frame:
    """A data frame's rows as they were when it was given. The command reads them from a Parquet file."""

    def __init__(self, source: ArrowStream):
        import pyarrow

        try:
            table = pyarrow.RecordBatchReader.from_stream(source).read_all()
            table = pyarrow.table([readable(column) for column in table.columns], table.column_names)
        except pyarrow.ArrowException as cause:
            raise UsageError(f"the data frame cannot be read: {cause}") from cause
        # pandas adds its row numbers, once some rows have been dropped.
        numbering = [name for name in table.column_names if re.fullmatch(r"__index_level_\d+__", name)]
        self.table: pyarrow.Table = table.drop_columns(numbering)

    def write(self, path: Path) -> None:
        import pyarrow.parquet

        try:
            pyarrow.parquet.write_table(self.table, path, store_schema=False)
        except pyarrow.ArrowException as cause:
            raise UsageError(f"the data frame cannot be read: {cause}") from cause


def readable(column: pyarrow.ChunkedArray) -> pyarrow.ChunkedArray:
    """In Parquet a duration loses its unit, and Felucca reads a type that is wider than its numbers as text."""
    import pyarrow.compute

    kind = column.type
    if pyarrow.types.is_duration(kind):
        ticks = column.cast(pyarrow.int64()).cast(pyarrow.float64(), safe=False)
        return pyarrow.compute.divide(ticks, TICKS_PER_SECOND[kind.unit])
    with contextlib.suppress(pyarrow.ArrowInvalid):
        if kind == pyarrow.uint64():
            return column.cast(pyarrow.int64())
        if pyarrow.types.is_decimal(kind) and 0 <= kind.scale <= EXACT_DIGITS:
            return column.cast(pyarrow.decimal128(EXACT_DIGITS, kind.scale))
    return column.cast(without_views(kind))


def without_views(kind: pyarrow.DataType) -> pyarrow.DataType:
    """Polars gives its text as views, which PyArrow cannot always write."""
    import pyarrow

    if pyarrow.types.is_dictionary(kind):
        return pyarrow.dictionary(kind.index_type, without_views(kind.value_type))
    if pyarrow.types.is_large_list(kind):
        return pyarrow.large_list(without_views(kind.value_type))
    if pyarrow.types.is_struct(kind):
        return pyarrow.struct([field.with_type(without_views(field.type)) for field in kind])
    plain = {pyarrow.string_view(): pyarrow.large_string(), pyarrow.binary_view(): pyarrow.large_binary()}
    return next((other for view, other in plain.items() if kind == view), kind)
