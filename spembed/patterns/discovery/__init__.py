"""Finding the symmetric patterns and the patterns of contrast in a text."""
