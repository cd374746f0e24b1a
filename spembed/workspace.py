"""The workspace as users see it. The pipeline loads only when a method needs it."""

import shutil
import tempfile
import weakref
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spembed.declaring import takes
from spembed.model import catalogue
from spembed.model.catalogue import ModelInfo
from spembed.model.model import open_model
from spembed.model.queries import model_of
from spembed.options import (
    TUNING_OPTIONS,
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
    """A folder that holds one corpus, what was computed from it, and any number of models."""

    @takes(RuntimeOptions, without=["workdir"])
    def __init__(self, path: PathLike | None = None, **options: Any) -> None:
        """Open a workspace. Its folder is made when it is first needed.

        Parameters
        ----------
        path
            The folder. By default it is `$SPEMBED_WORKDIR`, or else `./spembed-work`.

        Examples
        --------
        >>> spembed.Workspace("empty", jobs=2, memory="2G").models()
        []
        """
        self._given = RuntimeOptions(path, **options)
        self.path: Path = self._given.path

    @property
    def _runtime(self) -> RuntimeOptions:
        return replace(self._given, workdir=self.path)

    @takes(ReadOptions)
    def extract_patterns(self, corpus: Corpus, **options: Any) -> "Extraction":
        """Return a corpus's symmetric patterns, which also go to `patterns.txt`.

        The corpus replaces the workspace's.

        Parameters
        ----------
        corpus
            A path, a list of `pathlib.Path` objects, a DataFrame, or an iterable of sentences.

        Returns
        -------
        Extraction
            The patterns, the language and the corpus's size.

        Examples
        --------
        >>> spembed.Workspace("work").extract_patterns("corpus.txt").patterns[0].pattern
        'X and Y'
        """
        from spembed.embedding.corpus import extract_patterns

        return extract_patterns(self._runtime, corpus, ReadOptions(**options))

    @takes(ReadOptions, without=["threshold"])
    def add(self, corpus: Corpus, **options: Any) -> int:
        """Return the corpus's size after extending it. Only the new text is read.

        Parameters
        ----------
        corpus
            The new text. It is read as the corpus was, unless an option says otherwise.

        Returns
        -------
        int
            How many words the corpus now has.

        Examples
        --------
        >>> workspace = spembed.Workspace("growing")
        >>> before = workspace.extract_patterns("corpus.txt").words
        >>> workspace.add(["Cats and dogs."]) - before
        3
        """
        from spembed.embedding.corpus import add

        return add(self._runtime, corpus, ReadOptions(**options))[0]

    @takes(BuildOptions, ReadOptions)
    def build(self, corpus: Corpus | None = None, **options: Any) -> Vectors:
        """Return a new model, which is saved in the workspace.

        Parameters
        ----------
        corpus
            The text, as for `extract_patterns`. By default it is the workspace's. Among the
            options, `patterns`, `terms` and `prior` may also be lists, and `lemma_table` and
            `weights` dictionaries.

        Returns
        -------
        Vectors
            The model.

        Examples
        --------
        >>> spembed.Workspace("work").build("corpus.txt", name="small", dim=50).vector_size
        50
        """
        from spembed.embedding.pipeline import build_model
        from spembed.embedding.recipes import recipe_for

        choices, reading = BuildOptions.taken_from(options), ReadOptions.taken_from(options)
        recipe = recipe_for(choices, reading.encoding)
        return Vectors(build_model(self._runtime, corpus, reading, recipe, choices)[0])

    def terms(self, topn: int = 2000) -> "list[Term]":
        """Return the corpus's terms of two to five words, best first.

        Parameters
        ----------
        topn
            How many terms at most.

        Returns
        -------
        list of Term
            Each term with its count and score.

        Examples
        --------
        >>> "social security" in [found.term for found in workspace.terms()]
        True
        """
        from spembed.embedding.terms import list_terms

        return list_terms(self._runtime, topn)

    @takes(BuildOptions, ReadOptions, only=[*TUNING_OPTIONS, "encoding"])
    def tune(
        self,
        dataset: PathLike,
        *,
        joint: Vectors | None = None,
        folds: int = 10,
        seed: int = 0,
        **options: Any,
    ) -> "Tuning":
        """Return the best n, α and β for a data set, chosen and scored by the paper's protocol.

        Parameters
        ----------
        dataset
            The name of built-in ratings, or the path of a file of them.
        joint
            Other vectors to mix with ours. Our share, γ, is then chosen too.
        folds, seed
            How many random splits to score, and their seed.

        Returns
        -------
        Tuning
            The held-out scores, and the settings that most folds chose.

        Examples
        --------
        >>> sorted(workspace.tune("simlex999", recipe="sp", folds=2).settings)
        ['alpha', 'beta', 'neighbours']
        """
        from spembed.evaluation.tune import tune

        choices, other = BuildOptions.taken_from(options), model_of(joint) if joint else None
        return tune(self._runtime, dataset, choices, other, folds, seed, options.get("encoding"))

    def load(self, name: PathLike | None = None) -> Vectors:
        """Return a saved model.

        Parameters
        ----------
        name
            Its name, or the path of its folder. By default it is the one built last.

        Returns
        -------
        Vectors
            The model.

        Examples
        --------
        >>> workspace.load().name
        'hybrid-beta10'
        """
        return Vectors(open_model(catalogue.find_model(self.path, name), self.path))

    def models(self) -> list[ModelInfo]:
        """Return the workspace's models, oldest first.

        Returns
        -------
        list of ModelInfo
            Each one's name, size and settings.

        Examples
        --------
        >>> workspace.models()[0].recipe
        'hybrid'
        """
        return catalogue.list_models(self.path)

    def disk(self, *, free: bool = False, remove: str | None = None) -> "list[DiskUsage]":
        """Return what takes the workspace's room, largest first.

        Parameters
        ----------
        free
            Whether to delete first what the next build can make again.
        remove
            The name of some kept text to delete for good.

        Returns
        -------
        list of DiskUsage
            Each thing's name and size, and whether it can be made again.

        Examples
        --------
        >>> "the text" in [holding.name for holding in workspace.disk()]
        True
        """
        from spembed.model import disk

        disk.delete(self.path, free=free, name=remove)
        return disk.holdings(self.path)

    def remove(self, name: PathLike) -> None:
        """Delete a model's own files. Anything else in its folder stays.

        Parameters
        ----------
        name
            Its name, or the path of its folder.

        Examples
        --------
        >>> vectors.save("spare")
        >>> workspace.remove("./spare")
        """
        catalogue.remove(self.path, name)


@takes(BuildOptions, ReadOptions, RuntimeOptions, without=["workdir"])
def build(corpus: Corpus, **options: Any) -> Vectors:
    """Return a model that is built in a temporary workspace. To keep it, `save` it.

    Parameters
    ----------
    corpus
        A path, a list of `pathlib.Path` objects, a DataFrame, or an iterable of sentences.

    Returns
    -------
    Vectors
        The model.

    Examples
    --------
    >>> "dogs" in spembed.build(["cats and dogs", "dogs and cats"], min_count=1)
    True
    """
    running = {name: options.pop(name) for name in options.keys() & RuntimeOptions.declared()}
    scratch = tempfile.mkdtemp(prefix="spembed-")
    try:
        vectors = Workspace(scratch, **running).build(corpus, **options)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)  # The model has its files mapped.
    if Path(scratch).exists():  # Windows keeps them as long as that lasts.
        weakref.finalize(vectors, shutil.rmtree, scratch, ignore_errors=True)
    return vectors
