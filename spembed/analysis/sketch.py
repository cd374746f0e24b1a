"""A word sketch with no parser: collocates, by their place and the word that links them."""

from dataclasses import dataclass, replace

import numpy as np

from spembed.analysis.examples import best_examples, fitness
from spembed.analysis.indexed_text import Hits, IndexedText
from spembed.arrays import Array
from spembed.model.token_tables import RARE

BEFORE, AFTER, COORDINATED = "before", "after", "and/or"
# The most function words between a word and its collocate.
LINK_WORDS, LEAST_COUNT = 2, 2
# A function word is an article or the like if this share of its uses follow another.
_ARTICLE_SHARE, _SAMPLED_TOKENS, _TRIED_EXAMPLES = 0.3, 400_000, 40


@dataclass(frozen=True)
class Collocate:
    """`relation` is "before", "after" or "and/or", or has a linking word, as "after: of".

    `score` is logDice, at most 14. Beside another word, `versus_count` and `versus_score` are its.
    """

    word: str
    relation: str
    count: int
    score: float
    example: str
    file: str
    line: int
    versus_count: int | None = None
    versus_score: float | None = None
    # The collocate as it is most often written there: `best`, where the word is `good`.
    form: str = ""


def frame_of(word: str, relation: str, other: str = "_") -> str:
    """Return a word and its collocate as they stand in a relation: `payment of debt`."""
    side, _, link = relation.partition(": ")
    parts = {BEFORE: (other, link, word), AFTER: (word, link, other)}.get(side, (word, side, other))
    return " ".join(filter(None, parts))


def phrase_of(word: str, collocate: Collocate) -> str:
    return frame_of(word, collocate.relation, collocate.form)


def log_dice(together: Array, first: Array | int, second: Array) -> Array:
    return 14 + np.log2(2 * together / (first + second))


class Sketcher:
    """A pair's key is its relation's number times the number of words, plus the collocate's row.

    A word without a vector has a row too, after the model's.
    """

    def __init__(self, text: IndexedText, documents: Array | None = None) -> None:
        """Count each word in some documents, or in all."""
        self.text, model, rows = text, text.model, text.row_of_type
        rows = np.where(rows == RARE, len(model.words) + np.arange(len(rows), dtype=np.int32), rows)
        self._size, self._row_of = len(model.words) + len(rows), rows[text.type_of]
        self._counts = np.bincount(
            rows[rows >= 0], text.type_counts(documents)[rows >= 0], self._size
        )
        # Indexed by a row, or from the end by a code.
        self._is_link, self._link_of = np.zeros(self._size + 4, bool), np.arange(self._size + 4)
        patterns = [
            p.pattern.split()
            for p in model.require_saved("A sketch").record.patterns
            if p.role == "symmetric"
        ]
        self._conjunctions = model.known_rows(
            p[1] for p in patterns if len(p) == 3 and p[1] not in "XY"
        )[:2]
        self._is_link[np.append(model.function_rows, self._conjunctions)] = True
        sample = text.read(0, text.row_of)[:_SAMPLED_TOKENS]
        links = sample[1:][self._is_link[sample[1:]]]
        seconds = np.bincount(links, self._is_link[sample[:-1]][self._is_link[sample[1:]]])
        articles = np.flatnonzero(seconds > _ARTICLE_SHARE * np.maximum(np.bincount(links), 1))
        self._link_of[articles] = articles[:1]
        self._link_of[self._conjunctions] = self._conjunctions[:1]

    def keys(self, found: Hits) -> Array:
        """Return (uses, 2) keys of the nearest content word on each side, or -1."""
        keys, uses = [], np.arange(len(found.positions))
        for side, rows in enumerate(self.text.sides(found, LINK_WORDS + 1, self._row_of)):
            gap = np.minimum(
                np.logical_and.accumulate(self._is_link[rows], axis=1).sum(axis=1), LINK_WORDS
            )
            partner = rows[uses, gap]
            link = np.where(gap > 0, self._link_of[rows[uses, 0 if side else gap - 1]], -1)
            relation = np.where(np.isin(link, self._conjunctions), 0, 2 * (link + 1) + side + 1)
            is_pair = (partner >= 0) & ~self._is_link[partner] & ~np.isin(partner, found.rows)
            keys.append(np.where(is_pair, relation.astype(np.int64) * self._size + partner, -1))
        # In `cats and dogs and cats`, the one use counts once.
        return np.column_stack([keys[0], np.where(keys[1] == keys[0], -1, keys[1])])

    def _relation(self, key: int) -> str:
        if not (relation := key // self._size):
            return COORDINATED
        link, side = divmod(relation - 1, 2)
        return (BEFORE, AFTER)[side] + (f": {self.text.model.words[link - 1]}" if link else "")

    def scores(self, keys: Array) -> tuple[Array, Array, Array]:
        """Return the distinct keys, their counts and their logDice."""
        distinct, together = np.unique(keys[keys >= 0], return_counts=True)
        return (
            distinct,
            together,
            log_dice(together, len(keys), self._counts[distinct % self._size]),
        )

    def typicality(self, found: Hits) -> tuple[Array, Array]:
        """Return the key of each use's strongest collocation, and its strength from 0 to 1."""
        keys = self.keys(found)
        distinct, together, scores = self.scores(keys)
        scores = np.append(0, scores * (together >= LEAST_COUNT))[
            np.searchsorted(distinct, keys, "right")
        ]
        best = scores.argmax(axis=1)[:, None]
        return np.take_along_axis(keys, best, 1)[:, 0], scores.max(axis=1) / scores.max(
            initial=1e-9
        )

    def _collocate(self, found: Hits, keys: Array, key: int, count: int, score: float) -> Collocate:
        places = found.positions[(keys == key).any(axis=1)]
        some = replace(found, positions=places[:: -(-len(places) // _TRIED_EXAMPLES)])
        (quote,) = best_examples(self.text, some, fitness(self.text, some), 1)
        where = quote.text, quote.file, quote.line
        form = self._form(some, key)
        return Collocate(
            self._name(key), self._relation(key), count, round(score, 2), *where, form=form
        )

    def _name(self, key: int) -> str:
        row, words = key % self._size, self.text.model.words
        return words[row] if row < len(words) else self.text.type_name(row - len(words))

    def _form(self, found: Hits, key: int) -> str:
        steps = np.arange(1, LINK_WORDS + 2)
        near = found.positions[:, None] + np.append(-steps, found.length - 1 + steps)
        places = near[self.text.rows_at(near, self._row_of) == key % self._size]
        return self.text.commonest_wording(Hits("", places, 1, []))

    def counted(self, found: Hits, other: str, relation: str) -> Hits:
        """Return the uses that were counted for a collocate in a relation."""
        keys = self.keys(found := self.text.without_boilerplate(found))
        row, distinct = self.text.model.lookup.find(other), np.unique(keys[keys >= 0]).tolist()
        name = self.text.model.lookup.fold(other) if row is None else self.text.model.words[row]
        wanted = [
            key for key in distinct if self._name(key) == name and self._relation(key) == relation
        ]
        return replace(found, positions=found.positions[np.isin(keys, wanted).any(axis=1)])

    def collocates(self, found: Hits, top: int) -> list[Collocate]:
        found = self.text.without_boilerplate(found)
        distinct, together, scores = self.scores(keys := self.keys(found))
        best = np.argsort(-scores, kind="stable")
        best = best[together[best] >= min(LEAST_COUNT, together.max(initial=0))][:top]
        rows = zip(
            distinct[best].tolist(), together[best].tolist(), scores[best].tolist(), strict=True
        )
        return [self._collocate(found, keys, *row) for row in rows]

    def differences(self, first: Hits, second: Hits, top: int) -> list[Collocate]:
        """Return the collocates that most favour one word: the first's, then the second's."""
        first, second = map(self.text.without_boilerplate, (first, second))
        keys = self.keys(first), self.keys(second)
        distinct = np.setdiff1d(np.concatenate(keys), -1)
        together = np.array(
            [
                np.bincount(np.searchsorted(distinct, k[k >= 0]), minlength=len(distinct))
                for k in keys
            ]
        )
        uses = np.array([[len(keys[0])], [len(keys[1])]])
        scores = log_dice(np.maximum(together, 0.5), uses, self._counts[distinct % self._size])
        rates = (together + 0.5) / np.maximum(uses, 1)
        found = []
        for side, word in enumerate((first, second)):
            is_own = (rates[side] > 3 * rates[1 - side]) & (together[side] >= LEAST_COUNT)
            best = np.argsort(-scores[side], kind="stable")
            for at in best[is_own[best]][: (top + 1 - side) // 2].tolist():
                own, other = (scores[:, at] * (together[:, at] > 0)).tolist()
                row = self._collocate(
                    word, keys[side], int(distinct[at]), int(together[0, at]), own
                )
                found.append(
                    replace(row, versus_count=int(together[1, at]), versus_score=round(other, 2))
                )
        return found
