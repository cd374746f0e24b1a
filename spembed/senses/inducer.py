"""Sense induction over files, sentences, a workspace's corpus or SemEval's contexts."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from spembed import progress
from spembed.analysis.concordance import spread
from spembed.analysis.indexed_text import IndexedText
from spembed.embedding.corpus import open_corpus
from spembed.embedding.pipeline import build_model
from spembed.embedding.recipes import recipe_for
from spembed.errors import SpembedError, shown
from spembed.model.catalogue import find_model, list_models
from spembed.model.scorers import Model, open_model
from spembed.options import (
    BuildOptions,
    Corpus,
    PathLike,
    ReadOptions,
    RuntimeOptions,
    check_number,
)
from spembed.patterns.languages import UNKNOWN, Language, guess_language, load_language
from spembed.senses import semeval
from spembed.senses.finding import Uses, find_uses, single_word
from spembed.senses.inventory import Assignment, SenseInventory, assign_uses, inventory_of
from spembed.senses.language_model import DEFAULT_MODEL, MULTILINGUAL_MODEL, check_precision
from spembed.senses.methods import MIXTURE, RECIPES, STATES, in_language, make_recipe
from spembed.senses.mixture import split_by_mixture
from spembed.senses.splitters import Split, split_by_substitutes
from spembed.senses.states import STATES_MODEL, StateSource, split_by_states
from spembed.senses.substitutes import SubstituteSource
from spembed.senses.uses import Use
from spembed.storage import receipts
from spembed.storage.gate import Output
from spembed.text.fields.subcorpora import Where
from spembed.text.sources import named_paths

DEFAULT_SAMPLE, SLOW_SAMPLE = 300, 100
# Clustering holds a distance for each two points, twice over: 2 GiB at this many.
MAX_POINTS = 16_000


@contextmanager
def uses_in(
    word: str, corpus: Corpus | None, runtime: RuntimeOptions, options: ReadOptions
) -> Iterator[Uses]:
    """A word's uses in a corpus, which is read aside, or else in the workspace's own."""
    single_word(word)
    receipts.consult(runtime.path)
    with ExitStack() as stack:
        if corpus is None:
            options = ReadOptions(language=options.language)
        else:
            scratch = tempfile.TemporaryDirectory(prefix="spembed-", ignore_cleanup_errors=True)
            runtime = RuntimeOptions(stack.enter_context(scratch))
        reading = stack.enter_context(open_corpus(runtime, corpus, options))
        yield find_uses(word, reading.vocabulary, reading.language, reading.runner)


@lru_cache(1)
def _source_aside(name: str) -> Any:
    if name == STATES_MODEL:
        return StateSource(name, None, offline=True)
    return SubstituteSource(name, "auto", None, offline=True)


def induce_aside(text: IndexedText, word: str, recipe: str) -> SenseInventory:
    """Return the senses of a word in a model's text, and download and write nothing."""
    model, record = text.model, text.model.evidence("Senses").record
    found = spread(text.find(word), DEFAULT_SAMPLE if recipe == MIXTURE else SLOW_SAMPLE)
    if not len(found.positions):
        raise SpembedError(f"No use of {shown(word)} was found. Give a commoner word.")
    quotes = (text.quote(at, found.length) for at in found.positions.tolist())
    uses = [
        Use(q.text[: q.start], q.text[q.start : q.end], q.text[q.end :], q.file, q.line)
        for q in quotes
    ]
    language = load_language("en" if record.language == UNKNOWN else record.language)
    if recipe == MIXTURE:
        split = split_by_mixture(model, None, 0, found.word, uses)
    elif language.code == "en":
        asking = in_language(RECIPES["default"], language, None), _source_aside(DEFAULT_MODEL)
        split = split_by_substitutes(*asking, language.code, 0, found.word, uses)
    else:
        split = split_by_states(_source_aside(STATES_MODEL), None, found.word, uses)
    return inventory_of(found.word, language.code, uses, split, record.tokenization)


class SenseInducer:
    """Splits words into senses. The workspace at `workdir` keeps the model's answers.

    Without a `model`, the text's language chooses one. For the recipe mixture, `model` is one of
    spembed's own: by default, the workspace's last.
    `pattern`, `lemmas` and `tfidf` turn those steps off for an ablation.
    """

    def __init__(
        self,
        model: PathLike | None = None,
        *,
        recipe: str = "default",
        clusters: int | str | None = None,
        seed: int = 0,
        language: str | None = None,
        conjunction: str | None = None,
        precision: str = "auto",
        device: str | None = None,
        pattern: bool = True,
        lemmas: bool = True,
        tfidf: bool = True,
        workdir: PathLike | None = None,
    ) -> None:
        self._recipe = make_recipe(recipe, clusters, pattern, lemmas, tfidf)
        self._name, self._is_ablated = recipe, not (pattern and lemmas and tfidf)
        self._seed = check_number("seed", seed, 0, 2**32, whole=True)
        self._language, self._conjunction = language, conjunction
        self._runtime = RuntimeOptions(RuntimeOptions(workdir).path, device=device)
        self._model, self._precision = model and str(model), precision
        self._sources: dict[str, SubstituteSource] = {}
        check_precision(precision)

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
                name, self._precision, self._runtime.path, device=self._runtime.device
            ),
        )

    def _vectors(self, corpus: Corpus | None) -> Model:
        """The named model or the workspace's last, or else one built aside from the corpus."""
        path = self._runtime.path
        if self._model or not named_paths(corpus) or list_models(path):
            return open_model(find_model(path, self._model), path)
        with tempfile.TemporaryDirectory(prefix="spembed-", ignore_cleanup_errors=True) as scratch:
            options, recipe = ReadOptions(language=self._language), recipe_for(BuildOptions())
            return build_model(RuntimeOptions(scratch), corpus, options, recipe, None)[0]

    def _method(
        self, language: Language, corpus: Corpus | None
    ) -> Callable[[str, Sequence[Use]], Split]:
        name, clusters = self._name, self._recipe.clusters
        if name == "default" and not (self._model or self._conjunction or self._is_ablated):
            if not all(map(find_spec, ("torch", "transformers"))):
                progress.log.info(
                    "Using the recipe mixture. The extra 'senses' gives better senses."
                )
                name = MIXTURE
            elif language.code != "en":
                name = STATES
        if name == MIXTURE:
            return partial(split_by_mixture, self._vectors(corpus), clusters, self._seed)
        if name == STATES:
            return partial(
                split_by_states,
                StateSource(
                    self._model or STATES_MODEL, self._runtime.path, device=self._runtime.device
                ),
                clusters,
            )
        recipe = in_language(self._recipe, language, self._conjunction)
        return partial(
            split_by_substitutes, recipe, self._source(language), language.code, self._seed
        )

    def induce(
        self,
        word: str,
        corpus: Corpus | None = None,
        *,
        sample: int = DEFAULT_SAMPLE,
        assignments: PathLike | None = None,
        encoding: str | None = None,
        field: str | None = None,
        unwrap: bool | None = None,
        tokenized: bool = False,
        force: bool = False,
        where: Where = None,
        by: str | None = None,
    ) -> SenseInventory:
        """Cluster a seeded sample of a word's uses in `corpus`, or else in the workspace's.

        With `assignments`, every use is then assigned, and written to that file as JSONL. `where`
        chooses documents by their fields, and `by` gives each sense's share for each value of one.
        """
        most = MAX_POINTS // max(1, self._recipe.representatives)
        sample = check_number("sample", sample, 1, most, whole=True)
        options = ReadOptions(encoding, field, unwrap, self._language, tokenized=tokenized)
        with uses_in(word, corpus, self._runtime, options) as every:
            uses = every.within(where)
            output = None if assignments is None else Output(Path(assignments), "uses", force)
            language = uses.language
            # A few sentences may not show their language, and are then taken for English.
            is_default = self._model in (None, DEFAULT_MODEL) and not self._conjunction
            if language.code == UNKNOWN and is_default:
                language = load_language("en")
            random = np.random.default_rng(self._seed)
            chosen = np.sort(random.choice(len(uses), min(sample, len(uses)), replace=False))
            grouping, sampled = uses.grouping(by, chosen) if by else None, list(uses.fetch(chosen))
            split = self._method(language, corpus)(uses.word, sampled)
            found = inventory_of(
                uses.word, language.code, sampled, split, uses.tokenization, grouping
            )
            found.uses = len(uses)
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
        """Answer SemEval-2013 task 13 in its key format. Returns the number of instances."""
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
    """In the corpus's order, with the sample's own weights."""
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
