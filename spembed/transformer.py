"""Documents to vectors, inside a scikit-learn Pipeline."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from spembed.arrays import Array
from spembed.errors import SpembedError
from spembed.model.queries import model_of
from spembed.sentences.encoder import as_texts
from spembed.vectors import Vectors, load


class DocumentVectorizer(TransformerMixin, BaseEstimator):
    """A scikit-learn transformer that gives each document the vector that `Vectors.encode` does.

    `vectors` is a model or the path of one, and `dim` the most dimensions. It learns nothing from
    the documents.
    """

    def __init__(
        self, vectors: Vectors | str | os.PathLike[str], *, dim: int | None = None
    ) -> None:
        self.vectors = vectors
        self.dim = dim

    def __getstate__(self) -> dict[str, Any]:
        """Return the state, which holds a fitted model once, and no path."""
        state = dict(super().__getstate__())
        return state | {"vectors": state.get("vectors_", self.vectors)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "dim" not in state:  # The steps after it would be given other vectors than they learnt.
            raise SpembedError(
                "This DocumentVectorizer was pickled by an earlier release, which made other "
                "vectors. Make the pipeline anew from the saved model, and fit it again."
            )
        super().__setstate__(state)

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
        given = self.vectors if isinstance(self.vectors, Vectors) else load(self.vectors)
        # As a pickle would hold it, so that no text goes with a deployed pipeline.
        self.vectors_ = Vectors(model_of(given).without_text())
        return self

    def transform(self, X: Iterable[str]) -> Array:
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
        return self.vectors_.encode(as_texts(X), dim=self.dim)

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
        width = self.vectors_.encode([], dim=self.dim).shape[1]
        return np.array([f"spembed{i}" for i in range(width)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
