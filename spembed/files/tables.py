"""Small tables as spreadsheets and people save them."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from spembed.errors import SpembedError
from spembed.files.decoding import read_lines

SEPARATORS = "\t;,|"
MAX_LINE_CHARACTERS = 100_000
_WORD_HEADERS = {"word", "words", "term", "terms", "phrase", "phrases", "lemma", "lemmas"}


def _cells(line: str, separator: str) -> list[str]:
    cells = line.split()
    if separator != " ":
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _choose_separator(lines: Sequence[str], separators: str, columns: int) -> str:
    """The first separator that gives most lines enough columns, or else the nearest to that."""
    wide = [sum(len(_cells(line, mark)) >= columns for line in lines) for mark in separators]
    enough = min(max(wide), len(lines) // 2 + 1)
    return next(mark for mark, count in zip(separators, wide, strict=True) if count >= enough)


def content_lines(lines: Sequence[str], name: str) -> list[tuple[int, str]]:
    """Number the lines, leaving out comments, empty rows and Excel's `sep=` line."""
    kept = []
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise SpembedError(
                f"{name}, line {number}, is longer than {MAX_LINE_CHARACTERS:,} characters. "
                "Put one entry on each line."
            )
        bare = line.strip().strip(SEPARATORS + ' "\x1a\ufeff')
        if bare and not bare.startswith("#") and not re.fullmatch("sep=.?", bare):
            kept.append((number, line.replace("\0", " ")))
    return kept


def split_rows(lines: Sequence[tuple[int, str]], columns: int) -> list[tuple[int, list[str]]]:
    """Split numbered lines into cells, expecting at least `columns` of them."""
    separator = _choose_separator([line for _, line in lines[:200]], SEPARATORS + " ", columns)
    rows = [(number, _cells(line, separator)) for number, line in lines]
    margins = Counter(next((i for i, c in enumerate(cells) if c), 0) for _, cells in rows)
    margin = margins.most_common(1)[0][0] if rows else 0  # A table need not start in column A.
    return [(n, cells if any(cells[:margin]) else cells[margin:]) for n, cells in rows]


def read_word_list(path: Path, kind: str) -> list[str]:
    """The entries of a one-per-line list, or the first column of a table."""
    lines = content_lines(read_lines(path, kind), str(path))
    sample = [line for _, line in lines[:200]]
    common = (s for s in SEPARATORS if sum(s in line for line in sample) > 0.8 * len(sample))
    separator = next(common, "\t")
    entries = [next(filter(None, _cells(line, separator)), "") for _, line in lines]
    # A header is followed by data and has at most a title above it.
    headers = [i for i, entry in enumerate(entries[:2]) if entry.lower() in _WORD_HEADERS]
    if headers and len(entries) > headers[0] + 1 and (headers[0] == 0 or lines[1][0] > 2):
        entries = entries[headers[0] + 1 :]
    if not entries:
        raise SpembedError(f"The {kind} {path} is empty. Put one entry on each line.")
    return [re.sub(r"(?<=\w)-[nvjar]$", "", entry) for entry in entries if entry]


def as_text_cell(text: str) -> str:
    """Keep a spreadsheet from reading a TSV cell as a formula or a quoted field."""
    flat = " ".join(text.split())
    return f"'{flat}" if flat.startswith(("=", "+", "-", "@", '"')) else flat
