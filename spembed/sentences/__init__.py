"""Vectors for whole texts: a sum over a table of words, negated words and pieces of words."""
