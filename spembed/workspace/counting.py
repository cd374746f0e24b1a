"""The stages from a corpus and its patterns to counts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from spembed.arrays import Array
from spembed.corpus.lexicon import Lexicon, build_lexicon
from spembed.corpus.multiword import Text, find_multiwords, open_multiwords
from spembed.corpus.spelling import fold_entry
from spembed.counting.matcher import Matcher
from spembed.counting.pairs import PairCounts, count_pairs
from spembed.counting.windows import WindowCounts, count_windows
from spembed.embedding.evidence import Evidence
from spembed.errors import SpembedError, shown
from spembed.files.storage import Folder
from spembed.languages import UNKNOWN
from spembed.patterns import ANTONYM, BUILT_IN_ROLES, CONTRAST, LIST, SYMMETRIC, Pattern
from spembed.progress import log
from spembed.settings import Settings, default_min_count
from spembed.workspace.reading import CorpusStages

# What one distinct (pattern, ordered pair) costs while the matrices are made from it.
_BYTES_PER_PAIR = 60


class CountStages:
    def __init__(
        self,
        corpus: CorpusStages,
        settings: Settings,
        patterns: list[Pattern],
        terms: Sequence[str],
    ) -> None:
        self.corpus, self.runner, self.stage = corpus, corpus.runner, corpus.held.stage
        self.vocabulary = corpus.vocabulary
        min_count = settings.min_count or default_min_count(self.vocabulary.totals[0])
        self.settings = replace(settings, min_count=min_count)
        self._min_count = min_count
        self.used_roles = {SYMMETRIC, ANTONYM, *settings.weights}
        if settings.recipe == "hybrid":
            self.used_roles |= {CONTRAST, LIST}
        self.patterns = self._complete(patterns)
        self.terms = [fold_entry(term, keep_case=self.vocabulary.keep_case) for term in terms]

    def _complete(self, given: list[Pattern]) -> list[Pattern]:
        """The given patterns, and the language's for the roles that they lack."""
        roles = {pattern.role for pattern in given} | {SYMMETRIC, ANTONYM}
        known = [*given, *(p for p in self.corpus.language.patterns if p.role not in roles)]
        for relation in self.settings.weights:
            if relation in (SYMMETRIC, ANTONYM) or all(p.role != relation for p in known):
                others = sorted({pattern.role for pattern in known} - {SYMMETRIC, ANTONYM})
                raise SpembedError(
                    f"--weight cannot act on {shown(relation)}. Its choices are the relations of "
                    f"the patterns ({', '.join(others) or 'none here'}), and --beta weighs "
                    "antonyms. Give a pattern a relation like this: `X such as Y | is-a`."
                )
        for role in sorted(roles - self.used_roles - set(BUILT_IN_ROLES)):
            log.warning("The patterns marked %r are unused without --weight %s=W.", role, role)
        return [pattern for pattern in known if pattern.role in self.used_roles | {CONTRAST, LIST}]

    @cached_property
    def _text_inputs(self) -> list[object]:
        words = {word for p in (*self.patterns, *self.corpus.language.patterns) for word in p.words}
        protected = sorted(words) if self.settings.phrases else None
        return [self.vocabulary.keep_case, self.terms, protected]

    @cached_property
    def text(self) -> Text:
        if not self.terms and not self.settings.phrases:
            return Text.plain(self.vocabulary)
        protected: list[str] | None = self._text_inputs[2]  # type: ignore[assignment]
        folder = self.stage(
            "multiwords",
            self._text_inputs,
            lambda out: find_multiwords(self.vocabulary, self.terms, protected, out, self.runner),
        )
        return open_multiwords(self.vocabulary, self.terms, folder)

    @cached_property
    def lexicon_folder(self) -> Folder:
        language, settings = self.corpus.language, self.settings
        code = language.code if settings.lemmas and language.code != UNKNOWN else None

        def make(out: Folder) -> None:
            lemmatize = self.corpus.lemmatize if code else None
            if settings.lemmas and not lemmatize:
                log.info("There are no lemmas for %s, so inflections stay apart.", language.name)
            build_lexicon(self.text, lemmatize, self._min_count, settings.max_words).save(out)

        return self.stage(
            "lexicon", [self._text_inputs, code, self._min_count, settings.max_words], make
        )

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.load(self.lexicon_folder)

    @cached_property
    def evidence(self) -> Evidence:
        """The pair counts. Where rows come from patterns alone, words in no pattern drop out."""
        lexicon, language = self.lexicon, self.corpus.language
        counted = list(dict.fromkeys(pattern.tokens for pattern in self.patterns))
        texts = [" ".join(tokens) for tokens in counted]

        def make(out: Folder) -> None:
            matcher = Matcher.compile(counted, self.text, lexicon.row_of_type)
            pieces = count_pairs(matcher, self.runner, np.asarray, placed=True)
            out.save_rows("pairs", pieces, np.int64, (4,))

        folder = self.stage("pairs", [self.lexicon_folder.path.name, texts], make)
        counts = PairCounts(folder, texts, len(lexicon.words), np.arange(len(lexicon.words)))
        self.runner.require(_BYTES_PER_PAIR * len(counts), f"{len(counts):,} distinct pairs")
        if self.settings.recipe in ("sp", "schwartz2015"):
            counts = counts.among_joined_rows(
                [p.text for p in self.patterns if p.role in self.used_roles]
            )
            if not len(counts.rows):
                raise SpembedError(
                    f"None of the patterns ({shown(', '.join(texts), 60)}) joins two words that "
                    f"reach --min-count {self._min_count}. Lower --min-count, give patterns of the "
                    "text's language with --patterns, or supply more text."
                )
        words = [lexicon.words[row] for row in counts.rows.tolist()]
        return Evidence(
            counts, self.patterns, words, language.prefixes, language.facts.get("conjunction")
        )

    @property
    def row_counts(self) -> Array:
        """How often each word of the model occurs."""
        return self.lexicon.counts[self.evidence.counts.rows]

    def names(self) -> Array:
        """Whether each word of the model is nearly always capitalised, where that marks a name."""
        lexicon, vocabulary = self.lexicon, self.vocabulary
        rows = lexicon.row_of_type[: len(vocabulary.counts)]
        plain, total = (
            np.bincount(rows[rows >= 0], counts[rows >= 0], len(lexicon.words))
            for counts in (vocabulary.folder.load("uncapitalised"), vocabulary.counts)
        )
        is_name = (plain < 0.1 * total)[self.evidence.counts.rows]
        # German capitalises all its nouns, and some texts everything.
        return is_name & (is_name[:1000].mean() < 0.3)

    def forms(self) -> tuple[list[str], Array, Array]:
        """The forms pooled under the model's words, with their rows and counts."""
        lexicon, rows = self.lexicon, self.evidence.counts.rows
        model_row = np.full(len(lexicon.words), -1, np.int32)
        model_row[rows] = np.arange(len(rows))
        kept = np.flatnonzero(model_row[lexicon.form_rows] >= 0)
        forms = [lexicon.forms[index] for index in kept]
        return forms, model_row[lexicon.form_rows[kept]], lexicon.form_counts[kept]

    def windows(self, contexts: int, kind: str) -> WindowCounts:
        contexts = min(contexts, len(self.lexicon.words))
        arguments = self.lexicon.row_of_type, contexts, kind
        folder = self.stage(
            "windows",
            [self.lexicon_folder.path.name, contexts, kind],
            lambda out: count_windows(self.text.stream, *arguments, out, self.runner),
        )
        return WindowCounts(folder)
