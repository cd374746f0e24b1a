"""Numbers and dates as people write them. Each function reads one cell in one notation."""

import calendar
import re
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache, lru_cache
from typing import TypeAlias

# The year, month, day, hour, minute and second, as far as they were written.
Date: TypeAlias = tuple[int, ...]

_CURRENCY = r"[A-Z]{0,2}[$¢£¥₠-₿]|USD|EUR|GBP|CHF|JPY|CNY|RUB"
_AMOUNT = re.compile(
    rf"([+\-−]?) ?({_CURRENCY})? ?([+\-−]?)([\d.,][\d.,'’ ]*?)((?:e[+-]?\d{{1,3}})?)"
    r" ?([^\d\s.,:/-][^\d]{0,11})?",
    re.IGNORECASE | re.ASCII,
)
# By the decimal mark. India groups all but the last three digits in twos.
_DIGITS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:([{other}'’ ])(?:\d{{2,3}}\2)*\d{{3}}))(?:[{mark}](\d*))?"
    )
    for mark, other in (".,", ",.")
}
_TIME = re.compile(
    r"(?:T|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]\.?m\b\.?)? ?"
    r"(?:[A-Z]{1,4})? ?(?:[+-]\d\d?:?(?:\d\d)?)?(?: \(.*\))?",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(
    r"(-?\d{3,4})(?:[-/.年년] ?(?:(\d\d?)(?:[-/.月월] ?(?:(\d\d?)[日일.]?)?)?)?)?"
)
_COMPACT = re.compile(r"(1\d{3}|2[01]\d\d)(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(?:(\d\d?)[-/.] ?)?(\d\d?)[-/.] ?(\d{4}|\d\d)\.?")
_WORD = re.compile(r"[^\W\d_]+\.?")
# What may stand in a date beside its month: ordinal endings, "of", and words for the year.
_FILLERS = frozenset("st nd rd th er o of the de del den г года р r".split())  # noqa: SIM905
_LANGUAGES = "de fr it es pt nl ru uk pl cs sv da nb fi hu ro el tr ca"
_SPREADSHEET_ZERO, _UNIX_ZERO = datetime(1899, 12, 30), datetime(1970, 1, 1)


def read_number(cell: str, decimal_mark: str) -> tuple[Decimal, str] | None:
    """Return a cell's number and its unit or currency, or None if it is no number."""
    amount = _AMOUNT.fullmatch(cell)
    digits = amount and _DIGITS[decimal_mark].fullmatch(amount[4])
    if not (amount and digits and (digits[1] or digits[3])):
        return None
    sign = "-" * ((amount[1] or amount[3]) in ("-", "−"))
    number = f"{sign}{re.sub(r'[^0-9]', '', digits[1])}.{digits[3] or 0}{amount[5]}"
    return Decimal(number), (amount[2] or amount[6] or "").strip().casefold()


@cache
def _month_numbers(languages: str) -> dict[str, int]:
    """Return each name's month, and 0 for a day of the week. Names in doubt are left out."""
    from babel.dates import get_day_names, get_month_names

    months: dict[str, set[int]] = {"sept": {9}}
    days = dict.fromkeys(_FILLERS, 0)
    for language in languages.split():
        for width in ("wide", "abbreviated"):
            days |= {
                n.casefold().rstrip("."): 0 for n in get_day_names(width, locale=language).values()
            }
            for context in ("format", "stand-alone"):
                for number, name in get_month_names(width, context, language).items():
                    months.setdefault(name.casefold().split()[-1].rstrip("."), set()).add(number)
    return days | {name: min(numbers) for name, numbers in months.items() if len(numbers) == 1}


def month_named(word: str) -> int | None:
    """Return the number of a month in a European language, or 0 for another word of dates."""
    name = word.casefold().rstrip(".")
    english = _month_numbers("en")
    return english[name] if name in english else _month_numbers(_LANGUAGES).get(name)


def _with_month_name(text: str, century: int | None) -> Date | None:
    from dateutil import parser

    numbers, words = re.findall(r"\d+", text), _WORD.findall(text)
    if not (0 < len(numbers) < 3 and 0 < len(words) < 6):
        return None
    months = list(map(month_named, words))
    if None in months or not any(months):
        return None
    if all(len(number) < 3 for number in numbers):
        if century is None or len(numbers) == 1:
            return None
        numbers[-1] = str(century + int(numbers[-1]))
    month = calendar.month_abbr[[number for number in months if number][-1]]
    with suppress(ValueError, OverflowError):
        found = parser.parse(" ".join([month, *numbers]), default=datetime(1, 1, 1))
        return (found.year, found.month, found.day)[: len(numbers) + 1]
    return None


@lru_cache(1 << 17)
def _read_day(text: str, day_first: bool, century: int | None) -> Date | None:
    if found := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        parts = [int(part) for part in found.groups() if part]
    elif found := _YEAR_LAST.fullmatch(text):
        if len(found[3]) == 2 and (century is None or not found[1]):
            return None
        year, rest = int(found[3]) + (century or 0) * (len(found[3]) == 2), found.groups()[:2]
        parts = [year, *(int(part) for part in rest[:: -1 if day_first else 1] if part)]
    else:
        return _with_month_name(text, century)
    year, month, day = [*parts, 1, 1][:3]
    is_real = 1 <= month <= 12 and 1 <= day <= calendar.monthrange(2000 + year % 4, month)[1]
    return tuple(parts) if is_real else None


def _read_counted(cell: str) -> Date | None:
    """Return the date that a number stands for.

    Five digits are a spreadsheet's days, and ten or thirteen are Unix time.
    """
    if re.fullmatch(r"\d{5}(\.\d+)?", cell):
        moment = _SPREADSHEET_ZERO + timedelta(float(cell))
        return moment.timetuple()[: 6 if "." in cell else 3]
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}", cell):
        seconds = float(cell) / (1000 if cell.isdigit() and len(cell) > 10 else 1)
        return (_UNIX_ZERO + timedelta(seconds=seconds)).timetuple()[:6]
    return None


def read_date(cell: str, day_first: bool, century: int | None = None) -> Date | None:
    """Return a cell's date, or None. A time stays in its own zone.

    A year of two digits is read only in a given `century`, such as 1900.
    """
    if not (time := _TIME.search(cell) if ":" in cell else None):
        return _read_counted(cell) or _read_day(cell, day_first, century)
    day = _read_day(f"{cell[: time.start()]} {cell[time.end() :]}".strip(" ,"), day_first, century)
    hour = int(time[1]) % 12 + 12 * (time[4][0] in "pP") if time[4] else int(time[1])
    if day is None or len(day) < 3 or hour > 24:
        return None
    return (*day, hour, int(time[2]), *([int(time[3])] if time[3] else []))
