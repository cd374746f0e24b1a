"""A few uses of each word, as the rows around it. Those of unknown words serve inference."""

from functools import partial

import numpy as np

from spembed.arrays import Array
from spembed.counting.sampling import Sampler, sampling_probabilities
from spembed.runner import Runner
from spembed.storage.folders import Folder
from spembed.text.multiword import Text
from spembed.text.stream import TokenStream
from spembed.text.vocabulary import BOUNDARY

USES, TAUGHT_ROWS, UNKNOWN_TYPES = 8, 20_000, 300_000
OFFSETS = (-4, -3, -2, -1, 1, 2, 3, 4)
# What stands for a token that has no row, or none that 16 bits can hold.
NO_ROW = (1 << 16) - 1


def _uses_in(
    stream: TokenStream, sampler: Sampler, around: Array, shard: int
) -> tuple[Array, Array]:
    span = stream.read(shard)
    places = sampler.places(span)
    tokens = span.tokens[places[:, None] + np.array(OFFSETS)]
    for side in (tokens[:, len(OFFSETS) // 2 - 1 :: -1], tokens[:, len(OFFSETS) // 2 :]):
        side[np.logical_or.accumulate(side == BOUNDARY, axis=1)] = BOUNDARY
    return span.tokens[places], around[tokens]


def save_uses(text: Text, row_of: Array, counts: Array, folder: Folder, runner: Runner) -> None:
    """Save the rows around a few uses of each word, known or not.

    A use's owner is the word's row, or else the number of rows plus its place in `use_words`.
    """
    ids = text.vocabulary.word_ids
    unknown = ids[row_of[ids] < 0][:UNKNOWN_TYPES]
    owners = np.where(row_of < TAUGHT_ROWS, row_of, -1).astype(np.int32)
    owners[unknown] = len(counts) + np.arange(len(unknown))
    probabilities = sampling_probabilities(USES, np.append(counts, text.counts[unknown]))[
        owners
    ] * (owners >= 0)
    probabilities[BOUNDARY] = 0
    around = np.where((row_of < 0) | (row_of > NO_ROW), NO_ROW, row_of).astype(np.uint16)
    found = text.stream.scan(
        partial(
            _uses_in, text.stream, Sampler(probabilities, text.vocabulary.common_hashes), around
        ),
        "Sampling uses",
        runner,
    )
    types, uses = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(owners[types], kind="stable")
    folder.save("uses", uses[order])
    folder.save("use_owners", owners[types][order])
    folder.save_strings("use_words", text.vocabulary.names(unknown))
