"""The stages from text to patterns, and the `patterns.txt` that the user may edit."""

import hashlib
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import msgspec

from spembed.counting.lemmas.dictionary import Dictionary
from spembed.counting.lemmas.lemma_map import LemmaFilter
from spembed.errors import SpembedError
from spembed.patterns.discovery import candidates, contrasts, selection
from spembed.patterns.discovery.survey import survey
from spembed.patterns.files import (
    ANTONYM,
    CONTRAST,
    Pattern,
    PatternFile,
    PatternSummary,
    format_patterns,
    read_patterns,
)
from spembed.patterns.languages import UNKNOWN, Language, guess_language, load_language
from spembed.progress import log
from spembed.storage import folders
from spembed.storage.folders import DamagedError, Folder
from spembed.storage.manifest import text_digest
from spembed.storage.stage import Stage, constants_of
from spembed.storage.targets import keep_copy, target_file
from spembed.storage.transaction import TEXT, Transaction
from spembed.text.formats.accounting import InputAccount
from spembed.text.multiword import Text
from spembed.text.only_copies import keep_only_copies
from spembed.text.reader import read_again, read_corpus
from spembed.text.samples import text_samples
from spembed.text.sources import Sources
from spembed.text.tokens import normaliser, tokenizer
from spembed.text.tokens.normaliser import Tokenization
from spembed.text.tokens.segmenters import segmenter_for, segmenter_version
from spembed.text.vocabulary import NAME_SHARE, Vocabulary, build_vocabulary

PATTERNS_FILE = "patterns.txt"


class CorpusStages:
    """The cached stages from a workspace's text to its patterns."""

    def __init__(self, held: Transaction) -> None:
        self.held, self.runner, self.manifest = held, held.runner, held.manifest
        self._unwritten_patterns: str | None = None
        self._replaced: Folder | None = None
        # What a folder's walk skipped, though the text that it found had been read before.
        self._passed_over: dict[str, list[str]] = {}
        self.discovered = PatternFile(())

    def _read_again(self, out: Folder) -> None:
        if self.manifest.corpus is None:
            raise SpembedError(
                f"The workspace {self.held.path} has no corpus yet. Run `spembed extract-patterns "
                "CORPUS` or `spembed build CORPUS` first, or give the right --workdir."
            )
        stored = self.held.stored_text()
        if stored is None:
            raise DamagedError(self.held.path, "its corpus is gone")
        read_again(stored, self._tokenization, out, self.runner)

    @property
    def _tokenization(self) -> Tokenization:
        manifest = self.manifest
        language = load_language(manifest.language or manifest.guessed_language or UNKNOWN)
        return msgspec.structs.replace(language.tokenization, segmenter=manifest.segmenter)

    @property
    def text_stage(self) -> Stage:
        tokenization, segmenter = msgspec.to_builtins(self._tokenization), self.manifest.segmenter
        tokenization["library"] = segmenter and segmenter_version(segmenter)
        return Stage(
            TEXT,
            6,
            [self.manifest.corpus, tokenization, constants_of(tokenizer)],
            (),
            self._read_again,
        )

    def read(self, sources: Sources, *, extend: bool = False) -> None:
        """Make the sources the workspace's corpus, or add them to it."""
        previous = self.held.open(self.text_stage) if extend else None
        identity, before = sources.fingerprint() or folders.random_name(), self.manifest.corpus
        self._replaced = None if extend else self.held.stored_text()
        self.manifest.corpus = folders.digest([identity, extend and before])
        is_cached = True

        def make(out: Folder) -> None:
            nonlocal is_cached
            is_cached = False
            read_corpus(sources, self._tokenization, out, self.runner, previous)

        try:
            text = self.held.open(replace(self.text_stage, make=make))
        except BaseException:
            sources.account.warn()
            raise
        record = text.load_record("corpus")
        self._passed_over = sources.account.skipped if is_cached else {}
        (self._account_in(record) if is_cached else sources.account).warn()
        is_same = previous and record["sources"] == previous.load_record("corpus")["sources"]
        if is_same and not sources.metadata:
            self.manifest.corpus = before  # Nothing was new, so the cached stages still hold.
        if self.manifest.corpus != before:
            self._guess_language(text)
        if not len(self.vocabulary.word_ids):
            raise SpembedError(f"There are no words in {sources.describe()}. Give some text.")

    def _guess_language(self, text: Folder) -> None:
        """Note the text's language and segmenter.

        If that language cuts its words otherwise, the text is then tokenised again.
        """
        self.manifest.guessed_language, samples = None, text_samples(text, self.runner)
        is_cut = self.manifest.read_with.tokenized
        self.manifest.segmenter = "" if is_cut else segmenter_for(samples)
        if not self.manifest.language and samples:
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
        _ = self.language  # It decides how the text is tokenised.
        tokenization, keep_case, text = self._tokenization, self.manifest.keep_case, self.text_stage

        def make(out: Folder) -> None:
            build_vocabulary(self.held.open(text), out, tokenization, keep_case)

        return Stage(
            "vocabulary", 5, [keep_case, constants_of(normaliser), NAME_SHARE], [text], make
        )

    @cached_property
    def vocabulary(self) -> Vocabulary:
        words = self.held.open(self.vocabulary_stage)
        return Vocabulary(
            self.held.open(self.text_stage), words, self._tokenization, self.manifest.keep_case
        )

    @property
    def _threshold(self) -> float:
        threshold = self.manifest.threshold
        return selection.DEFAULT_THRESHOLD if threshold is None else threshold

    def _discovery_inputs(self) -> list[object]:
        return [self.text_digest, self.manifest.keep_case, self.language.code, self._threshold]

    @cached_property
    def text_digest(self) -> str:
        return text_digest(self.vocabulary.corpus.load_record("corpus"))

    @property
    def account(self) -> InputAccount:
        """What became of all the input that the corpus was read from."""
        return self._account_in(self.vocabulary.corpus.load_record("corpus"))

    def _account_in(self, record: dict[str, Any]) -> InputAccount:
        account = InputAccount.from_record(record["account"])
        account.skipped |= self._passed_over
        return account

    @cached_property
    def lemma_filter(self) -> LemmaFilter | None:
        """The dictionary's lemmas for the text's words, or None if the language has none."""
        dictionary = Dictionary.of(self.language)
        unify = normaliser.unifier(self.language.pairs("same"))
        return LemmaFilter(self.vocabulary, dictionary, unify) if dictionary.lemmatize else None

    def _discover(self, *, lemmas_next: bool = False) -> tuple[dict[Pattern, float], Stage]:
        """Set `discovered`. Return the selected patterns' symmetry, and the stage that has it."""
        vocabulary, antonyms = self.vocabulary, self.language.with_role(ANTONYM)

        def measure(out: Folder) -> None:
            both = self.runner.both(
                lambda: selection.measure_candidates(vocabulary, self.runner),
                lambda: lemmas_next and self.lemma_filter,
            )
            for name, array in zip(("measured", "lines"), both[0], strict=True):
                out.save(name, array)

        constants = constants_of(candidates, selection)
        templates = Stage("templates", 1, constants, [self.vocabulary_stage], measure)
        measured, lines = map(self.held.open(templates).load, ("measured", "lines"))
        selected = selection.select_patterns(measured, lines, vocabulary, self._threshold, antonyms)
        found = self._contrast(list(selected), templates)
        patterns = tuple(dict.fromkeys([*selected, *antonyms, *found.patterns]))
        self.discovered = PatternFile(patterns, found.directives)
        return selected, templates

    def survey(self) -> list[PatternSummary]:
        """Find the patterns, and count each. `patterns.txt` follows when the command commits."""
        selected, templates = self._discover()
        patterns = [*self.discovered.patterns, *self.language.with_role(CONTRAST)]

        def summarise(out: Folder) -> None:
            rows = survey(patterns, selected, Text.plain(self.vocabulary), self.runner)
            out.save_record("table", {"rows": [asdict(row) for row in rows]})

        table = self.held.open(Stage("survey", 2, patterns, [templates], summarise))
        summaries = [PatternSummary(**row) for row in table.load_record("table")["rows"]]
        notes = {
            _as_pattern(row): f"symmetry {row.symmetry:.2f}, {row.count:,} times: {row.example}"
            for row in summaries
        }
        self._unwritten_patterns = format_patterns(self.discovered, notes)
        return summaries

    def _contrast(self, symmetric: list[Pattern], templates: Stage) -> PatternFile:
        """Return what the text shows of contrast, where the language has no file that says it."""
        if self.language.with_role(CONTRAST):
            return PatternFile(())

        def make(out: Folder) -> None:
            found = contrasts.discover_contrast(symmetric, Text.plain(self.vocabulary), self.runner)
            out.save_record("found", msgspec.to_builtins(found))

        stage = Stage("contrast", 3, [symmetric, constants_of(contrasts)], [templates], make)
        return msgspec.convert(self.held.open(stage).load_record("found"), PatternFile)

    def _file_is_users(self) -> bool:
        file, written = self.held.path / PATTERNS_FILE, self.manifest.patterns or {}
        return file.exists() and _checksum(file.read_bytes()) != written.get("sha256")

    def patterns(self, *, is_new: bool, lemmas_next: bool) -> PatternFile:
        """Return the user's edited `patterns.txt` if it applies, and otherwise discover them."""
        file, written = self.held.path / PATTERNS_FILE, self.manifest.patterns or {}
        is_current = written.get("inputs") == self._discovery_inputs()
        if self._file_is_users() and (is_current or not is_new):
            log.info("Using the patterns of %s, as edited.", file)
            self.manifest.patterns = written | {"inputs": self._discovery_inputs()}
            return read_patterns(file)
        selected = self._discover(lemmas_next=lemmas_next)[0]
        if not (is_current and file.exists()):  # A survey's notes would be lost.
            notes = {pattern: f"symmetry {share:.2f}" for pattern, share in selected.items()}
            self._unwritten_patterns = format_patterns(self.discovered, notes)
        return self.discovered

    def commit(self) -> None:
        if self._replaced and self._replaced.path != self.vocabulary.corpus.path:
            try:
                keep_only_copies(self._replaced, self.vocabulary.corpus, self.held.path)
            except (DamagedError, KeyError, TypeError):
                log.warning("The old corpus is damaged, so none of its text was kept.")
        if self._unwritten_patterns is not None:
            file, content = self.held.path / PATTERNS_FILE, self._unwritten_patterns.encode()
            if self._file_is_users():
                keep_copy(file, content)
            with target_file(file) as out:
                out.write(content)
            inputs = self._discovery_inputs()
            self.manifest.patterns = {"sha256": _checksum(content), "inputs": inputs}
        self.held.commit()


def _as_pattern(row: PatternSummary) -> Pattern:
    return Pattern(tuple(row.pattern.split(" ")), row.role)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
