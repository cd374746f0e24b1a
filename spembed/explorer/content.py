"""What a page says of one word, as plain data."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from spembed.analysis.explain import EvidenceReader, wider_pattern
from spembed.explorer.overview import file_name, flat_places
from spembed.model.listing import is_weak
from spembed.model.model import Model
from spembed.model.verdicts import sureness
from spembed.patterns.files import ANTONYM, CONTRAST, LIST
from spembed.text.tokens.segmenters import UNSPACED_RUN
from spembed.thesaurus.entries import DEFAULT_CONFIDENCE, RELATED, SYNONYM

NEIGHBOURS, OPPOSITES, CONTEXT_CHARACTERS = 10, 5, 70
_WORD = re.compile(r"[^\s.,;:!?()\[\]\"“”«»/—–]+")

Item = dict[str, Any]


class EntryWriter:
    """Writes the entries of words."""

    def __init__(self, model: Model) -> None:
        self.model, saved = model, model.require_saved("A page")
        self.evidence_reader = EvidenceReader(saved)
        self._find = lru_cache(1 << 16)(model.lookup.find)

    @cached_property
    def _roles(self) -> dict[str, str]:
        """A pattern with two roles shows as a contrast."""
        patterns = self.model.require_saved("A page").record.patterns
        ordered = sorted(patterns, key=lambda entry: entry.role in (ANTONYM, CONTRAST))
        return {entry.pattern: entry.role for entry in ordered}

    def _around(self, text: str, start: int, words: Sequence[str]) -> list[str]:
        """Return a short stretch of a sentence, marked."""
        low, high = max(0, start - CONTEXT_CHARACTERS), start + CONTEXT_CHARACTERS + 30
        low = max(low, text.find(" ", low, start) + 1) if low else 0
        high = (
            min(high, text.rfind(" ", start + 30, high) % (high + 1)) if high < len(text) else high
        )
        return self.marked("… " * bool(low) + text[low:high] + " …" * (high < len(text)), words)

    def marked(self, shown: str, words: Sequence[str]) -> list[str]:
        """Return a text cut so that every second piece is one of the words."""
        find, pieces, done = self._find, [], 0
        rows = set(map(find, words)) - {None}
        spans = [
            found.span() for found in _WORD.finditer(shown) if find(found[0].strip("'‘’_*")) in rows
        ]
        for word in words:
            whole = (
                re.escape(word) if UNSPACED_RUN.search(word) else rf"(?<!\w){re.escape(word)}(?!\w)"
            )
            if find(word) is None or not _WORD.fullmatch(word) or UNSPACED_RUN.search(word):
                spans += [found.span() for found in re.finditer(whole, shown, re.IGNORECASE)]
        for begin, end in sorted(spans):
            if begin >= done:
                pieces += [shown[done:begin], shown[begin:end]]
                done = end
        return [*pieces, shown[done:]]

    def _add_evidence(self, wanted: list[tuple[int, int, Item]], quotes: int) -> None:
        evidence_reader, places = self.evidence_reader, []
        pairs = np.array([pair[:2] for pair in wanted], int).reshape(-1, 2)
        for (row, _, item), seen in zip(wanted, evidence_reader.instances(pairs), strict=True):
            fitting = (ANTONYM, CONTRAST) if item["kind"] == "opposite" else ("symmetric", LIST)
            seen.sort(key=lambda one: (self._roles[one.pattern] not in fitting, -one.count))
            patterns = {one.pattern for one in seen}
            item["count"] = sum(o.count for o in seen if not wider_pattern(o.pattern, patterns))
            found = {place: one.pattern for one in seen for place in one.places}
            places += [
                (place, rank, found[place], row, item)
                for rank, place in enumerate(list(found)[:quotes])
            ]
            item["sentences"] = [None] * min(quotes, len(found))
        for place, rank, pattern, row, item in sorted(places, key=lambda entry: entry[0]):
            quote = evidence_reader.quote(place)
            item["sentences"][rank] = {
                "pieces": self._around(
                    quote.text, quote.start, [self.model.words[row], item["word"]]
                ),
                "pattern": pattern,
                "source": f"{file_name(quote.file)}:{quote.line}",
            }

    def _similar(self, row: int, found: list[tuple[str, float]]) -> list[Item]:
        def scores(relation: str) -> dict[str, float]:
            related = self.model.scores_of(relation, row) if row >= 0 else {}
            return {self.model.words[other]: score for other, score in related.items()}

        known, confirmed = scores("synonyms"), scores("confirmed")
        return [
            {
                "word": word,
                "score": round(cosine, 3),
                "kind": SYNONYM
                if word in confirmed or known.get(word, 0) >= DEFAULT_CONFIDENCE
                else RELATED,
                "confidence": round(known[word], 2) if word in known else None,
                "confirmed": word in confirmed,
            }
            for word, cosine in found
        ]

    @cached_property
    def _forms(self) -> dict[int, list[tuple[str, int]]]:
        forms, (names, rows, counts) = defaultdict(list), self.model.forms
        for name, row, count in zip(names, rows.tolist(), counts.tolist(), strict=True):
            forms[row].append((name, count))
        return forms

    def _entry(self, word: str, similar: list[tuple[str, float]]) -> Item:
        model, row = self.model, self.model.lookup.find(word)
        scored = () if row is None else zip(*model.sure_opposites(row, likely=True), strict=True)
        opposed = sorted(scored, key=lambda pair: -pair[1])
        entry: Item = {
            "word": word,
            "inferred": row is None,
            "count": 0 if row is None else int(model.counts[row]),
            "weak": row is not None and is_weak(model, row),
            "forms": []
            if row is None
            else sorted(self._forms.get(row, []), key=lambda form: -form[1]),
            "similar": self._similar(-1 if row is None else row, similar),
            "opposites": [
                {
                    "word": model.words[other],
                    "score": round(float(probability), 2),
                    "kind": "opposite",
                    "sureness": sureness(probability),
                }
                for other, probability in opposed[:OPPOSITES]
            ],
        }
        return entry | {"map": self._map(entry)}

    def _map(self, entry: Item) -> list[list[Any]]:
        """Return places around the word: the nearest words inside, and its opposites at the rim.

        Words that are alike lie in one direction.
        """
        if not (words := [item["word"] for item in entry["similar"] + entry["opposites"]]):
            return []
        x, y = flat_places(self.model.space.cosines_among(self.model.rows(words))).T
        angles = 2 * np.pi * np.argsort(np.argsort(np.arctan2(y, x))) / len(words)
        radii = np.full(len(words), 0.5)
        radii[: len(entry["similar"])] = np.linspace(0.14, 0.4, len(entry["similar"]))
        places = np.round(0.5 + radii * np.array([np.cos(angles), np.sin(angles)]), 3).T.tolist()
        return [[word, *place] for word, place in zip(words, places, strict=True)]

    def entries(self, similar: dict[str, list[tuple[str, float]]], quotes: int) -> list[Item]:
        """Return the entries of some words, with up to `quotes` sentences for each pair."""
        entries, find = [self._entry(*item) for item in similar.items()], self.model.lookup.row
        wanted = [
            (find(entry["word"]), find(item["word"]), item)
            for entry in entries
            if not entry["inferred"]
            for item in entry["opposites"] + entry["similar"]
        ]
        self._add_evidence(wanted, quotes)
        return entries
