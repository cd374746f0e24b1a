"""Train gensim's models on a corpus once, and keep their vectors in a cache folder."""

import os
import re
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from common import corpus_key
from gensim.models import FastText, KeyedVectors, Word2Vec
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


def train(words: Path, *, epochs: int = EPOCHS, kind=Word2Vec, **changes) -> tuple[Word2Vec, float]:
    """Return the model and the seconds that five epochs take, scaled up from `epochs`."""
    settings = {"window": 2, "negative": 5, "min_count": LEAST_COUNT, "sample": 1e-4, "sg": 1}
    workers = len(os.sched_getaffinity(0))
    model = kind(vector_size=DIMENSIONS, workers=workers, seed=1, **settings | changes)
    started = time.perf_counter()
    model.build_vocab(corpus_file=str(words))
    scanned = time.perf_counter()
    model.train(corpus_file=str(words), total_words=model.corpus_total_words, epochs=epochs)
    trained = time.perf_counter()
    return model, scanned - started + (trained - scanned) * EPOCHS / epochs


def word2vec(kind: str, files: Sequence[Path], cache: Path) -> Path:
    """The file of `skip-gram` or `cbow` vectors."""

    def fit():
        words = plain_words(files, cache)
        keyed = train(words, sg=int(kind != "cbow"))[0].wv
        return keyed.index_to_key, keyed.vectors

    return cached(kind, files, cache, fit)


def fasttext(files: Sequence[Path], cache: Path, asked: Iterable[str]) -> Path:
    """The file of fastText's vectors for some words, which it spells out if it never saw them."""
    whole = cache / f"fasttext-{corpus_key(files)}.kv"
    if not whole.exists():
        model = train(plain_words(files, cache), kind=FastText, min_count=5, bucket=500_000)[0]
        model.wv.save(str(whole))
    keyed, words = KeyedVectors.load(str(whole), mmap="r"), sorted({w.lower() for w in asked})
    return write_vectors(whole.with_suffix(".bin"), words, keyed[words])
