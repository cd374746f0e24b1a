"""Each relation is a named sparse table of scores between words."""
