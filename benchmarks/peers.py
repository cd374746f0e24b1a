"""Train gensim's models on a corpus once, and keep their vectors in a cache folder."""

import os
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from common import corpus_key
from gensim.models import KeyedVectors, Word2Vec
from xopen import xopen

EPOCHS, DIMENSIONS, LEAST_COUNT = 5, 300, 20
WORD = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")


def plain_words(files: Sequence[Path], cache: Path) -> Path:
    """Write the lower-cased words that gensim's `corpus_file` reads. Never timed."""
    target = cache / f"words-{corpus_key(files)}.txt"
    if not target.exists():
        cache.mkdir(parents=True, exist_ok=True)
        draft = target.with_suffix(".part")
        with draft.open("w", encoding="utf-8") as out:
            for file in sorted(files):
                with xopen(file, "rt", encoding="utf-8") as lines:
                    for line in lines:
                        words = WORD.findall(line.lower().replace("\u2019", "'"))
                        out.write(" ".join(words) + "\n")
        draft.replace(target)
    return target


def write_vectors(target: Path, words: Sequence[str], matrix: np.ndarray) -> Path:
    keyed, draft = KeyedVectors(matrix.shape[1]), target.with_suffix(".part")
    keyed.add_vectors(list(words), matrix)
    keyed.save_word2vec_format(str(draft), binary=True)
    return draft.replace(target)


def cached(kind: str, files: Sequence[Path], cache: Path, fit: Callable[[], tuple]) -> Path:
    """The file of the words and vectors that `fit` returns."""
    target = cache / f"{kind}-{corpus_key(files)}.bin"
    return target if target.exists() else write_vectors(target, *fit())


def train(words: Path, **changes) -> tuple[Word2Vec, float]:
    """Return a model with the settings of Schwartz and others, and the seconds that it took."""
    settings = {"window": 2, "negative": 5, "min_count": LEAST_COUNT, "sample": 1e-4, "sg": 1}
    settings |= {"vector_size": DIMENSIONS, "workers": len(os.sched_getaffinity(0))}
    started = time.perf_counter()
    model = Word2Vec(corpus_file=str(words), epochs=EPOCHS, **settings | changes)
    return model, time.perf_counter() - started


def word2vec(kind: str, files: Sequence[Path], cache: Path) -> Path:
    """The file of `skip-gram` or `cbow` vectors."""

    def fit():
        words = plain_words(files, cache)
        keyed = train(words, sg=int(kind != "cbow"))[0].wv
        return keyed.index_to_key, keyed.vectors

    return cached(kind, files, cache, fit)
