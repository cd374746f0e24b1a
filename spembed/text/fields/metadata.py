"""Fields from a table, joined to the documents by file name or record id."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from unicodedata import normalize

import numpy as np

from spembed.errors import SpembedError, shown
from spembed.progress import log
from spembed.storage.decoding import read_lines
from spembed.storage.folders import Folder, digest
from spembed.storage.tables import read_table
from spembed.text.documents import Documents, writing_documents
from spembed.text.formats.accounting import InputAccount
from spembed.text.formats.document import short_fields

FILE = "file"
_LEAST_MATCHED, _EXAMPLES, _TITLE_ROWS = 0.5, 3, 4
_FILE_COLUMN = re.compile(r"file[ _.-]?(name|path|id)?|path")
# A document's names, under `FILE` or under the name of the field that holds one.
_Names = dict[str, list[str]]


def _key(cell: str) -> str:
    return normalize("NFC", cell).replace("\\", "/").removeprefix("./").strip().casefold()


def _file_keys(name: str, *, stems: bool) -> list[str]:
    """Return the ways to name a file: each end of its path, and with `stems` those less any
    suffixes.
    """
    parts = PurePosixPath(_key(name)).parts
    ends = [PurePosixPath(*parts[start:]) for start in range(len(parts))]
    bare = [end.with_suffix("") for end in ends if end.suffix and stems]
    return list(map(str, [*ends, *bare, *(end.with_suffix("") for end in bare if end.suffix)]))


def _examples(names: list[str]) -> str:
    return ", ".join(shown(name, 60) for name in names[:_EXAMPLES])


def _names_key(cells: list[str]) -> bool:
    return any(name == "id" or _FILE_COLUMN.fullmatch(name) for name in map(_key, cells))


def _standing(column: str, target: str, *, is_first: bool) -> int:
    """Return how plainly a column is named as the key to a file or a field, or 0 if it is none."""
    if target == FILE and _FILE_COLUMN.fullmatch(column):
        return 5
    if column == target and (is_first or column.endswith("id")):
        return 4 if column == "id" else 3
    if column and target in (FILE, "id"):
        return 1 if column.endswith("id") and column != "id" else 2
    return 0


@dataclass(frozen=True)
class Metadata:
    """A table with a header. `rows` have their line numbers."""

    path: Path
    header: list[str]
    rows: list[tuple[int, list[str]]]

    @classmethod
    def read(cls, path: Path, encoding: str | None) -> "Metadata":
        try:
            rows = read_table(read_lines(path, "metadata table", encoding))
        except csv.Error as error:
            raise SpembedError(f"{path} is no table ({error}). Save it as CSV or TSV.") from error
        # Rows of titles or of groups' names may stand above a header that names its key.
        keyed = (at for at, (_, cells) in enumerate(rows[:_TITLE_ROWS]) if _names_key(cells))
        rows = rows[next(keyed, 0) :]
        if len(rows) < 2 or len(rows[0][1]) < 2:
            raise SpembedError(
                f"{path} is no metadata table. Give a header, a column of file names or record "
                "ids, and a column for each field."
            )
        header, body = rows[0][1], rows[1:]
        widths = {len(cells) for _, cells in body}
        if (
            max(widths) == len(header) + 1
            and all(cells[0].isdigit() for _, cells in body)
            and (len(widths) == 1 or body[0][1][0] == "1")
        ):
            header = ["", *header]  # R's write.table gives the rows' numbers no heading.
        for line, cells in body:
            if len(cells) > len(header):
                raise SpembedError(
                    f"{path}, line {line}, has {len(cells)} columns, but the header has "
                    f"{len(header)}. Put quotes around text that holds the separator."
                )
        return cls(path, header, [(n, c + [""] * (len(header) - len(c))) for n, c in body])

    def _documents(self, corpus: Folder) -> Iterator[tuple[dict[str, Any], _Names]]:
        """Yield each document's fields as they were before this table, and its names."""
        documents, sources = Documents(corpus), corpus.load_record("corpus")["sources"]
        firsts = np.searchsorted(documents.starts, [source["offset"] for source in sources])
        table, wanted = self._digest, {"id", *map(_key, self.header)} - {"", FILE}
        for source, first, end in zip(sources, firsts, [*firsts[1:], len(documents)], strict=False):
            # The stem of a file of records could be taken for a record's id.
            spellings = source["name"], source["path"] or ""
            files = [key for name in spellings for key in _file_keys(name, stems=end == first + 1)]
            for number in range(first, end):
                fields = documents.stored(number)
                for name in [n for n, (by, _) in fields.get("", {}).items() if by == table]:
                    _restore(fields, name)
                own = {_key(name).lstrip("_"): value for name, value in fields.items() if name}
                names = {name: [_key(value)] for name, value in own.items() if name in wanted}
                yield fields, names | {FILE: files}

    @property
    def _digest(self) -> str:
        return digest(os.path.realpath(self.path))[:8]

    def _key_column(self, corpus: Folder) -> tuple[int, str]:
        """Return the key's column, and `FILE` or the field that it matches.

        Of the columns that match half of the documents, it is the one most plainly named so.
        """
        header = [_key(name).lstrip("_") for name in self.header]
        first = next(at for at, name in enumerate(header) if name)
        joins = {
            (at, target): standing
            for at, name in enumerate(header)
            for target in dict.fromkeys([FILE, "id", name])
            if (standing := _standing(name, target, is_first=at == first))
        }
        cells = [{_key(row[at]) for _, row in self.rows} - {""} for at in range(len(header))]
        matched, used = Counter[tuple[int, str]](), {join: set[str]() for join in joins}
        for _, names in self._documents(corpus):
            for at, target in joins:
                if found := cells[at].intersection(names.get(target, ())):
                    matched[at, target] += 1
                    used[at, target] |= found
        half = _LEAST_MATCHED * len(Documents(corpus))
        merit = {j: (min(matched[j], half), joins[j], len(used[j])) for j in joins}
        best, *others = sorted(joins, key=merit.__getitem__, reverse=True)
        for at, _ in (other for other in others if merit[other] == merit[best] and matched[best]):
            if any(_stem(row[at]) != _stem(row[best[0]]) for _, row in self.rows):
                raise SpembedError(
                    f"The columns {shown(self.header[best[0]])} and {shown(self.header[at])} of "
                    f"{self.path} both name the documents, and disagree. Call the right one `file` "
                    "or `id`."
                )
        return best

    def join(
        self,
        corpus: Folder,
        first_new: int,
        account: InputAccount,
        *,
        insist: bool,
        is_unmarked: bool,
    ) -> None:
        """Add the table's fields to a corpus's documents, in place of what it gave them before.

        With `insist`, it must match half of the documents from number `first_new` on. A corpus
        `is_unmarked` if it does not say which of its fields came from a table.
        """
        (column, target), documents = self._key_column(corpus), Documents(corpus)
        rows_of: dict[str, list[int]] = {}
        for at, (_, cells) in enumerate(self.rows):
            rows_of.setdefault(_key(cells[column]), []).append(at)
        rows_of.pop("", None)
        outcomes: Counter[bool] = Counter()
        unmatched: list[str] = []
        table = self._digest
        with writing_documents(corpus) as writer:
            for number, (fields, names) in enumerate(self._documents(corpus)):
                keys = names.get(target, [])
                rows = sorted({row for key in keys for row in rows_of.get(key, ())})
                self._refuse_twice(rows, column)
                for row in rows:
                    named = enumerate(zip(self.header, self.rows[row][1], strict=True))
                    cells_by_name = [pair for at, pair in named if at != column]
                    for name, _ in cells_by_name:
                        _restore(fields, name, is_unmarked=is_unmarked)
                    for name, value in short_fields(cells_by_name, account).items():
                        fields.setdefault("", {})[name] = table, fields.get(name)
                        fields[name] = value
                if number >= first_new:
                    outcomes[bool(rows)] += 1
                    unmatched += (keys or names[FILE])[:1] * (
                        not rows and len(unmatched) < _EXAMPLES
                    )
                writer.add(int(documents.starts[number]), fields)
            self._report(outcomes, unmatched, column, insist=insist)
        account.metadata_key = self.header[column]

    def _refuse_twice(self, rows: list[int], column: int) -> None:
        if len(rows) > 1:
            (first, cells), (second, others) = self.rows[rows[0]], self.rows[rows[1]]
            raise SpembedError(
                f"{self.path} matches one document twice: {shown(cells[column])} on line {first} "
                f"and {shown(others[column])} on line {second}. Keep one row for each document."
            )

    def _report(
        self, outcomes: Counter[bool], unmatched: list[str], column: int, *, insist: bool
    ) -> None:
        message = (
            f"{self.path} matches {outcomes[True]:,} of {outcomes.total():,} documents. Its column "
            f"{shown(self.header[column])} has {_examples([c[column] for _, c in self.rows])}, and "
            f"no row names {_examples(unmatched)}."
        )
        if insist and outcomes[True] < _LEAST_MATCHED * outcomes.total():
            raise SpembedError(
                f"{message} Give a row for each document, with its file name or record id."
            )
        if outcomes[False]:
            log.warning("%s", message)


def _stem(cell: str) -> str:
    return PurePosixPath(_key(cell)).name.partition(".")[0]


def _restore(fields: dict[str, Any], name: str, *, is_unmarked: bool = False) -> None:
    """Take a table's value off a document. Under "", each has its table and the earlier value."""
    if name and (name in fields.get("", {}) or is_unmarked):
        fields.pop(name, None)
        if earlier := fields.get("", {}).pop(name, [None, None])[1]:
            fields[name] = earlier
