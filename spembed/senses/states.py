"""Senses from a multilingual encoder's states at the word's place.

Outside English, a masked model spells most substitutes in several pieces, and its single ones say
more of a word's case and number than of its sense.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import silhouette_score

from spembed.arrays import Array, unit_rows
from spembed.model.hub import Checkpoint
from spembed.numeric.devices import accelerate, in_batches
from spembed.runner import Runner
from spembed.senses.clustering import AUTO_MOST, LEAST_WEIGHT
from spembed.senses.language_model import CONTEXT_PIECES
from spembed.senses.splitters import Split
from spembed.senses.uses import Use
from spembed.storage.answers import AnswerCache

STATES_MODEL = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
LAYERS = -3, -1
# Each use moves twice to the mean of itself and so many nearest uses.
SMOOTHING, SOFTNESS = 4, 0.05
_CHARACTERS = 20 * CONTEXT_PIECES


class StateSource:
    """Loads the encoder only when the cache in `folder` lacks an answer."""

    def __init__(
        self, name: str, folder: Path | None, *, offline: bool = False, device: str | None = None
    ) -> None:
        fix = "Run `spembed senses induce WORD` once with a network, or give --recipe mixture."
        self.name, self._folder = name, folder
        self._checkpoint = Checkpoint(name, "encoder", "senses", fix, offline, device)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        transformers = self._checkpoint.library("transformers")
        with self._checkpoint.loading() as folder:
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            model = transformers.AutoModel.from_pretrained(folder, trust_remote_code=False).float()
            trial = [tokenizer(word)["input_ids"][:3] for word in ("bank", "river", "light", "run")]
            places = np.array([[1, 2]] * len(trial))
            accelerate(
                model.eval(),
                self._checkpoint.library("torch"),
                self._checkpoint.placement,
                lambda: self._states(model, trial, places),
            )
        return tokenizer, model

    def _states(self, model: Any, pieces: list[list[int]], places: Array) -> Array:
        torch, steps = self._checkpoint.library("torch"), np.arange(len(pieces[0]))
        with torch.inference_mode():
            layers = model(
                input_ids=torch.tensor(pieces, device=model.device), output_hidden_states=True
            ).hidden_states
        is_word = ((steps >= places[:, :1]) & (steps < places[:, 1:]))[..., None]
        return np.hstack(
            [unit_rows((layers[at].float().cpu().numpy() * is_word).sum(axis=1)) for at in LAYERS]
        )

    def _ask(self, asked: list[str]) -> Iterator[tuple[Array, Array]]:
        (tokenizer, model), texts = (
            self._loaded,
            [part for one in asked for part in one.split("\n")],
        )
        cut = tokenizer(texts, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        frame, pieces, places = tokenizer("")["input_ids"], [], []
        for before, word, after in zip(cut[::3], cut[1::3], cut[2::3], strict=True):
            left, word = frame[:-1] + before[-CONTEXT_PIECES:], word[:CONTEXT_PIECES]
            pieces.append(left + word + after[:CONTEXT_PIECES] + frame[-1:])
            places.append((len(left), len(left) + len(word)))

        def work(batch: Array) -> Array:
            return self._states(model, [pieces[at] for at in batch], np.array(places)[batch])

        lengths, torch = np.array(list(map(len, pieces))), self._checkpoint.library("torch")
        device = self._checkpoint.placement[0]
        return in_batches(
            work, lengths, torch, device, Runner.create(), f"Asking {self.name}", "uses"
        )

    def states(self, word: str, uses: Sequence[Use]) -> Array:
        """Return a row for each use. The headword replaces its form, to hide the ending."""
        parts = ((use.before[-_CHARACTERS:], word, use.after[:_CHARACTERS]) for use in uses)
        texts = ["\n".join(" ".join(part.split()) for part in three) for three in parts]
        known = AnswerCache(self._folder, [*self._checkpoint.answers_key, LAYERS, CONTEXT_PIECES])
        return known.answers(texts, self._ask).astype(np.float32)


@dataclass(frozen=True)
class StateSplitter:
    word: str
    source: StateSource
    centre: Array
    means: Array

    def weights(self, points: Array) -> Array:
        cosines = points @ self.means.T
        weights = np.exp((cosines - cosines.max(axis=1, keepdims=True)).astype(float) / SOFTNESS)
        weights *= weights > LEAST_WEIGHT
        return weights / weights.sum(axis=1, keepdims=True)

    def assign(self, uses: Sequence[Use]) -> Array:
        return self.weights(unit_rows(self.source.states(self.word, uses) - self.centre))

    @property
    def record(self) -> dict[str, Any]:
        arrays = {"centre": self.centre, "means": self.means}
        numbers = {
            name: np.round(array.astype(float), 6).tolist() for name, array in arrays.items()
        }
        return {"format": 2, "recipe": "states", "model": self.source.name, **numbers}

    @classmethod
    def from_record(
        cls, record: dict[str, Any], cache: Path | None, device: str | None, *, offline: bool
    ) -> "StateSplitter":
        centre = np.array(record["centre"], np.float32)
        means = np.array(record["means"], np.float32).reshape(len(record["senses"]), len(centre))
        return cls(
            record["word"],
            StateSource(str(record["model"]), cache, offline=offline, device=device),
            centre,
            means,
        )


def _labels(points: Array, clusters: int | None) -> Array:
    """Return each point's cluster by average linkage, cut where the silhouette is best."""
    distinct = len(np.unique(points, axis=0))
    if distinct < (2 if clusters else 2 * SMOOTHING):
        return np.zeros(len(points), int)
    for _ in range(2):
        near = np.argsort(-points @ points.T, axis=1)[:, : 1 + min(SMOOTHING, len(points) // 6)]
        points = unit_rows(points[near].mean(axis=1))
    tree = linkage(points, "average", "cosine")
    cuts = [
        fcluster(tree, n, "maxclust") - 1
        for n in ([clusters] if clusters else range(2, AUTO_MOST - 1))
    ]
    if clusters:
        return cuts[0]
    return max(
        cuts, key=lambda cut: silhouette_score(points, cut, metric="cosine") if cut.any() else -1
    )


def split_by_states(
    source: StateSource, clusters: int | None, word: str, uses: Sequence[Use]
) -> Split:
    states = source.states(word, uses)
    points = unit_rows(states - (centre := states.mean(axis=0)))
    labels = _labels(points, clusters)
    order = np.argsort(-np.bincount(labels), kind="stable")
    members = (labels[:, None] == order).astype(np.float32)
    splitter = StateSplitter(word, source, centre, unit_rows(members.T @ points))
    return Split(splitter, members.astype(float), points @ splitter.means.T)
