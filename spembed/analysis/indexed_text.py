"""A model's text as its stored token ids. It loads no compiler, and so answers quickly."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError, UnknownWordError, shown
from spembed.model.migration import with_token_ids
from spembed.model.model import Model
from spembed.model.saved import NO_TEXT
from spembed.model.token_tables import MARK, STOP
from spembed.storage.snapshot import Snapshot
from spembed.text.fields.subcorpora import Fields
from spembed.text.formats.layout import INNER_SPACE
from spembed.text.quotes import Quote, Quoter
from spembed.text.tokens.normaliser import headword

MAX_QUERY_CHARACTERS = 200
_ESCAPE, _FEW_SPELLINGS = (1 << 16) - 1, 12


@dataclass(frozen=True)
class Hits:
    """Where a word or a phrase of `length` tokens starts. `rows` are its words' rows, or -1."""

    word: str
    positions: Array
    length: int
    rows: list[int]


def _starts(blob: Array) -> Array:
    return np.append(0, np.flatnonzero(blob == 0x20) + 1)


def _text_files(model: Model) -> Snapshot:
    saved = model.require_saved("Reading the text")
    if not saved.has_text:
        raise SpembedError(
            f"uses, collocates, changes, senses and find read the text, and {model.name} {NO_TEXT}"
        )
    if saved.files.has("text-rows"):
        return saved.files
    return with_token_ids(saved.files, saved.record, model.lookup.find)


class IndexedText:
    """A token has a spelling, the spelling a folded type, and the type a row or a code below 0."""

    def __init__(self, model: Model, files: Snapshot | None = None) -> None:
        """Index the model's own text, or else that of some `files`."""
        self.files = files or _text_files(model)
        self.model, self.quoter = model, Quoter(self.files)
        self.fields, self.firsts = Fields(self.quoter), np.array(self.quoter.first_tokens)
        self.row_of_type = self.files.indices("text-rows", (None,), STOP, len(model.words))
        self.type_of = self.files.indices("text-types", (None,), 0, len(self.row_of_type))
        self.shards = range(len(self.firsts) - 1)
        self._escapes: dict[int, Array] = {}
        self._stored = cache(self._load)

    @cached_property
    def row_of(self) -> Array:
        """The row or code of each spelling."""
        return self.row_of_type[self.type_of]

    @cached_property
    def _spellings(self) -> tuple[Array, Array]:
        return (blob := self.files.array("spellings", (np.uint8,), (None,))), _starts(blob)

    @cached_property
    def _visible_sizes(self) -> Array:
        """Each spelling's bytes, less line ends and other control characters."""
        blob, starts = self._spellings
        owners = np.searchsorted(starts, np.flatnonzero(blob < 0x20), "right") - 1
        return np.diff(starts) - 1 - np.bincount(owners, minlength=len(starts) - 1)

    def spelling(self, number: int) -> bytes:
        blob, starts = self._spellings
        return blob[starts[number] : starts[number + 1] - 1].tobytes()

    @cached_property
    def spelling_counts(self) -> Array:
        """How often each spelling occurs."""
        every = np.arange(len(self.type_of), dtype=np.int32)
        parts = (np.bincount(self.read(s, every), minlength=len(every)) for s in self.shards)
        return sum(parts, np.zeros(len(every), np.int64))

    def type_names(self, most: int) -> list[str]:
        """Return the names of the commonest types."""
        names = self.files.load("text-words").tobytes().decode("utf-8", "replace")
        return list(map(headword, names.split(" ", most)[:-1]))

    def _load(self, shard: int) -> tuple[Array, Array, Array]:
        """Return a shard's 16-bit ids, the larger ones in their order, and each id's spelling."""
        size = int(self.firsts[shard + 1] - self.firsts[shard])
        table = self.files.indices(f"spellings-{shard}", (None,), 0, len(self.type_of))
        escaped = self.files.indices(f"escaped-{shard}", (None,), 0, len(table))
        return self.files.array(f"ids-{shard}", (np.uint16,), (size,)), escaped, table

    def _escaped_at(self, shard: int, ids: Array, escaped: Array) -> Array:
        if shard not in self._escapes:
            self._escapes[shard] = np.flatnonzero(ids[: len(ids) * bool(len(escaped))] == _ESCAPE)
            self.files.require(f"escaped-{shard}", len(self._escapes[shard]) == len(escaped))
        return self._escapes[shard]

    def read(self, shard: int, values: Array) -> Array:
        """Return a shard's tokens as their spellings' entries in `values`."""
        ids, escaped, table = self._stored(shard)
        local = values[table]
        tokens = local.take(ids, mode="clip")
        tokens[self._escaped_at(shard, ids, escaped)] = local[escaped]
        return tokens

    def _by_shard(self, positions: Array) -> Iterator[tuple[int, Array]]:
        shards = np.searchsorted(self.firsts, positions, "right") - 1
        order = np.argsort(shards, kind="stable")
        present, cuts = np.unique(shards[order], return_index=True)
        parts = zip(present.tolist(), np.split(order, cuts[1:]), strict=False)
        return ((shard, places) for shard, places in parts if shard in self.shards)

    def spellings_at(self, positions: Array) -> Array:
        """Return the spelling at each position, or -1 outside the text."""
        flat, found = positions.ravel(), np.full(positions.size, -1, np.int32)
        for shard, places in self._by_shard(flat):
            (ids, escaped, table), within = self._stored(shard), flat[places] - self.firsts[shard]
            local = ids[within].astype(np.int32)
            if (large := local == _ESCAPE).any():
                at = np.searchsorted(self._escaped_at(shard, ids, escaped), within[large])
                local[large] = escaped[at]
            found[places] = table.take(local, mode="clip")
        return found.reshape(positions.shape)

    def rows_at(self, positions: Array) -> Array:
        spellings = self.spellings_at(positions)
        return np.where(spellings < 0, STOP, self.row_of[spellings])

    def _places(self, shard: int, is_wanted: Array) -> Array:
        ids, _, table = self._stored(shard)
        wanted = np.flatnonzero(is_wanted[table])
        if len(wanted) > _FEW_SPELLINGS or wanted.max(initial=0) >= _ESCAPE:
            return np.flatnonzero(self.read(shard, is_wanted))
        places = [np.flatnonzero(ids == np.uint16(one)) for one in wanted]
        return np.sort(np.concatenate([np.empty(0, int), *places]))

    def _forms(self, word: str) -> tuple[Array, int]:
        """Return which spellings are a form of a word, and its row or -1."""
        if (row := self.model.lookup.find(word)) is not None:
            return self.row_of == row, row
        types = self.files.load("text-words").tobytes()
        at = types.find(
            f" {self.model.lookup.fold(word).replace(' ', INNER_SPACE)} ".encode("utf-8", "replace")
        )
        return self.type_of == (types.count(b" ", 0, at + 1) if at >= 0 else -1), -1

    def _words_of(self, query: str) -> list[str]:
        lookup = self.model.lookup
        if self._forms(query)[0].any():
            return [query]
        return [
            token
            for chunk in query.replace("_", " ").split()
            for token in ([chunk] if self._forms(chunk)[0].any() else lookup.tokens(chunk))
        ]

    def find(self, query: str, documents: Array | None = None) -> Hits:
        """Find a word or a phrase in all its forms, in the chosen documents or in all."""
        words = self._words_of(query) if len(query) <= MAX_QUERY_CHARACTERS else []
        forms = list(map(self._forms, words))
        if not forms or not all(is_form.any() for is_form, _ in forms):
            message, lookup = f"{shown(query)} does not occur in the text.", self.model.lookup
            raise UnknownWordError(
                message, "Try another word.", lambda: lookup.close_spellings(query)
            )
        rarest = max(range(len(forms)), key=lambda at: forms[at][1] % (len(self.model.words) + 1))
        places = (self._places(s, forms[rarest][0]) + self.firsts[s] for s in self.shards)
        positions = np.concatenate(list(places)) - rarest
        for at, (is_form, _) in enumerate(forms if len(forms) > 1 else ()):
            positions = positions[np.append(is_form, False)[self.spellings_at(positions + at)]]
        if documents is not None:
            positions = positions[documents[self.quoter.documents_at(positions)]]
        row = self.model.lookup.find(query)
        name = self.model.lookup.fold(query) if row is None else self.model.words[row]
        return Hits(name, positions, len(forms), [row for _, row in forms])

    def sides(self, found: Hits, reach: int) -> tuple[Array, Array]:
        """Return the (uses, reach) rows on each side of a use in its sentence, nearest first."""
        steps = np.arange(1, reach + 1)
        offsets = np.array([-steps, found.length - 1 + steps])
        rows = self.rows_at(found.positions[:, None, None] + offsets)
        rows[np.logical_or.accumulate(rows == STOP, axis=2)] = STOP
        return rows[:, 0], rows[:, 1]

    def commonest_wording(self, found: Hits) -> str:
        """Return how some uses are most often worded, folded."""
        spellings = self.spellings_at(found.positions[:, None] + np.arange(found.length))
        wordings, counts = np.unique(spellings, axis=0, return_counts=True)
        written = b" ".join(map(self.spelling, wordings[counts.argmax()].tolist()))
        return headword(self.model.lookup.fold(written.decode("utf-8", "replace")))

    def documents_of(self, shard: int) -> Array:
        """Return the document of each of a shard's tokens."""
        starts = np.clip(
            [0, *self.quoter.document_starts[1:], self.firsts[-1]], *self.firsts[shard : shard + 2]
        )
        return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))

    @cached_property
    def document_sizes(self) -> Array:
        """The running words of each document."""
        sizes, is_word = np.zeros(len(self.quoter.documents), np.int64), self.row_of > MARK
        for shard in self.shards:
            sizes += np.bincount(
                self.documents_of(shard)[self.read(shard, is_word)], minlength=len(sizes)
            )
        return sizes

    def counts(self, documents: Array | None) -> Array:
        """Return how often each of the model's words occurs in some documents."""
        if documents is None:
            return self.model.counts
        counts = np.zeros(len(self.model.words), np.int64)
        for shard in self.shards:
            rows = self.read(shard, self.row_of)[documents[self.documents_of(shard)]]
            counts += np.bincount(rows[rows >= 0], minlength=len(counts))
        return counts

    def quote(self, position: int, length: int = 1) -> Quote:
        """Return the sentence around some tokens. Their bytes are found by the tokens' lengths."""
        shard, begin, end, before = self.quoter.line_of(position)
        text = self.quoter.text(shard)
        spellings = self.spellings_at(np.arange(position - before, position + length))
        sizes = self._visible_sizes[spellings]
        visible = np.flatnonzero(text[begin:end] > 0x20)
        line, at = (
            text[begin:end].tobytes(),
            int(visible[min(sizes[:before].sum(), len(visible) - 1)]),
        )
        first = None
        for spelling in spellings[before:].tolist():
            token = self.spelling(spelling)
            at = max(at, line.find(token, at))  # Spaces beyond ASCII put it a little further on.
            first, at = at if first is None else first, at + len(token)
        return self.quoter.at(shard, begin + (first or 0), begin + at)
