"""Gather a thesaurus's entries from each source, and choose among them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import product

import numpy as np
from rapidfuzz.distance import Postfix

from spembed.errors import SpembedError, shown
from spembed.model.saved import NO_TEXT
from spembed.model.scorers import Model
from spembed.numeric.nearest import nearest
from spembed.parts import TELLING_WORDS
from spembed.progress import log
from spembed.runner import Runner, single_threaded_blas
from spembed.text.tokens.identifiers import is_identifier
from spembed.thesaurus.entries import (
    DEFAULT_CONFIDENCE,
    KINDS,
    RELATED,
    SYNONYM,
    Entry,
    Thesaurus,
    ThesaurusOptions,
)
from spembed.thesaurus.expansions import ExpansionSettings, find_expansions
from spembed.thesaurus.variants import variants_of

# Neighbours fetched beyond the cap, to stand in for the opposites among them.
_SPARE = 20
# An entry's weight in a query, by kind, if it is wholly sure.
SEARCH_WEIGHTS = dict(zip(KINDS, (1.0, 1.0, 0.5, 0.2), strict=True))
EXPANSION = ExpansionSettings()


def _is_thin(model: Model) -> bool:
    return model.saved is not None and model.saved.record.corpus.words < TELLING_WORDS


class ThesaurusCompiler:
    def __init__(self, model: Model, options: ThesaurusOptions, runner: Runner) -> None:
        self.model, self.options, self.runner = model, options, runner
        self.has_variants = model.saved is not None and model.saved.record.has_variants
        self.find = cache(model.lookup.find)
        self.is_ranked = model.has_relation("synonyms")
        self.kinds = set(options.wanted_kinds)
        self.least = DEFAULT_CONFIDENCE if options.confidence is None else options.confidence
        if not self.is_ranked and SYNONYM in self.kinds:
            self.kinds.add(RELATED)
            if options.kinds or options.confidence is not None:
                log.warning(
                    "%s has no ranked synonyms, so its entries go by cosine and count as related. "
                    "Build it with sp or hybrid, from enough text for some thousand words.",
                    model.name,
                )
        elif SYNONYM in self.kinds and self.least >= DEFAULT_CONFIDENCE and _is_thin(model):
            log.warning(
                "Under %s words, no synonym is sure: the text cannot tell them from opposites. "
                "For candidates to review, give --confidence 0.2.",
                f"{TELLING_WORDS:,}",
            )

    def _barred(self, row: int) -> set[int]:
        doubtful = self.model.related("opposites", row)[0].tolist() if self.model.saved else []
        return {row, *doubtful, *self._function_rows}

    @cached_property
    def _function_rows(self) -> set[int]:
        return set(self.model.function_rows.tolist())

    def _chances(self, row: int) -> dict[int, float]:
        if not self.is_ranked:
            return {}
        return dict(
            zip(*(part.tolist() for part in self.model.related("synonyms", row)), strict=True)
        )

    def _by_vector(self, rows: list[int]) -> Iterator[tuple[int, list[Entry]]]:
        model, options = self.model, self.options
        least = model.space.close_cosine if options.threshold is None else options.threshold
        # With --search, related words are those that share documents.
        wants_near = RELATED in self.kinds and not options.search
        top = (options.top + _SPARE + len(self._function_rows) // 4) * wants_near
        nearby = zip(*nearest(model.space, np.array(rows, int), top, self.runner), strict=True)
        chances = list(map(self._chances, rows))
        sure = [
            (row, o)
            for row, known in zip(rows, chances, strict=True)
            for o, p in known.items()
            if p >= self.least
        ]
        cosines = iter(model.space.cosines(*np.array(sure, int).reshape(-1, 2).T).tolist())
        for row, known, (near, scores) in zip(rows, chances, nearby, strict=True):
            close = (near >= 0) & (scores >= least)
            found = dict(zip(near[close].tolist(), scores[close].tolist(), strict=True))
            found |= {
                other: next(cosines) for other, chance in known.items() if chance >= self.least
            }
            barred, entries = self._barred(row) if found else set(), []
            for other in found.keys() - barred:
                chance = known.get(other, 0.0 if self.is_ranked else None)
                kind = (
                    SYNONYM
                    if chance is not None and chance >= self.least and other in known
                    else RELATED
                )
                entries.append(
                    Entry(model.words[other], found[other], kind=kind, confidence=chance)
                )
            yield row, entries

    def cosines(self, pairs: list[tuple[str, str]]) -> list[float]:
        """Return each pair's cosine. A phrase has its words' mean, and an unknown word 0."""

        def has(word: str) -> bool:
            return self.find(word) is not None

        parts = []
        for at, pair in enumerate(pairs):
            first, second = ([w] if has(w) else filter(has, re.split("[ -]", w)) for w in pair)
            parts += [(at, way) for way in product(first, second)]
        owners, found = [at for at, _ in parts], self.model.cosines([way for _, way in parts])
        sums, sizes = (
            (np.bincount(owners, weights, len(pairs)) for weights in (found, None))
            if parts
            else (np.zeros(len(pairs)),) * 2
        )
        return (sums / np.maximum(sizes, 1)).tolist()

    def _variants(self, wanted: set[str] | None) -> Iterator[tuple[str, Entry]]:
        found = [
            variant
            for variant in variants_of(self.model, self.runner).found
            if variant.kind in self.kinds and variant.confidence >= self.least
            and (wanted is None or variant.word in wanted)
        ]  # fmt: skip
        for variant, cosine in zip(
            found, self.cosines([(v.word, v.other) for v in found]), strict=True
        ):
            facts = {
                name: getattr(variant, name)
                for name in ("kind", "confidence", "ambiguous", "evidence")
            }
            yield variant.word, Entry(variant.other, cosine, **facts)

    def _expansions(self, wanted: set[str] | None) -> Iterator[tuple[str, Entry]]:
        found, find = [], self.find
        text = variants_of(self.model, self.runner).text
        for forms, others in find_expansions(text, self.runner, EXPANSION):
            row = find(forms[0])
            opposed = set(self.model.sure_opposites(row)[0].tolist()) if row is not None else set()
            for word in forms[:1] if wanted is None else wanted.intersection(forms):
                found += [(word, o, w, forms) for o, w in others if find(o) not in opposed]
        cosines = self.cosines([(word, other) for word, other, *_ in found])
        for (word, other, weight, forms), cosine in zip(found, cosines, strict=True):
            typed = tuple((form, other) for form in forms if form != word and wanted is None)
            yield word, Entry(other, cosine, confidence=0.0, weight=weight, forms=typed)

    @cached_property
    def _forms(self) -> dict[int, list[str]]:
        forms, (names, rows, counts) = defaultdict(list), self.model.forms
        for at in np.flatnonzero(counts > 1).tolist():
            forms[int(rows[at])].append(names[at])
        return forms

    def inflected(self, word: str, entry: Entry) -> Entry:
        """Return the entry with each form of the headword beside the form that ends like it."""
        row, other = self.find(word), self.find(entry.word)
        if (
            entry.forms
            or entry.kind not in (SYNONYM, RELATED)
            or row is None
            or self.model.words[row] != word
        ):
            return entry
        choices = [entry.word, *self._forms.get(-1 if other is None else other, [])]

        def ending_like(form: str) -> str:
            return max(choices, key=lambda choice: Postfix.similarity(form, choice))

        return replace(
            entry, forms=tuple((form, ending_like(form)) for form in self._forms.get(row, []))
        )

    def _chosen(self, word: str, entries: Iterable[Entry]) -> list[Entry]:
        options = self.options
        best: dict[str, Entry] = {}
        for entry in sorted(
            entries,
            key=lambda e: (KINDS.index(e.kind), -(e.weight or e.confidence or 0), -e.score, e.word),
        ):
            is_close = options.threshold is None or entry.score >= round(options.threshold, 4)
            if entry.word != word and is_close:
                best.setdefault(entry.word, entry)
        kept = [entry for entry in best.values() if entry.kind in self.kinds]
        if not options.search:
            return kept[: options.top]
        sure = [replace(e, weight=SEARCH_WEIGHTS[e.kind]) for e in kept if e.weight is None]
        return sure[: options.top] + [entry for entry in kept if entry.weight is not None]

    def entries(self, words: Iterable[str] | None) -> Thesaurus:
        model, wanted = self.model, None if words is None else set(words)
        listed = model.words if words is None else words
        rows = {word: row for word in listed if (row := model.lookup.find(word)) is not None}
        found: dict[str, list[Entry]] = {word: [] for word in listed}
        if self.kinds & {SYNONYM, RELATED}:
            by_row = dict(self._by_vector(sorted(set(rows.values()) - self._function_rows)))
            found |= {word: list(by_row.get(row, ())) for word, row in rows.items()}
        others = (
            list(self._variants(wanted))
            if self.has_variants and self.kinds - {SYNONYM, RELATED}
            else []
        )
        if self.options.search and RELATED in self.kinds:
            others += self._expansions(wanted)
        for word, entry in others:
            pair = word, entry.word
            is_private = any(is_identifier(w) and self.find(w) is None for w in pair)
            if self._function_rows.isdisjoint(map(self.find, pair)) and not is_private:
                found.setdefault(word, []).append(entry)
        return {word: self._chosen(word, entries) for word, entries in found.items()}


def _headwords(model: Model, words: list[str]) -> list[str]:
    keep_case = model.saved is None or model.saved.record.keep_case
    # Lists that come from ratings mark the part of speech, as in sun-n.
    words = [word if model.has(word) else re.sub(r"(?<=\w)-[nvjar]$", "", word) for word in words]
    fold = model.lookup.normaliser.tokenization.fold_entry
    return list(dict.fromkeys(fold(word, keep_case=keep_case) for word in words))


def _report_unknown(model: Model, words: list[str], found: Thesaurus) -> None:
    unknown = [shown(word) for word in words if not (model.has(word) or found[word])]
    listed = ", ".join(unknown[:10]) + (", …" if len(unknown) > 10 else "")
    if len(unknown) == len(words):
        raise SpembedError(f"None of the listed words has a vector: {listed}. Check the list.")
    if unknown:
        log.warning("Left out %d listed word(s) without a vector: %s.", len(unknown), listed)


def compile_thesaurus(model: Model, options: ThesaurusOptions, runner: Runner) -> Thesaurus:
    if options.search and not model.evidence("--search").has_text:
        raise SpembedError(f"--search reads the documents, and {model.name} {NO_TEXT}")
    compiler = ThesaurusCompiler(model, options, runner)
    words = None if options.words is None else _headwords(model, options.words)
    with single_threaded_blas():
        found = compiler.entries(words)
        if words is not None:
            _report_unknown(model, words, found)
        if options.mutual:
            others = sorted({e.word for entries in found.values() for e in entries} - found.keys())
            back = found | (compiler.entries(others) if others else {})

            def lists(other: str, word: str) -> bool:
                row = model.lookup.find(word)
                return not {word, word if row is None else model.words[row]}.isdisjoint(
                    e.word for e in back[other]
                )

            found = {w: [e for e in entries if lists(e.word, w)] for w, entries in found.items()}
    return {
        w: [compiler.inflected(w, e) for e in entries] for w, entries in found.items() if entries
    }
