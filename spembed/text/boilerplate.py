"""Sentences that a text repeats far more often than its others, such as a licence or a footer."""

from dataclasses import replace
from functools import partial

import numpy as np

from spembed.arrays import Array
from spembed.numeric.jit import kernel
from spembed.numeric.runs import COUNT, KEY, count_keys
from spembed.runner import Runner
from spembed.storage.folders import Folder
from spembed.text.multiword import Text
from spembed.text.stream import TokenStream, indices_within

# Boilerplate has this many times the copies of the median sentence, so a doubled text has none.
COPIES = 100
# A smaller text is all that there is to learn from, whatever it repeats.
LEAST_SENTENCES = 1000
SHORTEST, LONGEST = 5, 250
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MOST_COPIES = 1 << 16


@kernel
def _sentences(tokens: Array, start: int, stop: int) -> Array:
    """Return (key, start, stop) rows for tokens: (n,), which are negative at a sentence's end.

    They are the sentences of a fitting length that start in tokens[start:stop].
    """
    found = np.empty(((stop - start) // SHORTEST + 1, 3), np.int64)
    size, first, running = 0, 0, np.uint64(0)
    for at in range(len(tokens)):
        if tokens[at] >= 0:
            running = running * _ODD + np.uint64(tokens[at])
            continue
        if start <= first < stop and SHORTEST <= at - first <= LONGEST:
            found[size, 0] = running * _ODD >> np.uint64(2)
            found[size, 1], found[size, 2] = first, at
            size += 1
        first, running = at + 1, np.uint64(0)
    return found[:size]


def _count(stream: TokenStream, table: Array, shards: slice) -> Array:
    spans = (stream.read(shard, table) for shard in stream.shards[shards])
    return count_keys(np.concatenate([_sentences(s.tokens, s.start, s.stop)[:, 0] for s in spans]))


def _copies(stream: TokenStream, table: Array, keys: Array, shard: int) -> tuple[Array, Array]:
    """Return where the sentences with these keys stand in the corpus, and their tokens."""
    span = stream.read(shard, table)
    found = _sentences(span.tokens, span.start, span.stop)
    ranges = found[keys.take(np.searchsorted(keys, found[:, 0]), mode="clip") == found[:, 0], 1:]
    return ranges + span.offset, span.tokens[indices_within(ranges)]


def find_boilerplate(text: Text, folder: Folder, runner: Runner) -> None:
    """Save where the boilerplate stands, and the words' counts without it."""
    table, stream = np.arange(len(text.counts), dtype=np.int32), text.stream
    ends = text.vocabulary.find(["\n", *".!?。！？"])
    table[ends[ends >= 0]] = -1

    def repeated(run: Array) -> tuple[Array, Array]:
        copies = np.bincount(np.minimum(run[:, COUNT], _MOST_COPIES), minlength=_MOST_COPIES + 1)
        return run[run[:, COUNT] >= COPIES], copies

    tally = stream.tally(partial(_count, stream, table), "Comparing sentences", runner)
    runs, histograms = zip(*tally.pieces(repeated), strict=True)
    run, distinct = np.concatenate(runs), np.cumsum(np.sum(histograms, axis=0))
    median = np.searchsorted(distinct, distinct[-1] / 2)
    keys = run[(run[:, COUNT] >= COPIES * median) & (distinct[-1] >= LEAST_SENTENCES), KEY]
    counts, find = text.counts.copy(), partial(_copies, stream, table, keys)
    with folder.appending("ranges", np.int64, (2,)) as append:
        for ranges, tokens in runner.distribute(find, stream.shards if len(keys) else []):
            append(ranges)
            np.subtract.at(counts, tokens, 1)
    folder.save("counts", counts)


def without_boilerplate(text: Text, folder: Folder) -> Text:
    """Return the text in which what `find_boilerplate` saved is read as line ends."""
    if not len(folder.load("ranges")):
        return text
    return replace(text, stream=replace(text.stream, masked=folder), counts=folder.load("counts"))
