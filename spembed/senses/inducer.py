"""Sense induction over files, sentences, a workspace's corpus or SemEval's contexts."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from spembed import progress
from spembed.analysis.concordance import evenly
from spembed.analysis.indexed_text import IndexedText
from spembed.declaring import check_number, takes
from spembed.embedding.pipeline import build_model
from spembed.embedding.recipes import recipe_for
from spembed.errors import SpembedError
from spembed.model.catalogue import find_model, list_models
from spembed.model.model import Model, open_model
from spembed.options import BuildOptions, Corpus, PathLike, ReadOptions, RuntimeOptions
from spembed.patterns.languages import UNKNOWN, Language, guess_language, load_language
from spembed.senses import semeval
from spembed.senses.finding import Uses, find_uses, uses_in
from spembed.senses.inventory import Assignment, SenseInventory, assign_uses, inventory_of
from spembed.senses.language_model import DEFAULT_MODEL, MULTILINGUAL_MODEL, check_precision
from spembed.senses.methods import MIXTURE, RECIPES, STATES, in_language, make_recipe
from spembed.senses.mixture import mixture_method
from spembed.senses.options import SenseOptions
from spembed.senses.splitters import Split, split_by_substitutes
from spembed.senses.states import STATES_MODEL, StateSource, split_by_states
from spembed.senses.substitutes import SubstituteSource
from spembed.senses.uses import Use
from spembed.storage.gate import Output
from spembed.text.fields.subcorpora import Where
from spembed.text.sources import named_paths

DEFAULT_SAMPLE, SLOW_SAMPLE = 300, 100
# Clustering holds a distance for each two points, twice over: 2 GiB at this many.
MAX_POINTS = 16_000


@lru_cache(1)
def _source_aside(name: str) -> Any:
    if name == STATES_MODEL:
        return StateSource(name, None, offline=True)
    return SubstituteSource(name, "auto", None, offline=True)


def induce_aside(text: IndexedText, word: str, recipe: str) -> SenseInventory:
    """Return the senses of a word in a model's text, and download and write nothing."""
    model, record = text.model, text.model.require_saved("Senses").record
    language = load_language("en" if record.language == UNKNOWN else record.language)
    every = find_uses(text, word, language)
    chosen = evenly(len(every), DEFAULT_SAMPLE if recipe == MIXTURE else SLOW_SAMPLE)
    uses, head = list(every.fetch(chosen)), every.hits.word.strip('"')
    if recipe == MIXTURE:
        split = mixture_method(model, None, 0)(head, uses)
    elif language.code == "en":
        asking = in_language(RECIPES["default"], language, None), _source_aside(DEFAULT_MODEL)
        split = split_by_substitutes(*asking, language.code, 0, head, uses)
    else:
        split = split_by_states(_source_aside(STATES_MODEL), None, head, uses)
    return inventory_of(every, chosen, uses, split)


class SenseInducer:
    """Splits words into senses."""

    @takes(
        SenseOptions,
        ReadOptions,
        RuntimeOptions,
        only=[*SenseOptions.declared(), "language", "device", "workdir"],
    )
    def __init__(self, model: PathLike | None = None, **options: Any) -> None:
        """Choose a method. The workspace keeps the language model's answers.

        Parameters
        ----------
        model
            A language model's hub name or folder. By default the text's language chooses one. For
            the recipe mixture it is one of spembed's own, and by default the workspace's last.

        Examples
        --------
        >>> inducer = spembed.SenseInducer(recipe="mixture", clusters=2)
        """
        self._options, runtime = (
            SenseOptions.taken_from(options),
            RuntimeOptions.taken_from(options),
        )
        self._recipe, self._language = make_recipe(self._options), options.get("language")
        self._runtime, self._model = replace(runtime, workdir=runtime.path), model and str(model)
        self._sources: dict[str, SubstituteSource] = {}
        check_precision(self._options.precision)

    def _source(self, language: Language) -> SubstituteSource:
        name = self._model or (DEFAULT_MODEL if language.code == "en" else MULTILINGUAL_MODEL)
        if name == DEFAULT_MODEL and language.code not in ("en", UNKNOWN):
            progress.log.warning(
                "%s knows only English, and the text is in %s. Leave out --model, or give one that "
                "knows that language.",
                *(name, language.name),
            )
        return self._sources.setdefault(
            name,
            SubstituteSource(
                name, self._options.precision, self._runtime.path, device=self._runtime.device
            ),
        )

    def _vectors(self, corpus: Corpus | None) -> Model:
        """Return the named model or the workspace's last, or else one built aside from the
        corpus.
        """
        path = self._runtime.path
        if self._model or not named_paths(corpus) or list_models(path):
            return open_model(find_model(path, self._model), path)
        with tempfile.TemporaryDirectory(prefix="spembed-", ignore_cleanup_errors=True) as scratch:
            options, recipe = ReadOptions(language=self._language), recipe_for(BuildOptions())
            return build_model(RuntimeOptions(scratch), corpus, options, recipe, BuildOptions())[0]

    def _method(
        self, language: Language, corpus: Corpus | None
    ) -> Callable[[str, Sequence[Use]], Split]:
        chosen, clusters = self._options, self._recipe.clusters
        name, is_whole = chosen.recipe, chosen.pattern and chosen.lemmas and chosen.tfidf
        if name == "default" and is_whole and not (self._model or chosen.conjunction):
            if not all(map(find_spec, ("torch", "transformers"))):
                progress.log.info(
                    "Using the recipe mixture. The extra 'senses' gives better senses."
                )
                name = MIXTURE
            elif language.code != "en":
                name = STATES
        if name == MIXTURE:
            return mixture_method(self._vectors(corpus), clusters, self._options.seed)
        if name == STATES:
            return partial(
                split_by_states,
                StateSource(
                    self._model or STATES_MODEL, self._runtime.path, device=self._runtime.device
                ),
                clusters,
            )
        recipe = in_language(self._recipe, language, self._options.conjunction)
        return partial(
            split_by_substitutes, recipe, self._source(language), language.code, self._options.seed
        )

    @takes(ReadOptions, only=["encoding", "field", "unwrap", "tokenized"])
    def induce(
        self,
        word: str,
        corpus: Corpus | None = None,
        *,
        sample: int = DEFAULT_SAMPLE,
        assignments: PathLike | None = None,
        force: bool = False,
        where: Where = None,
        by: str | None = None,
        **reading: Any,
    ) -> SenseInventory:
        """Return a word's senses, from a seeded sample of its uses.

        Parameters
        ----------
        word
            The word. All its forms count, unless it stands in double quotes.
        corpus
            The text. By default it is the workspace's.
        sample
            The most uses to cluster.
        assignments
            A file to which the senses of every use are written, as JSONL.
        force
            Whether to replace that file if it is not spembed's own and untouched.
        where
            Conditions on the documents' fields.
        by
            A field, for each of whose values the senses' shares are given.

        Returns
        -------
        SenseInventory
            The senses, the largest first.

        Examples
        --------
        >>> len(inducer.induce("power").senses)
        2
        """
        most = MAX_POINTS // max(1, self._recipe.representatives)
        sample = check_number("sample", sample, 1, most, whole=True)
        options = ReadOptions(language=self._language, **reading)
        with uses_in(word, corpus, self._runtime, options, where) as uses:
            output = None if assignments is None else Output(Path(assignments), "uses", force)
            language = uses.language
            # A few sentences may not show their language, and are then taken for English.
            is_default = self._model in (None, DEFAULT_MODEL) and not self._options.conjunction
            if language.code == UNKNOWN and is_default:
                language = load_language("en")
            random = np.random.default_rng(self._options.seed)
            chosen = np.sort(random.choice(len(uses), min(sample, len(uses)), replace=False))
            grouping, sampled = uses.grouping(by, chosen) if by else None, list(uses.fetch(chosen))
            split = self._method(language, corpus)(uses.hits.word.strip('"'), sampled)
            found = inventory_of(replace(uses, language=language), chosen, sampled, split, grouping)
            if len(uses) < 20:
                progress.log.warning(
                    "%r has only %d use(s): too few to show its senses.", word, len(uses)
                )
            if output:
                write_assignments(_all_assignments(found, uses, chosen), output)
        return found

    def semeval(
        self, contexts: PathLike, key: PathLike, *, encoding: str | None = None, force: bool = False
    ) -> int:
        """Answer SemEval-2013 task 13, and return the number of instances.

        Parameters
        ----------
        contexts
            The task's XML file.
        key
            The key file to write.
        encoding
            The XML's encoding. By default it is detected.
        force
            Whether to replace a file that is not spembed's own, untouched key.

        Returns
        -------
        int
            How many instances were answered.

        Examples
        --------
        >>> inducer.semeval("task.xml", "answers.key")
        1
        """
        items = semeval.read_contexts(Path(contexts), encoding)
        samples = [use.sentence for uses in items.values() for use in list(uses.values())[:3]]
        language = load_language(
            self._language or guess_language(samples[:100]).replace(UNKNOWN, "en")
        )
        method, recipe = self._method(language, None), self._recipe
        output = Output(Path(key), "key", force)
        sizes = [len(uses) for uses in items.values()]
        if max(sizes) * max(1, recipe.representatives) > MAX_POINTS:
            raise SpembedError(
                f"{contexts} has a word with {max(sizes):,} instances, too many to cluster. "
                "Give fewer."
            )
        answers: semeval.Key = {}
        for item, uses in progress.track(items.items(), "Inducing senses", sizes, "instances"):
            weights = method(semeval.lemma_of(item), list(uses.values())).weights
            answers[item] = semeval.as_labels(item, list(uses), weights)
        output.write_text(semeval.format_key(answers))
        return sum(sizes)


def _all_assignments(found: SenseInventory, uses: Uses, chosen: np.ndarray) -> Iterator[Assignment]:
    """Yield every use's senses in the corpus's order, with the sample's own weights."""
    in_sample = np.isin(np.arange(len(uses)), chosen)
    sampled, others = (
        iter(found.assignments),
        assign_uses(found, uses.fetch(np.flatnonzero(~in_sample))),
    )
    with progress.task("Assigning uses", len(uses), "uses") as advance:
        for is_sampled in in_sample:
            yield next(sampled if is_sampled else others)
            advance(1)


def write_assignments(assignments: Iterator[Assignment], output: Output) -> None:
    output.write_text(json.dumps(asdict(one)) + "\n" for one in assignments)
