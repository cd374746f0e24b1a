"""Open a workspace with a corpus in it, and the two commands that go no further."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from spembed.counting.corpus_stages import CorpusStages
from spembed.errors import SpembedError
from spembed.model.migration import migrate_workspace
from spembed.options import Corpus, ReadOptions, RuntimeOptions
from spembed.patterns.files import (
    ANTONYM,
    SYMMETRIC,
    PatternSummary,
)
from spembed.patterns.languages import load_language
from spembed.progress import log
from spembed.runner import MIB, Runner, single_threaded_blas
from spembed.spelling import flag
from spembed.storage import receipts
from spembed.storage.folders import digest
from spembed.storage.manifest import Manifest, ReadWith, read_manifest
from spembed.storage.transaction import transaction
from spembed.text.formats.accounting import InputAccount
from spembed.text.sources import Sources, named_paths

LEAST_MEMORY = 100 * MIB


def _real_paths(corpus: Corpus | None) -> list[str]:
    return sorted(os.path.realpath(path) for path in named_paths(corpus) if str(path) != "-")


def _with_remembered(options: ReadOptions, before: ReadWith) -> ReadOptions:
    """Fill in what the corpus was read with, where the user says nothing else."""
    stored = msgspec.structs.asdict(before)
    values = {
        name: v for name, v in stored.items() if v is not None and getattr(options, name) is None
    }
    if values:
        flags = (
            flag("no_" * (v is False) + name) + f" {v}" * isinstance(v, str)
            for name, v in values.items()
        )
        log.info("Reading with %s, as the corpus was read before.", " ".join(flags))
    return replace(options, **values, remembered=tuple(values))


def _sources(
    runtime: RuntimeOptions,
    corpus: Corpus | None,
    options: ReadOptions,
    memory: int | None,
    *,
    extend: bool,
) -> Sources | None:
    if corpus is None and (options.field or options.unwrap or options.tokenized):
        raise SpembedError(
            "--field, --unwrap and --tokenized act on text as it is read. Give the CORPUS too."
        )
    if corpus is None and options.metadata is None:
        return None
    manifest = read_manifest(runtime.path)
    is_same_corpus = bool(manifest.paths) and manifest.paths == _real_paths(corpus)
    if corpus is not None and (extend or is_same_corpus):
        own = manifest.added_with.get(digest(_real_paths(corpus))) if extend else None
        options = _with_remembered(options, own or manifest.read_with)
    return Sources(corpus, options, runtime.path, memory)


def _remember(
    options: ReadOptions, corpus: Corpus | None, manifest: Manifest, *, extend: bool
) -> None:
    """Note how text was read. What `add` was given holds only for its own paths."""
    given = {name: getattr(options, name) for name in ReadWith.__struct_fields__}
    given["metadata"] = given["metadata"] and os.path.abspath(given["metadata"])
    if corpus is None:
        manifest.read_with = msgspec.structs.replace(manifest.read_with, metadata=given["metadata"])
    elif not extend:
        manifest.read_with = ReadWith(**given)
    elif (paths := _real_paths(corpus)) and ReadWith(**given) != manifest.read_with:
        manifest.added_with[digest(paths)] = ReadWith(**given)
    elif paths:
        manifest.added_with.pop(digest(paths), None)


@contextmanager
def open_corpus(
    runtime: RuntimeOptions,
    corpus: Corpus | None,
    options: ReadOptions,
    *,
    extend: bool = False,
    memory: int = 0,
) -> Iterator[CorpusStages]:
    """Hold a workspace, with `corpus` read into it. The work ahead needs `memory` bytes."""
    runner = Runner.create(runtime.jobs, runtime.memory, runtime.device)
    receipts.consult(runtime.path)
    sources = _sources(runtime, corpus, options, runner.memory, extend=extend)
    extend = extend or corpus is None  # Metadata alone is added to the corpus.
    least, size = max(memory, LEAST_MEMORY), sources and sources.total_bytes()
    # The counts of a text take less than half of its size.
    growth = 1.25 + (size or 0) / 2 / least
    runner.require(least, "this recipe" if memory else "reading text", growth=growth)
    language = load_language(options.language).code if options.language else None
    migrate_workspace(runtime.path, wait=True)
    with transaction(runtime.path, runner) as held, single_threaded_blas(), ExitStack() as stack:
        manifest = held.manifest
        if sources and not extend:  # A new corpus starts from the defaults.
            manifest.keep_case, manifest.language, manifest.threshold = False, None, None
            manifest.paths, manifest.added_with = _real_paths(corpus), {}
        if sources:
            _remember(sources.options, corpus, manifest, extend=extend)
        manifest.language = language or manifest.language
        if options.keep_case is not None:
            manifest.keep_case = bool(options.keep_case)
        if options.threshold is not None:
            manifest.threshold = options.threshold
        if runtime.scheduler:
            from spembed.numeric.cluster import connect

            cluster = stack.enter_context(connect(runtime.scheduler, held.draft().path))
            held.runner = replace(held.runner, cluster=cluster)
        reading = CorpusStages(held)
        if sources:
            reading.read(sources, extend=extend)
        yield reading


@dataclass(frozen=True)
class Extraction:
    """The corpus's running and distinct words, its language, and the patterns found.

    `contrast` has the patterns of the roles contrast and list, discovered or the language's.
    `input` counts the files and records that were read and skipped.
    """

    words: int
    vocabulary: int
    language: str
    patterns: list[PatternSummary]
    contrast: list[PatternSummary]
    negating_prefixes: list[str]
    input: dict[str, Any]


def extract_patterns(runtime: RuntimeOptions, corpus: Corpus, options: ReadOptions) -> Extraction:
    with open_corpus(runtime, corpus, options) as reading:
        found = reading.survey()
        reading.commit()
        main = [row for row in found if row.role in (SYMMETRIC, ANTONYM)]
        directives = reading.language.directives | reading.discovered.directives
        others = [row for row in found if row not in main]
        prefixes, summary = directives.get("negating-prefixes", "").split(), reading.account.summary
        words, types = reading.vocabulary.totals
        return Extraction(words, types, reading.language.code, main, others, prefixes, summary)


def add(runtime: RuntimeOptions, corpus: Corpus, options: ReadOptions) -> tuple[int, InputAccount]:
    """Return the words that the corpus now has, and what became of all its input."""
    with open_corpus(runtime, corpus, options, extend=True) as reading:
        reading.commit()
        return reading.vocabulary.totals[0], reading.account
