"""Small tables as spreadsheets and people save them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import dropwhile
from pathlib import Path

from spembed.errors import SpembedError, shown
from spembed.storage.decoding import read_lines

SEPARATORS = "\t;,|"
MAX_LINE_CHARACTERS, MAX_ENTRIES = 100_000, 1_000_000
CONTROL = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")
_HASHTAG_PAIR = re.compile(r'#\w+"?[\t;,| ]+"?#\w')
_HASHTAG = re.compile(r'#\w\S*$|#\w+"?[\t;,|]')
# The commas of 2,4-dinitrophenol and N,N-dimethylglycine.
_LOCANTS = re.compile(r"\b(\w{1,2}['′]?,)+\w{1,2}['′]?-")
_WORD_HEADERS = {"word", "words", "term", "terms", "phrase", "phrases", "lemma", "lemmas", "query"}


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_separator(
    lines: Sequence[str], fits: Callable[[list[str]], object], separators: str = SEPARATORS
) -> tuple[str, list[list[str]]]:
    """Return the first separator under which most lines fit a test, and the lines' cells.

    If there is none, it is the one under which the most do.
    """
    lines = [line[:MAX_LINE_CHARACTERS].replace("\0", " ") for line in lines]
    ways = {mark: [_cells(line, mark) for line in lines] for mark in separators}
    fitting = {mark: sum(bool(fits(cells)) for cells in rows) for mark, rows in ways.items()}
    separator = max(ways, key=lambda mark: min(fitting[mark], len(lines) // 2 + 1))
    return separator, ways[separator]


def content_lines(
    lines: Sequence[str], name: str, data: re.Pattern[str] = _HASHTAG_PAIR
) -> list[tuple[int, str]]:
    """Number the lines, leaving out comments, empty rows and Excel's `sep=` line.

    A line that starts with # is no comment if it looks like `data`.
    """
    kept = []
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise SpembedError(
                f"{name}, line {number}, is longer than {MAX_LINE_CHARACTERS:,} characters. "
                "Put one entry on each line."
            )
        bare = line.strip().strip(SEPARATORS + ' "\x1a\ufeff')
        if bare and (bare[0] != "#" or data.match(bare)) and not re.fullmatch("sep=.?", bare):
            kept.append((number, line.replace("\0", " ")))
    return kept


def split_rows(lines: Sequence[tuple[int, str]], columns: int) -> list[tuple[int, list[str]]]:
    """Split numbered lines into cells, expecting at least `columns` of them."""
    sample, marks = [line for _, line in lines[:200]], SEPARATORS + " "
    separator = find_separator(sample, lambda cells: _trimmed(cells)[columns - 1 :], marks)[0]
    rows = [(number, _trimmed(_cells(line, separator))) for number, line in lines]
    margins = Counter(next((i for i, c in enumerate(cells) if c), 0) for _, cells in rows)
    margin = margins.most_common(1)[0][0] if rows else 0  # A table need not start in column A.
    return [(n, cells if any(cells[:margin]) else cells[margin:]) for n, cells in rows]


def read_table(lines: Sequence[str]) -> list[tuple[int, list[str]]]:
    """Return the rows from the header on, with their line numbers. A cell may hold line breaks.

    A title above the header and empty columns to the left are left out.
    """
    numbered = content_lines(lines, "The table", _HASHTAG)
    sample = [line for _, line in numbered[:200]]
    separator = find_separator(sample, lambda cells: _trimmed(cells)[1:])[0]
    fed = (f"{line}\n" for _, line in numbered)
    reader = csv.reader(fed, delimiter=separator, skipinitialspace=True)
    rows = [(numbered[reader.line_num - 1][0], _trimmed(cells)) for cells in reader]
    rows = list(dropwhile(lambda row: sum(map(bool, row[1])) < 2, rows))
    margin = min((next((i for i, c in enumerate(cells) if c), 0) for _, cells in rows), default=0)
    return [(number, cells[margin:]) for number, cells in rows]


def _list_separator(lines: Sequence[str]) -> str | None:
    """Return the separator of a word list that is a table. That of `Athens, Georgia` is none."""
    separator, rows = find_separator(lines, lambda cells: cells[1:])
    if sum(len(cells) > 1 for cells in rows) <= 0.8 * len(lines):
        return None
    rows = list(map(_trimmed, rows))
    is_punctuation = all(f"{separator} " in line for line in lines if separator in line)
    has_header = any(row[1:] and row[0].lower() in _WORD_HEADERS for row in rows[:2])
    has_numbers = all(row[-1].replace(".", "").isdigit() for row in rows if row[1:])
    is_table = separator in "\t|" or not is_punctuation or has_header or has_numbers
    return separator if is_table else None


def list_rows(every: Sequence[str], path: Path) -> tuple[str | None, list[tuple[int, list[str]]]]:
    """Return a list's separator if it is a table, and each line's number and cells."""
    lines = content_lines(every, str(path), _HASHTAG)
    separator = _list_separator([_LOCANTS.sub("", line) for _, line in lines[:200]])
    return separator, [(n, _trimmed(_cells(line, separator or "\t"))) for n, line in lines]


def read_word_list(path: Path, kind: str, encoding: str | None = None) -> list[str]:
    """Return the entries of a one-per-line list, or the first column of a table."""
    every = read_lines(path, kind, encoding)
    if (count := len(every) - every.count("")) > 1.1 * MAX_ENTRIES:  # A few may be comments.
        raise SpembedError(f"The {kind} {path} has {count:,} lines. Give at most {MAX_ENTRIES:,}.")
    separator, lines = list_rows(every, path)
    entries = [next(filter(None, cells), "") for _, cells in lines]
    headers = [i for i, entry in enumerate(entries[:2]) if entry.lower() in _WORD_HEADERS]
    if headers and len(entries) > headers[0] + 1:
        # In a plain list `word` is an entry, unless a title and an empty line stand above it.
        is_table = separator or path.suffix.lower() in (".csv", ".tsv")
        if is_table if headers[0] == 0 else lines[1][0] > lines[0][0] + 1:
            entries = entries[headers[0] + 1 :]
    if not entries:
        raise SpembedError(f"The {kind} {path} is empty. Put one entry on each line.")
    return list(filter(None, entries))


def read_pairs(path: Path, kind: str, encoding: str | None = None) -> dict[str, str]:
    """Return a table of two columns, with or without a header."""
    lines = content_lines(read_lines(path, kind, encoding), str(path), _HASHTAG)
    rows = split_rows(lines, 2) if lines else []
    headers = [i for i, (_, c) in enumerate(rows[:3]) if _is_header(c) or _is_header(c[::-1])]
    order = -1 if headers and not _is_header(rows[headers[0]][1]) else 1
    pairs: dict[str, str] = {}
    for number, cells in ((n, c[::order]) for n, c in rows[headers[0] + 1 if headers else 0 :]):
        if len(cells) != 2 or not all(cells) or pairs.setdefault(*cells) != cells[1]:
            raise SpembedError(
                f"{path}, line {number}: {shown(' '.join(cells))} is not a new form with its "
                "headword. Write each form once, like `left,leave`."
            )
    return pairs


def _is_header(cells: list[str]) -> bool:
    names = [cell.lower().removesuffix("s") for cell in cells]
    return len(names) == 2 and names[0] in ("form", "word") and names[1] in ("lemma", "headword")


def as_text_cell(text: str) -> str:
    """Keep a spreadsheet from reading a TSV cell as a formula or a quoted field."""
    flat = " ".join(CONTROL.sub(" ", text).split())
    return f"'{flat}" if flat.startswith(("=", "+", "-", "@", '"')) else flat
