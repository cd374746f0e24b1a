"""From a recipe and a corpus to a saved model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from spembed.arrays import slices
from spembed.compute.runner import MIB
from spembed.compute.runs import COUNT, KEY
from spembed.corpus.quotes import QUOTED_FILES
from spembed.counting.matcher import split_keys
from spembed.files.storage import Folder, described, digest
from spembed.linalg.saving import save_matrix, save_space
from spembed.linalg.spaces import Space, join, space_of
from spembed.model import catalogue
from spembed.model.folder import check_destination, clean_after_kill, write_model
from spembed.model.record import FORMAT, CorpusSize, ModelRecord, PatternRecord
from spembed.model.scorers import Model, open_model
from spembed.options import Corpus, PathLike, ReadOptions, Site
from spembed.patterns import ANTONYM, CONTRAST, LIST
from spembed.progress import log
from spembed.recipes import Recipe
from spembed.stages.counts import Counts
from spembed.stages.reading import PATTERNS_FILE, hold
from spembed.steps.step import Ground

_ENOUGH_WORDS = 10_000_000
# Below this, pattern counts alone are too thin to match the hybrid recipe.
_SMALL_CORPUS_WORDS = 1_000_000_000


def _dense_dimensions(recipe: Recipe) -> int:
    return sum(getattr(block, "dimensions", 0) for block in recipe.blocks)


def _memory_needed(recipe: Recipe, rows: int) -> int:
    """Three copies of the dense rows, and the pairs that act on them."""
    return 13 * _dense_dimensions(recipe) * rows + 64 * MIB


class Builder:
    def __init__(self, counts: Counts, recipe: Recipe) -> None:
        self.counts, self.recipe = counts, recipe.sized(counts.size)
        self.recipe = replace(self.recipe, words=counts.choice)

    @cached_property
    def ground(self) -> Ground:
        counts, blocks = self.counts, self.recipe.blocks
        rows = len(counts.evidence.words)
        counts.runner.require(_memory_needed(self.recipe, rows), f"the vectors of {rows:,} words")
        neutral = join([block.rows(counts) for block in blocks], [b.weight for b in blocks])
        return Ground(counts.evidence, neutral, counts.runner)

    def space(self, recipe: Recipe) -> tuple[Space, Recipe]:
        """What a recipe's steps make of this one's blocks, and that recipe as it was applied."""
        space, steps = space_of(self.ground.neutral), []
        for step in recipe.steps:
            steps.append(step.settled(space))
            space = steps[-1].apply(space, self.ground)
        return space, replace(recipe, steps=tuple(steps))

    def fingerprint(self) -> str:
        return digest([self.counts.pair_stage.key, self.counts.facts, self.recipe])

    def _pattern_records(self) -> list[PatternRecord]:
        pairs = self.counts.evidence.counts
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
        out.save_strings("words", self.counts.evidence.words)
        out.save("counts", self.counts.row_counts)
        out.save("rows", self.counts.evidence.counts.rows)
        out.save_strings("forms", forms)
        out.save_strings("term_words", chain.from_iterable(self.counts.term_words().items()))
        out.save("form_rows", form_rows)
        out.save("form_counts", form_counts)

    def write(self, path: Path) -> None:
        counts, ground, vocabulary = self.counts, self.ground, self.counts.vocabulary
        made, tables = counts.runner.both(
            lambda: self.space(self.recipe),
            lambda: {found.name: found.find(ground, counts) for found in self.recipe.relations},
        )
        space, applied = made
        files = len(vocabulary.corpus.load_record("corpus")["sources"])
        record = ModelRecord(
            format=FORMAT,
            settings=applied.summary,
            recipe=described(applied),
            language=counts.language.code,
            keep_case=vocabulary.keep_case,
            writing=vocabulary.writing,
            same=counts.language.pairs("same"),
            terms=len(counts.terms),
            patterns=self._pattern_records(),
            corpus=CorpusSize(*vocabulary.totals, files),
            vocabulary=space.shape[0],
            dimensions=space.shape[1],
            counted_rows=ground.evidence.counts.size,
            neighbour_weight=applied.smoother.neighbour_weight,
            fingerprint=self.fingerprint(),
        )

        def fill(out: Folder) -> None:
            self._save_words(out)
            save_space(out, space)
            for name, table in tables.items():
                save_matrix(out, name, table)
            if record.settings["beta"]:  # What beta = 0 would give, for `explain`.
                neutral = self.space(self.recipe.unfinished.changing(beta=0.0))[0]
                # Rounding could change which axes a projection keeps.
                precision = np.float32 if record.settings["dim"] else np.float16
                save_matrix(out, "neutral", neutral.base, precision)
            out.link_from(ground.evidence.counts.folder, ["pairs.sp.npy"])
            out.link_from(vocabulary.corpus, QUOTED_FILES)

        write_model(path, record, fill)
        self._advise(record)

    def _advise(self, record: ModelRecord) -> None:
        recipe, language, words = self.recipe, self.counts.language, self.counts.size
        wanted = record.settings["dim"] or _dense_dimensions(recipe)
        if record.dimensions < wanted:
            log.warning(
                "These %d words and this recipe give only %d dimensions, fewer than %d.",
                *(record.vocabulary, record.dimensions, wanted),
            )
        roles = {pattern.role for pattern in record.patterns if pattern.used}
        lacking = [
            f"{r} patterns" for r in (CONTRAST, LIST) if r in {*recipe.patterns.roles} - roles
        ]
        if "prefixes" in recipe.values and not self.ground.evidence.negating_prefixes:
            lacking.append("negating prefixes")
        if lacking:
            log.warning(
                "spembed lacks %s for %s, so opposites stay closer than they could. Add "
                "patterns to your pattern file like this: `between X and Y | contrast`.",
                *(", ".join(lacking), language.name),
            )
        if record.settings["beta"] and not roles & {ANTONYM, CONTRAST}:
            log.warning(
                "There is no antonym pattern, so β (--beta) has nothing to act on.%s To mark one, "
                "give it that role in %s or your pattern file, like `from X to Y | antonym`.",
                "" if language.patterns else f" spembed has none for {language.name}.",
                self.counts.reading.held.path / PATTERNS_FILE,
            )
        if words < _ENOUGH_WORDS:
            instances = sum(pattern.count for pattern in record.patterns if pattern.used)
            log.warning(
                "The corpus is thin: %s words, with %.1f pattern instances for each of the %s "
                "words in the model. Good vectors take 10 million words or more, so add text.",
                *(f"{words:,}", instances / record.vocabulary, f"{record.vocabulary:,}"),
            )
        if (better := recipe.more_accurate) and words < _SMALL_CORPUS_WORDS:
            log.info("Hint: on a corpus of this size, `--recipe %s` is more accurate.", better)


@contextmanager
def building(
    site: Site, corpus: Corpus | None, options: ReadOptions, recipe: Recipe
) -> Iterator[Builder]:
    """Hold a workspace, and keep what was computed if all goes well."""
    least = _memory_needed(recipe.sized(0), min(recipe.words.max_words or 0, 50_000))
    with hold(site, corpus, options, memory=least) as reading:
        counts = Counts(reading, recipe.patterns, recipe.words, is_new=corpus is not None)
        yield Builder(counts, recipe)
        reading.commit()


def build_model(
    site: Site, corpus: Corpus | None, options: ReadOptions, recipe: Recipe, name: PathLike | None
) -> Model:
    models = site.path / catalogue.MODELS
    path = None if name is None else catalogue.model_path(site.path, name)
    if path:
        check_destination(path)
    with building(site, corpus, options, recipe) as builder:
        for model in {data.parent for data in models.glob("*/data-*")}:
            clean_after_kill(model)
        beta = recipe.values.get("beta")
        wanted = recipe.name if beta is None else f"{recipe.name}-beta{beta:g}"
        path = path or models / catalogue.free_name(site.path, wanted, builder.fingerprint())
        builder.write(path)
        del builder.ground
        inside = f"{catalogue.MODELS}/{path.name}" if path.parent == models else None
        builder.counts.reading.manifest.last_model = inside or str(path.absolute())
        return open_model(path)
