"""The object that users query. Heavy modules load on first use, to keep a cold query quick."""

import sys
from collections.abc import Iterable
from functools import reduce
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from spembed.arrays import Array, unit_rows
from spembed.errors import SpembedError, UnknownWordError, import_extra, shown
from spembed.model.queries import Similarities, Words, model_of, word_list
from spembed.model.scorers import Mixture, Model, open_model
from spembed.numeric.spaces import space_of
from spembed.options import PathLike, check_number
from spembed.progress import log
from spembed.runner import Runner
from spembed.thesaurus.entries import Thesaurus, ThesaurusOptions

if TYPE_CHECKING:
    from spembed.analysis.axes import Placed, Poles
    from spembed.analysis.change import Change
    from spembed.analysis.concordance import Concordance
    from spembed.analysis.explain import Explanation
    from spembed.analysis.sketch import Collocate
    from spembed.model.oov.inferring import Inference
    from spembed.text.fields.subcorpora import Where

DEFAULT_GAMMA = 0.8


class Vectors(Similarities[Model]):
    """Word vectors of unit length. Get them from `build`, `load` or a `Workspace`."""

    @property
    def name(self) -> str:
        """The name of the model's folder, or the path of its vector file."""
        return self._model.name

    def __repr__(self) -> str:
        return f"<Vectors {self.name!r}: {len(self):,} words, {self.vector_size:,} dimensions>"

    def __reduce__(self) -> tuple[object, ...]:
        return Vectors, (self._model,)

    def __deepcopy__(self, memo: object) -> "Vectors":
        return self  # Nothing changes a model, and scikit-learn's `clone` would copy it all.

    @property
    def vector_size(self) -> int:
        """The number of dimensions. A sparse model has at least one for each word."""
        return self._model.space.shape[1]

    @property
    def settings(self) -> dict[str, Any]:
        """What the model was built with; empty for vectors from a file."""
        return self._model.saved.settings if self._model.saved else {}

    @property
    def moved(self) -> float | None:
        """The median cosine with the model that this one was aligned to, if there was one."""
        return self._model.saved.record.moved if self._model.saved else None

    def __getitem__(self, words: Words | int | Iterable[int]) -> Array:
        """The vector of a word or a row's number, or a row for each of several."""
        is_one = isinstance(words, str) or not isinstance(words, Iterable)
        keys: Any = [words] if is_one else words
        rows = self._model.vectors(map(self._word, keys))
        return rows[0] if is_one else rows

    def _word(self, key: Any) -> str:
        if not isinstance(key, Integral):
            return key
        if not -len(self) <= int(key) < len(self):
            raise UnknownWordError(f"There is no row {key}. Give 0 to {len(self) - 1}, or a word.")
        return self.index_to_key[key]

    def antonyms(self, word: str, topn: int = 10) -> list[tuple[str, float]]:
        """A word's opposites, best first, with scores from 0 to 1. Often there are none."""
        return self._model.opposites(self._model.lookup.row(word), topn)

    def forms(self, word: str) -> list[tuple[str, int]]:
        """The spellings that were pooled under a word's headword, with their counts."""
        return self._model.pooled_under(self._model.lookup.row(word))

    def _known(self, words: list[str]) -> list[str]:
        """Those of some words that have a vector, of which there must be one."""
        known, unknown = [w for w in words if w in self], [w for w in words if w not in self]
        if unknown and not known:
            self._model.lookup.row(unknown[0])
        if unknown:
            log.warning("Left out, for lack of a vector: %s.", ", ".join(map(shown, unknown)))
        return known

    def expand(
        self, seeds: Words, against: Words | None = None, topn: int = 50
    ) -> list[tuple[str, float]]:
        """Grow a lexicon: words like the seeds, and unlike the words `against` them."""
        liked, disliked = self._known(word_list(seeds)), self._known(word_list(against))
        if not liked:
            raise SpembedError("expand got no seed. Give at least one word.")
        scores = self[liked].mean(axis=0)[None]
        scores = self._model.space.scores(scores)[0]
        if disliked:
            scores -= np.maximum(self._model.space.scores(self[disliked].mean(axis=0)[None])[0], 0)
        scores[self._model.rows(liked + disliked)] = 0
        for row in self._model.rows(liked) if self._model.saved else ():
            scores[self._model.sure_opposites(row)[0]] = 0
        scores[reduce(np.intersect1d, map(self._model.unlisted, liked))] = 0
        return self._model.best(np.maximum(scores, 0), topn)

    def infer(self, word: str) -> Array:
        """The vector of any word or phrase: its own, or else one from its spelling and uses."""
        from spembed.model.oov.inferring import InferringModel

        return InferringModel(self._model, [word]).vectors([word])[0]

    def inference(self, word: str) -> "Inference | None":
        """What `infer` would rest on, and whether that is `weak`; None for a word with a vector."""
        from spembed.model.oov.inferring import inference_of

        return inference_of(self._model, word)

    def explain(
        self, first: str, second: str, examples: int = 3, *, infer: bool = False
    ) -> "Explanation":
        """The counts, sentences and neighbours behind a similarity.

        `examples` is the most sentences for a pattern. With `infer`, unknown words get vectors.
        """
        from spembed.analysis.explain import explain

        examples = check_number("examples", examples, 0, 100, whole=True)
        return explain(self._model, first, second, examples, infer=infer)

    def uses(
        self,
        word: str,
        other: str | None = None,
        *,
        topn: int | None = 20,
        good: bool = False,
        where: "Where" = None,
        by: str | None = None,
    ) -> "Concordance":
        """A concordance of a word or phrase in all its forms: a list, with `count` and `groups`.

        Args:
            other: Keep only the sentences that hold this word too.
            topn: How many uses, from all over the text; None for all.
            good: Give the sentences that a dictionary would, best first.
            where: Conditions on the documents' fields, such as "year>=1946,party=Republican".
            by: Count the uses by this field. "year/10" makes spans of ten.
        """
        from spembed.analysis.concordance import concordance
        from spembed.analysis.indexed_text import indexed_text

        top = sys.maxsize if topn is None else check_number("top", topn, 0, np.inf, whole=True)
        return concordance(
            indexed_text(self._model), word, other, top, good=good, where=where, by=by
        )

    def collocates(
        self, word: str, topn: int = 40, *, versus: str | None = None, where: "Where" = None
    ) -> "list[Collocate]":
        """The words that go with a word, best first, or those that part it from `versus`."""
        from spembed.analysis.indexed_text import indexed_text
        from spembed.analysis.sketch import Sketcher

        text, top = indexed_text(self._model), check_number("top", topn, 1, np.inf, whole=True)
        documents = text.fields.select(where)
        found, counts = text.find(word, documents), text.counts(documents)
        if versus is None:
            return Sketcher(text).collocates(found, counts, top)
        return Sketcher(text).differences(found, text.find(versus, documents), counts, top)

    def changes(
        self,
        first: str,
        second: str,
        topn: int | None = 20,
        *,
        words: Words | None = None,
        where: "Where" = None,
    ) -> "list[Change]":
        """The words whose use differs most between two parts, such as "year<1900" and "year>1945".

        With `topn=None`, every word that can be tested. With `words`, only those.
        """
        from spembed.analysis.change import changes
        from spembed.analysis.indexed_text import indexed_text

        text, listed = indexed_text(self._model), None if words is None else word_list(words)
        top = None if topn is None or listed else check_number("top", topn, 1, np.inf, whole=True)
        return changes(text, [first, second], listed, top, text.fields.select(where))

    def axis(
        self, poles: "Poles", words: Words | None = None, *, topn: int = 10, where: "Where" = None
    ) -> "list[Placed]":
        """Place words between poles such as "rich:poor", or a list of such pairs.

        Without `words`, the `topn` common words at each end. With `where`, as they are used there.
        """
        from spembed.analysis.axes import place

        top = check_number("top", topn, 1, np.inf, whole=True)
        return place(self._model, poles, None if words is None else word_list(words), top, where)

    def thesaurus(
        self,
        words: Iterable[str] | None = None,
        *,
        threshold: float | None = None,
        topn: int = 5,
        mutual: bool = False,
        kinds: str | Iterable[str] | None = None,
        confidence: float | None = None,
        search: bool = False,
        review: PathLike | None = None,
        previous: PathLike | None = None,
        encoding: str | None = None,
        jobs: int | None = None,
        memory: str | int | None = None,
    ) -> "Thesaurus":
        """Abbreviations, spellings and confirmed synonyms for some words or all.

        Args:
            words: The headwords. By default, all.
            threshold: An entry's least cosine.
            confidence: Let in unconfirmed entries too, from this confidence on.
            topn: The most entries for a word.
            mutual: Keep only words that list each other.
            kinds: Some of abbreviation, spelling, synonym, derivation and related. By default,
                the first three.
            search: Add weighted expansions for queries, from the words that share documents.
            review, encoding: A review file, which is obeyed and updated, and its encoding.
            jobs, memory: The number of threads, and a budget such as "2G".
        """
        from spembed.thesaurus.compiling import compile_thesaurus
        from spembed.thesaurus.reviewing import open_review, reviewed
        from spembed.thesaurus.shipped import missing_from, read_shipped

        listed, runner = None if words is None else word_list(words), Runner.create(jobs, memory)
        options = ThesaurusOptions(listed, threshold, topn, mutual, kinds, confidence, search)
        table = None if review is None else open_review(self._model, Path(review), encoding)
        shipped = None if previous is None else read_shipped(Path(previous))
        found = compile_thesaurus(self._model, options, runner, shipped)
        found = found if table is None else reviewed(self._model, found, options, table, runner)
        before = shipped.entries if shipped else {}
        found.added, found.removed = missing_from(before, found), missing_from(found, before)
        return found

    def export(
        self,
        path: PathLike,
        format: str | None = None,
        *,
        dim: int | None = None,
        force: bool = False,
    ) -> tuple[int, int]:
        """Write the vectors for another tool. Returns the numbers of keys and dimensions.

        Args:
            format: word2vec, word2vec-binary, glove, spacy, projector or scipy.
            dim: Project to this many dimensions. A sparse model gets 300 by default.
            force: Replace the file even if it is not spembed's own, untouched export.
        """
        from spembed.model.export import export

        return export(self._model, Path(path), format, dim, force=force)

    def to_gensim(self, dim: int | None = None) -> Any:
        """gensim's KeyedVectors, with the keys that `export` writes."""
        from spembed.model.export import dense_matrix, export_keys

        library = import_extra("gensim.models", "benchmarks", "to_gensim")
        matrix, (keys, rows) = dense_matrix(self._model, dim), export_keys(self._model)
        keyed = library.KeyedVectors(matrix.shape[1])
        keyed.add_vectors(keys, matrix[rows])
        return keyed

    def save(self, path: PathLike, *, text: bool = False, force: bool = False) -> None:
        """Save the model as a folder that `load` opens.

        With `text` the folder holds the whole corpus, for `explain` to quote. With `force` it may
        replace another model.
        """
        from spembed.sharing import save_copy

        save_copy(self._model, Path(path), text=text, force=force)


class JointModel(Similarities[Mixture]):
    """gamma * cos(ours) + (1 - gamma) * cos(other). A model that lacks a word adds 0."""

    def __init__(self, ours: Vectors, other: Vectors, gamma: float = DEFAULT_GAMMA) -> None:
        super().__init__(
            Mixture(model_of(ours), model_of(other), check_number("gamma", gamma, 0, 1))
        )

    @property
    def gamma(self) -> float:
        return self._model.gamma

    @gamma.setter
    def gamma(self, gamma: float) -> None:
        self._model.gamma = check_number("gamma", gamma, 0, 1)


def load(path: PathLike, *, encoding: str | None = None) -> Vectors:
    """Open a model's folder, or anyone's word2vec, GloVe or fastText `.vec` file."""
    if Path(path).is_dir():
        return Vectors(open_model(Path(path)))
    from spembed.model.vector_files import read_vector_file

    words, matrix = read_vector_file(Path(path), encoding)
    return Vectors(Model(words, space_of(unit_rows(matrix)), name=str(path)))
