"""The stages from text to patterns, and the `patterns.txt` that the user may edit."""

import hashlib
import itertools
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache, cached_property

from spembed.compute.runner import Runner
from spembed.corpus.lexicon import POOLED_TYPES, lemmatizer
from spembed.corpus.multiword import Text
from spembed.corpus.reader import read_corpus
from spembed.corpus.sources import Sources
from spembed.corpus.vocabulary import Vocabulary, build_vocabulary
from spembed.counting.survey import survey
from spembed.discovery import selection
from spembed.errors import SpembedError
from spembed.files import storage
from spembed.files.storage import DamagedError, Folder
from spembed.languages import GUESS_FROM_WORDS, UNKNOWN, Language, guess_language, load_language
from spembed.patterns import (
    ANTONYM,
    CONTRAST,
    Pattern,
    PatternSummary,
    format_patterns,
    read_patterns,
)
from spembed.progress import log
from spembed.settings import Settings
from spembed.workspace.store import Transaction

PATTERNS_FILE = "patterns.txt"


class CorpusStages:
    def __init__(self, held: Transaction, runner: Runner) -> None:
        self.held, self.runner, self.manifest = held, runner, held.manifest
        self._unwritten_patterns: str | None = None

    def text_folder(self) -> Folder:
        if self.manifest["corpus"] is None:
            raise SpembedError(
                f"The workspace {self.held.path} has no corpus yet. Run `spembed extract-patterns "
                "CORPUS` or `spembed build CORPUS` first, or give the right --workdir."
            )
        folder = Folder(self.held.stage_path("text", None))
        if not folder.path.is_dir():
            raise DamagedError(self.held.path, "its corpus is gone")
        return folder

    def read(self, sources: Sources, *, extend: bool = False) -> None:
        """Make the sources the workspace's corpus, or add them to it."""
        previous = self.text_folder() if extend else None
        identity, before = sources.fingerprint() or storage.random_name(), self.manifest["corpus"]
        self.manifest["corpus"] = storage.digest([identity, extend and before])
        try:
            text = self.held.stage(
                "text", None, lambda out: read_corpus(sources, out, self.runner, previous)
            )
        finally:
            sources.report()
        if previous and text.load_record("corpus") == previous.load_record("corpus"):
            self.manifest["corpus"] = before  # Nothing was new, so the cached stages still hold.
        if not len(self.vocabulary.word_ids):
            raise SpembedError(f"There are no words in {sources.describe()}. Give some text.")

    @cached_property
    def vocabulary(self) -> Vocabulary:
        text, keep_case = self.text_folder(), self.manifest["keep_case"]
        folder = self.held.stage(
            "vocabulary", keep_case, lambda out: build_vocabulary(text, out, keep_case)
        )
        return Vocabulary(text, folder, keep_case)

    @cached_property
    def language(self) -> Language:
        if self.manifest["language"]:
            return load_language(self.manifest["language"])
        commonest = self.vocabulary.names(self.vocabulary.word_ids[:GUESS_FROM_WORDS])
        language = load_language(guess_language(commonest))
        if language.code == UNKNOWN:
            log.info("Could not guess the language from the commonest words; give --language.")
        else:
            log.info(
                "Language: %s (%s), guessed from the commonest words; --language overrides that.",
                *(language.name, language.code),
            )
        return language

    @property
    def _threshold(self) -> float:
        threshold = self.manifest["threshold"]
        return selection.DEFAULT_THRESHOLD if threshold is None else threshold

    def _discovery_inputs(self) -> list[object]:
        return [
            self.manifest["corpus"],
            self.manifest["keep_case"],
            self.language.code,
            self._threshold,
        ]

    @cached_property
    def lemmatize(self) -> Callable[[str], str] | None:
        found = lemmatizer(self.language.code)
        return cache(found) if found else None

    def _look_up_lemmas(self) -> None:
        if self.lemmatize:
            common = self.vocabulary.word_ids[:POOLED_TYPES]
            list(map(self.lemmatize, self.vocabulary.commonest_spellings(common)))

    def discover(self, *, lemmas_next: bool = False) -> list[PatternSummary]:
        """Find the patterns. `patterns.txt` follows when the command commits."""
        vocabulary, antonyms = self.vocabulary, self.language.with_role(ANTONYM)

        def measure(out: Folder) -> None:
            # Lemmas take one core whenever they are looked up, so the others should be busy then.
            meanwhile = self._look_up_lemmas if lemmas_next else lambda: None
            out.save("measured", selection.measure_candidates(vocabulary, self.runner, meanwhile))

        measured = self.held.stage("templates", vocabulary.keep_case, measure).load("measured")
        selected = selection.select_patterns(measured, vocabulary, self._threshold, antonyms)
        patterns = list(dict.fromkeys([*selected, *antonyms]))

        def summarise(out: Folder) -> None:
            rows = survey(patterns, selected, Text.plain(vocabulary), self.runner)
            out.save_record("table", {"rows": [asdict(row) for row in rows]})

        inputs = [vocabulary.keep_case, [(pattern.text, pattern.role) for pattern in patterns]]
        table = self.held.stage("survey", inputs, summarise).load_record("table")
        summaries = [PatternSummary(**row) for row in table["rows"]]
        self._unwritten_patterns = format_patterns(
            (_as_pattern(row), f"symmetry {row.symmetry:.2f}, {row.count:,} times: {row.example}")
            for row in summaries
        )
        return summaries

    def _file_is_users(self) -> bool:
        file, written = self.held.path / PATTERNS_FILE, self.manifest["patterns"] or {}
        return file.exists() and _checksum(file.read_bytes()) != written.get("sha256")

    def patterns(self, settings: Settings, *, rediscover: bool) -> list[Pattern]:
        """What `patterns.txt` says. Unless it was edited, it first follows the corpus."""
        file, written = self.held.path / PATTERNS_FILE, self.manifest["patterns"] or {}
        is_current = written.get("inputs") == self._discovery_inputs()
        if self._file_is_users() and (is_current or not rediscover):
            log.info("Using the patterns of %s, as edited.", file)
        elif not (is_current and file.exists()):
            try:
                return [_as_pattern(row) for row in self.discover(lemmas_next=settings.lemmas)]
            except selection.NoPatternError:
                if settings.recipe != "window":
                    raise
                return self.language.with_role(ANTONYM)
        return read_patterns(file)

    def commit(self) -> None:
        if self._unwritten_patterns is not None:
            file = self.held.path / PATTERNS_FILE
            if self._file_is_users() and file.read_bytes() != self._unwritten_patterns.encode():
                names = (file.with_stem(f"patterns-{number}") for number in itertools.count(1))
                backup = next(name for name in names if not name.exists())
                with storage.atomic_file(backup) as out:
                    out.write(file.read_bytes())
                log.warning("%s had your changes; they are now in %s.", file, backup)
            storage.write_text(file, [self._unwritten_patterns])
            checksum = _checksum(self._unwritten_patterns.encode())
            self.manifest["patterns"] = {"sha256": checksum, "inputs": self._discovery_inputs()}
        self.held.commit()

    def warn_without_antonyms(self, roles: Sequence[str], recipe: str) -> None:
        if ANTONYM not in roles and not (recipe == "hybrid" and CONTRAST in roles):
            lacking = (
                "" if self.language.patterns else f" spembed has none for {self.language.name}."
            )
            log.warning(
                "There is no antonym pattern, so β (--beta) has nothing to act on.%s To mark one, "
                "give it that role in %s or your pattern file, like `from X to Y | antonym`.",
                *(lacking, self.held.path / PATTERNS_FILE),
            )


def _as_pattern(row: PatternSummary) -> Pattern:
    return Pattern(tuple(row.pattern.split(" ")), row.role)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
