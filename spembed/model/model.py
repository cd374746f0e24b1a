"""A model as the rest of the package sees it: its words, vectors, flags and relations."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np

from spembed.arrays import Array, unit_rows
from spembed.errors import SpembedError
from spembed.model.lookup import Lookup, NormaliserSettings
from spembed.model.saved import SavedModel
from spembed.numeric.saving import has_matrix, load_compressed, load_numbers, load_space
from spembed.numeric.spaces import Matrix, Space, as_dense
from spembed.text.derivation import Morphology

# Words or vectors to add up, each with its weight.
WordSum: TypeAlias = Sequence[tuple[str | Array, float]]

_ENOUGH_CONTRASTS, _CENTRED_WORDS = 1000, 8000


class Model:
    """Words and their vectors. `forms` has the pooled forms, their rows and their counts."""

    def __init__(
        self,
        words: list[str],
        space: Space,
        saved: SavedModel | None = None,
        name: str = "",
        lookup: Lookup | None = None,
    ) -> None:
        self.words, self.space, self.saved, self.name = words, space, saved, name
        self.forms: tuple[list[str], Array, Array] = [], np.empty(0, int), np.empty(0, int)
        if saved:
            forms = saved.files.load_strings("forms")
            rows = saved.files.indices("form_rows", (len(forms),), 0, len(words))
            self.forms = forms, rows, saved.files.array("form_counts", (np.int64,), (len(forms),))
        pooled = dict(zip(self.forms[0], self.forms[1].tolist(), strict=True))
        self.lookup = lookup or Lookup(
            words,
            pooled,
            _normaliser(saved) if saved else NormaliserSettings(),
            _why_unknown(saved),
        )
        self._tables: dict[str, tuple[Array, Array, Array]] = {}
        self._is_filled: dict[str, bool] = {}
        self._inferred: Mapping[str, Matrix] | None = None
        self._refuse: Callable[[str], None] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        if self.saved:  # Its arrays are views of the saved files, which are pickled once.
            return _from_saved, (self.saved, self.name)
        return Model, (self.words, self.space, None, Path(self.name).name)

    def without_text(self) -> "Model":
        if self.saved is None or not self.saved.has_text:
            return self
        return Model(self.words, self.space, self.saved.without_text(), self.name)

    def with_inferred(
        self, inferred: Mapping[str, Matrix], refuse: Callable[[str], None] | None = None
    ) -> "Model":
        """Return a view of this model in which some unknown words have vectors too.

        `refuse` raises the error for any other unknown word, in place of the usual one.
        """
        view = object.__new__(Model)
        vars(view).update(vars(self), _inferred=inferred, _refuse=refuse)
        return view

    def has(self, word: object) -> bool:
        return self.lookup.find(word) is not None or word in (self._inferred or ())

    def rows(self, words: Iterable[str]) -> Array:
        """Return each word's row. An unknown word is refused."""
        return np.array([self.lookup.row(word) for word in words], np.int64)

    def known_rows(self, words: Iterable[str]) -> Array:
        return np.array([row for row in map(self.lookup.find, words) if row is not None], np.int64)

    def vectors(self, words: Iterable[str]) -> Array:
        """Return a dense unit row for each word."""
        if self._inferred is None:
            return self.space.rows(self.rows(words))
        rows = [self._inferred[w] if w in self._inferred else self._own(w) for w in words]
        return np.vstack([np.empty((0, self.space.shape[1]), np.float32), *map(as_dense, rows)])

    def _own(self, word: str) -> Array:
        if self._refuse and not self.has(word):
            self._refuse(word)
        return self.space.rows(self.rows([word]))

    def cosines(self, pairs: Sequence[tuple[str, str]]) -> Array:
        """Return the similarity of each pair of words."""
        if self._inferred is not None:
            return np.array([np.dot(*self.vectors(pair)) for pair in pairs], np.float32)
        rows = self.rows(word for pair in pairs for word in pair)
        return self.space.cosines(rows[0::2], rows[1::2])

    def cosines_or_zero(self, pairs: Sequence[tuple[str, str]]) -> Array:
        """Return `cosines`, with 0 for a pair that has an unknown word."""
        known = [i for i, pair in enumerate(pairs) if all(map(self.has, pair))]
        cosines = np.zeros(len(pairs), np.float32)
        cosines[known] = self.cosines([pairs[i] for i in known])
        return cosines

    def scores(self, sums: Sequence[WordSum]) -> Array:
        """Return the cosine of each sum with each of the model's words."""
        totals = np.zeros((len(sums), self.space.shape[1]), np.float32)
        for total, terms in zip(totals, sums, strict=True):
            for word, weight in terms:
                vector = word if isinstance(word, np.ndarray) else self.vectors([word])[0]
                if vector.shape != total.shape:
                    raise SpembedError(f"The vector's shape is {vector.shape}. Give {total.shape}.")
                total += weight * vector
        return self.space.scores(unit_rows(totals))

    @cached_property
    def counts(self) -> Array:
        return self.require_saved("Counting").files.array("counts", (np.int64,), (len(self.words),))

    def pooled_under(self, row: int) -> list[tuple[str, int]]:
        """Return the spellings that the text has of a word, with their counts, commonest first."""
        forms, rows, counts = self.forms
        found = [(forms[at], int(counts[at])) for at in np.flatnonzero(rows == row)]
        found.append((self.words[row], int(self.counts[row]) - sum(count for _, count in found)))
        return sorted((entry for entry in found if entry[1] > 0), key=lambda entry: -entry[1])

    def see_also(self, row: int) -> list[str]:
        """Return a word's forms that have an entry of their own, and any word whose form it is."""
        if self.saved is None or not self.saved.files.has("apart"):
            return []
        rows = list(map(self.lookup.find, self.saved.files.load_strings("apart")))
        pairs = (pair for pair in zip(rows[::2], rows[1::2], strict=False) if row in pair)
        others = {other for pair in pairs for other in pair if other is not None} - {row}
        return [self.words[other] for other in sorted(others)]

    @cached_property
    def repeated_forms(self) -> dict[int, dict[str, int]]:
        """Each row's pooled forms that occur more than once, with their counts."""
        (forms, rows, counts), found = self.forms, dict[int, dict[str, int]]()
        for at in np.flatnonzero(counts > 1).tolist():
            found.setdefault(int(rows[at]), {})[forms[at]] = int(counts[at])
        return found

    def fold_entry(self, entry: str) -> str:
        """Return a list's entry folded, in its own letter case only if the model keeps that."""
        keep_case = self.saved is None or self.saved.record.keep_case
        return self.lookup.normaliser.tokenization.fold_entry(entry, keep_case=keep_case)

    def require_saved(self, purpose: str) -> SavedModel:
        """Return the saved model, or refuse the `purpose` if this is only a vector file."""
        if self.saved is None:
            raise SpembedError(
                f"{purpose} needs a model that spembed built; {self.name} holds only vectors."
            )
        return self.saved

    def related(self, relation: str, row: int) -> tuple[Array, Array]:
        """Return the rows that may stand in a relation to a row, and their scores."""
        if relation not in self._tables:
            files, size = self.require_saved(f"Finding {relation}").files, len(self.words)
            self._tables[relation] = load_compressed(files, relation, size, size)
        scores, columns, pointers = self._tables[relation]
        return columns[pointers[row] : pointers[row + 1]], scores[pointers[row] : pointers[row + 1]]

    def has_relation(self, relation: str) -> bool:
        if relation not in self._is_filled:
            files = self.saved.files if self.saved else None
            self._is_filled[relation] = bool(
                files and has_matrix(files, relation) and files.load(f"{relation}-values").size
            )
        return self._is_filled[relation]

    def scores_of(self, relation: str, row: int) -> dict[int, float]:
        """Return `related` by row, and nothing if the model lacks the relation."""
        if not self.has_relation(relation):
            return {}
        return dict(zip(*(part.tolist() for part in self.related(relation, row)), strict=True))

    def sure_opposites(self, row: int, *, likely: bool = False) -> tuple[Array, Array]:
        """Return the ids and scores of a row's possible opposites, or only its `likely` ones."""
        (rows, scores), record = self.related("opposites", row), self.require_saved("").record
        sure = scores >= max(record.sure_opposite, record.likely_opposite * likely)
        return rows[sure], scores[sure]

    @cached_property
    def lack_of_contrast(self) -> str | None:
        """Why an empty list of opposites says nothing about the word, if so."""
        record = self.require_saved("Finding opposites").record
        seen = [p.count for p in record.patterns if p.role in ("antonym", "contrast")]
        if not seen:
            return (
                "This model has no contrast patterns, so it cannot show opposites. Add some to "
                "patterns.txt, like `either X or Y | contrast`, or supply more text."
            )
        if sum(seen) < _ENOUGH_CONTRASTS:
            return (
                f"The text is too small to show contrast: its patterns for it occur {sum(seen):,} "
                "times. The word may well have an opposite. Supply more text."
            )
        return None

    @cached_property
    def function_rows(self) -> Array:
        if self.saved is None or not self.saved.files.has("function_rows"):
            return np.empty(0, np.int64)
        return self.saved.files.indices("function_rows", (None,), 0, len(self.words))

    @cached_property
    def classes(self) -> Array | None:
        """Each word's class vector, if the text was large enough to show them."""
        if self.saved is None or not self.saved.files.has("classes"):
            return None
        return load_numbers(self.saved.files, "classes", (len(self.words), None))

    @cached_property
    def topics(self) -> Array | None:
        """A short unit vector for each word, from the words around it in the text alone."""
        if self.saved is None or not self.saved.files.has("topics"):
            return None
        topics = load_numbers(self.saved.files, "topics", (len(self.words), None))
        return unit_rows(topics - topics[:_CENTRED_WORDS].mean(axis=0))

    @property
    def has_prior(self) -> bool:
        return bool(self.saved and self.saved.record.settings.get("prior"))

    @cached_property
    def morphology(self) -> Morphology:
        return Morphology(self.words)

    @cached_property
    def is_name(self) -> Array:
        if self.saved is None or not self.saved.files.has("is_name"):
            return np.zeros(len(self.words), bool)
        return self.saved.files.array("is_name", (np.bool_,), (len(self.words),))


def _normaliser(saved: SavedModel) -> NormaliserSettings:
    listed = saved.files.load_strings("term_words") if saved.files.has("term_words") else []
    term_words = dict(zip(listed[::2], listed[1::2], strict=False))
    return NormaliserSettings(
        saved.record.keep_case, saved.record.tokenization, saved.record.same, term_words
    )


def _why_unknown(saved: SavedModel | None) -> str:
    if saved is None:
        return "The vector file does not list it."
    least, most = saved.record.settings["min_count"], saved.record.settings["max_words"]
    reason = f"be among the {most:,} commonest (--max-words)" if most else "stand in a pattern"
    return (
        f"A word must reach --min-count {least} and {reason}; several words need --terms or "
        "--phrases. Try another word or more text, or guess with `similar --infer`."
    )


def _from_saved(saved: SavedModel, name: str) -> Model:
    record, words = saved.record, saved.files.load_strings("words")
    saved.files.require("words", len(words) == record.vocabulary)
    space = load_space(saved.files, len(words), record.dimensions, record.neighbour_weight)
    return Model(words, space, saved, name)


def open_model(path: Path, workspace: Path | None = None) -> Model:
    return _from_saved(SavedModel.open(path, workspace), path.resolve().name)
