"""Sense induction over files, sentences, a workspace's corpus or SemEval's contexts."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

import numpy as np

from spembed import progress
from spembed.embedding.corpus import open_corpus
from spembed.errors import SpembedError, shown
from spembed.options import Corpus, PathLike, ReadOptions, RuntimeOptions, check_number
from spembed.patterns.languages import UNKNOWN, Language, load_language
from spembed.senses import semeval
from spembed.senses.clustering import cluster
from spembed.senses.finding import Uses, find_uses, single_word
from spembed.senses.inventory import Assignment, SenseInventory, assign_uses, induce
from spembed.senses.language_model import DEFAULT_MODEL, MULTILINGUAL_MODEL, check_precision
from spembed.senses.methods import RECIPES, in_language, make_recipe
from spembed.senses.substitutes import SubstituteSource
from spembed.senses.uses import Use
from spembed.storage import ledger
from spembed.storage.gate import Output

DEFAULT_SAMPLE = 300
# Clustering holds a distance for each two points, twice over: 2 GiB at this many.
MAX_POINTS = 16_000


@contextmanager
def uses_in(
    word: str, corpus: Corpus | None, runtime: RuntimeOptions, options: ReadOptions
) -> Iterator[Uses]:
    """A word's uses in a corpus, which is read aside, or else in the workspace's own."""
    single_word(word)
    ledger.consult(runtime.path)
    with ExitStack() as stack:
        if corpus is None:
            options = ReadOptions(language=options.language)
        else:
            scratch = tempfile.TemporaryDirectory(prefix="spembed-", ignore_cleanup_errors=True)
            runtime = RuntimeOptions(stack.enter_context(scratch))
        reading = stack.enter_context(open_corpus(runtime, corpus, options))
        yield find_uses(word, reading.vocabulary, reading.language, reading.runner)


def model_for(language: Language) -> str:
    return DEFAULT_MODEL if language.code == "en" else MULTILINGUAL_MODEL


@lru_cache(1)
def _source_aside(name: str) -> SubstituteSource:
    return SubstituteSource(name, "auto", None, offline=True)


def induce_aside(word: str, code: str, uses: list[Use]) -> SenseInventory:
    """The default senses of some uses, with nothing downloaded and nothing written."""
    if not uses:
        raise SpembedError(f"No use of {shown(word)} was found. Give a commoner, single word.")
    language = load_language("en" if code == UNKNOWN else code)
    recipe = in_language(RECIPES["default"], language, None)
    return induce(word, language.code, uses, recipe, _source_aside(model_for(language)), 0)


class SenseInducer:
    """Splits words into senses. The workspace at `workdir` keeps the model's answers.

    Without a `model`, the text's language chooses one.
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
        pattern: bool = True,
        lemmas: bool = True,
        tfidf: bool = True,
        workdir: PathLike | None = None,
    ) -> None:
        self._recipe = make_recipe(recipe, clusters, pattern, lemmas, tfidf)
        self._seed = check_number("seed", seed, 0, 2**32, whole=True)
        self._language, self._conjunction = language, conjunction
        self._runtime = RuntimeOptions(RuntimeOptions(workdir).path)
        self._model, self._precision = model and str(model), precision
        self._sources: dict[str, SubstituteSource] = {}
        check_precision(precision)

    def _source(self, language: Language) -> SubstituteSource:
        name = self._model or model_for(language)
        if name == DEFAULT_MODEL and language.code not in ("en", UNKNOWN):
            progress.log.warning(
                "%s knows only English, and the text is in %s. Leave out --model, or give one that "
                "knows that language.",
                *(name, language.name),
            )
        return self._sources.setdefault(
            name, SubstituteSource(name, self._precision, self._runtime.path)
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
        unwrap: bool = False,
        tokenized: bool = False,
        force: bool = False,
    ) -> SenseInventory:
        """Cluster a seeded sample of a word's uses in `corpus`, or else in the workspace's.

        With `assignments`, every use is then assigned, and written to that file as JSONL.
        """
        most = MAX_POINTS // max(1, self._recipe.representatives)
        sample = check_number("sample", sample, 1, most, whole=True)
        options = ReadOptions(encoding, field, unwrap, self._language, tokenized=tokenized)
        with uses_in(word, corpus, self._runtime, options) as uses:
            output = None if assignments is None else Output(Path(assignments), "uses", force)
            language = uses.language
            # A few sentences may not show their language, and are then taken for English.
            is_default = self._model in (None, DEFAULT_MODEL) and not self._conjunction
            if language.code == UNKNOWN and is_default:
                language = load_language("en")
            recipe = in_language(self._recipe, language, self._conjunction)
            random = np.random.default_rng(self._seed)
            chosen = np.sort(random.choice(len(uses), min(sample, len(uses)), replace=False))
            found = induce(
                uses.word,
                language.code,
                list(uses.fetch(chosen)),
                recipe,
                self._source(language),
                self._seed,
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
        language = load_language(self._language or "en")
        recipe = in_language(self._recipe, language, self._conjunction)
        items = semeval.read_contexts(Path(contexts), encoding)
        output = Output(Path(key), "key", force)
        sizes = [len(uses) for uses in items.values()]
        if max(sizes) * max(1, recipe.representatives) > MAX_POINTS:
            raise SpembedError(
                f"{contexts} has a word with {max(sizes):,} instances, too many to cluster. "
                "Give fewer."
            )
        answers: semeval.Key = {}
        for item, uses in progress.track(items.items(), "Inducing senses", sizes, "instances"):
            views = self._source(language).substitutes(
                semeval.lemma_of(item), list(uses.values()), recipe, language.code
            )
            answers[item] = semeval.as_labels(
                item, list(uses), cluster(views, recipe, self._seed)[1]
            )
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
