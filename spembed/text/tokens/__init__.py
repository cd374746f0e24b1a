"""Cutting text into tokens, and normalising and numbering them."""
