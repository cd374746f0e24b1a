"""Gather a thesaurus's entries from each source, and choose among them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain, product

import numpy as np
from rapidfuzz.distance import Postfix

from spembed.errors import SpembedError, shown
from spembed.model.model import Model
from spembed.model.saved import NO_TEXT
from spembed.patterns.languages import UNKNOWN, load_language
from spembed.progress import log
from spembed.runner import Runner, single_threaded_blas
from spembed.storage.folders import digest
from spembed.text.analysers import common_words
from spembed.text.tokens.identifiers import is_identifier
from spembed.thesaurus.entries import (
    ABBREVIATION,
    DEFAULT_CONFIDENCE,
    DERIVATION,
    KINDS,
    RELATED,
    SPELLING,
    SYNONYM,
    Entries,
    Entry,
    Thesaurus,
    ThesaurusOptions,
)
from spembed.thesaurus.expansions import ExpansionSettings, find_expansions
from spembed.thesaurus.misfires import Stems, spellings_of
from spembed.thesaurus.neighbours import NeighbourEntries
from spembed.thesaurus.query_log import demand
from spembed.thesaurus.shipped import Shipped, is_refuted, lapsed
from spembed.thesaurus.variants import Variants

# An entry's weight in a query, by kind, if it is wholly sure.
SEARCH_WEIGHTS = dict(zip(KINDS, (1.0, 1.0, 0.5, 0.5, 0.2), strict=True))
# The share of its word's uses from which an irregular form gets a rule.
COMMON_FORM = 0.1
EXPANSION = ExpansionSettings()
_NUMBER = re.compile(r"[\d.,/]+(st|nd|rd|th|s)?")


class ThesaurusCompiler:
    def __init__(self, variants: Variants, options: ThesaurusOptions, runner: Runner) -> None:
        self.model = model = variants.model
        self.variants, self.options, self.runner = variants, options, runner
        self.has_variants = model.saved is not None and model.saved.record.has_variants
        self.find, self.neighbours = (
            cache(model.lookup.find),
            NeighbourEntries(model, options, runner),
        )
        self.language = load_language(model.saved.record.language if model.saved else UNKNOWN)
        self.kinds = set(options.wanted_kinds)
        self.least = DEFAULT_CONFIDENCE if options.confidence is None else options.confidence
        self.waiting: Entries = {}
        self._stems = Stems(model)
        is_asked = options.confidence is not None or model.saved is None
        if SYNONYM in self.kinds and not model.has_relation("synonyms") and is_asked:
            self.kinds |= {RELATED, DERIVATION}
            log.warning(
                "%s has no ranked synonyms, so its entries go by cosine, count as related, and "
                "may be opposites. Build it with sp or hybrid, from text with some thousand words.",
                model.name,
            )

    @cached_property
    def _closed_words(self) -> set[str]:
        return {*self.language.listed("numerals"), *self.language.listed("pronouns")}

    def _is_unfit(self, word: str, kind: str) -> bool:
        """Return whether a word has no place in a rule: a numeral, pronoun, function word or
        identifier.
        """
        row = self.find(word)
        if row in self.neighbours.function_rows or (row is None and is_identifier(word)):
            return True
        if kind == RELATED:
            return False
        parts = re.split("[ -]", word.partition("'")[0])
        return "".join(parts) in self._closed_words or all(
            part in self._closed_words or _NUMBER.fullmatch(part) for part in parts
        )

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
            for variant in self.variants.found
            if variant.kind in self.kinds and variant.confidence >= self.least
            and (wanted is None or variant.word in wanted)
        ]  # fmt: skip
        for variant, cosine in zip(
            found, self.cosines([(v.word, v.other) for v in found]), strict=True
        ):
            directives = {
                name: getattr(variant, name)
                for name in ("kind", "confidence", "ambiguous", "evidence")
            }
            yield variant.word, Entry(variant.other, cosine, confirmed_by="text", **directives)

    def _expansions(self, wanted: set[str] | None) -> Iterator[tuple[str, Entry]]:
        found, find = [], self.find
        text = self.variants.forms
        for forms, others in find_expansions(text, self.runner, EXPANSION):
            row = find(forms[0])
            opposed = set(self.model.sure_opposites(row)[0].tolist()) if row is not None else set()
            for word in forms[:1] if wanted is None else wanted.intersection(forms):
                found += [(word, o, w, forms) for o, w in others if find(o) not in opposed]
        cosines = self.cosines([(word, other) for word, other, *_ in found])
        for (word, other, weight, forms), cosine in zip(found, cosines, strict=True):
            typed = tuple((form, other) for form in forms if form != word and wanted is None)
            yield word, Entry(other, cosine, confidence=0.0, weight=weight, forms=typed)

    def _forms_of(self, word: str) -> dict[str, int]:
        """Return a word's forms with their counts. A term has the common ones of its last word."""
        last = word.rpartition(" ")[2]
        if (row := self.find(last)) is None:
            return {}
        start = word.removesuffix(last)
        least = COMMON_FORM * self.model.counts[row] if start else 0
        return {
            start + one: n
            for one, n in self.model.repeated_forms.get(row, {}).items()
            if n >= least and one != last
        }

    def inflected(self, word: str, entry: Entry) -> Entry:
        """Return the entry with each form of the headword beside the form that ends like it.

        A form without such a partner, as `goods` is beside `great`, may be another word, and is
        left out. A common irregular one, such as `bought`, gets the entry itself.
        """
        row = self.find(word)
        is_headword = row is not None and self.model.words[row] == word
        if row is None or not is_headword or entry.forms or entry.kind not in (SYNONYM, RELATED):
            return entry
        choices, pairs = self._forms_of(entry.word), []
        for form, count in self._forms_of(word).items():
            fitting = (choice for choice in choices if ("'" in choice) == ("'" in form))
            shared = {choice: Postfix.similarity(form, choice) for choice in fitting}
            is_irregular = " " not in word and not form.startswith(word[:-1])
            if any(shared.values()):
                pairs.append((form, max(shared, key=shared.__getitem__)))
            elif is_irregular and count >= COMMON_FORM * self.model.counts[row]:
                pairs.append((form, entry.word))
        return replace(entry, forms=tuple(pairs))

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
            return kept[: options.topn]
        sure = [replace(e, weight=SEARCH_WEIGHTS[e.kind]) for e in kept if e.weight is None]
        return sure[: options.topn] + [entry for entry in kept if entry.weight is not None]

    def _in_or_waiting(
        self, word: str, entry: Entry, *, is_in: bool
    ) -> Iterator[tuple[str, Entry]]:
        """Yield a synonym that may ship. One that a stemmer would misread waits, as the rest do."""
        if any(self._is_unfit(one, SYNONYM) for one in (word, entry.word)):
            return
        if is_in and not any(map(self._stems.is_shared, (word, entry.word))):
            yield word, entry
        else:
            self.waiting.setdefault(word, []).append(replace(entry, confirmed_by=""))

    def add_proposals(self, wanted: list[str], found: Entries) -> None:
        """Add what a closer look finds for the most wanted words, to `found` or to `waiting`."""
        from spembed.thesaurus.proposing import Proposer  # It loads scikit-learn.

        proposer = Proposer(self.variants.forms.text, self.runner)
        for word, entries in proposer.proposals(wanted, found).items():
            earlier = {entry.word: entry for entry in self.waiting.pop(word, [])}
            for entry in entries:
                known = earlier.pop(entry.word, entry).confidence
                entry = replace(entry, confidence=max(entry.confidence or 0, known or 0))
                kept = self._in_or_waiting(word, entry, is_in=bool(entry.confirmed_by))
                found[word] = self._chosen(word, [*found[word], *(one for _, one in kept)])
            self.waiting.setdefault(word, []).extend(earlier.values())

    def _by_vector(self, rows: dict[str, int]) -> Iterator[tuple[str, Entry]]:
        for word, row in rows.items() if SYNONYM in self.kinds else ():
            for entry, is_in in self.neighbours.synonyms(row):
                if entry.confirmed_by and {word, entry.word} <= common_words(self.language.code):
                    continue  # As `yet` and `still`, which no one searches for.
                yield from self._in_or_waiting(word, entry, is_in=is_in)
        # With --search, related words are those that share documents.
        if wanted := self.kinds & {DERIVATION, *[RELATED] * (not self.options.search)}:
            near = dict(self.neighbours.nearby(sorted(set(rows.values()))))
            yield from ((w, e) for w, row in rows.items() for e in near[row] if e.kind in wanted)

    def entries(self, words: Iterable[str] | None) -> Entries:
        model, wanted = self.model, None if words is None else set(words)
        listed = model.words if words is None else words
        rows = {word: row for word in listed if (row := model.lookup.find(word)) is not None}
        found: Entries = {word: [] for word in listed}
        sources = [self._by_vector(rows)]
        if self.has_variants and self.kinds & {ABBREVIATION, SPELLING}:
            sources.append(self._variants(wanted))
        if self.options.search and RELATED in self.kinds:
            sources.append(self._expansions(wanted))
        for word, entry in chain(*sources):
            if not any(self._is_unfit(one, entry.kind) for one in (word, entry.word)):
                found.setdefault(word, []).append(entry)
        return {word: self._chosen(word, entries) for word, entries in found.items()}

    def upheld(self, earlier: list[tuple[str, Entry]]) -> Iterator[tuple[str, Entry]]:
        """Yield the earlier entries whose words are still used, and that nothing refutes."""
        has_text = bool(earlier and self.model.saved and self.model.saved.has_text)
        count_of = self.variants.forms.count_of if has_text else len
        cosines = self.cosines([(word, entry.word) for word, entry in earlier])
        for (word, entry), cosine in zip(earlier, cosines, strict=True):
            parts = f"{word} {entry.word}".split()
            is_used = all(self.model.has(part) or count_of(part) for part in parts)
            if is_used and not is_refuted(self.model, word, entry, cosine):
                yield word, entry

    def rarity(self, word: str) -> int:
        """Return a headword's row. One without a row comes last."""
        row = self.find(word)
        return len(self.model.words) if row is None else row


def _report_unknown(model: Model, words: list[str], found: Entries) -> None:
    def is_known(word: str) -> bool:
        return model.has(word) or bool(found[word]) or any(map(model.has, word.split()))

    unknown = [word for word in words if not is_known(word)]
    listed = ", ".join(map(shown, unknown[:10])) + (", …" if len(unknown) > 10 else "")
    if len(unknown) == len(words):
        raise SpembedError(f"None of the listed words has a vector: {listed}. Check the list.")
    if unknown:
        log.warning("Left out %d listed word(s) without a vector: %s.", len(unknown), listed)


def with_terms(found: Thesaurus, variants: Variants) -> Thesaurus:
    """Return a thesaurus that knows the terms inside which its synonyms must not fire."""
    if any(entry.kind == SYNONYM for entries in found.values() for entry in entries):
        found.terms = list(dict.fromkeys(spellings_of(variants.model, variants.terms)))
    return found


def compile_thesaurus(
    variants: Variants, options: ThesaurusOptions, runner: Runner, shipped: Shipped | None = None
) -> Thesaurus:
    """Return a model's entries, and those `shipped` with the same options that still hold."""
    model = variants.model
    if options.search and not model.require_saved("--search").has_text:
        raise SpembedError(f"--search reads the documents, and {model.name} {NO_TEXT}")
    compiler = ThesaurusCompiler(variants, options, runner)
    wanted = {} if options.words is None else demand(model, options.words)
    words = None if options.words is None else list(wanted)
    with single_threaded_blas():
        found = compiler.entries(words)
        if words is not None:
            _report_unknown(model, words, found)
            has_text = model.saved and model.saved.has_text and model.has_relation("synonyms")
            if has_text and SYNONYM in compiler.kinds and options.confidence is None:
                compiler.add_proposals(words, found)
        waiting = dict(compiler.waiting)
        if options.mutual:
            others = sorted({e.word for entries in found.values() for e in entries} - found.keys())
            back = found | (compiler.entries(others) if others else {})

            def lists(other: str, word: str) -> bool:
                row = model.lookup.find(word)
                return not {word, word if row is None else model.words[row]}.isdisjoint(
                    e.word for e in back[other]
                )

            found = {w: [e for e in entries if lists(e.word, w)] for w, entries in found.items()}
        if shipped and shipped.options == digest(options):
            for word, entry in compiler.upheld(list(lapsed(shipped.entries, found))):
                found.setdefault(word, []).append(entry)
    if words is None:  # A file that is cut or split keeps the most useful rules.
        first = {
            w: min(map(compiler.rarity, [w, *(e.word for e in es if e.confirmed_by)]))
            for w, es in found.items()
            if es
        }
        found = {word: found[word] for word in sorted(first, key=first.__getitem__)}
    listed = {(word, entry.word) for word, entries in found.items() for entry in entries}
    waiting = {
        w: [e for e in entries if (w, e.word) not in listed] for w, entries in waiting.items()
    }
    thesaurus = Thesaurus(
        {word: [compiler.inflected(word, e) for e in entries] for word, entries in found.items()},
        compiler.language.code,
        {word: entries for word, entries in waiting.items() if entries},
        digest(options),
    )
    thesaurus.demand = {w: share for w, share in wanted.items() if w in thesaurus or w in waiting}
    return with_terms(thesaurus, variants)
