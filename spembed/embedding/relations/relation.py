"""What a relation is."""

from abc import abstractmethod
from typing import ClassVar

from scipy import sparse

from spembed.counting.stages import CountStages
from spembed.embedding.steps.step import BuildContext
from spembed.parts import Part


class Relation(Part):
    """The model saves its table under `name`, and `Model.related` reads it."""

    name: ClassVar[str]

    @abstractmethod
    def find(self, context: BuildContext, counts: CountStages) -> sparse.csr_array:
        """A score for each pair of the model's words that stands in the relation."""
