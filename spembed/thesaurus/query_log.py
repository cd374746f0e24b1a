"""What people search for: a query log or a catalogue, and the words and phrases in it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from spembed.errors import SpembedError
from spembed.model.model import Model
from spembed.storage.decoding import read_lines
from spembed.storage.tables import list_rows

MAX_QUERY_CHARACTERS, LONGEST_TERM = 300, 5
# A query of up to so many words is a phrase of its own, if the text uses it so often.
LONGEST_PHRASE, LEAST_USES = 3, 3
# A query's words matter so much less than the query.
PART_SHARE = 0.25
# The names of the columns, best first.
_TEXTS = (
    r"(search )?(quer(y|ie)|term|keyword|phrase)s?",
    "(word|lemma)s?",
    "search",
    "title",
    "name",
)
_COUNTS = r".*\b(counts?|searches|freq(uency)?|volume|hits|total|impressions)", "n"
_LONGEST_LINE = 50_000
_NUMBER = re.compile(r"\d{1,12}|\d{1,3}([,. ]\d{3}){1,3}")
_COUNTED_LINE = re.compile(r"\s+(\d{1,12}) (.*)")


def _column(header: list[str], names: tuple[str, ...]) -> int | None:
    plain = [re.sub(r"[\W_]+", " ", cell.lower()).strip() for cell in header]
    fitting = (
        at for n in names for at, cell in enumerate(plain) if re.fullmatch(f"(.* )?{n}", cell)
    )
    return next(fitting, None)


def _layout(rows: list[list[str]]) -> tuple[int, int, int | None]:
    """Return a table's first row of data, its column of text and its column of counts."""
    for at, header in enumerate(rows[:3]):
        if (text := _column(header, _TEXTS)) is not None and not any(map(str.isdigit, header)):
            return at + 1, text, _column(header, _COUNTS)
    columns = [[row[at] for row in rows[:200] if row[at:]] for at in range(len(rows[0]))]
    wordy = [sum(cell[:1].isalpha() for cell in column) > len(column) / 2 for column in columns]
    text = wordy.index(True) if any(wordy) else 0
    if len(columns) != 2 or not all(map(_NUMBER.fullmatch, numbers := columns[1 - text][1:])):
        return 0, text, None
    are_row_numbers = numbers[1:] and numbers == list(map(str, range(2, len(numbers) + 2)))
    return 0, text, None if are_row_numbers else 1 - text


def read_query_log(path: Path, encoding: str | None = None) -> Counter[str]:
    """Return how often a list or a table has each query. Any counts of its own are added up."""
    lines = read_lines(path, "query log", encoding)
    counted = [_COUNTED_LINE.fullmatch(line) for line in lines if line.strip()]
    rows = [[found[2], found[1]] for found in counted if found]  # As `uniq -c` writes them.
    if not all(counted):
        rows = [cells for _, cells in list_rows([line[:_LONGEST_LINE] for line in lines], path)[1]]
    if not rows:
        raise SpembedError(f"The query log {path} is empty. Put one entry on each line.")
    is_table = max(map(len, rows[:3])) > 1 or path.suffix.lower() in (".csv", ".tsv")
    first, text, count = _layout(rows) if is_table and rows[1:] else (0, 0, None)
    queries: Counter[str] = Counter()
    for row in (row for row in rows[first:] if row[text:] and row[text]):
        number = row[count] if count is not None and row[count:] else ""
        queries[row[text]] += int(re.sub(r"\D", "", number)) if _NUMBER.fullmatch(number) else 1
    return queries


def _parts(model: Model, query: str) -> Iterator[str]:
    """Yield a query's longest terms that have a vector, and its other words that have one."""
    words = [token for chunk in query.split() for token in model.lookup.tokens(chunk)]
    while words:
        spans = (words[:size] for size in range(min(len(words), LONGEST_TERM), 0, -1))
        known = next((span for span in spans if model.has(" ".join(span))), None)
        yield from [" ".join(known)] if known else ()
        del words[: len(known or " ")]


def demand(model: Model, queries: Mapping[str, int]) -> dict[str, float]:
    """Return the queries and their words and terms, folded, by how much they are asked for."""
    wanted: Counter[str] = Counter()
    for typed, count in queries.items():
        # Lists that come from ratings mark the part of speech, as in sun-n.
        query = typed if model.has(typed) else re.sub(r"(?<=\w)-[nvjar]$", "", typed)
        if len(query := model.fold_entry(query)) <= MAX_QUERY_CHARACTERS:
            wanted[query] += count
    shares: dict[str, float] = dict(wanted)
    for query, count in wanted.items():
        for part in () if model.has(query) else set(_parts(model, query)):
            shares[part] = shares.get(part, 0) + PART_SHARE * count
    return dict(sorted(shares.items(), key=lambda item: -item[1]))
