"""What a prior can be: a vector file, a spembed model, or an encoder."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from spembed.arrays import Array, slices, unit_rows
from spembed.errors import SpembedError
from spembed.model.hub import Checkpoint, content_digest
from spembed.model.model import Model, open_model
from spembed.model.priors.encoder import Encoder
from spembed.model.vector_files import read_vector_file
from spembed.numeric.spaces import space_of
from spembed.numeric.svd import project
from spembed.options import MAX_PRIOR_DIMENSIONS
from spembed.runner import Runner
from spembed.storage.folders import MODEL_RECORD

SPARSE_AXES = 300
PRIOR_FIX = (
    "Give --prior a vector file, a spembed model's folder, or an encoder's folder or hub name, "
    "such as sentence-transformers/all-mpnet-base-v2."
)


class Prior(ABC):
    def __init__(self, source: str, runner: Runner, *, offline: bool, known_as: str | None) -> None:
        self.source, self.runner, self.offline, self.known_as = source, runner, offline, known_as

    @cached_property
    def identity(self) -> str:
        """A value that changes when the prior's vectors do."""
        return content_digest(Path(self.source))

    @property
    def answers_key(self) -> object:
        """What its cached rows are kept under."""
        return self.identity

    @abstractmethod
    def batches(self, words: Sequence[str]) -> Iterator[tuple[Array, Array]]:
        """Yield the indices of some words, and a row for each.

        A row is a unit vector, or zeros if the prior lacks the word. One more number follows it:
        how many pieces the prior knows the word by.
        """

    def rows(self, words: Sequence[str]) -> Array:
        """Return the rows of `batches` for one or more words, in their order."""
        order, rows = map(np.concatenate, zip(*self.batches(words), strict=True))
        return rows[np.argsort(order)]


class _Listed(Prior):
    @cached_property
    def _model(self) -> Model:
        path = Path(self.source)
        if not path.is_dir():
            words, matrix = read_vector_file(path)
            return Model(words, space_of(matrix))
        model = open_model(path)
        if model.space.axes_are_words:
            model.space = project(model.space, SPARSE_AXES, self.runner)
        return model

    def _check_size(self, rows: int, width: int) -> None:
        if width > MAX_PRIOR_DIMENSIONS:
            raise SpembedError(
                f"The prior {self.source} has {width:,} dimensions, and the limit is "
                f"{MAX_PRIOR_DIMENSIONS:,}. Reduce its vectors first, as by PCA."
            )
        self.runner.require(12 * rows * width + 32 * width**2, f"the prior {self.source}")

    def batches(self, words: Sequence[str]) -> Iterator[tuple[Array, Array]]:
        self._check_size(len(words), self._model.space.shape[1])
        rows = np.array([-1 if r is None else r for r in map(self._model.lookup.find, words)], int)
        for part in slices(len(rows), 4096):
            is_known = rows[part, None] >= 0
            vectors = unit_rows(self._model.space.rows(rows[part]) * is_known)
            yield np.arange(len(rows))[part], np.hstack([vectors, is_known])


class EncoderPrior(Prior):
    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(
            self.source,
            "encoder",
            "prior",
            PRIOR_FIX,
            self.offline,
            self.runner.device,
            self.known_as,
        )

    @cached_property
    def _encoder(self) -> Encoder:
        self.runner.require(self._checkpoint.memory, f"the prior {self.source}")
        return Encoder(self._checkpoint)

    @cached_property
    def identity(self) -> str:
        return self._checkpoint.identity

    @property
    def answers_key(self) -> object:
        return self._checkpoint.answers_key

    def whole_words(self) -> list[str]:
        """Return the pieces of its vocabulary that may be words, in its own order."""
        file = self._checkpoint.folder / "tokenizer.json"
        if not file.exists():
            return []
        known = self._checkpoint.library("tokenizers").Tokenizer.from_file(str(file)).get_vocab()
        pieces = sorted(known, key=known.__getitem__)
        # SentencePiece marks a word's start, except in Chinese. WordPiece marks the other pieces.
        marks = "▁" in known
        words = (p.removeprefix("▁") for p in pieces if not marks or p[0] == "▁" or p > "\u3400")
        return list(dict.fromkeys(filter(str.isalpha, words)))

    def batches(self, words: Sequence[str]) -> Iterator[tuple[Array, Array]]:
        return self._encoder.encode(words, self.runner)


def is_familiar(words: Sequence[str], pieces: Array) -> Array:
    """Return whether a prior knows each word, rather than cutting it into small pieces."""
    return (pieces > 0) & (pieces <= [1 + word.count(" ") + len(word) // 7 for word in words])


def open_encoder(source: str, runner: Runner) -> EncoderPrior:
    return EncoderPrior(source, runner, offline=False, known_as=None)


def open_prior(
    source: str, runner: Runner, *, offline: bool = False, known_as: str | None = None
) -> Prior:
    """Return a prior that reads nothing yet. `known_as` is the identity that it had in a build."""
    path = Path(source)
    is_listed = (path / MODEL_RECORD).exists() if path.is_dir() else path.is_absolute()
    return (_Listed if is_listed else EncoderPrior)(
        source, runner, offline=offline, known_as=known_as
    )
