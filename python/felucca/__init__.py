"""Daily active users, retention and funnels from raw log files.

>>> import felucca
>>> felucca.query("SEGMENT * UNIQUE", "access.log").to_polars()
>>> felucca.read("events.jsonl").filter("plan = 'pro'").retention(step="1 week").to_pandas()
"""

from ._chain import Chain
from ._commands import Description, describe, query, run
from ._errors import Error, FeluccaWarning, RunError, UsageError
from ._result import Result

read = Chain.read
recall = Chain.recall
values = Chain.values

__all__ = [
    "Chain",
    "Description",
    "Error",
    "FeluccaWarning",
    "Result",
    "RunError",
    "UsageError",
    "describe",
    "query",
    "read",
    "recall",
    "run",
    "values",
]
