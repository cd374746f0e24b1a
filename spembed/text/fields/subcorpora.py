"""Choose and group a corpus's documents by their fields."""

import math
import operator
import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import PurePath
from typing import Any, TypeAlias

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError, shown
from spembed.progress import log
from spembed.text.fields.column import (
    DATE,
    HINT,
    NUMBER,
    TEXT,
    Column,
    UnsettledError,
    natural_order,
    text_key,
    typed_column,
)
from spembed.text.fields.conditions import MAX_CONDITION_CHARACTERS, Comparison, ConditionReader
from spembed.text.fields.notations import read_date, read_number
from spembed.text.formats.accounting import listed
from spembed.text.quotes import Quoter

# One or more conditions, such as "year>=1946 and party=Whig". A document must meet them all.
Where: TypeAlias = str | Iterable[str] | None

MAX_GROUPS = 10_000
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
_UNITS = {"year": 1, "month": 2, "day": 3}
_SPAN = re.compile(rf"(.+)/([1-9]\d{{0,8}}|{'|'.join(_UNITS)})", re.IGNORECASE)
_UNREAD = re.compile(r"[<>=,;&]|(^|\s)(and|or|not)(\s|$)", re.IGNORECASE)


def _as_precise(column: Column, value: Any, like: Any) -> Any:
    """Return a value as it is compared. A date is cut to the other's precision, or is its start."""
    return (
        (*value, *(1, 1, 1, 0, 0, 0)[len(value) :])[: len(like)] if column.kind == DATE else value
    )


def _named(column: Column, wanted: str) -> list[bool]:
    """Return which cells are a value, or fit it as a pattern. A file goes by its bare name too."""
    key = text_key(wanted)
    pattern = key.replace("[", "[[]").replace("?", "[?]")
    value = column.read(wanted) if column.kind != TEXT else None

    def is_same(cell: str, typed: Any) -> bool:
        if value is not None and typed is not None:
            return bool(value == (typed[: len(value)] if column.kind == DATE else typed))
        ways = [cell, PurePath(cell).name, PurePath(cell).stem] if column.name == "file" else [cell]
        return any(
            fnmatchcase(way, pattern) if "*" in key else way == key for way in map(text_key, ways)
        )

    return list(map(is_same, column.cells, column.typed))


def _in_order(column: Column) -> list[int]:
    """Return the cells' indices by their values. Those of another type come last."""
    typed = [at for at, value in enumerate(column.typed) if value is not None]
    strays = [at for at, value in enumerate(column.typed) if value is None]
    strays.sort(key=lambda at: natural_order(column.cells[at]))
    return sorted(typed, key=column.typed.__getitem__) + strays


def _span(column: Column, value: Any, width: str) -> str:
    if width in _UNITS:
        return "-".join(f"{part:02}" for part in value[: _UNITS[width]])
    number, size = value[0] if column.kind == DATE else value, int(width)
    start = math.floor(number / size) * size
    return f"{start}{' to ' if start < 0 else '-'}{start + size - 1}"


def _group(column: Column, at: int, width: str) -> tuple[object, str] | None:
    """Return what a cell shares with its group, and the group's label, if it is in one."""
    cell, value = column.cells[at], column.typed[at]
    if width:
        return None if value is None else (span := _span(column, value, width), span)
    if column.kind == TEXT or value is None:
        return cell if column.name == "file" else text_key(cell), cell
    return value, cell


def _check_groups(by: str, count: int, most: int) -> None:
    if count > most:
        raise SpembedError(
            f"{shown(by)} makes {count:,} groups, and the limit is {most:,}. Give another field, "
            "spans such as year/10 or date/month, or a --where."
        )


class Fields:
    def __init__(self, quoter: Quoter) -> None:
        self._quoter, self.cells, self.column = quoter, cache(self._cells), cache(self._column)

    @cached_property
    def _rows(self) -> list[dict[str, str]]:
        documents = self._quoter.documents
        sources = np.searchsorted(self._quoter.source_offsets, documents.starts, "right") - 1
        names = self._quoter.names
        return [documents.fields(n) | {"file": names[at]} for n, at in enumerate(sources.tolist())]

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """The names of each field. Two files may write one in different letter case."""
        found: dict[str, list[str]] = {}
        for name in dict.fromkeys(name for row in self._rows for name in row):
            found.setdefault(text_key(name) if name != "file" else "", []).append(name)
        return {names[0]: names for names in found.values()}

    @property
    def names(self) -> list[str]:
        return list(self._spellings)

    def _find(self, field: str) -> str | None:
        known = {text_key(name): name for name in self.names}
        return field if field in self._spellings else known.get(text_key(field))

    def _cells(self, name: str) -> tuple[list[str], Array]:
        """Return a field's distinct cells, and each document's index into them, or -1."""
        index, names = dict[str, int](), self._spellings[name]
        cells = (next(filter(None, map(row.get, names)), None) for row in self._rows)
        codes = [-1 if cell is None else index.setdefault(cell, len(index)) for cell in cells]
        return list(index), np.array(codes)

    def _column(self, field: str) -> tuple[Column, Array]:
        """Return a field's typed values, and each document's index into them, or -1."""
        hints = []
        while self._find(field) is None and (hint := HINT.search(field)):
            hints.append(hint[1].lower())
            field = field[: hint.start()]
        if (name := self._find(field)) is None:
            raise SpembedError(
                f"The documents have no field {shown(field)}. Their fields are: "
                f"{', '.join(self.names[:60])}. `build --metadata FILE` adds others."
            )
        cells, codes = self.cells(name)
        column = typed_column(name, cells, [TEXT] if name == "file" else hints)
        if column.note:
            log.warning("%s", column.note)
        return column, codes

    def _range(self, field: str) -> str:
        column = self.column(field)[0]
        values = [column.cells[at] for at in _in_order(column) if column.typed[at] is not None]
        return f"{column.name} runs from {values[0]} to {values[-1]}"

    def _equal(self, one: Comparison) -> Array:
        try:
            column, codes = self.column(one.field)
        except UnsettledError:  # A value that is written as in the cells needs no type.
            column, codes = self.column(f"{one.field}:{TEXT}")
            if one.value not in column.cells:
                raise
        meets = np.zeros(len(column.cells) + 1, bool)
        is_whole = one.value in column.cells
        for choice in [one.value] if is_whole else map(str.strip, one.value.split("|")):
            if not any(same := _named(column, choice)):
                values = listed([column.cells[at] for at in _in_order(column)])
                raise SpembedError(
                    f"No document's {column.name} is {shown(choice)}. Its values are: {values}."
                )
            meets[:-1] |= same
        return meets[codes] != (one.sign == "!=")

    def _note_untyped(self, column: Column, codes: Array) -> None:
        has_value = np.array([*(value is not None for value in column.typed), False])[codes]
        if lacking := np.count_nonzero(~has_value):
            strays = listed([shown(cell, 40) for cell in column.strays[:3]])
            log.warning(
                "Left out %s document(s) with no %s%s.",
                *(f"{lacking:,}", column.name),
                f" that is one of its {column.kind}, such as {strays}" * bool(strays),
            )

    def _ordered(self, one: Comparison) -> Array:
        column, codes = self.column(one.field)
        limit, examples = column.read(one.value), listed([shown(c, 40) for c in column.cells[:2]])
        if limit is None or (
            column.kind == TEXT and not one.is_quoted and _UNREAD.search(one.value)
        ):
            raise SpembedError(
                f"{column.name} holds {column.kind} such as {examples}, and {shown(one.value)} is "
                "not one such value. Join whole conditions with `and` or `or`."
            )
        is_amount = read_number(one.value, ".") or read_date(one.value, True)
        is_meant = one.is_quoted or column.name == "file" or HINT.search(one.field)
        if (
            column.kind == TEXT
            and is_amount
            and not (is_meant or all(map(str.isdigit, column.cells)))
        ):
            raise SpembedError(
                f"{column.name} holds text such as {examples}, and no numbers or dates to compare "
                f"with {one.value}. Write {column.name}:text for the alphabet's order."
            )
        self._note_untyped(column, codes)
        compare = _ORDERINGS[one.sign]
        meets = [
            v is not None and compare(_as_precise(column, v, limit), limit) for v in column.typed
        ]
        return np.array([*meets, False])[codes]

    def select(self, where: Where) -> Array | None:
        """Return which documents meet the conditions, or None if there is no condition."""
        given = [where] if isinstance(where, str) else list(where or ())
        if not given:
            return None
        if sum(map(len, given)) > MAX_CONDITION_CHARACTERS:
            raise SpembedError(f"Give conditions of at most {MAX_CONDITION_CHARACTERS} characters.")
        ordered: list[str] = []

        def meeting(one: Comparison) -> Array:
            ordered.extend([one.field] * (one.sign in _ORDERINGS))
            return self._ordered(one) if one.sign in _ORDERINGS else self._equal(one)

        parts = [ConditionReader(text, self.names, meeting).chosen() for text in given]
        if not (chosen := np.logical_and.reduce(parts)).any():
            ranges = "".join(f" {self._range(field)}." for field in dict.fromkeys(ordered))
            raise SpembedError(
                f"No document meets {shown(','.join(given))}.{ranges} Give a wider condition."
            )
        return chosen

    def groups(self, by: str, among: Array) -> tuple[list[str], Array]:
        """Return the groups of some documents in order, and each document's group, or -1.

        `by` is a field, or `year/10` for spans of ten, or `date/month`. `among` indexes documents.
        """
        span = None if self._find(by) else _SPAN.fullmatch(by)
        (column, codes), width = (
            self.column(span[1] if span else by),
            span[2].lower() if span else "",
        )
        if span and column.kind not in ((DATE,) if width in _UNITS else (DATE, NUMBER)):
            raise SpembedError(
                f"{column.name} holds {column.kind} such as {shown(column.cells[0], 40)}, which "
                f"have no spans of {width}. Give --by {span[1]}."
            )
        is_used = np.zeros(len(column.cells) + 1, bool)
        is_used[codes[among]] = True
        groups, group_of = dict[object, tuple[int, str]](), np.full(len(column.cells) + 1, -1)
        for at in _in_order(column):
            if is_used[at] and (found := _group(column, at, width)):
                group_of[at] = groups.setdefault(found[0], (len(groups), found[1]))[0]
        labels = [label for _, label in groups.values()]
        _check_groups(by, len(labels), MAX_GROUPS)
        if lacking := np.count_nonzero(group_of[codes[among]] < 0):
            log.warning(
                "%s document(s) are in no group, for lack of a %s.", f"{lacking:,}", column.name
            )
        return labels, group_of[codes]

    def crossed(
        self, by: str, among: Array, most: int = MAX_GROUPS
    ) -> tuple[list[tuple[str, ...]], Array]:
        """Return the groups by one field or by two, as in `year/10,party`, and each document's.

        `among` marks the documents to group. Any other has the group -1.
        """
        fields = [by] if self._find(by) else [field.strip() for field in by.split(",")]
        if len(fields) > 2:
            raise SpembedError(f"{shown(by)} names {len(fields)} fields. Give one or two.")
        labels, codes = zip(*(self.groups(field, among) for field in fields), strict=True)
        is_grouped, groups = among & (np.min(codes, axis=0) >= 0), np.full(len(among), -1)
        shape = [max(len(values), 1) for values in labels]
        keys = np.ravel_multi_index([own[is_grouped] for own in codes], shape)
        distinct, groups[is_grouped] = np.unique(keys, return_inverse=True)
        _check_groups(by, len(distinct), most)
        places = zip(*np.unravel_index(distinct, shape), strict=True)
        return [tuple(map(list.__getitem__, labels, place)) for place in places], groups

    def described(self, most_groups: int) -> tuple[dict[str, list[str]], str | None]:
        """Return each field's values in order, and the grouping that best shows a frequency."""
        values, by_time = {}, []
        for name in self.names:
            try:
                column = self.column(name)[0]
            except UnsettledError:
                column = self.column(f"{name}:{TEXT}")[0]
            values[name] = [column.cells[at] for at in _in_order(column)]
            is_year = column.kind == NUMBER and text_key(name) == "year"
            if is_year or column.kind == DATE:
                years = {int(v if is_year else v[0]) for v in column.typed if v is not None}
                sizes = (
                    n for n in (1, 5, 10, 25, 50, 100) if max(years) - min(years) < most_groups * n
                )
                size = next(sizes, 1000)
                by = f"{name}/{size}" if size > 1 else name if is_year else f"{name}/year"
                by_time += [(not is_year, by)] * (len(years) > 1)
        few = (name for name, seen in values.items() if 1 < len(seen) <= most_groups)
        return values, min(by_time)[1] if by_time else next(few, None)
