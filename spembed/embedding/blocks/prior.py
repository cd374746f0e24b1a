"""Rows from a pretrained model, which give way where the text uses a word in its own way."""

import gc
from pathlib import Path
from typing import Any

import numpy as np

from spembed.arrays import Array
from spembed.components import LEAST_CORPUS_SIZE, by_size
from spembed.counting.stages import CountStages
from spembed.embedding.blocks.block import Block
from spembed.embedding.blocks.window import TopicBlock
from spembed.errors import SpembedError
from spembed.model.priors.kinds import is_familiar, open_prior
from spembed.numeric.joining import from_fixed_point, to_fixed_point
from spembed.numeric.nearest import nearest_to_each, pair_cosines
from spembed.numeric.regression import ridge_map
from spembed.numeric.saving import save_halved
from spembed.numeric.spaces import DenseSpace
from spembed.numeric.svd import whitened
from spembed.progress import log
from spembed.runner import Runner
from spembed.storage.answers import AnswerCache
from spembed.storage.folders import Folder

_CHECKED_WORDS, _FAIR_COVERAGE, _FAIR_AGREEMENT, _AGREES = 2000, 0.45, 0.12, 0.4


class PriorBlock(Block):
    """Rows from the pretrained model `source`. `among` priors share the weight."""

    name = "prior"
    source: str = ""
    among: int = 1
    weight: float = by_size(14.0, 5.0)
    dimensions: int = 512
    # The rows hold more with a prior, so more of their axes are kept, and the main ones weigh more.
    joined_axes: int = 960
    components: int = 240
    component_weight: float = by_size(0.38, 0.55)
    # What the topic block's weight is multiplied by, to hold its own beside the prior.
    topic_factor: float = 1.0
    whitening: float = 0.45
    fitted_words: int = 20_000
    # For a word that the text uses in its own way: the count at which the prior's weight is
    # halfway to its floor, and that floor as a share of the weight.
    half_count: float = 500.0
    least_share: float = 0.1
    # A word's use is wholly its own up to the first share of the median agreement between the
    # prior and the text, and wholly usual from the second on.
    own_use: float = 0.2
    usual_use: float = 0.8
    reference: TopicBlock = TopicBlock()
    compared_words: int = 8000
    compared: int = 10
    map_ridge: float = 0.02

    def check(self, workspace: Path, runner: Runner, opened: dict[str, Any]) -> None:
        """Try the prior, unless it has served this workspace.

        Loading takes seconds, and a prior that has served this workspace needs no trial.
        """
        if self.source in opened:
            return
        prior = opened[self.source] = open_prior(self.source, runner)
        if not AnswerCache(workspace, prior.answers_key):
            prior.rows(["a"])

    def _asked(self, counts: CountStages) -> tuple[Array, str]:
        """Return the prior's rows for the model's words, and its identity."""
        prior = counts.opened.pop(self.source, None) or open_prior(self.source, counts.runner)
        cache = AnswerCache(counts.reading.held.path, prior.answers_key)
        return cache.answers(counts.spellings, prior.batches), prior.identity

    def _agreement(self, rows: Array, counts: CountStages) -> Array:
        """Return how near the prior's neighbours of each common word are in the text, from 0 to
        1.
        """
        ours = from_fixed_point(self.reference.rows(counts)[: self.compared_words])
        words, runner = np.arange(len(ours)), counts.runner
        theirs = nearest_to_each(DenseSpace(rows[: len(ours)]), self.compared, runner)[0]
        found = pair_cosines(ours, words.repeat(self.compared), theirs.ravel(), runner)
        best = nearest_to_each(DenseSpace(ours), self.compared, runner)[1].sum(axis=1)
        return np.clip(found.reshape(theirs.shape).sum(axis=1) / np.maximum(best, 1e-6), 0, 1)

    def rows(self, counts: CountStages) -> Array:
        answers = self._asked(counts)[0]
        gc.collect()  # An encoder's parts refer to each other, and would stay in memory.
        vectors = answers[:, :-1].astype(np.float32)
        is_known = is_familiar(counts.spellings[:_CHECKED_WORDS], answers[:_CHECKED_WORDS, -1])
        if np.count_nonzero(vectors.any(axis=1)) < 2:
            raise SpembedError(
                f"The prior {self.source} covers {is_known.mean():.0%} of the text's commonest "
                "words. Give one in the text's language."
            )
        rows = whitened(vectors, self.whitening, counts.runner, self.dimensions)
        agreement = self._agreement(rows, counts)
        self._advise(is_known, agreement[: len(is_known)], counts.size)
        uses = counts.row_counts[: len(agreement)]
        bounds = np.array([self.own_use, self.usual_use]) * np.median(agreement)
        own_way = np.interp(agreement, bounds, [1, 0])
        shares = np.ones(len(rows), np.float32)
        shares[: len(uses)] -= (1 - self.least_share) * own_way * uses / (uses + self.half_count)
        rows *= shares[:, None] / np.float32(self.among**0.5)
        return to_fixed_point(rows, counts.runner)

    def _advise(self, is_known: Array, agreement: Array, words: int) -> None:
        fix = "If it is in another language, give one that knows the text's, or a multilingual one."
        agreeing = np.mean(agreement > _AGREES)
        if is_known.mean() < _FAIR_COVERAGE:
            log.warning(
                "The prior %s covers only %.0f%% of the text's %d commonest words. %s",
                *(self.source, 100 * is_known.mean(), len(is_known), fix),
            )
        elif agreeing < _FAIR_AGREEMENT and words >= LEAST_CORPUS_SIZE:
            log.warning(
                "The prior %s agrees with the text on only %.0f%% of its %d commonest words. %s",
                *(self.source, 100 * agreeing, len(is_known), fix),
            )

    def save_map(self, out: Folder, name: str, rows: Array, counts: CountStages) -> None:
        """Save the regression from the prior's vectors to the model's, for unknown words."""
        answers, identity = self._asked(counts)
        fitted = np.flatnonzero(answers[:, -1])[: self.fitted_words]
        vectors, runner = answers[fitted, :-1].astype(np.float32), counts.runner
        save_halved(out, name, ridge_map(vectors, rows[fitted], self.map_ridge, runner), runner)
        out.save_record(name, {"identity": identity})
