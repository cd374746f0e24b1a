"""The stages from a corpus and its patterns to counts."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from spembed.arrays import Array
from spembed.components import Component
from spembed.counting import function_words, sampling, surroundings, word_classes
from spembed.counting.corpus_stages import CorpusStages
from spembed.counting.pattern_counts import PatternCounts
from spembed.counting.word_stages import WordChoice, WordStages
from spembed.errors import SpembedError, shown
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
from spembed.patterns.matcher import Matcher
from spembed.patterns.pairs import PairCounts, save_pairs
from spembed.progress import log
from spembed.storage.folders import Folder
from spembed.storage.stage import Stage, constants_of
from spembed.text.vocabulary import NAME_SHARE

# What one distinct (pattern, ordered pair) costs while the matrices are made from it.
_BYTES_PER_PAIR = 60


class PatternChoice(Component):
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


class CountStages(WordStages):
    """The cached stages from a corpus's words and patterns to counts, each run on first use."""

    def __init__(
        self,
        reading: CorpusStages,
        patterns: PatternChoice,
        words: WordChoice,
        *,
        is_new: bool = False,
    ) -> None:
        super().__init__(reading, words)
        self.opened: dict[str, Any] = {}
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
        self.directives |= given.directives
        self.patterns = self._complete(list(given.patterns), patterns.weighed)

    def _as_in_text(self, pattern: Pattern) -> Pattern:
        """Return a pattern with its words cut as the language's are: `qu'un` is two."""
        if not any("'" in word[:-1] or "-" in word[1:] for word in pattern.words):
            return pattern
        cut = dict(zip(pattern.words, self.vocabulary.spell(pattern.words), strict=True))
        tokens = tuple(part for token in pattern.tokens for part in cut.get(token, [token]))
        return replace(pattern, tokens=tokens) if len(tokens) <= MAX_PATTERN_TOKENS else pattern

    def _complete(self, given: list[Pattern], relations: tuple[str, ...]) -> list[Pattern]:
        """Return the given patterns, and the language's for the roles that they lack."""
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
    def _counted(self) -> list[tuple[str, ...]]:
        return list(dict.fromkeys(pattern.tokens for pattern in self.patterns))

    @cached_property
    def pair_stage(self) -> Stage:
        def make(out: Folder) -> None:
            matcher = Matcher.compile(self._counted, self.text, self.lexicon.row_of_type)
            save_pairs(matcher, out, self.runner)

        return Stage("pairs", 3, self.patterns, [self.lexicon_stage], make)

    @cached_property
    def pattern_counts(self) -> PatternCounts:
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
        return PatternCounts(
            counts, self.patterns, words, self.directives, None if self.runner.memory else {}
        )

    @cached_property
    def word_hashes(self) -> Array:
        """A hash of each word of the model."""
        return self.lexicon.hashes[self.pattern_counts.counts.rows]

    @property
    def row_counts(self) -> Array:
        """How often each word of the model occurs."""
        return self.lexicon.counts[self.pattern_counts.counts.rows]

    @cached_property
    def _model_rows(self) -> Array:
        """The model's row for each counted row, or -1. The last entry serves the row -1."""
        rows = np.full(len(self.lexicon.words) + 1, -1, np.int32)
        rows[self.pattern_counts.counts.rows] = np.arange(len(self.pattern_counts.words))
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
        conjunction = self.pattern_counts.conjunction
        found = function_words.function_words(self.text, self.row_of_type, conjunction, self.runner)
        particles = self.vocabulary.find(self.language.listed("particles"))
        rows = self.row_of_type[particles[particles >= 0]]
        return np.union1d(found, rows[rows >= 0])

    @cached_property
    def classes(self) -> Array:
        """A class vector for each word of the model."""

        def make(out: Folder) -> None:
            found = word_classes.word_classes(self.text, self.lexicon, self.runner)
            out.save("classes", found.astype(np.float16))

        stage = Stage("classes", 3, constants_of(word_classes), [self.lexicon_stage], make)
        return self.open(stage).load("classes")[self.pattern_counts.counts.rows].astype(np.float32)

    def tagged_classes(self) -> Array:
        """Return `classes`, or better ones from the corpus's own tags."""
        return word_classes.tagged_classes(self.vocabulary, self.row_of_type, self.classes)

    def uses(self) -> Folder:
        def make(out: Folder) -> None:
            surroundings.save_uses(self.text, self.row_of_type, self.row_counts, out, self.runner)

        settings = (
            self.choice.only_joined and sorted(self.used_roles),
            constants_of(surroundings, sampling),
        )
        return self.open(Stage("uses", 3, settings, [self.pair_stage], make))

    @cached_property
    def is_name(self) -> Array:
        """Whether each word of the model is a name."""
        return self.vocabulary.name_flags(self.row_of_type, len(self.pattern_counts.words))

    @cached_property
    def spellings(self) -> list[str]:
        """The model's words, with capitals where the text nearly always has them."""
        words = list(self.pattern_counts.words)
        shares = self.vocabulary.capitalised_in(self.row_of_type, len(words))
        rows = np.flatnonzero(shares > NAME_SHARE)
        ids = self.vocabulary.find([words[row].replace(" ", "_") for row in rows])
        written = self.vocabulary.commonest_spellings(ids[ids >= 0])
        for row, spelling in zip(rows[ids >= 0], written, strict=True):
            words[row] = spelling
        return words

    def forms(self) -> tuple[list[str], Array, Array]:
        """Return the forms pooled under the model's words, with their rows and counts."""
        lexicon, model_row = self.lexicon, self._model_rows
        kept = np.flatnonzero(model_row[lexicon.form_rows] >= 0)
        forms = [lexicon.forms[index] for index in kept]
        return forms, model_row[lexicon.form_rows[kept]], lexicon.form_counts[kept]
