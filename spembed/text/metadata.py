"""Fields from a table, joined to the documents by file name or record id."""

import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from unicodedata import normalize

import numpy as np

from spembed.errors import SpembedError, shown
from spembed.progress import log
from spembed.storage.decoding import read_lines
from spembed.storage.folders import Folder
from spembed.storage.tables import read_table
from spembed.text.documents import Documents, writing_documents
from spembed.text.formats.accounting import InputAccount
from spembed.text.formats.document import short_fields

_LEAST_MATCHED, _EXAMPLES = 0.5, 3


def _key(cell: str) -> str:
    return normalize("NFC", cell).replace("\\", "/").removeprefix("./").strip().casefold()


def _file_keys(name: str, *, stems: bool) -> list[str]:
    """The ways to name a file: each end of its path, and with `stems` those less any suffixes."""
    parts = PurePosixPath(_key(name)).parts
    ends = [PurePosixPath(*parts[start:]) for start in range(len(parts))]
    bare = [end.with_suffix("") for end in ends if end.suffix and stems]
    return list(map(str, [*ends, *bare, *(end.with_suffix("") for end in bare if end.suffix)]))


def _examples(names: list[str]) -> str:
    return ", ".join(shown(name, 60) for name in names[:_EXAMPLES])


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
        if len(rows) < 2 or len(rows[0][1]) < 2:
            raise SpembedError(
                f"{path} is no metadata table. Give a header, a column of file names or record "
                "ids, and a column for each field."
            )
        header = rows[0][1]
        for line, cells in rows:
            if len(cells) > len(header):
                raise SpembedError(
                    f"{path}, line {line}, has {len(cells)} columns, but the header has "
                    f"{len(header)}. Put quotes around text that holds the separator."
                )
        return cls(path, header, [(n, c + [""] * (len(header) - len(c))) for n, c in rows[1:]])

    def _keys(self, corpus: Folder) -> Iterator[tuple[dict[str, str], list[str]]]:
        """Each document's fields, and the names that it goes by."""
        documents, sources = Documents(corpus), corpus.load_record("corpus")["sources"]
        firsts = np.searchsorted(documents.starts, [source["offset"] for source in sources])
        for source, first, end in zip(sources, firsts, [*firsts[1:], len(documents)], strict=False):
            # The stem of a file of records could be taken for a record's id.
            spellings = source["name"], source["path"] or ""
            names = [key for name in spellings for key in _file_keys(name, stems=end == first + 1)]
            for number in range(first, end):
                fields = documents.fields(number)
                ids = [_key(value) for name, value in fields.items() if _is_id(name, self.header)]
                yield fields, ids + names

    def _key_column(self, corpus: Folder) -> int:
        """The column with the most distinct values that name a document."""
        columns = [{_key(cells[at]) for _, cells in self.rows} for at in range(len(self.header))]
        listed = set().union(*columns) - {""}
        used = {key for _, keys in self._keys(corpus) for key in keys if key in listed}
        return max(range(len(columns)), key=lambda at: len(columns[at] & used))

    def join(self, corpus: Folder, first_new: int, account: InputAccount, *, insist: bool) -> None:
        """Add the table's fields to a corpus's documents, over any of the same name.

        With `insist`, it must match half of the documents from number `first_new` on.
        """
        column, documents = self._key_column(corpus), Documents(corpus)
        rows_of: dict[str, list[int]] = {}
        for at, (_, cells) in enumerate(self.rows):
            rows_of.setdefault(_key(cells[column]), []).append(at)
        rows_of.pop("", None)
        outcomes: Counter[bool] = Counter()
        unmatched: list[str] = []
        with writing_documents(corpus) as writer:
            for number, (fields, keys) in enumerate(self._keys(corpus)):
                rows = sorted({row for key in keys for row in rows_of.get(key, ())})
                self._refuse_twice(rows, column)
                for row in rows:
                    named = enumerate(zip(self.header, self.rows[row][1], strict=True))
                    fields |= short_fields((pair for at, pair in named if at != column), account)
                if number >= first_new:
                    outcomes[bool(rows)] += 1
                    unmatched += keys[:1] * (not rows and len(unmatched) < _EXAMPLES)
                writer.add(int(documents.starts[number]), fields)
            self._report(outcomes, unmatched, column, insist=insist)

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


def _is_id(name: str, header: list[str]) -> bool:
    """Whether a record's field may identify it: it is called so, or the table starts with it."""
    return name.casefold().endswith("id") or name == header[0]
