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
from spembed.corpus.tokenizer import tokenize
from spembed.errors import SpembedError, shown
from spembed.model.queries import behind
from spembed.vectors import Vectors, load


def _tokens(document: object) -> list[str]:
    if not isinstance(document, str):
        raise SpembedError(f"The document {shown(document)} is not a string. Give only strings.")
    return tokenize(document, keep_case=True)


class DocumentVectorizer(TransformerMixin, BaseEstimator):
    """A document's vector is the sum of its words' vectors, scaled to length 1.

    `vectors` is a model or the path of one. With `idf`, `fit` learns to weigh down the words that
    many documents hold. A sparse model gives a sparse matrix.
    """

    def __init__(self, vectors: Vectors | str | os.PathLike[str], *, idf: bool = True) -> None:
        self.vectors = vectors
        self.idf = idf

    def _count(self, documents: Iterable[str]) -> sparse.csr_array:
        if isinstance(documents, str):
            raise SpembedError("Give a list of documents, not one string.")
        listed, size = list(documents), len(self.vectors_)
        if not any(map(_tokens, listed)):
            return sparse.csr_array((len(listed), size))
        lookup = behind(self.vectors_).lookup
        counter = CountVectorizer(analyzer=_tokens)
        counts = counter.fit_transform(listed)
        rows = [lookup.find(token) for token in counter.get_feature_names_out()]
        known = [column for column, row in enumerate(rows) if row is not None]
        entries = np.ones(len(known)), (known, [rows[column] for column in known])
        return sparse.csr_array(counts @ sparse.csr_array(entries, shape=(len(rows), size)))

    def fit(self, X: Iterable[str], y: object = None) -> "DocumentVectorizer":
        self.vectors_ = self.vectors if isinstance(self.vectors, Vectors) else load(self.vectors)
        self.weights_ = np.ones(len(self.vectors_))
        if self.idf:
            counts = self._count(X)
            self.weights_ += np.log((1 + counts.shape[0]) / (1 + (counts > 0).sum(axis=0)))
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> Array | sparse.csr_array:
        documents = X if isinstance(X, str) else list(X)  # A generator can be read only once.
        return self.fit(documents).transform(documents)

    def transform(self, X: Iterable[str]) -> Array | sparse.csr_array:
        check_is_fitted(self)
        sums = behind(self.vectors_).space.combine(
            self._count(X) @ sparse.diags_array(self.weights_)
        )
        return normalize(sums) if sums.shape[0] else sums

    def get_feature_names_out(self, input_features: object = None) -> Array:
        check_is_fitted(self)
        return np.array([f"spembed{i}" for i in range(self.vectors_.vector_size)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
