"""Rows from dependency-like contexts: content words, with the function word that links them."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from spembed.arrays import best_first
from spembed.counting import links, sampling
from spembed.counting.cooccurrence import CooccurrenceCounts, count_contexts
from spembed.counting.stages import CountStages
from spembed.embedding.blocks.window import WindowBlock, sampler_of


class DependencyBlock(WindowBlock):
    name = "dependency"
    counted_by = (links, sampling)
    weight: float = 1.6
    dimensions: int = 470
    contexts: int = 30_000
    partners: int = 10_000
    function_words: int = 30

    @contextmanager
    def counted(self, counts: CountStages) -> Iterator[CooccurrenceCounts]:
        """Yield each word's links, of which the commonest `contexts` are kept."""
        rows = np.arange(len(counts.lexicon.words), dtype=np.int32)
        labels = (rows + 1) * (rows < min(self.function_words, len(rows) // 20))
        row_of, partners = np.array(counts.lexicon.row_of_type), min(self.partners, len(rows))
        sampler = sampler_of(counts, self.most_uses)
        finder = links.LinkFinder(counts.text.stream, row_of, sampler, labels, partners)
        with count_contexts(finder, "Counting links", counts.runner) as counted:
            seen = counted.column_sums
            counted.keep(best_first(seen, min(self.contexts, max(1, int(np.count_nonzero(seen))))))
            yield counted
