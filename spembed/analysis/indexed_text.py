"""A model's text as its stored token ids. It loads no compiler, and so answers quickly."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

import numpy as np

from spembed.analysis.query import QueryReader, Slot, matching
from spembed.arrays import Array, unit_rows
from spembed.errors import SpembedError, shown
from spembed.model.migration import with_token_ids
from spembed.model.model import Model
from spembed.model.saved import NO_TEXT
from spembed.model.token_tables import MARK, STOP
from spembed.storage.folders import digest
from spembed.storage.snapshot import Snapshot
from spembed.text import tags
from spembed.text.fields.subcorpora import Fields
from spembed.text.quotes import ABBREVIATED, Quote, Quoter
from spembed.text.tokens.normaliser import headword

# The most words that a wildcard may match, unless it stands beside a rarer word.
MAX_MATCHES = 10_000_000
_TOPIC_REACH = 10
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
        self.model, self.quoter = model, Quoter(self.files, model.has)
        self.fields, self.firsts = Fields(self.quoter), np.array(self.quoter.first_tokens)
        self.row_of_type = self.files.indices("text-rows", (None,), STOP, len(model.words))
        self.type_of = self.files.indices("text-types", (None,), 0, len(self.row_of_type))
        self.shards = range(len(self.firsts) - 1)
        self._escapes: dict[int, Array] = {}
        self._stored, self._starts_in_line = cache(self._load), lru_cache(64)(self._find_starts)
        self._reader = QueryReader(model, self.files, self.type_of, self.row_of_type)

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

    @cached_property
    def _abbreviations(self) -> tuple[Array, Array]:
        """The spellings of a full stop, and of the titles and initials that take one."""
        blob = b" " + self._spellings[0].tobytes()
        stops, titles = (b" \x1d?(?:%s)(?= )" % one for one in (rb"\.", ABBREVIATED.encode()))
        return matching(blob, stops), matching(blob, titles)

    def rows_at(self, positions: Array, row_of: Array | None = None) -> Array:
        """Return the row or code at each position. The stop in `Mr.` ends no sentence."""
        spellings, (stops, titles) = self.spellings_at(positions), self._abbreviations
        rows = np.where(spellings < 0, STOP, (self.row_of if row_of is None else row_of)[spellings])
        is_stop = np.isin(spellings, stops)
        rows[is_stop] = np.where(
            np.isin(self.spellings_at(positions[is_stop] - 1), titles), MARK, STOP
        )
        return rows

    def _places(self, shard: int, is_wanted: Array) -> Array:
        ids, _, table = self._stored(shard)
        wanted = np.flatnonzero(is_wanted[table])
        if len(wanted) > _FEW_SPELLINGS or wanted.max(initial=0) >= _ESCAPE:
            return np.flatnonzero(self.read(shard, is_wanted))
        places = [np.flatnonzero(ids == np.uint16(one)) for one in wanted]
        return np.sort(np.concatenate([np.empty(0, int), *places]))

    def _fits(self, slot: Slot, positions: Array) -> Array:
        fits = np.append(slot.spellings, False)[self.spellings_at(positions)]
        if slot.tags is not None:
            own = self.files.array(tags.BY_TOKEN, (np.uint16,), (int(self.firsts[-1]),))
            fits &= slot.tags.take(own.take(positions, mode="clip"), mode="clip")
        return fits

    def find(self, query: str, documents: Array | None = None) -> Hits:
        """Return the uses of a query, in the chosen documents or in all."""
        slots, parts, size = self._reader.slots(query), [], 0
        # Types are numbered by frequency, which falls about as their rank rises.
        rarest = int(np.argmin([(1 / (1 + self.type_of[slot.spellings])).sum() for slot in slots]))
        for shard in self.shards:
            positions = self._places(shard, slots[rarest].spellings) + (self.firsts[shard] - rarest)
            if (size := size + len(positions)) > MAX_MATCHES and slots[rarest].is_open:
                raise SpembedError(
                    f"{shown(query)} matches more than {MAX_MATCHES:,} words, which is the limit. "
                    "Give more letters, or put a word beside it."
                )
            for at, slot in enumerate(slots):
                if at != rarest or slot.tags is not None:
                    positions = positions[self._fits(slot, positions + at)]
            is_chosen = documents is None or documents[self.quoter.documents_at(positions)]
            parts.append(positions if documents is None else positions[is_chosen])
        row = self.model.lookup.find(query)
        name = self.model.lookup.fold(query) if row is None else self.model.words[row]
        return Hits(name, np.concatenate(parts), len(slots), [slot.row for slot in slots])

    def sides(self, found: Hits, reach: int, row_of: Array | None = None) -> tuple[Array, Array]:
        """Return the (uses, reach) rows on each side of a use in its sentence, nearest first."""
        steps = np.arange(1, reach + 1)
        offsets = np.array([-steps, found.length - 1 + steps])
        rows = self.rows_at(found.positions[:, None, None] + offsets, row_of)
        rows[np.logical_or.accumulate(rows == STOP, axis=2)] = STOP
        return rows[:, 0], rows[:, 1]

    def topics_around(self, found: Hits) -> Array:
        """Return a unit vector for each use: the topic of the rarer words around it."""
        model, rows = self.model, np.hstack(self.sides(found, _TOPIC_REACH))
        assert model.topics is not None
        is_word = (rows >= 0) & ~np.isin(rows, found.rows)
        weights = is_word / (1e-4 + model.counts[rows * is_word] / model.counts.sum())
        return unit_rows(np.einsum("ij,ijk->ik", weights, model.topics[rows * is_word]))

    @cached_property
    def digest(self) -> str:
        """A value that two texts share only if each position is the same token in both."""
        record = self.files.load_record("corpus")
        return digest([[one["sha256"] for one in record["sources"]], record["tokenization"]])

    def type_name(self, number: int) -> str:
        blob, starts = self._types
        return headword(
            blob[starts[number] : starts[number + 1] - 1].tobytes().decode("utf-8", "replace")
        )

    @cached_property
    def _types(self) -> tuple[Array, Array]:
        return (blob := self.files.load("text-words")), _starts(blob)

    def without_boilerplate(self, found: Hits) -> Hits:
        """Return the uses outside the sentences that the model left out as boilerplate."""
        return replace(found, positions=found.positions[~self._is_boilerplate(found.positions)])

    def _is_boilerplate(self, positions: Array) -> Array:
        if not self.files.has("text-ranges"):
            return np.zeros(len(positions), bool)
        edges = self.files.array("text-ranges", (np.int64,), (None, 2)).ravel()
        return np.searchsorted(edges, positions, "right") % 2 == 1

    def type_counts(self, documents: Array | None) -> Array:
        """Return how often each type occurs outside boilerplate, in some documents or in all."""
        if documents is None and self.files.has("text-counts"):
            return self.files.array("text-counts", (np.int64,), self.row_of_type.shape)
        counts = np.zeros(len(self.row_of_type), np.int64)
        for shard in self.shards:
            types = self.read(shard, self.type_of)
            places = (
                np.arange(len(types))
                if documents is None
                else np.flatnonzero(documents[self.documents_of(shard)])
            )
            counts += np.bincount(
                types[places[~self._is_boilerplate(places + self.firsts[shard])]],
                minlength=len(counts),
            )
        return counts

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

    def _find_starts(self, shard: int, begin: int, end: int, first: int, size: int) -> Array:
        """Return about where each token of a line starts, by the tokens' lengths."""
        sizes = self._visible_sizes[self.spellings_at(np.arange(first, first + size))]
        visible = np.flatnonzero(self.quoter.text(shard)[begin:end] > 0x20)
        return (begin + visible.take(np.cumsum(sizes) - sizes, mode="clip")).astype(np.int32)

    def quote(self, position: int, length: int = 1) -> Quote:
        """Return the sentence around some tokens."""
        shard, begin, end, before = self.quoter.line_of(position)
        lines, first = self.quoter.lines(shard)[:, 0], position - before
        line = np.searchsorted(lines, np.int32(position - self.firsts[shard]))
        last = self.firsts[shard] + lines[line] if line < len(lines) else self.firsts[shard + 1]
        start = int(
            self._starts_in_line(shard, begin, end, first, max(last - first, before + 1))[before]
        )
        text, at, found = self.quoter.text(shard), start, []
        for spelling in self.spellings_at(np.arange(position, position + length)).tolist():
            token = self.spelling(spelling)  # Spaces beyond ASCII put it a little further on.
            at += _offset_of(token, text[at:end])
            found.append(at)
            at += len(token)
        return self.quoter.at(shard, found[0], at)


def _offset_of(token: bytes, text: Array) -> int:
    """Return where a token first stands in a text that may be long, or 0."""
    for size in (len(token) + 64, len(text)):
        if (at := text[:size].tobytes().find(token)) >= 0:
            return at
    return 0
