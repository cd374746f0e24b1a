"""Each relation is a sparse table of scores for pairs of words."""
