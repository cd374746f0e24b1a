"""A table in which a person accepts, rejects and adds entries."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from spembed.errors import SpembedError, shown
from spembed.storage.decoding import read_lines
from spembed.storage.tables import as_text_cell, find_review_header

ACCEPT, REJECT = "accept", "reject"
COLUMNS = (
    "decision",
    "word",
    "entry",
    "kind",
    "if_undecided",
    "judge",
    "confidence",
    "word_count",
    "entry_count",
    "word_sentence",
    "evidence",
    "new",
    "key",
)
_DECISIONS = {
    **dict.fromkeys(
        ["accept", "accepted", "a", "yes", "y", "ok", "keep", "add", "added", "true", "1"], ACCEPT
    ),
    **dict.fromkeys(["reject", "rejected", "r", "no", "n", "drop", "false", "0"], REJECT),
    "": "",
}
# The number is the revision of the file that the row was written in.
_KEY = re.compile(r"key(\d{0,12}) (.+) >> (.+)")
# What a spreadsheet makes of words like sept1, 2e5 and true.
_MANGLED = re.compile(
    r"[\d\s/.,:+e%-]+|\d{1,4}[ ./-]+[^\W\d]{3,9}\.?([ ./-]+\d{2,4})?|[^\W\d]{3,9}\.?[ ./-]+\d{1,4}"
    r"|#.+[?!]|.*[?\ufffd].*|true|false",
    re.IGNORECASE,
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)"
_DATE = re.compile(
    rf"\d+([/.-])\d\d?\1\d+( [\d:]+)?|\d\d?[ .-]+{_MONTH}\.?([ -]\d+)?|{_MONTH}-\d\d", re.IGNORECASE
)
# It holds the place of the revision in a line. Unicode keeps it for such uses.
_REVISION = "\uffff"

Pair = tuple[str, str]


def _plain(cell: str) -> str:
    return re.sub(r"^'(?=[=+@\"-])", "", " ".join(cell.split()))


@dataclass
class Review:
    """A review file's table. `rows` has the cells by column, the person's own included."""

    path: Path
    separator: str
    columns: list[str] = field(default_factory=lambda: list(COLUMNS))
    rows: dict[Pair, dict[str, str]] = field(default_factory=dict)
    revision: int = 0
    has_keys: bool = True
    # Each row as it was last written, and its line, so that a decision writes only one anew.
    _lines: dict[Pair, tuple[dict[str, str], str]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, fold: Callable[[str], str], encoding: str | None = None) -> "Review":
        review = cls(path, "," if path.suffix.lower() == ".csv" else "\t")
        if path.exists() and path.stat().st_size:
            review._parse(read_lines(path, "review file", encoding), fold)
        return review

    def _find_header(self, lines: list[str]) -> int:
        if (found := find_review_header(lines)) is None:
            raise SpembedError(
                f"{self.path} is no review file: it has no header with decision, word and entry. "
                "Restore its first row, or give --review the name of a new file."
            )
        at, self.separator, cells = found
        named = (cell.lower() if cell.lower() in COLUMNS else cell for cell in cells)
        self.columns = [
            name if name and cells.index(cells[n]) == n else f"column {n + 1}"
            for n, name in enumerate(named)
        ]
        return at

    def _parse(self, lines: list[str], fold: Callable[[str], str]) -> None:
        header = self._find_header(lines)
        self.has_keys = "key" in self.columns
        reader = csv.reader(
            (f"{line}\n" for line in lines[header + 1 :]), delimiter=self.separator, strict=True
        )
        try:
            for cells in reader:
                if any(cell.strip(" \x1a") for cell in cells):
                    self.columns += [
                        f"column {n + 1}" for n in range(len(self.columns), len(cells))
                    ]
                    self._take(dict(zip(self.columns, cells, strict=False)), fold)
        except (ValueError, csv.Error) as error:
            raise SpembedError(
                f"{self.path}, line {header + 1 + reader.line_num}: {error}. Mend that row. "
                "The file is unchanged."
            ) from error
        self.columns += [name for name in COLUMNS if name not in self.columns]

    def _take(self, row: dict[str, str], fold: Callable[[str], str]) -> None:
        typed = row.get("decision", "").strip()
        if (decision := _DECISIONS.get(typed.lower())) is None:
            raise ValueError(f"the decision {shown(typed)} is not accept, reject or empty")
        cells, key = (
            [_plain(row.get(name, "")) for name in ("word", "entry")],
            _KEY.fullmatch(row.get("key", "").strip()),
        )
        originals = key.groups()[1:] if key else ("", "")
        self.revision = max(self.revision, int(key[1] or 0) if key else 0)
        word, entry = (
            original if original and _MANGLED.fullmatch(cell) else fold(cell)
            for cell, original in zip(cells, originals, strict=True)
        )
        for cell, original in zip((word, entry), originals, strict=True):
            if not cell or (cell != original and _DATE.fullmatch(cell)):
                cause = (
                    "looks like a word that a spreadsheet turned into a date"
                    if cell
                    else "is empty"
                )
                raise ValueError(f"the word or entry {shown(cell)} {cause}")
        # A row that spembed did not write, or whose words were changed, is the person's own.
        # Without keys, that cannot be told.
        is_own = self.has_keys and (word, entry) != originals
        row["decision"] = decision or (ACCEPT if is_own else "")
        before = self.rows.setdefault((word, entry), row)
        if len({before["decision"], row["decision"]} - {""}) > 1:
            raise ValueError(f"{shown(word)} and {shown(entry)} are both accepted and rejected")
        before.update({name: cell for name, cell in row.items() if cell})

    def decisions(self) -> dict[Pair, str]:
        return {pair: row["decision"] for pair, row in self.rows.items() if row["decision"]}

    def propose(self, proposed: dict[Pair, dict[str, str]], key: Callable[[Pair], object]) -> None:
        """Rows with no decision and no note give way to these. Pairs of one `key` share a row."""
        own = [name for name in self.columns if name not in COLUMNS]
        seen, self.rows = self.rows, {}
        kept = {p: row for p, row in seen.items() if row["decision"] or any(map(row.get, own))}
        known, taken = set(map(key, seen)), set(map(key, kept))
        for pair, cells in proposed.items():
            if pair in kept or key(pair) not in taken:
                new = {"new": "" if key(pair) in known else "new"}
                self.rows[pair] = {"decision": ""} | seen.get(pair, {}) | cells | new
                taken.add(key(pair))
        self.rows |= {
            pair: row | {"new": ""} for pair, row in kept.items() if pair not in self.rows
        }

    def _line(self, cells: Iterable[str]) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator, lineterminator="\n").writerow(cells)
        return text.getvalue()

    def _row_line(self, pair: Pair, row: dict[str, str]) -> str:
        written = self._lines.get(pair)
        if written is None or written[0] != row:
            key = f"key{_REVISION} {pair[0]} >> {pair[1]}"
            cells = row | {"word": pair[0], "entry": pair[1], "key": key}
            named = ((name, cells.get(name, "")) for name in self.columns)
            line = self._line(
                as_text_cell(cell) if name in COLUMNS else cell for name, cell in named
            )
            written = self._lines[pair] = dict(row), line
        return written[1]

    def as_bytes(self) -> bytes:
        """New rows come first, and decided ones last."""
        groups: list[list[str]] = [[], [], []]
        for pair, row in self.rows.items():
            groups[2 if row["decision"] else not row.get("new")].append(self._row_line(pair, row))
        text = "".join(
            ["\ufeff", self._line(self.columns), *chain(*groups)]
        )  # Excel needs the mark.
        return text.replace(_REVISION, str(self.revision or "")).encode("utf-8", "replace")
