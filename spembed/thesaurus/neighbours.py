"""The entries that come from vectors and a judge: synonyms, derivations, related words."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from spembed.model.listing import LIKELY
from spembed.model.model import Model
from spembed.model.verdicts import SURE
from spembed.numeric.nearest import nearest
from spembed.runner import Runner
from spembed.thesaurus.entries import DERIVATION, RELATED, SYNONYM, Entry, ThesaurusOptions

# Neighbours fetched beyond the cap, to stand in for the opposites among them.
_SPARE = 20


class NeighbourEntries:
    def __init__(self, model: Model, options: ThesaurusOptions, runner: Runner) -> None:
        self.model, self.options, self.runner = model, options, runner
        self.function_rows = set(model.function_rows.tolist())
        self._morphology = model.morphology

    def _barred(self, row: int) -> set[int]:
        opposed = self.model.scores_of("opposites", row).keys()
        return {row, *self.function_rows, *opposed - self.model.scores_of("confirmed", row).keys()}

    def _is_derivation(self, row: int, other: int) -> bool:
        pair = self.model.words[row], self.model.words[other]
        return self._morphology.is_derivation(*pair) or self._morphology.is_prefixed(*pair)

    @cached_property
    def _cosines(self) -> dict[int, dict[int, float]]:
        """The cosine of each pair that may be synonyms, by its rows."""
        found = {
            row: self.model.scores_of("synonyms", row).keys() - self._barred(row)
            for row in range(len(self.model.words) * self.model.has_relation("synonyms"))
        }
        pairs = [(row, other) for row, others in found.items() for other in others]
        cosines = iter(self.model.space.cosines(*np.array(pairs, int).reshape(-1, 2).T).tolist())
        return {row: {other: next(cosines) for other in others} for row, others in found.items()}

    def _are_nearest(self, row: int, other: int) -> bool:
        """Return whether two words are close, and each other's nearest.

        The ranker learnt from WordNet, which lacks many of a field's synonyms.
        """
        cosine = self._cosines[row][other]
        rivals = [*self._cosines[row].values(), *self._cosines[other].values()]
        return cosine >= max(self.model.space.close_cosine, *rivals) - 1e-6

    def synonyms(self, row: int) -> Iterator[tuple[Entry, bool]]:
        """Yield a word's likely synonyms, each with whether the options let it in."""
        if not self._cosines.get(row) or row in self.function_rows:
            return
        confirmed, least = self.model.scores_of("confirmed", row), self.options.confidence
        for other, probability in self.model.scores_of("synonyms", row).items():
            if other not in self._cosines[row]:
                continue
            is_sure = confirmed.get(other, 0) >= SURE
            is_in = is_sure if least is None else probability >= least
            is_likely = is_in or other in confirmed or probability >= LIKELY
            is_likely = is_likely or self._are_nearest(row, other)
            if is_likely and not self._is_derivation(row, other):
                by = "judge" if is_sure else ""
                word, cosine = self.model.words[other], self._cosines[row][other]
                yield Entry(word, cosine, SYNONYM, probability, confirmed_by=by), is_in

    def nearby(self, rows: list[int]) -> Iterator[tuple[int, list[Entry]]]:
        """Yield each row's close words, as derivations or as related words."""
        model, options = self.model, self.options
        least = model.space.close_cosine if options.threshold is None else options.threshold
        top = options.topn + _SPARE + len(self.function_rows) // 4
        found = nearest(model.space, np.array(rows, int), top, self.runner)
        unranked = 0.0 if model.has_relation("synonyms") else None
        for row, near, cosines in zip(rows, *(part.tolist() for part in found), strict=True):
            barred, probabilities = self._barred(row) | {-1}, model.scores_of("synonyms", row)
            yield (
                row,
                [
                    Entry(
                        model.words[other],
                        cosine,
                        DERIVATION if self._is_derivation(row, other) else RELATED,
                        probabilities.get(other, unranked),
                    )
                    for other, cosine in zip(near, cosines, strict=True)
                    if cosine >= least and other not in barred
                ],
            )
