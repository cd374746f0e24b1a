"""Finding the symmetric patterns of a corpus."""
