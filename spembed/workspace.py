"""The workspace as users see it. The pipeline loads only when a method needs it."""

import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spembed.model import catalogue
from spembed.model.catalogue import ModelInfo
from spembed.model.queries import model_of
from spembed.model.scorers import open_model
from spembed.options import (
    DEFAULT_RECIPE,
    BuildOptions,
    Corpus,
    PathLike,
    ReadOptions,
    RuntimeOptions,
)
from spembed.vectors import Vectors

if TYPE_CHECKING:
    from spembed.counting.terms.finding import Term
    from spembed.embedding.corpus import Extraction
    from spembed.evaluation.folds import Tuning
    from spembed.model.disk import DiskUsage


class Workspace:
    """A folder that holds one corpus, what was computed from it, and any number of models.

    `jobs` is the number of threads, `memory` a budget such as "2G", and `scheduler` the address
    of a Dask scheduler. None of them changes a result. `device` is where pretrained models run,
    such as "cpu" or "cuda:1".
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        jobs: int | None = None,
        memory: str | int | None = None,
        scheduler: str | None = None,
        device: str | None = None,
    ) -> None:
        self._given = RuntimeOptions(path, jobs, memory, scheduler, device)
        self.path: Path = self._given.path

    @property
    def _runtime(self) -> RuntimeOptions:
        return replace(self._given, workdir=self.path)

    def extract_patterns(
        self,
        corpus: Corpus,
        *,
        threshold: float = 0.15,
        language: str | None = None,
        keep_case: bool = False,
        encoding: str | None = None,
        field: str | None = None,
        unwrap: bool | None = None,
        tokenized: bool | None = None,
        metadata: PathLike | None = None,
    ) -> "Extraction":
        """Read a corpus, replacing the workspace's, and write its patterns to `patterns.txt`.

        Args:
            corpus: A path, a list of Path objects, a DataFrame, or an iterable of sentences.
            threshold: The least share of a pattern's pairs that occur in both orders.
            language: A code or an English name. By default it is guessed.
            keep_case: Tell `Apple` from `apple`.
            encoding: The files' encoding. By default it is detected.
            field: The column of records that holds the text. By default it is `text`.
            unwrap: Join the lines of each paragraph.
            tokenized: Take words to be what white space separates.
            metadata: A table of the documents' fields, by file name or record id.
        """
        from spembed.embedding.corpus import extract_patterns

        options = ReadOptions(
            encoding, field, unwrap, language, keep_case, threshold, tokenized, metadata
        )
        return extract_patterns(self._runtime, corpus, options)

    def add(
        self,
        corpus: Corpus,
        *,
        language: str | None = None,
        keep_case: bool | None = None,
        encoding: str | None = None,
        field: str | None = None,
        unwrap: bool | None = None,
        tokenized: bool | None = None,
        metadata: PathLike | None = None,
    ) -> int:
        """Extend the corpus, reading only the new text. Returns the number of words it now has.

        The arguments are those of `extract_patterns`. None keeps what the corpus was read with.
        """
        from spembed.embedding.corpus import add

        return add(
            self._runtime,
            corpus,
            ReadOptions(encoding, field, unwrap, language, keep_case, None, tokenized, metadata),
        )[0]

    def build(
        self,
        corpus: Corpus | None = None,
        *,
        name: PathLike | None = None,
        recipe: str = DEFAULT_RECIPE,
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
        lemma_table: PathLike | Mapping[str, str] | None = None,
        prior: PathLike | Sequence[PathLike] | None = None,
        prior_weight: float | None = None,
        judge: PathLike | None = None,
        pretrained: bool = False,
        keep_identifiers: bool = False,
        threshold: float | None = None,
        language: str | None = None,
        keep_case: bool | None = None,
        encoding: str | None = None,
        field: str | None = None,
        unwrap: bool | None = None,
        tokenized: bool | None = None,
        metadata: PathLike | None = None,
        force: bool = False,
        align_to: PathLike | None = None,
    ) -> Vectors:
        """Build and save a model, from `corpus` or else the workspace's. None keeps a default.

        Args:
            name: The model's name, or the path of a folder. A model of that name is replaced.
            recipe: hybrid, sp, schwartz2015 or window.
            beta: How far opposites are set apart. A negative value pulls them together.
            patterns: A pattern file, its lines, or "schwartz2015". It skips discovery.
            min_count, max_words: The least count of a word, and the most words to keep.
            neighbours, alpha: How many nearest rows smooth a row, and their weight.
            dim: Project to this many dense dimensions.
            topic_weight: More than the default 1.5 gives related words rather than similar ones.
            lemmas, lemma_table: Pool inflections; and forms with headwords that overrule that.
            phrases, terms: Merge common word pairs; and give vectors to these terms, to a
                file's, or with "auto" to the surest in the text.
            weights: How much to add of each relation's evidence, as in {"is-a": 2}.
            prior, prior_weight: Pretrained vectors or encoders to draw on, and their weight.
            judge: An entailment model that reads pairs of words, by hub name or folder.
            pretrained: Use the recommended prior and judge for the language, and download them.
            keep_identifiers: Give vectors to e-mail addresses, URLs and long codes too.
            force: Replace the model under `name` even if no build put it there.

        The other arguments are those of `extract_patterns`.
        """
        from spembed.embedding.pipeline import build_model
        from spembed.embedding.recipes import recipe_for

        choices = BuildOptions(
            recipe=recipe, beta=beta, patterns=patterns, min_count=min_count, max_words=max_words,
            neighbours=neighbours, alpha=alpha, dim=dim, topic_weight=topic_weight, lemmas=lemmas,
            phrases=phrases, terms=terms, weights=weights, lemma_table=lemma_table,
            prior=prior, prior_weight=prior_weight, keep_identifiers=keep_identifiers,
            judge=judge, pretrained=pretrained,
        )  # fmt: skip
        options = ReadOptions(
            encoding, field, unwrap, language, keep_case, threshold, tokenized, metadata
        )
        chosen = recipe_for(choices, encoding)
        return Vectors(
            build_model(
                self._runtime, corpus, options, chosen, name, force=force, align_to=align_to
            )[0]
        )

    def terms(self, topn: int = 2000) -> "list[Term]":
        """The corpus's terms of two to five words, best first, each with a `count` and `score`."""
        from spembed.embedding.terms import list_terms

        return list_terms(self._runtime, topn)

    def tune(
        self,
        dataset: PathLike,
        *,
        recipe: str = DEFAULT_RECIPE,
        joint: Vectors | None = None,
        folds: int = 10,
        seed: int = 0,
        patterns: PathLike | None = None,
        min_count: int | None = None,
        lemmas: bool | None = None,
        encoding: str | None = None,
    ) -> "Tuning":
        """Choose n, alpha and beta, and gamma for a `joint` model, by the paper's protocol.

        Args:
            dataset: The name of built-in ratings, or the path of a file of them.
            joint: Other vectors to mix with ours.
            folds, seed: How many random splits to score, and their seed.

        The other arguments are those of `build`.
        """
        from spembed.evaluation.tune import tune

        options = BuildOptions(recipe, patterns=patterns, min_count=min_count, lemmas=lemmas)
        return tune(
            self._runtime,
            dataset,
            options,
            model_of(joint) if joint else None,
            folds,
            seed,
            encoding,
        )

    def load(self, name: PathLike | None = None) -> Vectors:
        """A model by name or folder; by default, the one built last."""
        return Vectors(open_model(catalogue.find_model(self.path, name), self.path))

    def models(self) -> list[ModelInfo]:
        """The workspace's models, oldest first."""
        return catalogue.list_models(self.path)

    def disk(self, *, free: bool = False, remove: str | None = None) -> "list[DiskUsage]":
        """Return what takes the room, largest first.

        With `free`, what the next build can make again is deleted first. `remove` names kept text
        to delete for good.
        """
        from spembed.model import disk

        disk.delete(self.path, free=free, name=remove)
        return disk.holdings(self.path)

    def remove(self, name: PathLike) -> None:
        """Delete a model's own files. Anything else in its folder stays."""
        catalogue.remove(self.path, name)


def build(
    corpus: Corpus,
    *,
    jobs: int | None = None,
    memory: str | None = None,
    device: str | None = None,
    **options: Any,
) -> Vectors:
    """Build vectors in a temporary workspace, with the options of `Workspace.build`.

    The corpus is a path, a list of Path objects, or any iterable of sentences. To keep the model,
    `save` it.
    """
    scratch = tempfile.mkdtemp(prefix="spembed-")
    try:
        vectors = Workspace(scratch, jobs=jobs, memory=memory, device=device).build(
            corpus, **options
        )
    finally:
        shutil.rmtree(scratch, ignore_errors=True)  # The model has its files mapped.
    if Path(scratch).exists():  # Windows keeps them as long as that lasts.
        weakref.finalize(vectors, shutil.rmtree, scratch, ignore_errors=True)
    return vectors
