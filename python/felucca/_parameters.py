"""Python's values as a notebook's parameters. Only their names go into a cell's text, never the values."""

from __future__ import annotations

import decimal
import itertools
import math
import re
from collections.abc import Container
from typing import Any

from ._errors import UsageError
from ._settings import PARAMETER, Params, as_text, is_list, plain

MENTION = re.compile(rf"(?<!\$){PARAMETER}")
PIG_MENTION = re.compile(r"(?<!\$)\$\{?(?P<name>\w+)\}?")
# The quoted texts and comments of src/expr/syntax/lexer.rs, or else a parameter.
TOKEN = re.compile(
    rf"""'[^']*'|"[^"]*"|`[^`]*`|[‘’][^‘’]*[‘’]|[“”„][^“”]*[“”]|(?P<comment>--[^\n]*|/\*.*?\*/)|(?<!\$){PARAMETER}""",
    re.DOTALL,
)
NUMBER = re.compile(r"-?\d[\d.eE+-]*")


def free_name(name: str, taken: Container[str]) -> str:
    names = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)


def is_null(value: Any) -> bool:
    is_of_pandas = type(value).__name__ in ("NAType", "NaTType")
    return value is None or is_of_pandas or (isinstance(value, float | decimal.Decimal) and math.isnan(value))


class Parameters:
    """Those of a whole notebook. Where cells give one name different values, the later ones get other names."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}

    def in_expression(self, text: str, params: Params) -> str:
        def value_of(name: str) -> Any:
            if name not in params:
                raise UsageError(f"there is no parameter `{name}`: pass params={{{name!r}: …}}")
            return params[name]

        def replace_in_quotes(found: re.Match[str]) -> str:
            return self._add(found["name"], value_of(found["name"]))

        def replace(token: re.Match[str]) -> str:
            name = token["name"]
            if name is None:
                return token[0] if token["comment"] else MENTION.sub(replace_in_quotes, token[0])
            return self._operand(name, value_of(name))

        return TOKEN.sub(replace, text)

    def in_script(self, text: str, params: Params, mention: re.Pattern[str] = MENTION) -> str:
        """Other names are left to the script."""

        def replace(found: re.Match[str]) -> str:
            name = found["name"]
            return self._add(name, params[name]) if name in params else found[0]

        return mention.sub(replace, text)

    def _operand(self, name: str, value: Any) -> str:
        value = plain(value)
        if is_list(value):
            items = [self._operand(f"{name}_{number}", item) for number, item in enumerate(value, 1)]
            if not items:
                raise UsageError(f"the parameter `{name}` is an empty list")
            return ", ".join(items)
        if is_null(value):
            return "NULL"
        if isinstance(value, bool):
            return "TRUE" if value else "FALSE"
        if isinstance(value, float) and math.isinf(value):
            raise UsageError(f"the parameter `{name}` is infinite")
        mention = self._add(name, value)
        # Outside quotes, a notebook would take the text "12" for a number.
        return f"'{mention}'" if isinstance(value, str) and NUMBER.fullmatch(value) else mention

    def _add(self, name: str, value: Any) -> str:
        text = as_text(value)
        if self.values.get(name, text) != text:
            name = free_name(name, self.values)
        self.values[name] = text
        return f"${{{name}}}"
