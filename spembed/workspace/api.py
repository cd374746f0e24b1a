"""The workspace as users see it. The pipeline loads only when a method needs it."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from spembed.errors import SpembedError
from spembed.progress import log
from spembed.settings import Settings, check_number, make_settings
from spembed.vectors.folder import check_destination, remove_model
from spembed.vectors.model import Vectors, load
from spembed.workspace import models
from spembed.workspace.manifest import MANIFEST
from spembed.workspace.models import ModelInfo

if TYPE_CHECKING:
    from spembed.corpus.sources import Corpus, Sources
    from spembed.evaluation.tuning import Tuning
    from spembed.patterns import Pattern, PatternSummary
    from spembed.workspace.building import ModelBuilder
    from spembed.workspace.reading import CorpusStages

PathLike: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Extraction:
    """The corpus's running and distinct words, its language, and the patterns found."""

    words: int
    vocabulary: int
    language: str
    patterns: "list[PatternSummary]"


class Workspace:
    """A folder that holds one corpus, what was computed from it, and any number of models.

    `jobs` is the number of threads, `memory` a budget such as "2G", and `scheduler` the address
    of a Dask scheduler. None of them changes a result.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        jobs: int | None = None,
        memory: str | int | None = None,
        scheduler: str | None = None,
    ) -> None:
        self.path = Path(path or os.environ.get("SPEMBED_WORKDIR") or "spembed-work")
        self._jobs, self._memory, self._scheduler = jobs, memory, scheduler

    def _sources(
        self, corpus: "Corpus", encoding: str | None, field: str | None, unwrap: bool
    ) -> "Sources":
        from spembed.corpus.sources import ReadOptions, Sources

        return Sources(corpus, ReadOptions(encoding, field, unwrap), self.path)

    @contextmanager
    def _stages(self, recipe: str | None = None, **options: Any) -> Iterator["CorpusStages"]:
        """Hold the workspace, with the corpus options that are not None changed."""
        from spembed.compute.runner import Runner, single_threaded_blas
        from spembed.embedding.blocks import least_memory
        from spembed.languages import load_language
        from spembed.workspace.reading import CorpusStages
        from spembed.workspace.store import transaction

        runner = Runner.create(self._jobs, self._memory)
        runner.require(least_memory(recipe), f"the recipe {recipe}" if recipe else "reading text")
        if options.get("language"):
            options["language"] = load_language(options["language"]).code
        with transaction(self.path) as held, single_threaded_blas(), ExitStack() as stack:
            held.manifest.update(
                {key: value for key, value in options.items() if value is not None}
            )
            runner = replace(runner, scratch=held.draft().path)
            if self._scheduler:
                from spembed.compute.cluster import connect

                cluster = stack.enter_context(connect(self._scheduler, held.draft().path))
                runner = replace(runner, cluster=cluster)
            yield CorpusStages(held, runner)

    def extract_patterns(
        self,
        corpus: "Corpus",
        *,
        threshold: float = 0.15,
        language: str | None = None,
        keep_case: bool = False,
        encoding: str | None = None,
        field: str | None = None,
        unwrap: bool = False,
    ) -> Extraction:
        """Read a corpus, replacing the workspace's, and write its patterns to `patterns.txt`."""
        threshold = check_number("threshold", threshold, 0, 1)
        sources = self._sources(corpus, encoding, field, unwrap)
        with self._stages(
            keep_case=keep_case, language=language or "", threshold=threshold
        ) as stages:
            stages.read(sources)
            found = stages.discover()
            stages.commit()
            return Extraction(*stages.vocabulary.totals, stages.language.code, found)

    def add(
        self,
        corpus: "Corpus",
        *,
        language: str | None = None,
        keep_case: bool | None = None,
        encoding: str | None = None,
        field: str | None = None,
        unwrap: bool = False,
    ) -> int:
        """Extend the corpus, reading only the new text. Returns the number of words it now has."""
        sources = self._sources(corpus, encoding, field, unwrap)
        with self._stages(keep_case=keep_case, language=language) as stages:
            stages.read(sources, extend=True)
            stages.commit()
            return stages.vocabulary.totals[0]

    def _builder(
        self,
        stages: "CorpusStages",
        settings: Settings,
        patterns: "list[Pattern] | None",
        terms: Sequence[str],
        rediscover: bool = False,
    ) -> "ModelBuilder":
        from spembed.workspace.building import ModelBuilder
        from spembed.workspace.counting import CountStages

        if patterns is None:
            patterns = stages.patterns(settings, rediscover=rediscover)
        return ModelBuilder(CountStages(stages, settings, patterns, terms))

    def build(
        self,
        corpus: "Corpus | None" = None,
        *,
        name: PathLike | None = None,
        recipe: str = "sp",
        beta: float | None = None,
        patterns: PathLike | Sequence[str] | None = None,
        min_count: int | None = None,
        max_words: int | None = None,
        neighbours: int | None = None,
        alpha: float | None = None,
        dim: int | None = None,
        topic_weight: float | None = None,
        lemmas: bool | None = None,
        phrases: bool = False,
        terms: PathLike | Iterable[str] | None = None,
        weights: Mapping[str, float] | None = None,
        threshold: float | None = None,
        language: str | None = None,
        keep_case: bool | None = None,
        encoding: str | None = None,
        field: str | None = None,
        unwrap: bool = False,
    ) -> Vectors:
        """Build and save a model, from `corpus` or else the workspace's. None keeps a default."""
        settings = make_settings(
            recipe,
            beta=beta,
            min_count=min_count,
            max_words=max_words,
            neighbours=neighbours,
            alpha=alpha,
            dim=dim,
            topic_weight=topic_weight,
            lemmas=lemmas,
            phrases=phrases,
            weights=weights,
        )
        if threshold is not None:
            threshold = check_number("threshold", threshold, 0, 1)
        path = None if name is None else models.model_path(self.path, name)
        if path:
            check_destination(path)
        given, listed = _given_patterns(patterns, recipe), _given_terms(terms)
        if corpus is None and (encoding or field or unwrap):
            raise SpembedError(
                "--encoding, --field and --unwrap act on text as it is read. Give the CORPUS too."
            )
        sources = None if corpus is None else self._sources(corpus, encoding, field, unwrap)
        if sources:  # A new corpus starts from the defaults, not from the last one's options.
            keep_case, language = bool(keep_case), language or ""
        with self._stages(
            recipe, keep_case=keep_case, language=language, threshold=threshold
        ) as stages:
            if sources:
                stages.manifest["threshold"] = threshold
                stages.read(sources)
            builder = self._builder(stages, settings, given, listed, rediscover=bool(sources))
            wanted = recipe if recipe == "window" else f"{recipe}-beta{settings.beta:g}"
            path = path or self.path / models.MODELS / models.free_name(
                self.path, wanted, builder.fingerprint()
            )
            builder.write(path)
            is_inside = path.parent == self.path / models.MODELS
            stages.manifest["last_model"] = (
                f"{models.MODELS}/{path.name}" if is_inside else str(path.absolute())
            )
            stages.commit()
            del builder
            return load(path)

    def tune(
        self,
        dataset: PathLike,
        *,
        recipe: str = "sp",
        joint: Vectors | None = None,
        folds: int = 10,
        seed: int = 0,
        patterns: PathLike | None = None,
        min_count: int | None = None,
        lemmas: bool | None = None,
    ) -> "Tuning":
        """Choose n, alpha and beta, and gamma for a `joint` model, by the paper's protocol."""
        from spembed.evaluation.datasets import load_dataset
        from spembed.workspace.tuning import check_ratings, tune

        settings = make_settings(recipe, min_count=min_count, lemmas=lemmas)
        folds = check_number("folds", folds, 1, 1000, whole=True)
        seed = check_number("seed", seed, 0, 2**32, whole=True)
        ratings, given = check_ratings(load_dataset(dataset)), _given_patterns(patterns, recipe)
        options = ["--workdir", str(self.path), "--recipe", recipe]
        options += ["--patterns", str(patterns)] if patterns else []
        options += ["--min-count", str(min_count)] if min_count else []
        options += [] if lemmas is None else ["--lemmas" if lemmas else "--no-lemmas"]
        with self._stages(recipe) as stages:
            result = tune(
                self._builder(stages, settings, given, []), ratings, joint, folds, seed, options
            )
            stages.commit()
            return result

    def load(self, name: PathLike | None = None) -> Vectors:
        """A model by name or folder; by default, the one built last."""
        return load(models.find_model(self.path, name))

    def models(self) -> list[ModelInfo]:
        """The workspace's models, oldest first."""
        return models.list_models(self.path)

    def remove(self, name: PathLike) -> None:
        """Delete a model's own files. Anything else in its folder stays."""
        from spembed.workspace.store import transaction

        path = models.find_model(self.path, name)
        with transaction(self.path) if (self.path / MANIFEST).exists() else ExitStack():
            if not (path / models.RECORD).exists():
                raise SpembedError(f"{path} is not a spembed model, so nothing was removed.")
            remove_model(path)
        if path.exists():
            log.info("Left %s in place: it holds files that spembed did not write.", path)


def _given_patterns(
    patterns: PathLike | Sequence[str] | None, recipe: str
) -> "list[Pattern] | None":
    from spembed.languages import PAPER_PATTERNS, resolve_patterns

    if patterns is None and recipe == PAPER_PATTERNS:
        patterns = PAPER_PATTERNS
    return None if patterns is None else resolve_patterns(patterns)


def _given_terms(terms: PathLike | Iterable[str] | None) -> list[str]:
    from spembed.files.tables import read_word_list

    if isinstance(terms, str | os.PathLike):
        terms = read_word_list(Path(terms), "term list")
    return [term.replace("_", " ") for term in terms or ()]


def build(
    corpus: "Corpus", *, jobs: int | None = None, memory: str | None = None, **options: Any
) -> Vectors:
    """Build vectors in a temporary workspace, with the options of `Workspace.build`.

    The corpus is a path, a list of Path objects, or any iterable of sentences. To keep the model,
    `save` it.
    """
    scratch = tempfile.mkdtemp(prefix="spembed-")
    try:
        vectors = Workspace(scratch, jobs=jobs, memory=memory).build(corpus, **options)
    except BaseException:
        shutil.rmtree(scratch)
        raise
    weakref.finalize(vectors, shutil.rmtree, scratch, ignore_errors=True)
    return vectors
