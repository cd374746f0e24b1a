"""The object that users query. Heavy modules load on first use, to keep a cold query quick."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from spembed.arrays import Array, unit_rows
from spembed.embedding.spaces import DenseSpace, Space
from spembed.errors import SpembedError, import_extra
from spembed.settings import check_number
from spembed.vectors.folder import RECORD, SavedModel, read_record, write_model
from spembed.vectors.lookup import Lookup
from spembed.vectors.queries import Query, Similarities, Words, word_list

if TYPE_CHECKING:
    from spembed.vectors.explaining import Explanation

# Stored opposites below this score are doubtful: a thesaurus avoids them, `antonyms` omits them.
SURE_OPPOSITE = 0.5


class Vectors(Similarities):
    """Word vectors of unit length. Get them from `build`, `load` or a `Workspace`."""

    def __init__(
        self, words: list[str], space: Space, saved: SavedModel | None = None, name: str = ""
    ) -> None:
        self.index_to_key, self.name = words, name
        self._space, self._saved = space, saved
        self._forms = saved.forms() if saved else ([], np.empty(0, int), np.empty(0, int))
        forms = dict(zip(self._forms[0], self._forms[1].tolist(), strict=True))
        keep_case = saved.record["keep_case"] if saved else None
        self._lookup = Lookup(words, forms, keep_case, _why_unknown(saved))

    def __repr__(self) -> str:
        return f"<Vectors {self.name!r}: {len(self):,} words, {self.vector_size:,} dimensions>"

    def __deepcopy__(self, memo: object) -> "Vectors":
        return self  # Nothing changes a model, and scikit-learn's `clone` would copy it all.

    @property
    def vector_size(self) -> int:
        """The number of dimensions. A sparse model has at least one for each word."""
        return self._space.shape[1]

    @property
    def settings(self) -> dict[str, Any]:
        """What the model was built with; empty for vectors from a file."""
        return asdict(self._saved.settings) if self._saved else {}

    def __getitem__(self, words: Words) -> Array:
        """A word's vector, or a row for each of several words."""
        rows = self._space.rows(self._rows(word_list(words)))
        return rows[0] if isinstance(words, str) else rows

    def _rows(self, words: Iterable[str]) -> Array:
        return np.array([self._lookup.row(word) for word in words], np.int64)

    def _cosines(self, pairs: Sequence[tuple[str, str]]) -> Array:
        rows = self._rows(word for pair in pairs for word in pair)
        return self._space.cosines(rows[0::2], rows[1::2])

    def _cosines_or_zero(self, pairs: Sequence[tuple[str, str]]) -> Array:
        known = [i for i, (first, second) in enumerate(pairs) if first in self and second in self]
        cosines = np.zeros(len(pairs), np.float32)
        cosines[known] = self._cosines([pairs[i] for i in known])
        return cosines

    def _scores(self, queries: Sequence[Query]) -> Array:
        sums = np.zeros((len(queries), self.vector_size), np.float32)
        for total, query in zip(sums, queries, strict=True):
            total += np.array([weight for _, weight in query]) @ self[[word for word, _ in query]]
        return self._space.scores(unit_rows(sums))

    def _evidence(self, purpose: str) -> SavedModel:
        if self._saved is None:
            raise SpembedError(
                f"{purpose} needs a model that spembed built; {self.name} holds only vectors."
            )
        return self._saved

    @cached_property
    def _opposites(self) -> tuple[Array, Array, Array]:
        return self._evidence("Finding opposites").compressed("opposites", len(self))

    def _opposites_of(self, row: int) -> tuple[Array, Array]:
        """The rows that may be opposite to a row, and their scores."""
        scores, columns, pointers = self._opposites
        return columns[pointers[row] : pointers[row + 1]], scores[pointers[row] : pointers[row + 1]]

    def antonyms(self, word: str, topn: int = 10) -> list[tuple[str, float]]:
        """A word's opposites, best first, with scores from 0 to 1. Often there are none."""
        rows, scores = self._opposites_of(self._lookup.row(word))
        sure = np.zeros(len(self), np.float32)
        sure[rows] = scores * (scores >= SURE_OPPOSITE)
        return self._best(sure, topn)

    def expand(
        self, seeds: Words, against: Words | None = None, topn: int = 50
    ) -> list[tuple[str, float]]:
        """Grow a lexicon: words like the seeds, and unlike the words `against` them."""
        liked, disliked = word_list(seeds), word_list(against)
        if not liked:
            raise SpembedError("expand got no seed. Give at least one word.")
        scores = self[liked].mean(axis=0)[None]
        scores = self._space.scores(scores)[0]
        if disliked:
            scores -= np.maximum(self._space.scores(self[disliked].mean(axis=0)[None])[0], 0)
        scores[self._rows(liked + disliked)] = 0
        for row in self._rows(liked) if self._saved else ():
            opposed, sureness = self._opposites_of(row)
            scores[opposed[sureness >= SURE_OPPOSITE]] = 0
        return self._best(np.maximum(scores, 0), topn)

    def explain(self, first: str, second: str, examples: int = 3) -> "Explanation":
        """The counts, sentences and neighbours behind a similarity."""
        from spembed.vectors.explaining import explain

        return explain(self, first, second, check_number("examples", examples, 0, 100, whole=True))

    def thesaurus(
        self,
        words: Iterable[str] | None = None,
        *,
        threshold: float | None = None,
        topn: int = 5,
        mutual: bool = False,
    ) -> dict[str, list[tuple[str, float]]]:
        """Synonyms for some words or all of them, with opposites left out."""
        from spembed.vectors.thesaurus import find_synonyms

        return find_synonyms(
            self, None if words is None else word_list(words), threshold, topn, mutual
        )

    def export(
        self, path: str | os.PathLike[str], format: str | None = None, *, dim: int | None = None
    ) -> tuple[int, int]:
        """Write the vectors for another tool. Returns the numbers of keys and dimensions."""
        from spembed.vectors.exporting import export

        return export(self, Path(path), format, dim)

    def to_gensim(self, dim: int | None = None) -> Any:
        """gensim's KeyedVectors, with the keys that `export` writes."""
        from spembed.vectors.exporting import dense_matrix, export_keys

        library = import_extra("gensim.models", "benchmarks", "to_gensim")
        matrix, (keys, rows) = dense_matrix(self, dim), export_keys(self)
        keyed = library.KeyedVectors(matrix.shape[1])
        keyed.add_vectors(keys, matrix[rows])
        return keyed

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the whole model, evidence included, as a folder that `load` opens."""
        saved = self._evidence("Saving a model folder")
        saved.check_present()
        write_model(Path(path), saved.record, lambda out: out.link_from(saved.folder, ["*.sp.*"]))
        self._saved = SavedModel.open(Path(path))


def _why_unknown(saved: SavedModel | None) -> str:
    if saved is None:
        return "The vector file does not list it."
    settings = saved.settings
    reason = (
        f"be among the {settings.max_words:,} commonest (--max-words)" if settings.max_words else ""
    )
    return (
        f"A word must reach --min-count {settings.min_count} and {reason or 'stand in a pattern'}; "
        "several words need --terms or --phrases. Try another word, or build with more text."
    )


def load(path: str | os.PathLike[str]) -> Vectors:
    """Open a model's folder, or anyone's word2vec, GloVe or fastText `.vec` file."""
    location = Path(path)
    if not location.is_dir():
        from spembed.vectors.reading import read_vector_file

        words, matrix = read_vector_file(location)
        return Vectors(words, DenseSpace(unit_rows(matrix)), name=str(path))
    while True:
        saved = SavedModel.open(location)
        try:
            return Vectors(saved.words(), saved.space(), saved, location.resolve().name)
        except SpembedError:
            # A build may have replaced the model while it was being opened.
            if not (location / RECORD).exists() or read_record(location) == saved.record:
                raise
