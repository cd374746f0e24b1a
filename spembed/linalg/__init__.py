"""Matrices, dense and sparse. No other package asks which of the two it has."""
