"""What a relation is."""

from abc import abstractmethod

from scipy import sparse

from spembed.components import Component
from spembed.counting.stages import CountStages
from spembed.embedding.relations.candidates import Candidates


class Relation(Component):
    """The model saves its table under `name`, and `Model.related` reads it."""

    # Pairs less likely than this are not kept.
    least: float = 0.02
    # The rankers never saw a model with fewer words, and are not asked about one.
    ranked_from: int = 2000

    @abstractmethod
    def score(self, found: Candidates, counts: CountStages) -> sparse.csr_array:
        """Return a score for each pair of the model's words that stands in the relation."""
