"""More synonyms for the words that people search for, which a judge reads in their sentences."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress, islice

import numpy as np

from spembed.analysis.concordance import spread
from spembed.analysis.indexed_text import Hits, IndexedText
from spembed.arrays import Array, unit_rows
from spembed.embedding.judge.scorer import CachedNliScorer, Snippet
from spembed.errors import SpembedError, UnknownWordError
from spembed.model.listing import similar_words
from spembed.model.oov.inferring import Inferrer
from spembed.patterns.languages import load_language
from spembed.progress import log
from spembed.runner import Runner
from spembed.thesaurus.entries import SPELLING, SYNONYM, Entries, Entry
from spembed.thesaurus.query_log import LEAST_USES, LONGEST_PHRASE

# So many of the most wanted words get this care, and fewer in a text that takes long to search.
MOST_WORDS, FEWEST_WORDS, _SEARCHED_TOKENS = 150, 30, 2e9
# A word's proposals: so many of its nearest words, and of the phrases that have no vector.
NEAREST, PHRASES = 6, 1
# A pair's likeness is its cosine plus this share of its topics'. A phrase needs the least cosine
# between topics, and is given a middling likeness.
TOPIC_SHARE, SAME_SETTING, PHRASE_LIKENESS = 0.5, 0.7, 0.9
# The judge reads a word's best pairs from a cosine on. The nearer a pair is than the usual cosine,
# the lower the log odds that confirm it.
READ, LEAST_COSINE, USUAL_COSINE, USUAL_ODDS, ODDS_PER_COSINE = 3, 0.65, 0.7, 1.0, 12.0
SNIPPETS, SIDE_WORDS, _SIDE_CHARACTERS, _TOPIC_USES = 4, 4, 40, 200


class Proposer:
    def __init__(self, text: IndexedText, runner: Runner) -> None:
        self._text, self._model, self._runner = text, text.model, runner
        self._saved, self._hits = text.model.require_saved("Proposing"), cache(self._find)

    def _find(self, phrase: str) -> Hits | None:
        try:
            found = self._text.find(phrase)
        except UnknownWordError:
            return None
        return found if len(found.positions) >= LEAST_USES else None

    def _setting(self, found: Hits) -> Array:
        """Return the mean topic of the words around some uses."""
        uses = self._text.topics_around(spread(found, _TOPIC_USES))
        return unit_rows(uses.sum(axis=0, keepdims=True))[0]

    def _phrases(self, own: Hits, nouns: Sequence[str]) -> Iterator[tuple[float, str]]:
        """Yield the pairs of words that end in one of some nouns and have no vector, by topic."""
        model, setting = self._model, self._setting(own)
        for found in filter(None, map(self._hits, nouns)):
            before = self._text.rows_at(found.positions - 1)
            rows, counts = np.unique(before[before >= 0], return_counts=True)
            # Only a word that belongs with the noun, as `tennis` does and `new` does not.
            is_bound = (counts >= 2 * LEAST_USES) & (counts > 0.03 * model.counts[rows])
            for row in np.setdiff1d(rows[is_bound], [*model.function_rows, *own.rows]).tolist():
                starts = found.positions[before == row] - 1
                phrase = Hits("", starts, 2, [row, *found.rows])
                if not model.has(name := self._text.commonest_wording(phrase)):
                    yield float(setting @ self._setting(phrase)), name

    def _candidates(self, word: str, scores: Array, own: Hits) -> list[Entry]:
        """Return the words and phrases that may mean the same, best first."""
        model, row, topics = self._model, self._model.lookup.find(word), self._model.topics
        topical = scores
        if topics is not None:
            topical = topics @ (self._setting(own) if row is None else topics[row])
        likeness, found = scores + TOPIC_SHARE * topical, []
        ranked = np.where(model.is_name, -np.inf, likeness)
        near = similar_words(model, ranked, [word], 2 * NEAREST, is_one_word=True, unfiltered=False)
        for other, value in ((w, likeness[model.lookup.row(w)]) for w, _ in near):
            ours, theirs = (set(map(model.lookup.find, one.split())) for one in (word, other))
            if not (theirs <= ours or ours <= theirs):  # A `power cord` is a kind of cord.
                found.append((other, scores[model.lookup.row(other)], value))
        del found[NEAREST:]
        if topics is not None and not model.lookup.normaliser.tokenization.segmenter:
            nouns = word.split()[-1:] if " " in word else [w for w, _ in near[:1] if " " not in w]
            phrases = sorted(self._phrases(own, nouns), reverse=True)[:PHRASES]
            found += [
                (name, 0, PHRASE_LIKENESS) for cosine, name in phrases if cosine > SAME_SETTING
            ]
        return [
            Entry(other, cosine, SYNONYM, min(float(value) / (1 + TOPIC_SHARE), 1) ** 3)
            for other, cosine, value in found
        ]

    def _snippets(self, phrase: str) -> list[Snippet]:
        if (found := self._hits(phrase)) is None:
            return []
        quotes = (self._text.quote(at, found.length) for at in spread(found, SNIPPETS).positions)
        return [
            (
                " ".join(quote.text[: quote.start].split(" ")[-SIDE_WORDS - 1 :])[
                    -_SIDE_CHARACTERS:
                ],
                " ".join(quote.text[quote.end :].split(" ")[: SIDE_WORDS + 1])[:_SIDE_CHARACTERS],
            )
            for quote in quotes
        ]

    def _confirmed(self, doubtful: list[tuple[str, Entry]]) -> list[tuple[str, Entry]]:
        """Return the pairs whose words can stand in each other's sentences, by the judge."""
        if not (doubtful and (judge := self._saved.settings["judge"])):
            return []
        ways = [way for word, one in doubtful for way in ((word, one.word), (one.word, word))]
        try:
            language = load_language(self._saved.record.language)
            scorer = CachedNliScorer(
                judge, language, self._saved.workspace, self._runner, offline=True
            )
            odds = scorer.substitution([(a, b, self._snippets(a)) for a, b in ways])
        except SpembedError as error:
            log.warning("The doubtful pairs wait for a review, unread by the judge. %s", error)
            return []
        nearness = np.array([entry.score for _, entry in doubtful]) - USUAL_COSINE
        needed = USUAL_ODDS - ODDS_PER_COSINE * nearness
        return list(compress(doubtful, odds.reshape(-1, 2).mean(axis=1) >= needed))

    def _is_plain(self, query: str) -> bool:
        """Return whether a query is a content word or a short phrase of known words."""
        model, words = self._model, query.split()
        is_known = len(words) <= LONGEST_PHRASE and all(map(model.has, words))
        return is_known and model.lookup.find(query) not in model.function_rows

    def proposals(self, wanted: Sequence[str], found: Entries) -> Entries:
        """Return more entries than those `found` for the first of the wanted words.

        An entry that the judge confirms says so. The others are for a person to decide.
        """
        find, size = self._model.lookup.find, self._saved.record.corpus.words
        most = int(np.clip(_SEARCHED_TOKENS / size, FEWEST_WORDS, MOST_WORDS))
        words = list(filter(self._hits, islice(filter(self._is_plain, wanted), most)))
        scorer, proposed = Inferrer(self._model).extended(words), Entries()
        for word in words:
            if scorer.has(word) and (own := self._hits(word)):
                listed = {find(entry.word) for entry in found.get(word, ())} - {None}
                near = self._candidates(word, scorer.scores([[(word, 1.0)]])[0], own)
                proposed[word] = [entry for entry in near if find(entry.word) not in listed]
        best = ((word, entry) for word, entries in proposed.items() for entry in entries[:READ])
        confirmed = set(self._confirmed([pair for pair in best if pair[1].score >= LEAST_COSINE]))

        def settled(word: str, entry: Entry) -> Entry:
            if re.sub("[ -]", "", word) == re.sub("[ -]", "", entry.word):
                return replace(entry, kind=SPELLING, confirmed_by="text")
            return replace(entry, confirmed_by="judge" * ((word, entry) in confirmed))

        return {word: [settled(word, one) for one in entries] for word, entries in proposed.items()}
