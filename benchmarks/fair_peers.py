"""gensim's models with the same words and care as ours.

A peer reads the text as a model's own headwords, and its vectors are centred. Its window, width
and epochs come from a small search on the tuned half of the ratings.
"""

import json
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np
import peers
from common import corpus_key, headline
from gensim.models import FastText, KeyedVectors, Word2Vec

import spembed
from spembed.analysis.indexed_text import IndexedText
from spembed.evaluation.datasets import Ratings
from spembed.model.queries import model_of
from spembed.model.token_tables import STOP

KINDS = "skip-gram", "CBOW", "fastText"
# The search starts with enough epochs to see so many words, and gensim's five at least.
SEEN_WORDS = 50_000_000


@dataclass(frozen=True)
class Setting:
    kind: str
    window: int
    width: int
    epochs: int

    def __str__(self) -> str:
        return f"window {self.window}, width {self.width}, {self.epochs} epochs"


@dataclass(frozen=True)
class Trained:
    """A peer's vectors for the rated words, and what its training took."""

    setting: Setting
    vectors: spembed.Vectors
    seconds: float
    processor_seconds: float


def headword_text(ours: spembed.Vectors, files: Sequence[Path], cache: Path) -> Path:
    """Return a file with a line of headwords for each sentence. Writing it is never timed."""
    target = cache / f"headwords-{corpus_key(files)}.txt"
    if not target.exists():
        text = IndexedText(model_of(ours))
        names = np.array([*(f"{key(word)} " for word in ours), "\n"], object)
        with (draft := target.with_suffix(".part")).open("w", encoding="utf-8") as out:
            for rows in (text.read(shard, text.row_of) for shard in text.shards):
                out.write("".join(names[np.maximum(rows[(rows >= 0) | (rows == STOP)], -1)]))
        draft.replace(target)
    return target


def key(word: str) -> str:
    return "_".join(word.split())


def train(text: Path, setting: Setting) -> KeyedVectors:
    """Return a peer's vectors for every word of a text."""
    kind, more = (FastText, {"bucket": 500_000}) if setting.kind == "fastText" else (Word2Vec, {})
    return kind(
        corpus_file=str(text), sg=int(setting.kind != "CBOW"), window=setting.window,
        vector_size=setting.width, epochs=setting.epochs, min_count=1, sample=1e-4,
        workers=len(os.sched_getaffinity(0)), **more,
    ).wv  # fmt: skip


def centred(keyed: KeyedVectors, words: Sequence[str]) -> np.ndarray:
    """Return some words' unit vectors, less the mean of all."""
    rows = np.array([keyed.get_vector(word, norm=True) for word in words])
    return rows - keyed.get_normed_vectors().mean(axis=0)


@dataclass(frozen=True)
class Contest:
    """A text, our model of it, and the words that will be asked about. Results are cached."""

    files: Sequence[Path]
    ours: spembed.Vectors
    asked: Sequence[str]
    cache: Path

    def _cached(self, setting: Setting, name: str, work, spelling, rows_of) -> Trained:
        times = self.cache / f"{name}-{corpus_key(self.files)}.json"

        def fit():
            started = time.perf_counter(), time.process_time()
            keyed = work()
            took = time.perf_counter() - started[0], time.process_time() - started[1]
            times.write_text(json.dumps(took))
            # fastText also spells out the words that it never saw.
            known = [word for word in self.asked if spelling(word) in keyed]
            return list(map(key, known)), rows_of(keyed, list(map(spelling, known)))

        file = peers.cached(name, self.files, self.cache, fit)
        return Trained(setting, spembed.load(file), *json.loads(times.read_text()))

    def _headword(self, word: str) -> str:
        row = model_of(self.ours).lookup.find(word)
        return key(word.lower() if row is None else self.ours.index_to_key[row])

    def trained(self, setting: Setting) -> Trained:
        text = headword_text(self.ours, self.files, self.cache)
        name = "-".join(map(str, astuple(setting)))
        return self._cached(setting, name, lambda: train(text, setting), self._headword, centred)

    def by_default(self, kind: str) -> Trained:
        """Return the peer as gensim trains it when told nothing, on the words as written."""
        text = peers.plain_words(self.files, self.cache)
        options = {"sg": int(kind != "CBOW"), "workers": len(os.sched_getaffinity(0))}
        model = FastText if kind == "fastText" else Word2Vec
        return self._cached(
            Setting(kind, 5, 100, 5),
            f"{kind}-defaults",
            lambda: model(corpus_file=str(text), **options).wv,
            str.lower,
            KeyedVectors.__getitem__,
        )

    def best(self, kind: str, tuned: Ratings, *, only_window: bool = False) -> Trained:
        """Return the winner of a search that changes one setting at a time."""
        words = model_of(self.ours).saved.record.corpus.words
        best = self.trained(Setting(kind, 2, 100, min(max(round(SEEN_WORDS / words), 5), 25)))
        for name in ("window",) if only_window else ("window", "width", "epochs"):
            tried = [best, *map(self.trained, _others(best.setting, name))]
            best = max(tried, key=lambda one: headline(one.vectors, tuned))
        return best


def _others(setting: Setting, name: str) -> Iterator[Setting]:
    values = {"window": (1, 5), "width": (300,), "epochs": (2 * setting.epochs,)}[name]
    return (replace(setting, **{name: value}) for value in values)
