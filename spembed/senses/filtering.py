"""One sense of a word: its uses, its similar words and its opposites."""

import os
from pathlib import Path
from typing import TypeAlias

import numpy as np

from spembed.analysis.concordance import Narrowing
from spembed.analysis.indexed_text import Hits, IndexedText
from spembed.arrays import Array, best_first
from spembed.declaring import check_count
from spembed.errors import SpembedError, shown
from spembed.model.listing import WordList, best_words, opposite_words
from spembed.model.model import Model
from spembed.progress import log
from spembed.senses.describing import Sense
from spembed.senses.inventory import SenseInventory, state_of
from spembed.senses.state import read_state

# "FILE:NAME", or some senses with the name or number of one.
SenseName: TypeAlias = str | tuple[SenseInventory, int | str]
# A use is an example of a sense, or counts for its collocates, from this weight on.
SURE_WEIGHT = 0.7
# What a sense's own words weigh together in its vector, beside the word.
SENSE_WEIGHT = 2.0


class OneSense:
    def __init__(self, model: Model, word: str, sense: SenseName) -> None:
        self._model, (self._senses, name) = model, _opened(model, sense)
        self._number, find = self._senses.number(name), model.lookup.find
        own, asked = (one.strip('"') for one in (self._senses.word, str(word)))
        is_same_row = find(own) is not None and find(own) == find(asked)
        if not is_same_row and model.lookup.fold(own) != model.lookup.fold(asked):
            raise SpembedError(
                f"Those are the senses of {shown(own)}, not of {shown(word)}. Ask about that word."
            )

    @property
    def identity(self) -> tuple[SenseInventory, int]:
        return self._senses, self._number

    def narrowing(self, text: IndexedText, *, sure: bool) -> Narrowing:
        """Return what keeps this sense's uses: all that lean to it, or only the `sure` ones."""

        def narrowed(found: Hits) -> tuple[Hits, float]:
            read, weights = state_of(self._senses).weights_in(text, found)
            if len(read) < len(found.positions):
                sizes = f"{len(read):,}", f"{len(found.positions):,}"
                log.info("The sense is looked for in %s of the %s uses.", *sizes)
            is_own = weights.argmax(axis=1) == self._number
            is_own &= weights[:, self._number] >= SURE_WEIGHT * sure
            own = Hits(found.word, read[is_own], found.length, found.rows)
            return own, max(len(read), 1) / max(len(found.positions), 1)

        return narrowed

    def _rows(self, sense: Sense) -> Array:
        rows = self._model.known_rows(sense.substitutes)
        return np.setdiff1d(
            rows, [*self._model.function_rows, *self._model.known_rows([self._senses.word])]
        ).astype(int)

    def similar(self, word: str, top: int) -> WordList:
        """Return the words nearest to the word's vector plus those of the sense's own words."""
        model, row = self._model, self._model.lookup.row(word)
        if not len(own := self._rows(self._senses.senses[self._number])):
            return []
        terms = [(word, 1.0), *((model.words[one], SENSE_WEIGHT / len(own) ** 0.5) for one in own)]
        scores = model.scores([terms])[0]
        scores[[row, *model.function_rows, *model.sure_opposites(row)[0]]] = -np.inf
        near = best_first(scores, check_count("top", top) + 50).tolist()
        near = [
            one
            for one in near
            if not model.morphology.is_derivation(model.words[row], model.words[one])
        ]
        return best_words([model.words[one] for one in near], scores[near], top)

    def _affinity(self, sense: Sense, opposite: int) -> float:
        """Return how well an opposite suits a sense: as one of its words' too, or by its topic."""
        model, rows = self._model, self._rows(sense)
        opposed = model.scores_of("opposites", opposite)
        topical = (
            0
            if model.topics is None or not len(rows)
            else model.topics[rows].mean(axis=0) @ model.topics[opposite]
        )
        return float(topical + 2 * sum(opposed.get(row, 0) ** 0.5 for row in rows.tolist()))

    def opposites(self, word: str, top: int, *, unfiltered: bool) -> WordList:
        """Return those of the word's opposites that suit this sense better than any other."""
        model, senses = self._model, self._senses.senses

        def best(other: str) -> int:
            return int(np.argmax([self._affinity(one, model.lookup.row(other)) for one in senses]))

        every = opposite_words(model, word, len(model.words), unfiltered=unfiltered)
        return [one for one in every if best(one[0]) == self._number][: check_count("top", top)]


def _opened(model: Model, sense: SenseName) -> tuple[SenseInventory, int | str]:
    if not isinstance(sense, str):
        return sense
    cuts = [at for at, mark in enumerate(sense) if mark == ":"]
    if not cuts:
        raise SpembedError(
            f"--sense {shown(sense)} names no sense. Give FILE:NAME, such as bank.json:0, with a "
            "file from `spembed senses induce WORD --save FILE`."
        )
    cut = next((at for at in cuts if os.path.isfile(sense[:at])), cuts[-1])
    cache = model.saved.workspace if model.saved else None
    return SenseInventory(read_state(Path(sense[:cut]), cache)), sense[cut + 1 :]
