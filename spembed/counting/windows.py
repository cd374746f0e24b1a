"""The words around each word."""

from dataclasses import dataclass

import numpy as np

from spembed.arrays import Array
from spembed.counting.cooccurrence import context_type
from spembed.counting.sampling import Sampler
from spembed.numeric.jit import kernel
from spembed.text.stream import LINE_END, TokenStream, looked_up, with_line_ends

BAG, POSITIONAL, TOPIC = "bag", "positional", "topic"
OFFSETS = 4
TOPIC_WORDS, TOPIC_REACH = 14, 55
FUNCTION_WORDS = 60
_COLUMNS_OF_A_WORD = {BAG: 1, POSITIONAL: OFFSETS, TOPIC: 1}


@kernel
def _next_words(rows: Array, places: Array, contexts: int, spread: int, out: Array) -> None:
    """Fill out: (places, 4) with the columns of the tokens beside each place in rows: (n,)."""
    limit, step = np.uint32(contexts), int(spread > 1)
    for use in range(len(places)):
        here, one, two = np.uint64(places[use]), np.uint64(1), np.uint64(2)
        near_left, near_right = rows[here - one], rows[here + one]
        around = (rows[here - two], near_left, near_right, rows[here + two])
        reached = (near_left != LINE_END, True, True, near_right != LINE_END)
        for offset in range(OFFSETS):
            counted = (np.uint32(around[offset]) < limit) & reached[offset]
            out[use, offset] = (around[offset] * spread + offset * step + 1) * counted


@kernel
def _next_content_words(
    rows: Array, drawn: Array, contexts: int, skipped: int, owners: Array, out: Array
) -> None:
    """Fill owners: (uses,) and out: (uses, contexts) with the nearest content words.

    rows, drawn: (tokens,). The rows before `skipped` are function words.
    """
    places = np.empty(np.sum(rows >= skipped) + 2 * TOPIC_WORDS + 1, np.int32)
    words, centres = np.empty(len(places), np.int32), np.empty(len(out) + 1, np.uint32)
    count, chosen, place = np.uint64(TOPIC_WORDS), np.uint64(0), 0
    for at in range(len(rows)):
        row = rows[at]
        place += 1 + TOPIC_REACH * (row == LINE_END)  # So no window reaches the next line.
        places[count], words[count], centres[chosen] = place, row, count
        chosen += np.uint64(drawn[at])
        count += np.uint64(row >= skipped)
    places[:TOPIC_WORDS], places[count:] = -TOPIC_REACH, place + TOPIC_REACH + 1
    for use in range(len(out)):
        centre = np.uint64(centres[use])
        owners[use], here = words[centre], places[centre]
        for step in range(TOPIC_WORDS):
            away = np.uint64(step + 1)
            for side, other in ((0, centre - away), (1, centre + away)):
                counted = (abs(places[other] - here) <= TOPIC_REACH) & (words[other] < contexts)
                out[use, 2 * step + side] = (words[other] + 1) * counted


@dataclass(frozen=True)
class WindowFinder:
    """Looks around the uses that the `sampler` draws, with the first rows as `contexts`.

    BAG takes two tokens on each side, POSITIONAL tells those four offsets apart, and TOPIC takes
    the nearest content words on each side.
    """

    stream: TokenStream
    row_of: Array
    sampler: Sampler
    contexts: int
    kind: str

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sampler.probabilities), self.contexts * _COLUMNS_OF_A_WORD[self.kind]

    def uses(self, shard: int) -> tuple[Array, Array]:
        span, kind = (
            self.stream.read(shard, with_line_ends(self.row_of)),
            context_type(self.shape[1]),
        )
        if self.kind != TOPIC:
            places = self.sampler.places(span)
            out: Array = np.empty((len(places), OFFSETS), kind)
            _next_words(span.tokens, places, self.contexts, _COLUMNS_OF_A_WORD[self.kind], out)
            return looked_up(span.tokens, places), out
        skipped = min(FUNCTION_WORDS, self.contexts // 20)
        drawn = self.sampler.is_drawn(span) & (span.tokens >= skipped)
        drawn[: span.start] = drawn[span.stop :] = False
        owners = np.empty(np.count_nonzero(drawn), np.int32)
        out = np.empty((len(owners), 2 * TOPIC_WORDS), kind)
        _next_content_words(span.tokens, drawn, self.contexts, skipped, owners, out)
        return owners, out
