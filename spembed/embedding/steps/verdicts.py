"""The smoother and the antonym step once more, over the pairs that a judge has read."""

import numpy as np

from spembed.arrays import unit_rows
from spembed.components import by_size
from spembed.embedding.steps.antonyms import AntonymStep, neighbour_regression
from spembed.embedding.steps.step import BuildContext
from spembed.numeric import products
from spembed.numeric.graphs import add_neighbours, normalised, times_cosine
from spembed.numeric.spaces import Space, space_of


class ApplyVerdicts(AntonymStep):
    """A row moves toward the rows that entail it and away from those that contradict it.

    First a regression moves every row as the judged ones suggest, and then each judged row moves.
    """

    name = "verdicts"
    # The regressions' strengths, and then the graphs'. Those that part words are for β = 10.
    expected_synonyms: float = 1.3
    expected_opposites: float = 0.5
    synonyms: float = by_size(0.85, 0.45)
    opposites: float = 0.1
    # The log odds at which an entailment counts half: in the regression, and in the graph.
    loose_odds: float = 3.0
    strict_odds: float = 5.0
    ridge: float = 0.25

    def apply(self, space: Space, context: BuildContext) -> Space:
        found, runner, rows = context.candidates, context.runner, space.base
        assert found.nli_logits
        probabilities, share = found.nli_logits.probabilities, np.float32(self.beta / 10)
        denied = probabilities("contradicts")
        opposed = times_cosine(
            found.table(np.sqrt(found.ranked["opposites"]) * denied, 0.01), rows, runner
        )
        entailed = found.table(probabilities("entails", self.loose_odds), 0.01)
        moves = self.expected_synonyms * neighbour_regression(rows, entailed, self.ridge, runner)
        moves -= (
            share
            * self.expected_opposites
            * neighbour_regression(rows, opposed, self.ridge, runner)
        )
        rows = unit_rows(
            products.matmul(rows, np.eye(len(moves), dtype=np.float32) + moves, runner)
        )
        rows = add_neighbours(rows, -share * self.opposites * normalised(4 * opposed), runner)
        alike = probabilities("entails", self.strict_odds) / 2 + found.ranked["synonyms"] * (
            probabilities("entails") > 0
        )
        return space_of(
            add_neighbours(rows, self.synonyms * normalised(found.table(alike, 0.01)), runner)
        )
