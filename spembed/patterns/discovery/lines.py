"""Tell each line's first appearance from its repeats, which would fake pairs "seen twice"."""

from functools import partial

import numpy as np

from spembed.arrays import Array
from spembed.numeric.counter import ExternalCounter
from spembed.numeric.jit import kernel
from spembed.numeric.runs import FIRST, count_placed_keys, merge_runs
from spembed.runner import Runner
from spembed.text.stream import TokenStream
from spembed.text.vocabulary import BOUNDARY

_BASE = 0x9E3779B97F4A7C15
_WORD = 1 << 64


@kernel
def _hash_lines(tokens: Array) -> tuple[Array, int]:
    """Return a hash for each line of tokens: (n,), ended or not, and the first one's length."""
    hashes = np.empty(np.sum(tokens == BOUNDARY) + 1, np.uint64)
    value = np.uint64(0)
    line, first_length = 0, len(tokens)
    for at in range(len(tokens)):
        if tokens[at] == BOUNDARY:
            first_length = min(first_length, at)
            hashes[line] = value
            value = np.uint64(0)
            line += 1
        else:
            value = value * np.uint64(_BASE) + np.uint64(tokens[at])
    hashes[line] = value
    return hashes, first_length


def _line_run(hashes: Array, first_line: int) -> Array:
    keys = (hashes * np.uint64(_BASE) >> np.uint64(2)).astype(np.int64)
    return count_placed_keys(keys, first_line + np.arange(len(keys)))


def _hash_shard(stream: TokenStream, shard: int) -> tuple[Array, int, Array]:
    """Return what `_hash_lines` does, with the run of the lines that lie wholly inside the
    shard.
    """
    span = stream.read(shard)
    hashes, first_length = _hash_lines(span.tokens[span.start : span.stop])
    return hashes, first_length, _line_run(hashes[1:-1], 1)


def first_appearances(stream: TokenStream, runner: Runner) -> list[Array]:
    """Return, for each shard, whether each line that it touches is new."""
    counter = ExternalCounter(runner, width=4)
    bounds = [0]
    unfinished = 0
    for hashes, first_length, inner in stream.scan(
        partial(_hash_shard, stream), "Comparing lines", runner
    ):
        # A line that began in an earlier shard goes on from that shard's hash.
        hashes = hashes.copy()
        hashes[0] = (unfinished * pow(_BASE, first_length, _WORD) + int(hashes[0])) % _WORD
        unfinished = int(hashes[-1])
        first = _line_run(hashes[:-1][:1], 0)
        counter.add(merge_runs([first, inner]) + np.array([0, 0, bounds[-1], bounds[-1]]))
        bounds.append(bounds[-1] + len(hashes) - 1)
    is_new = np.zeros(bounds[-1] + 1, bool)
    for lines in counter.pieces(lambda run: run[:, FIRST]):
        is_new[lines] = True
    return [is_new[bounds[shard] : bounds[shard + 1] + 1] for shard in stream.shards]
