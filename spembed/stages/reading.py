"""The stages from text to patterns, and the `patterns.txt` that the user may edit."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import msgspec

from spembed.compute.runner import MIB, Runner, single_threaded_blas
from spembed.corpus import spelling, tokenizer
from spembed.corpus.multiword import Text
from spembed.corpus.reader import read_again, read_corpus, text_samples
from spembed.corpus.sources import Sources
from spembed.corpus.spelling import Writing
from spembed.corpus.vocabulary import Vocabulary, build_vocabulary
from spembed.counting import contrasts
from spembed.counting.survey import survey
from spembed.discovery import candidates, selection
from spembed.errors import SpembedError
from spembed.files import storage
from spembed.files.storage import DamagedError, Folder
from spembed.files.targets import keep_copy, write_text
from spembed.languages import UNKNOWN, Language, guess_language, load_language
from spembed.lemmas.dictionary import Dictionary
from spembed.lemmas.pooling import Judge
from spembed.options import Corpus, ReadOptions, Site
from spembed.patterns import (
    ANTONYM,
    CONTRAST,
    SYMMETRIC,
    Pattern,
    PatternFile,
    PatternSummary,
    format_patterns,
    read_patterns,
)
from spembed.progress import log
from spembed.store.stage import Stage, constants_of
from spembed.store.transaction import TEXT, Transaction, transaction

PATTERNS_FILE = "patterns.txt"
LEAST_MEMORY = 100 * MIB


class Reading:
    """A workspace's corpus, while a command holds it."""

    def __init__(self, held: Transaction) -> None:
        self.held, self.runner, self.manifest = held, held.runner, held.manifest
        self._unwritten_patterns: str | None = None
        self.discovered = PatternFile(())

    def _read_again(self, out: Folder) -> None:
        if self.manifest.corpus is None:
            raise SpembedError(
                f"The workspace {self.held.path} has no corpus yet. Run `spembed extract-patterns "
                "CORPUS` or `spembed build CORPUS` first, or give the right --workdir."
            )
        stored = [folder for folder in self.held.others(TEXT) if folder.has("text-0")]
        if not stored:
            raise DamagedError(self.held.path, "its corpus is gone")
        read_again(stored[0], self._writing, out, self.runner)

    @property
    def _writing(self) -> Writing:
        manifest = self.manifest
        return load_language(manifest.language or manifest.guessed_language or UNKNOWN).writing

    @property
    def text_stage(self) -> Stage:
        writing = msgspec.to_builtins(self._writing)
        return Stage(
            TEXT, 3, [self.manifest.corpus, writing, constants_of(tokenizer)], (), self._read_again
        )

    def read(self, sources: Sources, *, extend: bool = False) -> None:
        """Make the sources the workspace's corpus, or add them to it."""
        previous = self.held.open(self.text_stage) if extend else None
        identity, before = sources.fingerprint() or storage.random_name(), self.manifest.corpus
        self.manifest.corpus = storage.digest([identity, extend and before])

        def make(out: Folder) -> None:
            read_corpus(sources, self._writing, out, self.runner, previous)

        try:
            text = self.held.open(replace(self.text_stage, make=make))
        finally:
            sources.notices.report()
        if previous and text.load_record("corpus") == previous.load_record("corpus"):
            self.manifest.corpus = before  # Nothing was new, so the cached stages still hold.
        if self.manifest.corpus != before:
            self._guess_language(text)
        if not len(self.vocabulary.word_ids):
            raise SpembedError(f"There are no words in {sources.describe()}. Give some text.")

    def _guess_language(self, text: Folder) -> None:
        """If that language cuts its words otherwise, the text is then tokenised again."""
        self.manifest.guessed_language = None
        if not self.manifest.language and (samples := text_samples(text)):
            self.manifest.guessed_language = guess_language(samples)

    @cached_property
    def language(self) -> Language:
        manifest = self.manifest
        if not (manifest.language or manifest.guessed_language):
            self._guess_language(self.held.open(self.text_stage))
        language = load_language(manifest.language or manifest.guessed_language or UNKNOWN)
        if language.code == UNKNOWN:
            log.info(
                "The language is unknown or mixed, so all patterns are discovered and inflections "
                "stay apart. If you know it, give --language."
            )
        elif not manifest.language:
            log.info(
                "Language: %s (%s), guessed; --language overrides that.",
                language.name,
                language.code,
            )
        return language

    @cached_property
    def vocabulary_stage(self) -> Stage:
        writing, keep_case, text = self.language.writing, self.manifest.keep_case, self.text_stage

        def make(out: Folder) -> None:
            build_vocabulary(self.held.open(text), out, writing, keep_case)

        return Stage("vocabulary", 2, [keep_case, constants_of(spelling)], [text], make)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        words = self.held.open(self.vocabulary_stage)
        return Vocabulary(
            self.held.open(self.text_stage), words, self._writing, self.manifest.keep_case
        )

    @property
    def _threshold(self) -> float:
        threshold = self.manifest.threshold
        return selection.DEFAULT_THRESHOLD if threshold is None else threshold

    def _discovery_inputs(self) -> list[object]:
        return [self.manifest.corpus, self.manifest.keep_case, self.language.code, self._threshold]

    @cached_property
    def judge(self) -> Judge | None:
        """None for a language without lemmas."""
        code, pairs = self.language.code, self.language.pairs
        dictionary = Dictionary(code, dict(pairs("lemmas")), pairs("endings"))
        unify = spelling.unifier(pairs("same"))
        return Judge(self.vocabulary, dictionary, unify) if dictionary.lemmatize else None

    def discover(self, *, lemmas_next: bool = False) -> list[PatternSummary]:
        """Find the patterns. `patterns.txt` follows when the command commits."""
        vocabulary, antonyms = self.vocabulary, self.language.with_role(ANTONYM)

        def measure(out: Folder) -> None:
            both = self.runner.both(
                lambda: selection.measure_candidates(vocabulary, self.runner),
                lambda: lemmas_next and self.judge,
            )
            for name, array in zip(("measured", "lines"), both[0], strict=True):
                out.save(name, array)

        constants = constants_of(candidates, selection)
        templates = Stage("templates", 1, constants, [self.vocabulary_stage], measure)
        measured, lines = map(self.held.open(templates).load, ("measured", "lines"))
        selected = selection.select_patterns(measured, lines, vocabulary, self._threshold, antonyms)
        found = self._contrast(list(selected), templates)
        written = list(dict.fromkeys([*selected, *antonyms, *found.patterns]))
        patterns = [*written, *self.language.with_role(CONTRAST)]

        def summarise(out: Folder) -> None:
            rows = survey(patterns, selected, Text.plain(vocabulary), self.runner)
            out.save_record("table", {"rows": [asdict(row) for row in rows]})

        table = self.held.open(Stage("survey", 1, patterns, [templates], summarise))
        summaries = [PatternSummary(**row) for row in table.load_record("table")["rows"]]
        own = [row for row in summaries if _as_pattern(row) in written]
        notes = (f"symmetry {row.symmetry:.2f}, {row.count:,} times: {row.example}" for row in own)
        self.discovered = PatternFile(tuple(map(_as_pattern, own)), found.facts)
        self._unwritten_patterns = format_patterns(self.discovered, notes)
        return summaries

    def _contrast(self, symmetric: list[Pattern], templates: Stage) -> PatternFile:
        """What the text shows of contrast, where the language has no file that says it."""
        if self.language.with_role(CONTRAST):
            return PatternFile(())

        def make(out: Folder) -> None:
            found = contrasts.discover_contrast(symmetric, Text.plain(self.vocabulary), self.runner)
            out.save_record("found", msgspec.to_builtins(found))

        stage = Stage("contrast", 1, [symmetric, constants_of(contrasts)], [templates], make)
        return msgspec.convert(self.held.open(stage).load_record("found"), PatternFile)

    def _file_is_users(self) -> bool:
        file, written = self.held.path / PATTERNS_FILE, self.manifest.patterns or {}
        return file.exists() and _checksum(file.read_bytes()) != written.get("sha256")

    def patterns(self, *, is_new: bool, lemmas_next: bool) -> PatternFile:
        """What `patterns.txt` says. Unless it was edited, it first follows the corpus."""
        file, written = self.held.path / PATTERNS_FILE, self.manifest.patterns or {}
        is_current = written.get("inputs") == self._discovery_inputs()
        if self._file_is_users() and (is_current or not is_new):
            log.info("Using the patterns of %s, as edited.", file)
            return read_patterns(file)
        self.discover(lemmas_next=lemmas_next)
        return self.discovered

    def commit(self) -> None:
        if self._unwritten_patterns is not None:
            file, content = self.held.path / PATTERNS_FILE, self._unwritten_patterns.encode()
            if self._file_is_users():
                keep_copy(file, content)
            write_text(file, [self._unwritten_patterns])
            inputs = self._discovery_inputs()
            self.manifest.patterns = {"sha256": _checksum(content), "inputs": inputs}
        self.held.commit()


def _as_pattern(row: PatternSummary) -> Pattern:
    return Pattern(tuple(row.pattern.split(" ")), row.role)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextmanager
def hold(
    site: Site,
    corpus: Corpus | None,
    options: ReadOptions,
    *,
    extend: bool = False,
    memory: int = 0,
) -> Iterator[Reading]:
    """Hold a workspace, with `corpus` read into it. The work ahead needs `memory` bytes."""
    runner = Runner.create(site.jobs, site.memory)
    if corpus is None and (options.field or options.unwrap or options.tokenized):
        raise SpembedError(
            "--field, --unwrap and --tokenized act on text as it is read. Give the CORPUS too."
        )
    sources = None if corpus is None else Sources(corpus, options, site.path, runner.memory)
    least, size = max(memory, LEAST_MEMORY), sources and sources.total_bytes()
    # The counts of a text take less than half of its size.
    growth = 1.25 + (size or 0) / 2 / least
    runner.require(least, "this recipe" if memory else "reading text", growth=growth)
    language = load_language(options.language).code if options.language else None
    with transaction(site.path, runner) as held, single_threaded_blas(), ExitStack() as stack:
        manifest = held.manifest
        if sources and not extend:  # A new corpus starts from the defaults.
            manifest.keep_case, manifest.language, manifest.threshold = False, None, None
        manifest.language = language or manifest.language
        if options.keep_case is not None:
            manifest.keep_case = bool(options.keep_case)
        if options.threshold is not None:
            manifest.threshold = options.threshold
        if site.scheduler:
            from spembed.compute.cluster import connect

            cluster = stack.enter_context(connect(site.scheduler, held.draft().path))
            held.runner = replace(held.runner, cluster=cluster)
        reading = Reading(held)
        if sources:
            reading.read(sources, extend=extend)
        yield reading


@dataclass(frozen=True)
class Extraction:
    """The corpus's running and distinct words, its language, and the patterns found.

    `contrast` has the patterns of the roles contrast and list, discovered or the language's.
    """

    words: int
    vocabulary: int
    language: str
    patterns: list[PatternSummary]
    contrast: list[PatternSummary]
    negating_prefixes: list[str]


def extract_patterns(site: Site, corpus: Corpus, options: ReadOptions) -> Extraction:
    with hold(site, corpus, options) as reading:
        found = reading.discover()
        reading.commit()
        main = [row for row in found if row.role in (SYMMETRIC, ANTONYM)]
        facts = reading.language.facts | reading.discovered.facts
        others = (
            [row for row in found if row not in main],
            facts.get("negating-prefixes", "").split(),
        )
        return Extraction(*reading.vocabulary.totals, reading.language.code, main, *others)


def add(site: Site, corpus: Corpus, options: ReadOptions) -> int:
    with hold(site, corpus, options, extend=True) as reading:
        reading.commit()
        return reading.vocabulary.totals[0]
