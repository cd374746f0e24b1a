"""Vectors for words that a model lacks."""
