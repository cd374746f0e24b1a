"""How strongly the counts alone set two words against each other."""

import numpy as np

from spembed.arrays import Array
from spembed.parts import Part


class ContrastStrength(Part):
    """A score from 0 to 1. It is one of the ranker's features, and serves alone on tiny texts.

    Opposites are contrasted often and in several patterns, are seldom in comma lists, are alike
    otherwise, and are each other's strongest contrast.
    """

    prefix_weight: float = 4
    # A prefix counts only between words more alike than this: `impart` is no negated `part`.
    prefix_margin: float = 0.12
    # Taken off each count: a pair contrasted once is mostly noise.
    count_discount: float = 0.75
    # The strength of evidence that gives a score of one half.
    half_sure: float = 0.3
    # `from Paris to Lyon` is a journey, not an opposition.
    name_weight: float = 0.4

    def of(self, pairs: Array, seen: dict[str, Array], cosines: Array, words: int) -> Array:
        # A floor under the cosine lets a small text's repeated contrasts speak for themselves.
        alike = np.clip(cosines, np.clip(100 / words, 0.01, 0.3), 1)
        contrasts = np.maximum(seen["contrast"] - self.count_discount, 0)
        strength = np.sqrt(contrasts * seen["variety"] * alike) / 2
        strength *= (seen["contrast"] + 1) / (seen["contrast"] + 1 + seen["list"])
        strength += (
            self.prefix_weight * seen["negated"] * np.clip(cosines - self.prefix_margin, 0, 1)
        )
        strongest = np.full(words, 1e-9)
        np.maximum.at(strongest, pairs.ravel(), np.tile(strength, 2))
        trust = np.sqrt(strength / np.sqrt(strongest[pairs].prod(axis=0)))
        trust *= np.where(seen["name_most"], self.name_weight, 1)
        return trust * strength / (strength + self.half_sure)
