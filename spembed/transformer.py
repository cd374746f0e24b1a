"""Documents to vectors, inside a scikit-learn Pipeline."""

import os
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from spembed.arrays import Array
from spembed.errors import SpembedError, shown
from spembed.model.document_terms import TermSpotter
from spembed.model.queries import model_of
from spembed.text.formats.layout import OWN_TOKEN
from spembed.vectors import Vectors, load


def _chunks(document: Any) -> list[str]:
    if isinstance(document, str):
        return document.split()
    if isinstance(document, list | tuple | np.ndarray) and all(
        isinstance(w, str) for w in document
    ):
        return [OWN_TOKEN + word for word in document]
    raise SpembedError(
        f"The document {shown(document)} is no text. Give strings, or lists of words."
    )


def _documents(given: Any) -> list[Any]:
    """Return a document for each row. A table must have a single column."""
    if isinstance(given, str):
        raise SpembedError("Give a list of documents, not one string.")
    if len(getattr(given, "shape", ())) < 2:
        return list(given)
    if given.shape[1] != 1:
        raise SpembedError(f"The table has {given.shape[1]} columns. Give only that of the text.")
    return list(np.asarray(given)[:, 0])


class DocumentVectorizer(TransformerMixin, BaseEstimator):
    """A document's vector is the sum of its words' and terms' vectors, scaled to length 1.

    `vectors` is a model or the path of one. With `idf`, `fit` learns to weigh down the words that
    many documents hold. With `infer`, unknown words count too, as the rarest. A sparse model gives
    a sparse matrix.
    """

    def __init__(
        self, vectors: Vectors | str | os.PathLike[str], *, idf: bool = True, infer: bool = False
    ) -> None:
        self.vectors = vectors
        self.idf = idf
        self.infer = infer

    def __getstate__(self) -> dict[str, Any]:
        """Return the state, which holds a fitted model once, and no path."""
        state = dict(super().__getstate__())
        return state | {"vectors": state.get("vectors_", self.vectors)}

    def _count(self, documents: Iterable[Any]) -> tuple[sparse.csr_array, list[str]]:
        """Return a column for each of the model's words, and then for each that is to be
        inferred.
        """
        listed, size = _documents(documents), len(self.vectors_)
        if not any(map(_chunks, listed)):
            return sparse.csr_array((len(listed), size)), []
        lookup, counter = model_of(self.vectors_).lookup, CountVectorizer(analyzer=_chunks)
        counts, places = counter.fit_transform(listed), []

        def tokens(chunk: str) -> list[str]:
            return [chunk[1:]] if chunk[0] == OWN_TOKEN else lookup.tokens(chunk)

        unknown: dict[str, int] = {}
        for column, chunk in enumerate(counter.get_feature_names_out()):
            for word in tokens(chunk):
                row = lookup.find(word)
                if row is None and self.infer and any(map(str.isalpha, word)):
                    row = unknown.setdefault(word, size + len(unknown))
                places += [] if row is None else [(column, row)]
        entries = np.ones(len(places)), tuple(np.array(places, np.int32).reshape(-1, 2).T)
        words = sparse.csr_array(entries, shape=(counts.shape[1], size + len(unknown)))
        counts = sparse.csr_array(counts @ words)
        if spotter := TermSpotter(model_of(self.vectors_), tokens):
            found = [spotter.rows_in(_chunks(document)) for document in listed]
            rows, pointers = np.fromiter(chain(*found), np.int32), np.cumsum([0, *map(len, found)])
            counts += sparse.csr_array((np.ones(len(rows)), rows, pointers), counts.shape)
        return counts, list(unknown)

    def _fit(self, documents: Iterable[Any]) -> tuple[sparse.csr_array, list[str]]:
        given = self.vectors if isinstance(self.vectors, Vectors) else load(self.vectors)
        # As a pickle would hold it, so that a pipeline answers the same once it is deployed.
        self.vectors_ = Vectors(model_of(given).without_text())
        counts, unknown = self._count(documents)
        holding = (counts[:, : len(self.vectors_)] > 0).sum(axis=0)
        self.weights_ = 1 + self.idf * np.log((1 + counts.shape[0]) / (1 + holding))
        return counts, unknown

    def _sums(self, counts: sparse.csr_array, unknown: list[str]) -> Array | sparse.csr_array:
        model = model_of(self.vectors_)
        sums = model.space.combine(
            counts[:, : len(model.words)] @ sparse.diags_array(self.weights_)
        )
        if unknown:
            from spembed.model.oov.inferring import Inferrer

            rarest = np.float32(self.weights_.max())
            sums += (
                rarest
                * counts[:, len(model.words) :].astype(np.float32)
                @ Inferrer(model).rows(unknown)
            )
        return normalize(sums, copy=False) if sums.shape[0] else sums

    def fit(self, X: Iterable[str], y: object = None) -> "DocumentVectorizer":
        """Return this vectorizer, which now holds its model.

        Parameters
        ----------
        X
            The documents: strings or lists of words, or a table with one column of them.
        y
            Ignored.

        Returns
        -------
        DocumentVectorizer
            Itself.

        Examples
        --------
        >>> spembed.DocumentVectorizer(vectors).fit(["the army"]).vectors_.vector_size
        512
        """
        self._fit(X if self.idf else [])
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> Array | sparse.csr_array:
        """Return the documents' vectors, after `fit`.

        Parameters
        ----------
        X
            The documents: strings or lists of words, or a table with one column of them.
        y
            Ignored.

        Returns
        -------
        numpy.ndarray
            A row of length 1 for each document, or of zeros for an empty one.

        Examples
        --------
        >>> len(spembed.DocumentVectorizer(vectors).fit_transform(["the army", "taxes"]))
        2
        """
        # Not by way of `transform`, whose pandas output would carry an index that is not X's.
        return self._sums(*self._fit(X))

    def transform(self, X: Iterable[str]) -> Array | sparse.csr_array:
        """Return the documents' vectors.

        Parameters
        ----------
        X
            The documents: strings or lists of words, or a table with one column of them.

        Returns
        -------
        numpy.ndarray
            A row of length 1 for each document, or of zeros for an empty one.

        Examples
        --------
        >>> len(spembed.DocumentVectorizer(vectors).fit([]).transform(["the army"]))
        1
        """
        check_is_fitted(self)
        return self._sums(*self._count(X))

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Return a name for each dimension.

        Parameters
        ----------
        input_features
            Ignored.

        Returns
        -------
        numpy.ndarray
            The names.

        Examples
        --------
        >>> spembed.DocumentVectorizer(vectors).fit([]).get_feature_names_out()[0]
        'spembed0'
        """
        check_is_fitted(self)
        return np.array([f"spembed{i}" for i in range(self.vectors_.vector_size)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
