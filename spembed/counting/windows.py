"""Counts of the words around each word, in blocks of rows on disk."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.compute.jit import kernel
from spembed.compute.runner import Runner
from spembed.compute.runs import COUNT, KEY, count_keys
from spembed.compute.tally import Tally
from spembed.corpus.stream import TokenStream
from spembed.corpus.vocabulary import BOUNDARY
from spembed.counting.sampling import is_drawn, sampled_places
from spembed.files.storage import Folder

# For each kind of window: the columns that a context word has, and the most keys for a token.
BAG, POSITIONAL, TOPIC = "bag", "positional", "topic"
_KINDS = {BAG: (1, 4), POSITIONAL: (4, 4), TOPIC: (2, 6)}
OFFSETS = 4
TOPIC_WORDS, TOPIC_REACH = 3, 11
FUNCTION_WORDS = 60
_LINE_END = -2


@kernel
def _window_keys(
    rows: Array, places: Array, contexts: int, positional: bool, keys: Array, size: int
) -> int:
    """Append row * columns + column for each word and context. Returns the new size."""
    spread = OFFSETS if positional else 1
    step = 1 if positional else 0
    limit = np.uint32(contexts)
    for at in places:
        here = np.uint64(at)
        row, one, two = np.int64(rows[here]), np.uint64(1), np.uint64(2)
        base = row * contexts * spread
        near_left, near_right = rows[here - one], rows[here + one]
        around = (rows[here - two], near_left, near_right, rows[here + two])
        reached = (near_left != _LINE_END, True, True, near_right != _LINE_END)
        for offset in range(OFFSETS):
            context = around[offset]
            keys[np.uint64(size)] = base + context * spread + offset * step
            size += int((np.uint32(context) < limit) & reached[offset])
    return size


@kernel
def _topic_keys(
    rows: Array, drawn: Array, contexts: int, skipped: int, keys: Array, size: int
) -> int:
    """As `_window_keys`, for the next few content words on each side: rows past `skipped`."""
    places = np.full(len(rows) + 2 * TOPIC_WORDS + 1, -1 << 40, np.int64)
    words, centres = np.zeros(len(places), np.int32), np.empty(len(rows) + 1, np.int32)
    count, lines, chosen = TOPIC_WORDS, 0, 0
    for at in range(len(rows)):
        row = rows[at]
        lines += row == _LINE_END
        # The place and the line in one number, so that one difference tests both.
        places[np.uint64(count)], words[np.uint64(count)] = at << 32 | lines, row
        centres[np.uint64(chosen)] = count
        chosen += (row >= skipped) & drawn[at]
        count += row >= skipped
    places[count] = -1 << 40
    for centre in centres[:chosen]:
        base = np.int64(words[centre]) * contexts
        for step in range(1, TOPIC_WORDS + 1):
            for side, other in ((0, centre - step), (1, centre + step)):
                gap, context = abs(places[other] - places[centre]), words[other]
                near = (gap & 0xFFFFFFFF == 0) & (gap >> 32 <= TOPIC_REACH)
                keys[np.uint64(size)] = (base + context) * 2 + side
                size += near & (context < contexts)
    return size


@dataclass(frozen=True)
class _WindowCounter:
    stream: TokenStream
    row_of: Array
    chances: Array
    contexts: int
    kind: str
    key_type: type

    def __call__(self, shards: slice) -> Array:
        room = _KINDS[self.kind][1] * sum(self.stream.sizes[shards]) + 1
        keys: Array = np.empty(room, self.key_type)
        size = 0
        for shard in self.stream.shards[shards]:
            span = self.stream.read(shard, self.row_of)
            if self.kind == TOPIC:
                drawn = is_drawn(span, self.chances)
                drawn[: span.start] = drawn[span.stop :] = False
                skipped = min(FUNCTION_WORDS, self.contexts // 20)
                size = _topic_keys(span.tokens, drawn, self.contexts, skipped, keys, size)
            else:
                places, positional = sampled_places(span, self.chances), self.kind == POSITIONAL
                size = _window_keys(span.tokens, places, self.contexts, positional, keys, size)
        return count_keys(keys[:size])


@kernel
def _split_rows(run: Array, columns: int, first_row: int, rows: int) -> tuple[Array, Array, Array]:
    """A run as a compressed sparse block, with its rows' lengths in place of pointers."""
    lengths = np.zeros(rows, np.int32)
    indices, counts = np.empty(len(run), np.int32), np.empty(len(run), np.int64)
    row, row_start = 0, first_row * columns
    for at in range(len(run)):
        while run[at, KEY] >= row_start + columns:
            row, row_start = row + 1, row_start + columns
        lengths[row] += 1
        indices[at], counts[at] = run[at, KEY] - row_start, run[at, COUNT]
    return lengths, indices, counts


def count_windows(
    stream: TokenStream,
    row_of_type: Array,
    chances: Array,
    contexts: int,
    kind: str,
    folder: Folder,
    runner: Runner,
) -> None:
    """Count around the uses that the rows' `chances` draw, with the first rows as `contexts`.

    BAG takes two tokens on each side, POSITIONAL tells those four offsets apart, and TOPIC takes
    three content words on each side and tells the sides apart.
    """
    rows = int(row_of_type.max()) + 1
    columns = contexts * _KINDS[kind][0]
    row_of = np.array(row_of_type)
    row_of[BOUNDARY] = _LINE_END
    key_type = np.uint32 if rows * columns < 1 << 32 else np.int64  # Half the bytes to sort.
    count = _WindowCounter(stream, row_of, chances, contexts, kind, key_type)
    save_rows(stream.tally(count, "Counting windows", runner), rows, columns, folder)


def save_rows(tally: Tally, rows: int, columns: int, folder: Folder) -> None:
    """Save the counts of keys row * columns + column, for `WindowCounts`."""

    def split(run: Array) -> tuple[int, Array, Array, Array, Array]:
        first, last = (run[[0, -1], KEY] // columns).tolist() if len(run) else (0, -1)
        lengths, indices, counts = _split_rows(run, columns, first, last + 1 - first)
        small = counts.astype(np.uint32) if counts.max(initial=0) < 1 << 32 else counts
        return first, lengths, indices, small, np.bincount(indices, counts, columns)

    lengths, column_sums = np.zeros(rows, np.int64), np.zeros(columns)
    starts: list[int] = []
    for first, part, indices, counts, sums in tally.pieces(split, group=columns):
        if len(part):
            lengths[first : first + len(part)] = part
            column_sums += sums
            folder.save(f"columns-{len(starts)}", indices)
            folder.save(f"counts-{len(starts)}", counts)
            starts.append(first)
    folder.save("lengths", lengths)
    folder.save("column_sums", column_sums)
    folder.save("starts", np.array([*starts, rows]))


class WindowCounts:
    """Reads the blocks back. Rows before the first block are empty."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.starts = folder.load("starts").tolist()
        self.lengths, self.column_sums = folder.load("lengths"), folder.load("column_sums")
        self.shape = len(self.lengths), len(self.column_sums)

    def block(self, number: int) -> sparse.csr_array:
        lengths = self.lengths[self.starts[number] : self.starts[number + 1]]
        pointers = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
        self._folder.require("lengths", (lengths >= 0).all())
        columns = self._folder.indices(f"columns-{number}", (pointers[-1],), 0, self.shape[1])
        counts = self._folder.array(f"counts-{number}", (np.uint32, np.int64), columns.shape)
        return sparse.csr_array((counts, columns, pointers), shape=(len(lengths), self.shape[1]))
