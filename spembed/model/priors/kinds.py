"""What a prior can be: a vector file, a spembed model, or an encoder."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError, import_extra, shown
from spembed.model.priors.encoder import PRIOR_FIX, Encoder
from spembed.model.scorers import Model, open_model
from spembed.model.vector_files import read_vector_file
from spembed.numeric.spaces import space_of
from spembed.numeric.svd import project
from spembed.options import PathLike
from spembed.runner import Runner
from spembed.storage import ledger
from spembed.storage.folders import MODEL_RECORD

SPARSE_AXES = 300
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_FILE_SUFFIXES = (".txt", ".vec", ".bin", ".gz", ".xz", ".bz2", ".zst", ".zip", ".glove")


def locate(source: PathLike) -> str:
    """An absolute path, or a hub's name. What can only be a file is never looked for on a hub."""
    if os.path.exists(source):
        ledger.note_read(Path(source), "prior")  # Its cached vectors may spare reading it.
        return os.path.abspath(source)
    if (
        not isinstance(source, str)
        or not _HUB_NAME.fullmatch(source)
        or source.endswith(_FILE_SUFFIXES)
    ):
        raise SpembedError(f"There is no file or folder {shown(source, 200)}. {PRIOR_FIX}")
    return source


class Prior(ABC):
    def __init__(self, source: str, *, offline: bool) -> None:
        self.source, self.offline = source, offline

    @property
    def identity(self) -> object:
        """A value that changes when the prior's vectors do."""
        path = Path(self.source)
        files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
        return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]

    @abstractmethod
    def vectors(self, words: Sequence[str], runner: Runner) -> Array:
        """Return a row for each word, of zeros if the prior lacks it."""

    def familiar(self, words: Sequence[str]) -> Array:
        return np.asarray(self.vectors(words, Runner()).any(axis=1))


class _Listed(Prior):
    @cached_property
    def _model(self) -> Model:
        path = Path(self.source)
        if not path.is_dir():
            words, matrix = read_vector_file(path)
            return Model(words, space_of(matrix))
        model = open_model(path)
        if model.space.axes_are_words:
            model.space = project(model.space, SPARSE_AXES, Runner.create())
        return model

    def vectors(self, words: Sequence[str], runner: Runner) -> Array:
        rows = np.array([-1 if r is None else r for r in map(self._model.lookup.find, words)], int)
        return self._model.space.rows(rows) * (rows >= 0)[:, None]


class _Encoded(Prior):
    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.source, offline=self.offline)

    @property
    def identity(self) -> object:
        """A hub's cache names its folders by revision, so this needs no torch once it is there."""
        if os.path.exists(self.source):
            return super().identity
        hub = import_extra("huggingface_hub", "prior", f"--prior {self.source}")
        if not isinstance(hub.try_to_load_from_cache(self.source, "config.json"), str):
            self.vectors([], Runner())
        return self.source, Path(hub.try_to_load_from_cache(self.source, "config.json")).parent.name

    def vectors(self, words: Sequence[str], runner: Runner) -> Array:
        return self._encoder.encode(words, runner)

    def familiar(self, words: Sequence[str]) -> Array:
        return self._encoder.familiar(words)


def open_prior(source: str, *, offline: bool = False) -> Prior:
    """Nothing is read until it is asked for vectors."""
    path = Path(source)
    is_listed = (path / MODEL_RECORD).exists() if path.is_dir() else path.is_absolute()
    return (_Listed if is_listed else _Encoded)(source, offline=offline)
