"""Choose and group a corpus's documents by their fields. A condition is parsed, never run."""

import math
import operator
import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import PurePath
from typing import Any, TypeAlias

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError, shown
from spembed.text.formats.accounting import listed
from spembed.text.quotes import Quoter

# One or more conditions, such as "year>=1946,party=Whig". A document must meet them all.
Where: TypeAlias = str | Iterable[str] | None

MAX_CONDITION_CHARACTERS = 2000
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
_CONDITION = re.compile(r"([^<>=!]+)(<=|>=|!=|==|<|>|=)(.*)", re.DOTALL)
# A comma that no other condition follows belongs to the value.
_NEXT = re.compile(r",(?=[^,<>=!]+(?:[<>=]|!=))")


def _number(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None


def _in_order(values: Iterable[str]) -> list[str]:
    return sorted(values, key=lambda value: (_number(value) is None, _number(value) or 0, value))


def _is_same(value: str, wanted: str, *, is_file: bool) -> bool:
    ways = [value, *([PurePath(value).name, PurePath(value).stem] if is_file else [])]
    pattern = wanted.casefold().replace("[", "[[]").replace("?", "[?]")
    is_equal = _number(wanted) is not None and _number(value) == _number(wanted)
    return is_equal or any(fnmatchcase(way.casefold(), pattern) for way in ways)


class Fields:
    def __init__(self, quoter: Quoter) -> None:
        self._quoter = quoter

    @cached_property
    def _rows(self) -> list[dict[str, str]]:
        documents = self._quoter.documents
        sources = np.searchsorted(self._quoter.source_offsets, documents.starts, "right") - 1
        names = self._quoter.names
        return [documents.fields(n) | {"file": names[at]} for n, at in enumerate(sources.tolist())]

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for row in self._rows for name in row))

    def column(self, field: str) -> tuple[list[str], Array]:
        """Return a field's values in order, and each document's index into them, or -1."""
        known = {name.casefold(): name for name in self.names}
        name = field if field in self.names else known.get(field.casefold())
        if name is None:
            raise SpembedError(
                f"The documents have no field {shown(field)}. Their fields are: "
                f"{', '.join(self.names[:60])}. `build --metadata FILE` adds others."
            )
        cells = [row.get(name) for row in self._rows]
        values = _in_order({cell for cell in cells if cell is not None})
        index: dict[str | None, int] = {value: at for at, value in enumerate(values)}
        return values, np.array([index.get(cell, -1) for cell in cells])

    def _meeting(self, condition: str) -> Array:
        found = _CONDITION.fullmatch(condition)
        field, sign, wanted = (part.strip(" \"'") for part in found.groups()) if found else [""] * 3
        if not (field and wanted):
            raise SpembedError(
                f"{shown(condition)} is no condition. Write it like party=Whig or year>=1946, in "
                f"quotes for the shell. The fields are: {', '.join(self.names[:60])}."
            )
        values, codes = self.column(field)
        if sign in _ORDERINGS:
            numbers, limit = list(map(_number, values)), _number(wanted)
            if None not in numbers and limit is None:
                raise SpembedError(f"{field} holds numbers, and {shown(wanted)} is none. Give one.")
            is_numeric, compare = limit is not None, _ORDERINGS[sign]
            # Against a number, a date counts as its year.
            leads = (re.match(r"-?\d+(\.\d+)?", value) for value in values)
            meets = [
                bool(lead and compare(float(lead[0]), limit)) if is_numeric else compare(v, wanted)
                for v, lead in zip(values, leads, strict=True)
            ]
            return np.append(meets, False)[codes]
        meets = [False] * len(values)
        for choice in [wanted] if wanted in values else map(str.strip, wanted.split("|")):
            same = [_is_same(value, choice, is_file=field == "file") for value in values]
            if not any(same):
                raise SpembedError(
                    f"No document's {field} is {shown(choice)}. Its values are: {listed(values)}."
                )
            meets = list(map(operator.or_, meets, same))
        return np.append(np.array(meets) != (sign == "!="), False)[codes]

    def select(self, where: Where) -> Array | None:
        """Return which documents meet the conditions, or None if there is no condition."""
        given = [where] if isinstance(where, str) else list(where or ())
        if not given:
            return None
        if sum(map(len, given)) > MAX_CONDITION_CHARACTERS:
            raise SpembedError(f"Give conditions of at most {MAX_CONDITION_CHARACTERS} characters.")
        conditions = [part for text in given for part in _NEXT.split(text)]
        chosen = np.logical_and.reduce(list(map(self._meeting, conditions)))
        if not chosen.any():
            field = re.split("[<>=!]", conditions[0])[0].strip()
            values = self.column(field)[0]
            raise SpembedError(
                f"No document meets {shown(','.join(given))}. {field} runs from {values[0]} to "
                f"{values[-1]}. Give a wider condition."
            )
        return chosen

    def groups(self, by: str) -> tuple[list[str], Array]:
        """Return `column`, or for `year/10` that of spans of ten."""
        binned = None if by in self.names else re.fullmatch(r"(.+)/([1-9]\d{0,8})", by)
        values, codes = self.column(binned[1] if binned else by)
        if not binned:
            return values, codes
        numbers, width = list(map(_number, values)), int(binned[2])
        if all(number is None for number in numbers):
            raise SpembedError(f"{binned[1]} holds no numbers to group. Give --by {binned[1]}.")
        starts = [None if number is None else int(number // width * width) for number in numbers]
        index = {
            start: at for at, start in enumerate(dict.fromkeys(s for s in starts if s is not None))
        }
        spans = [f"{start}-{start + width - 1}" for start in index]
        return spans, np.array([*(-1 if start is None else index[start] for start in starts), -1])[
            codes
        ]
