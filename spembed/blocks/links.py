"""Rows from the links between content words."""

import numpy as np

from spembed.blocks.window import WindowBlock
from spembed.counting import linking
from spembed.counting.sampling import chances_for
from spembed.files.storage import Folder
from spembed.stages.counts import Counts
from spembed.store.stage import Stage, constants_of


class LinksBlock(WindowBlock):
    name = "links"
    weight: float = 1.4
    contexts: int = 80_000
    partners: int = 10_000
    function_words: int = 30

    def inputs(self, counts: Counts) -> list[Stage]:
        def make(out: Folder) -> None:
            rows = np.arange(len(counts.lexicon.words), dtype=np.int32)
            labels = (rows + 1) * (rows < min(self.function_words, len(rows) // 20))
            row_of, partners = np.array(counts.lexicon.row_of_type), min(self.partners, len(rows))
            chances = chances_for(self.most_uses, counts.lexicon.counts)
            finder = linking.LinkFinder(counts.text.stream, row_of, chances, labels, partners)
            linking.count_links(finder, self.contexts, out, counts.runner)

        settings = self.contexts, self.partners, self.function_words, self.most_uses
        return [Stage("links", 1, [settings, constants_of(linking)], [counts.lexicon_stage], make)]
