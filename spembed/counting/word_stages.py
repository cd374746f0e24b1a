"""The stages from a corpus to its headwords, terms and their counts."""

from dataclasses import replace
from functools import cached_property
from importlib import metadata

import msgspec
import numpy as np

from spembed.components import Component
from spembed.counting import function_words, sampling
from spembed.counting.corpus_stages import CorpusStages
from spembed.counting.lemmas import lemma_map, usage
from spembed.counting.lemmas.lemma_map import LemmaMap, majority_lemmas, map_lemmas
from spembed.counting.lemmas.lexicon import Lexicon, build_lexicon
from spembed.counting.terms import features, finding, ngrams
from spembed.counting.terms.finding import Term, find_terms
from spembed.errors import shown
from spembed.numeric.ranker import shipped_ranker
from spembed.patterns.files import (
    Pattern,
)
from spembed.patterns.languages import UNKNOWN
from spembed.progress import log
from spembed.storage.folders import Folder
from spembed.storage.stage import Stage, constants_of
from spembed.text import boilerplate, phrases
from spembed.text.boilerplate import find_boilerplate, without_boilerplate
from spembed.text.multiword import Text, find_multiwords, open_multiwords
from spembed.text.quotes import Quoter
from spembed.text.tokens.normaliser import unifier

_BYTES_PER_WORD = 400


class WordChoice(Component):
    """Which words get a row. With `only_joined`, those that stand in no pattern drop out."""

    name = "words"
    lemmas: bool = True
    min_count: int | None = None
    max_words: int | None = None
    phrases: bool = False
    terms: tuple[str, ...] = ()
    finds_terms: bool = False
    lemma_table: tuple[tuple[str, str], ...] = ()
    only_joined: bool = False
    keep_identifiers: bool = False
    keep_boilerplate: bool = False


def default_min_count(words: int) -> int:
    """Return 2 for a tiny text, about 5 at ten million words and 20 at a hundred million."""
    return max(2, min(100, round(20 * (words / 1e8) ** 0.6)))


class WordStages:
    """The cached stages that decide which words get a row, each run on first use."""

    def __init__(self, reading: CorpusStages, words: WordChoice) -> None:
        self.reading, self.runner, self.open = reading, reading.runner, reading.held.open
        self.vocabulary, self.language = reading.vocabulary, reading.language
        self.size = self.vocabulary.totals[0]
        self.min_count = words.min_count or default_min_count(self.size)
        self.choice = replace(words, min_count=self.min_count)
        self.directives, self.patterns = dict(self.language.directives), list[Pattern]()

    def _folded(self, entry: str) -> str:
        return self.vocabulary.tokenization.fold_entry(entry, keep_case=self.vocabulary.keep_case)

    @cached_property
    def _boilerplate_stage(self) -> Stage:
        def make(out: Folder) -> None:
            find_boilerplate(Text.plain(self.vocabulary), out, self.runner)

        settings = self.choice.keep_boilerplate, constants_of(boilerplate)
        return Stage("boilerplate", 2, settings, [self.reading.vocabulary_stage], make)

    @cached_property
    def _plain_text(self) -> Text:
        """The text before any words are merged."""
        whole = Text.plain(self.vocabulary)
        if self.choice.keep_boilerplate:
            return whole
        found = self.open(self._boilerplate_stage)
        if len(ranges := found.load("ranges")):
            longest = ranges[np.argmax(ranges[:, 1] - ranges[:, 0])]
            example = Quoter(self.vocabulary.corpus).quote(int(longest[0]))
            log.info(
                "Left out %s copies of sentences that are repeated like boilerplate, such as %s.",
                *(f"{len(ranges):,}", shown(example.text)),
            )
        return without_boilerplate(whole, found)

    def counts_folder(self) -> Folder:
        """Return the folder of the types' `counts`, and of any `ranges` of boilerplate."""
        is_whole = self.choice.keep_boilerplate
        return self.vocabulary.folder if is_whole else self.open(self._boilerplate_stage)

    @cached_property
    def _lemma_stage(self) -> Stage:
        language, fold = self.language, self._folded
        table = {fold(form): fold(head) for form, head in self.choice.lemma_table}
        wanted, vocabulary = self.choice.lemmas, self.vocabulary

        def make(out: Folder) -> None:
            lemma_filter = self.reading.lemma_filter if wanted else None
            if wanted and not lemma_filter and language.code != UNKNOWN:
                log.info("There are no lemmas for %s, so inflections stay apart.", language.name)
            judged = lemma_filter.lemmas(self._plain_text, self.runner) if lemma_filter else None
            supplied = majority_lemmas(vocabulary) if wanted else {}
            found = map_lemmas(vocabulary, judged, supplied, unifier(language.pairs("same")), table)
            replace(found, apart=lemma_filter.kept_apart(found) if lemma_filter else {}).save(out)

        lemmas = [language.code, metadata.version("simplemma")] if wanted else None
        directives = [language.directives.get(name) for name in ("lemmas", "endings", "same")]
        settings = lemmas, directives, list(table.items()), constants_of(lemma_map, usage, sampling)
        return Stage("lemmas", 5, settings, [self._boilerplate_stage], make)

    @cached_property
    def lemma_map(self) -> LemmaMap:
        return LemmaMap.load(self.open(self._lemma_stage))

    @cached_property
    def found_terms(self) -> list[Term]:
        """The text's own terms, best first."""
        conjunction, least = (
            self.directives.get("conjunction"),
            max(finding.LEAST_USES, self.min_count),
        )

        def make(out: Folder) -> None:
            found = find_terms(
                self._plain_text, self.lemma_map.lemmas, conjunction, least, self.runner
            )
            out.save_record("terms", {"found": msgspec.to_builtins(found)})

        constants = constants_of(finding, features, ngrams, function_words)
        settings = (
            conjunction,
            least,
            constants,
            shipped_ranker(finding.__package__, "terms").digest,
        )
        stage = Stage("terms", 3, settings, [self._lemma_stage], make)
        return msgspec.convert(self.open(stage).load_record("terms")["found"], list[Term])

    @cached_property
    def terms(self) -> list[str]:
        if not self.choice.finds_terms:
            return list(map(self._folded, self.choice.terms))
        taken = self.found_terms[: finding.MOST_TAKEN]
        return [found.term for found in taken if found.score >= finding.SURE]

    @cached_property
    def _multiword_stage(self) -> Stage:
        words = {word for p in (*self.patterns, *self.language.patterns) for word in p.words}
        protected = sorted(words) if self.choice.phrases else None

        def make(out: Folder) -> None:
            find_multiwords(
                self._plain_text, self.terms, self.lemma_map.lemmas, protected, out, self.runner
            )

        settings = self.terms, protected, constants_of(phrases)
        return Stage("multiwords", 4, settings, [self._lemma_stage], make)

    @cached_property
    def text(self) -> Text:
        if not self.terms and not self.choice.phrases:
            return self._plain_text
        return open_multiwords(self._plain_text, self.open(self._multiword_stage))

    @cached_property
    def lexicon_stage(self) -> Stage:
        limits = self.min_count, self.choice.max_words, self.choice.keep_identifiers

        def make(out: Folder) -> None:
            kept = int(np.count_nonzero(self.text.counts >= self.min_count))
            self.runner.require(
                _BYTES_PER_WORD * kept, f"the {kept:,} words that reach --min-count"
            )
            build_lexicon(self.text, self.lemma_map, *limits).save(out)

        return Stage("lexicon", 4, limits, [self._multiword_stage], make)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.load(self.open(self.lexicon_stage), len(self.text.counts))
