"""The stages from counts to a saved model."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from spembed.arrays import Array, slices
from spembed.compute.runs import COUNT, KEY
from spembed.corpus.quotes import QUOTED_FILES
from spembed.counting.matcher import split_keys
from spembed.counting.windows import BAG, POSITIONAL, TOPIC
from spembed.embedding import blocks, combining, contrast, rarity, smoothing
from spembed.embedding.opposites import find_opposites
from spembed.embedding.spaces import Space, SparseSpace, unit_sparse_rows
from spembed.embedding.svd import project
from spembed.files.storage import Folder, digest
from spembed.patterns import CONTRAST, LIST
from spembed.progress import log
from spembed.vectors.folder import save_space, save_sparse, write_model
from spembed.workspace.counting import CountStages

ENOUGH_WORDS = 10_000_000
# Below this, pattern counts alone are too thin to match the hybrid recipe.
SMALL_CORPUS_WORDS = 1_000_000_000


class ModelBuilder:
    def __init__(self, counts: CountStages) -> None:
        self.counts, self.runner, self.settings = counts, counts.runner, counts.settings
        self.words = counts.vocabulary.totals[0]
        self.plan = blocks.Plan.for_corpus(self.words)

    @cached_property
    def neutral(self) -> Array | sparse.csr_array:
        """The rows before beta, other relations and smoothing act on them."""
        if self.settings.recipe == "hybrid":
            return blocks.join(
                self.blocks(), [self.plan.pattern_weight, 1, self.settings.topic_weight or 0]
            )
        if self.settings.recipe == "window":
            windows = self.counts.windows(len(self.counts.lexicon.words), BAG)
            self.runner.require(32 * int(windows.lengths.sum()), "the window matrix")
            return combining.window_rows(windows)
        return combining.pattern_rows(self.counts.evidence)

    def blocks(self) -> list[Array]:
        """The hybrid recipe's pattern, window and topic blocks."""
        counts, evidence, plan, runner = self.counts, self.counts.evidence, self.plan, self.runner
        runner.require(blocks.memory_needed(len(evidence.words)), "the recipe hybrid")

        def cached(kind: str, inputs: object, make: Callable[[], Array]) -> Array:
            key = [counts.lexicon_folder.path.name, inputs]
            folder = counts.stage(f"{kind}block", key, lambda out: out.save("block", make()))
            return folder.load("block")

        def of_windows(kind: str, dimensions: int) -> Array:
            def make() -> Array:
                return blocks.window_block(
                    counts.windows(blocks.CONTEXTS, kind), dimensions, runner
                )

            return cached(kind, dimensions, make)

        roles = [[pattern.text, pattern.role] for pattern in evidence.patterns]
        return [
            cached("pattern", roles, lambda: blocks.pattern_block(evidence, runner)),
            of_windows(POSITIONAL, plan.window_dimensions),
            of_windows(TOPIC, blocks.TOPIC_DIMENSIONS),
        ]

    def base(self) -> Array | sparse.csr_array:
        """The rows before smoothing, at this builder's settings."""
        neutral, evidence = self.neutral, self.counts.evidence
        if isinstance(neutral, np.ndarray):
            pushes = contrast.Pushes(contrast=self.plan.contrast_push)
            return contrast.separate(neutral, evidence, self.settings, pushes, self.runner)
        return combining.combine(neutral, evidence, self.settings)

    def _space(self) -> Space:
        base = self.base()
        if self.settings.alpha is None:
            self.settings = replace(self.settings, alpha=smoothing.default_alpha(base))
        settings = self.settings
        space = smoothing.smooth(base, settings.neighbours, self._neighbour_weight(), self.runner)
        return project(space, settings.dim, self.runner) if settings.dim else space

    def _neighbour_weight(self) -> float:
        settings = self.settings
        return smoothing.neighbour_weight(
            settings.neighbours, settings.alpha or 0.0, settings.unit_mean
        )

    def fingerprint(self) -> str:
        patterns = [asdict(pattern) for pattern in self.counts.patterns]
        return digest(
            [self.counts.lexicon_folder.path.name, patterns, asdict(self.counts.settings)]
        )

    def _pattern_records(self) -> list[dict[str, Any]]:
        pairs = self.counts.evidence.counts
        totals = np.zeros(len(pairs.patterns), np.int64)
        for part in slices(len(pairs), 1 << 20):
            run = pairs.folder.load("pairs")[part]
            np.add.at(totals, split_keys(run[:, KEY])[2], run[:, COUNT])
        return [
            {
                "pattern": pattern.text,
                "role": pattern.role,
                "used": pattern.role in self.counts.used_roles,
                "count": int(totals[pairs.patterns.index(pattern.text)]),
            }
            for pattern in self.counts.patterns
        ]

    def _save_words(self, out: Folder) -> None:
        forms, form_rows, form_counts = self.counts.forms()
        out.save_strings("words", self.counts.evidence.words)
        out.save("counts", self.counts.row_counts)
        out.save("rows", self.counts.evidence.counts.rows)
        out.save_strings("forms", forms)
        out.save("form_rows", form_rows)
        out.save("form_counts", form_counts)

    def write(self, path: Path) -> None:
        vocabulary, evidence, neutral = self.counts.vocabulary, self.counts.evidence, self.neutral
        is_dense = isinstance(neutral, np.ndarray)

        def rank_opposites() -> sparse.csr_array:
            unit = neutral if is_dense else unit_sparse_rows(neutral)
            return find_opposites(unit, evidence, self.counts.names(), self.runner)

        space, opposites = self.runner.both(self._space, rank_opposites)
        record: dict[str, Any] = {
            "settings": asdict(self.settings),
            "language": self.counts.corpus.language.code,
            "keep_case": vocabulary.keep_case,
            "terms": len(self.counts.terms),
            "patterns": self._pattern_records(),
            "corpus": {
                "words": self.words,
                "types": vocabulary.totals[1],
                "files": len(vocabulary.corpus.load_record("corpus")["sources"]),
            },
            "vocabulary": space.shape[0],
            "dimensions": space.shape[1],
            "counted_rows": evidence.counts.size,
            "neighbour_weight": self._neighbour_weight(),
            "fingerprint": self.fingerprint(),
        }

        def fill(out: Folder) -> None:
            self._save_words(out)
            save_space(out, space)
            save_sparse(out, "opposites", opposites)
            if is_dense:  # What beta = 0 would give, for `explain`.
                width = (neutral.shape[1] + rarity.own_dimensions(len(neutral)),)
                pieces = (
                    rarity.with_own_coordinates(neutral, part)
                    for part in slices(len(neutral), 4096)
                )
                out.save_rows("neutral", pieces, np.float16, width)
            out.link_from(evidence.counts.folder, ["pairs.sp.npy"])
            out.link_from(vocabulary.corpus, QUOTED_FILES)

        write_model(path, record, fill)
        self._advise(space, record["patterns"])

    def _advise(self, space: Space, patterns: list[dict[str, Any]]) -> None:
        settings, language = self.settings, self.counts.corpus.language
        wanted = settings.dim or self.plan.dimensions
        if not isinstance(space, SparseSpace) and space.shape[1] < wanted:
            log.warning(
                "These %d words and this recipe give only %d dimensions, fewer than %d.",
                *(space.shape[0], space.shape[1], wanted),
            )
        if settings.recipe == "hybrid":
            roles = {pattern.role for pattern in self.counts.patterns}
            lacking = [f"{role} patterns" for role in (CONTRAST, LIST) if role not in roles]
            lacking += [] if language.prefixes else ["negating prefixes"]
            if lacking:
                log.warning(
                    "spembed lacks %s for %s, so opposites stay closer than they could. Add "
                    "patterns to your pattern file like this: `between X and Y | contrast`.",
                    *(", ".join(lacking), language.name),
                )
        if settings.beta and settings.recipe != "window":
            self.counts.corpus.warn_without_antonyms([p["role"] for p in patterns], settings.recipe)
        if self.words < ENOUGH_WORDS:
            instances = sum(pattern["count"] for pattern in patterns if pattern["used"])
            log.warning(
                "The corpus is thin: %s words, with %.1f pattern instances for each of the %s "
                "words in the model. Good vectors take 10 million words or more, so add text.",
                *(f"{self.words:,}", instances / space.shape[0], f"{space.shape[0]:,}"),
            )
        if settings.recipe == "sp" and self.words < SMALL_CORPUS_WORDS:
            log.info("Hint: on a corpus of this size, `--recipe hybrid` is more accurate.")
