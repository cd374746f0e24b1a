"""What a spreadsheet makes of words such as sept1, 2e5 and café when it saves them."""

import re

from spembed.text.fields.notations import month_named, read_number

_LOST_LETTER = re.compile("[?\ufffd]")
_PART = re.compile(r"[0-9]+|[^\W\d_]+")
_DATE = re.compile(
    r"\d+([/.-])\d\d?\1\d+( [\d:]+)?|\d\d?[ .-]+([^\W\d]{3,5})\.?([ -]\d+)?|([^\W\d]{3,4})-\d\d"
)


def _date_parts(text: str) -> set[int] | None:
    """Return the numbers of something like a date, a month's name among them, or else None."""
    parts = _PART.findall(text)
    if not 1 < len(parts) < 8 or not any(map(str.isdigit, parts)) or len(text) > 30:
        return None
    numbers = [
        int(part) if part.isascii() and part.isdigit() else month_named(part) for part in parts
    ]
    return (
        {number % 100 for number in numbers if number is not None} if None not in numbers else None
    )


def looks_rewritten(cell: str) -> bool:
    """Return whether a cell looks like a date that a spreadsheet wrote, or has lost letters."""
    if found := _DATE.fullmatch(cell):
        return not (name := found[3] or found[5]) or bool(month_named(name))
    return bool(_LOST_LETTER.search(cell))


def may_show(word: str, cell: str) -> bool:
    """Return whether a cell may be a word as a spreadsheet saved it."""
    if cell.casefold() == word.casefold():
        return True
    if _LOST_LETTER.search(cell):
        pairs = zip(word, cell, strict=False)
        is_kept = (a == b or (not a.isascii() and _LOST_LETTER.match(b)) for a, b in pairs)
        return len(word) == len(cell) and all(is_kept)
    if (number := read_number(word, ".")) and not number[1]:
        shown = (found[0] for mark in ".," if (found := read_number(cell, mark)) and not found[1])
        # In its short form, a spreadsheet shows three digits.
        slack = abs(number[0]) / 200 if "e" in cell.lower() else 0
        if any(abs(value - number[0]) <= slack for value in shown):
            return True
    parts = _date_parts(word) if looks_rewritten(cell) else None
    return bool(parts) and (parts or set()) <= (_date_parts(cell) or set())
