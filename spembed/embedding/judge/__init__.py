"""An entailment model that reads pairs of words, and says which are synonyms or opposites."""
