"""A corpus as word ids, one shard at a time."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise, starmap
from operator import iadd
from typing import Protocol, TypeVar

import numpy as np

from spembed import progress
from spembed.arrays import Array
from spembed.numeric.counter import ExternalCounter
from spembed.numeric.jit import kernel
from spembed.runner import JOB_MEMORY, Runner
from spembed.storage.folders import DamagedError, Folder
from spembed.text.vocabulary import BOUNDARY, Vocabulary

Item = TypeVar("Item")

# Tokens borrowed from each neighbouring shard, so that a line cut in two loses nothing.
MARGIN = 256
# Boundaries beyond the margins, so that a kernel can look this far without a bounds check.
REACH = 16
# Ids take 16 bits. A shard meets its common spellings early, so the few later ones are kept aside.
ESCAPE = (1 << 16) - 1
_MAX_GROUP = 5
LINE_END = -2


def with_line_ends(row_of: Array) -> Array:
    """Return a table from word types to rows in which a line end differs from a rowless word."""
    marked = np.array(row_of)
    marked[BOUNDARY] = LINE_END
    return marked


@dataclass(frozen=True)
class Span:
    """A shard's tokens, `tokens[start:stop]`, with context on both sides.

    If there is `is_new`, only those tokens are to be counted: another span has counted the others.
    """

    tokens: Array
    start: int
    stop: int
    offset: int
    origins: Array | None = None
    is_new: Array | None = None

    @property
    def line_end(self) -> int:
        """The value that stands for a line end, of which the outermost context is made."""
        return int(self.tokens[0])

    def positions(self, indices: Array) -> Array:
        """Return where tokens stand in the corpus as it was read, before any were merged."""
        return (indices if self.origins is None else self.origins[indices]) + np.int64(self.offset)

    def merged(self, starts: Array, lengths: Array, ids: Array) -> "Span":
        """Replace runs of tokens, which must not overlap, with one id each."""
        tokens, kept = _collapse(self.tokens, starts, lengths, ids)
        start, stop = np.searchsorted(kept, np.array([self.start, self.stop], kept.dtype)).tolist()
        origins = kept if self.origins is None else self.origins[kept]
        is_new = None if self.is_new is None else self.is_new[kept]
        return Span(tokens, start, stop, self.offset, origins, is_new)


class Merger(Protocol):
    def __call__(self, span: Span) -> Span: ...


@kernel
def _collapse(tokens: Array, starts: Array, lengths: Array, ids: Array) -> tuple[Array, Array]:
    """Replace runs of tokens: (n,) by ids: (runs,). Returns the tokens and their old indices."""
    out, kept = np.empty(len(tokens), np.int32), np.empty(len(tokens), np.int32)
    at = size = 0
    for run in range(len(starts) + 1):
        stop = starts[run] + 1 if run < len(starts) else len(tokens)
        given, copied, places = tokens[at:stop], out[size:], kept[size:]
        for step in range(len(given)):
            copied[step], places[step] = given[step], at + step
        size += len(given)
        if run < len(starts):
            out[size - 1], at = ids[run], starts[run] + lengths[run]
    return out[:size], kept[:size]


@kernel
def _look_up(table: Array, ids: Array, escaped: Array, out: Array) -> bool:
    """Set out = table[ids], all (n,) but the table. False if an id is out of range."""
    taken, plain = 0, min(len(table), ESCAPE)
    for at in range(len(ids)):
        if ids[at] < plain:
            out[at] = table[ids[at]]
        elif ids[at] == ESCAPE and taken < len(escaped) and 0 <= escaped[taken] < len(table):
            out[at] = table[escaped[taken]]
            taken += 1
        else:
            return False
    return taken == len(escaped)


@kernel
def looked_up(table: Array, ids: Array) -> Array:
    """Return table[ids] for ids: (n,) that are in range. numpy would first widen them all."""
    found = np.empty(len(ids), table.dtype)
    for at in range(len(ids)):
        found[at] = table[np.uint32(ids[at])]
    return found


def indices_within(ranges: Array) -> Array:
    """Return all the indices from each row's start to its stop."""
    lengths = ranges[:, 1] - ranges[:, 0]
    return np.repeat(ranges[:, 1] - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def _mask(span: Span, ranges: Array) -> None:
    first = bisect_left(ranges[:, 1], span.offset)
    last = bisect_left(ranges[:, 0], span.offset + len(span.tokens))
    inside = np.clip(ranges[first:last] - span.offset, 0, len(span.tokens))
    span.tokens[indices_within(inside)] = span.line_end


@dataclass(frozen=True)
class TokenStream:
    """With `terms`, each stored shard is read twice: for its words, and then for its terms."""

    corpus: Folder
    vocabulary: Folder
    stored: tuple[int, ...]
    mergers: tuple[Merger, ...] = ()
    # Its array `ranges` has the start and stop of each stretch that is read as line ends.
    masked: Folder | None = None
    terms: Merger | None = None

    @classmethod
    def open(cls, vocabulary: Vocabulary) -> "TokenStream":
        vocabulary.folder.indices("types", (None,), 0, len(vocabulary.counts))
        shards = vocabulary.corpus.load_record("corpus")["shards"]
        return cls(vocabulary.corpus, vocabulary.folder, tuple(s["tokens"] for s in shards))

    def merging(self, merger: Merger) -> "TokenStream":
        return replace(self, mergers=(*self.mergers, merger))

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.stored * (2 if self.terms else 1)

    @property
    def without_terms(self) -> "TokenStream":
        return replace(self, terms=None)

    @property
    def shards(self) -> range:
        return range(len(self.sizes))

    def track(self, results: Iterable[Item], label: str) -> Iterator[Item]:
        """Show progress over one result for each shard."""
        return progress.track(results, label, list(self.sizes), "tokens")

    def in_groups(
        self, work: Callable[[list[slice]], Iterator[Item]], label: str, runner: Runner
    ) -> Iterator[Item]:
        """Yield what some work does after each group of shards. Groups leave less to merge."""
        room = 1 + runner.spare // (JOB_MEMORY * runner.jobs)
        # Groups of one size, and as many for each thread, finish together.
        rounds = max(2, -(-len(self.sizes) // (min(_MAX_GROUP, room) * runner.jobs)))
        cuts = np.linspace(0, len(self.sizes), rounds * runner.jobs + 1).astype(int)
        groups = list(starmap(slice, pairwise(np.unique(cuts).tolist())))
        sizes = [sum(self.sizes[group]) for group in groups]
        return progress.track(work(groups), label, sizes, "tokens")

    def summed(self, count: Callable[[slice], Array], label: str, runner: Runner) -> Array:
        """Return the sum of the arrays that `count` makes of groups of shards."""
        return reduce(iadd, self.in_groups(partial(runner.distribute, count), label, runner))

    def tally(self, count: Callable[[slice], Array], label: str, runner: Runner) -> ExternalCounter:
        """Add up `count` over groups of shards."""
        tally = ExternalCounter(runner)
        deque(self.in_groups(partial(tally.count, count), label, runner), maxlen=0)
        return tally

    def scan(self, function: Callable[[int], Item], label: str, runner: Runner) -> Iterator[Item]:
        return self.track(runner.distribute(function, self.shards), label)

    def read(self, shard: int, table: Array | None = None) -> Span:
        """Return a shard as word ids, or as their entries in `table`."""
        again, shard = divmod(shard, len(self.stored))
        mergers = (self.terms, *self.mergers) if again and self.terms else self.mergers
        direct = None if mergers else table
        start = REACH + MARGIN
        stop = start + self.stored[shard]
        filler = BOUNDARY if direct is None else direct[BOUNDARY]
        tokens = np.empty(stop + MARGIN + REACH, np.int32)
        tokens[:start] = tokens[stop:] = filler
        self._fill(shard, slice(None), direct, tokens[start:stop])
        left, right = start, stop
        for before in reversed(range(shard)):
            if not (size := min(left - REACH, self.stored[before])) and left == REACH:
                break
            part = slice(self.stored[before] - size, None)
            self._fill(before, part, direct, tokens[left - size : left])
            left -= size
        for after in range(shard + 1, len(self.stored)):
            if not (size := min(stop + MARGIN - right, self.stored[after])) and right > stop:
                break
            self._fill(after, slice(size), direct, tokens[right : right + size])
            right += size
        span = Span(tokens, start, stop, sum(self.stored[:shard]) - start)
        if self.masked:
            _mask(span, self.masked.load("ranges"))
        for merger in mergers:
            span = merger(span)
        if table is direct or table is None:
            return span
        return replace(span, tokens=looked_up(table, span.tokens))

    def _fill(self, shard: int, part: slice, table: Array | None, out: Array) -> None:
        """Fill an array with a shard's tokens. `part` is the shard's start or its end."""
        ids, escaped = self.corpus.load(f"ids-{shard}")[part], self.corpus.load(f"escaped-{shard}")
        spellings, types = self.corpus.load(f"spellings-{shard}"), self.vocabulary.load("types")
        try:
            if len(ids) < self.stored[shard]:
                whole, places = ids.astype(np.int32), np.flatnonzero(ids == ESCAPE)
                whole[places] = escaped[len(escaped) - len(places) if part.start else 0 :][
                    : len(places)
                ]
                words = types[spellings[whole]]
                out[:] = words if table is None else table[words]
                return
            words = types.take(spellings) if table is None else table.take(types.take(spellings))
            if len(ids) == len(out) and _look_up(words, ids, escaped, out):
                return
        except (IndexError, ValueError):
            pass
        raise DamagedError(self.corpus.file(f"ids-{shard}"), "its ids do not fit the vocabulary")
