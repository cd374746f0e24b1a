"""Rotate a new model onto an earlier one, so that stored vectors stay usable.

The rotation is orthogonal, so it changes no similarity.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.linalg import orthogonal_procrustes

from spembed.arrays import Array
from spembed.errors import SpembedError
from spembed.model import catalogue
from spembed.model.model import Model, open_model
from spembed.numeric import products
from spembed.options import PathLike
from spembed.progress import log
from spembed.runner import Runner
from spembed.storage.folders import MODEL_RECORD

# The rotation is fitted on so many of the commonest words that both models have.
FITTED_WORDS = 8000
# Below this median cosine, vectors that were stored from the earlier model no longer serve.
CARRIES_OVER = 0.9
# Rows that differ by less are the same but for their half precision.
_ROUNDING = 1e-3
_DECISIVE_SETTINGS = "prior", "judge", "beta"


@dataclass(frozen=True)
class Reference:
    """The model that a build is aligned to, and each shared word's row in the new one and in it."""

    model: Model
    rows: Array
    its_rows: Array

    @classmethod
    def of(cls, model: Model, words: Sequence[str]) -> "Reference":
        row_of = {word: row for row, word in enumerate(model.words)}
        its_rows = np.array([row_of.get(word, -1) for word in words])
        return cls(model, np.flatnonzero(its_rows >= 0), its_rows[its_rows >= 0])

    def obstacle(self, size: int, width: int | None) -> str:
        """Return why a model of this size and width cannot be aligned to this one, or ""."""
        if width is None or self.model.space.axes_are_words:
            return "a sparse model has a dimension for each word"
        if width != self.model.space.shape[1]:
            return f"it has {self.model.space.shape[1]:,} dimensions, and this build {width:,}"
        # Fewer words than dimensions would leave the rotation open.
        if len(self.rows) < (least := min(width, -(-size // 2))):
            return (
                f"it has {len(self.rows):,} of this build's {size:,} words, and {least:,} are "
                "needed"
            )
        return ""

    def aligned(self, rows: Array, earlier: Array, runner: Runner) -> tuple[Array, float]:
        """Return the rows turned toward the `earlier` ones, and the median cosine with those."""
        fitted, targets = self.rows[:FITTED_WORDS], earlier[self.its_rows[:FITTED_WORDS]]
        rotation = orthogonal_procrustes(rows[fitted].astype(float), targets)[0]
        turned = products.matmul(rows, rotation.astype(np.float32), runner)
        if len(self.rows) == len(rows) and np.allclose(
            turned, same := earlier[self.its_rows], atol=_ROUNDING
        ):
            return same, 1.0  # Building again from the same input changes no byte.
        cosines = np.einsum("ij,ij->i", turned[fitted], targets)
        return turned, round(min(float(np.median(cosines)), 1.0), 3)

    def report(self, moved: float, settings: Mapping[str, Any]) -> None:
        """Say how far the vectors moved, and whether stored ones carry over."""
        before = self.model.require_saved("Aligning").record.built_with
        changed = [name for name in _DECISIVE_SETTINGS if before[name] != settings[name]]
        message = f"Aligned to {self.model.name}: a word's two vectors have a cosine of {moved:.2f}"
        if changed or moved < CARRIES_OVER:
            cause = f"the {' and the '.join(changed)} changed" if changed else "the text changed"
            log.warning("%s. Vectors stored from it do not carry over, as %s.", message, cause)
        else:
            log.info("%s, at the median.", message)


def named_reference(workspace: Path, name: PathLike) -> Model:
    """Return the model that the user asks to align to."""
    return open_model(catalogue.find_model(workspace, name), workspace)


def checked_reference(model: Model, words: Sequence[str], width: int | None) -> Reference:
    """Return a reference that the user named, or refuse it with the numbers."""
    reference = Reference.of(model, words)
    if obstacle := reference.obstacle(len(words), width):
        raise SpembedError(
            f"The build cannot be aligned to {model.name}: {obstacle}. Give --align-to a dense "
            "model of like text and the same --dim, or leave it out."
        )
    return reference


def default_reference(
    workspace: Path,
    path: Path,
    words: Sequence[str],
    width: int | None,
    settings: Mapping[str, Any],
) -> Reference | None:
    """Return the model at `path`, or else the workspace's latest of the same recipe and width.

    Among those, one with the same prior, judge and β comes first.
    """
    if (path / MODEL_RECORD).exists():
        with suppress(SpembedError):  # A damaged model is simply replaced.
            replaced = Reference.of(open_model(path, workspace), words)
            if not (obstacle := replaced.obstacle(len(words), width)):
                return replaced
            if not replaced.model.space.axes_are_words:
                log.warning("Vectors stored from %s do not carry over: %s.", path.name, obstacle)
    records = [
        (sum(record.built_with[name] == settings[name] for name in _DECISIVE_SETTINGS), age, folder)
        for age, (folder, record) in enumerate(catalogue.records(workspace))
        if record.settings["recipe"] == settings["recipe"] and record.dimensions == width
    ]
    for *_, folder in sorted(records, reverse=True):
        with suppress(SpembedError):
            reference = Reference.of(open_model(folder, workspace), words)
            if not reference.obstacle(len(words), width):
                return reference
    return None
