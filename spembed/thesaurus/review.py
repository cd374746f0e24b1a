"""A table in which a person accepts, rejects and adds entries.

A pair is accepted only where someone wrote `accept` beside it, and the pair is what the row's
cells show. A row's `key` only tells whether spembed may refresh or drop that row, and which words
a spreadsheet may have turned into dates.
"""

import csv
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from spembed.errors import SpembedError, shown
from spembed.storage.decoding import read_lines
from spembed.storage.tables import as_text_cell, find_separator
from spembed.thesaurus.spreadsheets import looks_rewritten, may_show

# A pair that is accepted one way leads from its word to its entry, and not back.
ACCEPT, REJECT, ONE_WAY = "accept", "reject", "one way"
KEPT, LEFT_OUT = "kept", "left out"
REVISION = "file_revision"
COLUMNS = (
    *("decision", "word", "entry", "kind", "if_undecided", "judge", "confidence"),
    *("word_count", "entry_count", "word_sentence", "evidence", "new", "key", REVISION),
)
# Whether a person changed one of these shows in the key's checksum. The others hold only marks.
_TEXT_COLUMNS = "kind", "judge", "word_sentence", "evidence"
_MARK_COLUMNS = "if_undecided", "confidence", "word_count", "entry_count", "new"
_MARK = re.compile(rf"[\d\s.,%e+-]*|new|{KEPT}|{LEFT_OUT}", re.IGNORECASE)
_DECISIONS = {
    **dict.fromkeys(
        ["accept", "accepted", "a", "yes", "y", "ok", "keep", "add", "added", "true", "1"], ACCEPT
    ),
    **dict.fromkeys(["reject", "rejected", "r", "no", "n", "drop", "false", "0"], REJECT),
    **dict.fromkeys([ONE_WAY, "one-way", "oneway", "one_way"], ONE_WAY),
    "": "",
}
# Earlier releases wrote the file's revision after `key`, and no checksum.
_KEY = re.compile(r"key(\d{0,12})(?:-(\w+))? (.+) >> (.+)", re.IGNORECASE)
_OWN_ROW, _HEADER_LINES = "own", 1000
# It holds the place of the revision in a line. Unicode keeps it for such uses.
_PLACEHOLDER = "\uffff"

Pair = tuple[str, str]
Cells = dict[str, str]


def _plain(cell: str) -> str:
    return re.sub(r"^'(?=[=+@\"\d-])", "", " ".join(cell.split()))


def _checksum(cells: Cells) -> str:
    """Return a checksum of a row's text, which ignores what a spreadsheet's encoding may lose."""
    text = "".join(cells.get(name, "") for name in _TEXT_COLUMNS)
    return f"{zlib.crc32(re.sub('[^0-9A-Za-z]', '', text).encode()):08x}"


@dataclass
class Row:
    """One row's cells by column. It `is_untouched` while its text is as spembed wrote it."""

    cells: Cells
    is_untouched: bool = False
    # The cells as they were last written, and their line, so that a decision writes one anew.
    written: tuple[Cells, str] | None = None

    @property
    def decision(self) -> str:
        return self.cells.get("decision", "")

    @property
    def has_note(self) -> bool:
        own = (cell for name, cell in self.cells.items() if name not in COLUMNS)
        return any(own) or not all(_MARK.fullmatch(self.cells.get(n, "")) for n in _MARK_COLUMNS)

    def refresh(self, proposed: Cells) -> None:
        """Take what spembed now has to say, except where a person wrote."""
        for name, cell in proposed.items():
            old = self.cells.get(name, "")
            if not old or (_MARK.fullmatch(old) if name in _MARK_COLUMNS else self.is_untouched):
                self.cells[name] = cell


class _Keys:
    """The pairs that spembed wrote. A sort may have parted the keys from their rows."""

    def __init__(self, rows: list[Cells]) -> None:
        found = [_KEY.fullmatch(row.get("key", "").strip()) for row in rows]
        self.revisions = [int(key[1] or 0) for key in found if key and not key[2]]
        self.checksums = {(key[3], key[4]): key[2] for key in found if key}
        self._are_in_place = all(
            _shown_pair(row) == (key[3], key[4]) or _shown_pair(row) not in self.checksums
            for row, key in zip(rows, found, strict=True)
            if key
        )

    def pair_of(self, row: Cells) -> Pair | None:
        """Return the one pair of the keys that a row shows, as a spreadsheet may have saved it."""
        if (cells := _shown_pair(row)) in self.checksums:
            return cells
        own = _KEY.fullmatch(row.get("key", "").strip())
        if own and self._are_in_place:
            pairs: Iterable[Pair] = [(own[3], own[4])]
        else:
            pairs = self.checksums if any(map(looks_rewritten, cells)) else ()
        fitting = [pair for pair in pairs if all(map(may_show, pair, cells))]
        return fitting[0] if len(fitting) == 1 else None


def _shown_pair(row: Cells) -> Pair:
    return _plain(row.get("word", "")), _plain(row.get("entry", ""))


@dataclass
class Review:
    """A review file's table, with the rows of each pair.

    `revision` counts the changes that spembed made. It is None if the file no longer shows it.
    """

    path: Path
    separator: str
    columns: list[str] = field(default_factory=lambda: list(COLUMNS))
    rows: dict[Pair, list[Row]] = field(default_factory=dict)
    revision: int | None = 0
    # A person's lines above the header, and their rows that name no pair.
    preamble: list[str] = field(default_factory=list)
    remarks: list[Cells] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path, fold: Callable[[str], str], encoding: str | None = None) -> "Review":
        review = cls(path, "," if path.suffix.lower() == ".csv" else "\t")
        if path.exists() and path.stat().st_size:
            review._parse(read_lines(path, "review file", encoding), fold)
        return review

    def _find_header(self, lines: list[str]) -> int:
        def is_header(cells: list[str]) -> bool:
            return {"decision", "word", "entry"} <= {cell.strip().lower() for cell in cells}

        separator, rows = find_separator(lines[:_HEADER_LINES], is_header)
        for at, cells in enumerate([cell.strip() for cell in row] for row in rows):
            if is_header(cells):
                named = [cell.lower() if cell.lower() in COLUMNS else cell for cell in cells]
                self.separator, self.preamble = separator, lines[:at]
                self.columns = [
                    name if name and named.index(name) == n else f"column {n + 1}"
                    for n, name in enumerate(named)
                ]
                return at
        raise SpembedError(
            f"{self.path} is no review file: it has no header with decision, word and entry. "
            "Restore its first row, or give --review the name of a new file."
        )

    def _refusal(self, line: int, cause: object) -> SpembedError:
        return SpembedError(
            f"{self.path}, line {line}: {cause}. Mend that row. The file is unchanged."
        )

    def _numbered_rows(self, lines: list[str]) -> Iterator[tuple[int, Cells]]:
        header = self._find_header(lines)
        below = (f"{line}\n" for line in lines[header + 1 :])
        reader = csv.reader(below, delimiter=self.separator, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                if any(cell.strip(" \x1a") for cell in cells):
                    self.columns += [
                        f"column {n + 1}" for n in range(len(self.columns), len(cells))
                    ]
                    yield header + 1 + reader.line_num, dict(zip(self.columns, cells, strict=False))
        except csv.Error as error:
            raise self._refusal(header + 1 + reader.line_num, error) from error

    def _parse(self, lines: list[str], fold: Callable[[str], str]) -> None:
        numbered = list(self._numbered_rows(lines))
        keys = _Keys([cells for _, cells in numbered])
        marks = (re.fullmatch(r"r(\d{1,12})", c.get(REVISION, "").strip()) for _, c in numbered)
        self.revision = max([*keys.revisions, *(int(m[1]) for m in marks if m)], default=None)
        for line, cells in numbered:
            try:
                self._take(cells, keys, fold)
            except ValueError as error:
                raise self._refusal(line, error) from error
        self.columns += [name for name in COLUMNS if name not in self.columns]

    def _take(self, cells: Cells, keys: _Keys, fold: Callable[[str], str]) -> None:
        typed = cells.get("decision", "").strip()
        decision, known = _DECISIONS.get(typed.lower().rstrip(".")), keys.pair_of(cells)
        word, entry = map(fold, known or _shown_pair(cells))
        if not (word and entry):
            if decision:
                raise ValueError("the word or the entry is empty")
            return self.remarks.append(cells)
        if decision is None:
            raise ValueError(f"the decision {shown(typed)} is not accept, reject, one way or empty")
        for cell in (cells["word"], cells["entry"]) if decision and not known else ():
            if looks_rewritten(cell.strip()):
                raise ValueError(
                    f"{shown(fold(cell))} looks like a word that a spreadsheet turned into a date "
                    "or could not encode. If it is meant so, put ' before it"
                )
        row = Row(cells | {"decision": decision})
        if known:
            if known != _shown_pair(cells):
                row.cells |= {"word": known[0], "entry": known[1]}
            row.is_untouched = keys.checksums[known] in (None, _checksum(cells))
        rows = self.rows.setdefault((word, entry), [])
        rows.append(row)
        if REJECT in (decisions := {one.decision for one in rows}) and decisions - {REJECT, ""}:
            raise ValueError(f"{shown(word)} and {shown(entry)} are both accepted and rejected")

    def decision_on(self, pair: Pair) -> str:
        return max((row.decision for row in self.rows.get(pair, ())), default="")

    def decided_rows(self) -> dict[Pair, Cells]:
        """Return the cells of each pair that has a decision."""
        return {p: dict(row.cells) for p, rows in self.rows.items() for row in rows if row.decision}

    def decide(self, pair: Pair, decision: str, kind: str) -> None:
        """Set a pair's decision in all its rows. If it has none, one is added."""
        if decision and pair not in self.rows:
            self.rows[pair] = [Row({"word": pair[0], "entry": pair[1], "kind": kind}, True)]
        for row in self.rows.get(pair, ()):
            row.cells["decision"] = decision

    def propose(self, proposed: dict[Pair, Cells], key: Callable[[Pair], object]) -> None:
        """Add the proposed rows.

        Rows that no person has touched give way to these. Pairs of one `key` share a row.
        """
        seen, self.rows = self.rows, {}
        kept = {
            pair: own
            for pair, rows in seen.items()
            if (
                own := [row for row in rows if row.decision or row.has_note or not row.is_untouched]
            )
        }
        known, taken = set(map(key, seen)), set(map(key, kept))
        for pair, cells in proposed.items():
            if pair in kept or key(pair) not in taken:
                self.rows[pair] = kept.get(pair) or [Row({"word": pair[0], "entry": pair[1]}, True)]
                self.rows[pair][0].refresh(cells | {"new": "" if key(pair) in known else "new"})
                taken.add(key(pair))
        for pair in [pair for pair in kept if pair not in self.rows]:
            self.rows[pair] = kept[pair]
            kept[pair][0].refresh({"new": ""})

    def _line(self, cells: Iterable[str]) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator, lineterminator="\n").writerow(cells)
        return text.getvalue()

    def _cells_line(self, cells: Cells) -> str:
        named = ((name, cells.get(name, "")) for name in self.columns)
        return self._line(as_text_cell(cell) if name in COLUMNS else cell for name, cell in named)

    def _row_line(self, row: Row) -> str:
        if row.written is None or row.written[0] != row.cells:
            word, entry = _shown_pair(row.cells)
            key = f"key-{_checksum(row.cells) if row.is_untouched else _OWN_ROW} {word} >> {entry}"
            line = self._cells_line(row.cells | {"key": key, REVISION: f"r{_PLACEHOLDER}"})
            row.written = dict(row.cells), line
        return row.written[1]

    def as_bytes(self) -> bytes:
        """Return the file's content. New rows come first, and decided ones last."""
        groups: list[list[str]] = [[], [], []]
        for row in chain(*self.rows.values()):
            group = 2 if row.decision else row.cells.get("new") != "new"
            groups[group].append(self._row_line(row))
        remarks = [self._cells_line(cells | {"key": "", REVISION: ""}) for cells in self.remarks]
        above = [f"{line}\n" for line in self.preamble]
        lines = ["\ufeff", *above, self._line(self.columns), *remarks, *chain(*groups)]
        text = "".join(lines)  # Excel needs the mark at its start.
        return text.replace(_PLACEHOLDER, str(self.revision or 0)).encode("utf-8", "replace")
