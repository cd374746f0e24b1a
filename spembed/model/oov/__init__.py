"""Vectors for out-of-vocabulary words."""
