"""A field's values, with the one type that the whole column has: number, date or text."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from spembed.errors import SpembedError, shown
from spembed.text.fields.notations import read_date, read_number

NUMBER, DATE, TEXT = "numbers", "dates", "text"
DAY_FIRST, MONTH_FIRST, POINT, COMMA = "day-first", "month-first", "decimal-point", "decimal-comma"
# What may follow a field's name after a colon, to settle how it is read.
HINT = re.compile(rf":({DAY_FIRST}|{MONTH_FIRST}|{POINT}|{COMMA}|text|[12]\dxx)$", re.IGNORECASE)
_NO_VALUE = re.compile(r"n/?a|n\.d|nan|null|none|unknown|#.*|\W*")
# A spreadsheet keeps 15 digits, so a longer run is no amount.
_LONG_ID = re.compile(r"\d{16,}")
_DATE_NAME = re.compile(r"(?<![a-z])(?i:date|datum|timestamp)(?![a-z])|(?<=[a-z])(Date|Timestamp)")
_Reader = Callable[[str], Any]


def normalised(cell: str) -> str:
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell)


def text_key(cell: str) -> str:
    """Return what the spellings of a value share: its letter case and a final stop do not count."""
    return normalised(cell).casefold().removesuffix(".")


def natural_order(text: str) -> tuple[tuple[int, str], ...]:
    """Return a key that puts `part 2` before `part 10`."""
    parts = enumerate(re.split("([0-9]+)", text))
    return tuple((len(p.lstrip("0")), p.lstrip("0")) if at % 2 else (0, p) for at, p in parts)


class UnsettledError(SpembedError):
    """A column that can be read in two ways, or in no one way."""


@dataclass(frozen=True)
class Column:
    """`typed` has each of the distinct `cells` as a value of the `kind`, or None if it is none.

    `notations` names the ways of writing that fit all of them.
    """

    name: str
    cells: Sequence[str]
    kind: str
    typed: Sequence[Any]
    notations: Sequence[str] = ()
    century: int | None = None
    unit: str = ""
    note: str = ""

    @property
    def strays(self) -> list[str]:
        """The cells that are not of the column's type."""
        return [cell for cell, value in zip(self.cells, self.typed, strict=True) if value is None]

    def read(self, text: str) -> Any:
        """Return a value that a user typed, in the column's own notation if that fits, or None."""
        if self.kind == TEXT:
            return natural_order(text_key(text))
        if self.kind == DATE and re.fullmatch(r"-?\d{1,4}", text):
            return (int(text),)
        readers = _number_readers() if self.kind == NUMBER else _date_readers(self.century)
        values = {name: read(normalised(text)) for name, read in readers.items()}
        own = [values[name] for name in self.notations if values[name] is not None]
        found = own or [value for value in values.values() if value is not None]
        if self.kind == NUMBER:
            return found[0][0] if found and found[0][1] in ("", self.unit) else None
        if len(set(found)) > 1:
            raise SpembedError(
                f"{shown(text)} could be day first or month first. Write it like 1850-03-15."
            )
        return found[0] if found else None


def _number_readers() -> dict[str, _Reader]:
    return {
        POINT: partial(read_number, decimal_mark="."),
        COMMA: partial(read_number, decimal_mark=","),
    }


def _date_readers(century: int | None) -> dict[str, _Reader]:
    return {
        name: partial(read_date, day_first=name == DAY_FIRST, century=century)
        for name in (DAY_FIRST, MONTH_FIRST)
    }


def _readings(
    cells: Sequence[str], readers: Mapping[str, _Reader], hints: Sequence[str]
) -> dict[str, list[Any]]:
    names = [name for name in readers if name in hints] or readers
    return {name: list(map(readers[name], cells)) for name in names}


def _count(readings: Mapping[str, list[Any]]) -> int:
    """Return how many cells at least one notation can read."""
    return sum(
        any(v is not None for v in values) for values in zip(*readings.values(), strict=True)
    )


def _two(cells: Sequence[str], doubtful: Sequence[int]) -> str:
    chosen = list(dict.fromkeys([*doubtful[:2], *range(min(2, len(cells)))]))[:2]
    return " and ".join(shown(cells[at], 40) for at in chosen)


def _settled(name: str, cells: Sequence[str], kind: str, readings: dict[str, list[Any]]) -> Column:
    """Return the column in the one notation that fits all its values."""
    readable, names = _count(readings), list(readings)
    fitting = [n for n, values in readings.items() if len(values) - values.count(None) == readable]
    ways = f"Say how to read them: write {name}:{names[0]} or {name}:{names[-1]} for {name}."
    pairs = list(zip(readings[names[0]], readings[names[-1]], strict=True))
    if not fitting:
        only = [
            next(at for at, p in enumerate(pairs) if p[side] and not p[1 - side]) for side in (0, 1)
        ]
        raise UnsettledError(
            f"{name} has {kind} in two notations, such as {_two(cells, only)}. {ways}"
        )
    differing = [at for at, pair in enumerate(pairs) if pair[0] != pair[1]] * (len(fitting) - 1)
    cause = "day first or month first" if kind == DATE else "thousands or decimals"
    doubt = f"{name} has {kind} such as {_two(cells, differing)}, which could be {cause}."
    # Few write three decimals after a comma, and many write thousands so.
    if differing and (kind == DATE or any("." in cells[at] for at in differing)):
        raise UnsettledError(f"{doubt} {ways}")
    note = f"{doubt} They were read as thousands; {name}:{COMMA} reads decimals." * bool(differing)
    typed = readings[fitting[0]]
    typed = [value and value[0] for value in typed] if kind == NUMBER else typed
    return Column(name, cells, kind, typed, fitting, note=note)


def typed_column(name: str, cells: Sequence[str], hints: Sequence[str] = ()) -> Column:
    """Return a field's distinct values, with their type.

    It is number or date if half of the values that say anything can be read so, and else text.
    """
    plain = list(map(normalised, cells))
    enough = max(1, sum(not _NO_VALUE.fullmatch(text_key(cell)) for cell in cells) / 2)
    century = next((int(hint[:2]) * 100 for hint in hints if hint.endswith("xx")), None)
    is_text = TEXT in hints or any(map(_LONG_ID.fullmatch, plain))
    if not is_text and sum(any(map(str.isdigit, cell)) for cell in plain) >= enough:
        numbers = _readings(plain, _number_readers(), hints)
        units = {value[1] for values in numbers.values() for value in values if value} - {""}
        as_numbers = _count(numbers) * (len(units) < 2)
        is_named = bool(_DATE_NAME.search(name) or {DAY_FIRST, MONTH_FIRST} & {*hints})
        is_compact = all(len(cell) == 8 and read_date(cell, True) for cell in plain)
        if as_numbers < len(cells) or is_named or is_compact:
            dates = _readings(plain, _date_readers(century or 2000), hints)
            if _count(dates) >= max(enough, as_numbers + (not (is_named or is_compact))):
                return _dated(name, cells, dates, century)
        if as_numbers >= enough:
            return replace(_settled(name, cells, NUMBER, numbers), unit="".join(units))
    return Column(name, cells, TEXT, [natural_order(text_key(cell)) for cell in cells])


def _dated(
    name: str, cells: Sequence[str], readings: dict[str, list[Any]], century: int | None
) -> Column:
    column = _settled(name, cells, DATE, readings)
    read = _date_readers(century)[column.notations[0]]
    short = [at for at, cell in enumerate(cells) if column.typed[at] and not read(normalised(cell))]
    if short:
        raise UnsettledError(
            f"{name} has dates such as {_two(cells, short)}, whose century is not written. Say "
            f"which it is: put :19xx or :20xx after {name}."
        )
    return replace(column, century=century)
