"""Any amount of text with the statistics of a real one, whose words and pairs keep growing.

It walks through the real text, and at a content word often jumps to another use of that word. Some
words give way to others of like frequency, and rare ones take endings, which makes new words.
"""

from pathlib import Path

import numba
import numpy as np

from spembed.embedding.corpus import open_corpus
from spembed.options import ReadOptions, RuntimeOptions
from spembed.text.stream import TokenStream

WORDS_PER_FILE, TOKENS_PER_WORD = 10_000_000, 1.18
CONTENT, RARE, JUMPS, SWAPS, ENDINGS = 200, 50_000, 0.3, 0.1, 0.3


@numba.njit(nogil=True)
def walk(tokens, places, first_places, letters, first_letters, size, seed):
    np.random.seed(seed)
    out, filled, at = np.empty(12 * size, np.uint8), 0, np.random.randint(len(tokens))
    for _ in range(size):
        token = tokens[at]
        if token >= CONTENT:
            if np.random.random() < JUMPS:
                at = places[np.random.randint(first_places[token], first_places[token + 1])]
            if np.random.random() < SWAPS:
                token = int(token * (1 - 0.2 * np.random.random()))
        at = (at + 1) % len(tokens)
        first = first_letters[token]
        for letter in range(first, min(first_letters[token + 1] - 1, first + 40)):
            out[filled] = letters[letter]
            filled += 1
        is_new = token >= RARE and np.random.random() < ENDINGS
        ending = int(1 / (np.random.random() + 1e-4)) if is_new else 0
        while ending:
            out[filled], ending = 97 + ending % 26, ending // 26
            filled += 1
        out[filled] = 32
        filled += 1
    return out[:filled]


def generate(workspace: Path, folder: Path, files: int) -> list[Path]:
    """Files of about ten million words each, from a workspace's text."""
    with open_corpus(RuntimeOptions(workspace), None, ReadOptions()) as reading:
        stream, letters = (
            TokenStream.open(reading.vocabulary),
            reading.vocabulary.folder.load("words"),
        )
        tokens = np.concatenate(
            [s.tokens[s.start : s.stop] for s in map(stream.read, stream.shards)]
        )
        places = np.argsort(tokens, kind="stable").astype(np.int32)
        first_places = np.append(0, np.cumsum(np.bincount(tokens)))
        source = (
            tokens,
            places,
            first_places,
            letters,
            np.append(0, np.flatnonzero(letters == 32) + 1),
        )
        size, names = (
            int(WORDS_PER_FILE * TOKENS_PER_WORD),
            [folder / f"{n}.txt" for n in range(files)],
        )
        reading.runner.each(lambda n: walk(*source, size, n).tofile(names[n]), range(files))
    return names
