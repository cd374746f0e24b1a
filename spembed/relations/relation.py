"""What a relation is."""

from abc import abstractmethod
from typing import ClassVar

from scipy import sparse

from spembed.parts import Part
from spembed.stages.counts import Counts
from spembed.steps.step import Ground


class Relation(Part):
    """The model saves its table under `name`, and `Model.related` reads it."""

    name: ClassVar[str]

    @abstractmethod
    def find(self, ground: Ground, counts: Counts) -> sparse.csr_array:
        """A score for each pair of the model's words that stands in the relation."""
