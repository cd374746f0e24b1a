"""Passages from all over a corpus, drawn by their content and not by their place."""

from functools import partial

import numpy as np

from spembed.runner import Runner
from spembed.storage.folders import Folder
from spembed.text.formats.layout import as_written
from spembed.text.quotes import SENTENCE_END

_LINES, _SAMPLED_BYTES, _SHORTEST_PASSAGE = 120, 48_000, 250
_SENTENCE_BYTES = range(20, 240)
_ODD = np.uint64(0x9E3779B97F4A7C15)


def _drawn_in(corpus: Folder, most: int, shard: int) -> list[tuple[float, bytes]]:
    """Return some lines, each with a rank that tends to be lower the longer it is."""
    text, line_ends = corpus.load(f"text-{shard}"), corpus.load(f"lines-{shard}")[:, 1]
    starts = np.append(0, line_ends.astype(np.int64) + 1)
    lengths = np.append(line_ends, len(text)) - starts
    starts, lengths = starts[lengths > 0], lengths[lengths > 0]
    hashes = lengths.astype(np.uint64)
    for eighth in range(8):
        hashes = (hashes ^ hashes >> np.uint64(31)) * _ODD + text[starts + lengths * eighth // 8]
    ranks = -np.log(((hashes * _ODD >> np.uint64(12)) + 0.5) / 2**52) / lengths
    distinct = np.unique(ranks, return_index=True)[1][:most]
    return [
        (ranks[at], text[starts[at] :][: min(lengths[at], _SAMPLED_BYTES)].tobytes())
        for at in distinct
    ]


def _drawn_lines(corpus: Folder, most: int, runner: Runner) -> list[tuple[float, bytes]]:
    drawn: list[tuple[float, bytes]] = []
    shards = range(len(corpus.load_record("corpus")["shards"]))
    for found in runner.map(partial(_drawn_in, corpus, most), shards):
        drawn = sorted({*drawn, *found})[:most]
    return drawn


def sentence_samples(corpus: Folder, most: int, runner: Runner) -> list[str]:
    """Return some distinct sentences of moderate length. More text draws nearly the same ones."""
    found: dict[str, None] = {}
    for _, line in _drawn_lines(corpus, most, runner):
        sentences = SENTENCE_END.split(as_written(line.decode("utf-8", "ignore")))
        found |= {one.strip(): None for one in sentences if len(one.encode()) in _SENTENCE_BYTES}
        if len(found) >= most:
            break
    return list(found)[:most]


def text_samples(corpus: Folder, runner: Runner) -> list[str]:
    """Return some of the corpus's lines. Long ones are cut, and short ones joined."""
    drawn, passages = _drawn_lines(corpus, _LINES, runner), [""]
    for _, line in drawn:
        passages += [""] * (len(passages[-1]) >= _SHORTEST_PASSAGE)
        passages[-1] += as_written(line[: _SAMPLED_BYTES // len(drawn)].decode("utf-8", "ignore"))
        passages[-1] += "\n"
    return passages if drawn else []
