"""Documents to vectors, inside a scikit-learn Pipeline."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from spembed.arrays import Array
from spembed.errors import SpembedError, shown
from spembed.formats.layout import OWN_TOKEN
from spembed.model.queries import behind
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
    """One for each row. A table must have a single column."""
    if isinstance(given, str):
        raise SpembedError("Give a list of documents, not one string.")
    if len(getattr(given, "shape", ())) < 2:
        return list(given)
    if given.shape[1] != 1:
        raise SpembedError(f"The table has {given.shape[1]} columns. Give only that of the text.")
    return list(np.asarray(given)[:, 0])


class DocumentVectorizer(TransformerMixin, BaseEstimator):
    """A document's vector is the sum of its words' vectors, scaled to length 1.

    `vectors` is a model or the path of one. With `idf`, `fit` learns to weigh down the words that
    many documents hold. A sparse model gives a sparse matrix.
    """

    def __init__(self, vectors: Vectors | str | os.PathLike[str], *, idf: bool = True) -> None:
        self.vectors = vectors
        self.idf = idf

    def _count(self, documents: Iterable[Any]) -> sparse.csr_array:
        listed, size = _documents(documents), len(self.vectors_)
        if not any(map(_chunks, listed)):
            return sparse.csr_array((len(listed), size))
        lookup, counter = behind(self.vectors_).lookup, CountVectorizer(analyzer=_chunks)
        counts = counter.fit_transform(listed)
        places = [
            (column, row)
            for column, chunk in enumerate(counter.get_feature_names_out())
            for row in (
                [lookup.find(chunk[1:])] if chunk[0] == OWN_TOKEN else lookup.find_all(chunk)
            )
            if row is not None
        ]
        entries = np.ones(len(places)), tuple(np.array(places, np.int32).reshape(-1, 2).T)
        return sparse.csr_array(counts @ sparse.csr_array(entries, shape=(counts.shape[1], size)))

    def _fit(self, documents: Iterable[Any]) -> sparse.csr_array:
        self.vectors_ = self.vectors if isinstance(self.vectors, Vectors) else load(self.vectors)
        counts = self._count(documents)
        rarity = np.log((1 + counts.shape[0]) / (1 + (counts > 0).sum(axis=0)))
        self.weights_ = 1 + self.idf * rarity
        return counts

    def _sums(self, counts: sparse.csr_array) -> Array | sparse.csr_array:
        sums = behind(self.vectors_).space.combine(counts @ sparse.diags_array(self.weights_))
        return normalize(sums, copy=False) if sums.shape[0] else sums

    def fit(self, X: Iterable[str], y: object = None) -> "DocumentVectorizer":
        self._fit(X if self.idf else [])
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> Array | sparse.csr_array:
        # Not by way of `transform`, whose pandas output would carry an index that is not X's.
        return self._sums(self._fit(X))

    def transform(self, X: Iterable[str]) -> Array | sparse.csr_array:
        check_is_fitted(self)
        return self._sums(self._count(X))

    def get_feature_names_out(self, input_features: object = None) -> Array:
        check_is_fitted(self)
        return np.array([f"spembed{i}" for i in range(self.vectors_.vector_size)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
