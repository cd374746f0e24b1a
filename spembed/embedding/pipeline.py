"""From a recipe and a corpus to a saved model."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from spembed.arrays import slices
from spembed.counting.corpus_stages import PATTERNS_FILE
from spembed.counting.stages import CountStages
from spembed.embedding.alignment import (
    Reference,
    checked_reference,
    default_reference,
    named_reference,
)
from spembed.embedding.corpus import open_corpus
from spembed.embedding.recipes import Recipe
from spembed.embedding.relations.relation import Relation
from spembed.embedding.rows import Rows
from spembed.embedding.steps.step import BuildContext
from spembed.errors import require_extra
from spembed.model import catalogue
from spembed.model.folder import (
    check_destination,
    check_replaceable,
    clean_after_kill,
    lies_in,
    origin_of,
    place_of,
    write_model,
)
from spembed.model.migration import migrate_workspace
from spembed.model.model import Model, open_model
from spembed.model.priors.kinds import open_encoder
from spembed.model.privacy import TEXT_FILES, public_settings, used_term_words
from spembed.model.record import FORMAT, CorpusSize, ModelRecord, PatternRecord
from spembed.model.token_tables import save_token_tables
from spembed.model.verdicts import SURENESS
from spembed.numeric.joining import from_fixed_point
from spembed.numeric.runs import COUNT, KEY
from spembed.numeric.saving import save_directions, save_matrix, save_space
from spembed.numeric.spaces import Space, space_of, unmixed
from spembed.options import BuildOptions, Corpus, ReadOptions, RuntimeOptions
from spembed.patterns.files import ANTONYM, CONTRAST, LIST
from spembed.patterns.matcher import split_keys
from spembed.progress import log
from spembed.runner import MIB, Runner
from spembed.sentences.marking import DIRECTIVES
from spembed.storage.folders import MODELS, Folder, described, digest
from spembed.text.formats.accounting import InputAccount
from spembed.text.terms import BYTES_PER_TERM
from spembed.version import __version__

_ENOUGH_WORDS = 10_000_000
# So many axes of the topic block are kept for the vectors of whole texts.
_TOPIC_AXES = 48


def _memory_needed(recipe: Recipe, rows: int) -> int:
    """Return the dense blocks apart and joined, the rows made from them, and the candidate
    pairs.
    """
    return 12 * sum(getattr(block, "dimensions", 0) for block in recipe.blocks) * rows + 64 * MIB


class Builder:
    def __init__(self, counts: CountStages, recipe: Recipe) -> None:
        self.counts = counts
        self.recipe = replace(recipe.for_text(counts.language, counts.size), words=counts.choice)
        self._reference: Reference | None = None

    @cached_property
    def _model_identities(self) -> list[str]:
        """Fetch and try the priors and the judge, and return what changes when they do."""
        recipe, counts = self.recipe, self.counts
        if recipe.pretrained:
            judge = (
                f"the judge {recipe.judge.source}"
                if recipe.judge
                else f"no judge, since none is known to read {counts.language.name}"
            )
            priors = ", ".join(f"the prior {prior.source}" for prior in recipe.priors)
            log.info("Using %s, the teacher %s and %s.", priors, recipe.summary["teacher"], judge)
        for prior in recipe.priors:
            prior.check(counts.reading.held.path, counts.runner, counts.opened)
        if recipe.judge:
            recipe.judge.scorer(counts).check()
        opened = [counts.opened[part.source] for part in (*recipe.priors, recipe.judge) if part]
        opened += [open_encoder(recipe.teacher.source, counts.runner)] if recipe.teacher else []
        return [model.identity for model in opened]

    @cached_property
    def context(self) -> BuildContext:
        _ = self._model_identities
        counts = self.counts
        rows = len(counts.pattern_counts.words)
        counts.runner.require(_memory_needed(self.recipe, rows), f"the vectors of {rows:,} words")
        joined = self.recipe.join.rows(self.recipe.blocks, counts)
        found = self.recipe.search.find(joined, counts)
        reduced = Rows(joined.matrix)  # Only the candidates' features need the blocks apart.
        del joined
        if self.recipe.judge:
            found = self.recipe.judge.judge(found, counts)
            gc.collect()  # Its model's parts refer to each other, and would stay in memory.
        tables = {one.name: one.score(found, counts) for one in self.recipe.relations}
        return BuildContext(counts.pattern_counts, reduced, found, tables, counts.runner)

    def space(self, recipe: Recipe) -> tuple[Space, Recipe]:
        """Return what a recipe's steps make of this one's rows, and that recipe as applied."""
        space, steps = space_of(self.context.rows.matrix), []
        for step in recipe.steps:
            self.counts.runner.release(at_peak=True)
            steps.append(step.settled(space))
            space = steps[-1].apply(space, self.context)
        return space, replace(recipe, steps=tuple(steps))

    def fingerprint(self) -> str:
        """Return a digest of all that decides the model. The files' names and dates do not."""
        counts = self.counts
        text = counts.reading.text_digest, counts.vocabulary.keep_case, counts.language.code
        made_of = [__version__, FORMAT, text, counts.patterns, counts.directives, self.recipe]
        return digest([*made_of, *self._model_identities])

    def _pattern_records(self) -> list[PatternRecord]:
        pairs = self.counts.pattern_counts.counts
        totals = np.zeros(len(pairs.patterns), np.int64)
        for part in slices(len(pairs), 1 << 20):
            run = pairs.folder.load("pairs")[part]
            np.add.at(totals, split_keys(run[:, KEY])[2], run[:, COUNT])
        return [
            PatternRecord(
                pattern.text,
                pattern.role,
                pattern.role in self.counts.used_roles,
                int(totals[pairs.patterns.index(pattern.text)]),
            )
            for pattern in self.counts.patterns
        ]

    def _save_words(self, out: Folder) -> None:
        forms, form_rows, form_counts = self.counts.forms()
        out.save_strings("words", words := self.counts.pattern_counts.words)
        out.save("counts", self.counts.row_counts)
        out.save("rows", self.counts.pattern_counts.counts.rows)
        out.save_strings("forms", forms)
        lemmas = self.counts.lemma_map.lemmas
        out.save_strings("term_words", used_term_words(lemmas, self.counts.pattern_counts.words))
        known = {*words, *forms}
        apart = (pair for pair in self.counts.lemma_map.apart.items() if known.issuperset(pair))
        out.save_strings("apart", (word for pair in apart for word in pair))
        out.save("form_rows", form_rows)
        out.save("term_rows", self.counts.term_rows)
        out.save("function_rows", self.counts.function_rows)
        out.save("is_name", self.counts.is_name)
        out.save("form_counts", form_counts)
        if topic := self.recipe.part("topic"):
            topics = from_fixed_point(topic.rows(self.counts)[:, :_TOPIC_AXES])
            out.save("topics", topics.astype(np.float16))
        if self.recipe.lists_by_class and len(words) >= Relation.ranked_from:
            out.save("classes", self.counts.tagged_classes().astype(np.float16))
        half_spaced, mixed_case = self.counts.vocabulary.unusual_spellings([*words, *forms])
        out.save_strings("written", half_spaced)
        out.save_strings("mixed_case", mixed_case)

    def _record(self, space: Space, applied: Recipe, path: Path) -> ModelRecord:
        counts, vocabulary = self.counts, self.counts.vocabulary
        files = len(vocabulary.corpus.load_record("corpus")["sources"])
        return ModelRecord(
            format=FORMAT,
            settings=public_settings(applied.summary),
            recipe=public_settings(described(applied)),
            language=counts.language.code,
            keep_case=vocabulary.keep_case,
            tokenization=vocabulary.tokenization,
            same=counts.language.pairs("same"),
            terms=len(counts.terms),
            patterns=self._pattern_records(),
            corpus=CorpusSize(*vocabulary.totals, files),
            vocabulary=space.shape[0],
            dimensions=space.shape[1],
            counted_rows=counts.pattern_counts.counts.size,
            neighbour_weight=applied.part("smoother").neighbour_weight
            if applied.part("smoother")
            else 0,
            sure_opposite=applied.part("opposites").sure,
            # The scores of a model too small for the rankers are no probabilities.
            likely_opposite=SURENESS["likely"] * (space.shape[0] >= Relation.ranked_from),
            hides_opposites=applied.summary["beta"] > 0,
            neutral_is_finished=not space.axes_are_words,
            fingerprint=self.fingerprint(),
            origin=origin_of(counts.reading.held.path, path),
            place=place_of(path),
            negation={n: counts.directives.get(n, "") for n in (*DIRECTIVES, "plain-negations")},
        )

    def _save_vectors(self, out: Folder) -> ModelRecord:
        counts, runner = self.counts, self.counts.runner
        space, applied = self.space(self.recipe)
        record = self._record(space, applied, out.path.parent)
        if reference := self._reference:
            rows, record.moved = reference.aligned(space.base, reference.model.space.base, runner)
            space = space_of(rows)
        save_space(out, space, runner)
        for name, table in self.context.tables.items():
            save_matrix(out, name, table)
        for number, prior in enumerate(self.recipe.priors):
            prior.save_map(out, f"prior-{number}", space.base, counts)
        whole = self.recipe.unsmoothed if space.axes_are_words else self.recipe
        keeps_neutral = unmixed(space) is not None
        del space
        if record.settings["beta"] and not keeps_neutral:  # For `explain`.
            neutral = self.space(whole.changing({"antonyms.beta": 0.0}))[0]
            save_directions(out, "neutral", neutral.base, runner)
        return record

    def _fill(self, out: Folder, text: Folder) -> ModelRecord:
        counts, is_dense = self.counts, isinstance(self.context.rows.matrix, np.ndarray)

        def save_words() -> None:
            self._save_words(out)
            if is_dense or self.recipe.summary["dim"]:
                text.link_from(counts.uses(), TEXT_FILES)

        record = counts.runner.both(lambda: self._save_vectors(out), save_words)[0]
        if self.recipe.teacher:
            self.recipe.teacher.save(out, counts)
        out.link_from(counts.pattern_counts.counts.folder, ["pairs.sp.npy"])
        text.link_from(counts.pattern_counts.counts.folder, TEXT_FILES)
        text.link_from(counts.vocabulary.corpus, TEXT_FILES)
        save_token_tables(text, counts.vocabulary, counts.row_of_type)
        text.link_from(counts.counts_folder(), ["counts.*", "ranges.*"], "text-")
        text.save_record(
            "private",
            {name: self.recipe.summary[name] for name in ("prior", "judge")}
            | {"model": out.path.parent.name},
        )
        return record

    def write(self, path: Path, align_to: Model | None) -> None:
        """Save the model, aligned to the one given or else to the default one."""
        workspace, words = self.counts.reading.held.path, self.counts.pattern_counts.words
        width, settings = self.recipe.width, public_settings(self.recipe.summary)
        self._reference = checked_reference(align_to, words, width) if align_to else None
        # The long work comes before the model's folder is made and locked.
        self.context.candidates.forget_ranker_features()
        if not self._reference:
            self._reference = default_reference(workspace, path, words, width, settings)
        record = write_model(path, self._fill, workspace)
        if self._reference and record.moved is not None:
            self._reference.report(record.moved, settings)
        self._advise(record)

    def _advise(self, record: ModelRecord) -> None:
        recipe, language, words = self.recipe, self.counts.language, self.counts.size
        wanted = record.settings["dim"] or 0
        if record.dimensions < wanted:
            log.warning("This recipe gives only %d dimensions, not %d.", record.dimensions, wanted)
        roles = {pattern.role for pattern in record.patterns if pattern.used}
        lacking = [
            f"{r} patterns" for r in (CONTRAST, LIST) if r in {*recipe.patterns.roles} - roles
        ]
        if CONTRAST in recipe.patterns.roles and not self.context.pattern_counts.negating_prefixes:
            lacking.append("negating prefixes")
        if lacking:
            log.warning(
                "No %s were found for %s, so opposites stay closer than they could. Add "
                "patterns to your pattern file like this: `between X and Y | contrast`.",
                *(", ".join(lacking), language.name),
            )
        if record.settings["beta"] and not roles & {ANTONYM, CONTRAST}:
            log.warning(
                "There is no antonym pattern, so β (--beta) has nothing to act on.%s To mark one, "
                "give it that role in %s or your pattern file, like `from X to Y | antonym`.",
                "" if language.patterns else f" The text shows none for {language.name}.",
                self.counts.reading.held.path / PATTERNS_FILE,
            )
        if words < _ENOUGH_WORDS and not recipe.priors:
            log.warning(
                "The corpus is thin: %s words. The rarer of the model's %s words will have poor "
                "neighbours. Add text%s.",
                *(f"{words:,}", f"{record.vocabulary:,}"),
                ", or general knowledge with --pretrained" * bool(recipe.prior),
            )


@contextmanager
def building(
    runtime: RuntimeOptions, corpus: Corpus | None, options: ReadOptions, recipe: Recipe
) -> Iterator[Builder]:
    """Hold a workspace, and keep what was computed if all goes well."""
    least = _memory_needed(recipe.sized(0), min(recipe.words.max_words or 0, 50_000))
    least += BYTES_PER_TERM * len(recipe.words.terms)
    opened: dict[str, Any] = {}
    if recipe.pretrained or recipe.judge:
        require_extra(
            "sentence_transformers", "prior", "--pretrained" if recipe.pretrained else "--judge"
        )
    for block in () if corpus is None else recipe.blocks:
        block.check(
            runtime.path, Runner.create(runtime.jobs, runtime.memory, runtime.device), opened
        )
    with open_corpus(runtime, corpus, options, memory=least) as reading:
        counts = CountStages(reading, recipe.patterns, recipe.words, is_new=corpus is not None)
        counts.opened = opened
        yield Builder(counts, recipe)
        reading.commit()


def build_model(
    runtime: RuntimeOptions,
    corpus: Corpus | None,
    options: ReadOptions,
    recipe: Recipe,
    choices: BuildOptions,
) -> tuple[Model, InputAccount]:
    """Build and save a model. Return it, and what became of the input."""
    models, name, align_to = runtime.path / MODELS, choices.name, choices.align_to
    path = None if name is None else catalogue.model_path(runtime.path, name)
    if path:
        check_destination(path)
        migrate_workspace(runtime.path, wait=True)  # That takes the text out of older models.
        if not choices.force:
            check_replaceable(path, runtime.path)
    reference = None if align_to is None else named_reference(runtime.path, align_to)
    with building(runtime, corpus, options, recipe) as builder:
        for model in {data.parent for data in models.glob("*/data-*")}:
            if lies_in(runtime.path, model):
                clean_after_kill(model, runtime.path)
        step = recipe.part("antonyms") if recipe.is_named_by_beta else None
        wanted = f"{recipe.title}-beta{step.beta:g}" if step else recipe.title
        path = path or models / catalogue.free_name(runtime.path, wanted, builder.fingerprint())
        builder.write(path, reference)
        del builder.context
        inside = f"{MODELS}/{path.name}" if path.parent == models else None
        builder.counts.reading.manifest.last_model = inside or str(path.absolute())
        return open_model(path, runtime.path), builder.counts.reading.account
