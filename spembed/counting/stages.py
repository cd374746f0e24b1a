"""The stages from a corpus and its patterns to counts."""

from dataclasses import replace
from functools import cached_property
from importlib import metadata
from typing import Any

import msgspec
import numpy as np

from spembed.arrays import Array
from spembed.counting import function_words, sampling, surroundings
from spembed.counting.corpus_stages import CorpusStages
from spembed.counting.evidence import Evidence
from spembed.counting.lemmas import pooling, usage
from spembed.counting.lemmas.lexicon import Lexicon, build_lexicon
from spembed.counting.lemmas.pooling import Pooling, majority_lemmas, pool
from spembed.counting.terms import features, finding, ngrams
from spembed.counting.terms.finding import Term, find_terms
from spembed.errors import SpembedError, shown
from spembed.numeric.hashing import word_hashes
from spembed.numeric.ranker import shipped_ranker
from spembed.parts import Part
from spembed.patterns.discovery.selection import NoPatternError
from spembed.patterns.files import (
    ANTONYM,
    BUILT_IN_ROLES,
    CONTRAST,
    LIST,
    MAX_PATTERN_TOKENS,
    SYMMETRIC,
    Pattern,
    PatternFile,
)
from spembed.patterns.languages import UNKNOWN
from spembed.patterns.matcher import Matcher
from spembed.patterns.pairs import PairCounts, save_pairs
from spembed.progress import log
from spembed.storage.folders import Folder
from spembed.storage.stage import Stage, constants_of
from spembed.text import boilerplate, phrases
from spembed.text.boilerplate import find_boilerplate, without_boilerplate
from spembed.text.multiword import Text, find_multiwords, open_multiwords
from spembed.text.quotes import Quoter
from spembed.text.tokens.normaliser import unifier

# What one distinct (pattern, ordered pair) costs while the matrices are made from it.
_BYTES_PER_PAIR = 60
_BYTES_PER_WORD = 400
# Few content words make up this share of a text.
VERY_COMMON = 0.004


class PatternChoice(Part):
    """The patterns `given`, or else discovered, and the roles whose counts shape the vectors."""

    given: PatternFile | None = None
    roles: tuple[str, ...] = (SYMMETRIC, ANTONYM)
    weighed: tuple[str, ...] = ()
    required: bool = True
    # Whether the language's lists shape the vectors even where the user names patterns without any.
    adds_lists: bool = True

    def naming(self, given: PatternFile) -> "PatternChoice":
        has_lists = self.adds_lists or any(pattern.role == LIST for pattern in given.patterns)
        roles = tuple(role for role in self.roles if has_lists or role != LIST)
        return replace(self, given=given, roles=roles)


class WordChoice(Part):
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
    """2 for a tiny text, about 5 at ten million words and 20 at a hundred million."""
    return max(2, min(100, round(20 * (words / 1e8) ** 0.6)))


class CountStages:
    """The cached stages from a corpus and its patterns to counts, each run on first use."""

    def __init__(
        self,
        reading: CorpusStages,
        patterns: PatternChoice,
        words: WordChoice,
        *,
        is_new: bool = False,
    ) -> None:
        self.reading, self.runner, self.open = reading, reading.runner, reading.held.open
        self.vocabulary, self.language = reading.vocabulary, reading.language
        self.opened: dict[str, Any] = {}
        self.size = self.vocabulary.totals[0]
        self.min_count = words.min_count or default_min_count(self.size)
        self.choice = replace(words, min_count=self.min_count)
        self.used_roles = {*patterns.roles, *patterns.weighed}
        try:
            given = patterns.given or reading.patterns(is_new=is_new, lemmas_next=words.lemmas)
        except NoPatternError:
            if patterns.required:
                raise
            given = PatternFile(tuple(self.language.with_role(ANTONYM)))
            if LIST in patterns.roles:
                log.warning(
                    "No symmetric pattern was discovered, so the windows do most of the work."
                )
        self.facts = self.language.facts | given.facts
        self.patterns = self._complete(list(given.patterns), patterns.weighed)

    def _folded(self, entry: str) -> str:
        return self.vocabulary.tokenization.fold_entry(entry, keep_case=self.vocabulary.keep_case)

    def _as_in_text(self, pattern: Pattern) -> Pattern:
        """With its words cut as the language's are: `qu'un` is two."""
        if not any("'" in word[:-1] or "-" in word[1:] for word in pattern.words):
            return pattern
        cut = dict(zip(pattern.words, self.vocabulary.spell(pattern.words), strict=True))
        tokens = tuple(part for token in pattern.tokens for part in cut.get(token, [token]))
        return replace(pattern, tokens=tokens) if len(tokens) <= MAX_PATTERN_TOKENS else pattern

    def _complete(self, given: list[Pattern], relations: tuple[str, ...]) -> list[Pattern]:
        """The given patterns, and the language's for the roles that they lack."""
        roles = {pattern.role for pattern in given} | {SYMMETRIC, ANTONYM}
        known = [*given, *(p for p in self.language.patterns if p.role not in roles)]
        for relation in relations:
            if relation in (SYMMETRIC, ANTONYM) or all(p.role != relation for p in known):
                others = sorted({pattern.role for pattern in known} - {SYMMETRIC, ANTONYM})
                raise SpembedError(
                    f"--weight cannot act on {shown(relation)}. Its choices are the relations of "
                    f"the patterns ({', '.join(others) or 'none here'}), and --beta weighs "
                    "antonyms. Give a pattern a relation like this: `X such as Y | is-a`."
                )
        for role in sorted(roles - self.used_roles - set(BUILT_IN_ROLES)):
            log.warning("The patterns marked %r are unused without --weight %s=W.", role, role)
        return [
            self._as_in_text(pattern)
            for pattern in known
            if pattern.role in self.used_roles | {CONTRAST, LIST}
        ]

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

    @cached_property
    def _pooling_stage(self) -> Stage:
        language, fold = self.language, self._folded
        table = {fold(form): fold(head) for form, head in self.choice.lemma_table}
        wanted, vocabulary = self.choice.lemmas, self.vocabulary

        def make(out: Folder) -> None:
            lemma_filter = self.reading.lemma_filter if wanted else None
            if wanted and not lemma_filter and language.code != UNKNOWN:
                log.info("There are no lemmas for %s, so inflections stay apart.", language.name)
            judged = lemma_filter.lemmas(self._plain_text, self.runner) if lemma_filter else None
            supplied = majority_lemmas(vocabulary) if wanted else {}
            pool(vocabulary, judged, supplied, unifier(language.pairs("same")), table).save(out)

        lemmas = [language.code, metadata.version("simplemma")] if wanted else None
        facts = [language.facts.get(name) for name in ("lemmas", "endings", "same")]
        settings = lemmas, facts, list(table.items()), constants_of(pooling, usage, sampling)
        return Stage("pooling", 6, settings, [self._boilerplate_stage], make)

    @cached_property
    def pooled(self) -> Pooling:
        return Pooling.load(self.open(self._pooling_stage))

    @cached_property
    def found_terms(self) -> list[Term]:
        """The text's own terms, best first."""
        conjunction, least = self.facts.get("conjunction"), max(finding.LEAST_USES, self.min_count)

        def make(out: Folder) -> None:
            found = find_terms(self._plain_text, self.pooled.heads, conjunction, least, self.runner)
            out.save_record("terms", {"found": msgspec.to_builtins(found)})

        constants = constants_of(finding, features, ngrams, function_words)
        settings = (
            conjunction,
            least,
            constants,
            shipped_ranker(finding.__package__, "terms").digest,
        )
        stage = Stage("terms", 2, settings, [self._pooling_stage], make)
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
                self._plain_text, self.terms, self.pooled.heads, protected, out, self.runner
            )

        settings = self.terms, protected, constants_of(phrases)
        return Stage("multiwords", 4, settings, [self._pooling_stage], make)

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
            build_lexicon(self.text, self.pooled, *limits).save(out)

        return Stage("lexicon", 4, limits, [self._multiword_stage], make)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.load(self.open(self.lexicon_stage), len(self.text.counts))

    @cached_property
    def _counted(self) -> list[tuple[str, ...]]:
        return list(dict.fromkeys(pattern.tokens for pattern in self.patterns))

    @cached_property
    def pair_stage(self) -> Stage:
        def make(out: Folder) -> None:
            matcher = Matcher.compile(self._counted, self.text, self.lexicon.row_of_type)
            save_pairs(matcher, out, self.runner)

        return Stage("pairs", 3, self.patterns, [self.lexicon_stage], make)

    @cached_property
    def evidence(self) -> Evidence:
        texts, size = [" ".join(tokens) for tokens in self._counted], len(self.lexicon.words)
        counts = PairCounts(self.open(self.pair_stage), texts, size, np.arange(size))
        self.runner.require(_BYTES_PER_PAIR * len(counts), f"{len(counts):,} distinct pairs")
        if self.choice.only_joined:
            counts = counts.among_joined_rows(
                [p.text for p in self.patterns if p.role in self.used_roles]
            )
            if not len(counts.rows):
                raise SpembedError(
                    f"None of the patterns ({shown(', '.join(texts), 60)}) joins two words that "
                    f"reach --min-count {self.min_count}. Lower --min-count, give patterns of the "
                    "text's language with --patterns, or supply more text."
                )
        words = [self.lexicon.words[row] for row in counts.rows.tolist()]
        return Evidence(
            counts, self.patterns, words, self.facts, None if self.runner.memory else {}
        )

    @cached_property
    def word_hashes(self) -> Array:
        """A hash of each word of the model."""
        return word_hashes(self.evidence.words)

    @property
    def row_counts(self) -> Array:
        """How often each word of the model occurs."""
        return self.lexicon.counts[self.evidence.counts.rows]

    @cached_property
    def _model_rows(self) -> Array:
        """The model's row for each counted row, or -1. The last entry serves the row -1."""
        rows = np.full(len(self.lexicon.words) + 1, -1, np.int32)
        rows[self.evidence.counts.rows] = np.arange(len(self.evidence.words))
        return rows

    @property
    def row_of_type(self) -> Array:
        return self._model_rows[self.lexicon.row_of_type]

    @property
    def term_rows(self) -> Array:
        rows = self.row_of_type[len(self.vocabulary.counts) :][: self.text.terms]
        return rows[rows >= 0]

    @cached_property
    def function_rows(self) -> Array:
        """The rows of the function words. A verb that needs an object is not taken for one."""
        rows = function_words.function_words(
            self.text, self.row_of_type, self.evidence.conjunction, self.runner
        )
        totals, (_, heads, uses) = self.row_counts, self.forms()
        inflects = np.bincount(heads, uses, len(totals))[rows] > 0.2 * totals[rows]
        return rows[~inflects | (totals[rows] > VERY_COMMON * self.size)]

    def uses(self) -> Folder:
        def make(out: Folder) -> None:
            surroundings.save_uses(self.text, self.row_of_type, self.row_counts, out, self.runner)

        settings = (
            self.choice.only_joined and sorted(self.used_roles),
            constants_of(surroundings, sampling),
        )
        return self.open(Stage("uses", 3, settings, [self.pair_stage], make))

    def _capitalised(self) -> Array:
        """The share of each word's uses that start with a capital."""
        vocabulary, size = self.vocabulary, len(self.evidence.words)
        rows = self.row_of_type[: len(vocabulary.counts)]
        plain, total = (
            np.bincount(rows[rows >= 0], counts[rows >= 0], size)
            for counts in (vocabulary.folder.load("uncapitalised"), vocabulary.counts)
        )
        return (total - plain) / np.maximum(total, 1)

    def names(self) -> Array:
        """Whether each word of the model is nearly always capitalised, where that marks a name."""
        is_name = self._capitalised() > 0.9
        # German capitalises all its nouns, and some texts everything.
        return is_name & (is_name[:1000].mean() < 0.3)

    @cached_property
    def spellings(self) -> list[str]:
        """The model's words, with capitals where the text nearly always has them."""
        words = list(self.evidence.words)
        rows = np.flatnonzero(self._capitalised() > 0.9)
        ids = self.vocabulary.find([words[row].replace(" ", "_") for row in rows])
        written = self.vocabulary.commonest_spellings(ids[ids >= 0])
        for row, spelling in zip(rows[ids >= 0], written, strict=True):
            words[row] = spelling
        return words

    def forms(self) -> tuple[list[str], Array, Array]:
        """The forms pooled under the model's words, with their rows and counts."""
        lexicon, model_row = self.lexicon, self._model_rows
        kept = np.flatnonzero(model_row[lexicon.form_rows] >= 0)
        forms = [lexicon.forms[index] for index in kept]
        return forms, model_row[lexicon.form_rows[kept]], lexicon.form_counts[kept]
